//! A copy of a dungeon for each party.

use std::time::Duration;

use pampa_rules::Tile;

use crate::game::{Ctx, Done, Event, short};

pub fn descend(ctx: &mut Ctx, party: &str, stairs: Tile) -> Done {
    ctx.world().region(stairs).ok_or("no_place")?;
    let record = format!("dungeon/{}", short(party)?);
    let plane = ctx.record(&record).unwrap_or_else(|| {
        let plane = ctx.open_instance(stairs.plane, ctx.tile(), Duration::from_secs(10));
        ctx.set_record(&record, &plane);
        plane
    });
    ctx.teleport(Tile { plane, ..stairs });
    ctx.private_mut().party = Some(record);
    Ok(())
}

/// The party's copy has closed, so its next try opens a new one.
pub fn forget(ctx: &mut Ctx, tile: Tile) {
    let record = ctx.private().party.clone().filter(|it| ctx.record(it) == Some(tile.plane));
    if let Some(record) = record {
        ctx.delete_record(&record);
        ctx.tell(Event::DungeonClosed);
    }
}
