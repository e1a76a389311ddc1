//! The published versions of a game's folder.

use std::collections::{BTreeMap, HashSet};

use pampa_world::{EntityId, Placement, Release, World, digest};
use sqlx::AssertSqlSafe;

use crate::{
    Store, StoreError,
    columns::from_columns,
    pool::Db,
    sql::{Dialect, list},
    store::take_numbers,
    unix_time,
    world::load::{read_placements, read_world},
};

/// Older ones are deleted.
const RELEASES_KEPT: i64 = 100;
const ROWS_PER_STATEMENT: usize = 200;
const CURRENT: &str = "SELECT number, published, state_version, previous FROM releases
                       WHERE number = (SELECT value FROM counters WHERE name = 'release')";

/// A game's files, by their paths in its folder. Scripts are in UTF-8.
pub type Files = BTreeMap<String, Vec<u8>>;

/// A release without its files. The default stands for a database that has had none.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct ReleaseEntry {
    pub number: u64,
    /// In seconds since 1970.
    pub published: u64,
    pub state_version: u32,
    /// The release that a rollback goes to, or 0.
    pub previous: u64,
}

from_columns! { ReleaseEntry { number, published, state_version, previous } }

/// A release that is to be stored.
#[derive(Clone, Copy, Debug)]
pub struct Draft<'a> {
    pub files: &'a Files,
    pub state_version: u32,
    /// The release that was current when this one was checked.
    pub follows: u64,
    pub previous: u64,
}

/// What a shard is to run, as of one reading.
#[derive(Debug)]
pub struct Current {
    pub release: Release,
    /// Absent if it is the one that the shard has.
    pub world: Option<World>,
    /// Each with the entity or item that was made from it.
    pub placements: Vec<(EntityId, Placement)>,
}

impl Store {
    /// Those that are kept, the current one first.
    pub async fn releases(&self) -> Result<Vec<ReleaseEntry>, StoreError> {
        self.read(
            "SELECT number, published, state_version, previous FROM releases ORDER BY number DESC",
            &[],
        )
        .await
    }

    /// The [`digest`] of each file of a release, by its path.
    pub async fn release_digests(
        &self,
        number: u64,
    ) -> Result<BTreeMap<String, String>, StoreError> {
        let rows: Vec<(String, String)> = self
            .read("SELECT path, digest FROM release_files WHERE number = $1", &[&number])
            .await?;
        Ok(rows.into_iter().collect())
    }

    pub async fn release_files(&self, number: u64) -> Result<Files, StoreError> {
        Ok(read_files(&mut self.pool.acquire().await?, number, "%").await?.into_iter().collect())
    }

    /// `world_version` is that of the world which the caller has.
    pub async fn current(&self, world_version: &str) -> Result<Current, StoreError> {
        let mut db = self.begin_reading().await?;
        let ReleaseEntry { number, state_version, .. } = current_entry(&mut db).await?;
        let scripts = read_files(&mut db, number, "scripts/%").await?.into_iter();
        let scripts =
            scripts.map(|(path, body)| (path, String::from_utf8_lossy(&body).into())).collect();
        let stored: Option<String> = db.all("SELECT version FROM world", &[]).await?.pop();
        let world = if stored.is_some_and(|it| it != world_version) {
            read_world(&mut db).await?
        } else {
            None
        };
        let placements = read_placements(&mut db)
            .await?
            .into_iter()
            .map(|(id, it)| (EntityId(id as u64), it))
            .collect();
        db.commit().await?;
        Ok(Current { release: Release { number, state_version, scripts }, world, placements })
    }
}

/// A draft with its files' digests, which take too long to work out in a transaction.
pub(crate) struct ReleaseRows<'a> {
    dialect: Dialect,
    draft: &'a Draft<'a>,
    digests: Vec<String>,
}

impl<'a> ReleaseRows<'a> {
    pub fn new(dialect: Dialect, draft: &'a Draft<'a>) -> Self {
        Self { dialect, draft, digests: draft.files.values().map(|body| digest(body)).collect() }
    }

    /// Makes it the current release. False if another has been published since it was checked.
    pub async fn insert(&self, db: &mut Db) -> Result<bool, StoreError> {
        let Self { dialect, draft, digests } = self;
        let number = take_numbers(db, "release", 1).await?;
        if number as u64 != draft.follows + 1 {
            return Ok(false);
        }
        let insert = "INSERT INTO releases (number, published, state_version, previous) VALUES ($1, $2, $3, $4)";
        db.execute(insert, &[&number, &unix_time(), &draft.state_version, &draft.previous]).await?;
        let mut stored =
            HashSet::<String>::from_iter(db.all("SELECT digest FROM release_contents", &[]).await?);
        let mut rows = Vec::new();
        for ((path, body), digest) in draft.files.iter().zip(digests) {
            if stored.insert(digest.clone()) {
                db.execute(
                    "INSERT INTO release_contents (digest, body) VALUES ($1, $2)",
                    &[digest, body],
                )
                .await?;
            }
            rows.push(format!("({number}, {}, '{digest}')", dialect.text(path)));
        }
        for chunk in rows.chunks(ROWS_PER_STATEMENT) {
            db.script(AssertSqlSafe(format!(
                "INSERT INTO release_files (number, path, digest) VALUES {}",
                list(chunk)
            )))
            .await?;
        }
        if let oldest @ 1.. = number - RELEASES_KEPT {
            db.script(AssertSqlSafe(format!(
            "DELETE FROM releases WHERE number <= {oldest}; DELETE FROM release_files WHERE number <= {oldest};
             DELETE FROM release_contents WHERE digest NOT IN (SELECT DISTINCT digest FROM release_files)"
        )))
        .await?;
        }
        Ok(true)
    }
}

/// The scripts were written for another world than one that is imported, so a release with no files follows them.
pub(crate) async fn end_release(db: &mut Db, dialect: Dialect) -> Result<(), StoreError> {
    let ReleaseEntry { number, state_version, .. } = current_entry(db).await?;
    if number > 0 {
        let draft =
            Draft { files: &Files::new(), state_version, follows: number, previous: number };
        ReleaseRows::new(dialect, &draft).insert(db).await?;
    }
    Ok(())
}

async fn current_entry(db: &mut Db) -> Result<ReleaseEntry, StoreError> {
    Ok(db.all(CURRENT, &[]).await?.pop().unwrap_or_default())
}

async fn read_files(
    db: &mut Db,
    number: u64,
    paths: &str,
) -> Result<Vec<(String, Vec<u8>)>, StoreError> {
    let read =
        "SELECT f.path, c.body FROM release_files f JOIN release_contents c ON c.digest = f.digest
                WHERE f.number = $1 AND f.path LIKE $2";
    db.all(read, &[&number, &paths]).await
}
