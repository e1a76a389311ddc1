//! Picks the importer for a path.

use std::path::Path;

use crate::{
    Import, ImportSettings, Progress, Result, WorldError, argentum, fence::Fence, files, tiled,
};

/// Reads an Argentum folder, or a Tiled `.tmx` or `.world`.
pub fn import(path: &Path, settings: &ImportSettings, progress: Progress) -> Result<Import> {
    let whole = path.canonicalize().map_err(WorldError::io(path))?;
    let fence = Fence::default();
    let misplaced = |what: &str| Err(WorldError::unusable(path, what));
    let mut import = match files::extension(path).as_str() {
        _ if path.is_dir() && settings.region.is_some() => {
            return misplaced("an Argentum world's exits fix its region size, so it cannot be set");
        }
        _ if path.is_dir() => argentum::import(&whole, settings, &fence, None, progress)?,
        "tmx" | "world" if !settings.water.is_empty() || settings.overrides.is_some() => {
            return misplaced("water graphics and seam overrides are for Argentum worlds only");
        }
        "tmx" | "world" => tiled::import(path, settings, &fence, None, progress)?,
        "tmj" | "json" => return misplaced("Tiled's JSON maps are not supported: save it as .tmx"),
        _ => return misplaced("it is not an Argentum folder, a .tmx or a .world"),
    };
    import.source.world.public_keys.add(&settings.public_keys);
    let name = &mut import.source.world.name;
    *name = subject_name(settings.name.as_ref().unwrap_or(name));
    Ok(import)
}

/// `name` as it can be a part of a NATS subject.
pub fn subject_name(name: &str) -> String {
    let name: String = name.to_ascii_lowercase().chars().take(40).collect();
    let words = name.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty());
    words.map(String::from).reduce(|name, word| name + "-" + &word).unwrap_or("world".into())
}
