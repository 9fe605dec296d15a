//! XCLAIM and XAUTOCLAIM.

use super::Call;
use super::member::{Member, needed_group, one_more};
use crate::error::{Result, SYNTAX, require};
use crate::syntax::{Keyword, Request};
use crate::{Behaviour, Bug, Error, Expected, Id, Keyspace, Situation, Span};

/// How entries are to be claimed.
struct Claim {
    min_idle: i64,
    delivered: Span,
    retry_count: Option<i64>,
    force: bool,
    just_id: bool,
}

/// What comes of trying to claim one ID.
enum Attempt {
    Taken(Expected),
    Swept,
    Left,
}

pub fn xclaim(keys: &mut Keyspace, call: &mut Call, request: &Request) -> Result<Expected> {
    let [key, group_name, name, min_idle] = request.head()?;
    let name = call.name(name);
    let (entries, group) = needed_group(keys, call, key, group_name)?;
    let mut claim = Claim::new(call, min_idle, "ERR Invalid min-idle-time argument for XCLAIM")?;
    let ids = call.ids(request.list())?;
    let mut last_id = Id::ZERO;
    for clause in request.clauses() {
        let value = clause.value();
        match call.option(&clause) {
            Some(Keyword::Force) => claim.force = true,
            Some(Keyword::Justid) => claim.just_id = true,
            Some(Keyword::Idle) => {
                let idle = call.integer_or(value, "ERR Invalid IDLE option argument for XCLAIM")?;
                claim.delivered = delivery_time(call, call.now - Span::exact(idle));
            }
            Some(Keyword::Time) => {
                let time = call.integer_or(value, "ERR Invalid TIME option argument for XCLAIM")?;
                claim.delivered = delivery_time(call, Span::exact(time));
            }
            Some(Keyword::Retrycount) => {
                let error = "ERR Invalid RETRYCOUNT option argument for XCLAIM";
                claim.retry_count = Some(call.integer_or(value, error)?).filter(|&n| n >= 0);
            }
            Some(Keyword::Lastid) => last_id = call.id(value)?,
            _ => return Err(Error::with("ERR Unrecognized XCLAIM option '{}'", &[clause.word])),
        }
    }

    let mut member = Member { key, group_name, name, entries, group };
    let moves_cursor = last_id > member.group.cursor;
    member.group.cursor = member.group.cursor.max(last_id);
    announce(&mut member, call);
    let (mut taken, mut has_logged_cursor) = (Vec::new(), false);
    for id in ids {
        let is_owned = member.group.pending().get(&id).is_some_and(|row| row.owner.is_some());
        match claim.apply(&mut member, call, id) {
            Attempt::Taken(reply) => taken.push(reply),
            Attempt::Swept => has_logged_cursor |= is_owned,
            Attempt::Left => {}
        }
    }
    call.note_size(taken.len());
    if moves_cursor && taken.is_empty() && !has_logged_cursor {
        member.log_cursor(call, None);
    }
    Ok(Expected::List(taken))
}

