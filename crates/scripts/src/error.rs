//! Why a script stopped, and where.

use mlua::{Error, Function};
use pampa_rules::Refusal;

const STATE_ADVICE: &str = "keep what changes in ctx:state(), or in a record. \
                            The next hook may run on another shard";
const CALLERS_SHOWN: usize = 3;
const TEXT_LIMIT: usize = 600;

/// An error in a script. Its text begins with the file and the line.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct ScriptError(pub String);

/// What ends a bound function early. Make one with `?`, of a text or a [`Refusal`].
#[derive(Debug)]
pub struct Stop(pub Error);

#[derive(Debug, thiserror::Error)]
#[error("refuse(\"{}\") is for a command, or what a command leads to", .0.0)]
struct Refused(Refusal);

impl ScriptError {
    /// `running` stands for the place if the error has none, as when memory has run out.
    pub fn new(error: &Error, running: Option<&Function>) -> Self {
        let (text, trace) = explain(error);
        let mut places = Vec::from_iter(trace.lines().filter_map(place).map(String::from));
        let (own, text) = match place(&text) {
            Some(own) => (
                Some(own.to_owned()),
                text.trim_start()[own.len()..].trim_start_matches([':', ' ']),
            ),
            None => (None, text.as_str()),
        };
        places.splice(..0, own);
        places.dedup();
        if let Some(info) = running.filter(|_| places.is_empty()).map(Function::info) {
            places.push(format!(
                "{}:{}",
                info.short_src.unwrap_or_default(),
                info.line_defined.unwrap_or(1).max(1)
            ));
        }
        let text = match text.contains("attempt to modify a readonly table") {
            true => constant("this table"),
            false => text.chars().take(TEXT_LIMIT).collect(),
        };
        let first = places.first().map(|place| format!("{place}: ")).unwrap_or_default();
        let callers = places.iter().skip(1).take(CALLERS_SHOWN);
        Self(callers.fold(first + &text, |all, place| all + ", called from " + place))
    }
}

/// The refusal that `error` is, if it is one.
pub(crate) fn refusal(error: &Error) -> Option<Refusal> {
    error.downcast_ref::<Refused>().map(|refused| refused.0.clone())
}

/// What a script is told when it changes something that outlasts its hook.
pub(crate) fn constant(what: &str) -> String {
    format!("{what} cannot change in a hook: {STATE_ADVICE}")
}

pub(crate) fn global(name: &str) -> String {
    format!("`{name}` is a global, and cannot be set. Write `local {name}`, and {STATE_ADVICE}")
}

/// The message, and the stack as Luau writes it.
fn explain(error: &Error) -> (String, &str) {
    match error {
        Error::CallbackError { traceback, cause } => match explain(cause) {
            (text, "") => (text, traceback),
            inner => inner,
        },
        Error::RuntimeError(text) => {
            let (text, trace) = text.split_once("\nstack traceback:").unwrap_or((text, ""));
            (text.into(), trace)
        }
        Error::SyntaxError { message, .. } => (message.clone(), ""),
        Error::MemoryError(_) => ("it uses more memory than a script may".into(), ""),
        other => (other.to_string(), ""),
    }
}

/// The `FILE.luau:LINE` that a line begins with.
fn place(line: &str) -> Option<&str> {
    let line = line.trim_start();
    let (file, rest) =
        line.split_once(':').filter(|(file, _)| file.to_lowercase().ends_with(".luau"))?;
    let digits = rest.bytes().take_while(u8::is_ascii_digit).count();
    (digits > 0).then(|| &line[..file.len() + 1 + digits])
}

impl From<Error> for Stop {
    fn from(error: Error) -> Self {
        Self(error)
    }
}

impl From<String> for Stop {
    fn from(text: String) -> Self {
        Self(Error::runtime(text))
    }
}

impl From<&str> for Stop {
    fn from(text: &str) -> Self {
        Self(Error::runtime(text))
    }
}

impl From<Refusal> for Stop {
    fn from(refusal: Refusal) -> Self {
        Self(Error::external(Refused(refusal)))
    }
}
