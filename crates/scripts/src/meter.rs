//! Stops a script that runs for too long.

use std::time::{Duration, Instant};

use cpu_time::ThreadTime;

/// How often the thread's CPU time is read, which takes a system call. It counts from the first
/// reading. Time on the wall would blame a script for a machine that is busy or frozen.
const READ_EVERY: Duration = Duration::from_millis(20);

/// What one run of a script may use.
#[derive(Clone, Copy, Debug)]
pub struct Limits {
    /// Calls, and turns of loops.
    pub steps: u32,
    /// For steps that are slow, such as sorting a large table.
    pub cpu: Duration,
}

#[derive(Debug)]
pub(crate) struct Meter {
    left: Limits,
    read_at: Option<Instant>,
    last_reading: Option<Duration>,
}

impl Limits {
    pub(crate) const HOOK: Self = Self { steps: 200_000, cpu: Duration::from_millis(200) };
    pub(crate) const LOAD: Self = Self { steps: 5_000_000, cpu: Duration::from_secs(2) };
}

impl Meter {
    pub fn new(limits: Limits) -> Self {
        Self { left: limits, read_at: None, last_reading: None }
    }

    /// False once a limit has been reached.
    pub fn step(&mut self) -> bool {
        let now = Instant::now();
        if now >= *self.read_at.get_or_insert(now + READ_EVERY) {
            self.read_at = Some(now + READ_EVERY);
            let reading = ThreadTime::now().as_duration();
            let last = self.last_reading.replace(reading).unwrap_or(reading);
            self.left.cpu = self.left.cpu.saturating_sub(reading.saturating_sub(last));
        }
        self.left.steps = self.left.steps.saturating_sub(1);
        self.left.steps > 0 && !self.left.cpu.is_zero()
    }
}
