//! Which credentials are in use, what they can read, and how much quota is left.

use serde::Serialize;
use strum::IntoEnumIterator;

use super::{Loaded, Session};
use crate::account::{Account, Caller, Source};
use crate::error::Result;
use crate::store::{Profiles, journal};
use crate::text;
use crate::warehouse::Location;

/// One line of `fivekeep doctor`.
#[derive(Clone, Debug, Serialize)]
pub struct Diagnosis {
    /// What was looked at.
    item: String,
    status: Status,
    detail: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
enum Status {
    Ok,
    Warning,
    Failed,
}

impl Diagnosis {
    fn new(item: &str, status: Status, detail: impl ToString) -> Self {
        Self {
            item: item.to_owned(),
            status,
            detail: detail.to_string(),
        }
    }

    fn ok(item: &str, detail: impl ToString) -> Self {
        Self::new(item, Status::Ok, detail)
    }

    fn warning(item: &str, detail: impl ToString) -> Self {
        Self::new(item, Status::Warning, detail)
    }

    pub fn failed(item: &str, detail: impl ToString) -> Self {
        Self::new(item, Status::Failed, detail)
    }

    pub fn has_failed(&self) -> bool {
        self.status == Status::Failed
    }
}

impl Session {
    /// What can be said without a request.
    pub fn diagnose_setup(&self) -> Vec<Diagnosis> {
        let policy = match self.likely_folder() {
            Ok(folder) => Diagnosis::ok("policy", folder.describe()),
            Err(error) => Diagnosis::failed("policy", error.full()),
        };
        let mut diagnoses = vec![self.diagnose_profile(), policy];
        diagnoses.push(Diagnosis::ok("log", self.home.log().display()));
        if let Some(client) = &self.client {
            let origin = format!("from {}", self.origin);
            diagnoses.push(Diagnosis::ok("credentials", origin));
            diagnoses.push(Diagnosis::ok("api", client.base()));
        }
        diagnoses
    }

    fn diagnose_profile(&self) -> Diagnosis {
        let profiles = Profiles::read(&self.home).unwrap_or_default().profiles;
        let others = text::list(profiles.keys().filter(|name| **name != self.name));
        if others.is_empty() {
            return Diagnosis::ok("profile", &self.name);
        }
        Diagnosis::ok("profile", format!("{} (others: {others})", self.name))
    }

    /// Tries the source of cost and activity, if there is one.
    pub async fn diagnose_data(&self) -> Diagnosis {
        if !self.has_data_source() {
            return Diagnosis::warning(
                "warehouse",
                "none, so there is no cost or activity; `fivekeep warehouse` sets one up",
            );
        }
        let outcome = match &self.profile.warehouse {
            Some(location) => self.try_warehouse(location).await,
            None => self.usage_coverage().await,
        };
        match outcome {
            Ok(detail) => Diagnosis::ok("warehouse", detail),
            Err(error) => Diagnosis::failed("warehouse", error.full()),
        }
    }

    pub async fn diagnose_directory(&self, account: &Account) -> Option<Diagnosis> {
        if !self.has_directory() {
            return None;
        }
        Some(match self.read_directory(account).await {
            Ok(roster) => Diagnosis::ok(
                "directory",
                format!("{}: {}", roster.origin, roster.headcount()),
            ),
            Err(error) => Diagnosis::failed("directory", error.full()),
        })
    }

    async fn try_warehouse(&self, location: &Location) -> Result<String> {
        if self.options.offline {
            return Ok(format!("{}: not tried offline", location.describe()));
        }
        let readable = self.connect_warehouse(location).await?.test().await?;
        Ok(format!("{}: {readable}", location.describe()))
    }

    pub fn diagnose_account(&self, loaded: &Loaded) -> Vec<Diagnosis> {
        let account = &loaded.account;
        let mut diagnoses = vec![diagnose_key(account)];
        for source in Source::iter().filter(|source| *source != Source::Schemas) {
            diagnoses.push(diagnose_source(account, source));
        }
        diagnoses.push(self.diagnose_quota());
        diagnoses.push(self.diagnose_journal(account));
        diagnoses.push(
            match loaded.folder.ensure_unrivalled(loaded.facts().today()) {
                Ok(()) => Diagnosis::ok("folder", loaded.folder.path().display()),
                Err(error) => Diagnosis::warning("folder", error.full()),
            },
        );
        diagnoses
    }

    fn diagnose_quota(&self) -> Diagnosis {
        let Some(quota) = self.client.as_ref().and_then(|client| client.quota()) else {
            return Diagnosis::warning("quota", "not reported");
        };
        let left = format!(
            "{} of {} requests left this hour",
            text::thousands(quota.remaining),
            text::thousands(quota.limit)
        );
        if quota.spare() == 0 {
            Diagnosis::warning("quota", left)
        } else {
            Diagnosis::ok("quota", left)
        }
    }

    fn diagnose_journal(&self, account: &Account) -> Diagnosis {
        let runs = match self.history(&account.id) {
            Ok(history) => text::count(history.runs.len(), "run"),
            Err(error) => return Diagnosis::failed("journal", error.full()),
        };
        let path = journal::path(&self.home, &account.id);
        Diagnosis::ok("journal", format!("{runs} in {}", path.display()))
    }
}

fn diagnose_key(account: &Account) -> Diagnosis {
    let name = account.caller_name();
    if account.caller_is_admin() {
        let kind = "an administrator's own key, which can do everything";
        return Diagnosis::ok("key", format!("{name}: {kind}"));
    }
    let kind = match account.caller {
        Caller::Key(_) => "a system key, which cannot see system keys",
        _ => "not an administrator's key, so lists may be filtered and writes refused",
    };
    Diagnosis::warning("key", format!("{name}: {kind}"))
}

fn diagnose_source(account: &Account, source: Source) -> Diagnosis {
    let item = match source {
        Source::Identity => "account".into(),
        _ => source.to_string(),
    };
    match account.missing(source) {
        None => Diagnosis::ok(&item, what_was_read(account, source)),
        Some(why) if source.is_essential() => Diagnosis::failed(&item, why),
        Some(why) => Diagnosis::warning(&item, why),
    }
}

fn what_was_read(account: &Account, source: Source) -> String {
    match source {
        Source::Identity => format!("{} ({})", account.name, account.id),
        Source::Users => text::count(account.users.len(), "user"),
        Source::Teams if account.teams_refused => "not available on this plan".into(),
        Source::Teams => text::count(account.teams.len(), "team"),
        Source::Destinations => text::count(account.destinations.len(), "destination"),
        Source::Connections => text::count(account.connections.len(), "connection"),
        Source::Keys => text::count(account.keys.len(), "key"),
        _ => "readable".into(),
    }
}
