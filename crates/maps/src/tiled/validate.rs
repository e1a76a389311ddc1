//! Validates each file before the `tiled` crate reads it.
//!
//! The crate trusts the sizes that a file states, and insists on attributes that the editor does
//! without. So each file is checked against the limits here, and rewritten as the crate wants it.
//!
//! The crate's own XML parser takes quadratic time over an element's attributes
//! (RUSTSEC-2026-0194). It gets only elements that were counted here, and text.

use std::{
    borrow::Cow,
    cmp::Ordering,
    error::Error,
    io::{self, Cursor, Read},
    path::{Path, PathBuf},
};

use base64::{Engine, prelude::BASE64_STANDARD};
use quick_xml::{
    Reader, Writer, XmlVersion,
    escape::unescape,
    events::{BytesStart, BytesText, Event},
};
use tiled::{DefaultResourceCache, Loader, Map};

use super::json;
use crate::{Result, WorldError, fence::Fence, files};

pub const FILE_MIB: u64 = 256;
/// Less, as a tile of two bytes takes 32 while it is read.
pub const JSON_MIB: u64 = 64;
pub const MOST_TILES_IN_MAP: u64 = 1 << 25;
const MOST_TILES_IN_LAYERS: u64 = 1 << 27;
const DEEPEST: usize = 64;
const MOST_ATTRIBUTES: usize = 64;
const MOST_POINTS: usize = 10_000;

/// The editor has this one inside it, for the rules of automapping.
const BUILT_IN_TILESET: &str = r#"<tileset name="automap" tilewidth="32" tileheight="32" tilecount="0" columns="0"></tileset>"#;
/// Attributes that the crate refuses if they are empty.
const OPTIONAL: [&str; 5] = ["compression", "backgroundcolor", "tintcolor", "color", "trans"];

type Fault = Box<dyn Error>;

pub struct ValidatingReader {
    fence: Fence,
    /// The map being read.
    map: PathBuf,
    last_opened: PathBuf,
}

impl ValidatingReader {
    pub fn new(fence: &Fence) -> Self {
        Self { fence: fence.clone(), map: PathBuf::new(), last_opened: PathBuf::new() }
    }
}

/// Reads a map. A fault in one of its tilesets is told under the tileset's name.
pub fn load(
    loader: &mut Loader<DefaultResourceCache, ValidatingReader>,
    path: &Path,
) -> Result<Map> {
    let blame = |path: &Path, error| match error {
        tiled::Error::ResourceLoadingError { path, err } => match err.downcast() {
            Ok(ours) => *ours,
            Err(other) => WorldError::damaged(&path, other),
        },
        other => WorldError::damaged(path, other),
    };
    loader.reader_mut().map = path.into();
    let map = loader.load_tmx_map(path).map_err(|error| {
        let last = Some(loader.reader().last_opened.clone())
            .filter(|file| ["tsx", "tsj"].contains(&files::extension(file).as_str()));
        let in_tileset =
            last.and_then(|file| Some(blame(&file, loader.load_tsx_tileset(&file).err()?)));
        in_tileset.unwrap_or_else(|| blame(path, error))
    })?;
    for set in map.tilesets() {
        let own = set.tiles().filter_map(|(_, tile)| tile.image.clone());
        let mut images = set.image.clone().into_iter().chain(own);
        images.try_for_each(|image| loader.reader().fence.check(&image.source, &set.source))?;
    }
    Ok(map)
}

impl tiled::ResourceReader for ValidatingReader {
    type Resource = Cursor<Vec<u8>>;
    type Error = WorldError;

    fn read_from(&mut self, path: &Path) -> Result<Self::Resource> {
        self.last_opened = path.into();
        if path.ends_with(":/automap-tiles.tsx") {
            return Ok(Cursor::new(BUILT_IN_TILESET.into()));
        }
        self.fence.check(path, &self.map)?;
        let (is_map, path) = (path == self.map, &files::resolve(path));
        let is_json = ["json", "tmj", "tsj", "tj"].contains(&files::extension(path).as_str());
        let mut text = files::read_text(path, if is_json { JSON_MIB } else { FILE_MIB })?;
        if is_json {
            text = json::to_xml(
                &serde_json::from_str(&text).map_err(|it| WorldError::damaged(path, it))?,
            );
        }
        let mut reader = Reader::from_str(&text);
        reader.config_mut().expand_empty_elements = true;
        reader.config_mut().allow_dangling_amp = true;
        let mut validator =
            Validator { path, is_map, open: Vec::new(), tiles: 0, layer: Layer::default() };
        match validator.rewrite(&mut reader).map_err(|fault| fault.downcast::<WorldError>()) {
            Ok(rewritten) => Ok(Cursor::new(rewritten)),
            Err(Ok(error)) => Err(*error),
            Err(Err(fault)) if is_json => Err(WorldError::damaged(path, fault)),
            Err(Err(fault)) => {
                let line = files::line_at(&text, reader.buffer_position() as usize);
                Err(WorldError::damaged(path, format!("line {line}: {fault}")))
            }
        }
    }
}

