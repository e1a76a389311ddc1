//! What one connection knows of the world.

use std::{collections::hash_map::Entry, hint::black_box};

use pampa_proto::client::{
    self as wire, ClientMessage, Details, ServerMessage, Welcome, choose, client_message,
    command::Action, server_message::Message,
};
use pampa_world::{Cell, DIRECTIONS, Direction, EntityId, Geometry, Tile};
use prost::Message as _;
use rustc_hash::FxHashMap;

use crate::{
    entity::Entity,
    event::{Departure, Event, Violation},
    prediction::{Map, Pose, Prediction, Surroundings},
};

const MESSAGE_LIMIT: usize = 16 << 20;

/// The client's side of one connection, without I/O.
///
/// Give it all that the gateway sends, in order, and make commands with [`View::command`]. It
/// holds the entities of the nine subregions round the one that the server last named, and never
/// works the subregion out from a position. A break of the protocol is an error, never skipped.
///
/// ```
/// use pampa_client::{Action, Direction, Event, Tile, View, protocol::ServerMessage};
///
/// let (mut view, mut events) = (View::default(), Vec::new());
/// # let from_the_gateway = pampa_client::sample::arrival();
/// // A welcome, a login, a position and a subregion.
/// for message in from_the_gateway {
///     view.handle(ServerMessage { message: Some(message) }, |event| events.push(event))?;
/// }
/// assert!(events.contains(&Event::Position(Tile::new(0, 50, 50))));
///
/// let to_send = view.command(Action::Step(Direction::East.into()));
/// assert!(to_send.is_some());
/// assert_eq!(view.pending(), 1);
/// # Ok::<(), pampa_client::Violation>(())
/// ```
#[derive(Clone, Debug, Default)]
pub struct View {
    /// The start of a message whose end has not come.
    partial: Vec<u8>,
    welcome: Option<Welcome>,
    geometry: Geometry,
    player: Option<Player>,
    subregion: Option<Cell>,
    instance: u32,
    characters: Option<wire::Characters>,
    entities: FxHashMap<EntityId, Entity>,
    prediction: Option<Box<Prediction>>,
}

/// The player's own character, as the server last told of it.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Player {
    pub id: EntityId,
    pub name: String,
    /// Resumes the character on another connection.
    pub token: String,
    /// Absent until the character is in the world.
    pub tile: Option<Tile>,
    pub heading: Direction,
    pub details: Details,
    /// The number of the last command made.
    pub sent: u32,
    pub answered: u32,
}

impl Player {
    /// The login that takes up the same character on a new connection.
    pub fn resume(&self) -> client_message::Message {
        choice(&self.token, choose::Character::Play(self.name.clone()))
    }
}

impl View {
    /// Takes bytes as they come from the socket, cut anywhere, and tells `on` what they said.
    pub fn handle_bytes(
        &mut self,
        bytes: &[u8],
        mut on: impl FnMut(Event),
    ) -> Result<(), Violation> {
        let mut joined = std::mem::take(&mut self.partial);
        if joined.is_empty() {
            let used = self.handle_whole_messages(bytes, &mut on)?;
            self.partial = bytes[used..].to_vec();
        } else {
            joined.extend_from_slice(bytes);
            let used = self.handle_whole_messages(&joined, &mut on)?;
            joined.drain(..used);
            self.partial = joined;
        }
        Ok(())
    }

