//! Every item at one moment, for checking that none was lost or doubled.

use pampa_world::{EntityId, Tile};

use crate::{Store, StoreError};

/// An item's row. It has either a holder or a tile.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct CountedItem {
    pub id: EntityId,
    pub definition: u32,
    pub amount: u32,
    pub holder: Option<EntityId>,
    pub tile: Option<Tile>,
}

impl Store {
    /// In the order of their ids.
    pub async fn census(&self) -> Result<Vec<CountedItem>, StoreError> {
        let read = "SELECT id, definition, amount, holder,
                           COALESCE(plane, 0), COALESCE(x, 0), COALESCE(y, 0)
                    FROM items ORDER BY id";
        type Row = (i64, i64, i64, Option<i64>, i64, i64, i64);
        let rows: Vec<Row> = sqlx::query_as(read).fetch_all(self.any()).await?;
        let item = |(id, definition, amount, holder, plane, x, y): Row| CountedItem {
            id: EntityId(id as u64),
            definition: definition as u32,
            amount: amount as u32,
            holder: holder.map(|holder| EntityId(holder as u64)),
            tile: holder.is_none().then(|| Tile::new(plane as u32, x as i32, y as i32)),
        };
        Ok(rows.into_iter().map(item).collect())
    }
}
