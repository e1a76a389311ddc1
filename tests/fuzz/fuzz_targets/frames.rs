//! A client's stream decodes alike however it is cut, and no message passes the limit.
#![no_main]

use pampa_gateway::{Closing, Frames};
use pampa_proto::client::client_message::Message;

const LIMIT: usize = 300;

fn decode(bytes: &[u8], piece: usize) -> (Vec<Message>, Option<Closing>) {
    let (mut frames, mut messages) = (Frames::new(LIMIT), Vec::new());
    for piece in bytes.chunks(piece) {
        frames.push(piece);
        while let Some(popped) = frames.pop().transpose() {
            let Ok((message, size)) = popped else { return (messages, popped.err()) };
            assert!(size <= LIMIT + 4);
            messages.push(message);
        }
    }
    (messages, None)
}

libfuzzer_sys::fuzz_target!(|input: (u8, &[u8])| {
    let (piece, bytes) = input;
    assert_eq!(decode(bytes, usize::from(piece) + 1), decode(bytes, usize::MAX));
});
