//! Decides, from everyone's reports, which process a broken link is held against.

use std::collections::{BTreeMap, BTreeSet};

use pampa_world::{GatewayId, ShardId};

use super::{Health, Link};
use crate::{GatewayEntry, ShardEntry};

/// Whether a process can do its job. The text says why not.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Standing {
    Fit,
    /// Nobody has reached it yet. It gets no regions, and keeps those that it has.
    Untried,
    /// A shard that is no use to anyone, but that has nobody better to give its regions to.
    LastResort(String),
    /// A shard gives its regions away, and a gateway its players, if another is fit.
    Unfit(String),
}

#[derive(Clone, Debug, Default)]
pub struct Standings {
    pub shards: BTreeMap<ShardId, Standing>,
    pub gateways: BTreeMap<GatewayId, Standing>,
}

impl Standing {
    pub fn takes_regions(&self) -> bool {
        matches!(self, Self::Fit | Self::LastResort(_))
    }

    pub fn fault(&self) -> Option<&str> {
        match self {
            Self::Fit => None,
            Self::Untried => Some("it is starting"),
            Self::LastResort(why) | Self::Unfit(why) => Some(why),
        }
    }
}

/// One process's report, under its name.
type Witness<'a> = (String, &'a Health);

impl Standings {
    /// `gateways` are those that live.
    pub fn of<'a>(
        shards: &BTreeMap<ShardId, ShardEntry>,
        gateways: impl Iterator<Item = (&'a GatewayId, &'a GatewayEntry)>,
    ) -> Self {
        let gateways: BTreeMap<GatewayId, &Health> =
            gateways.map(|(&id, it)| (id, &it.health)).collect();
        let witnesses: Vec<Witness> =
            gateways.iter().map(|(id, &it)| (format!("gateway {id}"), it)).collect();
        let judged = Self { shards: judge_shards(shards, &witnesses), gateways: BTreeMap::new() };
        let gateways = gateways.into_iter().map(|(id, it)| (id, judged.of_gateway(it))).collect();
        Self { gateways, ..judged }
    }

    /// A gateway's own health may be newer than what the directory has.
    pub fn of_gateway(&self, health: &Health) -> Standing {
        let serving = self.shards.iter().filter(|(_, standing)| standing.takes_regions());
        let mut broken = serving.filter_map(|(id, _)| {
            Some(format!("it {} shard {id}", health.links.get(id)?.fault()?))
        });
        match (&health.nats, broken.next()) {
            (Some(cause), _) => without_nats(cause),
            (_, Some(why)) => Standing::Unfit(why),
            _ if health.links.values().any(|&link| link == Link::Up) => Standing::Fit,
            _ => Standing::Untried,
        }
    }
}

fn judge_shards(
    shards: &BTreeMap<ShardId, ShardEntry>,
    gateways: &[Witness],
) -> BTreeMap<ShardId, Standing> {
    let mut standings = BTreeMap::new();
    let mut left = BTreeSet::new();
    for (&id, entry) in shards {
        let health = &entry.report.health;
        let unheard = health.links.get(&id).filter(|&&link| link != Link::Up);
        let cause = health.nats.as_deref().or(unheard.map(|_| "its own messages do not come back"));
        left.extend((cause.is_none() && health.links.contains_key(&id)).then_some(id));
        let standing = cause.map_or(Standing::Untried, without_nats);
        standings.insert(id, standing);
    }
    let peers = |left: &BTreeSet<ShardId>, of: ShardId| -> Vec<Witness> {
        let others = left.iter().filter(|&&id| id != of);
        others.map(|id| (format!("shard {id}"), &shards[id].report.health)).collect()
    };
    // A gateway that reaches no shard at all says more about itself than about them.
    let reaches_one = |(_, health): &&Witness| health.links.values().any(|&link| link == Link::Up);
    let credible: Vec<Witness> = gateways.iter().filter(reaches_one).cloned().collect();

    // Nor does a shard that no gateway reaches say much about one that they do.
    let is_in_use =
        |id: &ShardId| credible.iter().any(|(_, health)| health.links.get(id) == Some(&Link::Up));
    let accusers = |left: &BTreeSet<ShardId>, of: ShardId| {
        peers(&left.iter().copied().filter(|it| is_in_use(it) || !is_in_use(&of)).collect(), of)
    };

    // The worst goes first, and its word against the others then no longer counts. Gateways' word
    // weighs most, as they have the players. Of two that only accuse each other, the newer goes.
    while left.len() > 1 {
        let accused = left.iter().filter_map(|&id| {
            let [by_gateways, by_peers] =
                [&credible, &accusers(&left, id)].map(|it| majority(it, id));
            Some((by_gateways.is_some(), id, by_gateways.or(by_peers)?))
        });
        let Some((_, worst, why)) = accused.max() else { break };
        left.remove(&worst);
        standings.insert(worst, Standing::Unfit(why));
    }

    let is_reached = |&id: &ShardId| {
        let mut witnesses = credible.iter().cloned().chain(peers(&left, id));
        witnesses.any(|(_, health)| health.links.get(&id) == Some(&Link::Up))
    };
    let reached: BTreeSet<ShardId> = left.iter().copied().filter(is_reached).collect();
    let able = if reached.is_empty() { &left } else { &reached };
    let staying = able.iter().map(|id| &shards[id]).filter(|entry| !entry.draining);
    let newest = staying.map(|entry| entry.report.state_version).max().unwrap_or(0);
    for &id in able {
        let own = shards[&id].report.state_version;
        let standing = match majority(gateways, id).filter(|_| reached.is_empty()) {
            _ if own < newest => Standing::Unfit(format!(
                "its game has STATE_VERSION {own}, and another's has {newest}"
            )),
            _ if let Some((number, why)) = &shards[&id].report.refused_release
                && able.iter().any(|other| {
                    shards[other].report.release >= *number && !shards[other].draining
                }) =>
            {
                Standing::Unfit(format!("it cannot run release {number}: {why}"))
            }
            Some(why) => Standing::LastResort(why),
            None => Standing::Fit,
        };
        standings.insert(id, standing);
    }
    standings
}

