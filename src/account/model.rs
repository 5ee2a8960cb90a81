//! The things an account is made of.

use std::collections::BTreeMap;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::{ConnectionId, DestinationId, Role, Scope, TeamId, UserId};
use crate::text;

/// The roles that one user or team holds in its own name.
pub type Grants = BTreeMap<Scope, Role>;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct User {
    pub id: UserId,
    pub email: String,
    pub given_name: String,
    pub family_name: String,
    pub invited: bool,
    pub suspended: bool,
    pub service_account: bool,
    /// `None` when the account does not reveal it.
    pub has_api_key: Option<bool>,
    pub created_at: Option<Timestamp>,
    pub logged_in_at: Option<Timestamp>,
    pub grants: Grants,
}

impl User {
    pub fn full_name(&self) -> String {
        format!("{} {}", self.given_name, self.family_name)
            .trim()
            .to_owned()
    }

    /// A person who could log in today: not suspended, not a service account, invitation accepted.
    pub fn can_log_in(&self) -> bool {
        !self.suspended && !self.invited && !self.service_account
    }

    pub fn teams(&self) -> impl Iterator<Item = (&TeamId, &Role)> {
        self.grants.iter().filter_map(|(scope, role)| {
            if let Scope::Team(id) = scope {
                Some((id, role))
            } else {
                None
            }
        })
    }

    /// Days since the last login or, for someone who never logged in, since they were added.
    pub fn idle_days(&self, now: Timestamp) -> Option<i64> {
        self.logged_in_at
            .or(self.created_at)
            .map(|then| text::days(then, now))
    }

    pub fn last_login(&self, now: Timestamp) -> String {
        self.logged_in_at.map_or("never".into(), |then| {
            format!("{} d ago", text::days(then, now).max(0))
        })
    }

    /// What sets this user apart from an ordinary active person.
    pub fn marks(&self) -> Vec<&'static str> {
        let marks = [
            (self.suspended, "suspended"),
            (self.invited, "invited"),
            (self.service_account, "service account"),
            (self.has_api_key == Some(true), "API key"),
        ];
        marks
            .into_iter()
            .filter_map(|(applies, mark)| applies.then_some(mark))
            .collect()
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Team {
    pub id: TeamId,
    pub name: String,
    pub description: String,
    pub grants: Grants,
}

/// The destination roles among some grants.
pub fn destination_grants(grants: &Grants) -> impl Iterator<Item = (&DestinationId, &Role)> {
    grants.iter().filter_map(|(scope, role)| {
        if let Scope::Destination(id) = scope {
            Some((id, role))
        } else {
            None
        }
    })
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Destination {
    pub id: DestinationId,
    pub name: String,
    /// `None` for a group that has no destination yet.
    pub service: Option<String>,
    pub created_at: Option<Timestamp>,
    pub site: Site,
    /// For a lake whose settings have been read.
    pub lake: Option<super::Lake>,
}

/// Where a destination's data lands. Holds no credential.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Site {
    pub host: Option<String>,
    pub port: Option<u16>,
    /// A database, a BigQuery project or a Databricks catalog.
    pub database: Option<String>,
    /// A Snowflake warehouse or a Databricks HTTP path.
    pub compute: Option<String>,
    pub location: Option<String>,
}

impl Destination {
    /// Equal for two destinations that write into one database.
    pub fn database(&self) -> Option<String> {
        let Site { host, database, .. } = &self.site;
        Some(
            host.iter()
                .chain([database.as_ref()?])
                .map(|part| part.to_lowercase())
                .collect::<Vec<_>>()
                .join("/"),
        )
    }

    pub fn service_name(&self) -> &str {
        match self.service.as_deref() {
            None => "no destination",
            Some("snowflake") => "Snowflake",
            Some("big_query") => "BigQuery",
            Some("databricks") => "Databricks",
            Some("redshift") => "Redshift",
            Some("postgres_warehouse") => "PostgreSQL",
            Some("managed_data_lake") => "Managed data lake",
            Some(other) => other,
        }
    }
}

pub const PLATFORM_SERVICE: &str = "fivetran_log";

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Connection {
    pub id: ConnectionId,
    pub destination: DestinationId,
    pub name: String,
    pub service: String,
    pub paused: bool,
    pub broken: bool,
    /// May name a deleted user, or Fivetran itself.
    pub created_by: Option<UserId>,
    pub created_at: Option<Timestamp>,
    pub succeeded_at: Option<Timestamp>,
    /// For a Platform Connector: whether it covers the whole account. `None` when that could not be read.
    pub account_level: Option<bool>,
    /// Read only on request.
    pub schema: Option<Schema>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Schema {
    /// Fivetran's `schema_change_handling`.
    pub on_change: Option<String>,
    pub tables: Vec<Table>,
}

/// A table under its names at the source, which writes use, and in the warehouse, which usage data uses.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Table {
    pub schema: String,
    pub name: String,
    pub lands_in: (String, String),
    pub enabled: bool,
    /// Fivetran does not let it be switched.
    pub fixed: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display)]
#[strum(serialize_all = "lowercase")]
pub enum Health {
    Syncing,
    /// New, with no sync finished yet.
    Pending,
    Paused,
    Broken,
    /// Not paused, yet no sync has succeeded for days.
    Stale,
}

impl Connection {
    pub fn is_platform(&self) -> bool {
        self.service == PLATFORM_SERVICE
    }

    pub fn health(&self, now: Timestamp) -> Health {
        // The slowest schedule is daily, so three days is two missed syncs.
        let recent = |time: Option<Timestamp>| time.is_some_and(|time| text::days(time, now) < 3);
        match () {
            () if self.paused => Health::Paused,
            () if self.broken => Health::Broken,
            () if recent(self.succeeded_at) => Health::Syncing,
            () if self.succeeded_at.is_none() && recent(self.created_at) => Health::Pending,
            () => Health::Stale,
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Webhook {
    pub id: String,
    /// Only the host: a webhook's path and query often carry a token.
    pub host: String,
    pub created_by: Option<UserId>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct LogService {
    /// `None` when it covers the whole account.
    pub destination: Option<DestinationId>,
    pub service: String,
    pub enabled: bool,
}
