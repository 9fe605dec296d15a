//! Reading the replies to housekeeping commands.

use streamcheck_model::Reply;

use crate::Error;
use crate::text::show;

/// Whether a reply is an error that holds one of these phrases, in any case.
pub fn says(reply: &Reply, phrases: &[&str]) -> bool {
    let Reply::Error(text) = reply else { return false };
    let text = String::from_utf8_lossy(text).to_lowercase();
    phrases.iter().any(|phrase| text.contains(phrase))
}

/// Whether a server says that it does not know or allow a command, or this form of it.
pub fn says_absent(reply: &Reply) -> bool {
    #[rustfmt::skip]
    const PHRASES: &[&str] = &[
        "unknown command", "unknown subcommand", "unknown sub-command", "unknown option",
        "unknown redis command", "unrecognized", "invalid command", "no such command",
        "command not found", "unsupported", "not supported", "not support ", "unimplemented",
        "not implemented", "not yet implemented", "not available", "not allowed", "not permitted",
        "disabled", "noperm", "noproto", "syntax error", "wrong number of arguments",
    ];
    says(reply, PHRASES)
}

pub fn says_full(reply: &Reply) -> bool {
    says(reply, &["max number of clients"])
}

/// The reason to stop, if a reply says that the server will not take part. It is no divergence.
pub fn refusal(reply: &Reply) -> Option<Error> {
    let Reply::Error(text) = reply else { return None };
    let cause = match text.split(|&byte| byte == b' ').next()? {
        b"MOVED" | b"ASK" | b"CROSSSLOT" | b"CLUSTERDOWN" => {
            "is part of a cluster, which is not supported"
        }
        b"READONLY" | b"MASTERDOWN" => "is a read-only replica",
        b"NOPERM" | b"NOAUTH" | b"DENIED" => "denies a command or key that the check needs",
        b"OOM" | b"MISCONF" | b"NOREPLICAS" | b"LOADING" | b"BUSY" => "is not accepting commands",
        _ if says_full(reply) => "takes no more connections; raise maxclients or lower --jobs",
        _ => return None,
    };
    Some(Error::Inconclusive(format!("the server {cause}: {}", show(reply))))
}

pub fn is_ok(reply: &Reply) -> bool {
    reply.text().is_some_and(|text| text == b"OK")
}

pub fn is_pong(reply: &Reply) -> bool {
    reply.text().is_some_and(|text| text == b"PONG")
}

/// The reply to TIME, in microseconds.
pub fn micros_of(reply: &Reply) -> Option<i64> {
    let number =
        |reply: &Reply| reply.int().or_else(|| str::from_utf8(reply.text()?).ok()?.parse().ok());
    let [seconds, micros] = reply.items() else { return None };
    number(seconds)?.checked_mul(1_000_000)?.checked_add(number(micros)?)
}

/// A reply to INFO; an empty one if the server has no INFO.
#[derive(Default)]
pub struct Info(String);

impl Info {
    pub fn of(reply: &Reply) -> Info {
        Info(String::from_utf8_lossy(reply.text().map_or(&[], |text| text)).into_owned())
    }

    pub fn fields(&self) -> impl Iterator<Item = (&str, &str)> {
        self.0.lines().filter_map(|line| line.split_once(':'))
    }

    pub fn get(&self, key: &str) -> Option<&str> {
        self.fields().find(|field| field.0 == key).map(|field| field.1)
    }

    pub fn number(&self, key: &str) -> Option<usize> {
        self.get(key)?.parse().ok()
    }

    pub fn section(&self, name: &str) -> Option<Info> {
        let is_heading =
            |line: &str| line.trim_start_matches(['#', ' ']).eq_ignore_ascii_case(name);
        let mut lines = self.0.lines().skip_while(|line| !is_heading(line));
        lines.next()?;
        Some(Info(Vec::from_iter(lines.take_while(|line| !line.starts_with('#'))).join("\n")))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_server_that_says_so_lacks_a_feature() {
        for (text, is_absent) in [
            ("ERR unknown command 'info', with args beginning with: ", true),
            ("ERR Invalid or Not supported object type", true),
            ("NOPERM User a has no permissions to run the 'restore' command", true),
            ("NOPROTO unsupported protocol version", true),
            ("ERR something went wrong", false),
            ("ERR unknown error", false),
            ("ERR DUMP payload version or checksum are wrong", false),
        ] {
            assert_eq!(says_absent(&Reply::error(text)), is_absent, "{text}");
        }
        assert!(refusal(&Reply::error("ERR max number of clients reached")).is_some());
    }
}
