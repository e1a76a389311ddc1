//! The open menu. The character keeps it, so a client can choose only what it was offered.

use std::time::Duration;

use rand::RngExt;

use crate::{
    Action, Asks, Ctx, Done, Effect, Event, Menu, MenuOption, require, speech::clean,
    state::OpenMenu,
};

pub const TALKS_WITHIN: u32 = 3;
pub const CLOSES_BEYOND: u32 = 4;
/// A timer checks the distance, so that steps need not read private state.
const WATCH: Duration = Duration::from_millis(400);

/// An option that was on offer, and the player's answer to what it asks.
pub struct Choice {
    pub option: MenuOption,
    pub action: Action,
    /// 1 unless it asks for an amount.
    pub amount: u32,
    /// Empty unless it asks for text.
    pub text: String,
}

/// Replaces any open menu. `heading` gives the title, creature and text.
pub fn open(ctx: &mut Ctx, heading: Menu, options: Vec<(MenuOption, Action)>) {
    let (options, actions) = options.into_iter().unzip();
    // A count could repeat after a crash, and a late choice would then fit the wrong menu.
    let shown = Menu { id: ctx.rng().random(), options, ..heading };
    forget(ctx);
    ctx.private_mut().menu = Some(Box::new(OpenMenu { shown, actions, tile: ctx.tile() }));
    ctx.after(WATCH, Effect::WatchMenu);
    show(ctx);
}

pub fn show(ctx: &mut Ctx) {
    if let Some(menu) = &ctx.private().menu {
        ctx.tell(Event::Menu(menu.shown.clone()));
    }
}

/// Checks a choice and has `act` carry it out. The menu closes, unless `act` opens another.
pub fn choose(
    ctx: &mut Ctx,
    (id, index): (u32, usize),
    (amount, text): (Option<u32>, Option<String>),
    act: impl FnOnce(&mut Ctx, Choice) -> Done,
) -> Done {
    let menu = forget(ctx).filter(|it| it.shown.id == id && is_near(ctx, it)).ok_or("no_menu")?;
    let mut options = menu.shown.options.into_iter().zip(menu.actions);
    let (option, action) = options.nth(index).filter(|(it, _)| !it.disabled).ok_or("no_option")?;
    let amount = amount.filter(|_| option.asks == Some(Asks::Amount)).unwrap_or(1);
    let most = option.amount.filter(|_| option.asks == Some(Asks::Amount)).unwrap_or(u32::MAX);
    require((1..=most).contains(&amount), "bad_amount")?;
    let text = clean(&text.filter(|_| option.asks == Some(Asks::Text)).unwrap_or_default())?;
    act(ctx, Choice { option, action, amount, text })?;
    match &mut ctx.private_mut().menu {
        // Or a player could carry a shop away, a few steps for each choice.
        Some(next) => next.tile = menu.tile,
        None => ctx.tell(Event::MenuClosed),
    }
    Ok(())
}

pub fn watch(ctx: &mut Ctx) {
    match ctx.private().menu.as_ref().is_some_and(|menu| is_near(ctx, menu)) {
        true => ctx.after(WATCH, Effect::WatchMenu),
        false => close(ctx),
    }
}

pub fn close(ctx: &mut Ctx) {
    if forget(ctx).is_some() {
        ctx.tell(Event::MenuClosed);
    }
}

fn forget(ctx: &mut Ctx) -> Option<Box<OpenMenu>> {
    let menu = ctx.private_mut().menu.take()?;
    ctx.cancel_timers(|timer| timer == Effect::WatchMenu);
    Some(menu)
}

fn is_near(ctx: &Ctx, menu: &OpenMenu) -> bool {
    ctx.tile().distance(menu.tile) <= CLOSES_BEYOND
}
