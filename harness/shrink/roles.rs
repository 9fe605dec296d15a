//! What each word of a command is for. It is a good guess: a wrong one only wastes a candidate.

use streamcheck_model::Command;

use crate::scenario::Run;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    Keyword,
    Key,
    Group,
    Consumer,
    Id,
    Number,
    Field,
    Value,
}

impl Role {
    pub const NAMES: [Role; 5] = [Role::Key, Role::Group, Role::Consumer, Role::Field, Role::Value];

    /// The plainest words for the role, in order.
    pub fn plain_words(self) -> &'static [&'static str] {
        match self {
            Role::Keyword => &[],
            Role::Key => &["s", "t", "u", "s4", "s5"],
            Role::Group => &["g", "h", "i", "g4", "g5"],
            Role::Consumer => &["a", "b", "c", "c4", "c5"],
            Role::Field => &["f", "e", "d"],
            Role::Value => &["v", "w", "x"],
            Role::Id => &["0", ">", "-", "+", "1-0", "2-0", "3-0", "4-0"],
            Role::Number => &["1", "0", "2", "3", "4", "10", "-1"],
        }
    }
}

/// The options, with the roles of the words that follow each.
const OPTIONS: [(&[&str], &[Role]); 6] = [
    (
        &["COUNT", "BLOCK", "CLAIM", "MAXLEN", "LIMIT", "IDLE", "TIME", "RETRYCOUNT", "IDS"],
        &[Role::Number],
    ),
    (&["ENTRIESREAD", "ENTRIESADDED", "IDMP-DURATION", "IDMP-MAXSIZE"], &[Role::Number]),
    (&["MINID", "LASTID", "MAXDELETEDID"], &[Role::Id]),
    (&["GROUP"], &[Role::Group, Role::Consumer]),
    (&["IDMP"], &[Role::Keyword, Role::Keyword]),
    (&["IDMPAUTO"], &[Role::Keyword]),
];

const FLAGS: [&str; 15] = [
    "STREAMS",
    "NOACK",
    "NOMKSTREAM",
    "MKSTREAM",
    "FORCE",
    "JUSTID",
    "FULL",
    "REPLACE",
    "KEEPREF",
    "DELREF",
    "ACKED",
    "SILENT",
    "FAIL",
    "FATAL",
    "HELP",
];

pub fn of(run: &Run) -> Vec<Role> {
    use Command::*;
    use Role::*;
    let (words, keys) = (&run.words, run.command.key_positions(&run.plain_words()));
    let is_read = matches!(run.command, Xread | Xreadgroup);
    let mut roles = vec![Keyword; if is_read { 1 } else { keys.start.max(1) }];
    if !is_read {
        roles.resize(keys.end.max(1), Key);
    }
    roles.extend(match run.command {
        Xclaim | Xautoclaim => &[Group, Consumer, Number][..],
        XgroupCreateconsumer | XgroupDelconsumer => &[Group, Consumer],
        XgroupCreate | XgroupSetid | XgroupDestroy | XinfoConsumers | Xack | Xackdel | Xnack
        | Xpending => &[Group],
        Xidmprecord => &[Keyword, Keyword],
        Set => &[Value],
        _ => &[],
    });
    // The words that no option claims, of which the last two repeat.
    let positional: &[Role] = match run.command {
        Xadd => &[Id, Field, Value],
        Xpending => &[Id, Id, Number, Consumer, Value],
        _ => &[Id, Id],
    };
    let mut taken = 0;
    while let Some(word) = words.get(roles.len()) {
        let is_payload = run.command == Xadd && taken > 0;
        if keys.contains(&roles.len()) {
            roles.push(Key);
        } else if let Some((_, values)) =
            OPTIONS.iter().find(|(names, _)| !is_payload && names.iter().any(|name| word.is(name)))
        {
            let has_sign =
                words.get(roles.len() + 1).is_some_and(|next| next.is("~") || next.is("="));
            roles.extend([Keyword].repeat(1 + usize::from(has_sign)).iter().chain(*values));
        } else if !is_payload && FLAGS.iter().any(|flag| word.is(flag)) {
            roles.push(Keyword);
        } else {
            let repeating = positional.len() - 2;
            roles.push(
                positional
                    [if taken < repeating { taken } else { repeating + (taken - repeating) % 2 }],
            );
            taken += 1;
        }
    }
    roles.truncate(words.len());
    roles
}
