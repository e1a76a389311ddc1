//! What players see. `Sim::quartered` has four shards that meet at (22, 21).

use std::collections::BTreeSet;

use pampa_client::{Departure, Event};
use pampa_testkit::driver::Node;
use pampa_world::{Direction::*, EntityId, Kind};

use crate::{
    audit::{finish, untrue_view},
    game::{Command, STATUE, WANDERER},
    sim::{Sim, at, creature, item, ms, small_world},
};

const SEEDS: std::ops::Range<u64> = 0..8;

fn losses(sim: &Sim, client: usize) -> usize {
    sim.clients[client].events.iter().filter(|event| matches!(event, Event::Left { .. })).count()
}

#[test]
fn a_neighbour_is_known_when_its_late_move_arrives_after_a_change_of_subregion() {
    for seed in SEEDS {
        // The neighbour's shard is slow, and its step out of column 4 is what keeps it in view.
        let mut sim = Sim::quartered(seed, &[]);
        let (me, neighbour) = (sim.player(at(17, 5), 0), sim.player(at(22, 5), 1));
        sim.until(ms(1000), "sight", |sim| sim.sees(me, neighbour).is_some());
        sim.network.slow.extend([0, 1].map(|shard| (Node::Shard(shard), ms(300))));
        sim.step(neighbour, West);
        sim.step(me, West);
        sim.until(ms(250), "the change of subregion", |sim| sim.sees(me, neighbour).is_none());
        sim.until(ms(2000), "the neighbour", |sim| sim.sees(me, neighbour) == Some(at(21, 5)));
        sim.network.slow.clear();
        finish(sim);
    }
}

#[test]
fn a_touring_player_sees_every_motionless_creature_whichever_process_starts_first() {
    let tiles = (0..8).flat_map(|i| (0..8).map(move |j| at(1 + i * 5, 1 + j * 5)));
    let statues: Vec<_> = tiles.map(|tile| creature(STATUE, tile)).collect();
    for gateway_place in 0..3 {
        let mut sim = Sim::new(gateway_place, small_world(2, 2), &statues);
        let character = sim.character(at(2, 2));
        for place in 0..3 {
            if place == gateway_place {
                sim.start_gateway();
                sim.connect(character, 0, "");
            } else {
                sim.start_shard(None);
            }
            sim.run(ms(1500));
        }
        sim.wait_for_entry(0);
        for way in [East, West, East, West] {
            sim.walk(0, way, 38);
            sim.walk(0, South, 10);
        }
        let seen = sim.clients[0].events.iter().filter_map(|event| match event {
            Event::Entered { id, .. } => Some(*id),
            _ => None,
        });
        assert_eq!(seen.collect::<BTreeSet<_>>().len(), statues.len());
        finish(sim);
    }
}

#[test]
fn watchers_at_both_ends_of_a_teleport_see_exactly_one_character() {
    let targets = [at(3, 3), at(7, 2), at(40, 38), at(2, 2)];
    for (to, seed) in targets.into_iter().zip(0..) {
        let mut sim = Sim::quartered(seed, &[]);
        let (near, far) = (sim.player(at(1, 1), 0), sim.player(at(41, 39), 1));
        let me = sim.player(at(2, 2), 0);
        let character = sim.clients[me].character;
        sim.observer.may_vanish.insert(character);
        sim.run(ms(500));
        sim.command(me, Command::Teleport(to));
        sim.run(ms(3000));
        let is_far = to.x > 22;
        assert_eq!(sim.tile(me), to);
        assert_eq!(
            (sim.sees(near, me), sim.sees(far, me)),
            if is_far { (None, Some(to)) } else { (Some(to), None) }
        );
        let exit =
            Event::Left { id: sim.clients[me].character, tile: at(2, 2), how: Departure::Exited };
        assert_eq!(
            sim.clients[near].events.contains(&exit),
            is_far,
            "an exit does not say where to"
        );
        finish(sim);
    }
}

