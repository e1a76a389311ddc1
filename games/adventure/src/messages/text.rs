//! Sentences for players, where a code will not do.

use std::collections::BTreeMap;

use pampa_rules::Definition;
use serde::{Deserialize, Serialize};
use ts_rs::TS;

/// A client shows its own language, else `en`, else any.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(untagged)]
pub enum Text {
    Plain(String),
    ByLanguage(BTreeMap<String, String>),
}

impl Text {
    pub fn new(english: &str, spanish: &str) -> Self {
        Self::ByLanguage([("en".into(), english.into()), ("es".into(), spanish.into())].into())
    }

    /// A definition's `key`, with its translations such as `key_es`. None if it has neither.
    pub fn of(definition: &Definition, key: &str) -> Option<Self> {
        let translation = |(name, text): (&String, &String)| {
            Some((name.strip_prefix(key)?.strip_prefix('_')?.to_owned(), text.clone()))
        };
        let mut languages = BTreeMap::from_iter(definition.0.iter().filter_map(translation));
        let plain = definition.0.get(key).filter(|text| !text.is_empty()).cloned();
        if languages.is_empty() {
            return plain.map(Self::Plain);
        }
        if let Some(plain) = plain {
            languages.entry("en".into()).or_insert(plain);
        }
        Some(Self::ByLanguage(languages))
    }
}
