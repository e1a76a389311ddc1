//! Players who trade or cross a border, and how long their commands take to be answered.

use std::{fmt, time::Duration};

use futures::future::join_all;
use pampa_client::Client;
use pampa_tests::{Border, drop_one, outcome, pick_up};
use tokio::time::{Instant, sleep_until};

use crate::report::{figure, grouped};

/// A gateway takes 50 messages a second from a client.
const TRADE_INTERVAL: Duration = Duration::from_millis(25);
/// Slower than a character may walk, so that no step waits for its pace.
const STEP_INTERVAL: Duration = Duration::from_millis(250);

#[derive(Default)]
pub struct Answers {
    /// Of the commands that were done.
    times: Vec<Duration>,
    pub refused: usize,
}

/// Each drops a coin and picks it up, sending each command when the last is answered.
pub async fn trade(traders: &mut [Client], window: Duration) -> Answers {
    let end = Instant::now() + window;
    let trade = async |trader: &mut Client| {
        let (mut answers, mut has_dropped) = (Answers::default(), false);
        // It tries once more after the end, so as to leave nothing on the ground.
        let mut is_late = false;
        while !is_late || has_dropped {
            let sent = Instant::now();
            let command = if has_dropped { pick_up(trader).await } else { drop_one(trader).await };
            let answer = outcome(trader, command).await;
            has_dropped ^= answer.is_ok();
            if is_late {
                answers.refused += usize::from(answer.is_err());
                break;
            }
            answers.note(sent, answer);
            sleep_until(sent + TRADE_INTERVAL).await;
            is_late = Instant::now() >= end;
        }
        answers
    };
    join_all(traders.iter_mut().map(trade)).await.into_iter().collect()
}

/// Each steps to and fro over the border, so that every step is a handoff.
pub async fn cross(walkers: &mut [Client], border: Border, window: Duration) -> Answers {
    let (start, stagger) = (Instant::now(), STEP_INTERVAL / walkers.len() as u32);
    let back = border.to.direction_to(border.from).expect("the two tiles are neighbours");
    let cross = async |(walker, place): (&mut Client, u32)| {
        let (mut answers, mut due) = (Answers::default(), start + stagger * place);
        while due < start + window {
            sleep_until(due).await;
            let (sent, way) = (Instant::now(), [border.direction, back][answers.count() % 2]);
            let step = walker.step(way).await.expect("sending a step");
            answers.note(sent, outcome(walker, step).await);
            due = Instant::now().max(sent + STEP_INTERVAL);
        }
        answers
    };
    join_all(walkers.iter_mut().zip(0..).map(cross)).await.into_iter().collect()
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

    pub fn is_within(&self, quantile: f64, millis: f64) -> bool {
        self.refused == 0 && self.millis(quantile) <= millis
    }
}

impl FromIterator<Self> for Answers {
    fn from_iter<I: IntoIterator<Item = Self>>(parts: I) -> Self {
        parts.into_iter().fold(Self::default(), |mut all, part| {
            all.times.extend(part.times);
            Self { refused: all.refused + part.refused, ..all }
        })
    }
}

impl fmt::Display for Answers {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.count() > 0 {
            write!(
                f,
                "p50 {} ms, p99 {} ms; ",
                figure(self.millis(0.5)),
                figure(self.millis(0.99))
            )?;
        }
        write!(f, "{} done, {} refused", grouped(self.count() as i64), self.refused)
    }
}
