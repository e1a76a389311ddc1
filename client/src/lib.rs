//! The client library and bots.
