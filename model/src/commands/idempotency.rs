//! Idempotent producers: the IDMP options of XADD, XCFGSET and XIDMPRECORD.

use super::Call;
use crate::error::{NO_SUCH_KEY, Result, SYNTAX, require};
use crate::state::Token;
use crate::syntax::{Clause, Keyword, Request};
use crate::{Bug, Bytes, Expected, Id, Keyspace, Situation, Stream, word};

/// Who sends an entry, and by what name, unless the content is to tell.
pub struct Sender<'a> {
    producer: &'a Bytes,
    message: Option<&'a Bytes>,
}

impl<'a> Sender<'a> {
    /// Reads IDMP or IDMPAUTO.
    pub fn read(clause: &Clause<'a>) -> Result<Sender<'a>> {
        let (producer, message) = (clause.values.first().ok_or(SYNTAX)?, clause.values.get(1));
        let no_producer = match message {
            Some(_) => "ERR syntax error, IDMP requires a non-empty producer ID",
            None => "ERR syntax error, IDMPAUTO requires a non-empty producer ID",
        };
        require(!producer.is_empty(), no_producer)?;
        require(
            message.is_none_or(|message| !message.is_empty()),
            "ERR syntax error, IDMP requires a non-empty idempotent ID",
        )?;
        Ok(Sender { producer, message })
    }

    pub fn words(&self) -> Vec<Bytes> {
        match self.message {
            Some(message) => vec![word("IDMP"), self.producer.clone(), message.clone()],
            None => vec![word("IDMPAUTO"), self.producer.clone()],
        }
    }

    fn token(&self, fields: &[Bytes]) -> Token {
        self.message.cloned().map(Token::Given).unwrap_or_else(|| {
            let mut pairs = fields.as_chunks().0.to_vec();
            pairs.sort();
            Token::Content(pairs)
        })
    }

    /// The ID that this message got the first time, if it is a repeat.
    pub fn repeats(&self, stream: &mut Stream, call: &mut Call, fields: &[Bytes]) -> Option<Id> {
        let first = stream.idempotency.find(self.producer, &self.token(fields))?;
        stream.idempotency.duplicates += 1;
        call.note(Situation::Duplicate);
        call.log_verbatim(Some(Bug::IdmpDuplicateNotRecorded));
        Some(first)
    }

    pub fn fail(&self, stream: &mut Stream, call: &mut Call) {
        let producers = &mut stream.idempotency.producers;
        if !producers.contains_key(self.producer) && call.imitates(Bug::FailedAddTracksProducer) {
            producers.insert(self.producer.clone(), Default::default());
        }
    }

    pub fn record(&self, stream: &mut Stream, call: &mut Call, fields: &[Bytes], id: Id) {
        let evicted = stream.idempotency.record(self.producer, self.token(fields), id, call.now);
        call.trace.has_records = true;
        call.note_if(evicted, Situation::Evicted);
    }
}

pub fn xcfgset(keys: &mut Keyspace, call: &mut Call, request: &Request) -> Result<Expected> {
    let [key] = request.head()?;
    let settings = &mut call.stream(keys, key)?.ok_or(NO_SUCH_KEY)?.idempotency;
    require(!request.after_head().is_empty(), "ERR At least one parameter must be specified")?;
    let (mut duration, mut max_size) = (None, None);
    for clause in request.clauses() {
        match call.option(&clause) {
            Some(Keyword::IdmpDuration) => {
                require(duration.is_none(), "ERR IDMP-DURATION specified multiple times")?;
                let seconds = *duration.insert(call.integer(clause.value())?);
                require(
                    (1..=86_400).contains(&seconds),
                    "ERR IDMP-DURATION must be between 1 and 86400 seconds",
                )?;
            }
            Some(Keyword::IdmpMaxsize) => {
                require(max_size.is_none(), "ERR IDMP-MAXSIZE specified multiple times")?;
                let size = *max_size.insert(call.integer(clause.value())?);
                require(
                    (1..=10_000).contains(&size),
                    "ERR IDMP-MAXSIZE must be between 1 and 10000 entries",
                )?;
            }
            _ => return Err(SYNTAX.into()),
        }
    }
    let wanted = (duration.unwrap_or(settings.duration_s), max_size.unwrap_or(settings.max_size));
    if wanted != (settings.duration_s, settings.max_size) {
        (settings.duration_s, settings.max_size) = wanted;
        settings.producers.clear();
        call.log_verbatim(None);
    }
    Ok(Expected::OK)
}

pub fn xidmprecord(keys: &mut Keyspace, call: &mut Call, request: &Request) -> Result<Expected> {
    let [key, producer, message, id] = request.head()?;
    let id = call.id(id)?;
    require(!producer.is_empty(), "ERR producer ID must be non-empty")?;
    require(!message.is_empty(), "ERR idempotent ID must be non-empty")?;
    let stream = call.stream(keys, key)?.ok_or(NO_SUCH_KEY)?;
    require(stream.entries.get(id).is_some(), "ERR No such message in stream")?;
    match stream.idempotency.find(producer, &Token::Given(message.clone())) {
        Some(known) => {
            require(
                known == id,
                "ERR IID already exists for this producer with a different stream ID",
            )?;
        }
        None => {
            Sender { producer, message: Some(message) }.record(stream, call, &[], id);
            call.log_verbatim(None);
        }
    }
    Ok(Expected::OK)
}
