//! What a dead creature leaves. Each fork of Argentum has its own keys for it.

use pampa_rules::Definition;
use rand::{Rng, RngExt};

use crate::keys::count;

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
pub struct Stack {
    pub object: u32,
    pub amount: u32,
    percent: u32,
}

impl Loot {
    /// `gold` is the world's object for it, if it has one.
    pub fn new(creature: &Definition, exists: impl Fn(u32) -> bool, gold: Option<u32>) -> Self {
        let list = |key: &str| -> Vec<Stack> {
            let stacks =
                (1..=KEYS).filter_map(|n| Stack::parse(creature.text(&format!("{key}{n}"))));
            stacks.filter(|stack| exists(stack.object)).collect()
        };
        let (ranked, lucky) = (list("drop"), list("quizadropea"));
        // The inventory is a merchant's stock, and beside ranked drops only what thieves may take.
        let keeps = creature.number("comercia") == 1 || !ranked.is_empty();
        let mut carried = if keeps { Vec::new() } else { list("obj") };

        if let (Some(object), amount @ 1..) = (gold, count(creature, "givegld")) {
            carried.push(Stack { object, amount, percent: 100 });
        }
        Self { ranked, carried, lucky, odds: count(creature, "quizaprob").max(1) }
    }

    pub fn roll(&self, rng: &mut impl Rng) -> Vec<Stack> {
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
