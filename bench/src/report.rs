//! From a file of runs to tables in Markdown and plots.

mod model;
mod plots;
mod results;
mod summary;
mod table;
mod targets;

use std::path::Path;

use anyhow::{Result, ensure};

use self::results::Results;
pub use self::summary::{figure, grouped};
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
    plots::draw(&results, folder)?;
    eprintln!("The plots are in {}", folder.display());
    Ok(())
}

/// A heading and a table. `None` if there is no line to put in it.
pub fn section(title: &str, head: &[&str], lines: Vec<Vec<String>>) -> Option<String> {
    let body: Vec<String> =
        lines.iter().map(|cells| format!("| {} |", cells.join(" | "))).collect();
    let (rule, head) = ("|---".repeat(head.len()), head.join(" | "));
    (!body.is_empty()).then(|| format!("### {title}\n\n| {head} |\n{rule}|\n{}", body.join("\n")))
}
