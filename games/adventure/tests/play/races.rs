//! Races over items and rules, of the kinds that have gone wrong in other games.

use pampa_game::Event;
use pampa_rules::Direction::*;
use pampa_testkit::Ticket;
use rand::{RngExt, SeedableRng, rngs::SmallRng, seq::IndexedRandom};

use crate::{doors::*, *};

#[test]
fn ten_thousand_drops_grabs_and_gifts_at_a_border_conserve_the_totals() {
    let mut world = stage().start(with_kit("gold:100,food:100"));
    let places =
        [("Ana", WEST), ("Bo", EAST), ("Cy", WEST.offset(0, 1)), ("Di", EAST.offset(0, 1))];
    let players = places.map(|(name, tile)| world.join(name, tile));
    players.iter().zip([East, West, East, West]).for_each(|(&it, way)| world.turn(it, way));
    let mut rng = SmallRng::seed_from_u64(1);
    let (mut done, mut conflicts) = (0, 0);
    while done < 10_000 {
        let sent: Vec<Ticket> = (players.iter())
            .map(|&player| {
                let item = world.inventory(player).choose(&mut rng).map(|item| item.id);
                let amount = rng.random_ratio(9, 10).then(|| rng.random_range(1..4));
                let command = match (rng.random_range(0..3), item) {
                    (0, Some(item)) => Command::Drop { item, amount },
                    (1, Some(item)) => Command::Give { item, amount },
                    _ => Command::PickUp { item: None },
                };
                world.send(player, command)
            })
            .collect();
        for answer in sent.into_iter().map(|ticket| world.answer(ticket)) {
            done += u32::from(answer.is_ok());
            conflicts += u32::from(answer == refused("conflict"));
        }
    }
    world.advance(seconds(1));
    assert!(conflicts > 50, "only {conflicts} races");

    // Each player's books, kept from what they were told, must match what they hold.
    let told = players.map(|player| world.told(player));
    for (object, player, told) in [GOLD, APPLE]
        .iter()
        .flat_map(|&it| players.iter().zip(&told).map(move |(p, t)| (it, *p, t)))
    {
        let change = |event: &Event| match *event {
            Event::PickedUp { definition, amount } | Event::Received { definition, amount, .. } => {
                (definition, i64::from(amount))
            }
            Event::Dropped { definition, amount } | Event::Gave { definition, amount, .. } => {
                (definition, -i64::from(amount))
            }
            _ => panic!("{event:?}"),
        };
        let changes = told.iter().map(change).filter(|change| change.0 == object);
        assert_eq!(
            100 + changes.map(|change| change.1).sum::<i64>(),
            world.holds(player, object) as i64
        );
    }
    let total = |world: &World, object| {
        world.lying(object) + players.iter().map(|&it| world.holds(it, object)).sum::<u64>()
    };
    assert_eq!([total(&world, GOLD), total(&world, APPLE)], [400, 400]);
    let mut world = world.restart(with_kit(""));
    players.iter().for_each(|&player| world.log_in(player));
    assert_eq!([total(&world, GOLD), total(&world, APPLE)], [400, 400]);
    world.finish();
}

/// Ana drops 3 of 10 gold, and is interrupted after each number of milliseconds in turn.
fn drop_and(interrupt: impl Fn(&mut World, EntityId)) -> Vec<u64> {
    let try_at = |(stage, millis)| {
        let (mut world, ana, bo) = neighbours(&stage);
        let item = grant(&mut world, ana, GOLD, 10);
        world.send(ana, Command::Drop { item, amount: Some(3) });
        pause(&mut world, millis);
        interrupt(&mut world, ana);
        world.advance(seconds(3));
        let (lying, told) = (world.lying(GOLD), world.told(ana));
        assert_eq!(world.holds(ana, GOLD) + lying, 10, "after {millis} ms");
        assert!(
            lying == 3 || lying == 0 && told.is_empty(),
            "after {millis} ms: {lying}, {told:?}"
        );
        assert_eq!(world.sees(bo).values().map(|it| u64::from(it.amount)).sum::<u64>(), lying);
        world.finish();
        lying
    };
    stages(15).zip((0..).step_by(2)).map(try_at).collect()
}

#[test]
fn a_drop_and_a_new_login_leave_ground_and_inventory_at_one_moment() {
    assert!(drop_and(|world, ana| world.log_in(ana)).contains(&3));
}

#[test]
fn a_drop_and_a_crash_leave_ground_and_inventory_at_one_moment() {
    // The gateway sends the command again, so it is always done, and once.
    assert_eq!(drop_and(|world, _| world.crash(WEST)), [3; 15]);
}

#[test]
fn two_last_blows_from_two_shards_make_one_death_and_one_loot() {
    for mut stage in stages(8) {
        let mut world = start(stage.creature(DUMMY, EAST));
        let dummy = world.find(Kind::Creature, DUMMY);
        let (ana, bo) = (world.join("Ana", WEST), world.join("Bo", EAST.toward(East)));
        world.turn(ana, East);
        world.turn(bo, West);
        [ana, bo].iter().for_each(|&player| _ = world.send(player, Command::Attack));
        world.advance(seconds(40));
        let seen = world.witnessed(ana);
        let count = |is: &dyn Fn(&Event) -> bool| seen.iter().filter(|(_, it)| is(it)).count();
        assert_eq!(count(&|it| *it == Event::Swung { target: Some(dummy) }), 2);
        assert_eq!(count(&|it| matches!(it, Event::Died { .. })), 1);
        assert_eq!(world.told(ana).len() + world.told(bo).len(), 1, "one kill");
        assert_eq!((world.lying(GOLD), world.all(Kind::Creature)), (7, vec![dummy]));
        world.finish();
    }
}

