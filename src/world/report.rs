//! What `pampa world` prints, for people and as JSON.

use std::io::{Write, stdout};

use anyhow::Result;
use pampa_maps::{Counts, Import};
use pampa_store::Changes;
use pampa_world::{Finding, Kind, SourceMap, Topic, World};
use serde_json::{Value, json};

pub enum Outcome {
    Stored,
    Unchanged,
    Replaced(Changes),
    /// With what would change, if there is a world to replace.
    DryRun(Option<Changes>),
}

pub fn print_kept(json: bool) -> Result<()> {
    let text = "The database has a world, which is kept";
    print(if json { json!({"outcome": "kept"}).to_string() } else { text.into() })
}

pub fn print_import(import: &Import, outcome: &Outcome, json: bool) -> Result<()> {
    let world = &import.source.world;
    let (word, verb, changes) = match outcome {
        Outcome::Stored => ("stored", "Stored", None),
        Outcome::Unchanged => ("unchanged", "The database already has", None),
        Outcome::Replaced(changes) => ("replaced", "Replaced the world with", Some(changes)),
        Outcome::DryRun(changes) => ("dry_run", "Would store", changes.as_ref()),
    };
    let total = |of: fn(&Counts) -> u64| import.counts.iter().map(of).sum::<u64>();
    let (blocked, water) = (total(|it| it.blocked), total(|it| it.water));
    let walkable = total(|it| it.walkable);
    let planes = world.layout.planes().last_key_value().map_or(0, |(last, _)| last + 1);
    let placed = |kind| import.source.placements.iter().filter(|it| it.kind == kind).count();
    let (creatures, items, regions) =
        (placed(Kind::Creature), placed(Kind::Item), world.regions.len());
    let [width, height] = world.geometry().region_size();
    if json {
        let maps =
            world.maps.iter().zip(&import.counts).map(|(map, counts)| map_row(world, map, counts));
        return print(json!({
            "outcome": word,
            "name": world.name,
            "region_size": [width, height],
            "regions": regions,
            "planes": planes,
            "start": world.start,
            "creatures": creatures,
            "items": items,
            "teleports": import.teleports,
            "understood": import.understood,
            "tiles": Counts { blocked, water, walkable },
            "maps": Vec::from_iter(maps),
            "changes": changes,
            "warnings": Vec::from_iter(import.findings.iter().map(Finding::to_string)),
        }));
    }
    print(format!(
        "{verb} {}\n\
         Regions: {regions} of {width}x{height}, planes: {planes}\n\
         Tiles: {walkable} walkable, {water} water, {blocked} blocked\n\
         Creatures: {creatures}, items: {items}, teleports: {}, warnings: {}",
        world.name,
        import.teleports,
        import.findings.len(),
    ))?;
    for line in &import.understood {
        print(format!("Understood: {}", line.replace(char::is_control, " ")))?;
    }
    // Last, or hundreds of small warnings would hide them.
    for finding in import.findings.iter().filter(|it| it.topic == Topic::Misread) {
        print(format!("Check this: {finding}"))?;
    }
    let Some(changes) = changes else { return Ok(()) };
    let Changes { regions_changed, characters, characters_moved, placed, removed, losses } =
        changes;
    print(format!(
        "Regions changed: {regions_changed}, things placed: {placed}, removed: {removed}\n\
         Characters: {characters}, moved out of walls: {characters_moved}"
    ))?;
    losses.iter().try_for_each(|loss| print(format!("Loss: {loss}")))
}

fn map_row(world: &World, map: &SourceMap, counts: &Counts) -> Value {
    let cell = world.geometry().region_cell(map.area.corner);
    json!({
        "map": map.key,
        "number": map.key.parse::<u32>().ok(),
        "name": map.properties.name(),
        "plane": cell.plane,
        "grid": [cell.column, cell.row],
        "blocked": counts.blocked,
        "water": counts.water,
        "walkable": counts.walkable,
    })
}

pub fn print_check(world: &World, findings: &[Finding], json: bool) -> Result<()> {
    if json {
        let row = |finding: &Finding| {
            let place = finding.map.as_ref().and_then(|map| world.map(map)).zip(finding.at);
            let mut row = json!(finding);
            row["tile"] = json!(place.map(|(map, [x, y])| map.tile(x, y)));
            row
        };
        return print(json!({"findings": Vec::from_iter(findings.iter().map(row))}));
    }
    if findings.is_empty() {
        return print("Nothing to mend");
    }
    findings.iter().try_for_each(|finding| print(format!("{}: {finding}", finding.topic)))
}

/// Unlike `println!`, it does not panic when a long list is piped to `head`.
fn print(line: impl std::fmt::Display) -> Result<()> {
    Ok(writeln!(stdout(), "{line}")?)
}
