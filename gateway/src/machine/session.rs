//! Keeps one login attached to whichever shard has its character.

use std::{collections::VecDeque, time::Duration};

use bytes::Bytes;
use pampa_proto::{
    client::{Command, Position},
    shard::{Attach, Commands, Elsewhere, Empty, LastSeen, Own, ToShard, to_shard::Message},
};
use pampa_world::{EntityId, RegionId, ShardId};

use super::{Arrival, Routes, tells::Tells};

/// How long an attach, a command or a `leave` may go unanswered before attaching again.
const RETRY: Duration = Duration::from_millis(500);
/// The first pause before attaching again, where nobody has said where the character is.
const PAUSE: Duration = Duration::from_millis(50);
/// How many redirects in a row are followed at once.
const PROMPT_REDIRECTS: u32 = 3;
/// How long a player is without a shard before being told to wait.
const PATIENCE: Duration = Duration::from_secs(1);
/// How long a `leave` is retried. After that, shards take the character out by themselves.
const LEAVE_LIMIT: Duration = Duration::from_secs(60);

pub(super) struct Attachment {
    entity: EntityId,
    session: u64,
    role: String,
    /// Where the character was last known to be.
    region: RegionId,
    seen: Option<LastSeen>,
    /// The commands after `answered`, in order.
    pending: VecDeque<Command>,
    answered: u32,
    /// The last command that went to any shard.
    sent: u32,
    /// The shard that greeted last, or that is being asked.
    shard: Option<ShardId>,
    /// Whether a greeting is to be expected, as opposed to the last attach having found no link.
    asked: bool,
    /// Absent while `shard` has greeted.
    adrift_since: Option<Duration>,
    redirects: u32,
    retry_at: Option<Duration>,
    leave_by: Option<Duration>,
    pub tells: Tells,
    /// Its entry in the gateway's timers.
    pub timer: Option<Duration>,
}

impl Attachment {
    pub fn new(now: Duration, arrival: Arrival) -> Self {
        Self {
            entity: arrival.entity,
            session: arrival.login.session,
            role: arrival.role,
            region: arrival.login.region,
            seen: None,
            pending: VecDeque::new(),
            answered: 0,
            sent: 0,
            shard: None,
            asked: false,
            adrift_since: Some(now),
            redirects: 0,
            retry_at: None,
            leave_by: None,
            tells: Tells::default(),
            timer: None,
        }
    }

    pub fn session(&self) -> u64 {
        self.session
    }

    pub fn is_greeted(&self) -> bool {
        self.adrift_since.is_none()
    }

    fn greeter(&self) -> Option<ShardId> {
        self.shard.filter(|_| self.is_greeted())
    }

    /// The events that have waited for an earlier shard's, and need wait no longer at `now`.
    pub fn take_tells(&mut self, now: Duration) -> Vec<Bytes> {
        self.tells.take_due(now, self.greeter())
    }

    pub fn next_number(&self) -> u32 {
        self.pending.back().map_or(self.answered, |last| last.number).wrapping_add(1)
    }

    pub fn keeps_player_waiting(&self, now: Duration) -> bool {
        self.adrift_since.is_some_and(|since| since + PATIENCE <= now)
    }

    pub fn is_leaving(&self) -> bool {
        self.leave_by.is_some()
    }

    pub fn has_given_up(&self, now: Duration) -> bool {
        self.leave_by.is_some_and(|limit| limit <= now)
    }

    /// When something next has to be done, unless a shard is heard from first.
    pub fn deadline(&self, now: Duration) -> Option<Duration> {
        let patience = self.adrift_since.map(|since| since + PATIENCE).filter(|&at| at > now);
        [self.retry_at, self.leave_by, patience, self.tells.deadline()].into_iter().flatten().min()
    }

    pub fn command(&mut self, now: Duration, command: Command, routes: &mut Routes) {
        if self.is_greeted() {
            self.send_commands(vec![command.clone()], routes);
            self.retry_at.get_or_insert(now + RETRY);
        }
        self.pending.push_back(command);
    }

