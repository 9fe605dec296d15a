//! Errors for subcommands of XGROUP and XINFO that are unknown or malformed.

use super::{Call, group, info, member};
use crate::error::{NO_SUCH_KEY, Result};
use crate::syntax::Request;
use crate::{Behaviour, Bytes, Command, Error, Expected, Keyspace};

pub fn no_such(words: &[Bytes]) -> Error {
    let family = words[0].to_ascii_uppercase();
    let name = &words[1][..words[1].len().min(128)];
    Error::with("ERR unknown subcommand '{}'. Try {} HELP.", &[name, &family])
}

pub fn malformed(call: &Call) -> Error {
    let template = if call.has(Behaviour::ModernErrors) {
        "ERR unknown subcommand or wrong number of arguments for '{}'. Try {} HELP."
    } else {
        "ERR Unknown subcommand or wrong number of arguments for '{}'. Try {} HELP."
    };
    Error::with(template, &[&call.words[1], &call.words[0].to_ascii_uppercase()])
}

/// Reached only where the key is looked up before the subcommand is checked.
pub fn unknown(keys: &mut Keyspace, call: &mut Call, request: &Request) -> Result<Expected> {
    use Command::*;
    match (request.command().family() == Some(Xinfo), &call.words[2..]) {
        (true, _) if request.command() == XinfoHelp => return info::help(keys, call, request),
        (true, [key, ..]) => drop(call.stream(keys, key)?.ok_or(NO_SUCH_KEY)?),
        (false, [key, name, ..]) => {
            let stream = group::existing_stream(keys, call, key)?;
            if [XgroupSetid, XgroupCreateconsumer, XgroupDelconsumer].contains(&request.command()) {
                member::existing_group(stream, call, key, name)?;
            }
        }
        _ => {}
    }
    Err(malformed(call))
}
