//! The shard's gRPC service, which only passes calls on to the task that owns the shard.

use std::{
    sync::atomic::{AtomicU64, Ordering},
    time::Duration,
};

use futures::{StreamExt, stream::BoxStream};
use pampa_proto::shard::{
    Empty, GatewayBatch, HoldRequest, Inspected, Inspection, Open, PeerBatch, PeerMessage,
    ShardBatch, ToShard, Trace, shard_server,
};
use pampa_telemetry::Span;
use pampa_world::{GatewayId, ShardId};
use tokio::sync::{mpsc, oneshot};
use tokio_stream::wrappers::ReceiverStream;
use tonic::{Request, Response, Status, Streaming};

/// Batches that may wait for one gateway. Beyond it the stream is ended, and the gateway attaches anew.
const REPLY_LIMIT: usize = 4096;
const ENTITIES_PER_PART: usize = 512;

pub(super) enum Call {
    /// Whether a stream may begin. For a gateway's, with where to send replies.
    Open {
        open: Open,
        link: Option<Link>,
        verdict: oneshot::Sender<Result<(), Status>>,
    },
    Gateway {
        gateway: GatewayId,
        stream: u64,
        messages: Vec<ToShard>,
        traces: Vec<Trace>,
    },
    GatewayGone {
        gateway: GatewayId,
        stream: u64,
    },
    /// `to` is the shard that the stream was opened to.
    Peer {
        from: ShardId,
        to: ShardId,
        messages: Vec<PeerMessage>,
        traces: Vec<Trace>,
    },
    Inspect(oneshot::Sender<Vec<Inspected>>),
    Hold(Duration, oneshot::Sender<()>),
}

pub(super) struct Link {
    /// Tells a gateway's stream from its earlier ones.
    pub stream: u64,
    pub replies: mpsc::Sender<ShardBatch>,
}

pub(super) struct Service {
    calls: mpsc::Sender<Call>,
    streams: AtomicU64,
}

impl Service {
    pub fn new(calls: mpsc::Sender<Call>) -> Self {
        Self { calls, streams: AtomicU64::new(0) }
    }

    async fn ask<T>(&self, call: impl FnOnce(oneshot::Sender<T>) -> Call) -> Result<T, Status> {
        let (sender, answer) = oneshot::channel();
        _ = self.calls.send(call(sender)).await;
        answer.await.map_err(|_| Status::unavailable("the shard is stopping"))
    }

    async fn open(&self, open: Option<Open>, link: Option<Link>) -> Result<Open, Status> {
        let open = open.ok_or_else(|| Status::invalid_argument("a stream begins with `open`"))?;
        self.ask(|verdict| Call::Open { open: open.clone(), link, verdict }).await??;
        Ok(open)
    }
}

#[tonic::async_trait]
impl shard_server::Shard for Service {
    type PlayStream = BoxStream<'static, Result<ShardBatch, Status>>;
    type PeerStream = BoxStream<'static, Result<Empty, Status>>;
    type InspectStream = BoxStream<'static, Result<Inspection, Status>>;

    async fn play(
        &self,
        request: Request<Streaming<GatewayBatch>>,
    ) -> Result<Response<Self::PlayStream>, Status> {
        let span = Span::serve("pampa.shard.Shard/Play", &request);
        let mut batches = request.into_inner();
        let GatewayBatch { open, mut messages, mut traces } =
            batches.message().await?.unwrap_or_default();
        let stream = self.streams.fetch_add(1, Ordering::Relaxed);
        let (replies, outgoing) = mpsc::channel(REPLY_LIMIT);
        let gateway =
            GatewayId(span.answered(self.open(open, Some(Link { stream, replies })).await)?.caller);
        let calls = self.calls.clone();
        tokio::spawn(async move {
            while calls.send(Call::Gateway { gateway, stream, messages, traces }).await.is_ok()
                && let Ok(Some(batch)) = batches.message().await
            {
                (messages, traces) = (batch.messages, batch.traces);
            }
            _ = calls.send(Call::GatewayGone { gateway, stream }).await;
        });
        Ok(Response::new(ReceiverStream::new(outgoing).map(Ok).boxed()))
    }

    async fn peer(
        &self,
        request: Request<Streaming<PeerBatch>>,
    ) -> Result<Response<Self::PeerStream>, Status> {
        let span = Span::serve("pampa.shard.Shard/Peer", &request);
        let mut batches = request.into_inner();
        let PeerBatch { open, mut messages, mut traces } =
            batches.message().await?.unwrap_or_default();
        let open = span.answered(self.open(open, None).await)?;
        let (from, to) = (ShardId(open.caller), ShardId(open.shard));
        let (calls, (is_open, nothing)) = (self.calls.clone(), mpsc::channel(1));
        tokio::spawn(async move {
            let _is_open = is_open;
            while calls.send(Call::Peer { from, to, messages, traces }).await.is_ok()
                && let Ok(Some(batch)) = batches.message().await
            {
                (messages, traces) = (batch.messages, batch.traces);
            }
        });
        Ok(Response::new(ReceiverStream::new(nothing).boxed()))
    }

    async fn ready(&self, _: Request<Empty>) -> Result<Response<Empty>, Status> {
        pampa_telemetry::readiness(1).map(|()| Response::new(Empty {})).map_err(Status::unavailable)
    }

    async fn inspect(&self, _: Request<Empty>) -> Result<Response<Self::InspectStream>, Status> {
        let all = futures::stream::iter(self.ask(Call::Inspect).await?);
        let parts = all.chunks(ENTITIES_PER_PART).map(|entities| Ok(Inspection { entities }));
        Ok(Response::new(parts.boxed()))
    }

    async fn hold(&self, request: Request<HoldRequest>) -> Result<Response<Empty>, Status> {
        let time = Duration::from_millis(request.into_inner().millis.into());
        self.ask(|done| Call::Hold(time, done)).await?;
        Ok(Response::new(Empty {}))
    }
}
