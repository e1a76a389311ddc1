//! A stretch of network that a test can cut or slow, and that counts round trips.

use std::{
    io,
    net::SocketAddr,
    sync::{
        Arc,
        atomic::{AtomicBool, AtomicU64, Ordering::Relaxed},
    },
    thread,
    time::{Duration, Instant},
};

use tokio::{
    io::{AsyncReadExt, AsyncWriteExt},
    net::{
        TcpListener, TcpStream,
        tcp::{ReadHalf, WriteHalf},
    },
    sync::{mpsc, oneshot, watch},
    task::spawn_blocking,
    try_join,
};

use crate::free_address;

/// Passes TCP connections on. While it is cut they stay open and carry nothing, as in a partition.
#[derive(Debug)]
pub struct Relay {
    pub address: SocketAddr,
    cut: watch::Sender<bool>,
    line: Arc<Line>,
    /// Dropping it ends the relay's thread.
    _running: oneshot::Sender<()>,
}

/// What all of a relay's connections share.
#[derive(Debug, Default)]
struct Line {
    lag_micros: AtomicU64,
    round_trips: AtomicU64,
}

impl Relay {
    pub async fn to(target: SocketAddr) -> Self {
        Self::to_any(vec![target], Duration::ZERO).await
    }

    /// Leads to the first of `targets` that answers, and adds `lag` to each round trip.
    pub async fn to_any(targets: Vec<SocketAddr>, lag: Duration) -> Self {
        let address = free_address();
        let listener = TcpListener::bind(address).await.and_then(TcpListener::into_std);
        let listener = listener.expect("a port for the relay");
        let ((cut, watcher), (_running, dropped)) = (watch::channel(false), oneshot::channel());
        let relay = Self { address, cut, line: Arc::default(), _running };
        relay.set_lag(lag);
        let line = relay.line.clone();
        // A thread of its own, or whatever the test computes would add to the lag.
        thread::spawn(move || {
            let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build();
            runtime.expect("a runtime for the relay").block_on(async {
                let listener = TcpListener::from_std(listener).expect("the relay's port");
                tokio::spawn(async move {
                    while let Ok((socket, _)) = listener.accept().await {
                        tokio::spawn(carry(socket, targets.clone(), line.clone(), watcher.clone()));
                    }
                });
                _ = dropped.await;
            });
        });
        relay
    }

    pub fn set_cut(&self, cut: bool) {
        self.cut.send_replace(cut);
    }

    /// It holds for open connections too.
    pub fn set_lag(&self, lag: Duration) {
        self.line.lag_micros.store(lag.as_micros() as u64, Relaxed);
    }

    /// How often a target has begun to answer, over all connections.
    pub fn round_trips(&self) -> u64 {
        self.line.round_trips.load(Relaxed)
    }
}

async fn carry(
    mut near: TcpStream,
    targets: Vec<SocketAddr>,
    line: Arc<Line>,
    mut cut: watch::Receiver<bool>,
) -> io::Result<()> {
    let mut far = TcpStream::connect(&targets[..]).await?;
    near.set_nodelay(true).and(far.set_nodelay(true))?;
    let is_asked = AtomicBool::new(false);
    let ask = || is_asked.store(true, Relaxed);
    let answer = || _ = line.round_trips.fetch_add(is_asked.swap(false, Relaxed).into(), Relaxed);
    let copy = async {
        let ((from_near, to_near), (from_far, to_far)) = (near.split(), far.split());
        try_join!(delay(from_near, to_far, &line, ask), delay(from_far, to_near, &line, answer))
    };
    tokio::pin!(copy);
    while cut.wait_for(|cut| !cut).await.is_ok() {
        tokio::select! {
            biased;
            _ = cut.changed() => {}
            copied = &mut copy => return copied.map(drop),
        }
    }
    Ok(())
}

/// Reads on while earlier bytes wait, so that delays do not add up.
async fn delay(
    mut from: ReadHalf<'_>,
    mut to: WriteHalf<'_>,
    line: &Line,
    on_read: impl Fn(),
) -> io::Result<()> {
    let (sender, mut waiting) = mpsc::channel(1024);
    let read = async move {
        loop {
            let mut bytes = Vec::with_capacity(16 * 1024);
            if from.read_buf(&mut bytes).await? == 0 {
                return Ok(());
            }
            on_read();
            let due = Instant::now() + Duration::from_micros(line.lag_micros.load(Relaxed) / 2);
            if sender.send((due, bytes)).await.is_err() {
                return Ok(());
            }
        }
    };
    let write = async move {
        while let Some((due, bytes)) = waiting.recv().await {
            if Instant::now() < due {
                // tokio's timer rounds up to whole milliseconds, each way.
                spawn_blocking(move || thread::sleep(due - Instant::now())).await?;
            }
            to.write_all(&bytes).await?;
        }
        to.shutdown().await
    };
    try_join!(read, write).map(drop)
}
