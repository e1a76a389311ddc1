//! The world's shape and a rough picture of its ground, to draw the owners over.

use std::{collections::BTreeMap, io::Cursor};

use axum::body::Bytes;
use image::{ImageFormat, Rgba, RgbaImage};
use pampa_world::{Cell, Terrain, World};
use serde::Serialize;

/// A larger plane has several tiles to a pixel.
const LONGEST_SIDE: u32 = 2048;

/// `static/api.js` describes it as the page gets it.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Atlas {
    name: String,
    pub version: String,
    region_size: [u32; 2],
    /// By region id.
    cells: Vec<Cell>,
    planes: Vec<Plane>,
}

/// The box round a plane's regions, in the grid of regions.
#[derive(Serialize)]
struct Plane {
    #[serde(flatten)]
    corner: Cell,
    columns: u32,
    rows: u32,
    #[serde(skip)]
    png: Bytes,
}

impl Atlas {
    pub fn of(world: &World) -> Self {
        let cells = world.layout.cells().to_vec();
        let mut boxes = BTreeMap::new();
        for &cell in &cells {
            let (first, last) = boxes.entry(cell.plane).or_insert((cell, cell));
            (first.column, first.row) = (first.column.min(cell.column), first.row.min(cell.row));
            (last.column, last.row) = (last.column.max(cell.column), last.row.max(cell.row));
        }
        let planes = boxes.into_values().map(|(corner, last)| {
            let (columns, rows) =
                (last.column.abs_diff(corner.column) + 1, last.row.abs_diff(corner.row) + 1);
            Plane { corner, columns, rows, png: draw(world, corner, columns, rows) }
        });
        let (name, version) = (world.name.clone(), world.version.clone());
        let region_size = world.geometry().region_size();
        Self { name, version, region_size, planes: planes.collect(), cells }
    }

    pub fn picture(&self, plane: u32) -> Option<Bytes> {
        self.planes.iter().find(|it| it.corner.plane == plane).map(|it| it.png.clone())
    }
}

fn draw(world: &World, corner: Cell, columns: u32, rows: u32) -> Bytes {
    let [region_width, region_height] = world.geometry().region_size();
    let (width, height) = (columns * region_width, rows * region_height);
    let (origin, step) =
        (world.geometry().origin(corner), width.max(height).div_ceil(LONGEST_SIDE));
    let picture = RgbaImage::from_fn(width.div_ceil(step), height.div_ceil(step), |x, y| {
        let tile = origin.offset((x * step) as i32, (y * step) as i32);
        world.region(tile).map_or(Rgba([0; 4]), |_| shade(world.terrain(tile)))
    });
    let mut png = Cursor::new(Vec::new());
    picture.write_to(&mut png, ImageFormat::Png).expect("memory takes any picture");
    png.into_inner().into()
}

/// Greys, which leave colour to the shards.
fn shade(terrain: Terrain) -> Rgba<u8> {
    let grey = match terrain {
        _ if terrain.is_water() => 95,
        _ if terrain.is_wall() => 140,
        _ if terrain.has(Terrain::SAFE) => 245,
        _ => 200,
    };
    Rgba([grey, grey, grey, 255])
}