pub fn xautoclaim(keys: &mut Keyspace, call: &mut Call, request: &Request) -> Result<Expected> {
    const BAD_COUNT: &str = "ERR COUNT must be > 0";
    const ROWS_EXAMINED_PER_COUNT: usize = 10;
    let [key, group_name, name, min_idle, start] = request.head()?;
    let name = call.name(name);
    let mut claim =
        Claim::new(call, min_idle, "ERR Invalid min-idle-time argument for XAUTOCLAIM")?;
    let start = call.start(start)?;
    let mut count = 100;
    for clause in request.clauses() {
        match call.option(&clause) {
            Some(Keyword::Count) => {
                let given = call.integer_or(clause.value(), BAD_COUNT)?;
                call.risks(given > i32::MAX.into(), Bug::AutoclaimCountOverflow);
                let too_high = given >= 1 << 59 && call.has(Behaviour::BoundedAutoclaimCount);
                require(given > 0 && !too_high, BAD_COUNT)?;
                count = given as usize;
            }
            Some(Keyword::Justid) => claim.just_id = true,
            _ => return Err(SYNTAX.into()),
        }
    }

    let (entries, group) = needed_group(keys, call, key, group_name)?;
    let mut member = Member { key, group_name, name, entries, group };
    announce(&mut member, call);
    let most_rows = count.saturating_mul(ROWS_EXAMINED_PER_COUNT);
    let examined = member.group.pending().range(start..).take(most_rows);
    call.risks(
        examined.filter(|row| entries.get(*row.0).is_none()).count() > count,
        Bug::AutoclaimCountOverflow,
    );
    let row_from =
        |member: &Member, id: Id| member.group.pending().range(id..).next().map(|row| *row.0);
    let (mut next, mut taken, mut swept) = (row_from(&member, start), Vec::new(), Vec::new());
    for _ in 0..most_rows {
        let Some(id) = next else { break };
        if taken.len() + swept.len() == count {
            break;
        }
        match claim.apply(&mut member, call, id) {
            Attempt::Taken(reply) => taken.push(reply),
            Attempt::Swept => swept.push(Expected::Id(id)),
            Attempt::Left => {}
        }
        next = id.next().and_then(|id| row_from(&member, id));
    }
    let size = taken.len() + swept.len();
    call.note_size(size);
    call.note_if(next.is_some(), Situation::ScanStopped);
    call.note_if(next.is_some() && size == count, Situation::CutShort);
    let mut reply =
        vec![("next", Expected::Id(next.unwrap_or_default())), ("claimed", Expected::List(taken))];
    if call.has(Behaviour::ClaimSweepsDeleted) {
        reply.push(("deleted", Expected::List(swept)));
    }
    Ok(Expected::Row(reply))
}

/// A time in the future or before 1970 counts as now.
fn delivery_time(call: &mut Call, asked: Span) -> Span {
    call.note_if(asked.low > call.now.high, Situation::FutureTime);
    if asked.high < 0 { call.now } else { asked.earlier_of(call.now) }
}

fn announce(member: &mut Member, call: &mut Call) {
    if call.has(Behaviour::ActiveTime) {
        member.show_up(call, Some(Bug::EmptyClaimConsumerNotReplicated));
    }
}

impl Claim {
    fn new(call: &mut Call, min_idle: &[u8], bad_min_idle: &'static str) -> Result<Claim> {
        let min_idle = call.integer_or(min_idle, bad_min_idle)?.max(0);
        Ok(Claim { min_idle, delivered: call.now, retry_count: None, force: false, just_id: false })
    }

    fn apply(&self, member: &mut Member, call: &mut Call, id: Id) -> Attempt {
        let fields = member.entries.get(id);
        if fields.is_none() && call.has(Behaviour::ClaimSweepsDeleted) {
            return if member.sweep(call, id) { Attempt::Swept } else { Attempt::Left };
        }
        let count = match member.group.pending().get(&id) {
            Some(row) => {
                let unowned = call.note_if(row.owner.is_none(), Situation::Unowned);
                if !unowned && !call.is_idle(id, row.delivered, self.min_idle) {
                    return Attempt::Left;
                }
                call.note_if(row.owner.as_ref() == Some(member.name), Situation::OwnEntry);
                call.note_if(fields.is_none(), Situation::DeletedEntry);
                row.count
            }
            None => {
                call.note(Situation::NotPending);
                if !self.force || fields.is_none() {
                    return Attempt::Left;
                }
                1
            }
        };
        let count = match self.retry_count {
            Some(given) => given,
            None if self.just_id => count,
            None => one_more(call, count),
        };
        call.note(Situation::Claimed);
        member.show_up(call, None);
        member.take(call, id, self.delivered, count);
        Attempt::Taken(match fields {
            _ if self.just_id => Expected::Id(id),
            Some(fields) => Expected::entry((id, fields)),
            None => Expected::NilBulk,
        })
    }
}
