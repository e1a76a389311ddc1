//! Crashes, takeovers and rescaling.

use pampa_client::Event;

use pampa_testkit::driver::{Fault, Moment, Node, Trap};
use pampa_world::Direction::*;

use crate::{
    audit::finish,
    game::Command,
    observer::Request,
    sim::{SIDE, Sim, at, ms},
};

fn traps(moments: &[Moment]) -> impl Iterator<Item = (Trap, u64)> + '_ {
    let of = |&moment| {
        let long = ms(4000);
        [Fault::Kill, Fault::Freeze(long), Fault::CutOff(long), Fault::NoDatabase(long)]
            .into_iter()
            .flat_map(move |fault| [false, true].map(|other_end| Trap { moment, fault, other_end }))
    };
    moments.iter().flat_map(of).zip(0..)
}

/// The player is back without a new connection, can walk, and can log in again.
fn assert_back(mut sim: Sim, player: usize, trap: Trap) {
    assert!(sim.network.traps.set.is_none(), "{trap:?} was not reached");
    sim.until(ms(10_000), "faults to end", |sim| !sim.network.has_faults());
    sim.until(ms(10_000), "the takeover", Sim::is_served);
    let from = sim.tile(player);
    sim.walk(player, North, 1);
    assert_eq!(sim.tile(player), from.toward(North), "{trap:?}");
    let again = sim.connect_again(player, 1);
    sim.wait_for_entry(again);
    assert_eq!(sim.tile(again), from.toward(North), "{trap:?}");
    finish(sim);
}

#[test]
fn a_character_is_back_once_when_either_end_fails_at_any_step_of_a_handoff() {
    for (trap, seed) in traps(&Moment::HANDOFF) {
        let mut sim = Sim::balanced(seed, 2, 2);
        assert_ne!(sim.owner_at(21), sim.owner_at(22));
        let (player, _) = (sim.player(at(19, 5), 0), sim.player(at(21, 7), 1));
        sim.network.traps.set = Some(trap);
        sim.walk(player, East, 3);
        let was_refused = sim.clients[player]
            .events
            .iter()
            .any(|it| matches!(it, Event::Answered { refusal: Some(_), .. }));
        assert_eq!(sim.tile(player), at(if was_refused { 21 } else { 22 }, 5), "{trap:?}");
        assert_back(sim, player, trap);
    }
}

#[test]
fn a_character_is_back_once_when_either_end_fails_at_any_step_of_a_region_move() {
    for (trap, seed) in traps(&Moment::MOVE) {
        let mut sim = Sim::balanced(seed, 3, 3);
        let player = sim.player(at(17, 5), 0);
        sim.walk(player, East, 2);
        sim.network.traps.set = Some(trap);
        let owner = sim.owner_at(19);
        sim.stop_shard(owner);
        sim.run(ms(1000));
        assert_eq!(sim.tile(player), at(19, 5), "{trap:?}");
        assert_back(sim, player, trap);
    }
}

#[test]
fn a_gift_is_made_once_when_its_shard_fails_before_or_after_the_commit() {
    for (trap, seed) in traps(&Moment::TRANSACTION).filter(|(trap, _)| !trap.other_end) {
        let mut sim = Sim::balanced(seed, 2, 2);
        let (player, other) = (sim.player(at(21, 5), 0), sim.player(at(22, 5), 1));
        sim.command(player, Command::Grab(1));
        sim.wait_for_answers(player);
        sim.network.traps.set = Some(trap);
        sim.command(player, Command::Give(2, sim.clients[other].character));
        sim.wait_for_answers(player);
        let held = |sim: &Sim, client: usize| {
            sim.clients[client]
                .view
                .player()
                .unwrap()
                .details
                .inventory
                .iter()
                .map(|it| it.amount)
                .sum::<u32>()
        };
        sim.until(ms(5000), "the gift", |sim| (held(sim, player), held(sim, other)) == (4, 1));
        assert_back(sim, player, trap);
    }
}

#[test]
fn players_of_a_killed_shard_are_back_where_they_stood_within_three_seconds() {
    let mut sim = Sim::balanced(1, 6, 3);
    let (player, far) = (sim.player(at(2, 5), 0), sim.player(at(6 * SIDE[0] - 3, 5), 0));
    sim.walk(player, East, 9);
    let heard = sim.clients[far].events.len();
    let owner = sim.owner_at(11);
    sim.strike(owner, Fault::Kill);
    sim.step(player, East);
    sim.until(ms(3000), "the step", |sim| sim.clients[player].view.pending() == 0);
    assert_eq!(sim.tile(player), at(12, 5));
    assert_eq!(sim.clients[far].events.len(), heard, "a player far away feels nothing");
    finish(sim);
}

