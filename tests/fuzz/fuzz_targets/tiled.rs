//! A folder of Tiled files with one of the fuzzer's is imported or refused, and never panics.
#![no_main]

use std::fs;

use pampa_maps::{ImportSettings, import};

/// Each is chosen by a first line that holds its name.
const FILES: [&str; 7] =
    ["a.tmx", "a.tmj", "a.world", "b.yaml", "a.tiled-project", "objecttypes.xml", "pampa.toml"];
const OTHER: &str = r#"<map width="2" height="2" tilewidth="8" tileheight="8">
    <objectgroup><object type="a" width="8" height="8"/></objectgroup></map>"#;

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let named =
        |name: &'static str| Some((name, input.strip_prefix(format!("{name}\n").as_bytes())?));
    let (name, bytes) = FILES.into_iter().find_map(named).unwrap_or((FILES[0], input));
    let top = tempfile::tempdir().expect("a folder");
    fs::write(top.path().join("b.tmx"), OTHER).expect("a file");
    fs::write(top.path().join(name), bytes).expect("a file");
    _ = import(top.path(), &ImportSettings::default(), &mut |_, _, _| {});
});
