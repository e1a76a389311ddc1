//! Elements of the files that Tiled opens.

use std::fmt::{self, Display};

/// An element, written on lines of its own.
pub struct Element {
    name: &'static str,
    attributes: String,
    content: String,
}

impl Element {
    pub fn new(name: &'static str) -> Self {
        Self { name, attributes: String::new(), content: String::new() }
    }

    pub fn with(mut self, key: &str, value: impl Display) -> Self {
        // A parser turns the white space in an attribute into spaces, unless it is escaped.
        let escaped = quick_xml::escape::escape(value.to_string()).into_owned();
        let escaped = escaped.replace('\n', "&#10;").replace('\r', "&#13;").replace('\t', "&#9;");
        self.attributes += &format!(" {key}=\"{escaped}\"");
        self
    }

    pub fn sized(self, width: impl Display, height: impl Display) -> Self {
        self.with("width", width).with("height", height)
    }

    /// Appends elements, or text that needs no escaping.
    pub fn holding(mut self, content: impl IntoIterator<Item = impl Display>) -> Self {
        self.content.extend(content.into_iter().map(|part| part.to_string()));
        self
    }

    pub fn properties<K: Display, V: Display>(
        self,
        pairs: impl IntoIterator<Item = (K, V)>,
    ) -> Self {
        let property =
            |(key, value)| Element::new("property").with("name", key).with("value", value);
        let all = Element::new("properties").holding(pairs.into_iter().map(property));
        self.holding(Some(all).filter(|all| !all.content.is_empty()))
    }

    pub fn document(self) -> String {
        format!("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n{self}")
    }
}

impl Display for Element {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { name, attributes, content } = self;
        if content.is_empty() {
            return writeln!(f, "<{name}{attributes}/>");
        }
        writeln!(f, "<{name}{attributes}>\n{content}</{name}>")
    }
}
