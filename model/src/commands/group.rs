//! XGROUP.

use super::member::existing_group;
use super::{Call, progress, subcommand};
use crate::error::{Result, require};
use crate::syntax::{Keyword, Request, forms};
use crate::{Behaviour, Command, Expected, Group, Id, Keyspace, Situation, Stream};

pub fn create(keys: &mut Keyspace, call: &mut Call, request: &Request) -> Result<Expected> {
    let [key, name, cursor] = request.head()?;
    let name = call.name(name);
    let options = Options::read(call, request)?;
    let last_id = match options.makes_stream {
        true => keys.view(key)?.map_or(Id::ZERO, |stream| stream.last_id()),
        false => existing_stream(keys, call, key)?.last_id(),
    };
    options.check_length(call)?;
    let cursor = if call.is_form(cursor, &forms::DOLLAR) { last_id } else { call.id(cursor)? };

    if keys.get(key).is_none() {
        call.stir(key);
        call.touch(key, Situation::WatchedKey);
    }
    let stream = call.stream_or_new(keys, key)?;
    require(!stream.groups.contains_key(name), "BUSYGROUP Consumer Group name already exists")?;
    call.note_if(cursor > last_id, Situation::CursorPastEnd);
    let entries_read = progress::entries_read_given(&stream.entries, call, options.entries_read);
    stream.groups.insert(name.clone(), Group::new(cursor, entries_read));
    call.announce(key, "xgroup-create");
    call.log_verbatim(None);
    Ok(Expected::OK)
}

pub fn setid(keys: &mut Keyspace, call: &mut Call, request: &Request) -> Result<Expected> {
    let [key, name, cursor] = request.head()?;
    let options = Options::read(call, request)?;
    let (entries, group) = existing_group(existing_stream(keys, call, key)?, call, key, name)?;
    options.check_length(call)?;
    let is_last = call.is_form(cursor, &forms::DOLLAR);
    let cursor = if is_last { entries.last_id } else { call.id_or_edge(cursor, 0)? };

    call.note_if(cursor < group.cursor, Situation::CursorBack);
    call.note_if(cursor > entries.last_id, Situation::CursorPastEnd);
    group.cursor = cursor;
    group.entries_read = progress::entries_read_given(entries, call, options.entries_read);
    call.announce(key, "xgroup-setid");
    call.log_verbatim(None);
    Ok(Expected::OK)
}

pub fn destroy(keys: &mut Keyspace, call: &mut Call, request: &Request) -> Result<Expected> {
    let [key, name] = request.head()?;
    let Some(group) = existing_stream(keys, call, key)?.groups.remove(name) else {
        call.note(Situation::MissingGroup);
        return Ok(Expected::Int(0));
    };
    call.note_if(!group.pending().is_empty(), Situation::DroppedPending);
    call.announce(key, "xgroup-destroy");
    call.stir(key);
    call.log_verbatim(None);
    Ok(Expected::Int(1))
}

pub fn createconsumer(keys: &mut Keyspace, call: &mut Call, request: &Request) -> Result<Expected> {
    let [key, name, consumer] = request.head()?;
    let consumer = call.name(consumer);
    let (_, group) = existing_group(existing_stream(keys, call, key)?, call, key, name)?;
    let is_new = group.add_consumer(consumer, call.now);
    if call.note_if(is_new, Situation::NewConsumer) {
        call.announce(key, "xgroup-createconsumer");
        call.log_verbatim(None);
    }
    Ok(Expected::flag(is_new))
}

pub fn delconsumer(keys: &mut Keyspace, call: &mut Call, request: &Request) -> Result<Expected> {
    let [key, name, consumer] = request.head()?;
    let (_, group) = existing_group(existing_stream(keys, call, key)?, call, key, name)?;
    let dropped = group.remove_consumer(call.name(consumer));
    call.note_size(dropped.unwrap_or(0));
    call.note_if(dropped > Some(0), Situation::DroppedPending);
    if dropped.is_some() || !call.has(Behaviour::ConsumerEvents) {
        call.announce(key, "xgroup-delconsumer");
    }
    if !call.note_if(dropped.is_none(), Situation::MissingConsumer) {
        call.log_verbatim(None);
    }
    Ok(Expected::count(dropped.unwrap_or(0)))
}

pub fn help(_: &mut Keyspace, _: &mut Call, _: &Request) -> Result<Expected> {
    Ok(Expected::Help(&[
        "XGROUP CREATE key group id|$ [MKSTREAM] [ENTRIESREAD n]",
        "XGROUP SETID key group id|$ [ENTRIESREAD n]",
        "XGROUP DESTROY key group",
        "XGROUP CREATECONSUMER key group consumer",
        "XGROUP DELCONSUMER key group consumer",
    ]))
}

/// The options of CREATE and SETID.
#[derive(Default)]
struct Options {
    makes_stream: bool,
    entries_read: Option<i64>,
    too_many: bool,
}

impl Options {
    fn read(call: &mut Call, request: &Request) -> Result<Options> {
        let creates = request.command() == Command::XgroupCreate;
        let most = usize::from(creates) + 2 * usize::from(call.has(Behaviour::Counters));
        let mut options =
            Options { too_many: request.after_head().len() > most, ..Options::default() };
        if options.too_many && !call.has(Behaviour::ArgumentsFirst) {
            let is_beyond = request.clauses().any(|clause| clause.is_beyond(&call.setup.profile));
            call.note_if(is_beyond, Situation::BeyondProfile);
            return Ok(options);
        }
        for clause in request.clauses() {
            match call.option(&clause) {
                Some(Keyword::Mkstream) => options.makes_stream = true,
                Some(Keyword::Entriesread) => {
                    let given = call.integer(clause.value())?;
                    require(given >= -1, "ERR value for ENTRIESREAD must be positive or -1")?;
                    options.entries_read = (given >= 0).then_some(given);
                }
                _ => return Err(subcommand::malformed(call)),
            }
        }
        Ok(options)
    }

    fn check_length(&self, call: &Call) -> Result<()> {
        if self.too_many { Err(subcommand::malformed(call)) } else { Ok(()) }
    }
}

pub fn existing_stream<'k>(
    keys: &'k mut Keyspace,
    call: &mut Call,
    key: &[u8],
) -> Result<&'k mut Stream> {
    Ok(call.stream(keys, key)?.ok_or(
        "ERR The XGROUP subcommand requires the key to exist. Note that for CREATE you may want \
         to use the MKSTREAM option to create an empty stream automatically.",
    )?)
}
