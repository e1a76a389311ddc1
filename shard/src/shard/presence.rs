//! Entities coming into the shard and its world, and going out of them.

use std::time::Duration;

use pampa_feed::Record;
use pampa_proto::{
    feed::change::Change,
    shard::{Carried, Elsewhere, to_gateway},
};
use pampa_store::{Durable, Notice, Receipt, Stored};
use pampa_world::{EntityId, Kind};
use prost::Message;

use super::{Shard, hooks::on_grid, motion::Goal};
use crate::{
    entity::{Entity, Owed},
    rules::{Hook, Newcomer, call::Cause, seen::definition},
    scene::Phase,
};

impl Shard {
    /// Makes an entity of a row, on the free tile nearest to its own. It is not yet admitted.
    ///
    /// The error says why it cannot be in the world.
    pub(super) fn restore(&mut self, stored: &Stored, receipt: &Receipt) -> Result<Entity, String> {
        if stored.is_set_aside {
            return Err("it is set aside, as a rule of the game never finished for it".into());
        }
        let (id, spot) = (stored.row.id, stored.row.spot);
        let carried = Carried::decode(stored.row.carried.clone()).map_err(|e| e.to_string())?;
        let is_new = carried.public.is_empty();
        let record = Record {
            id,
            version: spot.version,
            kind: stored.kind,
            tile: spot.tile,
            heading: spot.heading,
            name: stored.name.as_str().into(),
            definition: stored.definition,
            ..Record::default()
        };
        let mut entity = self.unpack(record, carried)?;
        entity.inventory = receipt.inventories.get(&id).cloned().unwrap_or_default();
        if entity.is_present() {
            let goal = Goal { tile: spot.tile, near: true, heading: spot.heading };
            match self.scout().find_room(&entity, goal) {
                Some(tile) => entity.record.tile = tile,
                None if stored.kind == Kind::Character => return Err("there is no room".into()),
                None => entity.returns_at = Some(self.now),
            }
            entity.subregion = self.scene.subregion_at(entity.record.tile);
        }
        if is_new && entity.is_present() && stored.kind != Kind::Character {
            entity.inbox.push_back(Cause::Enter);
        }
        Ok(entity)
    }

    /// Has the game make or migrate the state.
    pub(super) fn unpack(
        &mut self,
        record: Record,
        mut carried: Carried,
    ) -> Result<Entity, String> {
        let (world, id, kind, tile) = (&self.scene.world, record.id, record.kind, record.tile);
        carried.solid |= carried.public.is_empty() && kind != Kind::Fixture;
        let who =
            Newcomer { id, kind, definition: definition(world, kind, record.definition), tile };
        let prepare = || self.rules.0.prepare(world, &who, &mut carried);
        let prepared = self.guard.run(id, Hook::Create, prepare);
        prepared.unwrap_or(Err("the game panicked".into())).inspect_err(|cause| {
            tracing::error!(entity = %id, cause, "the game cannot read an entity's state");
        })?;
        Ok(Entity::new(self.clock.at(self.now), record, self.scene.subregion_at(tile), carried))
    }

    /// Takes in an entity whose row this shard has just won.
    pub(super) fn admit(&mut self, mut entity: Entity) {
        let id = entity.record.id;
        if self.scene.entities.contains_key(&id) {
            self.disown(id);
        }
        if let Some(player) = &mut entity.player {
            // Its commit may have outlasted the resume time, and no gateway could drive it meanwhile.
            player.unattended = Some(self.now);
            // A change made while it was on its way has been told to nobody.
            entity.inbox.push_back(Cause::InventoryChanged);
        }
        let is_present = entity.is_present();
        self.scene.entities.insert(id, entity);
        if is_present {
            self.appear(id);
        }
        self.owe(id, Owed::Greeting);
        self.rouse(id);
    }

    pub(super) fn admit_spawned(&mut self, changes: &[Durable], receipt: &Receipt) {
        for change in changes {
            let Durable::Spawn { row, kind, definition } = change else { continue };
            let stored = Stored {
                row: row.clone(),
                kind: *kind,
                name: String::new(),
                definition: *definition,
                session: 0,
                ended_session: 0,
                present: true,
                is_set_aside: false,
                owner: self.id,
            };
            if let Ok(entity) = self.restore(&stored, receipt) {
                self.admit(entity);
            }
        }
    }

    /// Admits those that were set aside, and are so no longer.
    pub(super) fn bring_back(&mut self) {
        let is_back = |id: &EntityId, stored: &mut Stored| {
            !self.cluster.set_aside.contains(id)
                && self.scene.phase(stored.row.spot.region) == Some(Phase::Serving)
        };
        for (id, stored) in self.set_aside.extract_if(.., is_back).collect::<Vec<_>>() {
            if let Ok(entity) =
                self.restore(&Stored { is_set_aside: false, ..stored }, &Receipt::default())
            {
                self.admit(entity);
                self.commits.reread(Notice::Inventory(id));
            }
        }
    }

    /// Brings back an entity that has been given its tile.
    pub(super) fn respawn(&mut self, id: EntityId) {
        let entity = self.scene.entity(id);
        (entity.returns_at, entity.is_unborn) = (None, false);
        entity.inbox.push_front(Cause::Enter);
        let is_creature = entity.record.kind == Kind::Creature;
        entity.next_turn = is_creature.then(|| on_grid(self.now, Duration::ZERO));
        self.appear(id);
        self.mark_unsaved(id);
    }

    fn appear(&mut self, id: EntityId) {
        let entity = &self.scene.entities[&id];
        self.publisher.put(entity.subregion, &entity.record);
        self.scene.members[entity.subregion.0 as usize].insert(id);
        if entity.record.solid {
            self.scene.bodies.insert(entity.record.tile, id);
        }
        if entity.player.is_some() {
            self.look_from(entity.subregion);
        }
    }

    /// Takes an entity out of the world, and out of the shard too unless it `returns`.
    pub(super) fn despawn(&mut self, id: EntityId, returns: bool) {
        let entity = self.scene.entity(id);
        self.publisher.removed(entity.subregion, &entity.record);
        entity.record.version.counter += 1;
        let (at, tile, inbox) =
            (entity.subregion, entity.record.tile, std::mem::take(&mut entity.inbox));
        self.scene.members[at.0 as usize].remove(&id);
        self.scene.vacate(tile, id);
        if !returns {
            self.release(id, None);
        }
        self.forward(id, inbox);
    }

    /// Drops a copy that turns out not to be the live one.
    pub(super) fn disown(&mut self, id: EntityId) {
        self.tell_player(id, to_gateway::Message::Elsewhere(Elsewhere::default()));
        self.release(id, Some(Change::Unlisted(id.0)));
    }

    /// Forgets an entity, and publishes `change` if it was in the world.
    pub(super) fn release(&mut self, id: EntityId, change: Option<Change>) {
        let entity = self.scene.entities.remove(&id).expect("the shard has the entity");
        self.scene.vacate(entity.record.tile, id);
        if self.scene.members[entity.subregion.0 as usize].remove(&id)
            && let Some(change) = change
        {
            self.publisher.change(entity.subregion, change);
        }
        if entity.player.is_some() {
            // An attach may be waiting for it.
            self.rouse(id);
        }
        self.forward(id, entity.inbox);
    }
}
