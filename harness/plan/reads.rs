//! Reading the state back, with commands that change nothing: when, and how.

use serde::{Deserialize, Serialize};
use streamcheck_model::{Bytes, Stream, digits, word};

use super::capabilities::Capabilities;

/// When the state is read. It is always read after the last step.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Reads {
    /// The changed keys now and then, with the fewest commands: for a server that is mostly right.
    Sparse,
    /// What a step may have changed, just after it, as far as an allowance of so many rows a step
    /// goes. The allowance keeps the cost of a long scenario linear.
    AfterWrites(usize),
    /// Every key after every step, in every view: for making sure of the step at fault.
    Dense,
    /// Before and after the last step, in one view or none: for shrinking.
    AroundLast(Option<View>),
}

/// One way to look at a key.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum View {
    Type,
    Length,
    Entries,
    EntriesReversed,
    PendingRows,
    Groups,
    Consumers,
    PendingSummary,
    Stream,
    Full,
    TimeToLive,
    /// The keyspace events of all keys.
    Events,
}

/// A command counts for as much as this many rows.
const ROWS_PER_COMMAND: usize = 20;

impl Reads {
    /// For generated cases on a server that has faults. Recordings are made with it, so it is part
    /// of their format.
    pub const CLOSE: Reads = Reads::AfterWrites(400);

    /// The reads for a scenario of so many steps that is run only once or twice.
    pub fn thorough(steps: usize) -> Reads {
        const LONGEST_DENSE: usize = 400;
        const ROWS_IN_ALL: usize = 1_000_000;
        if steps <= LONGEST_DENSE {
            Reads::Dense
        } else {
            Reads::AfterWrites(ROWS_IN_ALL / steps + 4)
        }
    }

    /// The plainest views come first, because the first that shows a fault ends its scenario.
    pub fn of_key(
        self,
        key: &Bytes,
        stream: Option<&Stream>,
        server: &Capabilities,
    ) -> Vec<(View, Vec<Bytes>)> {
        let mut reads = match stream {
            None => vec![View::Type.of(key, None)],
            Some(_) if server.full_info && self == Reads::Sparse => vec![View::Full.of(key, None)],
            Some(stream) => {
                let mut reads = vec![View::Entries.of(key, None)];
                // A second opinion tells a wrong range from wrong entries.
                if !server.full_info && self == Reads::Dense {
                    reads.push(View::EntriesReversed.of(key, None));
                }
                for (name, group) in stream.groups() {
                    let (view, mut words) = View::PendingRows.of(key, Some(name));
                    words
                        .push(digits(10usize.pow(1 + (2 * group.pending().len()).max(1).ilog10())));
                    reads.push((view, words));
                }
                reads.push(View::Groups.of(key, None));
                for name in stream.groups().keys() {
                    reads.extend(
                        [View::Consumers, View::PendingSummary]
                            .map(|view| view.of(key, Some(name))),
                    );
                }
                reads.push(View::Stream.of(key, None));
                reads.extend(server.full_info.then(|| View::Full.of(key, None)));
                reads
            }
        };
        reads.retain(|(view, _)| self.takes(*view));
        reads
    }

    pub(super) fn takes(self, view: View) -> bool {
        !matches!(self, Reads::AroundLast(only) if only != Some(view))
    }
}

/// About how many rows it takes to read a key in every view.
pub(super) fn cost(stream: Option<&Stream>) -> usize {
    let Some(stream) = stream else { return ROWS_PER_COMMAND };
    let groups = stream.groups().values();
    let of_groups =
        groups.map(|group| 3 * ROWS_PER_COMMAND + group.pending().len() + group.consumers().len());
    4 * ROWS_PER_COMMAND + stream.length() + of_groups.sum::<usize>()
}

impl View {
    pub(super) fn of(self, key: &Bytes, group: Option<&Bytes>) -> (View, Vec<Bytes>) {
        let (before, after): (&[&'static str], &[&'static str]) = match self {
            View::Type => (&["TYPE"], &[]),
            View::TimeToLive => (&["PTTL"], &[]),
            View::Events => (&[], &[]),
            View::Length => (&["XLEN"], &[]),
            View::Entries => (&["XRANGE"], &["-", "+"]),
            View::EntriesReversed => (&["XREVRANGE"], &["+", "-"]),
            View::PendingRows => (&["XPENDING"], &["-", "+"]),
            View::Groups => (&["XINFO", "GROUPS"], &[]),
            View::Consumers => (&["XINFO", "CONSUMERS"], &[]),
            View::PendingSummary => (&["XPENDING"], &[]),
            View::Stream => (&["XINFO", "STREAM"], &[]),
            View::Full => (&["XINFO", "STREAM"], &["FULL", "COUNT", "0"]),
        };
        let names = [key].into_iter().chain(group).cloned();
        let words =
            before.iter().copied().map(word).chain(names).chain(after.iter().copied().map(word));
        (self, words.collect())
    }
}
