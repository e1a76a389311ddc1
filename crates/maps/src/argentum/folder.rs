//! Finding a world's maps and definitions in any fork's folders, and reading them.

use std::{
    cmp::Reverse,
    collections::BTreeMap,
    path::{Path, PathBuf},
};

use super::{
    classic, csm, ini,
    map::{Map, Maps},
};
use crate::{MOST_REGIONS, Progress, Result, WorldError, fence::Fence, files, findings::Findings};
use pampa_world::{Definition, Definitions, Topic};

const DEEPEST: usize = 8;
/// Over ten times the largest map that the formats can describe without repeating a tile.
const MAP_MIB: u64 = 16;

/// Where a world's files are.
pub struct Folder {
    maps: MapFolder,
    definitions: Option<PathBuf>,
}

/// Files by map number.
type MapFolder = BTreeMap<u32, MapFiles>;
/// One map's files, by extension.
type MapFiles = BTreeMap<String, PathBuf>;

impl Folder {
    pub fn find(
        root: &Path,
        definitions: Option<&Path>,
        fence: &Fence,
        findings: &mut Findings,
    ) -> Result<Self> {
        let mut folders = BTreeMap::<PathBuf, MapFolder>::new();
        let mut dats = Vec::new();
        for file in files::walk(root, DEEPEST)? {
            let folder = files::folder_of(&file).to_owned();
            if let Some((number, extension)) = map_file(&file) {
                let files = folders.entry(folder).or_default().entry(number).or_default();
                if let Some(other) = files.insert(extension, file.clone()) {
                    let (other, file) = (other.display(), file.display());
                    findings.general(Topic::Ignored, format!("{other} is ignored for {file}"));
                }
            } else if ["npcs.dat", "obj.dat"].contains(&file_name(&file).as_str()) {
                dats.push(folder);
            }
        }
        // Someone who names the folder of maps itself still means the `Dat` beside it.
        let beside = root.ancestors().take(3).map(|above| files::resolve(&above.join("Dat")));
        let beside = beside.filter(|dat| fence.holds(dat));
        dats.extend(beside.filter(|dat| dat.is_dir() && folders.contains_key(root)));
        if let Some(folder) = definitions {
            if !folder.is_dir() {
                return Err(WorldError::unusable(folder, "it is not a folder"));
            }
            dats = vec![folder.into()];
        }

        let nearness = |maps: &Path, dat: &Path| {
            let shared = maps.iter().zip(dat).take_while(|(a, b)| a == b).count();
            (!is_backup(root, dat), shared, Reverse(dat.iter().count()))
        };
        let whole = |maps: &MapFolder| maps.values().filter(|files| is_whole(files)).count();
        folders.retain(|_, maps| whole(maps) > 0);
        let best = folders.iter().max_by_key(|&(folder, maps)| {
            let near = dats.iter().map(|dat| nearness(folder, dat)).max();
            (!is_backup(root, folder), whole(maps), near, Reverse(folder))
        });
        let Some((chosen, maps)) = best else {
            let cause =
                "it holds no Argentum map: no Mapa<n>.csm, and no Mapa<n>.map with its .inf";
            return Err(WorldError::unusable(root, cause));
        };
        if whole(maps) > MOST_REGIONS {
            return Err(WorldError::too_large(chosen, format!("the limit is {MOST_REGIONS} maps")));
        }
        for other in folders.keys().filter(|&folder| folder != chosen) {
            let (other, chosen) = (other.display(), chosen.display());
            findings
                .general(Topic::Ignored, format!("the maps in {other} are ignored for {chosen}"));
        }
        let definitions = dats.iter().max_by_key(|dat| nearness(chosen, dat)).cloned();
        Ok(Self { maps: maps.clone(), definitions })
    }

