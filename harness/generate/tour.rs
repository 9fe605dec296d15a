//! The tour: each command and option once, in its plainest use, to learn which the server lacks.

use streamcheck_model::{Profile, Situation, Situations};

use crate::plan::{Actor, Trigger};
use crate::scenario::{Run, Scenario, Step, split};

const SETUP: [&str; 3] =
    ["XADD s 1-0 f v", "XGROUP CREATE s g 0", "XREADGROUP GROUP g a STREAMS s >"];

/// How many steps of the setup each needs, the option that it tries, and the command.
const STOPS: &[(usize, Option<Situation>, &str)] = {
    use Situation::*;
    &[
        (0, None, "XADD s 1-0 f v"),
        (1, Some(Nomkstream), "XADD s NOMKSTREAM 2-0 f v"),
        (0, Some(AutoId), "XADD s * f v"),
        (0, Some(AutoSequence), "XADD s 1-* f v"),
        (0, Some(Maxlen), "XADD s MAXLEN 1 1-0 f v"),
        (0, Some(Minid), "XADD s MINID 1-0 1-0 f v"),
        (0, Some(Approximate), "XADD s MAXLEN ~ 1 1-0 f v"),
        (0, Some(Limit), "XADD s MAXLEN ~ 1 LIMIT 1 1-0 f v"),
        (0, Some(Keepref), "XADD s KEEPREF MAXLEN 1 1-0 f v"),
        (0, Some(Delref), "XADD s DELREF MAXLEN 1 1-0 f v"),
        (0, Some(Acked), "XADD s ACKED MAXLEN 1 1-0 f v"),
        (0, Some(Idmp), "XADD s IDMP p k * f v"),
        (0, Some(Idmpauto), "XADD s IDMPAUTO p * f v"),
        (1, None, "XLEN s"),
        (1, None, "XRANGE s - +"),
        (1, Some(Count), "XRANGE s - + COUNT 1"),
        (1, Some(Exclusive), "XRANGE s (0-0 +"),
        (1, None, "XREVRANGE s + -"),
        (1, Some(Count), "XREVRANGE s + - COUNT 1"),
        (1, Some(Exclusive), "XREVRANGE s (2-0 -"),
        (1, None, "XDEL s 1-0"),
        (1, None, "XTRIM s MAXLEN 1"),
        (1, Some(Minid), "XTRIM s MINID 1-0"),
        (1, Some(Approximate), "XTRIM s MAXLEN ~ 1"),
        (1, Some(Limit), "XTRIM s MAXLEN ~ 1 LIMIT 1"),
        (1, Some(Keepref), "XTRIM s MAXLEN 1 KEEPREF"),
        (1, Some(Delref), "XTRIM s MAXLEN 1 DELREF"),
        (1, Some(Acked), "XTRIM s MAXLEN 1 ACKED"),
        (1, None, "XSETID s 2-0"),
        (1, Some(Entriesadded), "XSETID s 2-0 ENTRIESADDED 2"),
        (1, Some(Maxdeletedid), "XSETID s 2-0 MAXDELETEDID 2-0"),
        (1, None, "XREAD STREAMS s 0-0"),
        (1, Some(Count), "XREAD COUNT 1 STREAMS s 0-0"),
        (1, Some(Block), "XREAD BLOCK 1 STREAMS s 0-0"),
        (1, Some(Dollar), "XREAD STREAMS s $"),
        (1, Some(Plus), "XREAD STREAMS s +"),
        (1, None, "XGROUP CREATE s g 0"),
        (0, Some(Mkstream), "XGROUP CREATE s g 0 MKSTREAM"),
        (1, Some(Dollar), "XGROUP CREATE s g $"),
        (1, Some(Entriesread), "XGROUP CREATE s g 1-0 ENTRIESREAD 1"),
        (2, None, "XGROUP SETID s g 0"),
        (2, Some(Dollar), "XGROUP SETID s g $"),
        (2, Some(Entriesread), "XGROUP SETID s g 1-0 ENTRIESREAD 1"),
        (2, None, "XGROUP DESTROY s g"),
        (2, None, "XGROUP CREATECONSUMER s g a"),
        (3, None, "XGROUP DELCONSUMER s g a"),
        (0, None, "XGROUP HELP"),
        (2, None, "XREADGROUP GROUP g a STREAMS s >"),
        (2, Some(Count), "XREADGROUP GROUP g a COUNT 1 STREAMS s >"),
        (2, Some(Block), "XREADGROUP GROUP g a BLOCK 1 STREAMS s >"),
        (2, Some(Noack), "XREADGROUP GROUP g a NOACK STREAMS s >"),
        (3, Some(History), "XREADGROUP GROUP g a STREAMS s 0-0"),
        (2, Some(Claim), "XREADGROUP GROUP g a CLAIM 0 STREAMS s >"),
        (3, None, "XACK s g 1-0"),
        (3, None, "XPENDING s g"),
        (3, Some(Range), "XPENDING s g - + 1"),
        (3, Some(Exclusive), "XPENDING s g (0-0 + 1"),
        (3, Some(OneConsumer), "XPENDING s g - + 1 a"),
        (3, Some(Idle), "XPENDING s g IDLE 0 - + 1"),
        (3, None, "XCLAIM s g b 0 1-0"),
        (3, Some(Idle), "XCLAIM s g b 0 1-0 IDLE 1"),
        (3, Some(Time), "XCLAIM s g b 0 1-0 TIME 1000"),
        (3, Some(Retrycount), "XCLAIM s g b 0 1-0 RETRYCOUNT 1"),
        (3, Some(Force), "XCLAIM s g b 0 1-0 FORCE"),
        (3, Some(Justid), "XCLAIM s g b 0 1-0 JUSTID"),
        (3, Some(Lastid), "XCLAIM s g b 0 1-0 LASTID 1-0"),
        (3, None, "XAUTOCLAIM s g b 0 0-0"),
        (3, Some(Count), "XAUTOCLAIM s g b 0 0-0 COUNT 1"),
        (3, Some(Justid), "XAUTOCLAIM s g b 0 0-0 JUSTID"),
        (3, Some(Exclusive), "XAUTOCLAIM s g b 0 (0-0"),
        (1, None, "XINFO STREAM s"),
        (1, Some(Full), "XINFO STREAM s FULL"),
        (1, Some(Count), "XINFO STREAM s FULL COUNT 1"),
        (2, None, "XINFO GROUPS s"),
        (3, None, "XINFO CONSUMERS s g"),
        (0, None, "XINFO HELP"),
        (1, None, "XDELEX s IDS 1 1-0"),
        (3, None, "XACKDEL s g IDS 1 1-0"),
        (3, None, "XNACK s g FAIL IDS 1 1-0"),
        (1, None, "XCFGSET s IDMP-MAXSIZE 1"),
        (0, None, "XIDMPRECORD s p k 1-0"),
        (1, None, "DEL s"),
        (1, None, "EXISTS s"),
        (1, None, "TYPE s"),
        (0, None, "SET s v"),
        (1, None, "RENAME s t"),
        (1, None, "COPY s t"),
        (1, Some(Replace), "COPY s t REPLACE"),
        (0, None, "MULTI"),
    ]
};

/// A scenario whose last step tries one command or option.
pub struct Stop {
    pub feature: Trigger,
    pub scenario: Scenario,
}

pub fn tour(profile: &Profile) -> Vec<Stop> {
    let stops = STOPS.iter().filter_map(|&(setup, option, line)| {
        let runs =
            SETUP[..setup].iter().chain([&line]).map(|line| split(line, false).and_then(Run::new));
        let runs: Vec<Run> =
            runs.collect::<Result<_, _>>().expect("the tour has only modelled commands");
        let command = runs[setup].command;
        let feature =
            Trigger { actor: Actor::Command(command), situations: Situations::from_iter(option) };
        let scenario =
            Scenario { steps: runs.into_iter().map(Step::Run).collect(), ..Scenario::default() };
        let applies = command.is_in(profile)
            && option.and_then(Situation::needs).is_none_or(|need| profile.has(need));
        applies.then_some(Stop { feature, scenario })
    });
    stops.collect()
}
