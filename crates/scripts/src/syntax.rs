//! A script's syntax tree, for what Luau's compiler does not tell.

use tree_sitter::{Node, Parser, Tree};

/// `None` if the script uses syntax that is newer than the parser.
pub(crate) fn parse(source: &str) -> Option<Tree> {
    let mut parser = Parser::new();
    parser.set_language(&tree_sitter_luau::LANGUAGE.into()).expect("the grammar fits the parser");
    parser.parse(source, None).filter(|tree| !tree.root_node().has_error())
}

pub(crate) fn children<'a>(node: Node<'a>) -> Vec<Node<'a>> {
    node.named_children(&mut node.walk()).filter(|child| child.kind() != "comment").collect()
}

pub(crate) fn fields<'a>(node: Node<'a>, name: &str) -> Vec<Node<'a>> {
    node.children_by_field_name(name, &mut node.walk()).filter(Node::is_named).collect()
}

/// For `local a, b = 1, 2`: the names, and the list of values if it has one.
pub(crate) fn declaration(node: Node<'_>) -> (Vec<Node<'_>>, Option<Node<'_>>) {
    let parts = match children(node)[..] {
        [assignment] if assignment.kind() == "assignment_statement" => children(assignment),
        ref parts => parts.to_vec(),
    };
    (parts.first().map(|&list| fields(list, "name")).unwrap_or_default(), parts.get(1).copied())
}

/// The script, which now also passes its own top-level variables to `keep` at its end. No line moves.
pub(crate) fn showing_locals(source: &str, keep: &str) -> String {
    let Some(tree) = parse(source) else { return source.into() };
    let statements = children(tree.root_node());
    let declarations = statements.iter().filter(|it| it.kind() == "variable_declaration");
    let names =
        declarations.flat_map(|&it| declaration(it).0).map(|name| &source[name.byte_range()]);
    let call = format!(" {keep}({{{}}}); ", Vec::from_iter(names).join(","));
    match statements.last().filter(|it| it.kind() == "return_statement") {
        Some(last) => [&source[..last.start_byte()], &call, &source[last.start_byte()..]].concat(),
        None => format!("{source}\n{call}"),
    }
}
