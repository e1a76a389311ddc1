//! Microbenchmarks of the hot paths. Each times one part of a round in which every player steps once.
//!
//! The items that are counted are steps, and for the client's view the moves that were delivered.

mod relay;

use std::cell::RefCell;

use divan::{Bencher, counter::ItemsCount};
use pampa_bots::Scenario;

use crate::relay::{PARTS, Part, Relay};

const SCENARIOS: [Scenario; 2] = [Scenario::Spread, Scenario::Crowd];

fn main() {
    divan::main();
}

/// The shard takes the commands, runs the rules, and writes the feed and the replies.
#[divan::bench(args = SCENARIOS, sample_count = 40, sample_size = 1)]
fn shard_tick(bencher: Bencher, scenario: Scenario) {
    time(bencher, scenario, Part::Shard);
}

/// A replica applies the feed's batches and gives up its deltas.
#[divan::bench(args = SCENARIOS, sample_count = 40, sample_size = 1)]
fn replica_apply(bencher: Bencher, scenario: Scenario) {
    time(bencher, scenario, Part::Replica);
}

/// The gateway takes the feed and the replies, flushes, and routes the next commands.
#[divan::bench(args = SCENARIOS, sample_count = 40, sample_size = 1)]
fn gateway_round(bencher: Bencher, scenario: Scenario) {
    time(bencher, scenario, Part::Gateway);
}

/// Every client's view decodes what it was sent.
#[divan::bench(args = SCENARIOS, sample_count = 40, sample_size = 1)]
fn view_decode(bencher: Bencher, scenario: Scenario) {
    time(bencher, scenario, Part::Views);
}

/// Plays whole rounds, with the clock running for `timed` alone. So a sample must be one round.
fn time(bencher: Bencher, scenario: Scenario, timed: Part) {
    let relay = Relay::start(scenario);
    let items = if timed == Part::Views { relay.moves_seen } else { relay.players() };
    let (relay, parts) = (RefCell::new(relay), RefCell::new(PARTS.into_iter().cycle()));
    let play_the_others = || {
        for part in parts.borrow_mut().by_ref().take_while(|&part| part != timed) {
            relay.borrow_mut().play(part);
        }
    };
    let bencher = bencher.counter(ItemsCount::new(items)).with_inputs(play_the_others);
    bencher.bench_local_values(|()| relay.borrow_mut().play(timed));
    relay.borrow().assert_busy();
}
