//! Compiles the fuzz targets of `tests/fuzz` without libFuzzer, and tries each on a few inputs.

// Each target is written as a program of its own.
#![allow(unused_attributes, clippy::duplicate_mod)]

extern crate self as libfuzzer_sys;

use std::fs;

use rand::{RngExt, SeedableRng, rngs::SmallRng};

/// Makes a test where libFuzzer's macro of this name makes a program.
#[macro_export]
macro_rules! fuzz_target {
    (|$input:ident: $type:ty| $body:block) => {
        #[test]
        fn takes_its_seeds_and_noise() {
            let target = |$input: $type| $body;
            for bytes in $crate::inputs(module_path!()) {
                let bytes = arbitrary::Unstructured::new(&bytes);
                target(arbitrary::Arbitrary::arbitrary_take_rest(bytes).unwrap());
            }
        }
    };
}

#[path = "../fuzz/fuzz_targets"]
mod targets {
    mod argentum;
    mod fan_out;
    mod frames;
    mod names;
    mod proxy;
    mod tiled;
    mod view;
}

fn inputs(module: &str) -> Vec<Vec<u8>> {
    let target = module.rsplit("::").next().unwrap();
    let seeds = fs::read_dir(format!("{}/fuzz/seeds/{target}", env!("CARGO_MANIFEST_DIR")));
    let seeds = seeds.into_iter().flatten().map(|file| fs::read(file.unwrap().path()).unwrap());
    let mut rng = SmallRng::seed_from_u64(0);
    let noise = (0..50).map(|length| (0..length * 8).map(|_| rng.random::<u8>()).collect());
    seeds.chain(noise).collect()
}
