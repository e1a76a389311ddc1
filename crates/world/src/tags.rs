//! The tags that say who can see an entity.

use std::{collections::BTreeSet, sync::Arc};

/// A set of names. An empty one costs nothing, and cloning copies no text.
///
/// ```
/// # use pampa_world::Tags;
/// let (staff, nothing) = (Tags::from_iter(["staff"]), Tags::default());
/// assert!(staff.sees(&staff) && staff.sees(&nothing) && !nothing.sees(&staff));
/// ```
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Tags(Option<Arc<BTreeSet<String>>>);

impl Tags {
    pub fn is_empty(&self) -> bool {
        self.0.is_none()
    }

    pub fn contains(&self, tag: &str) -> bool {
        self.0.as_ref().is_some_and(|tags| tags.contains(tag))
    }

    /// In order.
    pub fn iter(&self) -> impl Iterator<Item = &str> {
        self.0.iter().flat_map(|tags| tags.iter().map(String::as_str))
    }

    pub fn to_vec(&self) -> Vec<String> {
        self.iter().map(Into::into).collect()
    }

    /// Whether one who holds these tags sees an entity that is seen by those.
    pub fn sees(&self, seen_by: &Tags) -> bool {
        seen_by.is_empty() || seen_by.iter().any(|tag| self.contains(tag))
    }
}

impl<T: Into<String>> FromIterator<T> for Tags {
    fn from_iter<I: IntoIterator<Item = T>>(tags: I) -> Self {
        let mut tags = tags.into_iter().map(Into::into).peekable();
        Self(tags.peek().is_some().then(|| Arc::new(tags.collect())))
    }
}
