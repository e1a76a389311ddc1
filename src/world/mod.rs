//! `pampa world`: making, storing, drawing, checking and exporting the static world.

mod reading;
mod report;
mod storing;

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use clap::{Args, Subcommand, value_parser};
use indicatif::{ProgressBar, ProgressStyle};
use pampa_store::Store;
use pampa_world::{Finding, Import, MOST_REGIONS, Source};

use self::{
    reading::{ImportFlags, Origin},
    storing::StoreFlags,
};
use crate::database::Database;

pub const DEFAULT_SEED: u64 = 1;
pub const DEFAULT_SIDE: u32 = 6;

#[derive(Subcommand)]
pub enum WorldCommand {
    /// Store an Argentum folder, a Tiled map or a Tiled world
    Import(ImportArgs),
    /// Store a world made from a seed
    Generate(GenerateArgs),
    /// Draw a plane as a PNG, with the grid of regions and subregions
    Render(RenderArgs),
    /// List what a designer must mend, and fail if there is any
    Check(CheckArgs),
    /// Write the stored world as a Tiled world
    Export(ExportArgs),
}

#[derive(Args)]
pub struct ImportArgs {
    /// An Argentum folder, a .tmx or a .world
    path: PathBuf,
    #[command(flatten)]
    store: StoreFlags,
    #[command(flatten)]
    flags: ImportFlags,
}

#[derive(Args)]
pub struct GenerateArgs {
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
}

#[derive(Args)]
pub struct RenderArgs {
    #[command(flatten)]
    origin: Origin,
    #[arg(
        long,
        short,
        env = "PAMPA_RENDER_OUTPUT",
        value_name = "FILE",
        default_value = "world.png"
    )]
    output: PathBuf,
    #[arg(long, env = "PAMPA_RENDER_PLANE", default_value_t = 0)]
    plane: u32,
    /// Pixels for each tile
    #[arg(long, env = "PAMPA_RENDER_SCALE", default_value_t = 2, value_parser = value_parser!(u32).range(1..=64))]
    scale: u32,
}

#[derive(Args)]
pub struct CheckArgs {
    #[command(flatten)]
    origin: Origin,
    /// Print one JSON object
    #[arg(long, env = "PAMPA_JSON")]
    json: bool,
}

#[derive(Args)]
pub struct ExportArgs {
    /// The folder to write
    folder: PathBuf,
    #[command(flatten)]
    database: Database,
    /// Write over the files in a folder that is not empty
    #[arg(long, env = "PAMPA_EXPORT_OVERWRITE")]
    overwrite: bool,
}

pub async fn run(command: WorldCommand) -> Result<()> {
    match command {
        WorldCommand::Import(args) => args.store.keep(|| args.flags.import(&args.path)).await,
        WorldCommand::Generate(args) => args.store.keep(|| generate(&args)).await,
        WorldCommand::Render(args) => {
            let (source, _) = args.origin.read().await?;
            pampa_world::render(&source, args.plane, args.scale, &args.output)?;
            println!("Wrote {}", args.output.display());
            Ok(())
        }
        WorldCommand::Check(args) => check(args).await,
        WorldCommand::Export(args) => export(args).await,
    }
}

fn generate(args: &GenerateArgs) -> Result<Import> {
    let regions = u64::from(args.columns) * u64::from(args.rows);
    ensure!(
        regions <= MOST_REGIONS as u64,
        "{regions} regions is over the limit of {MOST_REGIONS}"
    );
    eprintln!("Generating {}x{} regions", args.columns, args.rows);
    let source = pampa_world::generate(args.seed, args.columns, args.rows);
    Ok(Import { counts: source.world.counts(), source, findings: Vec::new() })
}

async fn check(args: CheckArgs) -> Result<()> {
    let (source, mut findings) = args.origin.read().await?;
    findings.retain(|finding| finding.topic.needs_mending());
    findings.extend(pampa_world::check(&source.world));
    findings.sort_by_key(|finding| finding.topic);
    report::print_check(&source.world, &findings, args.json)?;
    ensure!(findings.is_empty(), "things to mend: {}", findings.len());
    Ok(())
}

async fn export(args: ExportArgs) -> Result<()> {
    if !args.overwrite && is_occupied(&args.folder) {
        bail!("{} is not empty: name another folder, or pass --overwrite", args.folder.display());
    }
    let (source, _) = load(&args.database.open()?).await?;
    let file = pampa_world::export(&source, &args.folder, &mut progress("Writing"))?;
    println!("Wrote {}", file.display());
    Ok(())
}

fn is_occupied(folder: &Path) -> bool {
    folder.read_dir().is_ok_and(|mut entries| entries.next().is_some())
}

async fn load(store: &Store) -> Result<(Source, Vec<Finding>)> {
    store.check_schema().await?;
    let source = store.load_source().await?;
    let source = source.context("the database has no world: run `pampa world import`")?;
    Ok((source, store.world_findings().await?))
}

/// A bar on a terminal, and elsewhere a line for each quarter of the maps.
fn progress(verb: &'static str) -> impl FnMut(usize, usize) {
    let style = ProgressStyle::with_template("{msg} {wide_bar} {pos}/{len} maps");
    let bar = ProgressBar::no_length()
        .with_style(style.expect("the template is sound"))
        .with_message(verb);
    move |done, all| {
        bar.set_length(all as u64);
        bar.set_position(done as u64);
        if bar.is_hidden() && done < all && done % all.div_ceil(4) == 0 {
            eprintln!("{verb} map {} of {all}", done + 1);
        } else if done == all {
            bar.finish_and_clear();
        }
    }
}
