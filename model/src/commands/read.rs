//! XREAD and XREADGROUP: their arguments, and what they do for a reader that waited.

use super::Call;
use super::member::{Member, find_group};
use super::read_group::{self, GroupOptions};
use crate::error::{Result, SYNTAX, require};
use crate::syntax::{Keyword, Request, forms};
use crate::{Behaviour, Bug, Bytes, Command, Error, Expected, Id, Keyspace, Situation, Stream};

/// Where a read of one key starts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
enum From {
    After(Id),
    /// `+`
    LastEntry,
    /// `>`
    Cursor,
}

/// A read whose arguments have been checked. A blocked reader keeps one.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Read {
    keys: Vec<(Bytes, From)>,
    count: Option<usize>,
    pub timeout_ms: Option<i64>,
    pub group: Option<GroupOptions>,
}

/// Without COUNT, a reader that does not retry gets at most this many entries when it is woken.
const WOKEN_COUNT: usize = 1000;

pub fn read(keys: &mut Keyspace, call: &mut Call, request: &Request) -> Result<Expected> {
    Read::parse(keys, call, request)?.start(keys, call)
}

impl Read {
    fn parse(keys: &mut Keyspace, call: &mut Call, request: &Request) -> Result<Read> {
        let grouped = request.command() == Command::Xreadgroup;
        let mut read = Read { keys: Vec::new(), count: None, timeout_ms: None, group: None };
        let (mut names, mut acks, mut claim_after, mut streams) = (None, true, None, None);
        for clause in request.clauses() {
            let keyword = call.option(&clause).ok_or(SYNTAX)?;
            if !request.command().keywords().contains(&keyword) {
                let template =
                    "ERR The {} option is only supported by XREADGROUP. You called XREAD instead.";
                return Err(Error::with(template, &[keyword.name().as_bytes()]));
            }
            match (keyword, clause.values) {
                (Keyword::Count, [count]) => {
                    read.count = Some(call.count(count)?).filter(|&count| count > 0)
                }
                (Keyword::Block, _) if call.scripted && !call.has(Behaviour::ScriptsTakeBlock) => {
                    let template = "ERR {} command is not allowed with BLOCK option from scripts";
                    return Err(Error::with(template, &[&call.words[0]]));
                }
                (Keyword::Block, [ms]) => read.timeout_ms = Some(timeout(call, ms)?),
                (Keyword::Group, [group, consumer]) => {
                    names = Some((group.clone(), call.name(consumer).clone()))
                }
                (Keyword::Noack, _) => acks = false,
                (Keyword::Claim, [min_idle]) => {
                    let error = "ERR min-idle-time is not an integer or out of range";
                    claim_after = Some(call.integer_or(min_idle, error)?);
                    require(
                        claim_after >= Some(0),
                        "ERR min-idle-time must be a positive integer",
                    )?;
                }
                (Keyword::Streams | Keyword::GroupStreams, values) => streams = Some(values),
                _ => return Err(SYNTAX.into()),
            }
        }
        let streams = streams.ok_or(SYNTAX)?;
        require(streams.len().is_multiple_of(2), unbalanced(call, grouped))?;
        require(names.is_some() || !grouped, "ERR Missing GROUP option for XREADGROUP")?;
        read.group =
            names.map(|(name, consumer)| GroupOptions { name, consumer, acks, claim_after });

        let (named, ids) = streams.split_at(streams.len() / 2);
        call.note_if(named.len() > 1, Situation::SeveralKeys);
        for (key, id) in named.iter().zip(ids) {
            call.note_if(read.names(key), Situation::RepeatedKey);
            read.check(keys, call, key)?;
            read.keys.push((key.clone(), from(call, id, keys.get(key), grouped)?));
        }
        Ok(read)
    }

    pub fn names(&self, key: &[u8]) -> bool {
        self.keys().any(|own| own == key)
    }

    pub fn keys(&self) -> impl Iterator<Item = &Bytes> {
        self.keys.iter().map(|(key, _)| key)
    }

