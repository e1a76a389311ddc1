use pampa_rules::{Item, Kind, Place};

use crate::*;

#[test]
fn a_bank_holds_five_stacks_through_a_crash_and_pays_out_anywhere() {
    let (mut world, ana, bo) = neighbours(&stage());
    let answers = [0; 6].map(|_| {
        let sword = conjure(&mut world, ana, SWORD, 1);
        world.command(ana, Command::Deposit(sword))
    });
    assert_eq!(answers[4..], [Ok(()), refused("full")]);
    assert_eq!((world.holds(ana, SWORD), world.contents(&format!("bank/{ana}")).len()), (1, 5));
    assert_eq!(world.command(bo, Command::Withdraw), refused("empty"));

    world.crash(WEST);
    world.command(ana, Command::Teleport(STAIRS)).unwrap();
    world.command(ana, Command::Withdraw).unwrap();
    assert_eq!((world.holds(ana, SWORD), world.contents(&format!("bank/{ana}")).len()), (6, 0));
    world.finish();
}

#[test]
fn a_chest_that_two_empty_at_once_gives_each_thing_once() {
    let mut winners = Vec::new();
    for stage in stages() {
        let (mut world, ana, bo) = neighbours(&stage);
        world.command(ana, Command::Fill { chest: "old".into() }).unwrap();
        let tickets = [ana, bo].map(|id| world.send(id, Command::Loot { chest: "old".into() }));
        let answers = tickets.map(|ticket| world.answer(ticket));
        world.settle();
        let held = [ana, bo].map(|id| (world.holds(id, GOLD), world.holds(id, SWORD)));
        assert_eq!(held, answers.clone().map(|it| if it.is_ok() { (100, 1) } else { (0, 0) }));
        assert_ne!(answers[0].is_ok(), answers[1].is_ok());
        winners.push(answers[0].is_ok());
    }
    assert!(winners.contains(&true) && winners.contains(&false), "it was no race");
}

#[test]
fn a_sword_wears_out_and_keeps_its_id_meanwhile() {
    let (mut world, ana, _) = neighbours(&stage());
    let sword = conjure(&mut world, ana, SWORD, 1);
    for swings in 1..3 {
        world.command(ana, Command::Swing).unwrap();
        world.crash(WEST);
        let held = &world.inventory(ana)[0];
        assert_eq!((held.id, held.data()), (sword, Some(swings)));
    }
    world.command(ana, Command::Swing).unwrap();
    assert_eq!((world.told(ana), world.holds(ana, SWORD)), (vec![Event::Broke], 0));
}

#[test]
fn a_corpse_decays_on_time_through_a_crash() {
    let mut stage = stage();
    stage.creature(RAT, at(101, 51));
    let (mut world, ana, _) = neighbours(&stage);
    world.command(ana, Command::Slay(world.find(Kind::Creature, RAT))).unwrap();
    let (died, corpse) = (world.now(), world.find(Kind::Item, CORPSE));
    world.advance(seconds(10));
    world.crash(EAST);
    assert!(world.sees(ana).contains_key(&corpse));
    world.wait_until("the decay", |it| !it.sees(ana).contains_key(&corpse));
    assert!((19..22).contains(&(world.now() - died).as_secs()));
    assert_eq!(world.restart(Showcase).lying(CORPSE), 0);
}

#[test]
fn a_stack_expires_wherever_it_is() {
    let (mut world, ana, bo) = neighbours(&stage());
    let wood = |world: &mut World, holder| {
        world.run(holder, move |ctx| {
            ctx.create_item_for(&Item::new(WOOD, 2), seconds(10), Place::Held(holder));
        });
        world.inventory(holder)[0].id
    };
    let banked = wood(&mut world, ana);
    world.command(ana, Command::Deposit(banked)).unwrap();
    wood(&mut world, ana);
    conjure(&mut world, ana, WOOD, 1);
    wood(&mut world, bo);
    world.log_out(bo);
    assert_eq!(world.holds(ana, WOOD), 3);

    world.advance(seconds(12));
    world.log_in(bo);
    assert_eq!([ana, bo].map(|id| world.holds(id, WOOD)), [1, 0]);
    assert_eq!(world.command(ana, Command::Withdraw), refused("empty"));
}
