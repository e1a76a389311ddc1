//! Doors. Each tile of one is a fixture, here called a leaf, which is closed while it is solid.
//!
//! The easternmost leaf decides for all, so two players at different leaves cannot set them at odds.

use pampa_rules::{Definition, Direction, EntityId, Kind, Tile};

use crate::{Ctx, Done, Effect, Seen, require};

const DOOR: i64 = 6;
const KEY: i64 = 9;
/// How far a door is followed each way.
const WIDEST: usize = 8;

pub fn appear(ctx: &mut Ctx) {
    let is_new = !std::mem::replace(&mut ctx.private_mut().begun, true);
    let door = ctx.definition();
    // `abierta` is inverted.
    if is_new && is_door(door) && (door.number("abierta") == 1 || door.number("cerrada") == 1) {
        ctx.set_solid(true);
    }
}

pub fn work(ctx: &mut Ctx, open: Option<bool>) -> Done {
    let front = leaf_at(ctx, ctx.tile().toward(ctx.heading())).ok_or("no_door")?;
    require(can_unlock(ctx, front.definition()), "locked")?;
    let open = open.unwrap_or(front.is_solid());
    let mut leaves: Vec<Seen> = beside(ctx, &front, Direction::West).collect();
    let east: Vec<Seen> = beside(ctx, &front, Direction::East).collect();
    leaves.extend([front].into_iter().chain(east));
    let in_the_way = |leaf: &Seen| !leaf.is_solid() && ctx.is_occupied(leaf.tile());
    require(open || !leaves.iter().any(in_the_way), "occupied")?;
    let mut leaves: Vec<EntityId> = leaves.iter().map(Seen::id).collect();
    let leader = leaves.pop().expect("the leaf in front is among them");
    ctx.send(leader, Effect::Swing { open, leaves });
    Ok(())
}

/// The leading leaf's part.
pub fn swing(ctx: &mut Ctx, open: bool, others: &[EntityId]) {
    if ctx.set_solid(!open) {
        for &leaf in others {
            ctx.send(leaf, Effect::Follow { open, leaves: others.to_vec() });
        }
    }
}

/// Another leaf's part. If someone has got in its way meanwhile, the whole door opens again.
pub fn follow(ctx: &mut Ctx, leader: EntityId, open: bool, leaves: Vec<EntityId>) {
    if !ctx.set_solid(!open) {
        ctx.send(leader, Effect::Swing { open: true, leaves });
    }
}

fn is_door(definition: &Definition) -> bool {
    definition.number("objtype") == DOOR
}

fn leaf_at<'a>(ctx: &Ctx<'a>, tile: Tile) -> Option<Seen<'a>> {
    ctx.at(tile).find(|it| it.kind() == Kind::Fixture && is_door(it.definition()))
}

/// The further leaves of the same door one way, nearest first.
fn beside<'a>(ctx: &Ctx<'a>, leaf: &Seen, way: Direction) -> impl Iterator<Item = Seen<'a>> {
    let door = leaf.definition_number();
    let next = move |tile: Tile| {
        leaf_at(ctx, tile.toward(way)).filter(|it| it.definition_number() == door)
    };
    std::iter::successors(next(leaf.tile()), move |leaf| next(leaf.tile())).take(WIDEST)
}

fn can_unlock(ctx: &Ctx, door: &Definition) -> bool {
    let objects = &ctx.world().definitions.objects;
    let mut held = ctx.inventory().iter().filter_map(|item| objects.get(&item.definition));
    let fits =
        |it: &Definition| it.number("objtype") == KEY && it.number("clave") == door.number("clave");
    door.number("llave") == 0 || held.any(fits)
}
