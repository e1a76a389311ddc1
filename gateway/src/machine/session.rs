//! Keeps one login attached to whichever shard has its character.

use std::{collections::VecDeque, mem, time::Duration};

use bytes::Bytes;
use pampa_proto::{
    client::{Command, Details, Position, command::Action},
    shard::{Attach, Commands, Elsewhere, Empty, LastSeen, Own, ToShard, to_shard::Message},
};
use pampa_world::{EntityId, RegionId, ShardId, SubregionId, Tags};

use super::{private_events::PrivateEvents, routes::Routes};
use crate::{
    Arrival, ConnectionId, End,
    journal::{Answer, Entry, Journal, Player, Received},
};

/// How long an attach, a command or a `leave` may go unanswered before attaching again.
const RETRY: Duration = Duration::from_millis(500);
/// The first pause before attaching again, where nobody has said where the character is.
const PAUSE: Duration = Duration::from_millis(50);
/// How many redirects in a row are followed at once.
const PROMPT_REDIRECTS: u32 = 3;
/// How long a player is without a shard before being told to wait.
const WAITING_AFTER: Duration = Duration::from_secs(1);
/// How long a `leave` is retried. After that, shards take the character out by themselves.
const LEAVE_LIMIT: Duration = Duration::from_secs(60);

#[derive(Default)]
pub(super) struct Session {
    player: Player,
    /// The login number in the character's row.
    number: u64,
    role: String,
    account: EntityId,
    /// Where the character was last known to be.
    region: RegionId,
    seen: Option<LastSeen>,
    /// The commands after `answered`, in order.
    pending: VecDeque<(Command, Received)>,
    answered: u32,
    /// The last command that went to any shard.
    sent: u32,
    /// The shard that greeted last, or that is being asked.
    shard: Option<ShardId>,
    /// Whether a greeting is to be expected, as opposed to the last attach having found no link.
    asked: bool,
    /// Absent while `shard` has greeted.
    unattached_since: Option<Duration>,
    redirects: u32,
    retry_at: Option<Duration>,
    leave_by: Option<Duration>,
    events: PrivateEvents,
    /// As in the last [`Reply::Waiting`].
    is_waiting: bool,
    /// Its entry among all sessions' timers.
    pub timer: Option<Duration>,
}

/// What sessions put out: for shards, for clients, and for the tracer.
#[derive(Default)]
pub(super) struct Outputs {
    pub routes: Routes,
    pub replies: Vec<(EntityId, Reply)>,
    pub journal: Journal,
}

/// What one client alone is to be told.
pub(super) enum Reply {
    /// Its own character, and the answers to its commands.
    Own(SubregionId, Position, Option<Box<Profile>>),
    Event(Bytes),
    /// Whether it has been without a shard for long.
    Waiting(bool),
    End(End),
}

/// What a shard tells of a character only when it has changed.
pub(super) struct Profile {
    pub details: Details,
    pub sight: Tags,
    pub channels: Vec<String>,
}

impl Session {
    pub fn new(now: Duration, connection: ConnectionId, arrival: Arrival) -> Self {
        Self {
            player: Player { entity: arrival.entity, connection, ..Player::default() },
            number: arrival.login.session,
            role: arrival.role,
            account: arrival.account,
            region: arrival.login.region,
            unattached_since: Some(now),
            ..Self::default()
        }
    }

    pub fn number(&self) -> u64 {
        self.number
    }

    pub fn player(&self) -> Player {
        self.player
    }

    pub fn unanswered(&self, number: u32) -> Option<Received> {
        self.pending.iter().map(|&(_, received)| received).find(|it| it.number == number)
    }

    pub fn is_attached(&self) -> bool {
        self.unattached_since.is_none()
    }

    fn attached_to(&self) -> Option<ShardId> {
        self.shard.filter(|_| self.is_attached())
    }

    pub fn next_command(&self) -> u32 {
        self.pending.back().map_or(self.answered, |(last, _)| last.number).wrapping_add(1)
    }

    pub fn is_leaving(&self) -> bool {
        self.leave_by.is_some()
    }

    pub fn has_given_up(&self, now: Duration) -> bool {
        self.leave_by.is_some_and(|limit| limit <= now)
    }

