//! Conversations, shops and bankers.

use pampa_rules::Direction::*;

use crate::*;

const MERCHANT: u32 = 10;
const BANKER: u32 = 11;
const GEM: u32 = 20;
const CROWN: u32 = 21;
const BUY: usize = 0;
const SELL: usize = 1;

/// Ana stands across a border from a creature.
fn visit(creature: u32) -> (World, EntityId) {
    let mut stage = stage();
    stage
        .define_object(GOLD, "objtype=5, valor=9")
        .define_object(GEM, "name=Gem, valor=10")
        .define_object(CROWN, "name=Crown, valor=90000000")
        .define_creature(
            MERCHANT,
            "comercia=1, desc=Hello, desc_es=Hola, obj1=20-1 'Gem, obj2=1-5, obj3=5-1, obj4=999-1",
        )
        .define_creature(BANKER, "npctype=4, desc=Welcome");
    let mut world = start(stage.creature(creature, EAST));
    let ana = world.join("Ana", WEST);
    (world, ana)
}

fn talk(world: &mut World, ana: EntityId) -> Value {
    world.command(ana, json!({"type": "talk"})).unwrap();
    last(world, ana, "menu")
}

fn choice(menu: &Value, option: usize, amount: u32) -> Value {
    json!({"type": "choose", "menu": menu["id"], "option": option, "amount": amount})
}

fn page(world: &mut World, ana: EntityId, option: usize) -> Value {
    let greeting = talk(world, ana);
    world.command(ana, choice(&greeting, option, 1)).unwrap();
    last(world, ana, "menu")
}

fn walk(world: &mut World, ana: EntityId, steps: u32) {
    (0..steps).for_each(|_| world.step(ana, West).unwrap());
    world.advance(seconds(1));
}

#[test]
fn a_merchant_greets_in_two_languages_and_says_goodbye() {
    let (mut world, ana) = visit(MERCHANT);
    let menu = talk(&mut world, ana);
    let label = |en, es| json!({"label": {"en": en, "es": es}});
    let options = [label("Buy", "Comprar"), label("Sell", "Vender"), label("Goodbye", "Adiós")];
    let text = json!({"en": "Hello", "es": "Hola"});
    assert_eq!(
        menu,
        json!({"type": "menu", "id": menu["id"], "creature": MERCHANT, "text": text, "options": options})
    );
    assert_eq!(world.command(ana, choice(&menu, 3, 1)), refused("no_option"));
    world.command(ana, Command::Refresh).unwrap();
    assert_eq!(last(&mut world, ana, "menu"), menu);
    world.command(ana, choice(&menu, 2, 1)).unwrap();
    assert_eq!(heard(&mut world, ana), [json!({"type": "menu_closed"})]);
    assert_eq!(world.command(ana, choice(&menu, 0, 1)), refused("no_menu"));
    assert_eq!(world.private(ana).menu, None);
}

#[test]
fn only_what_has_a_price_is_sold_and_one_choice_buys_once() {
    let (mut world, ana) = visit(MERCHANT);
    grant(&mut world, ana, GOLD, 45);
    let stock = page(&mut world, ana, BUY);
    assert_eq!(stock["options"][0], json!({"definition": GEM, "price": 10, "asks": "amount"}));
    assert_eq!(stock["options"][1]["label"]["en"], "Back");
    // The last would cost 4 if the total wrapped round.
    for (amount, reason) in [(0, "bad_amount"), (5, "too_poor"), (429_496_730, "too_poor")] {
        assert_eq!(world.command(ana, choice(&stock, 0, amount)), refused(reason));
    }
    let twice = [(); 2].map(|()| world.send(ana, choice(&stock, 0, 2)));
    assert_eq!(twice.map(|it| world.answer(it)), [Ok(()), refused("no_menu")]);
    world.settle();
    let bought = json!({"type": "bought", "definition": GEM, "amount": 2, "price": 20});
    assert_eq!(last(&mut world, ana, "bought"), bought);
    assert_eq!([GOLD, GEM].map(|it| world.holds(ana, it)), [25, 2]);
}

#[test]
fn a_purchase_with_no_room_costs_nothing_and_leaves_the_menu_open() {
    let (mut world, ana) = visit(MERCHANT);
    grant(&mut world, ana, GOLD, 20);
    clutter(&mut world, ana, 29);
    let stock = page(&mut world, ana, BUY);
    assert_eq!(world.command(ana, choice(&stock, 0, 1)), refused("full"));
    world.command(ana, choice(&stock, 0, 2)).unwrap();
    assert_eq!([GOLD, GEM].map(|it| world.holds(ana, it)), [0, 2]);
}

#[test]
fn selling_pays_a_third_and_lists_what_is_left() {
    let (mut world, ana) = visit(MERCHANT);
    for object in [APPLE, GOLD, GEM] {
        grant(&mut world, ana, object, 5);
    }
    let bids = page(&mut world, ana, SELL);
    let bid = |amount| json!({"definition": GEM, "amount": amount, "price": 3, "asks": "amount"});
    assert_eq!(bids["options"], json!([bid(5), {"label": {"en": "Back", "es": "Volver"}}]));
    assert_eq!(world.command(ana, choice(&bids, 0, 6)), refused("bad_amount"));
    world.command(ana, choice(&bids, 0, 2)).unwrap();
    assert_eq!(last(&mut world, ana, "menu")["options"][0], bid(3));
    assert_eq!([GOLD, GEM].map(|it| world.holds(ana, it)), [11, 3]);
}

#[test]
fn a_sale_for_more_than_a_stack_holds_is_refused() {
    let (mut world, ana) = visit(MERCHANT);
    grant(&mut world, ana, CROWN, 1000);
    let bids = page(&mut world, ana, SELL);
    assert_eq!(world.command(ana, choice(&bids, 0, 1000)), refused("bad_amount"));
}

#[test]
fn a_menu_closes_five_steps_from_where_the_conversation_began() {
    let (mut world, ana) = visit(MERCHANT);
    let menu = talk(&mut world, ana);
    walk(&mut world, ana, 4);
    world.command(ana, choice(&menu, BUY, 1)).unwrap();
    walk(&mut world, ana, 1);
    assert_eq!(heard(&mut world, ana).pop(), Some(json!({"type": "menu_closed"})));
    let target = Some(world.find(Kind::Creature, MERCHANT));
    assert_eq!(world.command(ana, Command::Talk { target }), refused("too_far"));
    assert_eq!(world.command(ana, Command::Talk { target: None }), refused("nobody"));
}

#[test]
fn death_closes_a_menu() {
    let (mut world, ana) = visit(MERCHANT);
    let bo = world.join("Bo", WEST.toward(North));
    world.turn(bo, South);
    talk(&mut world, ana);
    slay(&mut world, bo, ana);
    world.command(ana, Command::Refresh).unwrap();
    assert_eq!(heard(&mut world, ana), [json!({"type": "menu_closed"})]);
}

#[test]
fn a_banker_opens_the_bank_outside_a_safe_zone() {
    let (mut world, ana) = visit(BANKER);
    let item = grant(&mut world, ana, GOLD, 5);
    world.command(ana, Command::Deposit { item, amount: None }).unwrap();
    let menu = talk(&mut world, ana);
    assert_eq!(menu["text"], "Welcome");
    world.command(ana, choice(&menu, 0, 1)).unwrap();
    assert_eq!(last(&mut world, ana, "bank")["items"][0]["amount"], 5);
    walk(&mut world, ana, 7);
    assert_eq!(world.command(ana, Command::Bank), refused("no_bank"));
}
