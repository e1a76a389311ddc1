//! Which plain commands are traced.

use std::sync::OnceLock;

/// 2^64 over the golden ratio. Its multiples spread evenly, and fall in step with no period.
const STRIDE: u64 = 0x9e37_79b9_7f4a_7c15;

pub(crate) static RATIO: OnceLock<f64> = OnceLock::new();

/// Picks the configured share of what it is asked about, and nothing while tracing is off.
#[derive(Debug)]
pub struct Sampler {
    position: u64,
    threshold: u64,
}

impl Default for Sampler {
    fn default() -> Self {
        Self::new(RATIO.get().copied().unwrap_or(0.0))
    }
}

impl Sampler {
    fn new(ratio: f64) -> Self {
        Self { position: 0, threshold: (ratio * u64::MAX as f64) as u64 }
    }

    #[inline]
    pub fn picks(&mut self) -> bool {
        self.position = self.position.wrapping_add(STRIDE);
        self.position < self.threshold
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::Sampler;

    fn picked(ratio: f64) -> Vec<u32> {
        let mut sampler = Sampler::new(ratio);
        (0..100_000).filter(|_| sampler.picks()).collect()
    }

    #[test]
    fn it_picks_its_share_and_not_always_the_same_walker() {
        assert_eq!([picked(0.0).len(), picked(1.0).len()], [0, 100_000]);
        let walkers: BTreeSet<u32> = picked(0.001).iter().map(|step| step % 1000).collect();
        assert!((98..=102).contains(&picked(0.001).len()));
        assert!(walkers.len() > 50);
    }
}
