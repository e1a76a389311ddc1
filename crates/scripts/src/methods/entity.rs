//! The hook's own entity: its state, its motion, and who sees it.

use std::time::Duration;

use mlua::Table;
use pampa_rules::{Definition, Direction, EntityId, Kind, Tile, Way};
use rand::RngExt;

use crate::{api::Api, bind, host::Host, state};

pub(super) fn bind<G: Host>(api: &mut Api<G>) {
    bind!(api.reader, |ctx, lua| {
        /// What scripts keep for this entity. Change the table, and it is saved. It holds 32 KiB of
        /// texts, numbers, booleans, lists, and tables with texts as keys.
        fn state() -> Table {
            state::private(lua, ctx)?
        }
        /// As `state`, for 2 KiB that everyone in view gets.
        fn public_state() -> Table {
            state::public(lua, ctx)?
        }
    });
    bind!(api.reader, |ctx, _| {
        fn id() -> EntityId {
            ctx.id()
        }
        fn kind() -> Kind {
            ctx.kind()
        }
        /// A character's or an actor's name, or else that of its definition.
        fn name() -> String {
            ctx.name().into()
        }
        /// Its name, if it is an actor.
        fn actor() -> Option<String> {
            ctx.actor().map(Into::into)
        }
        /// The same for all characters of one account.
        fn account() -> Option<EntityId> {
            ctx.account()
        }
        /// The role that an operator has given the account, such as "staff", or "".
        fn role() -> String {
            ctx.role().into()
        }
        /// The number of its definition.
        fn definition() -> u32 {
            ctx.definition_number()
        }
        /// The keys of its definition.
        fn keys() -> Definition {
            ctx.definition().clone()
        }
        fn tile() -> Tile {
            ctx.tile()
        }
        fn heading() -> Direction {
            ctx.heading()
        }
        /// Where it first appeared, and where a creature respawns.
        fn home() -> Tile {
            ctx.home()
        }
        /// The seconds of one straight step.
        fn pace() -> Duration {
            ctx.pace()
        }
        /// The seconds since 1970, on which all shards agree.
        fn now() -> Duration {
            ctx.now()
        }
        /// The tags of which others need one to see this entity.
        fn seen_by() -> Vec<String> {
            ctx.seen_by().to_vec()
        }
        /// The tags that this entity holds.
        fn sight() -> Vec<String> {
            ctx.sight().to_vec()
        }
    });
    bind!(api.actor, |ctx, _| {
        /// A whole number from `least` to `most`.
        fn random(least: i32, most: i32) -> i32 {
            (least <= most)
                .then(|| ctx.rng().random_range(least..=most))
                .ok_or("`least` is over `most`")?
        }
        /// True in this share of the calls, from 0 to 1.
        fn chance(share: f64) -> bool {
            ctx.rng().random_bool(share.clamp(0.0, 1.0))
        }
        /// Commits the entity's state before anyone is told, so that no crash can undo this hook.
        /// A hook that changes items, records or tiles does so anyway.
        fn save() {
            ctx.save()
        }
        /// Keeps this character in the world for up to 50 seconds, even if its player leaves.
        fn stay(seconds: Duration) {
            ctx.stay(seconds)
        }
        fn set_home(home: Tile) {
            ctx.world().region(home).ok_or("that tile is outside the world")?;
            ctx.set_home(home)
        }
        /// Sets whether it keeps bodies off its tile. False if another is there.
        fn set_solid(solid: bool) -> bool {
            ctx.set_solid(solid)
        }
        fn face(direction: Direction) {
            ctx.face(direction)
        }
        /// From 0.04 to 10.
        fn set_pace(seconds: Duration) {
            ctx.set_pace(seconds)
        }
        /// Tries a step, at the entity's pace. Of a step, a push, a teleport, a despawn and a kick, only a hook's last is done.
        fn step(way: Way) {
            ctx.step(way)
        }
        /// Tries a step at once.
        fn force_step(way: Way) {
            ctx.force_step(way)
        }
        /// Moves it up to 16 tiles in a line.
        fn push(way: Way, tiles: u32) {
            ctx.push(way, tiles)
        }
        /// Goes to the free tile nearest to `to`, if it may be there.
        fn teleport(to: Tile) {
            ctx.teleport(to)
        }
        /// The same, also where it may not be, such as on water.
        fn force_teleport(to: Tile) {
            ctx.force_teleport(to)
        }
        /// Hides it from all who hold none of the tags. With none, all see it.
        fn set_seen_by(tags: Vec<String>) {
            ctx.set_seen_by(tags)
        }
        /// Gives it a tag, or takes that away.
        fn set_sight(tag: String, holds: bool) {
            ctx.set_sight(&tag, holds)
        }
        /// Takes this creature, fixture or actor out of the world: for good, or until it respawns.
        fn despawn(returns_in: Option<Duration>) {
            ctx.despawn(returns_in)
        }
        /// Closes the player's connection.
        fn kick(reason: String) {
            ctx.kick(&reason)
        }
        /// Keeps a character's account from logging in. 0 seconds let it again.
        fn ban(name: String, seconds: Duration, reason: String) {
            ctx.ban(&name, seconds, &reason)
        }
    });
}
