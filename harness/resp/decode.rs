//! Reading replies as their bytes arrive, in time and memory that the limits bound.

use serde::{Deserialize, Serialize};
use streamcheck_model::{Reply, integer};

use crate::text::quote;

/// Stream replies nest seven deep at most.
const MAX_DEPTH: usize = 32;
const MAX_LINE_BYTES: usize = 64 << 10;

/// Why bytes are not an acceptable reply.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, thiserror::Error)]
pub enum Malformed {
    #[error("bytes that are not RESP: {0}")]
    Syntax(String),
    #[error("a reply nested more than {MAX_DEPTH} deep")]
    TooDeep,
    #[error("a reply far larger than anything that was stored")]
    TooLarge,
}

/// Keeps the part of a reply that has arrived, so that no byte is read twice.
#[derive(Debug, Default)]
pub struct Decoder {
    open: Vec<Aggregate>,
    /// The memory that the reply in progress, or else the last one, takes.
    weight: usize,
}

#[derive(Debug)]
struct Aggregate {
    marker: u8,
    length: usize,
    items: Vec<Reply>,
}

impl Decoder {
    pub fn weight(&self) -> usize {
        self.weight
    }

    pub fn is_midway(&self) -> bool {
        !self.open.is_empty()
    }

    /// Consumes whole elements from `input`, up to the end of one reply of at most `limit` bytes.
    pub fn decode(&mut self, input: &mut &[u8], limit: usize) -> Result<Option<Reply>, Malformed> {
        if self.open.is_empty() {
            self.weight = 0;
        }
        loop {
            let Some((marker, line, rest)) = split_line(input)? else { return Ok(None) };
            let bad = || Malformed::Syntax(quote(&input[..input.len().min(40)]));
            let length = || integer(line).and_then(|n| usize::try_from(n).ok()).ok_or_else(bad);
            let (element, rest, weight) = match (marker, line) {
                (b'$', b"-1") => (Some(Reply::NilBulk), rest, 0),
                (b'*', b"-1") => (Some(Reply::NilArray), rest, 0),
                (b'$' | b'=' | b'!', _) => {
                    let length = length()?;
                    self.afford(length, limit)?;
                    let Some((text, rest)) = rest.split_at_checked(length + 2) else {
                        return Ok(None);
                    };
                    let text = text.strip_suffix(b"\r\n").ok_or_else(bad)?;
                    (Some(marked(marker, b'$', Reply::Bulk(text.into()))), rest, length)
                }
                (b'*' | b'%' | b'~' | b'>', _) => {
                    let length = length()?.saturating_mul(if marker == b'%' { 2 } else { 1 });
                    let weight = length.saturating_mul(size_of::<Reply>());
                    self.afford(weight, limit)?;
                    (self.begin(marker, length)?, rest, weight)
                }
                (b':', _) => (Some(number(line).ok_or_else(bad)?), rest, 0),
                (b'-', _) => (Some(Reply::Error(line.into())), rest, line.len()),
                (b'_', b"") => (Some(Reply::Null), rest, 0),
                (b'+' | b'#' | b',' | b'(', _) => {
                    (Some(marked(marker, b'+', Reply::Status(line.into()))), rest, line.len())
                }
                _ => return Err(bad()),
            };
            self.afford(weight, limit)?;
            self.weight += weight;
            *input = rest;
            if let Some(reply) = element.and_then(|element| self.place(element)) {
                return Ok(Some(reply));
            }
        }
    }

    fn afford(&self, more: usize, limit: usize) -> Result<(), Malformed> {
        if self.weight.saturating_add(more) > limit { Err(Malformed::TooLarge) } else { Ok(()) }
    }

    /// Opens an aggregate. An empty one is complete at once.
    fn begin(&mut self, marker: u8, length: usize) -> Result<Option<Reply>, Malformed> {
        if self.open.len() == MAX_DEPTH {
            return Err(Malformed::TooDeep);
        }
        let aggregate = Aggregate { marker, length, items: Vec::with_capacity(length) };
        if length == 0 {
            return Ok(Some(aggregate.finish()));
        }
        self.open.push(aggregate);
        Ok(None)
    }

    /// Puts an element into the open aggregates, and gives the whole reply once they are full.
    fn place(&mut self, mut element: Reply) -> Option<Reply> {
        while let Some(aggregate) = self.open.last_mut() {
            aggregate.items.push(element);
            element = self.open.pop_if(|full| full.items.len() == full.length)?.finish();
        }
        Some(element)
    }
}

impl Aggregate {
    fn finish(self) -> Reply {
        match self.marker {
            b'%' => Reply::Map(self.items),
            marker => marked(marker, b'*', Reply::Array(self.items)),
        }
    }
}

fn marked(marker: u8, usual: u8, reply: Reply) -> Reply {
    if marker == usual { reply } else { Reply::Other(marker, Box::new(reply)) }
}

/// RESP allows a plus sign. A number that has wrapped past 63 bits is wrong, but can be read past.
fn number(line: &[u8]) -> Option<Reply> {
    integer(line.strip_prefix(b"+").unwrap_or(line)).map(Reply::Int).or_else(|| {
        let unsigned =
            str::from_utf8(line).ok()?.parse::<u64>().ok().filter(|&value| value > i64::MAX as u64);
        unsigned.map(|_| Reply::Other(b':', Box::new(Reply::Status(line.into()))))
    })
}

/// A line's marker, its text, and what follows it.
type Line<'a> = (u8, &'a [u8], &'a [u8]);

fn split_line(input: &[u8]) -> Result<Option<Line<'_>>, Malformed> {
    let window = &input[..input.len().min(MAX_LINE_BYTES)];
    match window.iter().position(|&byte| byte == b'\n') {
        Some(end @ 2..) if input[end - 1] == b'\r' => {
            Ok(Some((input[0], &input[1..end - 1], &input[end + 1..])))
        }
        Some(end) => Err(Malformed::Syntax(quote(&input[..=end.min(40)]))),
        None if window.len() == MAX_LINE_BYTES => Err(Malformed::TooLarge),
        None => Ok(None),
    }
}
