//! Finds the mistakes in a script's hooks without running them.

use std::collections::BTreeMap;

use mlua::{Table, Value};
use tree_sitter::Node;

use crate::{
    binding::Signature,
    error::{self, ScriptError},
    sandbox::{NO_CHANCE, Sandbox, unknown},
    syntax::{self, children, declaration, fields},
};

/// The globals that look a name up. Each call of one with a plain text is tried.
const LOOKUPS: [&str; 5] = ["item", "creature", "spell", "place", "map_tile"];
/// Deeper than this nothing is looked at, as a long chain of operators could fill the stack.
const DEEPEST: usize = 200;
const MOST_SHOWN: usize = 20;

/// What the files that a sandbox has loaded are checked against.
pub struct Lint<'a> {
    pub sandbox: &'a Sandbox,
    /// A variable of this name is taken to be the sandbox's object.
    pub object: &'a str,
    pub methods: Vec<&'a Signature>,
    /// Whether a handler of this name has a function for this word.
    pub is_attached: &'a dyn Fn(&str, &str) -> bool,
}

struct Walk<'a> {
    lint: &'a Lint<'a>,
    source: &'a str,
    /// The parser has read all of the file, so every variable is known.
    is_whole: bool,
    /// Those in scope, each with how many functions are round its declaration.
    locals: Vec<(&'a str, usize)>,
    functions: usize,
    /// How many functions are round the handler that is being looked at. Their variables outlast its hook.
    outside_handler: usize,
    depth: usize,
    found: Vec<(usize, String)>,
}

impl Lint<'_> {
    pub fn check(&self, sources: &BTreeMap<String, String>) -> Result<(), ScriptError> {
        let mut lines = Vec::new();
        for (path, source) in sources {
            let tree = syntax::parse(source);
            let unread = syntax::unread(tree.root_node()).map(|it| it.start_position().row + 1);
            unread.inspect(|line| tracing::warn!("{path}:{line}: the check cannot read this syntax, and may miss mistakes in the file"));
            let (locals, functions, outside_handler, depth, found) = Default::default();
            let mut walk = Walk {
                lint: self,
                source,
                is_whole: unread.is_none(),
                locals,
                functions,
                outside_handler,
                depth,
                found,
            };
            walk.visit(tree.root_node());
            lines.extend(
                walk.found.into_iter().map(|(line, text)| format!("{path}:{line}: {text}")),
            );
        }
        lines.truncate(MOST_SHOWN);
        if lines.is_empty() { Ok(()) } else { Err(ScriptError(lines.join("\n"))) }
    }
}

impl<'a> Walk<'a> {
    fn visit(&mut self, node: Node) {
        if self.depth < DEEPEST {
            self.depth += 1;
            self.look(node);
            self.depth -= 1;
        }
    }

    fn look(&mut self, node: Node) {
        let (outer, field) = (self.locals.len(), |name| node.child_by_field_name(name));
        match node.kind() {
            "identifier"
                if self.is_whole && self.local(node).is_none() && self.global(node).is_none() =>
            {
                self.report(node, unknown(self.text(node)));
            }
            "type_definition" => {}
            "cast_expression" => self.visit_all(node.named_child(0)),
            // A key is an expression only in brackets.
            "field" if node.child(0).is_some_and(|first| first.kind() != "[") => {
                let is_key = |it: Node, key| {
                    it.child_by_field_name("name").is_some_and(|it| self.text(it) == key)
                };
                let is_option = |table| {
                    children(table).into_iter().any(|it| is_key(it, "label") || is_key(it, "item"))
                };
                if is_key(node, "choice") && node.parent().is_some_and(is_option) {
                    field("value").into_iter().for_each(|value| self.argument("choice", value));
                }
                self.visit_all(field("value"))
            }
            "dot_index_expression" | "method_index_expression" => self.index(node),
            "function_call" => self.call(node),
            "variable_declaration" => {
                let (names, values) = declaration(node);
                self.visit_all(values);
                return names.into_iter().for_each(|name| self.declare(name));
            }
            "assignment_statement" | "update_statement" => {
                let parts = children(node);
                parts
                    .iter()
                    .take(1)
                    .flat_map(|&list| fields(list, "name"))
                    .for_each(|target| self.assign(target));
                self.visit_all(parts.get(1).copied());
            }
            "function_declaration" | "function_definition" => return self.function(node),
            // These declare for the statement round them.
            "for_numeric_clause" => {
                self.visit_all(["start", "end", "step"].into_iter().filter_map(field));
                return field("name").into_iter().for_each(|name| self.declare(name));
            }
            "for_generic_clause" => {
                let (names, values) = declaration(node);
                self.visit_all(values);
                return names.into_iter().for_each(|name| self.declare(name));
            }
            // Its condition sees the variables of its body.
            "repeat_statement" => self
                .visit_all(field("body").into_iter().flat_map(children).chain(field("condition"))),
            _ => self.visit_all(children(node)),
        }
        self.locals.truncate(outer);
    }

