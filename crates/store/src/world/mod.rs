//! The static world's rows and files.

mod load;
mod relocate;
mod replace;
mod save;
#[cfg(test)]
mod tests;

pub use relocate::Changes;
pub use replace::{Consent, Replacement};
