//! A step notes the situations that are true of it, and no others.

use streamcheck_model::Situation::{self, *};
use streamcheck_model::{Bytes, ClientId, Line, Model, Moment, Profile, Setup, Situations};

const SETUP: &str = "XADD s 1-0 f v; XADD s 2-0 f v; XADD s 3-0 f v; XGROUP CREATE s g 0; \
    XREADGROUP GROUP g a COUNT 2 STREAMS s >; SET text v";

/// What the last of `lines` meets.
fn met(line: Line, lines: &str) -> Situations {
    let mut model = Model::new(Setup::new(Profile::of(line)));
    let answers = SETUP.split("; ").chain(lines.split("; ")).map(|line| {
        let words = Vec::from_iter(line.split(' ').map(|word| Bytes::from(word.as_bytes())));
        model.execute(ClientId(0), &words, Moment::at(5), None)
    });
    answers.fold(Situations::empty(), |_, answer| answer.situations)
}

#[test]
fn each_case_is_told_from_its_nearest_neighbour() {
    let table: &[(Situation, &str, &str)] = &[
        (ShortId, "XACK s g 2", "XACK s g 2-0"),
        (ShortId, "XADD s 4 f v", "XADD s 4-* f v"),
        (NonzeroSequence, "XRANGE s - 2-1", "XRANGE s - 2"),
        (SeveralIds, "XDEL s 8-0 9-0", "XDEL s 1-0"),
        (SeveralEntries, "XACK s g 1-0 2-0", "XACK s g 2-0 3-0"),
        (SeveralEntries, "XTRIM s MAXLEN 1", "XTRIM s MAXLEN 2"),
        (SeveralEntries, "XREAD STREAMS s 1-0", "XREAD STREAMS s 2-0"),
        (SeveralFields, "XADD s * f v e v", "XADD s * f v"),
        (SeveralGroups, "XGROUP CREATE s h 0; XLEN s", "XLEN s"),
        (SeveralConsumers, "XGROUP CREATECONSUMER s g b; XPENDING s g", "XPENDING s g"),
        (CutShort, "XREVRANGE s + - COUNT 2", "XREVRANGE s + - COUNT 3"),
        (CutShort, "XPENDING s g - + 1", "XPENDING s g - + 2"),
        (CutShort, "XAUTOCLAIM s g b 0 0 COUNT 1", "XAUTOCLAIM s g b 0 0 COUNT 2"),
        (CutShort, "XTRIM s MAXLEN ~ 0 LIMIT 2", "XTRIM s MAXLEN ~ 0 LIMIT 3"),
        (LowerCase, "XRANGE s - + count 1", "XADD s * count v"),
        (LowerCase, "XINFO groups s", "XINFO GROUPS s"),
        (WrongType, "XLEN text", "TYPE text"),
        (MissingEntry, "XDEL s 4-0", "XDEL s 3-0"),
        (NewStream, "XADD t * f v", "XADD s * f v"),
        (InvalidId, "XDEL s x", "XTRIM s MAXLEN x"),
        (InvalidNumber, "XTRIM s MAXLEN x", "XDEL s x"),
        (OddValue, "XADD s * f \0", "XADD s * f v"),
    ];
    for &(situation, meets, misses) in table {
        assert!(met(Line::Redis74, meets).contains(situation), "{situation:?}: {meets}");
        assert!(!met(Line::Redis74, misses).contains(situation), "{situation:?}: {misses}");
    }
}

#[test]
fn what_only_a_later_profile_has_is_beyond_the_profile() {
    let table = [
        (Line::Redis62, "XADD s 4-* f v"),
        (Line::Redis62, "XGROUP CREATE t g 0 MKSTREAM ENTRIESREAD 0"),
        (Line::Redis62, "XGROUP SETID s g 0 ENTRIESREAD 0"),
        (Line::Redis62, "XSETID s 4-0 ENTRIESADDED 4"),
        (Line::Redis72, "XREAD STREAMS s +"),
        (Line::Redis72, "MULTI; XREAD STREAMS s +; EXEC"),
        (Line::Redis74, "XDELEX s IDS 1 1-0"),
        (Line::Redis74, "MULTI; XDELEX s IDS 1 1-0"),
        (Line::Redis74, "MULTI; XDELEX s IDS 1 1-0; EXEC"),
        (Line::Redis74, "XADD s KEEPREF MAXLEN 1 * f v"),
        (Line::Redis74, "XADD s IDMP p k * f v"),
        (Line::Valkey9, "XTRIM s MAXLEN 1 ACKED"),
        (Line::Valkey9, "XREADGROUP GROUP g a CLAIM 0 STREAMS s >"),
        (Line::Redis86, "XNACK s g FAIL IDS 1 1-0"),
    ];
    for (line, lines) in table {
        assert!(met(line, lines).contains(BeyondProfile), "{lines}");
        assert!(met(Line::Redis88, lines).is_disjoint(BeyondProfile | Rejected), "{lines}");
    }
    for lines in ["XADD s * KEEPREF v", "XADD s x f v", "XSETID s 4-0 COUNT 1", "XRANGE s - +"] {
        assert!(!met(Line::Redis62, lines).contains(BeyondProfile), "{lines}");
    }
}
