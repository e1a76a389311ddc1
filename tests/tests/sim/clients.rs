//! Simulated players: a real `View` behind a simulated connection.

use std::collections::BTreeMap;

use pampa_client::{Event, View};
use pampa_gateway::{Arrival, ConnectionId, MAX_PENDING, Output};
use pampa_proto::client::{
    LoggedIn, ServerMessage, Welcome, client_message, command::Action, server_message::Message,
};
use pampa_world::{Direction, EntityId, Tile};

use crate::{
    game::Command,
    network::Node,
    sim::{Sim, ms},
};

/// One connection. A player who reconnects is a new client.
pub struct Client {
    pub view: View,
    pub character: EntityId,
    pub gateway: usize,
    pub is_open: bool,
    /// All that the view has reported.
    pub events: Vec<Event>,
    pub bytes: usize,
    /// The commands that are not yet answered.
    pub sent: BTreeMap<u32, Action>,
    /// Where its steps have led, while it has done nothing but step.
    pub reckoned: Option<Tile>,
}

impl Sim {
    /// Makes a character, and waits until it is in the world.
    pub fn player(&mut self, tile: Tile, gateway: usize) -> usize {
        let character = self.character(tile);
        let client = self.connect(character, gateway);
        self.wait_for_entry(client);
        client
    }

    pub fn wait_for_entry(&mut self, client: usize) {
        self.until(ms(10_000), "a login", |sim| sim.clients[client].view.is_in_world());
    }

    pub fn connect(&mut self, character: EntityId, gateway: usize) -> usize {
        let geometry = self.world.geometry();
        let ([region_width, region_height], [window_width, window_height]) =
            (geometry.region_size(), geometry.window_size());
        let welcome = Welcome {
            region_width,
            region_height,
            window_width,
            window_height,
            max_pending: MAX_PENDING,
            ..Welcome::default()
        };
        let (view, events, sent) = Default::default();
        self.clients.push(Client {
            view,
            character,
            gateway,
            is_open: true,
            events,
            bytes: 0,
            sent,
            reckoned: None,
        });
        let client = self.clients.len() - 1;
        self.greet(client, Message::Welcome(welcome));
        self.log_in(client, character);
        client
    }

    pub fn log_in(&mut self, client: usize, entity: EntityId) {
        self.clients[client].character = entity;
        self.clients[client].reckoned = None;
        self.greet(client, Message::LoggedIn(LoggedIn { entity: entity.0, ..LoggedIn::default() }));
        let login = self.runtime.block_on(self.store.log_in(entity)).unwrap();
        let arrival = Arrival { entity, login, role: String::new() };
        self.call(client, move |gateway, now, connection| gateway.join(now, connection, arrival));
    }

    fn greet(&mut self, client: usize, message: Message) {
        self.clients[client].view.handle(ServerMessage { message: Some(message) }, |_| {}).unwrap();
    }

    pub fn log_out(&mut self, client: usize) {
        self.call(client, |gateway, now, connection| gateway.handle_logout(now, connection));
    }

    pub fn close(&mut self, client: usize) {
        self.clients[client].is_open = false;
        self.call(client, |gateway, now, connection| gateway.handle_close(now, connection));
    }

    /// Sends nothing while the client may not.
    pub fn act(&mut self, client: usize, action: Action) -> bool {
        let message = self.clients[client].view.command(action.clone()).and_then(|it| it.message);
        let Some(client_message::Message::Command(command)) = message else { return false };
        self.clients[client].sent.insert(command.number, action);
        self.call(client, |gateway, now, connection| {
            gateway.handle_command(now, connection, command)
        });
        true
    }

    pub fn step(&mut self, client: usize, direction: Direction) {
        self.act(client, Action::Step(direction.into()));
    }

    pub fn command(&mut self, client: usize, command: &Command) -> bool {
        self.act(client, Action::Game(serde_json::to_vec(command).unwrap().into()))
    }

    /// Takes steps at a walker's pace, and waits for their answers.
    pub fn walk(&mut self, client: usize, direction: Direction, steps: i32) {
        for _ in 0..steps {
            self.step(client, direction);
            self.run(ms(200));
        }
        self.wait_for_answers(client);
    }

    pub fn wait_for_answers(&mut self, client: usize) {
        self.until(ms(10_000), "answers", |sim| sim.clients[client].view.pending() == 0);
    }

    pub fn tile(&self, client: usize) -> Tile {
        self.clients[client].view.tile().unwrap()
    }

    /// Where `client` sees the character of `other`.
    pub fn sees(&self, client: usize, other: usize) -> Option<Tile> {
        self.clients[client].view.entities().get(&self.clients[other].character).map(|it| it.tile)
    }

    fn call(
        &mut self,
        client: usize,
        input: impl FnOnce(&mut pampa_gateway::Gateway, std::time::Duration, ConnectionId) + 'static,
    ) {
        let gateway = self.clients[client].gateway;
        self.send(Node::Client(client), Node::Gateway(gateway), move |sim| {
            sim.with_gateway(gateway, |it, now| input(it, now, ConnectionId(client as u64)));
        });
    }

    pub fn write_to_client(&mut self, gateway: usize, output: Output) {
        let (index, bytes) = (output.connection.0 as usize, output.bytes.to_vec());
        self.send(Node::Gateway(gateway), Node::Client(index), move |sim| {
            let client = &mut sim.clients[index];
            if !client.is_open {
                return;
            }
            let mut events = Vec::new();
            client.bytes += bytes.len();
            if let Err(violation) = client.view.handle_bytes(&bytes, |event| events.push(event)) {
                panic!("at {:?}, client {index}: {violation}", sim.now);
            }
            for event in events {
                sim.check_event(index, &event);
                sim.clients[index].is_open &= !matches!(event, Event::Closed(_));
                sim.clients[index].events.push(event);
            }
        });
    }
}
