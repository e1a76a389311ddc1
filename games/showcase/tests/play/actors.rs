use crate::*;

fn ticks(world: &World, actor: &str) -> u32 {
    world.private(world.actor(actor).unwrap()).ticks
}

#[test]
fn the_clock_runs_with_nobody_in_the_world_and_through_crashes() {
    let mut world = stage().start(Showcase);
    let start = world.now();
    for _ in 0..3 {
        world.advance(seconds(10));
        crash_all(&mut world);
    }
    let mut world = world.restart(Showcase);
    let (hours, time) = (ticks(&world, "clock"), world.now() - start);
    assert!((14..=time.as_secs() / 2 + 1).contains(&hours.into()), "{hours} in {time:?}");
    assert_eq!(world.entities().iter().filter(|it| it.is_actor()).count(), 2);

    let ana = world.join("Ana", WEST);
    assert!(world.sees(ana).is_empty());
    world.run(ana, |ctx| ctx.join_channel("clock"));
    world.advance(seconds(4));
    assert_eq!(world.told(ana).last(), Some(&Event::Hour(ticks(&world, "clock"))));
}

#[test]
fn a_guild_is_founded_once_runs_alone_and_can_be_disbanded() {
    for stage in stages() {
        let (mut world, ana, bo) = neighbours(&stage);
        let tickets = [ana, bo].map(|id| world.send(id, Command::FoundGuild("Owls".into())));
        let answers = tickets.map(|ticket| world.answer(ticket));
        let (founder, other) = if answers[0].is_ok() { (ana, bo) } else { (bo, ana) };
        assert!(answers.contains(&Ok(())) && answers.contains(&refused("conflict")), "{answers:?}");
        world.command(other, Command::JoinGuild("Owls".into())).unwrap();
        world.command(other, Command::Disband("Owls".into())).unwrap();
        assert_eq!(world.command(other, Command::JoinGuild("Elks".into())), refused("conflict"));
        assert_eq!(world.told(other), [Event::Joined("guild/Owls".into())]);

        let mut world = world.restart(Showcase);
        world.advance(seconds(21));
        let guild = world.private(world.actor("guild/Owls").unwrap());
        assert_eq!((guild.members, guild.ticks), (vec![founder, other], 3));
        world.log_in(founder);
        world.command(founder, Command::Disband("Owls".into())).unwrap();
        assert_eq!(world.actor("guild/Owls"), None);
        world.command(founder, Command::FoundGuild("Owls".into())).unwrap();
        world.finish();
    }
}
