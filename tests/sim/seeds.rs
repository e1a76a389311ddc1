//! Random play under random faults, for many seeds.

use std::{
    collections::BTreeMap,
    ops::Range,
    panic::catch_unwind,
    sync::Mutex,
    thread::{self, available_parallelism},
    time::Duration,
};

use pampa_client::Event;
use pampa_shard::Status;
use pampa_testkit::driver::{Fault, Moment, Node, Trap};
use pampa_world::{Area, DIRECTIONS, Direction, EntityId, Teleport, Terrain, Tile, WAYS, World};
use rand::{
    RngExt, SeedableRng,
    rngs::SmallRng,
    seq::{IndexedRandom, IteratorRandom},
};

use crate::{
    audit::{check_unfit, end_faults, finish},
    checks::Check::{self, *},
    game::{
        Command::{self, Model},
        MORTAL, STATUE, Tag, WANDERER,
    },
    model::{self, GHOST, is_blind},
    observer::LONGEST_ANSWER,
    sim::{SIDE, Sim, creature, item, ms, small_world},
};

const PLAYERS: usize = 10;
const ROUNDS: usize = 50;
/// A search ends when so many seeds have failed.
const MOST_FAILURES: usize = 20;

/// For each rare case and each checker, the number of runs that had it.
type Reached = BTreeMap<String, u64>;

const COMMON_CASES: [&str; 19] = [
    "a handoff",
    "a region move",
    "a displaced login",
    "an item moved",
    "a timer fired",
    "a race for a record",
    "a spawn",
    "a change of plane",
    "a client fell behind",
    "a commit by a shard with a wrong clock",
    "a deleted record tidied",
    "a hidden entity seen",
    "an instance entered",
    "a live tile changed",
    "a container emptied",
    "an item's data changed",
    "a letter passed on",
    "a race for an actor's name",
    "a pet",
];

#[test]
fn with_nothing_failing_no_seam_shows_even_while_rescaling() {
    let checks = [FairRefusal, NoStepBack, NoFlicker, HeardInOrder, Undisturbed, NoDelay];
    search(100, |_| false, &checks, &[]);
}

#[test]
fn the_promises_hold_under_loss_crashes_freezes_and_partitions() {
    let cases = [
        "a resync",
        "a handoff in doubt",
        "a takeover",
        "a fenced shard",
        "a commit sent again",
        "a commit cut short",
        "a hook undone",
    ];
    let traps = moments().into_iter().map(|moment| format!("a fault at {moment:?}"));
    let cases = Vec::from_iter(cases.map(String::from).into_iter().chain(traps));
    search(200, |_| true, &[Fenced, UnfitShard], &cases);
}

#[test]
#[ignore = "long: scripts/soak"]
fn soak_thousands_of_seeds() {
    search(20_000, |seed| seed % 3 > 0, &[Undisturbed, Fenced], &[]);
}

#[test]
fn a_seed_fixes_the_whole_run() {
    let trace = || Vec::from_iter(play(7, true).0.clients.iter().map(|it| it.events.clone()));
    assert!(trace() == trace());
}

#[test]
fn every_deliberate_break_still_applies() {
    let script = concat!(env!("CARGO_MANIFEST_DIR"), "/../../scripts/mutate");
    assert!(std::process::Command::new(script).arg("--check").status().unwrap().success());
}

