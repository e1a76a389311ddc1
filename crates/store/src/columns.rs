//! How values go into a statement's parameters, and come out of its rows.
//!
//! Every number, id and flag is kept in a signed 64-bit column.

use std::time::Duration;

use bytes::Bytes;
use pampa_proto::shard::Bounce;
use pampa_world::{
    Direction, EntityId, Epoch, Feature, Ground, Instance, Item, ItemPlace, Kind, Letter, LiveTile,
    Placement, Position, RegionId, Row, ShardId, StoredTile, Terrain, Tile, Version, WorldRecord,
};
use sqlx::{
    Arguments, Row as _, ValueRef,
    any::{AnyArguments, AnyRow},
    error::BoxDynError,
};

use crate::StoreError;

/// The values of `$1`, `$2` and so on.
pub(crate) type Parameters<'a> = &'a [&'a dyn Parameter];

pub(crate) trait Parameter: Sync {
    fn add_to(&self, arguments: &mut AnyArguments) -> Result<(), BoxDynError>;
}

macro_rules! parameters {
    ($($($type:ty),+ => |$it:ident| $value:expr;)*) => {$($(
        impl Parameter for $type {
            fn add_to(&self, arguments: &mut AnyArguments) -> Result<(), BoxDynError> {
                let $it = self;
                arguments.add($value)
            }
        }
    )+)*};
}

parameters! {
    i64, &str, Option<&str>, &[u8] => |it| *it;
    String, Vec<u8> => |it| it;
    u32, u64, usize, bool, Kind => |it| *it as i64;
    EntityId, ShardId => |it| it.0 as i64;
}

/// Reads a row from left to right.
pub(crate) struct Columns<'a> {
    row: &'a AnyRow,
    next: usize,
}

/// A value that is held in one column, or in several side by side.
pub(crate) trait FromColumns: Sized {
    fn read(columns: &mut Columns) -> Result<Self, StoreError>;
}

impl<'a> Columns<'a> {
    pub fn of(row: &'a AnyRow) -> Self {
        Self { row, next: 0 }
    }

    pub fn take<T: FromColumns>(&mut self) -> Result<T, StoreError> {
        T::read(self)
    }

    /// Passes over `count` columns, and returns the index of the first.
    fn advance(&mut self, count: usize) -> usize {
        self.next += count;
        self.next - count
    }
}

/// Implements [`FromColumns`]. A struct's fields are listed in the order of their columns.
macro_rules! from_columns {
    ($($type:ident { $($field:tt),+ })+) => {$(
        from_columns!($type => |row| Self { $($field: row.take()?),+ };);
    )+};
    ($($($type:ty),+ => |$row:ident| $value:expr;)+) => {$($(
        impl $crate::columns::FromColumns for $type {
            fn read($row: &mut $crate::columns::Columns) -> Result<Self, $crate::StoreError> {
                Ok($value)
            }
        }
    )+)+};
}
pub(crate) use from_columns;

from_columns! {
    i64, String, Vec<u8> => |columns| columns.row.try_get(columns.advance(1))?;
    i32, u32, u64, usize => |row| row.take::<i64>()? as Self;
    EntityId, Epoch, RegionId, ShardId => |row| Self(row.take()?);
    bool => |row| row.take::<i64>()? != 0;
    Bytes => |row| row.take::<Option<Vec<u8>>>()?.unwrap_or_default().into();
    Kind => |row| known(row.take()?, "kind of entity")?;
    Direction => |row| known(row.take()?, "heading")?;
    Bounce => |row| known(row.take()?, "bounce")?;
    Ground => |row| known(row.take()?, "ground")?;
    Feature => |row| known(row.take()?, "feature")?;
    Terrain => |row| Self(row.take::<u32>()? as u8);
    Duration => |row| Self::from_millis(row.take()?);
    // Holder, region, plane, x and y, of which the holder or the rest are null.
    ItemPlace => |row| match row.take()? {
        Some(holder) => {
            row.advance(4);
            Self::Held(holder)
        }
        None => Self::Ground(row.take()?, row.take()?),
    };
}

from_columns! {
    Tile { plane, x, y }
    Version { incarnation, counter }
    Position { region, tile, heading, version }
    Row { id, position, saved_state }
    Item { id, definition, amount, state }
    LiveTile { terrain, ground, feature, graphic }
    StoredTile { id, live, expires_ms }
    Instance { plane, anchor, exit, exit_region, empty_for }
    Letter { id, sender, payload, bounce }
    Placement { kind, definition, amount, tile }
    WorldRecord { name, value, version }
}

fn known<T: TryFrom<i32>>(number: i32, what: &str) -> Result<T, StoreError> {
    T::try_from(number).map_err(|_| StoreError::Damaged(what.into()))
}

/// For a value of one column, or the last in its row. It is absent if its first column is null.
impl<T: FromColumns> FromColumns for Option<T> {
    fn read(columns: &mut Columns) -> Result<Self, StoreError> {
        if columns.row.try_get_raw(columns.next)?.is_null() {
            columns.advance(1);
            return Ok(None);
        }
        columns.take().map(Some)
    }
}

macro_rules! tuples {
    ($(($($type:ident),+))+) => {$(
        impl<$($type: FromColumns),+> FromColumns for ($($type),+) {
            fn read(row: &mut Columns) -> Result<Self, StoreError> {
                Ok(($(row.take::<$type>()?),+))
            }
        }
    )+};
}

tuples! { (A, B) (A, B, C) (A, B, C, D, E) (A, B, C, D, E, F) (A, B, C, D, E, F, G) }
