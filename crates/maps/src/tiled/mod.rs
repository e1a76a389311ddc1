//! Tiled maps and worlds, in both directions.

mod arrange;
mod classes;
mod conventions;
mod export;
mod json;
mod layers;
mod links;
mod listing;
mod marks;
mod objects;
mod pictures;
mod properties;
mod reader;
mod settings;
mod shape;
mod sheet;
mod tally;
mod tilesets;
mod validate;
mod vocabulary;
mod warps;

use std::{cmp::Reverse, path::Path};

pub use self::{
    export::export,
    listing::{is_file, is_map},
    properties::Effect,
};

use self::{
    classes::Classes,
    links::Links,
    listing::Listed,
    objects::ObjectImporter,
    pictures::Pictures,
    reader::Reader,
    settings::Settings,
    sheet::Sheet,
    tally::{Heading, Tally},
    validate::ValidatingReader,
    vocabulary::Vocabulary,
};
use crate::{
    Counts, Import, ImportSettings, Progress, Result, WorldError, atlas, definitions::Tables,
    fence::Fence, files, findings::Findings,
};
use pampa_world::{Definitions, Geometry, Source, Topic, World};

/// What reading the maps gathers besides them.
#[derive(Default)]
struct Gathered {
    pictures: Pictures,
    tally: Tally,
    findings: Findings,
}

/// The tables of a `game` are laid over those of the file beside the maps. With them, an object
/// must name something that is defined, and no map is skipped or moved.
pub fn import(
    path: &Path,
    given: &ImportSettings,
    fence: &Fence,
    game: Option<&Tables>,
    progress: Progress,
) -> Result<Import> {
    let mut gathered = Gathered::default();
    let skips_damage = path.is_dir() && game.is_none();
    let (listed, main_file) = listing::read(path, fence, skips_damage, &mut gathered.findings)?;
    let folders = [path, files::folder_of(&listed[0].file)];
    let settings_file =
        given.definitions.clone().or_else(|| Settings::find(main_file.as_deref(), &folders));
    let (settings, tables, mut vocabulary) = Settings::read(settings_file.as_deref())?;
    let settings_file = settings_file.unwrap_or(path.into());
    vocabulary.project = Classes::find(path, &listed[0].file, fence)?;
    let mut definitions = Definitions::default();
    [&tables].into_iter().chain(game).try_for_each(|tables| tables.lay_over(&mut definitions))?;
    let usual = Geometry::default();
    let region = given.region.or(settings.region).unwrap_or(usual.region_size());
    let window = given.window.or(settings.window).unwrap_or(usual.window_size());
    let geometry = Geometry::new(region, window).map_err(|e| WorldError::unusable(path, e))?;

    let mut sheets =
        read_sheets(path, &listed, (fence, &vocabulary), skips_damage, &mut gathered, progress)?;
    let Gathered { pictures, mut tally, mut findings } = gathered;
    arrange::settle_overlaps(&mut sheets, geometry, game.is_none())?;
    let links = Links::new(&sheets);
    let main = match &settings.start {
        Some(name) => links.find(&sheets, 0, name).ok_or_else(|| {
            WorldError::unusable(
                &settings_file,
                format!("its start is {name:?}, but there is no such map"),
            )
        })?,
        None => main_map(&sheets, &listed, &links),
    };
    arrange::number_planes(&mut sheets, main, geometry);
    report_maps(&sheets, main, &mut findings);

    let named = main_file.unwrap_or_else(|| path.canonicalize().unwrap_or(path.into()));
    let name = settings.name.clone().unwrap_or_else(|| files::stem(&named));
    let mut source =
        Source::new(World { definitions, ..arrange::lay_out(path, &name, geometry, &sheets)? });
    source.world.public_keys = settings.public_keys.clone();
    sheets.iter_mut().for_each(|sheet| sheet.paste(&mut source));
    objects::add_areas(&mut source, &sheets);
    let counts = Counts::of_maps(&source.world);

    let mut importer = ObjectImporter {
        source: &mut source,
        sheets: &sheets,
        links: &links,
        tables: &tables,
        game,
        skips_damage,
        findings: &mut findings,
        tally: &mut tally,
        taken: Default::default(),
        seams: 0,
    };
    importer.add_objects()?;
    let seams = importer.seams;
    let middle = settings.start.as_ref().map(|_| sheets[main].map.area.centre());
    let start = sheets[main].start().and_then(|mark| sheets[main].spot(mark)).or(middle);
    if !crate::repair::repair(&mut source, start, &mut findings) {
        return Err(WorldError::unusable(path, "it has no land to start on"));
    }
    source.atlas = pictures.finish();
    let named = settings.atlas.map(|atlas| files::folder_of(&settings_file).join(atlas));
    named.iter().try_for_each(|atlas| fence.check(atlas, &settings_file))?;
    if let Some(atlas) = given.atlas.clone().or(named.as_deref().map(files::resolve)) {
        atlas::read_atlas(&mut source, &atlas, fence)?;
        atlas::report_gaps(&source, &mut findings);
    }

    tally.add(Heading::Other, "tiles of warps that are now seams", seams);
    tally.add(
        Heading::Other,
        "animated tiles",
        source.atlas.as_ref().map_or(0, |it| it.animations.len()),
    );
    let mut understood = vec![format!("Tiled maps: {}", sheets.len())];
    understood.extend(
        vocabulary.project.files.iter().map(|it| format!("the classes in {}", it.display())),
    );
    understood.extend(links.is_in_pixels.then(|| "dest_x and dest_y, as pixels".into()));
    understood.extend(tally.report(&mut findings));
    let teleports = source.world.teleports.len() + seams;
    Ok(Import { source, counts, teleports, understood, findings: findings.0 })
}

