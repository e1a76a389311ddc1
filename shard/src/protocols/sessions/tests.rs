use pampa_proto::client::Command;

use super::*;
use crate::testing::*;

fn send(sessions: &mut Sessions, cx: &mut Context, session: u64, message: to_shard::Message) {
    sessions.handle(cx, GatewayId(1), ToShard { entity: ANA.0, session, message: Some(message) });
}

fn attach() -> to_shard::Message {
    to_shard::Message::Attach(Attach::default())
}

fn commands(numbers: &[u32]) -> to_shard::Message {
    let commands = numbers.iter().map(|&number| Command { number, action: None }).collect();
    to_shard::Message::Commands(Commands { commands, answered: 0 })
}

#[test]
fn the_later_login_wins_in_whichever_order_they_come() {
    let (mut sessions, mut cx) = (Sessions::default(), context(WEST));
    character(&mut cx, ANA, EDGE);
    send(&mut sessions, &mut cx, 2, attach());
    send(&mut sessions, &mut cx, 1, attach());
    send(&mut sessions, &mut cx, 1, commands(&[1]));
    assert_eq!(told(&mut cx), [0, 1, 1].map(|session| (session, Message::Displaced(Empty {}))));
    assert_eq!(cx.state.player(ANA).session, 2);
}

#[test]
fn commands_are_taken_once_and_never_after_a_gap() {
    let (mut sessions, mut cx) = (Sessions::default(), context(WEST));
    character(&mut cx, ANA, EDGE);
    send(&mut sessions, &mut cx, 0, commands(&[1, 2]));
    send(&mut sessions, &mut cx, 0, commands(&[2, 3, 5]));
    assert!(cx.state.player(ANA).commands.iter().map(|it| it.number).eq([1, 2, 3]));
}

#[test]
fn an_attach_waits_while_the_character_is_frozen() {
    let (mut sessions, mut cx) = (Sessions::default(), context(WEST));
    character(&mut cx, ANA, EDGE);
    cx.state.work(ANA).doing = Doing::Committing;
    send(&mut sessions, &mut cx, 0, attach());
    sessions.retry_attach(&mut cx, ANA);
    assert_eq!(journal(&mut cx), []);
    cx.state.work(ANA).doing = Doing::Nothing;
    sessions.retry_attach(&mut cx, ANA);
    assert_eq!((journal(&mut cx), sessions.pending()), (vec![Entry::Attached(ANA)], 0));
}

#[test]
fn a_new_login_does_not_cancel_a_kick() {
    let (mut sessions, mut cx) = (Sessions::default(), context(WEST));
    character(&mut cx, ANA, EDGE);
    let kick = Some(Exit::Kicked("rude".into()));
    cx.state.player(ANA).exit = kick.clone();
    send(&mut sessions, &mut cx, 1, attach());
    assert_eq!((&cx.state.player(ANA).exit, sessions.pending()), (&kick, 1));
}

#[test]
fn a_login_with_another_role_waits_for_the_hooks_that_are_due() {
    let (mut sessions, mut cx) = (Sessions::default(), context(WEST));
    character(&mut cx, ANA, EDGE);
    cx.state.work(ANA).inbox.push_back(Cause::Enter);
    let attach = Attach { role: "staff".into(), ..Attach::default() };
    send(&mut sessions, &mut cx, 1, to_shard::Message::Attach(attach));
    sessions.retry_attach(&mut cx, ANA);
    assert_eq!((journal(&mut cx), &cx.state.player(ANA).exit), (vec![], &None));
    cx.state.work(ANA).inbox.clear();
    sessions.retry_attach(&mut cx, ANA);
    assert_eq!(told(&mut cx), [(0, Message::Displaced(Empty {}))]);
    assert!(must_go_out(cx.state.player(ANA)) && sessions.pending() == 1);
}

#[test]
fn a_character_that_is_not_here_is_read_once_however_often_the_gateway_asks() {
    let (mut sessions, mut cx) = (Sessions::default(), context(WEST));
    send(&mut sessions, &mut cx, 1, attach());
    send(&mut sessions, &mut cx, 1, attach());
    assert_eq!(commit(&mut cx).0, Operation::Enter { entity: ANA, session: 1, last_seen: None });
    sessions.handle_login(&mut cx, ANA, Verdict::Stale, &Receipt::default());
    assert_eq!(
        told(&mut cx),
        [(1, Message::Left(Left { kicked: Some("no such character".into()) }))]
    );
}
