//! Where the maps' teleports lead.

use std::{
    collections::{BTreeMap, BTreeSet},
    path::{Path, PathBuf},
};

use super::{
    listing::identity,
    marks::{Mark, Role},
    properties::{first_of, whole},
    sheet::Sheet,
    warps::may_name_map,
};
use crate::files;
use pampa_world::Tile;

const MAP: [&str; 2] = ["map", "dest_map"];
const TO: [&str; 2] = ["to", "dest_name"];

/// Maps and marks go by their indexes here.
pub struct Links {
    /// By key in lower case.
    keys: BTreeMap<String, usize>,
    /// By file name in lower case.
    names: BTreeMap<String, Vec<usize>>,
    /// The marks that some teleport names, by their map and that name in lower case.
    targets: BTreeMap<(usize, String), usize>,
    /// The Mana World once gave `dest_x` and `dest_y` in pixels, and Mana still does.
    pub is_in_pixels: bool,
}

impl Links {
    pub fn new(sheets: &[Sheet]) -> Self {
        let (keys, names, targets) = Default::default();
        let mut links = Self { keys, names, targets, is_in_pixels: false };
        let wanted =
            BTreeSet::from_iter(teleports(sheets).filter_map(|(_, mark)| target_name(mark)));
        for (index, sheet) in sheets.iter().enumerate() {
            links.keys.insert(sheet.map.key.to_lowercase(), index);
            links.names.entry(files::stem(&sheet.path).to_lowercase()).or_default().push(index);
            for (place, mark) in sheet.marks.iter().enumerate() {
                for name in [mark.id.unwrap_or(0).to_string(), mark.name.to_lowercase()]
                    .into_iter()
                    .filter(|it| wanted.contains(it))
                {
                    links.targets.entry((index, name)).or_insert(place);
                }
            }
        }
        let votes = teleports(sheets).filter_map(|(from, mark)| {
            let other = &sheets[links.map(sheets, from, mark).ok()?];
            let [x, y] =
                ["dest_x", "dest_y"].map(|key| whole(&mark.properties, &[key]).ok().flatten());
            let [width, height] = other.tile_size.map(|side| side as i32);
            let has = |x, y| other.map.area.contains(other.map.tile(x, y));
            Some(if !has(x?, y?) && has(x? / width, y? / height) { 1 } else { -1 })
        });
        links.is_in_pixels = votes.sum::<i64>() > 0;
        links
    }

    /// The map that `from` means by `name`: a key, a path or a file name.
    pub fn find(&self, sheets: &[Sheet], from: usize, name: &str) -> Option<usize> {
        let path = name.trim().replace('\\', "/");
        let lower = path.to_lowercase();
        // A name without its extension may have a dot of its own.
        let names = [files::name(lower.as_ref()), files::stem(lower.as_ref())];
        let namesakes = || names.iter().find_map(|name| self.names.get(name));
        self.keys.get(&lower).copied().or_else(|| match &namesakes()?[..] {
            // Many games call each map `map`, in a folder of its own.
            [only] if *only != from || !path.trim_start_matches("./").contains('/') => Some(*only),
            several => {
                let meant = identity(&files::resolve(
                    &files::folder_of(&sheets[from].path).join(Path::new(&path)),
                ));
                let named = Path::new(&lower).with_extension("");
                let ends_so = |&&map: &&usize| {
                    let whole = PathBuf::from_iter(
                        identity(&sheets[map].path).iter().map(|it| it.to_lowercase()),
                    );
                    whole.ends_with(&named)
                        || several.len() > 1 && named.ends_with(sheets[map].map.key.to_lowercase())
                };
                let by_path = several.iter().find(|&&it| identity(&sheets[it].path) == meant);
                by_path.or_else(|| several.iter().find(ends_so)).copied()
            }
        })
    }

