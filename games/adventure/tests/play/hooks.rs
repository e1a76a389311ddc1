//! What the rules API promises to any game.

use pampa_rules::{Ctx, Direction::*, Game, Refusal};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::*;

/// Counts the effects and timers that reach it. From version 2 it counts in tens.
struct Tally<const VERSION: u32>;

#[derive(Serialize, Deserialize)]
enum Order {
    Count,
    CountAndPanic,
    CountAndRefuse,
    Ping(EntityId),
    Alarm(Duration),
    Join(String),
    Hop,
}

impl<const VERSION: u32> Game for Tally<VERSION> {
    type Command = Order;
    type Event = String;
    type Effect = ();
    type Public = u32;
    type Private = ();

    const STATE_VERSION: u32 = VERSION;

    fn migrate(&self, from: u32, public: &mut Value, _: &mut Value) -> Result<(), String> {
        *public = json!(public.as_u64().filter(|_| from == 1).ok_or("no way")? * 10);
        Ok(())
    }

    fn command(&self, ctx: &mut Ctx<Self>, order: Order) -> Result<(), Refusal> {
        match order {
            Order::Count => *ctx.public_mut() += 1,
            Order::CountAndPanic | Order::CountAndRefuse => {
                *ctx.public_mut() += 1;
                ctx.create_item(GOLD, 1, Place::Held(ctx.id()));
                ctx.broadcast("counted".into());
                assert!(matches!(order, Order::CountAndRefuse), "a bug in the game");
                return Err("no".into());
            }
            Order::Ping(other) => ctx.send(other, ()),
            Order::Alarm(delay) => ctx.after(delay, ()),
            Order::Join(guild) => {
                let mut members: Vec<String> = ctx.record(&guild).unwrap_or_default();
                members.push(ctx.name().into());
                ctx.set_record(&guild, &members);
                ctx.tell(members.len().to_string());
            }
            Order::Hop => ctx.teleport(at(199 - ctx.tile().x, 50)),
        }
        Ok(())
    }

    fn effect(&self, ctx: &mut Ctx<Self>, _: EntityId, (): ()) {
        *ctx.public_mut() += 1;
    }

    fn timer(&self, ctx: &mut Ctx<Self>, (): ()) {
        *ctx.public_mut() += 1;
    }

    fn undelivered(&self, ctx: &mut Ctx<Self>, (): ()) {
        ctx.tell("undelivered".into());
    }
}

#[test]
fn a_panic_or_a_refusal_costs_one_command_and_leaves_no_trace() {
    let mut stage = stage();
    stage.allows_panics = true;
    let mut world = stage.start(Tally::<1>);
    let ana = world.join("Ana", WEST);
    let orders = [Order::Count, Order::CountAndPanic, Order::CountAndRefuse, Order::Count];
    let answers = orders.map(|order| world.send(ana, order)).map(|ticket| world.answer(ticket));
    assert_eq!(answers, [Ok(()), refused("failed"), refused("no"), Ok(())]);
    world.settle();
    assert_eq!((world.public(ana), world.holds(ana, GOLD), world.told(ana)), (2, 0, vec![]));
}

#[test]
fn state_is_migrated_once_and_kept_when_it_cannot_be() {
    let mut world = stage().creature(SHEEP, EAST).start(Tally::<1>);
    let (ana, sheep) = (world.join("Ana", WEST), world.find(Kind::Creature, SHEEP));
    world.command(ana, Order::Count).unwrap();
    world.command(ana, Order::Ping(sheep)).unwrap();

    let mut world = world.restart(Tally::<2>);
    world.log_in(ana);
    world.step(ana, North).unwrap();
    world.step(ana, East).unwrap();
    assert_eq!((world.public(ana), world.public(sheep)), (10, 10));

    let world = world.restart(Tally::<3>);
    assert!(world.entity(sheep).is_none());
    let world = world.restart(Tally::<1>);
    assert!(world.entity(sheep).is_none());
    let mut world = world.restart(Tally::<2>);
    world.log_in(ana);
    assert_eq!((world.public(ana), world.public(sheep)), (10, 10));
}

