//! The rows that a commit has locked, and what each operation does to them. No SQL is here.

use std::collections::{BTreeMap, BTreeSet};

use bytes::Bytes;
use pampa_world::{
    Direction, Durable, EntityId, Epoch, Instance, Item, ItemPlace, Kind, Letter, Placement,
    Position, RegionId, Row, ShardId, StoredTile, Target, Tile, Version,
};

use super::{
    counts::Counts,
    items::Items,
    mailbox::Mailbox,
    needs::{character_key, key, tiles},
};
use crate::{Commit, Notice, Operation, Ownership, Verdict, columns::from_columns};

/// In the world. Commits that run at the same moment can pass these by a few.
const ACTOR_LIMIT: usize = 100_000;
const INSTANCE_LIMIT: usize = 10_000;
const WEBHOOK_LIMIT: usize = 100_000;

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
    /// The characters of the accounts that are to be banned, by the key of their names: account and id.
    pub accounts: BTreeMap<String, (EntityId, EntityId)>,
    /// Those that were sought, and exist.
    pub found: BTreeMap<Target, EntityId>,
    /// The ids of live tiles.
    pub tiles: BTreeMap<Tile, EntityId>,
    /// The planes of those that are open.
    pub instances: BTreeSet<u32>,
    /// By recipient.
    pub mailboxes: BTreeMap<EntityId, Mailbox>,
    /// The recipients of the letters that are being handled.
    pub letters: BTreeMap<EntityId, EntityId>,
    pub counts: Counts,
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
    /// By account: until when, and why.
    pub bans: BTreeMap<EntityId, (u64, String)>,
    /// By character: the eviction's number, the login that it ends, and why.
    pub evictions: BTreeMap<EntityId, (u64, u64, String)>,
    pub tiles: BTreeMap<Tile, Option<(RegionId, StoredTile)>>,
    pub opened: Vec<Instance>,
    pub closed: Vec<Instance>,
    /// Each with its recipient and its number.
    pub posted: Vec<(EntityId, u64, Letter)>,
    pub handled: Vec<EntityId>,
    pub put_off: Vec<EntityId>,
    pub webhooks: Vec<(EntityId, String)>,
    /// Each with the shard that it is for.
    pub notices: BTreeMap<Notice, ShardId>,
    pub cleared: BTreeSet<Notice>,
}

#[derive(Default)]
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
    /// Empty unless this commit has made it an actor.
    pub name: String,
}

const OUT: u64 = 0;
const IN: u64 = 1;

from_columns! {
    EntityRow { kind, definition, position, incarnation, presence, session, ended_session, saved_state, name }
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
            Operation::PutOff { letter, .. } => {
                self.changes.put_off.push(*letter);
                true
            }
            Operation::Reread(notice) => self.clear(*notice),
            Operation::Locate(target) => {
                return self.locate(target).map_or(Verdict::Stale, Verdict::Found);
            }
            Operation::StartActor { row, name } => {
                let is_new = self.locate(&Target::Actor(name.clone())).is_none();
                let starts = is_new && self.serves(row.position.region);
                starts.then(|| self.spawn(row, Kind::Fixture, 0, name)).is_some()
            }
            Operation::Close { instance, members } => self.close(instance, members),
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
        let is_newer =
            |seen: &Position| row.position.version < seen.version && self.is_open(seen.tile);
        if let Some(seen) = last_seen.filter(is_newer) {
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
        let is_for_nobody = matches!(notice, Notice::Inventory(id) if !id.is_container() && !self.entities.contains_key(&id));
        if is_for_nobody || self.owner(notice) == Some(self.shard) {
            self.changes.cleared.insert(notice);
        }
        true
    }

    fn locate(&self, target: &Target) -> Option<EntityId> {
        self.found.get(&key(target)).copied()
    }

    /// False for a tile of an instance that has closed.
    fn is_open(&self, tile: Tile) -> bool {
        !tile.is_in_instance() || self.instances.contains(&tile.plane)
    }

    fn close(&mut self, instance: &Instance, members: &[EntityId]) -> bool {
        let inside = self.entities.iter().filter(|it| it.1.position.tile.plane == instance.plane);
        let inside = Vec::from_iter(inside.map(|(&id, row)| (id, row.kind, row.presence)));
        if inside.iter().any(|&(.., presence)| presence != OUT) {
            return false;
        }
        for (id, kind, _) in inside {
            if kind == Kind::Character {
                let position = &mut self.change(id).position;
                (position.region, position.tile) = (instance.exit_region, instance.exit);
            } else {
                self.vanish(id);
            }
        }
        members.iter().for_each(|&id| self.vanish(id));
        self.instances.remove(&instance.plane);
        self.changes.closed.push(*instance);
        true
    }

    fn spawn(&mut self, row: &Row, kind: Kind, definition: u32, name: &str) {
        let spawned = EntityRow {
            kind,
            definition,
            position: row.position,
            incarnation: row.position.version.incarnation,
            saved_state: Some(row.saved_state.clone()),
            name: name.into(),
            ..EntityRow::default()
        };
        self.entities.insert(row.id, spawned);
        self.changes.entities.insert(row.id);
        self.found.insert(Target::Id(row.id), row.id);
        if !name.is_empty() {
            self.found.insert(Target::Actor(name.into()), row.id);
            self.counts.actors += 1;
        }
    }

    fn vanish(&mut self, id: EntityId) {
        self.entities.remove(&id);
        self.found.retain(|_, found| *found != id);
        self.changes.entities.remove(&id);
        self.changes.notices.remove(&Notice::Inventory(id));
        self.changes.vanished.insert(id);
    }

    fn owner(&self, notice: Notice) -> Option<ShardId> {
        let region = match notice {
            Notice::Inventory(holder) => self.entities.get(&holder)?.position.region,
            _ => notice.region()?,
        };
        Some(self.regions.get(&region)?.holder)
    }

    fn notify(&mut self, notice: Notice) {
        self.changes.notices.extend(self.owner(notice).map(|owner| (notice, owner)));
    }
}