#[test]
fn a_shard_that_wakes_after_its_takeover_changes_nothing_and_rejoins() {
    let mut sim = Sim::balanced(2, 4, 2);
    let player = sim.player(at(19, 5), 0);
    let sleeper = sim.owner_at(19);
    sim.strike(sleeper, Fault::Freeze(ms(6000)));
    // Both the sleeper and its new owner get this command.
    sim.command(player, Command::Grab(1));
    sim.until(ms(5000), "the takeover", |sim| sim.clients[player].view.pending() == 0);
    sim.until(ms(8000), "a new share", |sim| {
        sim.owners().values().filter(|&&it| it == 2).count() == 2
    });
    assert_eq!(sim.shards[sleeper].shard.stats().transactions, 0);
    assert_eq!(sim.private(sim.clients[player].character).unwrap().committed, [1]);
    finish(sim);
}

#[test]
fn a_third_shard_finishes_a_takeover_whose_new_owner_dies() {
    for moment in [Moment::LoadSent, Moment::LoadDone] {
        let mut sim = Sim::balanced(3, 6, 3);
        let player = sim.player(at(5, 5), 0);
        let trap = Trap { moment, fault: Fault::Kill, other_end: false };
        sim.network.traps.set = Some(trap);
        let owner = sim.owner_at(5);
        sim.strike(owner, Fault::Kill);
        sim.until(ms(10_000), "one shard to have it all", |sim| {
            sim.live_shards().count() == 1 && sim.is_served()
        });
        assert_back(sim, player, trap);
    }
}

