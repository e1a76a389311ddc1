//! The order in which one shard's regions are offered to another.

use std::{cmp::Reverse, collections::BinaryHeap};

use pampa_world::{Layout, RegionId, ShardId};

/// By region id.
type Owners = [Option<ShardId>];

/// Each side between two blocks costs handoffs and a strip to follow. So the new owner's block grows
/// where it touches the donor's, first by the region that leaves the fewest such sides.
pub(super) struct Frontier<'a> {
    layout: &'a Layout,
    donor: ShardId,
    new_owner: ShardId,
    /// With the sides that each would save. Of equals, the one found first comes first.
    touching: BinaryHeap<(i32, Reverse<usize>, RegionId)>,
    found: usize,
    /// All of the donor's, for when none touches. The nearest along the curve is last.
    others: Vec<RegionId>,
    offered: Vec<bool>,
    last: Option<RegionId>,
}

impl<'a> Frontier<'a> {
    pub fn new(layout: &'a Layout, owners: &Owners, donor: ShardId, new_owner: ShardId) -> Self {
        let block = |shard| layout.regions().filter(move |it| owners[it.0 as usize] == Some(shard));
        let held: Vec<RegionId> = block(new_owner).collect();
        let mut others: Vec<RegionId> = block(donor).collect();
        others.sort_by_cached_key(|region| {
            let after = held.partition_point(|it| it < region);
            let around = held[after.saturating_sub(1)..].iter().take(2);
            Reverse(around.map(|it| it.0.abs_diff(region.0)).min().unwrap_or(u32::MAX - region.0))
        });
        let (touching, found, last) = Default::default();
        let offered = vec![false; owners.len()];
        let mut frontier =
            Self { layout, donor, new_owner, touching, found, others, offered, last };
        held.into_iter().for_each(|region| frontier.look_round(owners, region));
        frontier
    }

    /// Gives each of the donor's regions once. `owners` shows whether the last one was taken.
    pub fn next(&mut self, owners: &Owners) -> Option<RegionId> {
        if let Some(taken) = self.last.filter(|it| owners[it.0 as usize] == Some(self.new_owner)) {
            self.look_round(owners, taken);
        }
        loop {
            let region = self.touching.pop().map(|it| it.2).or_else(|| self.others.pop())?;
            if !std::mem::replace(&mut self.offered[region.0 as usize], true) {
                self.last = Some(region);
                return self.last;
            }
        }
    }

    fn look_round(&mut self, owners: &Owners, taken: RegionId) {
        let is_of = |shard, region: RegionId| owners[region.0 as usize] == Some(shard);
        for region in self.layout.neighbours(taken).filter(|&it| is_of(self.donor, it)) {
            let saves =
                |it| i32::from(is_of(self.new_owner, it)) - i32::from(is_of(self.donor, it));
            self.found += 1;
            let saved = self.layout.neighbours(region).map(saves).sum();
            self.touching.push((saved, Reverse(self.found), region));
        }
    }
}
