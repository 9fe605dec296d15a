//! The options: how each is spelled, what follows it, and which profiles have it.

use enumset::{EnumSet, EnumSetType};
use strum::IntoStaticStr;

use super::operand::*;
use crate::id::before_nul;
use crate::{Behaviour, Bytes, Situation, integer};

/// The name of an option, or another word with a fixed spelling.
#[derive(Debug, Hash, EnumSetType, IntoStaticStr)]
#[strum(serialize_all = "SCREAMING-KEBAB-CASE")]
#[allow(missing_docs)]
pub enum Keyword {
    Nomkstream,
    Maxlen,
    Minid,
    Limit,
    Keepref,
    Delref,
    Acked,
    Idmp,
    Idmpauto,
    IdmpDuration,
    IdmpMaxsize,
    Entriesadded,
    Maxdeletedid,
    Count,
    Block,
    Group,
    Noack,
    Claim,
    Streams,
    /// The STREAMS of XREADGROUP, whose IDs have other forms.
    #[strum(serialize = "STREAMS")]
    GroupStreams,
    Mkstream,
    Entriesread,
    Idle,
    Time,
    Retrycount,
    Force,
    Justid,
    Lastid,
    Ids,
    Silent,
    Fail,
    Fatal,
    Full,
    Replace,
    Db,
}

/// What follows a keyword.
#[derive(Clone, Copy)]
pub(super) enum Values {
    Fixed(&'static [Operand]),
    /// A threshold, perhaps after `~` or `=`.
    Signed(&'static Operand),
    /// A count, and so many IDs.
    Counted,
    /// The rest of the line: keys, then an ID for each.
    Paired(&'static Operand),
}

impl Keyword {
    /// What follows it, the situation that it notes, and the behaviour that it needs.
    pub(super) fn declaration(self) -> (Values, Option<Situation>, Option<Behaviour>) {
        use Behaviour::{Counters, Idempotency, Policies, ReadClaim};
        use Values::*;
        use {Keyword as K, Situation as S};
        const NONE: Values = Fixed(&[]);
        match self {
            K::Nomkstream => (NONE, Some(S::Nomkstream), None),
            K::Maxlen => (Signed(&COUNT), Some(S::Maxlen), None),
            K::Minid => (Signed(&ID), Some(S::Minid), None),
            K::Limit => (Fixed(&[COUNT]), Some(S::Limit), None),
            K::Keepref => (NONE, Some(S::Keepref), Some(Policies)),
            K::Delref => (NONE, Some(S::Delref), Some(Policies)),
            K::Acked => (NONE, Some(S::Acked), Some(Policies)),
            K::Idmp => (Fixed(&[PRODUCER, MESSAGE]), Some(S::Idmp), Some(Idempotency)),
            K::Idmpauto => (Fixed(&[PRODUCER]), Some(S::Idmpauto), Some(Idempotency)),
            K::IdmpDuration => (Fixed(&[TIME]), None, None),
            K::IdmpMaxsize => (Fixed(&[COUNT]), None, None),
            K::Entriesadded => (Fixed(&[COUNT]), Some(S::Entriesadded), Some(Counters)),
            K::Maxdeletedid => (Fixed(&[ID]), Some(S::Maxdeletedid), Some(Counters)),
            K::Count => (Fixed(&[COUNT]), Some(S::Count), None),
            K::Block => (Fixed(&[TIME]), Some(S::Block), None),
            K::Group => (Fixed(&[GROUP, CONSUMER]), None, None),
            K::Noack => (NONE, Some(S::Noack), None),
            K::Claim => (Fixed(&[MIN_IDLE]), Some(S::Claim), Some(ReadClaim)),
            K::Streams => (Paired(&READ_FROM), None, None),
            K::GroupStreams => (Paired(&GROUP_READ_FROM), None, None),
            K::Mkstream => (NONE, Some(S::Mkstream), None),
            K::Entriesread => (Fixed(&[COUNT]), Some(S::Entriesread), Some(Counters)),
            K::Idle => (Fixed(&[MIN_IDLE]), Some(S::Idle), None),
            K::Time => (Fixed(&[TIME]), Some(S::Time), None),
            K::Retrycount => (Fixed(&[COUNT]), Some(S::Retrycount), None),
            K::Force => (NONE, Some(S::Force), None),
            K::Justid => (NONE, Some(S::Justid), None),
            K::Lastid => (Fixed(&[ID]), Some(S::Lastid), None),
            K::Ids => (Counted, None, None),
            K::Silent | K::Fail | K::Fatal => (NONE, None, None),
            K::Full => (NONE, Some(S::Full), None),
            K::Db => (Fixed(&[DATABASE]), Some(S::Db), None),
            K::Replace => (NONE, Some(S::Replace), None),
        }
    }

    /// Every keyword.
    pub fn all() -> impl ExactSizeIterator<Item = Keyword> {
        EnumSet::all().iter()
    }

    /// The spelling, in upper case.
    pub fn name(self) -> &'static str {
        self.into()
    }

    /// Whether a word spells the keyword, in any case.
    pub fn is(self, word: &[u8]) -> bool {
        spells(word, self.name())
    }

    /// The situation that a step with this option notes.
    pub fn situation(self) -> Option<Situation> {
        self.declaration().1
    }

    /// What a profile must have to know the option.
    pub fn needs(self) -> Option<Behaviour> {
        self.declaration().2
    }
}

impl Values {
    /// How many of the words after the keyword are its values; none if there are too few.
    pub fn length(self, after: &[Bytes]) -> Option<usize> {
        let length = match (self, after) {
            (Values::Fixed(operands), _) => operands.len(),
            (Values::Signed(_), [sign, _, ..]) if matches!(before_nul(sign), b"~" | b"=") => 2,
            (Values::Counted, [count, ids @ ..]) => {
                1 + integer(count).unwrap_or(0).clamp(0, ids.len() as i64) as usize
            }
            (Values::Paired(_), _) => after.len().max(1),
            _ => 1,
        };
        (length <= after.len()).then_some(length)
    }

    /// The operand at `index`, among `length` values.
    pub fn operand(self, index: usize, length: usize) -> &'static Operand {
        match self {
            Values::Fixed(operands) => &operands[index],
            Values::Signed(_) if index + 1 < length => &SIGN,
            Values::Counted if index == 0 => &COUNT,
            Values::Counted => &ID,
            Values::Paired(_) if index < length.div_ceil(2) => &KEY,
            Values::Signed(operand) | Values::Paired(operand) => operand,
        }
    }

    /// The operands, each once.
    pub fn operands(self) -> impl Iterator<Item = &'static Operand> {
        let length = if let Values::Fixed(operands) = self { operands.len() } else { 2 };
        (0..length).map(move |index| self.operand(index, length))
    }
}

/// Servers compare a keyword without regard to case, and only as far as a NUL.
pub(crate) fn spells(word: &[u8], keyword: &str) -> bool {
    word.split_at_checked(keyword.len()).is_some_and(|(start, rest)| {
        matches!(rest, [] | [0, ..]) && start.eq_ignore_ascii_case(keyword.as_bytes())
    })
}
