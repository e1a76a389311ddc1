//! A picture of one plane, with the grid of regions and subregions.

use std::path::Path;

use image::{ImageFormat, Rgb, RgbImage};

use crate::{Result, WorldError};
use pampa_world::{Cell, Feature, Ground, Kind, Source, Terrain, Tile};

const MOST_PIXELS: u64 = 400_000_000;

type Colour = [u8; 3];

/// Writes a PNG of `plane` in which a tile is `scale` pixels wide.
pub fn render(source: &Source, plane: u32, scale: u32, file: &Path) -> Result<()> {
    let geometry = source.world.geometry();
    let Some(&[columns, rows]) = source.world.layout.planes().get(&plane) else {
        return Err(WorldError::unusable(file, format!("the world has no plane {plane}")));
    };
    let end = geometry.origin(Cell { plane, column: columns, row: rows });
    let [width, height] = [end.x, end.y].map(|tiles| tiles as u64 * u64::from(scale));
    if width.saturating_mul(height) > MOST_PIXELS {
        let cause = format!("{width}x{height} pixels is over the limit of {MOST_PIXELS}");
        return Err(WorldError::too_large(file, cause));
    }

    let mut image = RgbImage::new(width as u32, height as u32);
    let mut paint = |tile: Tile, colour: Colour| {
        let (region, subregion) = (geometry.region_cell(tile), geometry.subregion_cell(tile));
        let lines = [tile.offset(-1, 0), tile.offset(0, -1)].map(|before| match () {
            () if geometry.region_cell(before) != region => 0.6,
            () if geometry.subregion_cell(before) != subregion => 0.18,
            () => 0.0,
        });
        for (x, y) in (0..scale).flat_map(|y| (0..scale).map(move |x| (x, y))) {
            let line =
                f32::max(if x == 0 { lines[0] } else { 0.0 }, if y == 0 { lines[1] } else { 0.0 });
            let pixel = Rgb(mix(colour, [255; 3], line));
            image.put_pixel(tile.x as u32 * scale + x, tile.y as u32 * scale + y, pixel);
        }
    };
    let cells = source.world.layout.regions().map(|id| source.world.layout.cell(id));
    for tile in cells.filter(|cell| cell.plane == plane).flat_map(|cell| geometry.tiles(cell)) {
        let (ground, feature) = source.look(tile);
        let colour = feature_colour(feature).unwrap_or(ground_colour(ground));
        let roofed = source.world.terrain(tile).has(Terrain::UNDER_ROOF);
        paint(tile, mix(colour, [176, 72, 48], if roofed { 0.6 } else { 0.0 }));
    }
    for placed in source.placements.iter().filter(|placed| placed.tile.plane == plane) {
        let colour = if placed.kind == Kind::Creature { [230, 40, 40] } else { [255, 214, 60] };
        paint(placed.tile, colour);
    }
    let saved = image.save_with_format(file, ImageFormat::Png);
    saved.map_err(|cause| WorldError::unusable(file, cause))
}

fn mix(a: Colour, b: Colour, part: f32) -> Colour {
    std::array::from_fn(|i| (f32::from(a[i]) * (1.0 - part) + f32::from(b[i]) * part) as u8)
}

pub(crate) fn ground_colour(ground: Ground) -> Colour {
    match ground {
        Ground::Void => [0, 0, 0],
        Ground::Grass => [112, 164, 78],
        Ground::Forest => [74, 128, 62],
        Ground::Sand => [222, 202, 144],
        Ground::Dirt => [146, 118, 84],
        Ground::Road => [192, 164, 116],
        Ground::Snow => [234, 240, 246],
        Ground::Cave => [126, 114, 106],
        Ground::Paving => [170, 168, 160],
        Ground::Boards => [180, 132, 82],
        Ground::Bridge => [140, 96, 54],
        Ground::Water => [38, 84, 146],
        Ground::Shallows => [74, 138, 186],
        Ground::Lava => [232, 96, 24],
        Ground::Field => [168, 150, 70],
    }
}

pub(crate) fn feature_colour(feature: Feature) -> Option<Colour> {
    Some(match feature {
        Feature::None => return None,
        Feature::Wall => [70, 66, 72],
        Feature::Cliff => [60, 52, 50],
        Feature::Tree | Feature::Palm => [30, 82, 40],
        Feature::Pine => [26, 70, 58],
        Feature::Bush => [52, 108, 46],
        Feature::Rock | Feature::Grave | Feature::Well => [112, 112, 118],
        Feature::Fence | Feature::Sign | Feature::Furniture => [104, 70, 40],
        Feature::Teleport => [214, 60, 232],
        Feature::Flowers => [150, 184, 96],
        Feature::Torch => [255, 160, 50],
    })
}
