//! A command line, cut into the parts that its command declares.

use std::iter::repeat_n;
use std::ops::Range;

use super::command::Command;
use super::grammar::Grammar;
use super::keyword::Keyword;
use super::operand::{Operand, Role, STRAY, WORD};
use crate::error::{Result, SYNTAX};
use crate::{Bytes, Id, Profile, Situation, Situations};

/// A command line as the newest profiles read it, however malformed it is.
#[derive(Clone, Copy, Debug)]
pub struct Request<'a> {
    command: Command,
    words: &'a [Bytes],
    /// Where each part starts.
    head: usize,
    list: usize,
    options: usize,
    tail: usize,
}

/// An option with its values, or a word that stands among the options and is none.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Clause<'a> {
    /// Which option it is. One that lacks its values is none.
    pub keyword: Option<Keyword>,
    /// Its first word, as it was given.
    pub word: &'a Bytes,
    /// The position of that word in the line.
    pub at: usize,
    /// The words that belong to it.
    pub values: &'a [Bytes],
}

impl Command {
    /// Reads a line that names this command. That allocates nothing.
    pub fn read(self, words: &[Bytes]) -> Request<'_> {
        let grammar = self.grammar();
        let head = words.len().min(self.name_length());
        let list = words.len().min(head + grammar.head.len());
        let options = match grammar.list {
            None => list,
            Some(_) if grammar.options.is_empty() => words.len(),
            Some(_) => list + words[list..].iter().take_while(|id| Id::parse(id).is_some()).count(),
        };
        let tail = end_of_options(grammar, words, options);
        Request { command: self, words, head, list, options, tail }
    }

    /// Which of the words a server could take for keys, however malformed the command is.
    pub fn key_positions(self, words: &[Bytes]) -> Range<usize> {
        let grammar = self.grammar();
        let keys = match () {
            // Some servers look the key up before they look at the subcommand.
            () if self.family().is_some() => 2..3,
            () if grammar.has_streams() => self.read(words).keys_after_streams(),
            () if grammar.lists_keys() => 1..words.len(),
            () => 1..1 + grammar.head.iter().take_while(|own| own.role == Role::Key).count(),
        };
        keys.start.min(words.len())..keys.end.min(words.len())
    }
}

fn end_of_options(grammar: &Grammar, words: &[Bytes], start: usize) -> usize {
    if grammar.is_ordered {
        let after = |at, keyword| Clause::among([keyword], words, at).map_or(at, |it| it.end());
        grammar.options.iter().fold(start, after)
    } else if grammar.tail.is_empty() {
        words.len()
    } else {
        let mut end = start;
        while let Some(clause) = Clause::among(grammar.options, words, end) {
            end = clause.end();
        }
        end
    }
}

impl<'a> Request<'a> {
    /// The command.
    pub fn command(&self) -> Command {
        self.command
    }

