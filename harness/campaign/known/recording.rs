//! The recording of a build: scenarios, with what it answered where it was wrong.

use std::path::{Path, PathBuf};

use itertools::Itertools;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use streamcheck_model::Line;

use crate::Result;
use crate::judge::Aspect;
use crate::plan::Reads;
use crate::scenario::{Scenario, ScenarioFile, read_text, scalar};
use crate::triage::{Class, Marks, Signature, Witness};
use crate::yaml::{Document, Mistake, Node};

const FORMAT_VERSION: u64 = 1;
const HEADER: &str =
    "# What a build did, for streamcheck's gate. `--update-known` writes it; do not edit it.\n";

#[derive(Clone, Debug)]
pub struct Recording {
    pub line: Line,
    /// Its search went into what surrounds streams, as those of early releases did not.
    pub has_surroundings: bool,
    pub faults: Vec<RecordedFault>,
    /// Cases that cover what a search reached.
    pub cases: Vec<RecordedCase>,
}

/// One witness of an entry in the list. The first is the entry's own.
#[derive(Clone, Debug)]
pub struct RecordedFault {
    pub entry: String,
    pub witness: Witness,
    /// What the build does wrong in the witness, if it does the same each time.
    pub marks: Option<Marks>,
}

#[derive(Clone, Debug)]
pub struct RecordedCase {
    pub scenario: Scenario,
    pub marks: Marks,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Traits {
    class: Class,
    harm: Option<Aspect>,
    intermittent: bool,
    ends_case: bool,
    partial: bool,
    /// Two runs of the witness did not give the same, so it has no marks.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    unsteady: bool,
}

impl RecordedFault {
    pub fn is_runnable(&self) -> bool {
        !self.witness.is_intermittent && !self.witness.scenario.steps.is_empty()
    }

    /// Its witness, which names its protocol only if that is RESP3.
    pub fn scenario(&self) -> Scenario {
        let own = &self.witness.scenario;
        Scenario { protocol: Some(own.protocol.unwrap_or_default()), ..own.clone() }
    }

    pub fn reads(&self) -> Reads {
        Reads::thorough(self.witness.scenario.steps.len())
    }

    fn to_yaml(&self) -> String {
        let Witness {
            signature,
            class,
            harm,
            scenario,
            is_intermittent,
            ends_case,
            is_partial,
            ..
        } = self.witness.clone();
        let unsteady = self.is_runnable() && self.marks.is_none();
        let traits = Traits {
            class,
            harm,
            intermittent: is_intermittent,
            ends_case,
            partial: is_partial,
            unsteady,
        };
        let head = format!(
            "of: {}\nsignature: {}\ntraits: {}\n",
            scalar(&self.entry),
            json(&signature),
            json(&traits)
        );
        let case = self
            .is_runnable()
            .then(|| case_to_yaml(&scenario, &self.marks.clone().unwrap_or_default()));
        item(&(head + &case.unwrap_or_default()))
    }
}

impl RecordedCase {
    pub fn to_yaml(&self) -> String {
        item(&case_to_yaml(&self.scenario, &self.marks))
    }
}

fn case_to_yaml(scenario: &Scenario, marks: &Marks) -> String {
    let wrong = marks.marks.iter().map(|mark| format!("- {}\n", json(mark))).join("");
    // Items start under their key, which saves a tenth of the file.
    let steps = Scenario { about: None, ..scenario.clone() }.to_yaml().replace("\n  ", "\n");
    if wrong.is_empty() { steps } else { format!("{steps}wrong:\n{wrong}") }
}

fn item(block: &str) -> String {
    format!("- {}\n", block.trim_end().replace('\n', "\n  "))
}

/// JSON is YAML too.
fn json(value: &impl Serialize) -> String {
    serde_json::to_string(value).unwrap_or_default()
}

impl Recording {
    /// `known.yaml` has `known.recording.yaml`.
    pub fn path_beside(list: &Path) -> PathBuf {
        match ScenarioFile::is_yaml(list) {
            true => list.with_extension("recording.yaml"),
            false => list.with_added_extension("recording.yaml"),
        }
    }

    pub fn open(list: &Path) -> Result<Option<Recording>> {
        let path = Recording::path_beside(list);
        let read = |text: String| {
            parse(&text).map_err(|mistake| mistake.in_file(&path.display().to_string()))
        };
        path.exists().then(|| read(read_text(&path)?)).transpose()
    }

    pub fn to_yaml(&self) -> String {
        let (faults, cases) = (
            self.faults.iter().map(RecordedFault::to_yaml).join(""),
            self.cases.iter().map(RecordedCase::to_yaml).join(""),
        );
        format!(
            "{HEADER}version: {FORMAT_VERSION}\nprofile: {}\nsurroundings: {}\nfaults:\n{faults}cases:\n{cases}",
            self.line.name(),
            self.has_surroundings
        )
    }
}

type Parsed<T> = std::result::Result<T, Mistake>;

fn parse(text: &str) -> Parsed<Recording> {
    fn from_json<T: DeserializeOwned>(text: &str, node: Node) -> Parsed<T> {
        serde_json::from_str(&text[node.span()]).map_err(|error| {
            node.mistake(format!("this is not as `--update-known` wrote it: {error}"))
        })
    }
    let case = |node: Node, keys: &[&str]| -> Parsed<RecordedCase> {
        let scenario = Scenario::from_node(node, keys)?;
        let marks =
            node.map("a case")?.list("wrong")?.map(|mark| from_json(text, mark)).try_collect()?;
        Ok(RecordedCase { marks: Marks { marks, steps: scenario.steps.len() }, scenario })
    };
    let fault = |node: Node| -> Parsed<RecordedFault> {
        let map = node.map("a fault")?;
        let part =
            |key: &str| map.get(key).ok_or_else(|| node.mistake(format!("`{key}` is missing")));
        let (signature, traits): (Signature, Traits) =
            (from_json(text, part("signature")?)?, from_json(text, part("traits")?)?);
        let shown = map
            .get("steps")
            .map(|_| case(node, &["of", "signature", "traits", "wrong"]))
            .transpose()?;
        let (scenario, marks) = shown.map(|case| (case.scenario, case.marks)).unzip();
        let Traits {
            class,
            harm,
            intermittent: is_intermittent,
            ends_case,
            partial: is_partial,
            unsteady,
        } = traits;
        let marks = if unsteady { None } else { marks };
        let witness = Witness {
            signature,
            class,
            harm,
            scenario: scenario.unwrap_or_default(),
            path: Vec::new(),
            is_intermittent,
            ends_case,
            is_partial,
        };
        Ok(RecordedFault { entry: map.required("of")?.into(), witness, marks })
    };
    let document = Document::parse(text)?;
    let file = document.root().map("a recording")?.up_to_version(FORMAT_VERSION)?;
    let file =
        file.only("a recording", &["version", "profile", "surroundings", "faults", "cases"])?;
    Ok(Recording {
        line: file
            .required("profile")?
            .parse()
            .map_err(|_| file.mistake("profile", "unknown profile"))?,
        has_surroundings: file.flag("surroundings")?.unwrap_or(false),
        faults: file.list("faults")?.map(fault).try_collect()?,
        cases: file.list("cases")?.map(|node| case(node, &["wrong"])).try_collect()?,
    })
}
