use pampa_rules::Direction::East;

use crate::*;

fn chat(world: &mut World, player: EntityId, channel: &str) -> Result<(), String> {
    world.command(player, Command::Chat { channel: channel.into(), text: "hi".into() })
}

fn heard(world: &mut World, player: EntityId) -> Vec<String> {
    let lines = world.told(player).into_iter().filter_map(|event| match event {
        Event::Chat { channel, name, .. } => Some(format!("{name} in {channel}")),
        _ => None,
    });
    lines.collect()
}

fn online(world: &mut World, player: EntityId) -> Vec<String> {
    let friends = ["bo", "CY", "Dee", "Nobody"].map(String::from).into();
    world.command(player, Command::Friends(friends)).unwrap();
    let Some(Event::Online(names)) = world.told(player).pop() else { panic!("no answer") };
    names
}

#[test]
fn party_guild_and_world_chat_and_friends_work_while_the_database_is_away() {
    let (mut world, ana, bo) = neighbours(&stage());
    let (cy, dee) = (world.join("Cy", STAIRS), world.join("Dee", QUARTERS[3]));
    world.command(ana, Command::FoundGuild("Owls".into())).unwrap();
    world.command(cy, Command::JoinGuild("Owls".into())).unwrap();
    world.log_out(dee);

    world.lose_database(seconds(3600));
    world.advance(seconds(30));
    [ana, bo].into_iter().for_each(|id| world.command(id, Command::Join("red".into())).unwrap());
    for channel in ["party/red", "guild/Owls", "world"] {
        chat(&mut world, ana, channel).unwrap();
    }
    assert_eq!(heard(&mut world, bo), ["Ana in party/red", "Ana in world"]);
    assert_eq!(heard(&mut world, cy), ["Ana in guild/Owls", "Ana in world"]);
    assert_eq!(chat(&mut world, bo, "guild/Owls"), refused("not_joined"));
    assert_eq!(online(&mut world, ana), ["Bo", "Cy"]);
}

#[test]
fn a_member_misses_no_line_at_a_border_and_stays_one_through_a_restart() {
    for stage in stages() {
        let mut world = stage.start(Showcase);
        let (ana, bo) = (world.join("Ana", at(98, 50)), world.join("Bo", STAIRS));
        [ana, bo]
            .into_iter()
            .for_each(|id| world.command(id, Command::Join("a.*>".into())).unwrap());
        for _ in 0..4 {
            world.send_step(ana, East);
            world.send(bo, Command::Chat { channel: "party/a.*>".into(), text: "hi".into() });
            world.advance(Duration::from_millis(200));
        }
        world.settle();
        assert_eq!(heard(&mut world, ana).len(), 4);

        let mut world = world.restart(Showcase);
        [ana, bo].into_iter().for_each(|id| world.log_in(id));
        chat(&mut world, bo, "party/a.*>").unwrap();
        world.command(ana, Command::Leave("party/a.*>".into())).unwrap();
        chat(&mut world, bo, "party/a.*>").unwrap();
        assert_eq!(heard(&mut world, ana).len(), 1);
        world.finish();
    }
}

#[test]
fn the_list_of_friends_follows_logins_sight_and_crashes() {
    let (mut world, ana, bo) = neighbours(&stage());
    let cy = world.join("Cy", STAIRS);
    assert_eq!(online(&mut world, ana), ["Bo", "Cy"]);
    world.command(cy, Command::Invisible(true)).unwrap();
    assert_eq!(online(&mut world, ana), ["Bo"]);
    world.command(cy, Command::Invisible(false)).unwrap();
    world.command(cy, Command::Teleport(QUARTERS[2])).unwrap();
    world.log_out(bo);
    assert_eq!(online(&mut world, ana), ["Cy"]);
    world.crash(WEST);
    world.advance(seconds(1));
    assert_eq!(online(&mut world, ana), ["Cy"]);
}

#[test]
fn a_channel_too_many_is_refused() {
    let (mut world, ana, _) = neighbours(&stage());
    let answers =
        Vec::from_iter((1..=32).map(|n| world.command(ana, Command::Join(n.to_string()))));
    assert_eq!(answers[30..], [Ok(()), refused("too_many")]);
}