/// Plays the first `count` seeds. Together they must run `checks` and reach `cases`, besides the
/// common ones.
fn search(count: u64, is_faulty: fn(u64) -> bool, checks: &[Check], cases: &[String]) {
    let chosen = chosen_seeds();
    let seeds = chosen.clone().unwrap_or(0..count);
    let (left, reached, failed) = (Mutex::new(seeds.clone()), Mutex::default(), Mutex::default());
    let work = || {
        let next = || left.lock().unwrap().next();
        while let Some(seed) = next() {
            let outcome = catch_unwind(|| play(seed, is_faulty(seed)).1);
            let (reached, failed): (&mut Reached, &mut Vec<u64>) =
                (&mut reached.lock().unwrap(), &mut failed.lock().unwrap());
            match outcome {
                Ok(found) => found.into_iter().for_each(|it| *reached.entry(it).or_default() += 1),
                Err(panic) => {
                    // `scripts/mutate` reads this line.
                    let text = panic.downcast_ref::<String>().map_or("a panic", String::as_str);
                    eprintln!("PAMPA_SEED={seed}: {}", text.lines().next().unwrap_or(text));
                    failed.push(seed);
                }
            }
            if failed.len() >= MOST_FAILURES {
                break;
            }
        }
    };
    thread::scope(|scope| {
        (0..available_parallelism().map_or(1, usize::from)).for_each(|_| _ = scope.spawn(work));
    });
    let (reached, failed) = (reached.into_inner().unwrap(), failed.into_inner().unwrap());
    assert!(failed.is_empty(), "these seeds failed; run one with PAMPA_SEED=N: {failed:?}");
    println!("of {} runs, so many had: {reached:#?}", seeds.end - seeds.start);

    // A few seeds that someone has chosen need not reach everything.
    if chosen.is_none_or(|seeds| seeds.end - seeds.start >= count) {
        let common = [
            CommitOnce,
            BoundedBacklog,
            TrueClock,
            Unseen,
            LineOnce,
            TrueRoster,
            LetterOnce,
            ActorOnce,
            TileOnce,
            InstancesClose,
            OneCharacter,
        ];
        let checks = common.iter().chain(checks);
        let wanted = checks.map(|it| format!("{it:?}")).chain(COMMON_CASES.map(String::from));
        for what in wanted.chain(cases.iter().cloned()) {
            assert!(reached.contains_key(&what), "no run had {what}");
        }
    }
}

fn chosen_seeds() -> Option<Range<u64>> {
    let number = |text: &str| text.parse::<u64>().expect("a seed is a number");
    let one = std::env::var("PAMPA_SEED").map(|seed| number(&seed)..number(&seed) + 1);
    let many = std::env::var("PAMPA_SEEDS").map(|text| {
        let (first, end) = text.split_once("..").unwrap_or(("0", &text));
        number(first)..number(end)
    });
    one.or(many).ok()
}

/// Returns the finished run, and the checkers and rare cases that it had.
fn play(seed: u64, is_faulty: bool) -> (Sim, Vec<String>) {
    let mut run = Run::new(seed);
    if is_faulty {
        run.lose_messages();
    }
    let mut tidied = 0;
    for round in 0..ROUNDS {
        for player in 0..PLAYERS {
            run.act(player, 2 * (round * PLAYERS + player) as Tag);
            run.sim.run(ms(220 / PLAYERS as u64));
        }
        if run.rng.random_ratio(1, 15) {
            run.rescale();
        }
        if run.rng.random_ratio(1, 5) {
            tidied += run.sim.database.ask(async |store| store.tidy_records().await) as u64;
        }
        if run.rng.random_ratio(1, 20) {
            run.stall();
        }
        if is_faulty && run.rng.random_ratio(1, 8) {
            run.break_something();
        }
    }
    run.recover();
    if is_faulty && seed.is_multiple_of(4) {
        run.make_unfit(if seed.is_multiple_of(8) { Fault::NoBus } else { Fault::Uncallable });
    }
    let sim = finish(run.sim);
    for check in Check::ALWAYS {
        assert!(sim.observer.checks.counts.contains_key(&check), "{check:?} did not run");
    }
    let reached = reached(&sim, tidied);
    (sim, reached)
}

