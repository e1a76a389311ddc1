use pampa_world::Tile;

use super::*;
use crate::{
    play::motion::{self, Purpose},
    testing::*,
};

const BEYOND: Tile = Tile::new(0, EDGE.x + 1, EDGE.y);

struct Side {
    cx: Context,
    handoffs: Handoffs,
}

/// The west has offered Ana, and the east has yet to get the offer.
fn offered() -> (Side, Side, Offer) {
    let [mut west, east] =
        [WEST, EAST].map(|me| Side { cx: context(me), handoffs: Handoffs::default() });
    character(&mut west.cx, ANA, EDGE);
    west.cx.state.player(ANA).in_doubt = 3;
    let crossing = motion::step(&mut west.cx, ANA, pampa_world::Way::East, Purpose::Command(1));
    west.handoffs.offer(&mut west.cx, crossing.unwrap());
    let Some(peer_message::Message::Offer(offer)) = sent_to_peers(&mut west.cx).pop() else {
        panic!()
    };
    (west, east, offer)
}

impl Side {
    fn settle(&mut self, verdict: Verdict) {
        match commit(&mut self.cx).1 {
            Waiter::Arrival(number) => {
                self.handoffs.handle_arrival(&mut self.cx, number, verdict, &Receipt::default())
            }
            Waiter::Reclaim(attempt) => {
                self.handoffs.handle_reclaim(&mut self.cx, attempt, verdict)
            }
            other => panic!("{other:?}"),
        }
    }

    fn answer(&mut self, source: &mut Side) {
        let Some(peer_message::Message::Answer(answer)) = sent_to_peers(&mut self.cx).pop() else {
            panic!()
        };
        source.handoffs.handle_answer(&mut source.cx, EAST, answer);
    }

    fn refusals(&mut self) -> Vec<&str> {
        self.cx.state.player(ANA).refused.iter().map(|it| &it.reason[..]).collect()
    }
}

#[test]
fn both_tiles_are_held_until_the_destination_has_committed_and_answered() {
    let (mut west, mut east, offer) = offered();
    east.handoffs.handle_offer(&mut east.cx, WEST, offer);
    assert_eq!(
        (west.cx.state.body_at(EDGE), east.cx.state.body_at(BEYOND)),
        (Some(ANA), Some(ANA))
    );
    assert!(east.cx.state.get(ANA).is_none());

    east.settle(Verdict::Done);
    east.answer(&mut west);
    assert_eq!((west.cx.state.body_at(EDGE), west.handoffs.next_due()), (None, None));
    assert_eq!(east.cx.state.entity(ANA).info.version.incarnation, 1);
    assert_eq!(east.cx.state.player(ANA).answered, 1);
}

#[test]
fn a_taken_tile_refuses_the_step() {
    let (mut west, mut east, offer) = offered();
    character(&mut east.cx, EntityId(8), BEYOND);
    east.handoffs.handle_offer(&mut east.cx, WEST, offer);
    east.answer(&mut west);
    assert_eq!(west.refusals(), ["occupied"]);
    assert_eq!(west.cx.state.entity(ANA).work.doing, Doing::Nothing);
}

#[test]
fn an_unanswered_offer_is_settled_by_whose_write_wins() {
    for (source, destination) in [(Verdict::Done, Verdict::Stale), (Verdict::Stale, Verdict::Done)]
    {
        let (mut west, mut east, offer) = offered();
        east.handoffs.handle_offer(&mut east.cx, WEST, offer);
        west.cx.time.advance(OFFER_TIME);
        west.handoffs.handle_timeout(&mut west.cx);
        west.settle(source);
        east.settle(destination);
        let bodies =
            (west.cx.state.body_at(EDGE).is_some(), east.cx.state.body_at(BEYOND).is_some());
        assert_eq!(bodies, (source == Verdict::Done, destination == Verdict::Done));
    }
}

#[test]
fn an_offer_to_a_shard_that_has_left_is_reclaimed_at_once() {
    let (mut west, ..) = offered();
    west.cx.cluster.handle_directory(Duration::ZERO, &directory(&[WEST]));
    west.handoffs.handle_members_changed(&mut west.cx);
    west.settle(Verdict::Done);
    assert_eq!(west.refusals(), ["unavailable"]);
}

#[test]
fn commands_that_a_dead_shard_may_have_run_stay_in_doubt_at_the_destination() {
    let (_, mut east, offer) = offered();
    east.handoffs.handle_offer(&mut east.cx, WEST, offer);
    east.settle(Verdict::Done);
    assert_eq!(east.cx.state.player(ANA).in_doubt, 3);
}
