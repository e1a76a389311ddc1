//! Whatever a server sends, the client's view refuses it or holds only what is in view.
#![no_main]

use pampa_world::Geometry;

#[path = "client.rs"]
mod client;

libfuzzer_sys::fuzz_target!(|input: (u8, &[u8])| {
    let mut view = client::logged_in();
    for piece in input.1.chunks(usize::from(input.0) + 1) {
        if view.handle_bytes(piece, drop).is_err() {
            return;
        }
    }
    for entity in view.entities().values() {
        let cell = Geometry::default().subregion_cell(entity.tile);
        assert!(view.subregion().is_some_and(|centre| centre.touches(cell)));
    }
});
