//! The gateway that holds players' connections.
