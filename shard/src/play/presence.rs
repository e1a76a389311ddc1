//! Entities coming into the shard, and going out of it.

use std::{collections::VecDeque, mem};

use pampa_proto::shard::{Effect, Elsewhere, SavedState, effect::Target, to_gateway::Message};
use pampa_rules::host::Cause;
use pampa_store::{Operation, Receipt, Stored};
use pampa_world::{EntityId, EntityInfo, Kind, Position, RegionId, Row, Tile, Version};
use prost::Message as _;

use super::room::{self, Reach};
use crate::{
    context::{Context, Waiter},
    entity::{Entity, Teleport},
    journal::{Departure, Entry},
    saved,
};

/// Takes in the creature, fixture or actor of a row, unless it cannot be in the world.
pub(crate) fn admit_stored(cx: &mut Context, stored: &Stored, receipt: &Receipt) {
    if let Ok(entity) = restore(cx, stored, receipt, false) {
        admit(cx, entity);
    }
}

/// Makes an entity of a row, on the free tile nearest to its own. It is not yet admitted.
///
/// One that `was_there` a moment ago keeps its tile even if that has become a wall under it.
/// The error says why it cannot be in the world.
pub(crate) fn restore(
    cx: &mut Context,
    stored: &Stored,
    receipt: &Receipt,
    was_there: bool,
) -> Result<Entity, String> {
    if stored.is_set_aside {
        return Err("it is set aside, as a rule of the game never finished for it".into());
    }
    let Stored { ref row, kind, definition, .. } = *stored;
    let (id, Position { version, tile, heading, .. }) = (row.id, row.position);
    if !cx.state.regions().has_subregion(cx.state.subregion_at(tile)) {
        return Err("its instance is not open".into());
    }
    let saved = SavedState::decode(row.saved_state.clone()).map_err(|error| error.to_string())?;
    let (is_new, name) = (saved.public.is_empty(), stored.name.as_str().into());
    let info = EntityInfo { id, version, kind, tile, heading, name, definition, ..<_>::default() };
    let mut entity = unpack(cx, info, saved)?;
    entity.inventory = receipt.inventories.get(&id).cloned().unwrap_or_default();
    if entity.is_present {
        let stays = was_there && !is_new && cx.state.body_at(tile).is_none();
        let reach = if stays { Reach::Exact } else { Reach::Shard };
        let room = room::find(&cx.state, &mut cx.game, cx.time, &entity, tile, reach);
        entity.info.tile = match room {
            Ok(free) => free,
            Err(_) if kind != Kind::Character => {
                entity.is_present = false;
                tile
            }
            // Or others could keep a player out of the game, by filling a small room.
            Err(Some(taken)) => {
                entity.shares_tile = mem::take(&mut entity.info.solid);
                taken
            }
            // Its map is gone. It leaves the wall when it is admitted.
            Err(None) if cx.state.world().terrain(tile).is_wall() => tile,
            Err(None) => return Err("there is no tile to stand on".into()),
        };
        entity.subregion = cx.state.subregion_at(entity.info.tile);
    }
    if is_new && entity.is_present && kind != Kind::Character {
        entity.work.inbox.push_back(Cause::Enter);
    }
    Ok(entity)
}

/// Makes an entity of saved state, which the game first makes or migrates.
pub(crate) fn unpack(
    cx: &mut Context,
    info: EntityInfo,
    mut saved: SavedState,
) -> Result<Entity, String> {
    saved.solid |= saved.public.is_empty() && info.kind != Kind::Fixture;
    cx.game.prepare(&cx.state, cx.time, &info, &mut saved)?;
    let subregion = cx.state.subregion_at(info.tile);
    Ok(saved::restore(cx.time, info, subregion, saved))
}

