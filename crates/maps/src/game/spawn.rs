//! The `[[spawns]]` of `game.toml`.

use rustc_hash::FxHashSet;

use super::place::Place;
use crate::{
    Result,
    definitions::{Sort, Tables},
    field::Field,
};
use pampa_world::{Source, Terrain, Tile};

const MOST_CREATURES: u32 = 1000;

pub struct Spawn {
    sort: Sort,
    /// `creature` or `item`.
    what: Field,
    /// The count of creatures, or the amount of the item.
    quantity: u32,
    place: Place,
}

/// The world's own things keep their tiles, and each spawn keeps its tiles from those after it.
pub fn add_all(spawns: &[Spawn], source: &mut Source, tables: &Tables) -> Result<()> {
    let placed = source.placements.iter().map(|placed| placed.tile);
    let mut taken = placed.chain([source.world.start]).collect();
    spawns.iter().try_for_each(|spawn| spawn.add_to(source, tables, &mut taken))
}

impl Spawn {
    pub fn read(table: &Field) -> Result<Self> {
        table.allow_only(&[&["creature", "count", "item", "amount"][..], &Place::KEYS].concat())?;
        let (sort, what, quantity, most) =
            match ["creature", "count", "item", "amount"].map(|key| table.get(key)) {
                [Some(what), count, None, None] => (Sort::Creature, what, count, MOST_CREATURES),
                [None, None, Some(what), amount] => (Sort::Item, what, amount, i32::MAX as u32),
                _ => {
                    let cause =
                        "give either `creature`, with any `count`, or `item`, with any `amount`";
                    return Err(table.error(cause));
                }
            };
        let wanted = format!("a whole number from 1 to {most}");
        let quantity = quantity.map_or(Ok(1), |field| match field.to(&wanted)? {
            quantity if (1..=most).contains(&quantity) => Ok(quantity),
            _ => Err(field.must_be(&wanted)),
        })?;
        Ok(Self { sort, what: what.clone(), quantity, place: Place::read(table)? })
    }

    fn add_to(
        &self,
        source: &mut Source,
        tables: &Tables,
        taken: &mut FxHashSet<Tile>,
    ) -> Result<()> {
        let (sort, reference) = (self.sort, self.what.text());
        let number = tables.find(&source.world.definitions, sort, reference.trim());
        let unknown = || self.what.error(format!("it spawns {}", sort.lacks(&reference)));
        let number = number.ok_or_else(unknown)?;
        let place = self.place.tile(&source.world)?;
        let definition = sort.among(&source.world.definitions)[&number].clone();
        let suits = |terrain: Terrain| match sort {
            Sort::Creature => definition.lives_on(terrain) && !terrain.has(Terrain::NO_CREATURES),
            _ => terrain.is_land(),
        };
        let no_room =
            || self.what.error(format!("its map has no free tile that suits {reference}"));
        for _ in 0..if sort == Sort::Creature { self.quantity } else { 1 } {
            let world = &source.world;
            let tile =
                world.nearest(place, |tile| suits(world.terrain(tile)) && taken.insert(tile));
            match sort {
                Sort::Creature => source.add_creature(tile.ok_or_else(no_room)?, number),
                _ => source.add_item(tile.ok_or_else(no_room)?, number, self.quantity),
            }
        }
        Ok(())
    }
}
