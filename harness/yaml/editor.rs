//! Changing a YAML file, and leaving its comments and the rest of its text as they are.

use std::ops::Range;

use super::restyle::restyled;
use super::{Document, Map, Mistake, Node};

/// The text with the changes that `change` asks for, given the root.
///
/// Nothing is returned that `is_right` has not read back and accepted. Where the changes do not fit
/// the file as it is written, as with brackets or aliases, it is first put in block style.
pub fn edit(
    text: &str,
    change: impl Fn(&mut Editor, Node) -> Result<(), Mistake>,
    is_right: impl Fn(&str) -> bool,
) -> Result<String, Mistake> {
    let newline = if text.contains("\r\n") { "\r\n" } else { "\n" };
    let attempt = |document: &Document| {
        let mut editor = Editor { document, splices: Vec::new(), fits: true };
        change(&mut editor, document.root())?;
        let edited = editor.finish().map(|edited| edited.replace('\n', newline));
        Ok(edited.filter(|edited| is_right(edited)))
    };
    let mut text = text.replace("\r\n", "\n").replace('\r', "\n");
    if !text.ends_with('\n') {
        text.push('\n');
    }
    let document = Document::parse(&text)?;
    if let Some(edited) = attempt(&document)? {
        return Ok(edited);
    }
    attempt(&Document::parse(&restyled(&document))?)?
        .ok_or_else(|| Mistake::at(1, "the file would not read back as meant, so it is unchanged"))
}

/// Collects changes. A value is YAML text: one line, or a block whose every line ends in `\n`.
pub struct Editor<'d> {
    document: &'d Document<'d>,
    splices: Vec<(Range<usize>, String)>,
    fits: bool,
}

