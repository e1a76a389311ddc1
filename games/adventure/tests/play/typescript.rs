//! The game's types in the TypeScript package.

use std::{env, fs};

use pampa_game::{Command, Event, Public, Sheet};
use pampa_rules::Declarations;

const FILE: &str = "../../clients/typescript/src/adventure.d.ts";

#[test]
fn the_typescript_types_are_those_of_the_game() {
    let types = Declarations::default().with::<Command>().with::<Event>();
    let text = types.with::<Public>().with::<Sheet>().to_string();
    if env::var_os("PAMPA_REWRITE").is_some() {
        fs::write(FILE, &text).unwrap();
    }
    assert!(fs::read_to_string(FILE).unwrap() == text, "run this test with PAMPA_REWRITE=1");
}
