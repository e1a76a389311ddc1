//! What scripts can do, across shard borders.

use pampa_rules::{Direction, Game, Kind};
use pampa_testkit::Area;
use pampa_world::Zone;

use crate::*;

#[test]
fn state_follows_its_entity_over_a_border_and_through_a_crash() {
    let (mut world, ana) = start(
        "on.command('add', function(ctx, command)
            local state = ctx:state()
            state.seen = state.seen or {}
            table.insert(state.seen, { id = ctx:id(), half = #state.seen / 2 })
            ctx:public_state().count = #state.seen
            ctx:save()
        end)",
    );
    send(&mut world, ana, "add").unwrap();
    world.step(ana, Direction::East).unwrap();
    send(&mut world, ana, "add").unwrap();
    world.crash(EAST);
    let id = ana.to_string();
    assert_eq!(
        world.private(ana).data,
        json!({"seen": [{"id": id, "half": 0}, {"id": id, "half": 0.5}]})
    );
    assert_eq!(world.public(ana), json!({"count": 2}));
}

#[test]
fn an_id_beyond_what_a_double_holds_stays_exact() {
    let (stage, script) = (
        stage(),
        "on.effect('poke', function(ctx, _, from) ctx:tell({ type = 'poked', from = from }) end)",
    );
    let mut world = stage
        .start(Scripted::default().with_release(&stage.world, &release(script)).unwrap().unwrap());
    let ana = world.join("Ana", WEST);
    let (from, poke) = (
        EntityId((1 << 53) + 1),
        pampa_scripts::Message { name: "poke".into(), data: Value::Null },
    );
    world.run(ana, move |ctx| ctx.game().effect(ctx, from, poke.clone()));
    assert_eq!(
        serde_json::from_value::<EntityId>(world.told(ana)[0]["from"].clone()).unwrap(),
        from
    );
}

#[test]
fn items_go_through_containers_with_their_data() {
    let (mut world, ana) = start(
        "local chest = container('chest')
        on.command('fill', function(ctx) ctx:create_item(item('apple'), 5, chest, { ripe = true }); ctx:give(item('apple'), 2) end)
        on.command('open', function(ctx)
            ctx:state().opened = (ctx:state().opened or 0) + 1
            local stack = ctx:items_in(chest)[1]
            ctx:move_item(stack, chest, ctx:id(), 3)
            ctx:tell({ type = 'found', ripe = stack.data.ripe, opened = ctx:state().opened })
        end)
        on.command('eat', function(ctx)
            ctx:tell({ type = 'ate', meals = { ctx:take(item('apple'), 4), ctx:take(item('apple'), 2), ctx:take(item('apple')) } })
        end)",
    );
    ["fill", "open", "eat"].into_iter().for_each(|it| send(&mut world, ana, it).unwrap());
    // The hook ran twice, as the chest had to be read, and counted once.
    assert_eq!(
        world.told(ana),
        [
            json!({"type": "found", "ripe": true, "opened": 1}),
            json!({"type": "ate", "meals": [true, false, true]})
        ]
    );
    assert_eq!((world.holds(ana, APPLE), world.contents("chest")[0].amount), (0, 2));
}

#[test]
fn effects_letters_and_timers_run_the_handler_of_their_name() {
    let (mut world, ana) = start(
        "on.actor('clock', function(ctx) ctx:after(1, 'ring', 'Bo') end)
        on.effect('ring', function(ctx, name) ctx:set_record('rung', { name }) end)
        on.effect('hello', function(ctx, word, from) ctx:tell({ type = word, own = from == ctx:id() }) end)
        on.command('go', function(ctx)
            ctx:send(ctx:nearby('character', 3)[1].id, 'hello', 'effect')
            ctx:post_to_name(ctx:record('rung')[1], 'hello', 'letter')
            ctx:after(1, 'hello', 'cancelled')
            ctx:after(1, 'ring', 'kept')
            ctx:cancel_timers('hello')
            ctx:after(2, 'hello', 'timer')
        end)",
    );
    let bo = world.join("Bo", EAST);
    world.advance(Duration::from_secs(2));
    send(&mut world, ana, "go").unwrap();
    world.advance(Duration::from_secs(3));
    let mut got = world.told(bo);
    got.sort_by_key(Value::to_string);
    assert_eq!(
        got,
        [json!({"type": "effect", "own": false}), json!({"type": "letter", "own": false})]
    );
    assert_eq!(world.told(ana), [json!({"type": "timer", "own": true})]);
    assert_eq!(world.run(ana, |ctx| ctx.record("rung")), Some(json!(["kept"])));
}

#[test]
fn a_zone_over_a_border_is_entered_and_left_once() {
    let mut stage = stage();
    stage.world.zones.push(Zone {
        area: Area::new(WEST, 2, 1),
        properties: [("name", "Ford")].into_iter().collect(),
    });
    let script = "on.zone_enter('ford', function(ctx) ctx:tell({ type = 'in' }) end)
        on.zone_leave('Ford', function(ctx) ctx:tell({ type = 'out' }) end)
        on.can_enter(function(ctx, tile) if tile.x > 101 then return false end end)";
    let (mut world, ana) = start_on(&stage, &release(script));
    assert_eq!(
        [(); 3].map(|()| world.step(ana, Direction::East)),
        [Ok(()), Ok(()), Err("blocked".into())]
    );
    assert_eq!(world.told(ana), [json!({"type": "in"}), json!({"type": "out"})]);
}

#[test]
fn a_handler_that_only_reads_may_look_at_state_but_not_change_it() {
    for (line, wanted) in [("", Ok(())), ("state.seen = true", Err("failed"))] {
        let script = format!(
            "on.enter(function(ctx) ctx:state().list = {{ 1, 2.5, {{}} }} end)
             on.can_enter(function(ctx) local state = ctx:state() {line} return #state.list == 3 end)"
        );
        let (mut world, ana) = start(&script);
        assert_eq!(world.step(ana, Direction::West).map_err(|_| "failed"), wanted);
    }
}

#[test]
fn a_pet_follows_the_owner_that_it_was_spawned_with() {
    let (mut world, ana) = start(
        "on.command('tame', function(ctx) ctx:spawn(creature('rat'), offset(ctx:tile(), 6, 0), { owner = ctx:id() }) end)
        on.turn(creature('rat'), function(ctx)
            local owner = ctx:entity(ctx:state().owner)
            if owner and distance(ctx:tile(), owner.tile) > 1 then ctx:step(way_to(ctx:tile(), owner.tile)) end
            return 0.2
        end)",
    );
    send(&mut world, ana, "tame").unwrap();
    world.step(ana, Direction::West).unwrap();
    let rat = world.find(Kind::Creature, RAT);
    world.wait_until("the rat", |it| it.tile(rat) == WEST);
}

#[test]
fn a_script_raises_a_wall_and_opens_an_instance() {
    let (mut world, ana) = start(
        "on.command('wall', function(ctx) ctx:set_tile(toward(ctx:tile(), 'east'), { terrain = { wall = true }, feature = 'rock' }, 5) end)
        on.command('look', function(ctx) ctx:tell({ type = ctx:live_tile(toward(ctx:tile(), 'east')).feature }) end)
        on.command('copy', function(ctx) ctx:teleport({ plane = ctx:open_instance(0, ctx:tile(), 60), x = 5, y = 5 }) end)",
    );
    ["wall", "look"].into_iter().for_each(|it| send(&mut world, ana, it).unwrap());
    assert_eq!(
        (world.step(ana, Direction::East), world.told(ana)),
        (Err("blocked".into()), vec![json!({"type": "rock"})])
    );
    send(&mut world, ana, "copy").unwrap();
    world.wait_until("the instance", |it| it.tile(ana).is_in_instance());
}