#[test]
fn players_wait_while_there_is_no_shard_and_then_play_on() {
    let mut sim = Sim::balanced(4, 2, 1);
    let player = sim.player(at(5, 5), 0);
    sim.is_calm = false;
    sim.command(player, Command::Paint(9));
    sim.walk(player, East, 2);
    sim.stop_shard(0);
    let last_notice = |sim: &Sim| {
        sim.clients[player].events.iter().rev().find_map(|event| match event {
            Event::Waiting(notice) => Some(notice.waiting),
            _ => None,
        })
    };
    sim.until(ms(3000), "a notice", |sim| last_notice(sim) == Some(true));
    sim.step(player, East);
    sim.run(ms(60_000));
    sim.start_shard(None);
    sim.wait_for_answers(player);
    assert_eq!((sim.tile(player), last_notice(&sim)), (at(8, 5), Some(false)));
    assert_eq!(sim.clients[player].view.player().unwrap().details.state, r#"{"paint":9}"#);
    finish(sim);
}

#[test]
fn without_the_database_people_walk_and_talk_and_nobody_is_taken_for_dead() {
    let mut sim = Sim::balanced(5, 2, 2);
    let (player, hearer) = (sim.player(at(15, 5), 0), sim.player(at(21, 7), 1));
    sim.cut(Node::Database, Node::Everyone, ms(30_000));
    sim.run(ms(1000));
    sim.walk(player, East, 7);
    sim.command(player, Command::Grab(1));
    sim.command(player, Command::Say(2));
    sim.run(ms(200));
    let is_refusal = |it: &&Event| matches!(it, Event::Answered { refusal: Some(why), .. } if why == "unavailable");
    assert_eq!(
        sim.clients[player].events.iter().filter(is_refusal).count(),
        2,
        "the border and the item"
    );
    assert_eq!(sim.sees(hearer, player), Some(at(21, 5)));
    assert!(sim.clients[hearer].events.iter().any(|it| matches!(it, Event::Passing { .. })));
    sim.run(ms(40_000));
    assert_eq!(sim.database.stats.evictions, 0);
    finish(sim);
}

#[test]
fn a_shard_that_finds_the_database_again_later_than_another_is_not_taken_for_dead() {
    let mut sim = Sim::balanced(5, 2, 2);
    sim.player(at(15, 5), 0);
    sim.cut(Node::Database, Node::Everyone, ms(10_000));
    sim.cut(Node::Database, Node::Shard(1), ms(11_900));
    sim.run(ms(20_000));
    assert_eq!(sim.database.stats.evictions, 0);
    finish(sim);
}

#[test]
fn a_handoff_that_outlasts_the_resume_time_does_not_put_its_player_out() {
    let mut late_arrivals = 0;
    for seed in 0..8 {
        let mut sim = Sim::balanced(seed, 2, 2);
        let (player, watcher) = (sim.player(at(21, 5), 0), sim.player(at(21, 7), 1));
        sim.cut(Node::Database, Node::Everyone, ms(30_000));
        sim.step(player, East);
        sim.run(ms(32_000));
        late_arrivals += sim.total(|it| it.handoffs_in);
        assert!(!sim.clients[watcher].events.iter().any(|it| matches!(it, Event::Left { .. })));
        let version = sim.entities()[&sim.clients[player].character].version;
        assert!(version.incarnation <= 2, "one login and one handoff, with no second entry");
        finish(sim);
    }
    assert!(late_arrivals > 0);
}

#[test]
fn rescaling_moves_no_more_regions_than_it_must() {
    (0..8).for_each(rescale);
}

fn rescale(seed: u64) {
    let mut sim = Sim::balanced(seed, 24, 2);
    let before = sim.owners();
    (0..4).for_each(|_| _ = sim.start_shard(None));
    sim.run(ms(3000));
    let after = sim.owners();
    assert!(sim.live_shards().all(|(_, shard)| shard.regions().count() == 4));
    assert_eq!(before.iter().filter(|&(region, owner)| after[region] != *owner).count(), 16);

    (3..6).for_each(|shard| sim.stop_shard(shard));
    sim.until(ms(3000), "three shards to stop", |sim| sim.live_shards().count() == 3);
    let last = sim.owners();
    let counts = Vec::from_iter(sim.live_shards().map(|(_, shard)| shard.regions().count()));
    assert_eq!(counts, [8; 3]);
    assert!(after.iter().all(|(region, owner)| *owner >= 3 || last[region] == *owner));
    finish(sim);
}

/// How long a shard with so many regions takes to give them all to another.
fn time_to_drain(regions: i32, with_player: bool) -> u128 {
    let mut sim = Sim::balanced(3, 2 * regions, 2);
    sim.run(ms(3000));
    if with_player {
        sim.player(at(10, 5), 0);
        sim.run(ms(2000));
    }
    let began = sim.now();
    sim.stop_shard(0);
    let has_all = |sim: &Sim| sim.owners().values().filter(|&&it| it == 1).count();
    sim.until(ms(8000), "the new owner to have all", |sim| has_all(sim) == 2 * regions as usize);
    (sim.now() - began).as_millis()
}

#[test]
fn region_moves_are_spaced_out_only_while_someone_plays_and_there_is_time() {
    let [empty, played, large] =
        [(320, false), (320, true), (1600, true)].map(|(size, on)| time_to_drain(size, on));
    assert!(empty < 600 && played > 1000 && large < 4500, "{empty}, {played}, {large}");
}

#[test]
fn a_crowded_shard_sheds_regions_and_then_nothing_moves_for_a_minute() {
    let mut sim = Sim::balanced(7, 12, 3);
    let crowded = sim.owner_at(0);
    let regions = sim.owners().into_iter().filter(|&(_, owner)| owner == crowded);
    let origins: Vec<_> =
        regions.map(|(it, _)| sim.world.geometry().origin(sim.world.layout.cell(it))).collect();
    let tiles = origins[..3].iter().flat_map(|origin| (0..4).map(|i| origin.offset(10, 2 + 3 * i)));
    let crowd: Vec<usize> = tiles.map(|tile| sim.player(tile, 0)).collect();
    let pace = |sim: &mut Sim, seconds: usize| {
        for way in [East, West].repeat(seconds * 2) {
            for &client in &crowd {
                sim.step(client, way);
                // As much load as 600 walkers make.
                (0..50).for_each(|_| sim.request(client, Request::Turn(way)));
            }
            sim.run(ms(250));
        }
    };
    pace(&mut sim, 15);
    assert!(sim.live_shards().all(|(_, shard)| shard.stats().players == 4));
    let given = sim.total(|it| it.regions_given);
    pace(&mut sim, 60);
    assert_eq!(sim.total(|it| it.regions_given), given);
    finish(sim);
}

#[test]
fn a_shard_that_has_used_up_its_ids_gives_its_regions_away_and_stops() {
    let mut sim = Sim::balanced(1, 2, 1);
    sim.settings.id_limit = 1;
    let second = sim.start_shard(None);
    sim.until(ms(10_000), "it to get a region", |sim| {
        sim.owners().values().any(|&it| it == second)
    });
    let x = [0, SIDE[0]].into_iter().find(|&x| sim.owner_at(x) == second).unwrap();
    let client = sim.player(at(x + 10, 5), 0);
    sim.command(client, Command::Spawn(0, at(x + 10, 7)));
    sim.until(ms(10_000), "it to stop", |sim| {
        sim.shards[second].shard.status() == pampa_shard::Status::Stopped
    });
    finish(sim);
}
