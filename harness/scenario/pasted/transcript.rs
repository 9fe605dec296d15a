//! Going through pasted lines in order, and making steps of the commands among them.

use itertools::Itertools;
use streamcheck_model::{Bytes, Command, NodeLimits};

use super::entry::{Entry, number};
use super::form::{Form, first_word};
use super::frame::Frame;
use super::omitted::{Omitted, Witness};
use super::replies::Replies;
use super::sources::Sources;
use super::{capture, ids, shell};
use crate::scenario::bundle::{Bundle, calls_in};
use crate::scenario::read::{advance, node_setting, recover};
use crate::scenario::typed::{Setting, typed_words};
use crate::scenario::vocabulary::is_modelled_name;
use crate::scenario::word::is_name;
use crate::scenario::{Name, Reading, Run, Scenario, Step, Word, split};
use crate::yaml::Mistake;

#[derive(Default)]
pub struct Transcript {
    entries: Vec<Entry>,
    node_limits: Option<NodeLimits>,
    omitted: Omitted,
    sources: Sources,
    /// The line that is being read.
    line: usize,
    frame: Frame,
    replies: Replies,
    /// A comment has given a reply a name, so `${name}` counts from there on.
    has_names: bool,
    events: bool,
    /// How many commands of a pipeline have been read, and how many it has.
    pipeline: (usize, usize),
    /// Whether the steps are from MONITOR, once there is a step.
    is_capture: Option<bool>,
}

impl Transcript {
    pub fn read_block<'t>(
        &mut self,
        lines: impl Iterator<Item = (usize, &'t str)> + Clone,
    ) -> Result<(), Mistake> {
        let lines = self.frame.strip(lines)?;
        let is_marked = lines.iter().any(|(_, text)| Form::of(text).is_marked());
        let mut lines = lines.into_iter().peekable();
        while let Some((line, text)) = lines.next() {
            self.line = line;
            let mut is_answered =
                || lines.peek().is_some_and(|(_, next)| Form::of(next) == Form::Reply);
            match Form::of(text) {
                Form::Reply => {
                    self.sources.note_reply(text);
                    self.replies.reply(text, &mut self.entries)?;
                }
                // Copying often starts just after the first prompt.
                Form::Bare(bare)
                    if is_marked && !(is_modelled_name(first_word(bare)) && is_answered()) =>
                {
                    self.omitted.note_aside(line, bare);
                    self.replies.other_text(line, bare, &mut self.entries);
                }
                form => self.take(form).map_err(|cause| Mistake::at(line, cause))?,
            }
        }
        Ok(())
    }

    /// Notes a line outside the blocks of commands, which may quote the last reply.
    pub fn note_aside(&mut self, line: usize, text: &str) {
        self.omitted.note_aside(line, text);
        self.replies.remark(text, &mut self.entries);
    }

    pub fn finish(mut self) -> Result<Reading, Mistake> {
        if self.entries.is_empty() {
            let cause = if self.omitted.count == 0 { "commands" } else { "modelled commands" };
            return Err(Mistake::at(1, format!("there are no {cause}")));
        }
        self.omitted.check(&self.entries)?;
        if self.is_capture == Some(true) {
            ids::infer(&mut self.entries);
            ids::follow(&mut self.entries);
            self.entries = capture::arrange(self.entries);
        } else {
            ids::follow(&mut self.entries);
        }
        let (lines, steps) = self.entries.into_iter().map(|entry| (entry.line, entry.step)).unzip();
        let scenario = Scenario {
            node_limits: self.node_limits,
            events: self.events,
            steps,
            ..Scenario::default()
        };
        Ok(Reading { scenario, lines, passed_over: self.omitted.count })
    }

    fn take(&mut self, form: Form) -> Result<(), String> {
        match form {
            Form::Blank | Form::Reply | Form::Prompt { command: "", .. } => Ok(()),
            Form::Comment(text) => self.comment(text),
            Form::Bare(command) => self.typed(command, self.sources.current(), Witness::None),
            Form::Prompt { label, database, command } => {
                let client = self.sources.at_prompt(label, database);
                self.typed(command, client, Witness::Prompt)
            }
            Form::Shell(text) => self.shell(text),
            Form::Monitor { time, database, address, command } => {
                self.monitored(time, database, address, command)
            }
        }
    }

    fn typed(&mut self, command: &str, client: Name, witness: Witness) -> Result<(), String> {
        let is_named = self.has_names && command.contains("${");
        let (words, remark) =
            typed_words(command, if is_named { Setting::Yaml } else { Setting::Text })?;
        self.command(words, client, witness)?;
        self.replies.remark(remark, &mut self.entries);
        Ok(())
    }

