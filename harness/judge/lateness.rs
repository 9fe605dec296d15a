//! The one excuse that a divergence can have. Nothing shows when a server has taken in a read that
//! blocks, or a dropped connection, or has published an event, so until a full pause has passed they overlap what follows.

use itertools::Itertools;
use streamcheck_model::Situation;

use super::verdict::{Divergence, Place, Verdict};
use super::walk::judge_with_delays;
use crate::history::Trial;

/// So many of the latest such ops are tried, each overtaken by up to so many of the latest ops.
const MOST_LATE_OPS: usize = 4;
const MOST_PLACES: usize = 48;

/// Whether the history is right, as far as this divergence, in some order that its overlaps allow.
pub fn is_explained_by_lateness(trial: &Trial, verdict: &Verdict, divergence: &Divergence) -> bool {
    let (ops, course, seen_at) = (&trial.plan.ops, trial.history.course(), divergence.seen_at);
    // A server with several threads may publish a moment after it has replied.
    let is_unsettled = || !course.exchanges[seen_at.saturating_sub(1)].is_settled;
    if divergence.place == Place::Events && !trial.server.in_order && is_unsettled() {
        return true;
    } else if divergence.place == Place::Connection || divergence.mismatch.is_of_form() {
        return false;
    }
    // Each op that could be late, with the last op that can have overtaken it.
    let overlaps = (0..=seen_at).rev().filter_map(|op| {
        let met = verdict.acts.get(op)?.situations;
        let settled =
            (op..course.exchanges.len()).find(|&later| course.exchanges[later].is_settled);
        let replied = course.reply(op).map(|_| course.exchanges[op].replied.0);
        let last = settled.into_iter().chain(replied).fold(seen_at, usize::min);
        (!met.is_disjoint(Situation::Blocked | Situation::CrashedBlocked) && settled != Some(op))
            .then_some((op, last))
    });
    let overlaps = overlaps.take(MOST_LATE_OPS).collect_vec();
    let was_there = |one: &Divergence| {
        let mut earlier = verdict.divergences.iter().take_while(|old| old.seen_at <= seen_at);
        one.mismatch.is_of_form()
            || earlier.any(|old| {
                !old.ends_case
                    && (old.answered, &old.place) == (one.answered, &one.place)
                    && (old.answered, &old.place) != (divergence.answered, &divergence.place)
            })
    };
    let is_near =
        |&place: &usize| ops[place].step + 1 >= ops[seen_at].step || !ops[place].is_read_back();
    let places = (0..=seen_at).rev().filter(is_near).take(MOST_PLACES);
    let candidates =
        overlaps.into_iter().rev().powerset().skip(1).cartesian_product(places.collect_vec());
    let mut orders = candidates
        .filter(|(late, place)| late.iter().all(|(op, _)| op <= place))
        .map(|(late, place)| late.into_iter().map(|(op, last)| (op, place.min(last))).collect_vec())
        .unique();
    orders.any(|delays| {
        let other = judge_with_delays(trial, verdict.bugs, &delays);
        other.acts.len() > seen_at
            && other.divergences.iter().filter(|one| one.seen_at <= seen_at).all(was_there)
    })
}
