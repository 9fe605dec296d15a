//! One finding as a whole bug report, for readers who have never heard of streamcheck.

use itertools::Itertools;

use super::markdown::{code, fenced, prose};
use super::{Finding, Report};

const NOTATION: &str = "In a reply, `[ ]` is an array, `{ }` a map, `:1` an integer, `+OK` a status \
    and `-ERR` an error. Any other word is a string.";

impl Report {
    /// Markdown under a heading of so many `#`. `replay` reads it as it is.
    pub(super) fn issue(&self, finding: &Finding, level: usize) -> String {
        let mut blocks = vec![
            format!("{} {}", "#".repeat(level), prose(&finding.summary)),
            format!(
                "**Version:** {}, compared with the behaviour of {}.",
                prose(&self.server),
                prose(&self.profile)
            ),
        ];
        blocks.extend(steps(finding));
        blocks.extend(outcome(finding));
        if finding.race.is_some() {
            blocks.push(fenced("text", finding.race_lines().join("\n").trim_end()));
        } else if finding.intermittent {
            blocks.push("It does not happen every time.".into());
        }
        blocks.extend(finding.link.iter().map(|link| format!("Upstream: {}", prose(link))));
        blocks.push(format!(
            "Found by streamcheck as {} ({}). To check a fix, save this text as `issue.md` and run {}.",
            code(&finding.name),
            finding.labels(),
            code(&format!("streamcheck replay --target URL --profile {} issue.md", self.profile)),
        ));
        blocks.join("\n\n") + "\n"
    }
}

fn steps(finding: &Finding) -> [String; 2] {
    if finding.race.is_some() {
        let how = "**Steps.** The clients under `race` send their commands at the same time.";
        return [how.into(), fenced("yaml", &finding.yaml)];
    } else if !finding.is_all_shown() {
        return ["**Steps**, as a streamcheck scenario:".into(), fenced("yaml", &finding.yaml)];
    }
    let clients = finding.timeline.iter().filter_map(|event| event.client.as_ref()).unique();
    let how =
        if clients.count() > 1 { "with one redis-cli for each connection" } else { "in redis-cli" };
    [
        format!("**Steps**, {how}. The first line deletes their keys."),
        fenced("text", &finding.transcript().join("\n")),
    ]
}

fn outcome(finding: &Finding) -> Vec<String> {
    let (expected, actual) = (in_words(&finding.expected), in_words(&finding.actual));
    let reply = match finding.command.as_str() {
        "" => "the reply".into(),
        command => format!("the reply to {}", code(command)),
    };
    let mut blocks = match finding.whole_replies() {
        None => {
            vec![format!("**Expected** as {reply}: {expected}."), format!("**Actual:** {actual}.")]
        }
        Some((whole_expected, whole_actual)) => {
            let claim = match finding.fields_due() {
                Some(names) => format!("has the fields {}", code(names)),
                None => format!("has {expected} at {}", code(&finding.field)),
            };
            vec![
                format!("**Expected:** {reply} {claim}."),
                fenced("text", whole_expected),
                format!("**Actual:** it has {actual}."),
                fenced("text", whole_actual),
            ]
        }
    };
    if finding.whole_replies().is_some() || (expected + &actual).contains(['[', '{']) {
        blocks.push(NOTATION.into());
    }
    if !finding.frames.is_empty() {
        blocks.extend(["The top of the stack:".into(), fenced("text", &finding.frames.join("\n"))]);
    }
    blocks
}

/// Spells out a reply as `text::show` writes it. What is prose already stays so.
fn in_words(shown: &str) -> String {
    let (sign, rest) = shown.split_at_checked(1).unwrap_or_default();
    match (sign, shown) {
        (_, "(nil)") => "a nil string".into(),
        (_, "(nil array)") => "a nil array".into(),
        (_, "(null)") => "the null of RESP3".into(),
        (_, "[]") => "an empty array".into(),
        (_, "{}") => "an empty map".into(),
        (":", _) => format!("the integer {}", prose(rest)),
        ("+", _) => format!("the status {}", code(rest)),
        ("-", _) if rest.starts_with(char::is_alphabetic) => format!("the error {}", code(rest)),
        ("[", _) => format!("the array {}", code(shown)),
        ("{", _) => format!("the map {}", code(shown)),
        ("(", _) if rest.ends_with(')') => prose(&rest[..rest.len() - 1]),
        _ if sign != "\"" && shown.contains(' ') => prose(shown),
        // These mark the other types of RESP3.
        ("(" | "," | "#" | "=" | "!" | "~" | ">" | "|", _) => code(shown),
        _ => format!("the string {}", code(shown)),
    }
}
