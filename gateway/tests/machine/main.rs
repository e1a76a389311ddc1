//! The gateway's state machine between scripted shards and the real client view, and its decoders.

mod attach;
mod decoders;
mod fan_out;
mod model;
mod pace;
mod rig;
mod world;
