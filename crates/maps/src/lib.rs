//! Map tools: they import, export, generate, check and draw a world, and read a game's folder.
//!
//! ```
//! let (source, folder) = (pampa_maps::generate(1, 1, 1), tempfile::tempdir()?);
//! let file = pampa_maps::export(&source, folder.path(), &mut |_, _, _| {})?;
//! let read = pampa_maps::import(&file, &Default::default(), &mut |_, _, _| {})?;
//! assert!(read.source == source);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! Of Pampa's crates it depends on `pampa-world` alone. No server depends on it.

mod argentum;
mod atlas;
mod check;
mod definitions;
mod error;
mod fence;
mod field;
mod files;
mod findings;
mod game;
mod generator;
mod import;
mod importer;
mod picture;
mod reach;
mod render;
mod repair;
mod stable_number;
mod tiled;
mod words;

pub use self::tiled::export;
pub use check::check;
pub use error::{Result, WorldError};
pub use files::decode;
pub use game::{GameSettings, GameWorld, read_game, read_game_settings};
pub use generator::generate;
pub use import::import;
pub use importer::{Counts, Import, ImportSettings, MOST_REGIONS, Progress};
pub use render::render;
