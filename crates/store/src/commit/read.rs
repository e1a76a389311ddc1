//! A commit's first round trip: it locks and reads the rows that its operations depend on.
//!
//! All shards lock in one order, so that they cannot deadlock: the lane, advisory locks, regions,
//! entities, items on the ground, and counters. An entity's row stands for its inventory and its letters.

use std::collections::BTreeSet;

use pampa_world::Target;
use sqlx::any::AnyRow;

use super::{counts::Counts, items::ITEM_COLUMNS, needs::Needs, rows::Rows};
use crate::{
    Commit, Operation, StoreError,
    columns::Columns,
    sql::{
        ADVISORY_CLASS, Dialect, IS_ACTOR, Script, ids, list, lock_all_advisory, on_tiles,
        unexpired,
    },
};

/// PostgreSQL has room for only so many advisory locks. A commit that needs more takes one that stands for all.
const MOST_LOCKS: usize = 100;

/// What the lane's last commit left.
pub(super) struct LaneRow {
    pub commits: u64,
    pub outcomes: String,
}

/// The first column of each row says which statement it answers.
///
/// Returns whether the commit adds to a table that has a limit. Those are counted if it `may_count`.
pub(super) fn ask(
    script: &mut Script,
    commit: &Commit,
    operations: &[Operation],
    may_count: bool,
) -> bool {
    let mut needs = Needs::default();
    operations.iter().for_each(|operation| needs.add(operation));
    let (dialect, lock) = (script.dialect, script.dialect.lock());
    let (shard, lane) = (commit.shard, commit.lane as u8);
    script.push(format_args!(
        "SELECT 'lane', commits, outcomes FROM lanes WHERE shard = {shard} AND lane = {lane} {lock}"
    ));
    if dialect.postgres && !needs.locks.is_empty() {
        advisory_locks(script, &needs.locks);
    }
    if !needs.loading.is_empty() {
        let regions = list(&needs.loading);
        script.push(format_args!(
            "SELECT 'region', region, owner, epoch, loaded FROM ownership
             WHERE region IN ({regions}) ORDER BY region {lock};
             SELECT 'shard', id FROM shards"
        ));
    }
    let entities = entities(dialect, &needs);
    if !needs.entities.is_empty() || !needs.giving.is_empty() || !needs.closing.is_empty() {
        script.push(format_args!(
            "SELECT 'entity', id, kind, definition, region, plane, x, y, heading, saved_incarnation,
                    saved_counter, incarnation, presence, session, ended_session, NULL, ''
             FROM entities WHERE id IN ({entities}) ORDER BY id {lock}"
        ));
    }
    items_and_tiles(script, &needs, &unexpired(commit.clock_ms));
    if needs.asks_owners {
        let regions = list(&needs.regions);
        script.push(format_args!(
            "SELECT 'region', region, owner, epoch, loaded FROM ownership WHERE region IN ({regions})
             UNION ALL SELECT 'region', region, owner, epoch, loaded FROM ownership
             WHERE region IN (SELECT region FROM entities WHERE id IN ({entities}))"
        ));
    }
    // A counter stays locked until the commit, so its numbers become visible in their order.
    let counters = [("'eviction'", needs.banned.len()), ("'record'", needs.records.len())];
    for (name, _) in counters.into_iter().filter(|&(_, wanted)| wanted > 0) {
        script.push(format_args!("SELECT name, value FROM counters WHERE name = {name} {lock}"));
    }
    if !needs.records.is_empty() {
        let names = list(needs.records.iter().map(|name| dialect.text(name)));
        script.push(format_args!(
            "SELECT 'version', name, version FROM records WHERE name IN ({names}) AND value <> ''"
        ));
    }
    if !needs.banned.is_empty() {
        let characters = banned_characters(dialect, &needs);
        script.push(format_args!("SELECT 'account', name_key, account, id FROM {characters}"));
    }
    for (kind, key, from) in targets(dialect, needs.sought.union(&needs.recipients)) {
        script.push(format_args!("SELECT '{kind}', {key}, id FROM {from}"));
    }
    letters(script, &needs);
    if needs.adds_limited && may_count {
        script.push(format_args!(
            "SELECT 'counts', (SELECT COUNT(*) FROM entities WHERE {IS_ACTOR}),
                    (SELECT COUNT(*) FROM instances), (SELECT COUNT(*) FROM webhooks)"
        ));
    }
    needs.adds_limited
}

fn advisory_locks(script: &mut Script, things: &BTreeSet<u64>) {
    let class = ADVISORY_CLASS;
    if things.len() > MOST_LOCKS {
        return script.push(format_args!("{}", lock_all_advisory()));
    }
    let numbers = list(BTreeSet::from_iter(things.iter().map(|it| it % i32::MAX as u64)));
    script.push(format_args!(
        "SELECT 'locks', COUNT(pg_advisory_xact_lock_shared({class}, -1));
         SELECT 'locks', COUNT(pg_advisory_xact_lock({class}, number)) FROM unnest(ARRAY[{numbers}]) number"
    ));
}

/// What selects the ids of all entities whose rows are to be locked.
fn entities(dialect: Dialect, needs: &Needs) -> String {
    let mut sources = Vec::from_iter(targets(dialect, &needs.recipients).map(|(.., from)| from));
    if !needs.banned.is_empty() {
        sources.push(banned_characters(dialect, needs));
    }
    if !needs.giving.is_empty() {
        // Every character that goes with the regions is written, saved or not.
        sources
            .push(format!("entities WHERE region IN ({}) AND presence = 1", list(&needs.giving)));
    }
    if !needs.closing.is_empty() {
        let anchors = list(needs.closing.iter().map(|it| it.anchor));
        let planes = list(needs.closing.iter().map(|it| it.plane));
        sources.push(format!("entities WHERE region IN ({anchors}) AND plane IN ({planes})"));
    }
    if sources.is_empty() {
        return ids(&needs.entities);
    }
    sources.push(format!("entities WHERE id IN ({})", ids(&needs.entities)));
    select_ids(sources)
}

