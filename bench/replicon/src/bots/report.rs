//! What the bots count in the measured window, and the JSON that they print.

use std::{
    ops::Range,
    time::{Duration, Instant},
};

use hdrhistogram::Histogram;
use serde::Serialize;

use super::{bot::Bot, check::Verdict, truth::Visit};

const LONGEST_MICROS: u64 = 3_600_000_000;

/// Traffic counts if it arrives in the window. A step counts if it was due in the window, however
/// late it is sent or seen, so that the slowest steps are not left out of the latency.
pub struct Meter {
    window: Option<Range<Instant>>,
    steps: u64,
    steps_shed: u64,
    moves_received: u64,
    bytes_received: u64,
    latency: Histogram<u64>,
    schedule_lag: Histogram<u64>,
}

impl Meter {
    /// With no window it counts nothing.
    pub fn new(window: Option<Range<Instant>>) -> Self {
        let histogram =
            || Histogram::new_with_max(LONGEST_MICROS, 3).expect("the bounds are valid");
        Self {
            window,
            steps: 0,
            steps_shed: 0,
            moves_received: 0,
            bytes_received: 0,
            latency: histogram(),
            schedule_lag: histogram(),
        }
    }

    pub fn step_sent(&mut self, due: Instant, now: Instant) {
        if self.covers(due) {
            self.steps += 1;
            self.schedule_lag.saturating_record(micros(now - due));
        }
    }

    pub fn step_shed(&mut self, due: Instant) {
        self.steps_shed += u64::from(self.covers(due));
    }

    pub fn received(&mut self, bytes: usize, now: Instant) {
        if self.covers(now) {
            self.bytes_received += bytes as u64;
        }
    }

    /// Counts one change of tile, and times each of the steps that merged into it.
    pub fn move_seen(&mut self, steps: &[Visit], now: Instant) {
        self.moves_received += u64::from(self.covers(now));
        for step in steps {
            if self.covers(step.due) {
                self.latency.saturating_record(micros(now - step.due));
            }
        }
    }

    fn covers(&self, time: Instant) -> bool {
        self.window.as_ref().is_some_and(|window| window.contains(&time))
    }
}

fn micros(duration: Duration) -> u64 {
    duration.as_micros() as u64
}

#[derive(Serialize)]
pub struct Report {
    connected: usize,
    /// Players that were lost or never got in.
    disconnects: usize,
    violations: usize,
    views_checked: usize,
    steps: u64,
    steps_shed: u64,
    moves_received: u64,
    bytes_received: u64,
    latency_ms: Percentiles,
    schedule_lag_ms: Percentiles,
}

impl Report {
    pub fn new(bots: &[Bot], verdict: Verdict, meter: &Meter) -> Self {
        let bad_messages: usize = bots.iter().map(|bot| bot.bad_messages).sum();
        Self {
            connected: bots.iter().filter(|bot| bot.entity.is_some()).count(),
            disconnects: bots.iter().filter(|bot| !bot.is_playing()).count(),
            violations: verdict.violations + bad_messages,
            views_checked: verdict.views_checked,
            steps: meter.steps,
            steps_shed: meter.steps_shed,
            moves_received: meter.moves_received,
            bytes_received: meter.bytes_received,
            latency_ms: Percentiles::of(&meter.latency),
            schedule_lag_ms: Percentiles::of(&meter.schedule_lag),
        }
    }

    pub fn passed(&self) -> bool {
        self.violations == 0 && self.disconnects == 0
    }
}

#[derive(Serialize)]
struct Percentiles {
    p50: f64,
    p99: f64,
}

impl Percentiles {
    fn of(micros: &Histogram<u64>) -> Self {
        let millis = |quantile| micros.value_at_quantile(quantile) as f64 / 1000.0;
        Self { p50: millis(0.5), p99: millis(0.99) }
    }
}
