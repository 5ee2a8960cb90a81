//! Managed data lakes, and who can obtain their write credentials.

use serde::{Deserialize, Serialize};

use super::{Account, Destination, DestinationId, Level, Principal, Reach};

/// A lake's settings. They hold no secret, and nothing about the write pair: the API does not
/// know it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Lake {
    /// S3, ADLS, GCS or OneLake.
    pub store: Option<String>,
    /// The bucket or container, and the prefix in it.
    pub path: Option<String>,
    /// The address of its catalog service.
    pub endpoint: Option<String>,
    pub catalog: Option<String>,
    /// The client id of the read-only pair.
    pub reader_id: Option<String>,
    pub extra_catalogs: Vec<String>,
    pub retention: Option<String>,
    /// Whether Lake Compute is on, where the API says.
    pub compute: Option<bool>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, strum::Display)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum LakeKind {
    Managed,
    /// It has no catalog, and so no write credentials.
    Legacy,
}

impl LakeKind {
    pub fn of(service: &str) -> Option<Self> {
        match service {
            "managed_data_lake" | "databricks_via_managed_data_lake" => Some(Self::Managed),
            "new_s3_datalake" | "adls" | "onelake" => Some(Self::Legacy),
            _ => None,
        }
    }
}

/// Whether someone can make or copy a lake's write pair.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, strum::Display)]
#[serde(rename_all = "kebab-case")]
pub enum WritePower {
    /// Fivetran does not say whether Edit Destination, Account Analyst or a custom role reaches it.
    #[strum(to_string = "cannot tell")]
    CannotTell,
    #[strum(to_string = "yes")]
    Yes,
}

impl Reach {
    pub fn write_power(&self) -> Option<WritePower> {
        match self.level() {
            Level::Manage => Some(WritePower::Yes),
            Level::Edit | Level::Unknown => Some(WritePower::CannotTell),
            _ => None,
        }
    }
}

impl Destination {
    pub fn lake_kind(&self) -> Option<LakeKind> {
        LakeKind::of(self.service.as_deref()?)
    }

    pub fn is_managed_lake(&self) -> bool {
        self.lake_kind() == Some(LakeKind::Managed)
    }
}

impl Account {
    pub fn managed_lakes(&self) -> impl Iterator<Item = &Destination> {
        self.destinations
            .values()
            .filter(|destination| destination.is_managed_lake())
    }

    /// The people who can, or might, obtain a lake's write pair. No key can: it is only in the
    /// dashboard.
    pub fn lake_writers(&self, lake: &DestinationId) -> Vec<(Principal<'_>, WritePower, Reach)> {
        self.who(lake, None)
            .into_iter()
            .filter(|(who, _)| matches!(who, Principal::User(_)))
            .filter_map(|(who, reach)| Some((who, reach.write_power()?, reach)))
            .collect()
    }
}
