//! Why a world could not be read or written.

use std::{
    fmt::Display,
    io,
    path::{Path, PathBuf},
};

pub type Result<T, E = WorldError> = std::result::Result<T, E>;

/// Every case names the file or folder at fault.
#[derive(Debug, thiserror::Error)]
pub enum WorldError {
    /// The file is missing, or the system would not read or write it.
    #[error("{}: {cause}", path.display())]
    Io { path: PathBuf, cause: io::Error },
    /// The file does not follow its format.
    #[error("{} is damaged: {cause}", path.display())]
    Damaged { path: PathBuf, cause: String },
    /// The file is past one of the limits in docs/worlds.md.
    #[error("{} is too large: {cause}", path.display())]
    TooLarge { path: PathBuf, cause: String },
    /// The file is sound, but what it describes cannot be made into a world.
    #[error("{}: {cause}", path.display())]
    Unusable { path: PathBuf, cause: String },
    /// A line of a text file has a mistake. The first line is 1.
    #[error("{}:{line}: {cause}", path.display())]
    AtLine { path: PathBuf, line: usize, cause: String },
}

impl WorldError {
    pub(crate) fn io(path: &Path) -> impl FnOnce(io::Error) -> Self {
        move |cause| Self::Io { path: path.into(), cause }
    }

    pub(crate) fn damaged(path: &Path, cause: impl Display) -> Self {
        Self::Damaged { path: path.into(), cause: cause.to_string() }
    }

    pub(crate) fn at_line(path: &Path, line: usize, cause: impl Display) -> Self {
        Self::AtLine { path: path.into(), line, cause: cause.to_string() }
    }

    /// Says which `subject` a mistake in a line is a part of.
    pub(crate) fn about(mut self, subject: &str) -> Self {
        if let Self::AtLine { cause, .. } = &mut self {
            *cause = format!("{subject}: {cause}");
        }
        self
    }

    pub(crate) fn too_large(path: &Path, cause: impl Display) -> Self {
        Self::TooLarge { path: path.into(), cause: cause.to_string() }
    }

    pub(crate) fn unusable(path: &Path, cause: impl Display) -> Self {
        Self::Unusable { path: path.into(), cause: cause.to_string() }
    }
}
