//! Why a folder cannot be read, tested or published.

use std::{io, path::PathBuf};

use pampa_store::StoreError;
use pampa_world::ShardId;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("{}: {cause}", path.display())]
    Io { path: PathBuf, cause: io::Error },
    /// A mistake in one of its files. The text begins with that file, and the line if it has one.
    #[error("{0}")]
    Mistake(String),
    /// Each line is a test's name and its error.
    #[error("nothing was published, as tests fail:\n  {}", .0.join("\n  "))]
    Tests(Vec<String>),
    #[error(
        "nothing was published, as its state_version is {wanted}, and scripts may have written state of version {written}. \
         Publish these scripts with state_version = {written} and whatever they need to read that state"
    )]
    OlderState { wanted: u32, written: u32 },
    #[error("nothing was published, as this would be lost:\n  {}\nTo lose it, run `pampa publish` or `pampa rollback` with --accept-loss", .0.join("\n  "))]
    Loss(Vec<String>),
    #[error(
        "nothing was published, as a running world cannot take this change: a map moves, one is added north or west \
         of all others, the world more than doubles, or its name or its region size changes. \
         Stop the server, publish, and start it again"
    )]
    Reshaped,
    #[error("nothing was published, as the world changed while it was checked: try again")]
    Overtaken,
    #[error("there is no release to go back to: {0}")]
    NoRelease(String),
    #[error(
        "release {release} is stored, but shard {shard} cannot run it: {cause}\nGive all shards the build that published it"
    )]
    Refused { release: u64, shard: ShardId, cause: String },
    #[error("release {release} is stored, but shard {shard} has not turned to it yet: see its log")]
    Late { release: u64, shard: ShardId },
    #[error(transparent)]
    Store(#[from] StoreError),
}

impl Error {
    pub(crate) fn io(path: impl Into<PathBuf>) -> impl FnOnce(io::Error) -> Self {
        move |cause| Self::Io { path: path.into(), cause }
    }
}
