//! Hooks that are undone: each is tried again, or the game is told.

use pampa_rules::{Ctx, Game, Item, Recovery, Refusal, Undone};
use serde::{Deserialize, Serialize};

use crate::*;

/// Holds one stack, and counts the jobs that it has done.
struct Clerk;

#[derive(Clone, Serialize, Deserialize)]
enum Job {
    /// Meets `full` while the clerk holds anything but apples.
    Earn,
    /// Meets `conflict` unless the clerk holds this.
    Spend(EntityId),
    /// Pays an apple to this holder, and comes again in a second.
    Tick(EntityId),
}

#[derive(Default, Serialize, Deserialize)]
struct Notes {
    at_login: Option<Job>,
    gives_up: bool,
    /// Its `undone` asks for what cannot be done.
    fumbles: bool,
    told: Vec<String>,
}

impl Game for Clerk {
    type Command = ();
    type Event = ();
    type Effect = Job;
    type Public = u64;
    type Private = Notes;

    const INVENTORY_STACKS: u32 = 1;

    fn command(&self, _: &mut Ctx<Self>, (): ()) -> Result<(), Refusal> {
        Ok(())
    }

    fn enter(&self, ctx: &mut Ctx<Self>) {
        if let Some(job) = ctx.private_mut().at_login.take() {
            self.timer(ctx, job);
        }
    }

    fn effect(&self, ctx: &mut Ctx<Self>, _: EntityId, job: Job) {
        self.timer(ctx, job);
    }

    fn timer(&self, ctx: &mut Ctx<Self>, job: Job) {
        *ctx.public_mut() += 1;
        let me = Place::Held(ctx.id());
        match job {
            Job::Earn => ctx.create_item(APPLE, 1, me),
            Job::Spend(id) => {
                let coin = Item { id, definition: GOLD, amount: 1, state: String::new() };
                ctx.destroy_item(&coin, me);
            }
            Job::Tick(holder) => {
                ctx.create_item(APPLE, 1, Place::Held(holder));
                ctx.after(seconds(1), job);
            }
        }
    }

    fn undone(&self, ctx: &mut Ctx<Self>, undone: Undone<Job>) -> Recovery {
        let note = format!("{} {} {}", undone.hook.name(), undone.reason.code(), undone.tries);
        ctx.private_mut().told.push(note);
        if ctx.private().fumbles {
            self.timer(ctx, Job::Earn);
        }
        if ctx.private().gives_up { Recovery::GiveUp } else { undone.usual_recovery() }
    }

    fn undelivered(&self, ctx: &mut Ctx<Self>, _: Job) {
        let note = format!("back: {:?}", ctx.bounce().unwrap());
        ctx.private_mut().told.push(note);
    }
}

/// Ana's hands are empty. Bo, on another shard, has a coin in his.
fn office() -> (Harness<Clerk>, EntityId, EntityId) {
    let mut world = stage().creature(SHEEP, at(5, 5)).start(Clerk);
    let (ana, bo) = (world.join("Ana", WEST), world.join("Bo", EAST));
    world.run(bo, move |ctx| ctx.create_item(GOLD, 1, Place::Held(bo)));
    (world, ana, bo)
}

fn empty_hands(world: &mut Harness<Clerk>, who: EntityId) {
    world.run(who, move |ctx| ctx.destroy_item(&ctx.inventory()[0], Place::Held(who)));
}

#[test]
fn a_timer_is_tried_until_it_succeeds_also_after_a_border_and_a_crash() {
    let (mut world, _, bo) = office();
    world.run(bo, |ctx| ctx.after(Duration::ZERO, Job::Earn));
    world.advance(seconds(4));
    assert_eq!(world.private(bo).told, ["timer full 0", "timer full 1", "timer full 2"]);
    world.step(bo, Direction::North).unwrap();
    world.step(bo, Direction::West).unwrap();
    world.crash(WEST);
    empty_hands(&mut world, bo);
    world.advance(seconds(70));
    assert_eq!((world.public(bo), world.holds(bo, APPLE)), (1, 1));
}

