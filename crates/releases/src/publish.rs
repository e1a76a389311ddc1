//! Makes a folder the current release, and waits until every shard runs it.

use std::{collections::BTreeMap, time::Duration};

use pampa_rules::host::Rules;
use pampa_store::{Changes, Current, Directory, Draft, Publication, ReleaseEntry, Store};
use pampa_world::{Epoch, Finding};
use tokio::{
    task::spawn_blocking,
    time::{Instant, sleep},
};

use crate::{Checked, Error, Folder, check::Ground, folder::is_code};

const POLL_INTERVAL: Duration = Duration::from_millis(20);
/// A shard whose heartbeat stands this long is not waited for. If it comes back, it reads the release then.
const SILENCE: Duration = Duration::from_millis(2500);
const PATIENCE: Duration = Duration::from_secs(60);

#[derive(Clone, Debug)]
pub struct Publisher {
    /// Its schema must be up to date.
    pub store: Store,
    pub rules: Rules,
    pub runs_tests: bool,
    /// Goes ahead even if players lose items or places.
    pub accepts_loss: bool,
}

/// The release that is now the current one.
#[derive(Debug)]
pub struct Published {
    pub number: u64,
    /// False if it was the current one already.
    pub is_new: bool,
    pub tests: usize,
    pub findings: Vec<Finding>,
    /// Present if it has changed a world that was there.
    pub changes: Option<Changes>,
}

impl Publisher {
    pub async fn publish(&self, folder: Folder) -> Result<Published, Error> {
        let current = self.store.releases().await?.first().copied().unwrap_or_default();
        self.store_release(folder, current, None).await
    }

    /// Publishes an earlier release again, under a new number: `to`, or the one before the current one.
    pub async fn roll_back(&self, to: Option<u64>) -> Result<(u64, Published), Error> {
        let (all, none) = (self.store.releases().await?, |why: &str| Error::NoRelease(why.into()));
        let current = *all.first().ok_or_else(|| none("none has been published"))?;
        let number = to
            .or(Some(current.previous).filter(|&it| it > 0))
            .ok_or_else(|| none("this is the first"))?;
        let earlier = all.into_iter().find(|it| it.number == number);
        let earlier =
            earlier.ok_or_else(|| none(&format!("release {number} is not among the last 100")))?;
        let files = self.store.release_files(number).await?;
        if files.is_empty() {
            return Err(none(&format!(
                "release {number} was an imported world, so import that again"
            )));
        }
        Ok((number, self.store_release(Folder::of(files), current, Some(earlier)).await?))
    }

    /// Returns how many shards run the release, or a later one.
    pub async fn wait_for_shards(&self, release: u64) -> Result<usize, Error> {
        let (began, mut directory, mut beats) =
            (Instant::now(), Directory::default(), BTreeMap::new());
        let mut last_late = began;
        loop {
            directory = self.store.directory(&directory).await?;
            let mut late = None;
            for (&shard, entry) in
                directory.shards.iter().filter(|(_, it)| it.report.release < release)
            {
                if let Some((_, cause)) =
                    entry.report.refused_release.clone().filter(|it| it.0 == release)
                {
                    return Err(Error::Refused { release, shard, cause });
                }
                let since = *beats.entry((shard, entry.beat)).or_insert_with(Instant::now);
                late = late.or((since.elapsed() < SILENCE).then_some(shard));
            }
            // A region that the release adds has no owner until all shards know of it.
            let is_unclaimed = !directory.shards.is_empty()
                && directory.regions.iter().any(|it| it.epoch == Epoch(0));
            last_late = late.map_or(last_late, |_| Instant::now());
            match late {
                None if is_unclaimed && last_late.elapsed() < SILENCE => sleep(POLL_INTERVAL).await,
                None => {
                    return Ok(directory
                        .shards
                        .values()
                        .filter(|it| it.report.release >= release)
                        .count());
                }
                Some(shard) if began.elapsed() > PATIENCE => {
                    return Err(Error::Late { release, shard });
                }
                Some(_) => sleep(POLL_INTERVAL).await,
            }
        }
    }

    async fn store_release(
        &self,
        folder: Folder,
        current: ReleaseEntry,
        again: Option<ReleaseEntry>,
    ) -> Result<Published, Error> {
        let digests = self.store.release_digests(current.number).await?;
        let changed = folder.changes(&digests);
        if changed.is_empty() && again.is_none() {
            return Ok(Published {
                number: current.number,
                is_new: false,
                tests: 0,
                findings: Vec::new(),
                changes: None,
            });
        }
        let stored = match changed.into_iter().all(is_code) {
            true => Some(self.store.current("").await?),
            false => None,
        };
        let publisher = self.clone();
        let prepare = move || {
            publisher.prepare(
                folder,
                stored,
                current.state_version,
                again.map_or(0, |it| it.number),
            )
        };
        let (checked, tests) = spawn_blocking(prepare).await.expect("checking does not panic")?;

        let previous = again.map_or(current.number, |it| it.previous);
        let draft = Draft {
            files: &checked.folder.files,
            state_version: checked.state_version,
            follows: current.number,
            previous,
        };
        let world = match &checked.ground {
            Ground::Read(import) => Some((&import.source, &import.findings[..])),
            Ground::Stored(..) => None,
        };
        match self.store.publish(&draft, world, self.accepts_loss).await? {
            Publication::Done(changes) => Ok(Published {
                number: current.number + 1,
                is_new: true,
                tests,
                findings: checked.findings().to_vec(),
                changes,
            }),
            Publication::Withheld(changes) => Err(Error::Loss(changes.losses)),
            Publication::Reshaped => Err(Error::Reshaped),
            Publication::Overtaken => Err(Error::Overtaken),
        }
    }

    /// Checks the folder, and returns how many tests have passed.
    fn prepare(
        &self,
        folder: Folder,
        stored: Option<Current>,
        written: u32,
        number: u64,
    ) -> Result<(Checked, usize), Error> {
        let (ground, wanted) = match stored {
            Some(Current { world: Some(world), placements, release }) => (
                Ground::Stored(world.into(), placements.into_iter().map(|it| it.1).collect()),
                release.state_version,
            ),
            _ => folder.read_world()?,
        };
        if wanted < written {
            return Err(Error::OlderState { wanted, written });
        }
        let checked = folder.check_on(ground, wanted, &self.rules, number)?;
        let outcomes = if self.runs_tests { checked.test("", |_| {})? } else { Vec::new() };
        let failures = Vec::from_iter(
            outcomes.iter().filter_map(|it| Some(format!("{}: {}", it.name, it.error.as_ref()?))),
        );
        if failures.is_empty() {
            Ok((checked, outcomes.len()))
        } else {
            Err(Error::Tests(failures))
        }
    }
}
