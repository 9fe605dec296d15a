//! The guard for a server that someone else runs: it must be shown to hold no one else's keys,
//! because a generated sequence may crash it or spoil its snapshot.

use std::collections::BTreeSet;

use streamcheck_model::{Bytes, Protocol, Reply, integer, word};

use super::Server;
use super::hold::KEY_PREFIX;
use super::identity::Info;
use crate::net::Connection;
use crate::text::show;
use crate::{Error, Result};

/// Some servers accept any database number and keep only one database.
const MOST_DATABASES: i64 = 256;
const MOST_SCANS: usize = 100_000;

pub fn require(server: &mut Server) -> Result<()> {
    // The connection changes its database, so it is not handed back.
    let mut connection = server.connection(Protocol::Resp2)?;
    check(&mut connection).map_err(|reason| {
        Error::Inconclusive(format!(
            "refusing to test {}: {reason}. Generated commands can crash a server or spoil its \
             snapshot. Use an empty server or --spawn, or accept the risk with --allow-shared",
            server.host.place()
        ))
    })
}

type Checked<T> = std::result::Result<T, String>;

fn check(connection: &mut Connection) -> Checked<()> {
    // SCAN is the evidence, since some servers count no keys in INFO and DBSIZE when they have some.
    scan(connection, "its database")?;
    let listed = Info::of(&ask(connection, &["INFO", "keyspace"])?);
    let listed = listed.keys().filter_map(|key| key.strip_prefix("db")?.parse().ok());
    let configured = ask(connection, &["CONFIG", "GET", "databases"])?;
    let count = configured.field("databases").and_then(|count| integer(count.text()?));
    let numbers = (0..count.unwrap_or(MOST_DATABASES).min(MOST_DATABASES)).chain(listed);
    for number in BTreeSet::from_iter(numbers) {
        match ask(connection, &["SELECT", &number.to_string()])? {
            Reply::Error(text) if has_no_such_database(&text) => break,
            reply @ Reply::Error(_) => {
                return Err(cannot_tell(format!("SELECT {number} gave {}", show(&reply))));
            }
            _ => scan(connection, &format!("database {number}"))?,
        }
    }
    Ok(())
}

fn has_no_such_database(error: &[u8]) -> bool {
    let text = String::from_utf8_lossy(error).to_lowercase();
    ["out of range", "invalid db index", "cluster mode"].iter().any(|phrase| text.contains(phrase))
}

fn scan(connection: &mut Connection, database: &str) -> Checked<()> {
    let mut cursor = word("0");
    for _ in 0..MOST_SCANS {
        let reply = ask(connection, &[word("SCAN"), cursor, word("COUNT"), word("1000")])?;
        let [Reply::Bulk(next), Reply::Array(keys)] = reply.items() else {
            return Err(cannot_tell(format!("SCAN gave {}", show(&reply))));
        };
        if !keys.iter().all(|key| key.text().is_some_and(is_ours)) {
            return Err(format!("{database} holds keys that are not streamcheck's"));
        } else if next == b"0" {
            return Ok(());
        }
        cursor = next.clone();
    }
    Err(cannot_tell("SCAN does not end".into()))
}

/// Whether some run of streamcheck made the key.
fn is_ours(key: &Bytes) -> bool {
    let parts = key
        .strip_prefix(KEY_PREFIX.as_bytes())
        .map(|rest| rest.splitn(3, |&byte| byte == b':').collect::<Vec<_>>());
    matches!(parts.as_deref(), Some([run, case, _]) if run.len() == 12 && run.iter().all(u8::is_ascii_hexdigit) && integer(case).is_some())
}

fn ask(connection: &mut Connection, words: &[impl AsRef<[u8]>]) -> Checked<Reply> {
    connection.ask(words).map_err(|broken| cannot_tell(broken.to_string()))
}

fn cannot_tell(cause: String) -> String {
    format!("it cannot be shown to hold no keys ({cause})")
}