/// Takes in an entity whose row this shard has just won.
pub(crate) fn admit(cx: &mut Context, mut entity: Entity) {
    let id = entity.info.id;
    if cx.state.get(id).is_some() {
        disown(cx, id);
    }
    let mut attached = None;
    if let Some(player) = &mut entity.work.player {
        // Its commit may have outlasted the resume time, and no gateway could drive it meanwhile.
        player.unattended = Some(cx.now());
        // A change made while it was on its way has been told to nobody.
        entity.work.inbox.push_back(Cause::InventoryChanged);
        attached = Some(Entry::Attached(id));
    }
    cx.state.insert(entity);
    attached.into_iter().for_each(|entry| cx.state.log(entry));
    leave_wall(cx, id);
    cx.scheduler.wake(id);
}

/// Makes those of the game's standing actors that belong in some of the shard's regions, and that do not exist yet.
pub(crate) fn start_actors(cx: &mut Context, is_meant: impl Fn(RegionId) -> bool) {
    for name in cx.game.actors() {
        let tile = cx.state.world().layout.actor_tile(&name);
        let region = cx.state.subregion_at(tile).region();
        if cx.state.actor(&name).is_none() && cx.state.regions().owns(region) && is_meant(region) {
            let version = Version::FIRST;
            let position = Position { version, region, tile, ..Position::default() };
            let row = Row { id: cx.game.mint_id(), position, ..Row::default() };
            let start = Operation::StartActor { row: row.clone(), name: name.clone() };
            let stored = Stored { row, kind: Kind::Fixture, name, ..Stored::default() };
            cx.commits.push(start, Waiter::Admit(Box::new(stored)));
        }
    }
}

/// Sends an entity that a release has put in a wall to the nearest tile that is none.
pub(crate) fn leave_wall(cx: &mut Context, id: EntityId) {
    let (world, entity) = (cx.state.world(), cx.state.entity(id));
    let tile = entity.info.tile;
    let is_mobile =
        entity.is_present && matches!(entity.info.kind, Kind::Character | Kind::Creature);
    // One who stands in a wall that the game has raised stays there.
    if is_mobile && world.terrain(tile).is_wall() && cx.state.terrain(tile).is_wall() {
        let creature = world
            .definitions
            .creatures
            .get(&entity.info.definition)
            .filter(|_| entity.player().is_none());
        let suits = |it| {
            creature.map_or(world.terrain(it).is_land(), |kind| kind.lives_on(world.terrain(it)))
        };
        let near = world
            .nearest(world.layout.source_tile(tile), suits)
            .map(|near| Tile { plane: tile.plane, ..near });
        let to = near.unwrap_or(if entity.player().is_some() { world.start } else { entity.home });
        cx.state.work(id).teleport.get_or_insert(Teleport { to, is_forced: true });
        cx.scheduler.wake(id);
    }
}

/// Takes an entity out of the world, and out of the shard too unless it `returns`.
pub(crate) fn despawn(cx: &mut Context, id: EntityId, returns: bool) {
    if cx.state.entity(id).is_present {
        cx.state.despawn(id);
    }
    let inbox = mem::take(&mut cx.state.work(id).inbox);
    forward(cx, id, inbox);
    if !returns {
        release(cx, id, Departure::Unknown);
    }
}

/// Drops a copy that turns out not to be the live one.
pub(crate) fn disown(cx: &mut Context, id: EntityId) {
    cx.state.tell(id, Message::Elsewhere(Elsewhere::default()));
    release(cx, id, Departure::Unknown);
}

/// Forgets an entity.
pub(crate) fn release(cx: &mut Context, id: EntityId, how: Departure) {
    let work = cx.state.remove(id, how).work;
    if work.player.is_some() {
        // An attach may be waiting for it.
        cx.scheduler.wake(id);
    }
    forward(cx, id, work.inbox);
}

/// Sends on the effects that an entity had not yet taken when it went.
fn forward(cx: &mut Context, id: EntityId, inbox: VecDeque<Cause>) {
    for cause in inbox {
        let (sender, payload, returned) = match cause {
            Cause::Effect { from, payload } => (from.0, payload, None),
            Cause::Undelivered(payload, why) => (0, payload, Some(why.into())),
            _ => continue,
        };
        let target = Some(Target::Entity(id.0));
        cx.outbox.effects.push_back(Effect { target, sender, payload, hops: 1, returned });
    }
}
