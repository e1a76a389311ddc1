//! The world round the entity: tiles, other entities, instances and spawning.

use std::{collections::BTreeMap, time::Duration};

use mlua::{Lua, Table};
use pampa_rules::{Ctx, Definition, EntityId, Kind, LiveTile, Seen, Step, Terrain, Tile, Way};

use crate::{api::Api, bind, error::Stop, host::Host, seen::Entity, state};

pub(super) fn bind<G: Host>(api: &mut Api<G>) {
    bind!(api.reader, |ctx, _| {
        /// The other entities in view, nearest first. Give a kind and a number of steps to get fewer, which is much faster.
        fn nearby(kind: Option<Kind>, within: Option<u32>) -> Vec<Entity> {
            let distance = |it: &Seen<G>| it.tile().distance(ctx.tile());
            let fits = |it: &Seen<G>| kind.is_none_or(|kind| it.kind() == kind);
            let mut all = Vec::from_iter(ctx.within(within.unwrap_or(u32::MAX)).filter(fits));
            all.sort_unstable_by_key(|it| (distance(it), it.id()));
            all.iter().map(Entity::new).collect()
        }
        /// The other entities on a tile of the view.
        fn at(tile: Tile) -> Vec<Entity> {
            ctx.at(tile).map(|it| Entity::new(&it)).collect()
        }
        /// An entity, if it is in view.
        fn entity(id: EntityId) -> Option<Entity> {
            ctx.entity(id).as_ref().map(Entity::new)
        }
        /// Whether a solid entity is on a tile of the view.
        fn is_occupied(tile: Tile) -> bool {
            ctx.is_occupied(tile)
        }
        /// Whether a tile is in view.
        fn sees(tile: Tile) -> bool {
            ctx.sees(tile)
        }
        /// The key of the map that a tile is in, as `map_tile` takes it.
        fn map_at(tile: Tile) -> Option<String> {
            ctx.world().map_at(tile).map(|map| map.key.clone())
        }
        fn terrain(tile: Tile) -> Terrain {
            ctx.terrain(tile)
        }
        fn live_tile(tile: Tile) -> Option<LiveTile> {
            ctx.live_tile(tile)
        }
        /// Where a step would lead, whoever may stand there. Nothing if it is blocked.
        fn step_from(from: Tile, way: Way) -> Option<Tile> {
            match ctx.step_from(from, way) {
                Step::Walk(tile) | Step::Teleport(tile) => Some(tile),
                Step::Blocked => None,
            }
        }
        /// The tile's trigger number. 0 is none.
        fn trigger(tile: Tile) -> u32 {
            ctx.world().trigger(tile).into()
        }
        /// A property, such as "name" or "music", of the zones at a tile or else of its map. "" if there is none.
        fn property(tile: Tile, key: String) -> String {
            ctx.world().property(tile, &key.to_lowercase()).into()
        }
        /// The properties of each zone that holds a tile, the smallest first.
        fn zones(tile: Tile) -> Vec<Definition> {
            ctx.world().zones_at(tile).map(|zone| zone.properties.clone()).collect()
        }
        /// The keys of a creature's definition.
        fn creature_keys(creature: u32) -> Definition {
            defined("creature", &ctx.world().definitions.creatures, creature)?.clone()
        }
        fn spell_keys(spell: u32) -> Definition {
            defined("spell", &ctx.world().definitions.spells, spell)?.clone()
        }
        /// The exit of the instance that this entity is in, if it is in one.
        fn exit() -> Option<Tile> {
            ctx.exit()
        }
    });
    bind!(api.actor, |ctx, _| {
        /// Changes a tile anywhere: for some seconds, or for good.
        fn set_tile(tile: Tile, live: LiveTile, seconds: Option<Duration>) {
            match seconds {
                Some(time) => ctx.set_tile_for(tile, live, time),
                None => ctx.set_tile(tile, live),
            }
        }
        /// Makes a tile as the map has it again.
        fn clear_tile(tile: Tile) {
            ctx.clear_tile(tile)
        }
        /// Opens a copy of a plane, and returns the copy's plane. It closes when it has been empty for some seconds.
        fn open_instance(plane: u32, exit: Tile, empty_for: Duration) -> u32 {
            ctx.open_instance(plane, exit, empty_for)
        }
    });
    bind!(api.actor, |ctx, lua| {
        /// Makes a creature on the free tile nearest to `at`. `state` is its first `ctx:state()`.
        fn spawn(creature: u32, at: Tile, state: Option<Table>) -> EntityId {
            defined("creature", &ctx.world().definitions.creatures, creature)?;
            spawn(ctx, lua, (Kind::Creature, creature), at, state)?
        }
        /// Makes a fixture, of an item's definition.
        fn spawn_fixture(item: u32, at: Tile, state: Option<Table>) -> EntityId {
            defined("item", &ctx.world().definitions.objects, item)?;
            spawn(ctx, lua, (Kind::Fixture, item), at, state)?
        }
        /// Makes an actor: an entity with a name and no tile. If one has this name, the hook is undone.
        fn spawn_actor(name: String, state: Option<Table>) -> EntityId {
            ctx.spawn_actor(&name, state::first::<G>(lua, state)?)
        }
    });
}

fn spawn<G: Host>(
    ctx: &mut Ctx<G>,
    lua: &Lua,
    (kind, definition): (Kind, u32),
    at: Tile,
    state: Option<Table>,
) -> Result<EntityId, Stop> {
    Ok(match state {
        Some(_) => ctx.spawn_with(
            kind,
            definition,
            at,
            (G::Public::default(), state::first::<G>(lua, state)?),
        ),
        None => ctx.spawn(kind, definition, at),
    })
}

fn defined<'a>(
    what: &str,
    all: &'a BTreeMap<u32, Definition>,
    number: u32,
) -> Result<&'a Definition, String> {
    all.get(&number).ok_or_else(|| format!("there is no {what} {number}"))
}
