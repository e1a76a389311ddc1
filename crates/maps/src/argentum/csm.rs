//! The three incompatible layouts that share the extension `.csm`.

use bytes::Buf;

use super::map::{Fault, Format, Map, SOLID, graphic, position, positive, take};
use crate::files;
use pampa_world::Definition;

const BOUNDS: &[u8] = &[100, 0, 1, 0, 100, 0, 1, 0];
const BANNER: usize = 263;

#[derive(Clone, Copy)]
enum Field {
    /// Text behind its length.
    Text,
    /// Text padded to this length.
    Padded(usize),
    /// A signed number of this many bytes.
    Number(usize),
}

use Field::{Number, Padded, Text};

// Keys are those of a classic map's `.dat` where it has the like.
const AO20: &[(&str, Field)] = &[
    ("name", Text),
    ("backup", Number(1)),
    ("restringir", Text),
    ("musicnum", Number(4)),
    ("musicnumlow", Number(4)),
    ("pk", Number(1)),
    ("zona", Text),
    ("terreno", Text),
    ("ambient", Text),
    ("light", Number(4)),
    ("graphic", Number(4)),
    ("levels", Number(4)),
    ("spare", Number(4)),
    ("exit", Text),
    ("rain", Number(1)),
    ("snow", Number(1)),
    ("fog", Number(1)),
];
const IAO: &[(&str, Field)] = &[
    ("name", Padded(64)),
    ("battle", Number(1)),
    ("backup", Number(1)),
    ("restringir", Padded(4)),
    ("musicnum", Padded(16)),
    ("zona", Padded(16)),
    ("terreno", Padded(16)),
    ("ambient", Padded(16)),
    ("light", Number(4)),
];
const WINTER: &[(&str, Field)] = &[
    ("name", Text),
    ("battle", Number(2)),
    ("backup", Number(2)),
    ("restringir", Text),
    ("musicnum", Text),
    ("zona", Text),
    ("terreno", Text),
    ("ambient", Text),
    ("minlevel", Text),
    ("light", Number(4)),
    ("version", Number(4)),
    ("nodrop", Number(2)),
];

/// Bytes after the last exit are ignored, as the forks' own servers ignore them.
pub fn read(mut bytes: &[u8]) -> Result<Map, Fault> {
    let has_bounds = |at: usize| bytes.get(at..).is_some_and(|rest| rest.starts_with(BOUNDS));
    let (format, banner, fields, light_size) = match () {
        () if has_bounds(BANNER + 40) => (Format::CsmWinter, BANNER, WINTER, 11),
        () if has_bounds(40) => (Format::CsmIao, 0, IAO, 9),
        () => (Format::CsmAo20, 0, AO20, 9),
    };
    let sparse = format == Format::CsmAo20;
    let bytes = &mut bytes;
    take(bytes, banner)?;
    let blocked = count(bytes)?;
    let mut layers = [0; 4];
    for layer in &mut layers[usize::from(!sparse)..] {
        *layer = count(bytes)?;
    }
    let (triggers, lights, particles) = (count(bytes)?, count(bytes)?, count(bytes)?);
    let (creatures, objects, exits) = (count(bytes)?, count(bytes)?, count(bytes)?);
    take(bytes, BOUNDS.len())?;

    let mut map = Map::new(format);
    map.properties = properties(bytes, fields)?;
    if !sparse {
        for cell in &mut map.cells {
            cell.graphics[0] = graphic(bytes, format == Format::CsmWinter)?;
        }
    }
    for _ in 0..blocked {
        let (at, sides) = (position(bytes)?, if sparse { bytes.try_get_u8()? } else { SOLID });
        map.change(at, |cell| cell.sides = sides);
    }
    for (layer, &records) in layers.iter().enumerate() {
        for _ in 0..records {
            let (at, number) = (position(bytes)?, graphic(bytes, true)?);
            map.change(at, |cell| cell.graphics[layer] = number);
        }
    }
    for _ in 0..triggers {
        let (at, trigger) = (position(bytes)?, positive(bytes)?);
        map.change(at, |cell| cell.trigger = trigger);
    }
    take(bytes, particles * 8 + lights * light_size)?;
    map.effects = particles + lights;
    for _ in 0..objects {
        map.read_object(position(bytes)?, bytes)?;
    }
    for _ in 0..creatures {
        map.read_creature(position(bytes)?, bytes)?;
    }
    for _ in 0..exits {
        map.read_exit(position(bytes)?, bytes)?;
    }
    Ok(map)
}

fn count(bytes: &mut &[u8]) -> Result<usize, Fault> {
    let count = bytes.try_get_i32_le()?;
    usize::try_from(count).ok().filter(|&count| count <= bytes.len()).ok_or(Fault::Count(count))
}

fn properties(bytes: &mut &[u8], fields: &[(&str, Field)]) -> Result<Definition, Fault> {
    let text = |bytes: &[u8]| files::decode(bytes).replace(char::is_control, " ").trim().to_owned();
    let mut properties = Definition::default();
    for &(key, field) in fields {
        let value = match field {
            Text => {
                let length = bytes.try_get_u16_le()?;
                text(take(bytes, length.into())?)
            }
            Padded(length) => text(take(bytes, length)?),
            Number(size) => bytes.try_get_int_le(size)?.to_string(),
        };
        properties.0.insert(key.into(), value);
    }
    let safe = match properties.0.contains_key("battle") {
        true => properties.number("battle") == 0,
        false => properties.number("pk") != 0,
    };
    properties.0.insert("pk".into(), u8::from(safe).to_string());
    Ok(properties)
}
