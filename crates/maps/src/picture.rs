//! Reading the images that an atlas, a tileset or Argentum's client has.

use std::{io::Cursor, path::Path};

use image::{ImageFormat, ImageReader, Limits};

use crate::{
    Result, WorldError,
    files::{self, ORDINARY_MIB},
};
use pampa_world::Atlas;

/// Of an image that is decoded here.
const MOST_BYTES_OF_PIXELS: u64 = 256 << 20;

/// An image file that browsers can show.
pub(crate) struct Picture {
    body: Vec<u8>,
    format: ImageFormat,
    /// Known for PNG and BMP only.
    pub size: Option<(u32, u32)>,
}

/// The colour that stands for no colour.
#[derive(Clone, Copy)]
pub(crate) enum Transparent {
    Colour([u8; 3]),
    /// Unless the image has transparent pixels of its own.
    Black,
}

impl Picture {
    /// Whatever this accepts is served to the public, so it must really be an image.
    pub fn read(path: &Path) -> Result<Self> {
        use ImageFormat::{Bmp, Gif, Jpeg, Png, WebP};
        let body = files::read(path, ORDINARY_MIB)?;
        let Ok(format @ (Png | Jpeg | Gif | WebP | Bmp)) = image::guess_format(&body) else {
            return Err(WorldError::damaged(path, "it is not a PNG, JPEG, GIF, WebP or BMP image"));
        };
        let size = [Png, Bmp].contains(&format).then(|| reader(&body, format).into_dimensions());
        let size = size.transpose().map_err(|cause| WorldError::damaged(path, cause))?;
        Ok(Self { body, format, size })
    }

    /// The same as a PNG, in which a colour has become transparent. It must have a `size`.
    pub fn knocked_out(self, path: &Path, transparent: Transparent) -> Result<Self> {
        let damaged = |cause| WorldError::damaged(path, cause);
        let mut image = reader(&self.body, self.format).decode().map_err(damaged)?.into_rgba8();
        let colour = match transparent {
            Transparent::Colour(colour) => colour,
            Transparent::Black if image.pixels().all(|pixel| pixel.0[3] == u8::MAX) => [0; 3],
            Transparent::Black => return Ok(self),
        };
        image.pixels_mut().filter(|pixel| pixel.0[..3] == colour).for_each(|pixel| pixel.0[3] = 0);
        let mut body = Vec::new();
        image.write_to(&mut Cursor::new(&mut body), ImageFormat::Png).map_err(damaged)?;
        Ok(Self { body, format: ImageFormat::Png, ..self })
    }

    /// Returns its name in the atlas.
    pub fn add_to(self, atlas: &mut Atlas) -> String {
        atlas.add_image(self.body, self.format.extensions_str()[0])
    }
}

fn reader(body: &[u8], format: ImageFormat) -> ImageReader<Cursor<&[u8]>> {
    let (mut reader, mut limits) =
        (ImageReader::with_format(Cursor::new(body), format), Limits::default());
    limits.max_alloc = Some(MOST_BYTES_OF_PIXELS);
    reader.limits(limits);
    reader
}
