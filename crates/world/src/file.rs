//! One of the files that clients download.

use std::io::{self, Read, Write};

use bytes::Bytes;
use flate2::{Compression, read::GzDecoder, write::GzEncoder};
use pampa_proto::region::RegionFile;
use prost::Message;
use serde::Serialize;
use sha2::{Digest, Sha256};

use crate::Definitions;

pub(crate) const MANIFEST: &str = "manifest.json";
/// A gzip stream ends with its content's CRC-32 and length.
const GZIP_TRAILER: usize = 8;

/// A file for `/world/`. A stored one must pass [`crate::PublicKeys::filter`] before it is served.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct WorldFile {
    pub path: String,
    pub content_type: String,
    /// The `Content-Encoding` that `body` is in.
    pub encoding: Option<String>,
    /// Whether the path will never have another body.
    pub immutable: bool,
    pub body: Bytes,
}

impl WorldFile {
    /// The body with its encoding undone.
    pub fn content(&self) -> io::Result<Bytes> {
        if self.encoding.is_none() {
            return Ok(self.body.clone());
        }
        let mut content = Vec::new();
        GzDecoder::new(&self.body[..]).read_to_end(&mut content)?;
        Ok(content.into())
    }

    /// Tells this body from any other that its path has had, for HTTP's `ETag`.
    pub fn tag(&self) -> String {
        match self.encoding {
            Some(_) => hex::encode(&self.body[self.body.len().saturating_sub(GZIP_TRAILER)..]),
            // An image is served as it was stored, under the digest of its content.
            None => self.path.clone(),
        }
    }

    pub(crate) fn manifest(manifest: &serde_json::Value) -> Self {
        Self { path: MANIFEST.into(), immutable: false, ..Self::json("manifest", manifest) }
    }

    pub(crate) fn definitions(definitions: &Definitions) -> Self {
        Self::json("definitions", definitions)
    }

    pub(crate) fn region(region: &RegionFile) -> Self {
        Self::compressed("regions", "pb", "application/x-protobuf", &region.encode_to_vec())
    }

    pub(crate) fn json(folder: &str, value: &impl Serialize) -> Self {
        Self::compressed(folder, "json", "application/json", to_json(value).as_bytes())
    }

    fn compressed(folder: &str, extension: &str, content_type: &str, content: &[u8]) -> Self {
        let mut encoder = GzEncoder::new(Vec::new(), Compression::new(3));
        let body = encoder.write_all(content).and_then(|()| encoder.finish());
        Self {
            path: format!("{folder}/{}.{extension}", digest(content)),
            content_type: content_type.into(),
            encoding: Some("gzip".into()),
            immutable: true,
            body: body.expect("writing to memory cannot fail").into(),
        }
    }

    pub(crate) fn image(path: String, body: Bytes) -> Self {
        let content_type = mime_guess::from_path(&path).first_or_octet_stream().to_string();
        Self { path, content_type, encoding: None, immutable: true, body }
    }
}

pub(crate) fn to_json(value: &impl Serialize) -> String {
    serde_json::to_string(value).expect("every key is text or a number")
}

/// A name for some content.
pub fn digest(content: &[u8]) -> String {
    hex::encode(&Sha256::digest(content)[..12])
}
