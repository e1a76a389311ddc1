//! How a login follows its character from shard to shard.

use pampa_client::Event;
use pampa_gateway::{Closing, ConnectionId, End, MAX_PENDING};
use pampa_proto::{
    client::{Command, Details, Refusal, Waiting},
    shard::{Elsewhere, Empty, Left, Own, ToGateway, to_gateway::Message},
};
use pampa_world::{EntityId, ShardId};

use crate::rig::{A, B, Rig, tile};

const NOTHING: [&str; 0] = [];
const CONNECTION: ConnectionId = ConnectionId(1);

/// Player 1, served by shard A, which has been sent so many commands.
fn playing(commands: usize) -> Rig {
    let mut rig = Rig::new();
    rig.enter(1, tile(30, 30));
    (0..commands).for_each(|_| rig.command(1));
    assert_eq!(rig.sent().len(), commands);
    rig
}

fn greeting(rig: &Rig, incarnation: u64, answered: u32) -> Own {
    Own { incarnation, answered, greeting: true, ..rig.own(1) }
}

fn say(rig: &mut Rig, from: ShardId, own: impl FnOnce(&Rig) -> Own) {
    rig.tell(from, 1, Message::Own(own(rig)));
    rig.settle();
}

fn elsewhere(to: u64) -> Message {
    Message::Elsewhere(Elsewhere { shard: to, has_region: false })
}

fn waiting(waiting: bool) -> Event {
    Event::Waiting(Waiting { waiting, place: 0 })
}

#[test]
fn a_greeting_is_answered_with_the_unanswered_commands_and_then_leave() {
    let mut rig = playing(3);
    rig.gateway.handle_logout(rig.now, CONNECTION);
    assert_eq!(rig.sent(), ["1 leave"]);
    say(&mut rig, B, |rig| greeting(rig, 1, 1));
    assert_eq!(rig.sent(), ["2 commands [2, 3]", "2 leave"]);
    assert_eq!(rig.seats[&1].end, None);

    rig.tell(B, 1, Message::Own(Own { incarnation: 1, answered: 3, ..rig.own(1) }));
    rig.tell(B, 1, Message::Left(Left::default()));
    rig.settle();
    assert!(rig.events(1).contains(&Event::Answered { number: 3, refusal: None }));
    assert_eq!(rig.seats[&1].end, Some(End::LoggedOut));
    rig.finish();
}

#[test]
fn a_handoff_that_changes_nothing_is_invisible() {
    let mut rig = playing(0);
    let details = Some(Details { sheet: "gold".into(), ..Details::default() });
    say(&mut rig, A, |rig| Own { details: details.clone(), ..rig.own(1) });
    assert_eq!(rig.events(1), [Event::Details]);
    say(&mut rig, B, |rig| Own { details, ..greeting(rig, 1, 0) });
    assert_eq!(rig.events(1), []);
    assert_eq!(rig.sent(), ["2 commands []"]);
    rig.finish();
}

#[test]
fn replies_that_cross_neither_step_back_nor_repeat_a_refusal() {
    let mut rig = playing(2);
    let refused = vec![Refusal { number: 1, reason: "blocked".into() }];
    say(&mut rig, A, |rig| Own { answered: 1, refused: refused.clone(), ..rig.own(1) });
    say(&mut rig, B, |rig| Own { refused, ..greeting(rig, 2, 2) });
    let answers = rig.events(1).into_iter().filter_map(|event| match event {
        Event::Answered { refusal, .. } => Some(refusal),
        _ => None,
    });
    assert_eq!(Vec::from_iter(answers), [Some("blocked".into()), None]);
    rig.sent();

    let far = Some(tile(5, 5).into());
    say(&mut rig, A, |rig| Own { tile: far, ..greeting(rig, 1, 1) });
    say(&mut rig, A, |rig| Own { tile: far, incarnation: 9, ..rig.own(1) });
    say(&mut rig, B, |rig| Own { incarnation: 2, answered: 0, ..rig.own(1) });
    rig.tell(A, 1, elsewhere(1));
    assert_eq!(rig.events(1), []);
    assert_eq!(rig.sent(), NOTHING);

    rig.tell(A, 1, Message::Event("late".into()));
    rig.wait(600);
    assert_eq!(rig.events(1), [Event::Game("late".into())]);
    rig.finish();
}

