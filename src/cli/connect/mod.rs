//! From the global flags to a connected session: credentials, progress, and Ctrl-C.

mod console;
mod demo;

use std::io::IsTerminal;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use jiff::Timestamp;
use tokio_util::sync::CancellationToken;

use super::args::Globals;
use super::output::Format;
use super::terminal;
use crate::app::{IfQuotaShort, Loaded, Memory, Options, Session};
use crate::error::{Error, Exit, Result};
use crate::facts::TEAMS_QUESTION;
use crate::home::Home;
use crate::policy::Edit;
use crate::sandbox::Sandbox;
use crate::store::Profiles;
use crate::store::credentials::OTHER_SOURCES;
use crate::{files, log, text};

/// With nobody there to cancel it, a longer `Retry-After` ends the command instead.
const UNATTENDED_PATIENCE: Duration = Duration::from_secs(120);

/// What every command works with.
pub struct Context {
    pub session: Session,
    pub format: Format,
    /// Set before connecting, since reads may have to wait too.
    pub if_quota_short: IfQuotaShort,
    globals: Globals,
    /// While this is set, Ctrl-C asks the run to stop between writes. Otherwise it ends the
    /// process.
    pub applying: Arc<AtomicBool>,
    /// Its traffic is being shown, and Ctrl-C listened for.
    is_watched: bool,
    /// The demo's server, which runs for as long as it is held.
    _sandbox: Option<Sandbox>,
}

impl Context {
    pub fn new(globals: Globals) -> Result<Self> {
        let home = Home::locate()?;
        log::start(&home.log())?;
        let options = Options {
            profile: globals.profile.clone(),
            policy: globals.policy.clone(),
            may_create_policy: false,
            read_only: globals.read_only,
            offline: globals.offline,
            demo: globals.demo || globals.demo_reset,
        };
        if globals.demo_reset {
            files::remove(&home.demo())?;
        }
        let (session, sandbox) = if options.demo {
            let (session, sandbox) = demo::start(&home.demo(), options)?;
            (session, Some(sandbox))
        } else {
            (Session::open(home, options)?, None)
        };
        Ok(Self {
            session,
            format: globals.format,
            if_quota_short: IfQuotaShort::Refuse,
            globals,
            applying: Arc::default(),
            is_watched: false,
            _sandbox: sandbox,
        })
    }

    /// Connects if that takes no prompt. True if someone would have to be asked for a key.
    fn needs_key(&mut self) -> Result<bool> {
        if self.session.client.is_some() || self.session.options.offline {
            return Ok(false);
        }
        let connected = self.session.connect_unasked()?;
        Ok(!connected)
    }

    fn ask_for_key(&mut self) -> Result<()> {
        let credentials = terminal::ask_credentials()?;
        let url = self.session.api_url();
        let origin = "the prompt, for this run only";
        self.session.connect(&url, credentials, origin.into())
    }

    fn no_key(&self) -> Error {
        let mut message = format!("there is no API key for the profile {}", self.session.name);
        let profiles = Profiles::read(&self.session.home).unwrap_or_default();
        let names = text::list(profiles.profiles.keys());
        if !names.is_empty() {
            message += &format!(" (profiles here: {names})");
        }
        Error::input(message).hint(format!(
            "Run `fivekeep login`, or look around with `fivekeep --demo`. {OTHER_SOURCES}"
        ))
    }

    /// The session for a command: with credentials unless offline, and with progress on stderr.
    pub fn connect(&mut self) -> Result<&Session> {
        // A broken policy is found before anyone is asked for a key.
        self.session.vet_policy()?;
        if self.needs_key()? {
            if !terminal::is_interactive() {
                return Err(self.no_key());
            }
            terminal::note(
                "No API key is stored. This one is kept for this run only; `fivekeep login` \
                 stores one.",
            );
            self.ask_for_key()?;
        }
        if let Some(client) = &mut self.session.client
            && !std::mem::replace(&mut self.is_watched, true)
        {
            if self.if_quota_short == IfQuotaShort::Wait {
                *client = client.waiting();
            } else if !std::io::stderr().is_terminal() {
                client.patience = UNATTENDED_PATIENCE;
            }
            tokio::spawn(terminal::show_traffic(client.traffic()));
            tokio::spawn(handle_ctrl_c(client.stop.clone(), self.applying.clone()));
        }
        Ok(&self.session)
    }

