//! Usage and activity, from wherever the profile keeps the Platform Connector's tables.

use crate::checks::CheckInputs;
use std::{path::Path, sync::Arc};

use jiff::{SignedDuration, Timestamp};
use secrecy::SecretString;

use super::Session;
use crate::{
    account::{Account, Object},
    activity::{Event, Filter, Origin, Timeline},
    cost::{Month, Usage},
    error::{Error, Result},
    sources::{DayOrder, Exports, Warehouse},
    store::{Dialect, Location, Profiles, Run, cache, credentials, files, keyring::Slot},
};

pub const SECRET_VARIABLE: &str = "FIVEKEEP_WAREHOUSE_SECRET";
pub const NO_SOURCE: &str = "Fivetran's API has no usage or logs; its Platform Connector writes them to your warehouse. \
    Connect with `fivekeep warehouse`, or export them (`fivekeep cost --sql` prints the queries) and give --from.";
/// The Platform Connector syncs once a day.
const RECENT: SignedDuration = SignedDuration::from_hours(12);

/// When a warehouse may be woken, which costs its owner money. Files are always read afresh.
#[derive(Clone, Copy, Debug, PartialEq, PartialOrd)]
pub enum Freshness {
    Cached,
    Recent,
    Fresh,
}

/// Runs slow file work where it holds nothing else up.
pub async fn run_blocking<T: Send + 'static>(
    work: impl FnOnce() -> Result<T> + Send + 'static,
) -> Result<T> {
    tokio::task::spawn_blocking(work)
        .await
        .map_err(Error::unfinished)?
}

fn journal_events<'a>(run: &'a Run, account: &'a Account) -> impl Iterator<Item = Event> + 'a {
    run.written().map(move |(at, intent)| {
        let kind = serde_json::to_value(&intent.change).unwrap_or_default()["kind"]
            .as_str()
            .unwrap_or_default()
            .replace('-', "_");
        let (actor, note) = (
            Some(run.by.clone()),
            Some(format!("{} (run {})", intent.summary, run.number)),
        );
        let mut event = Event {
            actor,
            note,
            ..Event::new(*at, &format!("fivekeep_{kind}"), Origin::Journal)
        };
        for object in intent.change.mentions() {
            match object {
                Object::Destination(id) => event.destination = Some(id.to_string()),
                Object::Connection(id) => {
                    event.destination = account
                        .connections
                        .get(&id)
                        .map(|found| found.destination.to_string());
                    event.connection = Some(id.to_string());
                }
                _ => {}
            }
        }
        event
    })
}

impl Session {
    pub fn has_data_source(&self) -> bool {
        self.profile.warehouse.is_some() || self.profile.exports.is_some()
    }

    /// Uses these files in place of the profile's source, for this run.
    pub fn use_exports(&mut self, path: Option<&Path>, dates: Option<DayOrder>) {
        if let Some(path) = path {
            (self.profile.exports, self.profile.warehouse) = (Some(path.into()), None);
        }
        self.dates = dates;
    }

    fn exports(&self) -> Option<Exports> {
        Some(Exports {
            path: self.profile.exports.clone()?,
            dates: self.dates,
        })
    }

    /// Has the profile remember where its exports are.
    pub fn keep_exports(&self, path: &Path) -> Result<()> {
        let path = std::path::absolute(path).map_err(|error| files::cannot_read(path, error))?;
        Profiles::update(&self.home, &self.name, |profile| {
            profile.exports = Some(path)
        })
        .map(drop)
    }

    /// The environment, else the command, else the keyring.
    pub async fn warehouse_secret(&self, location: &Location) -> Result<Option<SecretString>> {
        match (credentials::variable(SECRET_VARIABLE), &location.command) {
            (Some(secret), _) => Ok(Some(secret)),
            (_, Some(command)) => credentials::fetch_quietly(command).await.map(Some),
            _ if location.keyring => {
                let slot = Slot::warehouse(&self.name);
                run_blocking(move || slot.read()).await
            }
            _ => Ok(None),
        }
    }

    pub(super) async fn warehouse(&self, location: &Location) -> Result<Warehouse> {
        let passwordless = matches!(location.kind, Dialect::Postgres).then(SecretString::default);
        let missing = || {
            Error::input(format!(
                "there is no credential for {}",
                location.describe()
            ))
            .hint(format!(
                "Set {SECRET_VARIABLE}, or run `fivekeep warehouse`."
            ))
        };
        Warehouse::connect(
            location,
            self.warehouse_secret(location)
                .await?
                .or(passwordless)
                .ok_or_else(missing)?,
        )
        .await
    }

    /// Stores nothing until the tables have been read. Gives which of them can be.
    pub async fn keep_warehouse(&self, location: Location, secret: SecretString) -> Result<String> {
        let readable = Warehouse::connect(&location, secret.clone())
            .await?
            .test()
            .await?;
        if location.keyring {
            Slot::warehouse(&self.name).write(&secret)?;
        } else {
            self.forget_warehouse()?;
        }
        Profiles::update(&self.home, &self.name, |profile| {
            profile.warehouse = Some(location)
        })?;
        Ok(readable)
    }

