use pampa_store::Verdict;
use pampa_world::{EntityId, Target};

use super::*;

const TIME: Time = Time { now: Duration::ZERO, since_1970: Duration::ZERO };

fn search(id: u64) -> Operation {
    Operation::Locate(Target::Id(EntityId(id)))
}

fn done(lane: Lane, count: usize) -> Receipt {
    Receipt { lane, verdicts: vec![Verdict::Done; count], ..Receipt::default() }
}

#[test]
fn a_lane_has_one_commit_in_flight_and_the_other_does_not_wait_for_it() {
    let mut commits = Commits::<u8>::new(ShardId(1));
    let mut poll_after = |operation, lane| {
        commits.push(operation, 0);
        commits.poll(TIME, lane, Vec::new).is_some()
    };
    let reread = || Operation::Reread(Notice::Inventory(EntityId(1)));
    assert!(poll_after(reread(), Lane::State));
    assert!(!poll_after(reread(), Lane::State));
    assert!(poll_after(search(1), Lane::Travel));
    assert!(commits.has_room(TIME.now, Lane::State) && !commits.has_room(LATE_AFTER, Lane::State));
}

#[test]
fn operations_that_were_left_over_go_first_in_the_next_commit_with_their_waiters() {
    let mut commits = Commits::new(ShardId(1));
    (1..=3).for_each(|id| commits.push(search(id), id));
    commits.poll(TIME, Lane::Travel, Vec::new).unwrap();
    commits.push(search(4), 4);
    let mut receipt = Receipt { left_over: vec![search(2), search(3)], ..done(Lane::Travel, 1) };
    assert_eq!(commits.handle_receipt(&mut receipt), [1]);

    let next = commits.poll(TIME, Lane::Travel, Vec::new).unwrap();
    assert_eq!((next.number, next.operations), (2, vec![search(2), search(3), search(4)]));
    assert_eq!(commits.handle_receipt(&mut done(Lane::Travel, 3)), [2, 3, 4]);
}

#[test]
fn a_region_move_goes_alone_and_what_waited_goes_before_the_next_move() {
    let mut commits = Commits::<u8>::new(ShardId(1));
    commits.send_move(TIME, Operation::Load(Vec::new()), 0);
    commits.push(search(1), 0);
    assert!(commits.poll(TIME, Lane::Travel, Vec::new).is_none());
    commits.handle_receipt(&mut done(Lane::State, 1));
    assert!(!commits.is_open_to_a_move());
    assert!(commits.poll(TIME, Lane::Travel, Vec::new).is_some());
    assert!(commits.is_open_to_a_move());
}
