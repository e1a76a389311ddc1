//! What a test can do to its world.

use std::{
    collections::BTreeMap,
    sync::{Arc, Mutex, mpsc},
    time::Duration,
};

use pampa_gateway::{Arrival, ConnectionId};
use pampa_proto::{
    client::{client_message::Message, command::Action},
    shard::{Effect, PeerMessage, effect::Target, peer_message},
};
use pampa_shard::{
    Input, Rules,
    rules::{Ctx, Game},
};
use pampa_world::{Direction, EntityId, ShardId, Tile};
use serde::Serialize;

use crate::{
    cluster::{CLOCK_ORIGIN, Cluster},
    player::Player,
};

type Script<G> = Box<dyn FnMut(&mut Ctx<G>) + Send>;

/// A running world. Time passes only inside its methods.
///
/// A method that acts lets the world [settle](Self::settle) before it returns, except for those
/// named `send`, with which a test can make things happen at once.
///
/// Whatever goes wrong panics: a hook that panics, a wait that is not over after two minutes of
/// virtual time, an id that names nothing fit, or a client that is sent what it cannot follow.
/// It runs its own runtime, so use it in a plain `#[test]`.
pub struct Harness<G: Game> {
    pub(crate) cluster: Cluster,
    pub(crate) accounts: BTreeMap<EntityId, Account>,
    rules: Rules,
    script: Arc<Mutex<Option<Script<G>>>>,
}

pub(crate) struct Account {
    pub name: String,
    role: String,
    /// That of its last login.
    pub connection: ConnectionId,
}

/// A command that has been sent.
#[derive(Clone, Copy, Debug)]
pub struct Ticket(ConnectionId, u32);

impl<G: Game> Harness<G> {
    pub(crate) fn start(cluster: Cluster, accounts: BTreeMap<EntityId, Account>, game: G) -> Self {
        let script: Arc<Mutex<Option<Script<G>>>> = Arc::default();
        let shared = script.clone();
        let rules = Rules::scripted(game, move |ctx| {
            shared.lock().expect("no script has panicked").iter_mut().for_each(|run| run(ctx));
        });
        rules.load(&cluster.world).unwrap_or_else(|error| panic!("{error}"));
        let mut harness = Self { cluster, accounts, rules, script };
        harness.cluster.start_shards(&harness.rules);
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
        let layout = &self.cluster.world.layout;
        let id = self.cluster.ask(async |store| store.create_character(layout, name, tile).await);
        let account = Account { name: name.into(), role: role.into(), connection: ConnectionId(0) };
        self.accounts.insert(id, account);
        self.log_in(id);
        id
    }

    /// Logs a character in again, which displaces its connection if it has one.
    #[track_caller]
    pub fn log_in(&mut self, id: EntityId) {
        let cluster = &mut self.cluster;
        let account = self.accounts.get_mut(&id).expect("a character of this world");
        let connection = ConnectionId(cluster.players.len() as u64 + 1);
        account.connection = connection;
        let login = cluster.ask(async |store| store.log_in(id).await);
        cluster.players.insert(connection, Player::new(id, cluster.world.geometry()));
        let arrival = Arrival { entity: id, login, role: account.role.clone() };
        cluster.gateway.join(cluster.now, connection, arrival);
        cluster.run_until("a login", |it| it.players[&connection].view.is_in_world());
        self.settle();
    }

    #[track_caller]
    pub fn log_out(&mut self, id: EntityId) {
        let connection = self.connection(id);
        self.cluster.gateway.handle_logout(self.cluster.now, connection);
        self.cluster.run_until("a logout", |it| !it.players[&connection].is_connected());
        self.settle();
    }

