//! Server messages as bytes, whole or in pieces that many clients share.
//!
//! Protobuf lets a repeated field be put together from its elements' bytes, which is what allows an
//! entity's change to be encoded once, and one entity to be cut out.

use std::ops::Range;

use pampa_proto::client::{Entity, ServerMessage, server_message};
use pampa_world::EntityInfo;
use prost::{
    Message,
    encoding::{WireType, encode_key, encode_varint, encoded_len_varint},
};

/// The number of `ServerMessage.update`.
const UPDATE: u32 = 1;

/// A field of `Update`, by its number.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Field {
    Entered = 1,
    Changed = 2,
    Events = 3,
    Steps = 4,
    Moved = 5,
    Exited = 6,
}

impl Field {
    /// Its elements are bare numbers, behind one key and length.
    fn is_packed(self) -> bool {
        matches!(self, Self::Steps | Self::Exited)
    }
}

/// Some elements of one field, by their place in a buffer.
pub(crate) type Piece = (Field, Range<u32>);

/// Appends a message behind its length.
pub(crate) fn frame(message: server_message::Message, out: &mut Vec<u8>) {
    let message = ServerMessage { message: Some(message) };
    message.encode_length_delimited(out).expect("a vector has room");
}

/// Appends one element of a field that holds messages.
pub(crate) fn element(field: Field, message: &impl Message, out: &mut Vec<u8>) {
    prost::encoding::message::encode(field as u32, message, out);
}

pub(crate) fn entry(info: &EntityInfo, out: &mut Vec<u8>) {
    let entity = Entity {
        id: info.id.0,
        kind: info.kind.into(),
        x: info.tile.x,
        y: info.tile.y,
        heading: info.heading.into(),
        name: String::from(&*info.name),
        definition: info.definition,
        amount: info.amount,
        solid: info.solid,
        state: info.state.clone(),
        step_ms: info.step_ms,
        hidden: !info.seen_by.is_empty(),
        live_tile: info.live_tile.map(Into::into),
        expires_ms: info.expires_ms,
    };
    element(Field::Entered, &entity, out);
}

/// Appends `Update`s that hold the pieces of `source`, none of which is empty.
///
/// A client applies an `Update` field by field, so a piece of an earlier field begins a new one.
pub(crate) fn updates(source: &[u8], pieces: &[Piece], out: &mut Vec<u8>) {
    let keyed = |length: usize| 1 + encoded_len_varint(length as u64) + length;
    for update in pieces.chunk_by(|a, b| a.0 <= b.0) {
        let fields = update.chunk_by(|a, b| a.0 == b.0).map(|pieces| {
            (pieces[0].0, pieces, pieces.iter().map(|(_, piece)| piece.len()).sum::<usize>())
        });
        let size = |(field, _, length): (Field, _, _)| match field.is_packed() {
            true => keyed(length),
            false => length,
        };
        let length: usize = fields.clone().map(size).sum();
        encode_varint(keyed(length) as u64, out);
        key(UPDATE, length, out);
        for (field, pieces, length) in fields {
            if field.is_packed() {
                key(field as u32, length, out);
            }
            for (_, piece) in pieces {
                out.extend_from_slice(&source[piece.start as usize..piece.end as usize]);
            }
        }
    }
}

fn key(number: u32, length: usize, out: &mut Vec<u8>) {
    encode_key(number, WireType::LengthDelimited, out);
    encode_varint(length as u64, out);
}
