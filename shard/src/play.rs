//! What entities do inside one shard. Nothing here has fields of its own: it changes the `State`.

pub(crate) mod hooks;
pub(crate) mod motion;
pub(crate) mod presence;
pub(crate) mod room;
