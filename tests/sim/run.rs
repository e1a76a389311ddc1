//! One seed's run: its cluster, and the rescaling and faults that it meets.

use std::time::Duration;

use pampa_testkit::driver::{Fault, Moment, Node, Trap};
use rand::{RngExt, SeedableRng, rngs::SmallRng, seq::IndexedRandom};

use crate::{
    audit::{check_unfit, end_faults, finish},
    cases::{moments, reached},
    checks::Check,
    game::{MORTAL, STATUE, Tag, WANDERER},
    model::GHOST,
    planes::{somewhere, two_planes},
    players::{PLAYERS, Players, any_gateway},
    sim::{Sim, creature, item, ms},
};

const ROUNDS: usize = 50;

/// Returns the finished run, and the checkers and rare cases that it had.
pub fn play(seed: u64, is_faulty: bool) -> (Sim, Vec<String>) {
    let mut run = Run::new(seed);
    if is_faulty {
        run.lose_messages();
    }
    let mut tidied = 0;
    for round in 0..ROUNDS {
        for player in 0..PLAYERS {
            run.players.act(
                &mut run.sim,
                &mut run.rng,
                player,
                2 * (round * PLAYERS + player) as Tag,
            );
            run.sim.run(ms(220 / PLAYERS as u64));
        }
        if run.rng.random_ratio(1, 15) {
            run.rescale();
        }
        if run.rng.random_ratio(1, 5) {
            tidied += run.sim.database.ask(async |store| store.tidy_records().await) as u64;
        }
        if run.rng.random_ratio(1, 20) {
            run.players.stall(&mut run.sim, &mut run.rng);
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

/// One seed's players, and what is done to their cluster.
struct Run {
    sim: Sim,
    rng: SmallRng,
    players: Players,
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

        let mut run =
            Self { sim: Sim::new(seed, world, &placements), rng, players: Players::default() };
        if uses_the_model {
            run.sim.use_the_model();
        }
        (0..run.rng.random_range(2..=4)).for_each(|_| _ = run.sim.start_shard(None));
        (0..2).for_each(|_| run.start_gateway());
        run.players = Players::new(&mut run.sim, &mut run.rng);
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

    fn rescale(&mut self) {
        let running = self.running();
        if running.len() > self.rng.random_range(1..5) {
            self.sim.stop_shard(*running.choose(&mut self.rng).unwrap());
        } else {
            self.sim.start_shard(None);
        }
    }

    fn break_something(&mut self) {
        let (running, gateway) = (self.running(), any_gateway(&self.sim, &mut self.rng));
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
}
