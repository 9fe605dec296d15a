//! The table of commands: names, arity, key positions, options and the code behind each.

use std::ops::Range;

use enumset::{EnumSet, EnumSetType, enum_set};
use strum::{EnumString, IntoStaticStr};

use super::args::{Args, is};
use super::{Call, add, claim, delete, group, idempotency, info, keys, nack, pending, range, read};
use super::{subcommand, trim};
use crate::error::Result;
use crate::{Behaviour, Bytes, Error, Expected, Keyspace, Profile, Situation, Situations};

/// A modelled command or subcommand. `Xgroup` and `Xinfo` stand for their unknown subcommands.
#[derive(Debug, Hash, PartialOrd, Ord, EnumSetType, EnumString, IntoStaticStr)]
#[strum(serialize_all = "UPPERCASE")]
#[allow(missing_docs)]
pub enum Command {
    Xadd,
    Xlen,
    Xrange,
    Xrevrange,
    Xdel,
    Xtrim,
    Xsetid,
    Xread,
    #[strum(serialize = "XGROUP CREATE")]
    XgroupCreate,
    #[strum(serialize = "XGROUP SETID")]
    XgroupSetid,
    #[strum(serialize = "XGROUP DESTROY")]
    XgroupDestroy,
    #[strum(serialize = "XGROUP CREATECONSUMER")]
    XgroupCreateconsumer,
    #[strum(serialize = "XGROUP DELCONSUMER")]
    XgroupDelconsumer,
    #[strum(serialize = "XGROUP HELP")]
    XgroupHelp,
    Xgroup,
    Xreadgroup,
    Xack,
    Xpending,
    Xclaim,
    Xautoclaim,
    #[strum(serialize = "XINFO STREAM")]
    XinfoStream,
    #[strum(serialize = "XINFO GROUPS")]
    XinfoGroups,
    #[strum(serialize = "XINFO CONSUMERS")]
    XinfoConsumers,
    #[strum(serialize = "XINFO HELP")]
    XinfoHelp,
    Xinfo,
    Xdelex,
    Xackdel,
    Xnack,
    Xcfgset,
    Xidmprecord,
    Del,
    Exists,
    Type,
    Set,
    Rename,
    Copy,
    Multi,
    Exec,
    Discard,
}

type Handler = fn(&mut Keyspace, &mut Call, Args) -> Result<Expected>;

/// How many words a command has, its name included.
#[derive(Clone, Copy)]
enum Arity {
    Exactly(usize),
    AtLeast(usize),
}

impl Command {
    fn spec(self) -> (Arity, Handler) {
        use Arity::*;
        use Command::*;
        match self {
            Xadd => (AtLeast(5), add::xadd),
            Xlen => (Exactly(2), range::xlen),
            Xrange => (AtLeast(4), range::xrange),
            Xrevrange => (AtLeast(4), range::xrevrange),
            Xdel => (AtLeast(3), delete::xdel),
            Xtrim => (AtLeast(4), trim::xtrim),
            Xsetid => (AtLeast(3), add::xsetid),
            Xread => (AtLeast(4), read::xread),
            XgroupCreate => (AtLeast(5), group::create),
            XgroupSetid => (AtLeast(5), group::setid),
            XgroupDestroy => (Exactly(4), group::destroy),
            XgroupCreateconsumer => (Exactly(5), group::createconsumer),
            XgroupDelconsumer => (Exactly(5), group::delconsumer),
            XgroupHelp => (Exactly(2), group::help),
            Xgroup | Xinfo => (AtLeast(2), subcommand::unknown),
            Xreadgroup => (AtLeast(7), read::xreadgroup),
            Xack => (AtLeast(4), pending::xack),
            Xpending => (AtLeast(3), pending::xpending),
            Xclaim => (AtLeast(6), claim::xclaim),
            Xautoclaim => (AtLeast(6), claim::xautoclaim),
            XinfoStream => (AtLeast(3), info::stream),
            XinfoGroups => (Exactly(3), info::groups),
            XinfoConsumers => (Exactly(4), info::consumers),
            XinfoHelp => (Exactly(2), info::help),
            Xdelex => (AtLeast(5), delete::xdelex),
            Xackdel => (AtLeast(6), delete::xackdel),
            Xnack => (AtLeast(7), nack::xnack),
            Xcfgset => (AtLeast(2), idempotency::xcfgset),
            Xidmprecord => (Exactly(5), idempotency::xidmprecord),
            Del => (AtLeast(2), keys::del),
            Exists => (AtLeast(2), keys::exists),
            Type => (Exactly(2), keys::type_of),
            Set => (AtLeast(3), keys::set),
            Rename => (Exactly(3), keys::rename),
            Copy => (AtLeast(3), keys::copy),
            // Inside a transaction, the server deals with these itself.
            Multi => (Exactly(1), |_, _, _| Ok(Expected::OK)),
            Exec => (Exactly(1), |_, _, _| Err("ERR EXEC without MULTI".into())),
            Discard => (Exactly(1), |_, _, _| Err("ERR DISCARD without MULTI".into())),
        }
    }

