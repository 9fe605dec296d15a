//! XADD and XSETID.

use super::Call;
use super::idempotency::Sender;
use super::trim::TrimOptions;
use crate::error::{INVALID_ID, NO_SUCH_KEY, Result, SYNTAX, require};
use crate::syntax::{Keyword, Request, forms};
use crate::{Behaviour, Bug, Bytes, Error, Expected, Id, Keyspace, Situation, word};

#[derive(Clone, Copy, PartialEq)]
enum NewId {
    Auto,
    InMillisecond(u64),
    Exactly(Id),
}

const TOO_SMALL: &str =
    "ERR The ID specified in XADD is equal or smaller than the target stream top item";

pub fn xadd(keys: &mut Keyspace, call: &mut Call, request: &Request) -> Result<Expected> {
    let [key] = request.head()?;
    let (mut trim, mut sender, mut creates) = (TrimOptions::default(), None, true);
    for clause in request.clauses() {
        match call.option(&clause) {
            Some(Keyword::Nomkstream) => creates = false,
            Some(Keyword::Idmp | Keyword::Idmpauto) => {
                require(
                    sender.is_none(),
                    "ERR syntax error, IDMP/IDMPAUTO specified multiple times",
                )?;
                sender = Some(Sender::read(&clause)?);
            }
            // A word that is no option is taken for the ID.
            keyword => require(trim.read(call, keyword, &clause)?, INVALID_ID)?,
        }
    }
    let (asked, fields) = match request.tail() {
        [id, fields @ ..] => (new_id(call, id)?, fields),
        none => (NewId::Auto, none),
    };
    require(
        sender.is_none() || asked == NewId::Auto || call.replayed,
        "ERR syntax error, IDMP/IDMPAUTO can be used only with auto-generated IDs",
    )?;
    let trim = trim.finish(call, true)?;
    if fields.is_empty() || fields.len() % 2 == 1 {
        let modern = call.has(Behaviour::ModernErrors);
        return Err(if modern {
            Error::arity("xadd")
        } else {
            "ERR wrong number of arguments for XADD".into()
        });
    }
    call.note_if(fields.len() > 2, Situation::SeveralFields);
    let is_odd = |text: &Bytes| text.is_empty() || !text.iter().all(u8::is_ascii_graphic);
    call.note_if(fields.iter().any(is_odd), Situation::OddValue);
    require(
        asked != NewId::Exactly(Id::ZERO),
        "ERR The ID specified in XADD must be greater than 0-0",
    )?;

    if !creates && keys.view(key)?.is_none() {
        call.note(Situation::MissingKey);
        return Ok(Expected::NilBulk);
    }
    let stream = call.stream_or_new(keys, key)?;
    if let Some(first) = sender.as_ref().and_then(|sender| sender.repeats(stream, call, fields)) {
        return Ok(Expected::Id(first));
    }
    let id = choose_id(call, asked, stream.last_id())
        .inspect_err(|_| sender.iter().for_each(|sender| sender.fail(stream, call)))?;
    call.risks(stream.entries.nodes.would_disorder(id), Bug::IdBelowTombstone);
    stream.entries.append(id, fields.into(), call.setup.node_limits);
    call.log(call.now, None, || {
        let sender = sender.iter().flat_map(Sender::words);
        let start = [word("XADD"), key.clone()].into_iter().chain(sender);
        start.chain([id.to_bytes()]).chain(fields.iter().cloned()).collect()
    });
    call.touch(key, Situation::WatchedAdd);
    call.announce(key, "xadd");
    if let Some(sender) = sender {
        sender.record(stream, call, fields, id);
    }
    if let Some(trim) = trim {
        let length = call.observed.and_then(|observed| observed.length);
        trim.apply(
            key,
            stream,
            call,
            length.map(|length| (stream.length() as i64).saturating_sub(length)),
        );
    }
    call.stir(key);
    Ok(Expected::Id(id))
}

