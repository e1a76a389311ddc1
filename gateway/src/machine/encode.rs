//! Server messages as bytes, whole or in pieces that many clients share.
//!
//! Protobuf lets a repeated field be put together from its elements' bytes, which is what allows an
//! entity's change to be encoded once, and one entity to be cut out.

use pampa_feed::Record;
use pampa_proto::client::{Entity, ServerMessage, server_message};
use prost::{
    Message,
    encoding::{WireType, encode_key, encode_varint, encoded_len_varint},
};

/// The number of `ServerMessage.update`.
const UPDATE: u32 = 1;

/// A field of `Update`, by its number.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Field {
    Entered = 1,
    Changed = 2,
    Events = 3,
    Steps = 4,
    Moved = 5,
    Exited = 6,
}

impl Field {
    pub const ALL: [Self; 6] =
        [Self::Entered, Self::Changed, Self::Events, Self::Steps, Self::Moved, Self::Exited];

    pub fn index(self) -> usize {
        self as usize - 1
    }

    /// Its elements are bare numbers, behind one key and length.
    fn is_packed(self) -> bool {
        matches!(self, Self::Steps | Self::Exited)
    }
}

/// Appends a message behind its length.
pub(crate) fn frame(message: server_message::Message, out: &mut Vec<u8>) {
    let message = ServerMessage { message: Some(message) };
    message.encode_length_delimited(out).expect("a vector has room");
}

/// Appends one element of a field that holds messages.
pub(super) fn element(field: Field, message: &impl Message, out: &mut Vec<u8>) {
    prost::encoding::message::encode(field as u32, message, out);
}

pub(super) fn entry(record: &Record, out: &mut Vec<u8>) {
    let entity = Entity {
        id: record.id.0,
        kind: record.kind.into(),
        x: record.tile.x,
        y: record.tile.y,
        heading: record.heading.into(),
        name: String::from(&*record.name),
        definition: record.definition,
        amount: record.amount,
        solid: record.solid,
        state: record.state.clone(),
    };
    element(Field::Entered, &entity, out);
}

/// Appends an `Update`, unless it would be empty. Each field's elements come in two runs.
pub(super) fn update(fields: &[(Field, [&[u8]; 2])], out: &mut Vec<u8>) {
    let fields = fields.iter().map(|(field, runs)| (*field, runs, runs[0].len() + runs[1].len()));
    let fields = fields.filter(|&(.., length)| length > 0);
    let keyed = |length: usize| 1 + encoded_len_varint(length as u64) + length;
    let size = |(field, _, length): (Field, _, _)| match field.is_packed() {
        true => keyed(length),
        false => length,
    };
    let length: usize = fields.clone().map(size).sum();
    if length == 0 {
        return;
    }
    encode_varint(keyed(length) as u64, out);
    key(UPDATE, length, out);
    for (field, runs, length) in fields {
        if field.is_packed() {
            key(field as u32, length, out);
        }
        runs.iter().for_each(|run| out.extend_from_slice(run));
    }
}

fn key(number: u32, length: usize, out: &mut Vec<u8>) {
    encode_key(number, WireType::LengthDelimited, out);
    encode_varint(length as u64, out);
}
