//! What each client has been told, and what it is still to be told. Puts its writes together.

use std::{mem, ops::Range, time::Duration};

use bytes::Bytes;
use pampa_feed::PassingEvent;
use pampa_proto::client::{
    Details, Event, LoggedOut, Position, Update, Waiting, server_message::Message,
};
use pampa_proto::feed::Line;
use pampa_world::{EntityId, SubregionId, Tags};
use rustc_hash::FxHashMap;

use super::{
    channels::Channels,
    fan_out::{FanOut, Outlook},
    schedule::Schedule,
    session::Reply,
};
use crate::{ConnectionId, End, encode};

/// How long a login waits for the snapshots of its view before it goes on with what there is.
const LOADING_LIMIT: Duration = Duration::from_millis(300);
/// Events cannot be made up for by a fresh view, so a client that lets more than this wait is dropped.
const EVENTS_LIMIT: usize = 256 << 10;

/// A connection's bytes, by their place in the flush's buffer.
pub(super) type Write = (ConnectionId, Range<usize>, Option<End>);

/// All connected players, and which of them the next flush must visit.
#[derive(Default)]
pub(super) struct Clients {
    all: FxHashMap<EntityId, Client>,
    by_connection: FxHashMap<ConnectionId, EntityId>,
    pub channels: Channels,
    due: Vec<EntityId>,
    /// Those that wait for their first view's snapshots.
    loading: Vec<EntityId>,
    /// The last bytes of logins that have ended.
    ends: Vec<(ConnectionId, Vec<u8>, End)>,
}

#[derive(Default)]
struct Client {
    connection: ConnectionId,
    /// The character's subregion. The replica follows the view round it.
    subregion: Option<SubregionId>,
    sight: Tags,
    channels: Vec<String>,
    /// What the client was last told of. It is in the view group of that subregion.
    outlook: Option<Outlook>,
    /// It reads too slowly, and gets nothing until it has caught up.
    is_paused: bool,
    /// The schedule's mark that it is counted among the busy.
    busy_in: u64,
    position: Position,
    position_due: bool,
    /// The last `answered` that the client was sent.
    answered: u32,
    /// Kept as bytes, which are compact and hold on to no buffer of the shard's stream.
    details: Vec<u8>,
    details_due: bool,
    /// Encoded events for this client alone.
    events: Vec<u8>,
    waiting: bool,
    told_waiting: bool,
    /// Present from the first greeting until the first view.
    loading_until: Option<Duration>,
    due: bool,
}

impl Clients {
    pub fn open(&mut self, entity: EntityId, connection: ConnectionId) {
        self.by_connection.insert(connection, entity);
        let other = self.all.insert(entity, Client { connection, ..Client::default() });
        assert!(other.is_none(), "a character has one connection");
    }

    /// False if there is no such client. Without an `end` it is told nothing more.
    pub fn close(
        &mut self,
        now: Duration,
        entity: EntityId,
        end: Option<End>,
        fan_out: &mut FanOut,
    ) -> bool {
        let Some(mut client) = self.all.remove(&entity) else { return false };
        self.by_connection.remove(&client.connection);
        fan_out.follow(now, client.subregion, None);
        self.channels.set(entity, &client.channels, &[]);
        let mut unsent = Vec::new();
        if let Some(group) = client.group() {
            fan_out.leave(entity, group);
            client.write_own(&mut unsent);
            unsent.append(&mut client.events);
        }
        if let Some(end) = end {
            self.send_end(client.connection, unsent, end);
        }
        true
    }

    /// Has the next flush write `unsent`, and then the login's last message.
    pub fn send_end(&mut self, connection: ConnectionId, mut unsent: Vec<u8>, end: End) {
        let last = match &end {
            End::LoggedOut => Message::LoggedOut(LoggedOut {}),
            End::Closed(why) => Message::Closed(why.into()),
        };
        encode::frame(last, &mut unsent);
        self.ends.push((connection, unsent, end));
    }

    pub fn handle_reply(
        &mut self,
        now: Duration,
        entity: EntityId,
        reply: Reply,
        fan_out: &mut FanOut,
    ) {
        match (reply, self.mark_due(entity)) {
            (_, None) => {}
            (Reply::Own(subregion, mut position, profile), Some(client)) => {
                // A client draws an instance from its source's files.
                position.tile =
                    position.tile.map(|tile| fan_out.layout.source_tile(tile.into()).into());
                client.set_position(position);
                client.set_subregion(now, subregion, fan_out);
                if let Some(profile) = profile {
                    client.set_details(profile.details);
                    client.sight = profile.sight;
                    let before = mem::replace(&mut client.channels, profile.channels);
                    self.channels.set(entity, &before, &self.all[&entity].channels);
                }
            }
            (Reply::Event(event), Some(client)) => {
                encode::frame(Message::Event(event), &mut client.events);
            }
            (Reply::Waiting(waiting), Some(client)) => client.waiting = waiting,
            (Reply::End(end), Some(_)) => _ = self.close(now, entity, Some(end), fan_out),
        }
    }

