//! TypeScript's types for a game's commands, events and state.

use std::{collections::BTreeMap, fmt};

use ts_rs::{Config, TS, TypeVisitor};

/// The text of a `.d.ts` file with some types, and all those that they use.
///
/// ```
/// use pampa_rules::{Declarations, EntityId};
///
/// #[derive(serde::Deserialize, ts_rs::TS)]
/// #[serde(tag = "type", rename_all = "snake_case")]
/// enum Command {
///     Wave { at: EntityId },
/// }
///
/// let file = Declarations::default().with::<Command>().to_string();
/// assert!(file.contains(r#"export type Command = { "type": "wave", at: EntityId, };"#));
/// assert!(file.contains("export type EntityId = number;"));
/// ```
#[derive(Default)]
pub struct Declarations(BTreeMap<String, String>);

impl Declarations {
    #[must_use]
    pub fn with<T: TS + 'static>(mut self) -> Self {
        self.visit::<T>();
        self
    }
}

impl TypeVisitor for Declarations {
    fn visit<T: TS + 'static + ?Sized>(&mut self) {
        // `JSON.parse` makes no `bigint`.
        let config = Config::new().with_large_int("number");
        // Only a type with a name of its own has a path.
        if T::output_path().is_some() && !self.0.contains_key(&T::ident(&config)) {
            let text = format!("{}export {}", T::docs().unwrap_or_default(), T::decl(&config));
            self.0.insert(T::ident(&config), text);
            T::visit_dependencies(self);
        }
    }
}

impl fmt::Display for Declarations {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        writeln!(f, "// Made from the game's Rust types. Do not edit it.")?;
        for text in self.0.values() {
            writeln!(
                f,
                "\n{}",
                text.replace(" | { \"type\"", "\n  | { \"type\"").replace(" \n", "\n")
            )?;
        }
        Ok(())
    }
}
