//! From a file of runs to tables in Markdown and plots.

mod markdown;
mod model;
mod plots;
mod results;
mod summary;
mod table;
mod targets;

use std::path::Path;

use anyhow::{Context, Result, ensure};

use self::results::Results;
pub use self::{
    markdown::{section, verdict},
    summary::{figure, grouped},
};
use crate::run::Run;

/// Prints the tables, and draws the plots in the folder `plots`, or else beside the file.
pub fn print(file: &Path, plots: Option<&Path>) -> Result<()> {
    let results = Results::new(Run::read_all(file)?);
    ensure!(!results.rows().is_empty(), "{} holds no run of any round", file.display());
    let sections = [
        table::costs(&results),
        table::traffic(&results),
        targets::table(&results),
        model::table(&results),
    ];
    println!("{}", sections.into_iter().flatten().collect::<Vec<_>>().join("\n\n"));

    let folder = plots.or(file.parent()).unwrap_or(Path::new("."));
    plots::draw(&results, folder).with_context(|| format!("drawing in {}", folder.display()))?;
    eprintln!("The plots are in {}", folder.display());
    Ok(())
}
