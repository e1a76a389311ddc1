//! `pampa new`, `check`, `test` and `--game`, as a studio uses them.

use pampa_client::{Client, Gateways};
use pampa_tests::{GameFolder, Process, fail, free_address, pampa, repository, run};

use crate::releases::event;

const MAIN: &str = "scripts/main.luau";

#[tokio::test]
async fn each_template_is_sound_and_passes_its_tests() {
    for template in ["valley", "adventure"] {
        let game = GameFolder::new(template).await;
        let mut check = Process::spawn("check", pampa().arg("check").arg(game.path()));
        assert!(check.succeed().await.starts_with("No mistakes"));
        assert_eq!(check.log(), "");
        assert!(run(pampa().arg("test").arg(game.path())).await.starts_with("ok "));
        assert!(fail(pampa().arg("new").arg(game.path())).await.contains("not empty"));
    }
}

#[tokio::test]
async fn the_manual_has_the_types_that_the_command_prints() {
    let committed = std::fs::read_to_string(repository().join("docs/pampa.d.luau")).unwrap();
    assert!(run(pampa().arg("types")).await == committed, "run: pampa types > docs/pampa.d.luau");
}

#[tokio::test]
async fn a_mistake_in_any_file_is_named_with_its_line() {
    let cases = [
        ("game.toml", "\nnmae = 'x'", "game.toml:2: "),
        ("definitions/more.toml", "[creatures.fox]\ndrops = ['pear']", "definitions/more.toml:2: "),
        (
            "scripts/more.luau",
            "on.enter(function(ctx)\n ctx:give(item('pear')) end)",
            "scripts/more.luau:2: there is no item",
        ),
        (
            "scripts/more.luau",
            "\non.command('say', print)",
            "scripts/more.luau:2: the game has its own command",
        ),
        ("scripts/more.lua", "", "scripts/more.lua: a script's name must end in .luau"),
        (
            "tests/more.luau",
            "test('a', function(world)\n world:fly() end)",
            "tests/more.luau:2: world has no method",
        ),
    ];
    for (file, text, wanted) in cases {
        let game = GameFolder::new("valley").await;
        game.write(file, text);
        let error = fail(pampa().arg("check").arg(game.path())).await;
        assert!(error.starts_with(&format!("error: {wanted}")), "{error}");
    }
}

#[tokio::test]
async fn a_test_fails_at_the_line_of_the_script_that_has_the_error() {
    let game = GameFolder::new("valley").await;
    game.write("scripts/more.luau", "on.command('go', function(ctx)\n print(ctx:state().a.b) end)");
    game.write(
        "tests/more.luau",
        "test('goes', function(world)\n\n world:command(world:join('Ana'), { type = 'go' }) end)",
    );
    let error = fail(pampa().arg("test").arg(game.path()).arg("goes")).await;
    assert!(
        error.contains(
            "scripts/more.luau:2: attempt to index nil with 'b', called from tests/more.luau:3"
        ),
        "{error}"
    );
}

#[tokio::test]
async fn a_day_can_be_skipped_in_a_test() {
    let game = GameFolder::new("valley").await;
    game.write(
        "scripts/more.luau",
        "on.command('time', function(ctx) ctx:tell({ type = 'time', now = ctx:now() }) end)",
    );
    let test = "test('a day', function(world)
        local ana = world:join('Ana')
        local function now() world:command(ana, { type = 'time' }); return world:last(ana, 'time').now end
        local first = now()
        world:skip(86400)
        expect((now() - first) // 60, 1440)
    end)";
    game.write("tests/more.luau", test);
    assert!(run(pampa().arg("test").arg(game.path()).arg("a day")).await.contains("passed: 1"));
}

#[tokio::test]
async fn a_test_can_change_character_and_fill_a_bag_and_cannot_run_for_ever() {
    let game = GameFolder::new("valley").await;
    game.write("definitions/rod.toml", "[items.rod]\nstacks = false");
    game.write(MAIN, "on.command('whose', function(ctx) ctx:notify(ctx:account()) end)");
    let tests = "test('one account', function(world)
            local ana = world:join('Ana')
            local ids = { ana, world:join_instead(ana, 'Alt') }
            world:command(ids[2], { type = 'whose' })
            expect(world:last(ids[2], 'notice').text, ana)
            expect({ world:now() // 60, world:terrain(place('Pond')).water }, { 1893456000 / 60, true })
        end)
        test('a full bag', function(world)
            local ana = world:join('Ana')
            for _ = 1, 30 do world:give(ana, item('rod')) end
        end)
        test('no end', function(world) while world:now() > 0 do end end)";
    game.write("tests/main.luau", tests);
    let failure = fail(pampa().arg("test").arg(game.path())).await;
    for part in
        ["2 of 3 tests", "main.luau:10: the items do not fit", "main.luau:12: a test can call"]
    {
        assert!(failure.contains(part), "{failure}");
    }
}

#[tokio::test]
async fn a_saved_file_goes_live_and_a_broken_one_leaves_the_last_release() {
    let (game, tcp) = (GameFolder::new("valley").await, free_address());
    let mut command = pampa();
    command.arg("--game").arg(game.path());
    let mut server = Process::spawn(
        "pampa",
        command.args(["--listen", &tcp.to_string(), "--http", "127.0.0.1:0"]),
    );
    server.wait_for("Ctrl-C").await;
    let welcome = async |name: &str| {
        let mut client = Client::connect(Gateways::plain([tcp])).await.unwrap();
        client.register(name, "correct horse").await.unwrap();
        event(&mut client, "notice").await["text"].take()
    };
    assert_eq!(welcome("Ana").await, "Welcome to the valley");

    // As Notepad once saved it.
    let text =
        game.read(MAIN).replace("Welcome to the valley", "¡Añorado valle!").replace('\n', "\r\n");
    game.write(
        MAIN,
        Vec::from_iter(
            "\u{feff}".encode_utf16().chain(text.encode_utf16()).flat_map(u16::to_le_bytes),
        ),
    );
    game.write("scripts/.main.luau.swp", "not Luau");
    server.wait_for("Release 2 is live").await;
    assert_eq!(welcome("Bea").await, "¡Añorado valle!");

    game.write(MAIN, "\non.enter(");
    server.wait_for("error: scripts/main.luau:2: ").await;
    assert_eq!(welcome("Cyrus").await, "¡Añorado valle!");
    server.stop().await;
    let mut again = Process::spawn("pampa", &mut command);
    again.wait_for("Ctrl-C").await;
    assert!(again.output().contains("The last good release goes on"));
    assert_eq!(welcome("Dora").await, "¡Añorado valle!");
}
