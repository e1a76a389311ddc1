//! A PROXY header is read to its end and no further.
#![no_main]

use futures::executor::block_on;
use pampa_gateway::read_proxy_header;

/// The fuzzer would take long to find these by itself.
const BEGINNINGS: [&[u8]; 4] = [b"", b"PROXY TCP4 ", b"PROXY TCP6 ", b"\r\n\r\n\0\r\nQUIT\n"];

libfuzzer_sys::fuzz_target!(|input: (u8, &[u8])| {
    let bytes = [BEGINNINGS[usize::from(input.0) % 4], input.1].concat();
    let mut rest = &bytes[..];
    if let Ok(client) = block_on(read_proxy_header(&mut rest)) {
        let mut header = &bytes[..bytes.len() - rest.len()];
        assert_eq!(block_on(read_proxy_header(&mut header)).ok(), Some(client));
        assert!(header.is_empty());
    }
});