    /// The options that the command takes in the newest profiles.
    pub fn options(self) -> Situations {
        use Command::*;
        use Situation::*;
        const POLICIES: Situations = enum_set!(Keepref | Delref | Acked);
        let trims = Maxlen | Minid | Approximate | Limit | POLICIES;
        match self {
            Xadd => trims | Nomkstream | AutoId | AutoSequence | Idmp | Idmpauto,
            Xtrim => trims,
            Xrange | Xrevrange => Count | Exclusive,
            Xsetid => Entriesadded | Maxdeletedid,
            Xread => Count | Block | Dollar | Plus | SeveralKeys,
            Xreadgroup => Count | Block | Noack | History | SeveralKeys | Claim,
            XgroupCreate => Dollar | Mkstream | Entriesread,
            XgroupSetid => Dollar | Entriesread,
            Xpending => Range | Exclusive | OneConsumer | Idle,
            Xclaim => Idle | Time | Retrycount | Force | Justid | Lastid,
            Xautoclaim => Count | Justid | Exclusive,
            XinfoStream => Full | Count,
            Xdelex | Xackdel => POLICIES,
            Xnack => Retrycount | Force,
            Del | Exists => SeveralKeys.into(),
            Copy => Replace.into(),
            _ => Situations::empty(),
        }
    }

    /// Whether servers of a profile have the command.
    pub fn is_in(self, profile: &Profile) -> bool {
        match self {
            Command::Xdelex | Command::Xackdel => profile.has(Behaviour::Policies),
            Command::Xcfgset | Command::Xidmprecord => profile.has(Behaviour::Idempotency),
            Command::Xnack => profile.has(Behaviour::Nack),
            _ => true,
        }
    }

    /// Whether the command can change what a server holds.
    pub fn writes(self) -> bool {
        use Command::*;
        let reads = Xlen | Xrange | Xrevrange | Xread | Xpending | Exists | Type | XgroupHelp;
        !(reads | XinfoStream | XinfoGroups | XinfoConsumers | XinfoHelp | Xinfo).contains(self)
    }

    /// Which of the words are keys, however malformed the command is.
    pub fn key_positions(self, words: &[Bytes]) -> Range<usize> {
        use Command::*;
        let keys = match self {
            Xread | Xreadgroup => read::key_positions(words),
            Del | Exists => 1..words.len(),
            Rename | Copy => 1..3,
            Multi | Exec | Discard => 0..0,
            _ if self.family().is_some() => 2..3,
            _ => 1..2,
        };
        keys.start.min(words.len())..keys.end.min(words.len())
    }

    /// Every modelled command.
    pub fn all() -> impl Iterator<Item = Command> {
        EnumSet::all().iter()
    }

