//! IDs that a server chose. A replay gets other ones, so later commands must follow them.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::sync::Arc;

use streamcheck_model::{Bytes, Command, Id, word};

use super::entry::Entry;
use crate::scenario::{Name, Piece, Run, Step, Word};

/// How much earlier than its line in MONITOR a command may have read the clock.
const MOST_LAG_MS: u64 = 50;
const DAY_MS: u64 = 86_400_000;

/// A word of a command that may be an ID.
struct Mention<'r> {
    position: usize,
    key: &'r Bytes,
    id: Id,
    /// It has both parts, and so can be the ID of one entry.
    is_whole: bool,
    is_exclusive: bool,
}

fn mentions(run: &Run) -> impl Iterator<Item = Mention<'_>> {
    let keys = run.key_range();
    let end = match run.command {
        Command::Set => 0,
        _ => run.new_id_position().map_or(run.words.len(), |at| at + 1),
    };
    (keys.end..end).filter_map(move |position| {
        // The IDs of a read follow its keys, in the same order.
        let key = keys.clone().nth(position - keys.end).unwrap_or(keys.start);
        let text = run.words[position].text()?;
        let spelling = text.strip_prefix(b"(").unwrap_or(text);
        let id = Id::parse(spelling.strip_suffix(b"-*").unwrap_or(spelling))?;
        let (is_whole, is_exclusive) = (id.to_bytes() == spelling, spelling.len() < text.len());
        Some(Mention { position, key: run.words[key].text()?, id, is_whole, is_exclusive })
    })
}

/// MONITOR shows no replies, but an ID is the time of its XADD, and the IDs that later commands
/// name settle on which side of a millisecond that fell.
pub fn infer(entries: &mut [Entry]) {
    let mut named = BTreeSet::new();
    for run in entries.iter().filter_map(|entry| entry.step.run()) {
        let is_plausible = |it: &Mention| it.is_whole && it.id.seq < entries.len() as u64;
        named.extend(mentions(run).filter(is_plausible).map(|it| (it.key.clone(), it.id)));
    }
    let mut last_ids = BTreeMap::<Bytes, Id>::new();
    for entry in entries {
        let (Some(run), Some(now)) = (entry.step.run(), entry.time_ms) else { continue };
        let (true, Some(key)) = (run.has_auto_id(), run.keys().next()) else { continue };
        let (now, last) = (now.unsigned_abs(), last_ids.entry(key.clone()).or_default());
        let least = last.next().unwrap_or(Id::MAX);
        let from = least.max(Id::new(now.saturating_sub(MOST_LAG_MS), 0));
        let awaited = named.range((key.clone(), from)..).next().filter(|(its, _)| its == key);
        let ms = awaited.map_or(now, |(_, id)| id.ms.min(now));
        *last = least.max(Id::new(ms, 0));
        entry.id = Some(*last);
    }
}

/// An XADD whose `*` became a known ID.
struct Addition {
    index: usize,
    /// Its reply is the ID, and not QUEUED.
    can_be_named: bool,
}

type Additions = BTreeMap<Bytes, BTreeMap<Id, Addition>>;

/// Makes each later use of a chosen ID a `${name}`. Where names cannot keep a stream's IDs in their
/// order, each `*` of that stream becomes the ID that it stood for.
pub fn follow(entries: &mut [Entry]) {
    let mut additions = additions(entries);
    if additions.is_empty() {
        return;
    }
    for key in beyond_names(entries, &additions) {
        for (id, Addition { index, .. }) in additions.remove(&key).into_iter().flatten() {
            if let Some(at) = entries[index].step.run().and_then(Run::new_id_position) {
                reword(&mut entries[index], [(at, id.to_bytes().into())]);
            }
        }
    }
    // An ID may be carried over to another stream, or its stream may be renamed.
    let anywhere = BTreeMap::from_iter(additions.values().flatten());
    for index in 0..entries.len() {
        let Some(run) = entries[index].step.run().cloned() else { continue };
        let mut changes = Vec::new();
        for Mention { position, key, id, is_exclusive, .. } in
            mentions(&run).filter(|it| it.is_whole)
        {
            let source = additions.get(key).map_or(anywhere.get(&id).copied(), |own| own.get(&id));
            let Some(source) = source.filter(|it| it.index < index && it.can_be_named) else {
                continue;
            };
            let Entry { line, step: Step::Run(addition), .. } = &mut entries[source.index] else {
                continue;
            };
            let name = addition.bind.get_or_insert_with(|| Name::from(format!("id{line}")));
            let pieces = is_exclusive.then(|| Piece::Text(word("("))).into_iter();
            let pieces = pieces.chain([Piece::Variable(name.clone())]);
            changes.push((position, Word::Template(pieces.collect())));
        }
        reword(&mut entries[index], changes);
    }
}

fn additions(entries: &[Entry]) -> Additions {
    let (mut additions, mut in_transaction) = (Additions::new(), HashSet::new());
    for (index, Entry { step, id, .. }) in entries.iter().enumerate() {
        match (step.run().map(|run| run.command), step.client()) {
            (Some(Command::Multi), Some(client)) => drop(in_transaction.insert(client)),
            (Some(Command::Exec | Command::Discard) | None, Some(client)) => {
                in_transaction.remove(client);
            }
            _ => {}
        }
        if let (Some(run), Some(id)) = (step.run(), id)
            && let Some(key) = run.keys().next()
        {
            let can_be_named = !run.unread && !in_transaction.contains(&run.client);
            // A retry that is recognized gives the ID again.
            let own = additions.entry(key.clone()).or_default();
            own.entry(*id).or_insert(Addition { index, can_be_named });
        }
    }
    additions
}

/// The streams in which a command names an ID from a transaction, or one near those that were
/// chosen, such as a time for MINID.
fn beyond_names(entries: &[Entry], additions: &Additions) -> BTreeSet<Bytes> {
    let runs = || entries.iter().filter_map(|entry| entry.step.run());
    let is_beyond = |mention: &Mention| {
        let own = additions.get(mention.key)?;
        let (first, last) = (own.first_key_value()?.0, own.last_key_value()?.0);
        Some(match own.get(&mention.id) {
            Some(addition) if mention.is_whole => !addition.can_be_named,
            _ => (first.ms..=last.ms.saturating_add(DAY_MS)).contains(&mention.id.ms),
        })
    };
    let beyond = runs().flat_map(mentions).filter(|mention| is_beyond(mention) == Some(true));
    let mut keys = BTreeSet::from_iter(beyond.map(|mention| mention.key.clone()));
    // An idempotent XADD takes no other ID than `*`.
    for run in runs() {
        let options = &run.words[..run.new_id_position().unwrap_or(0)];
        if options.iter().any(|word| word.is("IDMP") || word.is("IDMPAUTO")) {
            run.keys().for_each(|key| _ = keys.remove(key));
        }
    }
    keys
}

fn reword(entry: &mut Entry, changes: impl IntoIterator<Item = (usize, Word)>) {
    if let Step::Run(run) = &mut entry.step {
        for (position, word) in changes {
            Arc::make_mut(&mut run.words)[position] = word;
        }
    }
}