/// With `skips_damage`, it fails only if no map is sound.
fn read_sheets(
    path: &Path,
    listed: &[Listed],
    (fence, vocabulary): (&Fence, &Vocabulary),
    skips_damage: bool,
    Gathered { pictures, tally, findings }: &mut Gathered,
    progress: Progress,
) -> Result<Vec<Sheet>> {
    let mut loader = tiled::Loader::with_reader(ValidatingReader::new(fence));
    let mut read = |entry: &Listed, is_first: bool| {
        let map = validate::load(&mut loader, &entry.file)?;
        if path.is_dir() && listed.len() > 1 && layers::is_rule(&map) {
            return Ok(None);
        }
        let size = [map.tile_width, map.tile_height];
        if size.iter().any(|side| !(1..=1024).contains(side)) {
            let cause = "its tiles are not 1 to 1024 pixels wide and high";
            return Err(WorldError::damaged(&entry.file, cause));
        }
        if is_first {
            pictures.atlas.tile_size = size;
        }
        let mut sheet = Reader::read(&map, &entry.key, vocabulary, pictures, tally)?;
        arrange::place(&mut sheet, entry)
            .map_err(|cause| WorldError::unusable(&entry.file, cause))?;
        Ok(Some(sheet))
    };
    let (mut sheets, mut tiles, mut first_fault) = (Vec::<Sheet>::new(), 0, None);
    for (done, entry) in listed.iter().enumerate() {
        progress("map", done, listed.len());
        match read(entry, sheets.is_empty()) {
            Ok(None) => findings.in_map(
                Topic::Ignored,
                &entry.key,
                "skipped, as it has rules for automapping".into(),
            ),
            Ok(Some(sheet)) => {
                tiles += sheet.cells.len();
                arrange::check_size(path, tiles)?;
                sheets.push(sheet);
            }
            Err(fault) if skips_damage => {
                findings.in_map(Topic::Misread, &entry.key, format!("skipped: {fault}"));
                first_fault.get_or_insert(fault);
            }
            Err(fault) => return Err(fault),
        }
    }
    progress("map", listed.len(), listed.len());
    if sheets.is_empty() {
        return Err(
            first_fault.unwrap_or(WorldError::unusable(path, "it has only rules for automapping"))
        );
    }
    Ok(sheets)
}

/// The first that has a start, in a `.world` before others. Of maps that lie alone, the one that most lead to.
fn main_map(sheets: &[Sheet], listed: &[Listed], links: &Links) -> usize {
    let last_world = listed.iter().filter(|it| it.is_in_world).map(|it| it.group).max();
    let ways_in = links.ways_in(sheets);
    let rank = |&index: &usize| {
        let (sheet, has_start) = (&sheets[index], sheets[index].start().is_some());
        let is_alone = Some(sheet.group) > last_world;
        let weight = if is_alone { (ways_in[index], sheet.cells.len()) } else { (0, 0) };
        let plane = if has_start { 0 } else { sheet.map.area.corner.plane };
        (has_start, !is_alone, weight, Reverse(plane), Reverse(index))
    };
    (0..sheets.len()).max_by_key(rank).expect("there is a map")
}

fn report_maps(sheets: &[Sheet], main: usize, findings: &mut Findings) {
    for sheet in sheets {
        sheet
            .notes
            .0
            .iter()
            .for_each(|(topic, text)| findings.in_map(*topic, &sheet.map.key, text.clone()));
    }
    let starts = sheets
        .iter()
        .flat_map(|sheet| &sheet.marks)
        .filter(|mark| mark.role == marks::Role::Start)
        .count();
    if starts > 1 {
        let text = format!(
            "players start here, at the first of {starts} starts. `start` in pampa.toml can name another map"
        );
        findings.in_map(Topic::Ignored, &sheets[main].map.key, text);
    }
    let open =
        Vec::from_iter(sheets.iter().filter(|it| !it.has_walls()).map(|it| it.map.key.as_str()));
    if open.len() == sheets.len() {
        let text = "no wall was found, so players can walk everywhere. pampa.toml can say which layers, classes or properties are walls";
        findings.general(Topic::Misread, text.into());
    } else if !open.is_empty() {
        findings.general(Topic::Ignored, format!("these maps have no walls: {}", open.join(", ")));
    }
}
