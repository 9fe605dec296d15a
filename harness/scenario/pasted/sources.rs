//! Which connection, database and server a pasted command is from. A scenario has many
//! connections, but one database on one server.

use std::collections::HashMap;

use streamcheck_model::Bytes;

use crate::scenario::{MAIN, Name};
use crate::text::{abridge, quote};

#[derive(Default)]
pub struct Sources {
    /// The connection that a comment has named.
    named: Option<Name>,
    /// The clients of prompts such as `consumer>`.
    prompts: HashMap<String, Name>,
    /// The address in the latest prompt or call, and that of the first step.
    server: Option<String>,
    first_server: Option<String>,
    databases: HashMap<Name, Name>,
    /// The database in which each key was first named.
    homes: HashMap<Bytes, Name>,
}

const FIRST_DATABASE: Name = Name::from_static("0");

impl Sources {
    pub fn current(&self) -> Name {
        self.named.clone().unwrap_or(MAIN)
    }

    pub fn switch_to(&mut self, client: Name) {
        self.named = Some(client);
    }

    pub fn select(&mut self, client: &Name, database: &str) {
        self.databases.insert(client.clone(), database.into());
    }

    /// The client that types at a prompt, which shows either a server or a name for the client.
    pub fn at_prompt(&mut self, label: &str, database: Option<&str>) -> Name {
        let port =
            label.rsplit_once(':').map(|(_, port)| port).filter(|port| port.parse::<u16>().is_ok());
        let mut client = self.current();
        if let Some(port) = port {
            self.server = Some(port.into());
        } else if self.named.is_none() && !label.is_empty() {
            let count = self.prompts.len();
            let next = || if count == 0 { MAIN } else { format!("c{}", count + 1).into() };
            client = self.prompts.entry(label.into()).or_insert_with(next).clone();
        }
        if port.is_some() || database.is_some() {
            self.select(&client, database.unwrap_or("0"));
        }
        client
    }

    pub fn in_shell(&mut self, client: &Name, port: Option<String>, database: Option<String>) {
        self.server = port;
        self.select(client, database.as_deref().unwrap_or("0"));
    }

    /// The nodes of a cluster are one server.
    pub fn note_reply(&mut self, text: &str) {
        if text.contains("-> Redirected to slot") {
            self.first_server = None;
        }
    }

    /// Refuses a step that a replay could not keep apart from earlier ones.
    pub fn check<'k>(
        &mut self,
        client: &Name,
        keys: impl Iterator<Item = &'k Bytes>,
    ) -> Result<(), String> {
        if let Some(port) = &self.server
            && let first = self.first_server.get_or_insert_with(|| port.clone())
            && first != port
        {
            return Err(format!(
                "this goes to port {port}, and earlier commands to port {first}; keep those of one server"
            ));
        }
        let database = self.databases.get(client).cloned().unwrap_or(FIRST_DATABASE);
        for key in keys {
            let home = self.homes.entry(key.clone()).or_insert_with(|| database.clone());
            if *home != database {
                let key = abridge(quote(key), 60);
                return Err(format!(
                    "the key {key} is used in the databases {home} and {database}, and a scenario has one; rename it in one of them"
                ));
            }
        }
        Ok(())
    }
}
