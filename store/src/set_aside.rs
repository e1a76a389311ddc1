//! Entities that stay out of the world, because a hook never returned for them.

use pampa_world::EntityId;
use serde::Serialize;

use crate::{Store, StoreError};

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct SetAside {
    pub entity: EntityId,
    /// Empty unless it is a character.
    pub name: String,
    pub hook: String,
}

impl Store {
    /// No shard loads the entity from now on, and a character cannot enter the world.
    pub async fn set_aside(&self, entity: EntityId, hook: &str) -> Result<(), StoreError> {
        let mut db = self.begin().await?;
        let insert = "INSERT INTO set_aside (entity, hook) VALUES ($1, $2) ON CONFLICT DO NOTHING";
        sqlx::query(insert).bind(entity.0 as i64).bind(hook).execute(&mut db).await?;
        Ok(db.commit().await?)
    }

    pub async fn entities_set_aside(&self) -> Result<Vec<SetAside>, StoreError> {
        let read = "SELECT a.entity, COALESCE(e.name, ''), a.hook
                    FROM set_aside a LEFT JOIN entities e ON e.id = a.entity ORDER BY a.entity";
        let rows: Vec<(i64, String, String)> = sqlx::query_as(read).fetch_all(self.any()).await?;
        let entry = |(id, name, hook)| SetAside { entity: EntityId(id as u64), name, hook };
        Ok(rows.into_iter().map(entry).collect())
    }

    /// Lets one entity back into the world, or with `None` all. Returns how many that was.
    pub async fn bring_back(&self, entity: Option<EntityId>) -> Result<u64, StoreError> {
        let mut db = self.begin().await?;
        let delete = sqlx::query("DELETE FROM set_aside WHERE entity = $1 OR $1 = 0");
        let done = delete.bind(entity.map_or(0, |id| id.0 as i64)).execute(&mut db).await?;
        db.commit().await?;
        Ok(done.rows_affected())
    }
}
