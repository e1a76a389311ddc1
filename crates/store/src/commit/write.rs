//! Writes what a commit has changed: one statement for each table, however many rows.

use pampa_proto::client::LiveTile;
use pampa_world::{EntityId, Instance, Item, ItemPlace, Kind, Letter, Position, StoredTile, Tile};

use super::{
    items::{ITEM_COLUMNS, ItemRow},
    rows::{Changes, EntityRow, Rows},
};
use crate::{
    Commit, Notice, Verdict,
    notice::{NOTICE_COLUMNS, insert_notices},
    population::{INSTANCE_COLUMNS, delete_entities},
    sql::{Dialect, Script, ids, list, on_tiles, or_null},
};

pub(super) fn changes(script: &mut Script, commit: &Commit, rows: &Rows, verdicts: &[Verdict]) {
    items(script, rows);
    letters(script, commit, &rows.changes);
    entities(script, rows);
    tiles(script, &rows.changes);
    instances(script, &rows.changes);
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
             SET (amount, state, expires, version, holder, region, plane, x, y, dropped, container) =
                 (excluded.amount, excluded.state, excluded.expires, excluded.version,
                  excluded.holder, excluded.region, excluded.plane, excluded.x, excluded.y,
                  excluded.dropped, excluded.container)"
        ));
    }
}

fn item(
    dialect: Dialect,
    ItemRow { item, expires_ms, place, version, dropped, container }: &ItemRow,
) -> String {
    let place = match *place {
        ItemPlace::Held(holder) => format!("{holder},NULL,NULL,NULL,NULL"),
        ItemPlace::Ground(region, Tile { plane, x, y }) => format!("NULL,{region},{plane},{x},{y}"),
    };
    let (state, dropped) = (dialect.text(&item.state), or_null(*dropped));
    let container = or_null(container.as_ref().map(|name| dialect.text(name)));
    let Item { id, definition, amount, .. } = item;
    format!(
        "({id},{definition},{amount},{state},{expires_ms},{version},{place},{dropped},{container})"
    )
}

fn entities(script: &mut Script, Rows { entities, changes, .. }: &Rows) {
    let dialect = script.dialect;
    // First, as an actor that is made in the same commit may take the name of one that has gone.
    if !changes.vanished.is_empty() {
        script.push(format_args!("{}", delete_entities(&ids(&changes.vanished))));
    }
    if !changes.entities.is_empty() {
        let values = list(changes.entities.iter().map(|id| entity(dialect, *id, &entities[id])));
        script.push(format_args!(
            "INSERT INTO entities (id, kind, definition, region, plane, x, y, heading, incarnation,
                 saved_incarnation, saved_counter, presence, ended_session, carried, name)
             VALUES {values} ON CONFLICT (id) DO UPDATE
             SET (region, plane, x, y, heading, incarnation, saved_incarnation, saved_counter,
                  presence, ended_session, carried) =
                 (excluded.region, excluded.plane, excluded.x, excluded.y, excluded.heading,
                  excluded.incarnation, excluded.saved_incarnation, excluded.saved_counter,
                  excluded.presence, excluded.ended_session,
                  COALESCE(excluded.carried, entities.carried))"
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
          {presence},{ended_session},{saved_state},{})",
        version.incarnation,
        version.counter,
        dialect.text(&row.name)
    )
}