/// What a hook asked for.
impl Rows {
    /// Makes all of `changes` and saves the row, or does nothing.
    fn transact(&mut self, row: &Row, changes: &[Durable]) -> Verdict {
        if !self.is_current(row) {
            return Verdict::Stale;
        }
        let entities = &self.entities;
        let exists =
            |holder| entities.contains_key(&holder) || is_spawned(changes, &Target::Id(holder));
        let mut earlier = (0..changes.len()).map(|index| (&changes[index], &changes[..index]));
        let refusal = earlier.find_map(|(change, earlier)| self.refusal(row.id, change, earlier));
        if let Some(refusal) =
            refusal.or_else(|| self.items.change(changes, self.clock_ms, exists).err())
        {
            return refusal;
        }
        self.save(row);
        changes.iter().for_each(|change| self.make(row.id, change));
        // The shard's own receipt has these.
        for notice in changes.iter().flat_map(Notice::of) {
            if self.owner(notice) != Some(self.shard) {
                self.notify(notice);
            }
        }
        Verdict::Done
    }

    /// `earlier` are the same hook's changes before this one.
    fn refusal(&self, entity: EntityId, change: &Durable, earlier: &[Durable]) -> Option<Verdict> {
        let count = |is: &dyn Fn(&Durable) -> bool| earlier.iter().filter(|it| is(it)).count();
        let is_opened = |tile: Tile| {
            count(
                &|it| matches!(it, Durable::Open { instance, .. } if instance.plane == tile.plane),
            ) > 0
        };
        if tiles(change).any(|tile| !self.is_open(tile) && !is_opened(tile)) {
            return Some(Verdict::Conflict);
        }
        let full = |count: usize, limit| (count >= limit).then_some(Verdict::Full);
        match change {
            Durable::SetRecord { name, version, .. } => {
                let stored = self.record_versions.get(name).copied().unwrap_or(0);
                (stored != *version).then_some(Verdict::Outdated)
            }
            Durable::SetTile { tile, before, .. } => {
                (self.tiles.get(tile) != before.as_ref()).then_some(Verdict::Outdated)
            }
            Durable::Ban { name, .. } => {
                let character = self.accounts.get(&character_key(name));
                let is_locked = character.is_some_and(|(_, id)| self.entities.contains_key(id));
                (!is_locked).then_some(Verdict::Conflict)
            }
            Durable::Spawn { name, .. } if !name.is_empty() => {
                let actor = Target::Actor(name.clone());
                let is_taken = self.locate(&actor).is_some() || is_spawned(earlier, &actor);
                is_taken.then_some(Verdict::Conflict).or(full(self.counts.actors, ACTOR_LIMIT))
            }
            Durable::Open { instance, .. } => {
                let tile = Tile::new(instance.plane, 0, 0);
                let was_closed = self.changes.closed.iter().any(|it| it.plane == instance.plane);
                let is_taken = self.is_open(tile) || is_opened(tile) || was_closed;
                is_taken
                    .then_some(Verdict::Outdated)
                    .or(full(self.counts.instances, INSTANCE_LIMIT))
            }
            Durable::Post { to, letter } => {
                let recipient = self.locate(to).filter(|id| self.entities.contains_key(id));
                let empty = Mailbox::default();
                let mailbox = recipient.and_then(|id| self.mailboxes.get(&id)).unwrap_or(&empty);
                let is_player =
                    self.entities.get(&entity).is_some_and(|it| it.kind == Kind::Character);
                let same =
                    count(&|it| matches!(it, Durable::Post { to: other, .. } if other == to));
                match recipient {
                    // It had its place in the queue, and has nowhere else to go.
                    _ if letter.bounce.is_some() => None,
                    None if !is_spawned(earlier, to) => Some(Verdict::Conflict),
                    _ => full(same, mailbox.room(is_player.then_some(entity))),
                }
            }
            Durable::Handled(letter) => {
                (self.letters.get(letter) != Some(&entity)).then_some(Verdict::Handled)
            }
            Durable::Webhook { .. } => full(self.counts.webhooks, WEBHOOK_LIMIT),
            _ => None,
        }
    }

