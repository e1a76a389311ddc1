//! The checkers that run after every message, and a log of what players were told.

use std::{
    collections::{BTreeMap, BTreeSet},
    time::Duration,
};

use pampa_client::{Departure, Event};
use pampa_testkit::driver::{CLOCK_ORIGIN, Cluster, Node};
use pampa_world::{Cell, Direction, EntityId, Kind, Step, Teleport, Tile, Way};

use crate::{
    checks::{Check, Checks},
    game::{self, Command, MORTAL, Tag},
    model::{GHOST, is_blind},
};

/// The refusals that a player can get while nothing fails.
const FAIR_REFUSALS: [&str; 4] = ["blocked", "occupied", "nothing", "conflict"];
/// The longest that an answer takes while nothing fails. A region's move can hold it up.
pub const LONGEST_ANSWER: Duration = Duration::from_millis(1500);
/// How wrong the game's clock may be: by a heartbeat's round trip, which a fault can make long.
const CLOCK_ERROR: Duration = Duration::from_millis(300);
const CLOCK_ERROR_IN_FAULTS: Duration = Duration::from_secs(20);

#[derive(Clone, Debug)]
pub enum Request {
    Step(Way),
    Turn(Direction),
    Game(Command),
}

#[derive(Default)]
pub struct Observer {
    pub checks: Checks,
    /// Entities that may vanish from the middle of a view: by a logout, a death or a teleport.
    pub may_vanish: BTreeSet<EntityId>,
    pub has_been_in_instance: bool,
    /// Characters who gain and lose tags, so that anything may vanish from their view.
    pub changes_sight: BTreeSet<EntityId>,
    /// Each of the game's commands that was answered, with its sender and whether it was accepted.
    pub answered: Vec<(EntityId, Command, bool)>,
    /// The commands that their senders were told are committed.
    pub committed: BTreeSet<(EntityId, Tag)>,
    sent_at: BTreeMap<(EntityId, Tag), Duration>,
    clients: BTreeMap<usize, Followed>,
}

/// What is known of one client.
#[derive(Default)]
struct Followed {
    events_checked: usize,
    /// By number. With the time of sending, if a slow client shared the gateway then.
    unanswered: BTreeMap<u32, (Request, Option<Duration>)>,
    /// Where its steps have led, while it has done nothing but step.
    reckoned: Option<Tile>,
    centre: Option<Cell>,
    last_heard: BTreeMap<EntityId, Tag>,
    has_stalled: bool,
    lines: BTreeSet<Tag>,
}

impl Observer {
    pub fn sent(&mut self, cluster: &Cluster, index: usize, number: u32, request: Request) {
        let client = &cluster.clients[index];
        if let Request::Game(command) = &request {
            let key = command.durable_tag().map(|tag| (client.character, tag));
            self.sent_at.extend(key.map(|key| (key, cluster.now())));
        }
        let gateway = &cluster.gateways[client.gateway];
        let is_shared = gateway.backlogs().values().any(|it| it.bytes > gateway.backlog_limit);
        let sent = (request, is_shared.then(|| cluster.now()));
        self.clients.entry(index).or_default().unanswered.insert(number, sent);
    }

    pub fn stalled(&mut self, client: usize) {
        self.clients.entry(client).or_default().has_stalled = true;
    }

    /// The lines of the channel that a client has heard. `None` if it has ever stopped reading.
    pub fn lines(&self, client: usize) -> Option<&BTreeSet<Tag>> {
        self.clients.get(&client).filter(|it| !it.has_stalled).map(|it| &it.lines)
    }

    /// `node` has just handled a message.
    pub fn check(&mut self, cluster: &Cluster, node: Node) {
        match node {
            Node::Shard(shard) if cluster.shards[shard].has_ticked => self.check_single(cluster),
            Node::Gateway(gateway) => self.check_backlogs(cluster, gateway),
            Node::Client(client) => self.check_client(cluster, client),
            _ => {}
        }
    }

