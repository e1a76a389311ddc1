//! The folder being written.

use std::{
    fmt::Display,
    fs,
    path::{Path, PathBuf},
};

use image::{DynamicImage, ImageFormat};
use serde::Serialize;
use serde_json::{Value, json};

use crate::{Result, WorldError, files};

pub struct Output<'a>(pub &'a Path);

impl Output<'_> {
    pub fn write(&self, file: &str, content: impl AsRef<[u8]>) -> Result<()> {
        let path = self.prepare(file)?;
        fs::write(&path, content).map_err(WorldError::io(&path))
    }

    /// As `quick-xml` has it, a key with `@` is an attribute, and a list is a repeated element.
    pub fn xml(&self, file: &str, root: &str, content: impl Serialize) -> Result<()> {
        let mut text = String::from("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n");
        let mut xml = quick_xml::se::Serializer::with_root(&mut text, Some(root)).expect("a name");
        xml.indent(' ', 1);
        content.serialize(xml).map_err(|cause| WorldError::unusable(&self.0.join(file), cause))?;
        self.write(file, text + "\n")
    }

    pub fn image(&self, file: &str, image: DynamicImage) -> Result<()> {
        let path = self.prepare(file)?;
        image.save_with_format(&path, ImageFormat::Png).map_err(|e| WorldError::unusable(&path, e))
    }

    fn prepare(&self, file: &str) -> Result<PathBuf> {
        let path = self.0.join(file);
        fs::create_dir_all(files::folder_of(&path)).map_err(WorldError::io(&path))?;
        Ok(path)
    }
}

/// A `properties` element, or none if there are no pairs.
pub fn properties(pairs: impl IntoIterator<Item = (impl Display, impl Display)>) -> Value {
    let pairs = pairs.into_iter().map(|(name, value)| (name.to_string(), value.to_string()));
    let all = Vec::from_iter(pairs.map(|(name, value)| json!({"@name": name, "@value": value})));
    if all.is_empty() { json!([]) } else { json!({"property": all}) }
}
