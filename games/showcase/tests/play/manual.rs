use std::fs;

fn words(text: &str) -> String {
    text.split_whitespace().collect()
}

/// So each example compiles, and does what the other tests show.
#[test]
fn the_manual_quotes_each_part_from_this_game() {
    let root = env!("CARGO_MANIFEST_DIR");
    let manual = fs::read_to_string(format!("{root}/../../docs/rules.md")).unwrap();
    let blocks = manual.split("```rust,ignore\n// games/showcase/").skip(1);
    let quotes = blocks.map(|it| it.split_once("```").unwrap().0.split_once('\n').unwrap());
    let mut files = Vec::new();
    for (file, quote) in quotes {
        let source = words(&fs::read_to_string(format!("{root}/{file}")).unwrap());
        for piece in quote.split("\n\n") {
            assert!(source.contains(&words(piece)), "{file} does not have:\n{piece}");
        }
        files.push(file);
    }
    let parts =
        ["motion", "sight", "dungeon", "tiles", "items", "guild", "chat", "mail", "pets", "hooks"];
    for part in parts {
        assert!(files.contains(&&*format!("src/{part}.rs")), "no example from {part}");
    }
}
