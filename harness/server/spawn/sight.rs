//! What can be seen, before it starts, of the settings of a program that the harness does not know.

use std::fs::{self, File};
use std::io::Read;
use std::path::Path;

use itertools::Itertools;

use super::config::{Setting, flatten};
use super::dialect::{Dialect, names_place};
use crate::server::secrets::Secrets;
use crate::text::printable;

const MOST_SCRIPT_BYTES: u64 = 1 << 20;

/// Where a program would be found, by its path or on PATH.
fn locate(program: &str) -> Option<std::path::PathBuf> {
    let path = std::env::var_os("PATH").unwrap_or_default();
    let on_path = std::env::split_paths(&path).map(|folder| folder.join(program));
    let candidates = if program.contains('/') { Vec::new() } else { on_path.collect() };
    candidates.into_iter().chain([program.into()]).find(|path| path.is_file())
}

/// A word may also name a folder or a package after the server.
pub fn is_program(word: &str) -> bool {
    locate(word).is_some()
}

/// The text of a shell script, or of any other file that starts with `#!`.
pub fn script(word: &str) -> Option<String> {
    let (path, mut start) = (locate(word)?, [0; 2]);
    File::open(&path).ok()?.read_exact(&mut start).ok()?;
    let is_script = start == *b"#!" || word.ends_with(".sh");
    (is_script && fs::metadata(&path).ok()?.len() < MOST_SCRIPT_BYTES)
        .then(|| String::from_utf8_lossy(&fs::read(path).unwrap_or_default()).into_owned())
}

/// In the order in which they take effect: the settings of each `.conf` file that a command line or
/// one of its scripts names, the flags that those scripts give to a known server, and its own flags.
pub fn visible_settings(words: &[String], secrets: &mut Secrets) -> Vec<Setting> {
    let inner = |word: &String| match word.contains(' ') && !Path::new(word).exists() {
        true => shlex::split(word).unwrap_or_default(),
        false => vec![word.clone()],
    };
    let words = words.iter().flat_map(inner).collect_vec();
    let scripts =
        words.iter().filter_map(|word| Some(script(word)?.replace("\\\n", " "))).collect_vec();
    let lines = scripts.iter().flat_map(|text| text.lines());
    let code = lines.filter(|line| !line.trim_start().starts_with('#'));
    let scripted = code.clone().filter_map(shlex::split).flat_map(|line| {
        let server = line.iter().position(|word| Dialect::of(word).is_some());
        Setting::of_flags(&line[server.unwrap_or(line.len())..])
    });
    let mentioned = code
        .flat_map(|line| line.split([' ', '\t', '"', '\'', '=', ';', '(', ')', ',']))
        .chain(words.iter().filter_map(|word| word.rsplit('=').next()));
    let files = mentioned.filter(|word| word.ends_with(".conf")).unique();
    let filed = files.filter_map(|file| flatten(vec![Setting::include(file)]).ok()).flatten();
    let settings = filed.chain(scripted).chain(Setting::of_flags(&words)).collect_vec();
    note_passwords(&settings, secrets);
    settings
}

/// A server repeats a line of its configuration when it finds fault with it.
pub fn note_passwords(settings: &[Setting], secrets: &mut Secrets) {
    for Setting { name, values, .. } in settings {
        secrets.hide(&[std::slice::from_ref(name), values].concat());
    }
}

/// What a server with these settings would do to the user as soon as it started.
pub fn danger(settings: &[Setting]) -> Option<String> {
    let in_force = settings.iter().rev().unique_by(|setting| &setting.name);
    in_force.sorted_by_key(|setting| &setting.name).find_map(|setting| {
        let (name, value) = (&setting.name, setting.value());
        let is_harmless = ["", "no", "stdout", "stderr", "/dev/null", "/dev/stdout"]
            .contains(&value)
            || value.contains("{dir}")
            // What a variable holds shows only once the server runs.
            || value.contains('$');
        if name == "daemonize" && !is_harmless {
            Some("with `daemonize`, it would be left running. Turn that off".into())
        } else if names_place(name) && !is_harmless {
            Some(format!(
                "with `{name} {}`, it would get to what is yours, and the harness cannot override \
                 the settings of this program. Remove that setting, or point it into {{dir}}",
                printable(setting.values.join(" "))
            ))
        } else {
            None
        }
    })
}