    fn function(&mut self, node: Node) {
        let name = node.child_by_field_name("name");
        match name {
            Some(name) if node.child(0).is_some_and(|first| first.kind() == "local") => {
                self.declare(name)
            }
            Some(name) => self.assign(name),
            None => {}
        }
        let outer = self.locals.len();
        self.functions += 1;
        if name.is_some_and(|name| name.kind() == "method_index_expression") {
            self.locals.push(("self", self.functions));
        }
        let parameters = node.child_by_field_name("parameters").into_iter().flat_map(children);
        parameters.filter_map(|it| it.named_child(0)).for_each(|name| self.declare(name));
        self.visit_all(node.child_by_field_name("body"));
        self.functions -= 1;
        self.locals.truncate(outer);
    }

    fn assign(&mut self, target: Node) {
        let name = self.text(target);
        match self.local(target) {
            _ if target.kind() != "identifier" => self.visit(target),
            _ if !self.is_whole => {}
            None => self.report(target, error::global(name)),
            Some(declared) if declared < self.functions && declared <= self.outside_handler => {
                self.report(target, error::constant(&format!("`{name}` outlasts the hook, and so")))
            }
            Some(_) => {}
        }
    }

    fn index(&mut self, node: Node) {
        let [table, key] = children(node)[..] else { return };
        let (name, key) = (self.text(table), self.text(key));
        let lacks = |table: &Table| !table.raw_get::<Value>(key).is_ok_and(|it| !it.is_nil());
        match self.global(table) {
            Some(_) if (name, key) == ("math", "random") => self.report(node, NO_CHANCE.into()),
            Some(Value::Table(library)) if lacks(&library) => {
                self.report(node, format!("there is no {name}.{key}"))
            }
            _ if name == self.lint.object && lacks(&self.lint.sandbox.object) => {
                self.report(node, format!("{name} has no method {key}"))
            }
            _ if name == self.lint.object && node.kind() == "dot_index_expression" => {
                self.report(node, format!("write {name}:{key}, with a colon"));
            }
            _ => self.visit(table),
        }
    }

    fn call(&mut self, node: Node) {
        let [callee, arguments] = children(node)[..] else { return };
        let (name, outer) = (self.text(callee), self.outside_handler);
        if LOOKUPS.contains(&name)
            && self.global(callee).is_some()
            && children(arguments).into_iter().all(|it| self.is_plain(it))
        {
            self.look_up(node, name, self.text(arguments));
        }
        let method = name.strip_prefix(self.lint.object).and_then(|rest| rest.strip_prefix(':'));
        if let Some(signature) = self.lint.methods.iter().find(|it| Some(it.name) == method) {
            let names = signature.parameters.iter().filter_map(|it| it.split(':').next());
            names
                .zip(children(arguments))
                .for_each(|(parameter, value)| self.argument(parameter, value));
        }
        self.visit(callee);
        if name.starts_with("on.") || name.starts_with("formula.") {
            self.outside_handler = self.functions;
        }
        self.visit(arguments);
        self.outside_handler = outer;
    }

    /// The name of a parameter says what its value must name.
    fn argument(&mut self, parameter: &str, value: Node) {
        let text = self.text(value);
        match (parameter, value.kind()) {
            ("item" | "creature" | "spell", "number") => {
                self.look_up(value, parameter, &format!("({text})"))
            }
            ("item" | "creature" | "spell", "string") => {
                self.report(value, format!("write {parameter}({text})"))
            }
            ("effect" | "choice", "function_definition") => self.report(
                value,
                format!("give a name here, and attach the function with on.{parameter}"),
            ),
            ("effect" | "choice", "string")
                if let Some(word) =
                    value.child_by_field_name("content").map(|it| self.text(it))
                    && self.is_plain(value)
                    && !(self.lint.is_attached)(parameter, word) =>
            {
                self.report(value, format!("there is no on.{parameter}({text})"))
            }
            _ => {}
        }
    }

    fn look_up(&mut self, node: Node, lookup: &str, arguments: &str) {
        let call = self.lint.sandbox.lua.load(format!("{lookup}{arguments}")).set_name("=pampa");
        if let Err(error) = call.exec() {
            self.report(node, ScriptError::new(&error, None).0);
        }
    }

    fn is_plain(&self, value: Node) -> bool {
        matches!(value.kind(), "string" | "number") && !self.text(value).starts_with('`')
    }

    fn visit_all<'t>(&mut self, nodes: impl IntoIterator<Item = Node<'t>>) {
        nodes.into_iter().for_each(|node| self.visit(node));
    }

    fn declare(&mut self, name: Node) {
        self.locals.push((self.text(name), self.functions));
    }

    /// How many functions are round the declaration of the variable that `node` names.
    fn local(&self, node: Node) -> Option<usize> {
        self.locals.iter().rev().find(|(name, _)| *name == self.text(node)).map(|it| it.1)
    }

    fn global(&self, node: Node) -> Option<Value> {
        let is_global = node.kind() == "identifier" && self.local(node).is_none();
        let value =
            is_global.then(|| self.lint.sandbox.globals.raw_get::<Value>(self.text(node)).ok());
        value.flatten().filter(|value| !value.is_nil())
    }

    fn text(&self, node: Node) -> &'a str {
        &self.source[node.byte_range()]
    }

    fn report(&mut self, node: Node, text: String) {
        self.found.push((node.start_position().row + 1, text));
    }
}
