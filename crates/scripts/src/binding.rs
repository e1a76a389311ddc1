//! Binds a Rust function, and declares it for editors, from one description.

use std::fmt::Write as _;

use mlua::{Error, MultiValue, Result, Value};

use crate::value::Read;

/// What an editor is told of a function.
#[derive(Clone, Debug)]
pub struct Signature {
    pub name: &'static str,
    pub doc: &'static [&'static str],
    /// Each as `name: Type`.
    pub parameters: Vec<String>,
    pub result: String,
}

/// Binds functions that scripts can call. Each one's name, comment and types go into the type definitions.
///
/// `adder` is [`Api::reader`](crate::Api::reader) or [`Api::actor`](crate::Api::actor). The closure names what each body gets:
/// the target, and the Luau machine. In a body, `?` takes a text as an error, and a `Refusal` as a refusal.
#[macro_export]
macro_rules! bind {
    ($api:ident.$adder:ident, |$target:ident, $machine:pat_param| {
        $($(#[doc = $doc:literal])* fn $name:ident($($parameter:ident: $type:ty),* $(,)?) $(-> $result:ty)? $body:block)*
    }) => {$(
        $api.$adder(
            $crate::Signature {
                name: stringify!($name),
                doc: &[$($doc),*],
                parameters: vec![$(format!("{}: {}", stringify!($parameter), <$type as $crate::Typed>::luau())),*],
                result: <$crate::bind!(@result $($result)?) as $crate::Typed>::luau(),
            },
            |$target, lua, arguments| {
                let ($machine, _) = (lua, &$target);
                let mut arguments = $crate::Arguments(stringify!($name), arguments);
                $(let $parameter: $type = arguments.take(stringify!($parameter))?;)*
                arguments.finish()?;
                Ok(<$crate::bind!(@result $($result)?) as $crate::Write>::write($body, lua)?)
            },
        );
    )*};
    (@result) => { () };
    (@result $result:ty) => { $result };
}

/// What a script has passed to the function of this name.
#[doc(hidden)]
pub struct Arguments(pub &'static str, pub MultiValue);

impl Arguments {
    pub fn take<T: Read>(&mut self, parameter: &str) -> Result<T> {
        T::read(self.1.pop_front().unwrap_or(Value::Nil))
            .map_err(|error| about(&format!("the `{parameter}` of {}", self.0), error))
    }

    pub fn finish(&mut self) -> Result<()> {
        match self.1.iter().all(Value::is_nil) {
            true => Ok(()),
            false => Err(Error::runtime(format!("{} was given too many arguments", self.0))),
        }
    }
}

/// Says what a value that could not be read was for.
pub(crate) fn about(what: &str, error: Error) -> Error {
    match error {
        Error::RuntimeError(cause) => Error::runtime(format!("{what}: {cause}")),
        other => other,
    }
}

impl Signature {
    pub fn as_global(&self) -> String {
        format!(
            "{}declare function {}({}): {}\n",
            self.comment(""),
            self.name,
            self.parameters.join(", "),
            self.result
        )
    }

    /// A type whose fields are these functions. With a `receiver`, they are methods of that type.
    pub fn table<'a>(all: impl IntoIterator<Item = &'a Self>, receiver: Option<&str>) -> String {
        let mut text = "{\n".to_owned();
        for it in all {
            let parameters = receiver
                .map(|name| format!("self: {name}"))
                .into_iter()
                .chain(it.parameters.clone());
            let parameters = Vec::from_iter(parameters).join(", ");
            _ = writeln!(
                text,
                "{}\t{}: ({parameters}) -> {},",
                it.comment("\t"),
                it.name,
                it.result
            );
        }
        text + "}\n"
    }

    fn comment(&self, indent: &str) -> String {
        self.doc.iter().map(|line| format!("{indent}--- {}\n", line.trim())).collect()
    }
}
