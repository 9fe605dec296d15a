//! XDEL, XDELEX and XACKDEL, and the policies for entries that groups still refer to.

use super::Call;
use super::args::Args;
use crate::error::{Result, SYNTAX, require};
use crate::{Bug, Bytes, Expected, Id, Keyspace, Situation, Stream, word};

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Policy {
    #[default]
    KeepReferences,
    DropReferences,
    OnlyAcked,
}

impl Policy {
    const OPTIONS: [(Policy, Situation); 3] = [
        (Policy::KeepReferences, Situation::Keepref),
        (Policy::DropReferences, Situation::Delref),
        (Policy::OnlyAcked, Situation::Acked),
    ];

    /// Reads a policy into `slot`, if one comes next and it is the first.
    pub fn read(slot: &mut Option<Policy>, call: &mut Call, args: &mut Args) -> bool {
        if slot.is_some() {
            return false;
        }
        *slot = Policy::OPTIONS.iter().find(|option| args.option(call, option.1, 0)).map(|o| o.0);
        slot.is_some()
    }

    /// The option that asks for the policy, unless it is the default.
    pub fn word(self) -> Option<Bytes> {
        Policy::OPTIONS[1..].iter().find(|option| option.0 == self).map(|o| word(o.1.describe()))
    }
}

const ABSENT: Expected = Expected::Int(-1);
const DELETED: Expected = Expected::Int(1);
const STILL_REFERENCED: Expected = Expected::Int(2);

pub fn xdel(keys: &mut Keyspace, call: &mut Call, mut args: Args) -> Result<Expected> {
    let Some(stream) = call.stream(keys, args.next()?)? else { return Ok(Expected::Int(0)) };
    let deleted = call.ids(args.0)?.into_iter().filter(|&id| delete(stream, call, id)).count();
    call.note_size(deleted);
    if deleted > 0 {
        call.log_verbatim(None);
    }
    Ok(Expected::count(deleted))
}

pub fn xdelex(keys: &mut Keyspace, call: &mut Call, mut args: Args) -> Result<Expected> {
    let stream = call.stream(keys, args.next()?)?;
    let (policy, ids) = policy_and_ids(call, args)?;
    let Some(stream) = stream else { return Ok(Expected::List(vec![ABSENT; ids.len()])) };
    let (length, mut dropped_rows) = (stream.length(), false);
    let replies = Expected::list(call.ids(ids)?.into_iter().map(|id| {
        dropped_rows |= policy == Policy::DropReferences && stream.is_pending(id);
        let is_unknown = stream.entries.get(id).is_none() && !stream.is_pending(id);
        match delete_by(policy, stream, call, id) {
            STILL_REFERENCED if is_unknown && !call.imitates(Bug::AckedDeleteFindsAbsent) => ABSENT,
            reply => reply,
        }
    }));
    call.note_size(length - stream.length());
    if stream.length() < length {
        call.log_verbatim(None);
    } else if dropped_rows {
        call.log_verbatim(Some(Bug::DelrefNotReplicated));
    }
    Ok(replies)
}

pub fn xackdel(keys: &mut Keyspace, call: &mut Call, mut args: Args) -> Result<Expected> {
    let (stream, name) = (call.stream(keys, args.next()?)?, args.next()?);
    let (policy, ids) = policy_and_ids(call, args)?;
    call.risks(ids.len() > 8, Bug::AckdelManyIdsOverflow);
    let Some(stream) = stream.filter(|stream| stream.groups.contains_key(name)) else {
        return Ok(Expected::List(vec![ABSENT; ids.len()]));
    };
    let replies = Vec::from_iter(call.ids(ids)?.into_iter().map(|id| {
        if !stream.groups.get_mut(name).is_some_and(|group| group.remove(id)) {
            call.note(Situation::NotPending);
            return ABSENT;
        }
        call.note(Situation::Acknowledged);
        let reply = delete_by(policy, stream, call, id);
        if call.note_if(reply == ABSENT, Situation::DeletedEntry) { DELETED } else { reply }
    }));
    let acknowledged = replies.iter().filter(|reply| **reply != ABSENT).count();
    call.note_size(acknowledged);
    if acknowledged > 0 {
        call.log_verbatim(None);
    }
    Ok(Expected::List(replies))
}

fn policy_and_ids<'a>(call: &mut Call, mut args: Args<'a>) -> Result<(Policy, &'a [Bytes])> {
    const BAD_COUNT: &str = "ERR Number of IDs must be a positive integer";
    let (mut policy, mut ids) = (None, None);
    while !args.is_empty() {
        if !Policy::read(&mut policy, call, &mut args) {
            require(args.keyword("IDS", 1), SYNTAX)?;
            let count = call.integer_or(args.next()?, BAD_COUNT)?;
            require(count > 0, BAD_COUNT)?;
            let listed = args.take(count as usize);
            ids = Some(
                listed.ok_or("ERR The `numids` parameter must match the number of arguments")?,
            );
        }
    }
    Ok((policy.unwrap_or_default(), ids.ok_or("ERR IDS option is required")?))
}

fn delete_by(policy: Policy, stream: &mut Stream, call: &mut Call, id: Id) -> Expected {
    if call.note_if(policy == Policy::OnlyAcked && stream.is_referenced(id), Situation::Referenced)
    {
        return STILL_REFERENCED;
    }
    let existed = delete(stream, call, id);
    if policy == Policy::DropReferences {
        call.note_if(stream.drop_references(id) && !existed, Situation::DeletedEntry);
    }
    if existed { DELETED } else { ABSENT }
}

fn delete(stream: &mut Stream, call: &mut Call, id: Id) -> bool {
    let existed = stream.entries.delete(id, call.setup.node_limits);
    call.note_if(stream.is_pending(id), Situation::RemovedPending);
    call.note_if(!existed, Situation::MissingEntry);
    call.note_if(existed && stream.entries.is_empty(), Situation::Emptied);
    existed
}