fn reached(sim: &Sim, tidied: u64) -> Vec<String> {
    let events = || sim.clients.iter().flat_map(|it| &it.events);
    let accepted = |is: fn(&Command) -> bool| {
        sim.observer.answered.iter().any(|(_, command, was_accepted)| *was_accepted && is(command))
    };
    let changed_plane = sim.clients.iter().any(|client| {
        let is_on =
            |plane| move |it: &Event| matches!(it, Event::Position(at) if at.plane == plane);
        client.events.iter().any(is_on(0)) && client.events.iter().any(is_on(1))
    });
    let mut wrong_clocks = sim.shards.iter().filter(|it| it.clock_error > ms(60_000));
    let (gateways, database) = (|| sim.gateways.iter().map(|it| it.stats()), sim.database.stats);
    let cases = [
        ("a handoff", sim.total(|it| it.handoffs_in) > 0),
        ("a handoff in doubt", sim.total(|it| it.handoffs_in_doubt) > 0),
        ("a region move", sim.total(|it| it.regions_given) > 0),
        ("a hook undone", sim.total(|it| it.undone) > 0),
        (
            "a displaced login",
            events().any(|it| matches!(it, Event::Closed(why) if why.code == "displaced")),
        ),
        ("an item moved", accepted(|it| matches!(it, Command::Give(..)))),
        // The audit has found that each of these came about.
        ("a timer fired", accepted(|it| matches!(it, Command::Promise(..)))),
        ("a spawn", accepted(|it| matches!(it, Command::Spawn(..)))),
        ("a race for a record", database.record_races > 0),
        ("a deleted record tidied", tidied > 0),
        ("a hidden entity seen", events().any(|it| matches!(it, Event::Passing { payload, .. } if payload.ends_with(b"Rustled\"")))),
        ("an instance entered", sim.observer.has_been_in_instance),
("a live tile changed", accepted(|it| matches!(it, Model(model::Command::Build(..))))),
        ("a container emptied", accepted(|it| matches!(it, Model(model::Command::Loot(_))))),
        ("an item's data changed", accepted(|it| matches!(it, Model(model::Command::Stamp(_))))),
        ("a letter passed on", accepted(|it| matches!(it, Model(model::Command::Post(..))))),
        ("a race for an actor's name", sim.observer.answered.iter().any(|it| matches!(it, (_, Model(model::Command::Found(_)), false)))),
        ("a pet", accepted(|it| matches!(it, Model(model::Command::Tame(_))))),
        ("a change of plane", changed_plane),
        ("a client fell behind", gateways().any(|it| it.fell_behind > 0)),
        (
            "a commit by a shard with a wrong clock",
            wrong_clocks.any(|it| it.shard.stats().transactions > 0),
        ),
        ("a resync", gateways().any(|it| it.replica.resyncs > 0)),
        ("a takeover", database.evictions > 0),
        ("a fenced shard", sim.shards.iter().any(|it| it.shard.status() == Status::Fenced)),
        ("a commit sent again", database.retries > 0),
        ("a commit cut short", database.partial_commits > 0),
    ];
    let cases = cases.into_iter().filter(|it| it.1).map(|it| it.0.to_owned());
    let traps = moments().into_iter().filter(|it| sim.network.traps.struck.contains(it));
    let checks = sim.observer.checks.counts.keys().map(|check| format!("{check:?}"));
    cases.chain(traps.map(|moment| format!("a fault at {moment:?}"))).chain(checks).collect()
}

fn moments() -> Vec<Moment> {
    [&Moment::HANDOFF[..], &Moment::MOVE, &Moment::TRANSACTION].concat()
}

/// One seed's players, and what is done to their cluster.
struct Run {
    sim: Sim,
    rng: SmallRng,
    players: Vec<Player>,
}

struct Player {
    character: EntityId,
    client: usize,
    heading: Direction,
    /// It never logs out or teleports by command, so nobody may lose sight of it.
    is_steady: bool,
}

impl Run {
    fn new(seed: u64) -> Self {
        let mut rng = SmallRng::seed_from_u64(!seed);
        // The other seeds show that a game which uses none of it is sound too.
        let (mut world, uses_the_model) = (two_planes(&mut rng), seed % 5 < 3);
        world.definitions.creatures.insert(GHOST, [("name", "Ghost")].into_iter().collect());
        let mut open = std::iter::repeat_with(|| somewhere(&mut rng));
        let mut open = || open.find(|&it| world.is_standable(it)).unwrap();
        let kinds = [STATUE, WANDERER, if uses_the_model { GHOST } else { WANDERER }, MORTAL]
            .into_iter()
            .cycle()
            .take(16);
        let mut placements = Vec::from_iter(kinds.map(|definition| creature(definition, open())));
        placements.extend((0..12).map(|_| item(3, open())));

        let mut run = Self { sim: Sim::new(seed, world, &placements), rng, players: Vec::new() };
        if uses_the_model {
            run.sim.use_the_model();
        }
        (0..run.rng.random_range(2..=4)).for_each(|_| _ = run.sim.start_shard(None));
        (0..2).for_each(|_| run.start_gateway());
        for i in 0..PLAYERS {
            let client = run.sim.player(somewhere(&mut run.rng), i % 2);
            let (character, is_steady) = (run.sim.clients[client].character, i < PLAYERS / 2);
            run.sim.observer.may_vanish.extend((!is_steady).then_some(character));
            run.players.push(Player { character, client, heading: DIRECTIONS[i % 4], is_steady });
        }
        for player in run.players.iter().rev().take(if uses_the_model { 2 } else { 0 }) {
            run.sim.add_twin(player.character, somewhere(&mut run.rng));
        }
        run
    }

    fn start_gateway(&mut self) {
        let gateway = self.sim.start_gateway();
        // About a second of a view.
        self.sim.gateways[gateway].backlog_limit = 200;
    }

