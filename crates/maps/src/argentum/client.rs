//! The art in the folder of Argentum's own client.

use std::{
    cmp::Reverse,
    collections::{BTreeMap, BTreeSet},
    mem,
    path::{Path, PathBuf},
    thread,
};

use super::{index, ini};
use crate::{
    Progress, Result, WorldError,
    atlas::Catalogue,
    files::{self, ORDINARY_MIB},
    findings::Findings,
    picture::{Picture, Transparent},
};
use pampa_world::{Definition, Definitions, Figure, FigurePart, Source, Topic};

/// Players are drawn with these: plain clothes and a ghost, and the heads of men and of a ghost.
const PLAYERS_BODIES: [u32; 2] = [1, 8];
const LAST_PLAYERS_HEAD: u32 = 40;
const GHOSTS_HEAD: u32 = 500;
/// A head fills only so many rows at the top of its graphic.
const HEAD_PIXELS: i32 = 16;
const LONGEST_SIDE: u32 = 4096;
const IMAGES_AT_ONCE: usize = 64;

/// The files of an image folder, by number.
type Images = BTreeMap<String, PathBuf>;

pub struct Client {
    /// `Graficos.ind`, beside which the other indexes are.
    index: PathBuf,
    catalogue: Catalogue,
    images: Images,
}

impl Client {
    /// The likeliest one that can be read, if there is any. `all` are the files under `root`.
    pub fn find(root: &Path, all: &[PathBuf]) -> Result<Option<Self>> {
        let is_index = |name: String| name.starts_with("graficos") && name.ends_with(".ind");
        let mut indexes = Vec::from_iter(all.iter().filter(|file| is_index(files::name(file))));
        // An editor has an index too, but often an older one.
        indexes.sort_by_cached_key(|index| {
            let (folder, name) = (files::folder_of(index), files::name(index));
            let below = folder.strip_prefix(root).unwrap_or(folder).to_string_lossy();
            let has_bodies = files::find(folder, "Personajes.ind").is_some();
            let is_client = below.to_lowercase().contains("client");
            Reverse((
                !files::is_backup(root, folder),
                is_client,
                has_bodies,
                name == "graficos.ind",
                name,
            ))
        });
        let mut clients = indexes.into_iter().map(|index| Self::read(index, all));
        let first = clients.next();
        first.map(|it| it.or_else(|fault| clients.find_map(Result::ok).ok_or(fault))).transpose()
    }

    fn read(index: &Path, all: &[PathBuf]) -> Result<Self> {
        let catalogue = index::read_graphics(&files::read(index, ORDINARY_MIB)?);
        let catalogue = catalogue.map_err(|fault| WorldError::damaged(index, fault))?;
        let (named, mut folders) = (catalogue.images(), BTreeMap::<&Path, Images>::new());
        for file in all.iter().filter(|it| ["bmp", "png"].contains(&files::extension(it).as_str()))
        {
            let number = files::stem(file).parse::<u32>().map(|it| it.to_string());
            if let Some(number) = number.ok().filter(|it| named.contains(it.as_str())) {
                folders.entry(files::folder_of(file)).or_default().insert(number, file.clone());
            }
        }
        // Maps' thumbnails have numbers for names too.
        let most = folders.values().map(Images::len).max().unwrap_or(0);
        let best = folders.into_iter().max_by_key(|(folder, images)| {
            let is_named = ["graf", "graph"].iter().any(|it| files::name(folder).starts_with(it));
            (
                4 * images.len() >= most,
                is_named,
                files::shared_parts(folder, index),
                images.len(),
                Reverse(*folder),
            )
        });
        let cause = "no folder near it has its images, such as 1.bmp. If they are packed in one file, unpack them";
        let (_, images) = best.ok_or_else(|| WorldError::unusable(index, cause))?;
        Ok(Self { index: index.into(), catalogue, images })
    }

    /// Gives the world the pictures that it uses and lacks. Returns a line on what they are.
    pub fn add_art(
        mut self,
        source: &mut Source,
        progress: Progress,
        findings: &mut Findings,
    ) -> String {
        let mut catalogue = mem::take(&mut self.catalogue);
        self.add_figures(&mut catalogue, &source.world.definitions, findings);
        catalogue.narrow_to(source);
        let pictures = self.read_images(&catalogue.images(), progress, findings);
        // The client's own indexes have rectangles that stick out of their images.
        catalogue.graphics.retain(|_, entry| {
            let size = pictures.get(&entry.image).and_then(|it| it.size).unwrap_or_default();
            entry.left = Some(((32 - i32::from(entry.width)) / 2) as i16);
            entry.top = Some(32_i16.saturating_sub_unsigned(entry.height));
            entry.width = size.0.saturating_sub(entry.x).min(entry.width.into()) as u16;
            entry.height = size.1.saturating_sub(entry.y).min(entry.height.into()) as u16;
            entry.width > 0 && entry.height > 0
        });
        let used = catalogue.images();
        let pictures = BTreeMap::from_iter(pictures.into_iter().filter(|it| used.contains(&*it.0)));
        let (graphics, images, index) =
            (catalogue.graphics.len(), pictures.len(), self.index.display());
        if images > 0 {
            catalogue.add_to(source, pictures);
        }
        format!("{graphics} graphics in {images} images, by {index}")
    }

