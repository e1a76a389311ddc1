//! All players' sessions with shards: commands go in, and replies for the clients come out.

use std::{collections::BTreeSet, sync::Arc, time::Duration};

use pampa_proto::{
    client::Command,
    shard::{ToGateway, to_gateway::Message},
};
use pampa_store::Directory;
use pampa_world::{EntityId, Layout, ShardId};
use rustc_hash::FxHashMap;

use super::session::{Outputs, Session};
use crate::{Arrival, Closing, ConnectionId, End, journal::Entry};

/// A session outlives its connection, until a shard has saved the character.
pub(super) struct Sessions {
    pub layout: Arc<Layout>,
    all: FxHashMap<EntityId, Session>,
    timers: BTreeSet<(Duration, EntityId)>,
    pub out: Outputs,
}

impl Sessions {
    pub fn new(layout: Arc<Layout>) -> Self {
        Self { layout, all: <_>::default(), timers: <_>::default(), out: <_>::default() }
    }

    pub fn open(&mut self, now: Duration, connection: ConnectionId, arrival: Arrival) {
        let entity = arrival.entity;
        let other = self.all.insert(entity, Session::new(now, connection, arrival));
        assert!(other.is_none(), "an earlier session is ended first");
        self.update(now, entity, |session, out| session.attach(now, &mut out.routes));
    }

    pub fn command(&mut self, now: Duration, entity: EntityId, command: Command, read: Duration) {
        self.update(now, entity, |session, out| session.command(now, command, read, out));
    }

    /// Has the character leave the world after its last command.
    pub fn leave(&mut self, now: Duration, entity: EntityId) {
        self.update(now, entity, |session, out| session.leave(now, out));
    }

    /// Drops a session, if there is one, and tells no shard.
    pub fn end(&mut self, entity: EntityId, end: End) {
        let Some(session) = self.all.remove(&entity) else { return };
        session.timer.inspect(|&timer| _ = self.timers.remove(&(timer, entity)));
        session.end(end, &mut self.out);
    }

    pub fn end_all(&mut self, why: Closing) {
        for entity in self.entities() {
            self.end(entity, End::Closed(why.clone()));
        }
    }

    pub fn handle_shard(&mut self, now: Duration, from: ShardId, message: ToGateway) {
        let entity = EntityId(message.entity);
        let session = self.get(entity).filter(|session| session.number() == message.session);
        let Some(session) = session.filter(|_| self.out.routes.is_linked(from)) else { return };
        match message.message {
            Some(Message::Own(own)) => {
                let at = self.layout.subregion_at(own.tile.unwrap_or_default().into());
                self.update(now, entity, |it, out| match at {
                    Some(at) => it.handle_own(now, from, own, at, out),
                    // It is in a region that the next release adds, so it is asked for again.
                    None => it.ask_again(now, from),
                });
            }
            Some(Message::Event(event)) => {
                self.update(now, entity, |it, out| it.handle_event(now, from, event, out));
            }
            Some(Message::Elsewhere(to)) => {
                self.update(now, entity, |it, out| it.redirect(now, from, to, &mut out.routes));
            }
            Some(Message::Displaced(_)) => self.end(entity, End::Closed(Closing::Displaced)),
            Some(Message::Left(left)) => {
                self.out.journal.push(Entry::Left(session.player()));
                let kicked = left.kicked.map(Closing::Kicked);
                self.end(entity, kicked.map_or(End::LoggedOut, End::Closed));
            }
            None => {}
        }
    }

    pub fn handle_link_up(&mut self, now: Duration, shard: ShardId) {
        self.out.routes.link(shard);
        self.find_routes(now);
    }

    pub fn handle_link_down(&mut self, now: Duration, shard: ShardId) {
        if self.out.routes.unlink(shard) {
            let entities = self.entities().into_iter();
            let lose = |entity| self.update(now, entity, |it, _| it.lose_shard(now, shard));
            let players = entities.filter_map(lose).collect();
            self.out.journal.push(Entry::ShardLost(shard, players));
        }
    }

    pub fn handle_directory(&mut self, now: Duration, directory: Directory) {
        let Some(gone) = self.out.routes.set_directory(directory) else { return };
        gone.into_iter().for_each(|shard| self.handle_link_down(now, shard));
        self.find_routes(now);
    }

    pub fn next_timeout(&self) -> Option<Duration> {
        self.timers.first().map(|&(at, _)| at)
    }