#[test]
fn messages_for_another_login_are_ignored() {
    let mut rig = playing(0);
    let message = Some(Message::Displaced(Empty {}));
    rig.gateway.handle_shard(rig.now, A, ToGateway { entity: 1, session: 0, message });
    rig.settle();
    assert_eq!(rig.seats[&1].end, None);
    rig.finish();
}

#[test]
fn a_redirect_is_followed_at_once_and_one_to_nowhere_after_a_pause() {
    let mut rig = playing(0);
    rig.tell(A, 1, elsewhere(2));
    assert_eq!(rig.sent(), ["2 attach after 0"]);
    rig.tell(B, 1, elsewhere(0));
    rig.wait(40);
    assert_eq!(rig.sent(), NOTHING);
    rig.wait(20);
    assert_eq!(rig.sent(), ["1 attach after 0"]);
    rig.finish();
}

#[test]
fn a_new_owner_is_left_to_greet_and_asked_only_if_it_does_not() {
    let mut rig = playing(1);
    rig.tell(A, 1, Message::Elsewhere(Elsewhere { shard: B.0, has_region: true }));
    rig.list(&[A, B], B);
    rig.wait(490);
    assert_eq!(rig.sent(), NOTHING);
    rig.wait(20);
    assert_eq!(rig.sent(), ["2 attach after 0"]);
}

#[test]
fn a_redirect_to_an_unknown_shard_asks_for_the_directory_and_waits_for_the_link() {
    let mut rig = playing(0);
    rig.tell(A, 1, elsewhere(3));
    assert!(rig.gateway.take_directory_wish());
    rig.gateway.handle_link_up(rig.now, ShardId(3));
    assert_eq!(rig.sent(), ["3 attach after 0"]);
    rig.finish();
}

#[test]
fn shards_that_point_at_each_other_do_not_make_it_spin() {
    let mut rig = playing(0);
    rig.tell(A, 1, elsewhere(2));
    let mut attaches = 0;
    for _ in 0..3000 {
        for sent in rig.sent() {
            attaches += 1;
            let (from, to) = if sent.starts_with('1') { (A, B) } else { (B, A) };
            rig.tell(from, 1, elsewhere(to.0));
        }
        rig.wait(1);
    }
    assert!((6..15).contains(&attaches), "{attaches}");
    rig.finish();
}

#[test]
fn silence_is_met_by_attaching_again_and_an_idle_player_costs_nothing() {
    let mut rig = playing(0);
    rig.wait(10_000);
    assert_eq!(rig.sent(), NOTHING);
    rig.command(1);
    rig.wait(600);
    assert_eq!(rig.sent(), ["1 commands [1]", "1 attach after 0"]);
    rig.finish();
}

#[test]
fn a_player_whose_shard_dies_is_told_to_wait_and_plays_on() {
    let mut rig = playing(2);
    say(&mut rig, A, |rig| Own { answered: 1, ..rig.own(1) });
    rig.events(1);
    rig.list(&[], A);
    rig.command(1);
    rig.wait(900);
    assert_eq!(rig.events(1), []);
    rig.wait(120_000);
    // A shard that was taken for dead has no say.
    say(&mut rig, A, |rig| greeting(rig, 1, 1));
    assert_eq!(rig.events(1), [waiting(true)]);
    assert_eq!(rig.sent(), NOTHING);

    let new_owner = ShardId(3);
    rig.list(&[A, new_owner], new_owner);
    rig.gateway.handle_link_up(rig.now, new_owner);
    say(&mut rig, new_owner, |rig| greeting(rig, 2, 1));
    assert_eq!(rig.sent(), ["3 attach after 1", "3 commands [2, 3]"]);
    assert_eq!(rig.events(1), [waiting(false)]);
    rig.gateway.handle_link_up(rig.now, A);
    rig.finish();
}

#[test]
fn a_new_owner_is_tried_as_soon_as_the_directory_names_it() {
    let mut rig = playing(0);
    rig.gateway.handle_link_down(rig.now, A);
    rig.list(&[B], B);
    assert_eq!(rig.sent(), ["2 attach after 0"]);
    rig.gateway.handle_link_up(rig.now, A);
    rig.finish();
}

