use itertools::Itertools;
use streamcheck_model::Bugs;

use super::story::trial;
use crate::history::Trial;
use crate::judge::{Place, is_explained_by_lateness, judge};

const ADD: &str = "XADD s 1-0 f v";
const GROUP: &str = "XGROUP CREATE s g 0";
const READ: &str = "XREADGROUP GROUP g a STREAMS s >";

/// Each divergence as the step that is blamed, its place and its mismatch.
fn faults(trial: &Trial) -> String {
    let verdict = judge(trial, Bugs::empty());
    let mut lines = verdict.divergences.iter().map(|one| {
        let place = match &one.place {
            Place::State(aspect) => aspect.name(),
            Place::Reply(_) => "reply",
            Place::Reader => "reader",
            _ => "connection",
        };
        let excuse = if is_explained_by_lateness(trial, &verdict, one) { " or late" } else { "" };
        format!("{} {place} {}{excuse}", trial.plan.ops[one.culprit].step + 1, one.mismatch.name())
    });
    lines.join(", ")
}

#[track_caller]
fn judges(table: &[(&[&str], &str)]) {
    for (lines, wanted) in table {
        let trial = trial(lines);
        assert_eq!(faults(&trial), *wanted, "{lines:#?}");
        let loaded = Trial::from_json(&trial.to_json()).unwrap();
        assert_eq!((&loaded.history, faults(&loaded)), (&trial.history, faults(&trial)));
    }
}

#[test]
fn what_a_server_is_free_to_do_is_accepted() {
    judges(&[
        (&[ADD, GROUP, READ, "XACK s g 1-0", "XDEL s 1-0", "XLEN s"], ""),
        (&["XADD s 1-0 f", "XREADGROUP GROUP g a STREAMS s >"], ""),
        (&["tail: XREAD BLOCK 0 STREAMS s $", ADD], ""),
        (&["tail: XREAD BLOCK 0 STREAMS s $", "XADD t 1-0 f v"], ""),
        (&["MULTI", ADD, "XLEN s", "EXEC"], ""),
    ]);
}

#[test]
fn a_wrong_reply_is_refused() {
    judges(&[
        (&[ADD, "XLEN s -> :2"], "2 reply wrong"),
        (&[ADD, "XLEN s -> 1"], "2 reply type"),
        (&[ADD, "XRANGE s - + -> *0"], "2 reply too-few"),
        (&["XREAD STREAMS s 0 -> *0"], "1 reply type"),
        (&["XLEN s -> -ERR something went wrong"], "1 reply refused"),
        (&["XADD s 0-0 f v -> 0-0"], "1 reply accepted"),
        (&["XPENDING s g -> -ERR no group"], "1 reply error-code"),
        (&["XPENDING s g -> -NOGROUP no group"], "1 reply wording"),
        (&["MULTI", ADD, "XLEN s", "EXEC -> *2 1-0 :0"], "3 reply wrong"),
    ]);
}

#[test]
fn a_broken_connection_is_refused_wherever_it_breaks() {
    judges(&[
        (&[ADD, "XLEN s !closes"], "2 connection closed"),
        (&[ADD, "XLEN s !hangs"], "2 connection hang"),
        (&[ADD, "XLEN s !surplus"], "2 connection out-of-step"),
        (&["XREVRANGE s - !exits"], "1 connection exit"),
        (
            &["XADD s 1-0 f v => XADD s 2-0 f v", "XLEN s !exits"],
            "1 entries wrong, 2 connection exit",
        ),
    ]);
}

#[test]
fn the_first_wrong_step_gets_the_blame() {
    judges(&[
        (&["XADD s 1-0 f v => XADD s 2-0 f v", "XDEL s 1-0", "XRANGE s - +"], "1 entries wrong"),
        (&[ADD, GROUP, READ, "XACK s g 1-0 => XLEN s", "XACK s g 1-0"], "4 pending-rows too-many"),
    ]);
}

#[test]
fn judging_goes_on_from_the_bookkeeping_that_the_server_shows() {
    let claim = "XCLAIM s g a 0 1-0";
    let uncounted = "XCLAIM s g a 0 1-0 => XCLAIM s g a 0 1-0 JUSTID";
    judges(&[(
        &[ADD, GROUP, READ, uncounted, claim, "XPENDING s g - + 1", "XLEN s -> :0"],
        "4 delivery-count wrong, 7 reply wrong",
    )]);
}

#[test]
fn only_an_overlap_in_the_history_excuses_a_divergence() {
    let (tail, unheard) = ("tail: XREAD BLOCK 0 STREAMS s $", "XADD s 1-0 f v !silence");
    judges(&[
        (&[tail, unheard], "1 reader no-reply or late"),
        (&["tail: XREAD BLOCK 0 STREAMS s $ !pause", unheard], "1 reader no-reply"),
        (&["tail: XREAD BLOCK 0 STREAMS s 0", unheard], "1 reader no-reply"),
        (&[tail, "XADD t 1-0 f v", "XLEN t -> :0"], "3 reply wrong"),
        (&["tail: XREAD BLOCK 0 STREAMS s $ -> *-1"], "1 reader early-reply"),
    ]);
}
