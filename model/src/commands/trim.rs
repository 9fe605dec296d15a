//! Trimming, by XTRIM or as part of XADD.

use super::Call;
use super::delete::Policy;
use crate::error::{Result, SYNTAX, require};
use crate::state::Node;
use crate::syntax::{Clause, Keyword, Request, forms};
use crate::{Bug, Bytes, Expected, Id, Keyspace, Situation, Stream, digits, word};

#[derive(Clone, Copy)]
enum Threshold {
    MaxLen(usize),
    MinId(Id),
}

/// The trimming options that have been read so far.
#[derive(Default)]
pub struct TrimOptions {
    threshold: Option<Threshold>,
    approximate: bool,
    limit: Option<usize>,
    policy: Option<Policy>,
}

pub struct Trim {
    threshold: Threshold,
    approximate: bool,
    limit: usize,
    policy: Policy,
    follows_add: bool,
}

pub fn xtrim(keys: &mut Keyspace, call: &mut Call, request: &Request) -> Result<Expected> {
    let [key] = request.head()?;
    let mut options = TrimOptions::default();
    for clause in request.clauses() {
        let keyword = call.option(&clause);
        require(options.read(call, keyword, &clause)?, SYNTAX)?;
    }
    let trim = options.finish(call, false)?;
    let (Some(trim), Some(stream)) = (trim, call.stream(keys, key)?) else {
        return Ok(Expected::Int(0));
    };
    let observed = call.observed.map(|observed| observed.reply.int().unwrap_or(0));
    Ok(Expected::count(trim.apply(key, stream, call, observed)))
}

impl TrimOptions {
    /// Reads an option, and tells whether it is one of trimming.
    pub fn read(
        &mut self,
        call: &mut Call,
        keyword: Option<Keyword>,
        clause: &Clause,
    ) -> Result<bool> {
        let value = clause.value();
        match keyword {
            Some(by @ (Keyword::Maxlen | Keyword::Minid)) => {
                require(
                    self.threshold.is_none(),
                    "ERR syntax error, MAXLEN and MINID options at the same time are not compatible",
                )?;
                self.approximate =
                    matches!(clause.values, [sign, _] if call.is_form(sign, &forms::APPROXIMATE));
                self.threshold = Some(if by == Keyword::Maxlen {
                    Threshold::MaxLen(size(call, value, "ERR The MAXLEN argument must be >= 0.")?)
                } else {
                    Threshold::MinId(call.id(value)?)
                });
            }
            Some(Keyword::Limit) => {
                self.limit = Some(size(call, value, "ERR The LIMIT argument must be >= 0.")?)
            }
            _ => return Ok(Policy::read(&mut self.policy, keyword)),
        }
        Ok(true)
    }

    pub fn finish(self, call: &Call, follows_add: bool) -> Result<Option<Trim>> {
        require(
            self.threshold.is_some() || self.limit.unwrap_or(0) == 0,
            "ERR syntax error, LIMIT cannot be used without specifying a trimming strategy",
        )?;
        require(
            self.threshold.is_some() || follows_add,
            "ERR syntax error, XTRIM must be called with a trimming strategy",
        )?;
        require(
            self.approximate || self.limit.is_none(),
            "ERR syntax error, LIMIT cannot be used without the special ~ option",
        )?;
        let limit = match (self.limit, call.setup.node_limits) {
            (Some(limit @ 1..), _) => limit,
            (None, Some(nodes)) if self.approximate => match nodes.entries {
                0 => 10_000,
                entries => entries.min(10_000) * 100,
            },
            _ => usize::MAX,
        };
        let (approximate, policy) = (self.approximate, self.policy.unwrap_or_default());
        Ok(self.threshold.map(|threshold| Trim {
            threshold,
            approximate,
            limit,
            policy,
            follows_add,
        }))
    }
}

