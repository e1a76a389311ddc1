//! The static world's rows and files.

pub(crate) mod amend;
pub(crate) mod load;
mod relocate;
mod replace;
pub(crate) mod save;
mod survey;
#[cfg(test)]
mod tests;

pub use relocate::Changes;
pub use replace::{Consent, Replacement};
