//! The name of each checker, and how often it has run.

use std::collections::BTreeMap;

/// `docs/testing.md` says what each one demands.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Check {
    WellFormed,
    TrueView,
    FairRefusal,
    NoStepBack,
    NoFlicker,
    HeardInOrder,
    CommandOnce,
    EffectOnce,
    Undisturbed,
    OneOwner,
    OneCopy,
    OneBody,
    OneConnection,
    Fenced,
    CommitOnce,
    ItemTotal,
    ItemsShown,
    RecordOnce,
    SpawnOnce,
    BoundedBacklog,
    NoDelay,
    Released,
    Served,
    UnfitShard,
    TimerOnce,
    TrueClock,
    NoPanic,
    Unseen,
    LineOnce,
    TrueRoster,
    LetterOnce,
    ActorOnce,
    TileOnce,
    InstancesClose,
    OneCharacter,
}

impl Check {
    /// These have something to compare in every seeded run.
    pub const ALWAYS: [Self; 16] = {
        use Check::*;
        [
            WellFormed,
            TrueView,
            CommandOnce,
            EffectOnce,
            OneOwner,
            OneCopy,
            OneBody,
            OneConnection,
            ItemTotal,
            ItemsShown,
            RecordOnce,
            SpawnOnce,
            Released,
            Served,
            TimerOnce,
            NoPanic,
        ]
    };
}

/// Every checker gives its verdicts here, so one that has compared nothing has no count.
#[derive(Default)]
pub struct Checks {
    pub counts: BTreeMap<Check, u64>,
}

impl Checks {
    #[track_caller]
    pub fn that(&mut self, check: Check, holds: bool, failure: impl FnOnce() -> String) {
        *self.counts.entry(check).or_default() += 1;
        assert!(holds, "{check:?} failed: {}", failure());
    }

    #[track_caller]
    pub fn none_twice<T: Ord + std::fmt::Debug>(&mut self, check: Check, all: &mut [T]) {
        all.sort_unstable();
        let twice = all.windows(2).find(|pair| pair[0] == pair[1]);
        self.that(check, twice.is_none(), || format!("{twice:?}"));
    }
}
