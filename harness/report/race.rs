//! Showing a race: who overlapped whom, and the reply that no order explains.

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::finding::{Finding, RaceCall, RaceEvidence};
use crate::text::{abridge, counted};

/// A terminal shows this many calls of a longer race.
const MOST_LINES: usize = 10;

/// How many tries of races a run has judged.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct RaceCounts {
    /// The tries that were run, not counting shrinking.
    pub tries: u64,
    /// Those among them that could be neither explained nor refused.
    pub undecided: u64,
}

impl RaceCounts {
    pub(super) fn is_empty(&self) -> bool {
        self.tries == 0
    }

    pub(crate) fn add(&mut self, other: RaceCounts) {
        self.tries = self.tries.saturating_add(other.tries);
        self.undecided = self.undecided.saturating_add(other.undecided);
    }
}

impl RaceCall {
    fn client(&self) -> &str {
        self.event.client.as_deref().unwrap_or_default()
    }

    fn mark(&self) -> String {
        match self.place {
            _ if self.event.diverges => "✗".into(),
            place => place.map(|place| place.to_string()).unwrap_or_default(),
        }
    }

    fn outcome(&self) -> &str {
        self.event.reply.as_deref().unwrap_or(if self.event.unread {
            "left unread"
        } else {
            "no reply"
        })
    }
}

impl RaceEvidence {
    fn rate(&self) -> String {
        let of =
            |(wrong, tries): (u64, u64)| format!("{} of {}", thousands(wrong), thousands(tries));
        let compared = self.compared.map(|[new, old]| {
            format!("; side by side, {} in the new build and {} in the old", of(new), of(old))
        });
        format!(
            "It went wrong in {} tries{}",
            of((self.wrong, self.tries)),
            compared.unwrap_or_default()
        )
    }

    /// The longest order that works, then the call that nothing explains, then the rest.
    fn in_order(&self) -> Vec<&RaceCall> {
        let rank = |call: &&RaceCall| (call.place.is_none(), call.place, !call.event.diverges);
        self.calls.iter().sorted_by_key(rank).collect()
    }

    fn end(&self) -> usize {
        self.calls
            .iter()
            .map(|call| call.answered.unwrap_or(call.sent))
            .max()
            .unwrap_or(0)
            .saturating_add(1)
    }

    /// Where a call's bar starts and ends, on a lane of this width.
    fn bar(&self, call: &RaceCall, width: usize) -> (usize, usize) {
        let scale = |time: usize| (time as f64 / self.end() as f64 * width as f64) as usize;
        let start = scale(call.sent).min(width - 1);
        (
            start,
            call.answered
                .map_or(width, |time| scale(time.saturating_add(1)))
                .clamp(start + 1, width),
        )
    }
}

const KEY: &str = "The numbers give the longest order that works; nothing explains ✗.";

impl Finding {
    pub(super) fn race_lines(&self) -> Vec<String> {
        const WIDTH: usize = 12;
        let Some(race) = &self.race else { return Vec::new() };
        let calls = race.in_order();
        let culprit = calls.iter().position(|call| call.event.diverges).unwrap_or(0);
        let skipped = (culprit + 3).min(calls.len()).saturating_sub(MOST_LINES);
        let shown = &calls[skipped..calls.len().min(skipped + MOST_LINES)];
        let names =
            shown.iter().map(|call| call.client().chars().count()).max().unwrap_or(0).min(40);
        let line = |call: &&RaceCall| {
            let (start, end) = race.bar(call, WIDTH);
            let bar = format!("{}{}", " ".repeat(start), "=".repeat(end - start));
            let outcome = abridge(call.outcome().into(), 60);
            format!(
                "{:>2} {:names$} |{bar:WIDTH$}| {} -> {outcome}",
                call.mark(),
                call.client(),
                call.event.step
            )
        };
        let omitted =
            |count: usize| (count > 0).then(|| format!("   ({})", counted(count, "more command")));
        let lines = [format!("{}. {KEY}", race.rate())]
            .into_iter()
            .chain(omitted(skipped))
            .chain(shown.iter().map(line));
        lines.chain(omitted(calls.len() - skipped - shown.len())).chain([String::new()]).collect()
    }

    #[cfg(feature = "cli")]
    pub(super) fn race_timeline(&self) -> maud::Markup {
        const WIDTH: usize = 1000;
        let Some(race) = &self.race else { return maud::html! {} };
        let bar_style = |call: &RaceCall| {
            let (start, end) = race.bar(call, WIDTH);
            let colour = match call.place {
                _ if call.event.diverges => "fail",
                Some(_) => "pass",
                None => "line",
            };
            let (left, width) = (start as f64 / 10.0, (end - start) as f64 / 10.0);
            format!("margin-left:{left}%;width:{width}%;background:var(--{colour})")
        };
        maud::html! {
            style { (maud::PreEscaped(include_str!("race.css"))) }
            p { (race.rate()) ". Each bar runs from a command's send to its reply. " (KEY) }
            table.race { @for client in race.calls.iter().map(RaceCall::client).unique() { tr {
                th { (client) }
                td { @for call in race.calls.iter().filter(|call| call.client() == client) {
                    div style=(bar_style(call)) title={ (call.event.step) " → " (call.outcome()) } {
                        strong { (call.mark()) } " " code { (call.event.step) } " " samp { (abridge(call.outcome().into(), 80)) }
                    }
                } }
            } } }
        }
    }
}

fn thousands(number: u64) -> String {
    let digits = number.to_string();
    digits.as_bytes().rchunks(3).rev().map(String::from_utf8_lossy).join(",")
}
