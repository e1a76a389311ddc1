//! All that a game's scripts can call and attach to. It is the one source of the type definitions.

use mlua::{Lua, MultiValue, Value};
use pampa_rules::{Ctx, Game};

use crate::{
    binding::Signature,
    error::Stop,
    handlers::{Handler, Inputs, Point},
    value::Typed,
};

pub(crate) type Reader<G> = fn(&Ctx<G>, &Lua, MultiValue) -> Result<Value, Stop>;
pub(crate) type Actor<G> = fn(&mut Ctx<G>, &Lua, MultiValue) -> Result<Value, Stop>;

/// The methods of `ctx`, and the handlers. Add methods with [`bind!`](crate::bind).
pub struct Api<G: Game> {
    pub(crate) methods: Vec<(Signature, Method<G>)>,
    pub(crate) handlers: Vec<(Signature, Point)>,
    types: String,
}

pub(crate) enum Method<G: Game> {
    Reads(Reader<G>),
    Acts(Actor<G>),
}

impl<G: Game> Api<G> {
    pub(crate) fn new() -> Self {
        Self { methods: Vec::new(), handlers: Vec::new(), types: String::new() }
    }

    /// Adds a method that changes nothing.
    pub fn reader(&mut self, signature: Signature, method: Reader<G>) {
        self.methods.push((signature, Method::Reads(method)));
    }

    /// Adds a method that may change something.
    pub fn actor(&mut self, signature: Signature, method: Actor<G>) {
        self.methods.push((signature, Method::Acts(method)));
    }

    pub fn handler<A: Inputs, R: Typed>(&mut self, handler: &Handler<A, R>) {
        self.handlers.push((handler.signature(), handler.point));
    }

    /// Adds Luau's declarations of types that methods and handlers name.
    pub fn declare(&mut self, types: &str) {
        self.types += types;
    }

    pub(crate) fn declarations(&self) -> String {
        let methods = Signature::table(self.methods.iter().map(|it| &it.0), Some("Ctx"));
        let tables = ["on", "formula"].map(|table| {
            let handlers = self.handlers.iter().filter(|(_, point)| point.table == table);
            format!("\ndeclare {table}: {}", Signature::table(handlers.map(|it| &it.0), None))
        });
        format!(
            "{}\n--- The entity that a hook runs for, and the world round it.\nexport type Ctx = {methods}{}",
            self.types,
            tables.concat()
        )
    }
}
