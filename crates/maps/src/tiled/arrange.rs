//! Gives each map its plane and its place.

use std::{
    collections::{BTreeMap, BTreeSet},
    path::Path,
};

use super::{listing::Listed, properties, sheet::Sheet};
use crate::{MOST_REGIONS, Result, WorldError};
use pampa_world::{Area, Cell, Geometry, Tile, Topic, World};

/// How far from the origin a map may lie, in tiles.
const FURTHEST: i64 = 1_000_000;
/// Neighbours can share so many rows or columns.
const WIDEST_BORDER: i32 = 4;

/// Puts the map where the `.world` has it, on the plane that its properties name.
pub fn place(sheet: &mut Sheet, entry: &Listed) -> Result<(), String> {
    sheet.group = entry.group;
    let [width, height] = sheet.tile_size.map(i64::from);
    let [x, y] = [entry.x, entry.y].map(|pixels| pixels.round() as i64);
    if x % width != 0 || y % height != 0 {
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
    map.area.corner = Tile::new(plane, tiles(x, width, own.x)?, tiles(y, height, own.y)?);
    Ok(())
}

/// Finds the maps that share a border. One that covers more of another gets a plane of its own, if `may_move`.
pub fn settle_overlaps(sheets: &mut [Sheet], geometry: Geometry, may_move: bool) -> Result<()> {
    let mut near = BTreeMap::<(usize, Cell), Vec<usize>>::new();
    let mut groups = sheets.iter().map(|sheet| sheet.group).max().unwrap_or(0) + 1..;
    for index in 0..sheets.len() {
        let Sheet { group, tile_size, .. } = sheets[index];
        let area = sheets[index].map.area;
        let others = area.cells(geometry).filter_map(|cell| near.get(&(group, cell))).flatten();
        let others =
            Vec::from_iter(BTreeSet::from_iter(others).into_iter().map(|&other| &sheets[other]));
        let shares_border = others.iter().any(|other| other.map.area.overlap(area).is_some());
        let fault = others.iter().find_map(|other| match &other.map.key {
            key if other.tile_size != tile_size => {
                Some(format!("its tiles are not the size of those of map {key}"))
            }
            key => (!is_neighbour(area, other.map.area))
                .then(|| format!("it overlaps map {key} by more than a border")),
        });
        let sheet = &mut sheets[index];
        match fault {
            Some(fault) if may_move => {
                sheet.group = groups.next().expect("the range has no end");
                sheet
                    .notes
                    .0
                    .insert((Topic::Misread, format!("{fault}, so it has a plane of its own")));
            }
            Some(fault) => {
                return Err(WorldError::unusable(
                    &sheet.path,
                    format!("{fault}: move it, or give it a `plane`"),
                ));
            }
            None => {
                sheet.shares_border = shares_border;
                area.cells(geometry)
                    .for_each(|cell| near.entry((group, cell)).or_default().push(index));
            }
        }
    }
    Ok(())
}

fn is_neighbour(one: Area, other: Area) -> bool {
    let is_border = |shared: i32, least: i32| shared <= WIDEST_BORDER && 2 * shared <= least;
    one.overlap(other).is_none_or(|shared| {
        is_border(shared.width, one.width.min(other.width))
            || is_border(shared.height, one.height.min(other.height))
    })
}

/// Numbers the planes from 0, that of the map `main` first, and brings each to its corner.
///
/// A plane moves by whole regions, so that a map added to the west changes no other region.
pub fn number_planes(sheets: &mut [Sheet], main: usize, geometry: Geometry) {
    let plane = |sheet: &Sheet| (sheet.group, sheet.map.area.corner.plane);
    let (main, mut planes) = (plane(&sheets[main]), BTreeMap::new());
    for sheet in &*sheets {
        let corner = sheet.map.area.corner;
        let least = planes.entry((plane(sheet) != main, plane(sheet))).or_insert(corner);
        *least = Tile::new(corner.plane, least.x.min(corner.x), least.y.min(corner.y));
    }
    let origins = planes
        .into_iter()
        .map(|((_, plane), least)| (plane, geometry.origin(geometry.region_cell(least))));
    let moves =
        BTreeMap::from_iter(origins.zip(0..).map(|((from, origin), to)| (from, (to, origin))));
    for sheet in sheets {
        let ((to, origin), corner) = (moves[&plane(sheet)], &mut sheet.map.area.corner);
        *corner = Tile::new(to, corner.x - origin.x, corner.y - origin.y);
    }
}

/// A world of walls that has the maps' places.
pub fn lay_out(path: &Path, name: &str, geometry: Geometry, sheets: &[Sheet]) -> Result<World> {
    let maps = Vec::from_iter(sheets.iter().map(|sheet| sheet.map.clone()));
    let cells: BTreeSet<_> = maps.iter().flat_map(|map| map.area.cells(geometry)).collect();
    check_size(path, cells.len() * geometry.tiles_in_region())?;
    Ok(World::walled(name, geometry, maps))
}

pub fn check_size(path: &Path, tiles: usize) -> Result<()> {
    let most = MOST_REGIONS * Geometry::default().tiles_in_region();
    if tiles > most {
        let cause = format!("its regions pass the limit of {most} tiles");
        return Err(WorldError::too_large(path, cause));
    }
    Ok(())
}
