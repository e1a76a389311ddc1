//! Tiled's shapes, and the tiles that they cover or part.

use std::f64::consts::TAU;

use tiled::{ObjectData, ObjectShape};

use super::properties::Effect;
use pampa_world::{Area, Direction, Terrain, Tile};

/// East and south.
pub type Point = [f64; 2];
/// Some tiles, and what is done to them.
pub type Patch = (Area, Effect);

/// In tiles: beyond any map, and small enough to add to without overflow.
const FAR: f64 = (1 << 25) as f64;
/// In tiles. A middle that lies on an outline is inside it.
const HAIR: f64 = 1e-4;
const CORNERS_OF_A_CURVE: u32 = 128;

#[derive(Clone)]
pub struct Shape {
    points: Vec<Point>,
    /// Or else it is a line.
    is_closed: bool,
}

impl Shape {
    /// In the pixels of the map or tile that has the object.
    pub fn of(object: &ObjectData) -> Self {
        let listed =
            |points: &[(f32, f32)]| points.iter().map(|&(x, y)| [x, y].map(f64::from)).collect();
        let shape = match object.shape {
            ObjectShape::Rect { width, height } | ObjectShape::Text { width, height, .. } => {
                Self::unit().map(|[x, y]| [x * f64::from(width), y * f64::from(height)])
            }
            ObjectShape::Ellipse { width, height } => {
                Self::rounded([width, height], [width, height])
            }
            ObjectShape::Capsule { width, height } => {
                Self::rounded([width, height], [width.min(height); 2])
            }
            ObjectShape::Polygon { ref points } => Self { points: listed(points), is_closed: true },
            ObjectShape::Polyline { ref points } => {
                Self { points: listed(points), is_closed: false }
            }
            ObjectShape::Point(..) => Self { points: vec![[0.0; 2]], is_closed: true },
        };
        shape
            .map(|point| turned(point, object.rotation.into(), [object.x, object.y].map(f64::from)))
    }

    /// The square from 0 to 1.
    pub fn unit() -> Self {
        Self { points: vec![[0.0, 0.0], [1.0, 0.0], [1.0, 1.0], [0.0, 1.0]], is_closed: true }
    }

    /// A rectangle of `size`, whose corners are the quarters of an ellipse of size `curve`.
    fn rounded(size: [f32; 2], curve: [f32; 2]) -> Self {
        let corner = |index: u32| {
            let (sine, cosine) =
                (TAU * (f64::from(index) + 0.5) / f64::from(CORNERS_OF_A_CURVE)).sin_cos();
            [(0, cosine), (1, sine)].map(|(axis, along)| {
                let (size, curve) = (f64::from(size[axis]), f64::from(curve[axis]));
                (size + (size - curve) * along.signum() + curve * along) / 2.0
            })
        };
        Self { points: (0..CORNERS_OF_A_CURVE).map(corner).collect(), is_closed: true }
    }

    pub fn map(mut self, change: impl Fn(Point) -> Point) -> Self {
        self.points.iter_mut().for_each(|point| *point = change(*point));
        self
    }

    /// Its top left corner, and its bottom right one.
    pub fn corners(&self) -> [Point; 2] {
        let extreme = |pick: fn(f64, f64) -> f64| {
            [0, 1].map(|axis| self.points.iter().map(|it| it[axis]).reduce(pick).unwrap_or(0.0))
        };
        [extreme(f64::min), extreme(f64::max)]
    }

    /// The rest is for a shape whose points are in tiles.
    ///
    /// The tiles of the rectangle round it. There is at least one.
    pub fn bounds(&self) -> Area {
        let [from, to] = self.corners();
        let [(x, columns), (y, rows)] = [0, 1].map(|axis| span(from[axis], to[axis]));
        Area::new(Tile::new(0, x, y), columns, rows)
    }

    /// Whether it is a point or an upright rectangle.
    pub fn fills_bounds(&self) -> bool {
        let [[left, top], [right, bottom]] = self.corners();
        let twice: f64 = self.edges().map(|(a, b)| (a[0] - b[0]) * (a[1] + b[1] - 2.0 * top)).sum();
        self.is_closed && (twice.abs() / 2.0 - (right - left) * (bottom - top)).abs() < HAIR
    }

    /// Also true of a rectangle that has length and no breadth.
    pub fn is_line(&self) -> bool {
        let [from, to] = self.corners();
        !self.is_closed || (to[0] - from[0] < HAIR) != (to[1] - from[1] < HAIR)
    }

