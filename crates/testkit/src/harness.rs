//! What a test can do to its world.

mod clients;
mod shards;

use std::{
    collections::BTreeMap,
    sync::{Arc, Mutex, mpsc},
    time::Duration,
};

use pampa_client::Event;
use pampa_proto::{
    client::command::Action,
    shard::{Effect, PeerMessage, effect::Target, peer_message},
};
use pampa_rules::{Ctx, Game};
use pampa_shard::{Input, Rules};
use pampa_world::{Direction, EntityId, RegionId, Release, ShardId, Tile, Way, World};
use serde::{Serialize, de::DeserializeOwned};

use crate::driver::{Client, Cluster, Fault, Node};

/// The virtual time after which a wait has failed.
const PATIENCE: Duration = Duration::from_secs(120);

type Script<G> = Box<dyn FnMut(&mut Ctx<G>) + Send>;
/// Runs whatever script the test has set.
pub(crate) type SharedScript<G> = Box<dyn Fn(&mut Ctx<G>) + Send + Sync>;

/// A running world. Time passes only inside its methods.
///
/// A method that acts lets the world [settle](Self::settle) before it returns, except for those
/// named `send`, with which a test can make things happen at once.
///
/// Whatever goes wrong panics: a hook that panics, a wait that is not over after two minutes of
/// virtual time, an id that names nothing fit, or a client that is sent what it cannot follow.
/// It runs its own runtime, so use it in a plain `#[test]`.
///
/// ```
/// # use pampa_rules::{Ctx, Game, Place, Refusal, Tile};
/// # use pampa_testkit::Stage;
/// # struct MyGame;
/// # impl Game for MyGame {
/// #     type Command = ();
/// #     type Event = ();
/// #     type Effect = ();
/// #     type Public = ();
/// #     type Private = ();
/// #     fn command(&self, _: &mut Ctx<Self>, _: ()) -> Result<(), Refusal> { Ok(()) }
/// # }
/// const GOLD: u32 = 1;
/// let mut world = Stage::with_borders_at(100, 100).start(MyGame);
/// let ana = world.join("Ana", Tile::new(0, 99, 50));
/// world.run(ana, move |ctx| ctx.create_item(GOLD, 10, Place::Held(ana)));
/// world.crash(world.tile(ana));
/// assert_eq!(world.holds(ana, GOLD), 10);
/// world.finish();
/// ```
pub struct Harness<G: Game> {
    cluster: Cluster,
    /// The regions of each shard.
    blocks: Vec<Vec<RegionId>>,
    allows_panics: bool,
    accounts: BTreeMap<EntityId, Account>,
    script: Arc<Mutex<Option<Script<G>>>>,
}

struct Account {
    name: String,
    role: String,
    /// That of its last login.
    client: usize,
}

/// A command that has been sent.
#[derive(Clone, Copy, Debug)]
pub struct Ticket(usize, u32);

impl<G: Game> Harness<G> {
    /// `cluster` gives the cluster to run under the rules, with its gateway and no shard.
    pub(crate) fn start(
        rules: impl FnOnce(SharedScript<G>) -> Rules,
        blocks: Vec<Vec<RegionId>>,
        allows_panics: bool,
        cluster: impl FnOnce(Rules) -> Cluster,
    ) -> Self {
        let script: Arc<Mutex<Option<Script<G>>>> = Arc::default();
        let shared = script.clone();
        let cluster = cluster(rules(Box::new(move |ctx| {
            shared.lock().expect("no script has panicked").iter_mut().for_each(|run| run(ctx));
        })));
        cluster.rules.load(&cluster.world).unwrap_or_else(|error| panic!("{error}"));
        let mut harness =
            Self { cluster, blocks, allows_panics, accounts: BTreeMap::new(), script };
        harness.start_shards();
        harness.settle();
        harness
    }

    /// Makes a character at `tile`, or the free one nearest to it, and logs it in.
    #[track_caller]
    pub fn join(&mut self, name: &str, tile: Tile) -> EntityId {
        self.join_as(name, tile, "")
    }

    /// As [`join`](Self::join), for an account with a role.
    #[track_caller]
    pub fn join_as(&mut self, name: &str, tile: Tile, role: &str) -> EntityId {
        let id = self.cluster.create_character(name, tile);
        let account = Account { name: name.into(), role: role.into(), client: 0 };
        self.accounts.insert(id, account);
        self.log_in(id);
        id
    }

    /// Logs `player` out, and logs in a new character of the same account.
    #[track_caller]
    pub fn join_instead(&mut self, player: EntityId, name: &str, tile: Tile) -> EntityId {
        if is_logged_in(self.client(player)) {
            self.log_out(player);
        }
        let id = self.cluster.add_character(player, name, tile);
        let Account { name, role, .. } = self.account(player);
        self.accounts.insert(id, Account { name: name.clone(), role: role.clone(), client: 0 });
        self.log_in(id);
        id
    }

