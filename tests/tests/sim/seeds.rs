//! Random play under random faults, for many seeds.

use std::{
    collections::BTreeSet,
    panic::catch_unwind,
    sync::{
        Mutex,
        atomic::{AtomicU64, Ordering},
    },
};

use pampa_client::Event;
use pampa_world::{DIRECTIONS, Direction, EntityId, Teleport, Terrain, Tile};
use rand::{RngExt, SeedableRng, rngs::SmallRng, seq::IndexedRandom};

use crate::{
    faults::{Fault, Moment, Trap},
    game::{Command, MORTAL, STATUE, WANDERER},
    network::Node,
    sim::{SIDE, Sim, at, creature, item, ms, small_world},
};

const REGIONS: [i32; 2] = [3, 2];
const PLAYERS: usize = 10;
const ROUNDS: usize = 50;

#[test]
fn with_nothing_failing_no_seam_shows_even_while_rescaling() {
    let reached = for_seeds(100, |seed| play(seed, false));
    assert_reached(&reached, &["a handoff", "a region move", "a deal", "a displaced login"]);
}

#[test]
fn the_promises_hold_under_loss_crashes_freezes_and_partitions() {
    let reached = for_seeds(200, |seed| play(seed, true));
    assert_reached(&reached, &["a resync", "a handoff in doubt", "a takeover"]);
    assert_reached(&reached, &["a fenced shard rejoined", "a commit was sent again"]);
    assert_reached(&reached, &["a commit was cut short", "a hook undone", "a broken shard"]);
    for moment in [&Moment::HANDOFF[..], &Moment::MOVE, &Moment::DEAL].concat() {
        assert_reached(&reached, &[&format!("a fault at {moment:?}")]);
    }
}

#[test]
#[ignore = "long: scripts/soak"]
fn soak_thousands_of_seeds() {
    for_seeds(6000, |seed| play(seed, seed % 3 > 0));
}

#[test]
fn a_seed_fixes_the_whole_run() {
    let trace = || play(7, true).clients.iter().map(|it| it.events.clone()).collect::<Vec<_>>();
    assert!(trace() == trace());
}

/// Returns the rare things that happened in any run, or `None` if only one seed was asked for.
fn for_seeds(
    count: u64,
    run: impl Fn(u64) -> Sim + Sync + std::panic::RefUnwindSafe,
) -> Option<BTreeSet<String>> {
    let setting = |name| std::env::var(name).ok().map(|text| text.parse::<u64>().expect(name));
    if let Some(seed) = setting("PAMPA_SEED") {
        run(seed);
        return None;
    }
    let count = setting("PAMPA_SEEDS").unwrap_or(count);
    let (next, reached, failed) =
        (AtomicU64::new(0), Mutex::new(BTreeSet::new()), Mutex::new(Vec::new()));
    std::thread::scope(|scope| {
        for _ in 0..std::thread::available_parallelism().map_or(1, usize::from) {
            scope.spawn(|| {
                while let seed = next.fetch_add(1, Ordering::Relaxed)
                    && seed < count
                    && failed.lock().unwrap().len() < 5
                {
                    match catch_unwind(|| rarities(run(seed))) {
                        Ok(found) => reached.lock().unwrap().extend(found),
                        Err(_) => {
                            eprintln!("that was PAMPA_SEED={seed}");
                            failed.lock().unwrap().push(seed);
                        }
                    }
                }
            });
        }
    });
    let failed = failed.into_inner().unwrap();
    assert!(failed.is_empty(), "these seeds failed; run one with PAMPA_SEED=N: {failed:?}");
    reached.into_inner().ok()
}

fn rarities(sim: Sim) -> BTreeSet<String> {
    let is_displaced =
        |event: &Event| matches!(event, Event::Closed(why) if why.code == "displaced");
    let counted = [
        ("a handoff", sim.total(|it| it.handoffs_in) > 0),
        ("a handoff in doubt", sim.total(|it| it.handoffs_in_doubt) > 0),
        ("a region move", sim.total(|it| it.regions_given) > 0),
        ("a deal", sim.total(|it| it.transactions) > 0),
        ("a resync", sim.live_gateways().any(|(_, it)| it.stats().replica.resyncs > 0)),
        ("a hook undone", sim.total(|it| it.undone) > 0),
        ("a takeover", sim.faults.evictions > 0),
        ("a displaced login", sim.clients.iter().any(|it| it.events.iter().any(is_displaced))),
    ];
    let counted = counted.into_iter().filter(|it| it.1).map(|it| it.0.to_owned());
    counted.chain(sim.faults.reached.iter().cloned()).collect()
}