    pub(crate) fn name(&self) -> &'a [Bytes] {
        &self.words[..self.head]
    }

    /// The operands that every use of the command starts with.
    pub(crate) fn head<const N: usize>(&self) -> Result<&'a [Bytes; N]> {
        Ok(self.words[self.head..self.list].first_chunk().ok_or(SYNTAX)?)
    }

    /// All that follows the head.
    pub(crate) fn after_head(&self) -> &'a [Bytes] {
        &self.words[self.list..]
    }

    /// The keys or IDs that follow the head.
    pub fn list(&self) -> &'a [Bytes] {
        &self.words[self.list..self.options]
    }

    /// The options, from left to right.
    pub fn clauses(&self) -> impl Iterator<Item = Clause<'a>> + use<'a> {
        let (grammar, words, mut at) =
            (self.command.grammar(), &self.words[..self.tail], self.options);
        std::iter::from_fn(move || {
            let stray = Clause { keyword: None, word: words.get(at)?, at, values: &[] };
            let known = grammar.options.iter().chain(grammar.refused);
            let clause = Clause::among(known, words, at).unwrap_or(stray);
            at = clause.end();
            Some(clause)
        })
    }

    /// The operands that follow the options.
    pub fn tail(&self) -> &'a [Bytes] {
        &self.words[self.tail..]
    }

    /// The last use of an option, which is the one that counts.
    pub fn option(&self, keyword: Keyword) -> Option<Clause<'a>> {
        self.clauses().filter(|clause| clause.keyword == Some(keyword)).last()
    }

    /// Whether the line has an option.
    pub fn has(&self, keyword: Keyword) -> bool {
        self.option(keyword).is_some()
    }

    /// The options that the line has, with forms such as `~` and `*`, whether or not it is valid.
    pub fn options_used(&self) -> Situations {
        let forms = self.operands().zip(self.words).flat_map(|(operand, word)| {
            operand.forms.iter().filter(|form| (form.matches)(word)).map(|form| form.situation)
        });
        let has_several_keys = self.command.key_positions(self.words).len() > 1
            && self.command.grammar().head.is_empty();
        (self.clauses().filter_map(|clause| clause.keyword?.situation()))
            .chain(forms)
            .chain(has_several_keys.then_some(Situation::SeveralKeys))
            .collect()
    }

    /// The role of each word, the name included.
    pub fn roles(&self) -> impl Iterator<Item = Role> {
        self.operands().map(|operand| operand.role)
    }

    /// The words that play a role.
    pub fn all(&self, role: Role) -> impl Iterator<Item = &'a Bytes> {
        self.words.iter().zip(self.roles()).filter(move |word| word.1 == role).map(|word| word.0)
    }

    /// The first word that plays a role.
    pub fn first(&self, role: Role) -> Option<&'a Bytes> {
        self.all(role).next()
    }

    fn operands(&self) -> impl Iterator<Item = &'static Operand> {
        let grammar = self.command.grammar();
        let repeating = &grammar.tail[grammar.tail.len() - grammar.repeating..];
        let tail = grammar.tail.iter().chain(repeating.iter().cycle());
        repeat_n(&WORD, self.head)
            .chain(grammar.head)
            .chain(grammar.list.iter().cycle().take(self.options - self.list))
            .chain(self.clauses().flat_map(Clause::operands))
            .chain(tail.chain(std::iter::repeat(&STRAY)))
            .take(self.words.len())
    }

    /// Whether a name in the line reads as STREAMS, so that servers can disagree on which words are
    /// keys, and no prefix on them is sure to be both safe and without effect.
    pub fn has_doubtful_keys(&self) -> bool {
        let mut later = self.clauses().skip_while(|clause| {
            clause.keyword != Some(Keyword::Group) || clause.swallowed_streams().is_none()
        });
        later.next().is_some() && later.any(|clause| clause.keyword.is_some())
    }

    /// The first half of what follows STREAMS. A server may look for that word before it reads the
    /// options, so where an option has swallowed it, and so spoilt the command, it counts as well.
    fn keys_after_streams(&self) -> Range<usize> {
        let end = self.words.len();
        let after = |streams: usize| streams + 1..streams + 1 + (end - streams - 1).div_ceil(2);
        let (mut in_name, mut in_number) = (None, None);
        for clause in self.clauses() {
            match clause.keyword {
                Some(Keyword::Streams | Keyword::GroupStreams) => {
                    return in_number.unwrap_or(clause.at) + 1..after(clause.at).end;
                }
                Some(Keyword::Group) => in_name = in_name.or(clause.swallowed_streams()),
                _ => in_number = in_number.or(clause.swallowed_streams()),
            }
        }
        in_name.into_iter().chain(in_number).min().map_or(end..end, after)
    }
}

impl<'a> Clause<'a> {
    fn among<'k>(
        keywords: impl IntoIterator<Item = &'k Keyword>,
        words: &'a [Bytes],
        at: usize,
    ) -> Option<Clause<'a>> {
        let (word, after) = words.get(at..)?.split_first()?;
        let text = word.as_slice();
        let keyword = *keywords.into_iter().find(|keyword| keyword.is(text))?;
        let values = &after[..keyword.declaration().0.length(after)?];
        Some(Clause { keyword: Some(keyword), word, at, values })
    }

    /// The position of the word after it.
    pub fn end(&self) -> usize {
        self.at + 1 + self.values.len()
    }

    /// Its last value: for most options, the only one. An option with none gives its own word.
    pub fn value(&self) -> &'a Bytes {
        self.values.last().unwrap_or(self.word)
    }

    pub(crate) fn is_beyond(&self, profile: &Profile) -> bool {
        self.keyword.and_then(Keyword::needs).is_some_and(|need| !profile.has(need))
    }

    fn swallowed_streams(&self) -> Option<usize> {
        Some(self.at + 1 + self.values.iter().position(|value| Keyword::Streams.is(value))?)
    }

    fn operands(self) -> impl Iterator<Item = &'static Operand> {
        let length = self.values.len();
        (0..=length).map(move |index| match (self.keyword, index) {
            (None, _) => &STRAY,
            (Some(_), 0) => &WORD,
            (Some(keyword), _) => keyword.declaration().0.operand(index - 1, length),
        })
    }
}
