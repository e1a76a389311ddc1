//! The shard and the rules API.
