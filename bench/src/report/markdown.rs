//! Tables in Markdown.

/// A heading and a table. `None` if there is no line to put in it.
pub fn section(title: &str, head: &[&str], lines: Vec<Vec<String>>) -> Option<String> {
    let body: Vec<String> =
        lines.iter().map(|cells| format!("| {} |", cells.join(" | "))).collect();
    let (rule, head) = ("|---".repeat(head.len()), head.join(" | "));
    (!body.is_empty()).then(|| format!("### {title}\n\n| {head} |\n{rule}|\n{}", body.join("\n")))
}

/// The cell that says whether a target was met.
pub fn verdict(is_met: bool) -> &'static str {
    if is_met { "met" } else { "**missed**" }
}
