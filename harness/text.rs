//! Showing bytes from users and servers so that they stay text wherever they are printed.

pub mod marks;

use std::fmt::Write;

use itertools::Itertools;
use streamcheck_model::Reply;

/// A word as it is typed in redis-cli: bare if it is plain, else in double quotes with escapes.
/// The result is printable ASCII.
pub fn quote(word: &[u8]) -> String {
    let is_plain = |byte: &u8| byte.is_ascii_graphic() && !b"\"'\\".contains(byte);
    let is_marked = |text| marks::remark(text).is_some() || marks::damage(text).is_some();
    match str::from_utf8(word) {
        Ok(text)
            if !text.is_empty()
                && word.iter().all(is_plain)
                && !has_placeholder(word)
                && !is_marked(text) =>
        {
            text.into()
        }
        _ => format!("\"{}\"", escape(word)),
    }
}

/// What stands between the double quotes of a word.
pub fn escape(word: &[u8]) -> String {
    let mut text = String::new();
    for (index, &byte) in word.iter().enumerate() {
        match byte {
            b'"' | b'\\' => text.extend(['\\', byte.into()]),
            b'\n' => text.push_str("\\n"),
            b'\r' => text.push_str("\\r"),
            b'\t' => text.push_str("\\t"),
            b' '..=b'~' if !word[index..].starts_with(b"${") => text.push(byte.into()),
            _ => drop(write!(text, "\\x{byte:02x}")),
        }
    }
    text
}

pub fn has_placeholder(word: &[u8]) -> bool {
    word.windows(2).any(|pair| pair == b"${")
}

/// Prose with its control characters written out.
pub fn printable(text: impl AsRef<[u8]>) -> String {
    let shown = |c: char| match c {
        '"' | '\'' | '\\' => c.to_string(),
        _ => c.escape_debug().to_string(),
    };
    String::from_utf8_lossy(text.as_ref()).chars().map(shown).collect()
}

/// One word for a POSIX shell, with no control character in it.
pub fn shell_word(text: &str) -> String {
    let shown = if text.contains(char::is_control) { printable(text) } else { text.into() };
    shlex::try_quote(&shown).map(String::from).unwrap_or_default()
}

/// Cuts a text to about `most` characters.
pub fn abridge(mut text: String, most: usize) -> String {
    if let Some((end, _)) = text.char_indices().nth(most) {
        text.replace_range(end.., "…");
    }
    text
}

/// Lower-case words joined by dashes, fit for a file name.
pub fn slug(text: &str) -> String {
    text.to_ascii_lowercase()
        .split(|c: char| !c.is_ascii_alphanumeric())
        .filter(|w| !w.is_empty())
        .join("-")
}

/// A reply on one line: `[1-0 a :5 :1]`.
pub fn show(reply: &Reply) -> String {
    const MOST_BYTES: usize = 200;
    let cut = |text: &[u8]| text[..text.len().min(MOST_BYTES)].to_vec();
    match reply {
        Reply::Status(text) => format!("+{}", printable(cut(text))),
        Reply::Error(text) => format!("-{}", printable(cut(text))),
        Reply::Int(value) => format!(":{value}"),
        Reply::Bulk(text) if text.len() > MOST_BYTES => format!("({} bytes)", text.len()),
        Reply::Bulk(text) => quote(text),
        Reply::NilBulk => "(nil)".into(),
        Reply::Null => "(null)".into(),
        Reply::NilArray => "(nil array)".into(),
        Reply::Array(items) => format!("[{}]", show_items(items.iter().map(show))),
        Reply::Map(items) => format!("{{{}}}", show_items(items.iter().map(show))),
        Reply::Other(marker, inner) => {
            format!("{}{}", char::from(*marker), show(inner).trim_start_matches('+'))
        }
    }
}

/// The first items of a list, with the number of the others.
pub fn show_items(items: impl ExactSizeIterator<Item = String>) -> String {
    const MOST_ITEMS: usize = 40;
    let rest = items.len().checked_sub(MOST_ITEMS + 1).map(|more| format!("({} more)", more + 1));
    items.take(MOST_ITEMS).chain(rest).join(" ")
}

/// `1 step`, `2 steps`.
pub fn counted(count: impl itoa::Integer, noun: &str) -> String {
    let mut buffer = itoa::Buffer::new();
    let digits = buffer.format(count).as_bytes();
    let grouped = digits.rchunks(3).rev().map(String::from_utf8_lossy).join(",");
    format!("{grouped} {noun}{}", if digits == b"1" { "" } else { "s" })
}

/// A hint that names the candidate nearest to a misspelt word, if one is near.
pub fn did_you_mean<'a>(given: &str, candidates: impl IntoIterator<Item = &'a str>) -> String {
    let given = abridge(given.to_lowercase(), 40);
    let distance = |candidate: &str| strsim::damerau_levenshtein(&given, &candidate.to_lowercase());
    let nearest = candidates.into_iter().min_by_key(|candidate| distance(candidate));
    let near = nearest.filter(|candidate| distance(candidate) <= 1 + candidate.len() / 5);
    near.map(|candidate| format!("; did you mean `{candidate}`?")).unwrap_or_default()
}

/// A hash that is the same in every build: 32-bit FNV-1a.
pub fn fingerprint(text: &str) -> u32 {
    text.bytes().fold(0x811c_9dc5, |hash, byte| (hash ^ u32::from(byte)).wrapping_mul(0x0100_0193))
}
