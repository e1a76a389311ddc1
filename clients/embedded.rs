//! The browser client's files, for a gateway to serve. It depends on no other Pampa crate.
//!
//! ```
//! assert!(pampa_web::page("index.html").is_some());
//! assert!(pampa_web::library("pampa/client.js").is_some());
//! ```

use rust_embed::Embed;
pub use rust_embed::EmbeddedFile;

/// Its `pampa` is a link to the library, which a checkout on Windows does not have.
#[derive(Embed)]
#[folder = "web/static"]
#[exclude = "pampa"]
#[exclude = "pampa/*"]
struct Page;

#[derive(Embed)]
#[folder = "typescript/src"]
#[prefix = "pampa/"]
struct Library;

/// A file of the page that plays the game that ships.
pub fn page(path: &str) -> Option<EmbeddedFile> {
    Page::get(path)
}

/// A file of the TypeScript package, under `pampa/`.
pub fn library(path: &str) -> Option<EmbeddedFile> {
    Library::get(path)
}