    /// Takes one message, and tells `on` what it said.
    pub fn handle(
        &mut self,
        message: ServerMessage,
        mut on: impl FnMut(Event),
    ) -> Result<(), Violation> {
        // A later server may have messages that this build does not know.
        let Some(message) = message.message else { return Ok(()) };
        match message {
            Message::Update(update) => self.update(update, &mut on)?,
            Message::Position(position) => self.set_position(position, &mut on)?,
            Message::View(view) => self.set_subregion(view, &mut on)?,
            Message::Details(details) => {
                self.player.as_mut().ok_or(Violation::Unexpected("details"))?.details = details;
                on(Event::Details);
            }
            Message::Welcome(welcome) => {
                if self.welcome.is_some() {
                    return Err(Violation::Unexpected("a welcome"));
                }
                self.geometry = Geometry::new(
                    [welcome.region_width, welcome.region_height],
                    [welcome.window_width, welcome.window_height],
                )
                .map_err(|error| Violation::Geometry(error.to_string()))?;
                self.welcome = Some(welcome);
                on(Event::Welcomed);
            }
            Message::WorldChanged(version) => {
                self.welcome.as_mut().ok_or(Violation::Unexpected("a new world"))?.world_version =
                    version;
                on(Event::Welcomed);
            }
            Message::LoggedIn(wire::LoggedIn { entity, name, token }) => {
                if self.welcome.is_none() || self.player.is_some() {
                    return Err(Violation::Unexpected("a login"));
                }
                self.player = Some(Player { id: EntityId(entity), name, token, ..<_>::default() });
                on(Event::LoggedIn);
            }
            Message::LoggedOut(_) => {
                (self.player, self.subregion) = (None, None);
                self.prediction = self.map().map(|map| Prediction::new(map.clone()).into());
                self.drop_unless(|_| false, &mut on);
                on(Event::LoggedOut);
            }
            Message::Event(payload) => on(Event::Game(payload)),
            Message::LoginFailed(failure) => on(Event::LoginFailed(failure)),
            Message::Closed(failure) => on(Event::Closed(failure)),
            Message::Waiting(waiting) => on(Event::Waiting(waiting)),
            Message::Characters(characters) => self.characters = Some(characters),
            Message::Pong(ping) => on(Event::Pong(ping.value)),
        }
        Ok(())
    }

    /// Numbers a command. `None` unless [`View::can_command`].
    pub fn command(&mut self, action: Action) -> Option<ClientMessage> {
        if !self.can_command() {
            return None;
        }
        let player = self.player.as_mut()?;
        player.sent += 1;
        if let Some(prediction) = &mut self.prediction {
            let diagonals = player.details.diagonals;
            prediction.add(action.clone(), Surroundings { entities: &self.entities, diagonals });
        }
        let command = wire::Command { number: player.sent, action: Some(action) };
        Some(ClientMessage { message: Some(client_message::Message::Command(command)) })
    }

    /// Turns prediction on, or gives it another map. Call it before a login.
    pub fn predict_on(&mut self, map: Map) {
        match &mut self.prediction {
            Some(prediction) => prediction.map = map,
            None => self.prediction = Some(Prediction::new(map).into()),
        }
    }

    /// Where the character will stand once its commands have run, if [prediction is on](Self::predict_on).
    pub fn predicted(&self) -> Option<Pose> {
        self.prediction.as_ref()?.pose()
    }

    /// What prediction walks on.
    pub fn map(&self) -> Option<&Map> {
        self.prediction.as_ref().map(|prediction| &prediction.map)
    }

    /// Whether the player is in the world, with room for one more unanswered command.
    pub fn can_command(&self) -> bool {
        self.is_in_world() && self.welcome.as_ref().is_some_and(|w| self.pending() < w.max_pending)
    }

    /// How many commands are unanswered.
    pub fn pending(&self) -> u32 {
        self.player.as_ref().map_or(0, |player| player.sent - player.answered)
    }

    /// Whether the server has given the character's position and subregion.
    pub fn is_in_world(&self) -> bool {
        self.subregion.is_some() && self.tile().is_some()
    }

    pub fn welcome(&self) -> Option<&Welcome> {
        self.welcome.as_ref()
    }

    pub fn player(&self) -> Option<&Player> {
        self.player.as_ref()
    }

    /// Where the player's own character stands.
    pub fn tile(&self) -> Option<Tile> {
        self.player.as_ref()?.tile
    }

    /// The cell of the grid of subregions that the server last named.
    pub fn subregion(&self) -> Option<Cell> {
        self.subregion
    }

