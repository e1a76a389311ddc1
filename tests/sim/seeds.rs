//! The search over many seeds of random play under random faults.

use std::{
    collections::BTreeMap,
    ops::Range,
    panic::catch_unwind,
    sync::Mutex,
    thread::{self, available_parallelism},
};

use crate::{
    cases::{COMMON_CASES, fault_at, moments},
    checks::Check::{self, *},
    run::play,
};

/// A search ends when so many seeds have failed.
const MOST_FAILURES: usize = 20;

/// For each rare case and each checker, the number of runs that had it.
type Reached = BTreeMap<String, u64>;

#[test]
fn with_nothing_failing_no_seam_shows_even_while_rescaling() {
    let checks = [FairRefusal, NoStepBack, NoFlicker, HeardInOrder, Undisturbed, NoDelay];
    search(100, |_| false, &checks, &[]);
}

#[test]
fn the_promises_hold_under_loss_crashes_freezes_and_partitions() {
    let cases = [
        "a resync",
        "a handoff in doubt",
        "a takeover",
        "a fenced shard",
        "a commit sent again",
        "a commit cut short",
        "a hook undone",
    ];
    let traps = moments().into_iter().map(fault_at);
    let cases = Vec::from_iter(cases.map(String::from).into_iter().chain(traps));
    search(200, |_| true, &[Fenced, UnfitShard], &cases);
}

#[test]
#[ignore = "long: scripts/soak"]
fn soak_thousands_of_seeds() {
    search(20_000, |seed| seed % 3 > 0, &[Undisturbed, Fenced], &[]);
}

#[test]
fn a_seed_fixes_the_whole_run() {
    let trace = || Vec::from_iter(play(7, true).0.clients.iter().map(|it| it.events.clone()));
    assert!(trace() == trace());
}

#[test]
fn every_deliberate_break_still_applies() {
    let script = concat!(env!("CARGO_MANIFEST_DIR"), "/../../scripts/mutate");
    assert!(std::process::Command::new(script).arg("--check").status().unwrap().success());
}

/// Plays the first `count` seeds. Together they must run `checks` and reach `cases`, besides the
/// common ones.
fn search(count: u64, is_faulty: fn(u64) -> bool, checks: &[Check], cases: &[String]) {
    let chosen = chosen_seeds();
    let seeds = chosen.clone().unwrap_or(0..count);
    let (left, reached, failed) = (Mutex::new(seeds.clone()), Mutex::default(), Mutex::default());
    let work = || {
        let next = || left.lock().unwrap().next();
        while let Some(seed) = next() {
            let outcome = catch_unwind(|| play(seed, is_faulty(seed)).1);
            let (reached, failed): (&mut Reached, &mut Vec<u64>) =
                (&mut reached.lock().unwrap(), &mut failed.lock().unwrap());
            match outcome {
                Ok(found) => found.into_iter().for_each(|it| *reached.entry(it).or_default() += 1),
                Err(panic) => {
                    // `scripts/mutate` reads this line.
                    let text = panic.downcast_ref::<String>().map_or("a panic", String::as_str);
                    eprintln!("PAMPA_SEED={seed}: {}", text.lines().next().unwrap_or(text));
                    failed.push(seed);
                }
            }
            if failed.len() >= MOST_FAILURES {
                break;
            }
        }
    };
    thread::scope(|scope| {
        (0..available_parallelism().map_or(1, usize::from)).for_each(|_| _ = scope.spawn(work));
    });
    let (reached, failed) = (reached.into_inner().unwrap(), failed.into_inner().unwrap());
    assert!(failed.is_empty(), "these seeds failed; run one with PAMPA_SEED=N: {failed:?}");
    println!("of {} runs, so many had: {reached:#?}", seeds.end - seeds.start);

    // A few seeds that someone has chosen need not reach everything.
    if chosen.is_none_or(|seeds| seeds.end - seeds.start >= count) {
        let common = [
            CommitOnce,
            BoundedBacklog,
            TrueClock,
            Unseen,
            LineOnce,
            TrueRoster,
            LetterOnce,
            ActorOnce,
            TileOnce,
            InstancesClose,
            OneCharacter,
        ];
        let checks = common.iter().chain(checks);
        let wanted = checks.map(|it| format!("{it:?}")).chain(COMMON_CASES.map(String::from));
        for what in wanted.chain(cases.iter().cloned()) {
            assert!(reached.contains_key(&what), "no run had {what}");
        }
    }
}

fn chosen_seeds() -> Option<Range<u64>> {
    let number = |text: &str| text.parse::<u64>().expect("a seed is a number");
    let one = std::env::var("PAMPA_SEED").map(|seed| number(&seed)..number(&seed) + 1);
    let many = std::env::var("PAMPA_SEEDS").map(|text| {
        let (first, end) = text.split_once("..").unwrap_or(("0", &text));
        number(first)..number(end)
    });
    one.or(many).ok()
}
