use pampa_game::{Effect, TradeResult, TradeStep};

use crate::*;

/// Ana offers 4 of her 10 gold across a border, and Bo his sword. Nobody has accepted.
fn haggle(stage: &Stage) -> (World, [EntityId; 2]) {
    let (mut world, ana, bo) = neighbours(stage);
    let (gold, sword) = (grant(&mut world, ana, GOLD, 10), grant(&mut world, bo, SWORD, 1));
    world.command(ana, Command::Trade { target: bo }).unwrap();
    assert_eq!(heard(&mut world, bo), [json!({"type": "trade_asked", "from": ana, "name": "Ana"})]);
    world.command(bo, Command::Trade { target: ana }).unwrap();
    world.command(ana, Command::Offer { item: gold, amount: Some(4) }).unwrap();
    world.command(bo, Command::Offer { item: sword, amount: None }).unwrap();
    (world, [ana, bo])
}

fn acceptance(world: &World, player: EntityId) -> Command {
    Command::Accept { revision: world.private(player).trade.unwrap().revision }
}

fn accept(world: &mut World, player: EntityId) {
    world.command(player, acceptance(world, player)).unwrap();
}

/// Every result that each was told.
fn results(world: &mut World, pair: [EntityId; 2]) -> [Vec<String>; 2] {
    let result = |event: &Value| Some(event["result"].as_str()?.to_owned());
    pair.map(|it| heard(world, it).iter().filter_map(result).collect())
}

/// Panics unless all of the items have moved, or none.
fn is_done(world: &World, [ana, bo]: [EntityId; 2]) -> bool {
    let held =
        [(ana, GOLD), (ana, SWORD), (bo, GOLD), (bo, SWORD)].map(|(who, it)| world.holds(who, it));
    assert!(held == [10, 0, 0, 1] || held == [6, 1, 4, 0], "{held:?}");
    held[0] == 6
}

#[test]
fn items_move_when_both_have_accepted_in_either_order() {
    for first in 0..2 {
        let (mut world, pair) = haggle(&stage());
        accept(&mut world, pair[first]);
        world.command(pair[1], Command::Refresh).unwrap();
        let shown = last(&mut world, pair[1], "trade");
        assert_eq!((&shown["name"], &shown["theirs"][0]["amount"]), (&json!("Ana"), &json!(4)));
        assert_eq!([&shown["they_accepted"], &shown["accepted"]], [first == 0, first == 1]);
        assert!(!is_done(&world, pair));
        accept(&mut world, pair[1 - first]);
        world.advance(seconds(20));
        assert!(is_done(&world, pair));
        assert_eq!(results(&mut world, pair), [["done"], ["done"]]);
    }
}

#[test]
fn the_partner_sees_an_items_data() {
    let (mut world, [ana, bo]) = haggle(&stage());
    let sword = world.inventory(bo)[0].clone();
    let item = sword.id;
    world.run(bo, move |ctx| ctx.set_item_data(&sword, Place::Held(bo), &json!({"wear": 9})));
    world.command(bo, Command::Offer { item, amount: None }).unwrap();
    let shown = last(&mut world, ana, "trade");
    assert_eq!(shown["theirs"][0]["data"], json!({"wear": 9}));
    assert_eq!(shown["mine"][0].get("data"), None);
}

#[test]
fn two_full_inventories_can_swap() {
    let (mut world, pair @ [ana, bo]) = haggle(&stage());
    let item = world.inventory(ana)[0].id;
    world.command(ana, Command::Offer { item, amount: None }).unwrap();
    pair.into_iter().for_each(|it| clutter(&mut world, it, 29));
    pair.into_iter().for_each(|it| accept(&mut world, it));
    assert_eq!((world.holds(ana, SWORD), world.holds(bo, GOLD)), (1, 10));
}

#[test]
fn a_change_withdraws_both_acceptances() {
    let (mut world, pair @ [ana, bo]) = haggle(&stage());
    let (stale, item) = (acceptance(&world, ana), world.inventory(bo)[0].id);
    accept(&mut world, ana);
    world.command(bo, Command::Offer { item, amount: Some(0) }).unwrap();
    accept(&mut world, bo);
    assert_eq!(world.command(ana, stale), refused("changed"));
    assert!(!is_done(&world, pair));
    assert_eq!(world.command(ana, Command::Offer { item, amount: None }), refused("no_item"));
    assert_eq!(world.command(ana, Command::Trade { target: bo }), refused("busy"));

    clutter(&mut world, bo, 8);
    let mut offers = world
        .inventory(bo)
        .into_iter()
        .map(|it| world.command(bo, Command::Offer { item: it.id, amount: None }));
    assert_eq!(offers.position(|answer| answer == refused("too_many")), Some(8));
}

#[test]
fn a_trade_of_what_is_gone_fails_for_both_and_is_not_tried_again() {
    let (mut world, pair @ [_, bo]) = haggle(&stage());
    world.command(bo, Command::Drop { item: world.inventory(bo)[0].id, amount: None }).unwrap();
    pair.into_iter().for_each(|it| accept(&mut world, it));
    world.command(bo, Command::PickUp { item: None }).unwrap();
    world.advance(seconds(20));
    assert!(!is_done(&world, pair));
    assert_eq!(results(&mut world, pair), [["failed"], ["failed"]]);
}