#[test]
fn a_thousand_unwatched_creatures_roam_over_borders_and_all_remain() {
    let tiles = (0..1000).map(|i| at(i % 40 * 2 + 4, i / 40 * 2 + 17));
    let herd: Vec<_> = tiles.map(|tile| creature(WANDERER, tile)).collect();
    let mut sim = Sim::new(1, small_world(4, 4), &herd);
    sim.keep_creatures_awake();
    (0..4).for_each(|_| _ = sim.start_shard(None));
    sim.run(ms(6000));
    assert!(sim.total(|it| it.handoffs_in) > 100, "{}", sim.total(|it| it.handoffs_in));
    (0..4).for_each(|shard| sim.give(shard, pampa_shard::Input::Hold(ms(30_000))));
    sim.run(ms(500));
    assert!(sim.entities().into_keys().eq((1..=1000).map(EntityId)));
    finish(sim);
}

#[test]
fn a_player_who_joins_a_busy_subregion_on_every_tick_misses_nothing() {
    let herd: Vec<_> =
        (0..20).map(|i| creature(WANDERER, at(18 + i % 8, 18 + i / 8 * 2))).collect();
    let mut sim = Sim::quartered(3, &herd);
    for i in 0..40 {
        // Each new gateway has yet to subscribe. The two first ones watch already.
        let gateway = if i % 4 == 0 { sim.start_gateway() } else { i as usize % 2 };
        let character = sim.character(at(19 + i % 6, 19 + i / 6 % 4));
        sim.connect(character, gateway, "");
        sim.run(ms(20));
    }
    sim.run(ms(2000));
    assert!(sim.clients.iter().all(|client| client.view.entities().len() > 20));
    finish(sim);
}

