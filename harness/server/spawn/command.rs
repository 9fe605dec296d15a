//! From the user's command line to one that cannot reach what is the user's, or to a refusal.

use std::path::Path;

use itertools::Itertools;

use super::config::{Setting, flatten};
use super::dialect::{Dialect, Flag, REDIS, UNDO_TLS, is_private};
use super::sight::{danger, is_program, note_passwords, script, visible_settings};
use crate::server::secrets::Secrets;
use crate::text::printable;

/// Stands for the harness's copy of the user's configuration.
pub const CONFIG_COPY: &str = "{streamcheck.conf}";
/// What follows these runs on another machine, as far as ports and folders go.
const ELSEWHERE: [&str; 5] = ["docker", "podman", "nerdctl", "kubectl", "ssh"];

pub struct CommandLine {
    /// With `{port}` and `{dir}` yet to be filled in.
    pub words: Vec<String>,
    /// The user's configuration without its private settings.
    pub config: String,
    /// Flags that a program which only imitates redis-server may not take.
    pub undo: Vec<String>,
    /// Why it is not safe to start without those.
    pub danger: Option<String>,
    pub dialect: Option<&'static Dialect>,
    /// The harness has seen all of its settings.
    pub is_transparent: bool,
    /// What a server that keeps its settings asks of clients.
    pub password: Option<String>,
}

impl CommandLine {
    pub fn new(words: &[String], secrets: &mut Secrets) -> Result<CommandLine, String> {
        let has_port = words.iter().any(|word| word.contains("{port}"));
        let known = words
            .iter()
            .take_while(|word| !ELSEWHERE.iter().any(|name| Path::new(word).ends_with(name)))
            .enumerate()
            .filter_map(|(at, word)| Some((at, Dialect::of(word)?)))
            .find(|&(at, _)| is_program(&words[at]));
        if let Some((at, dialect)) = known {
            let (launch, arguments) = words.split_at(at + 1);
            let flags = Setting::of_flags(arguments);
            if !has_port || flags.iter().any(|flag| flag.name == "port" && flag.value() == "{port}")
            {
                return CommandLine::rewritten(launch, arguments, dialect, secrets);
            }
        }
        let seen = visible_settings(words, secrets);
        let danger = danger(&seen);
        if has_port {
            let password = seen.iter().rfind(|setting| setting.name == "requirepass");
            let line = CommandLine {
                words: words.into(),
                config: String::new(),
                undo: Vec::new(),
                danger: None,
                dialect: None,
                is_transparent: false,
                password: password.map(|setting| setting.value().into()),
            };
            return danger.map_or(Ok(line), Err);
        }
        Ok(CommandLine {
            words: words.iter().cloned().chain(spelled(REDIS.home)).collect(),
            config: String::new(),
            undo: undo(&REDIS, &seen),
            danger,
            dialect: Some(&REDIS),
            is_transparent: false,
            password: None,
        })
    }

    /// For a known program, which is the last word of `launch`.
    fn rewritten(
        launch: &[String],
        arguments: &[String],
        dialect: &'static Dialect,
        secrets: &mut Secrets,
    ) -> Result<CommandLine, String> {
        let mut flags = arguments.to_vec();
        let named_at = flags.iter().position(|word| dialect.config_flags.contains(&&word[..]));
        let file = match (named_at, flags.first()) {
            (Some(at), _) => flags.drain(at..flags.len().min(at + 2)).nth(1),
            (None, Some(first)) if !first.starts_with('-') => Some(flags.remove(0)),
            _ => None,
        };
        if let Some(stray) = flags.first().filter(|word| !word.starts_with("--")) {
            return Err(format!("`{}` is no flag of its", printable(secrets.remove_from(stray))));
        }
        let file = file.as_deref().map(Setting::include);
        let mut settings = flatten(file.into_iter().chain(Setting::of_flags(&flags)).collect())?;
        note_passwords(&settings, secrets);
        settings.retain(|setting| !is_private(&setting.name));

        let config = settings.iter().filter_map(|setting| setting.line.as_ref()).join("\n") + "\n";
        let mut words = launch.to_vec();
        if settings.iter().any(|setting| setting.line.is_some()) {
            words.extend(
                dialect.config_flags.iter().take(1).chain([&CONFIG_COPY]).map(|&w| w.into()),
            );
        }
        for flag in settings.into_iter().filter(|setting| setting.line.is_none()) {
            words.extend([format!("--{}", flag.name)].into_iter().chain(flag.values));
        }
        words.extend(spelled(dialect.home));

        let is_transparent = launch.split_last().is_some_and(|(program, before)| {
            script(program).is_none()
                && before.iter().all(|word| word == "env" || word.contains('='))
        });
        let seen = if is_transparent { Vec::new() } else { visible_settings(launch, secrets) };
        let undo = if is_transparent { Vec::new() } else { undo(dialect, &seen) };
        let danger = danger(&seen);
        if let (Some(danger), true) = (&danger, undo.is_empty()) {
            return Err(danger.clone());
        }
        let dialect = Some(dialect);
        Ok(CommandLine { words, config, undo, danger, dialect, is_transparent, password: None })
    }
}

