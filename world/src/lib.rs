//! The static world: its geometry, the map model, and the importers that make one.
//!
//! Of Pampa's crates it depends on `pampa-proto` alone, and it knows of no database or socket.

mod area;
mod art;
mod definition;
mod generator;
mod geometry;
mod ids;
mod layout;
mod packed;
mod reach;
mod source;
mod terrain;
mod tile;
mod world;

pub use area::{Area, OldName, SourceMap, Zone};
pub use art::{Atlas, FLIPS, Graphic, LayerKey, RegionArt};
pub use definition::{Definition, Definitions};
pub use generator::generate;
pub use geometry::{Geometry, GeometryError};
pub use ids::{EntityId, Epoch, GatewayId, RegionId, Sequence, ShardId, SubregionId, Version};
pub use layout::{Cell, Layout};
pub use packed::{Outline, Packed, PackedRegion, WorldFile};
pub use pampa_proto::client::{Direction, Kind};
pub use pampa_proto::region::{Feature, Ground, Level};
pub use source::Source;
pub use terrain::Terrain;
pub use tile::{DIRECTIONS, Tile};
pub use world::{City, Placement, Region, Step, Teleport, World};
