//! Conversations with creatures, and what the options of the game's own menus do.

use pampa_rules::{EntityId, Kind, Refusal};
use pampa_scripts::{Entity, Message};

use crate::{
    Action, Ctx, Done, Menu, MenuOption, Seen, Text, bank,
    catalogue::{Catalogue, Temper},
    handlers,
    menu::{self, Choice, TALKS_WITHIN},
    require, scripts, shop,
};

pub fn talk(ctx: &mut Ctx, catalogue: &Catalogue, target: Option<EntityId>) -> Done {
    let listener = listener(ctx, catalogue, target)?;
    converse(ctx, catalogue, &listener)
}

fn converse(ctx: &mut Ctx, catalogue: &Catalogue, listener: &Seen) -> Done {
    let (creature, inputs) = (listener.definition_number(), |_: &_| Ok((Entity::new(listener),)));
    if scripts(ctx).try_run(ctx, &handlers::TALK, creature, inputs)?.is_none() {
        greet(ctx, catalogue, creature);
    }
    Ok(())
}

/// The creature that a `talk` command means.
fn listener<'a>(
    ctx: &Ctx<'a>,
    catalogue: &Catalogue,
    target: Option<EntityId>,
) -> Result<Seen<'a>, Refusal> {
    let listens = |it: &Seen| it.kind() == Kind::Creature && it.public().is_alive();
    let distance = |it: &Seen| it.tile().distance(ctx.tile());
    let nearest = || {
        let near = ctx.within(TALKS_WITHIN).filter(listens);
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
        Action::Greet(creature) => {
            let such = ctx
                .nearby()
                .filter(|it| (it.kind(), it.definition_number()) == (Kind::Creature, creature));
            if let Some(listener) = such.min_by_key(|it| (it.tile().distance(ctx.tile()), it.id()))
            {
                converse(ctx, catalogue, &listener)?;
            }
        }
        Action::Script(Message { name, data }) => {
            let inputs = |_: &_| Ok((data, choice.amount, choice.text));
            if scripts(ctx).try_run(ctx, &handlers::CHOICE, name.as_str(), inputs)?.is_none() {
                ctx.fail(format!("no script of this release has on.choice({name:?})"));
            }
        }
        Action::ShowStock(merchant) => shop::show_stock(ctx, catalogue, merchant),
        Action::ShowBids(merchant) => shop::show_bids(ctx, catalogue, merchant),
        Action::ShowBank => bank::show(ctx, catalogue)?,
        Action::Buy(merchant) => shop::buy(ctx, catalogue, merchant, &choice)?,
        Action::Sell(merchant, item) => shop::sell(ctx, catalogue, merchant, item, &choice)?,
    }
    Ok(())
}