fn letters(script: &mut Script, commit: &Commit, changes: &Changes) {
    let dialect = script.dialect;
    if !changes.handled.is_empty() {
        script.push(format_args!("DELETE FROM letters WHERE id IN ({})", ids(&changes.handled)));
    }
    if !changes.put_off.is_empty() {
        let letters = ids(&changes.put_off);
        script.push(format_args!("UPDATE letters SET tries = tries + 1 WHERE id IN ({letters})"));
    }
    if !changes.posted.is_empty() {
        let values = list(changes.posted.iter().map(|(recipient, number, letter)| {
            let Letter { id, sender, payload, bounce } = letter;
            let (payload, bounce) = (dialect.bytes(payload), or_null(bounce.map(i32::from)));
            format!("({id},{recipient},{number},{sender},{payload},{bounce})")
        }));
        script.push(format_args!(
            "INSERT INTO letters (id, recipient, number, sender, payload, bounce) VALUES {values}"
        ));
    }
    if !changes.webhooks.is_empty() {
        let value =
            |(id, body): &(_, String)| format!("({id},{},{})", dialect.text(body), commit.clock_ms);
        let values = list(changes.webhooks.iter().map(value));
        script.push(format_args!("INSERT INTO webhooks (id, body, due) VALUES {values}"));
    }
}

fn tiles(script: &mut Script, changes: &Changes) {
    if changes.tiles.is_empty() {
        return;
    }
    script.push(format_args!("DELETE FROM live_tiles WHERE {}", on_tiles(changes.tiles.keys())));
    let values = Vec::from_iter(changes.tiles.iter().filter_map(|(Tile { plane, x, y }, stored)| {
        let (region, StoredTile { id, live, expires_ms }) = (*stored)?;
        let LiveTile { terrain, ground, feature, graphic } = live.into();
        let ground = or_null(ground);
        Some(format!("({plane},{x},{y},{region},{id},{terrain},{ground},{feature},{graphic},{expires_ms})"))
    }));
    if !values.is_empty() {
        script.push(format_args!(
            "INSERT INTO live_tiles (plane, x, y, region, id, terrain, ground, feature, graphic, expires)
             VALUES {}",
            list(values)
        ));
    }
}

fn instances(script: &mut Script, changes: &Changes) {
    if !changes.opened.is_empty() {
        let values = list(changes.opened.iter().map(|it| {
            let Instance { plane, anchor, exit: Tile { plane: exit, x, y }, exit_region, .. } = it;
            format!("({plane},{anchor},{exit},{x},{y},{exit_region},{})", it.empty_for.as_millis())
        }));
        script.push(format_args!("INSERT INTO instances ({INSTANCE_COLUMNS}) VALUES {values}"));
    }
    if !changes.closed.is_empty() {
        let anchors = list(changes.closed.iter().map(|it| it.anchor));
        let planes = list(changes.closed.iter().map(|it| it.plane));
        script.push(format_args!(
            "DELETE FROM items WHERE region IN ({anchors}) AND plane IN ({planes});
             DELETE FROM live_tiles WHERE plane IN ({planes});
             DELETE FROM instances WHERE plane IN ({planes})"
        ));
    }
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
    for (account, (until, reason)) in &changes.bans {
        let (until, reason) = (until.min(&(i64::MAX as u64)), script.dialect.text(reason));
        script.push(format_args!(
            "UPDATE accounts SET banned_until = {until}, ban_reason = {reason} WHERE id = {account}"
        ));
    }
    for (entity, (number, session, reason)) in &changes.evictions {
        let reason = script.dialect.text(reason);
        script.push(format_args!(
            "DELETE FROM evictions WHERE entity = {entity};
             INSERT INTO evictions (entity, number, session, code, detail)
             VALUES ({entity}, {number}, {session}, 'banned', {reason});
             UPDATE counters SET value = {last_eviction} WHERE name = 'eviction'"
        ));
    }
}

fn notices(script: &mut Script, changes: &Changes) {
    // First, as a later operation of the commit may have left the same notice again.
    if !changes.cleared.is_empty() {
        let cleared = list(changes.cleared.iter().map(Notice::values));
        script.push(format_args!(
            "DELETE FROM notices WHERE ({NOTICE_COLUMNS}) IN (VALUES {cleared})"
        ));
    }
    if !changes.notices.is_empty() {
        let values = list(changes.notices.keys().map(Notice::values));
        script.push(format_args!("{}", insert_notices(&format!("VALUES {values}"))));
    }
}
