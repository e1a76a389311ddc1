//! The simulator, and tests against real processes.
