//! The things an account is made of.

use std::collections::BTreeMap;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::{ConnectionId, DestinationId, Lake, Role, Scope, TeamId, UserId, WebhookId};
use crate::text;

/// The roles that one user or team holds in its own name.
pub type Grants = BTreeMap<Scope, Role>;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct User {
    pub id: UserId,
    pub email: String,
    pub given_name: String,
    pub family_name: String,
    /// They have not accepted their invitation yet.
    pub invited: bool,
    pub suspended: bool,
    pub service_account: bool,
    /// `None` when the account does not reveal it.
    pub has_api_key: Option<bool>,
    pub created_at: Option<Timestamp>,
    /// The last login. `None` for someone who never logged in.
    pub logged_in_at: Option<Timestamp>,
    pub grants: Grants,
}

impl User {
    pub fn full_name(&self) -> String {
        let name = format!("{} {}", self.given_name, self.family_name);
        name.trim().to_owned()
    }

    /// A person who could log in today: not suspended, not a service account, invitation accepted.
    pub fn can_log_in(&self) -> bool {
        !self.suspended && !self.invited && !self.service_account
    }

    pub fn teams(&self) -> impl Iterator<Item = (&TeamId, &Role)> {
        self.grants.iter().filter_map(|(scope, role)| match scope {
            Scope::Team(id) => Some((id, role)),
            _ => None,
        })
    }

    /// Days since the last login or, for someone who never logged in, since they were added.
    pub fn idle_days(&self, now: Timestamp) -> Option<i64> {
        let since = self.logged_in_at.or(self.created_at)?;
        Some(text::days(since, now))
    }

    pub fn last_login(&self, now: Timestamp) -> String {
        text::days_ago(self.logged_in_at, now)
    }

    /// What sets this user apart from an ordinary active person.
    pub fn marks(&self) -> Vec<&'static str> {
        let mut marks = Vec::new();
        if self.suspended {
            marks.push("suspended");
        }
        if self.invited {
            marks.push("invited");
        }
        if self.service_account {
            marks.push("service account");
        }
        if self.has_api_key == Some(true) {
            marks.push("API key");
        }
        marks
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Team {
    pub id: TeamId,
    pub name: String,
    pub description: String,
    pub grants: Grants,
}

#[derive(Debug, Clone, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct TeamDetails {
    pub name: String,
    pub description: String,
}

impl Team {
    pub fn details(&self) -> TeamDetails {
        TeamDetails {
            name: self.name.clone(),
            description: self.description.clone(),
        }
    }
}

/// The destination roles among some grants.
pub fn destination_grants(grants: &Grants) -> impl Iterator<Item = (&DestinationId, &Role)> {
    grants.iter().filter_map(|(scope, role)| match scope {
        Scope::Destination(id) => Some((id, role)),
        _ => None,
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
    pub lake: Option<Lake>,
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
        let database = self.site.database.as_ref()?.to_lowercase();
        match &self.site.host {
            Some(host) => Some(format!("{}/{database}", host.to_lowercase())),
            None => Some(database),
        }
    }

    /// Whether fivekeep can read the Platform Connector's tables from it.
    pub fn can_be_queried(&self) -> bool {
        const WAREHOUSES: [&str; 5] = [
            "snowflake",
            "big_query",
            "managed_big_query",
            "databricks",
            "redshift",
        ];
        let service = self.service.as_deref().unwrap_or_default();
        WAREHOUSES.contains(&service) || service.contains("postgres")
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

/// The service of a Platform Connector.
pub const PLATFORM_SERVICE: &str = "fivetran_log";

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Connection {
    pub id: ConnectionId,
    pub destination: DestinationId,
    pub name: String,
    pub service: String,
    pub paused: bool,
    pub broken: bool,
    /// Its setup was never finished, so it cannot sync.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub incomplete: bool,
    /// Only in what a plan would leave: it is resumed, and has had no time to sync.
    #[serde(skip)]
    pub just_resumed: bool,
    /// May name a deleted user, or Fivetran itself.
    pub created_by: Option<UserId>,
    pub created_at: Option<Timestamp>,
    /// The last successful sync.
    pub succeeded_at: Option<Timestamp>,
    /// For a Platform Connector: whether it covers the whole account. `None` when that could not
    /// be read.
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

/// A table under its names at the source, which writes use, and in the warehouse, which usage data
/// uses.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Table {
    pub schema: String,
    pub name: String,
    /// Its schema and name in the warehouse.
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
    Incomplete,
    /// Not paused, yet no sync has succeeded for days.
    Stale,
}

pub const PAUSE_HOLDS_THE_LOG: &str = "if it reads the database's log, the source keeps \
 that log and its disk can fill; once the log is gone, a full re-sync follows";

/// Words in the names of the services that can read a database's change log.
const DATABASE_SERVICES: [&str; 12] = [
    "postgres",
    "mysql",
    "maria",
    "aurora",
    "sql_server",
    "sqlserver",
    "azure_sql",
    "oracle",
    "mongo",
    "documentdb",
    "db2",
    "hana",
];

impl Connection {
    /// The list of connections does not say how one syncs, so any database is taken to.
    pub fn may_hold_source_log(&self) -> bool {
        DATABASE_SERVICES
            .iter()
            .any(|word| self.service.contains(word))
    }

    pub fn is_platform(&self) -> bool {
        self.service == PLATFORM_SERVICE
    }

    pub fn health(&self, now: Timestamp) -> Health {
        // The slowest schedule is daily, so three days is two missed syncs.
        let is_recent = |time: Timestamp| text::days(time, now) < 3;
        if self.paused {
            return Health::Paused;
        }
        if self.broken {
            return Health::Broken;
        }
        if self.incomplete {
            return Health::Incomplete;
        }
        match self.succeeded_at {
            Some(time) if is_recent(time) => Health::Syncing,
            _ if self.just_resumed => Health::Pending,
            None if self.created_at.is_some_and(is_recent) => Health::Pending,
            _ => Health::Stale,
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Webhook {
    pub id: WebhookId,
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

/// The things besides connections and webhooks whose creator Fivetran records.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display, strum::EnumIter)]
pub enum InstallationKind {
    #[strum(to_string = "proxy agents")]
    ProxyAgent,
    #[strum(to_string = "hybrid deployment agents")]
    HybridAgent,
    #[strum(to_string = "private links")]
    PrivateLink,
    #[strum(to_string = "transformation projects")]
    TransformationProject,
}

#[derive(Clone, Debug)]
pub struct Installation {
    pub name: String,
    pub created_by: Option<UserId>,
}

/// Each kind's list, or why it could not be read.
pub type Installations = Vec<(InstallationKind, Result<Vec<Installation>, String>)>;
