//! The readable list of known divergences, each with its reason.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use itertools::Itertools;

use crate::Result;
use crate::scenario::{Scenario, check_replaceable, read_text, replace_file, scalar};
use crate::yaml::{Document, Mistake, Node, edit};

const FORMAT_VERSION: u64 = 1;
const LIST: &str = "divergences";
const FILE: &str = "`divergences:` and a list of entries";
const ENTRY: &str = "an entry with `name` and `reason`";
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
    /// Its own witness. An entry that has neither this nor a recorded one goes by its name.
    pub scenario: Option<Scenario>,
}

impl KnownFile {
    /// Reads the file. Only an update may start from one that does not exist.
    pub fn open(path: &Path, may_be_new: bool) -> Result<KnownFile> {
        let text = if may_be_new && !path.exists() { String::new() } else { read_text(path)? };
        let entries =
            parse(&text).map_err(|mistake| mistake.in_file(&path.display().to_string()))?;
        Ok(KnownFile { path: path.into(), text, entries })
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    pub fn name(&self) -> String {
        crate::text::printable(self.path.display().to_string())
    }

    /// Fails now if an update would fail at the end of the run. It writes nothing.
    pub fn check_writable(&self) -> Result<()> {
        let all = self.entries.iter().map(|entry| entry.name.clone()).collect_vec();
        let (name, reason) = ("a trial".into(), "None.".into());
        self.updated(&all, &[KnownEntry { name, reason, scenario: None }])?;
        check_replaceable(&self.path)
    }

    /// Takes out the entries that are `fixed`, and adds the `new` ones. One that has the name of an
    /// entry in the file renews that entry: it gets the new scenario, if there is one, loses its
    /// `matches`, and keeps its reason and comments. All else stays as it is.
    pub fn update(&self, fixed: &[String], new: &[KnownEntry]) -> Result<()> {
        replace_file(&self.path, &self.updated(fixed, new)?)
    }

    fn updated(&self, fixed: &[String], new: &[KnownEntry]) -> Result<String> {
        let renewal = |old: &KnownEntry| new.iter().find(|entry| entry.name == old.name);
        let kept = self.entries.iter().filter(|old| !fixed.contains(&old.name)).collect_vec();
        let added = new.iter().filter(|entry| kept.iter().all(|old| old.name != entry.name));
        let added = added.unique_by(|entry| &entry.name).collect_vec();
        let wanted = kept.iter().chain(&added).map(|entry| {
            let scenario = renewal(entry).and_then(|new| new.scenario.as_ref());
            (
                entry.name.clone(),
                entry.reason.clone(),
                scenario.or(entry.scenario.as_ref()).cloned(),
            )
        });
        let is_right = |text: &str| {
            parse(text).is_ok_and(|entries| {
                let read =
                    entries.into_iter().map(|entry| (entry.name, entry.reason, entry.scenario));
                read.eq(wanted.clone())
            })
        };
        let edited = edit(
            &self.text_with_header(),
            |editor, root| {
                let file = root.map(FILE)?;
                let list = file.get(LIST).unwrap_or(root);
                for (item, old) in file.list(LIST)?.zip(&self.entries) {
                    if fixed.contains(&old.name) {
                        editor.remove_item(list, item);
                    } else if let Some(new) = renewal(old) {
                        editor.remove(item.map(ENTRY)?, "matches");
                        if let Some(scenario) = &new.scenario {
                            editor.set(item.map(ENTRY)?, "scenario", &scenario.to_yaml());
                        }
                    }
                }
                let blocks = added.iter().map(|entry| entry.lines().join("\n") + "\n");
                editor.append(file, LIST, &blocks.collect_vec());
                Ok(())
            },
            is_right,
        );
        edited.map_err(|mistake| mistake.in_file(&self.name()))
    }

    /// A file that has no keys yet keeps only its comments.
    fn text_with_header(&self) -> String {
        let has_keys = Document::parse(&self.text).is_ok_and(|document| {
            document.root().map(FILE).is_ok_and(|file| file.entries().next().is_some())
        });
        if has_keys {
            return self.text.clone();
        }
        let comments = self.text.lines().filter_map(|line| Some(&line[line.find('#')?..]));
        comments.filter(|line| !HEADER.contains(line)).chain([HEADER]).join("\n")
    }
}

fn parse(text: &str) -> std::result::Result<Vec<KnownEntry>, Mistake> {
    let document = Document::parse(text)?;
    if document.root().is_null() {
        return Ok(Vec::new());
    }
    let file = document.root().map(FILE)?.up_to_version(FORMAT_VERSION)?;
    let mut lines = HashMap::new();
    let entries = file.only("the file", &["version", LIST])?.list(LIST)?.enumerate();
    let entries = entries.map(|(index, node)| {
        let entry = entry(node).map_err(|Mistake { line, cause }| {
            Mistake::at(line, format!("{LIST}[{index}]: {cause}"))
        })?;
        match lines.insert(entry.name.clone(), node.line()) {
            Some(first) => Err(node.mistake(format!(
                "`{}` is already on line {first}; remove or rename one of the two",
                entry.name
            ))),
            None => Ok(entry),
        }
    });
    entries.collect()
}

fn entry(node: Node) -> std::result::Result<KnownEntry, Mistake> {
    let map = node.map(ENTRY)?.only("an entry", &["name", "reason", "matches", "scenario"])?;
    let name = map.required("name")?.trim().to_lowercase();
    let reason = map.text("reason")?.filter(|reason| !reason.trim().is_empty());
    let reason = reason.ok_or_else(|| map.mistake("reason", format!("`{name}` needs a reason")))?;
    // `matches` took in more than its fault, so an entry is told by its scenario instead.
    let scenario = map.get("scenario").map(|node| Scenario::from_node(node, &[])).transpose()?;
    Ok(KnownEntry { name, reason: reason.into(), scenario })
}

impl KnownEntry {
    fn lines(&self) -> Vec<String> {
        let mut lines = vec![
            format!("name: {}", scalar(&self.name)),
            format!("reason: {}", scalar(&self.reason)),
        ];
        if let Some(scenario) = &self.scenario {
            lines.push("scenario:".into());
            lines.extend(scenario.to_yaml().lines().map(|line| format!("  {line}")));
        }
        lines
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn open(text: &str) -> KnownFile {
        KnownFile { path: "known.yaml".into(), text: text.into(), entries: parse(text).unwrap() }
    }

    fn found(name: &str) -> KnownEntry {
        let scenario = "steps: [XLEN new]".parse().ok();
        KnownEntry { name: name.into(), reason: "New.".into(), scenario }
    }

    /// Removes `a`, renews `b` and adds `c`.
    fn updated(text: &str) -> String {
        open(text).updated(&["a".into()], &[found("b"), found("c")]).unwrap()
    }

    #[test]
    fn an_update_follows_the_style_of_the_file() {
        let before = "divergences:
-   name: a
    reason: Gone.
# Kept.
-   name: b   # Ours.
    matches: [] # Old.
    scenario:
        # Why.
        steps: [XLEN old]
    reason: |
        By design.
# The end.
";
        let after = "divergences:
# Kept.
-   name: b   # Ours.
    # Old.
    scenario:
      steps:
        - XLEN new
    # Why.
    reason: |
        By design.
-   name: c
    reason: New.
    scenario:
      steps:
        - XLEN new
# The end.
";
        for newline in ["\n", "\r\n"] {
            assert_eq!(updated(&before.replace('\n', newline)), after.replace('\n', newline));
        }
    }

    #[test]
    fn any_style_keeps_its_reasons_and_comments() {
        let styles = [
            "divergences:\n  -\n    name: a\n    reason: x\n  - # Note.\n    name: b\n    reason: Mine",
            "---\n  divergences:\n      - matches: []\n        name: b # Note.\n        reason: Mine\n  version: 1\n...\n",
            "divergences: [{name: a, reason: x}, {name: b, reason: Mine, matches: []}] # Note.",
            "divergences:\n- {name: b, reason: Mine} # Note.\n- {name: a, reason: x}",
            "# Note.\n{\"divergences\": [\n{\"name\": \"b\", \"reason\": \"Mine\"}]}",
            "divergences:\n- name: a\n  reason: &why Mine\n# Note.\n- name: b\n  reason: *why\n",
        ];
        for style in styles {
            let text = updated(style);
            let entries = parse(&text).unwrap();
            let reasons = entries.iter().map(|entry| (&*entry.name, &*entry.reason)).collect_vec();
            assert_eq!(reasons, [("b", "Mine"), ("c", "New.")], "{text}");
            assert!(entries.iter().all(|entry| entry.scenario == found("").scenario), "{text}");
            assert!(text.contains("# Note.") && !text.contains("matches"), "{text}");
        }
    }

    #[test]
    fn a_file_with_no_entries_takes_some() {
        for start in
            ["", "---", "{}", "version: 1", "divergences:", "divergences: []", "{version: 1}"]
        {
            let text = updated(&format!("{start} # Note."));
            assert!(parse(&text).unwrap().len() == 2 && text.contains("# Note."), "{text}");
        }
    }

    #[test]
    fn a_name_comes_once() {
        let mistake = parse("divergences:\n- {name: a, reason: x}\n- {name: A, reason: y}");
        assert!(mistake.unwrap_err().to_string().starts_with("line 3: `a` is already on line 2"));
    }

    #[test]
    fn a_file_that_cannot_be_written_is_told_before_the_run() {
        let folder = tempfile::tempdir().unwrap();
        let check = |path| KnownFile::open(&folder.path().join(path), true)?.check_writable();
        assert_eq!(check("new/known.yaml"), Ok(()));
        assert_eq!(folder.path().read_dir().unwrap().count(), 0);
        std::fs::write(folder.path().join("file"), "").unwrap();
        assert!(check("file/known.yaml").unwrap_err().to_string().contains("cannot write it"));
    }
}