#[test]
fn a_logout_a_death_and_an_absent_partner_each_cancel() {
    let endings: [fn(&mut World, [EntityId; 2]); 3] = [
        |world, [_, bo]| world.log_out(bo),
        |world, [ana, bo]| slay(world, ana, bo),
        |world, [ana, bo]| {
            world.run(bo, |ctx| ctx.private_mut().trade = None);
            world.log_out(bo);
            accept(world, ana);
        },
    ];
    for ending in endings {
        let (mut world, pair @ [ana, _]) = haggle(&stage());
        ending(&mut world, pair);
        world.advance(seconds(1));
        assert_eq!(last(&mut world, ana, "trade_ended")["result"], "cancelled");
        assert_eq!(world.command(ana, Command::Accept { revision: 0 }), refused("no_trade"));
    }
}

#[test]
fn a_crash_does_not_bring_back_a_withdrawn_acceptance() {
    let (mut world, pair @ [ana, bo]) = haggle(&stage());
    accept(&mut world, ana);
    world.advance(seconds(30));
    let trade = *world.private(ana).trade.unwrap();
    world.command(ana, Command::CancelTrade).unwrap();
    world.crash(WEST);
    let seal = TradeStep::Seal { mine: trade.theirs, theirs: trade.mine };
    world.run(bo, move |ctx| ctx.send(ana, Effect::Trade { id: trade.id, step: seal.clone() }));
    assert!(!is_done(&world, pair));
}

#[test]
fn an_offer_that_was_lost_is_shown_before_it_counts() {
    let (mut world, pair @ [ana, bo]) = haggle(&stage());
    world.run(bo, |ctx| ctx.private_mut().trade.as_mut().unwrap().mine.clear());
    pair.into_iter().for_each(|it| accept(&mut world, it));
    let shown = last(&mut world, ana, "trade");
    assert_eq!((&shown["theirs"], &shown["accepted"]), (&json!([]), &json!(false)));
    assert!(!is_done(&world, pair));
}

#[test]
fn effects_of_another_trade_or_from_a_stranger_change_nothing() {
    let (mut world, [ana, bo]) = haggle(&stage());
    let cy = world.join("Cy", at(5, 5));
    accept(&mut world, ana);
    let trade = *world.private(ana).trade.unwrap();
    let seal = TradeStep::Seal { mine: trade.theirs.clone(), theirs: trade.mine.clone() };
    for (from, id) in [(bo, trade.id ^ 1), (cy, trade.id)] {
        for step in [seal.clone(), TradeStep::End(TradeResult::Done)] {
            world.run(from, move |ctx| ctx.send(ana, Effect::Trade { id, step: step.clone() }));
        }
    }
    assert_eq!(world.private(ana).trade, Some(trade.into()));
}

#[test]
fn two_who_ask_at_once_get_one_trade() {
    for stage in stages(5) {
        let (mut world, ana, bo) = neighbours(&stage);
        world.send(ana, Command::Trade { target: bo });
        world.send(bo, Command::Trade { target: ana });
        world.advance(seconds(1));
        assert_eq!(world.private(ana).trade.unwrap().id, world.private(bo).trade.unwrap().id);
    }
}

#[test]
fn a_muted_player_can_only_agree_and_hidden_staff_are_nobody() {
    let (mut world, ana, bo) = neighbours(&stage());
    let gil = world.join_as("Gil", WEST.offset(0, 1), "staff");
    world.command(gil, Command::Hide { on: true }).unwrap();
    assert_eq!(world.command(gil, Command::Trade { target: ana }), refused("hidden"));
    assert_eq!(world.command(ana, Command::Trade { target: gil }), refused("nobody"));
    mute(&mut world, bo);
    assert_eq!(world.command(bo, Command::Trade { target: ana }), refused("muted"));
    world.command(ana, Command::Trade { target: bo }).unwrap();
    world.command(bo, Command::Trade { target: ana }).unwrap();
    assert!(world.private(ana).trade.is_some());
}

/// The second acceptance is interrupted, by each side and at each moment in turn.
fn accept_and(interrupt: impl Fn(&mut World, EntityId)) {
    let mut outcomes = Vec::new();
    for (stage, n) in stages(48).zip(0..) {
        let (mut world, pair) = haggle(&stage);
        accept(&mut world, pair[n % 2]);
        world.send(pair[1 - n % 2], acceptance(&world, pair[1 - n % 2]));
        pause(&mut world, n as u64 / 4 * 6);
        interrupt(&mut world, pair[n / 2 % 2]);
        world.advance(seconds(15));
        pair.into_iter().for_each(|it| world.command(it, Command::CancelTrade).unwrap());
        let is_done = is_done(&world, pair);
        for told in results(&mut world, pair) {
            assert!(told.iter().all(|it| (it == "done") == is_done), "{n}: {is_done}, {told:?}");
        }
        assert_eq!(pair.map(|it| world.private(it).trade), [None, None], "{n}");
        outcomes.push(is_done);
        world.finish();
    }
    assert!(outcomes.contains(&true) && outcomes.contains(&false), "{outcomes:?}");
}

#[test]
fn a_crash_leaves_all_or_nothing_and_nobody_is_told_otherwise() {
    accept_and(|world, player| world.crash(world.tile(player)));
}

#[test]
fn nobody_is_told_that_a_trade_is_cancelled_if_its_items_move() {
    accept_and(|world, player| _ = world.send(player, Command::CancelTrade));
}
