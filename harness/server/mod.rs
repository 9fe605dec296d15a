//! The server under test: reaching it, learning what it allows, and controlling it.

mod clock;
mod hold;
mod host;
mod identity;
mod in_process;
mod incident;
mod output;
mod process;
mod remote;
mod spawned;
mod survey;
mod vacancy;

use std::fmt;
use std::path::PathBuf;
use std::sync::Arc;

pub use clock::wall_ms;
pub use hold::{Server, refusal};
pub use in_process::{Backend, next_reply};
pub use incident::{Exit, Incident};
pub use survey::{Survey, Wishes};

use crate::Result;
use crate::net::TlsFiles;
use host::Host;

/// A server to test.
#[derive(Clone)]
pub struct Target(Kind);

#[derive(Clone)]
enum Kind {
    Url(String, TlsFiles),
    Spawn(String),
    InProcess(in_process::Factory),
}

impl Target {
    /// A running server: `redis://[[user]:password@]host[:port][/db]`, `rediss://…` or `unix:///path`.
    /// It must hold no one else's keys, and is never restarted or reconfigured.
    pub fn url(url: impl Into<String>) -> Target {
        Target::url_with_tls(url, TlsFiles::default())
    }

    /// Like [`Target::url`], with a private CA or a client certificate.
    pub fn url_with_tls(url: impl Into<String>, files: TlsFiles) -> Target {
        Target(Kind::Url(url.into(), files))
    }

    /// The URL in `STREAMCHECK_TARGET`, if that is set.
    pub fn from_environment() -> Option<Target> {
        std::env::var("STREAMCHECK_TARGET").ok().filter(|url| !url.is_empty()).map(Target::url)
    }

    /// A server to start: a program that takes redis-server's flags, or a command line with
    /// `{port}` and `{dir}` in it.
    pub fn spawn(command: impl Into<String>) -> Target {
        Target(Kind::Spawn(command.into()))
    }

    /// A server inside this process. `new` makes an empty one, for each job and after each panic.
    pub fn in_process<B: Backend + 'static>(new: impl Fn() -> B + Send + Sync + 'static) -> Target {
        Target(Kind::InProcess(Arc::new(move || Box::new(new()))))
    }

    /// Whether every job reaches the same server.
    pub(crate) fn is_shared(&self) -> bool {
        matches!(self.0, Kind::Url(..))
    }

    /// The arguments that name this server in a shell, with no password in them.
    pub(crate) fn arguments(&self) -> Option<String> {
        let quoted = crate::text::shell_word;
        match &self.0 {
            Kind::Url(url, files) => {
                let url = if remote::may_hold_secret(url) {
                    "\"$STREAMCHECK_TARGET\"".into()
                } else {
                    quoted(url)
                };
                let (cert, key) = files.identity.clone().unzip();
                let files = [("ca", files.ca.clone()), ("cert", cert), ("key", key)];
                let flag = |(name, path): (&str, Option<PathBuf>)| {
                    Some(format!(" --tls-{name} {}", quoted(path?.to_str()?)))
                };
                Some(format!(
                    "--target {url}{}",
                    String::from_iter(files.into_iter().filter_map(flag))
                ))
            }
            Kind::Spawn(command) => Some(format!("--spawn {}", quoted(command))),
            Kind::InProcess(_) => None,
        }
    }

    fn host(&self, virtual_clock: bool) -> Result<Box<dyn Host>> {
        Ok(match &self.0 {
            Kind::Url(url, files) => Box::new(remote::Remote::new(url, files)?),
            Kind::Spawn(command) => Box::new(spawned::Spawned::start(command, virtual_clock)?),
            Kind::InProcess(factory) => Box::new(in_process::InProcess::new(factory.clone())),
        })
    }
}

/// Shows no URL, which may hold a password.
impl fmt::Debug for Target {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.arguments().as_deref().unwrap_or("in-process"))
    }
}
