//! Makes the vectors that every client must pass. clients/conformance/README.md has their format.

mod messages;
mod recorder;
mod scenarios;
mod wander;
mod world;

use std::{env, fs};

use recorder::Recorder;
use serde_json::json;

const FILE: &str = "../conformance/vectors.json";

/// Its bytes reach the view in pieces of this length.
fn vectors(piece: usize) -> String {
    let vectors = scenarios::ALL.iter().map(|(name, scenario)| {
        let mut recorder = Recorder::log_in(piece);
        scenario(&mut recorder);
        let steps: Vec<_> = recorder.steps.iter().map(|step| step.to_string()).collect();
        format!("{{\"name\":{},\"steps\":[\n{}\n]}}", json!(name), steps.join(",\n"))
    });
    let vectors = vectors.collect::<Vec<_>>().join(",\n");
    format!("{{\"files\":{},\n\"vectors\":[\n{vectors}\n]}}\n", world::files())
}

#[test]
fn the_vectors_are_what_this_client_does_however_the_bytes_are_cut() {
    if env::var_os("PAMPA_REWRITE").is_some() {
        fs::write(FILE, vectors(usize::MAX)).unwrap();
    }
    let stored = fs::read_to_string(FILE).unwrap();
    for piece in [usize::MAX, 1, 7] {
        let made = vectors(piece);
        for (made, stored) in made.lines().zip(stored.lines()) {
            assert_eq!(made, stored, "if this is meant, run the test with PAMPA_REWRITE=1");
        }
        assert_eq!(made.len(), stored.len());
    }
}