    /// Logs a character in again, which displaces its connection if it has one.
    #[track_caller]
    pub fn log_in(&mut self, id: EntityId) {
        let account = self.accounts.get_mut(&id).expect("a character of this world");
        account.client = self.cluster.connect(id, 0, &account.role);
        self.wait_until("a login", |it| it.client(id).view.is_in_world());
        self.settle();
    }

    #[track_caller]
    pub fn log_out(&mut self, id: EntityId) {
        self.cluster.log_out(self.account(id).client);
        self.wait_until("a logout", |it| !is_logged_in(it.client(id)));
        self.settle();
    }

    /// Closes a player's connection without a logout, as one does who pulls the plug.
    #[track_caller]
    pub fn disconnect(&mut self, id: EntityId) {
        self.cluster.close(self.account(id).client);
        self.settle();
    }

    /// Has a player give a command: a value of the game's own type, or any JSON. The error is the
    /// reason for its refusal.
    #[track_caller]
    pub fn command(&mut self, player: EntityId, command: impl Serialize) -> Result<(), String> {
        let ticket = self.send(player, command);
        self.see_through(ticket)
    }

    #[track_caller]
    pub fn step(&mut self, player: EntityId, way: impl Into<Way>) -> Result<(), String> {
        let ticket = self.send_step(player, way);
        self.see_through(ticket)
    }

    #[track_caller]
    pub fn turn(&mut self, player: EntityId, direction: Direction) {
        let ticket = self.send_action(player, Action::Turn(direction.into()));
        self.see_through(ticket).expect("a turn is never refused");
    }

    /// Sends a command, and lets no time pass.
    #[track_caller]
    pub fn send(&mut self, player: EntityId, command: impl Serialize) -> Ticket {
        let json = serde_json::to_vec(&command).expect("a command is JSON");
        self.send_action(player, Action::Game(json.into()))
    }

    #[track_caller]
    pub fn send_step(&mut self, player: EntityId, way: impl Into<Way>) -> Ticket {
        self.send_action(player, way.into().command())
    }

    /// Lets time pass until a command is answered, and no longer.
    #[track_caller]
    pub fn answer(&mut self, Ticket(client, sent): Ticket) -> Result<(), String> {
        self.wait_until("an answer", |it| {
            it.cluster.clients[client].view.player().is_none_or(|player| player.answered >= sent)
        });
        let answer = self.cluster.clients[client].events.iter().rev().find_map(|it| match it {
            Event::Answered { number, refusal } if *number == sent => Some(refusal.clone()),
            _ => None,
        });
        answer.expect("an answer before the logout").map_or(Ok(()), Err)
    }

