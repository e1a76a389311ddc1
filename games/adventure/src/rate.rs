//! Limits on how often a player may do something.

/// A `burst` at once, and then one in `every_ms`.
pub struct Rate {
    pub every_ms: u64,
    pub burst: u64,
}

impl Rate {
    /// Counts one more, if it is allowed. `until` is when all so far would have ended at the steady rate.
    pub fn spend(&self, until: &mut u64, now: u64) -> bool {
        let next = now.max(*until) + self.every_ms;
        let is_allowed = next <= now + self.burst * self.every_ms;
        if is_allowed {
            *until = next;
        }
        is_allowed
    }
}
