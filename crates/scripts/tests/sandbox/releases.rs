//! What becomes of state, timers and players when another release comes.

use pampa_rules::{Direction, Kind, Terrain};
use pampa_testkit::Area;

use crate::*;

fn version(state_version: u32, script: &str) -> Release {
    Release { state_version, ..release(script) }
}

#[test]
fn state_that_a_release_wrote_survives_one_that_does_not_know_it() {
    let (old, new) = (
        "on.command('a', function(ctx) ctx:state().a = 1 end)",
        "on.command('b', function(ctx) ctx:state().b = { 2 } end)",
    );
    let (mut world, ana) = start(new);
    send(&mut world, ana, "b").unwrap();
    world.publish(&release(old)).unwrap();
    assert_eq!(
        (send(&mut world, ana, "a"), send(&mut world, ana, "b")),
        (Ok(()), Err("malformed".into()))
    );
    assert_eq!(world.private(ana).data, json!({"a": 1, "b": [2]}));
}

#[test]
fn state_is_migrated_once_through_each_version_and_never_read_by_an_older_release() {
    let add =
        "on.command('add', function(ctx) ctx:state().log = (ctx:state().log or '') .. '+' end)";
    let migrations = "migrate(3, function(state) state.log ..= '3' end) migrate(2, function(state) state.log ..= '2' end)";
    let (mut world, ana) = start(add);
    send(&mut world, ana, "add").unwrap();
    world.publish(&version(3, &format!("{add} {migrations}"))).unwrap();
    let bo = world.join("Bo", EAST);
    [ana, ana, bo].into_iter().for_each(|player| send(&mut world, player, "add").unwrap());
    assert_eq!(
        [ana, bo].map(|it| world.private(it).data),
        [json!({"log": "+23++"}), json!({"log": "+"})]
    );

    world.publish(&version(1, add)).unwrap();
    assert_eq!(send(&mut world, ana, "add"), Err("failed".into()));
    assert_eq!(world.private(ana).data, json!({"log": "+23++"}));
}

#[test]
fn a_timer_waits_for_a_release_that_can_run_it() {
    let script = "on.command('go', function(ctx) ctx:after(1, 'pay') end) on.effect('pay', function(ctx) ctx:give(item('apple')) end)";
    let (mut world, ana) = start(script);
    send(&mut world, ana, "go").unwrap();
    world.publish(&release("")).unwrap();
    world.advance(Duration::from_secs(30));
    assert_has(world.told(ana)[0]["text"].as_str().unwrap(), "no script", "on.effect(\"pay\")");
    world.publish(&release(script)).unwrap();
    world.advance(Duration::from_secs(120));
    assert_eq!(world.holds(ana, APPLE), 1);
}

#[test]
fn a_resting_creature_gets_the_turns_of_a_new_script() {
    let (mut world, ana) = start_on(stage().creature(RAT, EAST), &release(""));
    world.advance(Duration::from_secs(2));
    world
        .publish(&release(
            "on.turn(creature('rat'), function(ctx) ctx:emit({ type = 'squeak' }) end)",
        ))
        .unwrap();
    world.advance(Duration::from_secs(1));
    assert_eq!(world.witnessed(ana).len(), 1);
}

#[test]
fn whoever_a_new_map_puts_in_a_wall_is_moved_out_and_nobody_else() {
    let (mut world, ana) = start_on(stage().creature(RAT, EAST), &release(""));
    let (bo, away) = (world.join("Bo", WEST.offset(0, 4)), world.join("Cy", WEST.offset(0, 1)));
    world.log_out(away);
    let block = Area::new(WEST, 1, 1).grown(3);
    world
        .publish_with(&release(""), |map| {
            block.tiles().for_each(|tile| map.set_terrain(tile, Terrain::WALL))
        })
        .unwrap();
    world.log_in(away);
    for id in [ana, away, world.find(Kind::Creature, RAT)] {
        assert!(
            !block.contains(world.tile(id)) && block.grown(2).contains(world.tile(id)),
            "{}",
            world.tile(id)
        );
    }
    assert_eq!(
        (world.tile(bo), world.step(bo, Direction::North)),
        (WEST.offset(0, 4), Err("blocked".into()))
    );
    assert_eq!((world.closed(ana), world.comings_and_goings(bo, ana)), (None, (1, 0)));
    world.finish();
}
