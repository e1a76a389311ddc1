//! One outgoing stream to each other shard.

use std::{collections::BTreeMap, time::Duration};

use futures::StreamExt;
use pampa_proto::{
    rpc::Rpc,
    shard::{Open, PeerBatch, PeerMessage, Trace},
};
use pampa_store::Directory;
use pampa_telemetry::{Span, key};
use pampa_world::ShardId;
use tokio::sync::mpsc;
use tokio_stream::wrappers::ReceiverStream;
use tokio_util::task::AbortOnDropHandle;

use crate::split::{BATCH_BYTES, split};

/// Batches that may wait for one peer. Beyond it they are dropped, as any peer message may be.
const QUEUE_LIMIT: usize = 1024;
const RETRY: Duration = Duration::from_millis(200);

pub(super) struct Peers {
    rpc: Rpc,
    /// How each stream begins, but for the shard that it is to.
    open: Open,
    links: BTreeMap<ShardId, Link>,
    /// Streams that have been accepted or have ended. Each task sends two at most.
    changes: (Changes, mpsc::UnboundedReceiver<(ShardId, bool)>),
}

type Changes = mpsc::UnboundedSender<(ShardId, bool)>;

struct Link {
    queue: mpsc::Sender<PeerBatch>,
    task: AbortOnDropHandle<()>,
}

impl Peers {
    pub fn new(rpc: Rpc, open: Open) -> Self {
        Self { rpc, open, links: BTreeMap::new(), changes: mpsc::unbounded_channel() }
    }

    /// Waits until a stream is accepted, or with `false` ends. Safe to cancel.
    pub async fn next_change(&mut self) -> (ShardId, bool) {
        self.changes.1.recv().await.expect("the sender is here too")
    }

    /// Opens streams ahead of need, so that no handoff waits for a connection.
    pub fn follow(&mut self, directory: &Directory) {
        self.links.retain(|id, _| directory.shards.contains_key(id));
        for (&id, entry) in directory.shards.iter().filter(|(id, _)| id.0 != self.open.caller) {
            if self.links.get(&id).is_none_or(|link| link.task.is_finished()) {
                let (queue, batches) = mpsc::channel(QUEUE_LIMIT);
                let open = Open { shard: id.0, cluster: directory.cluster, ..self.open.clone() };
                let is_first = !self.links.contains_key(&id);
                let carry = carry(
                    self.rpc.clone(),
                    entry.address.clone(),
                    open,
                    batches,
                    self.changes.0.clone(),
                    is_first,
                );
                let task = AbortOnDropHandle::new(tokio::spawn(carry));
                self.links.insert(id, Link { queue, task });
            }
        }
    }

    /// Gives the messages back if the shard is not in the directory yet.
    pub fn send(
        &self,
        to: ShardId,
        messages: Vec<PeerMessage>,
        mut traces: Vec<Trace>,
    ) -> Result<(), Vec<PeerMessage>> {
        let Some(link) = self.links.get(&to) else { return Err(messages) };
        for messages in split(messages, BATCH_BYTES) {
            let traces = std::mem::take(&mut traces);
            _ = link.queue.try_send(PeerBatch { open: None, messages, traces });
        }
        Ok(())
    }
}

async fn carry(
    rpc: Rpc,
    address: String,
    open: Open,
    batches: mpsc::Receiver<PeerBatch>,
    changes: Changes,
    complain: bool,
) {
    let shard = open.shard;
    let first = futures::stream::iter([PeerBatch { open: Some(open), ..PeerBatch::default() }]);
    let cause = match rpc.connect(&address).await {
        Ok(mut client) => {
            let mut request = tonic::Request::new(first.chain(ReceiverStream::new(batches)));
            // The call lasts as long as the stream, so its span only marks the opening.
            drop(Span::call("pampa.shard.Shard/Peer", &mut request).with_number(key::PEER, shard));
            match client.peer(request).await {
                Ok(answer) => {
                    _ = changes.send((ShardId(shard), true));
                    _ = answer.into_inner().message().await;
                    _ = changes.send((ShardId(shard), false));
                    return;
                }
                Err(status) => status.message().to_owned(),
            }
        }
        Err(error) => error.to_string(),
    };
    if complain {
        tracing::warn!(shard, address, cause, "no stream to another shard");
    }
    tokio::time::sleep(RETRY).await;
}
