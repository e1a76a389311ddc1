//! What anyone may know of a world.
//!
//! The stored files hold everything, and gateways serve them without a login. They are cut down when
//! they are loaded, and not when they are stored, so that a world of any age is covered.

use std::{
    collections::{BTreeMap, BTreeSet},
    io,
};

use pampa_proto::region::RegionFile;
use prost::Message;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::{Definition, Definitions, WorldFile, Zone, file::MANIFEST};

/// Makes the tiles' trigger numbers public.
const TRIGGERS: &str = "triggers";

/// The keys that it takes to draw and name a thing of each kind, which every world shows.
const CREATURES: &[&str] =
    &["name", "look", "body", "head", "hostile", "attackable", "comercia", "tierrainvalida"];
const OBJECTS: &[&str] = &[
    "name",
    "look",
    "objtype",
    "grhindex",
    "anim",
    "numropaje",
    "indexabierta",
    "indexcerrada",
    // An inventory labels weapons and armour with these.
    "minhit",
    "maxhit",
    "mindef",
    "maxdef",
];
const SPELLS: &[&str] = &["name", "look", "manarequerido", "target", "subehp"];
const ZONES: &[&str] = &["name", "safe", "music"];

/// The keys that a studio shows to clients, beyond those that every world shows.
///
/// Each is a key such as `desc`, a key of one kind such as `creatures.maxhp`, or `triggers`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(from = "Vec<String>")]
pub struct PublicKeys(BTreeSet<String>);

impl PublicKeys {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn add(&mut self, keys: &[String]) {
        self.0.extend(keys.iter().map(|key| key.trim().to_lowercase()).filter(|it| !it.is_empty()));
    }

    /// A world's stored files, with only what is public left in them.
    ///
    /// A file that loses something is named after its new content. Its stored name gives that content
    /// too, for a client that still has a manifest with that name, but is not to be cached for ever.
    pub fn filter(&self, stored: Vec<WorldFile>) -> io::Result<Vec<WorldFile>> {
        let mut files: BTreeMap<_, _> =
            stored.into_iter().map(|it| (it.path.clone(), it)).collect();
        let manifest = files.remove(MANIFEST).ok_or_else(|| io::Error::other("no manifest"))?;
        let mut manifest: Value = serde_json::from_slice(&manifest.content()?)?;

        let (mut served, mut renamed) = (BTreeMap::new(), BTreeMap::new());
        for (path, file) in files {
            let public = self.filter_file(file)?;
            if public.path != path {
                let old = WorldFile { path: path.clone(), immutable: false, ..public.clone() };
                served.entry(path.clone()).or_insert(old);
                renamed.insert(path, public.path.clone());
            }
            served.insert(public.path.clone(), public);
        }

        let rename = |path: &mut Value| {
            if let Some(new) = path.as_str().and_then(|old| renamed.get(old)) {
                *path = json!(new);
            }
        };
        rename(&mut manifest["definitions"]);
        let regions = manifest["regions"].as_array_mut().into_iter().flatten();
        regions.for_each(|region| rename(&mut region["file"]));
        let mut zones: Vec<Zone> = serde_json::from_value(manifest["zones"].take())?;
        zones.iter_mut().for_each(|zone| self.filter_keys("zones.", ZONES, &mut zone.properties));
        // Even the place of a zone that is only for the rules, such as a trap, is a secret.
        zones.retain(|zone| !zone.properties.0.is_empty());
        manifest["zones"] = json!(zones);
        Ok(served.into_values().chain([WorldFile::manifest(&manifest)]).collect())
    }

    fn filter_file(&self, file: WorldFile) -> io::Result<WorldFile> {
        match file.path.split_once('/') {
            Some(("definitions", _)) => {
                let mut all: Definitions = serde_json::from_slice(&file.content()?)?;
                all.creatures
                    .values_mut()
                    .for_each(|it| self.filter_keys("creatures.", CREATURES, it));
                all.objects.values_mut().for_each(|it| self.filter_keys("objects.", OBJECTS, it));
                all.spells.values_mut().for_each(|it| self.filter_keys("spells.", SPELLS, it));
                Ok(WorldFile::definitions(&all))
            }
            Some(("regions", _)) if !self.0.contains(TRIGGERS) => {
                let mut region = RegionFile::decode(file.content()?)?;
                let had_triggers = !std::mem::take(&mut region.triggers).is_empty();
                Ok(if had_triggers { WorldFile::region(&region) } else { file })
            }
            _ => Ok(file),
        }
    }

    fn filter_keys(&self, prefix: &str, always: &[&str], definition: &mut Definition) {
        let added = || self.0.iter().map(|key| key.strip_prefix(prefix).unwrap_or(key));
        definition.0.retain(|key, _| always.contains(&key.as_str()) || added().any(|it| it == key));
    }
}

impl From<Vec<String>> for PublicKeys {
    fn from(keys: Vec<String>) -> Self {
        let mut all = Self::default();
        all.add(&keys);
        all
    }
}
