//! A stretch of network that a test can cut.

use std::{io, net::SocketAddr};

use tokio::{
    io::copy_bidirectional,
    net::{TcpListener, TcpStream},
    sync::watch,
    task::{AbortHandle, JoinSet},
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
        let address = free_address();
        let listener = TcpListener::bind(address).await.expect("a port for the relay");
        let (cut, watcher) = watch::channel(false);
        let task = tokio::spawn(async move {
            let mut connections = JoinSet::new();
            while let Ok((socket, _)) = listener.accept().await {
                connections.spawn(carry(socket, target, watcher.clone()));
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
    target: SocketAddr,
    mut cut: watch::Receiver<bool>,
) -> io::Result<()> {
    let mut far = TcpStream::connect(target).await?;
    near.set_nodelay(true).and(far.set_nodelay(true))?;
    let copy = copy_bidirectional(&mut near, &mut far);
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
