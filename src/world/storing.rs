//! Putting a world in the database, or in place of the one there.

use anyhow::{Result, bail};
use clap::Args;
use pampa_maps::Import;
use pampa_store::{Consent, Replacement, Store};
use pampa_world::Topic;

use super::report::{self, Outcome};
use crate::database::Database;

#[derive(Args)]
pub struct StoreFlags {
    #[command(flatten)]
    database: Database,
    /// Print one JSON object
    #[arg(long, env = "PAMPA_JSON")]
    json: bool,
    /// Do nothing if the database has a world
    #[arg(long, alias = "if-missing", env = "PAMPA_IF_EMPTY")]
    if_empty: bool,
    /// Replace the stored world even if players lose items or places by it
    #[arg(long, env = "PAMPA_ACCEPT_LOSS")]
    accept_loss: bool,
    /// Tell what would change, and store nothing
    #[arg(long, env = "PAMPA_DRY_RUN")]
    dry_run: bool,
}

impl StoreFlags {
    /// Stores the world that `make` gives, and reports on it.
    pub async fn store(&self, make: impl FnOnce() -> Result<Import>) -> Result<()> {
        let store = self.database.open_or_create()?;
        if self.if_empty && self.has_world(&store).await? {
            return report::print_kept(self.json);
        }
        // Before the database is touched, so that a damaged file leaves it as it was.
        let import = make()?;
        // The report for people ends with the grave ones. The JSON has all, but may go unread.
        let shown = import.findings.iter().filter(|it| (it.topic == Topic::Misread) == self.json);
        shown.for_each(|finding| eprintln!("warning: {finding}"));
        eprintln!("Storing {} regions", import.source.world.regions.len());
        let outcome = match self.has_world(&store).await? {
            false if self.dry_run => Outcome::DryRun(None),
            false if save(&store, &import).await? => Outcome::Stored,
            _ if self.if_empty => return report::print_kept(self.json),
            _ => self.replace(&store, &import).await?,
        };
        store.close().await;
        report::print_import(&import, &outcome, self.json)
    }

    /// Creates no file, as there may turn out to be nothing to store in it.
    async fn has_world(&self, store: &Store) -> Result<bool> {
        if self.database.check_exists().is_err() {
            return Ok(false);
        }
        store.migrate().await?;
        Ok(store.world_version().await?.is_some())
    }

    async fn replace(&self, store: &Store, import: &Import) -> Result<Outcome> {
        let consent = match (self.dry_run, self.accept_loss) {
            (true, _) => Consent::DryRun,
            (false, true) => Consent::WithLoss,
            (false, false) => Consent::WithoutLoss,
        };
        let release = store.releases().await?.first().map_or(0, |it| it.number);
        let has_game = !store.release_digests(release).await?.is_empty();
        Ok(match store.replace_world(&import.source, &import.findings, consent).await? {
            Replacement::Unchanged => Outcome::Unchanged,
            Replacement::Done(changes) => {
                if has_game {
                    eprintln!(
                        "The scripts of release {release} end with their world. `pampa rollback` brings both back"
                    );
                }
                Outcome::Replaced(changes)
            }
            Replacement::Withheld(changes) if self.dry_run => Outcome::DryRun(Some(changes)),
            Replacement::Withheld(changes) => bail!(
                "nothing was stored, as this would be lost:\n  {}\nPass --accept-loss to lose it",
                changes.losses.join("\n  ")
            ),
            Replacement::Running => bail!(
                "nothing was stored, as a cluster is running on this database: \
                 stop its shards and gateways first"
            ),
        })
    }
}

/// False if another process has stored a world first.
async fn save(store: &Store, import: &Import) -> Result<bool> {
    store.migrate().await?;
    Ok(store.save_world_with(&import.source, &import.findings).await?)
}
