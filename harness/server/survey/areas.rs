//! What a server has around its streams. What it lacks is a note, and no finding.

use itertools::Itertools;
use streamcheck_model::{Area, Areas, Behaviour, Bytes, Profile, Reply, digits, word};

use super::scratch::add_entry;
use crate::Result;
use crate::scenario::script_of;
use crate::server::hold::{EVENTS_SETTING, Server};
use crate::server::replies::{is_ok, says, says_absent};

/// The areas to test. Those that reach the whole server are not even asked about unless it `is_ours`.
pub fn of(
    server: &mut Server,
    is_ours: bool,
    profile: &mut Profile,
    notes: &mut Vec<String>,
) -> Result<Areas> {
    let is_off = |area: &Area| {
        (area.reaches_server() && !is_ours)
            || (*area == Area::Events && server.capabilities.in_process)
    };
    let (off, asked): (Vec<_>, Vec<_>) = Areas::all().iter().partition(is_off);
    let mut areas = Areas::empty();
    for &area in &asked {
        let key = server.scratch_key().into();
        if (Prober { server, key }).has(area, profile)? {
            areas |= area;
        }
    }
    let listed = |areas: &[Area]| areas.iter().map(|area| area.describe()).join(", ");
    let lacking = asked.into_iter().filter(|&area| !areas.contains(area)).collect_vec();
    if !lacking.is_empty() {
        let lacking = listed(&lacking);
        notes.push(format!(
            "Streams were not tested with what the server lacks or has off: {lacking}."
        ));
    }
    if !off.is_empty() {
        let off = listed(&off);
        notes.push(format!(
            "These are tested only on a spawned server that keeps its data to itself: {off}."
        ));
    }
    Ok(areas)
}

/// Whether two servers from one command line are apart, as two proxies for one server are not.
pub fn are_apart(server: &mut Server, other: &mut Server) -> Result<bool> {
    let key = server.scratch_key();
    if add_entry(server, &key)?.is_none() {
        return Ok(false);
    }
    let length = other.probe(&[&b"XLEN"[..], &key], |_| true)?;
    Ok(length.given().is_some_and(|length| length.int() != Some(1)))
}

struct Prober<'s> {
    server: &'s mut Server,
    /// What `s` stands for.
    key: Bytes,
}

impl Prober<'_> {
    fn has(&mut self, area: Area, profile: &mut Profile) -> Result<bool> {
        let is_int = |reply: &Reply| reply.int().is_some();
        let has = match area {
            Area::Pipelines => return Ok(true),
            Area::Watch => self.knows(&["UNWATCH", "WATCH s"], is_ok)?,
            Area::Expiry => {
                let setters = ["EXPIRE s 1", "PEXPIRE s 1", "EXPIREAT s 1", "PEXPIREAT s 1"];
                self.knows(&setters, is_int)?
                    && self.knows(&["PERSIST s", "TTL s", "PTTL s"], is_int)?
            }
            Area::Scripts => self.has_scripts(profile)?,
            Area::Events => self.has_events()?,
            Area::Flush => self.knows(&["FLUSHDB"], is_ok)?,
            Area::Databases => {
                self.knows(&["SWAPDB 0 1", "FLUSHALL"], is_ok)?
                    && self.knows(&["MOVE s 1", "COPY s s DB 1"], is_int)?
            }
            Area::Unblock => self.takes_client("CLIENT UNBLOCK")?,
            Area::Kill => self.takes_client("CLIENT KILL ID")?,
            Area::Reset => self.knows(&["RESET"], |reply| reply.text().is_some())?,
            _ => false,
        };
        // The connection may be left watching, subscribed or logged out.
        if matches!(area, Area::Watch | Area::Events | Area::Reset) {
            self.server.link.drop_idle();
        }
        Ok(has)
    }

    fn words(&self, line: &str) -> Vec<Bytes> {
        line.split(' ')
            .map(|own| if own == "s" { self.key.clone() } else { own.as_bytes().into() })
            .collect()
    }

    /// The reply, unless the server lacks the command. A backend may say that in any words.
    fn ask(&mut self, words: &[Bytes], is_right: impl Fn(&Reply) -> bool) -> Result<Option<Reply>> {
        let is_backend = self.server.capabilities.in_process;
        let is_lack = |reply: &Reply| {
            says(reply, &["db index", "database"]) || (is_backend && says(reply, &[""]))
        };
        let answer = self.server.probe(words, |reply| is_right(reply) || is_lack(reply))?;
        Ok(answer.given().filter(is_right))
    }

    fn knows(&mut self, lines: &[&str], is_right: fn(&Reply) -> bool) -> Result<bool> {
        for line in lines {
            if self.ask(&self.words(line), is_right)?.is_none() {
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// A server that lets a script's read have BLOCK is held to that, whatever its profile.
    fn has_scripts(&mut self, profile: &mut Profile) -> Result<bool> {
        let calls = [("XADD s 1-0 f v", 1..2), ("XREAD BLOCK 1 STREAMS s 0", 4..5)];
        let script = script_of(&calls.map(|(line, keys)| (self.words(line), keys)));
        let Some(replies) = self.ask(&script, |reply| reply.items().len() == 2)? else {
            return Ok(false);
        };
        if !replies.items()[1].items().is_empty() {
            *profile = profile.gaining(Behaviour::ScriptsTakeBlock);
        }
        Ok(!says_absent(&replies.items()[0]))
    }

    /// They are turned on only on a server of our own. Many a server says OK to any setting.
    fn has_events(&mut self) -> Result<bool> {
        let is_ours = !self.server.capabilities.is_borrowed;
        let set = |flags| [word("CONFIG"), word("SET"), word(EVENTS_SETTING), word(flags)];
        if is_ours && !self.ask(&set("Kt"), |_| true)?.as_ref().is_some_and(is_ok) {
            return Ok(false);
        }
        let flags = self.server.setting(EVENTS_SETTING)?.unwrap_or_default();
        if is_ours {
            self.ask(&set(""), |_| true)?;
        }
        let pattern = Bytes::concat([self.server.event_channels().as_bytes(), &self.key, b"*"]);
        let subscribe = [word("PSUBSCRIBE"), pattern];
        Ok(flags.contains('K')
            && flags.contains(['t', 'A'])
            && self.ask(&subscribe, |reply| !reply.items().is_empty())?.is_some())
    }

    /// The command is given the number of a connection that is gone.
    fn takes_client(&mut self, command: &str) -> Result<bool> {
        let is_int = |reply: &Reply| reply.int().is_some();
        let Some(Reply::Int(number)) = self.ask(&self.words("CLIENT ID"), is_int)? else {
            return Ok(false);
        };
        self.server.link.drop_idle();
        Ok(self.ask(&[self.words(command), vec![digits(number)]].concat(), is_int)?.is_some())
    }
}
