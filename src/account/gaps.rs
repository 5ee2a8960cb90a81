//! What could not be read, so that a hole in the data is never taken for an answer.

use serde::{Deserialize, Serialize};

use super::{Account, Caller};

/// A kind of data that is read, and can fail, on its own.
#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Serialize,
    Deserialize,
    strum::Display,
    strum::EnumIter,
)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "lowercase")]
pub enum Source {
    #[strum(to_string = "the key's identity")]
    Identity,
    Users,
    Teams,
    Destinations,
    Connections,
    #[strum(to_string = "team members")]
    Members,
    #[strum(to_string = "destination grants")]
    DestinationGrants,
    #[strum(to_string = "connection grants")]
    ConnectionGrants,
    Roles,
    #[strum(to_string = "system keys")]
    Keys,
    #[strum(to_string = "personal API keys")]
    PersonalKeys,
    Webhooks,
    #[strum(to_string = "log services")]
    LogServices,
    #[strum(to_string = "destination settings")]
    Settings,
    #[strum(to_string = "Platform Connector settings")]
    Platform,
    #[strum(to_string = "schema policies")]
    Schemas,
}

impl Source {
    /// Without these, nobody can say who has access.
    pub fn is_essential(self) -> bool {
        matches!(
            self,
            Self::Users
                | Self::Teams
                | Self::Destinations
                | Self::Connections
                | Self::Members
                | Self::DestinationGrants
                | Self::ConnectionGrants
        )
    }
}

/// Why a source is not there.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Gap {
    Loading,
    Failed(String),
}

impl Account {
    /// Whether every essential source was read.
    pub fn is_complete(&self) -> bool {
        !self.gaps.keys().any(|source| source.is_essential())
    }

    pub fn has(&self, source: Source) -> bool {
        !self.gaps.contains_key(&source)
    }

    /// Whether schema policies were asked for.
    pub fn has_schemas(&self) -> bool {
        self.connections
            .values()
            .any(|connection| connection.schema.is_some())
    }

    /// Why a source is missing, as a sentence without its full stop.
    pub fn missing(&self, source: Source) -> Option<String> {
        self.gaps.get(&source).map(|gap| match gap {
            Gap::Loading => format!("still loading {source}"),
            Gap::Failed(reason) => format!("could not read {source}: {reason}"),
        })
    }

    /// Why the answer to "who has access" is partial.
    pub fn why_partial(&self) -> Option<String> {
        let source = self.gaps.keys().find(|source| source.is_essential())?;
        self.missing(*source)
    }

    pub fn caller_is_admin(&self) -> bool {
        let Caller::User(id) = &self.caller else {
            return false;
        };
        self.users.get(id).is_some_and(|user| self.is_admin(user))
    }

    /// Everything a reader of an answer should know about its limits.
    pub fn warnings(&self) -> Vec<String> {
        let mut warnings: Vec<_> = self
            .gaps
            .keys()
            .filter_map(|source| self.missing(*source))
            .collect();
        if self.is_complete() && !self.caller_is_admin() {
            let warning = "this is not an administrator's own key, \
                so Fivetran may have left things out of its lists";
            warnings.push(warning.into());
        }
        if self.teams_refused {
            let warning = "Fivetran refused to list teams, \
                which is taken to mean that this plan has none";
            warnings.push(warning.into());
        }
        warnings.extend(self.clock_lead.warning());
        warnings.extend(self.age_warning());
        warnings
    }

    pub fn age_warning(&self) -> Option<String> {
        let since = self.read_at.strftime("%Y-%m-%d %H:%M UTC");
        self.is_continued.then(|| {
            format!(
                "this went on from a read that the quota cut short, and is in part from {since}"
            )
        })
    }
}