fn select_ids(sources: impl IntoIterator<Item = String>) -> String {
    Vec::from_iter(sources.into_iter().map(|from| format!("SELECT id FROM {from}"))).join(" UNION ")
}

/// The rows of all characters of the accounts that are to be banned.
fn banned_characters(dialect: Dialect, needs: &Needs) -> String {
    let names = list(needs.banned.iter().map(|name| dialect.text(name)));
    format!(
        "characters WHERE account IN (SELECT account FROM characters WHERE name_key IN ({names}))"
    )
}

/// For each kind of target that there is: its word, the column that it is known by, and its rows.
fn targets<'a>(
    dialect: Dialect,
    targets: impl IntoIterator<Item = &'a Target>,
) -> impl Iterator<Item = (&'static str, &'static str, String)> {
    let [mut by_id, mut by_name, mut actors] = <[Vec<String>; 3]>::default();
    for target in targets {
        match target {
            Target::Id(id) => by_id.push(ids([id])),
            Target::Name(name) => by_name.push(dialect.text(name)),
            Target::Actor(name) => actors.push(dialect.text(name)),
        }
    }
    let kinds = [
        ("found", "id", "entities WHERE".to_owned(), by_id),
        ("character", "name_key", "characters WHERE".to_owned(), by_name),
        ("actor", "name", format!("entities WHERE {IS_ACTOR} AND"), actors),
    ];
    let present = kinds.into_iter().filter(|(.., values)| !values.is_empty());
    present
        .map(|(kind, key, from, values)| (kind, key, format!("{from} {key} IN ({})", list(values))))
}

fn items_and_tiles(script: &mut Script, needs: &Needs, unexpired: &str) {
    if !needs.ground.is_empty() {
        let (ground, lock) = (ids(&needs.ground), script.dialect.lock());
        script.push(format_args!(
            "SELECT 'item', {ITEM_COLUMNS} FROM items
             WHERE id IN ({ground}) AND holder IS NULL AND {unexpired} ORDER BY id {lock}"
        ));
    }
    if !needs.holders.is_empty() {
        let holders = ids(&needs.holders);
        script.push(format_args!(
            "SELECT 'item', {ITEM_COLUMNS} FROM items WHERE holder IN ({holders}) AND {unexpired}"
        ));
    }
    if !needs.tiles.is_empty() {
        let on_tiles = on_tiles(&needs.tiles);
        script.push(format_args!(
            "SELECT 'tile', plane, x, y, id FROM live_tiles WHERE {on_tiles} AND {unexpired}"
        ));
    }
    if !needs.instances.is_empty() {
        let planes = list(&needs.instances);
        script.push(format_args!(
            "SELECT 'instance', plane FROM instances WHERE plane IN ({planes})"
        ));
    }
}

fn letters(script: &mut Script, needs: &Needs) {
    if !needs.recipients.is_empty() {
        let recipients = select_ids(targets(script.dialect, &needs.recipients).map(|it| it.2));
        script.push(format_args!(
            "SELECT 'mailbox', recipient, sender, COUNT(*), MAX(number) FROM letters
             WHERE recipient IN ({recipients}) GROUP BY recipient, sender"
        ));
    }
    if !needs.handled.is_empty() {
        let letters = ids(&needs.handled);
        script.push(format_args!(
            "SELECT 'letter', id, recipient FROM letters WHERE id IN ({letters})"
        ));
    }
}

/// There is no lane if the shard has lost its lease.
pub(super) fn rows(
    commit: &Commit,
    found: &[AnyRow],
) -> Result<(Option<LaneRow>, Rows), StoreError> {
    let (mut lane, mut rows) = (None, Rows::new(commit));
    for mut row in found.iter().map(Columns::of) {
        match row.take::<String>()?.as_str() {
            "lane" => lane = Some(LaneRow { commits: row.take()?, outcomes: row.take()? }),
            "region" => _ = rows.regions.insert(row.take()?, row.take()?),
            "shard" => _ = rows.leases.insert(row.take()?),
            "entity" => _ = rows.entities.insert(row.take()?, row.take()?),
            "item" => rows.items.insert_read(row.take()?),
            "tile" => _ = rows.tiles.insert(row.take()?, row.take()?),
            "instance" => _ = rows.instances.insert(row.take()?),
            "eviction" => rows.last_eviction = row.take()?,
            "record" => rows.last_record = row.take()?,
            "version" => _ = rows.record_versions.insert(row.take()?, row.take()?),
            "account" => _ = rows.accounts.insert(row.take()?, row.take()?),
            "found" => _ = rows.found.insert(Target::Id(row.take()?), row.take()?),
            "character" => _ = rows.found.insert(Target::Name(row.take()?), row.take()?),
            "actor" => _ = rows.found.insert(Target::Actor(row.take()?), row.take()?),
            "mailbox" => rows.mailboxes.entry(row.take()?).or_default().add(
                row.take()?,
                row.take()?,
                row.take()?,
            ),
            "letter" => _ = rows.letters.insert(row.take()?, row.take()?),
            "counts" => {
                rows.counts =
                    Counts { actors: row.take()?, instances: row.take()?, webhooks: row.take()? }
            }
            _ => {}
        }
    }
    Ok((lane, rows))
}
