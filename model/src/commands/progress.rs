//! How far a group has come: entries-read and lag.
//!
//! Neither is a true count. A server works them out from its counters, and answers nil where
//! deleted entries leave them in doubt.

use super::Call;
use crate::state::Entries;
use crate::{Behaviour, Bug, Group, Id, Situation};

/// Whether some entry at or above `id` may have been deleted.
fn has_gap_from(entries: &Entries, call: &mut Call, id: Id) -> bool {
    let deleted = entries.max_deleted_id;
    let gap = !entries.is_empty() && deleted != Id::ZERO && id <= deleted;
    gap && !(deleted < entries.first_id() && call.imitates(Bug::LagCountsDeletedHead))
}

/// How many entries were added up to and including `id`, where the counters show that.
fn position(entries: &Entries, call: &Call, id: Id) -> Option<i64> {
    let (first, last, deleted) = (entries.first_id(), entries.last_id, entries.max_deleted_id);
    let removed = entries.added.wrapping_sub(entries.len() as i64);
    if entries.added == 0 || (entries.is_empty() && id <= last) {
        Some(entries.added)
    } else if call.has(Behaviour::CautiousEntriesRead) && Id::ZERO < id && id < deleted {
        None
    } else if id >= last {
        (id == last).then_some(entries.added)
    } else {
        (deleted < first && id <= first).then_some(removed.wrapping_add((id == first).into()))
    }
}

/// Moves the cursor on to an entry that is being delivered as new.
pub fn pass(entries: &Entries, group: &mut Group, call: &mut Call, id: Id) {
    if let Some(read) = group.entries_read {
        let skips = group.cursor < entries.first_id() || has_gap_from(entries, call, group.cursor);
        call.note_if(skips && read > 0, Situation::GapAhead);
        let counts_on = !skips
            || (!has_gap_from(entries, call, id)
                && position(entries, call, id) != Some(read.wrapping_add(1))
                && call.imitates(Bug::EntriesReadSkipsRemoved));
        if counts_on {
            (group.cursor, group.entries_read) = (id, Some(read.wrapping_add(1)));
            return;
        }
    }
    (group.cursor, group.entries_read) = (id, position(entries, call, id));
}

/// How many entries the group has yet to read.
pub fn lag(entries: &Entries, group: &Group, call: &mut Call) -> Option<i64> {
    if entries.added == 0 {
        return Some(0);
    }
    call.note_if(group.cursor > entries.last_id, Situation::CursorPastEnd);
    let gap = has_gap_from(entries, call, group.cursor);
    let read = match group.entries_read {
        Some(read) if !gap => Some(read),
        _ => position(entries, call, group.cursor),
    };
    let by_counters = read.map(|read| entries.added.wrapping_sub(read));

    // If all that the stream holds is unread, its length is the answer.
    let length = Some(entries.len() as i64);
    let bug = if call.note_if(entries.is_empty(), Situation::EmptyStream) {
        Bug::LagNonzeroOnEmptied
    } else if group.cursor.max(entries.max_deleted_id) < entries.first_id() {
        call.note_if(by_counters != length, Situation::CursorBeforeHead);
        if by_counters.is_none() && call.has(Behaviour::CautiousEntriesRead) {
            return None;
        }
        Bug::LagCountsTrimmed
    } else {
        call.note_if(gap, Situation::GapAhead);
        return by_counters;
    };
    let deleted_ahead = entries.max_deleted_id >= group.cursor.max(Id::new(0, 1));
    let bug =
        if bug == Bug::LagCountsTrimmed && deleted_ahead { Bug::LagCountsDeletedHead } else { bug };
    if by_counters != length && call.imitates(bug) { by_counters } else { length }
}

/// What to store for an ENTRIESREAD argument.
pub fn entries_read_given(entries: &Entries, call: &mut Call, given: Option<i64>) -> Option<i64> {
    let too_high = given > Some(entries.added);
    if too_high && !call.imitates(Bug::LagNegativeEntriesread) {
        Some(entries.added)
    } else {
        given
    }
}