#[test]
fn a_crash_at_a_death_leaves_the_creature_or_its_loot_but_not_both() {
    let mut outcomes = Vec::new();
    for (mut stage, millis) in stages(12).zip((0..).step_by(4)) {
        let mut world = start(stage.creature(DUMMY, EAST));
        let ana = world.join("Ana", WEST);
        world.turn(ana, East);
        world.send(ana, Command::Attack);
        pause(&mut world, millis);
        world.crash(EAST);
        world.advance(seconds(3));
        outcomes.push((world.all(Kind::Creature).len(), world.lying(GOLD)));
        world.advance(seconds(40));
        assert_eq!(world.all(Kind::Creature).len(), 1, "one respawn");
    }
    outcomes.sort();
    outcomes.dedup();
    assert_eq!(outcomes, [(0, 7), (1, 0)]);
}

#[test]
fn a_creature_that_leaves_the_view_and_dies_is_removed_once() {
    // The edge of Ana's view is a shard border for the first, and lies inside a shard for the second.
    for (watcher, edge) in [(at(60, 50), WEST), (at(30, 50), at(74, 50))] {
        for (mut stage, millis) in stages(8).zip([0, 0, 1, 3, 6, 12, 25, 50]) {
            let mut world = start(stage.creature(DUMMY, edge));
            let (dummy, ana) = (world.find(Kind::Creature, DUMMY), world.join("Ana", watcher));
            let beyond = world.join("Bo", edge.offset(5, 0));
            assert!(world.sees(ana).contains_key(&dummy));
            world.run(dummy, move |ctx| {
                ctx.step(East);
                ctx.after(Duration::from_millis(millis), pampa_game::Effect::Decay);
            });
            world.advance(seconds(3));
            for viewer in [ana, beyond] {
                assert_eq!(world.comings_and_goings(viewer, dummy), (1, 1), "after {millis} ms");
            }
            world.finish();
        }
    }
}

#[test]
fn an_id_from_before_a_restart_never_reaches_another_entity() {
    let (mut world, ana, _) = neighbours(&stage());
    let mut old_ids = Vec::new();
    for round in 0..4 {
        let item = grant(&mut world, ana, GOLD, 2);
        world.command(ana, Command::Drop { item, amount: Some(1) }).unwrap();
        let lying = world.find(Kind::Item, GOLD);
        for &item in &old_ids {
            assert_eq!(
                world.command(ana, Command::PickUp { item: Some(item) }),
                refused("no_item")
            );
            assert_eq!(
                world.command(ana, Command::Drop { item, amount: None }),
                refused("no_item")
            );
        }
        world.command(ana, Command::PickUp { item: Some(lying) }).unwrap();
        world.run(ana, move |ctx| ctx.destroy_item(&ctx.inventory()[0], Place::Held(ana)));
        old_ids.extend([item, lying]);
        if round % 2 == 0 {
            world.crash(WEST);
        } else {
            world = world.restart(with_kit(""));
            world.log_in(ana);
        }
    }
}

#[test]
fn speech_on_the_step_across_a_border_is_heard_once_after_the_speaker_is_known() {
    for stage in stages(12) {
        let mut world = start(&stage);
        let ana = world.join("Ana", WEST);
        // One sees both tiles, one only the first, and one only the second.
        let places = [("Bo", at(100, 55)), ("Cy", at(60, 50)), ("Di", at(140, 50))];
        let [both, behind, ahead] = places.map(|(name, tile)| world.join(name, tile));
        world.send(ana, say("Adiós"));
        world.send_step(ana, East);
        world.send(ana, say("Hola"));
        world.advance(seconds(2));
        // The harness's clients fail on an event about an entity that they do not know.
        let [bye, hello] = ["Adiós", "Hola"].map(|text| (ana, Event::Said { text: text.into() }));
        for listener in [ana, both] {
            let heard = world.witnessed(listener);
            assert!(
                heard.len() == 2 && heard.contains(&bye) && heard.contains(&hello),
                "{heard:?}"
            );
        }
        assert_eq!(world.witnessed(behind), [bye], "seed {}", stage.seed);
        assert_eq!(world.witnessed(ahead), [hello], "seed {}", stage.seed);
        world.finish();
    }
}

#[test]
fn everyone_agrees_on_a_door_that_moves_as_someone_walks_at_it_across_a_border() {
    for command in [OPEN, CLOSE] {
        let mut outcomes = Vec::new();
        for (stage, millis) in stages(12).zip((0..).step_by(3)) {
            let (mut world, ana, bo) = doorway(stage, "llave=0");
            if command == CLOSE {
                world.command(bo, OPEN).unwrap();
            }
            world.send(bo, &command);
            pause(&mut world, millis);
            let got_in = world.step(ana, North).is_ok();
            world.advance(seconds(1));
            assert_eq!(is_closed(&world, [ana, bo]), command == CLOSE && !got_in);
            assert_eq!(world.sees(bo)[&ana].tile == WEST, got_in);
            outcomes.push(got_in);
            world.finish();
        }
        assert!(outcomes.contains(&true) && outcomes.contains(&false), "{outcomes:?}");
    }
}
