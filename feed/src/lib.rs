//! Subjects, the bus and the replica.
