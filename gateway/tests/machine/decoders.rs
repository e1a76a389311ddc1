//! What strangers' bytes do to the decoders that face them.

use std::net::{IpAddr, SocketAddr};

use futures::executor::block_on;
use pampa_gateway::{Closing, Frames, read_proxy_header};
use pampa_proto::client::{ClientMessage, Command, client_message::Message, command::Action};
use ppp::v2;
use proptest::{
    collection::vec,
    prelude::*,
    test_runner::{Config, RngSeed},
};
use prost::Message as _;

const LIMIT: usize = 300;

fn decode(bytes: &[u8], piece: usize) -> (Vec<Message>, Option<Closing>) {
    let (mut frames, mut messages) = (Frames::new(LIMIT), Vec::new());
    for piece in bytes.chunks(piece) {
        frames.push(piece);
        while let Some(popped) = frames.pop().transpose() {
            match popped {
                Ok((message, _)) => messages.push(message),
                Err(why) => return (messages, Some(why)),
            }
        }
    }
    (messages, None)
}

/// The client's address, and what is left for the connection.
fn proxied(bytes: &[u8]) -> Option<(Option<IpAddr>, &[u8])> {
    let mut rest = bytes;
    block_on(read_proxy_header(&mut rest)).ok().map(|client| (client, rest))
}

#[test]
fn an_announced_length_over_the_limit_is_refused_before_its_body() {
    for prefix in [&[0xad, 0x02][..], &[0xff, 0xff, 0xff, 0xff, 0x0f], &[0x80; 4]] {
        assert_eq!(decode(prefix, 1).1, Some(Closing::TooLarge(LIMIT)));
    }
    assert_eq!(decode(&[0xac, 0x02], 1).1, None);
}

#[test]
fn the_examples_of_the_protocols_page_decode() {
    let bytes = [0x04, 0x12, 0x02, 0x08, 0x01, 0x06, 0x0a, 0x04, 0x08, 0x01, 0x10, 0x01];
    let hello = Message::Hello(pampa_proto::client::Hello { version: 1 });
    let step = Message::Command(Command { number: 1, action: Some(Action::Step(1)) });
    assert_eq!(decode(&bytes, 100), (vec![hello, step], None));
}

#[test]
fn a_proxy_may_speak_for_itself() {
    assert_eq!(proxied(b"PROXY UNKNOWN\r\nGET"), Some((None, &b"GET"[..])));
    assert_eq!(proxied(b"\r\n\r\n\0\r\nQUIT\n\x20\0\0\0GET"), Some((None, &b"GET"[..])));
    assert_eq!(proxied(b"GET / HTTP/1.1\r\nHost: x\r\n\r\n"), None);
}

proptest! {
    #![proptest_config(Config { cases: 2000, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn messages_survive_any_cut_and_any_noise_after_them(
        payloads in vec(vec(any::<u8>(), 0..280), 0..6),
        noise in vec(any::<u8>(), 0..40),
        piece in 1..400_usize,
    ) {
        let command = |payload: Vec<u8>| Command { number: 1, action: Some(Action::Game(payload.into())) };
        let sent: Vec<_> = payloads.into_iter().map(command).map(Message::Command).collect();
        let frame = |message: &Message| ClientMessage { message: Some(message.clone()) };
        let framed = sent.iter().flat_map(|message| frame(message).encode_length_delimited_to_vec());
        let bytes: Vec<u8> = framed.chain(noise).collect();
        prop_assert!(decode(&bytes, piece).0.starts_with(&sent));
        prop_assert_eq!(decode(&bytes, piece), decode(&bytes, usize::MAX));
    }

    #[test]
    fn a_proxy_header_gives_its_client_and_leaves_the_rest(
        client: IpAddr,
        is_text: bool,
        rest in vec(any::<u8>(), 0..30),
        damage in (any::<prop::sample::Index>(), any::<u8>()),
    ) {
        let end = SocketAddr::new(client, 7666);
        let family = if client.is_ipv4() { 4 } else { 6 };
        let mut bytes = match is_text {
            true => format!("PROXY TCP{family} {client} {client} 7666 7666\r\n").into_bytes(),
            false => {
                let command = v2::Version::Two | v2::Command::Proxy;
                v2::Builder::with_addresses(command, v2::Protocol::Stream, (end, end)).build()?
            }
        };
        bytes.extend(&rest);
        prop_assert_eq!(proxied(&bytes), Some((Some(client), &rest[..])));

        *damage.0.get_mut(&mut bytes) = damage.1;
        prop_assert!(proxied(&bytes).is_none_or(|(_, left)| left.len() + 15 <= bytes.len()));
    }
}
