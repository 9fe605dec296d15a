//! The names of the harness's keys, and which of them may still be on the server.

use itertools::Itertools;
use streamcheck_model::Bytes;

use crate::text::quote;

/// Every key starts with this, a run's own number and a scenario's number.
pub const KEY_PREFIX: &str = "streamcheck:";
const RUN_DIGITS: usize = 12;

pub struct Keys {
    /// What all of them start with.
    pub run_prefix: String,
    prefixes: u64,
    /// Those that may still exist.
    pub litter: Vec<Vec<u8>>,
}

impl Keys {
    pub fn of_new_run() -> Keys {
        let run_prefix = format!("{KEY_PREFIX}{:0RUN_DIGITS$x}:", rand::random::<u64>() >> 16);
        Keys { run_prefix, prefixes: 0, litter: Vec::new() }
    }

    pub fn fresh_prefix(&mut self, keys: &[Bytes]) -> Vec<u8> {
        self.prefixes += 1;
        let prefix = format!("{}{}:", self.run_prefix, self.prefixes).into_bytes();
        self.litter.extend(keys.iter().map(|key| [&prefix[..], key].concat()));
        prefix
    }
}

/// The name that a scenario gave a key, if some run of streamcheck made it.
pub fn plain_name(key: &[u8]) -> Option<&[u8]> {
    let parts = key.strip_prefix(KEY_PREFIX.as_bytes())?.splitn(3, |&byte| byte == b':');
    let (run, scenario, name) = parts.collect_tuple()?;
    let is_run = run.len() == RUN_DIGITS && run.iter().all(u8::is_ascii_hexdigit);
    (is_run && !scenario.is_empty() && scenario.iter().all(u8::is_ascii_digit)).then_some(name)
}

/// What all the keys of the run that made this one start with.
pub fn run_prefix(key: &[u8]) -> String {
    String::from_utf8_lossy(&key[..key.len().min(KEY_PREFIX.len() + RUN_DIGITS + 1)]).into_owned()
}

/// A text that names keys, as it would read in any run.
pub fn without_prefixes(mut text: &str) -> String {
    let mut plain = String::new();
    while let Some(start) = text.find(KEY_PREFIX) {
        let (kept, resume) = match plain_name(&text.as_bytes()[start..]) {
            Some(rest) => (start, text.len() - rest.len()),
            None => (start + KEY_PREFIX.len(), start + KEY_PREFIX.len()),
        };
        plain.push_str(&text[..kept]);
        text = &text[resume..];
    }
    plain + text
}

/// A housekeeping command as it is typed in redis-cli, with plain key names and no password.
pub fn typed(words: &[impl AsRef<[u8]>]) -> String {
    let words = words.iter().map(AsRef::as_ref).map(|word| plain_name(word).unwrap_or(word));
    match words.clone().next() {
        Some(b"AUTH") => "AUTH".into(),
        Some(b"DEL") => words.unique().map(quote).join(" "),
        _ => words.map(quote).join(" "),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_whole_prefixes_are_taken_off() {
        let mut keys = Keys::of_new_run();
        let [s, t] = [(); 2].map(|()| String::from_utf8(keys.fresh_prefix(&[])).unwrap());
        let text = format!("no '{s}s' or {t}a:b in streamcheck:mine");
        assert_eq!(without_prefixes(&text), "no 's' or a:b in streamcheck:mine");
        assert_eq!(typed(&["DEL".into(), s + "s", t.clone() + "s", t + "a b"]), "DEL s \"a b\"");
        assert_eq!(typed(&["AUTH", "me", "hunter2"]), "AUTH");
    }
}
