//! Filling in `expect` from a server's replies, for all but the values that vary from run to run.

use std::path::Path;
use std::sync::Arc;

use streamcheck_model::{Bytes, Expected, Id, Reply};

use super::session::Session;
use crate::investigate::Lab;
use crate::judge::expected_replies;
use crate::plan::{Plan, Reads, TIME_OF_DAY_MS, Unrunnable};
use crate::run::Pace;
use crate::scenario::{
    Bindings, Mistake, Name, Piece, Pin, ScenarioFile, Step, Word, read_text, replace_file,
    with_pins,
};
use crate::text::printable;
use crate::{Error, Result};

/// What [`Session::record`] did to a file.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Recorded {
    /// The file.
    pub name: String,
    /// How many steps got their first `expect`.
    pub added: usize,
    /// The steps whose `expect` no longer held and was replaced, each by the line that it was on.
    pub replaced: Vec<usize>,
}

impl std::fmt::Display for Recorded {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{}: {} added", self.name, crate::text::counted(self.added, "expectation"))?;
        self.replaced.iter().try_for_each(|line| {
            write!(f, "; the one for the step on line {line} did not hold, and was replaced")
        })
    }
}

impl Session {
    /// Runs a YAML scenario and writes the replies into it. Comments stay, and so does each
    /// `expect` that holds. The file is replaced whole or not at all.
    pub fn record(&self, path: impl AsRef<Path>) -> Result<Recorded> {
        let path = path.as_ref();
        let text = read_text(path)?;
        let file = ScenarioFile::parse(path, &text)?;
        if !ScenarioFile::is_yaml(path) {
            return Err(Error::file(
                path,
                "plain commands have no place for `expect`; list them under `steps:` in a .yaml file",
            ));
        }
        let not_recorded =
            |why: String| Error::Inconclusive(format!("{}: not recorded: {why}", file.name));
        let mut lab = Lab::new(&self.build)?;
        let plan = Plan::new(&file.scenario, lab.capabilities(), Reads::AroundLast(None)).map_err(
            |why| match why {
                Unrunnable::Senseless(step, why) => {
                    Mistake::at(file.line(step), why).in_file(&file.name)
                }
                why => not_recorded(why.to_string()),
            },
        )?;
        let ran =
            lab.run_all(vec![(file.scenario.clone(), plan)], Pace::leisurely(lab.capabilities()));
        let trial = ran.map_err(|halt| not_recorded(halt.to_string()))?.remove(0);
        let course = trial.history.course();
        if course.ending.is_some() || course.exchanges.len() < trial.plan.ops.len() {
            return Err(not_recorded(
                "the server did not answer every step; `replay` shows where".into(),
            ));
        }

        let expected = expected_replies(&trial, self.profile().bugs());
        let written = file
            .scenario
            .steps
            .iter()
            .filter_map(Step::run)
            .flat_map(|run| run.words.iter().filter_map(Word::text));
        let mut pinner = Pinner {
            written: written.filter_map(|word| Some(Id::parse(word)?.ms)).collect(),
            named: Vec::new(),
        };
        let (mut pins, mut recorded, mut bindings) = (
            Vec::new(),
            Recorded { name: file.name.clone(), ..Recorded::default() },
            Bindings::default(),
        );
        for (index, op) in trial.plan.ops.iter().enumerate().filter(|(_, op)| op.is_step) {
            let Some((send, reply)) = op.send().zip(course.reply(index)) else { continue };
            let pin = pinner.pin(reply, expected.get(&index));
            if let Some(name) = &send.run.bind {
                bindings.bind(name, reply);
                pinner.named.retain(|named| named.0 != *name);
                pinner.named.extend(reply.text().map(|text| (name.clone(), text.clone())));
            }
            match &send.run.expect {
                Some(old) if old.admits(reply, &bindings) => continue,
                Some(_) => recorded.replaced.push(file.line(op.origin)),
                None => recorded.added += 1,
            }
            pins.push((op.origin, pin));
        }
        if !pins.is_empty() {
            replace_file(
                path,
                &with_pins(&text, &file.scenario, pins)
                    .map_err(|mistake| mistake.in_file(&file.name))?,
            )?;
        }
        Ok(recorded)
    }
}

struct Pinner {
    /// The milliseconds of the IDs that the scenario spells out.
    written: std::collections::BTreeSet<u64>,
    /// The replies that have been remembered so far.
    named: Vec<(Name, Bytes)>,
}

impl Pinner {
    /// The model's reply, where it has the same shape, says which values are times and sizes.
    fn pin(&self, reply: &Reply, expected: Option<&Expected>) -> Pin {
        match (reply, expected) {
            (Reply::Int(_), Some(Expected::Time(_) | Expected::AnySize(_)))
            | (Reply::Array(_), Some(Expected::Help(_))) => Pin::Any,
            (Reply::Int(value), _) => Pin::Int(*value),
            (Reply::Error(text), _) => {
                Pin::Error(printable(text.split(|&byte| byte == b' ').next().unwrap_or_default()))
            }
            (Reply::Status(text) | Reply::Bulk(text), _) => self.text(text),
            (Reply::Map(items), Some(Expected::ByKey(_))) => {
                let pairs = items.chunks(2).map(|pair| Reply::Array(pair.to_vec()));
                self.pin(&Reply::Array(pairs.collect()), expected)
            }
            (Reply::Array(items) | Reply::Map(items), _) => Pin::List(
                items
                    .iter()
                    .enumerate()
                    .map(|(index, item)| {
                        self.pin(
                            item,
                            expected.and_then(|whole| part(whole, items, index)).as_deref(),
                        )
                    })
                    .collect(),
            ),
            (Reply::Other(..), _) => Pin::Any,
            (Reply::NilBulk | Reply::NilArray | Reply::Null, _) => Pin::Nil,
        }
    }

    fn text(&self, text: &Bytes) -> Pin {
        let is_from_clock = |id: Id| {
            text.contains(&b'-')
                && TIME_OF_DAY_MS.contains(&id.ms)
                && !self.written.contains(&id.ms)
        };
        if !Id::parse(text).is_some_and(is_from_clock) {
            return Pin::Text(Word::Text(text.clone()));
        }
        let name = self.named.iter().rfind(|named| named.1 == *text).map(|named| named.0.clone());
        name.map_or(Pin::Any, |name| Pin::Text(Word::Template(Arc::new([Piece::Variable(name)]))))
    }
}

/// What the model expects at `items[index]`.
fn part<'e>(
    whole: &'e Expected,
    items: &[Reply],
    index: usize,
) -> Option<std::borrow::Cow<'e, Expected>> {
    use std::borrow::Cow::{Borrowed, Owned};
    match whole {
        Expected::List(parts) => parts.get(index).or(parts.last()).map(Borrowed),
        Expected::Row(cells) => cells.get(index).map(|cell| Borrowed(&cell.1)),
        Expected::Record(fields) if index % 2 == 1 => {
            let name = items[index - 1].text()?;
            fields.iter().find(|field| name == field.0.as_bytes()).map(|field| Borrowed(&field.1))
        }
        Expected::ByKey(keys) => keys.get(index).map(|(key, entries)| {
            Owned(Expected::List(vec![Expected::Bulk(key.clone()), entries.clone()]))
        }),
        _ => None,
    }
}
