//! The check at the end of a run: the world is held still until every view is true, or time is up.

use std::{sync::Arc, time::Duration};

use futures::future::join_all;
use pampa_proto::rpc::Rpc;
use tokio::{
    sync::{mpsc, oneshot},
    time::{Instant, sleep, timeout},
};

use crate::{
    BotsError, Report,
    bot::Order,
    swarm::{Presence, Swarm},
    truth::Truth,
};

const REPLY_LIMIT: Duration = Duration::from_secs(15);
const PAUSE: Duration = Duration::from_millis(100);
/// Renewed at each round, so that a check that is killed does not hold the world for long.
const HOLD: Duration = Duration::from_secs(10);

/// Adds its findings to `report`, and returns the last truth that it read.
pub async fn check(
    swarm: &Swarm,
    orders: &[mpsc::Sender<Order>],
    rpc: &Rpc,
    report: &mut Report,
) -> Result<Arc<Truth>, BotsError> {
    let start = Instant::now();
    let is_here = |&index: &usize| swarm.lock().members[index].presence != Presence::Gone;
    let mut doubtful: Vec<usize> = (0..orders.len()).filter(is_here).collect();
    let mut earlier: Option<Arc<Truth>> = None;
    let outcome = loop {
        let last_round = start.elapsed() > swarm.settings.settle;
        let mut truth = match Truth::read(swarm, rpc, Some(HOLD)).await {
            Ok(truth) => truth,
            Err(cause) if last_round => break Err(BotsError::Inspect(cause)),
            Err(_) => {
                sleep(PAUSE).await;
                continue;
            }
        };
        if let Some(earlier) = &earlier {
            truth.ignore_moving(earlier, |id| swarm.indices.contains_key(&id));
        }
        let truth = Arc::new(truth);
        let verdicts = join_all(doubtful.iter().map(|&i| compare(&orders[i], truth.clone()))).await;

        let mut faults = truth.faults();
        for (index, verdict) in std::mem::take(&mut doubtful).into_iter().zip(verdicts) {
            match verdict {
                Ok(entities) => {
                    report.views_checked += 1;
                    report.entities_checked += entities as u64;
                }
                Err(fault) => {
                    doubtful.push(index);
                    faults.push(format!("P2: bot {index} {fault}"));
                }
            }
        }
        if faults.is_empty() || last_round {
            report.settle_ms = start.elapsed().as_millis() as u64;
            report.views_checked += doubtful.len() as u64;
            faults.into_iter().for_each(|fault| report.violation(fault));
            break Ok(truth);
        }
        earlier = Some(truth);
        sleep(PAUSE).await;
    };
    if let Err(cause) = Truth::read(swarm, rpc, Some(Duration::ZERO)).await {
        tracing::warn!(cause, "a shard's creatures stay still until the hold runs out");
    }
    outcome
}

async fn compare(bot: &mpsc::Sender<Order>, truth: Arc<Truth>) -> Result<usize, String> {
    let (reply, verdict) = oneshot::channel();
    _ = bot.try_send(Order::Compare(truth, reply));
    let verdict = timeout(REPLY_LIMIT, verdict).await.ok().and_then(Result::ok);
    verdict.unwrap_or_else(|| Err("has lost its connection".into()))
}
