//! How a shard is told that rows have changed behind its back.

use std::fmt;

use pampa_world::{Durable, EntityId, ItemPlace, RegionId, Tile};

use crate::columns::from_columns;

pub(crate) const NOTICE_COLUMNS: &str = "kind, subject, region, x, y";

/// Names what a shard is to read again.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Notice {
    /// A holder's items, and its letters.
    Inventory(EntityId),
    Ground(EntityId, RegionId),
    Tile(Tile, RegionId),
    /// An instance, by its plane and anchor, with all that is in it.
    Instance(u32, RegionId),
}

from_columns! {
    Notice => |row| match row.take::<(u32, u64, RegionId, i32, i32)>()? {
        (0, holder, ..) => Self::Inventory(EntityId(holder)),
        (1, item, region, ..) => Self::Ground(EntityId(item), region),
        (2, plane, region, x, y) => Self::Tile(Tile::new(plane as u32, x, y), region),
        (_, plane, region, ..) => Self::Instance(plane as u32, region),
    };
}

impl Notice {
    /// The items and tiles that a change depends on.
    pub(crate) fn of(change: &Durable) -> Vec<Self> {
        let at = |item, place| match place {
            ItemPlace::Held(holder) => Self::Inventory(holder),
            ItemPlace::Ground(region, _) => Self::Ground(item, region),
        };
        match *change {
            Durable::Create { ref item, ref to, .. } => vec![at(item.id, to.place)],
            Durable::Move { ref part, from, ref to, split, .. } => {
                vec![at(part.id, from), at(part.id, to.place), at(split, to.place)]
            }
            Durable::Destroy { ref part, from } => vec![at(part.id, from)],
            Durable::SetTile { tile, region, .. } => vec![Self::Tile(tile, region)],
            _ => Vec::new(),
        }
    }

    /// Absent for a holder, whose row says where it is.
    pub(crate) fn region(self) -> Option<RegionId> {
        match self {
            Self::Inventory(_) => None,
            Self::Ground(_, region) | Self::Tile(_, region) | Self::Instance(_, region) => {
                Some(region)
            }
        }
    }

    /// Its row, for `VALUES`.
    pub(crate) fn values(&self) -> impl fmt::Display + use<> {
        match self {
            Self::Inventory(holder) => format!("(0,{},0,0,0)", holder.0 as i64),
            Self::Ground(item, region) => format!("(1,{},{region},0,0)", item.0 as i64),
            Self::Tile(Tile { plane, x, y }, region) => format!("(2,{plane},{region},{x},{y})"),
            Self::Instance(plane, region) => format!("(3,{plane},{region},0,0)"),
        }
    }
}

/// The statement that writes notices, whose `rows` are a `VALUES` or a `SELECT`.
///
/// It updates one that exists, and does not skip it, so that it waits for an owner that is clearing it.
pub(crate) fn insert_notices(rows: &str) -> String {
    format!(
        "INSERT INTO notices ({NOTICE_COLUMNS}) {rows}
         ON CONFLICT ({NOTICE_COLUMNS}) DO UPDATE SET region = excluded.region"
    )
}
