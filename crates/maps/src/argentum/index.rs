//! The client's `.ind` files, which say where each graphic is, and which graphics make a figure.

use std::{cmp::Reverse, collections::BTreeMap};

use bytes::Buf;

use super::map::{Fault, graphic, positive, take};
use crate::atlas::{ARGENTUM_TILE, Catalogue, Entry};
use pampa_world::Figure;

const BANNER: usize = 263;
/// For an animation whose time is no time.
const USUAL_FRAME_MS: f32 = 100.0;

/// How `Graficos.ind` is written, after the banner that some forks begin it with.
#[derive(Clone, Copy, PartialEq)]
enum Records {
    Usual,
    /// With a rectangle's size before its place, as in Imperium Clásico.
    SizeFirst,
    /// With numbers of 16 bits, as before 0.12.1.
    Narrow,
}

/// `Graficos.ind`, in the layout that gives the most pictures. Each image is called by its number.
pub fn read_graphics(bytes: &[u8]) -> Result<Catalogue, Fault> {
    let layouts = [Records::Usual, Records::SizeFirst, Records::Narrow];
    let read = layouts.into_iter().flat_map(|it| [0, BANNER].map(|at| read_as(it, at, bytes)));
    let pictures =
        |it: &Catalogue| it.graphics.values().filter(|it| it.width.min(it.height) > 0).count();
    let best = read.min_by_key(|read| Reverse(read.as_ref().map_or(0, pictures)));
    best.expect("there are layouts")
}

fn read_as(records: Records, banner: usize, mut bytes: &[u8]) -> Result<Catalogue, Fault> {
    let (bytes, mut all) = (&mut bytes, Catalogue { tile_size: ARGENTUM_TILE, ..<_>::default() });
    let is_wide = records != Records::Narrow;
    take(bytes, banner + if is_wide { 8 } else { 10 })?;
    while !bytes.is_empty() {
        // Some tools write a bare 0 for a gap, or at the end.
        let number @ 1.. = graphic(bytes, is_wide)? else { continue };
        match bytes.try_get_i16_le()? {
            1 => {
                let image = graphic(bytes, is_wide)?.to_string();
                let mut sides =
                    [positive(bytes)?, positive(bytes)?, positive(bytes)?, positive(bytes)?];
                sides.rotate_left(if records == Records::SizeFirst { 2 } else { 0 });
                let [x, y, width, height] = sides;
                let (x, y) = (x.into(), y.into());
                all.graphics.insert(number, Entry { image, x, y, width, height, ..<_>::default() });
            }
            count @ 2.. => {
                let frames = (0..count).map(|_| graphic(bytes, is_wide));
                let frames: Vec<u32> = frames.collect::<Result<_, _>>()?;
                // The older speed counts the client's frames, and no time.
                let whole =
                    if is_wide { bytes.try_get_f32_le()? } else { take(bytes, 2).map(|_| 0.0)? };
                let each = whole / f32::from(count);
                let each = if (1.0..60_000.0).contains(&each) { each } else { USUAL_FRAME_MS };
                let frames = frames.into_iter().map(|frame| [frame, each.round() as u32]);
                all.animations.insert(number, frames.collect());
            }
            count => return Err(Fault::Count(count.into())),
        }
    }
    // So that a client that does not animate has something to draw.
    for (&number, frames) in &all.animations {
        let first = all.graphics.get(&frames[0][0]).cloned();
        all.graphics.extend(first.map(|entry| (number, entry)));
    }
    Ok(all)
}

/// `Personajes.ind`, which `has_offsets`, or the index of another part.
pub fn read_figures(mut bytes: &[u8], has_offsets: bool) -> Result<BTreeMap<u32, Figure>, Fault> {
    let bytes = &mut bytes;
    take(bytes, BANNER)?;
    let count = bytes.try_get_u16_le()?;
    let fills = |width: usize| {
        bytes.len() >= usize::from(count) * (4 * width + 4 * usize::from(has_offsets))
    };
    // Later forks have graphics of 32 bits.
    let Some(width) = [4, 2].into_iter().find(|&width| fills(width)) else {
        return Err(Fault::Count(count.into()));
    };
    let mut figure = |number: u16| {
        let mut figure = Figure { graphics: [0; 4], offset: [0; 2] };
        for facing in &mut figure.graphics {
            *facing = graphic(bytes, width == 4)?;
        }
        for pixels in figure.offset.iter_mut().filter(|_| has_offsets) {
            *pixels = bytes.try_get_i16_le()?.into();
        }
        Ok((number.into(), figure))
    };
    (1..=count).map(&mut figure).collect()
}