fn size(call: &mut Call, text: &[u8], if_negative: &'static str) -> Result<usize> {
    Ok(call.integer(text)?.try_into().map_err(|_| if_negative)?)
}

/// What a trim takes: entries, and the nodes that go if nothing is left in them.
#[derive(Default)]
struct Cut {
    ids: Vec<Id>,
    nodes: Vec<u64>,
}

impl Trim {
    /// Trims, and tells how many entries went. `observed` is how many the server removed.
    pub fn apply(
        &self,
        key: &Bytes,
        stream: &mut Stream,
        call: &mut Call,
        observed: Option<i64>,
    ) -> usize {
        let mut cut = match call.setup.node_limits {
            Some(_) => self.cut_by_node(stream, call),
            None => self.cut_as_observed(stream, call, observed),
        };
        let goes_by_entry = self.approximate && self.policy != Policy::KeepReferences;
        if goes_by_entry && !cut.ids.is_empty() && call.imitates(Bug::ApproximatePolicyTrimsNothing)
        {
            cut = Cut::default();
        }
        call.note_size(cut.ids.len());
        for &id in &cut.ids {
            call.note_if(stream.is_pending(id), Situation::RemovedPending);
            let leaves_gap = id != stream.entries.first_id();
            if let Some(node) = stream.entries.remove(id)
                && leaves_gap
            {
                stream.entries.nodes.leave_tombstone(node, id);
            }
        }
        for &node in &cut.nodes {
            stream.entries.nodes.drop_if_empty(node);
        }
        call.risks(self.may_leave_empty_node(stream, call), Bug::EmptyNodeRdbUnloadable);
        if call.note_if(!cut.ids.is_empty(), Situation::Trimmed) {
            call.signal_removal(key, "xtrim");
            let emptied = call.note_if(stream.entries.is_empty(), Situation::Emptied);
            call.note_if(!emptied && !cut.nodes.is_empty(), Situation::NodeTrimmed);
            if self.policy == Policy::DropReferences {
                drop_references(stream, call, &cut.ids);
            }
        }
        // XADD is logged with its trim, even if that removed nothing here.
        if !cut.ids.is_empty() || self.follows_add {
            self.log(key, stream, call, cut.ids.last().copied());
        }
        cut.ids.len()
    }

    fn wants(&self, id: Id, remaining: usize) -> bool {
        match self.threshold {
            Threshold::MaxLen(length) => remaining > length,
            Threshold::MinId(lowest) => id < lowest,
        }
    }

    /// Takes entries from the front of `ids` until the threshold is met.
    fn take(&self, stream: &Stream, call: &mut Call, ids: impl Iterator<Item = Id>, cut: &mut Cut) {
        for id in ids {
            if !self.wants(id, stream.length() - cut.ids.len()) {
                break;
            }
            let kept = self.policy == Policy::OnlyAcked && stream.is_referenced(id);
            if !call.note_if(kept, Situation::Referenced) {
                cut.ids.push(id);
            }
        }
    }

    /// A trim goes node by node, and ends with the first that lies only partly below the threshold.
    fn cut_by_node(&self, stream: &Stream, call: &mut Call) -> Cut {
        let mut cut = Cut::default();
        let mut placed = stream.entries.placed();
        for (number, node) in stream.entries.nodes.iter() {
            let remaining = stream.length() - cut.ids.len();
            let whole = match self.threshold {
                Threshold::MaxLen(length) if remaining <= length => break,
                Threshold::MaxLen(length) => remaining - node.live >= length,
                Threshold::MinId(lowest) => node.last_id() < lowest,
            };
            let spared = !whole && self.approximate && self.policy == Policy::KeepReferences;
            if spared || call.note_if(cut.ids.len() + node.live > self.limit, Situation::CutShort) {
                break;
            }
            let ids = placed.by_ref().take(node.live).map(|(id, _)| id);
            let threshold = if whole { self.threshold } else { self.threshold_within(node, call) };
            Trim { threshold, ..*self }.take(stream, call, ids, &mut cut);
            if !whole {
                break;
            }
            cut.nodes.push(number);
        }
        cut
    }

