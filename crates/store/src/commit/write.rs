//! Writes what a commit has changed: one statement for each table, however many rows.

use pampa_world::{EntityId, ItemPlace, Kind, Position, Tile};

use super::{
    items::{ITEM_COLUMNS, ItemRow},
    rows::{Changes, EntityRow, Rows},
};
use crate::{
    Commit, Notice, Verdict,
    sql::{Dialect, Script, ids, list, or_null},
};

pub(super) fn changes(script: &mut Script, commit: &Commit, rows: &Rows, verdicts: &[Verdict]) {
    items(script, rows);
    entities(script, rows);
    regions(script, commit, &rows.changes);
    records(script, rows);
    bans(script, rows);
    notices(script, &rows.changes);
    let outcomes = serde_json::to_string(verdicts).expect("verdicts are plain data");
    let (shard, lane, number) = (commit.shard, commit.lane as u8, commit.number);
    script.push(format_args!(
        "UPDATE lanes SET commits = {number}, outcomes = {} WHERE shard = {shard} AND lane = {lane}",
        script.dialect.text(&outcomes)
    ));
}

fn items(script: &mut Script, rows: &Rows) {
    let (changed, dialect) = (rows.items.changed(), script.dialect);
    let gone: Vec<&EntityId> = changed.iter().filter(|it| it.1.is_none()).map(|it| it.0).collect();
    if !gone.is_empty() {
        script.push(format_args!("DELETE FROM items WHERE id IN ({})", ids(gone.iter().copied())));
    }
    if gone.len() < changed.len() {
        let values = list(changed.values().flatten().map(|row| item(dialect, row)));
        script.push(format_args!(
            "INSERT INTO items ({ITEM_COLUMNS}) VALUES {values} ON CONFLICT (id) DO UPDATE
             SET (amount, version, holder, region, plane, x, y, dropped) =
                 (excluded.amount, excluded.version, excluded.holder, excluded.region,
                  excluded.plane, excluded.x, excluded.y, excluded.dropped)"
        ));
    }
}

fn item(dialect: Dialect, ItemRow { item, place, version, dropped }: &ItemRow) -> String {
    let place = match *place {
        ItemPlace::Held(holder) => format!("{holder},NULL,NULL,NULL,NULL"),
        ItemPlace::Ground(region, Tile { plane, x, y }) => format!("NULL,{region},{plane},{x},{y}"),
    };
    let (state, dropped) = (dialect.text(&item.state), or_null(*dropped));
    format!("({},{},{},{state},{version},{place},{dropped})", item.id, item.definition, item.amount)
}

fn entities(script: &mut Script, Rows { entities, changes, .. }: &Rows) {
    let dialect = script.dialect;
    if !changes.entities.is_empty() {
        let values = list(changes.entities.iter().map(|id| entity(dialect, *id, &entities[id])));
        script.push(format_args!(
            "INSERT INTO entities (id, kind, definition, region, plane, x, y, heading, incarnation,
                 saved_incarnation, saved_counter, presence, ended_session, carried)
             VALUES {values} ON CONFLICT (id) DO UPDATE
             SET (region, plane, x, y, heading, incarnation, saved_incarnation, saved_counter,
                  presence, ended_session, carried) =
                 (excluded.region, excluded.plane, excluded.x, excluded.y, excluded.heading,
                  excluded.incarnation, excluded.saved_incarnation, excluded.saved_counter,
                  excluded.presence, excluded.ended_session,
                  COALESCE(excluded.carried, entities.carried))"
        ));
    }
    if !changes.vanished.is_empty() {
        let gone = ids(&changes.vanished);
        script.push(format_args!(
            "DELETE FROM items WHERE holder IN ({gone}); DELETE FROM notices WHERE subject IN ({gone});
             DELETE FROM entities WHERE id IN ({gone})"
        ));
    }
}