    fn add_figures(
        &self,
        catalogue: &mut Catalogue,
        definitions: &Definitions,
        findings: &mut Findings,
    ) {
        use FigurePart::{Body, Head, Helmet, Shield, Weapon};
        let numbers = |all: &BTreeMap<u32, Definition>, key| {
            Vec::from_iter(all.values().map(|it| it.number(key) as u32))
        };
        let (creatures, objects) = (&definitions.creatures, &definitions.objects);
        let bodies =
            [numbers(creatures, "body"), numbers(objects, "numropaje"), PLAYERS_BODIES.into()];
        let heads =
            [numbers(creatures, "head"), (1..=LAST_PLAYERS_HEAD).collect(), vec![GHOSTS_HEAD]];
        for (part, names, wanted) in [
            (Body, "Personajes.ind Personajess.ind Cuerpos.ind", bodies.concat()),
            (Head, "Cabezas.ind Head.ind", heads.concat()),
            (Helmet, "Cascos.ind Helmet.ind", numbers(objects, "anim")),
            (Weapon, "Armas.dat Armas.ind", numbers(objects, "anim")),
            (Shield, "Escudos.dat Escudos.ind", numbers(objects, "anim")),
        ] {
            let paths =
                names.split(' ').map(|name| files::resolve(&self.index.with_file_name(name)));
            let path = paths.min_by_key(|path| !path.is_file()).expect("each part has a name");
            match read_figures(&path, part) {
                Ok(mut figures) => {
                    figures.retain(|number, _| wanted.contains(number));
                    catalogue.figures.insert(part, figures);
                }
                Err(fault) => {
                    findings.general(Topic::Missing, format!("its figures are not drawn: {fault}"))
                }
            }
        }
        raise_helmets(catalogue);
    }

    /// One that is missing or damaged is left out.
    fn read_images(
        &self,
        names: &BTreeSet<&str>,
        progress: Progress,
        findings: &mut Findings,
    ) -> BTreeMap<String, Picture> {
        let (found, missing): (Vec<&str>, Vec<_>) =
            names.iter().partition(|it| self.images.contains_key(**it));
        if let Some(first) = missing.first() {
            let text =
                format!("the client lacks {} images in use, such as number {first}", missing.len());
            findings.general(Topic::Missing, text);
        }
        let read = |name: &&str| {
            let path = &self.images[*name];
            let picture = Picture::read(path)?;
            if picture.size.is_some_and(|(width, height)| width.max(height) > LONGEST_SIDE) {
                let cause = format!("the limit is {LONGEST_SIDE} pixels each way");
                return Err(WorldError::too_large(path, cause));
            }
            Ok((name.to_string(), picture.knocked_out(path, Transparent::Black)?))
        };
        let (mut pictures, threads) =
            (BTreeMap::new(), thread::available_parallelism().map_or(1, usize::from));
        for (batch, done) in found.chunks(IMAGES_AT_ONCE).zip((0..).step_by(IMAGES_AT_ONCE)) {
            progress("image", done, found.len());
            let results: Vec<Result<_>> = thread::scope(|scope| {
                let shares = batch.chunks(batch.len().div_ceil(threads));
                let work =
                    shares.map(|share| scope.spawn(|| Vec::from_iter(share.iter().map(read))));
                let work = Vec::from_iter(work).into_iter();
                work.flat_map(|it| it.join().expect("reading an image does not panic")).collect()
            });
            for result in results {
                pictures
                    .extend(result.map_err(|it| findings.general(Topic::Missing, it.to_string())));
            }
        }
        progress("image", found.len(), found.len());
        pictures
    }
}

fn read_figures(path: &Path, part: FigurePart) -> Result<BTreeMap<u32, Figure>> {
    if files::extension(path) == "ind" {
        let read = index::read_figures(&files::read(path, ORDINARY_MIB)?, part == FigurePart::Body);
        return read.map_err(|fault| WorldError::damaged(path, fault));
    }
    let prefix = if part == FigurePart::Weapon { "arma" } else { "esc" };
    let figure = |section: Definition| {
        let graphics = ["dir1", "dir2", "dir3", "dir4"].map(|key| section.number(key) as u32);
        Figure { graphics, offset: [0; 2] }
    };
    let sections = ini::read_numbered(path, prefix, &mut Findings::default())?;
    Ok(sections.into_iter().map(|(number, section)| (number, figure(section))).collect())
}

/// Where the graphic of a head is as tall as a body, that of a helmet may still be only a helmet.
fn raise_helmets(Catalogue { graphics, figures, .. }: &mut Catalogue) {
    let height = |figure: &Figure| Some(i32::from(graphics.get(&figure.graphics[2])?.height));
    let heads = figures.get(&FigurePart::Head).into_iter().flat_map(BTreeMap::values);
    let head = heads.filter_map(height).next().unwrap_or(0);
    for helmet in figures.entry(FigurePart::Helmet).or_default().values_mut() {
        if head > 2 * HEAD_PIXELS && height(helmet).is_some_and(|own| own < head) {
            helmet.offset[1] = HEAD_PIXELS - head;
        }
    }
}
