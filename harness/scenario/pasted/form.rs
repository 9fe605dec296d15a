//! Telling what one pasted line is, by its look alone.

use super::shell;
use crate::scenario::split;
use crate::scenario::vocabulary::{is_command_name, is_modelled_name};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Form<'t> {
    Blank,
    /// What follows `#` or `//`.
    Comment(&'t str),
    /// Part of a reply, as redis-cli shows it on a terminal.
    Reply,
    /// What was typed at a prompt such as `127.0.0.1:6379[2]>`.
    Prompt {
        label: &'t str,
        database: Option<&'t str>,
        command: &'t str,
    },
    /// A line for a shell, without its prompt.
    Shell(&'t str),
    Monitor {
        time: &'t str,
        database: &'t str,
        address: &'t str,
        command: &'t str,
    },
    /// A command with nothing before it, or any other text.
    Bare(&'t str),
}

impl Form<'_> {
    pub fn of(line: &str) -> Form<'_> {
        let line = line.trim();
        // A mail or an issue may quote all of a session.
        let unquoted = line.trim_start_matches(|c: char| c == '>' || c.is_whitespace());
        match Form::of_unquoted(unquoted) {
            Form::Bare(command) if unquoted != line => {
                Form::Prompt { label: "", database: None, command }
            }
            form => form,
        }
    }

    fn of_unquoted(line: &str) -> Form<'_> {
        if line.is_empty() {
            Form::Blank
        } else if let Some(comment) = line.strip_prefix('#').or(line.strip_prefix("//")) {
            Form::Comment(comment.trim())
        } else if is_modelled_name(first_word(line)) {
            Form::Bare(line)
        } else if is_reply(line) {
            Form::Reply
        } else {
            monitor(line)
                .or_else(|| prompt(line))
                .or_else(|| shell(line))
                .unwrap_or(Form::Bare(line))
        }
    }

    /// Whether the line sets commands apart from what is printed around them.
    pub fn is_marked(self) -> bool {
        matches!(self, Form::Prompt { .. } | Form::Shell(_) | Form::Monitor { .. })
    }
}

/// Whether a line shows that its block of Markdown holds commands, and not code or a log.
pub fn shows_command(line: &str) -> bool {
    match Form::of(line) {
        // `type` and `set` start lines in many languages.
        Form::Bare(text) => match first_word(text) {
            name if name.starts_with('x') => is_modelled_name(name),
            // It may be misspelt, or lie beyond the model.
            name if name.starts_with('X') => {
                name.len() > 3 && name.chars().all(char::is_alphabetic)
            }
            name => is_command_name(name) && !name.contains(char::is_lowercase) && name != "INFO",
        },
        Form::Prompt { command, .. } => is_command_name(first_word(command)),
        Form::Shell(line) => shell::calls_client(line),
        Form::Monitor { .. } => true,
        Form::Blank | Form::Comment(_) | Form::Reply => false,
    }
}

pub fn first_word(line: &str) -> &str {
    line.split_whitespace().next().unwrap_or_default().trim_matches(['"', '\''])
}

fn is_reply(mut line: &str) -> bool {
    const WHOLE: [&str; 6] = ["OK", "QUEUED", "PONG", "stream", "string", "none"];
    const STARTS: [&str; 9] =
        ["(integer)", "(error)", "(nil)", "(empty", "(double)", "(true)", "(false)", "->", "=>"];
    while let Some((_, item)) = numbered(line) {
        line = item;
    }
    let is_time = |text: &str| text.parse::<f64>().is_ok();
    WHOLE.contains(&line)
        || STARTS.iter().any(|start| line.starts_with(start))
        || line.strip_prefix('(').and_then(|rest| rest.strip_suffix("s)")).is_some_and(is_time)
        || (line.starts_with('"')
            && split(line, false).is_ok_and(|words| words.get(1).is_none_or(|word| word.is("=>"))))
}

/// The number and the rest of a line such as `2) "f"`, or `2# "f" => "v"` in a map.
pub fn numbered(line: &str) -> Option<(usize, &str)> {
    let (number, rest) = line.trim_start().split_once([')', '#'])?;
    Some((number.parse().ok()?, rest.trim_start()))
}

/// `1700000000.123456 [0 127.0.0.1:50000] "XLEN" "s"`, after whatever a log put before it.
fn monitor(line: &str) -> Option<Form<'_>> {
    let (head, command) = line.split_at(line.find('"')?);
    let (before, source) = head.trim_end().strip_suffix(']')?.rsplit_once(char::is_whitespace)?;
    let (before, database) = before.rsplit_once('[')?;
    if before.split([' ', '>']).any(is_modelled_name) {
        return None;
    }
    let time = before.split_whitespace().next_back().unwrap_or_default();
    Some(Form::Monitor { time: time.trim_start_matches('+'), database, address: source, command })
}

fn prompt(line: &str) -> Option<Form<'_>> {
    let (label, command) = line.split_once('>')?;
    let is_label = label.split_whitespace().count() <= 2
        && !label.contains(['"', '\'', '<', '$'])
        && !label.ends_with([' ', '-', '='])
        && !shell::calls_client(label);
    let label = label.trim_end_matches("(TX)");
    let (label, database) = match label.strip_suffix(']').and_then(|rest| rest.rsplit_once('[')) {
        Some((label, database)) if database.parse::<u32>().is_ok() => (label, Some(database)),
        _ => (label, None),
    };
    let command = command.trim_start_matches('>').trim();
    // Windows ends its prompts in the same way.
    let is_of_shell = shell::calls_client(first_word(command));
    is_label.then_some(if is_of_shell {
        Form::Shell(command)
    } else {
        Form::Prompt { label, database, command }
    })
}

fn shell(line: &str) -> Option<Form<'_>> {
    let typed = ["$ ", "% ", "# ", "❯ "].iter().filter_map(|sign| line.split_once(sign));
    let typed = typed.filter(|(prompt, _)| {
        let is_of_a_user = prompt.contains(['@', '~', '/']) && !shell::calls_client(prompt);
        prompt.is_empty() || (is_of_a_user && !prompt.contains('"'))
    });
    match typed.min_by_key(|(prompt, _)| prompt.len()).map(|(_, typed)| typed.trim()) {
        Some(command) if first_word(command).starts_with('X') => {
            Some(Form::Prompt { label: "", database: None, command })
        }
        Some(typed) => Some(Form::Shell(typed)),
        None => {
            (shell::calls_client(line) || shell::pause(line).is_some()).then_some(Form::Shell(line))
        }
    }
}
