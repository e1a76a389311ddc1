//! Creatures, items and spells, as people write them in TOML.

mod doubts;
mod languages;
mod sort;
mod tables;
mod translate;

pub use self::{
    languages::{by_language, name_keys},
    sort::Sort,
    tables::{Dialect, Tables, invent},
};
