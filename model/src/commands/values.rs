//! Reading a command's options and values. That notes whatever is unusual about them.

use std::collections::BTreeSet;

use super::Call;
use crate::error::{INVALID_ID, NOT_AN_INTEGER, Result};
use crate::id::before_nul;
use crate::syntax::{Clause, Form, Keyword, forms};
use crate::{Bytes, Id, Situation, integer};

impl Call<'_> {
    /// Which option a clause is. One that the profile lacks is just a stray word.
    pub fn option(&mut self, clause: &Clause) -> Option<Keyword> {
        if self.note_if(clause.is_beyond(&self.setup.profile), Situation::BeyondProfile) {
            return None;
        }
        self.own_option(clause)
    }

    /// The same for a command whose options all came with it.
    pub fn own_option(&mut self, clause: &Clause) -> Option<Keyword> {
        let keyword = clause.keyword?;
        self.note_case(clause.word);
        if let Some(situation) = keyword.situation() {
            self.note_if(self.met(situation), Situation::RepeatedOption);
            self.note(situation);
        }
        Some(keyword)
    }

    /// Whether a word has a form, and the profile knows that form.
    pub fn is_form(&mut self, text: &[u8], form: &Form) -> bool {
        let is_known = form.needs.is_none_or(|need| self.has(need));
        let situation = if is_known { form.situation } else { Situation::BeyondProfile };
        self.note_if((form.matches)(text), situation) && is_known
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

    /// The number of a database. Every server that has several has at least two.
    pub fn database(&mut self, text: &[u8]) -> Result<i64> {
        let number = self.integer(text)?;
        if !(0..2).contains(&number) {
            self.trace.undecidable = Some("only the databases 0 and 1 are modelled");
        }
        Ok(number)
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
        self.is_form(text, &forms::EXCLUSIVE).then(|| &text[1..])
    }
}
