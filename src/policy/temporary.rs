//! Roles that were given for a time. Fivetran has no end dates, so the policy keeps them.

use itertools::Itertools;
use jiff::Timestamp;
use serde::de::Error as _;
use serde::{Deserialize, Deserializer, Serialize};

use super::Policy;
use super::edit::Setting;
use crate::account::{Account, Holder, Role, Scope};
use crate::text;

/// It goes by ids, so that renaming something cannot make a grant last for ever.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct TemporaryGrant {
    #[serde(with = "holder_as_text")]
    pub holder: Holder,
    pub scope: Scope,
    pub role: Role,
    /// The direct role to return to.
    pub before: Option<Role>,
    #[serde(deserialize_with = "instant")]
    pub until: Timestamp,
    pub reason: String,
}

impl TemporaryGrant {
    /// False if it was never made, or someone has changed or removed the role since.
    pub fn is_held(&self, account: &Account) -> bool {
        account
            .roles
            .same(account.role_of(&self.holder, &self.scope), Some(&self.role))
    }

    /// "3 h left", or "overdue by 2 d".
    pub fn time_left(&self, now: Timestamp) -> String {
        if self.until <= now {
            return format!("overdue by {}", text::age(self.until, now));
        }
        format!("{} left", text::age(now, self.until))
    }

    /// Its fields in the policy file.
    pub fn settings(&self) -> [(&'static str, Setting); 6] {
        let before = self.before.as_ref().map_or("", Role::as_str);
        [
            ("holder", Setting::Text(holder_as_text::text(&self.holder))),
            ("scope", Setting::Text(self.scope.clone().into())),
            ("role", Setting::Text(self.role.to_string())),
            ("before", Setting::typed(before)),
            ("until", Setting::Text(text::rfc3339(self.until))),
            ("reason", Setting::Text(self.reason.clone())),
        ]
    }
}

impl Policy {
    /// The record for this role, held or not, with the label that it is under.
    pub fn temporary_record(
        &self,
        holder: &Holder,
        scope: &Scope,
    ) -> Option<(&String, &TemporaryGrant)> {
        self.temporary
            .iter()
            .find(|(_, grant)| grant.holder == *holder && grant.scope == *scope)
    }

    /// The record, if the role that is held is the temporary one.
    pub fn temporary_grant(
        &self,
        account: &Account,
        holder: &Holder,
        scope: &Scope,
    ) -> Option<&TemporaryGrant> {
        let (_, grant) = self.temporary_record(holder, scope)?;
        grant.is_held(account).then_some(grant)
    }

    /// Those that are held, the first to end first.
    pub fn temporary_grants(&self, account: &Account) -> Vec<&TemporaryGrant> {
        let held = self
            .temporary
            .values()
            .filter(|grant| grant.is_held(account));
        held.sorted_by_key(|grant| grant.until).collect()
    }
}

/// Written as a TOML time or as a string.
pub(super) fn instant<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Timestamp, D::Error> {
    let text = match toml::Value::deserialize(deserializer)? {
        toml::Value::String(text) => text,
        other => other.to_string(),
    };
    text.parse().map_err(|_| {
        D::Error::custom(format!(
            "\"{text}\" is not a time such as 2026-06-15T16:00:00Z"
        ))
    })
}

/// `user:ID` or `team:ID`.
mod holder_as_text {
    use serde::de::Error;
    use serde::{Deserialize, Deserializer, Serializer};

    use crate::account::Holder;

    pub fn text(holder: &Holder) -> String {
        match holder {
            Holder::User(id) => format!("user:{id}"),
            Holder::Team(id) => format!("team:{id}"),
        }
    }

    pub fn serialize<S: Serializer>(holder: &Holder, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(&text(holder))
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Holder, D::Error> {
        match String::deserialize(deserializer)?.split_once(':') {
            Some(("user", id)) => Ok(Holder::User(id.into())),
            Some(("team", id)) => Ok(Holder::Team(id.into())),
            _ => Err(D::Error::custom("write the holder as user:ID or team:ID")),
        }
    }
}
