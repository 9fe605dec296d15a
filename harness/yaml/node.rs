//! Typed access to a document. Whatever is not as asked is a mistake on its own line.

use std::ops::Range;

use itertools::Itertools;
use saphyr_parser::ScalarStyle;

use super::document::{Shape, Slot};
use super::{Document, Mistake, Scalar};
use crate::text::did_you_mean;

/// A scalar, a list or a mapping. An alias is read as what it stands for.
#[derive(Clone, Copy)]
pub struct Node<'d> {
    document: &'d Document<'d>,
    index: usize,
}

/// A mapping in which each key is a scalar, and comes once.
#[derive(Clone, Copy)]
pub struct Map<'d>(Node<'d>);

impl Document<'_> {
    pub fn root(&self) -> Node<'_> {
        Node { document: self, index: 0 }
    }
}

impl<'d> Node<'d> {
    /// The line on which it starts, counted from 1.
    pub fn line(self) -> usize {
        self.document.slots[self.index].line as usize
    }

    /// Where it is written, in bytes.
    pub fn span(self) -> Range<usize> {
        self.document.slots[self.index].span()
    }

    pub fn mistake(self, cause: impl Into<String>) -> Mistake {
        Mistake::at(self.line(), cause)
    }

    fn resolved(self) -> Node<'d> {
        match self.document.slots[self.index].shape {
            Shape::Alias { target } => Node { index: target as usize, ..self },
            _ => self,
        }
    }

    fn slot(self) -> &'d Slot {
        &self.document.slots[self.resolved().index]
    }

    /// What it means, if it is a scalar.
    pub fn scalar(self) -> Option<Scalar<'d>> {
        let value = self.document.value(self.slot())?;
        let is_string = matches!(self.slot().shape, Shape::Scalar { is_string: true, .. });
        Some(if is_string { Scalar::Text(value) } else { Scalar::of_plain(value) })
    }

    pub fn is_null(self) -> bool {
        self.scalar() == Some(Scalar::Null)
    }

    /// Any scalar but null, as it is spelled: a name may look like a number.
    pub fn text(self) -> Option<&'d str> {
        if self.is_null() { None } else { self.document.value(self.slot()) }
    }

    /// The lines of a scalar as they stand in the file, with their numbers, before YAML joins them.
    pub fn source_lines(self) -> impl Iterator<Item = (usize, &'d str)> {
        let Shape::Scalar { style, .. } = self.slot().shape else {
            return None.into_iter().flatten();
        };
        let source = &self.document.text[self.slot().span()];
        let header = matches!(style, ScalarStyle::Literal | ScalarStyle::Folded);
        Some((self.resolved().line()..).zip(source.lines()).skip(header.into()))
            .into_iter()
            .flatten()
    }

    /// What follows it in the file.
    pub fn text_after(self) -> &'d str {
        &self.document.text[self.span().end..]
    }

    pub fn is_map(self) -> bool {
        matches!(self.slot().shape, Shape::Collection { is_map: true, .. })
    }

    /// Whether it is a list or a mapping in brackets.
    pub(super) fn is_flow(self) -> bool {
        matches!(self.slot().shape, Shape::Collection { is_flow: true, .. })
    }

    pub(super) fn children(self) -> impl Iterator<Item = Node<'d>> + Clone {
        let after = |node: Node| match node.document.slots[node.index].shape {
            Shape::Collection { after, .. } => after as usize,
            _ => node.index + 1,
        };
        let first = Node { index: self.resolved().index + 1, ..self };
        let end = after(self.resolved());
        let next = move |node: &Node<'d>| {
            (node.index < end).then(|| Node { index: after(*node), ..*node })
        };
        std::iter::successors(Some(first), next).take_while(move |node| node.index < end)
    }

    /// The items, if it is a list.
    pub fn items(self) -> Option<impl Iterator<Item = Node<'d>> + Clone> {
        matches!(self.slot().shape, Shape::Collection { is_map: false, .. })
            .then(|| self.children())
    }

    /// The mapping. `wanted` says what should stand here, in case something else does.
    pub fn map(self, wanted: &str) -> Result<Map<'d>, Mistake> {
        if !self.is_map() {
            return Err(self.mistake(format!("expected {wanted}")));
        }
        let keys = || self.children().step_by(2);
        if let Some(key) = keys().find(|key| key.text().is_none()) {
            return Err(key.mistake("a key must be a word"));
        }
        match keys().duplicates_by(|key| key.text()).next() {
            Some(key) => {
                Err(key.mistake(format!("`{}` is given twice", key.text().unwrap_or_default())))
            }
            None => Ok(Map(self)),
        }
    }
}