    pub fn forget_warehouse(&self) -> Result<()> {
        if self
            .profile
            .warehouse
            .as_ref()
            .is_some_and(|location| location.keyring)
        {
            Slot::warehouse(&self.name).delete()?;
        }
        ["usage", "activity"]
            .iter()
            .try_for_each(|what| files::remove(&self.home.cache(&self.name, what)))?;
        Profiles::update(&self.home, &self.name, |profile| profile.warehouse = None).map(drop)
    }

    /// What the cache has for this question, if that will do, or else the warehouse's answer.
    async fn cached_query<T: serde::Serialize + serde::de::DeserializeOwned>(
        &self,
        (what, question): (&str, String),
        location: &Location,
        freshness: Freshness,
        query: impl AsyncFnOnce(Warehouse) -> Result<T>,
    ) -> Result<Option<T>> {
        let (path, owner) = (
            self.home.cache(&self.name, what),
            credentials::digest(format!("{location:?} {question}")),
        );
        let freshness = if self.options.offline {
            Freshness::Cached
        } else {
            freshness
        };
        let cached = cache::read::<(Timestamp, T)>(&path, Some(&owner));
        match (freshness, cached) {
            (Freshness::Cached, cached) => Ok(cached.map(|(_, value)| value)),
            (Freshness::Recent, Some((at, value)))
                if Timestamp::now().duration_since(at) < RECENT =>
            {
                Ok(Some(value))
            }
            _ => {
                let value = query(self.warehouse(location).await?).await?;
                cache::write(&path, &owner, &(Timestamp::now(), &value)).ok();
                Ok(Some(value))
            }
        }
    }

    /// `None` if there is no source, or nothing cached where only that would do. `earliest` is a month that is needed.
    pub async fn usage(
        &self,
        freshness: Freshness,
        earliest: Option<Month>,
    ) -> Result<Option<Usage>> {
        match (self.profile.warehouse.clone(), self.exports()) {
            (Some(location), _) => {
                self.cached_query(
                    ("usage", String::new()),
                    &location,
                    freshness,
                    async move |warehouse: Warehouse| warehouse.usage(earliest).await,
                )
                .await
            }
            (None, Some(exports)) => run_blocking(move || exports.usage()).await.map(Some),
            (None, None) => Ok(None),
        }
    }

    /// The usage as the checks take it, for which a failure is an unknown and not the end.
    pub async fn usage_for_checks(
        &self,
        freshness: Freshness,
    ) -> Option<Result<Arc<Usage>, String>> {
        self.usage(freshness, None)
            .await
            .map(|usage| usage.map(Arc::new))
            .map_err(|error| error.full().trim_end_matches('.').to_owned())
            .transpose()
    }

    /// What the checks can use beyond the account and the policy, without being given a file.
    pub async fn check_inputs(
        &self,
        account: &Account,
        freshness: Freshness,
    ) -> Result<CheckInputs> {
        let lake_losses = super::lake_losses(&self.history(&account.id)?.runs);
        Ok(CheckInputs {
            usage: self.usage_for_checks(freshness).await,
            lake_losses,
            ..CheckInputs::default()
        })
    }

    /// Fivetran's logs, where there is a source for them, and the journal's writes.
    pub async fn timeline(
        &self,
        account: Arc<Account>,
        filter: Filter,
        freshness: Freshness,
    ) -> Result<Timeline> {
        let (names, wanted) = (account.clone(), filter.clone());
        let logs = match (self.profile.warehouse.clone(), self.exports()) {
            (Some(location), _) => {
                // The whole period is read and cached, so that another filter needs no query.
                let period = Filter {
                    since: filter.since,
                    until: filter.until,
                    ..Filter::default()
                };
                let question = ("activity", period.describe());
                let found = self
                    .cached_query(
                        question,
                        &location,
                        freshness,
                        async move |warehouse: Warehouse| warehouse.activity(&names, &period).await,
                    )
                    .await?;
                found.ok_or_else(|| {
                    Error::unfinished("no activity is cached for this period")
                        .hint("Run it once without --offline.")
                })?
            }
            (None, Some(exports)) => {
                run_blocking(move || exports.activity(&names, &wanted)).await?
            }
            (None, None) => Timeline::new(String::new(), Timestamp::now()),
        };
        self.with_journal(logs, &account, &filter)
    }

    pub fn with_journal(
        &self,
        mut timeline: Timeline,
        account: &Account,
        filter: &Filter,
    ) -> Result<Timeline> {
        timeline.names.learn(account);
        let runs = if account.id.as_str().is_empty() {
            Vec::new()
        } else {
            self.history(&account.id)?.runs
        };
        runs.iter()
            .flat_map(|run| journal_events(run, account))
            .for_each(|event| timeline.add(event, filter));
        Ok(timeline)
    }
}
