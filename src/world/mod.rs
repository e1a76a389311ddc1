//! `pampa world`: making, storing, drawing, checking and exporting the static world.

mod reading;
mod report;
mod storing;

use std::path::PathBuf;

use anyhow::{Result, ensure};
use clap::{Subcommand, value_parser};
use pampa_maps::{Import, ImportSettings, MOST_REGIONS};

use self::{
    reading::{Origin, import, load, progress},
    storing::StoreFlags,
};
use crate::database::Database;

pub use report::print_kept;

pub const DEFAULT_SEED: u64 = 1;
pub const DEFAULT_SIDE: u32 = 6;

#[derive(Subcommand)]
pub enum WorldCommand {
    /// Store a world of Argentum or Tiled maps
    Import {
        /// A folder of maps, such as a repository, or a Tiled map or .world
        path: PathBuf,
        #[command(flatten)]
        store: StoreFlags,
        #[command(flatten)]
        settings: ImportSettings,
    },
    /// Store a world made from a seed
    Generate {
        #[command(flatten)]
        store: StoreFlags,
        #[arg(long, env = "PAMPA_WORLD_SEED", default_value_t = DEFAULT_SEED)]
        seed: u64,
        /// The width of the surface, in regions
        #[arg(long, env = "PAMPA_WORLD_COLUMNS", default_value_t = DEFAULT_SIDE, value_parser = value_parser!(u32).range(1..))]
        columns: u32,
        /// Its height
        #[arg(long, env = "PAMPA_WORLD_ROWS", default_value_t = DEFAULT_SIDE, value_parser = value_parser!(u32).range(1..))]
        rows: u32,
    },
    /// Draw a plane as a PNG, with the grid of regions and subregions
    Render {
        #[command(flatten)]
        origin: Origin,
        #[arg(long, short, env = "PAMPA_RENDER_OUTPUT", value_name = "FILE")]
        #[arg(default_value = "world.png")]
        output: PathBuf,
        #[arg(long, env = "PAMPA_RENDER_PLANE", default_value_t = 0)]
        plane: u32,
        /// Pixels for each tile
        #[arg(long, env = "PAMPA_RENDER_SCALE", default_value_t = 2, value_parser = value_parser!(u32).range(1..=64))]
        scale: u32,
    },
    /// List what a designer must mend, and fail if there is any
    Check {
        #[command(flatten)]
        origin: Origin,
        /// Print one JSON object
        #[arg(long, env = "PAMPA_JSON")]
        json: bool,
    },
    /// Write the stored world as a Tiled world
    Export {
        /// The folder to write
        folder: PathBuf,
        #[command(flatten)]
        database: Database,
        /// Write over the files in a folder that is not empty
        #[arg(long, env = "PAMPA_EXPORT_OVERWRITE")]
        overwrite: bool,
    },
}

pub async fn run(command: WorldCommand) -> Result<()> {
    match command {
        WorldCommand::Import { path, store, settings } => {
            store.store(|| import(&path, &settings)).await?
        }
        WorldCommand::Generate { store, seed, columns, rows } => {
            store.store(|| generate(seed, columns, rows)).await?
        }
        WorldCommand::Render { origin, output, plane, scale } => {
            let (source, _) = origin.read().await?;
            pampa_maps::render(&source, plane, scale, &output)?;
            println!("Wrote {}", output.display());
        }
        WorldCommand::Check { origin, json } => {
            let (source, mut findings) = origin.read().await?;
            findings.retain(|finding| finding.topic.needs_mending());
            findings.extend(pampa_maps::check(&source.world));
            findings.sort_by_key(|finding| finding.topic);
            report::print_check(&source.world, &findings, json)?;
            ensure!(findings.is_empty(), "things to mend: {}", findings.len());
        }
        WorldCommand::Export { folder, database, overwrite } => {
            let is_occupied = folder.read_dir().is_ok_and(|mut entries| entries.next().is_some());
            ensure!(
                overwrite || !is_occupied,
                "{} is not empty: name another folder, or pass --overwrite",
                folder.display()
            );
            let (source, _) = load(&database).await?;
            let file = pampa_maps::export(&source, &folder, &mut progress("Writing"))?;
            println!("Wrote {}", file.display());
        }
    }
    Ok(())
}

fn generate(seed: u64, columns: u32, rows: u32) -> Result<Import> {
    let regions = u64::from(columns) * u64::from(rows);
    ensure!(
        regions <= MOST_REGIONS as u64,
        "{regions} regions is over the limit of {MOST_REGIONS}"
    );
    eprintln!("Generating {columns}x{rows} regions");
    let source = pampa_maps::generate(seed, columns, rows);
    Ok(Import::of(source))
}
