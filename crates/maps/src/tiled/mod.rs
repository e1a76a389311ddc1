//! Tiled maps and worlds, in both directions.

mod export;
mod listing;
mod marks;
mod objects;
mod properties;
mod settings;
mod sheet;
mod tilesets;
mod validate;

use std::{
    collections::{BTreeMap, BTreeSet},
    path::Path,
};

pub use self::{export::export, properties::Effect};

use self::{
    listing::Listed, marks::Role, objects::ObjectImporter, settings::Settings, sheet::Sheet,
    tilesets::Pictures, validate::ValidatingReader,
};
use crate::{
    Import, ImportSettings, MOST_REGIONS, Progress, Result, WorldError, definitions::Tables,
    fence::Fence, files, findings::Findings,
};
use pampa_world::{Definitions, Geometry, Source, Tile, Topic, World};

/// How far from the origin a map may lie, in tiles.
const FURTHEST: i64 = 1_000_000;

/// The tables of a `game` are laid over those of the file beside the maps. With them, an object
/// must name something that is defined.
pub fn import(
    path: &Path,
    given: &ImportSettings,
    fence: &Fence,
    game: Option<&Tables>,
    progress: Progress,
) -> Result<Import> {
    let (settings, tables, settings_file) = Settings::find(path, given.definitions.as_deref())?;
    let mut definitions = Definitions::default();
    [&tables].into_iter().chain(game).try_for_each(|tables| tables.lay_over(&mut definitions))?;
    let usual = Geometry::default();
    let region = given.region.or(settings.region).unwrap_or(usual.region_size());
    let window = given.window.or(settings.window).unwrap_or(usual.window_size());
    let geometry = Geometry::new(region, window).map_err(|e| WorldError::unusable(path, e))?;

    let mut findings = Findings::default();
    let mut pictures = Pictures::default();
    let mut sheets = read_sheets(path, fence, &mut pictures, progress)?;
    arrange(&mut sheets, geometry);
    let keys = index_keys(&sheets)?;
    let name = settings.name.clone().unwrap_or_else(|| files::stem(path));
    let mut source = Source::new(World { definitions, ..lay_out(path, &name, geometry, &sheets)? });
    source.world.public_keys = settings.public_keys.clone();
    for sheet in &mut sheets {
        sheet.paste(&mut source);
        for (topic, text) in std::mem::take(&mut sheet.notes.0) {
            findings.in_map(topic, &sheet.map.key, text);
        }
    }
    objects::add_areas(&mut source, &sheets);
    let counts = crate::Counts::of_maps(&source.world);

    let mut importer = ObjectImporter {
        source: &mut source,
        sheets: &sheets,
        tables: &tables,
        game,
        findings: &mut findings,
        keys,
        start: None,
        taken: Default::default(),
    };
    importer.add_objects()?;
    let start = importer.start;
    if !crate::repair::repair(&mut source, start, &mut findings) {
        return Err(WorldError::unusable(path, "it has no land to start on"));
    }
    source.atlas = pictures.finish();
    let named = settings.atlas.map(|atlas| files::folder_of(&settings_file).join(atlas));
    named.iter().try_for_each(|atlas| fence.check(atlas, &settings_file))?;
    if let Some(atlas) = given.atlas.clone().or(named.as_deref().map(files::resolve)) {
        crate::atlas::read_atlas(&mut source, &atlas, fence, &mut findings)?;
    }
    Ok(Import { source, counts, findings: findings.0 })
}

fn read_sheets(
    path: &Path,
    fence: &Fence,
    pictures: &mut Pictures,
    progress: Progress,
) -> Result<Vec<Sheet>> {
    let listed = listing::read(path, fence)?;
    let mut loader = tiled::Loader::with_reader(ValidatingReader::new(fence));
    let (mut sheets, mut tiles) = (Vec::new(), 0);
    for (done, entry) in listed.iter().enumerate() {
        progress(done, listed.len());
        let map = validate::load(&mut loader, &entry.file)?;
        let size = [map.tile_width, map.tile_height];
        if size.iter().any(|side| !(1..=1024).contains(side)) {
            let cause = "its tiles are not 1 to 1024 pixels wide and high";
            return Err(WorldError::damaged(&entry.file, cause));
        }
        if done > 0 && size != pictures.atlas.tile_size {
            let cause = "its tiles are not the size of the first map's, which is not supported";
            return Err(WorldError::unusable(&entry.file, cause));
        }
        pictures.atlas.tile_size = size;
        let mut sheet = Sheet::read(&map, pictures)?;
        tiles += (sheet.bounds.width * sheet.bounds.height) as usize;
        check_size(path, tiles)?;
        place(&mut sheet, entry, size).map_err(|cause| WorldError::unusable(&entry.file, cause))?;
        sheets.push(sheet);
    }
    progress(listed.len(), listed.len());
    Ok(sheets)
}

