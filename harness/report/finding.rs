//! One fault, with all that a report shows of it. Every text in it is printable.

use enumset::EnumSet;
use itertools::Itertools;
use serde::{Deserialize, Serialize};

use crate::judge::Aspect;
use crate::triage::{Change, Class};

/// A fault, and the shortest scenario that was found to show it.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Finding {
    /// The same under any seed.
    pub name: String,
    /// How bad it is.
    pub class: Class,
    /// It is an upstream bug of the profile, or is in the file of known divergences.
    pub known: bool,
    /// It fails the run.
    pub fails: bool,
    /// It happened, but not every time that its scenario ran.
    pub intermittent: bool,
    /// The length of the scenario.
    pub steps: usize,
    /// How long it took to shrink and confirm.
    pub shrink_seconds: f64,
    /// The step whose reply differs.
    pub command: String,
    /// The scenario's file, within the report's folder.
    pub scenario: String,
    /// The fault in a sentence.
    pub summary: String,
    /// Why it is accepted, according to the file of known divergences.
    pub reason: Option<String>,
    /// The public report of an upstream bug.
    pub link: Option<String>,
    /// For a replay, the file and line at which it showed.
    pub source: Option<(String, usize)>,
    /// Other ways in which the same cause seems to show.
    pub variants: Vec<Variant>,
    /// The command, or other kind of step, that is at fault.
    pub trigger: String,
    /// The options and cases that bring the fault out.
    pub situations: Vec<String>,
    /// The path to the part of the reply that differs; empty for the whole reply.
    pub field: String,
    /// What that part should be.
    pub expected: String,
    /// What it is.
    pub actual: String,
    /// What the whole reply should be.
    pub expected_reply: Option<String>,
    /// What the whole reply is.
    pub actual_reply: Option<String>,
    /// Commands that put a server and connection into the state that the scenario starts from.
    pub setup: Vec<String>,
    /// The steps with their replies; for a long scenario, the last ones.
    pub timeline: Vec<Event>,
    /// The pending entries around the step at fault.
    pub pending: PendingLists,
    /// The text of the scenario's file.
    pub yaml: String,
    /// Under a gate, how it stands to the build before.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub change: Option<Change>,
    /// The worst of the state that it leaves wrong, such as `entries` or `delivery-count`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub harm: Option<String>,
    /// A shorter scenario may show it too: shrinking was switched off, or ran out of time.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub unshrunk: bool,
    /// The first frames of the stack of a server that crashed.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub frames: Vec<String>,
    /// The file with what the server did, within the report's folder.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub history: Option<String>,
    /// The file with the last output of a server that crashed.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub log: Option<String>,
    /// For a race, its rate and the try that went wrong.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub race: Option<RaceEvidence>,
    #[serde(skip)]
    pub(crate) history_text: Option<String>,
    #[serde(skip)]
    pub(crate) log_text: Option<String>,
}

/// Another way in which a finding shows.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Variant {
    /// The command, or other kind of step, that is at fault.
    pub trigger: String,
    /// The options and cases that bring it out.
    pub situations: Vec<String>,
    /// The steps of a short scenario, joined by `; `.
    pub steps: String,
}

/// A step of a finding.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Event {
    /// Who acts, unless the step concerns the whole server.
    pub client: Option<String>,
    /// The command as it is typed in redis-cli, or the step as it stands in a file.
    pub step: String,
    /// Whether it is a command.
    pub is_command: bool,
    /// The connection dropped before the reply was read.
    pub unread: bool,
    /// The server's reply, if there was one.
    pub reply: Option<String>,
    /// This is the step whose reply differs.
    pub diverges: bool,
}

/// One try of a race that no order of its commands explains.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct RaceEvidence {
    /// How many tries went wrong.
    pub wrong: u64,
    /// How many were run.
    pub tries: u64,
    /// Under `--base`, the same two for the new build and for the old, run in turn.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub compared: Option<[(u64, u64); 2]>,
    /// The commands from the race on, in the order in which they were sent.
    pub calls: Vec<RaceCall>,
}

/// A command in a race. Its times count the sends and replies that came before.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct RaceCall {
    /// Who sent what, and the reply.
    pub event: Event,
    /// When it was sent.
    pub sent: usize,
    /// When its reply had arrived, if one did.
    pub answered: Option<usize>,
    /// Its place, from 1, in the longest order that works.
    pub place: Option<usize>,
}

/// The first rows of the pending entries lists, before and after a step.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[non_exhaustive]
pub struct PendingLists {
    /// In the model, before.
    pub before: Vec<PendingRow>,
    /// In the model, after.
    pub expected: Vec<PendingRow>,
    /// On the server, after, if they were read.
    pub actual: Option<Vec<PendingRow>>,
}

/// A row of a pending entries list.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct PendingRow {
    /// The stream.
    pub key: String,
    /// The group.
    pub group: String,
    /// The entry.
    pub id: String,
    /// The consumer that holds it.
    pub owner: String,
    /// The delivery count.
    pub deliveries: String,
}

impl Finding {
    pub(crate) fn path_for(name: &str) -> String {
        format!("findings/{}.yaml", crate::text::slug(name))
    }

    pub(crate) fn named(self, name: &str) -> Finding {
        let beside = |text: &Option<String>, ending: &str| {
            text.as_ref().map(|_| format!("findings/{}.{ending}", crate::text::slug(name)))
        };
        let (history, log) =
            (beside(&self.history_text, "history.json"), beside(&self.log_text, "log"));
        Finding { name: name.into(), scenario: Finding::path_for(name), history, log, ..self }
    }

    /// Less for the finding that a reader should see first.
    pub(super) fn rank(&self) -> impl Ord + use<> {
        let harm = EnumSet::<Aspect>::all()
            .iter()
            .position(|aspect| self.harm.as_deref() == Some(aspect.name()));
        (
            !self.fails,
            self.change,
            self.class,
            harm.unwrap_or(usize::MAX),
            self.intermittent,
            self.steps,
        )
    }

    /// Takes in another finding of the same name. The worse, or else the shorter, stands for both.
    pub(crate) fn absorb(&mut self, mut other: Finding) {
        let rank = |finding: &Finding| (finding.rank(), finding.yaml.len(), finding.yaml.clone());
        if rank(&other) < rank(self) {
            std::mem::swap(self, &mut other);
        }
        // What the old build did too is no way in which a regression shows.
        if other.change == self.change {
            self.add_variant(other);
        }
    }

    pub(crate) fn add_variant(&mut self, other: Finding) {
        let steps =
            crate::text::abridge(other.timeline.iter().map(|event| &event.step).join("; "), 300);
        self.variants.extend(other.variants.into_iter().chain([Variant {
            trigger: other.trigger,
            situations: other.situations,
            steps,
        }]));
        self.variants.retain(|variant| {
            (&variant.trigger, &variant.situations) != (&self.trigger, &self.situations)
        });
        self.variants.sort();
        self.variants.dedup_by(|a, b| (&a.trigger, &a.situations) == (&b.trigger, &b.situations));
    }
}
