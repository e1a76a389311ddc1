//! The rows that a commit has locked, and what each operation does to them. No SQL is here.

use std::collections::{BTreeMap, BTreeSet};

use bytes::Bytes;
use pampa_world::{
    Durable, EntityId, Epoch, Kind, Position, RegionId, Row, ShardId, Target, Version,
};

use super::items::{Items, notice, places};
use crate::{
    Commit, Notice, Operation, Ownership, Verdict, columns::from_columns, name_key, sql::storable,
};

#[derive(Default)]
pub(super) struct Rows {
    shard: ShardId,
    clock_ms: u64,
    pub regions: BTreeMap<RegionId, Ownership>,
    pub leases: BTreeSet<ShardId>,
    pub entities: BTreeMap<EntityId, EntityRow>,
    pub items: Items,
    /// Of the records that exist.
    pub record_versions: BTreeMap<String, u64>,
    pub last_record: u64,
    pub last_eviction: u64,
    /// By the key of their names.
    pub accounts: BTreeMap<String, EntityId>,
    /// Those that were sought by id, and exist.
    pub found: BTreeSet<EntityId>,
    pub changes: Changes,
}

/// What is to be written, besides items.
#[derive(Default)]
pub(super) struct Changes {
    pub entities: BTreeSet<EntityId>,
    pub vanished: BTreeSet<EntityId>,
    pub loaded: Vec<RegionId>,
    pub given: Option<(Vec<RegionId>, ShardId)>,
    /// Each with its value and version.
    pub records: BTreeMap<String, (String, u64)>,
    pub bans: BTreeMap<EntityId, Ban>,
    /// Each with the shard that it is for.
    pub notices: BTreeMap<Notice, ShardId>,
    pub cleared: BTreeSet<Notice>,
}

pub(super) struct Ban {
    pub until: u64,
    pub reason: String,
    /// The eviction's number, and the login that it ends. Absent where the ban is lifted.
    pub eviction: Option<(u64, u64)>,
}

pub(super) struct EntityRow {
    pub kind: Kind,
    pub definition: u32,
    /// With the version that it was saved at.
    pub position: Position,
    pub incarnation: u64,
    /// Whether a character is in the world: [`OUT`], [`IN`], or 2 while its region moves.
    pub presence: u64,
    pub session: u64,
    pub ended_session: u64,
    /// Absent unless this commit has replaced it.
    pub saved_state: Option<Bytes>,
}

const OUT: u64 = 0;
const IN: u64 = 1;

from_columns! {
    EntityRow { kind, definition, position, incarnation, presence, session, ended_session, saved_state }
}

impl Rows {
    pub fn new(commit: &Commit) -> Self {
        Self { shard: commit.shard, clock_ms: commit.clock_ms, ..Self::default() }
    }

    pub fn apply(&mut self, operation: &Operation) -> Verdict {
        let done = match operation {
            Operation::Load(regions) => self.load(regions),
            Operation::Give { regions, new_owner, rows } => {
                self.changes.given = Some((regions.clone(), *new_owner));
                self.save_all(rows)
            }
            Operation::Save(rows) => self.save_all(rows),
            Operation::Enter { entity, session, last_seen } => {
                self.enter(*entity, *session, *last_seen)
            }
            Operation::Leave { row, ended_session } => self.leave(row, *ended_session),
            Operation::Take(row) => self.take(row),
            Operation::Transact { row, changes } => return self.transact(row, changes),
            Operation::Expire { item, region, version } => {
                self.serves(*region) && self.items.expire(*item, *version)
            }
            Operation::Reread(notice) => self.clear(*notice),
            Operation::Locate(target) => {
                return self.locate(target).map_or(Verdict::Stale, Verdict::Found);
            }
        };
        if done { Verdict::Done } else { Verdict::Stale }
    }

    fn load(&mut self, wanted: &[(RegionId, Epoch)]) -> bool {
        for (id, epoch) in wanted {
            let Some(region) = self.regions.get_mut(id) else { continue };
            let is_free = region.holder == self.shard || !self.leases.contains(&region.holder);
            if region.epoch == *epoch && is_free {
                *region = Ownership { holder: self.shard, epoch: Epoch(epoch.0 + 1), loaded: true };
                self.changes.loaded.push(*id);
            }
        }
        true
    }

    fn save_all(&mut self, rows: &[Row]) -> bool {
        rows.iter().for_each(|row| _ = self.save(row));
        true
    }

    /// Whether this shard has loaded the region.
    pub fn serves(&self, region: RegionId) -> bool {
        self.regions.get(&region).is_some_and(|it| it.holder == self.shard && it.loaded)
    }

    fn is_current(&self, row: &Row) -> bool {
        self.entities
            .get(&row.id)
            .is_some_and(|it| it.incarnation == row.position.version.incarnation)
    }

    fn change(&mut self, id: EntityId) -> &mut EntityRow {
        self.changes.entities.insert(id);
        self.entities.get_mut(&id).expect("the caller has found the row")
    }

    /// Saves a row that is still at its incarnation.
    fn save(&mut self, row: &Row) -> Option<&mut EntityRow> {
        self.is_current(row).then(|| {
            let saved = self.change(row.id);
            (saved.position, saved.saved_state) = (row.position, Some(row.saved_state.clone()));
            saved
        })
    }

