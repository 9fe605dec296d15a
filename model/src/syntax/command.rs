//! The commands, and the declaration of each.

use enumset::{EnumSet, EnumSetType, enum_set};
use strum::{EnumString, IntoStaticStr};

use super::grammar::{Arity, Grammar, Scope, reads, writes};
use super::keyword::{Keyword, spells};
use super::operand::*;
use crate::{Behaviour, Bytes, Profile, Situations};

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
    Unlink,
    Exists,
    Type,
    Set,
    Rename,
    Copy,
    Multi,
    Exec,
    Discard,
    Watch,
    Unwatch,
    Expire,
    Pexpire,
    Expireat,
    Pexpireat,
    Persist,
    Ttl,
    Pttl,
    Flushdb,
    Swapdb,
    Move,
    #[strum(serialize = "CLIENT UNBLOCK")]
    ClientUnblock,
    #[strum(serialize = "CLIENT KILL")]
    ClientKill,
    Reset,
}

const XGROUP: EnumSet<Command> = enum_set!(
    Command::XgroupCreate
        | Command::XgroupSetid
        | Command::XgroupDestroy
        | Command::XgroupCreateconsumer
        | Command::XgroupDelconsumer
        | Command::XgroupHelp
);
const XINFO: EnumSet<Command> = enum_set!(
    Command::XinfoStream | Command::XinfoGroups | Command::XinfoConsumers | Command::XinfoHelp
);

/// No command's first word has more bytes.
const LONGEST_NAME: usize = 16;

