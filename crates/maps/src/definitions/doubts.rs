//! What is allowed in a definition, as rules may read any key, but is most likely a slip.

use super::sort::Sort;
use crate::field::Field;
use pampa_world::{Definition, Definitions, OBJECT_TYPES};

const KEYS: [&str; 22] = [
    "attackable",
    "banker",
    "damage",
    "defence",
    "defense",
    "drops",
    "experience",
    "greeting",
    "heals",
    "health",
    "hostile",
    "movement",
    "newbie",
    "number",
    "portable",
    "price",
    "respawn",
    "respawns",
    "sells",
    "stacks",
    "swims",
    "teaches",
];

/// Each begins with its file and line. `definition` is what `table` has made.
pub fn doubts(
    sort: Sort,
    table: &Field,
    definition: &Definition,
    all: &Definitions,
) -> Vec<String> {
    let mut doubts = Vec::new();
    for field in &table.parts {
        let mut doubt = |text: String| doubts.push(format!("{}: {text}", field.line));
        let (key, value) = (field.key.to_lowercase(), field.text().to_lowercase());
        if let Some(meant) = near_miss(&key, &KEYS) {
            doubt(format!("the game does not read `{key}`: is it `{meant}`?"));
        }
        let meant = near_miss(&value, &OBJECT_TYPES.map(|it| it.0)).filter(|_| value != "armor");
        if let Some(meant) = meant.filter(|_| (sort, &*key) == (Sort::Item, "type")) {
            doubt(format!("the game has no type {value:?}: is it {meant:?}?"));
        }
        let wares = (1..=field.parts.len()).filter(|_| (sort, &*key) == (Sort::Creature, "sells"));
        let wares = wares
            .filter_map(|it| all.objects.get(&(definition.number(&format!("obj{it}")) as u32)));
        for ware in wares.filter(|ware| ware.number("valor") <= 0) {
            doubt(format!("{} has no `price`, so {} does not sell it", ware.name(), table.key));
        }
    }
    doubts
}

/// The one of the `known` words that `word` is one slip away from.
fn near_miss<'a>(word: &str, known: &[&'a str]) -> Option<&'a str> {
    let near = known.iter().find(|known| strsim::osa_distance(word, known) == 1);
    // Argentum's own keys, such as `drop1`, have numbers.
    near.copied()
        .filter(|_| !known.contains(&word) && !word.ends_with(|it: char| it.is_ascii_digit()))
}
