//! From the global flags to a connected session: the demo's sandbox, credentials, the first run, and Ctrl-C.

use std::path::{Path, PathBuf};
use std::{
    io::IsTerminal,
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
    },
    time::Duration,
};

use jiff::Timestamp;

use super::{args::Globals, login, output::Format, terminal};
use crate::{
    app::{Loaded, Options, Session},
    error::{Error, Exit, Result},
    sandbox::{self, Sandbox, World},
    store::{
        Home, Profiles,
        credentials::{Credentials, OTHER_SOURCES},
        files,
    },
    text, tui,
};

/// With nobody there to cancel it, a longer `Retry-After` ends the command instead.
const UNATTENDED_PATIENCE: Duration = Duration::from_secs(120);

pub struct Context {
    pub session: Session,
    pub format: Format,
    globals: Globals,
    /// While this is set, Ctrl-C asks the run to stop between writes. Otherwise it ends the process.
    pub applying: Arc<AtomicBool>,
    _sandbox: Option<Sandbox>,
}

impl Context {
    pub fn new(globals: Globals) -> Result<Self> {
        let Globals {
            demo,
            demo_reset,
            profile,
            policy,
            read_only,
            offline,
            format,
            ..
        } = globals.clone();
        let (home, options) = (
            Home::locate()?,
            Options {
                profile,
                policy,
                read_only,
                offline,
                demo: demo || demo_reset,
            },
        );
        let (session, sandbox) = if options.demo {
            demo_session(&home, options, demo_reset)?
        } else {
            (Session::open(home, options)?, None)
        };
        Ok(Self {
            session,
            format,
            globals,
            applying: Arc::default(),
            _sandbox: sandbox,
        })
    }

    fn needs_key(&mut self) -> Result<bool> {
        Ok(self.session.client.is_none()
            && !self.session.options.offline
            && !self.session.connect_unasked()?)
    }

    fn ask_for_key(&mut self) -> Result<()> {
        let credentials = login::prompt()?;
        self.session.connect(
            &self.session.api_url(),
            credentials,
            "the prompt, for this run only".into(),
        )
    }

    fn no_key(&self) -> Error {
        let known = Profiles::read(&self.session.home)
            .map(|all| text::list(all.profiles.keys()))
            .unwrap_or_default();
        let known = if known.is_empty() {
            String::new()
        } else {
            format!(" (profiles here: {known})")
        };
        let error = Error::input(format!(
            "there is no API key for the profile {}{known}",
            self.session.name
        ));
        error.hint(format!(
            "Run `fivekeep login`, or look around with `fivekeep --demo`. {OTHER_SOURCES}"
        ))
    }

    /// The session for a command: with credentials unless offline, and with progress on stderr.
    pub fn connect(&mut self) -> Result<&Session> {
        // A broken policy is found before anyone is asked for a key.
        self.session.policy_file.read()?;
        if self.needs_key()? {
            if !terminal::is_interactive() {
                return Err(self.no_key());
            }
            terminal::note(
                "No API key is stored. This one is kept for this run only; `fivekeep login` stores one.",
            );
            self.ask_for_key()?;
        }
        if let Some(client) = &mut self.session.client {
            if !std::io::stderr().is_terminal() {
                client.patience = UNATTENDED_PATIENCE;
            }
            tokio::spawn(terminal::show_traffic(client.traffic()));
            let (stop, applying) = (client.stop.clone(), self.applying.clone());
            tokio::spawn(async move {
                while tokio::signal::ctrl_c().await.is_ok() {
                    if stop.is_cancelled() || !applying.load(Ordering::SeqCst) {
                        terminal::note("Stopped.");
                        std::process::exit(Exit::Unfinished as i32);
                    }
                    stop.cancel();
                    terminal::note(
                        "Stopping after the write under way. Ctrl-C again leaves at once; the run can be resumed either way.",
                    );
                }
            });
        }
        Ok(&self.session)
    }

    pub async fn load(&mut self) -> Result<Loaded> {
        let loaded = self.connect()?.load().await?;
        if self.session.options.offline {
            terminal::note(format!(
                "From the cache, {} old.",
                text::age(loaded.account.read_at, Timestamp::now())
            ));
        }
        Ok(loaded)
    }

