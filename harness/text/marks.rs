//! What prose, editors and web pages leave in a command. Only a bare word can bear such a mark:
//! quotes make any word data, and so a word that bears one is always written in quotes.

/// How surely a word starts a remark.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Remark {
    /// It is a sign such as `#` or `->`, alone.
    Sign,
    /// It only starts like one, as the value `#fff` does.
    Perhaps,
}

pub fn remark(word: &str) -> Option<Remark> {
    const STARTS: [&str; 10] = ["#", "//", "/*", "->", "=>", "-->", "<-", "→", "⇒", "←"];
    const SIGNS: [&str; 9] =
        ["##", "--", "<--", "==>", "<=", "(integer)", "(error)", "(nil)", "(empty"];
    if is_ordinary(word) {
        return None;
    }
    let is_aside = word.strip_prefix('(').is_some_and(|rest| rest.starts_with(char::is_alphabetic));
    if STARTS.contains(&word) || SIGNS.contains(&word) {
        Some(Remark::Sign)
    } else if is_aside || STARTS.iter().any(|start| word.starts_with(start)) {
        Some(Remark::Perhaps)
    } else {
        None
    }
}

/// What seems to have happened to a word on its way here, and how to undo that.
pub fn damage(word: &str) -> Option<&'static str> {
    const QUOTES: [char; 9] = ['“', '”', '„', '‘', '’', '‚', '«', '»', '″'];
    if is_ordinary(word) {
        return None;
    }
    let is_invisible = |c: char| {
        c.is_control()
            || matches!(c, '\u{ad}' | '\u{200b}'..='\u{200f}' | '\u{202a}'..='\u{202e}' | '\u{2060}'..='\u{2069}' | '\u{feff}')
    };
    let is_lookalike =
        |c: char| matches!(c, '‐'..='―' | '−' | '∗' | '˜' | '›' | '\u{ff01}'..='\u{ff5e}');
    let is_of_id = |c: char| c.is_ascii_digit() || "(-*".contains(c);
    let placeholder = word.strip_prefix('<').and_then(|rest| rest.strip_suffix('>'));
    Some(if has_html_escape(word) {
        "has an HTML escape; write the character that it stands for"
    } else if ["<br>", "<br/>", "</code>", "</pre>"].iter().any(|tag| word.ends_with(tag)) {
        "ends in an HTML tag; remove it"
    } else if word.starts_with(QUOTES) || word.ends_with(QUOTES) {
        "has a typographic quote; write a straight one"
    } else if word.contains(is_lookalike) && word.chars().all(|c| is_lookalike(c) || is_of_id(c)) {
        "has a typographic sign; write it in ASCII"
    } else if word.contains(is_invisible) && word.chars().all(|c| c.is_ascii() || is_invisible(c)) {
        "has an invisible character; remove it"
    } else if word.starts_with('`') || word.ends_with('`') {
        "has a backtick; remove it"
    } else if word.ends_with(';') || word == "&&" {
        "seems to end a command; put each on a line of its own, with nothing after it"
    } else if word == "\\" {
        "seems to continue the line; join the lines"
    } else if word.starts_with('\\') && word[1..].starts_with(['*', '>', '$', '+', '-', '~', '(']) {
        "has an escape for Markdown or a shell; remove the backslash"
    } else if ["...", "…"].contains(&word)
        || placeholder.is_some_and(|name| name.to_lowercase().ends_with("id"))
    {
        "stands for something that was left out; write that"
    } else {
        return None;
    })
}

/// Nearly every word is a name, a number or an ID, and needs no closer look.
fn is_ordinary(word: &str) -> bool {
    !word.starts_with('-') && word.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'-')
}

fn has_html_escape(word: &str) -> bool {
    word.split('&').skip(1).filter_map(|rest| rest.split_once(';')).any(|(name, _)| {
        let name = name.strip_prefix('#').unwrap_or(name);
        !name.is_empty() && name.bytes().all(|byte| byte.is_ascii_alphanumeric())
    })
}
