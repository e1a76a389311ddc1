//! A `.world` file: which maps there are, and where.

use std::{
    fs,
    path::{Path, PathBuf},
};

use regex_lite::Regex;
use serde::Deserialize;

use crate::{Result, WorldError, fence::Fence, files};

#[derive(Deserialize)]
struct Listing {
    #[serde(default)]
    maps: Vec<Listed>,
    #[serde(default)]
    patterns: Vec<Pattern>,
}

/// A map and its place, in pixels.
#[derive(Deserialize)]
pub struct Listed {
    #[serde(rename = "fileName")]
    pub file: PathBuf,
    pub x: i64,
    pub y: i64,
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

/// The maps of a `.world`, or the one that a `.tmx` is.
pub fn read(path: &Path, fence: &Fence) -> Result<Vec<Listed>> {
    if files::extension(path) == "tmx" {
        return Ok(vec![Listed { file: path.into(), x: 0, y: 0 }]);
    }
    let folder = files::folder_of(path);
    let Listing { mut maps, patterns } = files::read_json(path)?;
    for map in &mut maps {
        let file = folder.join(&map.file);
        fence.check(&file, path)?;
        map.file = files::resolve(&file);
    }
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
                Some(i64::from(number) * i64::from(multiplier) + i64::from(offset))
            };
            let x = place(1, pattern.multiplier_x, pattern.offset_x);
            let Some((x, y)) = x.zip(place(2, pattern.multiplier_y, pattern.offset_y)) else {
                let cause = format!("its pattern does not pick two numbers out of {text}");
                return Err(WorldError::damaged(path, cause));
            };
            maps.push(Listed { file: folder.join(&name), x, y });
        }
    }
    if maps.is_empty() {
        return Err(WorldError::unusable(path, "it lists no maps"));
    }
    Ok(maps)
}