    fn threshold_within(&self, node: &Node, call: &mut Call) -> Threshold {
        let Threshold::MinId(lowest) = self.threshold else { return self.threshold };
        let seeming = node.first_seeming_to_reach(lowest);
        if seeming == node.first_reaching(lowest) || !call.imitates(Bug::MinidTruncatesIds) {
            return self.threshold;
        }
        seeming.map_or(Threshold::MaxLen(0), Threshold::MinId)
    }

    /// With unknown nodes, a trim that depends on them may stop anywhere short of the threshold.
    fn cut_as_observed(&self, stream: &Stream, call: &mut Call, observed: Option<i64>) -> Cut {
        let mut cut = Cut::default();
        let is_free = self.approximate || self.policy == Policy::OnlyAcked;
        self.take(stream, call, stream.entries().map(|(id, _)| id), &mut cut);
        call.note_if(cut.ids.len() > self.limit, Situation::CutShort);
        cut.ids.truncate(self.limit);
        match observed {
            Some(removed) if is_free => cut.ids.truncate(removed.max(0) as usize),
            None if is_free && !cut.ids.is_empty() && call.observed.is_some() => {
                call.trace.undecidable = Some("the server does not show how much XADD trimmed");
            }
            _ => {}
        }
        cut
    }

    fn may_leave_empty_node(&self, stream: &Stream, call: &Call) -> bool {
        let Some((_, head)) = stream.entries.nodes.iter().next() else { return false };
        match (call.setup.node_limits, self.threshold) {
            (Some(_), _) if self.policy == Policy::OnlyAcked => {
                stream.entries.nodes.iter().any(|(_, node)| node.live == 0)
            }
            (Some(_), _) => head.live == 0,
            (None, Threshold::MinId(lowest)) => head.top_tombstone >= lowest.max(Id::new(0, 1)),
            (None, Threshold::MaxLen(_)) => false,
        }
    }

    /// An approximate trim is logged as the exact trim that it came to.
    fn log(&self, key: &Bytes, stream: &Stream, call: &mut Call, highest_removed: Option<Id>) {
        let mut log = |by: &'static str, threshold: Bytes, omitted_by: Option<Bug>| {
            let words = [word("XTRIM"), key.clone(), word(by), threshold];
            call.log(call.now, omitted_by, || {
                words.into_iter().chain(self.policy.word()).collect()
            });
        };
        match (self.threshold, self.approximate) {
            (Threshold::MaxLen(length), false) => log("MAXLEN", digits(length), None),
            (Threshold::MaxLen(_), true) => log("MAXLEN", digits(stream.length()), None),
            (Threshold::MinId(lowest), false) => log("MINID", lowest.to_bytes(), None),
            (Threshold::MinId(_), true) => {
                let head =
                    stream.entries.nodes.iter().next().map_or(Id::MAX, |(_, node)| node.first_id());
                log("MINID", head.to_bytes(), None);
                if let Some(lowest) =
                    highest_removed.and_then(Id::next).filter(|&lowest| lowest > head)
                {
                    let bug = (self.policy != Policy::KeepReferences)
                        .then_some(Bug::ApproximateMinidNotReplicated);
                    log("MINID", lowest.to_bytes(), bug);
                }
            }
        }
    }
}

/// Drops every pending row in the trimmed range.
fn drop_references(stream: &mut Stream, call: &mut Call, removed: &[Id]) {
    let Some(&highest) = removed.last() else { return };
    for group in stream.groups.values_mut() {
        let rows: Vec<Id> = group.pending().range(..=highest).map(|(id, _)| *id).collect();
        for id in rows {
            if removed.binary_search(&id).is_ok() || !call.imitates(Bug::TrimDelrefSkipsDeleted) {
                group.remove(id);
            }
        }
    }
}