    fn lose_messages(&mut self) {
        let Self { sim, rng, .. } = self;
        sim.is_calm = false;
        sim.network.spike = ms(*[30, 200, 1200].choose(rng).unwrap());
        sim.network.peer_loss = *[0.0, 0.1].choose(rng).unwrap();
        sim.bus.loss = *[0.0, 0.02, 0.2].choose(rng).unwrap();
        sim.database.receipt_loss = *[0.0, 0.1].choose(rng).unwrap();
    }

    /// It may use `tag` and the next.
    fn act(&mut self, index: usize, tag: Tag) {
        let client = &self.sim.clients[self.players[index].client];
        if !client.is_open || client.view.player().is_none() {
            self.reconnect(index);
        }
        if self.sim.uses_the_model && self.rng.random_ratio(1, 3) {
            return self.use_the_model(index, tag);
        }
        let Self { sim, rng, players } = self;
        let (other, player) = (*sim.characters.choose(rng).unwrap(), &mut players[index]);
        let command = match rng.random_range(0..100) {
            0..6 => {
                // The step may lead to another feed, which could overtake the first.
                sim.command(player.client, Command::Say(tag));
                sim.step(player.client, player.heading);
                Command::Say(tag + 1)
            }
            6..8 => Command::Paint(tag),
            8..12 => Command::Drop(tag),
            12..18 => Command::Grab(tag),
            18..21 => Command::Give(tag, other),
            21..23 => Command::Strike,
            23..27 => Command::Nudge(tag, other),
            27..30 => Command::Promise(tag, other, rng.random_range(0..3000)),
            30..33 => Command::Count,
            33..36 => Command::Sign(tag),
            36 if rng.random() => Command::Spawn(tag, somewhere(rng)),
            37..41 if !player.is_steady => Command::Teleport(somewhere(rng)),
            41 if !player.is_steady => return sim.log_out(player.client),
            42 if !player.is_steady => return sim.close(player.client),
            43 if !player.is_steady => return self.reconnect(index),
            roll => {
                if roll > 80 {
                    player.heading = *DIRECTIONS.choose(rng).unwrap();
                }
                return sim.step(player.client, player.heading);
            }
        };
        sim.command(player.client, command);
    }

    fn use_the_model(&mut self, index: usize, tag: Tag) {
        use model::Command::*;
        let character = &mut self.players[index].character;
        let twins = self.sim.twins.iter().find(|twins| twins.contains(character));
        if let Some(&[first, second]) = twins.filter(|_| self.rng.random_ratio(1, 6)) {
            // The other's connection stays open.
            *character = if *character == first { second } else { first };
            return self.reconnect(index);
        }
        let Self { sim, rng, players } = self;
        let (other, player) = (*sim.characters.choose(rng).unwrap(), &players[index]);
        let (way, restless) =
            (*WAYS.choose(rng).unwrap(), &players[rng.random_range(PLAYERS / 2..PLAYERS)]);
        // On both sides of the point where four regions meet.
        let corner =
            Tile::new(0, SIDE[0] - rng.random_range(0..2), SIDE[1] - rng.random_range(0..2));
        let command = match rng.random_range(0..44) {
            0..2 => Pace(*[40, 100, 200].choose(rng).unwrap()),
            2..4 => Shove(restless.character, way),
            4..8 if !player.is_steady => Hide([None, Some(0), Some(1)][rng.random_range(0..3)]),
            8..12 if !is_blind(sim.clients[player.client].character) => {
                let holds = player.is_steady || rng.random();
                sim.observer
                    .changes_sight
                    .extend((!holds).then_some(sim.clients[player.client].character));
                See(rng.random_range(0..2), holds)
            }
            12..14 => Publish(tag),
            14..16 if !player.is_steady => Delve(tag, on_plane(1, rng), rng.random_ratio(1, 3)),
            16..22 => Build(tag, corner),
            22 => Kindle(tag, Tile { x: corner.x + SIDE[0], ..corner }),
            23..26 => Stash(tag),
            26..29 => Loot(tag),
            29..31 => Stamp(tag),
            31..35 => Post(tag, other),
            35 => Found(tag),
            36 if rng.random() => Tame(tag),
            _ => return sim.step(player.client, way),
        };
        sim.command(player.client, Model(command));
    }

    fn reconnect(&mut self, index: usize) {
        let (gateway, player) = (self.any_gateway(), &mut self.players[index]);
        if self.sim.network.connects(Node::Gateway(gateway), Node::Database) {
            player.client = self.sim.connect(player.character, gateway, "");
        }
    }

