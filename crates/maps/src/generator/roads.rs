//! Winding roads that join every site to the town.

use std::f64::consts::PI;

use rand::RngExt;
use rustc_hash::FxHashMap;

use super::{canvas::Canvas, sites::Site};
use pampa_world::{Area, Feature, Ground, Tile};

/// A road runs straight for this many tiles from a site, so that it meets the gate.
const STRAIGHT: i32 = 32;

pub(super) fn lay(canvas: &mut Canvas, sites: &[Site]) {
    let centres: FxHashMap<_, _> = sites.iter().map(|site| (site.place, site.centre)).collect();
    for site in sites {
        let (column, row) = site.place;
        for (east, south) in [(1, 0), (0, 1)] {
            // Every road east is built, and the one south through the town, so no site is cut off.
            let built = east == 1 || column == 0 || canvas.chance(0.5);
            if let Some(&to) = centres.get(&(column + east, row + south)).filter(|_| built) {
                road(canvas, site.centre, to, east == 1);
            }
        }
    }
}

fn road(canvas: &mut Canvas, from: Tile, to: Tile, eastward: bool) {
    let along_then_across = |x, y| if eastward { (x, y) } else { (y, x) };
    let (length, drift) = along_then_across(to.x - from.x, to.y - from.y);
    let sway = canvas.rng.random_range(-9.0..9.0);
    let mut last = 0;
    for along in 0..=length {
        let part = (f64::from(along - STRAIGHT) / f64::from(length - 2 * STRAIGHT)).clamp(0.0, 1.0);
        let bend = f64::from(drift) * (1.0 - (PI * part).cos()) / 2.0;
        let across = (bend + sway * (2.0 * PI * part).sin() * (PI * part).sin()).round() as i32;
        for across in last.min(across)..=last.max(across) {
            let (east, south) = along_then_across(along, across);
            pave(canvas, from.offset(east, south));
        }
        last = across;
    }
}

fn pave(canvas: &mut Canvas, middle: Tile) {
    for tile in Area::new(middle, 1, 1).grown(1).tiles() {
        let ground = match canvas.ground(tile) {
            Ground::Water | Ground::Shallows | Ground::Bridge => Ground::Bridge,
            _ => Ground::Road,
        };
        canvas.paint(tile, ground, Feature::None);
    }
}
