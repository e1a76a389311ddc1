//! Reads all that is in a world, to see what another would do to it.

use std::collections::{HashMap, HashSet};

use pampa_proto::shard::SavedState;
use pampa_world::{Instance, Kind, Packed, Source, Tile, World};
use prost::Message;
use sqlx::AssertSqlSafe;

use super::{
    load::{damaged, read_placements, read_world},
    relocate::{Plan, Relocation, Thing},
};
use crate::{StoreError, columns::from_columns, pool::Db, population::INSTANCE_COLUMNS};

/// What the database holds, and what is to become of it.
pub(super) struct Survey {
    pub old: World,
    /// How many the old world has.
    pub placements: usize,
    pub things: Vec<Thing>,
    /// Where each live tile is, and where it is to be.
    pub tiles: Vec<(Tile, Option<Tile>)>,
    pub plan: Plan,
}

from_columns! { Thing { id, kind, name, definition, amount, holder, tile, region, saved_state, is_closed_in } }

impl Survey {
    pub async fn take(
        db: &mut Db,
        source: &Source,
        packed: &Packed,
        is_live: bool,
    ) -> Result<Self, StoreError> {
        let old = read_world(db).await?.ok_or_else(|| damaged("there is none to replace"))?;
        let entities = "SELECT id, kind, name, definition, 1, NULL, plane, x, y, region, carried, 0
                        FROM entities ORDER BY id";
        let items = "SELECT id, $1, '', definition, amount, holder, COALESCE(plane, 0),
                            COALESCE(x, 0), COALESCE(y, 0), region, NULL, 0 FROM items ORDER BY id";
        let mut things: Vec<Thing> = db.all(entities, &[]).await?;
        things.extend(db.all::<Thing>(items, &[&Kind::Item]).await?);
        if !is_live {
            let instances = format!("SELECT {INSTANCE_COLUMNS} FROM instances");
            close_instances(&db.all(AssertSqlSafe(instances), &[]).await?, &mut things)?;
        }

        let (before, mut relocation) =
            (read_placements(db).await?, Relocation::new(&old, &source.world));
        relocation.is_live = is_live;
        let mut plan = relocation.plan(source, &before, &things);
        let mut tiles: Vec<Tile> = db.all("SELECT plane, x, y FROM live_tiles", &[]).await?;
        tiles.retain(|tile| !tile.is_in_instance());
        let tiles =
            Vec::from_iter(tiles.into_iter().map(|tile| (tile, relocation.same_tile(tile))));
        let lost = tiles.iter().filter(|(_, to)| to.is_none()).count();
        plan.changes
            .losses
            .extend((lost > 0).then(|| format!("{lost} x live tile, whose place is gone")));
        let files = HashSet::<String>::from_iter(db.all("SELECT file FROM regions", &[]).await?);
        plan.changes.regions_changed =
            packed.regions.iter().filter(|r| !files.contains(&r.file)).count();
        Ok(Self { old, placements: before.len(), things, tiles, plan })
    }
}

/// An instance's number means nothing in another world, so all close. `things` has holders first.
fn close_instances(instances: &[Instance], things: &mut [Thing]) -> Result<(), StoreError> {
    let exits = HashMap::<_, _>::from_iter(instances.iter().map(|it| (it.plane, it.exit)));
    let mut gone = HashSet::new();
    for thing in things {
        let exit = exits.get(&thing.tile.plane);
        let saved = SavedState::decode(thing.saved_state.as_deref().unwrap_or_default());
        let home = exit.map(|_| saved.map_err(damaged)).transpose()?.and_then(|saved| saved.home);
        let is_visitor =
            thing.kind == Kind::Character || home.is_some_and(|it| it.plane != thing.tile.plane);
        match exit {
            // No region, so that the row is written even if the exit keeps its place.
            Some(&exit) if is_visitor => (thing.tile, thing.region) = (exit, None),
            Some(_) => thing.is_closed_in = true,
            None => thing.is_closed_in = thing.holder.is_some_and(|holder| gone.contains(&holder)),
        }
        gone.extend(thing.is_closed_in.then_some(thing.id));
    }
    Ok(())
}
