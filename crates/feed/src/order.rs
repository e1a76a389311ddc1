//! Keeps one entity's events in order while it goes from one feed to another.

use std::{collections::BTreeMap, time::Duration};

use pampa_proto::feed::{BatchId, Event};
use pampa_world::SubregionId;

use crate::entities::GRACE;

/// The events that wait for an earlier one of their entity's. None waits longer than [`GRACE`].
#[derive(Debug, Default)]
pub(crate) struct EventOrder {
    /// By entity, each in order, with the time at which it waits no longer, and its subregion.
    held: BTreeMap<u64, Vec<(Duration, SubregionId, Event)>>,
}

impl EventOrder {
    pub fn must_wait(&self, event: &Event) -> bool {
        !event.after.is_empty() || self.held.contains_key(&event.entity)
    }

    pub fn hold(&mut self, now: Duration, at: SubregionId, event: Event) {
        let held = self.held.entry(event.entity).or_default();
        let order = |event: &Event| (event.incarnation, event.number);
        let place = held.partition_point(|(.., other)| order(other) <= order(&event));
        held.insert(place, (now + GRACE, at, event));
    }

    /// Delivers those that wait only for batches of which `is_past` holds.
    pub fn release(
        &mut self,
        now: Duration,
        is_past: impl Fn(&BatchId) -> bool,
        mut deliver: impl FnMut(SubregionId, Event),
    ) {
        self.held.retain(|_, held| {
            let is_due = |(until, _, event): &&(Duration, SubregionId, Event)| {
                *until <= now || event.after.iter().all(&is_past)
            };
            let due = held.iter().take_while(is_due).count();
            held.drain(..due).for_each(|(_, at, event)| deliver(at, event));
            !held.is_empty()
        });
    }
}
