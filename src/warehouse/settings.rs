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
