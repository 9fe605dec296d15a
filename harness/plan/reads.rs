//! Reading the state back, with commands that change nothing.

use streamcheck_model::{Bytes, Command, Stream, digits, word};

use super::Capabilities;

/// When the state is read, and how. It is always read after the last step.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reads {
    /// Changed keys, every so many steps, with the fewest commands: for searching.
    Sparse(usize),
    /// Every key after every step, in every way: for finding the step at fault.
    Dense,
    /// Before and after the last step, with one command or none: for shrinking.
    AroundLast(Option<Command>),
}

/// A long scenario gets about this many rounds of reads, so that its cost stays linear.
const MOST_ROUNDS: usize = 4;
const LONGEST_DENSE: usize = 400;

impl Reads {
    /// The reads for a scenario of so many steps that is run only once or twice.
    pub fn thorough(steps: usize) -> Reads {
        if steps <= LONGEST_DENSE { Reads::Dense } else { Reads::Sparse(steps / MOST_ROUNDS + 1) }
    }

    /// The reads that confirm a finding of so many steps, whose last step is the one at fault.
    pub fn last(steps: usize) -> Reads {
        if steps <= LONGEST_DENSE { Reads::Dense } else { Reads::Sparse(steps - 1) }
    }

    pub(super) fn are_due(self, index: usize, count: usize) -> bool {
        let done = index + 1;
        done < count
            && match self {
                Reads::Sparse(every) => done.is_multiple_of(every),
                Reads::Dense => true,
                Reads::AroundLast(_) => done + 1 == count,
            }
    }

    /// The plainest come first, because the first that shows a fault ends its scenario.
    pub(super) fn commands(
        self,
        key: &Bytes,
        stream: Option<&Stream>,
        server: &Capabilities,
    ) -> Vec<Vec<Bytes>> {
        let on_key = |before: &[&'static str], after: &[&'static str]| -> Vec<Bytes> {
            let words =
                |texts: &[&'static str]| texts.iter().copied().map(word).collect::<Vec<_>>();
            [words(before), vec![key.clone()], words(after)].concat()
        };
        let full = || on_key(&["XINFO", "STREAM"], &["FULL", "COUNT", "0"]);
        let mut commands = match stream {
            None => vec![on_key(&["TYPE"], &[])],
            Some(_) if server.full_info && matches!(self, Reads::Sparse(_)) => vec![full()],
            Some(stream) => {
                let groups = stream.groups();
                let on_group =
                    |before, name: &Bytes| [on_key(before, &[]), vec![name.clone()]].concat();
                let mut commands = vec![on_key(&["XRANGE"], &["-", "+"])];
                commands.extend(groups.iter().map(|(name, group)| {
                    let rows = 10usize.pow(1 + (2 * group.pending().len()).max(1).ilog10());
                    [on_group(&["XPENDING"], name), vec![word("-"), word("+"), digits(rows)]]
                        .concat()
                }));
                commands.push(on_key(&["XINFO", "GROUPS"], &[]));
                for name in groups.keys() {
                    commands.extend([
                        on_group(&["XINFO", "CONSUMERS"], name),
                        on_group(&["XPENDING"], name),
                    ]);
                }
                commands.push(on_key(&["XINFO", "STREAM"], &[]));
                commands.extend(server.full_info.then(full));
                commands
            }
        };
        if let Reads::AroundLast(only) = self {
            commands.retain(|words| Command::identify(words) == only);
        }
        commands
    }
}

pub(super) fn length(key: &Bytes) -> Vec<Bytes> {
    vec![word("XLEN"), key.clone()]
}
