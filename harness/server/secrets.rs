//! Finding the passwords in a command line, and keeping them out of all that is shown.

use std::cmp::Reverse;

use itertools::Itertools;

use crate::text::escape;

const MASK: &str = "***";
/// Redis's own settings, which also stand without dashes and may have any value.
const PASSWORD_SETTINGS: [&str; 3] = ["requirepass", "masterauth", "primaryauth"];
/// A shorter password is removed only where it stands alone, or no word would be left whole.
const TELLING_LENGTH: usize = 5;

#[derive(Clone, Default)]
pub struct Secrets(Vec<String>);

/// A command line that is fit to be shown.
pub fn hidden(line: &str) -> String {
    Secrets::default().hide_in_line(line)
}

impl Secrets {
    /// Notes the passwords among these words, and gives the words without them.
    pub fn hide(&mut self, words: &[String]) -> Vec<String> {
        let (mut previous, mut is_acl_rule) = ("", false);
        let mut shown = Vec::new();
        for word in words {
            shown.push(if announces_secret(previous, word) {
                self.note(word)
            } else if is_acl_rule && word.starts_with(['>', '<', '#', '!']) {
                format!("{}{}", &word[..1], self.note(&word[1..]))
            } else {
                self.hide_in_word(word)
            });
            is_acl_rule = word.trim_start_matches('-').eq_ignore_ascii_case("user")
                || (is_acl_rule && !word.starts_with("--"));
            previous = word;
        }
        shown
    }

    fn hide_in_line(&mut self, line: &str) -> String {
        let words = shlex::split(line)
            .unwrap_or_else(|| line.split_whitespace().map(String::from).collect());
        let shown = self.hide(&words);
        // What follows a # is in no word, and has not been looked at.
        if shown == words && !line.contains('#') {
            return line.into();
        }
        let quoted = |word: &String| match word.is_empty() || word.contains([' ', '"', '\'', '\\'])
        {
            true => crate::text::shell_word(word),
            false => word.clone(),
        };
        shown.iter().map(quoted).join(" ")
    }

    fn hide_in_word(&mut self, word: &str) -> String {
        let is_name = |name: &str| !name.contains([' ', '/', ':']);
        match word.split_once('=') {
            Some((name, value)) if is_name(name) && names_secret(name) => {
                format!("{name}={}", self.note(value))
            }
            Some((name, value)) if is_name(name) => format!("{name}={}", self.hide_in_word(value)),
            _ if word.contains(char::is_whitespace) => self.hide_in_line(word),
            _ => self.hide_in_url(word),
        }
    }

    fn hide_in_url(&mut self, word: &str) -> String {
        let Some((scheme, rest)) = word.split_once("://") else { return word.into() };
        let (login, place) = match rest.rsplit_once('@') {
            Some((login, place)) => match login.split_once(':') {
                Some((user, password)) => (format!("{user}:{}@", self.note(password)), place),
                None => (format!("{}@", self.note(login)), place),
            },
            None => (String::new(), rest),
        };
        let Some((place, query)) = place.split_once('?') else {
            return format!("{scheme}://{login}{place}");
        };
        let query = query.split('&').map(|pair| self.hide_in_word(pair)).join("&");
        format!("{scheme}://{login}{place}?{query}")
    }

    /// Remembers each form in which a server might print a password, and gives what stands for it.
    fn note(&mut self, secret: &str) -> String {
        if secret.is_empty() {
            return String::new();
        }
        let bare = secret.trim_matches([';', '&', '"', '\'']);
        let forms =
            [secret.into(), bare.into(), escape(secret.as_bytes()), percent_decoded(secret)];
        self.0.extend(forms.into_iter().filter(|form: &String| !form.is_empty()));
        self.0.sort_by_key(|form| Reverse(form.len()));
        MASK.into()
    }

