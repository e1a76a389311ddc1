//! What a dead creature leaves. Each fork of Argentum has its own keys for it.

use std::collections::BTreeMap;

use pampa_shard::rules::{Definition, Place};
use rand::{Rng, RngExt};

use crate::{
    Ctx,
    catalogue::{Thing, count},
    items,
};

/// The most numbered keys of one name that are read.
const KEYS: u32 = 20;

#[derive(Debug, Default)]
pub struct Loot {
    /// One of these. Each is ten times as rare as the one before.
    ranked: Vec<Stack>,
    /// Each of these, by its own chance.
    carried: Vec<Stack>,
    /// One of these, with a chance of one in `odds`.
    lucky: Vec<Stack>,
    odds: u32,
}

#[derive(Clone, Copy, Debug)]
struct Stack {
    object: u32,
    amount: u32,
    percent: u32,
}

impl Loot {
    pub fn new(creature: &Definition, things: &BTreeMap<u32, Thing>) -> Self {
        let list = |key: &str| -> Vec<Stack> {
            let stacks =
                (1..=KEYS).filter_map(|n| Stack::parse(creature.text(&format!("{key}{n}"))));
            stacks.filter(|stack| things.contains_key(&stack.object)).collect()
        };
        let (ranked, lucky) = (list("drop"), list("quizadropea"));
        // The inventory is a merchant's stock, and beside ranked drops only what thieves may take.
        let keeps = creature.number("comercia") == 1 || !ranked.is_empty();
        let mut carried = if keeps { Vec::new() } else { list("obj") };
        let gold = things.iter().find(|(_, thing)| **thing == Thing::Gold);
        if let (Some((&object, _)), amount @ 1..) = (gold, count(creature, "givegld")) {
            carried.push(Stack { object, amount, percent: 100 });
        }
        Self { ranked, carried, lucky, odds: count(creature, "quizaprob").max(1) }
    }

    /// Puts it on the creature's tile and those beside it, as far as there is room.
    pub fn scatter(&self, ctx: &mut Ctx) {
        let (world, here) = (ctx.world(), ctx.tile());
        let tiles = here.around(1).filter(|&tile| world.is_standable(tile));
        let places: Vec<_> = tiles
            .flat_map(|tile| {
                std::iter::repeat_n(tile, items::room_at(ctx, tile, items::LOOT_IN_VIEW))
            })
            .collect();
        for (stack, tile) in self.roll(ctx.rng()).into_iter().zip(places) {
            ctx.create_item(stack.object, stack.amount, Place::Ground(tile));
        }
    }

    fn roll(&self, rng: &mut impl Rng) -> Vec<Stack> {
        let rarer = self.ranked.iter().skip(1).take_while(|_| rng.random_ratio(1, 10));
        let mut stacks: Vec<Stack> =
            rarer.last().or(self.ranked.first()).copied().into_iter().collect();
        stacks.extend(self.carried.iter().filter(|stack| rng.random_ratio(stack.percent, 100)));
        if !self.lucky.is_empty() && rng.random_ratio(1, self.odds) {
            stacks.push(self.lucky[rng.random_range(0..self.lucky.len())]);
        }
        stacks
    }
}

impl Stack {
    /// Reads `object`, `object-amount` or `object-amount-percent`, before any comment.
    fn parse(text: &str) -> Option<Self> {
        let end = text.find(|c: char| !c.is_ascii_digit() && !"- ".contains(c));
        let mut numbers =
            text[..end.unwrap_or(text.len())].split('-').map(|it| it.trim().parse().ok());
        let mut next = || numbers.next().flatten();
        let (object, amount, percent) = (next()?, next().unwrap_or(1), next().unwrap_or(100));
        (amount > 0).then_some(Self { object, amount, percent: percent.min(100) })
    }
}
