//! A first pass over a YAML file: it enforces the limits, and finds where the items of the main
//! list stand, so that mistakes get a line number and edits can leave comments alone.

use std::collections::HashMap;
use std::ops::Range;

use saphyr_parser::{Event, Parser, Span};

use super::Mistake;

const MAX_DEPTH: usize = 32;
const MAX_ALIAS_BYTES: usize = 1 << 20;
/// What a node counts for besides its text, so that aliases of empty lists add up too.
const NODE_BYTES: usize = 8;

/// The items of one top-level list.
#[derive(Debug, Default)]
pub struct Outline {
    pub items: Vec<Item>,
}

#[derive(Debug, Default)]
pub struct Item {
    /// Its lines, counted from 0.
    pub lines: Range<usize>,
    /// Where it starts on the first of them, in characters.
    pub column: usize,
    /// Where its last value ends on the last of them, in characters.
    pub end_column: usize,
    /// Its keys, if it is a mapping, each with its line.
    pub keys: Vec<(String, usize)>,
}

/// A list or mapping that has not been closed yet.
struct Open {
    anchor: usize,
    is_mapping: bool,
    is_flow: bool,
    children: usize,
    bytes: usize,
}

impl Outline {
    /// Outlines the list under the top-level key `list`.
    pub fn of(text: &str, list: &str) -> Result<Outline, Mistake> {
        let mut outline = Outline::default();
        let (mut open, mut anchors) = (Vec::<Open>::new(), HashMap::new());
        let (mut in_list, mut alias_bytes) = (false, 0);
        for event in Parser::new_from_str(text) {
            let (event, span) = event.map_err(|error| {
                Mistake::at(error.marker().line(), format!("this is not valid YAML: {}", error.info()))
            })?;
            let refuse = |why: String| Err(Mistake::at(span.start.line(), why));
            let is_key = open.last().is_some_and(|parent| parent.is_mapping && parent.children % 2 == 0);
            if let (Event::Scalar(key, ..), true, 1) = (&event, is_key, open.len()) {
                in_list = key == list;
            }
            if in_list {
                outline.note(&event, span, &open, is_key);
            }
            let (anchor, bytes) = match event {
                Event::SequenceStart(anchor, _) | Event::MappingStart(anchor, _) => {
                    if open.len() == MAX_DEPTH {
                        return refuse(format!("lists and mappings nest more than {MAX_DEPTH} deep"));
                    }
                    let is_mapping = matches!(event, Event::MappingStart(..));
                    open.push(Open { anchor, is_mapping, is_flow: !span.is_empty(), children: 0, bytes: NODE_BYTES });
                    continue;
                }
                Event::SequenceEnd | Event::MappingEnd => open.pop().map_or((0, 0), |o| (o.anchor, o.bytes)),
                Event::Scalar(text, _, anchor, _) => (anchor, NODE_BYTES + text.len()),
                Event::Alias(anchor) => {
                    // An anchor that is still open would contain itself.
                    let bytes = anchors.get(&anchor).copied().unwrap_or(MAX_ALIAS_BYTES + 1);
                    alias_bytes += bytes;
                    if alias_bytes > MAX_ALIAS_BYTES {
                        return refuse("aliases stand for more than 1 MiB in all".into());
                    }
                    (0, bytes)
                }
                _ => continue,
            };
            anchors.insert(anchor, bytes);
            if let Some(parent) = open.last_mut() {
                parent.children += 1;
                parent.bytes += bytes;
            }
        }
        Ok(outline)
    }

    fn note(&mut self, event: &Event, span: Span, open: &[Open], is_key: bool) {
        let closes = matches!(event, Event::SequenceEnd | Event::MappingEnd);
        let line = span.start.line() - 1;
        if open.len() == 2 && !closes {
            self.items.push(Item { lines: line..line + 1, column: span.start.col(), ..Item::default() });
        }
        let Some(item) = self.items.last_mut().filter(|_| open.len() >= 2 + usize::from(closes)) else { return };
        if let (Event::Scalar(key, ..), true, 3) = (event, is_key, open.len()) {
            item.keys.push((key.to_string(), line));
        }
        // A block collection ends where the next thing starts, which is past any comments.
        let is_written = if closes { open.last().is_some_and(|o| o.is_flow) } else { !span.is_empty() };
        if is_written {
            let ends_line = span.end.col() == 0;
            item.lines.end = span.end.line() - usize::from(ends_line);
            item.end_column = if ends_line { usize::MAX } else { span.end.col() };
        }
    }

    /// The line of an item, counted from 1.
    pub fn line(&self, index: usize) -> usize {
        self.items.get(index).map_or(1, |item| item.lines.start + 1)
    }
}
