//! What is found before a release is published.

use pampa_scripts::Scripts;

use crate::*;

fn check(release: &Release) -> Result<(), String> {
    Scripts::<Scripted>::load(&stage().world, release).map(drop).map_err(|error| error.0)
}

#[test]
fn a_mistake_inside_a_hook_is_found_with_its_line() {
    let cases = [
        ("ctx:give(item('pear'))", "there is no item \"pear\""),
        ("ctx:spawn(creature \"wolf\", ctx:tile())", "there is no creature \"wolf\""),
        ("ctx:teleport(place('Nix'))", "there is no place \"Nix\""),
        ("ctx:teleport(map_tile('1', 9999, 0))", "has no tile"),
        ("total = 1", "ctx:state()"),
        ("function helper() end", "is a global"),
        ("count += 1", "`count` outlasts the hook"),
        ("local n = 0; on.leave(function() n += 1 end)", "`n` outlasts the hook"),
        ("ctx:give(9)", "there is no item \"9\""),
        ("ctx:give('apple')", "write item('apple')"),
        ("ctx:after(1, 'typo')", "there is no on.effect('typo')"),
        ("print({ choice = 'red' }, { label = 'a', choice = 'typo' })", "on.choice('typo')"),
        ("const x: typeof(count) = item('pear')", "there is no item"),
        ("print(cuont)", "`cuont` is not defined"),
        ("print(`{cuont}`)", "`cuont` is not defined"),
        ("ctx:after(1, function() end)", "with on.effect"),
        ("ctx:tel({})", "no method tel"),
        ("ctx.tile()", "with a colon"),
        ("print(os.time())", "ctx:now()"),
        ("print(math.random(6))", "ctx:random"),
        ("print(string.lowercase('A'))", "there is no string.lowercase"),
        ("if then", "Expected"),
    ];
    for (code, reason) in cases {
        let script = format!("local count = 0\non.enter(function(ctx)\n{code}\nend)");
        assert_has(&check(&release(&script)).unwrap_err(), "scripts/main.luau:3: ", reason);
    }
}

#[test]
fn a_mistake_at_the_top_of_a_file_is_found_with_its_line() {
    let cases = [
        ("on.zone_enter('Pond', print)", "there is no zone \"Pond\""),
        ("on.turn(9, print)", "there is no creature"),
        ("on.command('a', function() end) on.command('a', print)", "already, at line 2"),
        ("on.login(print)", "there is no on.login"),
        ("require('./main')", "requires itself"),
        ("migrate(2, print)", "state_version"),
        ("while true do end", "too long"),
        ("total = 1", "is a global"),
    ];
    for (code, reason) in cases {
        assert_has(
            &check(&release(&format!("\n{code}"))).unwrap_err(),
            "scripts/main.luau:2: ",
            reason,
        );
    }
}

#[test]
fn sound_luau_has_no_mistake() {
    let script = r#"--!strict
        export type Pair<T> = { first: T, second: T? }
        type Handler = (ctx: Ctx, ...any) -> ()
        local M, total: number = {}, 0
        for index = 1, 3 do total += index end
        local function count<T>(list: { T }, ...: Tile): (number, Id?)
            local n = 0
            for _, it: T in list do n += 1; if it then continue end end
            repeat local done = true until done
            return if n > 0 then n else count({ 1 }) :: number
        end
        function M.plain(item: number) return item end
        function M:method() return self, { key = total, [total] = `a {total}`, item("Red Apple"), item(1) } end
        on.enter(function(ctx: Ctx) local total = 1; total += #ctx:inventory(); print(M, count, total) end)
        return M -- The end."#;
    assert_eq!(check(&release(script)), Ok(()));
    // The file was parsed, and so was checked.
    assert!(check(&release(&script.replace("print(M,", "print(N,"))).is_err());
}

#[test]
fn a_file_is_run_once_however_often_it_is_required() {
    let mut release = release(
        "local greeting = require('./lib/greeting')\non.command('go', function(ctx) greeting.words[1] = 'x' end)",
    );
    let library =
        "on.enter(function(ctx) ctx:tell({ type = 'hello' }) end)\nreturn { words = { 'hi' } }";
    release.scripts.insert("scripts/lib/Greeting.luau".into(), library.into());
    release.scripts.insert("scripts/more/other.luau".into(), "require('../lib/greeting')".into());
    let (mut world, ana) = start_on(&stage(), &release);
    assert_eq!(world.told(ana), [json!({"type": "hello"})]);
    assert_eq!(send(&mut world, ana, "go"), Err("failed".into()));
}
