//! A Tiled map is imported or refused, and never panics.
#![no_main]

use pampa_maps::{ImportSettings, import};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let folder = tempfile::tempdir().expect("a folder");
    let path = folder.path().join("map.tmx");
    std::fs::write(&path, bytes).expect("a file");
    _ = import(&path, &ImportSettings::default(), &mut |_, _| {});
});