    pub fn handle_timeout(&mut self, now: Duration) {
        while let Some(&(at, entity)) = self.timers.first()
            && at <= now
        {
            self.timers.pop_first();
            let session = self.all.get_mut(&entity).expect("a timer goes with its session");
            session.timer = None;
            if session.has_given_up(now) {
                self.end(entity, End::Closed(Closing::Unavailable));
            } else {
                self.update(now, entity, |session, out| session.retry(now, &mut out.routes));
            }
        }
    }

    pub fn get(&self, entity: EntityId) -> Option<&Session> {
        self.all.get(&entity)
    }

    pub fn unattached(&self) -> usize {
        self.all.values().filter(|session| !session.is_attached()).count()
    }

    pub fn is_empty(&self) -> bool {
        self.all.is_empty()
    }

    fn find_routes(&mut self, now: Duration) {
        for entity in self.entities() {
            self.update(now, entity, |session, out| session.find_route(now, &mut out.routes));
        }
    }

    fn entities(&self) -> Vec<EntityId> {
        self.all.keys().copied().collect()
    }

    /// Changes a session, and then brings its timer and its client up to date.
    fn update<T>(
        &mut self,
        now: Duration,
        entity: EntityId,
        change: impl FnOnce(&mut Session, &mut Outputs) -> T,
    ) -> T {
        let session = self.all.get_mut(&entity).expect("the caller has found it");
        let outcome = change(session, &mut self.out);
        session.send_due_replies(now, &mut self.out);
        // A timer that is too early is left to fire, which spares most commands any work here.
        if let Some(at) = session.deadline(now)
            && session.timer.is_none_or(|timer| at < timer)
        {
            session.timer.replace(at).inspect(|&later| _ = self.timers.remove(&(later, entity)));
            self.timers.insert((at, entity));
        }
        outcome
    }
}

#[cfg(test)]
mod tests {
    use pampa_proto::{client::Refusal, shard::Own};
    use pampa_store::Login;
    use pampa_world::{Geometry, RegionId, Tile, World};

    use super::*;

    const ANA: EntityId = EntityId(7);
    const SHARD: ShardId = ShardId(1);
    const NOW: Duration = Duration::ZERO;

    /// Logs in, has one command refused twice, loses the shard, and gives up on the logout.
    fn journal_of_a_session(has_reader: bool) -> Vec<Entry> {
        let mut sessions = Sessions::new(World::flat(Geometry::default(), 1, 1).layout);
        sessions.out.journal.has_reader = has_reader;
        let from_shard = |own| {
            let own = Own { tile: Some(Tile::new(0, 5, 5).into()), ..own };
            ToGateway { entity: ANA.0, session: 1, message: Some(Message::Own(own)) }
        };
        let login = Login { session: 1, region: RegionId(0) };
        sessions.handle_link_up(NOW, SHARD);
        sessions.open(
            NOW,
            ConnectionId(1),
            Arrival { entity: ANA, account: ANA, login, role: String::new() },
        );
        sessions.handle_shard(NOW, SHARD, from_shard(Own { greeting: true, ..Own::default() }));
        sessions.command(NOW, ANA, Command { number: 1, action: None }, NOW);
        let refused = vec![Refusal { number: 1, reason: "blocked".into() }];
        let answer = from_shard(Own { answered: 1, refused, ..Own::default() });
        sessions.handle_shard(NOW, SHARD, answer.clone());
        sessions.handle_shard(NOW, SHARD, answer);
        sessions.handle_link_down(NOW, SHARD);
        (0..2).for_each(|_| sessions.leave(NOW, ANA));
        sessions.handle_timeout(Duration::from_secs(60));
        assert!(sessions.is_empty());
        sessions.out.journal.drain().collect()
    }

    #[test]
    fn the_journal_has_each_thing_that_happened_once_and_in_order() {
        use Entry::*;
        let journal = journal_of_a_session(true);
        let [
            Attached(_),
            Received(..),
            Answered(answer, refusal),
            ShardLost(SHARD, lost),
            Leaving(_),
            Ended(_),
        ] = &journal[..]
        else {
            panic!("{journal:?}")
        };
        assert_eq!((answer.command.number, answer.player.shard), (1, Some(SHARD)));
        assert_eq!(refusal.as_deref(), Some("blocked"));
        assert_eq!(Vec::from_iter(lost.iter().map(|player| player.entity)), [ANA]);
    }

    #[test]
    fn a_journal_that_nobody_reads_does_not_grow() {
        assert_eq!(journal_of_a_session(false), []);
    }
}
