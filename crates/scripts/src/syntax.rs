//! A script's syntax tree, for what Luau's compiler does not tell.

use tree_sitter::{Node, Parser, Tree};

pub(crate) fn parse(source: &str) -> Tree {
    let mut parser = Parser::new();
    parser.set_language(&tree_sitter_luau::LANGUAGE.into()).expect("the grammar fits the parser");
    parser.parse(source, None).expect("nothing cancels the parser")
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

/// The first part that the parser could not read, as it uses syntax that is newer.
pub(crate) fn unread(mut node: Node<'_>) -> Option<Node<'_>> {
    while let Some(inner) =
        node.children(&mut node.walk()).find(Node::has_error).filter(|_| !node.is_error())
    {
        node = inner;
    }
    node.has_error().then_some(node)
}
