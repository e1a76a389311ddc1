use pampa_rules::{Direction::East, Kind};

use crate::*;

#[test]
fn a_pet_knows_its_owner_at_once_and_follows_over_borders_planes_and_crashes() {
    let mut world = stage().start(Showcase);
    let ana = world.join("Ana", at(95, 50));
    world.command(ana, Command::Summon).unwrap();
    let dog = world.find(Kind::Creature, DOG);
    assert_eq!(world.witnessed(ana), [(dog, Event::Greets(ana))]);
    let heels = |world: &mut World| {
        world.wait_until("the dog", |it| {
            it.sees(ana).contains_key(&dog) && it.tile(dog).distance(it.tile(ana)) <= 2
        });
    };

    (0..12).for_each(|_| world.step(ana, East).unwrap());
    heels(&mut world);
    assert_eq!(world.comings_and_goings(ana, dog), (1, 0));
    for command in [
        Command::Teleport(STAIRS),
        Command::Descend { party: "red".into(), to: STAIRS },
        Command::Teleport(QUARTERS[3]),
    ] {
        let plane = world.tile(ana).plane;
        world.command(ana, command).unwrap();
        assert_ne!(world.tile(ana).plane, plane);
        heels(&mut world);
    }
    world.wait_until("the copy to close", |it| it.instances() == 0);
    crash_all(&mut world);
    (0..5).for_each(|_| _ = world.step(ana, East));
    heels(&mut world);
    assert_eq!((world.all(Kind::Creature), world.private(dog).owner), (vec![dog], Some(ana)));
    world.finish();
}
