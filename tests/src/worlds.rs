//! Real worlds, which belong to their authors and so are kept outside the repository.

use std::{
    path::{Path, PathBuf},
    process::Command,
};

use crate::{machine::kept, repository, run, skip};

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
    let unpack = async |place: &Path| {
        let parent = place.parent().expect("a folder to unpack in");
        run(Command::new("tar").arg("-xf").arg(archive).arg("-C").arg(parent)).await;
    };
    Some(kept(name, unpack).await)
}
