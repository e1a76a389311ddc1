//! The static world: its geometry, the map model, and the importers that make one.
//!
//! Of Pampa's crates it depends on `pampa-proto` alone, and it knows of no database or socket.

mod definition;
mod geometry;
mod ids;
mod layout;
mod terrain;
mod tile;
mod world;

pub use definition::{Definition, Definitions};
pub use geometry::{Geometry, GeometryError};
pub use ids::{EntityId, Epoch, GatewayId, RegionId, Sequence, ShardId, SubregionId, Version};
pub use layout::{Cell, Layout};
pub use pampa_proto::client::{Direction, Kind};
pub use terrain::Terrain;
pub use tile::{DIRECTIONS, Tile};
pub use world::{City, Placement, Region, Step, Teleport, World};
