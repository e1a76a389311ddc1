//! The `.map` and `.inf` files of a classic map.

use std::fmt;

use bytes::Buf;

use super::{
    layout::{Fit, Layout},
    map::{Fault, Format, Map, SOLID, WHOLE, graphic, positive, take},
};

const MAP_HEADER: usize = 273;
const INF_HEADER: usize = 10;
const PARTICLE: u8 = 0x20;
const LIGHT: u8 = 0x40;
const FIXED: &str = "records of one size";

#[derive(Clone, Copy)]
pub enum MapLayout {
    /// Each tile begins with flags that say what follows.
    Flagged(Format, Lights),
    /// Each tile has every field, as before 0.11.
    Fixed,
}

/// How a tile's light is written. A fork that has lights has particles too.
#[derive(Clone, Copy, PartialEq)]
pub enum Lights {
    None,
    /// Four switches, and a colour for each that is on, as in Winter AO.
    Corners,
    /// Four numbers, as in Tierras Sagradas.
    Plain,
}

#[derive(Clone, Copy, PartialEq)]
pub enum InfLayout {
    Plain,
    /// As in TDS Legacy.
    Radius,
    Fixed,
}

impl Layout for MapLayout {
    const ALL: &[Self] = &[
        Self::Flagged(Format::Map16, Lights::None),
        Self::Flagged(Format::Map32, Lights::None),
        Self::Flagged(Format::Map16, Lights::Corners),
        Self::Flagged(Format::Map16, Lights::Plain),
        Self::Flagged(Format::Map32, Lights::Corners),
        Self::Flagged(Format::Map32, Lights::Plain),
        Self::Fixed,
    ];

    fn read(self, mut bytes: &[u8], map: &mut Map) -> Result<Fit, Fault> {
        let bytes = &mut bytes;
        take(bytes, MAP_HEADER)?;
        let Self::Flagged(format, lights) = self else { return read_fixed(bytes, map) };
        let known = if lights == Lights::None { PARTICLE - 1 } else { 2 * LIGHT - 1 };
        map.format = format;
        for (at, cell) in WHOLE.tiles().zip(&mut map.cells) {
            let flags = bytes.try_get_u8()?;
            if flags > known {
                return Err(Fault::Flags { at, flags });
            }
            if flags & 1 != 0 {
                cell.sides = SOLID;
            }
            for layer in 0..4 {
                if layer == 0 || flags & (1 << layer) != 0 {
                    cell.graphics[layer] = graphic(bytes, format == Format::Map32)?;
                }
            }
            if flags & 0x10 != 0 {
                cell.trigger = positive(bytes)?;
            }
            if flags & PARTICLE != 0 {
                take(bytes, 2)?;
            }
            if flags & LIGHT != 0 {
                let on = take(bytes, 8)?.chunks(2).filter(|switch| *switch != [0, 0]).count();
                take(bytes, if lights == Lights::Corners { 4 * on } else { 0 })?;
            }
            map.effects += (flags & (PARTICLE | LIGHT)).count_ones() as usize;
        }
        at_end(bytes)
    }
}

fn read_fixed(bytes: &mut &[u8], map: &mut Map) -> Result<Fit, Fault> {
    map.format = Format::Map16;
    for cell in &mut map.cells {
        cell.sides = if bytes.try_get_u8()? == 0 { 0 } else { SOLID };
        for layer in &mut cell.graphics {
            *layer = graphic(bytes, false)?;
        }
        cell.trigger = positive(bytes)?;
        take(bytes, 2)?;
    }
    at_end(bytes)
}

impl Layout for InfLayout {
    const ALL: &[Self] = &[Self::Plain, Self::Radius, Self::Fixed];

    fn read(self, mut bytes: &[u8], map: &mut Map) -> Result<Fit, Fault> {
        let bytes = &mut bytes;
        take(bytes, INF_HEADER)?;
        for at in WHOLE.tiles() {
            let flags = if self == Self::Fixed { 7 } else { bytes.try_get_u8()? };
            if flags > 7 {
                return Err(Fault::Flags { at, flags });
            }
            if flags & 1 != 0 {
                map.read_exit(at, bytes)?;
                map.radii += usize::from(self == Self::Radius && positive(bytes)? > 0);
            }
            if flags & 2 != 0 {
                map.read_creature(at, bytes)?;
            }
            if flags & 4 != 0 {
                map.read_object(at, bytes)?;
            }
            take(bytes, if self == Self::Fixed { 4 } else { 0 })?;
        }
        at_end(bytes)
    }
}

impl fmt::Display for MapLayout {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self::Flagged(format, lights) = *self else { return f.write_str(FIXED) };
        let bits = if format == Format::Map32 { 32 } else { 16 };
        let lights = match lights {
            Lights::None => "",
            Lights::Corners => " and Winter AO's lights",
            Lights::Plain => " and Tierras Sagradas' lights",
        };
        write!(f, "{bits}-bit graphics{lights}")
    }
}

impl fmt::Display for InfLayout {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Plain => "plain exits",
            Self::Radius => "exits that have a radius",
            Self::Fixed => FIXED,
        })
    }
}

fn at_end(bytes: &[u8]) -> Result<Fit, Fault> {
    if bytes.is_empty() { Ok(Fit::Exact) } else { Err(Fault::Long(bytes.len())) }
}
