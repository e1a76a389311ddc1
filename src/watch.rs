//! `pampa --game DIR`: publishes a folder whenever a file in it is saved.

use std::{path::PathBuf, time::Duration};

use pampa_releases::{Error, Folder, Publisher, Stamp};
use tokio::{task::spawn_blocking, time::sleep};

use crate::process::say;

/// Looking works alike on every system, and also in a container's volume.
const INTERVAL: Duration = Duration::from_millis(60);
const RETRY: Duration = Duration::from_secs(2);

pub struct Watcher {
    dir: PathBuf,
    publisher: Publisher,
    /// As it was last published, or refused.
    handled: Result<Stamp, String>,
}

impl Watcher {
    pub fn new(dir: PathBuf, publisher: Publisher) -> Self {
        Self { dir, publisher, handled: Ok(Stamp::default()) }
    }

    /// Returns the release's number, if it is a new one.
    pub async fn publish(&mut self) -> Result<Option<u64>, Error> {
        self.handled = self.look().await;
        let dir = self.dir.clone();
        let folder =
            spawn_blocking(move || Folder::read(&dir)).await.expect("reading does not panic")?;
        let published = self.publisher.publish(folder).await?;
        published.findings.iter().for_each(|finding| tracing::warn!("{finding}"));
        Ok(published.is_new.then_some(published.number))
    }

    /// Never returns.
    pub async fn run(mut self) {
        let mut last = self.look().await;
        loop {
            sleep(INTERVAL).await;
            let now = self.look().await;
            // An editor saves in several steps, so the folder must stand still first.
            if now == last && now != self.handled {
                match self.go_live().await {
                    Ok(Some(number)) => say(&format!("Release {number} is live.")),
                    Ok(None) => say("The release that runs is this one."),
                    Err(error @ (Error::Store(_) | Error::Overtaken)) => {
                        complain(&error);
                        self.handled = Ok(Stamp::default());
                        sleep(RETRY).await;
                    }
                    Err(error) => complain(&error),
                }
            }
            last = now;
        }
    }

    async fn go_live(&mut self) -> Result<Option<u64>, Error> {
        let Some(number) = self.publish().await? else { return Ok(None) };
        self.publisher.wait_for_shards(number).await.map(|_| Some(number))
    }

    async fn look(&self) -> Result<Stamp, String> {
        let dir = self.dir.clone();
        spawn_blocking(move || Stamp::of(&dir).map_err(|error| error.to_string()))
            .await
            .expect("looking does not panic")
    }
}

pub fn complain(error: &Error) {
    say(&format!("error: {error}\nThe last good release goes on."));
}
