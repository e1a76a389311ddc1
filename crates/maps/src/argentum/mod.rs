//! Importing a world of Argentum Online or one of its forks.
//!
//! Each map has a margin that repeats its neighbours' edges, and a line of exits that lead to
//! them. The margin is cut away, and what is left of the map becomes one region.

mod classic;
mod client;
mod csm;
mod exits;
mod folder;
mod frame;
mod index;
mod ini;
mod layout;
mod looks;
mod map;
mod seams;
mod search;
mod stitch;
mod stitched;
mod tiles;

use std::path::{Path, PathBuf};

pub use self::search::is_map;

use self::{client::Client, folder::Folder, map::Format, stitched::Stitched};
use crate::{
    Import, ImportSettings, Progress, Result, WorldError, atlas, definitions::Tables, fence::Fence,
    files, findings::Findings,
};
use pampa_world::{City, DOOR, Definition, Definitions, Source, Tile, Topic, World};

/// The tables of a `game` are laid over the world's own definitions. A game's maps must all be sound,
/// as a release that left one out would take it from under its players.
pub fn import(
    root: &Path,
    settings: &ImportSettings,
    fence: &Fence,
    game: Option<&Tables>,
    progress: Progress,
) -> Result<Import> {
    let mut findings = Findings::default();
    let all = files::walk(root, files::DEEPEST)?;
    let folder = search::find(root, &all, settings.definitions.as_deref(), fence, &mut findings)?;
    let definitions = folder.read_definitions(&mut findings)?;
    let (mut maps, line) = folder.read_maps(game.is_none(), progress, &mut findings)?;
    let mut understood = vec![line];
    understood.extend(folder.definitions.as_ref().map(|path| {
        let Definitions { creatures, objects, spells } = &definitions;
        let [creatures, objects, spells] = [creatures, objects, spells].map(|all| all.len());
        format!(
            "{creatures} creatures, {objects} objects and {spells} spells in {}",
            path.display()
        )
    }));
    for file in all.iter().filter(|file| files::extension(file) == "grid") {
        let text = "is not read, so only maps with exits between them are joined. overrides.toml can join more";
        findings.general(Topic::Misread, format!("{} {text}", file.display()));
    }
    exits::drop_dangling(&mut maps, &mut findings);
    let stitched = Stitched::new(root, maps, settings)?;
    exits::report_links(&stitched, &mut findings);
    exits::report_other_frames(&stitched, &mut findings);
    if stitched.maps.values().flat_map(|map| &map.cells).all(|cell| cell.sides == 0) {
        findings
            .general(Topic::Misread, "no wall was found, so players can walk everywhere".into());
    }

    let name = root.file_name().unwrap_or_default().to_string_lossy();
    let world = World { definitions, ..stitched.walled(&name) };
    let mut source = build(&stitched, world, game, &mut findings)?;
    source.world.cities = cities(&stitched, &folder, &mut findings);
    let on_main_plane = source.world.cities.iter().filter(|city| city.tile.plane == 0);
    let start = on_main_plane.min_by_key(|city| !city.name.eq_ignore_ascii_case("ullathorpe"));
    let start = start.map(|city| city.tile);
    if !crate::repair::repair(&mut source, start, &mut findings) {
        return Err(WorldError::unusable(root, "its main plane has no land to start on"));
    }
    if let Some(atlas) = settings.atlas.clone().or_else(|| files::find(root, "atlas.json")) {
        atlas::read_atlas(&mut source, &atlas, fence)?;
    }
    understood.extend(add_art(&mut source, (root, &all), settings, progress, &mut findings)?);
    atlas::report_gaps(&source, &mut findings);
    tiles::add_roofs(&mut source);
    let counts = stitched.maps.values().map(|map| stitched.counts(map)).collect();
    let teleports = source.world.teleports.len();
    Ok(Import { source, counts, teleports, understood, findings: findings.0 })
}

/// A client that was asked for must be readable. One that was only found need not be.
fn add_art(
    source: &mut Source,
    (root, all): (&Path, &[PathBuf]),
    settings: &ImportSettings,
    progress: Progress,
    findings: &mut Findings,
) -> Result<Option<String>> {
    if let Some(folder) = &settings.client {
        let client = Client::find(folder, &files::walk(folder, files::DEEPEST)?)?;
        let client =
            client.ok_or_else(|| WorldError::unusable(folder, "it holds no Graficos.ind"))?;
        return Ok(Some(client.add_art(source, progress, findings)));
    }
    match Client::find(root, all) {
        Ok(Some(client)) => return Ok(Some(client.add_art(source, progress, findings))),
        Err(fault) => {
            findings.general(Topic::Misread, format!("the client's art is not used: {fault}"))
        }
        Ok(None) if source.atlas.is_some() => {}
        Ok(None) => {
            let text = "no client was found, so the world is drawn in Pampa's art. --client gives it its own";
            findings.general(Topic::Ignored, text.into())
        }
    }
    Ok(None)
}

fn build(
    stitched: &Stitched,
    mut world: World,
    game: Option<&Tables>,
    findings: &mut Findings,
) -> Result<Source> {
    looks::add_looks(&mut world.definitions);
    if stitched.maps.values().any(|map| map.format == Format::CsmAo20) {
        world.definitions.objects.values_mut().for_each(say_whether_closed);
    }
    let features = looks::features_by_graphic(&world.definitions);
    // After the looks, which are guessed from the names that the world came with.
    game.map_or(Ok(()), |tables| tables.lay_over(&mut world.definitions))?;
    let mut source = Source::new(world);
    for &number in stitched.maps.keys() {
        tiles::add_tiles(stitched, &mut source, number, &features);
    }
    for &number in stitched.maps.keys() {
        tiles::add_things(stitched, &mut source, number, findings);
        exits::add_teleports(stitched, &mut source.world, number, findings);
    }
    // After the doors, which open the tiles that they stand on.
    for &number in stitched.maps.keys() {
        exits::close_edges(stitched, &mut source.world, number, findings);
    }
    let effects: usize = stitched.maps.values().map(|map| map.effects).sum();
    if effects > 0 {
        findings.general(Topic::Ignored, format!("{effects} lights and particles are ignored"));
    }
    let radii: usize = stitched.maps.values().map(|map| map.radii).sum();
    if radii > 0 {
        let text =
            format!("{radii} exits have a radius, which is ignored: each leads to its centre");
        findings.general(Topic::Ignored, text);
    }
    Ok(source)
}

fn cities(stitched: &Stitched, folder: &Folder, findings: &mut Findings) -> Vec<City> {
    let Some(file) = folder.text_file("Ciudades.dat") else { return Vec::new() };
    let sections = ini::read(&file, findings).unwrap_or_else(|fault| {
        findings.general(Topic::Misread, format!("the world has no cities, as {fault}"));
        Vec::new()
    });
    let mut cities = Vec::new();
    for (name, city) in sections.into_iter().filter(|(_, city)| city.number("mapa") != 0) {
        let map = city.number("mapa") as u32;
        if stitched.maps.contains_key(&map) {
            let at = Tile::new(0, city.number("x") as i32, city.number("y") as i32);
            cities.push(City { name, tile: stitched.tile(map, at) });
        } else {
            let text = format!("dropped the city {name}, as there is no map {map}");
            findings.general(Topic::Missing, text);
        }
    }
    cities
}

/// Rules read a door's state from `abierta`, as all forks but one write it.
fn say_whether_closed(object: &mut Definition) {
    if object.number("objtype") == DOOR && object.0.contains_key("cerrada") {
        let closed = object.number("cerrada").to_string();
        object.0.entry("abierta".into()).or_insert(closed);
    }
}
