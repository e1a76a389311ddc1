use pampa_proto::client::server_message::Message;
use pampa_world::Direction::{self, East, North, South};

use super::*;
use pampa_client::sample::{HERE, OWN, after, enter, exit, look, step};

fn body(id: u64, x: i32, y: i32, heading: Direction) -> Inspected {
    let tile = Some(Tile::new(0, x, y).into());
    let info =
        EntityInfo { id, tile, heading: heading.into(), solid: true, ..EntityInfo::default() };
    Inspected { info: Some(info), handoffs: 0, ..<_>::default() }
}

fn world(others: impl IntoIterator<Item = Inspected>) -> Truth {
    Truth::new(others.into_iter().chain([body(OWN, HERE.x, HERE.y, North)]))
}

fn is_caught(truth: &Truth, messages: Vec<Message>) -> bool {
    !after(messages).is_ok_and(|view| truth.compare(&view).is_ok())
}

#[test]
fn a_dropped_repeated_or_reordered_event_is_caught() {
    // Each depends on the one before it, so no swap of neighbours is harmless.
    let story = vec![enter(7, 30, 30), exit(7), enter(7, 40, 40), step(7, East), step(7, South)];
    let truth = world([body(7, 41, 41, South), body(9, 82, 50, North)]);
    assert_eq!(truth.compare(&after(story.clone()).unwrap()), Ok(1));

    for i in 0..story.len() {
        let (mut dropped, mut repeated, mut swapped) =
            (story.clone(), story.clone(), story.clone());
        dropped.remove(i);
        repeated.insert(i, story[i].clone());
        swapped.swap(i, if i == 0 { 1 } else { i - 1 });
        for tampered in [dropped, repeated, swapped] {
            assert!(is_caught(&truth, tampered.clone()), "{tampered:?}");
        }
    }
}

#[test]
fn a_ghost_or_a_gap_is_caught() {
    assert!(is_caught(&world([]), vec![enter(7, 40, 40)]));
    for (x, y) in [(21, 22), (81, 85)] {
        assert!(is_caught(&world([body(7, x, y, North)]), vec![]));
    }
    for (x, y) in [(20, 22), (21, 21), (82, 85), (81, 86)] {
        assert!(!is_caught(&world([body(7, x, y, North)]), vec![]));
    }
}

#[test]
fn a_wrong_own_place_or_subregion_is_caught() {
    assert!(is_caught(&Truth::new([body(OWN, HERE.x + 1, HERE.y, North)]), vec![]));
    assert!(is_caught(&Truth::new([]), vec![]));
    assert!(is_caught(&world([]), vec![look(3, 2)]));
}

#[test]
fn two_copies_or_two_bodies_are_caught() {
    assert_eq!(world([body(7, 1, 1, North), body(8, 2, 1, North)]).faults(), [""; 0]);
    assert_eq!(world([body(7, 1, 1, North), body(7, 2, 1, North)]).faults().len(), 1);
    assert_eq!(world([body(7, 1, 1, North), body(8, 1, 1, North)]).faults().len(), 1);
}

#[test]
fn only_a_stranger_who_moves_is_excused() {
    let (earlier, stale) = (world([body(7, 40, 40, North)]), vec![enter(7, 40, 41)]);
    for (x, ours, caught) in [(41, false, false), (41, true, true), (40, false, true)] {
        let mut truth = world([body(7, x, 40, North)]);
        truth.ignore_moving(&earlier, |_| ours);
        assert_eq!(is_caught(&truth, stale.clone()), caught);
    }
}