fn entity(dialect: Dialect, id: EntityId, row: &EntityRow) -> String {
    let EntityRow { definition, incarnation, presence, ended_session, .. } = row;
    let Position { version, region, tile: Tile { plane, x, y }, heading } = row.position;
    let (kind, heading) = (row.kind as i32, heading as i32);
    let saved_state = or_null(row.saved_state.as_ref().map(|bytes| dialect.bytes(bytes)));
    format!(
        "({id},{kind},{definition},{region},{plane},{x},{y},{heading},{incarnation},{},{},\
          {presence},{ended_session},{saved_state})",
        version.incarnation, version.counter
    )
}

fn regions(script: &mut Script, commit: &Commit, changes: &Changes) {
    let (me, lock) = (commit.shard, script.dialect.lock());
    if !changes.loaded.is_empty() {
        let (regions, character) = (list(&changes.loaded), Kind::Character as i32);
        // A character that was given with its region stays in the world. One whose shard died has
        // a stale place, so it is left out until its gateway says where it stood.
        script.push(format_args!(
            "UPDATE ownership SET owner = {me}, epoch = epoch + 1, loaded = 1
             WHERE region IN ({regions});
             UPDATE entities SET incarnation = incarnation + 1, presence = presence / 2
             WHERE id IN (SELECT id FROM entities WHERE region IN ({regions})
                          AND (kind <> {character} OR presence > 0) ORDER BY id {lock})"
        ));
    }
    if let Some((regions, new_owner)) = &changes.given {
        let regions = list(regions);
        script.push(format_args!(
            "UPDATE entities SET presence = 2 WHERE region IN ({regions}) AND presence = 1;
             UPDATE ownership SET owner = {new_owner}, epoch = epoch + 1, loaded = 0
             WHERE region IN ({regions}) AND owner = {me}"
        ));
    }
}

fn records(script: &mut Script, Rows { changes, last_record, .. }: &Rows) {
    let dialect = script.dialect;
    if !changes.records.is_empty() {
        let values = list(changes.records.iter().map(|(name, (value, version))| {
            format!("({},{},{version})", dialect.text(name), dialect.text(value))
        }));
        script.push(format_args!(
            "INSERT INTO records (name, value, version) VALUES {values} ON CONFLICT (name) DO UPDATE
             SET value = excluded.value, version = excluded.version;
             UPDATE counters SET value = {last_record} WHERE name = 'record'"
        ));
    }
}

fn bans(script: &mut Script, Rows { changes, last_eviction, .. }: &Rows) {
    for (account, ban) in &changes.bans {
        let (until, reason) = (ban.until.min(i64::MAX as u64), script.dialect.text(&ban.reason));
        script.push(format_args!(
            "UPDATE accounts SET banned_until = {until}, ban_reason = {reason} WHERE id = {account}"
        ));
        if let Some((number, session)) = ban.eviction {
            script.push(format_args!(
                "DELETE FROM evictions WHERE account = {account};
                 INSERT INTO evictions (account, number, session, code, detail)
                 VALUES ({account}, {number}, {session}, 'banned', {reason});
                 UPDATE counters SET value = {last_eviction} WHERE name = 'eviction'"
            ));
        }
    }
}

fn notices(script: &mut Script, changes: &Changes) {
    let columns = |notice: &Notice| match notice {
        Notice::Inventory(holder) => format!("({holder},-1)"),
        Notice::Ground(item, region) => format!("({item},{region})"),
    };
    if !changes.notices.is_empty() {
        // An update, and not nothing, so that it waits for an owner that is clearing the notice.
        script.push(format_args!(
            "INSERT INTO notices (subject, region) VALUES {} ON CONFLICT (subject, region)
             DO UPDATE SET region = excluded.region",
            list(changes.notices.keys().map(columns))
        ));
    }
    if !changes.cleared.is_empty() {
        let cleared = list(changes.cleared.iter().map(columns));
        script.push(format_args!(
            "DELETE FROM notices WHERE (subject, region) IN (VALUES {cleared})"
        ));
    }
}