#[test]
fn timers_fire_once_and_on_time_across_handoffs() {
    let mut stage = stage();
    stage.lag = Duration::from_millis(20);
    let mut world = stage.start(Tally::<1>);
    let ana = world.join("Ana", WEST);
    let start = world.now();
    // They fall due before, during and after the handoffs.
    for tenth in 1..=50 {
        world.send(ana, Order::Alarm(Duration::from_millis(100 * tenth)));
    }
    world.advance(Duration::from_millis(100));
    for direction in [East, West].repeat(5) {
        let step = world.send_step(ana, direction);
        world.answer(step).unwrap();
    }
    world.wait_until("the last timer", |world| world.public(ana) >= 50);
    let late = (world.now() - start).as_millis();
    assert!((5000..5600).contains(&late), "{late}");
    world.advance(seconds(10));
    assert_eq!(world.public(ana), 50);
}

#[test]
fn a_record_written_from_four_shards_at_once_loses_nothing() {
    let mut world = stage().start(Tally::<1>);
    let corners = [("Ana", 5, 5), ("Bo", 195, 5), ("Cy", 5, 195), ("Di", 195, 195)];
    let players = corners.map(|(name, x, y)| world.join(name, at(x, y)));
    for round in 1..=5 {
        let sent = players.map(|player| world.send(player, Order::Join("guild".into())));
        assert_eq!(
            sent.map(|ticket| world.answer(ticket)),
            [Ok(()), Ok(()), Ok(()), Ok(())],
            "{round}"
        );
    }
    world.settle();
    let mut places: Vec<u32> =
        players.iter().flat_map(|&it| world.told(it)).map(|place| place.parse().unwrap()).collect();
    places.sort();
    assert_eq!(places, (1..=20).collect::<Vec<_>>());

    let mut world = world.restart(Tally::<1>);
    world.log_in(players[0]);
    let members = world.run(players[0], |ctx| ctx.record::<Vec<String>>("guild"));
    assert_eq!(members.unwrap().len(), 20);
}

#[test]
fn an_effect_arrives_once_while_its_target_crosses_the_border() {
    for seed in 0..5 {
        let mut stage = stage();
        (stage.seed, stage.lag) = (seed, Duration::from_millis(20));
        let mut world = stage.start(Tally::<1>);
        let ana = world.join("Ana", WEST);
        let others = [("Bo", at(98, 55)), ("Cy", at(101, 55)), ("Di", at(190, 190))];
        let others = others.map(|(name, tile)| world.join(name, tile));
        for direction in [East, West].repeat(3) {
            world.send_step(ana, direction);
            world.send(ana, Order::Hop);
            world.send(ana, Order::Hop);
            for _ in 0..20 {
                others.iter().for_each(|&other| _ = world.send(other, Order::Ping(ana)));
                world.advance(Duration::from_millis(20));
            }
        }
        world.advance(seconds(2));
        assert_eq!(world.public(ana), 6 * 20 * 3, "seed {seed}");
    }
}

#[test]
fn an_effect_for_one_who_has_left_comes_back() {
    let mut world = stage().start(Tally::<1>);
    let (ana, bo) = (world.join("Ana", WEST), world.join("Bo", EAST));
    world.log_out(bo);
    world.command(ana, Order::Ping(bo)).unwrap();
    assert_eq!(world.told(ana), ["undelivered"]);
}

#[test]
fn a_spawn_appears_on_another_shard_and_outlives_it() {
    let mut world = stage().start(Tally::<1>);
    let (ana, far) = (world.join("Ana", WEST), at(190, 190));
    let sheep = world.run(ana, move |ctx| ctx.spawn(Kind::Creature, SHEEP, far));
    assert_eq!(world.tile(sheep), far);
    world.crash(far);
    assert_eq!(world.all(Kind::Creature), [sheep]);
}

#[test]
#[should_panic(expected = "a hook of the game panicked")]
fn a_panic_fails_a_test_that_has_not_allowed_it() {
    let mut world = stage().start(Tally::<1>);
    let ana = world.join("Ana", WEST);
    _ = world.command(ana, Order::CountAndPanic);
}
