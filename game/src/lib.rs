//! The rules that ship.
