//! Tiled maps and worlds, in both directions.

mod export;
mod listing;
mod marks;
mod objects;
mod properties;
mod settings;
mod sheet;
mod tilesets;
mod vet;

use std::{
    collections::{BTreeMap, BTreeSet},
    ops::Range,
    path::Path,
};

pub use export::export;
use sha2::{Digest, Sha256};

use self::{
    listing::Listed, marks::Role, objects::Furnisher, settings::Settings, sheet::Sheet,
    tilesets::Pictures, vet::VettingReader,
};
use crate::{
    Area, Geometry, Import, ImportSettings, MOST_REGIONS, Progress, Source, SourceMap, Tile, Topic,
    World, WorldError, files, finding::Findings,
};

/// How far from the origin a map may lie, in tiles.
const FURTHEST: i64 = 1_000_000;

pub(crate) fn import(
    path: &Path,
    given: &ImportSettings,
    progress: Progress,
) -> Result<Import, WorldError> {
    let (settings, settings_file) = Settings::find(path, given.definitions.as_deref())?;
    let (definitions, catalogue) =
        settings.definitions().map_err(|cause| WorldError::unusable(&settings_file, cause))?;
    let usual = Geometry::default();
    let region = given.region.or(settings.region).unwrap_or(usual.region_size());
    let window = given.window.or(settings.window).unwrap_or(usual.window_size());
    let geometry = Geometry::new(region, window).map_err(|e| WorldError::unusable(path, e))?;

    let mut findings = Findings::default();
    let mut pictures = Pictures::default();
    let (mut sheets, mut maps) = read_maps(path, &mut pictures, progress, &mut findings)?;
    arrange(&mut maps, &sheets, geometry);
    let keys = index_keys(&maps, &sheets)?;
    let name = settings.name.clone().unwrap_or_else(|| files::stem(path));
    let mut source = Source::new(World { definitions, ..lay_out(path, &name, geometry, maps)? });
    source.world.public_keys = settings.public_keys.clone();
    for (index, sheet) in sheets.iter_mut().enumerate() {
        let area = source.world.maps[index].area;
        sheet.paste(&mut source, area);
    }
    objects::add_areas(&mut source, &sheets);
    let counts = source.world.counts();

    let mut furnisher = Furnisher {
        source: &mut source,
        sheets: &sheets,
        catalogue,
        findings: &mut findings,
        keys,
        start: None,
        taken: Default::default(),
    };
    furnisher.add_objects()?;
    let start = furnisher.start;
    if !source.settle(start, &mut findings) {
        return Err(WorldError::unusable(path, "it has no land to start on"));
    }
    source.atlas = pictures.finish();
    let named =
        settings.atlas.map(|atlas| files::resolve(&files::folder_of(&settings_file).join(atlas)));
    if let Some(atlas) = given.atlas.clone().or(named) {
        source.read_atlas(&atlas, &mut findings)?;
    }
    Ok(Import { source, counts, findings: findings.0 })
}

fn read_maps(
    path: &Path,
    pictures: &mut Pictures,
    progress: Progress,
    findings: &mut Findings,
) -> Result<(Vec<Sheet>, Vec<SourceMap>), WorldError> {
    let listed = listing::read(path)?;
    let mut loader = tiled::Loader::with_reader(VettingReader::default());
    let (mut sheets, mut maps, mut tiles) = (Vec::new(), Vec::new(), 0);
    for (done, entry) in listed.iter().enumerate() {
        progress(done, listed.len());
        let map = vet::load(&mut loader, &entry.file)?;
        let size = [map.tile_width, map.tile_height];
        if size.iter().any(|side| !(1..=1024).contains(side)) {
            return Err(WorldError::damaged(
                &entry.file,
                "its tiles are not 1 to 1024 pixels wide and high",
            ));
        }
        if done > 0 && size != pictures.atlas.tile_size {
            let cause = "its tiles are not the size of the first map's, which is not supported";
            return Err(WorldError::unusable(&entry.file, cause));
        }
        pictures.atlas.tile_size = size;
        let mut sheet = Sheet::read(&map, pictures)?;
        tiles += (sheet.bounds.width * sheet.bounds.height) as usize;
        check_size(path, tiles)?;
        let map = source_map(entry, size, &mut sheet)
            .map_err(|e| WorldError::unusable(&entry.file, e))?;
        for (topic, text) in std::mem::take(&mut sheet.notes) {
            findings.in_map(topic, &map.key, text);
        }
        sheets.push(sheet);
        maps.push(map);
    }
    progress(listed.len(), listed.len());
    Ok((sheets, maps))
}

