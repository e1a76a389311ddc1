//! Numbers that follow from a name, so that they are the same at every import.

use std::ops::Range;

use sha2::{Digest, Sha256};

/// A number in `range` that depends on `name` alone.
pub fn stable_number(name: &str, range: Range<u32>) -> u32 {
    let [a, b, c, d, ..]: [u8; 32] = Sha256::digest(name).into();
    range.start + u32::from_le_bytes([a, b, c, d]) % (range.end - range.start)
}
