//! How the user names a server.

use std::fmt;
use std::path::PathBuf;
use std::sync::Arc;

use super::host::Host;
use super::in_process::{self, Backend, InProcess};
use super::incident::Incidents;
use super::remote::{self, Remote};
use super::secrets;
use super::spawn::{Launcher, Spawned};
use crate::Result;
use crate::net::{Stop, TlsFiles};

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
            Kind::Spawn(command) => Some(format!("--spawn {}", quoted(&secrets::hidden(command)))),
            Kind::InProcess(_) => None,
        }
    }

    /// Reads what the target names, and refuses what is wrong or unsafe. Nothing is started yet.
    pub(super) fn source(&self, stop: &Stop) -> Result<Source> {
        Ok(match &self.0 {
            Kind::Url(url, files) => Source::Remote(Box::new(Remote::new(url, files, stop)?)),
            Kind::Spawn(command) => Source::Spawn(Arc::new(Launcher::new(command, stop)?)),
            Kind::InProcess(factory) => Source::InProcess(factory.clone()),
        })
    }
}

/// Shows no URL, which may hold a password.
impl fmt::Debug for Target {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.arguments().as_deref().unwrap_or("in-process"))
    }
}

/// Where the jobs of one run get their servers.
#[derive(Clone)]
pub enum Source {
    Remote(Box<Remote>),
    Spawn(Arc<Launcher>),
    InProcess(in_process::Factory),
}

impl Source {
    /// A spawned server starts with its virtual clock at `clock_ms`, or with no such clock.
    pub fn host(&self, clock_ms: Option<i64>, incidents: &Incidents) -> Result<Box<dyn Host>> {
        Ok(match self {
            Source::Remote(remote) => remote.clone(),
            Source::Spawn(launcher) => Box::new(Spawned::start(launcher, clock_ms, incidents)?),
            Source::InProcess(factory) => Box::new(InProcess::new(factory.clone())),
        })
    }
}

/// Shows nothing, since it holds passwords.
impl fmt::Debug for Source {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Source").finish_non_exhaustive()
    }
}
