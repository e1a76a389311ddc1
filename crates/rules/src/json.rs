//! A game's types as JSON, within the limits on their size.

use std::cell::OnceCell;

use bytes::Bytes;
use serde::{Serialize, de::DeserializeOwned};

pub(crate) const PUBLIC_LIMIT: usize = 4 << 10;
pub(crate) const PRIVATE_LIMIT: usize = 64 << 10;

/// Panics over the limit, which costs the hook that is running and nothing else.
pub(crate) fn write(what: &str, value: &impl Serialize, limit: usize) -> Bytes {
    let json = serde_json::to_vec(value).unwrap_or_else(|error| panic!("the {what}: {error}"));
    assert!(json.len() <= limit, "the {what} is {} bytes, over the limit of {limit}", json.len());
    json.into()
}

pub(crate) fn text(what: &str, value: &impl Serialize, limit: usize) -> String {
    String::from_utf8(write(what, value, limit).into()).expect("JSON is UTF-8")
}

/// State that is decoded only if the hook reads it, and encoded only if it may have changed.
pub(crate) struct Lazy<T> {
    value: OnceCell<T>,
    changed: bool,
}

impl<T: DeserializeOwned> Lazy<T> {
    pub fn new() -> Self {
        Self { value: OnceCell::new(), changed: false }
    }

    pub fn get(&self, json: &[u8]) -> &T {
        self.value.get_or_init(|| serde_json::from_slice(json).expect("state reads as written"))
    }

    pub fn get_mut(&mut self, json: &[u8]) -> &mut T {
        self.get(json);
        self.changed = true;
        self.value.get_mut().expect("it was just decoded")
    }

    pub fn changed(&self) -> Option<&T> {
        self.value.get().filter(|_| self.changed)
    }
}
