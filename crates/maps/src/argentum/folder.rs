//! Reading a world's maps and definitions.

use std::{collections::BTreeMap, path::PathBuf};

use super::{
    classic::{InfLayout, MapLayout},
    csm::CsmLayout,
    ini,
    layout::{Layout, Votes},
    map::{Format, Map, Maps},
};
use crate::{Progress, Result, WorldError, files, findings::Findings};
use pampa_world::{Definition, Definitions, Topic};

/// Over ten times the largest map that the formats can describe without repeating a tile.
const MAP_MIB: u64 = 16;

/// Where a world's files are.
pub struct Folder {
    /// That of the maps.
    pub path: PathBuf,
    pub maps: MapFolder,
    pub definitions: Option<PathBuf>,
}

/// Files by map number.
pub type MapFolder = BTreeMap<u32, MapFiles>;
/// One map's files, by extension.
type MapFiles = BTreeMap<String, PathBuf>;
type Layouts = (Votes<MapLayout>, Votes<InfLayout>, Votes<CsmLayout>);

impl Folder {
    /// Also returns a line on what they are. With `skips_damage`, it fails only if no map is sound.
    pub fn read_maps(
        &self,
        skips_damage: bool,
        progress: Progress,
        findings: &mut Findings,
    ) -> Result<(Maps, String)> {
        let (mut maps, mut first_fault) = (BTreeMap::new(), None);
        let layouts = (self.votes("map"), self.votes("inf"), self.votes("csm"));
        let settings = self.text_file("Map.dat").and_then(|file| ini::read_section(&file, "init"));
        let loaded = settings.map(|it| it.number("nummaps")).filter(|&count| count > 0);
        for (done, (&number, files)) in self.maps.iter().enumerate() {
            progress("map", done, self.maps.len());
            if !is_whole(files) {
                if let Some((_, file)) = files.iter().find(|(extension, _)| *extension != "dat") {
                    let text =
                        format!("skipped, as {} needs both .map and .inf", files::name(file));
                    findings.in_map(Topic::Missing, number, text);
                }
                continue;
            }
            let is_leftover = loaded.is_some_and(|count| i64::from(number) > count);
            match read_map(number, files, &layouts, findings) {
                Ok(map) => _ = maps.insert(number, map),
                Err(fault) if skips_damage || is_leftover => {
                    findings.in_map(Topic::Misread, number, format!("skipped: {fault}"));
                    first_fault.get_or_insert(fault);
                }
                Err(fault) => return Err(fault),
            }
            if is_leftover {
                let text = "it is past NumMaps in Map.dat, so it may be a leftover".into();
                findings.in_map(Topic::Ignored, number, text);
            }
        }
        progress("map", self.maps.len(), self.maps.len());
        let format = match maps.values().next().map(|map| map.format) {
            None => return Err(first_fault.expect("the folder has a whole map")),
            Some(Format::Map16 | Format::Map32) => {
                format!(".map with {}, and .inf with {}", layouts.0.winner(), layouts.1.winner())
            }
            Some(_) => format!(".csm with {}", layouts.2.winner()),
        };
        if layouts.2.is_doubtful() {
            let text = "no map ends where its layout does, so they may be of a fork that Pampa does not know";
            findings.general(Topic::Misread, text.into());
        }
        let line = format!("{} Argentum maps in {}: {format}", maps.len(), self.path.display());
        Ok((maps, line))
    }

    fn votes<L: Layout>(&self, extension: &str) -> Votes<L> {
        let files = self.maps.values().filter_map(|files| files.get(extension));
        Votes::count(files.filter_map(|file| files::read(file, MAP_MIB).ok()))
    }

    pub fn read_definitions(&self, findings: &mut Findings) -> Result<Definitions> {
        let mut numbered = |name: &str, prefix| match self.text_file(name) {
            Some(file) => ini::read_numbered(&file, prefix, findings),
            None => {
                findings.general(Topic::Missing, format!("{name} was not found"));
                Ok(BTreeMap::new())
            }
        };
        let (mut creatures, mut objects) =
            (numbered("NPCs.dat", "npc")?, numbered("obj.dat", "obj")?);
        for object in objects.values_mut().filter(|it| it.0.contains_key("noagarrable")) {
            // GS-Zone has given the key the name that its meaning always had.
            object.0.insert("agarrable".into(), object.number("noagarrable").to_string());
        }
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

fn read_map(
    number: u32,
    files: &MapFiles,
    (tiles, things, wholes): &Layouts,
    findings: &mut Findings,
) -> Result<Map> {
    let (bytes, mut doubts) =
        (|extension: &str| files::read(&files[extension], MAP_MIB), Vec::new());
    let damaged = |extension: &str, cause: String| WorldError::damaged(&files[extension], cause);
    let blank = Map::new(Format::default());
    let mut map = if files.contains_key("csm") {
        wholes.read(&bytes("csm")?, &blank, &mut doubts).map_err(|cause| damaged("csm", cause))?
    } else {
        let map =
            tiles.read(&bytes("map")?, &blank, &mut doubts).map_err(|it| damaged("map", it))?;
        things.read(&bytes("inf")?, &map, &mut doubts).map_err(|cause| damaged("inf", cause))?
    };
    if let Some(file) = files.get("dat") {
        let mut sections = ini::read_numbered(file, "mapa", findings).unwrap_or_else(|fault| {
            doubts.push(format!("it has no name and is not safe, as {fault}"));
            BTreeMap::new()
        });
        // A map that was copied to a new number often keeps the old one in its section.
        let section = sections.remove(&number).or_else(|| sections.into_values().next());
        for (key, value) in section.unwrap_or_default().0 {
            map.properties.0.entry(key).or_insert(value);
        }
    } else if !files.contains_key("csm") {
        let text = "it has no .dat, so it has no name and is not safe".into();
        findings.in_map(Topic::Missing, number, text);
    }
    doubts.into_iter().for_each(|text| findings.in_map(Topic::Misread, number, text));
    Ok(map)
}

pub fn is_whole(files: &MapFiles) -> bool {
    files.contains_key("csm") || files.contains_key("map") && files.contains_key("inf")
}