/// Puts the map where the `.world` has it, on the plane that its properties name.
fn place(sheet: &mut Sheet, entry: &Listed, tile_size: [u32; 2]) -> Result<(), String> {
    let [width, height] = tile_size.map(i64::from);
    if entry.x % width != 0 || entry.y % height != 0 {
        let text = "it lies between tiles, and is moved onto the nearest";
        sheet.notes.0.insert((Topic::Seam, text.into()));
    }
    let (own, map) = (sheet.bounds.corner, &mut sheet.map);
    let tiles = |pixels: i64, side: i64, first: i32| {
        let at = pixels.saturating_add(side / 2).div_euclid(side).saturating_add(first.into());
        let near = (-FURTHEST..=FURTHEST).contains(&at).then_some(at as i32);
        near.ok_or(format!("it lies over {FURTHEST} tiles from the origin"))
    };
    let mut take = |key| {
        let value = properties::whole(&map.properties, &[key]);
        map.properties.0.remove(key);
        value
    };
    let plane = u32::try_from(take("plane")?.unwrap_or(0)).map_err(|_| "its plane is negative")?;
    let shifted = |own: i32, by: Option<i32>| tiles(by.unwrap_or(0).into(), 1, own);
    map.first = [shifted(own.x, take("first_x")?)?, shifted(own.y, take("first_y")?)?];
    map.area.corner =
        Tile::new(plane, tiles(entry.x, width, own.x)?, tiles(entry.y, height, own.y)?);
    Ok(())
}

/// Numbers the planes from 0, the start's first, and brings each to its corner.
///
/// A plane moves by whole regions, so that a map added to the west changes no other region.
fn arrange(sheets: &mut [Sheet], geometry: Geometry) {
    let has_start = |sheet: &&Sheet| sheet.marks.iter().any(|mark| mark.role == Role::Start);
    let main = sheets.iter().find(has_start).map(|sheet| sheet.map.area.corner.plane);
    let mut planes = BTreeMap::new();
    for corner in sheets.iter().map(|sheet| sheet.map.area.corner) {
        let least = planes.entry((Some(corner.plane) != main, corner.plane)).or_insert(corner);
        *least = Tile::new(corner.plane, least.x.min(corner.x), least.y.min(corner.y));
    }
    let origins = planes.into_values().map(|least| geometry.origin(geometry.region_cell(least)));
    let moves: BTreeMap<_, _> =
        origins.zip(0..).map(|(origin, to)| (origin.plane, (to, origin))).collect();
    for corner in sheets.iter_mut().map(|sheet| &mut sheet.map.area.corner) {
        let (plane, origin) = moves[&corner.plane];
        *corner = Tile::new(plane, corner.x - origin.x, corner.y - origin.y);
    }
}

fn index_keys(sheets: &[Sheet]) -> Result<BTreeMap<String, usize>> {
    let mut keys = BTreeMap::new();
    for (index, sheet) in sheets.iter().enumerate() {
        if let Some(other) = keys.insert(sheet.map.key.to_lowercase(), index) {
            let other = sheets[other].path.display();
            let cause =
                format!("places are known by their map's file name, and {other} has the same");
            return Err(WorldError::unusable(&sheet.path, cause));
        }
    }
    Ok(keys)
}

fn lay_out(path: &Path, name: &str, geometry: Geometry, sheets: &[Sheet]) -> Result<World> {
    let maps = Vec::from_iter(sheets.iter().map(|sheet| sheet.map.clone()));
    let cells: BTreeSet<_> = maps.iter().flat_map(|map| map.area.cells(geometry)).collect();
    check_size(path, cells.len() * geometry.tiles_in_region())?;
    let world = World::walled(name, geometry, maps);
    for region in &world.regions {
        let maps = Vec::from_iter(region.maps.iter().map(|&index| &world.maps[index]));
        for (index, map) in maps.iter().enumerate() {
            let mut earlier = maps[..index].iter();
            if let Some(other) = earlier.find(|other| other.area.overlap(map.area).is_some()) {
                let (one, other) = (&other.key, &map.key);
                let cause =
                    format!("the maps {one} and {other} overlap: move one, or give it a `plane`");
                return Err(WorldError::unusable(path, cause));
            }
        }
    }
    Ok(world)
}

fn check_size(path: &Path, tiles: usize) -> Result<()> {
    let most = MOST_REGIONS * Geometry::default().tiles_in_region();
    if tiles > most {
        let cause = format!("its regions pass the limit of {most} tiles");
        return Err(WorldError::too_large(path, cause));
    }
    Ok(())
}
