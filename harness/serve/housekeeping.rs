//! The commands outside the model that clients and test suites need before they get to streams.

use streamcheck_model::{Bytes, ClientId, Command, Expected, NodeLimits, Protocol, Release, Reply};
use streamcheck_model::{Recovery, Span, digits, integer, word};

use super::Embedded;
use crate::server::Backend;

impl Embedded {
    /// The reply, if the command is housekeeping.
    pub(super) fn housekeeping(&mut self, client: ClientId, command: &[Bytes]) -> Option<Reply> {
        match Command::identify(command) {
            // A backend has no way to close a connection.
            Some(Command::ClientKill) => {
                return Some(Reply::error("ERR CLIENT KILL is not supported"));
            }
            Some(Command::Reset) if command.len() == 1 => drop(self.resp3_clients.remove(&client)),
            None if !self.model.in_transaction(client) => {
                return self.outside_the_model(client, command);
            }
            _ => {}
        }
        None
    }

    fn outside_the_model(&mut self, client: ClientId, command: &[Bytes]) -> Option<Reply> {
        let upper = Vec::from_iter(command.iter().map(|word| word.to_ascii_uppercase()));
        let ok = Reply::status("OK");
        Some(match upper.iter().map(|word| &word[..]).collect::<Vec<&[u8]>>()[..] {
            [b"PING"] => Reply::status("PONG"),
            [b"PING" | b"ECHO", _] => Reply::Bulk(command[1].clone()),
            [b"HELLO"] => self.hello(client, self.protocol(client)),
            [b"HELLO", b"2", ..] => self.hello(client, Protocol::Resp2),
            [b"HELLO", b"3", ..] => self.hello(client, Protocol::Resp3),
            [b"HELLO", ..] => Reply::error("NOPROTO unsupported protocol version"),
            [b"INFO", ..] => Reply::bulk(self.info()),
            [b"TIME"] => {
                let ms = self.now_ms();
                Reply::Array([ms / 1000, ms % 1000 * 1000].map(digits).map(Reply::Bulk).into())
            }
            [b"SELECT", b"0"]
            | [b"CLIENT", b"SETNAME" | b"SETINFO", ..]
            | [b"FUNCTION", b"FLUSH"] => ok,
            [b"SELECT", _] => Reply::error("ERR DB index is out of range"),
            [b"CLIENT", b"ID"] => Reply::Int(client.0 as i64),
            [b"DBSIZE"] => Reply::Int(self.keys().len() as i64),
            [b"SCAN", _] | [b"SCAN", _, b"COUNT", _] => {
                let keys = self.keys().into_iter().map(Reply::Bulk);
                Reply::Array(vec![Reply::bulk("0"), Reply::Array(keys.collect())])
            }
            [b"FLUSHALL", ..] => {
                for line in ["FLUSHDB", "SWAPDB 0 1", "FLUSHDB"] {
                    self.execute(client, &Vec::from_iter(line.split(' ').map(word)));
                }
                ok
            }
            [b"BGREWRITEAOF"] | [b"DEBUG", b"LOADAOF"] if !self.model.setup().keeps_log => {
                Reply::error("ERR this is not available while appendonly is off")
            }
            [b"BGREWRITEAOF"] => {
                match self.rewrites_as_snapshot {
                    true => self.model.keep_log(true),
                    false => self.model.rewrite_log(Span::exact(self.now_ms())),
                }
                ok
            }
            [b"DEBUG", b"LOADAOF"] if self.model.blocked().next().is_some() => {
                Reply::error("ERR this is not available while a client is blocked")
            }
            [b"DEBUG", b"LOADAOF"] => {
                self.model.recover(Recovery::Aof, Span::exact(self.now_ms()));
                ok
            }
            [b"CONFIG", b"GET", pattern] => self.settings(pattern).to_reply(self.protocol(client)),
            [b"CONFIG", b"SET", name, value] => match self.configure(name, value) {
                Some(()) => ok,
                None => Reply::error("ERR that setting or value is not supported"),
            },
            _ => return None,
        })
    }

    fn keys(&self) -> Vec<Bytes> {
        self.model.keyspace().iter().map(|(key, _)| key.clone()).collect()
    }

    /// The product and version whose behaviour the server has.
    fn claim(&self) -> (&'static str, String) {
        match self.model.setup().profile.line().reference() {
            Release::Redis(major, minor, patch) => ("redis", format!("{major}.{minor}.{patch}")),
            Release::Valkey(major, minor, patch) => ("valkey", format!("{major}.{minor}.{patch}")),
        }
    }

    fn hello(&mut self, client: ClientId, protocol: Protocol) -> Reply {
        match protocol {
            Protocol::Resp2 => self.resp3_clients.remove(&client),
            Protocol::Resp3 => self.resp3_clients.insert(client),
        };
        let (product, version) = self.claim();
        let fields = vec![
            ("server", Expected::Bulk(word(product))),
            ("version", Expected::Bulk(version.as_bytes().into())),
            ("proto", Expected::Int(protocol as i64)),
            ("id", Expected::Int(client.0 as i64)),
            ("mode", Expected::Bulk(word("standalone"))),
            ("role", Expected::Bulk(word("master"))),
            ("modules", Expected::List(Vec::new())),
        ];
        Expected::Record(fields).to_reply(protocol)
    }

    fn info(&self) -> String {
        let ((product, version), own) = (self.claim(), env!("CARGO_PKG_VERSION"));
        let blocked = self.model.blocked().count();
        format!(
            "# Server\r\n{product}_version:{version}\r\nstreamcheck_version:{own}\r\n\r\n\
             # Clients\r\nblocked_clients:{blocked}\r\n"
        )
    }

    fn node_limits(&self) -> NodeLimits {
        self.model.setup().node_limits.unwrap_or_default()
    }

    fn settings(&self, pattern: &[u8]) -> Expected {
        let (limits, pattern) = (self.node_limits(), pattern.to_ascii_lowercase());
        let matches = |name: &[u8]| {
            pattern.strip_suffix(b"*").map_or(pattern == name, |start| name.starts_with(start))
        };
        let flag = |is_on| word(if is_on { "yes" } else { "no" });
        let of_log = [
            ("appendonly", flag(self.model.setup().keeps_log)),
            ("aof-use-rdb-preamble", flag(self.rewrites_as_snapshot)),
            ("appendfsync", word("always")),
        ];
        let all =
            limits.settings().map(|(name, value)| (name, digits(value))).into_iter().chain(of_log);
        let found = all.filter(|(name, _)| matches(name.as_bytes()));
        Expected::Record(found.map(|(name, value)| (name, Expected::Bulk(value))).collect())
    }

    fn configure(&mut self, name: &[u8], value: &[u8]) -> Option<()> {
        let (limits, size) = (self.node_limits(), || integer(value)?.try_into().ok());
        match (name, value) {
            (b"STREAM-NODE-MAX-ENTRIES", _) => {
                _ = self.set_node_limits(NodeLimits { entries: size()?, ..limits })
            }
            (b"STREAM-NODE-MAX-BYTES", _) => {
                _ = self.set_node_limits(NodeLimits { bytes: size()?, ..limits })
            }
            (b"APPENDONLY", b"YES") if self.model.setup().keeps_log => {}
            (b"APPENDONLY", b"YES" | b"NO") => self.model.keep_log(value == b"YES"),
            (b"AOF-USE-RDB-PREAMBLE", b"YES" | b"NO") => {
                self.rewrites_as_snapshot = value == b"YES"
            }
            (b"APPENDFSYNC", b"ALWAYS") => {}
            _ => return None,
        }
        Some(())
    }
}
