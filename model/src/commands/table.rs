//! From a command to the code behind it, and the checks that come first.

use super::{Call, add, claim, delete, group, idempotency, info, keys, nack, pending, range, read};
use super::{databases, lifetime, subcommand, trim};
use crate::error::Result;
use crate::syntax::Request;
use crate::{Behaviour, Bytes, Command, Error, Expected, Keyspace, Profile, Situation};

type Handler = fn(&mut Keyspace, &mut Call, &Request) -> Result<Expected>;

impl Command {
    fn handler(self) -> Handler {
        use Command::*;
        match self {
            Xadd => add::xadd,
            Xlen => range::xlen,
            Xrange => range::xrange,
            Xrevrange => range::xrevrange,
            Xdel => delete::xdel,
            Xtrim => trim::xtrim,
            Xsetid => add::xsetid,
            Xread | Xreadgroup => read::read,
            XgroupCreate => group::create,
            XgroupSetid => group::setid,
            XgroupDestroy => group::destroy,
            XgroupCreateconsumer => group::createconsumer,
            XgroupDelconsumer => group::delconsumer,
            XgroupHelp => group::help,
            Xgroup | Xinfo => subcommand::unknown,
            Xack => pending::xack,
            Xpending => pending::xpending,
            Xclaim => claim::xclaim,
            Xautoclaim => claim::xautoclaim,
            XinfoStream => info::stream,
            XinfoGroups => info::groups,
            XinfoConsumers => info::consumers,
            XinfoHelp => info::help,
            Xdelex => delete::xdelex,
            Xackdel => delete::xackdel,
            Xnack => nack::xnack,
            Xcfgset => idempotency::xcfgset,
            Xidmprecord => idempotency::xidmprecord,
            Del | Unlink => keys::del,
            Exists => keys::exists,
            Type => keys::type_of,
            Set => keys::set,
            Rename => keys::rename,
            Copy => keys::copy,
            Expire | Pexpire | Expireat | Pexpireat => lifetime::expire,
            Persist => lifetime::persist,
            Ttl | Pttl => lifetime::ttl,
            Flushdb => databases::flushdb,
            Swapdb => databases::swapdb,
            Move => databases::move_key,
            // What these do to connections is for the server to do.
            Multi | Watch | Unwatch | Reset | ClientUnblock | ClientKill => {
                |_, _, _| Ok(Expected::OK)
            }
            Exec => |_, _, _| Err("ERR EXEC without MULTI".into()),
            Discard => |_, _, _| Err("ERR DISCARD without MULTI".into()),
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
        Command::identify(words).is_some_and(|command| {
            let lacks_option =
                || command.read(words).clauses().any(|clause| clause.is_beyond(profile));
            !command.is_in(profile) || (command == Command::Xsetid && lacks_option())
        })
    }

    pub(crate) fn run(self, keys: &mut Keyspace, call: &mut Call) -> Expected {
        let request = self.read(call.words);
        request.name().iter().for_each(|word| call.note_case(word));
        self.note_surroundings(keys, call);
        let is_malformed = self.family().is_some() && !self.fits(call.words);
        let handler = if is_malformed { subcommand::unknown } else { self.handler() };
        handler(keys, call, &request)
            .inspect_err(|error| call.trace.situations |= error.situations())
            .unwrap_or_else(Expected::Error)
    }

    /// Notes that the command's keys are watched, have a time to live, or have outlived one.
    fn note_surroundings(self, keys: &Keyspace, call: &mut Call) {
        let trace = &call.trace;
        if trace.watches.is_empty() && keys.deadlines.is_empty() && trace.expired.is_empty() {
            return;
        }
        for key in &call.words[self.key_positions(call.words)] {
            if self.writes() {
                call.touch(key, Situation::WatchedAside);
            }
            let has_expired = call.trace.expired.contains(key) && !keys.values.contains_key(key);
            call.note_if(has_expired, Situation::KeyExpired);
            let deadline = keys.deadlines.get(key);
            call.note_if(deadline.is_some(), Situation::Volatile);
            if deadline.is_some_and(|deadline| call.now.high >= deadline.low) {
                call.trace.undecidable = Some(lifetime::MAY_HAVE_EXPIRED);
            }
        }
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
