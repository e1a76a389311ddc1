//! Real worlds, which belong to their authors and so are kept outside the repository.

use std::{fs, path::PathBuf, process::Command};

use tempfile::TempDir;

use crate::{build_folder, repository, run, skip};

/// The folder of a world such as `ao-013`, from its archive in `../shared/worlds`.
///
/// Without the archive it reports the test as skipped and returns `None`. The folder is unpacked
/// once for each build folder and shared by all tests, so copy what you mean to change.
pub async fn real_world(name: &str) -> Option<PathBuf> {
    let archive = repository().join(format!("../shared/worlds/{name}.tar.xz"));
    if !archive.is_file() {
        skip(&format!("there is no ../shared/worlds/{name}.tar.xz"));
        return None;
    }
    let worlds = build_folder().join("worlds");
    let folder = worlds.join(name);
    if !folder.is_dir() {
        fs::create_dir_all(&worlds).expect("a folder for worlds");
        let unpacked = TempDir::new_in(&worlds).expect("a folder to unpack in");
        run(Command::new("tar").arg("-xf").arg(archive).arg("-C").arg(unpacked.path())).await;
        // It fails if another test got there first.
        _ = fs::rename(unpacked.path().join(name), &folder);
        assert!(folder.is_dir(), "the archive holds no folder {name}");
    }
    Some(folder)
}
