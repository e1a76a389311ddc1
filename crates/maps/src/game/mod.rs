//! Turning a game's folder into a world.

mod contents;
mod place;
mod settings;
mod spawn;
mod zone;

use std::path::Path;

pub use self::settings::{GameSettings, read_game_settings};

use self::{contents::Contents, settings::Maps};
use crate::{
    Import, ImportSettings, Progress, Result, WorldError, argentum,
    definitions::Tables,
    findings::Findings,
    generator,
    import::{is_tiled, subject_name},
    repair::repair,
    tiled,
};
use pampa_world::{Finding, Source, Topic};

/// What a game's folder makes.
#[derive(Debug)]
pub struct GameWorld {
    pub import: Import,
    /// As in [`GameSettings`].
    pub state_version: u32,
}

/// Reads `game.toml`, the maps and the definitions of the game in `folder`, and no file outside it.
///
/// Each path in an error begins with `folder` as it is given.
pub fn read_game(folder: &Path) -> Result<GameWorld> {
    let settings = read_game_settings(folder)?;
    let contents = Contents::list(folder)?;
    let tables = contents.definitions()?;
    let mut import = match &settings.maps {
        Maps::Found => read_maps(&contents.maps()?, &settings, &contents, &tables)?,
        Maps::Named(path) => read_maps(path, &settings, &contents, &tables)?,
        &Maps::Generated { seed, columns, rows } => {
            settings.forbid_region("a generated world")?;
            let source = generator::generate_with(settings.geometry, seed, columns, rows);
            amend_generated(source, folder, &tables)?
        }
    };
    let source = &mut import.source;
    source.world.name = subject_name(&settings.name);
    source.world.public_keys.add(&settings.public_keys);
    source.world.public_keys.add(&tables.name_keys());
    // Zones come first, as a spawn may name one.
    settings.zones.iter().try_for_each(|zone| zone.add_to(&mut source.world))?;
    spawn::add_all(&settings.spawns, source, &tables)?;
    source.sort();
    let doubt = |text| Finding { topic: Topic::Ignored, map: None, at: None, text };
    import.findings.extend(tables.doubts(&source.world.definitions).into_iter().map(doubt));
    Ok(GameWorld { import, state_version: settings.state_version })
}

fn read_maps(
    path: &Path,
    settings: &GameSettings,
    contents: &Contents,
    tables: &Tables,
) -> Result<Import> {
    let (window, region) = (settings.window, settings.region);
    let given = ImportSettings { window, region, ..ImportSettings::default() };
    let (fence, progress): (_, Progress) = (&contents.fence, &mut |_, _, _| {});
    if is_tiled(path)? {
        return tiled::import(path, &given, fence, Some(tables), progress);
    }
    settings.forbid_region("an Argentum world")?;
    argentum::import(path, &given, fence, Some(tables), progress)
}

fn amend_generated(mut source: Source, folder: &Path, tables: &Tables) -> Result<Import> {
    tables.lay_over(&mut source.world.definitions)?;
    // A changed creature may no longer live where the generator has put it.
    let (start, mut findings) = (source.world.start, Findings::default());
    if !repair(&mut source, Some(start), &mut findings) {
        return Err(WorldError::unusable(folder, "its world has no land to start on"));
    }
    Ok(Import { findings: findings.0, ..Import::of(source) })
}
