//! The file of known divergences: the baseline against which CI tells new faults from old.

use std::path::{Path, PathBuf};

use itertools::Itertools;
use serde::Deserialize;
use streamcheck_model::Situations;

use super::{Class, Fault, Reach};
use crate::judge::{Kind, Symptom};
use crate::plan::{Actor, Trigger};
use crate::scenario::{Mistake, Outline, Raw, Scenario, read_text, replace_file, scalar};
use crate::{Error, Result};

const FORMAT_VERSION: u64 = 1;
const HEADER: &str = "# Divergences that streamcheck accepts. Give each its reason; an update keeps your edits.\n\
    version: 1\ndivergences:\n";

#[derive(Clone, Debug)]
pub struct KnownFile {
    path: PathBuf,
    text: String,
    pub entries: Vec<KnownEntry>,
}

#[derive(Clone, Debug)]
pub struct KnownEntry {
    pub name: String,
    pub reason: String,
    /// How to recognize it under any seed. Without this, it is recognized by its name once shrunk.
    pub faults: Vec<Fault>,
    /// Replayed at the start of a check, to see whether the fault is still there.
    pub scenario: Option<Scenario>,
}

#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields, expecting = "`divergences:` and a list of entries")]
struct RawFile {
    version: Option<u64>,
    divergences: Option<Vec<RawEntry>>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "an entry with `name` and `reason`")]
struct RawEntry {
    name: String,
    reason: String,
    #[serde(default)]
    matches: Vec<Matches>,
    scenario: Option<Raw>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Matches {
    class: Class,
    step: String,
    when: Vec<String>,
    reach: Reach,
    /// Each is a command, a field of its reply, and what is wrong with that.
    symptoms: Vec<(String, String, Kind)>,
}

impl KnownFile {
    /// Reads the file. Only an update may start from one that does not exist.
    pub fn open(path: &Path, may_be_new: bool) -> Result<KnownFile> {
        let text = if may_be_new && !path.exists() { String::new() } else { read_text(path)? };
        let entries =
            parse(&text).map_err(|mistake| mistake.in_file(&path.display().to_string()))?;
        Ok(KnownFile { path: path.into(), text, entries })
    }

    pub fn name(&self) -> String {
        crate::text::printable(self.path.display().to_string())
    }

    /// Takes out the entries that are `fixed`, and adds the `new` ones. All else stays as it is.
    pub fn update(&self, fixed: &[String], new: &[KnownEntry]) -> Result<()> {
        let refuse = |_| {
            Error::file(
                &self.path,
                "cannot update it in place; write `divergences` as a block list, with `- ` before each entry",
            )
        };
        let items = Outline::of(&self.text, "divergences").map_err(refuse)?.items;
        let mut lines = self.text.lines().map(String::from).collect_vec();
        let list = lines.iter().position(|line| line.starts_with("divergences:"));
        match list {
            Some(line) => lines[line] = lines[line].replacen(" []", "", 1),
            None => lines
                .extend(HEADER.lines().filter(|line| !self.text.contains(line)).map(String::from)),
        }
        let indent =
            " ".repeat(items.first().map_or(2, |item| item.start.column.saturating_sub(2)));
        let end = items
            .last()
            .map(|item| item.end.line + 1)
            .or(list.map(|line| line + 1))
            .unwrap_or(lines.len());
        lines.splice(
            end..end,
            new.iter().flat_map(KnownEntry::lines).map(|line| format!("{indent}{line}")),
        );
        for (item, _) in
            items.iter().zip(&self.entries).rev().filter(|(_, entry)| fixed.contains(&entry.name))
        {
            lines.drain(item.start.line..=item.end.line);
        }

        let newline = if self.text.contains("\r\n") { "\r\n" } else { "\n" };
        let text = lines.join(newline) + newline;
        let kept = self.entries.iter().filter(|entry| !fixed.contains(&entry.name));
        let written = parse(&text).map_err(refuse)?;
        if !written.iter().map(|entry| &entry.name).eq(kept.chain(new).map(|entry| &entry.name)) {
            return Err(refuse(Mistake::at(1, "")));
        }
        replace_file(&self.path, &text)
    }
}

fn parse(text: &str) -> std::result::Result<Vec<KnownEntry>, Mistake> {
    let outline = Outline::of(text, "divergences")?;
    let file = serde_yaml::from_str::<Option<RawFile>>(text)?.unwrap_or_default();
    if let Some(version) = file.version.filter(|&version| version > FORMAT_VERSION) {
        return Err(Mistake::at(1, format!("format version {version} needs a newer streamcheck")));
    }
    let entries = file.divergences.into_iter().flatten().enumerate().map(|(index, raw)| {
        let line = outline.line(index);
        let name = raw.name.trim().to_lowercase();
        if raw.reason.trim().is_empty() {
            return Err(Mistake::at(line, format!("`{name}` needs a reason")));
        }
        let faults = raw
            .matches
            .into_iter()
            .map(|matches| matches.understand(&name))
            .try_collect()
            .map_err(|cause| Mistake::at(line, cause))?;
        let scenario = raw.scenario.map(|scenario| scenario.understand(|_| line)).transpose()?;
        Ok(KnownEntry { name, reason: raw.reason, faults, scenario })
    });
    entries.collect()
}

impl Matches {
    fn understand(self, name: &str) -> std::result::Result<Fault, String> {
        let actor = |name: &str| {
            Actor::named(name).ok_or(format!("`{name}` is not a modelled command or step"))
        };
        let situation = |name: &String| {
            name.to_lowercase()
                .parse::<streamcheck_model::Situation>()
                .map_err(|_| format!("unknown situation `{name}`"))
        };
        let situations: Situations = self.when.iter().map(situation).try_collect()?;
        let symptoms = self.symptoms.into_iter().map(|(command, field, kind)| {
            actor(&command).map(|actor| Symptom { actor, field, kind })
        });
        let trigger = Trigger { actor: actor(&self.step)?, situations };
        Ok(Fault {
            name: name.into(),
            class: self.class,
            trigger,
            symptoms: symptoms.try_collect()?,
            reach: self.reach,
        })
    }
}

impl KnownEntry {
    fn lines(&self) -> Vec<String> {
        let mut lines =
            vec![format!("- name: {}", self.name), format!("  reason: {}", scalar(&self.reason))];
        lines.extend(self.faults.first().map(|_| "  matches:".into()));
        for Fault { class, trigger, symptoms, reach, .. } in &self.faults {
            lines.extend([
                format!("    - class: {}", class.name()),
                format!("      step: {}", trigger.actor.name()),
                format!(
                    "      when: [{}]",
                    trigger.situations.iter().map(|situation| situation.name()).format(", ")
                ),
                format!("      reach: {}", <&str>::from(reach)),
                "      symptoms:".into(),
            ]);
            lines.extend(symptoms.iter().map(|Symptom { actor, field, kind }| {
                format!(
                    "        - [{}, {}, {}]",
                    actor.name(),
                    serde_json::json!(field),
                    <&str>::from(kind)
                )
            }));
        }
        if let Some(scenario) = &self.scenario {
            lines.push("  scenario:".into());
            lines.extend(scenario.to_yaml().lines().map(|line| format!("    {line}")));
        }
        lines
    }
}
