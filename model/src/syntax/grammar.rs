//! The shape of a declaration. After its name, a command has a head, a list, options and a tail,
//! any of which may be empty.

use super::keyword::{Keyword, Values};
use super::operand::{Operand, Role};
use crate::{Behaviour, Situation};

/// How deep into a server's state a command reaches.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Scope {
    /// No key at all.
    Nothing,
    /// Whole keys, whatever they hold.
    Keys,
    /// A stream's entries, counters and settings.
    Entries,
    /// A stream's groups and consumers.
    Groups,
    /// A group's pending rows.
    Rows,
}

/// How many words a command has, its name included.
#[derive(Clone, Copy)]
pub(crate) enum Arity {
    Exactly(usize),
    AtLeast(usize),
}

pub(crate) struct Grammar {
    pub scope: Scope,
    pub writes: bool,
    pub arity: Arity,
    pub needs: Option<Behaviour>,
    pub head: &'static [Operand],
    /// Given once or more. Before options, it is a list of IDs, and ends with the last of those.
    pub list: Option<Operand>,
    pub options: &'static [Keyword],
    /// Each option can be given only once, and only in the order of the declaration.
    pub is_ordered: bool,
    /// The options of a sister command, which this one knows only in order to refuse them.
    pub refused: &'static [Keyword],
    /// It starts with the first word that is no option.
    pub tail: &'static [Operand],
    /// So many operands at the end of the tail can be given again and again.
    pub repeating: usize,
}

pub const fn reads(scope: Scope, arity: Arity, head: &'static [Operand]) -> Grammar {
    Grammar {
        scope,
        writes: false,
        arity,
        needs: None,
        head,
        list: None,
        options: &[],
        is_ordered: false,
        refused: &[],
        tail: &[],
        repeating: 0,
    }
}

pub const fn writes(scope: Scope, arity: Arity, head: &'static [Operand]) -> Grammar {
    Grammar { writes: true, ..reads(scope, arity, head) }
}

impl Grammar {
    pub const fn needing(self, behaviour: Behaviour) -> Grammar {
        Grammar { needs: Some(behaviour), ..self }
    }

    pub const fn list(self, operand: Operand) -> Grammar {
        Grammar { list: Some(operand), ..self }
    }

    pub const fn options(self, options: &'static [Keyword]) -> Grammar {
        Grammar { options, ..self }
    }

    pub const fn ordered_options(self, options: &'static [Keyword]) -> Grammar {
        Grammar { options, is_ordered: true, ..self }
    }

    pub const fn refusing(self, refused: &'static [Keyword]) -> Grammar {
        Grammar { refused, ..self }
    }

    pub const fn tail(self, tail: &'static [Operand], repeating: usize) -> Grammar {
        Grammar { tail, repeating, ..self }
    }

    /// Whether its keys follow STREAMS.
    pub fn has_streams(&self) -> bool {
        self.options.last().is_some_and(|last| matches!(last.declaration().0, Values::Paired(_)))
    }

    pub fn lists_keys(&self) -> bool {
        self.list.is_some_and(|operand| operand.role == Role::Key)
    }

    /// The options and the forms of operands, each with the behaviour that it needs.
    pub fn features(&self) -> impl Iterator<Item = (Situation, Option<Behaviour>)> {
        let keywords = self.options.iter();
        let values = keywords.clone().flat_map(|keyword| keyword.declaration().0.operands());
        let own = self.head.iter().chain(&self.list).chain(self.tail);
        let forms = values.flat_map(|value| value.forms).chain(own.flat_map(|own| own.forms));
        let has_several_keys = self.has_streams() || self.lists_keys();
        (keywords.filter_map(|keyword| Some((keyword.situation()?, keyword.needs()))))
            .chain(forms.map(|form| (form.situation, form.needs)))
            .chain(has_several_keys.then_some((Situation::SeveralKeys, None)))
    }
}
