//! The game's folders that are built in.

use pampa_rules::Template;
use rust_embed::Embed;

#[derive(Embed)]
#[folder = "content"]
struct Content;

#[derive(Embed)]
#[folder = "valley"]
struct Valley;

/// The valley gets these from the full game: the libraries, and an editor's settings.
const SHARED: [&str; 3] = ["scripts/lib/", "tests/lib/", "."];

pub fn all() -> Vec<Template> {
    let shared =
        files::<Content>().filter(|(path, _)| SHARED.iter().any(|prefix| path.starts_with(prefix)));
    vec![
        Template {
            name: "valley",
            files: shared.chain(files::<Valley>()).collect(),
            is_default_game: false,
        },
        Template { name: "adventure", files: files::<Content>().collect(), is_default_game: true },
    ]
}

fn files<Folder: Embed>() -> impl Iterator<Item = (String, Vec<u8>)> {
    Folder::iter().filter_map(|path| Some((path.to_string(), Folder::get(&path)?.data.into())))
}