    pub fn leave(&mut self, now: Duration, routes: &mut Routes) {
        if self.leave_by.is_some() {
            return;
        }
        self.leave_by = Some(now + LEAVE_LIMIT);
        if self.is_greeted() {
            self.send(Message::Leave(Empty {}), routes);
            self.retry_at.get_or_insert(now + RETRY);
        }
    }

    /// Returns what the client is to be told, unless `own` is out of date.
    pub fn accept(
        &mut self,
        now: Duration,
        from: ShardId,
        mut own: Own,
        region: RegionId,
        routes: &mut Routes,
    ) -> Option<Position> {
        let newest = self.seen.map(|seen| (seen.incarnation, seen.counter));
        if Some((own.incarnation, own.counter)) < newest
            || !(own.greeting || self.shard == Some(from))
        {
            return None;
        }
        let had = self.answered;
        while let Some(done) = self.pending.pop_front_if(|first| first.number <= own.answered) {
            self.answered = done.number;
        }
        let Own { incarnation, counter, tile, heading, .. } = own;
        let answered = self.answered;
        self.seen = Some(LastSeen { incarnation, counter, tile, heading, answered, sent: 0 });
        self.region = region;
        if own.greeting {
            self.tells.greeted_by(from);
            (self.shard, self.adrift_since, self.redirects) = (Some(from), None, 0);
            self.send_commands(self.pending.iter().cloned().collect(), routes);
            if self.leave_by.is_some() {
                self.send(Message::Leave(Empty {}), routes);
            }
        }
        if self.is_greeted() && (own.greeting || answered > had) {
            let waits = !self.pending.is_empty() || self.leave_by.is_some();
            self.retry_at = waits.then_some(now + RETRY);
        }
        own.refused.retain(|refusal| had < refusal.number && refusal.number <= answered);
        Some(Position { answered, tile, heading, refused: own.refused })
    }

    /// `from` does not have the character, and may know who has.
    pub fn redirect(
        &mut self,
        now: Duration,
        from: ShardId,
        elsewhere: Elsewhere,
        routes: &mut Routes,
    ) {
        self.tells.farewell(from, self.greeter());
        if self.shard != Some(from) {
            return;
        }
        self.redirects += 1;
        let excess = self.redirects.saturating_sub(PROMPT_REDIRECTS);
        let to = Some(ShardId(elsewhere.shard)).filter(|to| to.0 != 0);
        if elsewhere.inherits && to.is_some_and(|heir| routes.is_linked(heir)) {
            // Each attach would cost the heir a read of the database, and so hold up its loading.
            self.pause(now, to, RETRY);
            self.asked = true;
        } else if to.is_some() && excess == 0 {
            self.attach_to(now, to, routes);
        } else {
            self.pause(now, to, RETRY.min(PAUSE * (1 << excess.min(4))));
        }
    }

    /// The link to `shard` is down.
    pub fn lose(&mut self, now: Duration, shard: ShardId) {
        self.tells.farewell(shard, self.greeter());
        if self.shard == Some(shard) {
            self.pause(now, None, PAUSE);
        }
    }

    /// Links or owners have changed, so one who waits may have somewhere to go.
    pub fn find_route(&mut self, now: Duration, routes: &mut Routes) {
        if self.is_greeted() || self.asked {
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
            Some(shard) if self.is_greeted() || !self.asked => {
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
        self.send(
            Message::Attach(Attach {
                last_seen: self.seen.map(|seen| LastSeen { sent: self.sent, ..seen }),
                role: self.role.clone(),
            }),
            routes,
        );
    }

    fn pause(&mut self, now: Duration, next: Option<ShardId>, pause: Duration) {
        (self.shard, self.asked, self.retry_at) = (next, false, Some(now + pause));
        self.adrift_since.get_or_insert(now);
    }

    fn send_commands(&mut self, commands: Vec<Command>, routes: &mut Routes) {
        self.sent = commands.last().map_or(self.sent, |last| last.number);
        self.send(Message::Commands(Commands { commands, answered: self.answered }), routes);
    }

    fn send(&self, message: Message, routes: &mut Routes) {
        if let Some(shard) = self.shard {
            let (entity, session) = (self.entity.0, self.session);
            routes.send(shard, ToShard { entity, session, message: Some(message) });
        }
    }
}
