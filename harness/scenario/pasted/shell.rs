//! A shell's line that calls redis-cli, or one of its kin.

use std::collections::HashSet;

use itertools::Itertools;

use crate::text::quote;

const CLIENTS: [&str; 4] = ["redis-cli", "valkey-cli", "keydb-cli", "redict-cli"];
/// Options that change neither what is sent nor how often.
const WITH_VALUE: &str = "-h -p -s -a -u -n -t -d -D --user --pass --sni --cacert --cacertdir \
    --cert --key --show-pushes";
const WITHOUT_VALUE: &str = "-2 -3 -4 -6 -c -e -v --tls --insecure --askpass --raw --no-raw --csv \
    --json --quoted-json --verbose --no-auth-warning --version";
/// Stands for the `$` of a variable, which does no harm in an option. No shell passes a NUL.
const VARIABLE: char = '\0';

#[derive(Default)]
pub struct Call {
    /// As it would be typed at a prompt. It is empty if the call starts a session.
    pub command: String,
    pub port: Option<String>,
    pub database: Option<String>,
    /// The line ends in `&`.
    pub is_background: bool,
}

fn is_client(word: &str) -> bool {
    let name = word.rsplit(['/', '\\']).next().unwrap_or(word);
    CLIENTS.contains(&name.trim_end_matches(".exe"))
}

pub fn calls_client(line: &str) -> bool {
    line.split_whitespace().any(is_client)
}

/// The seconds of a `sleep`.
pub fn pause(line: &str) -> Option<&str> {
    let seconds = line.strip_prefix("sleep ")?.split_whitespace().next()?.trim_end_matches('s');
    seconds.parse::<f64>().is_ok().then_some(seconds)
}

/// No message quotes the line, since that may hold a password.
pub fn call(line: &str) -> Result<Call, String> {
    let (line, is_background) = simple_command(line)?;
    let words = shlex::split(&line).ok_or("a quote is never closed, or the line ends in `\\`")?;
    if words.iter().take_while(|word| !is_client(word)).any(|word| word.contains(VARIABLE)) {
        return Err("only the shell knows what becomes of this call; write it alone".into());
    }
    let mut words = words.into_iter().skip_while(|word| !is_client(word)).skip(1).peekable();
    let mut call = Call { is_background, ..Call::default() };
    while let Some(option) = words.next_if(|word| word.starts_with('-')) {
        let is_among = |options: &str| options.split(' ').any(|known| known == option);
        match option.as_str() {
            "-p" => call.port = words.next(),
            "-n" => call.database = words.next(),
            _ if is_among(WITH_VALUE) => drop(words.next()),
            _ if is_among(WITHOUT_VALUE) => {}
            _ => {
                let length = if option.starts_with("--") { usize::MAX } else { 2 };
                let name = String::from_iter(option.chars().take_while(|&c| c != '=').take(length));
                return Err(format!(
                    "the option `{name}` is not read; write out the commands that it sends"
                ));
            }
        }
    }
    let words = words.collect_vec();
    if words.iter().any(|word| word.contains(VARIABLE)) {
        return Err("only the shell knows what a `$name` stands for; write the value".into());
    }
    // A word that had no quotes gets none, as it may be a remark or bear a mark of pasting.
    let bare = HashSet::<&str>::from_iter(line.split(' '));
    let retyped = |word: String| {
        if !word.is_empty() && bare.contains(&*word) { word } else { quote(word.as_bytes()) }
    };
    call.command = words.into_iter().map(retyped).join(" ");
    Ok(call)
}

/// The line without its comment, and whether it ends in `&`. It must need nothing else of a shell.
fn simple_command(line: &str) -> Result<(String, bool), String> {
    let (mut kept, mut open_quote) = (String::new(), None);
    let mut chars = line.char_indices();
    while let Some((at, c)) = chars.next() {
        let rest = line[at + c.len_utf8()..].trim_end();
        let names = |c: char| c.is_alphanumeric() || "({_".contains(c);
        match (open_quote, c) {
            (Some('\''), '\'') | (Some('"'), '"') => open_quote = None,
            (Some('\''), _) => {}
            (_, '\\') => {
                kept.extend([c].into_iter().chain(chars.next().map(|(_, escaped)| escaped)));
                continue;
            }
            (_, '$' | '`') if c == '`' || rest.starts_with(names) => {
                kept.push(VARIABLE);
                continue;
            }
            (Some(_), _) => {}
            (None, '\'' | '"') => open_quote = Some(c),
            (None, '#') if kept.ends_with(' ') => break,
            (None, '&') if rest.is_empty() || rest.trim_start().starts_with('#') => {
                return Ok((kept, true));
            }
            (None, '>') if rest.trim_start().starts_with("/dev/null") && !calls_client(rest) => {
                kept.truncate(kept.strip_suffix(" 2").map_or(kept.len(), str::len));
                return Ok((kept, rest.ends_with('&')));
            }
            // With no file after it, it can only be the ID.
            (None, '>') if rest.is_empty() => {}
            (None, '|' | '&' | ';' | '<' | '>' | '“' | '”' | '‘' | '’') => {
                return Err(format!(
                    "this `{c}` is the shell's, or came of pasting; write one plain call a line, with straight quotes around such a word"
                ));
            }
            (None, _) if c.is_whitespace() => {
                kept.push(' ');
                continue;
            }
            _ => {}
        }
        kept.push(c);
    }
    Ok((kept, false))
}
