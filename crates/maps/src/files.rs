//! Reading the files that people bring.

use std::{
    ffi::OsStr,
    fs,
    path::{Component, Path, PathBuf},
};

use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
use serde::de::DeserializeOwned;
use unicode_normalization::UnicodeNormalization;
use walkdir::WalkDir;

use crate::{Result, WorldError, words::words};

/// The limit on definitions, settings and images, in MiB.
pub const ORDINARY_MIB: u64 = 32;

/// How deep in a folder maps are looked for.
pub const DEEPEST: usize = 8;

pub fn read(path: &Path, limit_mib: u64) -> Result<Vec<u8>> {
    let metadata = fs::metadata(path).map_err(WorldError::io(path))?;
    if !metadata.is_file() {
        return Err(WorldError::unusable(path, "it is not a file"));
    }
    if metadata.len() > limit_mib << 20 {
        let cause = format!("it has {} bytes, and the limit is {limit_mib} MiB", metadata.len());
        return Err(WorldError::too_large(path, cause));
    }
    fs::read(path).map_err(WorldError::io(path))
}

pub fn read_text(path: &Path, limit_mib: u64) -> Result<String> {
    Ok(decode(&read(path, limit_mib)?))
}

pub fn parse_toml<T: DeserializeOwned>(path: &Path, text: &str) -> Result<T> {
    toml::from_str(text).map_err(|cause: toml::de::Error| {
        let line = line_at(text, cause.span().map_or(0, |span| span.start));
        WorldError::at_line(path, line, cause.message())
    })
}

/// The number of the line that holds the byte at `offset`.
pub fn line_at(text: &str, offset: usize) -> usize {
    1 + text.bytes().take(offset).filter(|&byte| byte == b'\n').count()
}

pub fn read_json<T: DeserializeOwned>(path: &Path) -> Result<T> {
    let text = read_text(path, ORDINARY_MIB)?;
    serde_json::from_str(&text).map_err(|cause| WorldError::damaged(path, cause))
}

/// The text of a file in UTF-8, UTF-16 with a byte order mark, or an older encoding.
///
/// Accents come out composed, so that a name typed on one system matches the same from another.
pub fn decode(bytes: &[u8]) -> String {
    let mut detector = EncodingDetector::new(Iso2022JpDetection::Deny);
    detector.feed(bytes, true);
    // Argentum's files are in Spanish, which settles a name too short to tell by.
    detector.guess(Some(b"ar"), Utf8Detection::Allow).decode(bytes).0.nfc().collect()
}

/// The file that Windows would open for `path`, or `path` if there is none.
pub fn resolve(path: &Path) -> PathBuf {
    if path.exists() {
        return path.into();
    }
    let mut found = PathBuf::new();
    for part in Path::new(&path.to_string_lossy().replace('\\', "/")).components() {
        let exact = found.join(part);
        let Component::Normal(name) = part else {
            found = exact;
            continue;
        };
        let folded = |name: &OsStr| name.to_string_lossy().to_lowercase().nfc().collect::<String>();
        let entries = fs::read_dir(Path::new(".").join(&found)).into_iter().flatten().flatten();
        let names = entries.map(|entry| entry.file_name());
        match names.filter(|other| folded(other) == folded(name)).min() {
            _ if exact.exists() => found = exact,
            Some(name) => found.push(name),
            None => return path.into(),
        }
    }
    found
}

/// The file called `name` in `folder`, in any letter case.
pub fn find(folder: &Path, name: &str) -> Option<PathBuf> {
    Some(resolve(&folder.join(name))).filter(|path| path.is_file())
}

/// The files under `root` in path order, without those that [`is_litter`].
pub fn walk(root: &Path, deepest: usize) -> Result<Vec<PathBuf>> {
    let walk = WalkDir::new(root).max_depth(deepest).follow_links(true).sort_by_file_name();
    let shown = |entry: &walkdir::DirEntry| {
        entry.depth() == 0 || !is_litter(entry.file_name()) && entry.file_name() != "node_modules"
    };
    let mut files = Vec::new();
    for entry in walk.into_iter().filter_entry(shown) {
        match entry {
            Ok(entry) if entry.file_type().is_dir() => {}
            Ok(entry) => files.push(entry.into_path()),
            // A broken link or a locked folder matters only if it is the root, or if it is read.
            Err(error) if error.depth() == 0 => return Err(WorldError::io(root)(error.into())),
            Err(error) => files.extend(error.path().map(Path::to_owned)),
        }
    }
    Ok(files)
}

/// Whether `name` is that of a hidden file or of an editor's backup.
pub fn is_litter(name: &OsStr) -> bool {
    let name = name.to_string_lossy();
    name.starts_with('.') || name.starts_with("~$") || name.ends_with('~')
}

/// Whether a folder on the way from `root` to `folder` is called as people call their old copies.
pub fn is_backup(root: &Path, folder: &Path) -> bool {
    let below = folder.strip_prefix(root).unwrap_or(Path::new("")).to_string_lossy();
    let is_old = |word: &String| ["bak", "copia", "old", "viejo", "viejos"].contains(&&**word);
    ["backup", "respaldo", "worldsave"].iter().any(|part| below.to_lowercase().contains(part))
        || words(&below).iter().any(is_old)
}

/// How many of their first parts two paths share.
pub fn shared_parts(one: &Path, other: &Path) -> usize {
    one.iter().zip(other).take_while(|(a, b)| a == b).count()
}

/// In lower case.
pub fn name(file: &Path) -> String {
    file.file_name().unwrap_or_default().to_string_lossy().to_lowercase()
}

pub fn folder_of(file: &Path) -> &Path {
    file.parent().unwrap_or(Path::new(""))
}

pub fn stem(file: &Path) -> String {
    file.file_stem().unwrap_or_default().to_string_lossy().nfc().collect()
}

/// In lower case.
pub fn extension(file: &Path) -> String {
    file.extension().unwrap_or_default().to_string_lossy().to_lowercase()
}