/// The map where the `.world` has it, on the plane that its properties name.
fn source_map(entry: &Listed, tile_size: [u32; 2], sheet: &mut Sheet) -> Result<SourceMap, String> {
    let [width, height] = tile_size.map(i64::from);
    if entry.x % width != 0 || entry.y % height != 0 {
        sheet
            .notes
            .insert((Topic::Seam, "it lies between tiles, and is moved onto the nearest".into()));
    }
    let own = sheet.bounds.corner;
    let tiles = |pixels: i64, side: i64, first: i32| {
        let at = pixels.saturating_add(side / 2).div_euclid(side).saturating_add(first.into());
        let near = (-FURTHEST..=FURTHEST).contains(&at).then_some(at as i32);
        near.ok_or(format!("it lies over {FURTHEST} tiles from the origin"))
    };
    let mut properties = sheet.properties.clone();
    let mut take = |key| {
        let value = properties::whole(&properties, &[key]);
        properties.0.remove(key);
        value
    };
    let plane = u32::try_from(take("plane")?.unwrap_or(0)).map_err(|_| "its plane is negative")?;
    let shifted = |own: i32, by: Option<i32>| tiles(by.unwrap_or(0).into(), 1, own);
    let first = [shifted(own.x, take("first_x")?)?, shifted(own.y, take("first_y")?)?];
    let corner = Tile::new(plane, tiles(entry.x, width, own.x)?, tiles(entry.y, height, own.y)?);
    Ok(SourceMap {
        key: files::stem(&entry.file),
        area: Area { corner, ..sheet.bounds },
        first,
        properties,
    })
}

/// Numbers the planes from 0, the start's first, and brings each to its corner.
///
/// A plane moves by whole regions, so that a map added to the west changes no other region.
fn arrange(maps: &mut [SourceMap], sheets: &[Sheet], geometry: Geometry) {
    let has_start = |sheet: &Sheet| sheet.marks.iter().any(|mark| mark.role == Role::Start);
    let main = sheets.iter().position(has_start).map(|index| maps[index].area.corner.plane);
    let mut planes = BTreeMap::new();
    for corner in maps.iter().map(|map| map.area.corner) {
        let least = planes.entry((Some(corner.plane) != main, corner.plane)).or_insert(corner);
        *least = Tile::new(corner.plane, least.x.min(corner.x), least.y.min(corner.y));
    }
    let origins = planes.into_values().map(|least| geometry.origin(geometry.region_cell(least)));
    let moves: BTreeMap<_, _> =
        origins.zip(0..).map(|(origin, to)| (origin.plane, (to, origin))).collect();
    for Area { corner, .. } in maps.iter_mut().map(|map| &mut map.area) {
        let (plane, origin) = moves[&corner.plane];
        *corner = Tile::new(plane, corner.x - origin.x, corner.y - origin.y);
    }
}

fn index_keys(maps: &[SourceMap], sheets: &[Sheet]) -> Result<BTreeMap<String, usize>, WorldError> {
    let mut keys = BTreeMap::new();
    for (index, map) in maps.iter().enumerate() {
        if let Some(other) = keys.insert(map.key.to_lowercase(), index) {
            let other = sheets[other].path.display();
            let cause =
                format!("places are known by their map's file name, and {other} has the same");
            return Err(WorldError::unusable(&sheets[index].path, cause));
        }
    }
    Ok(keys)
}

fn lay_out(
    path: &Path,
    name: &str,
    geometry: Geometry,
    maps: Vec<SourceMap>,
) -> Result<World, WorldError> {
    let cells: BTreeSet<_> = maps.iter().flat_map(|map| map.area.cells(geometry)).collect();
    check_size(path, cells.len() * geometry.tiles_in_region())?;
    let world = World::walled(name, geometry, maps);
    for region in &world.regions {
        let maps = Vec::from_iter(region.maps.iter().map(|&index| &world.maps[index]));
        for (index, map) in maps.iter().enumerate() {
            if let Some(other) =
                maps[..index].iter().find(|other| other.area.overlap(map.area).is_some())
            {
                let cause = format!(
                    "the maps {} and {} overlap: move one, or give it a `plane`",
                    other.key, map.key
                );
                return Err(WorldError::unusable(path, cause));
            }
        }
    }
    Ok(world)
}

fn check_size(path: &Path, tiles: usize) -> Result<(), WorldError> {
    let most = MOST_REGIONS * Geometry::default().tiles_in_region();
    if tiles > most {
        return Err(WorldError::too_large(
            path,
            format!("its regions pass the limit of {most} tiles"),
        ));
    }
    Ok(())
}

/// A number in `range` that depends on `name` alone.
fn stable_number(name: &str, range: Range<u32>) -> u32 {
    let digest = Sha256::digest(name);
    range.start
        + u32::from_le_bytes([digest[0], digest[1], digest[2], digest[3]])
            % (range.end - range.start)
}
