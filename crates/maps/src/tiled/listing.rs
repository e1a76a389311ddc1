//! Which maps a `.world` or a folder has, where they lie, and what they are called.

use std::{
    collections::{BTreeMap, BTreeSet},
    fs,
    path::{Path, PathBuf},
};

use regex_lite::Regex;
use serde::Deserialize;

use super::validate::JSON_MIB;
use crate::{Result, WorldError, fence::Fence, files, findings::Findings};
use pampa_world::Topic;

/// Folders of built copies, and of Tiled's rules for automapping, which are maps too.
const NO_SOURCES: [&str; 6] = ["dist", "build", "target", "rules", "automap", "automapping"];

#[derive(Deserialize)]
struct Listing {
    #[serde(default)]
    maps: Vec<Listed>,
    #[serde(default)]
    patterns: Vec<Pattern>,
}

/// A map and its place, in pixels.
#[derive(Default, Deserialize)]
pub struct Listed {
    #[serde(rename = "fileName")]
    pub file: PathBuf,
    pub x: f64,
    pub y: f64,
    /// Those of one `.world` are a group, and any other map is one by itself.
    #[serde(skip)]
    pub group: usize,
    #[serde(skip)]
    pub is_in_world: bool,
    #[serde(skip)]
    pub key: String,
}

/// Places each map whose file name matches by the two numbers in that name.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Pattern {
    regexp: String,
    multiplier_x: i32,
    multiplier_y: i32,
    #[serde(default)]
    offset_x: i32,
    #[serde(default)]
    offset_y: i32,
}

/// Whether its name is that of a map or a `.world`.
pub fn is_file(path: &Path) -> bool {
    ["tmx", "tmj", "json", "world"].contains(&files::extension(path).as_str()) && !path.is_dir()
}

/// As [`is_file`], but a `.json` must look like a map.
pub fn is_map(path: &Path) -> bool {
    let has_layers = || {
        let text = files::read_text(path, JSON_MIB).unwrap_or_default();
        ["\"layers\"", "\"tilewidth\""].iter().all(|key| text.contains(key))
    };
    is_file(path) && (files::extension(path) != "json" || has_layers())
}

/// The maps of a folder or a `.world`, or the one that a map is. Also the file that stands for them all.
pub fn read(
    path: &Path,
    fence: &Fence,
    skips_damage: bool,
    findings: &mut Findings,
) -> Result<(Vec<Listed>, Option<PathBuf>)> {
    let (mut maps, main) = match files::extension(path).as_str() {
        _ if path.is_dir() => read_folder(path, fence, skips_damage, findings)?,
        "world" => (read_world(path, fence)?, Some(path.into())),
        _ => (vec![Listed { file: path.into(), ..Listed::default() }], Some(path.into())),
    };
    name(&mut maps)?;
    Ok((maps, main))
}

fn read_folder(
    root: &Path,
    fence: &Fence,
    skips_damage: bool,
    findings: &mut Findings,
) -> Result<(Vec<Listed>, Option<PathBuf>)> {
    let mut all = files::walk(root, files::DEEPEST)?;
    all.retain(|file| is_map(file));
    let is_source = |file: &PathBuf| {
        let below = files::folder_of(file).strip_prefix(root).into_iter().flatten();
        !files::is_backup(root, files::folder_of(file))
            && !below
                .map(|part| files::name(part.as_ref()))
                .any(|part| NO_SOURCES.contains(&&*part))
    };
    if all.iter().any(is_source) {
        let others = Vec::from_iter(all.extract_if(.., |file| !is_source(file)));
        for folder in BTreeSet::from_iter(others.iter().map(|file| files::folder_of(file))) {
            let text = format!(
                "the maps in {} are taken for copies or rules, and are ignored",
                folder.display()
            );
            findings.general(Topic::Ignored, text);
        }
    }
    let (worlds, mut loose): (Vec<_>, Vec<_>) =
        all.into_iter().partition(|it| files::extension(it) == "world");
    // Where a map is saved in two formats, the JSON is the export.
    loose.sort_by_key(|file| (file.with_extension(""), files::extension(file) != "tmx"));
    let (mut maps, mut seen) = (Vec::new(), BTreeSet::new());
    let mut is_new = |map: &Listed| seen.insert(identity(&map.file));
    for (group, world) in worlds.iter().enumerate() {
        match read_world(world, fence) {
            Err(fault) if skips_damage && !loose.is_empty() => {
                findings.general(Topic::Misread, format!("its maps are not joined, as {fault}"))
            }
            listed => maps
                .extend(listed?.into_iter().filter(&mut is_new).map(|it| Listed { group, ..it })),
        }
    }
    let groups = loose.into_iter().zip(worlds.len()..);
    maps.extend(
        groups.map(|(file, group)| Listed { file, group, ..Listed::default() }).filter(is_new),
    );
    let main = match (&worlds[..], &maps[..]) {
        ([file], _) | ([], [Listed { file, .. }]) => Some(file.clone()),
        _ => None,
    };
    Ok((maps, main))
}

