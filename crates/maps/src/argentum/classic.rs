//! The `.map` and `.inf` files of a classic map.

use bytes::Buf;

use super::map::{Fault, Format, Map, SOLID, WHOLE, graphic, positive, take};

const MAP_HEADER: usize = 273;
const INF_HEADER: usize = 10;

/// Nothing in the file tells the width of its graphics, except that only one width fits it exactly.
pub fn read_map(bytes: &[u8]) -> Result<Map, String> {
    read_as(bytes, Format::Map16).or_else(|narrow| {
        read_as(bytes, Format::Map32)
            .map_err(|wide| format!("read with 16-bit graphics, {narrow}; with 32-bit, {wide}"))
    })
}

fn read_as(mut bytes: &[u8], format: Format) -> Result<Map, Fault> {
    let bytes = &mut bytes;
    take(bytes, MAP_HEADER)?;
    let mut map = Map::new(format);
    for (at, cell) in WHOLE.tiles().zip(&mut map.cells) {
        let flags = bytes.try_get_u8()?;
        if flags > 0x1f {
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
    }
    at_end(bytes).map(|()| map)
}

pub fn read_inf(mut bytes: &[u8], map: &mut Map) -> Result<(), Fault> {
    let bytes = &mut bytes;
    take(bytes, INF_HEADER)?;
    for at in WHOLE.tiles() {
        let flags = bytes.try_get_u8()?;
        if flags > 7 {
            return Err(Fault::Flags { at, flags });
        }
        if flags & 1 != 0 {
            map.read_exit(at, bytes)?;
        }
        if flags & 2 != 0 {
            map.read_creature(at, bytes)?;
        }
        if flags & 4 != 0 {
            map.read_object(at, bytes)?;
        }
    }
    at_end(bytes)
}

fn at_end(bytes: &[u8]) -> Result<(), Fault> {
    if bytes.is_empty() { Ok(()) } else { Err(Fault::Long(bytes.len())) }
}