    /// Reaches those who are in the world.
    pub fn send_to_all(&mut self, event: Bytes) {
        let mut message = Vec::new();
        encode::frame(Message::Event(event), &mut message);
        for (&entity, client) in self.all.iter_mut().filter(|(_, it)| it.subregion.is_some()) {
            client.events.extend_from_slice(&message);
            if !mem::replace(&mut client.due, true) {
                self.due.push(entity);
            }
        }
    }

    pub fn send_to_channel(&mut self, line: Line) {
        let mut message = Vec::new();
        encode::frame(Message::Event(line.payload), &mut message);
        for entity in self.channels.members(&line.channel) {
            let client = self.all.get_mut(&entity).expect("a member is a client");
            client.events.extend_from_slice(&message);
            if !mem::replace(&mut client.due, true) {
                self.due.push(entity);
            }
        }
    }

    /// Stops writing to a client. Returns whether it had a view, which it has now lost.
    pub fn pause(&mut self, connection: ConnectionId, fan_out: &mut FanOut) -> bool {
        let Some(entity) = self.entity(connection) else { return false };
        let client = self.mark_due(entity).expect("a connection has a client");
        client.is_paused = true;
        client.outlook.take().inspect(|outlook| fan_out.leave(entity, outlook.centre)).is_some()
    }

    pub fn resume(&mut self, connection: ConnectionId) {
        if let Some(client) = self.entity(connection).and_then(|entity| self.mark_due(entity)) {
            client.is_paused = false;
        }
    }

    pub fn recheck_loading(&mut self) {
        while let Some(entity) = self.loading.pop() {
            self.mark_due(entity);
        }
    }

    /// Begins a flush: shares out the replica's deltas, and finds who is to be written to now.
    pub fn take_changes(&mut self, now: Duration, fan_out: &mut FanOut, schedule: &mut Schedule) {
        let mut deltas = fan_out.replica.take_deltas();
        // So that hidden entities do not cut the bytes that all share into many pieces.
        deltas.sort_by_key(|delta| {
            delta.after.as_ref().is_some_and(|(_, it)| !it.seen_by.is_empty())
        });
        for delta in deltas {
            fan_out.distribute(&delta, self.all.get(&delta.id).and_then(Client::group), schedule);
            // The replica may show a player's entity outside that player's view, as after a
            // teleport, so events about it cannot go with the shared bytes.
            if !delta.events.is_empty()
                && let Some(client) = self.mark_due(delta.id)
            {
                let event = |PassingEvent { payload, .. }| Event { entity: delta.id.0, payload };
                let events = delta.events.into_iter().map(event).collect();
                let update = Update { events, ..Update::default() };
                encode::frame(Message::Update(update), &mut client.events);
            }
        }
        // Only a change of view is written at once. The others wait for their group's slot.
        self.due.retain(|entity| {
            let Some(client) = self.all.get_mut(entity) else { return false };
            if let Some(group) = client.group().filter(|_| client.is_told_outlook()) {
                client.due = false;
                fan_out.book(group, schedule);
            }
            client.due
        });
        fan_out.begin_flush(now, schedule, |viewer| _ = self.mark_due(viewer));
    }

    /// Appends each due client's bytes to `out`. Also returns the clients that are too slow to keep.
    pub fn write(
        &mut self,
        now: Duration,
        fan_out: &mut FanOut,
        schedule: &mut Schedule,
        out: &mut Vec<u8>,
    ) -> (Vec<Write>, Vec<EntityId>) {
        let (mut writes, mut too_slow) = (Vec::with_capacity(self.due.len()), Vec::new());
        while let Some(entity) = self.due.pop() {
            // An entry can outlive its client, and then be matched by the next login's.
            let Some(client) = self.all.get_mut(&entity).filter(|it| it.due) else { continue };
            client.due = false;
            if client.events.len() > EVENTS_LIMIT
                && (client.is_paused || client.subregion.is_none())
            {
                too_slow.push(entity);
            }
            if client.is_paused {
                continue;
            }
            let start = out.len();
            client.write(now, entity, fan_out, out);
            if out.len() > start {
                schedule.count_busy(now, &mut client.busy_in);
                writes.push((client.connection, start..out.len(), None));
            }
            if client.loading_until.is_some() {
                self.loading.push(entity);
            }
        }
        fan_out.finish_flush();
        schedule.flushed(now, writes.len() as u32);
        (writes, too_slow)
    }

