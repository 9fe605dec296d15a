//! Reading a command's arguments from left to right.

use std::collections::BTreeSet;

use super::Call;
use crate::error::{INVALID_ID, NOT_AN_INTEGER, Result, SYNTAX};
use crate::id::before_nul;
use crate::{Bytes, Id, Situation};

/// Reads an integer as servers do: no plus sign, no leading zeros, no spaces.
pub fn integer(text: &[u8]) -> Option<i64> {
    let canonical = matches!(text, b"0" | [b'1'..=b'9', ..] | [b'-', b'1'..=b'9', ..]);
    if canonical { str::from_utf8(text).ok()?.parse().ok() } else { None }
}

pub(crate) fn is(argument: &[u8], keyword: &str) -> bool {
    argument
        .get(..keyword.len())
        .is_some_and(|start| start.eq_ignore_ascii_case(keyword.as_bytes()))
        && before_nul(argument).len() == keyword.len()
}

/// The arguments that have not been read yet.
#[derive(Clone, Copy)]
pub(crate) struct Args<'a>(pub &'a [Bytes]);

impl<'a> Args<'a> {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn next(&mut self) -> Result<&'a Bytes> {
        Ok(self.0.split_off_first().ok_or(SYNTAX)?)
    }

    pub fn take(&mut self, count: usize) -> Option<&'a [Bytes]> {
        self.0.split_off(..count)
    }

    /// Reads `keyword` if it comes next and at least `values` arguments follow it.
    pub fn keyword(&mut self, keyword: &str, values: usize) -> bool {
        self.0.len() > values && is(&self.0[0], keyword) && self.next().is_ok()
    }

    /// Like `keyword`, for an option that is a situation too and is spelled as that describes.
    pub fn option(&mut self, call: &mut Call, option: Situation, values: usize) -> bool {
        let mut rest = *self;
        if !rest.keyword(option.describe(), values) || !call.allows(option) {
            return false;
        }
        call.note_case(&self.0[0]);
        *self = rest;
        call.note_if(call.met(option), Situation::RepeatedOption);
        call.note(option);
        true
    }
}

/// Values. Reading one notes whatever is unusual about it.
impl Call<'_> {
    /// Whether the profile has an option that the command line uses.
    pub fn allows(&mut self, option: Situation) -> bool {
        let lacks = option.needs().is_some_and(|need| !self.has(need));
        !self.note_if(lacks, Situation::BeyondProfile)
    }

    pub fn note_case(&mut self, keyword: &[u8]) {
        self.note_if(keyword.iter().any(u8::is_ascii_lowercase), Situation::LowerCase);
    }

    pub fn integer(&mut self, text: &[u8]) -> Result<i64> {
        self.integer_or(text, NOT_AN_INTEGER)
    }

    pub fn integer_or(&mut self, text: &[u8], error: &'static str) -> Result<i64> {
        let value = integer(text);
        self.note_if(value.is_none(), Situation::InvalidNumber);
        let value = value.ok_or(error)?;
        self.note_if(value < 0, Situation::Negative);
        self.note_if(value > i32::MAX.into(), Situation::LargeNumber);
        Ok(value)
    }

    /// A COUNT, where a negative one counts as zero.
    pub fn count(&mut self, text: &[u8]) -> Result<usize> {
        let count = self.integer(text)?;
        self.note_if(count == 0, Situation::Zero);
        Ok(count.max(0) as usize)
    }

    pub fn name<'n, N: AsRef<[u8]> + ?Sized>(&mut self, name: &'n N) -> &'n N {
        let text = name.as_ref();
        self.note_if(
            !text.first().is_some_and(u8::is_ascii_alphabetic)
                || !text.iter().all(u8::is_ascii_graphic),
            Situation::OddName,
        );
        name
    }

    pub fn id(&mut self, text: &[u8]) -> Result<Id> {
        self.id_or(text, 0)
    }

    fn id_or(&mut self, text: &[u8], missing_seq: u64) -> Result<Id> {
        let id = Id::parse_or(text, missing_seq).ok_or(INVALID_ID)?;
        let spelled_out = text.contains(&b'-');
        self.note_if(!spelled_out && !self.met(Situation::AutoSequence), Situation::ShortId);
        self.note_if(spelled_out && id.seq > 0, Situation::NonzeroSequence);
        self.note_if(
            id.ms == u64::MAX || (spelled_out && id.seq == u64::MAX),
            Situation::LargestId,
        );
        let mut halves = text.splitn(2, |&byte| byte == b'-');
        self.note_if(
            !halves.all(|half| matches!(half, b"0" | [b'1'..=b'9', ..])),
            Situation::LooseId,
        );
        Ok(id)
    }

    pub fn ids(&mut self, texts: &[Bytes]) -> Result<Vec<Id>> {
        let ids = texts.iter().map(|text| self.id(text)).collect::<Result<Vec<Id>>>()?;
        let repeats =
            !ids.is_sorted_by(|a, b| a < b) && BTreeSet::from_iter(&ids).len() < ids.len();
        self.note_if(ids.len() > 1, Situation::SeveralIds);
        self.note_if(repeats, Situation::RepeatedId);
        Ok(ids)
    }

    /// An ID, or `-` or `+` for the smallest or largest.
    pub fn id_or_edge(&mut self, text: &[u8], missing_seq: u64) -> Result<Id> {
        match before_nul(text) {
            b"-" => Ok(Id::ZERO),
            b"+" => Ok(Id::MAX),
            _ => self.id_or(text, missing_seq),
        }
    }

    /// The lowest ID of a range.
    pub fn start(&mut self, text: &[u8]) -> Result<Id> {
        let Some(excluded) = self.excluded(text) else { return self.id_or_edge(text, 0) };
        Ok(self.id(excluded)?.next().ok_or("ERR invalid start ID for the interval")?)
    }

    /// The highest ID of a range. A bare `3` stands for the last ID of that millisecond.
    pub fn end(&mut self, text: &[u8]) -> Result<Id> {
        let Some(excluded) = self.excluded(text) else { return self.id_or_edge(text, u64::MAX) };
        Ok(self
            .id_or(excluded, u64::MAX)?
            .previous()
            .ok_or("ERR invalid end ID for the interval")?)
    }

    fn excluded<'t>(&mut self, text: &'t [u8]) -> Option<&'t [u8]> {
        text.strip_prefix(b"(").filter(|rest| self.note_if(!rest.is_empty(), Situation::Exclusive))
    }
}
