//! What a scenario leaves out of a pasted text. None of it may bear on a stream.

use std::collections::HashSet;

use streamcheck_model::{Bytes, Command};

use super::entry::Entry;
use super::form::{Form, first_word, shows_command};
use crate::scenario::vocabulary::{Bearing, bearing, is_command_name};
use crate::scenario::{Word, outside_the_model, split};
use crate::text::{abridge, quote};
use crate::yaml::Mistake;

/// How it is known that a line is a command.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Witness {
    /// It is not: the line may be any text.
    None,
    /// It stands after a prompt, or after `redis-cli`.
    Prompt,
    /// MONITOR shows it, and would also show the commands of a script.
    Monitor,
}

#[derive(Default)]
pub struct Omitted {
    /// How many commands were passed over.
    pub count: usize,
    /// The commands that may name a key, with their lines.
    commands: Vec<(usize, Vec<Bytes>)>,
    /// The lines of prose or output that start like a command.
    asides: Vec<(usize, Vec<Bytes>)>,
}

impl Omitted {
    /// Passes over a command that is not modelled, unless it is already clear that it matters.
    pub fn pass_over(
        &mut self,
        line: usize,
        words: Vec<Bytes>,
        witness: Witness,
        follows_steps: bool,
    ) -> Result<(), String> {
        let name = words.first().map_or(&[][..], |name| name);
        // A name with an X is a stream command that is misspelt, or one that the model lacks.
        let is_other_command = witness != Witness::None
            && name
                .first()
                .is_some_and(|first| first.is_ascii_alphabetic() && !b"xX".contains(first))
            && name.iter().all(|byte| byte.is_ascii_alphanumeric() || b"._".contains(byte));
        match bearing(&words) {
            Some(Bearing::Housekeeping) => {}
            Some(Bearing::OnEverything) if !follows_steps => {}
            Some(Bearing::OnItsKeys) => self.commands.push((line, words)),
            Some(Bearing::Script) if witness == Witness::Monitor => {
                self.commands.push((line, words))
            }
            None if is_other_command => self.commands.push((line, words)),
            Some(Bearing::OnEverything | Bearing::Script) => {
                let cause = outside_the_model(&words[..1]);
                return Err(format!(
                    "{cause}; it may change a stream, so it cannot be passed over"
                ));
            }
            None => return Err(outside_the_model(&words)),
        }
        self.count += 1;
        Ok(())
    }

    /// Notes a line that is taken for prose or output, in case it was meant as a command.
    pub fn note_aside(&mut self, line: usize, text: &str) {
        let is_markup = |c: char| c.is_ascii_digit() || c.is_whitespace() || "-*+.)`".contains(c);
        let text =
            if Form::of(text).is_marked() { text } else { text.trim_start_matches(is_markup) };
        let command = match Form::of(text) {
            Form::Bare(command) | Form::Prompt { command, .. } | Form::Monitor { command, .. }
                if is_command_name(first_word(command)) =>
            {
                command
            }
            Form::Shell(call) if shows_command(text) => call,
            _ => return,
        };
        let command = command.trim_end_matches('`');
        // A sentence may well start by quoting a command.
        if command.contains("` ") || command.ends_with(['.', ':']) {
            return;
        }
        let words = split(command, false).unwrap_or_default();
        self.asides.push((line, words.iter().map(Word::literal_part).collect()));
    }

    /// Refuses whatever was left out and names a stream of the scenario.
    pub fn check(&self, entries: &[Entry]) -> Result<(), Mistake> {
        if self.commands.is_empty() && self.asides.is_empty() {
            return Ok(());
        }
        let is_on_streams = |command: Command| {
            command.name().starts_with('X') || matches!(command, Command::Rename | Command::Copy)
        };
        let runs = entries.iter().filter_map(|entry| entry.step.run());
        let streams: HashSet<&Bytes> =
            runs.filter(|run| is_on_streams(run.command)).flat_map(|run| run.keys()).collect();
        for (line, words) in &self.commands {
            if let Some(key) = words[1..].iter().find(|word| streams.contains(word)) {
                let (cause, key) = (outside_the_model(words), abridge(quote(key), 60));
                return Err(Mistake::at(
                    *line,
                    format!("{cause}; it names the stream {key}, so it cannot be passed over"),
                ));
            }
        }
        let names_stream = |words: &[Bytes]| {
            let start =
                (0..words.len()).find_map(|at| Some((at, Command::identify(&words[at..])?)));
            let keys = match start {
                Some((at, command)) => &words[at..][command.key_positions(&words[at..])],
                None => words.get(1..2).unwrap_or_default(),
            };
            keys.iter().any(|key| streams.contains(key))
        };
        match self.asides.iter().find(|(_, words)| names_stream(words)) {
            Some((line, _)) => Err(Mistake::at(
                *line,
                "this may be a command, but it stands apart from the others; write it as they are \
                 written, or start the line with `#`",
            )),
            None => Ok(()),
        }
    }
}