    /// A finding prints as comments what cannot be typed in redis-cli.
    fn comment(&mut self, text: &str) -> Result<(), String> {
        let words = text.split_whitespace().collect_vec();
        let step = match words[..] {
            ["on", "the", "connection", name] if is_name(name) => {
                self.sources.switch_to(name.into());
                return Ok(());
            }
            ["crash:", name] if is_name(name) => {
                if !self
                    .entries
                    .iter()
                    .rev()
                    .any(|it| it.step.client().is_some_and(|own| own == name))
                {
                    return Err(format!("no earlier command is `# on the connection {name}`"));
                }
                Step::Crash(name.into())
            }
            ["advance:", first, ..]
                if first.trim_start_matches('-').starts_with(|c: char| c.is_ascii_digit()) =>
            {
                advance(&words[1..].join(" "))?
            }
            ["recover:", kind] => recover(kind)?,
            [_, "earlier", "step," | "steps,", "which", ..] => {
                return Err(
                    "the first steps are left out here; replay the finding's .yaml file".into()
                );
            }
            ["the", "reply", "is", "called", name, "below"] if is_name(name) => {
                self.last_run()?.bind = Some(name.into());
                self.has_names = true;
                return Ok(());
            }
            ["in", "one", "write:", "the", "next", count, "command" | "commands"] => {
                self.pipeline =
                    (0, count.parse().map_err(|_| format!("`{count}` is no number of commands"))?);
                return Ok(());
            }
            ["the", "write", "pauses", "at", "byte", at, "of", "that", "command"] => {
                let run = self.last_run()?;
                run.split =
                    if run.bundle == Some(Bundle::Pipeline) { at.parse().ok() } else { None };
                return run.split.map(drop).ok_or(
                    "only a command in one write with others can have a pause, at a byte's number"
                        .into(),
                );
            }
            ["another", "connection", "listens", "to", "__keyspace@0__:*"] => {
                self.events = true;
                return Ok(());
            }
            _ if text == "the connection drops before the reply is read" => {
                self.last_run()?.unread = true;
                return Ok(());
            }
            _ => {
                self.replies.remark(text, &mut self.entries);
                return Ok(());
            }
        };
        self.push(step, false)
    }

    fn last_run(&mut self) -> Result<&mut Run, String> {
        match self.entries.last_mut() {
            Some(Entry { step: Step::Run(run), .. }) => Ok(run),
            _ => Err("no command comes just before this line".into()),
        }
    }

    fn shell(&mut self, text: &str) -> Result<(), String> {
        self.replies.await_none();
        if let Some(seconds) = shell::pause(text) {
            return self.push(advance(&format!("{seconds}s"))?, false);
        } else if !shell::calls_client(text) {
            self.omitted.count += 1;
            return Ok(());
        }
        let call = shell::call(text)?;
        let words = typed_words(&call.command, Setting::Text)?.0;
        let run = Run::new(words.clone()).ok();
        // A read that waits for ever was in a terminal of its own.
        let timeout_ms = run.as_ref().and_then(Run::timeout_ms);
        let is_apart = timeout_ms.is_some_and(|ms| ms == 0 || call.is_background);
        let client =
            if is_apart { format!("c{}", self.line).into() } else { self.sources.current() };
        self.sources.in_shell(&client, call.port, call.database);
        if run.is_some_and(|run| run.command == Command::Multi) {
            return Err("each call has a connection of its own, so this MULTI queues nothing; \
                write the transaction as plain commands"
                .into());
        }
        refuse_escaped_id(&words)?;
        self.command(words, client, Witness::Prompt)
    }

    fn monitored(
        &mut self,
        time: &str,
        database: &str,
        address: &str,
        command: &str,
    ) -> Result<(), String> {
        let time_ms = time.split_once('.').and_then(|(seconds, fraction)| {
            Some(
                i64::from(seconds.parse::<u32>().ok()?) * 1000
                    + i64::from(fraction.get(..3)?.parse::<u16>().ok()?),
            )
        });
        let time_ms =
            time_ms.ok_or("a line of MONITOR starts with a time, such as 1700000000.123456")?;
        let words = split(command, false)?;
        refuse_escaped_id(&words)?;
        // All connections to a Unix socket have one address, so a read that may wait gets its own.
        let is_apart = address.starts_with("unix:")
            && !self.replies.is_queueing(address)
            && Run::new(words.clone()).is_ok_and(|run| run.timeout_ms().is_some());
        let client =
            Name::from(if is_apart { format!("{address} {}", self.line) } else { address.into() });
        self.sources.select(&client, database);
        self.command(words, client, Witness::Monitor)?;
        if let Some(entry) = self.entries.last_mut().filter(|entry| entry.line == self.line) {
            entry.time_ms = Some(time_ms);
        }
        self.replies.await_none();
        Ok(())
    }