impl Command {
    #[rustfmt::skip]
    pub(super) fn grammar(self) -> &'static Grammar {
        use Arity::*;
        use Behaviour::{Idempotency, Nack, PolicyDeletes};
        use Command::*;
        use Keyword::*;
        use Scope::*;
        const MODE: Operand = WORD.plainly("FAIL");
        const ASYNC: Operand = WORD.plainly("ASYNC").optional();
        const ERROR: Operand = WORD.plainly("ERROR").optional();
        const BY_ID: Operand = WORD.plainly("ID");
        const OWN_DATABASE: Operand = DATABASE.plainly("0");
        const PENDING_RANGE: [Operand; 4] = [
            START.optional(), END, COUNT.or(&[forms::RANGE]), CONSUMER.or(&[forms::ONE_CONSUMER]).optional(),
        ];
        match self {
            Xadd => &const {
                writes(Entries, AtLeast(5), &[KEY])
                    .options(&[Nomkstream, Keepref, Delref, Acked, Idmp, Idmpauto, Maxlen, Minid, Limit])
                    .tail(&[NEW_ID, FIELD, VALUE], 2)
            },
            Xlen => &const { reads(Entries, Exactly(2), &[KEY]) },
            Xrange => &const { reads(Entries, AtLeast(4), &[KEY, START, END]).options(&[Count]) },
            Xrevrange => &const { reads(Entries, AtLeast(4), &[KEY, END, START]).options(&[Count]) },
            Xdel => &const { writes(Entries, AtLeast(3), &[KEY]).list(ID) },
            Xtrim => &const {
                writes(Entries, AtLeast(4), &[KEY]).options(&[Maxlen, Minid, Limit, Keepref, Delref, Acked])
            },
            Xsetid => &const { writes(Entries, AtLeast(3), &[KEY, ID]).options(&[Entriesadded, Maxdeletedid]) },
            Xread => &const {
                reads(Entries, AtLeast(4), &[]).options(&[Count, Block, Streams]).refusing(&[Group, Noack, Claim])
            },
            XgroupCreate => &const {
                writes(Groups, AtLeast(5), &[KEY, GROUP, CURSOR]).options(&[Mkstream, Entriesread])
            },
            XgroupSetid => &const { writes(Groups, AtLeast(5), &[KEY, GROUP, CURSOR]).options(&[Entriesread]) },
            XgroupDestroy => &const { writes(Groups, Exactly(4), &[KEY, GROUP]) },
            XgroupCreateconsumer => &const { writes(Groups, Exactly(5), &[KEY, GROUP, CONSUMER]) },
            XgroupDelconsumer => &const { writes(Rows, Exactly(5), &[KEY, GROUP, CONSUMER]) },
            XgroupHelp | XinfoHelp => &const { reads(Nothing, Exactly(2), &[]) },
            Xgroup => &const { writes(Groups, AtLeast(2), &[KEY, GROUP]) },
            Xreadgroup => &const {
                writes(Rows, AtLeast(7), &[]).options(&[Group, Count, Block, Claim, Noack, GroupStreams])
            },
            Xack => &const { writes(Rows, AtLeast(4), &[KEY, GROUP]).list(ID) },
            Xpending => &const {
                reads(Rows, AtLeast(3), &[KEY, GROUP]).ordered_options(&[Idle]).tail(&PENDING_RANGE, 0)
            },
            Xclaim => &const {
                writes(Rows, AtLeast(6), &[KEY, GROUP, CLAIMER, MIN_IDLE])
                    .list(ID)
                    .options(&[Idle, Time, Retrycount, Force, Justid, Lastid])
            },
            Xautoclaim => &const {
                writes(Rows, AtLeast(6), &[KEY, GROUP, CLAIMER, MIN_IDLE, SCAN_FROM]).options(&[Count, Justid])
            },
            XinfoStream => &const { reads(Entries, AtLeast(3), &[KEY]).ordered_options(&[Full, Count]) },
            XinfoGroups => &const { reads(Groups, Exactly(3), &[KEY]) },
            XinfoConsumers => &const { reads(Rows, Exactly(4), &[KEY, GROUP]) },
            Xinfo => &const { reads(Entries, AtLeast(2), &[KEY]) },
            Xdelex => &const {
                writes(Entries, AtLeast(5), &[KEY]).options(&[Keepref, Delref, Acked, Ids]).needing(PolicyDeletes)
            },
            Xackdel => &const {
                writes(Rows, AtLeast(6), &[KEY, GROUP]).options(&[Keepref, Delref, Acked, Ids]).needing(PolicyDeletes)
            },
            Xnack => &const {
                writes(Rows, AtLeast(7), &[KEY, GROUP, MODE]).options(&[Ids, Retrycount, Force]).needing(Nack)
            },
            Xcfgset => &const {
                writes(Entries, AtLeast(2), &[KEY]).options(&[IdmpMaxsize, IdmpDuration]).needing(Idempotency)
            },
            Xidmprecord => &const {
                writes(Entries, Exactly(5), &[KEY, PRODUCER, MESSAGE, ID]).needing(Idempotency)
            },
            Del | Unlink => &const { writes(Keys, AtLeast(2), &[]).list(KEY) },
            Exists => &const { reads(Keys, AtLeast(2), &[]).list(KEY) },
            Type => &const { reads(Keys, Exactly(2), &[KEY]) },
            Set => &const { writes(Keys, AtLeast(3), &[KEY, VALUE]) },
            Rename => &const { writes(Keys, Exactly(3), &[KEY, OTHER_KEY]) },
            Copy => &const { writes(Keys, AtLeast(3), &[KEY, OTHER_KEY]).options(&[Db, Replace]) },
            Multi | Exec | Discard | Unwatch | Reset => &const { writes(Nothing, Exactly(1), &[]) },
            Watch => &const { reads(Keys, AtLeast(2), &[]).list(KEY) },
            Expire | Pexpire | Expireat | Pexpireat => &const { writes(Keys, Exactly(3), &[KEY, TIME]) },
            Persist => &const { writes(Keys, Exactly(2), &[KEY]) },
            Ttl | Pttl => &const { reads(Keys, Exactly(2), &[KEY]) },
            Flushdb => &const { writes(Keys, AtLeast(1), &[]).tail(&[ASYNC], 0) },
            Swapdb => &const { writes(Keys, Exactly(3), &[OWN_DATABASE, DATABASE]) },
            Move => &const { writes(Keys, Exactly(3), &[KEY, DATABASE]) },
            ClientUnblock => &const { writes(Nothing, AtLeast(3), &[CLIENT]).tail(&[ERROR], 0) },
            ClientKill => &const { writes(Nothing, Exactly(4), &[BY_ID, CLIENT]) },
        }
    }

    /// Every modelled command.
    pub fn all() -> impl Iterator<Item = Command> {
        EnumSet::all().iter()
    }

    /// The name in upper case, such as `XGROUP CREATE`.
    pub fn name(self) -> &'static str {
        self.into()
    }

    /// The options that the command takes in the newest profiles.
    pub fn options(self) -> Situations {
        self.grammar().features().map(|(situation, _)| situation).collect()
    }

    /// The keywords of those options, and of any that the command cannot do without.
    pub fn keywords(self) -> &'static [Keyword] {
        self.grammar().options
    }

    /// Whether servers of a profile have the command.
    pub fn is_in(self, profile: &Profile) -> bool {
        self.grammar().needs.is_none_or(|need| profile.has(need))
    }

    /// Whether the command can change what a server holds.
    pub fn writes(self) -> bool {
        self.grammar().writes
    }

    /// What the command is about.
    pub fn scope(self) -> Scope {
        self.grammar().scope
    }

    /// XGROUP or XINFO, for those and their subcommands.
    pub(crate) fn family(self) -> Option<Command> {
        match self {
            _ if (XGROUP | Command::Xgroup).contains(self) => Some(Command::Xgroup),
            _ if (XINFO | Command::Xinfo).contains(self) => Some(Command::Xinfo),
            _ => None,
        }
    }

    /// How many words its name has.
    pub(super) fn name_length(self) -> usize {
        let is_of_client = matches!(self, Command::ClientUnblock | Command::ClientKill);
        if is_of_client || self.family().is_some() { 2 } else { 1 }
    }

    /// Whether the command has its number of words.
    pub fn fits(self, words: &[Bytes]) -> bool {
        match self.grammar().arity {
            Arity::Exactly(count) => words.len() == count,
            Arity::AtLeast(count) => words.len() >= count,
        }
    }

    /// The command that the words spell, unless they ask for something outside the model.
    pub fn identify(words: &[Bytes]) -> Option<Command> {
        let given = words.first()?.as_slice();
        let mut buffer = [0; LONGEST_NAME];
        let name = buffer.get_mut(..given.len())?;
        name.iter_mut().zip(given).for_each(|(upper, byte)| *upper = byte.to_ascii_uppercase());
        if name == b"CLIENT" {
            return of_client(&words[1..]);
        }
        let command: Command = str::from_utf8(name).ok()?.parse().ok()?;
        match (command, &words[1..]) {
            _ if name.contains(&b' ') => None,
            (Command::Xgroup | Command::Xinfo, [given, ..]) => {
                let mut own = if command == Command::Xgroup { XGROUP } else { XINFO }.iter();
                own.find(|sub| spells(given, &sub.name()[name.len() + 1..])).or(Some(command))
            }
            // These options have no bearing on a stream.
            (Command::Set, [_, _, _, ..]) => None,
            (Command::Expire | Command::Pexpire, [_, _, _, ..]) => None,
            (Command::Expireat | Command::Pexpireat, [_, _, _, ..]) => None,
            _ => Some(command),
        }
    }
}

/// Of CLIENT, only the forms that name one connection by its number are modelled.
fn of_client(rest: &[Bytes]) -> Option<Command> {
    match rest {
        [what, _] | [what, _, _] if spells(what, "UNBLOCK") => Some(Command::ClientUnblock),
        [what, by, _] if spells(what, "KILL") && spells(by, "ID") => Some(Command::ClientKill),
        _ => None,
    }
}
