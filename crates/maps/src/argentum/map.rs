//! One map of 100x100 tiles, whichever format it was read from.

use std::{collections::BTreeMap, ops::RangeInclusive};

use bytes::{Buf, TryGetError};

use pampa_world::{Area, Definition, FLIPS, Terrain, Tile};

pub const SIDE: i32 = 100;
pub const TILES: usize = (SIDE * SIDE) as usize;
/// Every tile of a map. A map's own coordinates are written as tiles of plane 0.
pub const WHOLE: Area = Area::new(Tile::new(0, 1, 1), SIDE, SIDE);

/// The four low bits of `sides` are those of [`pampa_world::Terrain`].
pub const SOLID: u8 = 0x0f;
pub const STAFF_ONLY: u8 = 0x10;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Format {
    #[default]
    Map16,
    Map32,
    CsmAo20,
    CsmIao,
    CsmWinter,
}

/// Maps by their numbers.
pub type Maps = BTreeMap<u32, Map>;

#[derive(Clone, Default)]
pub struct Map {
    pub format: Format,
    pub properties: Definition,
    pub cells: Vec<MapCell>,
    pub exits: Vec<Exit>,
    pub creatures: Vec<Thing>,
    pub objects: Vec<Thing>,
    /// Records that name a tile outside the map.
    pub strays: usize,
    /// Lights and particles.
    pub effects: usize,
    /// Exits that land anywhere within a radius.
    pub radii: usize,
}

#[derive(Clone, Copy, Default)]
pub struct MapCell {
    pub graphics: [u32; 4],
    pub trigger: u16,
    pub sides: u8,
}

#[derive(Clone, Copy)]
pub struct Exit {
    pub from: Tile,
    pub map: u32,
    pub to: Tile,
}

#[derive(Clone, Copy)]
pub struct Thing {
    pub at: Tile,
    pub number: u32,
    pub amount: u32,
}

/// Why bytes are not a map, or not an index of graphics.
#[derive(Debug, thiserror::Error)]
pub enum Fault {
    #[error("it ends too soon")]
    Short(#[from] TryGetError),
    #[error("it has {0} bytes after its last tile")]
    Long(usize),
    #[error("tile ({}, {}) has the unknown flags {flags:#04x}", at.x, at.y)]
    Flags { at: Tile, flags: u8 },
    #[error("its header counts {0} records, which it cannot hold")]
    Count(i32),
    #[error("it holds nothing")]
    Blank,
    #[error("it does not say that it has 100x100 tiles")]
    Bounds,
    #[error("{0} of its records are for tiles outside the map")]
    Strays(usize),
}

impl Map {
    pub fn new(format: Format) -> Self {
        Self { format, cells: vec![MapCell::default(); TILES], ..Self::default() }
    }

    /// Solid outside the map.
    pub fn cell(&self, at: Tile) -> MapCell {
        index(at).map_or(MapCell { sides: SOLID, ..MapCell::default() }, |index| self.cells[index])
    }

    /// Reads where the exit at `from` leads.
    pub fn read_exit(&mut self, from: Tile, bytes: &mut &[u8]) -> Result<(), Fault> {
        let (map, to) = (positive(bytes)?.into(), position(bytes)?);
        if map > 0 && self.holds(from) {
            self.exits.push(Exit { from, map, to });
        }
        Ok(())
    }

    pub fn read_creature(&mut self, at: Tile, bytes: &mut &[u8]) -> Result<(), Fault> {
        let number = positive(bytes)?.into();
        if number > 0 && self.holds(at) {
            self.creatures.push(Thing { at, number, amount: 0 });
        }
        Ok(())
    }

    pub fn read_object(&mut self, at: Tile, bytes: &mut &[u8]) -> Result<(), Fault> {
        let (number, amount) = (positive(bytes)?.into(), positive(bytes)?.into());
        if number > 0 && self.holds(at) {
            self.objects.push(Thing { at, number, amount });
        }
        Ok(())
    }

    pub fn change(&mut self, at: Tile, change: impl FnOnce(&mut MapCell)) {
        match index(at) {
            Some(index) => change(&mut self.cells[index]),
            None => self.strays += 1,
        }
    }

    fn holds(&mut self, at: Tile) -> bool {
        self.change(at, |_| {});
        WHOLE.contains(at)
    }
}

impl MapCell {
    pub fn is_solid(self) -> bool {
        self.sides & SOLID == SOLID
    }
}

const AO20_WATER: [u16; 4] = [8, 11, 16, 18];

/// The ground graphics that are water. Empty leaves it to each map's format.
pub struct Water(pub Vec<RangeInclusive<u32>>);

impl Water {
    pub fn shows(&self, format: Format, graphic: u32) -> bool {
        let runs: &[u32] = match format {
            _ if !self.0.is_empty() => return self.0.iter().any(|run| run.contains(&graphic)),
            Format::Map16 | Format::CsmIao => &[1505, 5665, 13547],
            Format::Map32 | Format::CsmWinter => &[1505, 5665, 12439, 13547],
            Format::CsmAo20 => &[124, 468, 1505, 2948, 12628, 24143, 24223, 24303, 44668],
        };
        runs.iter().any(|&first| (first..first + 16).contains(&graphic))
    }

    /// A tile's blocking and water, as the file has them.
    pub fn terrain(&self, map: &Map, cell: MapCell) -> Terrain {
        let water = cell.graphics[1] == 0 && self.shows(map.format, cell.graphics[0])
            || map.format == Format::CsmAo20 && AO20_WATER.contains(&cell.trigger);
        Terrain(cell.sides & SOLID).with(if water { Terrain::WATER } else { Terrain::OPEN })
    }
}

fn index(at: Tile) -> Option<usize> {
    WHOLE.contains(at).then(|| ((at.y - 1) * SIDE + at.x - 1) as usize)
}

pub fn take<'a>(bytes: &mut &'a [u8], count: usize) -> Result<&'a [u8], Fault> {
    Ok(bytes.split_off(..count).ok_or(TryGetError { requested: count, available: bytes.len() })?)
}

pub fn position(bytes: &mut &[u8]) -> Result<Tile, Fault> {
    Ok(Tile::new(0, bytes.try_get_i16_le()?.into(), bytes.try_get_i16_le()?.into()))
}

/// A 16-bit number, of which anything below 1 means none.
pub fn positive(bytes: &mut &[u8]) -> Result<u16, Fault> {
    Ok(bytes.try_get_i16_le()?.max(0) as u16)
}

/// A graphic number of 16 or 32 bits. One that is negative or absurd means none.
pub fn graphic(bytes: &mut &[u8], wide: bool) -> Result<u32, Fault> {
    let number = if wide { bytes.try_get_u32_le()? } else { bytes.try_get_u16_le()?.into() };
    Ok(if number & FLIPS == 0 { number } else { 0 })
}
