//! How well-known games write their warps, turned into Pampa's own properties.

use super::properties::{first_of, side};
use crate::{findings::word, words::words};
use pampa_world::Definition;

/// Parts of the words that a warp is likely to have in its class, name or properties.
const WARP_WORDS: [&str; 9] =
    ["warp", "teleport", "portal", "transition", "dest", "exit", "salida", "entrance", "stairs"];

/// Adds Pampa's keys for those of WorkAdventure and Tuxemon.
pub fn translate(properties: &mut Definition) {
    if let Some(url) = first_of(properties, &["exiturl", "exitsceneurl"]) {
        let (map, entry) = url.split_once('#').unwrap_or((url, ""));
        let ours = Definition::from_iter([
            ("dest_map", map.split('?').next().unwrap_or(map)),
            ("dest_name", entry),
        ]);
        properties.0.extend(ours.0);
    }
    let starting = |start| {
        properties.0.iter().filter(move |it| it.0.starts_with(start)).map(|it| it.1.as_str())
    };
    if let Some(warp) = tuxemon_warp(starting("act"), starting("cond").chain(starting("behav"))) {
        *properties = warp;
    }
}

/// Whether it says where it leads, whatever its class is.
pub fn is_warp(properties: &Definition) -> bool {
    first_of(properties, &["dest_map", "exiturl", "exitsceneurl"]).is_some()
}

/// Whether something that makes no teleport was likely meant to. `is_map` knows the world's maps.
pub fn looks_like_warp(
    names: &[&str],
    properties: &Definition,
    is_map: impl Fn(&str) -> bool,
) -> bool {
    let has_word = |text: &str| {
        let is_hint = |word: &String| {
            WARP_WORDS.iter().any(|it| word.starts_with(it)) && !word.starts_with("destr")
        };
        words(text).iter().any(is_hint) || text.contains("change-point")
    };
    let leads_somewhere = |(key, value): (&String, &String)| {
        let is_file = [".tmx", ".tmj"].iter().any(|it| value.contains(it));
        let is_sides =
            words(value).iter().all(|word| side(word).is_some()) && key.starts_with("exit");
        !is_sides
            && !value.is_empty()
            && (has_word(key) || is_file || may_name_map(key) && is_map(value))
    };
    let has_place = ["x", "y"].iter().all(|key| properties.0.contains_key(*key));
    has_place || names.iter().any(|name| has_word(name)) || properties.0.iter().any(leads_somewhere)
}

pub fn may_name_map(key: &str) -> bool {
    ["map", "to", "target", "room", "scene"].iter().any(|it| key.contains(it))
        && !key.ends_with(['x', 'y'])
}

/// An event that takes whoever walks there elsewhere, on no other condition.
fn tuxemon_warp<'a>(
    mut actions: impl Iterator<Item = &'a str>,
    conditions: impl Iterator<Item = &'a str>,
) -> Option<Definition> {
    let verbs = ["transition_teleport", "teleport", "delayed_teleport"];
    let (_, arguments) =
        actions.find_map(|it| it.trim().split_once(' ').filter(|it| verbs.contains(&it.0)))?;
    let mut arguments = arguments.split(',').map(str::trim).skip_while(|&it| it == "player");
    let keys = ["dest_map", "dest_tile_x", "dest_tile_y"];
    let (mut warp, mut is_there) =
        (Definition::from_iter(keys.into_iter().zip(&mut arguments)), false);
    for condition in conditions {
        let words =
            Vec::from_iter(condition.split([' ', ',']).filter(|it| !["", "player"].contains(it)));
        match words[..] {
            ["is", "char_at" | "player_at"] => is_there = true,
            ["is", "char_moved" | "player_moved"] => {}
            ["is", "char_facing" | "player_facing", way] => {
                warp.0.insert("leaving".into(), word(side(way)?.as_str_name()));
            }
            _ => return None,
        }
    }
    let is_tile = keys[1..].iter().all(|key| warp.text(key).parse::<i32>().is_ok());
    (is_there && is_tile).then_some(warp)
}