    /// Closes a player's connection without a logout, as one does who pulls the plug.
    #[track_caller]
    pub fn disconnect(&mut self, id: EntityId) {
        let connection = self.connection(id);
        self.player_mut(id).closed = Some("the player disconnected".into());
        self.cluster.gateway.handle_close(self.cluster.now, connection);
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
    pub fn step(&mut self, player: EntityId, direction: Direction) -> Result<(), String> {
        let ticket = self.send_step(player, direction);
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
    pub fn send_step(&mut self, player: EntityId, direction: Direction) -> Ticket {
        self.send_action(player, Action::Step(direction.into()))
    }

    /// Lets time pass until a command is answered, and no longer.
    #[track_caller]
    pub fn answer(&mut self, Ticket(connection, number): Ticket) -> Result<(), String> {
        let answer = |it: &Cluster| it.players[&connection].answers.get(&number).cloned();
        self.cluster.run_until("an answer", |it| answer(it).is_some());
        answer(&self.cluster).expect("it has come")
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
        self.cluster.give(self.cluster.owner_at(self.tile(id)), [Input::Peer(ShardId(0), message)]);
        self.settle();
        results.try_iter().last().expect("the script has run")
    }

    /// The game's clock, as [`Ctx::now`] gives it.
    pub fn now(&self) -> Duration {
        CLOCK_ORIGIN + self.cluster.now
    }

    pub fn advance(&mut self, time: Duration) {
        self.cluster.advance(time);
    }

    /// Lets what has happened reach everyone: 100 ms, and twenty times the stage's lag.
    pub fn settle(&mut self) {
        self.advance(Duration::from_millis(100) + 20 * self.cluster.lag);
    }

    /// Lets time pass until `condition` holds. `what` names it, should it never.
    #[track_caller]
    pub fn wait_until(&mut self, what: &str, mut condition: impl FnMut(&Self) -> bool) {
        let end = self.cluster.deadline();
        while !condition(self) {
            assert!(self.cluster.work(end), "waited in vain for {what}");
        }
    }

    /// Kills the shard that owns `tile`, and has a new one take its regions. Players stay connected.
    pub fn crash(&mut self, tile: Tile) {
        self.cluster.remove(self.cluster.owner_at(tile));
        self.cluster.start_shards(&self.rules);
        self.cluster.run_until("the players' return", |it| it.gateway.stats().unattached == 0);
        self.settle();
    }

    /// Logs everyone out, stops the shards, and starts `game` on what they saved.
    pub fn restart<Next: Game>(mut self, game: Next) -> Harness<Next> {
        self.log_all_out();
        self.cluster.stop_shards();
        Harness::start(self.cluster, self.accounts, game)
    }

    /// Logs everyone out, and panics unless shards and gateway then let go of all that they held
    /// for them.
    #[track_caller]
    pub fn finish(mut self) {
        self.log_all_out();
        self.cluster.run_until("everything to be released", |cluster| {
            let mut stats = cluster.shards.values().map(|shard| shard.stats());
            cluster.gateway.is_empty() && stats.all(|it| it.players == 0 && it.pending == 0)
        });
    }

    fn log_all_out(&mut self) {
        let cluster = &mut self.cluster;
        cluster.players.keys().for_each(|&it| cluster.gateway.handle_logout(cluster.now, it));
        cluster.run_until("logouts", |it| !it.players.values().any(Player::is_connected));
    }

    #[track_caller]
    fn send_action(&mut self, id: EntityId, action: Action) -> Ticket {
        let connection = self.connection(id);
        let player = self.player_mut(id);
        assert!(player.is_connected(), "player {id} is not logged in");
        let Some(Message::Command(command)) = player.view.command(action).and_then(|it| it.message)
        else {
            panic!("player {id} has too many unanswered commands");
        };
        let ticket = Ticket(connection, command.number);
        self.cluster.gateway.handle_command(self.cluster.now, connection, command);
        ticket
    }

    #[track_caller]
    fn see_through(&mut self, ticket: Ticket) -> Result<(), String> {
        let answer = self.answer(ticket);
        self.settle();
        answer
    }
}
