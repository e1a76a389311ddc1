//! The files of a game's folder, as of one moment.

use std::{
    collections::BTreeMap,
    fs, io,
    path::{Path, PathBuf},
    time::SystemTime,
};

use pampa_store::Files;
use pampa_world::digest;
use walkdir::{DirEntry, WalkDir};

use crate::Error;

const SETTINGS: &str = "game.toml";
const CODE: [&str; 2] = ["scripts/", "tests/"];
/// All else in the folder is left out of a release.
const PARTS: [&str; 5] = [SETTINGS, "maps", "definitions", "scripts", "tests"];
const MOST_FILES: usize = 50_000;
const FOLDER_MIB: u64 = 512;
const SCRIPT_MIB: u64 = 1;

/// What a release holds.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Folder {
    pub(crate) files: Files,
}

/// Differs whenever a file of the folder has been saved, added or removed.
#[derive(Debug, Default, PartialEq, Eq)]
pub struct Stamp(BTreeMap<String, Found>);

#[derive(Debug, PartialEq, Eq)]
struct Found {
    path: PathBuf,
    bytes: u64,
    modified: Option<SystemTime>,
}

impl Stamp {
    /// It fails for a file or a folder that is over its limit, and reads none.
    pub fn of(root: &Path) -> Result<Self, Error> {
        let whole = root.canonicalize().map_err(Error::io(root))?;
        let (mut all, mut bytes) = (BTreeMap::new(), 0);
        for entry in
            WalkDir::new(root).min_depth(1).follow_links(true).into_iter().filter_entry(is_meant)
        {
            let entry = match entry {
                Ok(entry) if entry.file_type().is_file() => entry,
                Err(error) if !error.path().is_some_and(is_hidden) => {
                    return Err(Error::io(error.path().unwrap_or(root).to_owned())(error.into()));
                }
                _ => continue,
            };
            let (name, path) = (name_in(root, entry.path()), entry.into_path());
            let (metadata, mistake) =
                (fs::metadata(&path).map_err(Error::io(&path))?, |cause: &str| {
                    Err(Error::Mistake(format!("{name}: {cause}")))
                });
            bytes += metadata.len();
            match (
                is_code(&name),
                name.rsplit('.').next().unwrap_or_default().to_lowercase().as_str(),
            ) {
                (true, "lua") => return mistake("a script's name must end in .luau"),
                (true, "luau") if metadata.len() > SCRIPT_MIB << 20 => {
                    return mistake(&format!("a script can have {SCRIPT_MIB} MiB at most"));
                }
                (true, "luau") | (false, _) => {}
                (true, _) => continue,
            }
            if !path.canonicalize().map_err(Error::io(&path))?.starts_with(&whole) {
                return mistake("a link leads out of the game's folder: copy the file in");
            }
            if all.len() == MOST_FILES || bytes > FOLDER_MIB << 20 {
                return mistake(&format!(
                    "a game can have {MOST_FILES} files and {FOLDER_MIB} MiB at most"
                ));
            }
            all.insert(
                name,
                Found { path, bytes: metadata.len(), modified: metadata.modified().ok() },
            );
        }
        match all.contains_key(SETTINGS) {
            true => Ok(Self(all)),
            false => Err(Error::Mistake(format!(
                "{} has no {SETTINGS}: make a game with `pampa new`",
                root.display()
            ))),
        }
    }
}

impl Folder {
    pub fn read(root: &Path) -> Result<Self, Error> {
        let read = |(name, Found { path, .. }): (String, Found)| {
            let body = fs::read(&path).map_err(Error::io(path))?;
            let body = if is_code(&name) {
                pampa_maps::decode(&body).replace("\r\n", "\n").replace('\r', "\n").into()
            } else {
                body
            };
            Ok((name, body))
        };
        Ok(Self { files: Stamp::of(root)?.0.into_iter().map(read).collect::<Result<_, Error>>()? })
    }

    /// Of a template or a stored release.
    pub fn of(mut files: Files) -> Self {
        files.retain(|path, _| PARTS.contains(&path.split('/').next().unwrap_or_default()));
        Self { files }
    }

    /// Writes any files into a folder that is empty, or does not exist yet.
    pub fn write(root: &Path, files: &Files) -> Result<(), Error> {
        if fs::read_dir(root)
            .is_ok_and(|mut all| all.any(|it| it.is_ok_and(|it| !is_hidden(&it.path()))))
        {
            return Err(Error::io(root)(io::Error::other("it is not empty: name a new folder")));
        }
        for (path, body) in files
            .iter()
            .map(|(name, body)| (root.join(name), body))
            .filter(|(path, _)| !path.exists())
        {
            let folder = path.parent().unwrap_or(root);
            fs::create_dir_all(folder)
                .and_then(|()| fs::write(&path, body))
                .map_err(Error::io(&path))?;
        }
        Ok(())
    }

    /// The text of each file in `scripts/` or `tests/`.
    pub(crate) fn code(&self, part: &str) -> BTreeMap<String, String> {
        let within = self.files.iter().filter(|(path, _)| path.starts_with(part));
        within.map(|(path, body)| (path.clone(), String::from_utf8_lossy(body).into())).collect()
    }

    /// The paths of the files that differ from those with these digests, or that only one side has.
    pub(crate) fn changes<'a>(&'a self, digests: &'a BTreeMap<String, String>) -> Vec<&'a str> {
        let changed = self
            .files
            .iter()
            .filter(|(path, body)| digests.get(*path) != Some(&digest(body)))
            .map(|it| it.0);
        changed
            .chain(digests.keys().filter(|path| !self.files.contains_key(*path)))
            .map(String::as_str)
            .collect()
    }
}

/// Whether it is a script or a test. Every other file goes into the world.
pub(crate) fn is_code(path: &str) -> bool {
    CODE.iter().any(|part| path.starts_with(part))
}

fn is_meant(entry: &DirEntry) -> bool {
    let name = entry.file_name().to_string_lossy().to_lowercase();
    !is_hidden(entry.path()) && (entry.depth() > 1 || PARTS.contains(&name.as_str()))
}

/// Or an editor's backup.
fn is_hidden(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    name.starts_with(['.', '#']) || name.ends_with('~')
}

/// With `/` on every system, and the first part in lower case.
fn name_in(root: &Path, path: &Path) -> String {
    let mut parts = Vec::from_iter(
        path.strip_prefix(root)
            .unwrap_or(path)
            .iter()
            .map(|part| part.to_string_lossy().into_owned()),
    );
    parts[0].make_ascii_lowercase();
    parts.join("/")
}
