//! The static world's rows and files.

mod load;
mod relocate;
mod replace;
mod save;
#[cfg(test)]
mod tests;

use pampa_world::Tile;
pub use relocate::Changes;
pub use replace::{Consent, Replacement};

fn tile(plane: i64, x: i64, y: i64) -> Tile {
    Tile::new(plane as u32, x as i32, y as i32)
}

fn columns(tile: Tile) -> [i64; 3] {
    [tile.plane.into(), tile.x.into(), tile.y.into()]
}