    fn take(&mut self, row: &Row) -> bool {
        let Some(saved) = self.save(row) else { return false };
        saved.incarnation += 1;
        saved.position.version = Version { incarnation: saved.incarnation, counter: 0 };
        true
    }

    fn enter(&mut self, id: EntityId, session: u64, last_seen: Option<Position>) -> bool {
        let may_enter = |row: &&EntityRow| {
            row.session == session
                && row.ended_session < session
                && row.presence == OUT
                && self.serves(row.position.region)
        };
        let Some(row) = self.entities.get(&id).filter(may_enter) else { return false };
        if let Some(seen) = last_seen.filter(|seen| row.position.version < seen.version) {
            self.change(id).position = seen;
            // Another shard's region, whose owner is then the one to enter it.
            if !self.serves(seen.region) {
                return false;
            }
        }
        let row = self.change(id);
        (row.presence, row.incarnation) = (IN, row.incarnation + 1);
        true
    }

    fn leave(&mut self, row: &Row, ended_session: Option<u64>) -> bool {
        let Some(saved) = self.save(row) else { return false };
        // A background save may still be on its way in the other lane, and must find the row stale.
        (saved.presence, saved.incarnation) = (OUT, saved.incarnation + 1);
        saved.ended_session = saved.ended_session.max(ended_session.unwrap_or(0));
        true
    }

    /// A notice about what has since passed to another shard is left for that one.
    fn clear(&mut self, notice: Notice) -> bool {
        if self.owner(notice) == Some(self.shard) {
            self.changes.cleared.insert(notice);
        }
        true
    }

    fn locate(&self, target: &Target) -> Option<EntityId> {
        match target {
            Target::Id(id) => self.found.get(id).copied(),
            Target::Name(name) => self.accounts.get(&key(name)).copied(),
        }
    }

    /// Makes all of `changes` and saves the row, or does nothing.
    fn transact(&mut self, row: &Row, changes: &[Durable]) -> Verdict {
        if !self.is_current(row) {
            return Verdict::Stale;
        }
        let entities = &self.entities;
        let is_spawned =
            |id| changes.iter().any(|it| matches!(it, Durable::Spawn { row, .. } if row.id == id));
        let exists = |holder| entities.contains_key(&holder) || is_spawned(holder);
        let refusal = changes.iter().find_map(|change| self.refusal(change));
        if let Some(refusal) =
            refusal.or_else(|| self.items.change(changes, self.clock_ms, exists).err())
        {
            return refusal;
        }
        self.save(row);
        changes.iter().for_each(|change| self.make(row.id, change));
        for notice in changes.iter().flat_map(places).map(notice) {
            let owner = self.owner(notice).filter(|&owner| owner != self.shard);
            self.changes.notices.extend(owner.map(|owner| (notice, owner)));
        }
        Verdict::Done
    }

    fn refusal(&self, change: &Durable) -> Option<Verdict> {
        match change {
            Durable::SetRecord { name, version, .. } => {
                let stored = self.record_versions.get(name).copied().unwrap_or(0);
                (stored != *version).then_some(Verdict::RecordChanged)
            }
            Durable::Ban { name, .. } => {
                let account = self.accounts.get(&key(name));
                account
                    .is_none_or(|id| !self.entities.contains_key(id))
                    .then_some(Verdict::Conflict)
            }
            _ => None,
        }
    }

    /// Makes a change that is not to an item, and that has no [`refusal`](Self::refusal).
    fn make(&mut self, actor: EntityId, change: &Durable) {
        match change {
            Durable::Create { .. } | Durable::Move { .. } | Durable::Destroy { .. } => {}
            Durable::SetRecord { name, value, .. } => {
                self.last_record += 1;
                match value.is_empty() {
                    true => self.record_versions.remove(name),
                    false => self.record_versions.insert(name.clone(), self.last_record),
                };
                self.changes.records.insert(name.clone(), (value.clone(), self.last_record));
            }
            Durable::Spawn { row, kind, definition } => {
                let spawned = EntityRow {
                    kind: *kind,
                    definition: *definition,
                    position: row.position,
                    incarnation: row.position.version.incarnation,
                    presence: OUT,
                    session: 0,
                    ended_session: 0,
                    saved_state: Some(row.saved_state.clone()),
                };
                self.entities.insert(row.id, spawned);
                self.changes.entities.insert(row.id);
            }
            Durable::Vanish => {
                self.entities.remove(&actor);
                self.changes.entities.remove(&actor);
                self.changes.vanished.insert(actor);
            }
            Durable::Ban { name, until, reason } => {
                // The character's row is locked, so each login is before this and evicted, or after
                // it and refused.
                let id = self.accounts[&key(name)];
                self.last_eviction += 1;
                let eviction =
                    (*until > 0).then_some((self.last_eviction, self.entities[&id].session));
                self.changes
                    .bans
                    .insert(id, Ban { until: *until, reason: reason.clone(), eviction });
            }
        }
    }

    fn owner(&self, notice: Notice) -> Option<ShardId> {
        let region = match notice {
            Notice::Inventory(holder) => self.entities.get(&holder)?.position.region,
            Notice::Ground(_, region) => region,
        };
        Some(self.regions.get(&region)?.holder)
    }
}

/// A name as `accounts.name_key` has it.
pub(super) fn key(name: &str) -> String {
    storable(&name_key(name))
}