    /// The map that a teleport leads to, or why there is none.
    pub fn map(&self, sheets: &[Sheet], from: usize, mark: &Mark) -> Result<usize, String> {
        let Some(name) = first_of(&mark.properties, &MAP) else {
            let is_named =
                target_name(mark).is_some_and(|it| self.targets.contains_key(&(from, it)));
            let names_other = |(key, value): &(&String, &String)| {
                !is_named
                    && may_name_map(key)
                    && self.find(sheets, from, value).is_some_and(|it| it != from)
            };
            return mark.properties.0.iter().find(names_other).map_or(Ok(from), |(key, _)| {
                Err(format!(
                    "its `{key}` names a map, and pampa.toml does not say that it means `map`"
                ))
            });
        };
        // WorkAdventure's ways to name another server.
        let is_far = name.contains("://")
            || ["//", "/_/", "/@/", "/~/"].iter().any(|it| name.starts_with(it));
        self.find(sheets, from, name)
            .filter(|_| !is_far)
            .ok_or_else(|| format!("there is no map {name}"))
    }

    /// The tile of the map `to` that a teleport leads to, if it names one. An error is a mistake in it.
    pub fn tile(&self, sheets: &[Sheet], to: usize, mark: &Mark) -> Result<Option<Tile>, String> {
        let (other, properties) = (&sheets[to], &mark.properties);
        let along = |axis: &str, side: u32| -> Result<Option<i32>, String> {
            let [own, dest, tile, pixel] =
                ["", "dest_", "dest_tile_", "pixel_"].map(|start| format!("{start}{axis}"));
            let pixels = if self.is_in_pixels { [&*pixel, &dest] } else { [&*pixel; 2] };
            match first_of(properties, &pixels).and_then(|text| text.parse::<f64>().ok()) {
                Some(pixels) if first_of(properties, &[&own, &tile]).is_none() => {
                    Ok(Some((pixels / f64::from(side)).floor() as i32))
                }
                _ => whole(properties, &[&own, &tile, &dest]),
            }
        };
        let given = along("x", other.tile_size[0])?.zip(along("y", other.tile_size[1])?);
        let target = target_name(mark).and_then(|name| self.targets.get(&(to, name)));
        // WorkAdventure and Reldens fall back on a map's start.
        let start = || other.start().filter(|_| properties.0.contains_key("dest_name"));
        let tile = match (target, given) {
            (Some(&place), _) => other.spot(&other.marks[place]),
            (None, Some((x, y))) => Some(other.map.tile(x, y)),
            (None, None) => start().and_then(|mark| other.spot(mark)),
        };
        Ok(tile.filter(|&tile| other.map.area.contains(tile)))
    }

    pub fn is_target(&self, map: usize, mark: &Mark) -> bool {
        [mark.id.unwrap_or(0).to_string(), mark.name.to_lowercase()]
            .into_iter()
            .any(|name| self.targets.contains_key(&(map, name)))
    }

    /// For each map, how many others lead to it.
    pub fn ways_in(&self, sheets: &[Sheet]) -> Vec<usize> {
        let links = teleports(sheets)
            .filter_map(|(from, mark)| Some((self.map(sheets, from, mark).ok()?, from)));
        let mut counts = vec![0; sheets.len()];
        BTreeSet::from_iter(links)
            .into_iter()
            .for_each(|(to, from)| counts[to] += usize::from(to != from));
        counts
    }
}

fn teleports(sheets: &[Sheet]) -> impl Iterator<Item = (usize, &Mark)> {
    let marks = sheets
        .iter()
        .enumerate()
        .flat_map(|(index, sheet)| sheet.marks.iter().map(move |it| (index, it)));
    marks.filter(|(_, mark)| mark.role == Role::Teleport)
}

/// Tiled writes 0 for no object.
fn target_name(mark: &Mark) -> Option<String> {
    first_of(&mark.properties, &TO).filter(|&name| name != "0").map(str::to_lowercase)
}
