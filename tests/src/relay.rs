//! A stretch of network that a test can cut or slow.

use std::{io, net::SocketAddr, time::Duration};

use tokio::{
    io::{AsyncReadExt, AsyncWriteExt, copy_bidirectional},
    net::{
        TcpListener, TcpStream,
        tcp::{ReadHalf, WriteHalf},
    },
    sync::{mpsc, watch},
    task::{AbortHandle, JoinSet},
    time::{Instant, sleep_until},
    try_join,
};

use crate::free_address;

/// Passes TCP connections on. While it is cut they stay open and carry nothing, as in a partition.
#[derive(Debug)]
pub struct Relay {
    pub address: SocketAddr,
    cut: watch::Sender<bool>,
    task: AbortHandle,
}

impl Relay {
    pub async fn to(target: SocketAddr) -> Self {
        Self::to_any(vec![target], Duration::ZERO).await
    }

    /// Leads to the first of `targets` that answers, and adds `lag` to each round trip.
    pub async fn to_any(targets: Vec<SocketAddr>, lag: Duration) -> Self {
        let address = free_address();
        let listener = TcpListener::bind(address).await.expect("a port for the relay");
        let (cut, watcher) = watch::channel(false);
        let task = tokio::spawn(async move {
            let mut connections = JoinSet::new();
            while let Ok((socket, _)) = listener.accept().await {
                connections.spawn(carry(socket, targets.clone(), lag, watcher.clone()));
            }
        });
        Self { address, cut, task: task.abort_handle() }
    }

    pub fn set_cut(&self, cut: bool) {
        self.cut.send_replace(cut);
    }
}

impl Drop for Relay {
    fn drop(&mut self) {
        self.task.abort();
    }
}

async fn carry(
    mut near: TcpStream,
    targets: Vec<SocketAddr>,
    lag: Duration,
    mut cut: watch::Receiver<bool>,
) -> io::Result<()> {
    let mut far = TcpStream::connect(&targets[..]).await?;
    near.set_nodelay(true).and(far.set_nodelay(true))?;
    let copy = async {
        if lag.is_zero() {
            return copy_bidirectional(&mut near, &mut far).await.map(drop);
        }
        let ((from_near, to_near), (from_far, to_far)) = (near.split(), far.split());
        try_join!(delay(from_near, to_far, lag / 2), delay(from_far, to_near, lag / 2)).map(drop)
    };
    tokio::pin!(copy);
    while cut.wait_for(|cut| !cut).await.is_ok() {
        tokio::select! {
            biased;
            _ = cut.changed() => {}
            copied = &mut copy => return copied,
        }
    }
    Ok(())
}

/// Reads on while earlier bytes wait, so that delays do not add up.
async fn delay(mut from: ReadHalf<'_>, mut to: WriteHalf<'_>, by: Duration) -> io::Result<()> {
    let (sender, mut waiting) = mpsc::channel(1024);
    let read = async move {
        loop {
            let mut bytes = Vec::with_capacity(16 * 1024);
            let ended = from.read_buf(&mut bytes).await? == 0;
            if ended || sender.send((Instant::now() + by, bytes)).await.is_err() {
                return Ok(());
            }
        }
    };
    let write = async move {
        while let Some((due, bytes)) = waiting.recv().await {
            sleep_until(due).await;
            to.write_all(&bytes).await?;
        }
        to.shutdown().await
    };
    try_join!(read, write).map(drop)
}
