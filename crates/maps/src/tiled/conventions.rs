//! What well-known games keep elsewhere than in objects: Tuxemon's files of events, and Reldens' points.

use std::{collections::BTreeMap, path::Path};

use serde::Deserialize;

use super::{
    marks::{Form, Mark, Role},
    properties::{Effect, truth},
};
use crate::{Result, WorldError, files};
use pampa_world::{Area, Definition, Terrain, Tile};

const YAML_MIB: u64 = 4;

/// The file of events that Tuxemon keeps beside a map.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Events {
    events: BTreeMap<String, Event>,
    collisions: Vec<Event>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Event {
    x: i16,
    y: i16,
    width: Option<u8>,
    height: Option<u8>,
    actions: Vec<String>,
    conditions: Vec<String>,
    behav: Vec<String>,
}

/// The events and walls in the `.yaml` that has the name of `map`, if there is one.
pub fn tuxemon_file(map: &Path) -> Result<Vec<Mark>> {
    let file = map.with_extension("yaml");
    if !file.is_file() {
        return Ok(Vec::new());
    }
    let text = files::read_text(&file, YAML_MIB)?;
    if !["events:", "collisions:"].iter().any(|key| text.contains(key)) {
        return Ok(Vec::new());
    }
    let read = serde_saphyr::from_str(&text);
    let Events { events, collisions } = read.map_err(|cause| WorldError::damaged(&file, cause))?;
    let mark = |class: &str, name: &str, event: Event| {
        let [width, height] =
            [event.width, event.height].map(|side| side.unwrap_or(1).max(1).into());
        let area = Area::new(Tile::new(0, event.x.into(), event.y.into()), width, height);
        let lists = [("act", event.actions), ("cond", event.conditions), ("behav", event.behav)];
        let numbered = |(key, list): (&str, Vec<String>)| {
            Vec::from_iter((1..).map(|n| format!("{key}{n}")).zip(list))
        };
        let properties = lists.into_iter().flat_map(numbered).collect();
        let effect = Effect::of(&[class], &Definition::default());
        Mark {
            class: class.into(),
            effect,
            ..Mark::made(Role::Unknown, name, vec![area], properties)
        }
        .classify(class, Form::Shape)
    };
    let events = events.into_iter().map(|(name, event)| mark("event", &name, event));
    Ok(events.chain(collisions.into_iter().map(|wall| mark("collision", "", wall))).collect())
}

/// Takes Reldens' change points and return points out of the `properties` of a layer of the map `own`.
pub fn reldens_points(properties: &mut Definition, own: &str, bounds: Area) -> Vec<Mark> {
    let is_point = |key: &String, _: &mut String| {
        key.starts_with("change-point-") || key.starts_with("return-point-")
    };
    let points = Definition(properties.0.extract_if(.., is_point).collect());
    let at =
        |x: i64, y: i64| Area::new(Tile::new(0, i32::from(x as i16), i32::from(y as i16)), 1, 1);
    let tile = |index: &str| {
        let (index, width) = (index.trim().parse::<i64>().ok()?, i64::from(bounds.width));
        Some(at(index % width, index / width))
    };
    let mut marks = Vec::new();
    for (key, value) in &points.0 {
        if let Some(map) = key.strip_prefix("change-point-for-") {
            let properties = Definition::from_iter([
                ("dest_map", map),
                ("dest_name", &format!("from {}", own.to_lowercase())),
            ]);
            let parts = value.split(',').filter_map(tile).collect();
            // Touching one is enough there, so it may be on a wall.
            let effect = Effect { denied: Terrain::WALL, opens: true, ..Effect::default() };
            marks.push(Mark {
                class: "change point".into(),
                effect,
                ..Mark::made(Role::Teleport, map, parts, properties)
            });
        } else if let Some(name) = key.strip_prefix("return-point-for-") {
            let map = name.strip_prefix("default-").unwrap_or(name);
            let part = |axis| {
                Some(format!("return-point-{axis}-{map}")).filter(|key| points.0.contains_key(key))
            };
            let given =
                part("x").zip(part("y")).map(|(x, y)| at(points.number(&x), points.number(&y)));
            let parts = Vec::from_iter(given.or_else(|| value.split(',').find_map(tile)));
            let is_default = map != name
                || truth(&points, &format!("return-point-isdefault-{map}")) == Some(true);
            let role = if is_default { Role::Start } else { Role::Landmark };
            marks.push(Mark {
                class: "return point".into(),
                ..Mark::made(role, &format!("from {map}"), parts, <_>::default())
            });
        }
    }
    marks
}
