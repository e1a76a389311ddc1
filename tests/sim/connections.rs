//! Logging in and out.

use pampa_client::Event;
use pampa_world::{Direction::*, Kind, Teleport, Terrain};

use crate::{
    audit::finish,
    game::STATUE,
    sim::{Sim, at, creature, ms, small_world},
};

pub fn was_displaced(sim: &Sim, client: usize) -> bool {
    matches!(sim.clients[client].events.last(), Some(Event::Closed(why)) if why.code == "displaced")
}

#[test]
fn swapping_characters_a_hundred_times_leaves_no_copy_in_either_view() {
    let mut sim = Sim::quartered(1, &[]);
    let watcher = sim.player(at(21, 7), 1);
    let characters = [sim.character(at(21, 5)), sim.character(at(22, 5))];
    sim.observer.may_vanish.extend(characters);
    let client = sim.connect(characters[0], 0, "");
    for swap in 1..=100 {
        sim.wait_for_entry(client);
        sim.log_out(client);
        sim.until(ms(1000), "the logout", |sim| sim.clients[client].view.player().is_none());
        sim.log_in(client, characters[swap % 2], "");
    }
    sim.run(ms(500));
    let seen =
        |client: usize| sim.clients[client].view.entities().keys().copied().collect::<Vec<_>>();
    assert_eq!(seen(watcher), [characters[0]]);
    assert_eq!(seen(client), [sim.clients[watcher].character]);
    finish(sim);
}

#[test]
fn a_new_connection_lives_on_when_the_old_one_times_out() {
    for gateway in [0, 1] {
        let mut sim = Sim::quartered(2, &[]);
        let old = sim.player(at(20, 5), 0);
        sim.clients[old].is_open = false;
        let new = sim.connect_again(old, gateway);
        sim.wait_for_entry(new);
        sim.close(old);
        sim.run(ms(15_000));
        sim.walk(new, East, 3);
        assert_eq!(sim.tile(new), at(23, 5));
        finish(sim);
    }
}

#[test]
fn of_two_logins_at_once_one_gets_the_character_and_the_other_is_told_why() {
    for seed in 0..12 {
        let mut sim = Sim::quartered(seed, &[]);
        let character = sim.character(at(5, 5));
        let (first, second) = (sim.connect(character, 0, ""), sim.connect(character, 1, ""));
        sim.until(ms(2000), "the loser to be told", |sim| was_displaced(sim, first));
        sim.wait_for_entry(second);
        assert_eq!(sim.entities().values().filter(|it| it.kind == Kind::Character).count(), 1);
        finish(sim);
    }
}

#[test]
fn a_step_into_a_block_without_a_shard_is_refused_soon_and_done_once_one_has_loaded() {
    let mut sim = Sim::new(3, small_world(2, 2), &[]);
    sim.start_shard_in(&[0, 2, 3]);
    sim.start_gateway();
    let player = sim.player(at(21, 5), 0);
    sim.is_calm = false;
    (0..10).for_each(|_| sim.step(player, East));
    sim.until(ms(2000), "ten refusals", |sim| sim.clients[player].view.pending() == 0);
    let refusal = Event::Answered { number: 10, refusal: Some("unavailable".into()) };
    assert!(sim.clients[player].events.contains(&refusal));

    sim.step(player, East);
    sim.run(ms(300));
    sim.start_shard_in(&[1]);
    sim.until(ms(1500), "the step", |sim| sim.tile(player) == at(22, 5));
    finish(sim);
}

#[test]
fn a_character_comes_back_where_it_left() {
    let mut sim = Sim::quartered(4, &[]);
    let player = sim.player(at(20, 19), 0);
    sim.walk(player, East, 4);
    sim.walk(player, South, 4);
    sim.close(player);
    sim.until(ms(1000), "the logout", |sim| sim.entities().is_empty());
    let again = sim.connect_again(player, 1);
    sim.wait_for_entry(again);
    assert_eq!(sim.tile(again), at(24, 23));
    finish(sim);
}

#[test]
fn a_player_who_finds_no_room_shares_a_tile_until_their_first_step() {
    // The one way out of the nook is over a border, or onto a teleport.
    for (nook, out) in [(at(21, 5), at(22, 5)), (at(10, 5), at(10, 9))] {
        let mut world = small_world(2, 2);
        for side in [North, South, West] {
            world.set_terrain(nook.toward(side), Terrain::WALL);
        }
        world.teleports.insert(Teleport::Onto(at(11, 5)), at(10, 9));
        let mut sim = Sim::new(1, world, &[creature(STATUE, nook)]);
        sim.start_quartered();
        let player = sim.player(nook, 0);
        let character = sim.clients[player].character;
        let is_solid = |sim: &Sim| sim.entities()[&character].solid;
        assert_eq!((sim.tile(player), is_solid(&sim)), (nook, false));
        sim.walk(player, East, 1);
        assert_eq!((sim.tile(player), is_solid(&sim)), (out, true));
        finish(sim);
    }
}
