//! Reads the numbers in definitions.

use pampa_rules::Definition;

/// A key's value, kept within bounds that leave room to add a few together.
pub fn count(definition: &Definition, key: &str) -> u32 {
    definition.number(key).clamp(0, 100_000_000) as u32
}