#[test]
fn a_closed_connection_keeps_trying_to_leave_for_a_bounded_time() {
    let mut rig = playing(0);
    rig.gateway.handle_close(rig.now, CONNECTION);
    rig.wait(600);
    say(&mut rig, A, |rig| greeting(rig, 0, 0));
    assert_eq!(rig.sent(), ["1 leave", "1 attach after 0", "1 commands []", "1 leave"]);
    rig.wait(50_000);
    assert!(!rig.gateway.is_empty());
    rig.wait(10_000);
    assert!(rig.gateway.is_empty());
}

#[test]
fn the_client_is_told_why_it_is_put_out() {
    let kicked = Message::Left(Left { kicked: Some("rude".into()) });
    let displaced = Message::Displaced(Empty {});
    for (message, why) in
        [(kicked, Closing::Kicked("rude".into())), (displaced, Closing::Displaced)]
    {
        let mut rig = playing(0);
        rig.tell(A, 1, message);
        rig.settle();
        assert_eq!(rig.events(1), [Event::Closed((&why).into())]);
        assert_eq!(rig.sent(), NOTHING);
        rig.finish();
    }
}

#[test]
fn of_two_logins_the_later_wins_in_whichever_order_they_arrive() {
    let mut rig = playing(0);
    rig.log_in(3, 1, 3);
    rig.log_in(2, 1, 2);
    rig.gateway.handle_close(rig.now, CONNECTION);
    assert_eq!(rig.sent(), ["1 attach"]);
    let message = Some(Message::Own(greeting(&rig, 1, 0)));
    rig.gateway.handle_shard(rig.now, A, ToGateway { entity: 1, session: 3, message });
    rig.settle();
    let displaced = Some(End::Closed(Closing::Displaced));
    assert_eq!([1, 2, 3].map(|id| &rig.seats[&id].end), [&displaced, &displaced, &None]);
    assert!(rig.seats[&3].view.is_in_world());
}

#[test]
fn a_gateway_that_stops_leaves_its_characters_in_the_world() {
    let mut rig = playing(0);
    rig.gateway.shut_down(rig.now);
    rig.settle();
    assert_eq!(rig.seats[&1].end, Some(End::Closed(Closing::Restarting)));
    assert_eq!(rig.sent(), NOTHING);
    rig.finish();
}

#[test]
fn an_eviction_spares_a_later_login() {
    let mut rig = playing(0);
    rig.gateway.evict(rig.now, EntityId(1), 0, Closing::Slow);
    assert_eq!(rig.sent(), NOTHING);
    rig.gateway.evict(rig.now, EntityId(1), 1, Closing::Slow);
    assert_eq!(rig.sent(), ["1 leave"]);
    rig.finish();
}

#[test]
fn commands_with_a_gap_or_beyond_the_window_close_the_connection() {
    for (had, number, code) in [(1, 3, "malformed"), (MAX_PENDING, MAX_PENDING + 1, "flood")] {
        let mut rig = playing(had as usize);
        rig.gateway.handle_command(rig.now, CONNECTION, Command { number, action: None });
        rig.settle();
        assert!(matches!(&rig.seats[&1].end, Some(End::Closed(why)) if why.code() == code));
        assert_eq!(rig.sent(), ["1 leave"]);
        rig.finish();
    }
}

#[test]
fn events_from_the_next_shard_wait_for_the_last_ones_redirect_but_not_for_ever() {
    let told =
        |texts: &[&'static str]| Vec::from_iter(texts.iter().map(|&it| Event::Game(it.into())));
    let mut rig = playing(0);
    rig.tell(B, 1, Message::Event("second".into()));
    say(&mut rig, B, |rig| greeting(rig, 1, 0));
    assert_eq!(rig.events(1), []);
    rig.tell(A, 1, Message::Event("first".into()));
    rig.tell(A, 1, elsewhere(B.0));
    rig.tell(B, 1, Message::Event("third".into()));
    rig.settle();
    assert_eq!(rig.events(1), told(&["first", "second", "third"]));

    rig.tell(A, 1, Message::Event("fourth".into()));
    say(&mut rig, A, |rig| greeting(rig, 2, 0));
    rig.wait(600);
    assert_eq!(rig.events(1), told(&["fourth"]));
    rig.finish();
}
