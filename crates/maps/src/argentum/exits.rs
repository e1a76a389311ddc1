//! What becomes of exits: open seams, teleports, or nothing. And the edges that have none.

use std::collections::{BTreeMap, BTreeSet, VecDeque};

use super::{
    map::{Exit, Map, Maps, WHOLE},
    seams::Seam,
    stitched::Stitched,
};
use crate::findings::{Findings, word};
use pampa_world::{Area, DIRECTIONS, Direction, Teleport, Terrain, Tile, Topic, World, opposite};

/// Drops the exits that lead to no map or to no tile, so that they affect no seam.
pub fn drop_dangling(maps: &mut Maps, findings: &mut Findings) {
    let numbers: BTreeSet<u32> = maps.keys().copied().collect();
    for (number, map) in maps {
        let mut dropped = BTreeMap::<_, Vec<_>>::new();
        map.exits.retain(|exit| {
            let exists = numbers.contains(&exit.map);
            let sound = exists && WHOLE.contains(exit.to);
            if !sound {
                dropped.entry((exit.map, exists)).or_default().push([exit.from.x, exit.from.y]);
            }
            sound
        });
        for ((other, exists), places) in dropped {
            let text = match exists {
                true => format!("dropped an exit to a tile outside map {other}"),
                false => format!("dropped an exit to map {other}, which does not exist"),
            };
            findings.several(Topic::Missing, number, &places, &text);
        }
    }
}

pub fn add_teleports(stitched: &Stitched, world: &mut World, number: u32, findings: &mut Findings) {
    let (map, frame) = (&stitched.maps[&number], stitched.frame.0);
    let is_open = |side, other| stitched.is_open(Seam::new(number, side, other));
    let mut exits = Vec::from_iter(&map.exits);
    exits.retain(|exit| !stitched.frame.side(exit).is_some_and(|side| is_open(side, exit.map)));
    // An exit next to the frame has first claim on the step that leads to it.
    exits.sort_by_key(|exit| frame.clamp_tile(exit.from).distance(exit.from));
    let all: BTreeSet<Tile> = map.exits.iter().map(|exit| exit.from).collect();
    let (mut lost, mut moved, mut cropped) = (Vec::new(), Vec::new(), Vec::new());
    for exit in exits {
        let place = [exit.from.x, exit.from.y];
        let leaving = |(at, way): (Tile, Direction)| {
            let from = Teleport::Leaving(stitched.tile(number, at), way);
            let direct = at.toward(way) == exit.from;
            // An exit that is not next to the frame must not take over a step across a seam.
            let in_seam = stitched.grid.neighbour(number, way).is_some_and(|it| is_open(way, it));
            let usable = !world.teleports.contains_key(&from) && (direct || !in_seam);
            moved.extend((usable && !direct).then_some(place));
            usable.then_some(from)
        };
        let from = match frame.contains(exit.from) {
            true => Some(Teleport::Onto(stitched.tile(number, exit.from))),
            false if stitched.frame.is_corner(exit) => None,
            false => ways_out(frame, map, &all, exit.from).into_iter().find_map(leaving),
        };
        match from {
            Some(from) => {
                cropped.extend((!frame.contains(exit.to)).then_some(place));
                world.teleports.insert(from, stitched.tile(exit.map, exit.to));
            }
            None => lost.push(place),
        }
    }
    for (places, text) in [
        (lost, "dropped an exit in the margin that no step leads to"),
        (moved, "an exit deep in the margin now fires at the edge"),
        (cropped, "an exit led into a margin, and now leads to the nearest tile inside"),
    ] {
        findings.several(Topic::Margin, number, &places, text);
    }
}

/// The steps out of the frame after which one can walk to the exit at `from`, nearest first.
fn ways_out(frame: Area, map: &Map, exits: &BTreeSet<Tile>, from: Tile) -> Vec<(Tile, Direction)> {
    let open = |at: Tile| !map.cell(at).is_solid();
    let mut seen = BTreeSet::from([from]);
    let mut frontier = VecDeque::from_iter(open(from).then_some(from));
    let mut ways = Vec::new();
    while let Some(at) = frontier.pop_front().filter(|_| ways.is_empty()) {
        for direction in DIRECTIONS {
            let next = at.toward(direction);
            if !open(next) || exits.contains(&next) || !seen.insert(next) {
                continue;
            }
            match frame.contains(next) {
                true => ways.push((next, opposite(direction))),
                false => frontier.push_back(next),
            }
        }
    }
    ways
}

