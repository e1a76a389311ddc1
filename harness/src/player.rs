//! One login of a player, as its client knows it.

use std::collections::BTreeMap;

use bytes::Bytes;
use pampa_client::{Event, View};
use pampa_gateway::MAX_PENDING;
use pampa_proto::client::{LoggedIn, ServerMessage, Welcome, server_message::Message};
use pampa_world::{EntityId, Geometry};

#[derive(Default)]
pub struct Player {
    pub view: View,
    pub answers: BTreeMap<u32, Result<(), String>>,
    pub told: Vec<Bytes>,
    pub witnessed: Vec<(EntityId, Bytes)>,
    /// How often each entity has come into view, and gone out of it.
    pub sightings: BTreeMap<EntityId, (u32, u32)>,
    /// Why the gateway closed the connection.
    pub closed: Option<String>,
}

impl Player {
    pub fn new(id: EntityId, geometry: Geometry) -> Self {
        let [region_width, region_height] = geometry.region_size();
        let [window_width, window_height] = geometry.window_size();
        let welcome = Welcome {
            region_width,
            region_height,
            window_width,
            window_height,
            max_pending: MAX_PENDING,
            ..Welcome::default()
        };
        let logged_in = LoggedIn { entity: id.0, ..LoggedIn::default() };
        let mut view = View::default();
        for message in [Message::Welcome(welcome), Message::LoggedIn(logged_in)] {
            view.handle(ServerMessage { message: Some(message) }, drop).expect("a login");
        }
        Self { view, ..Self::default() }
    }

    pub fn is_connected(&self) -> bool {
        self.closed.is_none() && self.view.player().is_some()
    }

    pub fn receive(&mut self, bytes: &[u8]) {
        let handled = self.view.handle_bytes(bytes, |event| match event {
            Event::Answered { number, refusal } => {
                self.answers.insert(number, refusal.map_or(Ok(()), Err));
            }
            Event::Game(payload) => self.told.push(payload),
            Event::Passing { entity, payload } => self.witnessed.push((entity, payload)),
            Event::Entered { id, .. } => self.sightings.entry(id).or_default().0 += 1,
            Event::Left { id, .. } => self.sightings.entry(id).or_default().1 += 1,
            Event::Closed(failure) => self.closed = Some(failure.detail),
            _ => {}
        });
        handled.unwrap_or_else(|violation| panic!("the server broke the protocol: {violation}"));
    }
}