impl Editor<'_> {
    /// Gives a key this value, in its place if the mapping has it, and otherwise at the end.
    pub fn set(&mut self, map: Map, key: &str, value: &str) {
        let (is_flow, is_block_value) = (map.node().is_flow(), value.ends_with('\n'));
        self.fits &= !(is_flow && is_block_value);
        let Some((_, last_key, last_value)) = map.entries().last() else {
            self.fits = false;
            return;
        };
        let old = map.entry(key);
        let indent = self.indent(old.map_or(last_key, |(key, _)| key).span().start);
        let entry = if is_block_value {
            format!("{key}:\n{}", indented(value, &format!("{indent}  ")).trim_end_matches('\n'))
        } else {
            format!("{key}: {value}")
        };
        match old {
            Some((key, value)) => self.replace(key.span().start..value.span().end, entry),
            None if is_flow => self.insert(last_value.span().end, format!(", {entry}")),
            None => self.insert_below(last_value.span().end, format!("{indent}{entry}\n")),
        }
    }

    /// Takes out a key and its value, if the mapping has it. Comments among them stay.
    pub fn remove(&mut self, map: Map, key: &str) {
        let Some((key, value)) = map.entry(key) else { return };
        self.fits &= !map.node().is_flow();
        let (start, end) = (key.span().start, value.span().end);
        let lines = self.line_start(start)..self.next_line(end);
        if self.document.text[lines.start..start].trim().is_empty() {
            let comments = self.comment_lines(start..lines.end);
            self.splices.push((lines, comments));
        } else {
            self.replace(start..end, String::new());
        }
    }

    /// Turns an item of a block list into a mapping, which has the item under `key`, then `entry`.
    pub fn wrap(&mut self, list: Node, item: Node, key: &str, entry: &str) {
        self.fits &= !list.is_flow();
        if !self.fits {
            return;
        }
        let source = self.document.text[item.span()].replace('\n', "\n  ");
        let indent = self.indent(item.span().start);
        self.splices.push((item.span(), format!("{key}: {source}")));
        self.insert_below(item.span().end, format!("{indent}{entry}\n"));
    }

    /// Takes an item out of its list, with the comments on its lines.
    pub fn remove_item(&mut self, list: Node, item: Node) {
        if let Some(dash) = self.dash(list, item) {
            let lines = self.line_start(dash)..self.next_line(item.span().end);
            self.splices.push((lines, String::new()));
        }
    }

    /// Adds items, each of them a block, to the list under `key`, which may be empty or absent.
    pub fn append(&mut self, map: Map, key: &str, items: &[String]) {
        if items.is_empty() {
            return;
        }
        let block = |dash_indent: &str, item_indent: &str| {
            let gap = " ".repeat(item_indent.len().saturating_sub(dash_indent.len() + 1));
            String::from_iter(items.iter().map(|item| {
                format!("{dash_indent}-{gap}{}", indented(item, item_indent).trim_start())
            }))
        };
        let Some((name, list)) = map.entry(key) else {
            return self.set(map, key, &block("", "  "));
        };
        self.fits &= !map.node().is_flow();
        let Some(last) = list.children().last() else {
            let indent = self.indent(name.span().start);
            self.replace(name.span().start..list.span().end, format!("{key}:"));
            let lines = block(&format!("{indent}  "), &format!("{indent}    "));
            return self.insert_below(list.span().end, lines);
        };
        if let Some(dash) = self.dash(list, last) {
            let dash_indent = self.indent(dash);
            let item_indent = self.indent(last.span().start).max(format!("{dash_indent}  "));
            self.insert_below(last.span().end, block(&dash_indent, &item_indent));
        }
    }

    /// Where the dash before an item is. It may be on an earlier line.
    fn dash(&mut self, list: Node, item: Node) -> Option<usize> {
        self.fits &= !list.is_flow();
        let mut end = item.span().start;
        while self.fits && end > 0 {
            let start = self.line_start(end);
            let line = self.document.text[start..end].trim_start();
            if line.starts_with('-') {
                return Some(end - line.len());
            }
            end = start.saturating_sub(1);
        }
        self.fits = false;
        None
    }

    /// The comments in the part move below it.
    fn replace(&mut self, part: Range<usize>, text: String) {
        let comments = self.comment_lines(part.clone());
        if !comments.is_empty() {
            self.insert_below(part.end, comments);
        }
        self.splices.push((part, text));
    }

    fn comment_lines(&self, part: Range<usize>) -> String {
        let comments = self.document.comments(part.clone()).into_iter();
        comments.map(|(_, comment)| format!("{}{comment}\n", self.indent(part.start))).collect()
    }

    fn insert(&mut self, offset: usize, text: String) {
        self.splices.push((offset..offset, text));
    }

    fn insert_below(&mut self, offset: usize, lines: String) {
        self.insert(self.next_line(offset), lines);
    }

    fn line_start(&self, offset: usize) -> usize {
        self.document.text[..offset].rfind('\n').map_or(0, |at| at + 1)
    }

    fn next_line(&self, offset: usize) -> usize {
        let text = self.document.text;
        text[offset..].find('\n').map_or(text.len(), |at| offset + at + 1)
    }

    /// Spaces up to the column of an offset. Only dashes and spaces stand before a node of a block,
    /// which keeps this short on a long line in brackets.
    fn indent(&self, offset: usize) -> String {
        let before = self.document.text[..offset].bytes().rev();
        " ".repeat(before.take_while(|byte| b" -".contains(byte)).count())
    }

    fn finish(mut self) -> Option<String> {
        if !self.fits {
            return None;
        }
        self.splices.sort_by_key(|(part, _)| (part.start, part.end));
        let (mut edited, mut from) = (String::new(), 0);
        for (part, text) in &self.splices {
            // Changes overlap where two aliases stand for one node.
            edited.extend([self.document.text.get(from..part.start)?, text]);
            from = part.end;
        }
        Some(edited + &self.document.text[from..])
    }
}

fn indented(block: &str, indent: &str) -> String {
    block.lines().flat_map(|line| [indent, line, "\n"]).collect()
}