    /// For longer than anyone else may wait.
    fn stall(&mut self) {
        let client = self.players.choose(&mut self.rng).unwrap().client;
        self.sim.stall(client, LONGEST_ANSWER + ms(self.rng.random_range(0..3000)));
    }

    fn rescale(&mut self) {
        let running = self.running();
        if running.len() > self.rng.random_range(1..5) {
            self.sim.stop_shard(*running.choose(&mut self.rng).unwrap());
        } else {
            self.sim.start_shard(None);
        }
    }

    fn break_something(&mut self) {
        let (running, gateway) = (self.running(), self.any_gateway());
        let Self { sim, rng, .. } = self;
        let Some(&shard) = running.choose(rng) else { return self.rescale() };
        let time = ms(rng.random_range(200..5000));
        let faults =
            [Fault::Kill, Fault::Freeze(time), Fault::CutOff(time), Fault::NoDatabase(time)];
        let fault = *faults.choose(rng).unwrap();
        match rng.random_range(0..16) {
            0..2 => sim.strike(shard, fault),
            2 => sim.cut(Node::Bus, Node::Everyone, time),
            3 => sim.cut(Node::Database, Node::Everyone, time),
            4 => sim.network.end_streams(|from, to| (from, to) == (Node::Gateway(gateway), shard)),
            5 => sim.cut(Node::Shard(shard), Node::Shard(*running.choose(rng).unwrap()), time),
            6 => {
                sim.kill_gateway(gateway);
                self.start_gateway();
            }
            7 if rng.random_ratio(1, 3) => {
                running.into_iter().for_each(|shard| sim.strike(shard, Fault::Kill));
                sim.start_shard(None);
            }
            8 => sim.strike(shard, Fault::NoBus(2 * time)),
            9 => sim.strike(shard, Fault::Uncallable(2 * time)),
            _ => {
                let moment = *moments().choose(rng).unwrap();
                sim.network.traps.set = Some(Trap { moment, fault, other_end: rng.random() });
                if Moment::MOVE.contains(&moment) {
                    self.rescale();
                }
            }
        }
    }

    /// Lets the faults end, and leaves at least one shard.
    fn recover(&mut self) {
        self.sim.network.spike = ms(30);
        end_faults(&mut self.sim);
        // A shard that was told to stop, or was fenced, has ended by then.
        self.sim.run(ms(1500));
        if self.running().is_empty() {
            self.sim.start_shard(None);
        }
    }

    fn make_unfit(&mut self, fault: fn(Duration) -> Fault) {
        self.sim.until(ms(30_000), "the world to be served", Sim::is_served);
        let broken = *self.running().choose(&mut self.rng).unwrap();
        self.sim.start_shard(None);
        check_unfit(&mut self.sim, broken, fault);
    }

    fn running(&self) -> Vec<usize> {
        let shards = self.sim.shards.iter().enumerate();
        shards.filter(|(_, it)| it.is_running && !it.is_stopping).map(|(i, _)| i).collect()
    }

    fn any_gateway(&mut self) -> usize {
        self.sim.live_gateways().choose(&mut self.rng).unwrap().0
    }
}

/// Three by two regions, and a second plane under the middle two. So both planes have tiles with
/// the same coordinates. Teleports lead down, up, and across.
fn two_planes(rng: &mut SmallRng) -> World {
    let flat = small_world(3, 2);
    let mut below = flat.maps[0].clone();
    (below.key, below.area) =
        ("2".into(), Area::new(Tile::new(1, SIDE[0], 0), SIDE[0], 2 * SIDE[1]));
    let mut world = World::walled("planes", flat.geometry(), vec![flat.maps[0].clone(), below]);
    world.regions.iter_mut().for_each(|region| region.terrain.fill(Terrain::OPEN));
    (0..20).for_each(|_| world.set_terrain(somewhere(rng), Terrain::WALL));
    for (from, to) in [(0, 1), (1, 0), (0, 0)] {
        world.teleports.insert(Teleport::Onto(on_plane(from, rng)), on_plane(to, rng));
    }
    world
}

fn somewhere(rng: &mut SmallRng) -> Tile {
    on_plane(rng.random_ratio(1, 6).into(), rng)
}

/// Near the line where the two rows of regions meet.
fn on_plane(plane: u32, rng: &mut SmallRng) -> Tile {
    let margin = if plane == 0 { 6 } else { 0 };
    let x = rng.random_range(SIDE[0] - margin..2 * SIDE[0] + margin);
    Tile::new(plane, x, SIDE[1] + rng.random_range(-6..6))
}
