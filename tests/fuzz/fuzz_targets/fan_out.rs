//! Whatever the feed and the shard say, the client gets a well-formed stream (P1).
#![no_main]

use std::{
    sync::{Arc, LazyLock},
    time::Duration,
};

use pampa_feed::{BusEvent, Subject};
use pampa_gateway::{Arrival, ConnectionId, Gateway};
use pampa_proto::{
    feed::{Batch, SnapshotPart},
    shard::{Own, ToGateway, to_gateway},
};
use pampa_store::Login;
use pampa_world::{EntityId, Geometry, Layout, ShardId, SubregionId, World};
use prost::Message;

#[path = "client.rs"]
mod client;

const SHARD: ShardId = ShardId(1);
static LAYOUT: LazyLock<Arc<Layout>> =
    LazyLock::new(|| World::flat(Geometry::default(), 1, 1).layout);

fn own(own: Own) -> ToGateway {
    ToGateway { entity: 1, session: 0, message: Some(to_gateway::Message::Own(own)) }
}

fn batch(bytes: Vec<u8>) -> BusEvent {
    BusEvent::Message(Subject::Subregion(SubregionId(0)), bytes.into())
}

libfuzzer_sys::fuzz_target!(|messages: Vec<(u8, &[u8])>| {
    let (mut gateway, mut now) = (Gateway::new(LAYOUT.clone()), Duration::ZERO);
    let login = Login { session: 0, region: Default::default() };
    gateway.handle_link_up(now, SHARD);
    gateway.join(
        now,
        ConnectionId(1),
        Arrival { entity: EntityId(1), account: EntityId(1), login, role: String::new() },
    );
    gateway.handle_shard(now, SHARD, own(Own { greeting: true, ..Own::default() }));
    for subregion in LAYOUT.view(SubregionId(0)) {
        let snapshot = Some(SnapshotPart::default());
        let empty = Batch { subregion: subregion.0, snapshot, ..Batch::default() };
        gateway.handle_bus(now, batch(empty.encode_to_vec()));
    }

    let mut view = client::logged_in();
    for (kind, bytes) in messages {
        match kind % 4 {
            0 => gateway.handle_shard(now, SHARD, own(Own::decode(bytes).unwrap_or_default())),
            1 => now += Duration::from_millis(u64::from(kind) * 30),
            _ => gateway.handle_bus(now, batch(bytes.to_vec())),
        }
        gateway.handle_timeout(now);
        if kind < 192 {
            gateway.flush(now, |output| view.handle_bytes(output.bytes, drop).expect("P1"));
        }
    }
});
