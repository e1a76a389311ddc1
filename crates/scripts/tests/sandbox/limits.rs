//! The sandbox: what a script cannot do, and what it is told.

use crate::*;

const LINE_2: &str = "scripts/main.luau:2: ";

#[test]
fn a_script_has_no_files_clock_or_chance_of_its_own() {
    for name in [
        "os",
        "io",
        "debug",
        "coroutine",
        "pcall",
        "loadstring",
        "getfenv",
        "collectgarbage",
        "_G",
        "buffer",
    ] {
        assert_has(&error_of(&format!("print({name})")), LINE_2, name);
    }
    assert_has(&error_of("error(tostring(os.time()))"), LINE_2, "no `os`");
    assert_has(&error_of("math.random()"), LINE_2, "ctx:random");
    assert_has(&error_of("require('/etc/passwd')"), LINE_2, "there is no");
}

#[test]
fn nothing_outlasts_a_hook_but_state() {
    let writes = [
        "count = 1",
        "math = 1",
        "kept.n = 1",
        "table.insert(kept.list, 1)",
        "rawset(kept, 1, 1)",
        "string.x = 1",
        "ctx.x = 1",
        "on.x = 1",
    ];
    for code in writes {
        assert_has(&error_of(code), LINE_2, "ctx:state()");
    }
    assert_has(&error_of("on.enter(function() end)"), LINE_2, "top of a file");
}

#[test]
fn a_table_that_only_a_closure_holds_is_frozen_too() {
    let (mut world, ana) = start(
        "local function quest(name) local seen = {} on.command(name, function() seen.x = 1 end) end quest('go')",
    );
    assert_eq!(send(&mut world, ana, "go"), Err("failed".into()));
}

#[test]
fn an_endless_loop_costs_one_hook() {
    let slow = "local t = table.create(300000, 1) while true do table.sort(t) end";
    for code in [
        "while true do end",
        "repeat ctx:id() until false",
        slow,
        "string.find(string.rep('a', 99), string.rep('a*', 30) .. 'b')",
    ] {
        assert_has(&error_of(code), LINE_2, "too long");
    }
    assert_has(&error_of("local function f() return 1 + f() end f()"), LINE_2, "stack overflow");
    assert_has(&error_of("while true do ctx:tell({ type = 'x' }) end"), LINE_2, "2000 things");
}

#[test]
fn a_huge_table_costs_one_hook() {
    for code in [
        "table.create(1e7, 0)",
        "local s = 'x' while true do s ..= s end",
        "local t = {} for i = 1, 1e5 do t[i] = table.create(999, 0) end",
    ] {
        assert_has(&error_of(code), "scripts/main.luau:", "more memory");
    }
    let doubling =
        "local t = { 1 } for _ = 1, 30 do t = { t, t } end ctx:tell({ type = 'x', t = t })";
    assert_has(&error_of(doubling), LINE_2, "over the limit");
}

#[test]
fn state_that_is_no_data_is_refused_with_the_reason() {
    let cases = [
        ("print", "has a function"),
        ("{ [5] = 1 }", "no gaps"),
        ("{ 1, a = 2 }", "no gaps"),
        ("0 / 0", "no finite number"),
        ("ctx:state()", "holds itself"),
        ("string.rep('x', 40000)", "over the limit"),
        ("'\\255'", "UTF-8"),
    ];
    for (value, reason) in cases {
        assert_has(
            &error_of(&format!("ctx:state().x = {value}")),
            "scripts/main.luau:1: ctx:state()",
            reason,
        );
    }
}

#[test]
fn a_wrong_call_says_what_is_wrong() {
    let cases = [
        ("ctx.tile()", "with a colon"),
        ("ctx:fly()", "no method fly"),
        (
            "ctx:give('apple')",
            "the `item` of give: it must be a whole number, 0 or more, but is \"apple\"",
        ),
        ("ctx:give(77)", "there is no item 77"),
        ("ctx:give(1, 0)", "an amount of 0"),
        ("ctx:step('up')", "such as \"north\""),
        ("ctx:set_pace(0)", "from 40 ms"),
        ("ctx:tell({ a = 1 })", "missing field `type`"),
        ("ctx:entity(5)", "use tostring"),
        ("ctx:items_in({ container = 'bank' })", "container(NAME)"),
        ("for _ = 1, 64 do ctx:after(9, 'x') end", "48 timers"),
        ("ctx:set_seen_by(table.create(1e5, 'x'))", "256 at most"),
        ("ctx:id(1)", "too many arguments"),
        ("error('on purpose')", "on purpose"),
        ("local none; print(none.x)", "attempt to index nil"),
    ];
    for (code, reason) in cases {
        assert_has(&error_of(code), LINE_2, reason);
    }
}

#[test]
fn a_hook_that_fails_or_refuses_leaves_nothing() {
    let (mut world, ana) = start(
        "local function act(ctx) ctx:state().n = 1; ctx:give(item('apple')); ctx:tell({ type = 'x' }) end
         on.command('fail', function(ctx) act(ctx); error('no') end)
         on.command('refuse', function(ctx) act(ctx); refuse('too_far') end)
         on.command('show', function(ctx) ctx:tell({ type = 'n', n = ctx:state().n }) end)",
    );
    assert_eq!(
        ["fail", "refuse", "unknown"].map(|it| send(&mut world, ana, it).unwrap_err()),
        ["failed", "too_far", "malformed"]
    );
    send(&mut world, ana, "show").unwrap();
    assert_eq!(
        world.told(ana),
        [json!({"type": "error", "text": "scripts/main.luau:2: no"}), json!({"type": "n"})]
    );
    assert_eq!(world.holds(ana, APPLE), 0);
}

#[test]
fn an_error_that_repeats_is_told_of_once_a_second() {
    let mut stage = stage();
    (0..20).for_each(|x| _ = stage.creature(RAT, Tile::new(0, 70 + x, 52)));
    let (mut world, ana) =
        start_on(&stage, &release("on.turn(creature('rat'), function() error('no') end)"));
    world.advance(Duration::from_secs(5));
    assert!((3..=6).contains(&world.told(ana).len()));
}
