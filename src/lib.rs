//! The `pampa` command as a library.
