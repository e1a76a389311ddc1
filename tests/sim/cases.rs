//! The rare cases that random play must reach, so that its passing means something.

use pampa_client::Event;
use pampa_shard::Status;
use pampa_testkit::driver::Moment;

use crate::{
    game::Command::{self, Model},
    model,
    sim::{Sim, ms},
};

/// Those that need no fault.
pub const COMMON_CASES: [&str; 19] = [
    "a handoff",
    "a region move",
    "a displaced login",
    "an item moved",
    "a timer fired",
    "a race for a record",
    "a spawn",
    "a change of plane",
    "a client fell behind",
    "a commit by a shard with a wrong clock",
    "a deleted record tidied",
    "a hidden entity seen",
    "an instance entered",
    "a live tile changed",
    "a container emptied",
    "an item's data changed",
    "a letter passed on",
    "a race for an actor's name",
    "a pet",
];

/// The cases that a finished run had, and the checkers that it ran.
pub fn reached(sim: &Sim, tidied: u64) -> Vec<String> {
    let events = || sim.clients.iter().flat_map(|it| &it.events);
    let accepted = |is: fn(&Command) -> bool| {
        sim.observer.answered.iter().any(|(_, command, was_accepted)| *was_accepted && is(command))
    };
    let is_rustle = |it: &Event| matches!(it, Event::Passing { payload, .. } if payload.ends_with(b"Rustled\""));
    let lost_a_name =
        |it: &(_, Command, bool)| matches!(it, (_, Model(model::Command::Found(_)), false));
    let changed_plane = sim.clients.iter().any(|client| {
        let is_on =
            |plane| move |it: &Event| matches!(it, Event::Position(at) if at.plane == plane);
        client.events.iter().any(is_on(0)) && client.events.iter().any(is_on(1))
    });
    let mut wrong_clocks = sim.shards.iter().filter(|it| it.clock_error > ms(60_000));
    let (gateways, database) = (|| sim.gateways.iter().map(|it| it.stats()), sim.database.stats);
    let cases = [
        ("a handoff", sim.total(|it| it.handoffs_in) > 0),
        ("a handoff in doubt", sim.total(|it| it.handoffs_in_doubt) > 0),
        ("a region move", sim.total(|it| it.regions_given) > 0),
        ("a hook undone", sim.total(|it| it.undone) > 0),
        (
            "a displaced login",
            events().any(|it| matches!(it, Event::Closed(why) if why.code == "displaced")),
        ),
        ("an item moved", accepted(|it| matches!(it, Command::Give(..)))),
        // The audit has found that each of these came about.
        ("a timer fired", accepted(|it| matches!(it, Command::Promise(..)))),
        ("a spawn", accepted(|it| matches!(it, Command::Spawn(..)))),
        ("a race for a record", database.record_races > 0),
        ("a deleted record tidied", tidied > 0),
        ("a hidden entity seen", events().any(is_rustle)),
        ("an instance entered", sim.observer.has_been_in_instance),
        ("a live tile changed", accepted(|it| matches!(it, Model(model::Command::Build(..))))),
        ("a container emptied", accepted(|it| matches!(it, Model(model::Command::Loot(_))))),
        ("an item's data changed", accepted(|it| matches!(it, Model(model::Command::Stamp(_))))),
        ("a letter passed on", accepted(|it| matches!(it, Model(model::Command::Post(..))))),
        ("a race for an actor's name", sim.observer.answered.iter().any(lost_a_name)),
        ("a pet", accepted(|it| matches!(it, Model(model::Command::Tame(_))))),
        ("a change of plane", changed_plane),
        ("a client fell behind", gateways().any(|it| it.fell_behind > 0)),
        (
            "a commit by a shard with a wrong clock",
            wrong_clocks.any(|it| it.shard.stats().transactions > 0),
        ),
        ("a resync", gateways().any(|it| it.replica.resyncs > 0)),
        ("a takeover", database.evictions > 0),
        ("a fenced shard", sim.shards.iter().any(|it| it.shard.status() == Status::Fenced)),
        ("a commit sent again", database.retries > 0),
        ("a commit cut short", database.partial_commits > 0),
    ];
    let cases = cases.into_iter().filter(|it| it.1).map(|it| it.0.to_owned());
    let traps = moments().into_iter().filter(|it| sim.network.traps.struck.contains(it));
    let checks = sim.observer.checks.counts.keys().map(|check| format!("{check:?}"));
    cases.chain(traps.map(fault_at)).chain(checks).collect()
}

/// Those at which a trap can be set.
pub fn moments() -> Vec<Moment> {
    [&Moment::HANDOFF[..], &Moment::MOVE, &Moment::TRANSACTION].concat()
}

/// The name of the case that a trap has struck.
pub fn fault_at(moment: Moment) -> String {
    format!("a fault at {moment:?}")
}
