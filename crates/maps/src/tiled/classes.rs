//! The defaults of a project's classes. Tiled saves no property that has its class's default.

use std::{
    collections::BTreeMap,
    fs, iter,
    path::{Path, PathBuf},
};

use serde::Deserialize;
use serde_json::Value;

use crate::{
    Result, WorldError,
    fence::Fence,
    files::{self, ORDINARY_MIB},
};
use pampa_world::Definition;

/// How many folders above the maps a project is looked for.
const HIGHEST: usize = 4;
/// Of one class, with those of the classes in it.
const MOST_MEMBERS: usize = 500;

#[derive(Default)]
pub struct Classes {
    /// By name in lower case.
    pub defaults: BTreeMap<String, Definition>,
    pub files: Vec<PathBuf>,
}

#[derive(Deserialize)]
struct Project {
    #[serde(default, rename = "propertyTypes")]
    classes: Vec<Class>,
    #[serde(default, rename = "objectTypesFile")]
    more: PathBuf,
}

/// The names with `@` are those of `objecttypes.xml`, which came before projects.
#[derive(Deserialize)]
struct Class {
    #[serde(alias = "@name")]
    name: String,
    #[serde(default, alias = "property", alias = "properties")]
    members: Vec<Member>,
}

#[derive(Deserialize)]
struct Member {
    #[serde(alias = "@name")]
    name: String,
    #[serde(default)]
    value: Value,
    #[serde(rename = "@default")]
    default: Option<String>,
    /// If it is of a class itself.
    #[serde(default, rename = "propertyType")]
    class: String,
}

#[derive(Deserialize)]
struct ObjectTypes {
    #[serde(default)]
    objecttype: Vec<Class>,
}

impl Classes {
    /// From the nearest folder that has any, at or above that of `map`, and from all under `root`.
    pub fn find(root: &Path, map: &Path, fence: &Fence) -> Result<Self> {
        let above =
            iter::successors(Some(files::folder_of(map).to_owned()), |it| Some(it.join("..")));
        let mut found = above.take(1 + HIGHEST).take_while(|it| fence.holds(it)).map(|folder| {
            let entries =
                fs::read_dir(Path::new(".").join(&folder)).into_iter().flatten().flatten();
            let names = entries.map(|it| it.file_name()).filter(|name| !files::is_litter(name));
            Vec::from_iter(names.map(|name| folder.join(name)).filter(|file| has_classes(file)))
        });
        let mut files = found.find(|files| !files.is_empty()).unwrap_or_default();
        files.sort();
        let whole = |file: &PathBuf| file.canonicalize().ok();
        let nearest = Vec::from_iter(files.iter().map(whole));
        let under = if root.is_dir() { files::walk(root, files::DEEPEST)? } else { Vec::new() };
        let is_other = |file: &PathBuf| {
            has_classes(file)
                && !nearest.contains(&whole(file))
                && !files::is_backup(root, files::folder_of(file))
        };
        files.splice(..0, under.into_iter().filter(is_other));
        let mut classes = BTreeMap::new();
        for file in &files {
            classes.extend(
                read(file, fence)?
                    .into_iter()
                    .map(|it| (it.name.trim().to_lowercase(), it.members)),
            );
        }
        classes.remove("");
        let defaults = |name: &String| {
            let mut pairs = Vec::new();
            add_defaults(&classes, name, "", &mut { MOST_MEMBERS }, &mut pairs);
            (name.clone(), pairs.into_iter().filter(|it| !it.1.is_empty()).collect())
        };
        Ok(Self { defaults: classes.keys().map(defaults).collect(), files })
    }
}

/// A member's own value comes after the defaults of its class. `room` is how many more members are read.
fn add_defaults(
    classes: &BTreeMap<String, Vec<Member>>,
    class: &str,
    prefix: &str,
    room: &mut usize,
    pairs: &mut Vec<(String, String)>,
) {
    for member in classes.get(&class.trim().to_lowercase()).into_iter().flatten() {
        let Some(less) = room.checked_sub(1) else { return };
        *room = less;
        let name = format!("{prefix}{}", member.name.trim());
        add_defaults(classes, &member.class, &format!("{name}."), room, pairs);
        flatten(name, member.default.clone().map_or(member.value.clone(), Value::String), pairs);
    }
}

fn has_classes(file: &Path) -> bool {
    let names = ["objecttypes.xml", "objecttypes.json", "propertytypes.json"];
    files::extension(file) == "tiled-project" || names.contains(&files::name(file).as_str())
}

fn read(file: &Path, fence: &Fence) -> Result<Vec<Class>> {
    if files::extension(file) == "xml" {
        let types = quick_xml::de::from_str::<ObjectTypes>(&files::read_text(file, ORDINARY_MIB)?);
        return Ok(types.map_err(|cause| WorldError::damaged(file, cause))?.objecttype);
    }
    if files::extension(file) == "json" {
        return files::read_json(file);
    }
    let Project { classes, more } = files::read_json(file)?;
    let more = files::resolve(&files::folder_of(file).join(more));
    let is_there = more.is_file()
        && fence.holds(&more)
        && ["xml", "json"].contains(&&*files::extension(&more));
    Ok(if is_there { read(&more, fence)? } else { Vec::new() }.into_iter().chain(classes).collect())
}

fn flatten(name: String, value: Value, pairs: &mut Vec<(String, String)>) {
    match value {
        Value::Object(members) => members
            .into_iter()
            .for_each(|(key, value)| flatten(format!("{name}.{key}"), value, pairs)),
        Value::Bool(value) => pairs.push((name, u8::from(value).to_string())),
        Value::Null => {}
        other => pairs.push((name, super::json::text(&other))),
    }
}