/// A key that is absent, or has no value, gives `None` or an empty list.
impl<'d> Map<'d> {
    pub fn node(self) -> Node<'d> {
        self.0
    }

    /// Each key's name, the key, and its value.
    pub fn entries(self) -> impl Iterator<Item = (&'d str, Node<'d>, Node<'d>)> {
        self.0.children().tuples().map(|(key, value)| (key.text().unwrap_or_default(), key, value))
    }

    /// Refuses any other keys than these. `owner` names the mapping, as in "a step".
    pub fn only(self, owner: &str, keys: &[&str]) -> Result<Map<'d>, Mistake> {
        let Some((name, key, _)) = self.entries().find(|(name, ..)| !keys.contains(name)) else {
            return Ok(self);
        };
        let (hint, keys) = (did_you_mean(name, keys.iter().copied()), keys.join(", "));
        Err(key.mistake(format!("unknown field `{name}` ({owner} takes {keys}){hint}")))
    }

    /// The key and its value, even if that is null.
    pub fn entry(self, key: &str) -> Option<(Node<'d>, Node<'d>)> {
        self.entries().find(|(name, ..)| *name == key).map(|(_, key, value)| (key, value))
    }

    pub fn get(self, key: &str) -> Option<Node<'d>> {
        self.entry(key).map(|(_, value)| value).filter(|value| !value.is_null())
    }

    /// A mistake on the line of this key, or of the mapping if it lacks the key.
    pub fn mistake(self, key: &str, cause: impl Into<String>) -> Mistake {
        self.entry(key).map_or(self.0, |(key, _)| key).mistake(cause)
    }

    fn typed<T>(
        self,
        key: &str,
        wanted: &str,
        read: impl FnOnce(Node<'d>) -> Option<T>,
    ) -> Result<Option<T>, Mistake> {
        let refusal = || self.mistake(key, format!("`{key}` takes {wanted}"));
        self.get(key).map(|value| read(value).ok_or_else(refusal)).transpose()
    }

    pub fn text(self, key: &str) -> Result<Option<&'d str>, Mistake> {
        self.typed(key, "one string", Node::text)
    }

    /// A string that must be there.
    pub fn required(self, key: &str) -> Result<&'d str, Mistake> {
        self.text(key)?.ok_or_else(|| self.mistake(key, format!("`{key}` is missing")))
    }

    /// A string, as `parse` understands it.
    pub fn parsed<T>(
        self,
        key: &str,
        parse: impl FnOnce(&'d str) -> Result<T, String>,
    ) -> Result<Option<T>, Mistake> {
        self.text(key)?.map(parse).transpose().map_err(|cause| self.mistake(key, cause))
    }

    /// A whole number that fits `T`, with or without quotes.
    pub fn number<T: TryFrom<i64>>(self, key: &str) -> Result<Option<T>, Mistake> {
        self.typed(key, "a whole number", |value| match value.scalar()? {
            Scalar::Int(number) => number.try_into().ok(),
            _ => value.text()?.parse::<i64>().ok()?.try_into().ok(),
        })
    }

    pub fn flag(self, key: &str) -> Result<Option<bool>, Mistake> {
        self.typed(key, "true or false", |value| match value.scalar()? {
            Scalar::Bool(flag) => Some(flag),
            _ => None,
        })
    }

    pub fn list(
        self,
        key: &str,
    ) -> Result<impl Iterator<Item = Node<'d>> + Clone + use<'d>, Mistake> {
        let items = self.typed(key, "a list, with `- ` before each item", Node::items)?;
        Ok(items.into_iter().flatten())
    }

    /// A list of strings, each as `parse` understands it.
    pub fn parsed_list<T>(
        self,
        key: &str,
        parse: impl Fn(&'d str) -> Result<T, String>,
    ) -> Result<Vec<T>, Mistake> {
        let read = |item: Node<'d>| {
            let text = item.text().ok_or_else(|| format!("`{key}` takes a list of strings"));
            text.and_then(&parse).map_err(|cause| item.mistake(cause))
        };
        self.list(key)?.map(read).collect()
    }

    /// Refuses a file whose `version` is past `newest`. Call it before [`Map::only`], as a later
    /// version may have other keys.
    pub fn up_to_version(self, newest: u64) -> Result<Map<'d>, Mistake> {
        match self.number::<u64>("version")? {
            Some(version) if version > newest => Err(self
                .mistake("version", format!("format version {version} needs a newer streamcheck"))),
            _ => Ok(self),
        }
    }
}
