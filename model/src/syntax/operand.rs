//! The words that carry a command's values, and the special forms that they can take.

use crate::{Behaviour, Situation};

/// What a word of a command is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Role {
    /// The command's name, an option's name, or a sign such as `~`.
    Keyword,
    /// A key.
    Key,
    /// A group's name.
    Group,
    /// A consumer's name.
    Consumer,
    /// An entry ID, or a sign that stands for one.
    Id,
    /// A number of things.
    Count,
    /// A time or a duration.
    Time,
    /// A field's name.
    Field,
    /// A field's value, or a string's.
    Value,
    /// The name of an idempotent producer or of its message.
    Token,
    /// The number of a connection.
    Client,
    /// A word for which the command has no place.
    Stray,
}

#[derive(Clone, Copy)]
pub(crate) struct Operand {
    pub role: Role,
    /// Its value in the command's plainest use.
    pub plain: &'static str,
    pub forms: &'static [Form],
    /// The command may end before it.
    pub is_optional: bool,
}

/// A spelling of an operand that counts as an option of the command.
pub(crate) struct Form {
    pub situation: Situation,
    pub needs: Option<Behaviour>,
    pub sample: &'static str,
    pub matches: fn(&[u8]) -> bool,
}

impl Operand {
    const fn new(role: Role, plain: &'static str) -> Operand {
        Operand { role, plain, forms: &[], is_optional: false }
    }

    pub const fn plainly(self, plain: &'static str) -> Operand {
        Operand { plain, ..self }
    }

    pub const fn or(self, forms: &'static [Form]) -> Operand {
        Operand { forms, ..self }
    }

    pub const fn optional(self) -> Operand {
        Operand { is_optional: true, ..self }
    }
}

pub const WORD: Operand = Operand::new(Role::Keyword, "");
pub const KEY: Operand = Operand::new(Role::Key, "s");
pub const GROUP: Operand = Operand::new(Role::Group, "g");
pub const CONSUMER: Operand = Operand::new(Role::Consumer, "a");
pub const ID: Operand = Operand::new(Role::Id, "1-0");
pub const COUNT: Operand = Operand::new(Role::Count, "1");
pub const TIME: Operand = Operand::new(Role::Time, "1");
pub const FIELD: Operand = Operand::new(Role::Field, "f");
pub const VALUE: Operand = Operand::new(Role::Value, "v");
pub const PRODUCER: Operand = Operand::new(Role::Token, "p");
pub const MESSAGE: Operand = Operand::new(Role::Token, "k");
pub const CLIENT: Operand = Operand::new(Role::Client, "1");
pub const STRAY: Operand = Operand::new(Role::Stray, "x");

pub const OTHER_KEY: Operand = KEY.plainly("t");
pub const DATABASE: Operand = COUNT;
pub const CLAIMER: Operand = CONSUMER.plainly("b");
pub const MIN_IDLE: Operand = TIME.plainly("0");
pub const NEW_ID: Operand = ID.or(&[forms::AUTO_ID, forms::AUTO_SEQUENCE]);
pub const START: Operand = ID.plainly("-").or(&[forms::EXCLUSIVE]);
pub const END: Operand = ID.plainly("+").or(&[forms::EXCLUSIVE]);
pub const SCAN_FROM: Operand = START.plainly("0-0");
pub const CURSOR: Operand = ID.plainly("0").or(&[forms::DOLLAR]);
pub const READ_FROM: Operand = ID.plainly("0-0").or(&[forms::DOLLAR, forms::PLUS]);
pub const GROUP_READ_FROM: Operand = ID.plainly(">").or(&[forms::HISTORY]);
pub const SIGN: Operand = WORD.plainly("=").or(&[forms::APPROXIMATE]);

pub(crate) mod forms {
    use super::{Behaviour, Form, Situation};
    use crate::Id;

    const fn form(situation: Situation, sample: &'static str, matches: fn(&[u8]) -> bool) -> Form {
        Form { situation, needs: None, sample, matches }
    }

    const fn needing(behaviour: Behaviour, form: Form) -> Form {
        Form { needs: Some(behaviour), ..form }
    }

    pub const APPROXIMATE: Form =
        form(Situation::Approximate, "~", |word| crate::id::before_nul(word) == b"~");
    pub const AUTO_ID: Form = form(Situation::AutoId, "*", |word| word == b"*");
    pub const AUTO_SEQUENCE: Form = needing(
        Behaviour::AutoSequence,
        form(Situation::AutoSequence, "1-*", |word| {
            word.strip_suffix(b"-*").is_some_and(|ms| !ms.contains(&b'-'))
        }),
    );
    pub const DOLLAR: Form = form(Situation::Dollar, "$", |word| word == b"$");
    pub const PLUS: Form =
        needing(Behaviour::ReadLast, form(Situation::Plus, "+", |word| word == b"+"));
    pub const HISTORY: Form = form(Situation::History, "0-0", |word| Id::parse(word).is_some());
    pub const EXCLUSIVE: Form =
        form(Situation::Exclusive, "(0-1", |word| matches!(word, [b'(', _, ..]));
    pub const RANGE: Form = form(Situation::Range, "1", |_| true);
    pub const ONE_CONSUMER: Form = form(Situation::OneConsumer, "a", |_| true);
}
