//! Buying from merchants, whose stock never runs out, and selling to them.

use pampa_rules::{EntityId, Item, Place, Refusal};

use crate::{
    Action, Asks, Ctx, Done, Event, Menu, MenuOption,
    catalogue::{Catalogue, Thing},
    formulas::{self, Deal},
    items,
    keys::count,
    menu::{self, Choice},
    require,
};

/// Opens the list of what a kind of creature sells.
pub fn show_stock(ctx: &mut Ctx, catalogue: &Catalogue, merchant: u32) {
    let option = |&object| Some((quote(ctx, catalogue, object, Deal::Buy)?, Action::Buy(merchant)));
    let options = catalogue.species(merchant).stock.iter().filter_map(option).collect();
    open(ctx, merchant, options);
}

/// Opens the list of what it would pay for the character's things.
pub fn show_bids(ctx: &mut Ctx, catalogue: &Catalogue, merchant: u32) {
    bid_for(ctx, catalogue, merchant, ctx.inventory());
}

pub fn buy(ctx: &mut Ctx, catalogue: &Catalogue, merchant: u32, choice: &Choice) -> Done {
    let (definition, price) = total(ctx, catalogue, choice, Deal::Buy)?;
    pay(ctx, catalogue, price)?;
    ctx.create_item(definition, choice.amount, Place::Held(ctx.id()));
    ctx.tell(Event::Bought { definition, amount: choice.amount, price });
    show_stock(ctx, catalogue, merchant);
    Ok(())
}

pub fn sell(
    ctx: &mut Ctx,
    catalogue: &Catalogue,
    merchant: u32,
    id: EntityId,
    choice: &Choice,
) -> Done {
    let (definition, price) = total(ctx, catalogue, choice, Deal::Sell)?;
    let sold = items::spare(ctx, catalogue, id, Some(choice.amount))?;
    let coins = u32::try_from(price).map_err(|_| "bad_amount")?;
    ctx.destroy_item(&sold, Place::Held(ctx.id()));
    ctx.create_item(catalogue.gold.ok_or("no_option")?, coins, Place::Held(ctx.id()));
    ctx.tell(Event::Sold { definition, amount: sold.amount, price });
    // The inventory still reads as it was before this hook.
    let mut left = ctx.inventory().to_vec();
    left.iter_mut().filter(|it| it.id == id).for_each(|it| it.amount -= sold.amount);
    left.retain(|it| it.amount > 0);
    bid_for(ctx, catalogue, merchant, &left);
    Ok(())
}

/// Takes gold from the character, from as many stacks as it needs.
pub fn pay(ctx: &mut Ctx, catalogue: &Catalogue, mut owed: u64) -> Done {
    for stack in ctx.inventory().iter().filter(|it| Some(it.definition) == catalogue.gold) {
        let amount = owed.min(stack.amount.into()) as u32;
        if amount > 0 {
            ctx.destroy_item(&Item { amount, ..stack.clone() }, Place::Held(ctx.id()));
            owed -= u64::from(amount);
        }
    }
    require(owed == 0, "too_poor")
}

fn bid_for(ctx: &mut Ctx, catalogue: &Catalogue, merchant: u32, things: &[Item]) {
    let option = |item: &Item| {
        let bid = quote(ctx, catalogue, item.definition, Deal::Sell)?;
        Some((MenuOption { amount: Some(item.amount), ..bid }, Action::Sell(merchant, item.id)))
    };
    let options = things.iter().filter_map(option).collect();
    open(ctx, merchant, options);
}

fn open(ctx: &mut Ctx, merchant: u32, mut options: Vec<(MenuOption, Action)>) {
    options.push((MenuOption::labelled("Back", "Volver"), Action::Greet(merchant)));
    menu::open(ctx, Menu { creature: Some(merchant), ..Menu::default() }, options);
}

/// The chosen object, and the price of the chosen amount.
fn total(
    ctx: &Ctx,
    catalogue: &Catalogue,
    choice: &Choice,
    deal: Deal,
) -> Result<(u32, u64), Refusal> {
    let (object, shown) = choice.option.definition.zip(choice.option.price).ok_or("no_option")?;
    // A price can change while the menu is open. The old one could make gold, and the new one was not agreed.
    require(price(ctx, catalogue, object, deal) == Some(shown), "no_option")?;
    Ok((object, u64::from(shown) * u64::from(choice.amount)))
}

fn quote(ctx: &Ctx, catalogue: &Catalogue, object: u32, deal: Deal) -> Option<MenuOption> {
    let (definition, price) = (Some(object), Some(price(ctx, catalogue, object, deal)?));
    Some(MenuOption { definition, price, asks: Some(Asks::Amount), ..MenuOption::default() })
}

/// None for what merchants do not deal in.
fn price(ctx: &Ctx, catalogue: &Catalogue, object: u32, deal: Deal) -> Option<u32> {
    let value = count(ctx.world().definitions.objects.get(&object)?, "valor");
    // Whatever the formula says, selling never pays more than buying costs.
    let price = formulas::price(ctx, object, value, deal).min(formulas::price(
        ctx,
        object,
        value,
        Deal::Buy,
    ));
    (price > 0 && catalogue.thing(object) != Thing::Gold).then_some(price)
}