fn without_nats(cause: &str) -> Standing {
    Standing::Unfit(format!("it has no working NATS connection: {cause}"))
}

/// What one of the witnesses says is broken, if most of those who can tell say that something is.
fn majority(witnesses: &[Witness], shard: ShardId) -> Option<String> {
    let links =
        witnesses.iter().filter_map(|(name, health)| Some((name, health.links.get(&shard)?)));
    let mut complaints = links.clone().filter_map(|(name, link)| Some((name, link.fault()?)));
    let is_most = 2 * complaints.clone().count() > links.count();
    complaints.next().filter(|_| is_most).map(|(name, fault)| format!("{name} {fault} it"))
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each row has a process's links to shards 1, 2 and so on: `+` up, `c` no calls, `n` not heard.
    /// The answer has a letter for each shard and, after a space, for each gateway.
    fn judged(shards: &[&str], gateways: &[&str]) -> String {
        let health = |row: &str| {
            let link =
                |sign| [Link::Up, Link::NoCalls, Link::NotHeard].get("+cn".find(sign)?).copied();
            let links =
                (1..).map(ShardId).zip(row.chars()).filter_map(|(id, it)| Some((id, link(it)?)));
            Health { links: links.collect(), nats: None }
        };
        let shard = |row: &&str| {
            let report = crate::Report { health: health(row), ..Default::default() };
            ShardEntry { report, ..Default::default() }
        };
        let gateway = |row: &&str| GatewayEntry { health: health(row), ..Default::default() };
        let gateways: BTreeMap<_, _> =
            (1..).map(GatewayId).zip(gateways.iter().map(gateway)).collect();
        let shards = (1..).map(ShardId).zip(shards.iter().map(shard)).collect();
        let standings = Standings::of(&shards, gateways.iter());
        let letter = |standing: &Standing| match standing {
            Standing::Fit => 'F',
            Standing::Untried => '?',
            Standing::LastResort(_) => 'L',
            Standing::Unfit(_) => 'U',
        };
        let letters = standings.shards.values().map(letter).chain([' ']);
        letters.chain(standings.gateways.values().map(letter)).collect()
    }

    #[test]
    fn a_broken_link_is_held_against_the_process_at_fault() {
        assert_eq!(judged(&["++", "++"], &["++"]), "FF F");
        // A newcomer that nobody has reached yet, and one that nobody can call.
        assert_eq!(judged(&["+?", "++"], &["+?"]), "F? F");
        assert_eq!(judged(&["++", "c+"], &[]), "UF ");
        // A newcomer on another NATS may be the first to complain.
        assert_eq!(judged(&["+?", "n+"], &["+?"]), "F? F");
        // Two older shards on another NATS do not outvote the one that the gateway hears.
        assert_eq!(judged(&["++n", "++n", "nn+"], &["nn+"]), "UUF F");
        // A gateway that alone has a problem, with one shard or with all.
        assert_eq!(judged(&["++", "++"], &["++", "+c"]), "FF FU");
        assert_eq!(judged(&["++", "++"], &["nn"]), "FF U");
        // With NATS away for all, nobody is better than another.
        assert_eq!(judged(&["nn", "nn"], &["nn"]), "UU ?");
        assert_eq!(judged(&["+"], &["c"]), "L U");
    }
}
