//! The shape that the architecture page promises.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

fn sources() -> impl Iterator<Item = PathBuf> {
    let files =
        walkdir::WalkDir::new("harness").into_iter().map(|entry| entry.unwrap().into_path());
    let is_apart = |path: &Path| {
        ["tests", "benches", "cli"].iter().any(|part| path.to_str().unwrap().contains(part))
    };
    files.filter(move |path| {
        path.extension().is_some_and(|ending| ending == "rs") && !is_apart(path)
    })
}

/// The first name after each `start` in a file, outside its tests.
fn used(path: &Path, start: &str) -> BTreeSet<String> {
    let text = fs::read_to_string(path).unwrap();
    let code = text.split("#[cfg(test)]\nmod tests {").next().unwrap().lines();
    let uses = code
        .filter(|line| !line.trim().starts_with("//"))
        .flat_map(|line| line.split(start).skip(1));
    uses.map(|rest| rest.chars().take_while(|&c| c.is_alphanumeric() || c == '_').collect())
        .collect()
}

#[test]
fn each_folder_uses_only_those_above_it() {
    let root = fs::read_to_string("harness/lib.rs").unwrap();
    let order = Vec::from_iter(
        root.lines().filter_map(|line| line.strip_prefix("mod ")?.strip_suffix(';')),
    );
    let rank = |name: &str| order.iter().position(|own| *own == name);
    for path in sources() {
        let folder = Path::new(path.iter().nth(1).unwrap()).file_stem().unwrap().to_str().unwrap();
        let Some(own) = rank(folder) else { continue };
        let below = Vec::from_iter(
            used(&path, "crate::").into_iter().filter(|name| rank(name) > Some(own)),
        );
        assert!(below.is_empty(), "{path:?} uses {below:?}");
    }
}

#[test]
fn no_files_of_a_folder_import_each_other_in_a_circle() {
    let siblings = |path: &PathBuf| {
        let names = used(path, "super::").into_iter();
        Vec::from_iter(names.map(|name| path.with_file_name(name + ".rs")))
    };
    let mut imports = BTreeMap::from_iter(sources().map(|path| (path.clone(), siblings(&path))));
    // A file whose imports are all sound is sound. What is left has a circle.
    while let Some(sound) =
        imports.iter().find(|(_, own)| !own.iter().any(|one| imports.contains_key(one)))
    {
        imports.remove(&sound.0.clone());
    }
    assert!(imports.is_empty(), "{:#?}", imports.keys());
}
