//! The functions that scripts attach, such as `on.enter` and `formula.damage`.

use std::marker::PhantomData;

use mlua::{Error, Function, Lua, MultiValue, Result, Value};
use rustc_hash::FxHashMap;

use crate::{
    binding::Signature,
    value::{Typed, Write},
};

/// A place at which scripts can attach functions. They get `ctx` and the arguments `A`, and return `R`.
///
/// ```
/// # use pampa_scripts::{Handler, Subject};
/// const TAMED: Handler<(u32,), ()> =
///     Handler::on("tamed", Subject::Creature, &["level"], &["A character has tamed it."]);
/// ```
pub struct Handler<A, R> {
    pub(crate) point: Point,
    types: PhantomData<fn(A) -> R>,
}

/// A handler without its types.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Point {
    /// `on` or `formula`.
    pub table: &'static str,
    pub name: &'static str,
    pub subject: Subject,
    /// Whether a subject can have only one function.
    pub is_single: bool,
    parameters: &'static [&'static str],
    doc: &'static [&'static str],
}

/// What a script names before its function, to say what that is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Subject {
    None,
    Creature,
    Item,
    Spell,
    Number,
    /// The name of a zone, in any letter case.
    Zone,
    Word,
}

/// One subject: `()`, a number or a word.
#[derive(Clone, Copy, Debug)]
pub enum Key<'a> {
    Number(u32),
    Word(&'a str),
}

/// What a handler's functions get after `ctx`: a tuple.
pub trait Inputs {
    fn types() -> Vec<String>;
    fn write(self, lua: &Lua) -> Result<MultiValue>;
}

/// All that the scripts have attached, by the handler's table and name.
#[derive(Debug, Default)]
pub(crate) struct Attached(FxHashMap<(&'static str, &'static str), BySubject>);

#[derive(Debug, Default)]
struct BySubject {
    numbers: FxHashMap<u32, Vec<Function>>,
    words: FxHashMap<String, Vec<Function>>,
}

impl<A: Inputs, R: Typed> Handler<A, R> {
    /// `on.NAME`. Its functions run in the order in which they were attached.
    pub const fn on(
        name: &'static str,
        subject: Subject,
        parameters: &'static [&'static str],
        doc: &'static [&'static str],
    ) -> Self {
        Self {
            point: Point { table: "on", name, subject, is_single: false, parameters, doc },
            types: PhantomData,
        }
    }

    /// `formula.NAME`, which replaces one of the game's.
    pub const fn formula(
        name: &'static str,
        parameters: &'static [&'static str],
        doc: &'static [&'static str],
    ) -> Self {
        let mut formula = Self::on(name, Subject::None, parameters, doc).single();
        formula.point.table = "formula";
        formula
    }

    /// The same, where a second function for one subject is an error.
    pub const fn single(mut self) -> Self {
        self.point.is_single = true;
        self
    }

    pub(crate) fn signature(&self) -> Signature {
        let Point { name, subject, parameters, doc, .. } = self.point;
        let inputs =
            parameters.iter().zip(A::types()).map(|(name, kind)| format!(", {name}: {kind}"));
        // Or Luau would want a `return nil` at the end of each function.
        let result = R::luau().strip_suffix('?').map_or(R::luau(), |kind| format!("...{kind}?"));
        let function = format!("handler: (ctx: Ctx{}) -> {result}", String::from_iter(inputs));
        let subject = match subject {
            Subject::None => None,
            Subject::Zone | Subject::Word => Some("name: string".into()),
            other => Some(format!("{other:?}: number").to_lowercase()),
        };
        Signature {
            name,
            doc,
            parameters: subject.into_iter().chain([function]).collect(),
            result: "()".into(),
        }
    }
}

impl Attached {
    pub fn add(&mut self, point: &Point, key: Key, function: Function) -> Result<()> {
        let all = self.0.entry((point.table, point.name)).or_default();
        let functions = match key {
            Key::Number(number) => all.numbers.entry(number).or_default(),
            Key::Word(word) => all.words.entry(word.into()).or_default(),
        };
        if let Some(first) = functions.first().filter(|_| point.is_single).map(Function::info) {
            let (file, line) =
                (first.short_src.unwrap_or_default(), first.line_defined.unwrap_or(1));
            return Err(Error::runtime(format!(
                "there can be only one such {}.{} (there is one already, at line {line} of {file})",
                point.table, point.name
            )));
        }
        functions.push(function);
        Ok(())
    }

    pub fn get(&self, point: &Point, key: Key) -> &[Function] {
        let functions = self.0.get(&(point.table, point.name)).and_then(|all| match key {
            Key::Number(number) => all.numbers.get(&number),
            Key::Word(word) => all.words.get(word),
        });
        functions.map_or(&[], Vec::as_slice)
    }

    pub fn functions(&self) -> impl Iterator<Item = &Function> {
        self.0.values().flat_map(|all| all.numbers.values().chain(all.words.values())).flatten()
    }

    /// Whether `on.NAME` has a function for the word.
    pub fn has_word(&self, name: &str, word: &str) -> bool {
        self.0.iter().any(|(key, all)| *key == ("on", name) && all.words.contains_key(word))
    }

    /// The words for which a handler has functions, in order.
    pub fn words(&self, point: &Point) -> Vec<String> {
        let mut words = Vec::from_iter(
            self.0
                .get(&(point.table, point.name))
                .into_iter()
                .flat_map(|all| all.words.keys().cloned()),
        );
        words.sort();
        words
    }
}

impl From<()> for Key<'_> {
    fn from((): ()) -> Self {
        Self::Number(0)
    }
}

impl From<u32> for Key<'_> {
    fn from(number: u32) -> Self {
        Self::Number(number)
    }
}

impl<'a> From<&'a str> for Key<'a> {
    fn from(word: &'a str) -> Self {
        Self::Word(word)
    }
}

macro_rules! inputs {
    ($(($($type:ident $index:tt),*))*) => {$(
        impl<$($type: Write),*> Inputs for ($($type,)*) {
            fn types() -> Vec<String> {
                vec![$($type::luau()),*]
            }

            fn write(self, _lua: &Lua) -> Result<MultiValue> {
                let values: Vec<Value> = vec![$(self.$index.write(_lua)?),*];
                Ok(MultiValue::from_vec(values))
            }
        }
    )*};
}

inputs! { () (A 0) (A 0, B 1) (A 0, B 1, C 2) }