    fn check(&self, keys: &mut Keyspace, call: &mut Call, key: &Bytes) -> Result<()> {
        const NO_GROUP: &str =
            "NOGROUP No such key '{}' or consumer group '{}' in XREADGROUP with GROUP option";
        match &self.group {
            Some(group) if find_group(keys, call, key, &group.name)?.is_none() => {
                Err(Error::with(NO_GROUP, &[key, &group.name]))
            }
            _ => call.view(keys, key).map(drop),
        }
    }

    fn start(self, keys: &mut Keyspace, call: &mut Call) -> Result<Expected> {
        let found = self.read_all(keys, call)?;
        if found.is_none() && self.timeout_ms.is_some() {
            call.wait = Some(self);
        }
        Ok(found.unwrap_or(Expected::NilArray))
    }

    fn read_all(&self, keys: &mut Keyspace, call: &mut Call) -> Result<Option<Expected>> {
        let mut found = Vec::new();
        let mut group = self.group.clone();
        for (index, (key, from)) in self.keys.iter().enumerate() {
            let follows_history =
                self.keys[..index].last().is_some_and(|earlier| earlier.1 != From::Cursor);
            if let Some(group) = &mut group {
                group
                    .claim_after
                    .take_if(|_| follows_history && call.imitates(Bug::ClaimIgnoredAfterHistory));
            }
            match read_key(
                keys,
                call,
                group.as_ref(),
                (key, *from),
                self.count.unwrap_or(usize::MAX),
            )? {
                Some(entries) => found.push((key.clone(), Expected::List(entries))),
                None => call.note(Situation::NothingToRead),
            }
        }
        Ok((!found.is_empty()).then_some(Expected::ByKey(found)))
    }
}

/// The entries for one key, or none if the reply leaves the key out.
fn read_key(
    keys: &mut Keyspace,
    call: &mut Call,
    group: Option<&GroupOptions>,
    (key, from): (&Bytes, From),
    count: usize,
) -> Result<Option<Vec<Expected>>> {
    let entries = match (group, from) {
        (Some(options), _) => {
            let Some(mut member) = member(keys, call, key, options)? else { return Ok(None) };
            if let From::After(id) = from {
                return Ok(Some(read_group::history(&mut member, call, options, id, count)));
            }
            read_group::new_entries(&mut member, call, options, count)
        }
        (None, From::After(id)) => {
            let after = keys.get(key).into_iter().flat_map(|stream| stream.entries.after(id));
            call.first(count, after.map(Expected::entry))
        }
        (None, _) => Vec::from_iter(keys.get(key).and_then(|stream| last_entry(stream, call))),
    };
    Ok((!entries.is_empty()).then_some(entries))
}

fn member<'a>(
    keys: &'a mut Keyspace,
    call: &mut Call,
    key: &'a Bytes,
    options: &'a GroupOptions,
) -> Result<Option<Member<'a>>> {
    let (group_name, name) = (&options.name, &options.consumer);
    let found = find_group(keys, call, key, group_name)?;
    Ok(found.map(|(entries, group)| Member { key, group_name, name, entries, group }))
}

fn check_last_entry(call: &mut Call, stream: Option<&Stream>) -> Result<()> {
    let is_new = stream.is_some_and(|stream| stream.last_id() == Id::ZERO);
    let fails = is_new && call.imitates(Bug::ReadLastFailsOnNew);
    require(!fails, "ERR the stream last element ID is 0-0")
}

fn last_entry(stream: &Stream, call: &mut Call) -> Option<Expected> {
    let last = stream.entries().next_back()?;
    let hidden = last.0 != stream.last_id() && call.imitates(Bug::ReadLastAfterDel);
    (!hidden).then(|| Expected::entry(last))
}

fn timeout(call: &mut Call, text: &[u8]) -> Result<i64> {
    let ms = call.integer_or(text, "ERR timeout is not an integer or out of range")?;
    require(ms >= 0, "ERR timeout is negative")?;
    let overflows = ms.checked_add(call.now.high).is_none();
    require(!(overflows && call.has(Behaviour::BoundedTimeout)), "ERR timeout is out of range")?;
    Ok(ms)
}