    pub fn read_maps(&self, progress: Progress, findings: &mut Findings) -> Result<Maps> {
        let mut maps = BTreeMap::new();
        for (done, (&number, files)) in self.maps.iter().enumerate() {
            progress(done, self.maps.len());
            if is_whole(files) {
                maps.insert(number, read_map(number, files, findings)?);
            } else if let Some((_, file)) = files.iter().find(|(extension, _)| *extension != "dat")
            {
                let text = format!("skipped, as {} needs both .map and .inf", file_name(file));
                findings.in_map(Topic::Missing, number, text);
            }
        }
        progress(self.maps.len(), self.maps.len());
        Ok(maps)
    }

    pub fn read_definitions(&self, findings: &mut Findings) -> Result<Definitions> {
        let mut numbered = |name: &str, prefix| match self.text_file(name) {
            Some(file) => ini::read_numbered(&file, prefix, findings),
            None => {
                findings.general(Topic::Missing, format!("{name} was not found"));
                Ok(BTreeMap::new())
            }
        };
        let (mut creatures, objects) = (numbered("NPCs.dat", "npc")?, numbered("obj.dat", "obj")?);
        // Releases before 0.12 keep their monsters in a file of their own.
        if let Some(file) = self.text_file("NPCs-HOSTILES.dat") {
            creatures =
                ini::read_numbered(&file, "npc", findings)?.into_iter().chain(creatures).collect();
        }
        Ok(Definitions { creatures, objects, spells: self.read_spells(findings)? })
    }

    fn read_spells(&self, findings: &mut Findings) -> Result<BTreeMap<u32, Definition>> {
        let Some(file) = self.text_file("Hechizos.dat") else { return Ok(BTreeMap::new()) };
        let mut spells = ini::read_numbered(&file, "hechizo", findings)?;
        for spell in spells.values_mut() {
            if let Some(name) = spell.0.get("nombre").cloned() {
                spell.0.entry("name".into()).or_insert(name);
            }
        }
        Ok(spells)
    }

    /// The file called `name` among the definitions.
    pub fn text_file(&self, name: &str) -> Option<PathBuf> {
        files::find(self.definitions.as_ref()?, name)
    }
}

fn read_map(number: u32, files: &MapFiles, findings: &mut Findings) -> Result<Map> {
    let bytes = |extension: &str| files::read(&files[extension], MAP_MIB);
    let damaged = |extension: &str, cause: String| WorldError::damaged(&files[extension], cause);
    let mut map;
    if files.contains_key("csm") {
        map = csm::read(&bytes("csm")?).map_err(|fault| damaged("csm", fault.to_string()))?;
    } else {
        map = classic::read_map(&bytes("map")?).map_err(|cause| damaged("map", cause))?;
        let read = classic::read_inf(&bytes("inf")?, &mut map);
        read.map_err(|fault| damaged("inf", fault.to_string()))?;
    }
    if let Some(file) = files.get("dat") {
        let mut sections = ini::read_numbered(file, "mapa", findings)?;
        // A map that was copied to a new number often keeps the old one in its section.
        let section = sections.remove(&number).or_else(|| sections.into_values().next());
        for (key, value) in section.unwrap_or_default().0 {
            map.properties.0.entry(key).or_insert(value);
        }
    } else if !files.contains_key("csm") {
        let text = "it has no .dat, so it has no name and is not safe".into();
        findings.in_map(Topic::Missing, number, text);
    }
    Ok(map)
}

/// The number and extension of a file called `mapa<digits>.<extension>`.
fn map_file(file: &Path) -> Option<(u32, String)> {
    let name = file_name(file);
    let (digits, extension) = name.strip_prefix("mapa")?.split_once('.')?;
    let number = digits.parse().ok().filter(|_| digits.bytes().all(|b| b.is_ascii_digit()))?;
    ["map", "inf", "dat", "csm"].contains(&extension).then(|| (number, extension.into()))
}

fn is_whole(files: &MapFiles) -> bool {
    files.contains_key("csm") || files.contains_key("map") && files.contains_key("inf")
}

fn is_backup(root: &Path, folder: &Path) -> bool {
    let below = folder.strip_prefix(root).unwrap_or(Path::new(""));
    below.to_string_lossy().to_lowercase().contains("backup")
}

fn file_name(file: &Path) -> String {
    file.file_name().unwrap_or_default().to_string_lossy().to_lowercase()
}
