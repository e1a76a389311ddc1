//! A process's admin port.

use std::net::SocketAddr;

use crate::{Process, eventually, get};

#[derive(Clone, Copy, Debug)]
pub struct AdminPort(pub SocketAddr);

impl Process {
    /// Finds the port in the log.
    pub async fn admin(&mut self) -> AdminPort {
        self.wait_for("serving the live map").await;
        let log = self.log();
        let (_, url) = log.split_once("serving the live map").expect("it has just been found");
        let port = url.split('/').nth(2).and_then(|host| host.rsplit(':').next()?.parse().ok());
        AdminPort(([127, 0, 0, 1], port.expect("a URL in the log")).into())
    }
}

impl AdminPort {
    pub async fn get(self, path: &str) -> (u16, String) {
        get(&format!("http://{}{path}", self.0), &[]).await.expect("an answer from the admin port")
    }

    /// Waits until `/readyz` says `text`, and returns its status.
    pub async fn wait_for_readiness(self, text: &str) -> u16 {
        eventually(&format!("/readyz to say {text:?}"), async || {
            let (status, said) = self.get("/readyz").await;
            said.contains(text).then_some(status)
        })
        .await
    }

    /// The sum of the series in `/metrics` whose lines begin with `start`.
    pub async fn metric(self, start: &str) -> f64 {
        let (_, text) = self.get("/metrics").await;
        let lines = text.lines().filter(|line| line.starts_with(start));
        lines.filter_map(|line| line.rsplit(' ').next()?.parse::<f64>().ok()).sum()
    }

    pub async fn wait_for_metric(self, start: &str, least: f64) {
        let what = format!("{start} to reach {least}");
        eventually(&what, async || (self.metric(start).await >= least).then_some(())).await;
    }
}