#[track_caller]
fn assert_reached(reached: &Option<BTreeSet<String>>, wanted: &[&str]) {
    for what in wanted {
        assert!(reached.as_ref().is_none_or(|it| it.contains(*what)), "no run had {what}");
    }
}

struct Actor {
    character: EntityId,
    client: usize,
    heading: Direction,
    /// It only walks, talks and deals, so nobody may ever lose sight of it.
    is_steady: bool,
}

fn play(seed: u64, is_faulty: bool) -> Sim {
    let mut sim = build(seed);
    let mut actors: Vec<Actor> = (0..PLAYERS)
        .map(|i| {
            let tile = somewhere(&mut sim.rng);
            let client = sim.player(tile, i % 2);
            let (character, is_steady) = (sim.clients[client].character, i < PLAYERS / 2);
            sim.ledger.may_vanish.extend((!is_steady).then_some(character));
            Actor { character, client, heading: DIRECTIONS[i % 4], is_steady }
        })
        .collect();
    if is_faulty {
        sim.ledger.is_calm = false;
        sim.network.spike = ms(*[30, 200, 1200].choose(&mut sim.rng).unwrap());
        sim.network.loss = *[0.0, 0.02, 0.2].choose(&mut sim.rng).unwrap();
        sim.faults.peer_loss = *[0.0, 0.1].choose(&mut sim.rng).unwrap();
        sim.faults.receipt_loss = *[0.0, 0.1].choose(&mut sim.rng).unwrap();
    }
    let mut tags = 0..;
    for _ in 0..ROUNDS {
        for actor in &mut actors {
            act(&mut sim, actor, tags.next().unwrap());
            sim.run(ms(220 / PLAYERS as u64));
        }
        if sim.rng.random_ratio(1, 15) {
            rescale(&mut sim);
        }
        if sim.rng.random_ratio(1, 5) {
            sim.runtime.block_on(sim.store.tidy_records()).unwrap();
        }
        if is_faulty && sim.rng.random_ratio(1, 8) {
            break_something(&mut sim);
        }
    }
    (sim.network.spike, sim.faults.trap) = (ms(30), None);
    sim.until(ms(60_000), "faults to end", |sim| sim.faults.are_over());
    sim.run(ms(1500));
    if running(&sim).is_empty() {
        sim.start_shard(None);
    }
    if is_faulty && seed.is_multiple_of(4) {
        (sim.network.loss, sim.faults.peer_loss) = (0.0, 0.0);
        sim.until(ms(30_000), "the faults' wake to pass", Sim::is_served);
        let broken = *running(&sim).choose(&mut sim.rng).unwrap();
        sim.start_shard(None);
        sim.check_served(
            broken,
            if seed.is_multiple_of(8) { Fault::NoBus } else { Fault::Uncallable },
        );
        sim.faults.reached("a broken shard");
    }
    for actor in &mut actors {
        reconnect_if_closed(&mut sim, actor);
    }
    sim.finish()
}

fn build(seed: u64) -> Sim {
    let rng = &mut SmallRng::seed_from_u64(seed);
    let mut world = small_world(REGIONS[0], REGIONS[1]);
    for _ in 0..20 {
        world.set_terrain(somewhere(rng), Terrain::WALL);
    }
    world.teleports.insert(Teleport::Onto(somewhere(rng)), somewhere(rng));
    let mut open =
        || std::iter::repeat_with(|| somewhere(rng)).find(|&it| world.is_standable(it)).unwrap();
    let kinds = [STATUE, WANDERER, WANDERER, MORTAL].into_iter().cycle().take(16);
    let mut placements: Vec<_> = kinds.map(|definition| creature(definition, open())).collect();
    placements.extend((0..12).map(|_| item(3, open())));

    let mut sim = Sim::new(seed, world, &placements);
    for _ in 0..sim.rng.random_range(2..=4) {
        sim.start_shard(None);
    }
    sim.start_gateway();
    sim.start_gateway();
    sim
}

/// Mostly near the line where the two rows of regions meet.
fn somewhere(rng: &mut SmallRng) -> Tile {
    at(rng.random_range(SIDE[0] - 6..2 * SIDE[0] + 6), SIDE[1] + rng.random_range(-6..6))
}

