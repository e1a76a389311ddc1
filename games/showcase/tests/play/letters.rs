use serde_json::json;

use crate::*;

fn mail(to: &str, item: Option<EntityId>) -> Command {
    Command::Mail { to: to.into(), text: "for you".into(), item }
}

#[test]
fn mail_with_an_item_waits_for_someone_who_is_offline() {
    let (mut world, ana, bo) = neighbours(&stage());
    world.log_out(bo);
    let sword = conjure(&mut world, ana, SWORD, 1);
    assert_eq!(world.command(ana, mail("Nobody", Some(sword))), refused("conflict"));
    world.command(ana, mail("bo", Some(sword))).unwrap();
    assert_eq!(world.holds(ana, SWORD), 0);

    let mut world = world.restart(Showcase);
    world.log_in(bo);
    assert_eq!(
        (world.told(bo), world.inventory(bo)[0].id),
        (vec![Event::Mail("for you".into())], sword)
    );
    world.crash(EAST);
    world.log_in(bo);
    assert_eq!((world.private(bo).letters, world.holds(bo, SWORD)), (1, 1));
    world.finish();
}

#[test]
fn a_letter_past_the_limit_is_refused_and_the_rest_arrive_in_order() {
    let (mut world, ana, bo) = neighbours(&stage());
    world.log_out(bo);
    let writers =
        Vec::from_iter((0..10).map(|n| world.join(&format!("Writer{n}"), at(10 + n, 10))));
    for (hundreds, &writer) in writers.iter().enumerate() {
        world.run(writer, move |ctx| {
            for number in hundreds * 100..(hundreds + 1) * 100 {
                ctx.post(bo, Effect::Mail { text: number.to_string(), parcel: None });
            }
        });
        // One character takes only its share.
        assert_eq!(world.command(writer, mail("Bo", None)), refused("full"));
    }
    assert_eq!(world.command(ana, mail("Bo", None)), refused("full"));
    world.log_in(bo);
    world.advance(seconds(20));
    assert!(world.told(bo).into_iter().eq((0..1000).map(|it| Event::Mail(it.to_string()))));
    world.command(ana, mail("Bo", None)).unwrap();
}

#[test]
fn an_auction_pays_once_whenever_its_shards_crash() {
    for (turn, stage) in (0..).zip(stages()) {
        let (mut world, ana, bo) = neighbours(&stage);
        let cy = world.join("Cy", STAIRS);
        [bo, cy].into_iter().for_each(|id| _ = conjure(&mut world, id, GOLD, 50));
        let lot = conjure(&mut world, ana, SWORD, 1);
        let ticket = world.send(ana, Command::Sell { item: lot, seconds: 5 });
        world.answer(ticket).unwrap();
        let hammer = world.now() + seconds(5);
        world.command(bo, Command::Bid { lot, gold: 10 }).unwrap();
        world.command(cy, Command::Bid { lot, gold: 30 }).unwrap();

        // From before the hammer falls until all is paid.
        world.advance(hammer - world.now() + Duration::from_millis(15 * turn));
        world.crash(world.tile(world.actor("auction").unwrap()));
        crash_all(&mut world);
        world.advance(seconds(5));
        let held = [ana, bo, cy].map(|id| (world.holds(id, GOLD), world.holds(id, SWORD)));
        assert_eq!(held, [(30, 0), (50, 0), (20, 1)]);
        assert_eq!([ana, bo, cy].map(|id| world.private(id).letters), [1; 3]);
        let sent = Vec::from_iter(world.webhooks().into_iter().map(|it| it["data"].clone()));
        assert_eq!(sent, [json!({"lot": lot, "gold": 30})]);
        world.finish();
    }
}

#[test]
fn letters_that_cannot_be_handled_keep_no_other_waiting() {
    let (mut world, ana, bo) = neighbours(&stage());
    world.run(bo, move |ctx| {
        (0..30).for_each(|_| ctx.create_item(SWORD, 1, pampa_rules::Place::Held(bo)))
    });
    for _ in 0..70 {
        let sword = conjure(&mut world, ana, SWORD, 1);
        world.command(ana, mail("Bo", Some(sword))).unwrap();
    }
    world.command(ana, mail("Bo", None)).unwrap();
    assert_eq!((world.private(bo).letters, world.holds(bo, SWORD)), (1, 30));
}
