//! The `--database` flag that nearly every subcommand has, and which of them may create a file.

use std::{
    ffi::OsString,
    path::{Path, PathBuf},
};

use anyhow::{Result, bail};
use pampa_store::Store;
use percent_encoding::{AsciiSet, CONTROLS, percent_decode_str, utf8_percent_encode};

/// More links in a row than this are a loop.
const LINK_LIMIT: usize = 40;

// No `Debug`: the URL may hold a password.
#[derive(Clone, clap::Args)]
pub struct Database {
    /// sqlite://FILE or postgres://...
    #[arg(long = "database", env = "PAMPA_DATABASE", value_name = "URL", hide_env_values = true)]
    pub url: String,
}

impl Database {
    /// For a tool. The database must be there, with this build's schema.
    pub async fn open(&self) -> Result<Store> {
        let store = self.open_any_schema()?;
        store.check_schema().await?;
        Ok(store)
    }

    /// A SQLite file must be there.
    pub fn open_any_schema(&self) -> Result<Store> {
        self.check_exists()?;
        self.open_lazily()
    }

    /// For a server, which waits for a database that is away or not yet made.
    pub fn open_or_wait(&self) -> Result<Store> {
        if let Err(cause) = self.check_exists() {
            tracing::warn!("waiting for a world, as {cause}");
        }
        self.open_lazily()
    }

    /// Connects at first use, and never creates a file.
    pub fn open_lazily(&self) -> Result<Store> {
        Ok(Store::open(&self.url_with_mode("mode=rw"))?)
    }

    /// For a command that creates a world. A SQLite file is made at first use, unless the URL has
    /// a `mode` that forbids it.
    pub fn open_or_create(&self) -> Result<Store> {
        match self.stated_mode() {
            Some(_) => self.open_any_schema(),
            None => Ok(Store::open(&self.url_with_mode("mode=rwc"))?),
        }
    }

    /// Fails if the URL names a SQLite file that is not there.
    pub fn check_exists(&self) -> Result<()> {
        match self.file() {
            // Where it cannot be told, SQLite's own error gives the cause.
            Some(file) if file.try_exists().is_ok_and(|exists| !exists) => bail!(
                "there is no database at {}: check --database, or make one with \
                 `pampa world import` or `pampa world generate`",
                std::path::absolute(&file).unwrap_or(file).display()
            ),
            _ => Ok(()),
        }
    }

    pub fn at(file: &Path) -> Self {
        const IN_A_PATH: &AsciiSet = &CONTROLS.add(b'%').add(b'?');
        Self {
            url: format!("sqlite://{}", utf8_percent_encode(&file.to_string_lossy(), IN_A_PATH)),
        }
    }

    /// The SQLite file, at the end of any symbolic links. It need not exist.
    pub fn file(&self) -> Option<PathBuf> {
        let (base, _) = self.sqlite_parts()?;
        let name = base.strip_prefix("sqlite://").or(base.strip_prefix("sqlite:"))?;
        Some(follow_links(Path::new(&*percent_decode_str(name).decode_utf8_lossy())))
    }

    /// A `mode` in the URL, other than the one that creates the file.
    fn stated_mode(&self) -> Option<&str> {
        let (_, mut parameters) = self.sqlite_parts()?;
        parameters.find(|it| it.starts_with("mode=") && *it != "mode=rwc")
    }

    fn url_with_mode(&self, mode: &str) -> String {
        let Some((base, parameters)) = self.sqlite_parts() else { return self.url.clone() };
        let others = parameters.filter(|it| !it.starts_with("mode="));
        let parameters: Vec<&str> = others.chain([self.stated_mode().unwrap_or(mode)]).collect();
        format!("{base}?{}", parameters.join("&"))
    }

    fn sqlite_parts(&self) -> Option<(&str, impl Iterator<Item = &str>)> {
        let (base, query) = self.url.split_once('?').unwrap_or((&self.url, ""));
        base.starts_with("sqlite:").then(|| (base, query.split('&').filter(|it| !it.is_empty())))
    }
}

/// Unlike `canonicalize`, it also follows a link to a file that is still to be made.
pub fn follow_links(path: &Path) -> PathBuf {
    let next = |path: &PathBuf| Some(path.parent()?.join(path.read_link().ok()?));
    let chain = std::iter::successors(Some(path.to_owned()), next).take(LINK_LIMIT);
    chain.last().expect("it begins with the path")
}

/// A file that goes with a SQLite database, such as `pampa.db-wal`.
pub fn beside(file: &Path, suffix: &str) -> PathBuf {
    OsString::from_iter([file.as_os_str(), suffix.as_ref()]).into()
}
