//! Where a profile finds the Platform Connector's tables. The credential is never among these
//! settings.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

#[derive(
    Clone,
    Copy,
    Debug,
    Default,
    PartialEq,
    Serialize,
    Deserialize,
    strum::Display,
    strum::EnumString,
    strum::VariantNames,
    strum::EnumIter,
)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Dialect {
    Snowflake,
    BigQuery,
    Databricks,
    #[default]
    Postgres,
    Redshift,
}

impl Dialect {
    /// As its makers write it.
    pub fn name(self) -> &'static str {
        match self {
            Self::Snowflake => "Snowflake",
            Self::BigQuery => "BigQuery",
            Self::Databricks => "Databricks",
            Self::Postgres => "PostgreSQL",
            Self::Redshift => "Redshift",
        }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Location {
    pub kind: Dialect,
    /// A host, with a port or as a URL if need be.
    pub host: Option<String>,
    /// A database, a BigQuery project or a Databricks catalog.
    pub database: Option<String>,
    pub schema: String,
    pub user: Option<String>,
    /// A Snowflake warehouse, or a Databricks warehouse's id or HTTP path.
    pub compute: Option<String>,
    pub role: Option<String>,
    /// BigQuery's location.
    pub region: Option<String>,
    /// On Snowflake: the token is OAuth's, and not a programmatic access token.
    pub oauth: bool,
    /// The most that one BigQuery query may bill, in GiB.
    pub max_gib: Option<u32>,
    /// For Postgres and Redshift: certificates in PEM to trust besides the system's.
    pub ca: Option<PathBuf>,
    /// A command that prints the credential.
    pub command: Option<String>,
    /// Whether the credential is in the keyring.
    pub keyring: bool,
}

/// A part of a warehouse's location that may be asked for.
#[derive(Clone, Copy, PartialEq, strum::Display, strum::EnumIter)]
#[strum(serialize_all = "lowercase")]
pub enum LocationPart {
    Host,
    Database,
    Schema,
    User,
    Compute,
    Role,
    Region,
}

impl LocationPart {
    pub fn applies_to(self, kind: Dialect) -> bool {
        match self {
            Self::Database | Self::Schema => true,
            Self::Host => kind != Dialect::BigQuery,
            Self::User => matches!(kind, Dialect::Postgres | Dialect::Redshift),
            Self::Compute => matches!(kind, Dialect::Snowflake | Dialect::Databricks),
            Self::Role => kind == Dialect::Snowflake,
            Self::Region => kind == Dialect::BigQuery,
        }
    }
}

impl Location {
    pub fn part(&self, part: LocationPart) -> Option<&String> {
        match part {
            LocationPart::Host => self.host.as_ref(),
            LocationPart::Database => self.database.as_ref(),
            LocationPart::Schema => Some(&self.schema),
            LocationPart::User => self.user.as_ref(),
            LocationPart::Compute => self.compute.as_ref(),
            LocationPart::Role => self.role.as_ref(),
            LocationPart::Region => self.region.as_ref(),
        }
    }

    pub fn set_part(&mut self, part: LocationPart, value: Option<String>) {
        match part {
            LocationPart::Host => self.host = value,
            LocationPart::Database => self.database = value,
            LocationPart::Schema => self.schema = value.unwrap_or_default(),
            LocationPart::User => self.user = value,
            LocationPart::Compute => self.compute = value,
            LocationPart::Role => self.role = value,
            LocationPart::Region => self.region = value,
        }
    }
}

impl Dialect {
    pub fn credential_name(self) -> &'static str {
        match self {
            Self::Snowflake => "Programmatic access token",
            Self::BigQuery => "Access token",
            Self::Databricks => "Personal access token",
            Self::Postgres | Self::Redshift => "Password",
        }
    }
}
