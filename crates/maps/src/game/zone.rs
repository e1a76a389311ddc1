//! The `[[zones]]` of `game.toml`.

use std::num::NonZeroU16;

use super::place::Place;
use crate::{Result, definitions::by_language, field::Field, tiled::Effect};
use pampa_world::{Area, Definition, Terrain, World, Zone};

pub struct AddedZone {
    place: Place,
    size: [NonZeroU16; 2],
    properties: Definition,
}

impl AddedZone {
    pub fn read(table: &Field) -> Result<Self> {
        let pairs = table.members()?.iter().map(|field| (&field.key, field.text()));
        let mut properties = Definition::from_iter(pairs);
        properties.0.retain(|key, _| key != "size" && !Place::KEYS.contains(&key.as_str()));
        properties.0.extend(by_language("name", table.required("name")?)?);
        let size = table.required("size")?.to("[width, height], each from 1 to 65535")?;
        Ok(Self { place: Place::read(table)?, size, properties })
    }

    pub fn add_to(&self, world: &mut World) -> Result<()> {
        let [width, height] = self.size.map(|side| i32::from(side.get()));
        let corner = self.place.tile(world)?.offset(-width / 2, -height / 2);
        let area = Area::new(corner, width, height);
        let zone = Zone { area, properties: self.properties.clone() };
        let rank = world.zones.partition_point(|other| other.precedence() <= zone.precedence());
        world.zones.insert(rank, zone);

        // The smaller zones inside it are applied again, as they win.
        let mut effects = Vec::new();
        for zone in &world.zones[rank..] {
            let parts =
                world.maps.iter().filter_map(|map| map.area.overlap(area)?.overlap(zone.area));
            effects.extend(parts.map(|part| (part, Effect::of(&[], &zone.properties))));
        }
        // Things already stand on the map, so walls and water must stay as they are.
        let fixed = Terrain::WALL.with(Terrain::WATER);
        for (part, Effect { set, denied, .. }) in effects {
            let (set, denied) = (set.without(fixed), denied.without(fixed));
            let effect = Effect { set, denied, ..Effect::default() };
            part.tiles()
                .for_each(|tile| world.set_terrain(tile, effect.apply(world.terrain(tile))));
        }
        Ok(())
    }
}
