//! What holds of the model after any commands, in every profile.

use std::collections::BTreeSet;
use std::hash::{BuildHasher, RandomState};

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;
use streamcheck_model::{
    Bytes, ClientId, Expected, Id, Line, Model, Moment, NodeLimits, Profile, Protocol, Recovery,
    Reply, Setup, Span,
};

const COMMANDS: &str = "XADD s [1-9]-[01] f v|XADD s (MAXLEN|MINID) (~ )?[0-4] [1-9]-0 f v|XADD s \\* f v|XDEL s [1-6]\
    |XTRIM s (MAXLEN|MINID) (~ )?[0-5]( DELREF| ACKED)?|XGROUP (CREATE|SETID) s [gh] [0-4$]|XGROUP CREATE s g 0 MKSTREAM\
    |XREADGROUP GROUP [gh] [ab] (COUNT [12] )?(NOACK )?STREAMS s >|XREADGROUP GROUP g [ab] (CLAIM 0 )?STREAMS s >\
    |XACK s [gh] [1-6]|XCLAIM s g [ab] 0 [1-6]( FORCE| JUSTID| LASTID [1-6])?|XAUTOCLAIM s g [ab] 0 0 COUNT [12]\
    |XGROUP DELCONSUMER s g [ab]|XNACK s g FAIL IDS 1 [1-6]|XACKDEL s g( DELREF)? IDS 1 [1-6]|XSETID s [1-9]|COPY s t";

fn lines() -> impl Strategy<Value = Vec<String>> {
    vec(proptest::string::string_regex(COMMANDS).unwrap(), 0..60)
}

fn model() -> impl Strategy<Value = Model> {
    (select(Vec::from_iter(Line::all())), 1usize..5).prop_map(|(line, entries)| {
        Model::new(Setup {
            node_limits: Some(NodeLimits { entries, bytes: 0 }),
            keeps_log: true,
            ..Setup::new(Profile::of(line))
        })
    })
}

fn run(model: &mut Model, line: &str) -> Reply {
    let words = Vec::from_iter(line.split(' ').map(|word| Bytes::from(word.as_bytes())));
    model.execute(ClientId(0), &words, Moment::at(5), None).reply.unwrap().to_reply(Protocol::Resp2)
}

/// The entries that the group g has pending or has yet to read.
fn owed(model: &Model) -> BTreeSet<Id> {
    let Some((stream, group)) = model
        .keyspace()
        .get(b"s")
        .and_then(|stream| Some((stream, stream.groups().get(&b"g"[..])?)))
    else {
        return BTreeSet::new();
    };
    stream
        .entries()
        .map(|(id, _)| id)
        .filter(|id| *id > group.cursor || group.pending().contains_key(id))
        .collect()
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 1000, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn ids_read_back_and_have_neighbours(ms in prop_oneof![0..2u64, u64::MAX - 1.., any::<u64>()], seq in prop_oneof![0..2u64, u64::MAX - 1..]) {
        let id = Id::new(ms, seq);
        prop_assert_eq!(Id::parse(&id.to_bytes()), Some(id));
        prop_assert!(id.next().map_or(id == Id::MAX, |next| next > id && next.previous() == Some(id)));
    }

    #[test]
    fn every_owned_row_is_in_its_owners_list_and_no_other(mut model in model(), lines in lines()) {
        lines.iter().for_each(|line| drop(run(&mut model, line)));
        for group in model.keyspace().get(b"s").into_iter().flat_map(|stream| stream.groups().values()) {
            let by_row = BTreeSet::from_iter(group.pending().iter().filter_map(|(id, row)| Some((row.owner.as_ref()?, id))));
            let by_consumer = group.consumers().iter().flat_map(|(name, consumer)| consumer.pending.iter().map(move |id| (name, id)));
            prop_assert_eq!(by_row, by_consumer.collect());
        }
    }

    #[test]
    fn no_entry_is_lost_to_a_group_or_handed_out_twice_without_a_step_that_explains_it(mut model in model(), lines in lines()) {
        let mut handed_out = BTreeSet::new();
        for line in &lines {
            let (before, reply) = (owed(&model), run(&mut model, line));
            let explains_loss = ["ACK", "DEL", "MAXLEN", "MINID", "SETID", "LASTID"].iter().any(|word| line.contains(word));
            prop_assert!(explains_loss || owed(&model).is_superset(&before), "{}", line);
            if line.starts_with("XGROUP SETID") {
                handed_out.clear();
            } else if line.starts_with("XREADGROUP GROUP g") && !line.contains("CLAIM") {
                for entry in reply.items().iter().flat_map(|key| key.items()[1].items()) {
                    prop_assert!(handed_out.insert(entry.items()[0].text().cloned()), "{}", line);
                }
            }
        }
    }

    #[test]
    fn a_clone_is_equal_and_then_goes_its_own_way(mut model in model(), before in lines(), after in lines()) {
        let mut twin = model.clone();
        before.iter().for_each(|line| drop((run(&mut model, line), run(&mut twin, line))));
        let mut clone = model.clone();
        after.iter().for_each(|line| drop(run(&mut clone, line)));
        run(&mut clone, "XADD u * f v");
        let hasher = RandomState::new();
        prop_assert!(model == twin && hasher.hash_one(&model) == hasher.hash_one(&twin));
        prop_assert!(model != clone);
    }

    #[test]
    fn every_recovery_keeps_entries_cursors_and_rows(mut model in model(), lines in lines(), recovery in select(Vec::from_iter(Recovery::all()))) {
        lines.iter().for_each(|line| drop(run(&mut model, line)));
        let state = |model: &mut Model| ["XRANGE s - +", "XINFO GROUPS s", "XPENDING s g - + 99", "XPENDING s h - + 99", "XLEN t"].map(|line| run(model, line));
        let before = state(&mut model);
        model.recover(recovery, Span::exact(5));
        prop_assert_eq!(state(&mut model), before);
    }

    #[test]
    fn any_words_get_an_answer_and_an_error_changes_nothing(mut model in model(), lines in lines(), cut in 0usize..8, junk in select(&["", "-1", "x", "$", "(", "9223372036854775807", "COUNT"][..])) {
        for line in &lines {
            let mut words = Vec::from_iter(line.split(' ').map(|word| Bytes::from(word.as_bytes())));
            let at = cut.min(words.len() - 1);
            words[at] = junk.as_bytes().into();
            let before = run(&mut model, "XINFO STREAM s FULL COUNT 0");
            if let Some(Expected::Error(_)) = model.execute(ClientId(0), &words, Moment::at(5), None).reply {
                prop_assert_eq!(run(&mut model, "XINFO STREAM s FULL COUNT 0"), before);
            }
            run(&mut model, line);
        }
    }
}
