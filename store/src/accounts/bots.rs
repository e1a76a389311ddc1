//! Accounts for bots, made without hashing a password.

use std::time::Duration;

use pampa_world::{EntityId, Layout, Tile};

use super::{AccountError, tokens};
use crate::pool::Db;
use crate::{
    Store, name_key,
    population::{insert_character, place},
};

const TOKEN_LIFETIME: Duration = Duration::from_secs(7 * 24 * 3600);
/// Keeps each transaction short, as shards wait behind it on SQLite.
const BOTS_PER_TRANSACTION: usize = 100;

/// A bot's character, and the token that logs it in.
#[derive(Clone, Debug)]
pub struct Bot {
    pub entity: EntityId,
    pub token: String,
}

impl Store {
    /// Makes or reuses a bot for each name, and puts it on its tile unless it is in the world.
    ///
    /// It refuses a name that a player has. No player can take a name with a `#` in it.
    pub async fn enlist_bots(
        &self,
        layout: &Layout,
        bots: &[(String, Tile)],
    ) -> Result<Vec<Bot>, AccountError> {
        let mut enlisted = Vec::with_capacity(bots.len());
        for chunk in bots.chunks(BOTS_PER_TRANSACTION) {
            let mut tx = self.begin().await?;
            for (name, tile) in chunk {
                let entity = enlist(&mut tx, layout, name, *tile).await?;
                let token = tokens::issue(&mut tx, entity, TOKEN_LIFETIME, 1).await?;
                enlisted.push(Bot { entity, token });
            }
            tx.commit().await?;
        }
        Ok(enlisted)
    }
}

async fn enlist(
    db: &mut Db,
    layout: &Layout,
    name: &str,
    tile: Tile,
) -> Result<EntityId, AccountError> {
    let key = name_key(name);
    let read = sqlx::query_as("SELECT id, bot FROM accounts WHERE name_key = $1").bind(&key);
    match read.fetch_optional(&mut *db).await? {
        Some::<(i64, i64)>((_, 0)) => Err(AccountError::NameTaken(name.to_owned())),
        Some((id, _)) => {
            let update = "UPDATE entities SET region = $2, plane = $3, x = $4, y = $5
                          WHERE id = $1 AND presence = 0";
            let [region, plane, x, y] = place(layout, tile)?;
            sqlx::query(update)
                .bind(id)
                .bind(region)
                .bind(plane)
                .bind(x)
                .bind(y)
                .execute(db)
                .await?;
            Ok(EntityId(id as u64))
        }
        None => {
            let id = insert_character(db, layout, name, tile).await?;
            let insert = "INSERT INTO accounts (id, name, name_key, password, bot)
                          VALUES ($1, $2, $3, '', 1)";
            sqlx::query(insert).bind(id.0 as i64).bind(name).bind(key).execute(db).await?;
            Ok(id)
        }
    }
}