    fn command(&mut self, words: Vec<Word>, client: Name, witness: Witness) -> Result<(), String> {
        if words.is_empty() {
            self.replies.await_none();
            return Ok(());
        }
        if let (Some(calls), false) = (calls_in(&words), witness == Witness::Monitor) {
            self.replies.await_unmodelled(&client);
            self.sources.check(&client, calls.iter().flat_map(Run::keys))?;
            let calls = calls.into_iter().map(|run| Run { client: client.clone(), ..run });
            return Bundle::Script
                .of(calls.collect())
                .into_iter()
                .try_for_each(|step| self.push(step, false));
        }
        let Some(mut run) = Run::new(&words[..]).ok().filter(|run| self.is_step(run, witness))
        else {
            self.replies.await_unmodelled(&client);
            return self.unmodelled(&words, &client, witness);
        };
        if self.pipeline.0 < self.pipeline.1 {
            (run.bundle, run.joins) = (Some(Bundle::Pipeline), self.pipeline.0 > 0);
            self.pipeline.0 += 1;
        }
        self.sources.check(&client, run.keys())?;
        self.replies.await_step(&client, run.command, self.entries.len());
        self.push(Step::Run(Run { client, ..run }), witness == Witness::Monitor)
    }

    /// What surrounds streams is a step only if it bears on an earlier one. A capture, whose times
    /// and connections are made up anew, has no such steps.
    fn is_step(&self, run: &Run, witness: Witness) -> bool {
        let mut earlier = self.entries.iter().filter_map(|entry| entry.step.run());
        match (run.command, run.subject()) {
            _ if run.areas().is_empty() => true,
            _ if witness == Witness::Monitor => false,
            (_, Some((_, name))) => earlier.any(|own| own.client == name),
            (Command::Unwatch, _) => earlier.any(|own| own.command == Command::Watch),
            (Command::Flushdb | Command::Swapdb | Command::Reset, _) => !self.entries.is_empty(),
            _ => earlier
                .filter(|own| own.command != Command::Set)
                .flat_map(Run::keys)
                .any(|key| run.keys().contains(&key)),
        }
    }

    fn unmodelled(
        &mut self,
        words: &[Word],
        client: &Name,
        witness: Witness,
    ) -> Result<(), String> {
        let text = |word: &Word| String::from_utf8_lossy(&word.literal_part()).into_owned();
        match words {
            // A finding is printed for redis-cli, which has no comments.
            [echo, note] if echo.is("ECHO") && text(note).starts_with("# ") => {
                return self.comment(&text(note)[2..]);
            }
            [select, database, ..] if select.is("SELECT") => {
                self.sources.select(client, &text(database))
            }
            [config, set, settings @ ..] if config.is("CONFIG") && set.is("SET") => {
                let mut limits = self.node_limits.unwrap_or_default();
                let mut is_taken = false;
                for (name, value) in settings.iter().tuples() {
                    let Some(setting) = node_setting(&mut limits, &text(name)) else { continue };
                    let value = number(value).and_then(|value| value.try_into().ok());
                    *setting = value.ok_or_else(|| format!("`{name}` takes a whole number"))?;
                    is_taken = true;
                }
                if is_taken {
                    return self.set_node_limits(limits);
                }
            }
            _ => {}
        }
        let words = Vec::<Bytes>::from_iter(words.iter().map(Word::literal_part));
        self.omitted.pass_over(self.line, words, witness, !self.entries.is_empty())
    }

    fn set_node_limits(&mut self, limits: NodeLimits) -> Result<(), String> {
        let adds = |entry: &Entry| entry.step.run().is_some_and(|run| run.command == Command::Xadd);
        if limits != self.node_limits.unwrap_or_default() && self.entries.iter().any(adds) {
            return Err("a scenario has one node size; set it before the first XADD".into());
        }
        self.node_limits = Some(limits);
        Ok(())
    }

    fn push(&mut self, step: Step, is_captured: bool) -> Result<(), String> {
        if *self.is_capture.get_or_insert(is_captured) != is_captured {
            return Err("MONITOR output and typed steps may show the same commands twice; keep one of the two".into());
        }
        self.entries.push(Entry::new(self.line, step));
        Ok(())
    }
}

/// MONITOR and shells quote this word in any case, so here quotes do not show that it is data.
fn refuse_escaped_id(words: &[Word]) -> Result<(), String> {
    let is_group_read = words.first().is_some_and(|name| name.is("XREADGROUP"));
    if is_group_read
        && words.iter().any(|word| ["&gt;", "&#62;", "&amp;gt;"].iter().any(|id| word.is(id)))
    {
        return Err("the ID has an HTML escape; write `>`".into());
    }
    Ok(())
}
