//! One profile at work: its files, its client, and reading its account.

use std::{collections::BTreeSet, path::PathBuf, sync::Arc};

use jiff::Timestamp;

use crate::{
    account::{Account, AccountId, ConnectionId, Gap, Holder, Source, UserId},
    checks::Facts,
    error::{Error, Result},
    fivetran::{self, Client, DEFAULT_URL, Failure, Mode, Part, Scan},
    policy::{Edit, Policy},
    sources::DayOrder,
    store::{
        Home, PolicyFile, Profile, Profiles, cache,
        credentials::Credentials,
        journal::{self, History},
    },
};

#[derive(Clone, Debug, Default)]
pub struct Options {
    pub profile: Option<String>,
    pub policy: Option<PathBuf>,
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
    pub policy_file: PolicyFile,
    pub options: Options,
    /// `None` offline, and until credentials are found.
    pub client: Option<Client>,
    /// Where the credentials came from, in words.
    pub origin: String,
    /// How exported files write dates such as 03/04/2026, if someone has said.
    pub dates: Option<DayOrder>,
}

/// An account with the policy that goes with it.
#[derive(Clone, Debug, Default)]
pub struct Loaded {
    pub account: Arc<Account>,
    pub policy: Arc<Policy>,
}

impl Loaded {
    pub fn facts(&self) -> Facts<'_> {
        self.facts_at(Timestamp::now())
    }

    pub fn facts_at(&self, now: Timestamp) -> Facts<'_> {
        Facts::new(&self.account, &self.policy, now)
    }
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
        let policy_file = match options.policy.clone().or(profile.policy.clone()) {
            Some(path) => PolicyFile {
                path,
                required: true,
            },
            None => PolicyFile {
                path: "fivekeep.toml".into(),
                required: false,
            },
        };
        Ok(Self {
            home,
            name,
            profile,
            policy_file,
            options,
            client: None,
            origin: String::new(),
            dates: None,
        })
    }

    pub fn api_url(&self) -> String {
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
        let Some((credentials, origin)) = Credentials::find(&self.name, &self.profile)? else {
            return Ok(false);
        };
        self.connect(&self.api_url(), credentials, origin)?;
        Ok(true)
    }

    pub fn client(&self) -> Result<&Client> {
        match &self.client {
            Some(client) if !self.options.offline => Ok(client),
            _ => Err(Error::input(
                "this needs a fresh read of the account, which --offline rules out",
            )),
        }
    }

    /// Refuses early what the client would refuse anyway.
    pub fn ensure_writable(&self) -> Result<()> {
        if self.client()?.is_read_only() {
            Err(Error::from(Failure::ReadOnly).hint("Nothing was written."))
        } else {
            Ok(())
        }
    }

    /// The account as it was last read whole.
    pub fn cached(&self) -> Option<Account> {
        let from_env = || Some(Credentials::from_env().ok()??.0.fingerprint());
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
            && account.is_complete()
        {
            // The cache is a convenience: a full disk must not cost the answer.
            cache::write(
                &self.home.cache(&self.name, "account"),
                &client.fingerprint(),
                account,
            )
            .ok();
        }
    }

    pub fn with_policy(&self, account: Account, policy: Policy) -> Result<Loaded> {
        policy
            .ensure_for(&account)
            .map_err(|error| error.about(self.policy_file.path.display()))?;
        Ok(Loaded {
            account: Arc::new(account),
            policy: Arc::new(policy),
        })
    }

    /// The account afresh or, offline, from the cache.
    pub async fn load(&self) -> Result<Loaded> {
        if self.options.offline {
            let policy = self.policy_file.read()?;
            return self.with_policy(self.cached_or_refuse()?, policy);
        }
        self.read(BTreeSet::new(), |_| {}).await
    }

    /// The account afresh, with every grant of the people in `focus` read rather than presumed.
    pub async fn read(&self, focus: BTreeSet<UserId>, show: impl Fn(&Account)) -> Result<Loaded> {
        let client = self.client()?;
        let policy = self.policy_file.read()?;
        let scan = Scan {
            focus,
            has_teams: policy.teams,
        };
        let read = client
            .stop
            .run_until_cancelled(fivetran::load(client, &scan, show))
            .await;
        // A stop also ends the client's waits, so the load may finish with gaps that only the stop
        // made.
        let mut account = match read {
            Some(read) if !client.stop.is_cancelled() => read?,
            _ => return Err(Failure::Stopped.into()),
        };

        if account.teams_refused
            && policy.teams.is_none()
            && self
                .cached()
                .is_some_and(|earlier| !earlier.teams.is_empty())
        {
            let why = "Fivetran refuses to list them, and listed some before (if the plan no \
                       longer has teams, set teams = false in the policy)";
            account.teams_refused = false;
            account.gaps.insert(Source::Teams, Gap::Failed(why.into()));
        }
        self.remember(&account);
        self.with_policy(account, policy)
    }

    /// Reads the grants of those among `users` whose grants were only presumed. False if there were
    /// none.
    pub async fn deepen(&self, loaded: &mut Loaded, users: &BTreeSet<UserId>) -> Result<bool> {
        let presumed = users
            .intersection(&loaded.account.presumed_grantless)
            .filter(|id| loaded.account.users.contains_key(id));
        let parts: Vec<_> = presumed
            .map(|id| Part::DestinationGrants(Holder::User(id.clone())))
            .collect();
        if parts.is_empty() {
            return Ok(false);
        }
        fivetran::refresh(self.client()?, Arc::make_mut(&mut loaded.account), parts).await?;
        Ok(true)
    }

    /// Reads the schemas of some connections, at a large request each. A failure becomes a gap.
    pub async fn read_schemas(
        &self,
        loaded: &mut Loaded,
        connections: Vec<ConnectionId>,
    ) -> Result<()> {
        let client = self.client()?;
        let account = Arc::make_mut(&mut loaded.account);
        account.gaps.remove(&Source::Schemas);
        if let Err(failure) =
            fivetran::refresh(client, account, connections.into_iter().map(Part::Schema)).await
        {
            account
                .gaps
                .insert(Source::Schemas, Gap::Failed(failure.to_string()));
        }
        Ok(())
    }

    /// The account's id and name and the caller, for the jobs that need no more.
    pub async fn identify(&self) -> Result<Account> {
        if self.options.offline {
            self.cached_or_refuse()
        } else {
            Ok(fivetran::identify(self.client()?).await?)
        }
    }

    pub fn history(&self, account: &AccountId) -> Result<History> {
        journal::read(&self.home, account)
    }

    /// Records decisions, and has the profile remember the file so that they hold in any working
    /// folder.
    pub fn decide(&self, account: &AccountId, edits: &[Edit]) -> Result<Policy> {
        let policy = self.policy_file.edit(account, edits)?;
        if self.profile.policy.is_none() && !self.options.demo {
            Profiles::update(&self.home, &self.name, |profile| {
                profile.policy = std::path::absolute(&self.policy_file.path).ok();
            })?;
        }
        Ok(policy)
    }
}
