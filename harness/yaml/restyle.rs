//! Writing a document again in the plain block style that the editor can always change.

use std::iter::Peekable;
use std::vec;

use itertools::Itertools;

use super::{Document, Node, Scalar, double_quoted, scalar};

/// The file's mapping, a list in it, and that list's items. What lies deeper keeps its brackets.
const BLOCK_LEVELS: usize = 3;

/// The same values and comments, with aliases written out, and each comment on a line of its own.
pub fn restyled(document: &Document) -> String {
    let comments = document.comments(0..document.text.len()).into_iter().peekable();
    let mut writer = Writer { text: String::new(), comments };
    writer.block(document.root(), 0, "");
    writer.comments_before(usize::MAX, "");
    writer.text
}

struct Writer<'d> {
    text: String,
    comments: Peekable<vec::IntoIter<(usize, &'d str)>>,
}

impl Writer<'_> {
    /// `lead` is the indent of the first line, with any dashes in it.
    fn block(&mut self, node: Node, level: usize, lead: &str) {
        if !is_block(node, level) {
            return self.line(node, lead, &inline(node, scalar));
        }
        let indent = " ".repeat(lead.len());
        let leads = [lead].into_iter().chain(std::iter::repeat(&*indent));
        if let Some(items) = node.items() {
            return items.zip(leads).for_each(|(item, lead)| {
                self.block(item, level + 1, &format!("{lead}- "));
            });
        }
        for ((key, value), lead) in node.children().tuples().zip(leads) {
            let name = inline(key, scalar);
            if is_block(value, level + 1) {
                self.line(key, lead, &format!("{name}:"));
                self.block(value, level + 1, &format!("{indent}  "));
            } else {
                self.line(key, lead, &format!("{name}: {}", inline(value, scalar)));
            }
        }
    }

    fn line(&mut self, node: Node, lead: &str, text: &str) {
        self.comments_before(node.span().start, lead.split('-').next().unwrap_or_default());
        self.text.extend([lead, text, "\n"]);
    }

    fn comments_before(&mut self, offset: usize, indent: &str) {
        while let Some((_, comment)) = self.comments.next_if(|(at, _)| *at < offset) {
            self.text.extend([indent, comment, "\n"]);
        }
    }
}

fn is_block(node: Node, level: usize) -> bool {
    node.children().next().is_some() && (level < BLOCK_LEVELS || !node.is_flow())
}

/// The node on one line, with `string` to write it if it is a string.
pub fn inline(node: Node, string: fn(&str) -> String) -> String {
    let in_brackets = |text: &str| {
        if text.contains([',', '[', ']', '{', '}']) { double_quoted(text) } else { scalar(text) }
    };
    let mut children = node.children().map(|child| inline(child, in_brackets));
    match node.scalar() {
        Some(Scalar::Text(text)) => string(text),
        Some(_) => node.text().unwrap_or("null").into(),
        None if node.is_map() => {
            let mut entries = children.tuples().map(|(key, value)| format!("{key}: {value}"));
            format!("{{{}}}", entries.join(", "))
        }
        None => format!("[{}]", children.join(", ")),
    }
}
