//! What each client has been told, and what it is still to be told of itself.

use std::{mem, time::Duration};

use pampa_feed::Replica;
use pampa_proto::client::{Details, Position, Waiting, server_message::Message};
use pampa_world::{EntityId, Layout, SubregionId};
use rustc_hash::FxHashMap;

use super::{ConnectionId, encode};

/// How long a login waits for the snapshots of its view before it goes on with what there is.
const LOADING_LIMIT: Duration = Duration::from_millis(300);
/// Events cannot be made up for by a fresh view, so a client that lets more than this wait is dropped.
const MAIL_LIMIT: usize = 256 << 10;

/// The screens of all connected players, and which of them the next flush must visit.
#[derive(Default)]
pub(super) struct Screens {
    all: FxHashMap<EntityId, Screen>,
    due: Vec<EntityId>,
    /// Those that wait for their first view's snapshots.
    loading: Vec<EntityId>,
}

#[derive(Default)]
pub(super) struct Screen {
    pub connection: ConnectionId,
    /// The character's subregion. The replica follows the view round it.
    pub wanted: Option<SubregionId>,
    /// The subregion that the client was last told of, and whose audience it is in.
    pub shown: Option<SubregionId>,
    /// The client reads too slowly, and gets nothing until it has caught up.
    pub behind: bool,
    /// Marks it as counted among the busy.
    pub busy_in: u64,
    position: Position,
    position_due: bool,
    /// The last `answered` that the client was sent.
    answered: u32,
    /// Kept as bytes, which are compact and hold on to no buffer of the shard's stream.
    details: Vec<u8>,
    details_due: bool,
    mail: Vec<u8>,
    waiting: bool,
    told_waiting: bool,
    /// Present from the first greeting until the first view.
    loading_until: Option<Duration>,
    due: bool,
}

impl Screens {
    pub fn open(&mut self, entity: EntityId, connection: ConnectionId) {
        self.all.insert(entity, Screen { connection, ..Screen::default() });
    }

    pub fn close(&mut self, entity: EntityId) -> Option<Screen> {
        self.all.remove(&entity)
    }

    pub fn is_empty(&self) -> bool {
        self.all.is_empty() && self.due.is_empty() && self.loading.is_empty()
    }

    pub fn answered(&self, entity: EntityId) -> u32 {
        self.all[&entity].answered
    }

    /// Gives a screen to change, and has the next flush visit it.
    pub fn touch(&mut self, entity: EntityId) -> Option<&mut Screen> {
        let screen = self.all.get_mut(&entity)?;
        if !mem::replace(&mut screen.due, true) {
            self.due.push(entity);
        }
        Some(screen)
    }

    pub fn set_waiting(&mut self, entity: EntityId, waiting: bool) {
        if self.all.get(&entity).is_some_and(|screen| screen.waiting != waiting) {
            self.touch(entity).expect("it was just found").waiting = waiting;
        }
    }

    pub fn post(&mut self, entity: EntityId, message: Message) {
        if let Some(screen) = self.touch(entity) {
            encode::frame(message, &mut screen.mail);
        }
    }

    /// Reaches those who are in the world.
    pub fn post_to_all(&mut self, message: &[u8]) {
        for (&entity, screen) in self.all.iter_mut().filter(|(_, screen)| screen.wanted.is_some()) {
            screen.mail.extend_from_slice(message);
            if !mem::replace(&mut screen.due, true) {
                self.due.push(entity);
            }
        }
    }

    pub fn keep_loading(&mut self, entity: EntityId) {
        self.loading.push(entity);
    }

    pub fn recheck_loading(&mut self) {
        while let Some(entity) = self.loading.pop() {
            self.touch(entity);
        }
    }

    /// Leaves out of this flush those who need only what their audience's turn will bring.
    pub fn defer(&mut self, mut until_turn_of: impl FnMut(SubregionId)) {
        self.due.retain(|entity| {
            let Some(screen) = self.all.get_mut(entity) else { return false };
            if let Some(shown) = screen.shown.filter(|_| screen.shown == screen.wanted) {
                screen.due = false;
                until_turn_of(shown);
            }
            screen.due
        });
    }

    pub fn has_due(&self) -> bool {
        !self.due.is_empty()
    }

    pub fn pop_due(&mut self) -> Option<(EntityId, &mut Screen)> {
        // An entry can outlive its screen, and then be matched by the next login's.
        let is_due = |entity: &EntityId| self.all.get(entity).is_some_and(|screen| screen.due);
        let entity = std::iter::from_fn(|| self.due.pop()).find(is_due)?;
        let screen = self.all.get_mut(&entity)?;
        screen.due = false;
        Some((entity, screen))
    }
}

impl Screen {
    /// What the client knows already is not sent again, so it cannot tell a handoff from a step.
    pub fn set_own(&mut self, mut position: Position, details: Option<Details>) {
        let place = |position: &Position| (position.answered, position.tile, position.heading);
        self.position_due |= place(&position) != place(&self.position);
        position.refused.splice(..0, mem::take(&mut self.position.refused));
        self.position = position;
        if let Some(details) = details {
            let mut bytes = Vec::new();
            encode::frame(Message::Details(details), &mut bytes);
            self.details_due |= bytes != self.details;
            self.details = bytes;
        }
    }

    /// Has the replica follow the view round `centre`, in place of the one before.
    pub fn watch(
        &mut self,
        now: Duration,
        centre: Option<SubregionId>,
        layout: &Layout,
        replica: &mut Replica,
    ) {
        let old = mem::replace(&mut self.wanted, centre);
        if old == centre {
            return;
        }
        if old.is_none() {
            self.loading_until = Some(now + LOADING_LIMIT);
        }
        let view = |centre: Option<SubregionId>| centre.into_iter().flat_map(|at| layout.view(at));
        view(centre).for_each(|seen| replica.watch(now, seen));
        view(old).for_each(|seen| replica.unwatch(now, seen));
    }

    /// Whether the first view is held back, so that it comes whole and the first words are heard.
    pub fn is_loading(&mut self, now: Duration, layout: &Layout, replica: &Replica) -> bool {
        let (Some(limit), Some(centre)) = (self.loading_until, self.wanted) else { return false };
        if limit <= now || layout.view(centre).all(|seen| replica.is_in_step(seen)) {
            self.loading_until = None;
        }
        self.loading_until.is_some()
    }

    pub fn has_too_much_mail(&self) -> bool {
        self.mail.len() > MAIL_LIMIT
    }

    pub fn write_waiting(&mut self, out: &mut Vec<u8>) {
        if mem::replace(&mut self.told_waiting, self.waiting) != self.waiting {
            encode::frame(Message::Waiting(Waiting { waiting: self.waiting, place: 0 }), out);
        }
    }

    pub fn write_own(&mut self, out: &mut Vec<u8>) {
        if mem::take(&mut self.position_due) {
            let refused = mem::take(&mut self.position.refused);
            encode::frame(Message::Position(Position { refused, ..self.position }), out);
            self.answered = self.position.answered;
        }
        if mem::take(&mut self.details_due) {
            out.extend_from_slice(&self.details);
        }
    }

    pub fn write_mail(&mut self, out: &mut Vec<u8>) {
        out.extend_from_slice(&mem::take(&mut self.mail));
    }

    /// The answers and events that go before the last message.
    pub fn take_unsent(&mut self) -> Vec<u8> {
        let mut out = Vec::new();
        if self.shown.is_some() {
            self.write_own(&mut out);
            self.write_mail(&mut out);
        }
        out
    }
}
