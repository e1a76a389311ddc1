//! Storing a release together with its world, all or nothing.

use pampa_world::{Finding, Source};

use crate::{
    Changes, Consent, Replacement, Store, StoreError,
    pool::Db,
    releases::{Draft, ReleaseRows, end_release},
    world::{amend::Amendment, save::insert_first_world},
};

/// What came of storing a release. Only with `Done` was anything written.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Publication {
    /// With what has changed in the world, if it had one before and that has changed.
    Done(Option<Changes>),
    /// Players would lose something.
    Withheld(Changes),
    /// It cannot be [fitted](Source::fitted) onto the stored world, and a cluster is running.
    Reshaped,
    /// Another release or world was stored meanwhile, or something that it removes was given an item.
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
        let rows = ReleaseRows::new(self.dialect(), draft);
        let Some((source, findings)) = world else {
            return finish(self.begin().await?, &rows, None).await;
        };
        let Some((version, outline)) = self.world_outline().await? else {
            let mut tx = self.begin_import().await?;
            return match insert_first_world(&mut tx, source, &source.pack(), findings).await? {
                true => finish(tx, &rows, None).await,
                false => Ok(Publication::Overtaken),
            };
        };
        // A replacement leaves no empty regions behind, but needs the world to itself.
        let (layout, directory) = (outline.layout(), self.directory(&<_>::default()).await?);
        let may_run = !directory.shards.is_empty() || !directory.gateways.is_empty();
        let fitted = source.fitted(&layout, outline.maps());
        let Some(fitted) =
            fitted.filter(|it| it.world.name == outline.name() && (may_run || it == source))
        else {
            let consent = if accepts_loss { Consent::WithLoss } else { Consent::WithoutLoss };
            return match self.begin_replacing(source, findings, consent).await? {
                (Replacement::Done(changes), Some(tx)) => finish(tx, &rows, Some(changes)).await,
                (Replacement::Withheld(changes), _) => Ok(Publication::Withheld(changes)),
                (Replacement::Running, _) => Ok(Publication::Reshaped),
                _ => Ok(Publication::Overtaken),
            };
        };
        let packed = fitted.pack();
        if packed.version == version {
            return finish(self.begin().await?, &rows, None).await;
        }
        // Before the transaction, for which shards may have to wait.
        let amendment = Amendment::plan(&mut self.begin_reading().await?, &fitted, packed).await?;
        if !amendment.keeps_shape() {
            return Ok(Publication::Overtaken);
        }
        let changes = amendment.changes().clone();
        if !accepts_loss && !changes.losses.is_empty() {
            return Ok(Publication::Withheld(changes));
        }
        let mut tx = self.begin().await?;
        match rows.insert(&mut tx).await?
            && amendment.write(&mut tx, self.dialect(), findings).await?
        {
            true => tx.commit().await.map(|()| Publication::Done(Some(changes))),
            false => Ok(Publication::Overtaken),
        }
    }
}

async fn finish(
    mut tx: Db,
    rows: &ReleaseRows<'_>,
    changes: Option<Changes>,
) -> Result<Publication, StoreError> {
    match rows.insert(&mut tx).await? {
        true => tx.commit().await.map(|()| Publication::Done(changes)),
        false => Ok(Publication::Overtaken),
    }
}
