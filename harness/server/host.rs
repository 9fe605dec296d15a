//! Where a server lives, and so what can be done to it.

use std::io;

use streamcheck_model::{NodeLimits, Recovery};

use crate::net::Wire;

/// What went wrong, in words for the user.
pub type Outcome = Result<(), String>;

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

    /// Brings back a server that broke a connection, if that is in our hands. It may come back empty.
    fn revive(&mut self) -> Outcome {
        Ok(())
    }

    /// How the server ended, if it is known to have.
    fn obituary(&mut self) -> Option<String> {
        None
    }

    /// Sets the virtual clock, and tells whether there is one.
    fn set_clock(&mut self, _ms: i64) -> bool {
        false
    }

    fn set_node_limits(&mut self, _limits: NodeLimits) -> Outcome {
        Err("the server's settings cannot be changed".into())
    }

    /// Sets up what a later recovery at the time `ms` needs: a log, or a replica.
    fn prepare(&mut self, _recovery: Recovery, _ms: i64) -> Outcome {
        Ok(())
    }

    fn recover(&mut self, _recovery: Recovery) -> Outcome {
        Err("the server cannot be restarted".into())
    }
}
