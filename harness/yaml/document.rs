//! Reading YAML within limits, into a flat tree that points at the text and does not copy it.

use std::collections::HashMap;
use std::ops::Range;

use saphyr_parser::{Event, Marker, Parser, ScalarStyle, Span, Tag};

use super::Mistake;

const MAX_DEPTH: usize = 32;
const MAX_ALIAS_BYTES: usize = 1 << 20;
/// What a node counts for besides its text, so that aliases of empty lists add up too.
const NODE_BYTES: usize = 8;

/// One YAML document. Beside its text it takes 20 bytes a node.
pub struct Document<'t> {
    pub(super) text: &'t str,
    /// Each node comes before its children.
    pub(super) slots: Vec<Slot>,
    /// The scalars that differ from their source, as those with escapes or several lines do.
    decoded: Vec<Box<str>>,
}

#[derive(Clone, Copy)]
pub(super) struct Slot {
    pub shape: Shape,
    pub line: u32,
    start: u32,
    end: u32,
}

#[derive(Clone, Copy)]
pub(super) enum Shape {
    /// With its place among the decoded scalars, or [`VERBATIM`].
    Scalar {
        style: ScalarStyle,
        is_string: bool,
        decoded: u32,
    },
    /// `after` is the first slot past its descendants. A mapping's keys and values take turns.
    Collection {
        is_map: bool,
        is_flow: bool,
        after: u32,
    },
    Alias {
        target: u32,
    },
}

const VERBATIM: u32 = u32::MAX;

impl Slot {
    /// From the first byte to the last that is written, with no comment after it.
    pub fn span(&self) -> Range<usize> {
        self.start as usize..self.end as usize
    }
}

impl<'t> Document<'t> {
    /// Reads the text. One that is empty, or all comments, has null for its root.
    pub fn parse(text: &'t str) -> Result<Document<'t>, Mistake> {
        if text.len() >= VERBATIM as usize {
            return Err(Mistake::at(1, "the text is larger than 4 GiB"));
        }
        // The parser would take it for the end of the text.
        if let Some(at) = text.find('\0') {
            let line = text[..=at].lines().count();
            return Err(Mistake::at(line, "this is not valid YAML: it has a NUL character"));
        }
        let start = text.len() - text.trim_start_matches('\u{feff}').len();
        let mut builder = Builder {
            document: Document { text, slots: Vec::new(), decoded: Vec::new() },
            cursor: Cursor { text, line: 1, column: 0, offset: start },
            open: Vec::new(),
            anchors: HashMap::new(),
            alias_bytes: 0,
            written_to: 0,
        };
        for event in Parser::new_from_str(&text[start..]) {
            let (event, span) = event.map_err(|error| {
                let cause = format!("this is not valid YAML: {}", error.info());
                Mistake::at(error.marker().line(), cause)
            })?;
            builder.take(event, span).map_err(|cause| Mistake::at(span.start.line(), cause))?;
        }
        if builder.document.slots.is_empty() {
            builder.scalar("", ScalarStyle::Plain, false, Span::empty(Marker::new(0, 1, 0)));
        }
        Ok(builder.document)
    }

    /// The value of a scalar.
    pub(super) fn value(&self, slot: &Slot) -> Option<&str> {
        match slot.shape {
            Shape::Scalar { style, decoded: VERBATIM, .. } => {
                within_quotes(&self.text[slot.span()], style)
            }
            Shape::Scalar { decoded, .. } => Some(&self.decoded[decoded as usize]),
            _ => None,
        }
    }

    /// The comments that start in a part of the text, each with its offset.
    pub(super) fn comments(&self, part: Range<usize>) -> Vec<(usize, &'t str)> {
        let first = self.slots.partition_point(|slot| slot.span().start < part.start);
        let slots = self.slots[first..].iter().take_while(|slot| slot.span().start < part.end);
        let leaves = slots.filter(|slot| !matches!(slot.shape, Shape::Collection { .. }));
        let (mut comments, mut from) = (Vec::new(), part.start);
        for leaf in leaves.map(Slot::span).chain(std::iter::once(part.end..part.end)) {
            for line in self.text[from..leaf.start.max(from)].split_inclusive(['\n', '\r']) {
                comments.extend(line.find('#').map(|at| (from + at, line[at..].trim_end())));
                from += line.len();
            }
            from = from.max(leaf.end);
        }
        comments
    }
}

fn within_quotes(source: &str, style: ScalarStyle) -> Option<&str> {
    match style {
        ScalarStyle::SingleQuoted | ScalarStyle::DoubleQuoted => {
            source.get(1..source.len().checked_sub(1)?)
        }
        _ => Some(source),
    }
}

struct Builder<'t> {
    document: Document<'t>,
    cursor: Cursor<'t>,
    open: Vec<Measured>,
    /// The nodes that have an anchor and are complete.
    anchors: HashMap<usize, Measured>,
    alias_bytes: usize,
    /// The end of the last scalar, alias or bracket.
    written_to: usize,
}

/// A node, and how large it is with its aliases expanded.
#[derive(Clone, Copy)]
struct Measured {
    slot: usize,
    anchor: usize,
    bytes: usize,
    height: usize,
}

