//! The thread on which a shard runs, with its gRPC server and its connection to the bus.
//!
//! A hook that never returns takes this thread with it. Everything here can be made anew.

use std::{io, thread};

use tokio::{
    runtime::Builder,
    sync::{mpsc, oneshot},
};

use tonic::transport::server::TcpIncoming;

use super::{
    error::ServerError,
    event_loop::EventLoop,
    service::Service,
    shared::{Shared, SharedVitals},
};
use crate::{io::Status, shard::Shard};

/// Batches that may wait for the shard. Beyond it gRPC's flow control holds their senders back.
const CALL_LIMIT: usize = 1024;

/// Dropping it ends the thread, unless that is stuck.
pub(super) struct Worker {
    shards: mpsc::Sender<(Shard, SharedVitals, oneshot::Sender<Status>)>,
    #[cfg(target_os = "linux")]
    thread: rustix::thread::Pid,
}

impl Worker {
    pub async fn start(shared: Shared) -> Result<Self, ServerError> {
        let (started, outcome) = oneshot::channel();
        let runtime =
            Builder::new_current_thread().enable_all().build().map_err(ServerError::Thread)?;
        let work = move || {
            runtime.block_on(work(shared, started));
            // A name lookup that hangs must not keep the thread.
            runtime.shutdown_background();
        };
        // As much stack as a main thread has, for the game's sake.
        let thread = thread::Builder::new().name("shard".into()).stack_size(8 << 20);
        thread.spawn(work).map_err(ServerError::Thread)?;
        outcome.await.expect("the worker does not panic")
    }

    /// Runs one shard until it ends. Dropping the future ends that.
    pub async fn run(&self, shard: Shard, vitals: SharedVitals) -> Status {
        let (ended, status) = oneshot::channel();
        _ = self.shards.send((shard, vitals, ended)).await;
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

async fn work(shared: Shared, started: oneshot::Sender<Result<Worker, ServerError>>) {
    let (sender, mut calls) = mpsc::channel(CALL_LIMIT);
    let open = async {
        let listen =
            || -> io::Result<_> { tokio::net::TcpListener::from_std(shared.listener.try_clone()?) };
        let incoming =
            TcpIncoming::from(listen().map_err(ServerError::Thread)?).with_nodelay(Some(true));
        tokio::spawn(shared.rpc.server(Service::new(sender))?.serve_with_incoming(incoming));
        Ok(shared.bus.connect(&shared.world.name).await?)
    };
    let mut bus = match open.await {
        Ok(bus) => bus,
        Err(error) => return drop(started.send(Err(error))),
    };
    let (shards, mut next) = mpsc::channel(1);
    _ = started.send(Ok(Worker {
        shards,
        #[cfg(target_os = "linux")]
        thread: rustix::thread::gettid(),
    }));
    while let Some((shard, vitals, mut ended)) = next.recv().await {
        let event_loop = EventLoop::new(shard, vitals, &shared, &mut bus, &mut calls);
        tokio::select! {
            biased;
            () = ended.closed() => {}
            status = event_loop.run(&shared.stop) => { _ = ended.send(status) }
        }
    }
}