    /// The account, for commands that only take names from it. Without it they go on, and the text says why.
    pub async fn load_if_possible(&mut self) -> Result<(Loaded, Option<String>)> {
        let policy = self.session.policy_file.read()?;
        let why = match self.needs_key() {
            Ok(true) => "there is no API key".into(),
            Err(error) => error.message,
            Ok(false) => match self.load().await {
                Ok(loaded) => return Ok((loaded, None)),
                Err(error) => error.message,
            },
        };
        Ok((
            Loaded {
                account: Arc::default(),
                policy: policy.into(),
            },
            Some(format!("ids are not resolved to names: {why}")),
        ))
    }

    /// How a suggested command begins.
    pub fn program(&self) -> String {
        match (self.session.options.demo, &self.globals.profile) {
            (true, _) => "fivekeep --demo".into(),
            (false, Some(name)) => format!("fivekeep --profile {}", shell_words::quote(name)),
            (false, None) => "fivekeep".into(),
        }
    }

    pub async fn console(&mut self) -> Result<Exit> {
        if !(terminal::is_interactive() && std::io::stdout().is_terminal()) {
            if self.globals.demo_reset {
                terminal::note("The demo account is as it began.");
                return Ok(Exit::Done);
            }
            return Err(if self.needs_key()? {
                self.no_key()
            } else {
                Error::input("the console needs a terminal")
                    .hint("`fivekeep --help` lists the commands for scripts.")
            });
        }
        if self.needs_key()? && !self.welcome().await? {
            return Ok(Exit::Done);
        }
        // The console creates the policy file at the first decision.
        self.session.policy_file.required &= self.session.profile.policy.as_ref()
            == Some(&self.session.policy_file.path)
            && self.globals.policy.is_none();
        tui::run(self.session.clone(), !self.globals.no_mouse)
            .await
            .map(|()| Exit::Done)
    }

    /// The first run. False if the person would rather leave.
    async fn welcome(&mut self) -> Result<bool> {
        let menu = [
            "fivekeep shows who can reach your Fivetran destinations, and helps you harden the account.",
            "",
            "  d  look around a demo account (no key needed)",
            "  l  log in, and keep the key in the system keyring",
            "  o  enter a key for this run only",
            "  q  quit",
            "",
        ];
        menu.iter().for_each(terminal::note);
        loop {
            let outcome = match terminal::ask("Choose [d]: ")?.to_lowercase().as_str() {
                "" | "d" => Self::new(Globals {
                    demo: true,
                    policy: None,
                    ..self.globals.clone()
                })
                .map(|demo| *self = demo),
                "l" => login::login(self, login::Args::default()).await.map(drop),
                "o" => self.ask_for_key(),
                "q" => return Ok(false),
                _ => continue,
            };
            match outcome {
                Ok(()) => return Ok(true),
                Err(error) => terminal::note(error.full()),
            }
        }
    }
}

/// The demo lives in a folder of its own, and never sees the environment's key or address.
fn demo_session(home: &Home, options: Options, reset: bool) -> Result<(Session, Option<Sandbox>)> {
    let folder = home.demo();
    if reset {
        files::remove(&folder)?;
    }
    let own_policy = folder.join("fivekeep.toml");
    if !own_policy.exists() {
        files::write(&own_policy, sandbox::DEMO_POLICY)?;
    }
    let world =
        World::from_story(sandbox::DEMO_STORY, Timestamp::now()).map_err(Error::unfinished)?;
    let sandbox = Sandbox::start(world, Some(folder.join("account.json")))
        .map_err(|error| Error::unfinished(format!("cannot start the demo: {error}")))?;
    let options = Options {
        profile: Some("demo".into()),
        policy: options.policy.or(Some(own_policy)),
        ..options
    };
    let mut session = Session::open(Home::at(&folder), options)?;
    session.connect(
        &sandbox.url,
        Credentials::new(sandbox::KEY, sandbox::SECRET),
        "the demo".into(),
    )?;
    if session.profile.exports.is_none() {
        session.profile.exports = Some(demo_exports(&folder, sandbox.state().world.told_at)?);
    }
    Ok((session, Some(sandbox)))
}

/// The demo's usage and logs, written afresh whenever its dates have moved on.
fn demo_exports(folder: &Path, told_at: Timestamp) -> Result<PathBuf> {
    let (exports, stamp) = (
        folder.join("platform-connector"),
        folder.join("platform-connector.date"),
    );
    if files::read(&stamp)? != Some(told_at.to_string()) {
        for (name, rows) in
            sandbox::exports(sandbox::DEMO_STORY, told_at).map_err(Error::unfinished)?
        {
            files::write(&exports.join(name), crate::export::csv(rows)?)?;
        }
        files::write(&stamp, told_at.to_string())?;
    }
    Ok(exports)
}
