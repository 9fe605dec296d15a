//! XGROUP.

use super::args::{Args, is};
use super::member::existing_group;
use super::{Call, progress, subcommand};
use crate::error::{Result, require};
use crate::{Behaviour, Expected, Group, Id, Keyspace, Situation, Stream};

pub fn create(keys: &mut Keyspace, call: &mut Call, mut args: Args) -> Result<Expected> {
    let (key, name, cursor) = (args.next()?, call.name(args.next()?), args.next()?);
    let options = Options::read(call, args, true)?;
    let last_id = match options.makes_stream {
        true => keys.stream(key)?.map_or(Id::ZERO, |stream| stream.last_id()),
        false => existing_stream(keys, call, key)?.last_id(),
    };
    options.check_length(call)?;
    let cursor =
        if call.note_if(cursor == b"$", Situation::Dollar) { last_id } else { call.id(cursor)? };

    if keys.get(key).is_none() {
        call.stir(key);
    }
    let stream = call.stream_or_new(keys, key)?;
    require(!stream.groups.contains_key(name), "BUSYGROUP Consumer Group name already exists")?;
    call.note_if(cursor > last_id, Situation::CursorPastEnd);
    let entries_read = progress::entries_read_given(&stream.entries, call, options.entries_read);
    stream.groups.insert(name.clone(), Group::new(cursor, entries_read));
    call.log_verbatim(None);
    Ok(Expected::OK)
}

pub fn setid(keys: &mut Keyspace, call: &mut Call, mut args: Args) -> Result<Expected> {
    let (key, name, cursor) = (args.next()?, args.next()?, args.next()?);
    let options = Options::read(call, args, false)?;
    let (entries, group) = existing_group(existing_stream(keys, call, key)?, call, key, name)?;
    options.check_length(call)?;
    let is_last = call.note_if(cursor == b"$", Situation::Dollar);
    let cursor = if is_last { entries.last_id } else { call.id_or_edge(cursor, 0)? };

    call.note_if(cursor < group.cursor, Situation::CursorBack);
    call.note_if(cursor > entries.last_id, Situation::CursorPastEnd);
    group.cursor = cursor;
    group.entries_read = progress::entries_read_given(entries, call, options.entries_read);
    call.log_verbatim(None);
    Ok(Expected::OK)
}

pub fn destroy(keys: &mut Keyspace, call: &mut Call, mut args: Args) -> Result<Expected> {
    let (key, name) = (args.next()?, args.next()?);
    let Some(group) = existing_stream(keys, call, key)?.groups.remove(name) else {
        call.note(Situation::MissingGroup);
        return Ok(Expected::Int(0));
    };
    call.note_if(!group.pending().is_empty(), Situation::DroppedPending);
    call.stir(key);
    call.log_verbatim(None);
    Ok(Expected::Int(1))
}

pub fn createconsumer(keys: &mut Keyspace, call: &mut Call, mut args: Args) -> Result<Expected> {
    let (key, name, consumer) = (args.next()?, args.next()?, call.name(args.next()?));
    let (_, group) = existing_group(existing_stream(keys, call, key)?, call, key, name)?;
    let is_new = group.add_consumer(consumer, call.now);
    if call.note_if(is_new, Situation::NewConsumer) {
        call.log_verbatim(None);
    }
    Ok(Expected::flag(is_new))
}

pub fn delconsumer(keys: &mut Keyspace, call: &mut Call, mut args: Args) -> Result<Expected> {
    let (key, name) = (args.next()?, args.next()?);
    let (_, group) = existing_group(existing_stream(keys, call, key)?, call, key, name)?;
    let dropped = group.remove_consumer(call.name(args.next()?));
    call.note_size(dropped.unwrap_or(0));
    call.note_if(dropped > Some(0), Situation::DroppedPending);
    if !call.note_if(dropped.is_none(), Situation::MissingConsumer) {
        call.log_verbatim(None);
    }
    Ok(Expected::count(dropped.unwrap_or(0)))
}

pub fn help(_: &mut Keyspace, _: &mut Call, _: Args) -> Result<Expected> {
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
    fn read(call: &mut Call, mut args: Args, creating: bool) -> Result<Options> {
        let counters = call.has(Behaviour::Counters);
        let most = usize::from(creating) + 2 * usize::from(counters);
        let mut options = Options { too_many: args.0.len() > most, ..Options::default() };
        if options.too_many && !call.has(Behaviour::ArgumentsFirst) {
            let has_counter = args.0.iter().rev().skip(1).any(|word| is(word, "ENTRIESREAD"));
            call.note_if(has_counter, Situation::BeyondProfile);
            return Ok(options);
        }
        while !args.is_empty() {
            if creating && args.option(call, Situation::Mkstream, 0) {
                options.makes_stream = true;
            } else if args.option(call, Situation::Entriesread, 1) {
                let given = call.integer(args.next()?)?;
                require(given >= -1, "ERR value for ENTRIESREAD must be positive or -1")?;
                options.entries_read = (given >= 0).then_some(given);
            } else {
                return Err(subcommand::malformed(call));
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
