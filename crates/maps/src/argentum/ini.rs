//! Argentum's text files, which follow no INI dialect closely enough for a strict reader.

use std::{
    collections::{BTreeMap, BTreeSet},
    path::Path,
};

use crate::{
    Result, WorldError,
    files::{self, ORDINARY_MIB},
    findings::Findings,
};
use pampa_world::{Definition, Topic};

/// The sections of a file, in order. Of two sections or keys with one name, the first is kept.
pub fn read(path: &Path, findings: &mut Findings) -> Result<Vec<(String, Definition)>> {
    let text = files::read_text(path, ORDINARY_MIB)?;
    let mut sections: Vec<(String, Definition)> = Vec::new();
    let mut seen = BTreeSet::new();
    let mut repeated = false;
    for line in text.split(['\n', '\r']).map(str::trim) {
        if let Some((name, _)) = line.strip_prefix('[').and_then(|rest| rest.split_once(']')) {
            repeated = !seen.insert(name.trim().to_lowercase());
            if !repeated {
                sections.push((name.trim().into(), Definition::default()));
            }
        } else if let Some((key, value)) = line.split_once('=')
            && key.starts_with(char::is_alphanumeric)
            && let Some((_, section)) = sections.last_mut().filter(|_| !repeated)
        {
            let value = value.replace(char::is_control, " ");
            // Windows takes off a pair of quotes.
            let quoted = value.trim().strip_prefix('"').and_then(|rest| rest.strip_suffix('"'));
            let value = quoted.filter(|it| !it.contains('"')).unwrap_or(value.trim()).into();
            section.0.entry(key.trim().to_lowercase()).or_insert(value);
        }
    }
    if sections.is_empty() && text.contains('\0') {
        return Err(WorldError::damaged(path, "it is not text"));
    }
    if sections.is_empty() {
        findings.general(Topic::Missing, format!("{} has no sections", path.display()));
    }
    Ok(sections)
}

/// The sections that are called `prefix` and a number.
pub fn read_numbered(
    path: &Path,
    prefix: &str,
    findings: &mut Findings,
) -> Result<BTreeMap<u32, Definition>> {
    let mut numbered = BTreeMap::new();
    for (name, section) in read(path, findings)? {
        if let Some(Ok(number)) = name.to_lowercase().strip_prefix(prefix).map(|n| n.trim().parse())
        {
            numbered.entry(number).or_insert(section);
        }
    }
    Ok(numbered)
}

/// One section of a file that a world can do without. `name` is in lower case.
pub fn read_section(path: &Path, name: &str) -> Option<Definition> {
    let sections = read(path, &mut Findings::default()).ok()?;
    sections.into_iter().find(|section| section.0.to_lowercase() == name).map(|section| section.1)
}
