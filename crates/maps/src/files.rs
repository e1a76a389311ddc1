//! Reading the files that people bring.

use std::{
    ffi::OsStr,
    fs,
    path::{Component, Path, PathBuf},
};

use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
use serde::de::DeserializeOwned;
use unicode_normalization::UnicodeNormalization;

use crate::{Result, WorldError};

/// The limit on definitions, settings and images, in MiB.
pub const ORDINARY_MIB: u64 = 32;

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

pub fn read_toml<T: DeserializeOwned>(path: &Path) -> Result<T> {
    toml::from_str(&read_text(path, ORDINARY_MIB)?)
        .map_err(|cause| WorldError::damaged(path, cause))
}

pub fn read_json<T: DeserializeOwned>(path: &Path) -> Result<T> {
    let text = read_text(path, ORDINARY_MIB)?;
    serde_json::from_str(&text).map_err(|cause| WorldError::damaged(path, cause))
}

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