    /// Runs `script` as a hook of a character, creature or fixture, and returns what it does.
    ///
    /// That is how a test gives items, sets state, spawns, teleports or reads records.
    #[track_caller]
    pub fn run<T: Send + 'static>(
        &mut self,
        id: EntityId,
        mut script: impl FnMut(&mut Ctx<G>) -> T + Send + 'static,
    ) -> T {
        let (sender, results) = mpsc::channel();
        *self.script.lock().expect("no script has panicked") =
            Some(Box::new(move |ctx| _ = sender.send(script(ctx))));
        let effect = Effect { target: Some(Target::Entity(id.0)), ..Effect::default() };
        let message = PeerMessage { message: Some(peer_message::Message::Effect(effect)) };
        self.cluster.give(self.owner_at(self.tile(id)), Input::Peer(ShardId(0), message));
        self.settle();
        results.try_iter().last().expect("the script has run")
    }

    /// The game's clock, as [`Ctx::now`] gives it.
    pub fn now(&self) -> Duration {
        self.cluster.database.clock_origin + self.cluster.now()
    }

    pub fn advance(&mut self, time: Duration) {
        let end = self.cluster.now() + time;
        while self.work(end) {}
    }

    /// Stops the world, moves the clock on by any time at once, and logs the same players in again.
    pub fn skip(&mut self, time: Duration) {
        let players = Vec::from_iter(
            self.accounts.keys().copied().filter(|&id| is_logged_in(self.client(id))),
        );
        self.stop();
        self.cluster.database.clock_origin += time;
        self.start_shards();
        players.into_iter().for_each(|id| self.log_in(id));
    }

    /// Lets what has happened reach everyone: 100 ms, and twenty times the stage's lag.
    pub fn settle(&mut self) {
        self.advance(Duration::from_millis(100) + 20 * self.cluster.network.delay);
    }

    /// Lets time pass until `condition` holds. `what` names it, should it never.
    #[track_caller]
    pub fn wait_until(&mut self, what: &str, mut condition: impl FnMut(&Self) -> bool) {
        let end = self.cluster.now() + PATIENCE;
        while !condition(self) {
            assert!(self.work(end), "waited in vain for {what}");
        }
    }

    /// Kills the shard that owns `tile`, and has a new one take its regions. Players stay connected.
    pub fn crash(&mut self, tile: Tile) {
        let owner = self.owner_at(tile);
        self.cluster.strike(owner, Fault::Kill);
        self.cluster.database.end_lease(self.cluster.shards[owner].shard.id(), None);
        self.start_shards();
        self.wait_until("the players' return", |it| it.cluster.gateways[0].stats().unattached == 0);
        self.settle();
    }

    /// Has the shards turn to a release, as `pampa publish` does. The error is the game's refusal of it.
    pub fn publish(&mut self, release: &Release) -> Result<(), String> {
        self.publish_with(release, |_| {})
    }

    /// As [`publish`](Self::publish), with a world that `change` has changed. Its regions must stay.
    pub fn publish_with(
        &mut self,
        release: &Release,
        change: impl FnOnce(&mut World),
    ) -> Result<(), String> {
        let mut world = World::clone(&self.cluster.world);
        change(&mut world);
        let rules = self.cluster.rules.with_release(&world, release)?;
        self.cluster.publish(rules, Arc::new(world), self.cluster.network.delay);
        self.settle();
        Ok(())
    }

    /// Cuts everyone off from the database for `time`, from now on.
    pub fn lose_database(&mut self, time: Duration) {
        self.cluster.cut(Node::Database, Node::Everyone, time);
    }

    /// Logs everyone out, stops the shards, and starts `game` on what they saved.
    pub fn restart<Next: Game>(mut self, game: Next) -> Harness<Next> {
        self.stop();
        let Self { cluster, blocks, allows_panics, accounts, .. } = self;
        let next = Harness::start(
            |script| Rules::scripted(game, script),
            blocks,
            allows_panics,
            |rules| Cluster { rules, ..cluster },
        );
        Harness { accounts, ..next }
    }

    /// Logs everyone out, and panics unless shards and gateway then let go of all that they held
    /// for them.
    #[track_caller]
    pub fn finish(mut self) {
        self.log_all_out();
        self.wait_until("everything to be released", |Self { cluster, .. }| {
            let mut stats = cluster.live_shards().map(|(_, shard)| shard.stats());
            cluster.gateways[0].is_empty() && stats.all(|it| it.players == 0 && it.pending == 0)
        });
    }

    fn stop(&mut self) {
        self.log_all_out();
        (0..self.cluster.shards.len()).for_each(|shard| self.cluster.stop_shard(shard));
        self.wait_until("the shards to stop", |it| it.cluster.live_shards().count() == 0);
    }

    fn log_all_out(&mut self) {
        (0..self.cluster.clients.len()).for_each(|client| self.cluster.log_out(client));
        self.wait_until("logouts", |it| !it.cluster.clients.iter().any(is_logged_in));
    }

    /// Starts a shard for each block that has none, and waits until everyone knows that they serve.
    fn start_shards(&mut self) {
        for block in &self.blocks {
            if self.cluster.owner(block[0]).is_none() {
                self.cluster.start_shard(Some(block.clone()));
            }
        }
        self.wait_until("the shards to load", |Self { cluster, .. }| {
            let directory = cluster.gateways[0].directory();
            let served: usize = cluster.live_shards().map(|(_, it)| it.regions().count()).sum();
            served == cluster.world.regions.len()
                && directory.is_served()
                && cluster.live_shards().all(|(_, it)| directory.shards.contains_key(&it.id()))
        });
        (0..self.cluster.shards.len()).for_each(|shard| self.cluster.give(shard, Input::Refresh));
    }

    /// Delivers the next message. False if none is due by `end`, which it then is.
    fn work(&mut self, end: Duration) -> bool {
        let node = self.cluster.step(end);
        match node {
            Some(Node::Shard(shard))
                if !self.allows_panics && self.cluster.shards[shard].has_ticked =>
            {
                let shard = &self.cluster.shards[shard].shard;
                assert!(
                    shard.panics() == 0,
                    "{}",
                    shard.last_fault().unwrap_or("a hook of the game panicked")
                );
            }
            Some(Node::Client(client)) => {
                if let Some(violation) = &self.cluster.clients[client].violation {
                    panic!("the server broke the protocol: {violation}");
                }
            }
            _ => {}
        }
        node.is_some()
    }

    #[track_caller]
    fn send_action(&mut self, id: EntityId, action: Action) -> Ticket {
        assert!(is_logged_in(self.client(id)), "player {id} is not logged in");
        let client = self.account(id).client;
        let Some(number) = self.cluster.send(client, action) else {
            panic!("player {id} has too many unanswered commands");
        };
        Ticket(client, number)
    }

    #[track_caller]
    fn see_through(&mut self, ticket: Ticket) -> Result<(), String> {
        let answer = self.answer(ticket);
        self.settle();
        answer
    }
}

fn is_logged_in(client: &Client) -> bool {
    client.is_open && client.view.player().is_some()
}

fn read<T: DeserializeOwned>(json: &[u8]) -> T {
    serde_json::from_slice(json).expect("the game's JSON reads as it was written")
}