struct Validator<'a> {
    path: &'a Path,
    is_map: bool,
    /// The elements that have begun and not ended.
    open: Vec<String>,
    /// In all layers so far.
    tiles: u64,
    layer: Layer,
}

/// The tile layer being read.
#[derive(Default)]
struct Layer {
    infinite: bool,
    name: String,
    encoding: String,
    compression: String,
    /// The size of the layer, or of its chunk being read.
    tiles: u64,
    data: String,
    has_data: bool,
}

impl Validator<'_> {
    fn rewrite(&mut self, reader: &mut Reader<&[u8]>) -> Result<Vec<u8>, Fault> {
        let mut writer = Writer::new(Vec::new());
        loop {
            let in_data = self.open.iter().any(|name| name == "data");
            let in_layer = in_data && self.open.iter().any(|name| name == "layer");
            match reader.read_event()? {
                Event::Start(element) if element.attributes().nth(MOST_ATTRIBUTES).is_some() => {
                    return Err(format!("an element has over {MOST_ATTRIBUTES} attributes").into());
                }
                // The oldest encoding has an element for each tile. The crate gets it as CSV.
                Event::Start(tile) if in_layer && tile.name().as_ref() == "tile" => {
                    let gid = attribute(&tile, "gid")?.unwrap_or("0".into());
                    self.layer
                        .data
                        .extend([if self.layer.data.is_empty() { "" } else { "," }, &gid]);
                    reader.read_to_end(tile.name())?;
                }
                // The crate would take a separate end tag for the end of the map.
                Event::Start(tileset)
                    if tileset.name().as_ref() == "tileset"
                        && attribute(&tileset, "source")?.is_some() =>
                {
                    reader.read_to_end(tileset.name())?;
                    writer.write_event(Event::Empty(tileset))?;
                }
                // They are for painting, and the crate refuses those of Tiled before 1.5.
                Event::Start(sets) if sets.name().as_ref() == "wangsets" => {
                    reader.read_to_end(sets.name())?;
                }
                Event::Start(element) => writer.write_event(Event::Start(self.start(&element)?))?,
                Event::Text(text) if in_layer => self.layer.data.extend(text.split_whitespace()),
                Event::CData(text) if in_layer => self.layer.data.extend(text.split_whitespace()),
                Event::GeneralRef(name) if in_layer => {
                    self.layer.data.extend(unescape(&format!("&{};", &*name))?.split_whitespace())
                }
                Event::End(end) => {
                    let name = self.open.pop().unwrap_or_default();
                    if in_layer && name == if self.layer.infinite { "chunk" } else { "data" } {
                        self.layer.check_data()?;
                        writer.write_event(Event::Text(BytesText::new(&self.layer.data)))?;
                    } else if name == "layer" && !self.layer.has_data {
                        return Err(format!("the layer {:?} has no data", self.layer.name).into());
                    }
                    writer.write_event(Event::End(end))?;
                }
                Event::Eof if self.open.is_empty() => return Ok(writer.into_inner()),
                Event::Eof => {
                    return Err(format!("it ends inside <{}>", self.open.join("><")).into());
                }
                // Two parsers may differ on where these end.
                Event::Decl(_) | Event::Comment(_) | Event::DocType(_) | Event::PI(_) => {}
                other => writer.write_event(other)?,
            }
        }
    }

    fn start(&mut self, element: &BytesStart) -> Result<BytesStart<'static>, Fault> {
        let name = element.name().0.to_owned();
        let text = |key| attribute(element, key).map(Option::unwrap_or_default);
        let in_map = self.open.first().is_some_and(|root| root == "map");
        let (class, mut changes) = (text("class")?, Vec::<(&str, &str)>::new());
        match name.as_str() {
            "map" => {
                let orientation = text("orientation")?;
                if !["orthogonal", ""].contains(&&*orientation) {
                    let cause =
                        format!("{orientation} maps are not supported, only orthogonal ones");
                    return Err(WorldError::unusable(self.path, cause).into());
                }
                self.layer.infinite = text("infinite")? == "1";
                if !self.layer.infinite {
                    self.size(element)?;
                }
                changes.extend([("version", "1.0"), ("orientation", "orthogonal")]);
            }
            "tileset" | "template" if self.open.is_empty() && self.is_map => {
                return Err(WorldError::unusable(
                    self.path,
                    format!("it is not a map, but perhaps a {name}"),
                )
                .into());
            }
            // The editor works both out from the image, and so does the importer.
            "tileset" => changes.extend([("tilecount", "0"), ("columns", "0")]),
            "image" if text("width")?.is_empty() => {
                changes.extend([("width", "0"), ("height", "0")])
            }
            "property" if is_kept_as_text(&text("type")?, &text("value")?) => {
                changes.push(("type", "string"))
            }
            "polygon" | "polyline" if text("points")?.is_empty() => changes.push(("points", "0,0")),
            // From anywhere but a map, a template could lead back to itself.
            "object" if !in_map && !text("template")?.is_empty() => {
                let cause = "templates are supported only in maps";
                return Err(WorldError::unusable(self.path, cause).into());
            }
            // The crate prefers a `type` that is empty or a template's.
            "object" | "tile" if !class.is_empty() && text("type")?.is_empty() => {
                changes.push(("type", &class))
            }
            "polygon" | "polyline" if text("points")?.split(' ').nth(MOST_POINTS).is_some() => {
                return Err(format!("a shape has over {MOST_POINTS} points").into());
            }
            "layer" => {
                let (infinite, name) = (self.layer.infinite, text("name")?.into());
                self.layer = Layer { infinite, name, ..Layer::default() };
                if !infinite {
                    self.expect(element)?;
                }
            }
            "chunk" => {
                self.expect(element)?;
                let far = |at: &str| at.parse::<i32>().is_ok_and(|at| at.unsigned_abs() > 1 << 24);
                if far(&text("x")?) || far(&text("y")?) {
                    return Err("a chunk lies absurdly far from the origin".into());
                }
            }
            "data" => {
                self.layer.has_data = true;
                self.layer.compression = text("compression")?.into();
                self.layer.encoding = text("encoding")?.into();
                if self.layer.encoding.is_empty() {
                    changes.push(("encoding", "csv"));
                }
            }
            _ => {}
        }
        if self.open.len() == DEEPEST {
            return Err(format!("its elements nest more than {DEEPEST} deep").into());
        }
        let mut rewritten = BytesStart::new(name.clone());
        for kept in element.attributes() {
            let kept = kept?;
            let key = kept.key.0;
            let blank = kept.value.is_empty() && OPTIONAL.contains(&key);
            if !blank && changes.iter().all(|(changed, _)| *changed != key) {
                rewritten.push_attribute((key, unescape(&kept.value)?));
            }
        }
        rewritten.extend_attributes(changes);
        self.open.push(name);
        Ok(rewritten)
    }

    /// Gets ready for the data of a layer or chunk.
    fn expect(&mut self, element: &BytesStart) -> Result<(), Fault> {
        self.layer.data.clear();
        self.layer.tiles = self.size(element)?;
        self.tiles += self.layer.tiles;
        if self.tiles > MOST_TILES_IN_LAYERS {
            let cause =
                format!("its layers together pass the limit of {MOST_TILES_IN_LAYERS} tiles");
            return Err(WorldError::too_large(self.path, cause).into());
        }
        Ok(())
    }

    fn size(&self, element: &BytesStart) -> Result<u64, Fault> {
        let side = |key| -> Result<u64, Fault> {
            let text = attribute(element, key)?.unwrap_or_default();
            let side = text.parse().ok().filter(|&side| side > 0);
            side.ok_or_else(|| format!("the {key} {text:?} is not a positive number").into())
        };
        let (width, height) = (side("width")?, side("height")?);
        if width.saturating_mul(height) > MOST_TILES_IN_MAP {
            let cause = format!("{width}x{height} tiles is over the limit of {MOST_TILES_IN_MAP}");
            return Err(WorldError::too_large(self.path, cause).into());
        }
        Ok(width * height)
    }
}

