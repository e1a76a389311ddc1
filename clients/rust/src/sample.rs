//! Server messages made by hand, for tests of a [`View`] and of what is built on one.

use pampa_proto::client::{
    self as wire, LoggedIn, Position, Refusal, ServerMessage, Update, Welcome,
    server_message::Message,
};
use pampa_world::{Direction, Geometry, Tile};

use crate::{View, Violation};

pub const OWN: u64 = 1;
/// In subregion (2, 2), whose view runs from 21 to 81 across and from 22 to 85 down.
pub const HERE: Tile = Tile::new(0, 50, 50);

/// A welcome to a world of the default sizes, and a login.
pub fn login(entity: u64, max_pending: u32) -> [Message; 2] {
    let [region_width, region_height] = Geometry::default().region_size();
    let [window_width, window_height] = Geometry::default().window_size();
    let sizes =
        Welcome { region_width, region_height, window_width, window_height, ..<_>::default() };
    let logged_in = LoggedIn { entity, ..LoggedIn::default() };
    [Message::Welcome(Welcome { max_pending, ..sizes }), Message::LoggedIn(logged_in)]
}

pub fn arrival() -> Vec<Message> {
    [login(OWN, 2), [position(0, &[]), look(2, 2)]].concat()
}

/// The view of a player at [`HERE`] who was then sent `messages`.
pub fn after(messages: impl IntoIterator<Item = Message>) -> Result<View, Violation> {
    view_of(arrival().into_iter().chain(messages))
}

pub fn view_of(messages: impl IntoIterator<Item = Message>) -> Result<View, Violation> {
    let mut view = View::default();
    for message in messages {
        view.handle(ServerMessage { message: Some(message) }, drop)?;
    }
    Ok(view)
}

pub fn enter(id: u64, x: i32, y: i32) -> Message {
    let entered = vec![wire::Entity { id, x, y, solid: true, ..<_>::default() }];
    Message::Update(Update { entered, ..Update::default() })
}

pub fn step(id: u64, direction: Direction) -> Message {
    Message::Update(Update { steps: vec![id * 4 + direction as u64], ..Update::default() })
}

pub fn exit(id: u64) -> Message {
    Message::Update(Update { exited: vec![id], ..Update::default() })
}

pub fn look(column: i32, row: i32) -> Message {
    Message::View(wire::View { plane: 0, column, row, reset: false, ..<_>::default() })
}

pub fn position(answered: u32, refused: &[u32]) -> Message {
    let refused = refused.iter().map(|&number| Refusal { number, reason: "blocked".into() });
    let tile = Some(HERE.into());
    Message::Position(Position { answered, tile, refused: refused.collect(), heading: 0 })
}
