//! Short ways to write what a server sends.

use pampa_client::{
    Direction, Kind, Terrain, Tile,
    protocol::{self as wire, server_message::Message},
};

use crate::world;

/// Ids pass 32 bits.
pub const OWN: u64 = 1 << 40;
pub const MAX_PENDING: u32 = 6;

pub fn welcome() -> Message {
    Message::Welcome(wire::Welcome {
        version: 1,
        world: "vectors".into(),
        world_version: world::VERSION.into(),
        region_width: world::SIZE[0] as u32,
        region_height: world::SIZE[1] as u32,
        window_width: world::WINDOW[0],
        window_height: world::WINDOW[1],
        step_ms: 200,
        max_pending: MAX_PENDING,
    })
}

pub fn logged_in(token: &str) -> Message {
    Message::LoggedIn(wire::LoggedIn { entity: OWN, name: "Ñandú".into(), token: token.into() })
}

/// What follows `LoggedIn`.
pub fn arrival(tile: Tile) -> [Message; 3] {
    let view = wire::View { reset: true, ..view_round(tile) };
    [position(0, tile, Direction::South, &[]), details(false), Message::View(view)]
}

pub fn details(diagonals: bool) -> Message {
    Message::Details(wire::Details { diagonals, ..<_>::default() })
}

pub fn view_round(Tile { plane, x, y }: Tile) -> wire::View {
    let (column, row) = (4 * x / world::SIZE[0], 4 * y / world::SIZE[1]);
    wire::View { plane, column, row, ..<_>::default() }
}

pub fn position(answered: u32, tile: Tile, heading: Direction, refused: &[(u32, &str)]) -> Message {
    let refusal = |&(number, reason): &(u32, &str)| wire::Refusal { number, reason: reason.into() };
    let (tile, refused) = (Some(tile.into()), refused.iter().map(refusal).collect());
    Message::Position(wire::Position { answered, tile, heading: heading.into(), refused })
}

pub fn failure(code: &str) -> wire::Failure {
    wire::Failure { code: code.into(), detail: "For people.".into() }
}

/// A solid one, unless it is an item.
pub fn entity(id: u64, kind: Kind, Tile { x, y, .. }: Tile) -> wire::Entity {
    wire::Entity { id, kind: kind.into(), x, y, solid: kind != Kind::Item, ..<_>::default() }
}

pub fn live_tile(id: u64, tile: Tile, terrain: Terrain) -> wire::Entity {
    let live_tile = Some(wire::LiveTile { terrain: terrain.0.into(), ..<_>::default() });
    wire::Entity { live_tile, solid: terrain.is_wall(), ..entity(id, Kind::Fixture, tile) }
}

pub fn entered(entities: impl Into<Vec<wire::Entity>>) -> Message {
    Message::Update(wire::Update { entered: entities.into(), ..<_>::default() })
}

pub fn stepped(steps: &[(u64, Direction)]) -> Message {
    let steps = steps.iter().map(|&(id, direction)| id * 4 + direction as u64).collect();
    Message::Update(wire::Update { steps, ..<_>::default() })
}

pub fn moved(id: u64, Tile { x, y, .. }: Tile, heading: Direction) -> Message {
    let moved = vec![wire::Moved { id, x, y, heading: heading.into() }];
    Message::Update(wire::Update { moved, ..<_>::default() })
}

pub fn changed(change: wire::Changed) -> Message {
    Message::Update(wire::Update { changed: vec![change], ..<_>::default() })
}

pub fn said(entity: u64, text: &'static str) -> Message {
    let events = vec![wire::Event { entity, payload: text.into() }];
    Message::Update(wire::Update { events, ..<_>::default() })
}

pub fn exited(id: u64) -> Message {
    Message::Update(wire::Update { exited: vec![id], ..<_>::default() })
}
