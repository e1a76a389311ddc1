use super::*;
use crate::testing::*;

#[test]
fn a_step_moves_the_body_and_the_membership_and_is_one_entry() {
    let (mut cx, from, to) = (context(WEST), Tile::new(0, 20, 5), Tile::new(0, 21, 5));
    character(&mut cx, ANA, from);
    cx.state.move_to(ANA, to, Direction::East);

    let state = &cx.state;
    assert_eq!((state.body_at(from), state.body_at(to)), (None, Some(ANA)));
    let [old, new] = [from, to].map(|tile| state.subregion_at(tile));
    assert_eq!((state.members(old).count(), state.members(new).count()), (0, 1));
    let info = state.entity(ANA).info.clone();
    assert_eq!(journal(&mut cx), [Entry::ChangedSubregion { from: old, to: new, info }]);
}

#[test]
fn a_step_inside_a_subregion_moves_the_body_and_logs_the_new_position() {
    let (mut cx, from, to) = (context(WEST), Tile::new(0, 19, 5), Tile::new(0, 20, 5));
    character(&mut cx, ANA, from);
    cx.state.move_to(ANA, to, Direction::East);

    assert_eq!((cx.state.body_at(from), cx.state.body_at(to)), (None, Some(ANA)));
    let (at, position) = (cx.state.subregion_at(from), cx.state.entity(ANA).position());
    assert_eq!(journal(&mut cx), [Entry::Moved { at, id: ANA, kind: Kind::Character, position }]);
}

#[test]
fn a_hooks_changes_are_one_version_and_one_entry_and_a_change_of_nothing_is_none() {
    let mut cx = context(WEST);
    character(&mut cx, ANA, EDGE);
    let heading = cx.state.entity(ANA).info.heading;
    cx.state.change(Duration::ZERO, ANA, [Change::Heading(heading), Change::Solid(true)]);
    assert_eq!(journal(&mut cx), []);

    cx.state.change(Duration::ZERO, ANA, [Change::Solid(false), Change::Private("1".into())]);
    assert_eq!(cx.state.body_at(EDGE), None);
    let [Entry::Changed { info, dirty, .. }] = &journal(&mut cx)[..] else { panic!() };
    assert_eq!((info.version.counter, *dirty), (1, Dirty::ROW | Dirty::INFO | Dirty::DETAILS));
}

#[test]
fn an_entity_that_has_despawned_is_kept_but_not_seen_until_it_is_moved_back() {
    let mut cx = context(WEST);
    character(&mut cx, ANA, EDGE);
    cx.state.despawn(ANA);
    assert!(
        cx.state.get(ANA).is_some()
            && cx.state.find(ANA).is_none()
            && !cx.state.is_occupied(EDGE, &|_| true)
    );
    cx.state.move_to(ANA, EDGE, Direction::North);
    assert!(cx.state.find(ANA).is_some() && cx.state.is_occupied(EDGE, &|_| true));
    assert!(matches!(
        journal(&mut cx)[..],
        [Entry::Left { .. }, Entry::Entered { .. }, Entry::Changed { .. }]
    ));
}
