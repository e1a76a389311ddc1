//! Text in several languages, such as `name = { en = "Rat", es = "Rata" }`.

use crate::{Result, field::Field};
use pampa_world::Definition;

/// `key` with the English text, or else the first, and `key_<language>` with each other one.
pub fn by_language(key: &str, field: &Field) -> Result<Vec<(String, String)>> {
    if !field.value.is_table() {
        return Ok(vec![(key.into(), field.text())]);
    }
    let main = field.get("en").or(field.parts.first());
    let main = main.ok_or_else(|| field.must_be("text in at least one language"))?;
    let pair = |part: &Field| {
        let suffix = if part.key == main.key { String::new() } else { format!("_{}", part.key) };
        Ok((format!("{key}{}", suffix.to_lowercase()), part.to("text")?))
    };
    field.parts.iter().map(pair).collect()
}

/// The keys that hold the name of `table` in other languages.
pub fn name_keys(table: &Field) -> Vec<String> {
    let names = table.get("name").and_then(|name| by_language("name", name).ok());
    let names = Definition::from_iter(names.unwrap_or_default());
    names.0.into_keys().filter(|key| key != "name").collect()
}
