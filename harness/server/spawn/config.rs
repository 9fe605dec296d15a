//! Reading settings in the format of redis.conf, from files and from flags.

use std::fs;
use std::path::{Path, PathBuf};

use itertools::Itertools;

use crate::text::printable;

const MOST_INCLUDES: usize = 200;
const MOST_BYTES: u64 = 16 << 20;

pub struct Setting {
    /// In lower case.
    pub name: String,
    pub values: Vec<String>,
    /// The line that says it in a file; nothing for a flag.
    pub line: Option<String>,
}

impl Setting {
    pub fn value(&self) -> &str {
        self.values.first().map_or("", String::as_str)
    }

    fn of_line(line: &str) -> Option<Setting> {
        let line = line.trim();
        let words = shlex::split(line).unwrap_or_else(|| line.split(' ').map(Into::into).collect());
        let (name, values) = words.split_first()?;
        Some(Setting { name: name.to_lowercase(), values: values.into(), line: Some(line.into()) })
    }

    /// The words before the first flag are in no setting. `--name=value` and `"--name value"` count too.
    pub fn of_flags(words: &[String]) -> Vec<Setting> {
        let mut settings = Vec::<Setting>::new();
        for word in words {
            // A password may start with dashes.
            let takes_any = settings.last().is_some_and(|last| {
                last.values.is_empty()
                    && ["pass", "auth"].iter().any(|end| last.name.ends_with(end))
            });
            match (word.strip_prefix("--"), settings.last_mut()) {
                (Some(flag), _) if !takes_any => {
                    let (name, values) = match flag.split_once([' ', '=']) {
                        Some((name, rest)) => (name, shlex::split(rest).unwrap_or_default()),
                        None => (flag, Vec::new()),
                    };
                    settings.push(Setting { name: name.to_lowercase(), values, line: None });
                }
                (_, Some(last)) => last.values.push(word.clone()),
                (_, None) => {}
            }
        }
        settings
    }

    pub fn include(path: &str) -> Setting {
        Setting { name: "include".into(), values: vec![path.into()], line: None }
    }
}

/// The settings with each `include` replaced by what its file holds, and with each module's path made
/// absolute. As in Redis, a path is relative to the `dir` before it.
pub fn flatten(mut settings: Vec<Setting>) -> Result<Vec<Setting>, String> {
    let (mut flat, mut folder, mut includes) = (Vec::new(), PathBuf::new(), 0);
    settings.reverse();
    while let Some(setting) = settings.pop() {
        match &setting.name[..] {
            "include" if includes == MOST_INCLUDES => {
                return Err(format!("{} includes itself", printable(setting.value())));
            }
            "include" => {
                includes += 1;
                for path in matching(&folder.join(setting.value())).iter().rev() {
                    settings.extend(read(path)?.into_iter().rev());
                }
            }
            "dir" => {
                folder.push(setting.value());
                flat.push(setting);
            }
            _ => flat.push(setting),
        }
    }
    for module in flat.iter_mut().filter(|setting| setting.name == "loadmodule") {
        let found = [folder.join(module.value()), module.value().into()];
        if Path::new(module.value()).is_relative()
            && let Some(path) = found.iter().find_map(|path| path.canonicalize().ok())
            && let Some(value) = module.values.first_mut()
        {
            *value = path.display().to_string();
            let values = module.values.iter().map(|value| crate::text::quote(value.as_bytes()));
            module.line =
                module.line.is_some().then(|| format!("loadmodule {}", values.format(" ")));
        }
    }
    Ok(flat)
}

fn read(path: &Path) -> Result<Vec<Setting>, String> {
    let cannot = |cause: String| printable(format!("{}: {cause}", path.display()));
    let about = fs::metadata(path).map_err(|error| cannot(error.to_string()))?;
    if !about.is_file() || about.len() > MOST_BYTES {
        return Err(cannot("it is no configuration file".into()));
    }
    let bytes = fs::read(path).map_err(|error| cannot(error.to_string()))?;
    let text = String::from_utf8_lossy(&bytes);
    Ok(text.trim_start_matches('\u{feff}').lines().filter_map(Setting::of_line).collect())
}

/// The files that a path names, which may have a `*` in its last part.
fn matching(path: &Path) -> Vec<PathBuf> {
    let name = path.file_name().and_then(|name| name.to_str());
    let Some((start, end)) = name.and_then(|name| name.split_once('*')) else {
        return vec![path.into()];
    };
    let entries = fs::read_dir(path.with_file_name(".")).into_iter().flatten().flatten();
    let fits = |name: &str| name.strip_prefix(start).is_some_and(|rest| rest.ends_with(end));
    let found = entries.filter(|entry| entry.file_name().to_str().is_some_and(fits));
    found.map(|entry| entry.path()).sorted().collect()
}
