//! A command as a person typed or pasted it. What could be misread is refused, with its cause.

use streamcheck_model::{Bytes, ClientId, Command, Line, Model, Moment, Profile, Protocol};
use streamcheck_model::{Reply, Setup};

use super::vocabulary::{is_command_name, is_housekeeping};
use super::word::{Word, spelled};
use crate::text::abridge;
use crate::text::marks::{Remark, damage, remark};
use crate::yaml::{Mistake, Node};

const MOST_WEIGHINGS: usize = 32;

/// Where a command is written.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Setting {
    /// `${name}` counts, and comments are YAML's own.
    Yaml,
    /// A remark may end the line.
    Text,
}

/// The words of a line, and any remark that ends it.
pub fn typed_words(line: &str, setting: Setting) -> Result<(Vec<Word>, &str), String> {
    const AS_DATA: &str = "put the word in double quotes if it is data";
    let name = line.split_whitespace().next().unwrap_or_default();
    if is_housekeeping(name) {
        // The arguments are never sent, and may hold a password that no message is to show.
        return Ok((spelled(line, false).flat_map(|(_, word)| word).collect(), ""));
    }
    let mut words = Vec::new();
    // Each weighing reads all the words so far, so a long line gets only so many.
    let mut weighings = 0..MOST_WEIGHINGS;
    for (rest, word) in spelled(line, setting == Setting::Yaml) {
        let typed = rest.split(char::is_whitespace).next().unwrap_or_default();
        let shown = || abridge(typed.into(), 40);
        if let Some(remark) = remark(typed)
            && (remark == Remark::Sign || weighings.next().is_some())
        {
            let is_last = typed == rest.trim_end();
            match (remark, is_cut_short(&words)) {
                (Remark::Perhaps, true) => {}
                (Remark::Sign, true) if is_last => {}
                (Remark::Sign, false) if setting == Setting::Text => return Ok((words, rest)),
                _ => {
                    let shown = shown();
                    return Err(format!(
                        "`{shown}` may start a remark; move that to a `#` line of its own, or {AS_DATA}"
                    ));
                }
            }
        }
        if !typed.contains(['"', '\'']) {
            if let Some(damage) = damage(typed) {
                return Err(format!("`{}` {damage}, or {AS_DATA}", shown()));
            } else if setting == Setting::Text && typed.contains("${") {
                return Err(format!("`{}` has a value only in a .yaml file; {AS_DATA}", shown()));
            }
        }
        words.push(word?);
    }
    Ok((words, ""))
}

/// Whether every server would say that the words stop too soon, or are otherwise out of shape.
fn is_cut_short(words: &[Word]) -> bool {
    let words = Vec::<Bytes>::from_iter(words.iter().map(Word::literal_part));
    let Some(command) = Command::identify(&words) else { return false };
    Line::all().map(Profile::of).filter(|profile| command.is_in(profile)).all(|profile| {
        let answer =
            Model::new(Setup::new(profile)).execute(ClientId(0), &words, Moment::at(0), None);
        let Some(Reply::Error(text)) = answer.reply.map(|reply| reply.to_reply(Protocol::Resp2))
        else {
            return false;
        };
        let text = String::from_utf8_lossy(&text);
        ["wrong number", "syntax error", "Unbalanced"].iter().any(|sign| text.contains(sign))
    })
}

/// The words of a command in a YAML file, unless YAML has joined commands or cut one short.
pub fn words_of_node(node: Node, text: &str) -> Result<Vec<Word>, Mistake> {
    let is_upper_case = text.trim_start().starts_with(char::is_uppercase);
    let starts_command = |line: &str| {
        let name = line.split_whitespace().find(|word| *word != "-").unwrap_or_default();
        // After `XADD`, a line that starts with `type` more likely goes on with a field.
        is_command_name(name)
            && (name.starts_with(['x', 'X'])
                || !is_upper_case
                || !name.contains(char::is_lowercase))
    };
    let is_written = |(_, line): &(usize, &str)| !line.trim().is_empty();
    let escaped_lines = text.lines().map(|line| (node.line(), line)).filter(is_written).skip(1);
    let mut later_lines = node.source_lines().filter(is_written).skip(1).chain(escaped_lines);
    if let Some((line, _)) = later_lines.find(|(_, line)| starts_command(line)) {
        return Err(Mistake::at(
            line,
            "YAML joins this command to the one before it; give each a line of its own that \
             starts with `- `, in the same column",
        ));
    }
    let (words, _) = typed_words(text, Setting::Yaml).map_err(|cause| node.mistake(cause))?;
    let comment = node.text_after().strip_prefix(" #");
    if comment.is_some_and(|text| text.starts_with(char::is_alphanumeric)) && is_cut_short(&words) {
        return Err(node.mistake(
            "YAML reads ` #` as the start of a comment; put the whole command in single quotes, \
             or a space after the `#`",
        ));
    }
    Ok(words)
}