    /// The tiles `within` an area whose middles it covers.
    pub fn areas(&self, within: Area) -> Vec<Area> {
        let Some(rows) = self.bounds().grown(1).overlap(within).filter(|_| !self.is_line()) else {
            return Vec::new();
        };
        let mut areas: Vec<Area> = Vec::new();
        for y in rows.corner.y..=rows.last().y {
            let mut runs = Vec::new();
            for line in [f64::from(y) + 0.5 - HAIR / 2.0, f64::from(y) + 0.5 + HAIR / 2.0] {
                for pair in self.crossings(1, line).chunks_exact(2) {
                    runs.push([first_after(pair[0] - HAIR), first_after(pair[1] + HAIR)]);
                }
            }
            runs.sort_unstable();
            runs.dedup_by(|next, run| {
                next[0] <= run[1] && {
                    run[1] = run[1].max(next[1]);
                    true
                }
            });
            let rows =
                runs.into_iter().map(|[from, to]| Area::new(Tile::new(0, from, y), to - from, 1));
            for row in rows.filter_map(|row| row.overlap(within)) {
                match areas.last_mut() {
                    Some(above)
                        if above.edge(Direction::South).corner.offset(0, 1) == row.corner
                            && above.width == row.width =>
                    {
                        above.height += 1
                    }
                    _ => areas.push(row),
                }
            }
        }
        areas
    }

    /// What it does `within` an area. A line that is a wall stops each step across it.
    pub fn patches(&self, effect: Effect, within: Area) -> Vec<Patch> {
        if !self.is_line() {
            return self.areas(within).into_iter().map(|area| (area, effect)).collect();
        }
        let near = self.bounds().grown(1).overlap(within).filter(|_| effect.set.is_wall());
        let mut patches = Vec::new();
        let mut close = |tile: Tile, heading| {
            let effect = Effect { set: Terrain::closed(heading), ..Effect::default() };
            patches.push((Area::new(tile, 1, 1), effect));
        };
        for y in near.iter().flat_map(|near| near.corner.y..=near.last().y) {
            for x in self.crossings(1, f64::from(y) + 0.5).into_iter().map(first_after) {
                close(Tile::new(0, x, y), Direction::East);
                close(Tile::new(0, x - 1, y), Direction::West);
            }
        }
        for x in near.iter().flat_map(|near| near.corner.x..=near.last().x) {
            for y in self.crossings(0, f64::from(x) + 0.5).into_iter().map(first_after) {
                close(Tile::new(0, x, y), Direction::South);
                close(Tile::new(0, x, y - 1), Direction::North);
            }
        }
        patches
    }

    /// Where its outline crosses the line on which `axis` is `at`, in order.
    fn crossings(&self, axis: usize, at: f64) -> Vec<f64> {
        let (across, other) =
            (self.edges().filter(|(a, b)| (a[axis] <= at) != (b[axis] <= at)), 1 - axis);
        let mut found =
            Vec::from_iter(across.map(|(a, b)| {
                a[other] + (b[other] - a[other]) * (at - a[axis]) / (b[axis] - a[axis])
            }));
        found.sort_by(f64::total_cmp);
        found
    }

    fn edges(&self) -> impl Iterator<Item = (Point, Point)> {
        let ends = self.points.iter().skip(1).chain(self.points.first().filter(|_| self.is_closed));
        self.points.iter().copied().zip(ends.copied())
    }
}

/// `point`, turned clockwise about 0, and then moved to lie about `origin`.
pub fn turned([x, y]: Point, degrees: f64, origin: Point) -> Point {
    let (sine, cosine) = degrees.to_radians().sin_cos();
    // Or a quarter turn would leave an edge a little to one side of a tile's middle.
    let [sine, cosine] =
        [sine, cosine].map(|it| if degrees % 90.0 == 0.0 { it.round() } else { it });
    [origin[0] + x * cosine - y * sine, origin[1] + x * sine + y * cosine]
}

/// The first tile whose middle is not before `at`.
fn first_after(at: f64) -> i32 {
    (at.clamp(-FAR, FAR) - 0.5).ceil() as i32
}

/// The first and the number of the tiles whose middles lie in a span, or else the tile that holds
/// the span's own middle.
fn span(from: f64, to: f64) -> (i32, i32) {
    match (first_after(from), first_after(to)) {
        (first, end) if end > first => (first, end - first),
        _ => (((from + to) / 2.0).clamp(-FAR, FAR).floor() as i32, 1),
    }
}
