//! Hooks that meet borders, crashes and outages.

use pampa_client::Event;
use pampa_testkit::driver::{Fault, Node};
use pampa_world::Direction::*;

use crate::{
    audit::finish,
    connections::was_displaced,
    game::Command,
    sim::{Sim, at, ms},
};

fn private(sim: &Sim, client: usize) -> crate::game::Private {
    sim.private(sim.clients[client].character).unwrap_or_default()
}

#[test]
fn a_timer_that_has_paid_does_not_pay_again_after_a_crash() {
    let mut sim = Sim::balanced(1, 2, 2);
    let (payer, payee) = (sim.player(at(5, 5), 0), sim.player(at(30, 5), 1));
    sim.command(payer, Command::Promise(7, sim.clients[payee].character, 500));
    sim.until(ms(2000), "the payment", |sim| private(sim, payee).paid == [7]);
    let owner = sim.owner_at(5);
    sim.strike(owner, Fault::Kill);
    sim.run(ms(6000));
    assert_eq!((private(&sim, payer).kept, private(&sim, payee).paid), (vec![7], vec![7]));
}

#[test]
fn a_crash_does_not_put_off_a_long_timer_but_a_logout_does() {
    let mut sim = Sim::balanced(2, 2, 2);
    let player = sim.player(at(5, 5), 0);
    let me = sim.clients[player].character;
    sim.command(player, Command::Promise(1, me, 60_000));
    sim.command(player, Command::Promise(2, me, 70_000));
    sim.run(ms(50_000));
    let owner = sim.owner_at(5);
    sim.strike(owner, Fault::Kill);
    sim.run(ms(9000));
    assert!(private(&sim, player).kept.is_empty());
    sim.run(ms(2000));
    assert_eq!(private(&sim, player).kept, [1]);

    sim.close(player);
    sim.run(ms(30_000));
    let player = sim.connect(me, 0, "");
    sim.run(ms(8000));
    assert_eq!(private(&sim, player).kept, [1]);
    sim.run(ms(2000));
    assert_eq!(private(&sim, player).kept, [1, 2]);
}

#[test]
fn a_timer_that_is_due_in_an_outage_fires_once_after_it() {
    let mut sim = Sim::balanced(3, 2, 2);
    let player = sim.player(at(5, 5), 0);
    sim.command(player, Command::Promise(1, sim.clients[player].character, 3000));
    sim.wait_for_answers(player);
    sim.cut(Node::Database, Node::Everyone, ms(10_000));
    sim.run(ms(13_000));
    assert!(sim.total(|it| it.undone) > 0);
    assert_eq!((private(&sim, player).kept, private(&sim, player).paid), (vec![1], vec![1]));
}

#[test]
fn what_enter_did_is_there_once_whenever_the_shard_dies() {
    for delay in [0, 3, 6, 10, 20, 100, 3000, 7000] {
        let mut sim = Sim::balanced(delay, 2, 2);
        let character = sim.character(at(5, 5));
        let player = sim.connect(character, 0, "");
        sim.run(ms(delay));
        let owner = sim.owner_at(5);
        sim.strike(owner, Fault::Kill);
        sim.run(ms(5000));
        assert_eq!(private(&sim, player).logins, 1, "killed after {delay} ms");
    }
}

#[test]
fn a_command_that_a_dead_shard_ran_does_not_send_its_effect_again() {
    let mut doubtful = 0;
    for delay in 0..12 {
        let mut sim = Sim::balanced(delay, 2, 2);
        let (sender, target) = (sim.player(at(21, 5), 0), sim.player(at(22, 6), 1));
        sim.run(ms(6000));
        sim.command(sender, Command::Nudge(1, sim.clients[target].character));
        sim.run(ms(delay));
        let owner = sim.owner_at(21);
        sim.strike(owner, Fault::Kill);
        sim.run(ms(4000));
        assert!(private(&sim, target).nudges.len() <= 1, "killed after {delay} ms");
        let refused = Event::Answered { number: 1, refusal: Some("unavailable".into()) };
        doubtful += usize::from(sim.clients[sender].events.contains(&refused));
    }
    assert!(doubtful > 0);
}

#[test]
fn a_hook_reads_its_own_record_after_a_border_and_deleted_records_go() {
    let mut sim = Sim::quartered(4, &[]);
    let player = sim.player(at(21, 5), 0);
    for way in [East, West].repeat(6) {
        sim.command(player, Command::Count);
        sim.step(player, way);
    }
    sim.wait_for_answers(player);
    assert_eq!(private(&sim, player).count, 12);
    sim.run(ms(1500));
    assert_eq!(sim.database.ask(async |store| store.tidy_records().await), 1);
    assert!(sim.live_shards().all(|(_, shard)| shard.stats().records == 0));
    finish(sim);
}