    /// Something that a server printed, without the passwords that it was given.
    pub fn remove_from(&self, text: &str) -> String {
        self.0.iter().fold(text.into(), |text: String, secret| {
            let (mut kept, mut end) = (String::new(), 0);
            for (start, _) in text.match_indices(secret) {
                let stands_alone = !text[..start].ends_with(char::is_alphanumeric)
                    && !text[start + secret.len()..].starts_with(char::is_alphanumeric);
                if stands_alone || secret.len() >= TELLING_LENGTH {
                    kept.extend([&text[end..start], MASK]);
                    end = start + secret.len();
                }
            }
            kept + &text[end..]
        })
    }
}

fn announces_secret(flag: &str, value: &str) -> bool {
    let name = flag.trim_start_matches('-').to_lowercase();
    let is_no_value = value.starts_with("--") || ["{port}", "{dir}", "yes", "no"].contains(&value);
    PASSWORD_SETTINGS.contains(&&*name)
        || name.ends_with("-file-pass")
        || (flag.starts_with('-')
            && !flag.contains(['=', ' '])
            && (flag == "-a" || names_secret(&name))
            && !is_no_value)
}

fn names_secret(name: &str) -> bool {
    let name = name.to_lowercase();
    let is_place = ["file", "path", "dir"].iter().any(|end| name.ends_with(end));
    !is_place
        && (["pass", "secret", "token", "credential"].iter().any(|part| name.contains(part))
            || ["auth", "key", "pwd", "pw"].iter().any(|end| name.ends_with(end)))
}

fn percent_decoded(text: &str) -> String {
    let mut pieces = text.split('%');
    let mut bytes = Vec::from(pieces.next().unwrap_or_default());
    for piece in pieces {
        match piece.get(..2).and_then(|digits| u8::from_str_radix(digits, 16).ok()) {
            Some(byte) => bytes.extend([&[byte], &piece.as_bytes()[2..]].concat()),
            None => bytes.extend([b"%", piece.as_bytes()].concat()),
        }
    }
    String::from_utf8_lossy(&bytes).into_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn passwords_are_hidden_wherever_they_stand() {
        for (line, shown) in [
            ("redis-server --masterauth redis --hz 5", "redis-server --masterauth *** --hz 5"),
            ("s --requirepass 'a b' --save ''", "s --requirepass *** --save ''"),
            ("s --REQUIREPASS --x", "s --REQUIREPASS ***"),
            ("s --password=x --port {port}", "s --password=*** --port {port}"),
            ("s --user me on >x ~* --y >z", "s --user me on >*** ~* --y >z"),
            ("env X=1 DB_PASSWORD=x API_KEY=y s", "env X=1 DB_PASSWORD=*** API_KEY=*** s"),
            ("env DB=pg://me:a@b@host/db s", "env DB=pg://me:***@host/db s"),
            ("s --to redis://host?db=1&password=x", "s --to redis://host?db=1&password=***"),
            ("sh -c 'exec s --masterauth x'", "sh -c 'exec s --masterauth ***'"),
            ("env 'ARGS=--requirepass x' s", "env 'ARGS=--requirepass ***' s"),
            ("s --masterauth 'unclosed", "s --masterauth ***"),
            ("s # --masterauth x", "s"),
        ] {
            assert_eq!(hidden(line), shown);
        }
        let harmless = "s  --tls-auth-clients no --no-auth --tls-key-file k.pem --save \"\" {port}";
        assert_eq!(hidden(harmless), harmless);
    }

    #[test]
    fn a_log_loses_each_form_of_a_password() {
        let mut secrets = Secrets::default();
        secrets.hide_in_line(r#"s --masterauth x --requirepass 'hun"ter' redis://:a%2Fbcd@host"#);
        assert_eq!(
            secrets.remove_from(r#"exit: masterauth "x", "hun\"ter", phun"ters, a/bcd"#),
            r#"exit: masterauth "***", "***", p***s, ***"#
        );
    }
}
