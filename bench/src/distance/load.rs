//! Players who trade or cross a border.

use std::{cell::RefCell, time::Duration};

use futures::future::join_all;
use pampa_client::Client;
use pampa_tests::{Border, drop_one, outcome, pick_up};
use tokio::time::{Instant, sleep_until};

use crate::answers::Answers;

/// A gateway takes 50 messages a second from a client.
const TRADE_INTERVAL: Duration = Duration::from_millis(25);
/// Slower than a character may walk, so that no step waits for its pace.
const STEP_INTERVAL: Duration = Duration::from_millis(250);

/// Each drops a coin and picks it up, sending each command when the last is answered.
pub async fn trade(traders: &mut [Client], window: Duration) -> Answers {
    let (end, answers) = (Instant::now() + window, RefCell::new(Answers::default()));
    let trade = async |trader: &mut Client| {
        let mut has_dropped = false;
        // It tries once more after the end, so as to leave nothing on the ground.
        let mut is_late = false;
        while !is_late || has_dropped {
            let sent = Instant::now();
            let command = if has_dropped { pick_up(trader).await } else { drop_one(trader).await };
            let answer = outcome(trader, command).await;
            has_dropped ^= answer.is_ok();
            if is_late {
                answers.borrow_mut().refused += usize::from(answer.is_err());
                break;
            }
            answers.borrow_mut().note(sent, answer);
            sleep_until(sent + TRADE_INTERVAL).await;
            is_late = Instant::now() >= end;
        }
    };
    join_all(traders.iter_mut().map(trade)).await;
    answers.into_inner()
}

/// Each steps to and fro over the border, so that every step is a handoff.
pub async fn cross(walkers: &mut [Client], border: Border, window: Duration) -> Answers {
    let (start, stagger) = (Instant::now(), STEP_INTERVAL / walkers.len() as u32);
    let back = border.to.direction_to(border.from).expect("the two tiles are neighbours");
    let answers = RefCell::new(Answers::default());
    let cross = async |(walker, place): (&mut Client, u32)| {
        let (mut due, mut is_across) = (start + stagger * place, false);
        while due < start + window {
            sleep_until(due).await;
            let (sent, way) = (Instant::now(), if is_across { back } else { border.direction });
            let step = walker.step(way).await.expect("sending a step");
            let answer = outcome(walker, step).await;
            is_across ^= answer.is_ok();
            answers.borrow_mut().note(sent, answer);
            due = Instant::now().max(sent + STEP_INTERVAL);
        }
    };
    join_all(walkers.iter_mut().zip(0..).map(cross)).await;
    answers.into_inner()
}
