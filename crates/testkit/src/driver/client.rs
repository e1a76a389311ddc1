//! A real `View` behind a simulated connection.

use pampa_client::{Event, View, Violation};
use pampa_gateway::Arrival;
use pampa_proto::client::{
    LoggedIn, ServerMessage, Welcome, client_message, command::Action, server_message,
};
use pampa_world::EntityId;

use super::{
    message::{Message, Node},
    network::Network,
};

/// One connection. A player who reconnects is a new client.
#[derive(Default)]
pub struct Client {
    pub view: View,
    /// That of its last login.
    pub character: EntityId,
    pub gateway: usize,
    pub is_open: bool,
    /// All that the view has reported.
    pub events: Vec<Event>,
    /// How much it has been sent.
    pub bytes: usize,
    /// Set if the server has sent what the view cannot follow.
    pub violation: Option<Violation>,
    index: usize,
    is_leaving: bool,
}

impl Client {
    pub(super) fn new(index: usize, gateway: usize, welcome: Welcome) -> Self {
        let mut client = Self { index, gateway, is_open: true, ..Self::default() };
        client.greet(server_message::Message::Welcome(welcome));
        client
    }

    /// Whether it is logged in, and has not asked to log out.
    pub fn is_playing(&self) -> bool {
        self.is_open && self.view.player().is_some() && !self.is_leaving
    }

    pub(super) fn log_in(&mut self, network: &mut Network, arrival: Arrival) {
        (self.character, self.is_leaving) = (arrival.entity, false);
        let logged_in = LoggedIn { entity: arrival.entity.0, ..LoggedIn::default() };
        self.greet(server_message::Message::LoggedIn(logged_in));
        self.send(network, Message::Join(arrival));
    }

    pub(super) fn command(&mut self, network: &mut Network, action: Action) -> Option<u32> {
        let client_message::Message::Command(command) = self.view.command(action)?.message? else {
            unreachable!("a view makes a command of an action");
        };
        let number = command.number;
        self.send(network, Message::Command(command));
        Some(number)
    }

    pub(super) fn log_out(&mut self, network: &mut Network) {
        self.is_leaving = true;
        self.send(network, Message::LogOut);
    }

    pub(super) fn close(&mut self, network: &mut Network) {
        self.is_open = false;
        self.send(network, Message::Close);
    }

    pub(super) fn handle(&mut self, network: &mut Network, message: Message) {
        match message {
            Message::Bytes(bytes) if self.is_open => {
                self.bytes += bytes.len();
                let handled = self.view.handle_bytes(&bytes, |event| {
                    self.is_open &= !matches!(event, Event::Closed(_));
                    self.events.push(event);
                });
                self.violation = self.violation.take().or(handled.err());
            }
            Message::Bytes(_) => {}
            Message::Wake => self.send(network, Message::CaughtUp),
            other => unreachable!("a client got {other:?}"),
        }
    }

    fn greet(&mut self, message: server_message::Message) {
        let message = ServerMessage { message: Some(message) };
        self.view
            .handle(message, |event| self.events.push(event))
            .expect("a greeting in its place");
    }

    fn send(&self, network: &mut Network, message: Message) {
        network.send(Node::Client(self.index), Node::Gateway(self.gateway), message);
    }
}
