//! The contenders that live in this crate. Like bevy_replicon's, they run as processes of their own.

pub mod driver;
pub mod floor;
pub mod nats;
