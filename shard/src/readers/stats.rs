//! Counts what a shard has and does.

use pampa_feed::ReplicaStats;
use pampa_rules::host::Surroundings;
use pampa_store::Verdict;

use crate::{
    context::Context,
    journal::{Entry, OfferEnd},
};

/// Sizes now, and counts since the shard joined.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct ShardStats {
    pub regions: usize,
    pub players: usize,
    /// Characters, creatures and fixtures, in the world or waiting to respawn.
    pub entities: usize,
    pub ground_items: usize,
    pub records: usize,
    pub instances: usize,
    pub awake_subregions: usize,
    /// Operations, handoffs, attaches and effects that wait for something.
    pub pending: usize,
    pub replica: ReplicaStats,
    pub commands: u64,
    pub refusals: u64,
    pub handoffs_out: u64,
    pub handoffs_in: u64,
    /// Handoffs that got no answer in time, and were settled in the database.
    pub handoffs_in_doubt: u64,
    pub regions_given: u64,
    pub regions_loaded: u64,
    pub transactions: u64,
    pub panics: u64,
    /// Hooks other than commands that were undone.
    pub undone: u64,
    pub letters_handled: u64,
}

impl ShardStats {
    pub(crate) fn read(&mut self, entry: &Entry) {
        match entry {
            Entry::Answered { is_refused, .. } => {
                self.commands += 1;
                self.refusals += u64::from(*is_refused);
            }
            Entry::OfferEnded(_, OfferEnd::Accepted) => self.handoffs_out += 1,
            Entry::OfferTaken { .. } => self.handoffs_in += 1,
            Entry::OfferUnanswered(_) => self.handoffs_in_doubt += 1,
            Entry::RegionRemoved(_) => self.regions_given += 1,
            Entry::RegionAdded(_) => self.regions_loaded += 1,
            Entry::TransactionEnded { verdict: Verdict::Done, .. } => self.transactions += 1,
            Entry::LetterHandled => self.letters_handled += 1,
            Entry::HookUndone => self.undone += 1,
            _ => {}
        }
    }

    /// These counts, with the sizes as they are now. `waiting` is what the protocols hold.
    pub(crate) fn with_sizes(self, cx: &Context, awake_subregions: usize, waiting: usize) -> Self {
        Self {
            regions: cx.state.regions().block().count(),
            players: cx.state.characters().len(),
            entities: cx.state.entities().len(),
            ground_items: cx.state.ground_items(),
            records: cx.state.records().len(),
            instances: cx.state.regions().instances().len(),
            awake_subregions,
            pending: waiting + cx.commits.pending(),
            replica: cx.state.replica().stats(),
            panics: cx.game.panics(),
            ..self
        }
    }
}
