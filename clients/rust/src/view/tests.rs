use pampa_proto::client::{Moved, Position, Update};

use super::*;
use crate::sample::*;

fn known(view: &View) -> Vec<u64> {
    let mut ids: Vec<u64> = view.entities().keys().map(|id| id.0).collect();
    ids.sort();
    ids
}

#[test]
fn any_word_of_an_unknown_entity_is_a_violation() {
    let updates = [
        Update { changed: vec![wire::Changed { id: 7, ..<_>::default() }], ..<_>::default() },
        Update { events: vec![wire::Event { entity: 7, ..<_>::default() }], ..<_>::default() },
        Update { moved: vec![Moved { id: 7, x: 50, y: 51, heading: 0 }], ..<_>::default() },
    ];
    for message in
        updates.map(Message::Update).into_iter().chain([step(7, Direction::East), exit(7)])
    {
        assert!(after([enter(7, 40, 40), message.clone()]).is_ok());
        assert!(matches!(after([message]), Err(Violation::Unknown { id: EntityId(7), .. })));
    }
}

#[test]
fn an_entry_for_a_known_entity_is_a_violation() {
    let twice = after([enter(7, 40, 40), enter(7, 40, 40)]);
    assert_eq!(twice.unwrap_err(), Violation::AlreadyKnown(EntityId(7)));
    assert_eq!(after([enter(OWN, 40, 40)]).unwrap_err(), Violation::AlreadyKnown(EntityId(OWN)));
}

#[test]
fn nothing_may_be_shown_outside_the_view() {
    assert!(after([enter(7, 21, 22), enter(8, 81, 85)]).is_ok());
    for (x, y) in [(20, 50), (82, 50), (50, 21), (50, 86)] {
        assert!(matches!(after([enter(7, x, y)]), Err(Violation::OutsideView { .. })));
        let jump = Update { moved: vec![Moved { id: 7, x, y, heading: 0 }], ..Update::default() };
        let jumped = after([enter(7, 40, 40), Message::Update(jump)]);
        assert!(matches!(jumped, Err(Violation::OutsideView { .. })));
    }
}

#[test]
fn an_entity_that_steps_out_is_dropped() {
    let view = after([
        enter(7, 21, 50),
        enter(8, 22, 50),
        step(7, Direction::West),
        step(8, Direction::West),
    ]);
    assert_eq!(known(&view.unwrap()), [8]);
}

#[test]
fn only_the_servers_notice_frees_a_subregion() {
    let far = Position { tile: Some(Tile::new(0, 70, 50).into()), ..Position::default() };
    let mut messages = vec![enter(7, 30, 50), enter(8, 45, 50), Message::Position(far)];
    assert_eq!(known(&after(messages.clone()).unwrap()), [7, 8]);
    messages.push(look(3, 2));
    assert_eq!(known(&after(messages.clone()).unwrap()), [8]);
    messages.push(Message::View(wire::View {
        plane: 0,
        column: 3,
        row: 2,
        reset: true,
        ..<_>::default()
    }));
    assert!(after(messages).unwrap().entities().is_empty());
}

#[test]
fn each_command_is_answered_once() {
    let mut view = after([]).unwrap();
    let sent = (0..3).filter_map(|_| view.command(Action::Step(0))).count();
    assert_eq!(sent, 2, "the welcome allows two");

    let mut events = Vec::new();
    let mut give =
        |message| view.handle(ServerMessage { message: Some(message) }, |e| events.push(e));
    assert!(give(position(3, &[])).is_err());
    give(position(2, &[2])).unwrap();
    assert!(give(position(1, &[])).is_err());
    assert!(give(position(2, &[2])).is_err());
    let answer = |number, refusal: Option<&str>| Event::Answered {
        number,
        refusal: refusal.map(Into::into),
    };
    assert_eq!(events, [answer(1, None), answer(2, Some("blocked")), Event::Position(HERE)]);
}

#[test]
fn bytes_may_be_cut_anywhere() {
    let long = Message::Event(vec![b'x'; 300].into());
    let messages = arrival().into_iter().chain([long, enter(7, 40, 40), step(7, Direction::East)]);
    let frame = |message| ServerMessage { message: Some(message) }.encode_length_delimited_to_vec();
    let bytes: Vec<u8> = messages.flat_map(frame).collect();
    for size in 1..=bytes.len() {
        let mut view = View::default();
        bytes.chunks(size).for_each(|chunk| view.handle_bytes(chunk, drop).unwrap());
        assert_eq!(view.entities()[&EntityId(7)].tile, Tile::new(0, 41, 40));
    }
}

#[test]
fn bytes_that_are_no_message_are_refused_at_once() {
    let read = |bytes: &[u8]| View::default().handle_bytes(bytes, drop);
    assert!(matches!(read(&[0xff, 0xff, 0xff, 0x7f]), Err(Violation::TooLarge(_))));
    assert!(matches!(read(&[0xff; 10]), Err(Violation::Malformed(_))));
    assert!(matches!(read(&[2, 0x0a, 9]), Err(Violation::Malformed(_))));
}