    /// Makes a change that is not to an item, and that has no [`refusal`](Self::refusal).
    fn make(&mut self, entity: EntityId, change: &Durable) {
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
            Durable::Spawn { row, kind, definition, name } => {
                self.spawn(row, *kind, *definition, name)
            }
            Durable::Vanish => self.vanish(entity),
            Durable::Ban { name, until, reason } => self.ban(name, *until, reason),
            Durable::SetTile { region, tile, after, .. } => {
                self.tiles.remove(tile);
                self.tiles.extend(after.map(|after| (*tile, after.id)));
                self.changes.tiles.insert(*tile, after.map(|after| (*region, after)));
            }
            Durable::Open { instance, placements } => self.open(instance, placements),
            Durable::Post { to, letter } => {
                let Some(recipient) = self.locate(to) else { return };
                let number = self.mailboxes.entry(recipient).or_default().post(letter.sender);
                self.changes.posted.push((recipient, number, letter.clone()));
                self.notify(Notice::Inventory(recipient));
            }
            Durable::Handled(letter) => {
                self.letters.remove(letter);
                self.changes.handled.push(*letter);
            }
            Durable::Webhook { id, body } => {
                self.counts.webhooks += 1;
                self.changes.webhooks.push((*id, body.clone()));
            }
        }
    }

    /// The rows of the account's characters are locked, so each login is before this and evicted, or
    /// after it and refused.
    fn ban(&mut self, name: &str, until: u64, reason: &str) {
        let (account, _) = self.accounts[&character_key(name)];
        self.changes.bans.insert(account, (until, reason.into()));
        for (_, id) in self.accounts.values().filter(|it| it.0 == account && until > 0) {
            // One that was made while this commit waited has a session that is not known here.
            let session = self.entities.get(id).map_or(1, |row| row.session);
            self.last_eviction += 1;
            self.changes.evictions.insert(*id, (self.last_eviction, session, reason.into()));
        }
    }

    fn open(&mut self, instance: &Instance, placements: &[(EntityId, Placement)]) {
        let region = instance.anchor;
        for &(id, Placement { kind, definition, amount, tile }) in placements {
            let tile = Tile { plane: instance.plane, ..tile };
            if kind == Kind::Item {
                let item = Item { id, ..Item::new(definition, amount) };
                self.items.create(item, ItemPlace::Ground(region, tile));
            } else {
                let version = Version { incarnation: 1, counter: 0 };
                let position = Position { version, region, tile, heading: Direction::South };
                self.spawn(&Row { id, position, ..Row::default() }, kind, definition, "");
            }
        }
        self.instances.insert(instance.plane);
        self.counts.instances += 1;
        self.changes.opened.push(*instance);
        self.notify(Notice::Instance(instance.plane, region));
    }
}

fn is_spawned(changes: &[Durable], target: &Target) -> bool {
    changes.iter().any(|change| match (change, target) {
        (Durable::Spawn { row, .. }, Target::Id(id)) => row.id == *id,
        (Durable::Spawn { name, .. }, Target::Actor(actor)) => !name.is_empty() && name == actor,
        _ => false,
    })
}
