//! The thread on which a shard runs, with its gRPC server and its connection to the bus.
//!
//! A hook that never returns takes this thread with it. Everything here can be made anew.

use std::{io, net::TcpListener, sync::Arc, thread};

use futures::future::BoxFuture;
use pampa_feed::{Bus, BusError};
use pampa_proto::rpc::Rpc;
use tokio::{
    runtime::Builder,
    sync::{mpsc, oneshot},
};
use tokio_util::sync::CancellationToken;
use tonic::transport::server::TcpIncoming;

use super::{
    ServerError,
    database::Database,
    life::{Life, SharedVitals},
    service::Service,
};
use crate::{Shard, Status};

/// Batches that may wait for the shard. Beyond it gRPC's flow control holds their senders back.
const CALL_LIMIT: usize = 1024;

pub(super) type ConnectBus = dyn Fn() -> BoxFuture<'static, Result<Bus, BusError>> + Send + Sync;

/// What each worker of a process starts from.
#[derive(Clone)]
pub(super) struct Surroundings {
    pub listener: Arc<TcpListener>,
    pub rpc: Rpc,
    pub connect_bus: Arc<ConnectBus>,
    pub database: Database,
    pub world_version: String,
    pub stop: CancellationToken,
}

/// Dropping it ends the thread, unless that is stuck.
pub(super) struct Worker {
    lives: mpsc::Sender<(Shard, SharedVitals, oneshot::Sender<Status>)>,
    #[cfg(target_os = "linux")]
    thread: rustix::thread::Pid,
}

impl Worker {
    pub async fn start(around: Surroundings) -> Result<Self, ServerError> {
        let (started, outcome) = oneshot::channel();
        let runtime =
            Builder::new_current_thread().enable_all().build().map_err(ServerError::Thread)?;
        let work = move || {
            runtime.block_on(work(around, started));
            // A name lookup that hangs must not keep the thread.
            runtime.shutdown_background();
        };
        // As much stack as a main thread has, for the game's sake.
        let thread = thread::Builder::new().name("shard".into()).stack_size(8 << 20);
        thread.spawn(work).map_err(ServerError::Thread)?;
        outcome.await.expect("the worker does not panic")
    }

    /// Runs one life of a shard. Dropping the future ends that.
    pub async fn run(&self, shard: Shard, vitals: SharedVitals) -> Status {
        let (ended, status) = oneshot::channel();
        _ = self.lives.send((shard, vitals, ended)).await;
        status.await.expect("the worker does not panic")
    }

    /// A thread cannot be ended from outside, so one that is stuck gets only the CPU that nothing else wants.
    pub fn abandon(self) {
        #[cfg(target_os = "linux")]
        if let Err(cause) = rustix::process::setpriority_process(Some(self.thread), 19) {
            tracing::warn!(%cause, "could not lower the priority of a stuck thread");
        }
    }
}

async fn work(around: Surroundings, started: oneshot::Sender<Result<Worker, ServerError>>) {
    let (sender, mut calls) = mpsc::channel(CALL_LIMIT);
    let open = async {
        let listen =
            || -> io::Result<_> { tokio::net::TcpListener::from_std(around.listener.try_clone()?) };
        let incoming =
            TcpIncoming::from(listen().map_err(ServerError::Thread)?).with_nodelay(Some(true));
        tokio::spawn(around.rpc.server(Service::new(sender))?.serve_with_incoming(incoming));
        Ok((around.connect_bus)().await?)
    };
    let mut bus = match open.await {
        Ok(bus) => bus,
        Err(error) => return drop(started.send(Err(error))),
    };
    let (lives, mut next) = mpsc::channel(1);
    _ = started.send(Ok(Worker {
        lives,
        #[cfg(target_os = "linux")]
        thread: rustix::thread::gettid(),
    }));
    while let Some((shard, vitals, mut ended)) = next.recv().await {
        let life = Life::new(shard, vitals, &around, &mut bus, &mut calls);
        tokio::select! {
            biased;
            () = ended.closed() => {}
            status = life.run(&around.stop) => { _ = ended.send(status) }
        }
    }
}