/// Closes the edges between neighbours that no exit joins: their wall was in the margin.
pub fn close_edges(stitched: &Stitched, world: &mut World, number: u32, findings: &mut Findings) {
    for way in [Direction::East, Direction::South] {
        let Some(other) = stitched.grid.neighbour(number, way) else { continue };
        let seam = Seam::new(number, way, other);
        if stitched.is_open(seam) {
            continue;
        }
        let mut closed = Vec::new();
        for at in stitched.frame.0.edge(way).tiles() {
            let (here, there) = (stitched.tile(number, at), stitched.tile(number, at).toward(way));
            if !world.terrain(here).is_wall() && !world.terrain(there).is_wall() {
                for (tile, heading) in [(there, way), (here, opposite(way))] {
                    world.set_terrain(tile, world.terrain(tile).with(Terrain::closed(heading)));
                }
                closed.push([at.x, at.y]);
            }
        }
        if !stitched.overrides.forbidden.contains(&seam) {
            let text = format!("closed an open tile of the edge, as no exit makes {seam}");
            findings.several(Topic::Seam, number, &closed, &text);
        }
    }
}

/// Tells of each side whose exits do not agree with where the maps have ended up.
pub fn report_links(stitched: &Stitched, findings: &mut Findings) {
    for (&(number, side), &(other, _)) in &stitched.links.0 {
        let seam = Seam::new(number, side, other);
        let mutual = !stitched.links.exits(seam).contains(&0);
        let open = stitched.is_open(seam);
        let on_side = |exit: &&Exit| exit.map == other && stitched.frame.side(exit) == Some(side);
        let mut exits = stitched.maps[&number].exits.iter().filter(on_side);
        let decided = [&stitched.overrides.forced, &stitched.overrides.forbidden];
        let fault = match () {
            () if decided.iter().any(|seams| seams.contains(&seam)) => continue,
            () if open && mutual => {
                // Only the first of these is told, as a slip is usually made along a whole side.
                let exact = |exit: &Exit| {
                    stitched.beyond(number, exit.from) == stitched.beyond(other, exit.to)
                };
                if let Some(exit) = exits.find(|e| !stitched.frame.is_corner(e) && !exact(e)) {
                    let text =
                        format!("an exit to map {other} lands out of line; the seam is straight");
                    findings.several(Topic::Seam, number, &[[exit.from.x, exit.from.y]], &text);
                }
                continue;
            }
            () if open => "which has no exit back; the seam is open both ways",
            () if other == number => "which is itself; the exits are kept as teleports",
            () if !mutual => "which has no exit back; the exits are kept as teleports",
            () if stitched.grid.cells[&number].plane == stitched.grid.cells[&other].plane => {
                "which lies elsewhere on the plane; the exits are kept as teleports"
            }
            () => "whose cell another map has; the exits are kept as teleports",
        };
        let first = Vec::from_iter(exits.next().map(|exit| [exit.from.x, exit.from.y]));
        let text = format!("its {} side leads to map {other}, {fault}", word(side.as_str_name()));
        findings.several(Topic::Seam, number, &first, &text);
    }
}

/// Tells of the maps whose border exits were drawn for a region of another size.
pub fn report_other_frames(stitched: &Stitched, findings: &mut Findings) {
    let is_odd = |(_, map): &(_, &Map)| stitched.frame.is_other_in(&map.exits);
    let odd = Vec::from_iter(stitched.maps.iter().filter(is_odd).map(|it| it.0.to_string()));
    if !odd.is_empty() {
        let Area { width, height, .. } = stitched.frame.0;
        let text = format!(
            "these maps have borders for another size than {width}x{height}, which stay teleports: {}",
            odd.join(", ")
        );
        findings.general(Topic::Seam, text);
    }
}
