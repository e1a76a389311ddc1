//! The incompatible layouts that share the extension `.csm`.

use std::fmt;

use bytes::Buf;

use super::{
    layout::{Fit, Layout},
    map::{Fault, Format, Map, SOLID, graphic, position, positive, take},
};
use crate::files;
use pampa_world::Definition;

const BOUNDS: &[u8] = &[100, 0, 1, 0, 100, 0, 1, 0];
const BANNER: usize = 263;
/// So many records can name tiles outside even a small sound map.
const FEW_STRAYS: usize = 20;

#[derive(Clone, Copy)]
enum Field {
    /// Text behind its length.
    Text,
    /// Text padded to this length.
    Padded(usize),
    /// A signed number of this many bytes.
    Number(usize),
    /// So many bytes that are not kept.
    Skip(usize),
}

use Field::{Number, Padded, Skip, Text};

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
];

#[derive(Clone, Copy)]
pub struct CsmLayout {
    fork: &'static str,
    format: Format,
    banner: usize,
    fields: [&'static [(&'static str, Field)]; 2],
    /// The key that says whether the map is safe, and whether it does so by being other than 0.
    safe: Option<(&'static str, bool)>,
    has_wide_ground: bool,
    light_size: usize,
}

const IMPERIUM: CsmLayout = CsmLayout {
    fork: "Imperium Clásico's",
    format: Format::CsmWinter,
    banner: BANNER,
    fields: [WINTER, &[("light", Number(4)), ("version", Number(4)), ("nodrop", Number(2))]],
    safe: Some(("battle", false)),
    has_wide_ground: true,
    light_size: 11,
};
const IAO_CLON: CsmLayout = CsmLayout {
    fork: "IAO's",
    format: Format::CsmIao,
    banner: 0,
    fields: [IAO, &[]],
    safe: Some(("battle", true)),
    has_wide_ground: false,
    light_size: 9,
};
const RESURRECTION: CsmLayout = CsmLayout {
    fork: "WinterAO Resurrection's",
    fields: [WINTER, &[("", Skip(18))]],
    light_size: 28,
    ..IMPERIUM
};

impl Layout for CsmLayout {
    const ALL: &[Self] = &[
        IMPERIUM,
        IAO_CLON,
        Self {
            fork: "IAO 1.4's",
            fields: [IAO, &[("", Skip(44))]],
            // Its servers go by the map's `.dat`.
            safe: None,
            has_wide_ground: true,
            ..IAO_CLON
        },
        RESURRECTION,
        Self { banner: 0, fields: [WINTER, &[("", Skip(14))]], ..RESURRECTION },
        Self {
            fork: "Argentum 20's",
            format: Format::CsmAo20,
            fields: [AO20, &[]],
            safe: Some(("pk", true)),
            ..IAO_CLON
        },
    ];

    /// Bytes after the last exit are allowed, as the forks' own servers ignore them.
    fn read(self, mut bytes: &[u8], map: &mut Map) -> Result<Fit, Fault> {
        if bytes.iter().all(|&byte| byte == 0) {
            return Err(Fault::Blank);
        }
        let records = read(self, &mut bytes, map)?;
        if map.strays > FEW_STRAYS.max(records / 2) {
            return Err(Fault::Strays(map.strays));
        }
        Ok(if bytes.is_empty() { Fit::Exact } else { Fit::Loose })
    }
}

impl fmt::Display for CsmLayout {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} layout", self.fork)
    }
}

/// Returns how many records name a tile.
fn read(layout: CsmLayout, bytes: &mut &[u8], map: &mut Map) -> Result<usize, Fault> {
    let sparse = layout.format == Format::CsmAo20;
    take(bytes, layout.banner)?;
    let blocked = count(bytes)?;
    let mut layers = [0; 4];
    for layer in &mut layers[usize::from(!sparse)..] {
        *layer = count(bytes)?;
    }
    let (triggers, lights, particles) = (count(bytes)?, count(bytes)?, count(bytes)?);
    let (creatures, objects, exits) = (count(bytes)?, count(bytes)?, count(bytes)?);
    if take(bytes, BOUNDS.len())? != BOUNDS && !sparse {
        return Err(Fault::Bounds);
    }
    map.format = layout.format;
    map.properties = properties(bytes, &layout.fields.concat())?;
    if let Some((key, if_set)) = layout.safe {
        let is_safe = (map.properties.number(key) != 0) == if_set;
        map.properties.0.insert("pk".into(), u8::from(is_safe).to_string());
    }
    if !sparse {
        for cell in &mut map.cells {
            cell.graphics[0] = graphic(bytes, layout.has_wide_ground)?;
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
    take(bytes, particles * 8 + lights * layout.light_size)?;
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
    Ok(blocked + layers.iter().sum::<usize>() + triggers + objects + creatures + exits)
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
            Skip(size) => {
                take(bytes, size)?;
                continue;
            }
        };
        properties.0.insert(key.into(), value);
    }
    Ok(properties)
}