    /// The name in upper case, such as `XGROUP CREATE`.
    pub fn name(self) -> &'static str {
        self.into()
    }

    fn family(self) -> Option<Command> {
        [(Command::XgroupCreate, Command::Xgroup), (Command::XinfoStream, Command::Xinfo)]
            .into_iter()
            .find_map(|(first, family)| (first..=family).contains(&self).then_some(family))
    }

    /// The command that the words spell, unless they ask for something outside the model.
    pub fn identify(words: &[Bytes]) -> Option<Command> {
        let name = words.first()?.to_ascii_uppercase();
        let command: Command = str::from_utf8(&name).ok()?.parse().ok()?;
        match (command, &words[1..]) {
            _ if command.family().is_some_and(|family| family != command) => None,
            (Command::Xgroup | Command::Xinfo, [given, ..]) => {
                let spells = |sub: &Command| {
                    sub.family() == Some(command)
                        && sub.name().get(name.len() + 1..).is_some_and(|own| is(given, own))
                };
                Command::all().find(spells).or(Some(command))
            }
            // Expiry and other databases are not modelled.
            (Command::Set, [_, _, _, ..]) => None,
            (Command::Copy, [_, _, options @ ..]) if options.iter().any(|o| is(o, "DB")) => None,
            _ => Some(command),
        }
    }

    fn fits(self, words: &[Bytes]) -> bool {
        match self.spec().0 {
            Arity::Exactly(count) => words.len() == count,
            Arity::AtLeast(count) => words.len() >= count,
        }
    }

    /// The checks that come before a command is run or queued.
    pub(crate) fn admit(words: &[Bytes], profile: &Profile) -> Result<Command> {
        let known = Command::identify(words).filter(|command| command.is_in(profile));
        let command = known.ok_or_else(|| unknown_command(words, profile))?;
        let arguments_first = profile.has(Behaviour::ArgumentsFirst);
        let fits = match command {
            _ if arguments_first => command.fits(words),
            Command::Xsetid => words.len() == 3,

            _ => command.family().unwrap_or(command).fits(words),
        };
        if !fits {
            return Err(Error::arity(command.name()));
        }
        if arguments_first && command.family() == Some(command) {
            return Err(subcommand::no_such(words));
        }
        Ok(command)
    }

    /// Whether `admit` refuses the words for a command or option that only later profiles have.
    pub(crate) fn is_beyond(words: &[Bytes], profile: &Profile) -> bool {
        match (Command::identify(words), words) {
            (Some(Command::Xsetid), [_, _, _, option, _, ..]) => {
                !profile.has(Behaviour::Counters)
                    && (is(option, "ENTRIESADDED") || is(option, "MAXDELETEDID"))
            }
            (command, _) => command.is_some_and(|command| !command.is_in(profile)),
        }
    }

    pub(crate) fn run(self, keys: &mut Keyspace, call: &mut Call) -> Expected {
        let (name, args) = call.words.split_at(if self.family().is_some() { 2 } else { 1 });
        name.iter().for_each(|word| call.note_case(word));
        let args = Args(args);
        let is_malformed = self.family().is_some() && !self.fits(call.words);
        let handler = if is_malformed { subcommand::unknown } else { self.spec().1 };
        handler(keys, call, args)
            .inspect_err(|error| call.trace.situations |= error.situations())
            .unwrap_or_else(Expected::Error)
    }
}

fn unknown_command(words: &[Bytes], profile: &Profile) -> Error {
    const QUOTED_BYTES: usize = 128;
    let (template, open, close) = if profile.has(Behaviour::ModernErrors) {
        ("ERR unknown command '{}', with args beginning with: {}", "'", "' ")
    } else {
        ("ERR unknown command `{}`, with args beginning with: {}", "`", "`, ")
    };
    let mut quoted = Vec::new();
    for word in words.iter().skip(1).map(|word| crate::id::before_nul(word)) {
        if let Some(room @ 1..) = QUOTED_BYTES.checked_sub(quoted.len()) {
            quoted.extend(
                [open.as_bytes(), &word[..word.len().min(room)], close.as_bytes()].concat(),
            );
        }
    }
    Error::with(template, &[words.first().map_or(&[], |name| name), &quoted])
}
