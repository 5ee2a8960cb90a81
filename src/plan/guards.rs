//! What fivekeep refuses to do, whatever a plan says: lock out the caller, a break-glass user or the company.

use std::collections::BTreeSet;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::{Change, Hold};
use crate::{
    account::{
        ADMINISTRATOR, Account, Caller, Direction, Holder, Object, Scope, Source, User, UserId,
        user_diff,
    },
    policy::Policy,
    text,
};

/// The part of a policy that guards enforce. A plan records it, and applying adds the current policy's.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Protections {
    pub break_glass: BTreeSet<String>,
    /// They do not count as working administrators.
    pub service_users: BTreeSet<String>,
    pub min_admins: usize,
    pub scim: bool,
}

impl Protections {
    pub fn of(policy: &Policy) -> Self {
        let addresses = |list: &[String]| {
            list.iter()
                .map(|address| address.trim().to_lowercase())
                .collect()
        };
        Self {
            break_glass: addresses(&policy.break_glass),
            service_users: addresses(&policy.service_users),
            min_admins: policy.thresholds.min_admins,
            scim: policy.uses_scim(),
        }
    }

    pub fn and(mut self, other: &Self) -> Self {
        self.break_glass.extend(
            other
                .break_glass
                .iter()
                .map(|address| address.to_lowercase()),
        );
        self.service_users.extend(
            other
                .service_users
                .iter()
                .map(|address| address.to_lowercase()),
        );
        Self {
            min_admins: self.min_admins.max(other.min_admins),
            scim: self.scim || other.scim,
            ..self
        }
    }

    fn working_admins(&self, account: &Account) -> usize {
        account
            .admins()
            .filter(|user| {
                user.can_log_in() && !self.service_users.contains(&user.email.to_lowercase())
            })
            .count()
    }
}

pub struct Guards {
    protections: Protections,
    /// The administrator minimum is waived, down to one. Never read from a plan file.
    waived: bool,
    /// The people who may lose nothing, with what they are.
    protected: Vec<(UserId, &'static str)>,
}

impl Change {
    /// Whether it could cost someone the administrator role.
    pub fn may_remove_admin(&self, account: &Account) -> bool {
        match self {
            Self::DeleteUser { user, .. } => account
                .users
                .get(user)
                .is_some_and(|user| account.is_admin(user)),
            Self::Role {
                scope: Scope::Team(team),
                to: None,
                ..
            } => account.is_admin_team(team),
            Self::Role {
                holder,
                scope: Scope::Account,
                ..
            } => account
                .role_of(holder, &Scope::Account)
                .is_some_and(|role| account.roles.is(role, ADMINISTRATOR)),
            _ => false,
        }
    }

    fn bears_on(&self, user: &User) -> bool {
        match self {
            Self::Role {
                holder: Holder::Team(team),
                ..
            } => user.grants.contains_key(&Scope::Team(team.clone())),
            _ => self.subject() == Object::User(user.id.clone()),
        }
    }
}

impl Guards {
    pub fn new(account: &Account, protections: Protections, waived: bool) -> Self {
        let standing = |user: &User| match () {
            () if account.caller == Caller::User(user.id.clone()) => {
                Some("the user whose key fivekeep is using")
            }
            () => protections
                .break_glass
                .contains(&user.email.to_lowercase())
                .then_some("a break-glass user"),
        };
        let protected = account
            .users
            .values()
            .filter_map(|user| Some((user.id.clone(), standing(user)?)))
            .collect();
        Self {
            protections,
            waived,
            protected,
        }
    }

    /// Why guards cannot work at all on this reading of the account.
    pub fn blind(account: &Account) -> Option<String> {
        let unidentified = (account.caller == Caller::Unknown)
            .then(|| "Fivetran did not say whose key this is".to_owned());
        let why = account
            .why_partial()
            .or(account.missing(Source::Identity))
            .or(unidentified)?;
        Some(format!("the guards cannot judge any change: {why}"))
    }

    /// What makes this person untouchable, if anything does.
    pub fn protects(&self, user: &UserId) -> Option<&'static str> {
        self.protected
            .iter()
            .find(|(id, _)| id == user)
            .map(|(_, what)| *what)
    }

    /// Whether `change` could take something from the caller or a break-glass user.
    fn touches_protected(&self, change: &Change, account: &Account) -> bool {
        self.protected
            .iter()
            .filter_map(|(id, _)| account.users.get(id))
            .any(|user| change.bears_on(user))
    }

    /// Judges one write against the account as it is just before it.
    pub fn refuse(&self, change: &Change, account: &Account, now: Timestamp) -> Option<Hold> {
        if let Some(why) = Self::blind(account) {
            return Some(Hold::Refused(why));
        }
        if self.protections.scim && change.belongs_to_idp() {
            return Some(Hold::Refused(
                "with SCIM on, this belongs to the identity provider".into(),
            ));
        }
        if matches!((&account.caller, change.subject()), (Caller::Key(own), Object::Key(key)) if *own == key)
        {
            return Some(Hold::Refused("it is the key that fivekeep is using".into()));
        }
        let may_remove_admin = change.may_remove_admin(account);
        if !may_remove_admin && !self.touches_protected(change, account) {
            return None;
        }
        let mut after = account.clone();
        change.project(&mut after, now);
        for (id, what) in &self.protected {
            let shifts = user_diff(account, account.users.get(id), &after, after.users.get(id));
            if let Some(loss) = shifts
                .iter()
                .find(|shift| shift.direction != Direction::Gains)
            {
                return Some(Hold::Refused(format!(
                    "{} is {what}, and would lose access to {}",
                    loss.name, loss.place_name
                )));
            }
        }
        let (had, left) = (
            self.protections.working_admins(account),
            self.protections.working_admins(&after),
        );
        let least = if self.waived {
            1
        } else {
            self.protections.min_admins
        };
        let why = format!(
            "it would leave {}, and the minimum is {least}",
            text::count(left, "working administrator")
        );
        (left < had && left < least).then_some(Hold::TooFewAdmins(why))
    }
}