#[test]
fn a_newcomer_gets_the_whole_state_of_an_entity_that_changed_long_ago() {
    let mut sim = Sim::quartered(4, &[]);
    let idler = sim.player(at(21, 5), 0);
    sim.command(idler, Command::Paint(77));
    sim.walk(idler, East, 2);
    sim.run(ms(60_000));
    let newcomer = sim.player(at(20, 5), 1);
    let seen = &sim.clients[newcomer].view.entities()[&sim.clients[idler].character];
    assert_eq!((seen.tile, seen.heading, &*seen.name), (at(23, 5), East, "player0"));
    assert_eq!(seen.state, r#"{"paint":77}"#);
    finish(sim);
}

#[test]
fn two_players_walk_through_a_corner_of_four_shards_without_losing_sight() {
    for seed in SEEDS {
        let mut sim = Sim::quartered(seed, &[]);
        sim.network.spike = ms(150);
        let pair = [sim.player(at(19, 19), 0), sim.player(at(20, 18), 1)];
        for way in [[East, South].repeat(5), [West, North].repeat(5)].concat() {
            pair.into_iter().for_each(|client| sim.step(client, way));
            sim.run(ms(400));
        }
        sim.run(ms(1000));
        assert!((0..4).all(|shard| sim.shards[shard].shard.stats().handoffs_in > 0));
        assert_eq!(pair.map(|client| losses(&sim, client)), [0, 0]);
        assert_eq!(sim.sees(pair[0], pair[1]), Some(sim.tile(pair[1])));
        finish(sim);
    }
}

#[test]
fn of_two_who_step_onto_one_border_tile_from_two_shards_one_gets_it() {
    let mut winners = BTreeSet::new();
    for seed in SEEDS {
        let mut sim = Sim::quartered(seed, &[]);
        let (west, north) = (sim.player(at(21, 21), 0), sim.player(at(22, 20), 1));
        sim.step(west, East);
        sim.step(north, South);
        [west, north].into_iter().for_each(|client| sim.wait_for_answers(client));
        let there: Vec<_> =
            [west, north].into_iter().filter(|&it| sim.tile(it) == at(22, 21)).collect();
        assert_eq!(there.len(), 1);
        winners.extend(there);
        finish(sim);
    }
    assert_eq!(winners.len(), 2, "each should win under some seed");
}

#[test]
fn two_who_try_to_swap_places_across_a_border_are_both_refused() {
    for seed in SEEDS {
        let mut sim = Sim::quartered(seed, &[]);
        let (west, east) = (sim.player(at(21, 5), 0), sim.player(at(22, 5), 1));
        sim.step(west, East);
        sim.step(east, West);
        sim.until(ms(300), "both answers", |sim| {
            sim.clients.iter().all(|it| it.view.pending() == 0)
        });
        assert_eq!([sim.tile(west), sim.tile(east)], [at(21, 5), at(22, 5)]);
        finish(sim);
    }
}

#[test]
fn the_view_becomes_true_although_the_subscription_reaches_the_bus_late() {
    let mut sim = Sim::quartered(5, &[]);
    let walker = sim.player(at(20, 5), 0);
    sim.network.slow.insert(Node::Gateway(1), ms(1500));
    let watcher = sim.player(at(21, 7), 1);
    sim.walk(walker, East, 3);
    assert_eq!(sim.sees(watcher, walker), None);
    sim.until(ms(2000), "a true view", |sim| sim.sees(watcher, walker) == Some(at(23, 5)));
    sim.network.slow.clear();
    finish(sim);
}

#[test]
fn the_view_becomes_true_after_an_overflow_and_after_the_loss_of_a_last_batch() {
    for steps_after in [2, 0] {
        let mut sim = Sim::quartered(6, &[]);
        let (walker, watcher) = (sim.player(at(20, 5), 0), sim.player(at(21, 7), 1));
        sim.is_calm = false;
        sim.bus.deaf.insert(Node::Gateway(1));
        sim.walk(walker, East, 3);
        assert_eq!(sim.sees(watcher, walker), Some(at(20, 5)));
        sim.bus.deaf.clear();
        sim.walk(walker, East, steps_after);
        sim.until(ms(3000), "a true view", |sim| untrue_view(sim).is_none());
        assert!(sim.gateways[1].stats().replica.resyncs > 0);
        finish(sim);
    }
}

#[test]
fn a_snapshot_larger_than_the_payload_limit_arrives() {
    let heap: Vec<_> = (0..300).map(|i| item(1, at(1 + i % 4, 1))).collect();
    let mut sim = Sim::new(7, small_world(2, 2), &heap);
    sim.bus.payload_limit = 512;
    sim.start_quartered();
    let player = sim.player(at(2, 2), 0);
    let items = sim.clients[player].view.entities().values().filter(|it| it.kind == Kind::Item);
    assert_eq!(items.count(), 300);
    finish(sim);
}

#[test]
fn no_pacing_of_commands_walks_faster_than_the_rules_and_a_burst_is_not_refused() {
    let mut sim = Sim::quartered(8, &[]);
    let runner = sim.player(at(1, 5), 0);
    sim.run(ms(5000));
    (0..40).for_each(|_| sim.step(runner, East));
    sim.run(ms(100));
    assert_eq!(sim.tile(runner), at(12, 5), "one step, and two seconds of credit");
    sim.run(ms(4000));
    assert!(
        (30..=32).contains(&sim.tile(runner).x),
        "a handoff gives no credit: {}",
        sim.tile(runner)
    );
    sim.wait_for_answers(runner);
    assert_eq!(sim.tile(runner), at(41, 5));
    finish(sim);
}

/// The checkers must be able to fail.
#[test]
#[should_panic(expected = "TrueView")]
fn a_view_that_stays_untrue_is_caught() {
    let mut sim = Sim::quartered(9, &[]);
    let (walker, _) = (sim.player(at(20, 5), 0), sim.player(at(21, 7), 1));
    sim.bus.deaf.insert(Node::Gateway(1));
    sim.walk(walker, East, 1);
    finish(sim);
}

#[test]
#[should_panic(expected = "NoFlicker")]
fn a_flicker_is_caught() {
    let mut sim = Sim::quartered(10, &[]);
    let (walker, _) = (sim.player(at(21, 8), 0), sim.player(at(20, 8), 1));
    sim.network.slow.insert(Node::Shard(1), ms(2000));
    sim.walk(walker, East, 1);
    sim.run(ms(2000));
}
