//! Finds the mistakes in a script's hooks without running them.

use std::collections::BTreeMap;

use mlua::{Function, Table, Value};
use tree_sitter::Node;

use crate::{
    error::{self, ScriptError},
    sandbox::{NO_CHANCE, Sandbox, unknown},
    syntax::{self, children, declaration, fields},
};

/// The globals that look a name up. Each call of one with a plain text is tried.
const LOOKUPS: [&str; 5] = ["item", "creature", "spell", "place", "map_tile"];
/// Deeper than this nothing is looked at, as a long chain of operators could fill the stack.
const DEEPEST: usize = 200;
const MOST_SHOWN: usize = 20;

/// Checks files that `sandbox` has loaded. A variable called `object` is taken to be its object.
pub fn lint(
    sandbox: &Sandbox,
    object: &str,
    sources: &BTreeMap<String, String>,
) -> Result<(), ScriptError> {
    let mut lines = Vec::new();
    for (path, source) in sources {
        let Some(tree) = syntax::parse(source) else { continue };
        let mut walk = Walk {
            sandbox,
            object,
            source,
            locals: Vec::new(),
            functions: 0,
            depth: 0,
            found: Vec::new(),
        };
        walk.visit(tree.root_node());
        lines.extend(walk.found.into_iter().map(|(line, text)| format!("{path}:{line}: {text}")));
    }
    lines.truncate(MOST_SHOWN);
    if lines.is_empty() { Ok(()) } else { Err(ScriptError(lines.join("\n"))) }
}

struct Walk<'a> {
    sandbox: &'a Sandbox,
    object: &'a str,
    source: &'a str,
    /// Those in scope, each with how many functions are round its declaration.
    locals: Vec<(&'a str, usize)>,
    functions: usize,
    depth: usize,
    found: Vec<(usize, String)>,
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
            "identifier" if self.local(node).is_none() && self.global(node).is_none() => {
                self.report(node, unknown(self.text(node)));
            }
            "type_definition" => {}
            "cast_expression" => self.visit_all(node.named_child(0)),
            // A key is an expression only in brackets.
            "field" if node.child(0).is_some_and(|first| first.kind() != "[") => {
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
                fields(parts[0], "name").into_iter().for_each(|target| self.assign(target));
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
            None => self.report(target, error::global(name)),
            Some(0) if self.functions > 0 => self
                .report(target, error::constant(&format!("`{name}` belongs to the file, and so"))),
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
            _ if name == self.object && lacks(&self.sandbox.object) => {
                self.report(node, format!("{name} has no method {key}"))
            }
            _ if name == self.object && node.kind() == "dot_index_expression" => {
                self.report(node, format!("write {name}:{key}, with a colon"));
            }
            _ => self.visit(table),
        }
    }

    fn call(&mut self, node: Node) {
        let [callee, arguments] = children(node)[..] else { return };
        let lookup = self.global(callee).filter(|_| LOOKUPS.contains(&self.text(callee)));
        let is_plain = |it: &Node| {
            matches!(it.kind(), "string" | "number") && !self.text(*it).starts_with('`')
        };
        if let Some(Value::Function(lookup)) =
            lookup.filter(|_| children(arguments).iter().all(is_plain))
            && let Err(error) = self.try_lookup(lookup, arguments)
        {
            self.report(node, ScriptError::new(&error, None).0);
        }
        self.visit_all([callee, arguments]);
    }

    fn try_lookup(&self, lookup: Function, arguments: Node) -> mlua::Result<()> {
        let call = format!("return (...){}", self.text(arguments));
        self.sandbox.lua.load(call).set_name("=pampa").call(lookup)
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
        let value = is_global.then(|| self.sandbox.globals.raw_get::<Value>(self.text(node)).ok());
        value.flatten().filter(|value| !value.is_nil())
    }

    fn text(&self, node: Node) -> &'a str {
        &self.source[node.byte_range()]
    }

    fn report(&mut self, node: Node, text: String) {
        self.found.push((node.start_position().row + 1, text));
    }
}