    /// When something next has to be done, unless a shard is heard from first.
    pub fn deadline(&self, now: Duration) -> Option<Duration> {
        let waiting_at =
            self.unattached_since.map(|since| since + WAITING_AFTER).filter(|&at| at > now);
        let times = [self.retry_at, self.leave_by, waiting_at, self.events.deadline()];
        times.into_iter().flatten().min()
    }

    pub fn command(&mut self, now: Duration, command: Command, read: Duration, out: &mut Outputs) {
        let kind = match command.action {
            Some(Action::Step(_) | Action::Diagonal(_)) => "step",
            Some(Action::Turn(_)) => "turn",
            _ => "command",
        };
        let received = Received { number: command.number, kind, read, taken: now };
        out.journal.push(Entry::Received(self.player, received));
        if self.is_attached() {
            self.send_commands(vec![command.clone()], &mut out.routes);
            self.retry_at.get_or_insert(now + RETRY);
        }
        self.pending.push_back((command, received));
    }

    pub fn leave(&mut self, now: Duration, out: &mut Outputs) {
        if self.leave_by.is_some() {
            return;
        }
        self.leave_by = Some(now + LEAVE_LIMIT);
        out.journal.push(Entry::Leaving(self.player));
        if self.is_attached() {
            self.send(Message::Leave(Empty {}), &mut out.routes);
            self.retry_at.get_or_insert(now + RETRY);
        }
    }

    /// `at` is the subregion of its tile. An `own` that is out of date is ignored.
    pub fn handle_own(
        &mut self,
        now: Duration,
        from: ShardId,
        mut own: Own,
        at: SubregionId,
        out: &mut Outputs,
    ) {
        let newest = self.seen.map(|seen| (seen.incarnation, seen.counter));
        if Some((own.incarnation, own.counter)) < newest
            || !(own.greeting || self.shard == Some(from))
        {
            return;
        }
        self.region = at.region();
        let previous = self.player.subregion;
        self.player = Player { shard: Some(from), subregion: Some(at), previous, ..self.player };
        let had = self.answered;
        while let Some((_, command)) = self.pending.pop_front_if(|it| it.1.number <= own.answered) {
            self.answered = command.number;
            let refusal = own.refused.iter().find(|refusal| refusal.number == command.number);
            let answer = Answer { player: self.player, command, at: now };
            out.journal.push(Entry::Answered(answer, refusal.map(|it| it.reason.clone())));
        }
        let Own { incarnation, counter, tile, heading, .. } = own;
        let answered = self.answered;
        self.seen = Some(LastSeen { incarnation, counter, tile, heading, answered, sent: 0 });

        if own.greeting {
            self.events.greeted_by(from);
            (self.shard, self.unattached_since, self.redirects) = (Some(from), None, 0);
            let unanswered = self.pending.iter().map(|(it, _)| it.clone()).collect();
            self.send_commands(unanswered, &mut out.routes);
            if self.leave_by.is_some() {
                self.send(Message::Leave(Empty {}), &mut out.routes);
            } else {
                out.journal.push(Entry::Attached(self.player));
            }
        }
        if self.is_attached() && (own.greeting || answered > had) {
            let waits = !self.pending.is_empty() || self.leave_by.is_some();
            self.retry_at = waits.then_some(now + RETRY);
        }
        own.refused.retain(|refusal| had < refusal.number && refusal.number <= answered);
        let position = Position { answered, tile, heading, refused: own.refused };
        let profile = |details| {
            Box::new(Profile { details, sight: Tags::from_iter(own.sight), channels: own.channels })
        };
        self.reply(Reply::Own(at, position, own.details.map(profile)), out);
    }

    pub fn handle_event(&mut self, now: Duration, from: ShardId, event: Bytes, out: &mut Outputs) {
        if let Some(event) = self.events.accept(now, from, event) {
            self.release_events(now, out);
            self.reply(Reply::Event(event), out);
        }
    }

    pub fn send_due_replies(&mut self, now: Duration, out: &mut Outputs) {
        self.release_events(now, out);
        let is_waiting = self.unattached_since.is_some_and(|since| since + WAITING_AFTER <= now);
        if mem::replace(&mut self.is_waiting, is_waiting) != is_waiting {
            self.reply(Reply::Waiting(is_waiting), out);
        }
    }

