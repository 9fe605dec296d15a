//! A step, with what the pasted text tells of it.

use std::ops::Range;

use streamcheck_model::{Bytes, Command, Id};

use crate::scenario::{Run, Step, Word};

pub struct Entry {
    pub line: usize,
    pub step: Step,
    /// When the server ran it, in milliseconds of Unix time, if MONITOR says so.
    pub time_ms: Option<i64>,
    /// The ID that a `*` became, if that is quoted or can be worked out.
    pub id: Option<Id>,
}

impl Entry {
    pub fn new(line: usize, step: Step) -> Entry {
        Entry { line, step, time_ms: None, id: None }
    }
}

impl Run {
    pub(super) fn key_range(&self) -> Range<usize> {
        self.command.key_positions(&self.plain_words())
    }

    pub(crate) fn keys(&self) -> impl Iterator<Item = &Bytes> {
        self.words[self.key_range()].iter().filter_map(Word::text)
    }

    /// What follows an option of a read or of XPENDING, if it is a number.
    pub(super) fn number_after(&self, option: &str) -> Option<i64> {
        let options = self.words.iter().take_while(|word| !word.is("STREAMS"));
        number(options.skip_while(|word| !word.is(option)).nth(1)?)
    }

    /// The timeout of a blocking read.
    pub(super) fn timeout_ms(&self) -> Option<i64> {
        let is_read = matches!(self.command, Command::Xread | Command::Xreadgroup);
        if is_read { self.number_after("BLOCK") } else { None }
    }

    /// Where the ID of an XADD stands, after the options.
    pub(super) fn new_id_position(&self) -> Option<usize> {
        if self.command != Command::Xadd {
            return None;
        }
        let at = self.words.len() - self.command.read(&self.plain_words()).tail().len();
        (at < self.words.len()).then_some(at)
    }

    /// Whether it is an XADD that leaves the whole ID to the server.
    pub(super) fn has_auto_id(&self) -> bool {
        self.new_id_position().is_some_and(|at| self.words[at].is("*"))
    }
}

pub fn number(word: &Word) -> Option<i64> {
    streamcheck_model::integer(word.text()?)
}