impl Builder<'_> {
    fn take(&mut self, event: Event, span: Span) -> Result<(), String> {
        let slot = self.document.slots.len();
        let node = match event {
            Event::DocumentStart(_) if slot > 0 => {
                return Err("a file holds one YAML document; remove this `---`".into());
            }
            Event::SequenceStart(anchor, ref tag) | Event::MappingStart(anchor, ref tag) => {
                is_string(tag.as_deref())?;
                self.check_depth(1)?;
                self.start_collection(matches!(event, Event::MappingStart(..)), span);
                self.open.push(Measured { slot, anchor, bytes: NODE_BYTES, height: 1 });
                return Ok(());
            }
            Event::SequenceEnd | Event::MappingEnd => {
                let Some(node) = self.open.pop() else { return Ok(()) };
                self.end_collection(node.slot, span);
                node
            }
            Event::Scalar(value, style, anchor, tag) => {
                self.scalar(&value, style, is_string(tag.as_deref())?, span);
                Measured { slot, anchor, bytes: NODE_BYTES + value.len(), height: 0 }
            }
            Event::Alias(anchor) => {
                let target = *self.anchors.get(&anchor).ok_or("an alias stands inside itself")?;
                self.alias_bytes += target.bytes;
                if self.alias_bytes > MAX_ALIAS_BYTES {
                    return Err("aliases stand for more than 1 MiB in all".into());
                }
                self.check_depth(target.height)?;
                let place = self.cursor.seek(span.start)..self.cursor.seek(span.end);
                self.push(Shape::Alias { target: target.slot as u32 }, span.start.line(), place);
                Measured { anchor: 0, ..target }
            }
            _ => return Ok(()),
        };
        if node.anchor != 0 {
            self.anchors.insert(node.anchor, node);
        }
        if let Some(parent) = self.open.last_mut() {
            parent.bytes += node.bytes;
            parent.height = parent.height.max(node.height + 1);
        }
        Ok(())
    }

    fn check_depth(&self, height: usize) -> Result<(), String> {
        if self.open.len() + height > MAX_DEPTH {
            return Err(format!("lists and mappings nest more than {MAX_DEPTH} deep"));
        }
        Ok(())
    }

    fn push(&mut self, shape: Shape, line: usize, place: Range<usize>) {
        let (start, end) = (place.start as u32, place.end as u32);
        self.document.slots.push(Slot { shape, line: line as u32, start, end });
        self.written_to = place.end;
    }

    fn start_collection(&mut self, is_map: bool, span: Span) {
        let start = self.cursor.seek(span.start);
        let is_flow = !span.is_empty() && self.document.text[start..].starts_with(['[', '{']);
        let shape = Shape::Collection { is_map, is_flow, after: 0 };
        self.push(shape, span.start.line(), start..start);
    }

    fn end_collection(&mut self, index: usize, span: Span) {
        let Document { text, slots, .. } = &mut self.document;
        let count = slots.len() as u32;
        if let Shape::Collection { is_flow, after, .. } = &mut slots[index].shape {
            *after = count;
            // The parser ends a block where the next thing starts, which is past any comments.
            if *is_flow {
                self.written_to = text.ceil_char_boundary(self.cursor.seek(span.start) + 1);
            }
        }
        slots[index].end = slots[index].start.max(self.written_to as u32);
    }

    fn scalar(&mut self, value: &str, style: ScalarStyle, is_string: bool, span: Span) {
        let text = self.document.text;
        let (mut line, mut start) = (span.start.line(), self.cursor.seek(span.start));
        let rest = &text[self.written_to..];
        let length = match style {
            ScalarStyle::Plain if value.is_empty() => {
                // A value that is left out stands just after its colon.
                if let Some(after) = rest.trim_start_matches(' ').strip_prefix(':') {
                    start = text.len() - after.len();
                    line = self.document.slots.last().map_or(line, |key| key.line as usize);
                }
                0
            }
            ScalarStyle::SingleQuoted | ScalarStyle::DoubleQuoted => quoted_length(&text[start..]),
            _ => text[start..self.cursor.seek(span.end).max(start)].trim_ascii_end().len(),
        };
        let place = start..start + length;
        let mut decoded = VERBATIM;
        if within_quotes(&text[place.clone()], style) != Some(value) {
            decoded = self.document.decoded.len() as u32;
            self.document.decoded.push(value.into());
        }
        let is_string = is_string || style != ScalarStyle::Plain;
        self.push(Shape::Scalar { style, is_string, decoded }, line, place);
    }
}

/// Whether a tag makes its node a string.
fn is_string(tag: Option<&Tag>) -> Result<bool, String> {
    match tag {
        None => Ok(false),
        Some(tag) if tag.is_yaml_core_schema() => Ok(tag.suffix == "str"),
        Some(tag) => Err(format!("YAML reads `{tag}` as a tag; put the value in single quotes")),
    }
}

/// The length of the quoted scalar that the text starts with. The parser's span may take in a comment.
fn quoted_length(text: &str) -> usize {
    let (bytes, mut at) = (text.as_bytes(), 1);
    while at < bytes.len() {
        match (bytes[0], &bytes[at..]) {
            (b'"', [b'\\', ..]) | (b'\'', [b'\'', b'\'', ..]) => at += 2,
            (mark, [byte, ..]) if mark == *byte => return at + 1,
            _ => at += 1,
        }
    }
    bytes.len()
}

/// Turns the parser's lines and columns, which count characters, into offsets in bytes.
struct Cursor<'t> {
    text: &'t str,
    line: usize,
    column: usize,
    offset: usize,
}

impl Cursor<'_> {
    /// It only moves forwards, so that a whole document takes linear time.
    fn seek(&mut self, to: Marker) -> usize {
        while (self.line, self.column) < (to.line(), to.col()) {
            let rest = &self.text[self.offset..];
            match rest.chars().next() {
                Some('\n' | '\r') if self.line < to.line() => {
                    self.offset += if rest.starts_with("\r\n") { 2 } else { 1 };
                    (self.line, self.column) = (self.line + 1, 0);
                }
                None | Some('\n' | '\r') => break,
                Some(c) => {
                    (self.offset, self.column) = (self.offset + c.len_utf8(), self.column + 1)
                }
            }
        }
        self.offset
    }
}