    pub fn end(mut self, end: End, out: &mut Outputs) {
        self.release_events(Duration::MAX, out);
        self.reply(Reply::End(end), out);
        out.journal.push(Entry::Ended(self.player));
    }

    /// `from` does not have the character, and may know who has.
    pub fn redirect(
        &mut self,
        now: Duration,
        from: ShardId,
        elsewhere: Elsewhere,
        routes: &mut Routes,
    ) {
        self.events.finish(from, self.attached_to());
        if self.shard != Some(from) {
            return;
        }
        self.redirects += 1;
        let excess = self.redirects.saturating_sub(PROMPT_REDIRECTS);
        let to = Some(ShardId(elsewhere.shard)).filter(|to| to.0 != 0);
        if elsewhere.has_region && to.is_some_and(|new_owner| routes.is_linked(new_owner)) {
            // Each attach would cost the new owner a read of the database, and so hold up its loading.
            self.pause(now, to, RETRY);
            self.asked = true;
        } else if to.is_some() && excess == 0 {
            self.attach_to(now, to, routes);
        } else {
            self.pause(now, to, RETRY.min(PAUSE * (1 << excess.min(4))));
        }
    }

    /// The link to `shard` is down. Returns the player if that shard was the last to answer.
    pub fn lose_shard(&mut self, now: Duration, shard: ShardId) -> Option<Player> {
        self.events.finish(shard, self.attached_to());
        if self.shard == Some(shard) {
            self.pause(now, None, PAUSE);
        }
        self.player.shard.take_if(|last| *last == shard).map(|_| self.player)
    }

    pub fn ask_again(&mut self, now: Duration, shard: ShardId) {
        self.pause(now, Some(shard), PAUSE);
    }

    /// Links or owners have changed, so one who waits may have somewhere to go.
    pub fn find_route(&mut self, now: Duration, routes: &mut Routes) {
        if self.is_attached() || self.asked {
            return;
        }
        let mut known = self.shard.into_iter().chain(routes.owner(self.region));
        if let Some(shard) = known.find(|&shard| routes.is_linked(shard)) {
            self.attach_to(now, Some(shard), routes);
        }
    }

    pub fn retry(&mut self, now: Duration, routes: &mut Routes) {
        if self.retry_at.is_none_or(|at| at > now) {
            return;
        }
        // The shard that greeted or was named knows best, unless it was asked and has kept silent.
        match self.shard.filter(|&shard| routes.is_linked(shard)) {
            Some(shard) if self.is_attached() || !self.asked => {
                self.attach_to(now, Some(shard), routes);
            }
            _ => self.attach(now, routes),
        }
    }

    pub fn attach(&mut self, now: Duration, routes: &mut Routes) {
        self.attach_to(now, routes.choose(self.region), routes);
    }

    fn attach_to(&mut self, now: Duration, shard: Option<ShardId>, routes: &mut Routes) {
        self.pause(now, shard, RETRY);
        self.asked = shard.is_some_and(|shard| routes.is_linked(shard));
        let last_seen = self.seen.map(|seen| LastSeen { sent: self.sent, ..seen });
        self.send(
            Message::Attach(Attach { last_seen, role: self.role.clone(), account: self.account.0 }),
            routes,
        );
    }

    fn pause(&mut self, now: Duration, next: Option<ShardId>, pause: Duration) {
        (self.shard, self.asked, self.retry_at) = (next, false, Some(now + pause));
        self.unattached_since.get_or_insert(now);
    }

    /// Passes on the events that have waited for an earlier shard's, and need wait no longer.
    fn release_events(&mut self, now: Duration, out: &mut Outputs) {
        for event in self.events.take_due(now, self.attached_to()) {
            self.reply(Reply::Event(event), out);
        }
    }

    fn reply(&self, reply: Reply, out: &mut Outputs) {
        out.replies.push((self.player.entity, reply));
    }

    fn send_commands(&mut self, commands: Vec<Command>, routes: &mut Routes) {
        self.sent = commands.last().map_or(self.sent, |last| last.number);
        self.send(Message::Commands(Commands { commands, answered: self.answered }), routes);
    }

    fn send(&self, message: Message, routes: &mut Routes) {
        if let Some(shard) = self.shard {
            let (entity, session) = (self.player.entity.0, self.number);
            routes.send(shard, ToShard { entity, session, message: Some(message) });
        }
    }
}
