//! Conversations with creatures, and what the options of the game's own menus do.

use pampa_rules::{EntityId, Kind, Refusal};

use crate::{
    Action, Ctx, Done, Menu, MenuOption, Seen, Text, bank,
    catalogue::{Catalogue, Temper},
    menu::{self, Choice, TALKS_WITHIN},
    require, shop,
};

pub fn talk(ctx: &mut Ctx, catalogue: &Catalogue, target: Option<EntityId>) -> Done {
    let creature = listener(ctx, catalogue, target)?.definition_number();
    greet(ctx, catalogue, creature);
    Ok(())
}

/// The creature that a `talk` command means.
pub fn listener<'a>(
    ctx: &Ctx<'a>,
    catalogue: &Catalogue,
    target: Option<EntityId>,
) -> Result<Seen<'a>, Refusal> {
    let listens = |it: &Seen| it.kind() == Kind::Creature && it.public().is_alive();
    let distance = |it: &Seen| it.tile().distance(ctx.tile());
    let nearest = || {
        let near = ctx.nearby().filter(|it| distance(it) <= TALKS_WITHIN && listens(it));
        near.filter(|it| catalogue.species(it.definition_number()).temper != Temper::Hostile)
            .min_by_key(|it| (distance(it), it.id()))
    };
    let found = match target {
        Some(id) => ctx.entity(id).filter(listens),
        None => ctx.at(ctx.tile().toward(ctx.heading())).find(listens).or_else(nearest),
    };
    let found = found.ok_or("nobody")?;
    require(distance(&found) <= TALKS_WITHIN, "too_far")?;
    Ok(found)
}

/// Opens the default conversation of a kind of creature.
pub fn greet(ctx: &mut Ctx, catalogue: &Catalogue, creature: u32) {
    let (species, mut options) = (catalogue.species(creature), Vec::new());
    if species.trades && catalogue.gold.is_some() {
        options.push((MenuOption::labelled("Buy", "Comprar"), Action::ShowStock(creature)));
        options.push((MenuOption::labelled("Sell", "Vender"), Action::ShowBids(creature)));
    }
    if species.banks {
        options.push((MenuOption::labelled("Bank", "Banco"), Action::ShowBank));
    }
    options.push((MenuOption::labelled("Goodbye", "Adiós"), Action::Close));
    let text = ctx.world().definitions.creatures.get(&creature).and_then(|it| Text::of(it, "desc"));
    menu::open(ctx, Menu { creature: Some(creature), text, ..Menu::default() }, options);
}

pub fn act(ctx: &mut Ctx, catalogue: &Catalogue, choice: Choice) -> Done {
    match choice.action {
        Action::Close => {}
        Action::Greet(creature) => greet(ctx, catalogue, creature),
        Action::ShowStock(merchant) => shop::show_stock(ctx, catalogue, merchant),
        Action::ShowBids(merchant) => shop::show_bids(ctx, catalogue, merchant),
        Action::ShowBank => bank::show(ctx, catalogue)?,
        Action::Buy(merchant) => shop::buy(ctx, catalogue, merchant, &choice)?,
        Action::Sell(merchant, item) => shop::sell(ctx, catalogue, merchant, item, &choice)?,
    }
    Ok(())
}
