//! Logs cannot flood.

use std::{env, process::Command};

use clap::{Args, FromArgMatches};
use pampa_rules::{Ctx, Game, Refusal, Tile};
use pampa_testkit::Stage;
use pampa_tests::Process;

const CHAT: &str = "ñandú sighted";
const COMMANDS: usize = 500;

/// Cuts what players say in the middle of a letter, and the panic quotes it.
struct Clumsy;

impl Game for Clumsy {
    type Command = String;
    type Event = String;
    type Effect = ();
    type Public = ();
    type Private = ();

    fn command(&self, ctx: &mut Ctx<Self>, text: String) -> Result<(), Refusal> {
        ctx.emit(text[1..].to_owned());
        Ok(())
    }
}

/// A log and a panic hook belong to a whole process, so the test runs itself in another.
#[test]
fn a_hook_that_always_panics_gives_a_few_lines_and_no_chat() {
    if env::var_os("CLUMSY").is_some() {
        return play();
    }
    let log = |shows_text: &str| {
        let mut test = Command::new(env::current_exe().unwrap());
        test.args(["--exact", std::thread::current().name().unwrap(), "--nocapture"]);
        test.envs([
            ("CLUMSY", "1"),
            ("RUST_BACKTRACE", "1"),
            ("PAMPA_LOG", "info"),
            ("PAMPA_LOG_PANIC_TEXT", shows_text),
        ]);
        let mut test = Process::spawn("clumsy", &mut test);
        runtime().block_on(test.succeed());
        test.log()
    };
    let quiet = log("false");
    assert_eq!(quiet.matches("logs.rs:").count(), 20, "{quiet}");
    assert_eq!(quiet.lines().count(), 21, "{quiet}");
    assert!(
        quiet.contains(&format!("lines={}", COMMANDS - 20)) && !quiet.contains(CHAT),
        "{quiet}"
    );
    assert!(log("true").contains("char boundary"));
}

fn play() {
    let flags = pampa_telemetry::Settings::augment_args(clap::Command::new("test"))
        .get_matches_from(["test"]);
    let (settings, runtime) =
        (pampa_telemetry::Settings::from_arg_matches(&flags).unwrap(), runtime());
    let telemetry = runtime.block_on(async { pampa_telemetry::init(&settings, None) }).unwrap();
    let mut stage = Stage::with_borders_at(100, 100);
    stage.allows_panics = true;
    let mut world = stage.start(Clumsy);
    let ana = world.join("Ana", Tile::new(0, 50, 50));
    for _ in 0..COMMANDS {
        assert_eq!(world.command(ana, CHAT), Err("failed".into()));
    }
    runtime.block_on(telemetry.shutdown());
}

fn runtime() -> tokio::runtime::Runtime {
    tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap()
}
