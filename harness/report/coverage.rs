//! What a run reached, so that an empty pass is seen for what it is.

use std::collections::BTreeMap;

use enumset::EnumSet;
use itertools::Itertools;
use serde::{Deserialize, Serialize};
use streamcheck_model::{Command, Situation, Situations};

use super::RaceCounts;
use crate::generate::Disruption;
use crate::judge::Verdict;
use crate::plan::{Act, Action, Actor, Capabilities, Plan};

/// Running totals. They add up to the same in any order.
#[derive(Clone, Debug, Default)]
pub struct Tally {
    pub cases: u64,
    pub steps: u64,
    /// The steps that came after the end of judging in their case.
    pub unjudged: u64,
    /// The scenarios of a recording that are for another protocol.
    pub unrun: u64,
    pub digest: u64,
    pub races: RaceCounts,
    /// A sleep on the real clock is none.
    clock_moves: u64,
    by_actor: BTreeMap<Actor, (u64, Situations)>,
}

impl Tally {
    pub fn add(&mut self, plan: &Plan, verdict: &Verdict) {
        self.cases += 1;
        self.digest = self.digest.wrapping_add(verdict.digest);
        let judged = plan.ops.iter().zip(&verdict.acts).filter(|(op, _)| !op.is_read_back());
        self.unjudged +=
            plan.ops.iter().skip(verdict.acts.len()).filter(|op| op.is_step).count() as u64;
        for (op, Act { actor, situations: met, .. }) in judged {
            let (steps, situations) = self.by_actor.entry(*actor).or_default();
            *steps += u64::from(op.is_step);
            // An option in a command that fails has not been tried.
            let is_rejected = met.contains(Situation::Rejected);
            *situations |= if is_rejected {
                met.iter().filter(|situation| !situation.is_option()).collect()
            } else {
                *met
            };
            self.steps += u64::from(op.is_step);
            self.clock_moves += u64::from(
                matches!(op.action, Action::Advance { ms, sleep } if sleep.as_millis() as i64 != ms),
            );
        }
    }

    /// A sentence for each of these kinds of trouble that no judged step has caused.
    pub fn missing(&self, faults: EnumSet<Disruption>) -> Vec<String> {
        let met: Situations = self.by_actor.values().map(|own| own.1).sum();
        let was_caused = |kind: &Disruption| match kind {
            Disruption::Crash => met.contains(Situation::Crashed),
            Disruption::Block => met.contains(Situation::Blocked),
            Disruption::Clock => self.clock_moves > 0,
            Disruption::Recover => self.by_actor.contains_key(&Actor::Recover),
            Disruption::Race => self.races.tries > self.races.undecided,
        };
        let missing = faults.iter().filter(|kind| !was_caused(kind)).map(<&str>::from);
        missing.map(|name| format!("`--faults {name}` was asked for, but the server does not allow it or no case came to it")).collect()
    }

    pub fn merge(&mut self, other: &Tally) {
        self.cases += other.cases;
        self.steps += other.steps;
        self.unjudged += other.unjudged;
        self.unrun += other.unrun;
        self.races.add(other.races);
        self.clock_moves += other.clock_moves;
        self.digest = self.digest.wrapping_add(other.digest);
        for (actor, (steps, situations)) in &other.by_actor {
            let own = self.by_actor.entry(*actor).or_default();
            *own = (own.0 + steps, own.1 | *situations);
        }
    }
}

/// The commands, options and notable situations of the profile, and which of them a run reached.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Coverage {
    /// Each command, with its options.
    pub commands: Vec<CommandCoverage>,
    /// Cases such as a claim that claimed, or a reader that was woken.
    pub situations: Vec<Feature>,
}

/// How far one command was tried.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct CommandCoverage {
    /// Such as `XGROUP CREATE`.
    pub name: String,
    /// How many steps sent it.
    pub steps: u64,
    /// Its options.
    pub options: Vec<Feature>,
}

/// An option or a situation.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Feature {
    /// As in a finding's `situations`.
    pub name: String,
    /// The option as it is typed, or the situation in words.
    pub description: String,
    /// Whether the run got there.
    pub reached: Reached,
}

/// Whether a run got to a feature.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Reached {
    /// It was switched off, or the server does not allow it.
    Off,
    /// No step got there.
    No,
    /// Some judged step did.
    Yes,
}