    fn check_single(&mut self, cluster: &Cluster) {
        let (mut regions, mut ids, mut tiles) =
            (Vec::with_capacity(16), Vec::with_capacity(64), Vec::with_capacity(64));
        for (_, shard) in cluster.live_shards() {
            regions.extend(shard.regions().map(|(region, _)| region));
            for info in shard.live() {
                ids.push(info.id);
                tiles.extend(info.solid.then_some(info.tile));
            }
        }
        self.checks.none_twice(Check::OneOwner, &mut regions);
        self.checks.none_twice(Check::OneCopy, &mut ids);
        self.checks.none_twice(Check::OneBody, &mut tiles);
    }

    fn check_backlogs(&mut self, cluster: &Cluster, gateway: usize) {
        let gateway = &cluster.gateways[gateway];
        for (&client, backlog) in gateway.backlogs() {
            let is_bounded = backlog.bytes - backlog.last_write <= gateway.backlog_limit;
            self.checks.that(Check::BoundedBacklog, is_bounded, || {
                format!("client {client} was written to after it fell behind: {backlog:?}")
            });
        }
    }

    fn check_client(&mut self, cluster: &Cluster, index: usize) {
        let client = &cluster.clients[index];
        self.checks.that(Check::WellFormed, client.violation.is_none(), || {
            format!("client {index}: {:?}", client.violation)
        });
        self.has_been_in_instance |= client.view.instance().is_some();
        let checked = &mut self.clients.entry(index).or_default().events_checked;
        for event in &client.events[std::mem::replace(checked, client.events.len())..] {
            if is_blind(client.character) {
                self.check_unseen(cluster, index, event);
            }
            match event {
                Event::Answered { number, refusal } => {
                    self.check_answer(cluster, index, *number, refusal.as_deref());
                }
                Event::Game(json) => self.check_told(cluster, index, read(json)),
                // Items are taken, live tiles end, and the dead of an instance have ids of their own.
                Event::Entered { id, kind: Kind::Item | Kind::Fixture, .. } => {
                    _ = self.may_vanish.insert(*id)
                }
                Event::Entered { id, kind: Kind::Creature, .. }
                    if client.view.instance().is_some() =>
                {
                    let is_mortal =
                        client.view.entities().get(id).is_none_or(|it| it.definition == MORTAL);
                    self.may_vanish.extend(is_mortal.then_some(id));
                }
                _ if cluster.is_calm => self.check_seamless(cluster, index, event),
                _ => {}
            }
        }
    }

    /// For a client that holds no tag.
    fn check_unseen(&mut self, cluster: &Cluster, index: usize, event: &Event) {
        let client = &cluster.clients[index];
        let is_hidden = match event {
            Event::Entered { id, .. } | Event::Changed(id) => {
                let seen = client.view.entities().get(id);
                seen.is_some_and(|it| {
                    it.hidden || it.kind == Kind::Creature && it.definition == GHOST
                })
            }
            Event::Passing { entity, payload } => {
                *entity != client.character && matches!(read(payload), game::Event::Rustled)
            }
            _ => return,
        };
        self.checks.that(Check::Unseen, !is_hidden, || format!("client {index} got {event:?}"));
    }

    fn check_answer(
        &mut self,
        cluster: &Cluster,
        index: usize,
        number: u32,
        refusal: Option<&str>,
    ) {
        let followed = self.clients.entry(index).or_default();
        let (request, sent_at) = followed.unanswered.remove(&number).expect("it was sent");
        if cluster.is_calm {
            let is_fair = refusal.is_none_or(|it| FAIR_REFUSALS.contains(&it));
            let failure = || format!("{request:?} was refused as {refusal:?}");
            self.checks.that(Check::FairRefusal, is_fair, failure);
        }
        if let Some(sent_at) = sent_at.filter(|_| cluster.is_calm && !followed.has_stalled) {
            let wait = cluster.now() - sent_at;
            let failure = || format!("client {index} waited {wait:?} beside a slow client");
            self.checks.that(Check::NoDelay, wait < LONGEST_ANSWER, failure);
        }
        match request {
            Request::Step(way) if refusal.is_none() => {
                followed.reckoned = match followed.reckoned.map(|it| cluster.world.step(it, way)) {
                    Some(Step::Walk(tile)) => Some(tile),
                    Some(Step::Blocked) => followed.reckoned.map(|it| it.toward(way)),
                    Some(Step::Teleport(_)) | None => None,
                };
            }
            Request::Step(_) | Request::Turn(_) => {}
            Request::Game(command) => {
                self.answered.push((cluster.clients[index].character, command, refusal.is_none()));
            }
        }
    }

