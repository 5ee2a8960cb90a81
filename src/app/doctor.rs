//! Which credentials are in use, what they can read, and how much quota is left.

use serde::Serialize;
use strum::IntoEnumIterator;

use super::{Loaded, Session};
use crate::{
    account::{Caller, Source},
    store::{Profiles, journal},
    text,
};

#[derive(Clone, Debug, Serialize)]
pub struct Diagnosis {
    pub item: String,
    /// `ok`, `warning` or `failed`.
    pub status: &'static str,
    pub detail: String,
}

impl Diagnosis {
    pub fn new(item: &str, status: &'static str, detail: impl ToString) -> Self {
        Self {
            item: item.to_owned(),
            status,
            detail: detail.to_string(),
        }
    }
}

impl Session {
    /// What can be said without a request.
    pub fn diagnose_setup(&self) -> Vec<Diagnosis> {
        let others = Profiles::read(&self.home)
            .map(|all| text::list(all.profiles.keys().filter(|name| **name != self.name)))
            .unwrap_or_default();
        let profile = if others.is_empty() {
            self.name.clone()
        } else {
            format!("{} (others: {others})", self.name)
        };
        let mut found = vec![
            Diagnosis::new("profile", "ok", profile),
            Diagnosis::new("policy", "ok", self.policy_file.describe()),
        ];
        if let Some(client) = &self.client {
            found.extend([
                Diagnosis::new("credentials", "ok", format!("from {}", self.origin)),
                Diagnosis::new("api", "ok", client.base()),
            ]);
        }
        found
    }

    /// Tries the source of cost and activity, if there is one.
    pub async fn diagnose_data(&self) -> Diagnosis {
        let tried = match (&self.profile.warehouse, &self.profile.exports) {
            (Some(location), _) if self.options.offline => {
                Ok(format!("{}: not tried offline", location.describe()))
            }
            (Some(location), _) => {
                async {
                    Ok(format!(
                        "{}: {}",
                        location.describe(),
                        self.warehouse(location).await?.test().await?
                    ))
                }
                .await
            }
            (None, Some(_)) => self
                .usage(super::Freshness::Fresh, None)
                .await
                .map(|usage| usage.map(|usage| usage.coverage()).unwrap_or_default()),
            (None, None) => {
                return Diagnosis::new(
                    "warehouse",
                    "warning",
                    "none, so there is no cost or activity; `fivekeep warehouse` sets one up",
                );
            }
        };
        tried.map_or_else(
            |error| Diagnosis::new("warehouse", "failed", error.full()),
            |found| Diagnosis::new("warehouse", "ok", found),
        )
    }

    pub fn diagnose_account(&self, Loaded { account, .. }: &Loaded) -> Vec<Diagnosis> {
        let (status, kind) = match &account.caller {
            _ if account.caller_is_admin() => {
                ("ok", "an administrator's own key, which can do everything")
            }
            Caller::Key(_) => ("warning", "a system key, which cannot see system keys"),
            _ => (
                "warning",
                "not an administrator's key, so lists may be filtered and writes refused",
            ),
        };
        let mut found = vec![Diagnosis::new(
            "key",
            status,
            format!("{}: {kind}", account.caller_name()),
        )];
        for source in Source::iter().filter(|source| *source != Source::Schemas) {
            let size = match source {
                Source::Identity => format!("{} ({})", account.name, account.id),
                Source::Users => text::count(account.users.len(), "user"),
                Source::Teams if account.teams_refused => "not available on this plan".into(),
                Source::Teams => text::count(account.teams.len(), "team"),
                Source::Destinations => text::count(account.destinations.len(), "destination"),
                Source::Connections => text::count(account.connections.len(), "connection"),
                Source::Keys => text::count(account.keys.len(), "key"),
                _ => "readable".into(),
            };
            let item = if source == Source::Identity {
                "account".into()
            } else {
                source.to_string()
            };
            found.push(match account.missing(source) {
                None => Diagnosis::new(&item, "ok", size),
                Some(why) => Diagnosis::new(
                    &item,
                    if source.is_essential() {
                        "failed"
                    } else {
                        "warning"
                    },
                    why,
                ),
            });
        }
        found.push(
            match self.client.as_ref().and_then(|client| client.quota()) {
                Some(quota) => {
                    let left = format!(
                        "{} of {} requests left this hour",
                        text::thousands(quota.remaining),
                        text::thousands(quota.limit)
                    );
                    Diagnosis::new(
                        "quota",
                        if quota.spare() == 0 { "warning" } else { "ok" },
                        left,
                    )
                }
                None => Diagnosis::new("quota", "warning", "not reported"),
            },
        );
        found.push(match self.history(&account.id) {
            Ok(history) => Diagnosis::new(
                "journal",
                "ok",
                format!(
                    "{} in {}",
                    text::count(history.runs.len(), "run"),
                    journal::path(&self.home, &account.id).display()
                ),
            ),
            Err(error) => Diagnosis::new("journal", "failed", error.full()),
        });
        found
    }
}
