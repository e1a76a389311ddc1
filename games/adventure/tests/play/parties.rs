use pampa_rules::Direction::*;

use crate::*;

fn invite(name: &str) -> Command {
    Command::Invite { name: name.into() }
}

fn enlist(world: &mut World, host: EntityId, name: &str, tile: Tile) -> EntityId {
    let guest = world.join(name, tile);
    world.advance(seconds(1));
    world.command(host, invite(name)).unwrap();
    world.command(guest, Command::JoinParty { name: None }).unwrap();
    guest
}

/// Ana, Bo across a border from her, and Cy far away.
fn trio(stage: &Stage) -> (World, [EntityId; 3]) {
    let mut world = start(stage);
    let ana = world.join("Ana", WEST);
    let bo = enlist(&mut world, ana, "Bo", EAST);
    let cy = enlist(&mut world, bo, "Cy", at(190, 190));
    (world, [ana, bo, cy])
}

/// The names in the last roster that a player was told.
fn roster(world: &mut World, player: EntityId) -> Vec<Value> {
    let event = last(world, player, "party");
    event["members"].as_array().expect("a roster").iter().map(|it| it["name"].clone()).collect()
}

fn party_of(world: &World, player: EntityId) -> String {
    world.private(player).party.unwrap().party
}

#[test]
fn a_party_lasts_until_fewer_than_two_are_left() {
    let (mut world, all @ [ana, bo, cy]) = trio(&stage());
    let party = party_of(&world, ana);
    all.into_iter().for_each(|it| assert_eq!(roster(&mut world, it), ["Ana", "Bo", "Cy"]));
    assert_eq!(world.command(bo, Command::JoinParty { name: None }), refused("in_party"));
    world.command(ana, Command::LeaveParty).unwrap();
    assert!(roster(&mut world, ana).is_empty());
    assert_eq!(roster(&mut world, cy), ["Bo", "Cy"]);
    world.log_out(cy);
    world.command(bo, Command::LeaveParty).unwrap();
    assert_eq!(world.command(bo, Command::JoinParty { name: None }), refused("not_invited"));
    assert_eq!(world.actor(&party), None);
    world.log_in(cy);
    world.settle();
    assert_eq!(world.command(cy, Command::LeaveParty), refused("no_party"));
}

#[test]
fn party_chat_reaches_members_and_is_no_channel_of_theirs() {
    let (mut world, all @ [ana, bo, cy]) = trio(&stage());
    world.command(bo, Command::LeaveParty).unwrap();
    all.into_iter().for_each(|it| _ = world.told(it));
    let chat = json!({"type": "party_chat", "text": "Hola"});
    world.command(ana, &chat).unwrap();
    assert_eq!(world.command(bo, &chat), refused("no_party"));
    assert_eq!(
        heard(&mut world, cy),
        [json!({"type": "party_chat", "name": "Ana", "text": "Hola"})]
    );
    assert_eq!(world.told(bo), []);

    let channel = world.run(cy, |ctx| ctx.channels().collect::<String>());
    assert_eq!(world.command(bo, Command::Join { channel }), refused("too_long"));
    world.command(cy, Command::Join { channel: "news".into() }).unwrap();
    assert_eq!(last(&mut world, cy, "channels")["channels"], json!(["news"]));
}

#[test]
fn members_in_view_share_a_kill() {
    let (mut world, all @ [ana, ..]) = trio(stage().creature(DUMMY, WEST.toward(South)));
    world.turn(ana, South);
    world.command(ana, Command::Attack).unwrap();
    let share = json!({"type": "killed", "name": "Dummy", "xp": 50});
    assert_eq!(all.map(|it| last(&mut world, it, "killed")), [share.clone(), share, Value::Null]);
    assert_eq!(all.map(|it| world.private(it).xp), [50, 50, 0]);
}

#[test]
fn of_two_who_race_for_the_last_place_one_gets_it() {
    let (mut world, [ana, ..]) = trio(&stage());
    enlist(&mut world, ana, "Di", at(5, 5));
    enlist(&mut world, ana, "Ed", at(5, 190));
    let late = [("Flo", at(6, 6)), ("Gus", at(190, 6))].map(|(name, tile)| {
        let guest = world.join(name, tile);
        world.command(ana, invite(name)).unwrap();
        guest
    });
    late.into_iter().for_each(|it| _ = world.send(it, Command::JoinParty { name: None }));
    world.advance(seconds(1));
    assert_eq!(roster(&mut world, ana).len(), 6);
    assert_eq!(late.iter().filter(|&&it| !last(&mut world, it, "party_full").is_null()).count(), 1);
}

#[test]
fn a_party_survives_the_crash_of_every_shard() {
    let (mut world, all) = trio(&stage());
    for tile in [WEST, EAST, at(5, 190), at(190, 190)] {
        world.crash(tile);
    }
    world.advance(seconds(5));
    for player in all {
        world.told(player);
        world.command(player, Command::Refresh).unwrap();
        assert_eq!(roster(&mut world, player), ["Ana", "Bo", "Cy"]);
    }
    world.command(all[0], Command::PartyChat { text: "Hola".into() }).unwrap();
    assert_eq!(last(&mut world, all[2], "party_chat")["text"], "Hola");
}

#[test]
fn a_party_ends_when_nobody_has_been_online_for_minutes() {
    let (mut world, all @ [ana, ..]) = trio(&stage());
    let party = party_of(&world, ana);
    all.into_iter().for_each(|it| world.log_out(it));
    world.advance(seconds(200));
    assert!(world.actor(&party).is_some());
    world.advance(seconds(200));
    assert_eq!(world.actor(&party), None);
}

#[test]
fn a_first_invitation_runs_out() {
    let (mut world, ana, bo) = neighbours(&stage());
    world.command(ana, invite("bo")).unwrap();
    assert_eq!(heard(&mut world, ana), [json!({"type": "invite_sent", "name": "Bo"})]);
    assert_eq!(heard(&mut world, bo), [json!({"type": "invited", "name": "Ana"})]);
    world.advance(seconds(125));
    world.command(bo, Command::JoinParty { name: None }).unwrap();
    assert!(roster(&mut world, bo).is_empty());
    assert_eq!([ana, bo].map(|it| world.private(it).party), [None, None]);
}

#[test]
fn one_who_has_invited_can_still_join_another() {
    let (mut world, ana, bo) = neighbours(&stage());
    world.command(ana, invite("Bo")).unwrap();
    world.command(bo, invite("Ana")).unwrap();
    let own = party_of(&world, bo);
    world.command(bo, Command::JoinParty { name: None }).unwrap();
    assert_eq!(roster(&mut world, bo), ["Ana", "Bo"]);
    assert_eq!(world.actor(&own), None);
}

#[test]
fn invitations_obey_a_mute_and_do_not_find_hidden_staff() {
    let (mut world, ana, bo) = neighbours(&stage());
    let gil = world.join_as("Gil", at(5, 5), "staff");
    world.command(gil, Command::Hide { on: true }).unwrap();
    world.command(ana, invite("Gil")).unwrap();
    assert_eq!(heard(&mut world, ana), [json!({"type": "absent", "name": "Gil"})]);
    mute(&mut world, bo);
    assert_eq!(world.command(bo, invite("Ana")), refused("muted"));
}
