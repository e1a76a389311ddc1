//! `pampa backup`: puts a sound copy in place of a file, or leaves that file as it was.

use std::{
    fs::{self, File},
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, ensure};
use tempfile::Builder;

use crate::{
    database::{Database, beside, follow_links},
    process,
};

/// The endings of a SQLite database's own files.
const SQLITE_FILES: [&str; 6] = ["", "-wal", "-shm", "-journal", "-turn", "-lock"];

#[derive(clap::Args)]
pub struct BackupArgs {
    /// The file to write: a database for SQLite, and an archive for pg_restore for PostgreSQL
    file: PathBuf,
    #[command(flatten)]
    database: Database,
}

pub async fn run(BackupArgs { file, database }: BackupArgs) -> Result<()> {
    database.check_exists()?;
    // A signal that ended the process would leave the draft behind.
    let stop = process::stop_on_signal()?;
    let written = stop.run_until_cancelled(write(&database, &file)).await;
    let written = written.context("it was interrupted").flatten();
    written.with_context(|| format!("backing up to {}", file.display()))?;
    process::say(&format!("Wrote {}", file.display()));
    Ok(())
}

async fn write(database: &Database, file: &Path) -> Result<()> {
    let file = resolve(file)?;
    let folder = file.parent().expect("it was joined to its folder");
    ensure!(file.is_file() || !file.exists(), "it is not a plain file: name a file to write");
    if let Some(original) = database.file() {
        let original = resolve(&original)?;
        let is_own = SQLITE_FILES.iter().any(|suffix| beside(&original, suffix) == file);
        ensure!(!is_own, "it is a file of the database itself: name another");
    }

    // On the same disk, so that the rename is all or nothing. A folder, as SQLite adds a journal.
    let drafts = Builder::new().prefix(".pampa-backup-").tempdir_in(folder)?;
    // Only its owner can read a temporary file, and the copy holds password hashes.
    let draft = Builder::new().tempfile_in(&drafts)?.into_temp_path();
    pampa_store::back_up(&database.url, &draft).await?;
    File::options().write(true).open(&draft)?.sync_all()?;

    clear_log(&file).await?;
    fs::rename(&draft, &file)?;
    #[cfg(unix)]
    File::open(folder)?.sync_all()?;
    Ok(())
}

/// The one name of a file that need not exist.
fn resolve(file: &Path) -> Result<PathBuf> {
    let file = std::path::absolute(follow_links(file))?;
    let (folder, name) = file.parent().zip(file.file_name()).context("name a file to write")?;
    let found = folder.canonicalize().with_context(|| format!("finding {}", folder.display()))?;
    Ok(found.join(name))
}

/// SQLite would apply an earlier database's log to the new one, and so damage it.
async fn clear_log(file: &Path) -> Result<()> {
    let find_log = || ["-wal", "-journal"].iter().map(|it| beside(file, it)).find(|it| it.exists());
    let Some(log) = find_log() else { return Ok(()) };
    let retired = pampa_store::retire_sqlite_log(file).await;
    ensure!(
        retired.is_ok() && find_log().is_none(),
        "{} belongs to a database that is in use or gone: name another file",
        log.display()
    );
    Ok(())
}
