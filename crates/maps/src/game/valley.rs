//! The maps that a new game begins with. Edit them in Tiled.

use std::{fs, path::Path};

use crate::{Result, WorldError};

const FILES: [(&str, &[u8]); 3] = [
    ("valley.tmx", include_bytes!("../../valley/valley.tmx")),
    ("tiles.tsx", include_bytes!("../../valley/tiles.tsx")),
    ("tiles.png", include_bytes!("../../valley/tiles.png")),
];

/// Writes a small Tiled map and its tileset into `maps_folder`, which is made if it is missing.
///
/// The map has the city Valley, and the zones Valley, Pond, Orchard, Meadow and Ruin. The game must
/// define the creatures `elder`, `merchant`, `rabbit` and `rat`, and the item `apple`.
pub fn write_valley(maps_folder: &Path) -> Result<()> {
    fs::create_dir_all(maps_folder).map_err(WorldError::io(maps_folder))?;
    FILES.iter().try_for_each(|(name, body)| {
        let path = maps_folder.join(name);
        fs::write(&path, body).map_err(WorldError::io(&path))
    })
}