#[test]
fn what_one_player_says_keeps_its_order_over_subregion_and_shard_edges() {
    for (x, seed) in [16, 21].into_iter().zip(0..) {
        let mut sim = Sim::quartered(seed, &[]);
        let (speaker, watcher) = (sim.player(at(x, 5), 0), sim.player(at(20, 7), 1));
        // The speaker's first shard is slow to reach the bus, so the second would overtake it.
        sim.network.slow.insert(Node::Shard(0), ms(80));
        for (tag, way) in (0..).step_by(2).zip([East, West].repeat(20)) {
            sim.command(speaker, Command::Say(tag));
            sim.step(speaker, way);
            sim.command(speaker, Command::Say(tag + 1));
            sim.run(ms(300));
        }
        let heard =
            sim.clients[watcher].events.iter().filter(|it| matches!(it, Event::Passing { .. }));
        assert_eq!(heard.count(), 80);
        finish(sim);
    }
}

#[test]
fn words_round_a_step_over_a_border_reach_just_those_who_see_where_they_were_said() {
    let mut sim = Sim::quartered(6, &[]);
    let (speaker, behind) = (sim.player(at(21, 5), 0), sim.player(at(12, 5), 1));
    let ahead = sim.player(at(30, 5), 1);
    sim.run(ms(1000));
    assert!(sim.sees(behind, speaker).is_some());
    sim.network.slow.insert(Node::Shard(0), ms(200));
    sim.command(speaker, Command::Say(1));
    sim.step(speaker, East);
    sim.command(speaker, Command::Say(2));
    sim.run(ms(2000));
    let heard = |client: usize| {
        Vec::from_iter(sim.clients[client].events.iter().filter_map(|event| match event {
            Event::Passing { payload, .. } => str::from_utf8(payload).ok(),
            _ => None,
        }))
    };
    assert_eq!([heard(behind), heard(ahead)], [[r#"{"Said":1}"#], [r#"{"Said":2}"#]]);
    finish(sim);
}

#[test]
fn a_player_whose_logout_went_unanswered_is_not_told_of_another_login() {
    for delay in 0..25 {
        let mut sim = Sim::quartered(delay, &[]);
        let player = sim.player(at(5, 5), 0);
        sim.log_out(player);
        sim.run(ms(delay));
        sim.network.end_streams(|from, to| (from, to) == (Node::Gateway(0), 0));
        sim.until(ms(5000), "the logout", |sim| sim.clients[player].view.player().is_none());
        assert_eq!(sim.clients[player].events.last(), Some(&Event::LoggedOut), "after {delay} ms");
    }
}

#[test]
fn logging_in_again_and_again_is_no_faster_than_walking() {
    let mut sim = Sim::quartered(5, &[]);
    let player = sim.player(at(2, 5), 0);
    let (character, began) = (sim.clients[player].character, sim.now());
    for _ in 0..15 {
        sim.step(player, East);
        sim.log_out(player);
        sim.until(ms(2000), "the logout", |sim| sim.clients[player].view.player().is_none());
        sim.log_in(player, character, "");
        sim.wait_for_entry(player);
    }
    assert_eq!(sim.tile(player), at(17, 5));
    assert!(sim.now() - began > ms(14 * 190), "15 steps took {:?}", sim.now() - began);
}

#[test]
fn a_login_with_another_role_goes_out_and_in_though_the_character_is_still_there() {
    let mut sim = Sim::quartered(1, &[]);
    let mut client = sim.player(at(5, 5), 0);
    let character = sim.clients[client].character;
    for (role, logins, gateway) in [("", 1, 1), ("staff", 2, 0), ("staff", 2, 1), ("", 3, 0)] {
        let old = std::mem::replace(&mut client, sim.connect(character, gateway, role));
        sim.wait_for_entry(client);
        sim.until(ms(2000), "the old one to be told", |sim| was_displaced(sim, old));
        let private = private(&sim, client);
        assert_eq!((private.logins, private.logouts), (logins, logins - 1), "as {role:?}");
        assert_eq!(sim.tile(client), at(5, 5));
    }
    finish(sim);
}

#[test]
fn a_login_that_meets_a_logout_never_finds_leave_run_and_enter_not() {
    for delay in 0..25 {
        let mut sim = Sim::quartered(delay, &[]);
        let player = sim.player(at(5, 5), 0);
        sim.close(player);
        sim.run(ms(delay));
        let again = sim.connect_again(player, 1);
        sim.wait_for_entry(again);
        let private = private(&sim, again);
        assert_eq!(private.logins, private.logouts + 1, "after {delay} ms");
    }
}