fn from(call: &mut Call, id: &[u8], stream: Option<&Stream>, grouped: bool) -> Result<From> {
    const MEANINGLESS: &str = "ERR The {} ID is meaningless in the context of XREADGROUP: you want \
        to read the history of this consumer by specifying a proper ID, or use the > ID to get \
        new messages. The {} ID would just return an empty result set.";
    let is_plus = call.is_form(id, &forms::PLUS);
    if is_plus || call.is_form(id, &forms::DOLLAR) {
        return match (grouped, is_plus) {
            (true, _) => Err(Error::with(MEANINGLESS, &[id, id])),
            (false, true) => check_last_entry(call, stream).map(|()| From::LastEntry),
            (false, false) => Ok(From::After(stream.map_or(Id::ZERO, Stream::last_id))),
        };
    }
    if id == b">" {
        require(
            grouped,
            "ERR The > ID can be specified only when calling XREADGROUP using the GROUP <group> \
             <consumer> option.",
        )?;
        return Ok(From::Cursor);
    }
    let id = call.id(id)?;
    let reads_new = grouped && id == Id::MAX && call.imitates(Bug::LargestIdReadsNew);
    Ok(if reads_new { From::Cursor } else { From::After(id) })
}

fn unbalanced(call: &Call, grouped: bool) -> &'static str {
    if !call.has(Behaviour::PreciseErrors) {
        "ERR Unbalanced XREAD list of streams: for each stream key an ID or '$' must be specified."
    } else if grouped {
        "ERR Unbalanced 'xreadgroup' list of streams: for each stream key an ID or '>' must be specified."
    } else if call.has(Behaviour::ErrorsMentionPlus) {
        "ERR Unbalanced 'xread' list of streams: for each stream key an ID, '+', or '$' must be specified."
    } else {
        "ERR Unbalanced 'xread' list of streams: for each stream key an ID or '$' must be specified."
    }
}

/// The reply for a blocked reader now that `key` has changed, or none if it goes on waiting.
pub(crate) fn serve_woken(
    read: &Read,
    key: &Bytes,
    keys: &mut Keyspace,
    call: &mut Call,
) -> Result<Option<Expected>> {
    let minds_key_loss = read.group.is_some() && call.has(Behaviour::KeyLossReleasesReaders);
    let retries = call.has(Behaviour::WokenReadersRetry);
    let (Some(stream), false) = (keys.get(key), retries) else {
        if keys.get(key).is_none() && !minds_key_loss {
            return Ok(None);
        }
        require(retries, "UNBLOCKED the stream key no longer exists")?;
        for (key, from) in &read.keys {
            read.check(keys, call, key)?;
            if *from == From::LastEntry {
                check_last_entry(call, keys.get(key))?;
            }
        }
        return read.read_all(keys, call);
    };

    // The reader gets this key alone, as soon as its last ID is ahead, even if the entry is gone.
    let from = read.keys.iter().find(|own| own.0 == *key).map_or(From::Cursor, |own| own.1);
    let position = match (&read.group, from) {
        (Some(group), _) => {
            let gone = "NOGROUP the consumer group this client was blocked on no longer exists";
            stream.groups.get(&group.name).ok_or(gone)?.cursor
        }
        (None, From::After(id)) => id,
        (None, _) => Id::ZERO,
    };
    if stream.last_id() <= position {
        return Ok(None);
    }
    if let Some(options) = &read.group
        && let Some(mut member) = member(keys, call, key, options)?
    {
        options.show_up(&mut member, call);
    }
    let entries =
        read_key(keys, call, read.group.as_ref(), (key, from), read.count.unwrap_or(WOKEN_COUNT))?;
    Ok(Some(Expected::ByKey(vec![(key.clone(), Expected::List(entries.unwrap_or_default()))])))
}
