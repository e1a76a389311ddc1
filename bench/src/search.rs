//! Finding the largest load that is sustained, in a few runs.

use anyhow::Result;
use pampa_bots::Scenario;

/// Spread players for Pampa alone.
pub const CAPACITY: &[u32] =
    &[1000, 2000, 3000, 3500, 4000, 4500, 5000, 5500, 6000, 6500, 7000, 8000, 9000, 10_000, 12_000];

/// The loads at which Pampa may be compared with a peer.
pub fn ladder(workload: Scenario) -> &'static [u32] {
    match workload {
        Scenario::Crowd => &[100, 200, 300, 400, 500, 750, 1000],
        _ => &[250, 500, 750, 1000, 1500, 2000, 2500, 3000, 4000, 5000],
    }
}

/// The highest rung that `holds`, by bisection. `None` if not even the lowest does.
pub async fn highest(
    ladder: &[u32],
    mut holds: impl AsyncFnMut(u32) -> Result<bool>,
) -> Result<Option<u32>> {
    let (mut open, mut best) = (ladder, None);
    while !open.is_empty() {
        let middle = (open.len() - 1) / 2;
        if holds(open[middle]).await? {
            (best, open) = (Some(open[middle]), &open[middle + 1..]);
        } else {
            open = &open[..middle];
        }
    }
    Ok(best)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test]
    async fn it_finds_any_rung_in_four_runs() {
        for limit in CAPACITY.iter().copied().chain([0]) {
            let mut runs = 0;
            let holds = async |load| {
                runs += 1;
                Ok(load <= limit)
            };
            assert_eq!(highest(CAPACITY, holds).await.unwrap(), (limit > 0).then_some(limit));
            assert!(runs <= 4);
        }
    }
}
