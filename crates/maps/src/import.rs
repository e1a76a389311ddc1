//! Picks the importer for a path.

use std::path::Path;

use crate::{
    Import, ImportSettings, Progress, Result, WorldError, argentum, fence::Fence, files, tiled,
};

/// Reads a folder of Argentum or Tiled maps, or one Tiled map or `.world`.
pub fn import(path: &Path, settings: &ImportSettings, progress: Progress) -> Result<Import> {
    let whole = path.canonicalize().map_err(WorldError::io(path))?;
    let fence = Fence::default();
    let misplaced = |what: &str| Err(WorldError::unusable(path, what));
    let ImportSettings { water, overrides, client, .. } = settings;
    let mut import = match is_tiled(path)? {
        true if !water.is_empty() || overrides.is_some() || client.is_some() => {
            return misplaced("--water, --overrides and --client are for Argentum worlds only");
        }
        true => tiled::import(path, settings, &fence, None, progress)?,
        false if !path.is_dir() => return misplaced("it is not a folder, a Tiled map or a .world"),
        false if settings.region.is_some() => {
            return misplaced("an Argentum world's exits fix its region size, so it cannot be set");
        }
        false => argentum::import(&whole, settings, &fence, None, progress)?,
    };
    import.source.world.public_keys.add(&settings.public_keys);
    let name = &mut import.source.world.name;
    *name = subject_name(settings.name.as_ref().unwrap_or(name));
    Ok(import)
}

/// A folder that has both kinds of map is Argentum's.
pub fn is_tiled(path: &Path) -> Result<bool> {
    if !path.is_dir() {
        return Ok(tiled::is_file(path));
    }
    let files = files::walk(path, files::DEEPEST)?;
    Ok(!files.iter().any(|it| argentum::is_map(it)) && files.iter().any(|it| tiled::is_map(it)))
}

/// `name` as it can be a part of a NATS subject.
pub fn subject_name(name: &str) -> String {
    let name: String = name.to_ascii_lowercase().chars().take(40).collect();
    let words = name.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty());
    words.map(String::from).reduce(|name, word| name + "-" + &word).unwrap_or("world".into())
}
