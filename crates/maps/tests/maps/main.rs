//! Worlds built in code, written to files, and read back.

mod argentum_art;
mod argentum_files;
mod argentum_forks;
mod argentum_tiles;
mod check;
mod csm;
mod fixtures;
mod game_additions;
mod game_definitions;
mod game_files;
mod generated;
mod round_trip;
mod stitching;
mod tiled_conventions;
mod tiled_doubts;
mod tiled_folders;
mod tiled_json;
mod tiled_limits;
mod tiled_maps;
mod tiled_objects;
mod tiled_shapes;
