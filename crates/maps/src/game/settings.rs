//! `game.toml`.

use std::{
    num::NonZeroU32,
    path::{Path, PathBuf},
};

use super::{spawn::Spawn, zone::AddedZone};
use crate::{
    MOST_REGIONS, Result, definitions::name_keys, fence::Fence, field::Field, files, tiled,
};
use pampa_world::Geometry;

const KEYS: [&str; 9] = [
    "name",
    "window",
    "region",
    "public_keys",
    "state_version",
    "maps",
    "generate",
    "spawns",
    "zones",
];
const POSITIVE: &str = "a whole number, 1 or more";

/// What a game's `game.toml` says.
pub struct GameSettings {
    /// The version of what the game's scripts store. It is at least 1.
    pub state_version: u32,
    pub(super) name: String,
    pub(super) window: Option<[u32; 2]>,
    pub(super) region: Option<[u32; 2]>,
    /// With the usual size for any that is not given.
    pub(super) geometry: Geometry,
    pub(super) public_keys: Vec<String>,
    pub(super) maps: Maps,
    pub(super) spawns: Vec<Spawn>,
    pub(super) zones: Vec<AddedZone>,
    file: Field,
}

pub(super) enum Maps {
    /// Whatever the folder `maps` holds.
    Found,
    Named(PathBuf),
    Generated {
        seed: u64,
        columns: u32,
        rows: u32,
    },
}

/// Reads the `game.toml` in `folder`, and no other file.
pub fn read_game_settings(folder: &Path) -> Result<GameSettings> {
    let path = files::resolve(&folder.join("game.toml"));
    Fence::around(folder).check(&path, &path)?;
    let file = Field::read(&path)?;
    file.allow_only(&KEYS)?;
    let (window, region) = (size(&file, "window")?, size(&file, "region")?);
    let usual = Geometry::default();
    let geometry =
        Geometry::new(region.unwrap_or(usual.region_size()), window.unwrap_or(usual.window_size()));
    let sized = file.get("region").or(file.get("window")).unwrap_or(&file);
    let zones = list(&file, "zones")?;
    let mut public_keys: Vec<String> =
        file.optional("public_keys", "a list, such as [\"desc\"]")?.unwrap_or_default();
    public_keys.extend(zones.iter().flat_map(name_keys));
    Ok(GameSettings {
        state_version: file.optional("state_version", POSITIVE)?.map_or(1, NonZeroU32::get),
        name: file.optional("name", "text")?.unwrap_or("world".into()),
        window,
        region,
        geometry: geometry.map_err(|cause| sized.error(cause))?,
        public_keys,
        maps: maps(&file, folder)?,
        spawns: list(&file, "spawns")?.iter().map(Spawn::read).collect::<Result<_>>()?,
        zones: zones.iter().map(AddedZone::read).collect::<Result<_>>()?,
        file,
    })
}

impl GameSettings {
    pub(super) fn forbid_region(&self, world: &str) -> Result<()> {
        let cause = format!("{world} has its own region size: remove `region`");
        self.file.get("region").map_or(Ok(()), |region| Err(region.error(cause)))
    }
}

fn size(file: &Field, key: &str) -> Result<Option<[u32; 2]>> {
    let size: Option<[NonZeroU32; 2]> = file.optional(key, "[width, height], each 1 or more")?;
    Ok(size.map(|size| size.map(NonZeroU32::get)))
}

fn list<'a>(file: &'a Field, key: &str) -> Result<&'a [Field]> {
    file.get(key).map_or(Ok(&[]), |list| list.elements(&format!("tables headed [[{key}]]")))
}

fn maps(file: &Field, folder: &Path) -> Result<Maps> {
    match (file.get("maps"), file.get("generate")) {
        (None, None) => Ok(Maps::Found),
        (Some(maps), None) => named(maps, folder),
        (None, Some(table)) => generated(table),
        (Some(maps), Some(_)) => Err(maps.error("give `maps` or [generate], but not both")),
    }
}

fn named(maps: &Field, folder: &Path) -> Result<Maps> {
    let named: PathBuf = maps.to("a path, such as \"maps/valley.world\"")?;
    let path = folder.join(&named);
    if !Fence::around(folder).holds(&path) {
        return Err(maps.error(Fence::refusal(&named)));
    }
    match files::resolve(&path) {
        path if !path.exists() => Err(maps.error(format!("{} was not found", named.display()))),
        path if path.is_dir() || tiled::is_file(&path) => Ok(Maps::Named(path)),
        _ => Err(maps.must_be("a .world, a Tiled map or a folder")),
    }
}

fn generated(table: &Field) -> Result<Maps> {
    table.allow_only(&["seed", "columns", "rows"])?;
    let seed = table.optional("seed", "a whole number, 0 or more")?.unwrap_or(1);
    let side = |key| Ok(table.optional(key, POSITIVE)?.map_or(6, NonZeroU32::get));
    let (columns, rows) = (side("columns")?, side("rows")?);
    let regions = u64::from(columns) * u64::from(rows);
    if regions > MOST_REGIONS as u64 {
        return Err(table.error(format!("{regions} regions is over the limit of {MOST_REGIONS}")));
    }
    Ok(Maps::Generated { seed, columns, rows })
}