    pub async fn load(&mut self) -> Result<Loaded> {
        let loaded = self.connect()?.load().await?;
        self.note_age(&loaded);
        Ok(loaded)
    }

    /// For a command that goes on to look up only what its question needs.
    pub async fn load_outline(&mut self) -> Result<Loaded> {
        let loaded = self.connect()?.load_outline().await?;
        self.note_age(&loaded);
        Ok(loaded)
    }

    /// For a command that says what is gone, or that forgets something.
    pub async fn load_for_proof(&mut self) -> Result<Loaded> {
        let loaded = self.load().await?;
        self.with_word_on_teams(loaded)
    }

    pub async fn load_outline_for_proof(&mut self) -> Result<Loaded> {
        let loaded = self.load_outline().await?;
        self.with_word_on_teams(loaded)
    }

    fn with_word_on_teams(&self, mut loaded: Loaded) -> Result<Loaded> {
        if loaded.facts().needs_word_on_teams() {
            self.ask_about_teams(&loaded)?;
            self.session.recall_into(&mut loaded)?;
        }
        Ok(loaded)
    }

    /// On a terminal, and only while the policy lacks the answer.
    pub fn ask_about_teams(&self, loaded: &Loaded) -> Result<()> {
        if !loaded.facts().needs_word_on_teams() || !terminal::is_interactive() {
            return Ok(());
        }
        terminal::note(TEAMS_QUESTION);
        if terminal::ask("Is your plan without teams? [y/N] ")?.eq_ignore_ascii_case("y") {
            self.session
                .decide(&loaded.account.id, &[Edit::no_teams()])?;
        }
        Ok(())
    }

    fn note_age(&self, loaded: &Loaded) {
        if self.session.options.offline {
            let age = text::age(loaded.account.read_at, Timestamp::now());
            terminal::note(format!("From the cache, {age} old."));
        }
    }

    /// The account, for commands that only take names from it. Where it cannot be read they go on
    /// with an empty one, and a warning that says why.
    pub async fn load_if_possible(&mut self) -> Result<(Loaded, Option<String>)> {
        match self.load_unasked().await {
            Ok(loaded) => Ok((loaded, None)),
            Err(error) => {
                let memory = Memory {
                    policy: self.session.likely_folder()?.read_policy()?.into(),
                    ..Memory::default()
                };
                let empty = Loaded::new(Arc::default(), memory);
                let warning = format!("ids are not resolved to names: {}", error.message);
                Ok((empty, Some(warning)))
            }
        }
    }

    async fn load_unasked(&mut self) -> Result<Loaded> {
        if self.needs_key()? {
            return Err(Error::input("there is no API key"));
        }
        self.load().await
    }

    /// Names the files that a team has yet to hear of.
    pub fn to_commit(&self, paths: &[PathBuf]) -> Option<String> {
        let names = self.session.names_to_commit(paths);
        (!names.is_empty()).then(|| format!("To commit: {}", names.join(" ")))
    }

    /// How a suggested command begins.
    pub fn program(&self) -> String {
        if self.session.options.demo {
            return "fivekeep --demo".into();
        }
        match &self.globals.profile {
            Some(name) => format!("fivekeep --profile {}", shell_words::quote(name)),
            None => "fivekeep".into(),
        }
    }
}

/// The first Ctrl-C of a run stops it between writes. Any other ends the process.
async fn handle_ctrl_c(stop: CancellationToken, applying: Arc<AtomicBool>) {
    while tokio::signal::ctrl_c().await.is_ok() {
        if stop.is_cancelled() || !applying.load(Ordering::SeqCst) {
            terminal::note("Stopped.");
            std::process::exit(Exit::Unfinished as i32);
        }
        stop.cancel();
        terminal::note(
            "Stopping after the writes under way. Ctrl-C again leaves at once; the run can be \
             resumed either way.",
        );
    }
}
