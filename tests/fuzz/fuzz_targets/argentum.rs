//! An Argentum folder with one file of the fuzzer's is imported or refused, and never panics.
#![no_main]

use std::fs;

use pampa_maps::{ImportSettings, import};

/// The header and the tiles of a blank classic map.
const MAP: [usize; 2] = [273, 30_000];
const INF: [usize; 2] = [10, 10_000];
const FILES: [&str; 12] = [
    "Mapa1.map",
    "Mapa1.inf",
    "Mapa1.csm",
    "Mapa1.dat",
    "NPCs.dat",
    "Ciudades.dat",
    "Map.dat",
    "Graficos.ind",
    "Personajes.ind",
    "Cascos.ind",
    "Armas.dat",
    "1.bmp",
];
/// Graphic 1 is the one pixel of image 1.
const INDEX: &[u8] = b"\0\0\0\0\0\0\0\0\x01\0\0\0\x01\0\x01\0\0\0\0\0\0\0\x01\0\x01\0";

/// A blank file whose first tiles are `bytes`. Only the exact length is accepted, which `extra` finds.
fn classic([header, tiles]: [usize; 2], bytes: &[u8], extra: u8) -> Vec<u8> {
    let mut file = [&vec![0; header], bytes].concat();
    file.resize(header + tiles + usize::from(extra), 0);
    file
}

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let [choice, extra, bytes @ ..] = input else { return };
    let folder = tempfile::tempdir().expect("a folder");
    let write = |name, bytes: &[u8]| fs::write(folder.path().join(name), bytes).expect("a file");
    let name = FILES[usize::from(*choice) % FILES.len()];
    if name != "Mapa1.csm" {
        write("Mapa1.map", &classic(MAP, &[], 0));
        write("Mapa1.inf", &classic(INF, &[], 0));
    }
    write("obj.dat", b"[OBJ1]\nGrhIndex=1\nAnim=1");
    write("Graficos.ind", INDEX);
    write("1.bmp", b"");
    match name {
        "Mapa1.map" => write(name, &classic(MAP, bytes, *extra)),
        "Mapa1.inf" => write(name, &classic(INF, bytes, *extra)),
        _ => write(name, bytes),
    }
    _ = import(folder.path(), &ImportSettings::default(), &mut |_, _, _| {});
});