#[test]
fn a_game_that_is_told_can_give_a_timer_up() {
    let (mut world, ana, _) = office();
    world.run(ana, |ctx| {
        ctx.private_mut().gives_up = true;
        ctx.after(Duration::ZERO, Job::Spend(EntityId(9999)));
    });
    world.advance(seconds(10));
    assert_eq!((world.public(ana), world.private(ana).told), (0, vec!["timer conflict 0".into()]));
}

#[test]
fn enter_is_tried_until_it_succeeds() {
    let (mut world, _, bo) = office();
    world.run(bo, |ctx| ctx.private_mut().at_login = Some(Job::Earn));
    for _ in 0..2 {
        world.log_out(bo);
        world.log_in(bo);
    }
    assert_eq!(world.private(bo).told, ["enter full 0", "enter full 0"]);
    empty_hands(&mut world, bo);
    world.advance(seconds(10));
    assert_eq!((world.public(bo), world.holds(bo, APPLE)), (1, 1));
}

#[test]
fn an_effect_is_tried_three_times_and_then_sent_back() {
    for (job, reason) in [(Job::Earn, "full"), (Job::Spend(EntityId(9999)), "conflict")] {
        let (mut world, ana, bo) = office();
        world.run(ana, move |ctx| ctx.send(bo, job.clone()));
        world.advance(seconds(20));
        let tries = [0, 1, 2].map(|tries| format!("effect {reason} {tries}"));
        assert_eq!((world.public(bo), world.private(bo).told), (0, tries.into()));
        assert_eq!(world.private(ana).told, ["back: Undone"]);
    }
}

#[test]
fn an_effect_that_succeeds_at_a_later_try_is_not_sent_back() {
    let (mut world, ana, bo) = office();
    world.run(ana, move |ctx| ctx.send(bo, Job::Earn));
    empty_hands(&mut world, bo);
    world.advance(seconds(20));
    assert_eq!((world.holds(bo, APPLE), world.private(bo).told.len()), (1, 1));
    assert!(world.private(ana).told.is_empty());
}

#[test]
fn an_effect_that_was_sent_back_is_not_tried_again_after_a_crash() {
    for fumbles in [false, true] {
        let (mut world, ana, bo) = office();
        world.run(bo, move |ctx| ctx.private_mut().fumbles = fumbles);
        world.run(ana, move |ctx| ctx.send(bo, Job::Earn));
        // The row now has the effect, waiting for its next try.
        world.run(bo, |ctx| ctx.save());
        world.wait_until("its return", |world| !world.private(ana).told.is_empty());
        world.crash(EAST);
        empty_hands(&mut world, bo);
        world.advance(seconds(20));
        assert_eq!((world.holds(bo, APPLE), world.private(ana).told.len()), (0, 1), "{fumbles}");
    }
}

#[test]
fn a_world_clock_goes_on_after_a_tick_that_failed() {
    let (mut world, _, bo) = office();
    let clock = world.find(Kind::Creature, SHEEP);
    world.run(clock, move |ctx| ctx.after(seconds(1), Job::Tick(bo)));
    world.advance(seconds(20));
    assert_eq!(world.public(clock), 0);
    empty_hands(&mut world, bo);
    world.wait_until("ten ticks", |world| world.public(clock) == 10);
    world.advance(Duration::from_millis(700));
    assert_eq!(world.holds(bo, APPLE), 10);
}

#[test]
fn an_effect_reaches_one_that_its_hook_has_just_spawned() {
    let (mut world, ana, _) = office();
    for tile in [at(95, 50), at(105, 50), at(190, 190)] {
        let born = world.run(ana, move |ctx| {
            let born = ctx.spawn(Kind::Creature, WOLF, tile);
            ctx.send(born, Job::Earn);
            born
        });
        world.advance(seconds(1));
        assert_eq!((world.tile(born), world.public(born)), (tile, 1));
    }
    assert!(world.private(ana).told.is_empty());
}

#[test]
fn a_script_of_a_test_is_run_once_even_if_it_is_undone() {
    let (mut world, ana, bo) = office();
    world.run(bo, move |ctx| ctx.create_item(APPLE, 1, Place::Held(bo)));
    world.run(ana, |ctx| *ctx.public_mut() += 1);
    world.advance(seconds(10));
    assert_eq!((world.public(ana), world.public(bo)), (1, 0));
    assert!(world.private(bo).told.is_empty());
}
