//! One profile at work: its files and its client.

use std::path::PathBuf;

use secrecy::SecretString;

use super::memory::KnownHistory;
use crate::account::{Account, Caller};
use crate::error::{Error, Result};
use crate::fivetran::{
    Client, DEFAULT_URL, Failure, Mode, Part, {self},
};
use crate::folder::Written;
use crate::home::Home;
use crate::log::OrLog;
use crate::roster::read::directory::settings::Directory;
use crate::secret::Credentials;
use crate::store::{Profile, Profiles, cache};
use crate::table::values::DayOrder;
use crate::text;

#[derive(Clone, Debug, Default)]
pub struct Options {
    pub profile: Option<String>,
    pub policy: Option<PathBuf>,
    /// A file that `policy` names is created at the first decision, if it is not there.
    pub may_create_policy: bool,
    pub read_only: bool,
    pub offline: bool,
    pub demo: bool,
}

#[derive(Clone)]
pub struct Session {
    pub home: Home,
    /// The profile's name.
    pub name: String,
    pub profile: Profile,
    /// Where the search for the account's folder starts.
    pub working_folder: PathBuf,
    pub written: Written,
    pub(super) known_history: KnownHistory,
    pub options: Options,
    /// `None` offline, and until credentials are found.
    pub client: Option<Client>,
    /// Where the credentials came from, in words.
    pub origin: String,
    /// How exported files write dates such as 03/04/2026, if someone has said.
    pub dates: Option<DayOrder>,
    /// A snapshot shows that Fivetran refused even an administrator the list of teams.
    pub baseline_has_no_teams: bool,
    /// The demo's own directory and its token, which no variable replaces.
    pub demo_directory: Option<(Directory, SecretString)>,
}

impl Session {
    pub fn open(home: Home, options: Options) -> Result<Self> {
        let profiles = Profiles::read(&home)?;
        let name = options
            .profile
            .clone()
            .or(profiles.default.clone())
            .unwrap_or("default".into());
        let profile = profiles.profiles.get(&name).cloned().unwrap_or_default();
        Ok(Self {
            home,
            name,
            profile,
            working_folder: std::env::current_dir().unwrap_or_default(),
            written: Written::default(),
            known_history: KnownHistory::default(),
            options,
            client: None,
            origin: String::new(),
            dates: None,
            baseline_has_no_teams: false,
            demo_directory: None,
        })
    }

    /// A profile that was asked for by name, and has a key, goes before the environment. The
    /// variables may be Terraform's, for another account.
    fn uses_own_key(&self) -> bool {
        self.options.profile.is_some() && self.profile.has_key()
    }

    pub fn api_url(&self) -> String {
        if self.uses_own_key()
            && let Some(url) = &self.profile.api_url
        {
            return url.clone();
        }
        let from_env = std::env::var("FIVETRAN_API_URL")
            .ok()
            .filter(|url| !url.trim().is_empty());
        from_env
            .or(self.profile.api_url.clone())
            .unwrap_or(DEFAULT_URL.into())
    }

    pub fn connect(&mut self, url: &str, credentials: Credentials, origin: String) -> Result<()> {
        let mode = if self.options.read_only {
            Mode::ReadOnly
        } else {
            Mode::ReadWrite
        };
        self.client = Some(Client::new(url, credentials, mode)?);
        self.origin = origin;
        Ok(())
    }

    /// Connects with the credentials that need no prompt. False if there are none.
    pub fn connect_unasked(&mut self) -> Result<bool> {
        let from_env = if self.uses_own_key() {
            None
        } else {
            Credentials::from_env()?
        };
        let found = match from_env {
            Some(found) => Some(found),
            None => Credentials::of_profile(&self.name, &self.profile)?,
        };
        let Some((credentials, origin)) = found else {
            return Ok(false);
        };
        self.connect(&self.api_url(), credentials, origin)?;
        Ok(true)
    }

    /// Another profile, with its own key and policy. A key in the environment is not its own.
    pub fn switched_to(&self, name: &str) -> Result<Self> {
        let options = Options {
            profile: Some(name.to_owned()),
            policy: None,
            ..self.options.clone()
        };
        let mut session = Self::open(self.home.clone(), options)?;
        session.working_folder.clone_from(&self.working_folder);
        if session.options.offline {
            return Ok(session);
        }
        let Some((credentials, origin)) = Credentials::of_profile(name, &session.profile)? else {
            let hint = format!(
                "Run `fivekeep --profile {} login`.",
                shell_words::quote(name)
            );
            return Err(Error::input(format!("the profile {name} has no key")).hint(hint));
        };
        session.connect(&session.api_url(), credentials, origin)?;
        Ok(session)
    }

    /// This one's name, and then the others'.
    pub fn profile_names(&self) -> Result<Vec<String>> {
        let stored = Profiles::read(&self.home)?.profiles.into_keys();
        let others = stored.filter(|name| *name != self.name);
        Ok([self.name.clone()].into_iter().chain(others).collect())
    }

    pub fn client(&self) -> Result<&Client> {
        match &self.client {
            Some(client) if !self.options.offline => Ok(client),
            _ => Err(Error::input(
                "this needs a fresh read of the account, which --offline rules out",
            )),
        }
    }

    /// Refuses early what the client would refuse anyway, and a write under a mistyped profile,
    /// which would go to whichever account the environment's key is of.
    pub fn ensure_writable(&self) -> Result<()> {
        if self.client()?.is_read_only() {
            return Err(Error::from(Failure::ReadOnly).hint("Nothing was written."));
        }
        let Some(name) = self.options.profile.as_ref().filter(|_| !self.options.demo) else {
            return Ok(());
        };
        let stored = Profiles::read(&self.home)?.profiles;
        if !stored.contains_key(name) && stored.values().any(Profile::has_key) {
            let known = text::list(stored.keys());
            let message = format!("there is no profile {name} (profiles here: {known})");
            return Err(Error::input(message).hint("Nothing was written."));
        }
        Ok(())
    }

    /// The account as it was last read whole.
    pub fn cached(&self) -> Option<Account> {
        let from_env = || {
            let (credentials, _) = Credentials::from_env()
                .ok()?
                .filter(|_| !self.uses_own_key())?;
            Some(credentials.fingerprint())
        };
        let owner = self
            .client
            .as_ref()
            .map(Client::fingerprint)
            .or_else(from_env);
        cache::read(&self.home.cache(&self.name, "account"), owner.as_deref())
    }

    pub fn cached_or_refuse(&self) -> Result<Account> {
        self.cached().ok_or_else(|| {
            Error::unfinished(format!("nothing is cached for the profile {}", self.name))
                .hint("Run it once without --offline.")
        })
    }

    pub fn remember(&self, account: &Account) {
        if let Some(client) = &self.client
            && account.is_whole()
        {
            // The cache is a convenience: a full disk must not cost the answer.
            cache::write(
                &self.home.cache(&self.name, "account"),
                &client.fingerprint(),
                account,
            )
            .or_log("the account was not cached");
        }
    }

    /// As `identify`, with the caller's address, for the jobs that sign something.
    pub async fn identify_caller(&self) -> Result<Account> {
        let mut account = self.identify().await?;
        if matches!(account.caller, Caller::User(_)) && !self.options.offline {
            fivetran::refresh(self.client()?, &mut account, [Part::Users]).await?;
        }
        Ok(account)
    }

    /// The account's id and name and the caller, for the jobs that need no more.
    pub async fn identify(&self) -> Result<Account> {
        if self.options.offline {
            self.cached_or_refuse()
        } else {
            Ok(fivetran::identify(self.client()?).await?)
        }
    }
}
