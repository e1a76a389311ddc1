//! The numbers that balance the game, each in one function.

const TOP_LEVEL: u32 = 99;

/// What the player does in a shop.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Deal {
    Buy,
    Sell,
}

/// Gold for one object whose `valor` is `value`.
pub fn price(value: u32, deal: Deal) -> u32 {
    match deal {
        Deal::Buy => value,
        Deal::Sell => value / 3,
    }
}

/// Of a character's blow. `roll` is that of its fists and its weapon.
pub fn force(roll: u32, level: u32) -> u32 {
    roll + level - 1
}

pub fn damage(force: u32, defence: u32) -> u32 {
    force.saturating_sub(defence).max(1)
}

pub fn max_hp(level: u32) -> u32 {
    90 + 10 * level
}

pub fn max_mana(level: u32) -> u32 {
    25 + 25 * level
}

/// What each of `sharers` earns for a creature whose `giveexp` is `worth`.
pub fn experience(worth: u32, sharers: u32) -> u32 {
    worth.div_ceil(sharers)
}

pub fn level(xp: u64) -> u32 {
    (2..=TOP_LEVEL).take_while(|&level| xp >= xp_for(level)).last().unwrap_or(1)
}

/// The experience, in all, that `level` takes.
pub fn xp_for(level: u32) -> u64 {
    100 * u64::from(level - 1).pow(3)
}
