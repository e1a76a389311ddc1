//! Which regions should move where. Every shard works this out alike, and does its own part.

mod frontier;

use std::collections::{BTreeMap, BTreeSet};

use pampa_world::{Layout, RegionId, ShardId};

use self::frontier::Frontier;

/// How far from its share a shard's load may be, as a part of the mean, before anything moves.
const TOLERANCE: f64 = 0.2;

pub(crate) type Move = (RegionId, ShardId);

/// The cluster as the plan sees it.
#[derive(Clone, Debug)]
pub(crate) struct Loads {
    /// By region id. `None` for a region that needs a new owner.
    pub owners: Vec<Option<ShardId>>,
    /// By region id. Never 0, so that a world with no load is shared by area.
    pub weights: Vec<f64>,
    /// The shards that can be given regions.
    pub takers: Vec<ShardId>,
}

impl Loads {
    /// Shares out the regions that need an owner, in runs along the curve.
    pub fn share_out(&self) -> Vec<Move> {
        let mut loads = self.loads();
        let needy = || self.regions().filter(|&region| self.owner(region).is_none());
        let total = loads.values().sum::<f64>() + needy().map(|it| self.weight(it)).sum::<f64>();
        let mean = total / loads.len() as f64;
        let mut moves: Vec<Move> = Vec::new();
        for region in needy() {
            let weight = self.weight(region);
            let current = moves.last().map(|&(_, shard)| shard);
            let current = current.filter(|shard| loads[shard] + weight / 2.0 <= mean);
            let Some(new_owner) = current.or_else(|| least(&loads, loads.keys())) else { break };
            *loads.entry(new_owner).or_default() += weight;
            moves.push((region, new_owner));
        }
        moves
    }

    /// The fewest moves that even out the loads, or none while they are even enough.
    /// Every region must belong to a taker.
    pub fn balance(mut self, layout: &Layout, movable: impl Fn(RegionId) -> bool) -> Vec<Move> {
        let tolerance = TOLERANCE * self.weights.iter().sum::<f64>() / self.takers.len() as f64;
        let mut moves = Vec::new();
        let (mut excess, mut fixed) = self.excess(&movable, &mut moves);
        if moves.is_empty() && excess.values().all(|excess| excess.abs() <= tolerance) {
            return moves;
        }
        let mut order = self.takers.clone();
        order.sort_by(|a, b| excess[a].total_cmp(&excess[b]));
        for &new_owner in &order {
            for &donor in order.iter().rev() {
                let (mut over, mut under) = (excess[&donor], -excess[&new_owner]);
                if over <= 0.0 || under <= 0.0 {
                    continue;
                }
                // Where every donor has less than half a region to spare, one must still give.
                let mut must = over.max(under) > tolerance;
                let mut frontier = Frontier::new(layout, &self.owners, donor, new_owner);
                while let Some(region) = frontier.next(&self.owners) {
                    let weight = self.weight(region);
                    let helps = weight < 0.9 * (over + under);
                    let fits = weight < 2.0 * over.min(under);
                    if helps && (fits || must) && movable(region) && fixed.insert(region) {
                        (over, under, must) = (over - weight, under - weight, false);
                        self.owners[region.0 as usize] = Some(new_owner);
                        moves.push((region, new_owner));
                    } else if over.min(under) < tolerance / 2.0 && !fixed.contains(&region) {
                        // Picking out lighter regions further on would only add borders.
                        break;
                    }
                }
                excess.extend([(donor, over), (new_owner, -under)]);
            }
        }
        moves
    }

    /// Each taker's load above its share, and the regions that must stay where they then are.
    ///
    /// A region heavier than a share gets a shard to itself, and the others share the rest.
    fn excess(
        &mut self,
        movable: impl Fn(RegionId) -> bool,
        moves: &mut Vec<Move>,
    ) -> (BTreeMap<ShardId, f64>, BTreeSet<RegionId>) {
        let mut heaviest: Vec<RegionId> = self.regions().collect();
        heaviest.sort_by(|&a, &b| self.weight(b).total_cmp(&self.weight(a)));
        let mut sharing: BTreeSet<ShardId> = self.takers.iter().copied().collect();
        let mut rest: f64 = self.weights.iter().sum();
        let (mut shares, mut fixed) = (BTreeMap::new(), BTreeSet::new());
        for region in heaviest {
            if sharing.len() < 2 || self.weight(region) * sharing.len() as f64 <= rest {
                break;
            }
            let keeper = match self.owner(region).filter(|owner| sharing.contains(owner)) {
                Some(owner) => owner,
                None if movable(region) => {
                    let new_owner =
                        least(&self.loads(), &sharing).expect("two or more are sharing");
                    self.owners[region.0 as usize] = Some(new_owner);
                    moves.push((region, new_owner));
                    new_owner
                }
                None => break,
            };
            sharing.remove(&keeper);
            shares.insert(keeper, self.weight(region));
            fixed.insert(region);
            rest -= self.weight(region);
        }
        let share = |shard| shares.get(&shard).copied().unwrap_or(rest / sharing.len() as f64);
        let excess = self.loads().into_iter().map(|(shard, load)| (shard, load - share(shard)));
        (excess.collect(), fixed)
    }

    fn loads(&self) -> BTreeMap<ShardId, f64> {
        let mut loads: BTreeMap<_, _> = self.takers.iter().map(|&shard| (shard, 0.0)).collect();
        for (owner, weight) in self.owners.iter().zip(&self.weights) {
            if let Some(load) = owner.and_then(|owner| loads.get_mut(&owner)) {
                *load += weight;
            }
        }
        loads
    }