fn spelled(flags: &[Flag]) -> impl Iterator<Item = String> {
    flags.iter().flat_map(|(name, values)| {
        [format!("--{name}")].into_iter().chain(values.iter().map(|&value| value.into()))
    })
}

fn undo(dialect: &Dialect, seen: &[Setting]) -> Vec<String> {
    let has_tls = *dialect == REDIS && seen.iter().any(|setting| setting.name.starts_with("tls-"));
    spelled(dialect.undo).chain(spelled(if has_tls { UNDO_TLS } else { &[] })).collect()
}

#[cfg(test)]
mod tests {
    use std::fs;

    use super::*;

    /// `@` stands for a folder with a program of each name and the user's configuration.
    fn read(line: &str) -> Result<(String, String), String> {
        let folder = tempfile::tempdir().unwrap();
        let at = folder.path().to_str().unwrap();
        let config =
            format!("\u{feff}HZ 5\r\nDir {at}\n# port 1\nloadmodule m.so\ninclude *.part\n");
        for (name, text) in [
            ("redis-server", "binary"),
            ("kvrocks", "binary"),
            ("m.so", ""),
            ("flags.sh", "cd x --dir y\nexec redis-server --dir $2 \\\n --unixsocket /live.sock"),
            ("my.conf", &config),
            ("a.part", "pidfile /run/a.pid\nrequirepass x\nrename-command SAVE \"\""),
            ("loop.conf", &format!("include {at}/loop.conf")),
            ("wrap.sh", &format!("exec redis-server {at}/my.conf \"$@\"")),
        ] {
            fs::write(folder.path().join(name), text).unwrap();
        }
        let words = shlex::split(&line.replace('@', at)).unwrap();
        let line = CommandLine::new(&words, &mut Secrets::default())?;
        let words = line.words.iter().chain(line.undo.iter().take(1)).join(" ");
        Ok((words.replace(at, "@"), line.config.replace(at, "@")))
    }

    const HOME: &str =
        "--port {port} --bind 127.0.0.1 --dir {dir} --save  --daemonize no --appendonly no";

    #[test]
    fn a_known_program_gets_a_copy_of_its_settings_without_the_private_ones() {
        assert_eq!(
            read("env X=1 @/redis-server @/my.conf --port {port} --masterauth --x --hz 7").unwrap(),
            (
                format!("env X=1 @/redis-server {CONFIG_COPY} --hz 7 {HOME}"),
                "HZ 5\nloadmodule @/m.so\nrename-command SAVE \"\"\n".into()
            )
        );
        let (kvrocks, _) = read("@/kvrocks --dir /mine -c @/my.conf --port {port}").unwrap();
        assert!(kvrocks.starts_with(&format!("@/kvrocks -c {CONFIG_COPY} --port")), "{kvrocks}");
        assert!(!kvrocks.contains("/mine"));
        assert!(read("@/redis-server @/loop.conf").unwrap_err().contains("includes itself"));
        assert!(read("@/redis-server @/absent.conf").unwrap_err().contains("absent.conf"));
    }

    #[test]
    fn any_other_is_overridden_if_it_takes_flags_and_else_left_alone_or_refused() {
        assert_eq!(read("sh @/wrap.sh").unwrap().0, format!("sh @/wrap.sh {HOME} --supervised"));
        for line in [
            "python serve.py {port}",
            "s --port {port} --dir {dir}/db --logfile stdout",
            "docker run -p {port}:6379 image @/redis-server --port {port}",
        ] {
            assert_eq!(read(line).unwrap().0, line);
        }
        for (line, setting) in [
            ("sh @/wrap.sh --port {port}", "`dir "),
            ("s @/my.conf --port {port} --dir {dir}", "`pidfile /run/a.pid`"),
            ("proxy {port} 's --replicaof primary 6379'", "`replicaof primary 6379`"),
            ("sh @/flags.sh {port} {dir}", "`unixsocket /live.sock`"),
            ("s --port={port} --dir=data", "`dir data`"),
            ("s --port {port} --daemonize yes", "left running"),
        ] {
            assert!(read(line).unwrap_err().contains(setting), "{line}");
        }
    }
}
