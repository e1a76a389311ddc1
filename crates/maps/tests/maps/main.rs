//! Worlds built in code, written to files, and read back.

mod argentum_files;
mod argentum_tiles;
mod check;
mod csm;
mod fixtures;
mod generated;
mod round_trip;
mod stitching;
mod tiled_limits;
mod tiled_maps;
mod tiled_objects;