fn act(sim: &mut Sim, actor: &mut Actor, tag: u64) {
    reconnect_if_closed(sim, actor);
    let (client, other) = (actor.client, *sim.ledger.characters.choose(&mut sim.rng).unwrap());
    let command = match sim.rng.random_range(0..100) {
        0..6 => Command::Say(tag),
        6..8 => Command::Paint(tag),
        8..12 => Command::Drop(tag),
        12..18 => Command::Grab(tag),
        18..21 => Command::Give(tag, other),
        21..23 => Command::Strike,
        23..27 => Command::Nudge(tag, other),
        34..37 => Command::Promise(tag, other, sim.rng.random_range(0..3000)),
        37..40 => Command::Count,
        27..31 if !actor.is_steady => Command::Teleport(somewhere(&mut sim.rng)),
        31 if !actor.is_steady => return sim.log_out(client),
        32 if !actor.is_steady => return sim.close(client),
        33 if !actor.is_steady => return reconnect(sim, actor),
        roll => {
            if roll > 80 {
                actor.heading = *DIRECTIONS.choose(&mut sim.rng).unwrap();
            }
            return sim.step(client, actor.heading);
        }
    };
    // A nudge that finds neither its target nor its sender in the world has nowhere to go.
    if sim.command(client, &command) && actor.is_steady && matches!(command, Command::Nudge(..)) {
        sim.ledger.nudges_sent.insert(tag);
    }
}

fn reconnect_if_closed(sim: &mut Sim, actor: &mut Actor) {
    let client = &sim.clients[actor.client];
    if !client.is_open || client.view.player().is_none() {
        reconnect(sim, actor);
    }
}

fn reconnect(sim: &mut Sim, actor: &mut Actor) {
    let gateways: Vec<usize> = sim.live_gateways().map(|(index, _)| index).collect();
    let gateway = *gateways.choose(&mut sim.rng).unwrap();
    if sim.connected(Node::Gateway(gateway), Node::Database) {
        actor.client = sim.connect(actor.character, gateway);
    }
}

fn running(sim: &Sim) -> Vec<usize> {
    let is_running =
        |&index: &usize| sim.shards[index].shard.is_some() && !sim.shards[index].is_stopping;
    (0..sim.shards.len()).filter(is_running).collect()
}

fn rescale(sim: &mut Sim) {
    let running = running(sim);
    if running.len() > sim.rng.random_range(1..5) {
        let shard = *running.choose(&mut sim.rng).unwrap();
        sim.stop_shard(shard);
    } else {
        sim.start_shard(None);
    }
}

fn break_something(sim: &mut Sim) {
    let time = ms(sim.rng.random_range(200..5000));
    let faults = [Fault::Kill, Fault::Freeze(time), Fault::CutOff(time), Fault::NoDatabase(time)];
    let fault = *faults.choose(&mut sim.rng).unwrap();
    let Some(&shard) = running(sim).choose(&mut sim.rng) else { return rescale(sim) };
    let gateways: Vec<usize> = sim.live_gateways().map(|(index, _)| index).collect();
    let gateway = *gateways.choose(&mut sim.rng).unwrap();
    match sim.rng.random_range(0..16) {
        0..2 => sim.strike(shard, fault),
        2 => sim.cut(Node::Bus, Node::Outside, time),
        3 => sim.cut(Node::Database, Node::Outside, time),
        4 => sim.break_link(gateway, shard),
        5 => {
            let other = *running(sim).choose(&mut sim.rng).unwrap();
            sim.cut(Node::Shard(shard), Node::Shard(other), time);
        }
        6 => {
            sim.kill_gateway(gateway);
            sim.start_gateway();
        }
        7 if sim.rng.random_ratio(1, 3) => {
            running(sim).into_iter().for_each(|shard| sim.kill_shard(shard));
            sim.start_shard(None);
        }
        8 => sim.strike(shard, Fault::NoBus(2 * time)),
        9 => sim.strike(shard, Fault::Uncallable(2 * time)),
        _ => {
            let moments = [&Moment::HANDOFF[..], &Moment::MOVE, &Moment::DEAL].concat();
            let moment = *moments.choose(&mut sim.rng).unwrap();
            sim.faults.trap = Some(Trap { moment, fault, other_end: sim.rng.random() });
            if Moment::MOVE.contains(&moment) {
                rescale(sim);
            }
        }
    }
}
