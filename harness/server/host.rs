//! Where a server lives, and so what can be done to it.

use std::io;
use std::path::Path;

use streamcheck_model::{NodeLimits, Recovery};

use super::incident::{Exit, Incident};
use crate::net::Wire;

/// Why a host could not do as it was told.
#[derive(Debug, thiserror::Error)]
#[error("{cause}")]
pub struct Setback {
    /// In words for the user.
    pub cause: String,
    /// The command that failed, if the server is still running.
    pub incident: Option<Box<Incident>>,
}

impl From<String> for Setback {
    fn from(cause: String) -> Setback {
        Setback { cause, incident: None }
    }
}

impl From<&str> for Setback {
    fn from(cause: &str) -> Setback {
        cause.to_owned().into()
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Ownership {
    /// Someone else runs it.
    Borrowed,
    /// Started from a command line of the user's own.
    Started,
    /// Started with redis-server's flags, so that it can be restarted with others.
    Managed,
    InProcess,
}

pub trait Host: Send {
    fn ownership(&self) -> Ownership;

    /// Where the server is, with no password.
    fn place(&self) -> String;

    fn dial(&mut self) -> io::Result<Box<dyn Wire>>;

    /// The commands with which a connection logs in and picks its database.
    fn login(&self) -> Vec<Vec<String>> {
        Vec::new()
    }

    fn database(&self) -> i64 {
        0
    }

    /// Whether it was started with settings that the harness could not see.
    fn needs_inspection(&self) -> bool {
        false
    }

    /// What of the user's the server has got hold of, or would if it saved its data in this folder.
    fn trespass(&self, _saves_in: Option<&Path>) -> Option<String> {
        None
    }

    /// Brings back a server that broke a connection, if that is in our hands. It may come back empty.
    fn revive(&mut self) -> Result<(), Setback> {
        Ok(())
    }

    /// After a connection broke: whether the server is known to have ended. Finding out may take a moment.
    fn has_ended(&mut self) -> bool {
        false
    }

    /// An exit that is plain to see, and that has not been claimed before.
    fn claim_exit(&mut self) -> Option<Exit> {
        None
    }

    /// Has the next crash wait for its stack trace, however slow the server is to print it.
    fn insist_on_trace(&mut self) {}

    /// Sets the virtual clock, and tells whether there is one.
    fn set_clock(&mut self, _ms: i64) -> bool {
        false
    }

    fn set_node_limits(&mut self, _limits: NodeLimits) -> Result<(), Setback> {
        Err("the server's settings cannot be changed".into())
    }

    /// Sets up what a later recovery at the time `ms` needs: a log, or a replica.
    fn prepare(&mut self, _recovery: Recovery, _ms: i64) -> Result<(), Setback> {
        Ok(())
    }

    fn recover(&mut self, _recovery: Recovery) -> Result<(), Setback> {
        Err("the server cannot be restarted".into())
    }
}