    /// The answer to a choice that named no character, if one has come since the last call.
    pub fn take_characters(&mut self) -> Option<wire::Characters> {
        self.characters.take()
    }

    /// The number of the instance that the player is in. Tiles name the plane that it is a copy of.
    pub fn instance(&self) -> Option<u32> {
        self.subregion.and(Some(self.instance)).filter(|&number| number != 0)
    }

    /// Every entity in view but the player's own.
    pub fn entities(&self) -> &FxHashMap<EntityId, Entity> {
        &self.entities
    }

    /// Returns how many bytes it used.
    fn handle_whole_messages(
        &mut self,
        bytes: &[u8],
        on: &mut impl FnMut(Event),
    ) -> Result<usize, Violation> {
        let mut rest = bytes;
        // The last byte of a varint has its top bit clear, and a varint has at most ten.
        while rest.len() >= 10 || rest.iter().any(|byte| byte & 0x80 == 0) {
            let mut body = rest;
            let length = prost::decode_length_delimiter(&mut body).map_err(Violation::Malformed)?;
            if length > MESSAGE_LIMIT {
                return Err(Violation::TooLarge(length));
            }
            let Some((message, after)) = body.split_at_checked(length) else { break };
            self.handle(ServerMessage::decode(message).map_err(Violation::Malformed)?, &mut *on)?;
            rest = after;
        }
        Ok(bytes.len() - rest.len())
    }

    fn set_position(
        &mut self,
        position: wire::Position,
        on: &mut impl FnMut(Event),
    ) -> Result<(), Violation> {
        let player = self.player.as_mut().ok_or(Violation::Unexpected("a position"))?;
        let (answered, sent) = (player.answered, player.sent);
        if !(answered..=sent).contains(&position.answered) {
            return Err(Violation::Answer { number: position.answered, answered, sent });
        }
        let newly = answered + 1..=position.answered;
        if let Some(stray) = position.refused.iter().find(|r| !newly.contains(&r.number)) {
            return Err(Violation::Answer { number: stray.number, answered, sent });
        }
        let tile = position.tile.unwrap_or_default().into();
        (player.tile, player.heading) = (Some(tile), position.heading());
        player.answered = position.answered;
        if let Some(prediction) = &mut self.prediction {
            let diagonals = player.details.diagonals;
            let around = Surroundings { entities: &self.entities, diagonals };
            let pose = Pose { tile, heading: player.heading };
            prediction.confirm(pose, sent - position.answered, around);
        }
        for number in newly {
            let refusal = position.refused.iter().find(|refusal| refusal.number == number);
            on(Event::Answered { number, refusal: refusal.map(|r| r.reason.clone()) });
        }
        on(Event::Position(tile));
        Ok(())
    }

    fn set_subregion(
        &mut self,
        view: wire::View,
        on: &mut impl FnMut(Event),
    ) -> Result<(), Violation> {
        if self.player.is_none() {
            return Err(Violation::Unexpected("a view"));
        }
        let centre = Cell { plane: view.plane, column: view.column, row: view.row };
        let geometry = self.geometry;
        (self.subregion, self.instance) = (Some(centre), view.instance);
        self.drop_unless(|tile| !view.reset && centre.touches(geometry.subregion_cell(tile)), on);
        on(Event::Subregion(centre));
        Ok(())
    }

    fn drop_unless(&mut self, keep: impl Fn(Tile) -> bool, on: &mut impl FnMut(Event)) {
        for (id, entity) in self.entities.extract_if(|_, entity| !keep(entity.tile)) {
            on(Event::Left { id, tile: entity.tile, how: Departure::Dropped });
        }
    }

