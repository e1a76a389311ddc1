//! The static world: its geometry, the map model, and the importers that make one.
//!
//! Of Pampa's crates it depends on `pampa-proto` alone, and it knows of no database or socket.

mod area;
mod argentum;
mod art;
mod atlas;
mod check;
mod definition;
mod error;
mod files;
mod finding;
mod generator;
mod geometry;
mod ids;
mod import;
mod layout;
mod packed;
mod public;
mod reach;
mod render;
mod settle;
mod source;
mod terrain;
mod tile;
mod tiled;
mod world;

pub use self::tiled::export;
pub use area::{Area, OldName, SourceMap, Zone};
pub use art::{Atlas, FLIPS, Graphic, LayerKey, RegionArt};
pub use check::check;
pub use definition::{Definition, Definitions};
pub use error::WorldError;
pub use finding::{Finding, Topic};
pub use generator::generate;
pub use geometry::{Geometry, GeometryError};
pub use ids::{EntityId, Epoch, GatewayId, RegionId, Sequence, ShardId, SubregionId, Version};
pub use import::{Counts, Import, ImportSettings, MOST_REGIONS, Progress, import};
pub use layout::{Cell, Layout};
pub use packed::{Outline, Packed, PackedRegion, WorldFile};
pub use pampa_proto::client::{Direction, Kind};
pub use pampa_proto::region::{Feature, Ground, Level};
pub use public::PublicKeys;
pub use render::render;
pub use source::Source;
pub use terrain::Terrain;
pub use tile::{DIRECTIONS, Tile};
pub use world::{City, Placement, Region, Step, Teleport, World};
