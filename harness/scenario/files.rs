//! Scenario files: finding them, reading them, and the ones that ship inside the binary.

use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::Path;

use include_dir::{Dir, include_dir};
use walkdir::WalkDir;

use super::{Mistake, Reading, Scenario, pasted};
use crate::text::printable;
use crate::{Error, Result};

const MAX_FILE_BYTES: u64 = 128 << 20;
const YAML_ENDINGS: [&str; 2] = ["yaml", "yml"];
const PLAIN_ENDINGS: [&str; 2] = ["txt", "redis"];
/// These are read only by name, since a folder of scenarios may have a README.
const MARKDOWN_ENDINGS: [&str; 2] = ["md", "markdown"];

static BUILT_IN: Dir = include_dir!("$CARGO_MANIFEST_DIR/scenarios");

/// A scenario, and where it came from.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct ScenarioFile {
    /// The path, as it is shown to the user.
    pub name: String,
    /// What the file holds.
    pub scenario: Scenario,
    /// How many commands of a pasted text are left out, as housekeeping or for touching no stream.
    pub passed_over: usize,
    /// The line of each step.
    pub(crate) lines: Vec<usize>,
}

impl ScenarioFile {
    /// Reads YAML if the name ends in `.yaml` or `.yml`, and otherwise commands as people paste
    /// them: one a line, a redis-cli session, shell lines, MONITOR output or Markdown.
    pub fn open(path: impl AsRef<Path>) -> Result<ScenarioFile> {
        ScenarioFile::parse(path.as_ref(), &read_text(path.as_ref())?)
    }

    pub(crate) fn parse(path: &Path, text: &str) -> Result<ScenarioFile> {
        let name = printable(path.display().to_string());
        // A scenario that is copied out of an issue may still be in its fence.
        let reading = if ScenarioFile::is_yaml(path) && !text.trim_start().starts_with("```") {
            Reading::of_yaml(text)
        } else {
            pasted::read(text, ends_in(path, &MARKDOWN_ENDINGS))
        };
        let Reading { scenario, lines, passed_over } =
            reading.map_err(|mistake| mistake.in_file(&name))?;
        Ok(ScenarioFile { name, scenario, passed_over, lines })
    }

    pub(crate) fn is_yaml(path: &Path) -> bool {
        ends_in(path, &YAML_ENDINGS)
    }

    pub(crate) fn line(&self, step: usize) -> usize {
        self.lines.get(step).copied().unwrap_or(step + 1)
    }
}

/// A scenario that was made in code.
impl From<Scenario> for ScenarioFile {
    fn from(scenario: Scenario) -> ScenarioFile {
        ScenarioFile { name: "scenario".into(), scenario, passed_over: 0, lines: Vec::new() }
    }
}

fn ends_in(path: &Path, endings: &[&str]) -> bool {
    path.extension()
        .is_some_and(|own| endings.iter().any(|ending| own.eq_ignore_ascii_case(ending)))
}

/// Reads a file, or every scenario file below a folder in order of name. A bad file is an error of
/// its own and hides no other. A folder with no scenario is an error.
pub fn load(path: impl AsRef<Path>) -> Vec<Result<ScenarioFile>> {
    let path = path.as_ref();
    if !path.is_dir() {
        return vec![ScenarioFile::open(path)];
    }
    let is_hidden = |entry: &walkdir::DirEntry| {
        entry.depth() > 0 && entry.file_name().as_encoded_bytes().starts_with(b".")
    };
    let entries = WalkDir::new(path).follow_links(true).sort_by_file_name().into_iter();
    let files =
        Vec::from_iter(entries.filter_entry(|entry| !is_hidden(entry)).filter_map(|entry| {
            match entry {
                Ok(entry) if entry.file_type().is_dir() => None,
                Ok(entry) => ends_in(entry.path(), &[YAML_ENDINGS, PLAIN_ENDINGS].concat())
                    .then(|| ScenarioFile::open(entry.path())),
                Err(error) => Some(Err(Error::file(path, error))),
            }
        }));
    if files.is_empty() {
        return vec![Err(Error::file(
            path,
            "the folder has no scenario files (.yaml, .yml, .txt or .redis)",
        ))];
    }
    files
}

/// The scenarios that ship with streamcheck.
pub fn built_in() -> Vec<Result<ScenarioFile>> {
    let (mut folders, mut files) = (vec![&BUILT_IN], Vec::new());
    while let Some(folder) = folders.pop() {
        folders.extend(folder.dirs());
        files.extend(folder.files().filter(|file| ScenarioFile::is_yaml(file.path())));
    }
    files.sort_by_key(|file| file.path());
    files
        .iter()
        .map(|file| ScenarioFile::parse(file.path(), file.contents_utf8().unwrap_or_default()))
        .collect()
}

/// The scenario that shows an upstream bug.
pub fn upstream(bug: streamcheck_model::Bug) -> Option<Scenario> {
    BUILT_IN.get_file(format!("upstream/{}.yaml", bug.name()))?.contents_utf8()?.parse().ok()
}

pub fn read_text(path: &Path) -> Result<String> {
    let mut bytes = Vec::new();
    let read =
        File::open(path).and_then(|file| file.take(MAX_FILE_BYTES + 1).read_to_end(&mut bytes));
    if read.map_err(|error| Error::file(path, error))? as u64 > MAX_FILE_BYTES {
        return Err(Error::file(
            path,
            format!("the file is larger than {} MiB", MAX_FILE_BYTES >> 20),
        ));
    }
    let (text, _, is_damaged) = encoding_rs::UTF_8.decode(&bytes);
    if is_damaged {
        let line = 1 + text
            .lines()
            .position(|line| line.contains(char::REPLACEMENT_CHARACTER))
            .unwrap_or(0);
        let cause = "this is not UTF-8; save the file as UTF-8, and write other bytes as \"\\xff\"";
        return Err(Mistake::at(line, cause).in_file(&path.display().to_string()));
    }
    Ok(text.into_owned())
}

/// Writes a file whole or not at all. An existing file keeps its permissions, and links to it.
pub fn replace_file(path: &Path, text: &str) -> Result<()> {
    writing(path, |real, folder| {
        fs::create_dir_all(folder)?;
        let mut draft = draft_in(folder)?;
        draft.write_all(text.as_bytes())?;
        if let Ok(old) = fs::metadata(real) {
            draft.as_file().set_permissions(old.permissions())?;
        }
        draft.persist(real).map(drop).map_err(|failure| failure.error)
    })
}

/// Fails if [`replace_file`] would, as far as that can be told with nothing left behind.
pub fn check_replaceable(path: &Path) -> Result<()> {
    writing(path, |_, folder| {
        let nearest = folder.ancestors().find(|folder| folder.symlink_metadata().is_ok());
        draft_in(nearest.unwrap_or(folder))?.write_all(b"\n")
    })
}

/// Calls `write` with the file that a path leads to, and with that file's folder.
fn writing(path: &Path, write: impl FnOnce(&Path, &Path) -> io::Result<()>) -> Result<()> {
    let real = path.canonicalize().or_else(|_| std::path::absolute(path));
    real.and_then(|real| write(&real, real.parent().unwrap_or(&real)))
        .map_err(|error| Error::file(path, format!("cannot write it: {error}")))
}

fn draft_in(folder: &Path) -> io::Result<tempfile::NamedTempFile> {
    tempfile::Builder::new().make_in(folder, |draft| File::create_new(draft))
}
