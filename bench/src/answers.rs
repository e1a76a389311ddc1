//! How long commands took to be answered.

use std::{fmt, time::Duration};

use tokio::time::Instant;

use crate::report::{figure, grouped};

#[derive(Default)]
pub struct Answers {
    /// Of the commands that were done.
    times: Vec<Duration>,
    pub refused: usize,
}

impl Answers {
    pub fn note(&mut self, sent: Instant, answer: Result<(), String>) {
        match answer {
            Ok(()) => self.times.push(sent.elapsed()),
            Err(_) => self.refused += 1,
        }
    }

    pub fn count(&self) -> usize {
        self.times.len()
    }

    /// Infinite if no command was done.
    pub fn millis(&self, quantile: f64) -> f64 {
        let mut times = self.times.clone();
        times.sort_unstable();
        let rank = (times.len() as f64 * quantile).ceil() as usize;
        times.get(rank.saturating_sub(1)).map_or(f64::INFINITY, |time| time.as_secs_f64() * 1e3)
    }
}

impl fmt::Display for Answers {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.count() > 0 {
            let [p50, p99] = [0.5, 0.99].map(|quantile| figure(self.millis(quantile)));
            write!(f, "p50 {p50} ms, p99 {p99} ms; ")?;
        }
        write!(f, "{} done, {} refused", grouped(self.count() as i64), self.refused)
    }
}
