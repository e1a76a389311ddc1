//! Stops a script that runs for too long.

use std::time::{Duration, Instant};

/// Time is counted in slices, each of which a step must end. So a process that was frozen
/// loses only a few, and blames no script.
const SLICE: Duration = Duration::from_millis(20);
const MOST_SLICES_A_STEP: u32 = 5;

/// What one run of a script may use.
#[derive(Clone, Copy, Debug)]
pub struct Limits {
    /// Calls, and turns of loops.
    pub steps: u32,
    /// Of 20 ms each, for steps that are slow, such as sorting a large table.
    pub slices: u32,
}

#[derive(Debug)]
pub(crate) struct Meter {
    left: Limits,
    slice_ends: Option<Instant>,
}

impl Limits {
    pub(crate) const HOOK: Self = Self { steps: 200_000, slices: 12 };
    pub(crate) const LOAD: Self = Self { steps: 5_000_000, slices: 100 };
}

impl Meter {
    pub fn new(limits: Limits) -> Self {
        Self { left: limits, slice_ends: None }
    }

    /// False once a limit has been reached.
    pub fn step(&mut self) -> bool {
        let now = Instant::now();
        if let Some(late) = now.checked_duration_since(*self.slice_ends.get_or_insert(now + SLICE))
        {
            self.slice_ends = Some(now + SLICE);
            let slices = MOST_SLICES_A_STEP.min(1 + late.div_duration_f32(SLICE) as u32);
            self.left.slices = self.left.slices.saturating_sub(slices);
        }
        self.left.steps = self.left.steps.saturating_sub(1);
        self.left.steps.min(self.left.slices) > 0
    }
}