impl Coverage {
    pub(super) fn of(
        tally: &Tally,
        server: &Capabilities,
        faults: EnumSet<Disruption>,
    ) -> Coverage {
        let features = |wanted: Situations, met: Situations| {
            let own = wanted
                .iter()
                .filter(|situation| situation.needs().is_none_or(|need| server.profile.has(need)));
            let feature = |situation: Situation| {
                let unmet =
                    if is_possible(situation, server, faults) { Reached::No } else { Reached::Off };
                let reached = if met.contains(situation) { Reached::Yes } else { unmet };
                Feature {
                    name: situation.name().into(),
                    description: situation.describe().into(),
                    reached,
                }
            };
            own.map(feature).collect()
        };
        // The bare family names stand for unknown subcommands.
        let commands = Command::all().filter(|command| {
            command.is_in(&server.profile)
                && command.area().is_none_or(|area| server.areas.contains(area))
                && ![Command::Xgroup, Command::Xinfo].contains(command)
        });
        let commands = commands.map(|command| {
            let (steps, met) =
                tally.by_actor.get(&Actor::Command(command)).copied().unwrap_or_default();
            CommandCoverage {
                name: command.name().into(),
                steps,
                options: features(command.options(), met),
            }
        });
        let cases = Situations::all()
            .iter()
            .filter(|situation| !situation.is_option())
            .collect::<Situations>()
            - Situation::BeyondProfile;
        Coverage {
            commands: commands.collect(),
            situations: features(cases, tally.by_actor.values().map(|own| own.1).sum()),
        }
    }

    pub(super) fn merge(&mut self, other: &Coverage) {
        let merge = |own: &mut [Feature], other: &[Feature]| {
            for feature in own {
                let same = other.iter().filter(|other| other.name == feature.name);
                feature.reached = same.map(|other| other.reached).fold(feature.reached, Ord::max);
            }
        };
        merge(&mut self.situations, &other.situations);
        for (own, other) in self.commands.iter_mut().filter_map(|own| {
            other.commands.iter().find(|other| other.name == own.name).map(|other| (own, other))
        }) {
            own.steps = own.steps.saturating_add(other.steps);
            merge(&mut own.options, &other.options);
        }
    }

    /// How many commands, options and situations no judged step got to, and how many there are.
    pub(super) fn unreached(&self) -> (usize, usize) {
        let features =
            self.commands.iter().flat_map(|command| &command.options).chain(&self.situations);
        let reached = features
            .map(|feature| feature.reached == Reached::Yes)
            .chain(self.commands.iter().map(|command| command.steps > 0));
        reached.fold((0, 0), |(unreached, all), is_reached| {
            (unreached + usize::from(!is_reached), all + 1)
        })
    }

    /// What was reached, what was not and what was off, each in a sentence.
    pub(super) fn sentences(&self) -> Vec<String> {
        let commands = self
            .commands
            .iter()
            .map(|command| {
                (command.name.clone(), if command.steps > 0 { Reached::Yes } else { Reached::No })
            })
            .collect_vec();
        let options = self.commands.iter().flat_map(|command| {
            command
                .options
                .iter()
                .map(|option| (format!("{} {}", command.name, option.description), option.reached))
        });
        let situations = self
            .situations
            .iter()
            .map(|situation| (situation.name.clone(), situation.reached))
            .collect_vec();
        let kinds =
            [("commands", commands), ("options", options.collect()), ("situations", situations)];
        let shares = kinds.iter().map(|(kind, all)| {
            format!(
                "{} of {} {kind}",
                all.iter().filter(|one| one.1 == Reached::Yes).count(),
                all.len()
            )
        });
        let listed = [("Not reached", Reached::No), ("Switched off or unavailable", Reached::Off)]
            .into_iter()
            .filter_map(|(label, state)| {
                let names = kinds
                    .iter()
                    .flat_map(|(_, all)| all)
                    .filter(|one| one.1 == state)
                    .map(|one| &one.0)
                    .join(", ");
                (!names.is_empty()).then(|| format!("{label}: {names}."))
            });
        [format!("Reached {}.", shares.format(", "))].into_iter().chain(listed).collect()
    }
}

fn is_possible(situation: Situation, server: &Capabilities, faults: EnumSet<Disruption>) -> bool {
    use Situation::*;
    let recovery = streamcheck_model::Recovery::all().find(|kind| kind.situation() == situation);
    match situation {
        _ if situation.area().is_some_and(|area| !server.areas.contains(area)) => false,
        _ if recovery.is_some() => {
            faults.contains(Disruption::Recover)
                && recovery.is_some_and(|kind| server.recoveries.contains(kind))
        }
        Block | Blocked | Behind | Woken | Released | KeptWaiting => {
            faults.contains(Disruption::Block)
        }
        TimedOut => {
            faults.contains(Disruption::Block)
                && (faults.contains(Disruption::Clock) || !server.virtual_timers)
        }
        Crashed => faults.contains(Disruption::Crash),
        CrashedBlocked | Abandoned => faults.is_superset(Disruption::Crash | Disruption::Block),
        ClockForward | ClockBack | Expired => {
            faults.contains(Disruption::Clock) && server.virtual_clock
        }
        AtThreshold => server.virtual_clock,
        NodeTrimmed => server.node_limits.is_some(),
        _ => true,
    }
}