    fn regions(&self) -> impl Iterator<Item = RegionId> + use<> {
        (0..self.owners.len() as u32).map(RegionId)
    }

    fn owner(&self, region: RegionId) -> Option<ShardId> {
        self.owners[region.0 as usize]
    }

    fn weight(&self, region: RegionId) -> f64 {
        self.weights[region.0 as usize]
    }
}

fn least<'a>(
    loads: &BTreeMap<ShardId, f64>,
    among: impl IntoIterator<Item = &'a ShardId>,
) -> Option<ShardId> {
    among.into_iter().min_by(|a, b| loads[a].total_cmp(&loads[b])).copied()
}

#[cfg(test)]
mod tests {
    use pampa_world::{Cell, Geometry};
    use rand::{RngExt, SeedableRng, rngs::SmallRng};

    use super::*;

    /// Sixteen regions wide.
    fn layout(loads: &Loads) -> Layout {
        let cell = |i| Cell { plane: 0, column: i % 16, row: i / 16 };
        Layout::new(Geometry::default(), (0..loads.owners.len() as i32).map(cell))
    }

    fn loads(weights: Vec<f64>) -> Loads {
        Loads { owners: vec![Some(ShardId(1)); weights.len()], weights, takers: vec![ShardId(1)] }
    }

    /// Balances until nothing moves, and returns how many regions did.
    fn settle(loads: &mut Loads, shards: u64) -> usize {
        loads.takers = (1..=shards).map(ShardId).collect();
        let mut moved = 0;
        for _ in 0..10 {
            let moves = loads.clone().balance(&layout(loads), |_| true);
            if moves.is_empty() {
                return moved;
            }
            moved += moves.len();
            moves
                .iter()
                .for_each(|&(region, new_owner)| loads.owners[region.0 as usize] = Some(new_owner));
        }
        panic!("regions keep moving");
    }

    fn assert_even(loads: &Loads) {
        let mean = loads.weights.iter().sum::<f64>() / loads.takers.len() as f64;
        let loads = loads.loads();
        assert!(loads.values().all(|load| (load - mean).abs() <= 0.25 * mean), "{loads:?}");
    }

    #[test]
    fn a_new_shard_takes_its_share_and_nothing_else_moves() {
        let mut loads = loads(vec![1.0; 290]);
        for shards in 2..=12 {
            let moved = settle(&mut loads, shards);
            assert_even(&loads);
            assert_eq!(moved as f64, loads.loads()[&ShardId(shards)]);
        }
    }

    #[test]
    fn a_shard_gets_regions_though_each_other_has_under_half_of_one_to_spare() {
        let mut loads = loads(vec![1.0; 40]);
        loads.owners = (0..40).map(|i| Some(ShardId(1 + i / 5))).collect();
        assert_eq!(settle(&mut loads, 9), 4);
    }

    #[test]
    fn uneven_loads_are_evened() {
        let mut loads = loads((0..290).map(|i| 1.0 + f64::from(i * 37 % 11 * (i / 60))).collect());
        settle(&mut loads, 6);
        assert_even(&loads);
    }

    #[test]
    fn blocks_stay_compact_as_the_load_wanders() {
        let (mut loads, mut rng) = (loads(vec![1.0; 256]), SmallRng::seed_from_u64(1));
        let layout = layout(&loads);
        let borders = |loads: &Loads| {
            let sides = layout.regions().flat_map(|a| layout.neighbours(a).map(move |b| (a, b)));
            sides.filter(|&(a, b)| a < b && loads.owner(a) != loads.owner(b)).count()
        };
        let mut total = 0;
        for _ in 0..50 {
            let hot = layout.cell(RegionId(rng.random_range(0..256)));
            let away = |it: Cell| it.column.abs_diff(hot.column) + it.row.abs_diff(hot.row);
            let weight = |region| 1.0 + 30.0 / f64::from(1 + away(layout.cell(region)));
            loads.weights = layout.regions().map(weight).collect();
            settle(&mut loads, 4);
            assert_even(&loads);
            total += borders(&loads);
        }
        // Four equal squares would have 32 sides between them. Going by the curve alone gives 93.
        assert!(total / 50 < 70, "{}", total / 50);
    }

    #[test]
    fn crowded_regions_get_shards_to_themselves() {
        let mut loads = loads(vec![1.0; 100]);
        settle(&mut loads, 4);
        (loads.weights[0], loads.weights[1]) = (3000.0, 2800.0);
        settle(&mut loads, 4);
        assert_ne!(loads.owners[0], loads.owners[1]);
        let mut loads: Vec<f64> = loads.loads().into_values().collect();
        loads.sort_by(f64::total_cmp);
        assert_eq!(loads, [49.0, 49.0, 2800.0, 3000.0]);
    }

    #[test]
    fn a_dead_shards_regions_are_shared_in_runs() {
        let mut loads = loads(vec![1.0; 90]);
        loads.owners = (0..90).map(|i| (i < 60).then_some(ShardId(1 + i / 30))).collect();
        loads.takers = vec![ShardId(1), ShardId(2)];
        let takers: Vec<u64> = loads.share_out().iter().map(|(_, new_owner)| new_owner.0).collect();
        assert_eq!(takers, [[1; 15], [2; 15]].concat());
    }
}