    fn check_told(&mut self, cluster: &Cluster, index: usize, event: game::Event) {
        let character = cluster.clients[index].character;
        let error = if cluster.is_calm { CLOCK_ERROR } else { CLOCK_ERROR_IN_FAULTS };
        match event {
            game::Event::Committed(tag, clock) => {
                let is_new = self.committed.insert((character, tag));
                self.checks.that(Check::CommitOnce, is_new, || format!("{tag} was told twice"));
                let earliest = CLOCK_ORIGIN + self.sent_at[&(character, tag)] - error;
                let true_times = earliest..CLOCK_ORIGIN + cluster.now() + error;
                let failure = || format!("a hook read {clock:?} during {true_times:?}");
                self.checks.that(Check::TrueClock, true_times.contains(&clock), failure);
            }
            game::Event::Kept(tag, millis) => {
                let waited = cluster.now() - self.sent_at[&(character, tag)];
                let failure = || format!("a timer of {millis} ms fired within {waited:?}");
                let is_due = waited + error >= Duration::from_millis(millis);
                self.checks.that(Check::TrueClock, is_due, failure);
            }
            game::Event::Line(tag) => {
                let is_new = self.clients.entry(index).or_default().lines.insert(tag);
                // A crash can lose the answer to a command that has published, so it is sent again.
                let holds = is_blind(character) && (is_new || !cluster.is_calm);
                self.checks.that(Check::LineOnce, holds, || format!("client {index} heard {tag}"));
            }
            game::Event::Said(_) | game::Event::Rustled => unreachable!("it is emitted"),
        }
    }

    /// For a cluster in which nothing has failed.
    fn check_seamless(&mut self, cluster: &Cluster, index: usize, event: &Event) {
        let (client, followed) = (&cluster.clients[index], self.clients.entry(index).or_default());
        match event {
            Event::LoggedIn => followed.reckoned = None,
            Event::Subregion(centre) => followed.centre = Some(*centre),
            Event::Position(tile) if !self.may_vanish.contains(&client.character) => {
                let reckoned = *followed.reckoned.get_or_insert(*tile);
                let failure = || format!("client {index} is at {tile}, but stepped to {reckoned}");
                self.checks.that(Check::NoStepBack, reckoned == *tile, failure);
            }
            Event::Left { id, tile, how }
                if *how != Departure::Dropped
                    && !self.changes_sight.contains(&client.character)
                    && !self.may_vanish.contains(id) =>
            {
                // Several steps that leave the view in one flush are told as an exit.
                let (geometry, centre) = (cluster.world.geometry(), followed.centre);
                let is_near_exit = tile.around(4).any(|it| {
                    centre.is_none_or(|centre| !centre.touches(geometry.subregion_cell(it)))
                        || cluster.world.teleports.contains_key(&Teleport::Onto(it))
                });
                let failure = || format!("client {index} lost sight of {id} at {tile}");
                self.checks.that(Check::NoFlicker, is_near_exit, failure);
            }
            Event::Passing { entity, payload } => {
                let game::Event::Said(tag) = read(payload) else { return };
                let last = followed.last_heard.insert(*entity, tag);
                let failure = || format!("client {index} heard {tag} after {last:?}");
                self.checks.that(Check::HeardInOrder, last < Some(tag), failure);
            }
            _ => {}
        }
    }
}

fn read(json: &[u8]) -> game::Event {
    serde_json::from_slice(json).unwrap()
}
