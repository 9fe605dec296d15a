//! XDEL, XDELEX and XACKDEL, and the policies for entries that groups still refer to.

use super::Call;
use crate::error::{Result, SYNTAX, require};
use crate::syntax::{Keyword, Request};
use crate::{Bug, Bytes, Expected, Id, Keyspace, Situation, Stream, word};

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Policy {
    #[default]
    KeepReferences,
    DropReferences,
    OnlyAcked,
}

impl Policy {
    const KEYWORDS: [(Policy, Keyword); 3] = [
        (Policy::KeepReferences, Keyword::Keepref),
        (Policy::DropReferences, Keyword::Delref),
        (Policy::OnlyAcked, Keyword::Acked),
    ];

    /// Puts a policy into `slot`, and tells whether the option is one and is the first.
    pub fn read(slot: &mut Option<Policy>, keyword: Option<Keyword>) -> bool {
        let named = Policy::KEYWORDS.iter().find(|own| Some(own.1) == keyword);
        named.is_some_and(|(policy, _)| slot.replace(*policy).is_none())
    }

    /// The option that asks for the policy, unless it is the default.
    pub fn word(self) -> Option<Bytes> {
        Policy::KEYWORDS[1..].iter().find(|own| own.0 == self).map(|own| word(own.1.name()))
    }
}

const ABSENT: Expected = Expected::Int(-1);
const DELETED: Expected = Expected::Int(1);
const STILL_REFERENCED: Expected = Expected::Int(2);

pub fn xdel(keys: &mut Keyspace, call: &mut Call, request: &Request) -> Result<Expected> {
    let [key] = request.head()?;
    let Some(stream) = call.stream(keys, key)? else { return Ok(Expected::Int(0)) };
    let deleted =
        call.ids(request.list())?.into_iter().filter(|&id| delete(stream, call, id)).count();
    call.note_size(deleted);
    if deleted > 0 {
        call.signal_removal(key, "xdel");
        call.log_verbatim(None);
    }
    Ok(Expected::count(deleted))
}

pub fn xdelex(keys: &mut Keyspace, call: &mut Call, request: &Request) -> Result<Expected> {
    let [key] = request.head()?;
    let stream = call.stream(keys, key)?;
    let (policy, ids) = policy_and_ids(call, request)?;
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
        call.signal_removal(key, "xdel");
        call.log_verbatim(None);
    } else if dropped_rows {
        call.log_verbatim(Some(Bug::DelrefNotReplicated));
    }
    Ok(replies)
}

pub fn xackdel(keys: &mut Keyspace, call: &mut Call, request: &Request) -> Result<Expected> {
    let [key, name] = request.head()?;
    let stream = call.stream(keys, key)?;
    let (policy, ids) = policy_and_ids(call, request)?;
    call.risks(ids.len() > 8, Bug::AckdelManyIdsOverflow);
    let Some(stream) = stream.filter(|stream| stream.groups.contains_key(name)) else {
        return Ok(Expected::List(vec![ABSENT; ids.len()]));
    };
    let length = stream.length();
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
    if stream.length() < length {
        call.signal_removal(key, "xdel");
    }
    if acknowledged > 0 {
        call.log_verbatim(None);
    }
    Ok(Expected::List(replies))
}

fn policy_and_ids<'a>(call: &mut Call, request: &Request<'a>) -> Result<(Policy, &'a [Bytes])> {
    const BAD_COUNT: &str = "ERR Number of IDs must be a positive integer";
    let (mut policy, mut ids) = (None, None);
    for clause in request.clauses() {
        match (call.own_option(&clause), clause.values) {
            (Some(Keyword::Ids), [count, listed @ ..]) => {
                let count = call.integer_or(count, BAD_COUNT)?;
                require(count > 0, BAD_COUNT)?;
                require(
                    count == listed.len() as i64,
                    "ERR The `numids` parameter must match the number of arguments",
                )?;
                ids = Some(listed);
            }
            (keyword, _) => require(Policy::read(&mut policy, keyword), SYNTAX)?,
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
