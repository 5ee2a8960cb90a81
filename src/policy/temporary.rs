//! Roles that were given for a time. Fivetran has no end dates, so the policy keeps them.

use itertools::Itertools;
use jiff::Timestamp;
use serde::de::Error as _;
use serde::{Deserialize, Deserializer, Serialize};

use super::Policy;
use super::edit::Setting;
use crate::account::{Account, Holder, Role, Scope, Source};
use crate::text;

/// One term: a role with an end and a reason. A holder may have several in one place. It goes by
/// ids, so that renaming something cannot make it last for ever.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct TemporaryGrant {
    #[serde(with = "holder_as_text")]
    pub holder: Holder,
    pub scope: Scope,
    pub role: Role,
    /// The standing role, which is left once every term is over.
    pub before: Option<Role>,
    #[serde(deserialize_with = "instant")]
    pub until: Timestamp,
    pub reason: String,
}

impl TemporaryGrant {
    /// Its role as the account spells it. Someone may have typed a level, or pasted odd spaces.
    pub fn role_in(&self, account: &Account) -> Option<Role> {
        self.spelt_in(account, &self.role)
    }

    /// The standing role that it records. One that is no role of the account counts as none.
    pub fn before_in(&self, account: &Account) -> Option<Role> {
        self.spelt_in(account, self.before.as_ref()?)
    }

    fn spelt_in(&self, account: &Account, role: &Role) -> Option<Role> {
        let held = account.role_of(&self.holder, &self.scope);
        if account.roles.same(held, Some(role)) {
            return Some(role.clone());
        }
        let typed = role.as_str().split_whitespace().join(" ");
        let listed = account.find_role(&typed, self.scope.tier()).ok();
        // Custom roles are unknown to a key that may not list them.
        listed.or_else(|| (!account.has(Source::Roles)).then(|| typed.into()))
    }

    /// Whether the role that Fivetran shows is this one.
    pub fn is_held(&self, account: &Account) -> bool {
        let held = account.role_of(&self.holder, &self.scope);
        held.is_some() && account.roles.same(held, self.role_in(account).as_ref())
    }

    pub fn is_on(&self, holder: &Holder, scope: &Scope) -> bool {
        self.holder == *holder && self.scope == *scope
    }

    /// Whether the two are records of one term. Its standing role may have changed between them.
    pub fn is_same_term(&self, other: &Self) -> bool {
        self.is_on(&other.holder, &other.scope)
            && self.role == other.role
            && self.until == other.until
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
    /// If the role that is held is a temporary one, the term that lasts longest.
    pub fn temporary_grant(
        &self,
        account: &Account,
        holder: &Holder,
        scope: &Scope,
    ) -> Option<&TemporaryGrant> {
        let on_it = self
            .temporary
            .values()
            .filter(|grant| grant.is_on(holder, scope));
        on_it
            .filter(|grant| grant.is_held(account))
            .max_by_key(|grant| grant.until)
    }

    /// That term for each temporary role that is held, the first to end first.
    pub fn temporary_grants(&self, account: &Account) -> Vec<&TemporaryGrant> {
        let held = self
            .temporary
            .values()
            .filter(|grant| grant.is_held(account));
        let longest = held
            .into_grouping_map_by(|grant| (&grant.holder, &grant.scope))
            .max_by_key(|_, grant| grant.until);
        longest
            .into_values()
            .sorted_by_key(|grant| (grant.until, &grant.holder, &grant.scope))
            .collect()
    }
}

/// Written as a TOML time or as a string.
pub(super) fn instant<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Timestamp, D::Error> {
    let text = match toml::Value::deserialize(deserializer)? {
        toml::Value::String(text) => text,
        toml::Value::Datetime(time) => time.to_string(),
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