/// The parts of a map's whole path, without its extension.
pub fn identity(file: &Path) -> Vec<String> {
    let folder = Path::new(".").join(files::folder_of(file));
    let folder = folder.canonicalize().unwrap_or(folder);
    folder
        .iter()
        .skip(1)
        .map(|part| part.to_string_lossy().into())
        .chain([files::stem(file)])
        .collect()
}

/// A map is known by its file's name, and by as many of its folders as tell it from others of that name.
fn name(maps: &mut [Listed]) -> Result<()> {
    let mut namesakes = BTreeMap::<String, Vec<&mut Listed>>::new();
    maps.iter_mut().for_each(|map| {
        namesakes.entry(files::stem(&map.file).to_lowercase()).or_default().push(map)
    });
    for mut maps in namesakes.into_values() {
        let paths = Vec::from_iter(maps.iter().map(|map| identity(&map.file)));
        let keys = |parts: usize| {
            Vec::from_iter(paths.iter().map(|it| it[it.len().saturating_sub(parts)..].join("/")))
        };
        let differ = |keys: &Vec<String>| {
            BTreeSet::from_iter(keys.iter().map(|it| it.to_lowercase())).len() == keys.len()
        };
        let Some(keys) = (1..=paths[0].len()).map(keys).find(differ) else {
            return Err(WorldError::unusable(&maps[0].file, "it is listed twice"));
        };
        maps.iter_mut().zip(keys).for_each(|(map, key)| map.key = key);
    }
    Ok(())
}

fn read_world(path: &Path, fence: &Fence) -> Result<Vec<Listed>> {
    let folder = files::folder_of(path);
    let Listing { mut maps, patterns } = files::read_json(path)?;
    for map in &mut maps {
        let file = folder.join(&map.file);
        fence.check(&file, path)?;
        map.file = files::resolve(&file);
    }
    let listed = BTreeSet::from_iter(maps.iter().map(|map| map.file.clone()));
    for pattern in patterns {
        let regex =
            Regex::new(&pattern.regexp).map_err(|cause| WorldError::damaged(path, cause))?;
        let entries = fs::read_dir(Path::new(".").join(folder)).map_err(WorldError::io(folder))?;
        let mut names = Vec::from_iter(entries.flatten().map(|entry| entry.file_name()));
        names.retain(|name| !files::is_litter(name));
        names.sort();
        for name in names {
            let text = name.to_string_lossy();
            let Some(numbers) = regex.captures(&text) else { continue };
            let place = |group, multiplier: i32, offset: i32| {
                let number: i32 = numbers.get(group)?.as_str().parse().ok()?;
                Some(f64::from(number) * f64::from(multiplier) + f64::from(offset))
            };
            let x = place(1, pattern.multiplier_x, pattern.offset_x);
            let Some((x, y)) = x.zip(place(2, pattern.multiplier_y, pattern.offset_y)) else {
                let cause = format!("its pattern does not pick two numbers out of {text}");
                return Err(WorldError::damaged(path, cause));
            };
            let file = folder.join(&name);
            if !listed.contains(&file) {
                maps.push(Listed { file, x, y, ..Listed::default() });
            }
        }
    }
    if maps.is_empty() {
        return Err(WorldError::unusable(path, "it lists no maps"));
    }
    Ok(maps.into_iter().map(|map| Listed { is_in_world: true, ..map }).collect())
}
