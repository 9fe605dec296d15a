//! The words of a command: how they are typed, and how `${name}` gets its value.

use std::collections::BTreeMap;
use std::fmt;
use std::str::Chars;
use std::sync::Arc;

use itertools::PeekingNext;
use streamcheck_model::{Bytes, Reply, digits};

use crate::text::{escape, quote};

/// The name of a client or of a remembered reply.
pub type Name = hipstr::HipStr<'static>;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Word {
    Text(Bytes),
    Template(Arc<[Piece]>),
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Piece {
    Text(Bytes),
    Variable(Name),
}

impl Word {
    pub fn text(&self) -> Option<&Bytes> {
        if let Word::Text(text) = self { Some(text) } else { None }
    }

    pub fn is(&self, keyword: &str) -> bool {
        self.text().is_some_and(|text| text.eq_ignore_ascii_case(keyword.as_bytes()))
    }

    pub fn variables(&self) -> impl Iterator<Item = &Name> {
        let pieces = if let Word::Template(pieces) = self { &pieces[..] } else { &[] };
        pieces
            .iter()
            .filter_map(|piece| if let Piece::Variable(name) = piece { Some(name) } else { None })
    }

    pub fn literal_part(&self) -> Bytes {
        self.resolve(&Bindings::default())
    }

    pub fn resolve(&self, bindings: &Bindings) -> Bytes {
        match self {
            Word::Text(text) => text.clone(),
            Word::Template(pieces) => {
                Bytes::concat(pieces.iter().filter_map(|piece| match piece {
                    Piece::Text(text) => Some(text),
                    Piece::Variable(name) => bindings.0.get(name),
                }))
            }
        }
    }

    /// Text in which only `${name}` is special.
    pub fn unquoted(text: &str) -> Result<Word, String> {
        let (mut builder, mut chars) = (Builder::default(), text.chars());
        while let Some(c) = chars.next() {
            builder.push_or_variable(c, &mut chars)?;
        }
        Ok(builder.finish())
    }
}

impl From<Bytes> for Word {
    fn from(text: Bytes) -> Word {
        Word::Text(text)
    }
}

impl From<&'static str> for Word {
    fn from(text: &'static str) -> Word {
        Word::Text(streamcheck_model::word(text))
    }
}

impl fmt::Display for Word {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let pieces = match self {
            Word::Text(text) => return f.write_str(&quote(text)),
            Word::Template(pieces) => pieces,
        };
        let literal = self.literal_part();
        let mark = if !literal.is_empty() && quote(&literal).starts_with('"') { "\"" } else { "" };
        f.write_str(mark)?;
        for piece in pieces.iter() {
            match piece {
                Piece::Text(text) => f.write_str(&escape(text))?,
                Piece::Variable(name) => write!(f, "${{{name}}}")?,
            }
        }
        f.write_str(mark)
    }
}

/// The replies that steps have asked to remember with `as`.
#[derive(Clone, Debug, Default)]
pub struct Bindings(BTreeMap<Name, Bytes>);

impl Bindings {
    /// Remembers a string or an integer. Any other reply stands for the empty string.
    pub fn bind(&mut self, name: &Name, reply: &Reply) {
        let value = reply.text().cloned().or(reply.int().map(digits));
        self.0.insert(name.clone(), value.unwrap_or_default());
    }

    pub fn has(&self, name: &str) -> bool {
        self.0.contains_key(name)
    }

    pub fn resolve(&self, words: &[Word]) -> Vec<Bytes> {
        words.iter().map(|word| word.resolve(self)).collect()
    }
}

/// Splits a line as redis-cli does. With `variables`, `${name}` counts outside single quotes.
pub fn split(line: &str, variables: bool) -> Result<Vec<Word>, String> {
    spelled(line, variables).map(|(_, word)| word).collect()
}

/// The words of [`split`] one at a time, each with the line from its start on.
pub fn spelled(line: &str, variables: bool) -> impl Iterator<Item = (&str, Result<Word, String>)> {
    let mut chars = line.chars();
    std::iter::from_fn(move || {
        // A pasted line may have no-break spaces where spaces were meant.
        let rest = chars.as_str().trim_start();
        chars = rest.chars();
        let builder = Builder { ignores_variables: !variables, ..Builder::default() };
        (!rest.is_empty()).then(|| (rest, builder.word(&mut chars)))
    })
}

fn next_if(chars: &mut Chars, is_wanted: impl Fn(char) -> bool) -> Option<char> {
    chars.peeking_next(|&c| is_wanted(c))
}

#[derive(Default)]
struct Builder {
    pieces: Vec<Piece>,
    text: Vec<u8>,
    ignores_variables: bool,
}

impl Builder {
    fn word(mut self, chars: &mut Chars) -> Result<Word, String> {
        while let Some(c) = next_if(chars, |c| !c.is_whitespace()) {
            match c {
                '"' | '\'' => self.quoted(c, chars)?,
                _ => self.push_or_variable(c, chars)?,
            }
        }
        Ok(self.finish())
    }

    fn push(&mut self, c: char) {
        self.text.extend(c.encode_utf8(&mut [0; 4]).as_bytes());
    }

    fn push_or_variable(&mut self, c: char, chars: &mut Chars) -> Result<(), String> {
        if c != '$' || self.ignores_variables || next_if(chars, |c| c == '{').is_none() {
            self.push(c);
            return Ok(());
        }
        let name: String = std::iter::from_fn(|| next_if(chars, is_name_char)).collect();
        if name.is_empty() || chars.next() != Some('}') {
            return Err("`${` must be followed by a name and `}`; for the text itself, put it in single quotes".into());
        }
        self.end_text();
        self.pieces.push(Piece::Variable(name.into()));
        Ok(())
    }

    fn quoted(&mut self, mark: char, chars: &mut Chars) -> Result<(), String> {
        loop {
            match chars.next().ok_or_else(|| format!("a {mark} is never closed"))? {
                c if c == mark => break,
                '\\' if mark == '"' => self.escaped(chars),
                '\\' if next_if(chars, |c| c == mark).is_some() => self.push(mark),
                c if mark == '"' => self.push_or_variable(c, chars)?,
                c => self.push(c),
            }
        }
        match chars.clone().next() {
            Some(c) if !c.is_whitespace() => {
                Err(format!("a closing {mark} must be followed by a space"))
            }
            _ => Ok(()),
        }
    }

    fn escaped(&mut self, chars: &mut Chars) {
        let mut ahead = chars.clone();
        let marker = ahead.next();
        let mut digit = || ahead.next()?.to_digit(16);
        if let (Some('x'), Some(high), Some(low)) = (marker, digit(), digit()) {
            self.text.push((high * 16 + low) as u8);
            *chars = ahead;
            return;
        }
        match chars.next() {
            Some('n') => self.push('\n'),
            Some('r') => self.push('\r'),
            Some('t') => self.push('\t'),
            Some('b') => self.push('\x08'),
            Some('a') => self.push('\x07'),
            other => other.into_iter().for_each(|c| self.push(c)),
        }
    }

    fn end_text(&mut self) {
        if !self.text.is_empty() {
            self.pieces.push(Piece::Text(std::mem::take(&mut self.text).into()));
        }
    }

    fn finish(mut self) -> Word {
        if self.pieces.is_empty() {
            return Word::Text(self.text[..].into());
        }
        self.end_text();
        Word::Template(self.pieces.into())
    }
}

pub fn is_name(text: &str) -> bool {
    !text.is_empty() && text.chars().all(is_name_char)
}

fn is_name_char(c: char) -> bool {
    c.is_alphanumeric() || matches!(c, '_' | '-' | '.')
}
