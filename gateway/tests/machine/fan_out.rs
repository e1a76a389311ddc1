//! What viewers are told of each other.

use pampa_client::{Departure, Event};
use pampa_feed::{BusEvent, Subject};
use pampa_gateway::{Closing, ConnectionId, End};
use pampa_world::{Direction::*, EntityId, Kind};

use crate::rig::{Rig, tile};

const WOLF: EntityId = EntityId(50);

/// Player 1, whose view ends after x = 61, and a wolf on its last tile.
fn wolf_at_the_edge() -> Rig {
    let mut rig = Rig::new();
    rig.truth.spawn(WOLF.0, Kind::Creature, tile(61, 30));
    rig.enter(1, tile(30, 30));
    rig
}

fn heard(events: Vec<Event>) -> Vec<String> {
    let text = |event| match event {
        Event::Passing { payload, .. } | Event::Game(payload) => {
            String::from_utf8(payload.into()).ok()
        }
        _ => None,
    };
    events.into_iter().filter_map(text).collect()
}

#[test]
fn a_step_out_of_view_is_a_step_whether_or_not_anyone_sees_where_it_leads() {
    for is_watched in [false, true] {
        let mut rig = wolf_at_the_edge();
        if is_watched {
            rig.enter(2, tile(100, 30));
        }
        rig.step(WOLF.0, East);
        rig.settle();
        let left = Event::Left { id: WOLF, tile: tile(62, 30), how: Departure::Stepped };
        assert_eq!(rig.events(1).last(), Some(&left));
        rig.finish();
    }
}

#[test]
fn a_teleport_out_of_view_does_not_say_where_to() {
    let mut rig = wolf_at_the_edge();
    rig.enter(2, tile(100, 30));
    rig.put(WOLF.0, tile(63, 30), East);
    rig.settle();
    assert_eq!(
        rig.events(1),
        [Event::Left { id: WOLF, tile: tile(61, 30), how: Departure::Exited }]
    );
    assert_eq!(
        rig.events(2),
        [Event::Entered { id: WOLF, kind: Kind::Creature, tile: tile(63, 30) }]
    );
    rig.finish();
}

#[test]
fn a_new_subregion_is_named_before_its_entries_and_keeps_what_stays_in_view() {
    let mut rig = wolf_at_the_edge();
    rig.truth.spawn(51, Kind::Item, tile(70, 30));
    rig.put(1, tile(41, 30), East);
    rig.settle();
    let events = rig.events(1);
    assert!(
        matches!(
            events[..],
            [Event::Position(_), Event::Subregion(_), Event::Entered { id: EntityId(51), .. }]
        ),
        "{events:?}"
    );
    assert_eq!(rig.seats[&1].writes, 1);
    rig.finish();
}

#[test]
fn a_first_view_waits_for_its_snapshots_but_not_for_ever() {
    let mut rig = Rig::new();
    rig.arrive(1, tile(30, 30));
    rig.flush();
    assert_eq!(rig.events(1), []);
    rig.now += std::time::Duration::from_millis(400);
    rig.gateway.handle_timeout(rig.now);
    rig.flush();
    assert!(rig.seats[&1].view.is_in_world());
    rig.finish();
}

#[test]
fn a_player_hears_its_own_speech_once_even_as_it_teleports() {
    let mut rig = wolf_at_the_edge();
    rig.enter(2, tile(31, 30));
    rig.truth.say(1, "here");
    rig.settle();
    assert_eq!(heard(rig.events(1)), ["here"]);
    assert_eq!(heard(rig.events(2)), ["here"]);

    // The private stream outruns the feed, so the view has moved on when the words arrive.
    rig.truth.say(1, "farewell");
    rig.put(1, tile(150, 150), South);
    rig.flush();
    rig.settle();
    assert_eq!(heard(rig.events(1)), ["farewell"]);
    assert_eq!(heard(rig.events(2)), ["farewell"]);
    rig.finish();
}

#[test]
fn an_event_for_everyone_reaches_each_player_once() {
    let mut rig = wolf_at_the_edge();
    rig.enter(2, tile(150, 150));
    rig.gateway.handle_bus(rig.now, BusEvent::Message(Subject::Everyone, "dawn".into()));
    rig.settle();
    assert_eq!([heard(rig.events(1)), heard(rig.events(2))], [["dawn"], ["dawn"]]);
    rig.finish();
}

#[test]
fn only_players_with_news_are_written_to() {
    let mut rig = wolf_at_the_edge();
    rig.enter(2, tile(150, 150));
    rig.step(WOLF.0, West);
    rig.wait(5000);
    assert_eq!([rig.seats[&1].writes, rig.seats[&2].writes], [1, 0]);
    assert_eq!(rig.gateway.next_flush(), None);
    rig.finish();
}

#[test]
fn a_crowd_gets_one_write_each_and_about_three_bytes_a_move() {
    let mut rig = Rig::new();
    let crowd = 20_000..20_200;
    crowd.clone().for_each(|id| rig.arrive(id, tile(22 + id as i32 % 15, 23 + id as i32 % 17)));
    rig.enter(1, tile(150, 150));
    crowd.clone().for_each(|id| rig.step(id, East));
    rig.now += rig.gateway.stats().write_interval;
    rig.settle();
    for id in crowd {
        let moves = rig.events(id).iter().filter(|e| matches!(e, Event::Moved { .. })).count();
        assert_eq!((rig.seats[&id].writes, moves), (1, 199));
        assert!(rig.seats[&id].bytes < 199 * 3 + 30, "{}", rig.seats[&id].bytes);
    }
    rig.finish();
}

#[test]
fn a_client_that_fell_behind_gets_a_fresh_view_and_its_own_events() {
    let mut rig = wolf_at_the_edge();
    rig.gateway.handle_behind(ConnectionId(1));
    rig.truth.remove(WOLF.0);
    rig.truth.spawn(51, Kind::Item, tile(31, 30));
    rig.truth.say(1, "ouch");
    rig.wait(2000);
    assert_eq!(rig.events(1), []);

    rig.gateway.handle_caught_up(ConnectionId(1));
    rig.settle();
    assert_eq!(Vec::from_iter(rig.seats[&1].view.entities().keys()), [&EntityId(51)]);
    assert_eq!(heard(rig.events(1)), ["ouch"]);
    rig.finish();
}

#[test]
fn events_cannot_pile_up_without_end_for_a_client_that_is_behind() {
    let mut rig = wolf_at_the_edge();
    rig.gateway.handle_behind(ConnectionId(1));
    for _ in 0..300 {
        rig.gateway.handle_bus(rig.now, BusEvent::Message(Subject::Everyone, vec![0; 1000].into()));
        rig.settle();
    }
    assert_eq!(rig.seats[&1].end, Some(End::Closed(Closing::Slow)));
    rig.finish();
}
