//! Storing a release together with its world, all or nothing.

use pampa_world::{Finding, Source};

use crate::{
    Changes, Consent, Replacement, Store, StoreError,
    releases::{Draft, end_release, insert_release},
    world::{amend::Amendment, load::read_world, save::insert_first_world},
};

/// What came of storing a release. Only with `Done` was anything written.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Publication {
    /// With what has changed in the world, if it had one before and that has changed.
    Done(Option<Changes>),
    /// Players would lose something.
    Withheld(Changes),
    /// Regions come or go, or maps move, and a cluster is running.
    Reshaped,
    /// Another release or world was stored meanwhile.
    Overtaken,
}

impl Store {
    /// Puts `source` in place of the stored world, all or nothing. Accounts, characters,
    /// inventories and records stay. `findings` are kept for [`Store::world_findings`].
    ///
    /// The current release ends with its world.
    pub async fn replace_world(
        &self,
        source: &Source,
        findings: &[Finding],
        consent: Consent,
    ) -> Result<Replacement, StoreError> {
        let (replacement, tx) = self.begin_replacing(source, findings, consent).await?;
        if let Some(mut tx) = tx {
            end_release(&mut tx, self.dialect()).await?;
            tx.commit().await?;
        }
        Ok(replacement)
    }

    /// Makes `draft` the current release. Without `world`, the stored one stays.
    ///
    /// Shards may be running, and turn to it by themselves.
    pub async fn publish(
        &self,
        draft: &Draft<'_>,
        world: Option<(&Source, &[Finding])>,
        accepts_loss: bool,
    ) -> Result<Publication, StoreError> {
        let old = match world {
            Some(_) => read_world(&mut self.begin_reading().await?).await?,
            None => None,
        };
        let packed = world.map(|(source, findings)| (source, findings, source.pack()));
        let (mut tx, changes) = match (packed, old) {
            (Some((source, findings, packed)), None) => {
                let mut tx = self.begin_import().await?;
                if !insert_first_world(&mut tx, source, &packed, findings).await? {
                    return Ok(Publication::Overtaken);
                }
                (tx, None)
            }
            (Some((source, findings, _)), Some(old)) if !old.has_shape_of(&source.world) => {
                let consent = if accepts_loss { Consent::WithLoss } else { Consent::WithoutLoss };
                match self.begin_replacing(source, findings, consent).await? {
                    (Replacement::Done(changes), Some(tx)) => (tx, Some(changes)),
                    (Replacement::Withheld(changes), _) => {
                        return Ok(Publication::Withheld(changes));
                    }
                    (Replacement::Running, _) => return Ok(Publication::Reshaped),
                    _ => return Ok(Publication::Overtaken),
                }
            }
            (Some((source, findings, packed)), Some(old)) if packed.version != old.version => {
                // Before the transaction, which on SQLite keeps every shard waiting.
                let amendment =
                    Amendment::plan(&mut self.begin_reading().await?, source, packed).await?;
                if !accepts_loss && !amendment.changes().losses.is_empty() {
                    return Ok(Publication::Withheld(amendment.changes().clone()));
                }
                let mut tx = self.begin_import().await?;
                if !amendment.write(&mut tx, findings).await? {
                    return Ok(Publication::Overtaken);
                }
                (tx, Some(amendment.changes().clone()))
            }
            _ => (self.begin_import().await?, None),
        };
        if !insert_release(&mut tx, self.dialect(), draft).await? {
            return Ok(Publication::Overtaken);
        }
        tx.commit().await.map(|()| Publication::Done(changes))
    }
}
