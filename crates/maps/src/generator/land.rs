//! Sea, coast, rivers, plains, forest, desert and mountains.

use noise::{Fbm, MultiFractal, NoiseFn, Perlin};
use rand::RngExt;

use super::{
    canvas::{Canvas, span},
    sites::Site,
};
use pampa_world::{Area, Feature, Ground, Tile};

/// Tiles between the points where noise is sampled.
const GRAIN: i32 = 3;
/// How far from the world's edge the land begins to sink.
const SHELF: f64 = 85.0;
/// How far from the world's edges an isle lies.
const ISLE: i32 = 28;
/// The height that sites are built at, and how far round them the land is levelled.
const PLAIN: f64 = 0.2;
const LEVELLED: f64 = 62.0;

pub(super) fn raise(canvas: &mut Canvas, plane: Area, sites: &[Site]) {
    let mut height = Field::new(canvas, plane, 150.0, 5);
    let damp = Field::new(canvas, plane, 85.0, 3);
    let warmth = Field::new(canvas, plane, 260.0, 3);
    let mut bank = Field::new(canvas, plane, 300.0, 3);
    height.change(plane, |tile, height| {
        let (x, y) = (tile.x.min(plane.width - tile.x), tile.y.min(plane.height - tile.y));
        let sunk = |from_edge: i32| (1.0 - f64::from(from_edge) / SHELF).max(0.0);
        let sea = sunk(x).hypot(sunk(y));
        0.24 + 0.75 * height - 0.45 * sea - 0.9 * sea.powi(6)
    });
    for site in sites {
        let round = Area::new(site.centre, 1, 1).grown(LEVELLED as i32);
        let pull = |tile| ((LEVELLED - span(tile, site.centre)) / 32.0).clamp(0.0, 1.0);
        height.change(round, |tile, height| height + (PLAIN - height) * pull(tile));
        bank.change(round, |tile, bank| bank + 0.5 * pull(tile).powi(2));
    }
    for centre in isles(plane) {
        let round = Area::new(centre, 1, 1).grown(ISLE - 2 * GRAIN);
        let bays = Field::new(canvas, Area::new(plane.corner, 3 * ISLE, 3 * ISLE), 22.0, 2);
        let peak = |tile: Tile| {
            let bay = bays.at(tile.offset(ISLE - centre.x, ISLE - centre.y));
            0.17 - 0.0011 * span(tile, centre).powi(2) + 0.2 * bay
        };
        height.change(round, |tile, height| height.max(peak(tile)));
    }
    for tile in plane.tiles() {
        // The south is warm, and the middle, where players start, is mild.
        let south = f64::from(tile.y - plane.height / 2) / f64::from(plane.height);
        let from_middle = (span(tile, plane.centre()) / 130.0).min(1.0);
        let warmth = (0.7 * warmth.at(tile) + 1.3 * south) * from_middle;
        let (ground, feature) = look(canvas, height.at(tile), damp.at(tile), warmth, bank.at(tile));
        canvas.paint(tile, ground, feature);
    }
}

/// The middle of the isle in each corner of the sea. A small world has no room for them.
pub(super) fn isles(plane: Area) -> Vec<Tile> {
    let Area { corner, width, height } = plane.grown(-ISLE);
    let corners = [(0, 0), (width, 0), (0, height), (width, height)];
    let roomy = f64::from(width.min(height)) > 2.0 * SHELF;
    corners.into_iter().filter(|_| roomy).map(|(x, y)| corner.offset(x, y)).collect()
}

/// Each number is roughly between -1 and 1. The sea is below a `height` of 0, and a river runs
/// where `bank` is near 0.
fn look(canvas: &mut Canvas, height: f64, damp: f64, warmth: f64, bank: f64) -> (Ground, Feature) {
    let (cold, hot) = (warmth < -0.42, warmth > 0.38);
    let wood = if warmth < -0.2 { Feature::Pine } else { Feature::Tree };
    let woods = ((damp - 0.05) * 0.6).clamp(0.006, 0.2);
    let (ground, features): (_, &[_]) = match height {
        ..-0.09 => (Ground::Water, &[]),
        ..0.0 => (Ground::Shallows, &[]),
        ..0.55 if bank.abs() < 0.02 => (Ground::Shallows, &[]),
        ..0.045 if cold => (Ground::Snow, &[(Feature::Rock, 0.01)]),
        ..0.045 => (Ground::Sand, &[(Feature::Palm, 0.012), (Feature::Rock, 0.004)]),
        0.62.. if cold => (Ground::Snow, &[(Feature::Cliff, 1.0)]),
        0.62.. => (Ground::Cave, &[(Feature::Cliff, 1.0)]),
        _ if cold => (Ground::Snow, &[(Feature::Pine, woods), (Feature::Rock, 0.008)]),
        0.54.. => (Ground::Dirt, &[(Feature::Rock, 0.05), (Feature::Pine, 0.02)]),
        _ if hot && damp < 0.25 => (Ground::Sand, &[(Feature::Rock, 0.01), (Feature::Palm, 0.004)]),
        _ if damp > 0.16 => (Ground::Forest, &[(wood, woods), (Feature::Bush, 0.025)]),
        _ => {
            let flowers = if damp < -0.25 { 0.12 } else { 0.015 };
            (Ground::Grass, &[(wood, woods), (Feature::Bush, 0.005), (Feature::Flowers, flowers)])
        }
    };
    let feature = features.iter().find(|&&(_, chance)| canvas.chance(chance));
    (ground, feature.map_or(Feature::None, |&(feature, _)| feature))
}

/// Smooth noise over a plane.
pub(super) struct Field {
    values: Vec<f32>,
    columns: i32,
    rows: i32,
}

impl Field {
    /// `wavelength` is the size of its largest shapes, in tiles.
    pub fn new(canvas: &mut Canvas, plane: Area, wavelength: f64, octaves: usize) -> Self {
        let noise = Fbm::<Perlin>::new(canvas.rng.random::<u32>() >> 1)
            .set_octaves(octaves)
            .set_frequency(f64::from(GRAIN) / wavelength);
        let (columns, rows) = (plane.width / GRAIN + 2, plane.height / GRAIN + 2);
        let sample = |i: i32| noise.get([f64::from(i % columns), f64::from(i / columns)]) as f32;
        Self { values: (0..columns * rows).map(sample).collect(), columns, rows }
    }

    pub fn at(&self, tile: Tile) -> f64 {
        let index = (tile.y / GRAIN * self.columns + tile.x / GRAIN) as usize;
        let mix = |a: f32, b: f32, at: i32| a + (b - a) * (at % GRAIN) as f32 / GRAIN as f32;
        let row = |first: usize| mix(self.values[first], self.values[first + 1], tile.x);
        mix(row(index), row(index + self.columns as usize), tile.y).into()
    }

    fn change(&mut self, area: Area, to: impl Fn(Tile, f64) -> f64) {
        let (first, last) = (area.corner, area.last().offset(2 * GRAIN, 2 * GRAIN));
        for row in (first.y / GRAIN).max(0)..=(last.y / GRAIN).min(self.rows - 1) {
            for column in (first.x / GRAIN).max(0)..=(last.x / GRAIN).min(self.columns - 1) {
                let value = &mut self.values[(row * self.columns + column) as usize];
                *value =
                    to(Tile::new(first.plane, column * GRAIN, row * GRAIN), (*value).into()) as f32;
            }
        }
    }
}
