//! The foundation: geometry, ids, the map model and entities.
//!
//! ```
//! use pampa_world::{Direction, Geometry, Step, Terrain, Tile, World};
//!
//! let (mut world, here) = (World::flat(Geometry::default(), 2, 2), Tile::new(0, 5, 5));
//! world.set_terrain(here.toward(Direction::North), Terrain::WALL);
//! assert_eq!(world.step(here, Direction::North), Step::Blocked);
//! assert_eq!(world.step(here, Direction::East), Step::Walk(Tile::new(0, 6, 5)));
//! ```
//!
//! Of Pampa's crates it depends on `pampa-proto` alone. It uses no database or socket.

mod area;
mod art;
mod definition;
mod durable;
mod entity;
mod file;
mod finding;
mod fit;
mod geometry;
mod ids;
mod item;
mod layout;
mod live_tile;
mod pace;
mod packed;
mod public;
mod release;
mod source;
mod tags;
mod terrain;
mod tile;
mod way;
mod world;

pub use area::{Area, OldName, SourceMap, Zone};
pub use art::{Atlas, FLIPS, Figure, FigurePart, Figures, Graphic, LayerKey, RegionArt};
pub use definition::{Definition, Definitions, OBJECT_TYPES};
pub use durable::{
    Alteration, Destination, Durable, Instance, ItemPlace, Letter, Position, Row, StoredTile,
    Target, WorldRecord,
};
pub use entity::EntityInfo;
pub use file::{WorldFile, digest};
pub use finding::{Finding, Topic};
pub use geometry::{Cell, Geometry, GeometryError};
pub use ids::{
    EntityId, Epoch, GatewayId, RegionId, Sequence, ShardId, SubregionId, Version, hash_name,
};
pub use item::{Inventory, Item, expiry_ms, has_expired};
pub use layout::Layout;
pub use live_tile::LiveTile;
pub use pace::{Pace, Rate};
pub use packed::{Outline, Packed, PackedRegion};
pub use pampa_proto::client::{Direction, Kind};
pub use pampa_proto::region::{Feature, Ground, Level};
pub use public::PublicKeys;
pub use release::Release;
pub use source::{DOOR, Source};
pub use tags::Tags;
pub use terrain::Terrain;
pub use tile::{ACTORS_PLANE, Tile};
pub use way::{DIRECTIONS, WAYS, Way, opposite};
pub use world::{City, Placement, Region, Step, Teleport, World};
