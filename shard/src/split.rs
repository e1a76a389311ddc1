//! Cuts a list of messages into parts that NATS or gRPC will take.

use prost::Message;

/// Well under the 4 MiB that gRPC takes in one message.
pub(crate) const BATCH_BYTES: usize = 1 << 20;

/// At least one part, each within `room` bytes unless one message alone is larger.
pub(crate) fn split<M: Message>(mut messages: Vec<M>, room: usize) -> Vec<Vec<M>> {
    let (mut starts, mut used) = (Vec::new(), 0);
    for (index, message) in messages.iter().enumerate() {
        // A tag, and a length of up to three bytes.
        let size = message.encoded_len() + 4;
        if used + size > room && used > 0 {
            starts.push(index);
            used = 0;
        }
        used += size;
    }
    let mut parts = Vec::with_capacity(starts.len() + 1);
    parts.extend(starts.into_iter().rev().map(|start| messages.split_off(start)));
    parts.push(messages);
    parts.reverse();
    parts
}
