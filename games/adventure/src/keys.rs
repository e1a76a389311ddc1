//! Reads the numbers in definitions.

use pampa_rules::Definition;

/// A key's value, kept within bounds that leave room to add a few together.
pub fn count(definition: &Definition, key: &str) -> u32 {
    definition.number(key).clamp(0, 100_000_000) as u32
}

/// The number of the definition that a key names, or 0.
pub fn reference(definition: &Definition, key: &str) -> u32 {
    definition.number(key).try_into().unwrap_or(0)
}
