//! What one player waits for.

use std::{
    collections::VecDeque,
    sync::Arc,
    time::{Duration, Instant},
};

use pampa_proto::client::{Command, command::Action};
use pampa_telemetry::{Context, Span, SpanKind, key};
use pampa_world::{EntityId, Layout, ShardId, Tile};

use crate::{ConnectionId, MAX_PENDING};

pub(super) struct Player {
    pub id: EntityId,
    pub name: Arc<str>,
    pub connection: ConnectionId,
    pub session: u64,
    /// The shard that answered last, and where it said that the character is.
    pub shard: Option<ShardId>,
    pub tile: Option<Tile>,
    pub pending: VecDeque<Pending>,
    /// A login, a re-entry or a logout.
    pub session_call: Option<Call>,
    pub leaving_since: Option<Instant>,
}

/// A command that has no answer yet.
pub(super) struct Pending {
    pub number: u32,
    pub kind: &'static str,
    pub read: Instant,
    /// When the state machine was given it.
    pub taken: Duration,
    pub call: Option<Call>,
}

/// A command whose answer has come from a shard.
pub(super) struct Answered {
    pub id: EntityId,
    pub number: u32,
    pub kind: &'static str,
    pub read: Instant,
    pub taken: Duration,
    pub at: Duration,
    pub was_traced: bool,
}

/// The span of all that the player waits for, and of the part that shards take.
pub(super) struct Call {
    pub root: Span,
    pub shard: Span,
}

impl Call {
    pub fn new(root: Span, shard: Span) -> Self {
        Self { root, shard: shard.rpc(SpanKind::Client, "pampa.shard.Shard/Play") }
    }
}

impl Player {
    pub fn new(id: EntityId, name: String, connection: ConnectionId, session: u64) -> Self {
        let (shard, tile, pending, session_call, leaving_since) = Default::default();
        Self {
            id,
            name: name.into(),
            connection,
            session,
            shard,
            tile,
            pending,
            session_call,
            leaving_since,
        }
    }

    #[inline]
    pub fn ask(&mut self, command: &Command, read: Instant, taken: Duration, is_traced: bool) {
        // The state machine closes the connection of one who sends more.
        if self.pending.len() > MAX_PENDING as usize {
            return;
        }
        let kind = match command.action {
            Some(Action::Step(_)) => "step",
            Some(Action::Turn(_)) => "turn",
            _ => "command",
        };
        let call = is_traced.then(|| {
            let root = Span::root(kind).since(read);
            let shard = root.child("forward");
            Call::new(root, shard)
        });
        self.pending.push_back(Pending { number: command.number, kind, read, taken, call });
    }

    /// Adds the gateway's part to a trace that a shard has begun. False if there is none to add.
    pub fn adopt(&mut self, number: u32, context: Context, start: Instant) -> bool {
        let pending = self.pending.iter_mut().find(|it| it.number == number && it.call.is_none());
        let Some(pending) = pending else { return false };
        let (root, shard) = Span::above(context, pending.kind, "forward");
        pending.call =
            Some(Call::new(root.since(pending.read), shard.since(start + pending.taken)));
        true
    }

    /// The spans, as the gateway saw them, of a command that was not traced while it ran.
    pub fn trace_slow(
        &self,
        answer: &Answered,
        took: Duration,
        start: Instant,
        layout: &Layout,
    ) -> Vec<Span> {
        let root = Span::root(answer.kind).since(answer.read).with("pampa.slow", true);
        let Some(context) = root.context() else { return Vec::new() };
        let (taken, at) = (start + answer.taken, start + answer.at);
        let shard = root.child("forward").since(taken).until(at);
        let write = root.child("write").since(at);
        let (character, millis) = (&*self.name, took.as_millis() as u64);
        Context::in_scope(Some(context), || {
            tracing::info!(character, millis, "a command was slow")
        });
        vec![write, self.end(Call::new(root, shard), layout, answer.number)]
    }

    /// Ends the shards' part, and returns the root. `number` is 0 for what is not a command.
    pub fn end(&self, Call { root, shard }: Call, layout: &Layout, number: u32) -> Span {
        let mut root = root.kind(SpanKind::Server).with(key::CHARACTER, self.name.clone());
        if let Some(id) = self.shard {
            drop(shard.with_number(key::SHARD, id.0));
            root = root.with_number(key::SHARD, id.0);
        }
        if let Some(at) = self.tile.and_then(|tile| layout.subregion_at(tile)) {
            root = root.with_number(key::SUBREGION, at.0).with_number(key::REGION, at.region().0);
        }
        if number > 0 {
            root = root.with_number(key::COMMAND, number);
        }
        root.with_number(key::ENTITY, self.id.0)
    }
}
