//! A first pass over a YAML file: it enforces the limits, and finds where the items of the main
//! list stand, so that mistakes get a line number and edits can leave comments alone.

use std::collections::HashMap;

use saphyr_parser::{Event, Parser, ScalarStyle, Span};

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
    pub start: Spot,
    /// Just past its last value.
    pub end: Spot,
    pub is_mapping: bool,
    /// Where its key `expect` starts, and where that key's value ends.
    pub expect: Option<(Spot, Spot)>,
    is_in_expect: bool,
}

/// A line and a column in characters, both counted from 0.
#[derive(Clone, Copy, Debug, Default)]
pub struct Spot {
    pub line: usize,
    pub column: usize,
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
                Mistake::at(
                    error.marker().line(),
                    format!("this is not valid YAML: {}", error.info()),
                )
            })?;
            let refuse = |why: String| Err(Mistake::at(span.start.line(), why));
            let is_key =
                open.last().is_some_and(|parent| parent.is_mapping && parent.children % 2 == 0);
            if let (Event::Scalar(key, ..), true, 1) = (&event, is_key, open.len()) {
                in_list = key == list;
            }
            if in_list {
                outline.note(&event, span, &open, is_key);
            }
            let (anchor, bytes) = match event {
                Event::SequenceStart(anchor, _) | Event::MappingStart(anchor, _) => {
                    if open.len() == MAX_DEPTH {
                        return refuse(format!(
                            "lists and mappings nest more than {MAX_DEPTH} deep"
                        ));
                    }
                    let is_mapping = matches!(event, Event::MappingStart(..));
                    open.push(Open {
                        anchor,
                        is_mapping,
                        is_flow: !span.is_empty(),
                        children: 0,
                        bytes: NODE_BYTES,
                    });
                    continue;
                }
                Event::SequenceEnd | Event::MappingEnd => {
                    open.pop().map_or((0, 0), |o| (o.anchor, o.bytes))
                }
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
        let start = Spot { line: span.start.line() - 1, column: span.start.col() };
        if open.len() == 2 && !closes {
            self.items.push(Item {
                start,
                end: start,
                is_mapping: matches!(event, Event::MappingStart(..)),
                ..Item::default()
            });
        }
        let Some(item) = self.items.last_mut().filter(|_| open.len() >= 2 + usize::from(closes))
        else {
            return;
        };
        if is_key && open.len() == 3 {
            item.is_in_expect = matches!(event, Event::Scalar(key, ..) if key == "expect");
        }
        // A block collection ends where the next thing starts, which is past any comments.
        let is_written =
            if closes { open.last().is_some_and(|o| o.is_flow) } else { !span.is_empty() };
        if is_written {
            item.end = match (event, span.end.col()) {
                _ if closes => Spot { column: start.column + 1, ..start },
                // A block scalar takes in its last line break, and the next line's indent.
                (Event::Scalar(_, ScalarStyle::Literal | ScalarStyle::Folded, ..), column)
                    if column <= start.column =>
                {
                    Spot { line: span.end.line() - 2, column: usize::MAX }
                }
                (_, column) => Spot { line: span.end.line() - 1, column },
            };
            if item.is_in_expect {
                item.expect.get_or_insert((start, start)).1 = item.end;
            }
        }
    }

    /// The line of an item, counted from 1.
    pub fn line(&self, index: usize) -> usize {
        self.items.get(index).map_or(1, |item| item.start.line + 1)
    }
}
