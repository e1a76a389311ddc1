//! Keeps an import inside a game's folder, as only that folder is published.

use std::path::{Component, Path, PathBuf};

use crate::{Result, WorldError, files};

/// The folder that every file must be in. The default allows any file.
#[derive(Clone, Default)]
pub struct Fence(Option<PathBuf>);

impl Fence {
    pub fn around(folder: &Path) -> Self {
        Self(Some(folder.into()))
    }

    /// Fails if `path`, which the file `by` names, is outside.
    pub fn check(&self, path: &Path, by: &Path) -> Result<()> {
        if self.holds(path) {
            return Ok(());
        }
        let named = path.strip_prefix(files::folder_of(by)).unwrap_or(path);
        Err(WorldError::unusable(by, Self::refusal(named)))
    }

    pub fn refusal(named: &Path) -> String {
        format!("{} is outside the game's folder: move it inside", named.display())
    }

    /// A path that leaves is outside even if its file is missing, or if it comes back in.
    pub fn holds(&self, path: &Path) -> bool {
        let Some(folder) = &self.0 else { return true };
        let Ok(below) = path.strip_prefix(folder) else { return false };
        let below = below.to_string_lossy().replace('\\', "/");
        let depth = Path::new(&below).components().try_fold(0_usize, |depth, part| match part {
            Component::CurDir => Some(depth),
            Component::ParentDir => depth.checked_sub(1),
            // Only Windows knows that `C:` is a drive.
            Component::Normal(name) if !name.to_string_lossy().ends_with(':') => Some(depth + 1),
            _ => None,
        });
        let linked_out = || match (files::resolve(path).canonicalize(), folder.canonicalize()) {
            (Ok(file), Ok(folder)) => !file.starts_with(folder),
            _ => false,
        };
        depth.is_some() && !linked_out()
    }
}