    fn update(
        &mut self,
        update: wire::Update,
        on: &mut impl FnMut(Event),
    ) -> Result<(), Violation> {
        let (Some(centre), Some(player)) = (self.subregion, &self.player) else {
            return Err(Violation::Unexpected("an update"));
        };
        let (own, geometry, entities) = (player.id, self.geometry, &mut self.entities);
        let [columns, rows] = geometry.view_bounds(centre);
        let in_view =
            |tile: Tile| columns.contains(&tile.x.into()) && rows.contains(&tile.y.into());
        let inside = |id, x, y| match Tile::new(centre.plane, x, y) {
            tile if in_view(tile) => Ok(tile),
            tile => Err(Violation::OutsideView { id, tile }),
        };
        let unknown = |what, id| move || Violation::Unknown { what, id };

        for entered in update.entered {
            let (id, kind, heading) = (EntityId(entered.id), entered.kind(), entered.heading());
            let tile = inside(id, entered.x, entered.y)?;
            let (Entry::Vacant(place), false) = (entities.entry(id), id == own) else {
                return Err(Violation::AlreadyKnown(id));
            };
            let wire::Entity {
                name,
                definition,
                amount,
                solid,
                state,
                step_ms,
                hidden,
                expires_ms,
                ..
            } = entered;
            let (name, live_tile) = (name.into(), entered.live_tile.map(Into::into));
            place.insert(Entity {
                kind,
                tile,
                heading,
                name,
                definition,
                amount,
                solid,
                state,
                step_ms,
                hidden,
                live_tile,
                expires_ms,
            });
            if let (Some(prediction), Some(_)) = (&mut self.prediction, live_tile) {
                prediction.note_live_tile(id, entities);
            }
            on(Event::Entered { id, kind, tile });
        }
        for wire::Changed { id, amount, solid, state, step_ms, hidden, expires_ms } in
            update.changed
        {
            let id = EntityId(id);
            let entity = entities.get_mut(&id).ok_or_else(unknown("a change", id))?;
            (entity.amount, entity.solid, entity.state) = (amount, solid, state);
            (entity.step_ms, entity.hidden, entity.expires_ms) = (step_ms, hidden, expires_ms);
            on(Event::Changed(id));
        }
        for wire::Event { entity, payload } in update.events {
            let entity = EntityId(entity);
            if entity != own {
                entities.get(&entity).ok_or_else(unknown("an event", entity))?;
            }
            on(Event::Passing { entity, payload });
        }
        // With thousands of views in one process, few entities are in the processor's cache. A loop
        // this short fetches many at once, where the one below would wait for each in turn.
        let held = update.steps.iter().filter_map(|step| entities.get(&EntityId(step / 4)));
        black_box(held.fold(0, |sum, entity| sum ^ entity.tile.x));
        for step in update.steps {
            let (id, heading) = (EntityId(step / 4), DIRECTIONS[(step % 4) as usize]);
            let entity = entities.get_mut(&id).ok_or_else(unknown("a step", id))?;
            let (from, to) = (entity.tile, entity.tile.toward(heading));
            (entity.tile, entity.heading) = (to, heading);
            on(Event::Moved { id, from, to });
            if !in_view(to) {
                entities.remove(&id);
                on(Event::Left { id, tile: to, how: Departure::Stepped });
            }
        }
        for moved in update.moved {
            let id = EntityId(moved.id);
            let entity = entities.get_mut(&id).ok_or_else(unknown("a move", id))?;
            let (from, to) = (entity.tile, inside(id, moved.x, moved.y)?);
            (entity.tile, entity.heading) = (to, moved.heading());
            on(Event::Moved { id, from, to });
        }
        for id in update.exited.into_iter().map(EntityId) {
            let entity = entities.remove(&id).ok_or_else(unknown("an exit", id))?;
            on(Event::Left { id, tile: entity.tile, how: Departure::Exited });
        }
        Ok(())
    }
}

pub(crate) fn choice(token: &str, character: choose::Character) -> client_message::Message {
    let account = choose::Account::Resume(wire::Resume { token: token.into() });
    client_message::Message::Choose(wire::Choose {
        account: Some(account),
        character: Some(character),
    })
}

#[cfg(test)]
mod tests;