    pub fn write_ends(&mut self, out: &mut Vec<u8>, writes: &mut Vec<Write>) {
        for (connection, bytes, end) in self.ends.drain(..) {
            writes.push((connection, out.len()..out.len() + bytes.len(), Some(end)));
            out.extend_from_slice(&bytes);
        }
    }

    pub fn entity(&self, connection: ConnectionId) -> Option<EntityId> {
        self.by_connection.get(&connection).copied()
    }

    /// The last command whose answer the client has been sent.
    pub fn answered(&self, entity: EntityId) -> u32 {
        self.all[&entity].answered
    }

    /// The subregion of each that has one.
    pub fn subregions(&self) -> impl Iterator<Item = SubregionId> {
        self.all.values().filter_map(|client| client.subregion)
    }

    pub fn count(&self) -> usize {
        self.by_connection.len()
    }

    pub fn has_due(&self) -> bool {
        !self.due.is_empty() || !self.ends.is_empty()
    }

    pub fn is_empty(&self) -> bool {
        self.all.is_empty()
            && self.count() == 0
            && self.loading.is_empty()
            && self.channels.is_empty()
            && !self.has_due()
    }

    /// Gives a client to change, and has the next flush visit it.
    fn mark_due(&mut self, entity: EntityId) -> Option<&mut Client> {
        let client = self.all.get_mut(&entity)?;
        if !mem::replace(&mut client.due, true) {
            self.due.push(entity);
        }
        Some(client)
    }
}

impl Client {
    fn group(&self) -> Option<SubregionId> {
        self.outlook.as_ref().map(|outlook| outlook.centre)
    }

    fn is_told_outlook(&self) -> bool {
        self.outlook
            .as_ref()
            .is_some_and(|told| Some(told.centre) == self.subregion && told.sight == self.sight)
    }

    /// What the client knows already is not sent again, so it cannot tell a handoff from a step.
    fn set_position(&mut self, mut position: Position) {
        let place = |position: &Position| (position.answered, position.tile, position.heading);
        self.position_due |= place(&position) != place(&self.position);
        position.refused.splice(..0, mem::take(&mut self.position.refused));
        self.position = position;
    }

    fn set_details(&mut self, details: Details) {
        let mut bytes = Vec::new();
        encode::frame(Message::Details(details), &mut bytes);
        self.details_due |= bytes != self.details;
        self.details = bytes;
    }

    fn set_subregion(&mut self, now: Duration, subregion: SubregionId, fan_out: &mut FanOut) {
        let before = self.subregion.replace(subregion);
        if before.is_none() {
            self.loading_until = Some(now + LOADING_LIMIT);
        }
        if before != self.subregion {
            fan_out.follow(now, before, self.subregion);
        }
    }

    /// The order matters: the rest of the old view, the position, the new view, and then events.
    fn write(&mut self, now: Duration, entity: EntityId, fan_out: &mut FanOut, out: &mut Vec<u8>) {
        if let Some(outlook) = &self.outlook {
            fan_out.write_updates(entity, outlook, out);
        }
        if mem::replace(&mut self.told_waiting, self.waiting) != self.waiting {
            encode::frame(Message::Waiting(Waiting { waiting: self.waiting, place: 0 }), out);
        }
        let Some(subregion) = self.subregion else { return };
        // The first view is held back, so that it comes whole and the first events are heard.
        if self.loading_until.is_some_and(|limit| now < limit && !fan_out.has_loaded(subregion)) {
            return;
        }
        self.loading_until = None;
        self.write_own(out);
        if !self.is_told_outlook() {
            let outlook = Outlook { centre: subregion, sight: self.sight.clone() };
            fan_out.change_view(entity, self.outlook.as_ref(), &outlook, out);
            self.outlook = Some(outlook);
        }
        out.extend_from_slice(&mem::take(&mut self.events));
    }

    fn write_own(&mut self, out: &mut Vec<u8>) {
        if mem::take(&mut self.position_due) {
            let refused = mem::take(&mut self.position.refused);
            encode::frame(Message::Position(Position { refused, ..self.position }), out);
            self.answered = self.position.answered;
        }
        if mem::take(&mut self.details_due) {
            out.extend_from_slice(&self.details);
        }
    }
}
