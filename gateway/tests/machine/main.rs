//! The gateway's state machine between scripted shards and the real client view, and its decoders.

mod decoders;
mod fan_out;
mod model;
mod rig;
mod schedule;
mod sessions;
mod world;
