//! How command lines are read.

use streamcheck_model::Situation::*;
use streamcheck_model::syntax::Role;
use streamcheck_model::{Bytes, Command, Situations};

fn read(line: &str) -> (Command, Vec<Bytes>) {
    let words = Vec::from_iter(line.split(' ').map(|word| Bytes::from(word.as_bytes())));
    (Command::identify(&words).unwrap(), words)
}

#[test]
fn each_word_has_a_role() {
    let table = [
        (
            "XADD s MAXLEN ~ 5 * MAXLEN 1 f",
            "Keyword Key Keyword Keyword Count Id Field Value Field",
        ),
        ("XCLAIM s g a 5 1 2 IDLE 3 4", "Keyword Key Group Consumer Time Id Id Keyword Time Stray"),
        ("XPENDING s g - + 9 IDLE 5", "Keyword Key Group Id Id Count Consumer Stray"),
        ("XDELEX s IDS 1 1-0 acked", "Keyword Key Keyword Count Id Keyword"),
        ("XREAD STREAMS s COUNT 0 1", "Keyword Keyword Key Key Id Id"),
        ("XGROUP SETID s", "Keyword Keyword Key"),
    ];
    for (line, roles) in table {
        let (command, words) = read(line);
        let own = Vec::from_iter(command.read(&words).roles().map(|role| format!("{role:?}")));
        assert_eq!(own.join(" "), roles);
    }
}

#[test]
fn a_name_or_a_value_is_no_option() {
    let table = [
        ("XADD s MINID ~ 5 * f v", Minid | Approximate | AutoId),
        ("XADD s 1-0 MAXLEN ~ * *", Situations::empty()),
        ("XREADGROUP GROUP BLOCK CLAIM STREAMS s >", Situations::empty()),
        (
            "XREADGROUP GROUP g a block 0 CLAIM 5 STREAMS s t > 0",
            Block | Claim | History | SeveralKeys,
        ),
    ];
    for (line, options) in table {
        let (command, words) = read(line);
        assert_eq!(command.read(&words).options_used(), options, "{line}");
    }
}

#[test]
fn keys_are_found_behind_a_swallowed_streams() {
    let table = [
        ("XREADGROUP GROUP g a COUNT STREAMS s >", 6..7),
        ("XREADGROUP GROUP g STREAMS s t > >", 4..6),
        ("XREAD COUNT STREAMS STREAMS s 0", 3..5),
        ("XREADGROUP GROUP STREAMS a STREAMS s >", 5..6),
        ("XREAD COUNT 1 s 0", 5..5),
    ];
    for (line, keys) in table {
        let (command, words) = read(line);
        assert_eq!(command.key_positions(&words), keys, "{line}");
    }
}

#[test]
fn a_use_made_from_a_declaration_reads_back_by_it() {
    for command in Command::all() {
        let uses = command.uses();
        assert!(uses.iter().any(|words| command.fits(words)), "{command:?}");
        for words in uses.iter().filter(|words| Command::identify(words) == Some(command)) {
            let request = command.read(words);
            assert_eq!(request.roles().count(), words.len());
            assert!(command.options().is_superset(request.options_used()), "{command:?}");
            let is_family = matches!(command, Command::Xgroup | Command::Xinfo);
            assert!(is_family || request.first(Role::Stray).is_none(), "{command:?}");
        }
    }
}
