//! One stream to each shard in the directory.

use std::{collections::BTreeMap, time::Duration};

use futures::{StreamExt, stream};
use pampa_proto::{
    rpc::Rpc,
    shard::{GatewayBatch, Open, ToShard},
};
use pampa_store::Directory;
use pampa_telemetry::{Span, key};
use pampa_world::ShardId;
use prost::Message;
use tokio::{sync::mpsc, time::sleep};
use tokio_stream::wrappers::ReceiverStream;
use tokio_util::task::AbortOnDropHandle;

use super::input::{Input, LinkEvent, LinkId};
use crate::{last_error::LastError, server::world::ServedWorld};

/// Batches that may wait for a shard. Beyond it the stream is broken off and made anew.
const QUEUE_LIMIT: usize = 1024;
/// Well under gRPC's limit on a message.
const BATCH_BYTES: usize = 1 << 20;
const RETRY: Duration = Duration::from_millis(200);

pub(super) struct Links {
    rpc: Rpc,
    open: Open,
    driver: mpsc::Sender<Input>,
    links: BTreeMap<ShardId, Link>,
    started: u64,
}

struct Link {
    id: LinkId,
    sender: Option<mpsc::Sender<GatewayBatch>>,
    _task: AbortOnDropHandle<()>,
}

impl Links {
    pub fn new(rpc: Rpc, world: &ServedWorld) -> Self {
        let (version, caller) = (pampa_proto::CLUSTER_VERSION, world.gateway.0);
        let world_version = world.base.clone();
        let open = Open { version, world_version, caller, ..Open::default() };
        Self { rpc, open, driver: world.driver.clone(), links: BTreeMap::new(), started: 0 }
    }

    pub fn follow(&mut self, directory: &Directory, has_lived: impl Fn(ShardId) -> bool) {
        self.links.retain(|shard, _| directory.shards.contains_key(shard));
        for (&shard, entry) in directory.shards.iter().filter(|(shard, _)| has_lived(**shard)) {
            self.links.entry(shard).or_insert_with(|| {
                self.started += 1;
                let id = LinkId { shard, number: self.started };
                let open = Open { shard: shard.0, cluster: directory.cluster, ..self.open.clone() };
                let (rpc, driver) = (self.rpc.clone(), self.driver.clone());
                let task = keep_open(id, rpc, entry.address.clone(), open, driver);
                Link { id, sender: None, _task: AbortOnDropHandle::new(tokio::spawn(task)) }
            });
        }
    }

    /// False if the event is of a link that has been dropped.
    pub fn note(&mut self, id: LinkId, event: &LinkEvent) -> bool {
        let link = self.links.get_mut(&id.shard).filter(|link| link.id == id);
        let Some(link) = link else { return false };
        match event {
            LinkEvent::Up(sender) => link.sender = Some(sender.clone()),
            LinkEvent::Down => link.sender = None,
            LinkEvent::Batch(_) => {}
        }
        true
    }

    /// How many batches wait in the links.
    pub fn depth(&self) -> usize {
        let up = self.links.values().filter_map(|link| link.sender.as_ref());
        up.map(|sender| QUEUE_LIMIT - sender.capacity()).sum()
    }

    /// False if the shard takes no more. Its link is then dropped, until the next directory.
    pub fn send(&mut self, shard: ShardId, mut batch: GatewayBatch) -> bool {
        while !batch.messages.is_empty() {
            let mut bytes = 0;
            let fits = |message: &&ToShard| {
                let had_room = bytes < BATCH_BYTES;
                bytes += message.encoded_len();
                had_room
            };
            let rest = batch.messages.split_off(batch.messages.iter().take_while(fits).count());
            let sender = self.links.get(&shard).and_then(|link| link.sender.as_ref());
            if sender.is_none_or(|sender| sender.try_send(batch).is_err()) {
                self.links.remove(&shard);
                return false;
            }
            batch = GatewayBatch { messages: rest, ..GatewayBatch::default() };
        }
        true
    }
}

async fn keep_open(id: LinkId, rpc: Rpc, address: String, open: Open, driver: mpsc::Sender<Input>) {
    let mut last_error = LastError::default();
    loop {
        let report = |event| driver.send(Input::Link(id, event));
        let carry = async {
            let mut client = rpc.connect(&address).await.map_err(|error| error.to_string())?;
            let (sender, batches) = mpsc::channel(QUEUE_LIMIT);
            let first = GatewayBatch { open: Some(open.clone()), ..GatewayBatch::default() };
            let mut requests =
                tonic::Request::new(stream::iter([first]).chain(ReceiverStream::new(batches)));
            let span = Span::call("pampa.shard.Shard/Play", &mut requests)
                .with_number(key::SHARD, id.shard.0);
            let text = |status: tonic::Status| status.message().to_owned();
            let mut replies =
                span.answered(client.play(requests).await).map_err(text)?.into_inner();
            last_error.clear();
            tracing::info!(shard = %id.shard, "linked to a shard");
            _ = report(LinkEvent::Up(sender)).await;
            while let Some(batch) = replies.message().await.map_err(text)? {
                _ = report(LinkEvent::Batch(batch)).await;
            }
            Ok::<_, String>("it ended the stream".to_owned())
        };
        let (Ok(cause) | Err(cause)) = carry.await;
        _ = report(LinkEvent::Down).await;
        if last_error.is_new(&cause) {
            tracing::warn!(shard = %id.shard, address, cause, "waiting for a shard");
        }
        sleep(RETRY).await;
    }
}
