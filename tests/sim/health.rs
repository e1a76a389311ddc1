//! Shards that cannot do their job, and who gets regions.

use pampa_client::Event;
use pampa_testkit::driver::{Fault, Node};
use pampa_world::Direction::*;

use crate::{
    audit::{check_unfit, finish},
    game::{Command, Trail},
    sim::{Sim, at, ms},
};

fn shares(sim: &Sim) -> Vec<usize> {
    sim.live_shards().map(|(_, shard)| shard.regions().count()).collect()
}

#[test]
fn a_new_shard_that_cannot_be_called_or_heard_never_gets_a_region_until_it_can() {
    for (fault, seed) in [Fault::NoBus, Fault::Uncallable].into_iter().zip(0..) {
        let mut sim = Sim::balanced(seed, 16, 1);
        let broken = sim.start_shard(None);
        sim.strike(broken, fault(ms(20_000)));
        sim.run(ms(19_000));
        assert_eq!(sim.total(|it| it.regions_given), 0);
        sim.until(ms(10_000), "it to get its share", |sim| shares(sim) == [8, 8]);
        finish(sim);
    }
}

#[test]
fn a_shard_that_breaks_hands_its_players_on() {
    for (fault, seed) in [Fault::NoBus, Fault::Uncallable].into_iter().zip(0..) {
        let mut sim = Sim::balanced(seed, 4, 2);
        let player = sim.player(at(5, 5), 0);
        let broken = sim.owner_at(5);
        check_unfit(&mut sim, broken, fault);
        sim.walk(player, East, 2);
        assert_eq!(sim.tile(player), at(7, 5));
        finish(sim);
    }
}

#[test]
#[should_panic(expected = "UnfitShard")]
fn a_broken_shard_that_keeps_its_regions_is_caught() {
    // Fixed blocks are never given away.
    check_unfit(&mut Sim::quartered(1, &[]), 0, Fault::NoBus);
}

#[test]
fn no_region_moves_because_nats_is_away_for_all() {
    for seed in 0..8 {
        let mut sim = Sim::balanced(seed, 6, 3);
        sim.player(at(5, 5), 0);
        sim.run(ms(3000));
        let before = sim.owners();
        sim.cut(Node::Bus, Node::Everyone, ms(8000));
        sim.run(ms(15_000));
        assert_eq!(sim.owners(), before);
        finish(sim);
    }
}

#[test]
fn after_a_restart_shares_are_even_in_ten_seconds_and_idle_players_move_nothing() {
    for seed in 0..12 {
        let mut sim = Sim::balanced(seed, 16, 3);
        for shard in 0..3 {
            sim.strike(shard, Fault::Kill);
        }
        for _ in 0..3 {
            sim.start_shard(None);
            sim.run(ms(seed * 150));
        }
        sim.run(ms(10_000));
        assert!(shares(&sim).iter().all(|share| (5..=6).contains(share)), "{:?}", shares(&sim));
        let before = sim.owners();
        (0..5).for_each(|i| _ = sim.player(at(5, 5 + i), 0));
        sim.run(ms(if seed == 0 { 90_000 } else { 15_000 }));
        assert_eq!(sim.owners(), before);
    }
}

#[test]
fn a_killed_shard_pauses_its_players_for_under_a_second_and_a_frozen_one_for_under_two() {
    for seed in 0..10 {
        for (fault, limit) in [(Fault::Kill, 1000), (Fault::Freeze(ms(5000)), 2000)] {
            let mut sim = Sim::balanced(seed, 3, 3);
            let player = sim.player(at(5, 5), 0);
            sim.run(ms(4000 + 31 * seed));
            let owner = sim.owner_at(5);
            sim.strike(owner, fault);
            sim.step(player, East);
            sim.until(ms(limit), "the step", |sim| sim.tile(player) == at(6, 5));
        }
    }
}

#[test]
fn a_step_towards_a_killed_shard_is_answered_within_a_second() {
    for seed in 0..10 {
        let mut sim = Sim::balanced(seed, 2, 2);
        let player = sim.player(at(21, 5), 0);
        sim.run(ms(4000 + 31 * seed));
        let owner = sim.owner_at(22);
        sim.strike(owner, Fault::Kill);
        sim.step(player, East);
        sim.until(ms(1000), "the answer", |sim| sim.clients[player].view.pending() == 0);
    }
}

#[test]
fn a_stream_that_closes_does_not_kill_a_shard_whose_heart_beats() {
    let mut sim = Sim::balanced(1, 4, 2);
    sim.player(at(5, 5), 0);
    for _ in 0..20 {
        sim.cut(Node::Shard(0), Node::Shard(1), ms(700));
        sim.run(ms(1300));
    }
    assert_eq!(sim.database.stats.evictions, 0);
}

#[test]
fn nobody_is_lost_or_put_out_while_an_upgrade_raises_the_state_version() {
    for seed in 0..12 {
        let mut sim = Sim::balanced(seed, 4, 2);
        let players = [19, 41, 63].map(|x| sim.player(at(x, 5), 0));
        sim.is_calm = false;
        sim.rules = pampa_shard::Rules::new(Trail::<true, 2>);
        sim.start_shard(None);
        sim.start_shard(None);
        for round in 0..40 {
            for player in players {
                sim.step(player, if round % 10 < 5 { East } else { West });
                sim.command(player, Command::Paint(round));
            }
            sim.run(ms(200));
            if round == 10 + seed {
                sim.stop_shard(0);
            }
        }
        assert_eq!(sim.shards[1].shard.regions().count(), 0);
        let sim = finish(sim);
        let mut events = players.iter().flat_map(|&it| &sim.clients[it].events);
        assert_eq!(events.find(|it| matches!(it, Event::Closed(_))), None);
    }
}