impl Layer {
    /// Fails unless the data holds just the tiles that it should, unpacking no more than those.
    fn check_data(&self) -> Result<(), Fault> {
        let found = if self.encoding == "base64" {
            let packed = BASE64_STANDARD.decode(&self.data)?;
            let bytes: Box<dyn Read> = match self.compression.as_str() {
                "zlib" => Box::new(flate2::bufread::ZlibDecoder::new(&packed[..])),
                "gzip" => Box::new(flate2::bufread::GzDecoder::new(&packed[..])),
                "zstd" => Box::new(zstd::Decoder::with_buffer(&packed[..])?),
                _ => Box::new(&packed[..]),
            };
            io::copy(&mut bytes.take(4 * (self.tiles + 1)), &mut io::sink())? / 4
        } else {
            self.data.split_terminator(',').count() as u64
        };
        let Self { name, tiles, .. } = self;
        let fault = match found.cmp(tiles) {
            Ordering::Equal => return Ok(()),
            Ordering::Less => format!("{found} of its {tiles} tiles"),
            Ordering::Greater => format!("more than its {tiles} tiles"),
        };
        Err(format!("the layer {name:?} has {fault}").into())
    }
}

/// The crate refuses a value that is not of its type, and most colours.
fn is_kept_as_text(kind: &str, value: &str) -> bool {
    match kind {
        "int" | "object" => value.parse::<i32>().is_err(),
        "float" => value.parse::<f32>().is_err(),
        _ => kind == "color",
    }
}

fn attribute<'a>(element: &'a BytesStart, key: &str) -> Result<Option<Cow<'a, str>>, Fault> {
    let found = element.try_get_attribute(key)?;
    Ok(found.map(|found| found.normalized_value(XmlVersion::Implicit1_0)).transpose()?)
}
