//! Why the admin port cannot be opened.

use std::{io, net::SocketAddr, path::PathBuf};

#[derive(Debug, thiserror::Error)]
pub enum AdminError {
    /// Anyone on the network could see where players are.
    #[error("--admin {0} is not a loopback address, so it needs --cluster-secret-file")]
    Exposed(SocketAddr),
    /// The cluster's secret would cross the network in clear here alone.
    #[error("with --cluster-ca, --admin {0} needs --cluster-cert and --cluster-key")]
    NoCertificate(SocketAddr),
    /// The certificate or its key is no good.
    #[error("using {} for the admin port: {cause}", path.display())]
    Certificate { path: PathBuf, cause: String },
    /// The port is taken or not allowed.
    #[error("listening on --admin {address}: {cause}")]
    Listen { address: SocketAddr, cause: io::Error },
    /// The system has no thread to spare.
    #[error("starting the admin port's thread: {0}")]
    Thread(io::Error),
}
