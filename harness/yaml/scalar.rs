//! Scalars: what one means without quotes, and how to write a string so that it stays one.

/// What a scalar means, by YAML's core schema.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scalar<'a> {
    Null,
    Bool(bool),
    Int(i64),
    /// A fraction, or an integer beyond 64 bits.
    OtherNumber,
    Text(&'a str),
}

impl Scalar<'_> {
    /// The meaning of text that has no quotes around it.
    pub fn of_plain(text: &str) -> Scalar<'_> {
        let unsigned = text.strip_prefix(['+', '-']).unwrap_or(text);
        let (radix, digits) = [(16, "0x"), (8, "0o"), (2, "0b")]
            .into_iter()
            .find_map(|(radix, prefix)| Some((radix, unsigned.strip_prefix(prefix)?)))
            .unwrap_or((10, unsigned));
        let is_integer = !digits.is_empty() && digits.chars().all(|c| c.is_digit(radix));
        match text {
            "" | "~" | "null" | "Null" | "NULL" => Scalar::Null,
            "true" | "True" | "TRUE" => Scalar::Bool(true),
            "false" | "False" | "FALSE" => Scalar::Bool(false),
            // Versions of YAML disagree on whether `010` is eight or ten.
            _ if is_integer && radix == 10 && digits.len() > 1 && digits.starts_with('0') => {
                Scalar::Text(text)
            }
            _ if is_integer => {
                let sign = if text.starts_with('-') { -1 } else { 1 };
                let magnitude = i128::from_str_radix(digits, radix).ok();
                let value = magnitude.and_then(|magnitude| i64::try_from(sign * magnitude).ok());
                value.map_or(Scalar::OtherNumber, Scalar::Int)
            }
            _ if text.parse().is_ok_and(f64::is_finite)
                || [".inf", ".nan"].iter().any(|name| unsigned.eq_ignore_ascii_case(name)) =>
            {
                Scalar::OtherNumber
            }
            _ => Scalar::Text(text),
        }
    }
}

/// A string on one line, in quotes if YAML needs them outside brackets.
pub fn scalar(text: &str) -> String {
    let starts_with_syntax = text.starts_with(|c| " #,[]{}&*!|>'\"%@`".contains(c))
        || ["- ", "? ", "---", "..."].iter().any(|start| text.starts_with(start))
        || ["-", "?"].contains(&text);
    let holds_syntax = text.contains(": ") || text.contains(" #") || text.ends_with([':', ' ']);
    if text.contains(needs_escape) {
        double_quoted(text)
    } else if starts_with_syntax || holds_syntax || Scalar::of_plain(text) != Scalar::Text(text) {
        format!("'{}'", text.replace('\'', "''"))
    } else {
        text.into()
    }
}

/// A string on one line, in the quotes that serve anywhere.
pub fn double_quoted(text: &str) -> String {
    let mut quoted = String::from('"');
    for c in text.chars() {
        match c {
            '"' | '\\' | '\n' | '\r' | '\t' => quoted.extend(c.escape_default()),
            _ if needs_escape(c) => quoted.push_str(&format!("\\u{:04x}", u32::from(c))),
            _ => quoted.push(c),
        }
    }
    quoted + "\""
}

fn needs_escape(c: char) -> bool {
    c.is_control() || matches!(c, '\u{2028}' | '\u{2029}' | '\u{feff}' | '\u{fffe}' | '\u{ffff}')
}
