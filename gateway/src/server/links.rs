//! One stream to each shard in the directory.

use std::{collections::BTreeMap, time::Duration};

use futures::{StreamExt, stream};
use pampa_proto::{
    rpc::Rpc,
    shard::{GatewayBatch, Open, ShardBatch, ToShard, Trace},
};
use pampa_store::Directory;
use pampa_telemetry::{Span, key};
use pampa_world::ShardId;
use prost::Message;
use tokio::{sync::mpsc, time::sleep};
use tokio_stream::wrappers::ReceiverStream;
use tokio_util::task::AbortOnDropHandle;

use super::{Complaint, Input};

/// Batches that may wait for a shard. Beyond it the stream is broken off and made anew.
const QUEUE_LIMIT: usize = 1024;
/// Well under gRPC's limit on a message.
const BATCH_BYTES: usize = 1 << 20;
const RETRY: Duration = Duration::from_millis(200);

pub(super) struct Links {
    rpc: Rpc,
    open: Open,
    hub: mpsc::Sender<Input>,
    links: BTreeMap<ShardId, Link>,
    started: u64,
}

struct Link {
    id: LinkId,
    sender: Option<mpsc::Sender<GatewayBatch>>,
    _task: AbortOnDropHandle<()>,
}

/// Tells a link's events from those that an earlier link to the shard left in the hub's queue.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct LinkId {
    pub shard: ShardId,
    number: u64,
}

pub(crate) enum LinkEvent {
    Up(mpsc::Sender<GatewayBatch>),
    Messages(ShardBatch),
    Down,
}

impl Links {
    pub fn new(rpc: Rpc, open: Open, hub: mpsc::Sender<Input>) -> Self {
        Self { rpc, open, hub, links: BTreeMap::new(), started: 0 }
    }

    pub fn follow(&mut self, directory: &Directory, has_lived: impl Fn(ShardId) -> bool) {
        self.links.retain(|shard, _| directory.shards.contains_key(shard));
        for (&shard, entry) in directory.shards.iter().filter(|(shard, _)| has_lived(**shard)) {
            self.links.entry(shard).or_insert_with(|| {
                self.started += 1;
                let id = LinkId { shard, number: self.started };
                let open = Open { shard: shard.0, cluster: directory.cluster, ..self.open.clone() };
                let task =
                    keep(id, self.rpc.clone(), entry.address.clone(), open, self.hub.clone());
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
            LinkEvent::Messages(_) => {}
        }
        true
    }

    /// How many batches wait in the links.
    pub fn depth(&self) -> usize {
        let up = self.links.values().filter_map(|link| link.sender.as_ref());
        up.map(|sender| QUEUE_LIMIT - sender.capacity()).sum()
    }

    /// False if the shard takes no more. Its link is then dropped, until the next directory.
    pub fn send(
        &mut self,
        shard: ShardId,
        mut messages: Vec<ToShard>,
        mut traces: Vec<Trace>,
    ) -> bool {
        while !messages.is_empty() {
            let mut bytes = 0;
            let fits = |message: &&ToShard| {
                let had_room = bytes < BATCH_BYTES;
                bytes += message.encoded_len();
                had_room
            };
            let rest = messages.split_off(messages.iter().take_while(fits).count());
            let batch = GatewayBatch { open: None, messages, traces: std::mem::take(&mut traces) };
            let sender = self.links.get(&shard).and_then(|link| link.sender.as_ref());
            if sender.is_none_or(|sender| sender.try_send(batch).is_err()) {
                self.links.remove(&shard);
                return false;
            }
            messages = rest;
        }
        true
    }
}

async fn keep(id: LinkId, rpc: Rpc, address: String, open: Open, hub: mpsc::Sender<Input>) {
    let mut complaint = Complaint::default();
    loop {
        let tell = |event| hub.send(Input::Link(id, event));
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
            complaint.clear();
            tracing::info!(shard = %id.shard, "linked to a shard");
            _ = tell(LinkEvent::Up(sender)).await;
            while let Some(batch) = replies.message().await.map_err(text)? {
                _ = tell(LinkEvent::Messages(batch)).await;
            }
            Ok::<_, String>("it ended the stream".to_owned())
        };
        let (Ok(cause) | Err(cause)) = carry.await;
        _ = tell(LinkEvent::Down).await;
        if complaint.is_new(&cause) {
            tracing::warn!(shard = %id.shard, address, cause, "waiting for a shard");
        }
        sleep(RETRY).await;
    }
}