fn new_id(call: &mut Call, text: &[u8]) -> Result<NewId> {
    Ok(if call.is_form(text, &forms::AUTO_ID) {
        NewId::Auto
    } else if call.is_form(text, &forms::AUTO_SEQUENCE) {
        NewId::InMillisecond(call.id(&text[..text.len() - "-*".len()])?.ms)
    } else {
        NewId::Exactly(call.id(text)?)
    })
}

fn choose_id(call: &mut Call, asked: NewId, last: Id) -> Result<Id> {
    call.note_if(last.seq == u64::MAX, Situation::LargestId);
    let next = last
        .next()
        .ok_or("ERR The stream has exhausted the last possible ID, unable to add more items")?;
    let id = match asked {
        NewId::Exactly(id) => id,
        NewId::InMillisecond(ms) if ms != last.ms => Id::new(ms, 0),
        NewId::InMillisecond(ms) if ms == next.ms => next,
        NewId::InMillisecond(_) if call.has(Behaviour::PreciseErrors) => last,
        NewId::InMillisecond(_) => {
            return Err(Error::from("ERR Elements are too large to be stored").or(TOO_SMALL));
        }
        NewId::Auto => {
            let from_clock = |ms: i64| next.max(Id::new(ms.max(0) as u64, 0));
            let is_free = from_clock(call.now.low) != from_clock(call.now.high);
            let chosen = call.observed.and_then(|observed| Id::parse(observed.reply.text()?));
            chosen.filter(|&id| is_free && id > last).unwrap_or(from_clock(call.now.high))
        }
    };
    require(id > last, TOO_SMALL)?;
    Ok(id)
}

pub fn xsetid(keys: &mut Keyspace, call: &mut Call, request: &Request) -> Result<Expected> {
    let [key, id] = request.head()?;
    if !call.has(Behaviour::ArgumentsFirst) {
        call.stream(keys, key)?.ok_or(NO_SUCH_KEY)?;
    }
    let id = call.id(id)?;
    let (mut added, mut max_deleted) = (None, Id::ZERO);
    for clause in request.clauses() {
        match call.option(&clause) {
            Some(Keyword::Entriesadded) => {
                added = Some(call.integer(clause.value())?);
                require(added >= Some(0), "ERR entries_added must be positive")?;
            }
            Some(Keyword::Maxdeletedid) => {
                max_deleted = call.id(clause.value())?;
                require(
                    id >= max_deleted,
                    "ERR The ID specified in XSETID is smaller than the provided max_deleted_entry_id",
                )?;
            }
            _ => return Err(SYNTAX.into()),
        }
    }

    let stream = call.stream(keys, key)?.ok_or(NO_SUCH_KEY)?;
    let entries = &mut stream.entries;
    call.note_if(entries.is_empty(), Situation::EmptyStream);
    require(
        id >= entries.max_deleted_id || !call.has(Behaviour::SetidGuardsDeleted),
        "ERR The ID specified in XSETID is smaller than current max_deleted_entry_id",
    )?;
    require(
        id >= entries.top_id(),
        "ERR The ID specified in XSETID is smaller than the target stream top item",
    )?;
    require(
        added.is_none_or(|added| added >= entries.len() as i64),
        "ERR The entries_added specified in XSETID is smaller than the target stream length",
    )?;

    call.note_if(id < entries.last_id, Situation::LastIdBack);
    entries.last_id = id;
    if max_deleted != Id::ZERO {
        entries.max_deleted_id = max_deleted;
    }
    if let Some(added) = added {
        entries.added = added;
        for group in stream.groups.values_mut() {
            if group.entries_read > Some(added) && !call.imitates(Bug::LagNegativeSetid) {
                group.entries_read = Some(added);
            }
        }
    }
    call.announce(key, "xsetid");
    call.log_verbatim(None);
    Ok(Expected::OK)
}
