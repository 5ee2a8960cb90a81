//! What fivekeep refuses to do, whatever a plan says: lock out the caller, a break-glass user or
//! the company.

use std::borrow::Cow;
use std::collections::BTreeSet;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::{Change, Hold};
use crate::account::{
    Account, Caller, Direction, Holder, Object, Scope, Source, User, UserId, user_diff,
};
use crate::facts::Tenures;
use crate::policy::Policy;
use crate::text;

const MAY_BE_BREAK_GLASS: &str = "an administrator, who may be meant by the address under \
 break_glass in the policy that matches no user";

/// The part of a policy that guards enforce. A plan records it, and applying adds the current
/// policy's.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Protections {
    /// Addresses, in lower case.
    pub break_glass: BTreeSet<String>,
    /// They do not count as working administrators.
    pub service_users: BTreeSet<String>,
    pub min_admins: usize,
    pub scim: bool,
}

fn normalised<'a>(addresses: impl IntoIterator<Item = &'a String>) -> BTreeSet<String> {
    addresses
        .into_iter()
        .map(|address| address.trim().to_lowercase())
        .collect()
}

impl Protections {
    pub fn of(policy: &Policy) -> Self {
        Self {
            break_glass: normalised(&policy.break_glass),
            service_users: normalised(&policy.service_users),
            min_admins: policy.thresholds.min_admins,
            scim: policy.uses_scim(),
        }
    }

    /// All that either protects.
    pub fn and(&self, other: &Self) -> Self {
        Self {
            break_glass: normalised(self.break_glass.union(&other.break_glass)),
            service_users: normalised(self.service_users.union(&other.service_users)),
            min_admins: self.min_admins.max(other.min_admins),
            scim: self.scim || other.scim,
        }
    }

    fn is_break_glass(&self, user: &User) -> bool {
        !self.break_glass.is_empty() && self.break_glass.contains(&user.email.to_lowercase())
    }

    fn working_admins(&self, account: &Account) -> usize {
        let is_service = |user: &User| self.service_users.contains(&user.email.to_lowercase());
        account
            .admins()
            .filter(|user| user.can_log_in() && !is_service(user))
            .count()
    }
}

/// Never read from a plan file.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum AdminMinimum {
    Kept,
    /// Down to one.
    Waived,
}

pub struct Guards {
    pub protections: Protections,
    minimum: AdminMinimum,
    /// The people who may lose nothing, with what they are.
    protected: Vec<(UserId, &'static str)>,
    /// What earlier runs have asked of the identity provider, and it has yet to do.
    open_requests: Vec<Change>,
    tenures: Tenures,
}

impl Guards {
    pub fn new(account: &Account, protections: Protections, minimum: AdminMinimum) -> Self {
        let matches_nobody =
            |address: &String| account.users_with_address(address).next().is_none();
        let is_misspelt = protections.break_glass.iter().any(matches_nobody);
        let mut protected = Vec::new();
        for user in account.users.values() {
            if account.caller == Caller::User(user.id.clone()) {
                protected.push((user.id.clone(), "the user whose key fivekeep is using"));
            } else if protections.is_break_glass(user) {
                protected.push((user.id.clone(), "a break-glass user"));
            } else if is_misspelt && account.is_admin(user) {
                protected.push((user.id.clone(), MAY_BE_BREAK_GLASS));
            }
        }
        Self {
            protections,
            minimum,
            protected,
            open_requests: Vec::new(),
            tenures: Tenures::new(),
        }
    }

    pub fn with_open_requests(self, open_requests: Vec<Change>) -> Self {
        Self {
            open_requests,
            ..self
        }
    }

    pub fn with_tenures(self, tenures: Tenures) -> Self {
        Self { tenures, ..self }
    }

    /// Whether it takes away nothing but what a term gave.
    fn only_ends_a_term(&self, change: &Change, account: &Account) -> bool {
        let Change::Role {
            holder, scope, to, ..
        } = change
        else {
            return false;
        };
        let tenure = self.tenures.get(&(holder.clone(), scope.clone()));
        tenure.is_some_and(|tenure| {
            tenure.is_covered(account, account.role_of(holder, scope))
                && account.roles.covers(to.as_ref(), tenure.standing.as_ref())
        })
    }

    /// Why guards cannot work at all on this reading of the account.
    pub fn blind(account: &Account) -> Option<String> {
        let why = match account.why_partial().or(account.missing(Source::Identity)) {
            Some(why) => why,
            None if account.caller == Caller::Unknown => {
                "Fivetran did not say whose key this is".into()
            }
            None => return None,
        };
        Some(format!("the guards cannot judge any change: {why}"))
    }

    /// What makes this person untouchable, if anything does.
    pub fn protects(&self, user: &UserId) -> Option<&'static str> {
        self.protected
            .iter()
            .find(|(id, _)| id == user)
            .map(|(_, what)| *what)
    }

    /// Judges one change against the account as it is just before it, whoever is to make it.
    pub fn refuse(&self, change: &Change, account: &Account, now: Timestamp) -> Option<Hold> {
        if let Some(why) = Self::blind(account) {
            return Some(Hold::Refused(why));
        }
        if let Caller::Key(own) = &account.caller
            && change.subject() == Object::Key(own.clone())
        {
            return Some(Hold::Refused("it is the key that fivekeep is using".into()));
        }
        let is_harmless =
            !change.may_remove_admin(account) && !self.touches_protected(change, account);
        if is_harmless || self.only_ends_a_term(change, account) {
            return None;
        }
        let before = self.with_those_concerned(change, account);
        let mut after = before.clone();
        change.project(&mut after, now);
        self.protected_loss(&before, &after)
            .or_else(|| self.too_few_admins(&before, &after, now))
    }

    /// The account with only the users who matter here: the administrators, the protected, and
    /// those whose access `change` can alter.
    fn with_those_concerned(&self, change: &Change, account: &Account) -> Account {
        let protected = self
            .protected
            .iter()
            .filter_map(|(id, _)| account.users.get(id));
        let users = account
            .admins()
            .chain(protected)
            .chain(change.people(account));
        Account {
            users: users.map(|user| (user.id.clone(), user.clone())).collect(),
            ..account.clone()
        }
    }

    /// Whether `change` could take something from the caller or a break-glass user.
    fn touches_protected(&self, change: &Change, account: &Account) -> bool {
        let subject = change.subject();
        self.protected.iter().any(|(id, _)| match &subject {
            Object::User(user) => user == id,
            Object::Team(team) => account
                .role_of(&Holder::User(id.clone()), &Scope::Team(team.clone()))
                .is_some(),
            _ => false,
        })
    }

    fn protected_loss(&self, before: &Account, after: &Account) -> Option<Hold> {
        for (id, what) in &self.protected {
            let shifts = user_diff(before, before.users.get(id), after, after.users.get(id));
            if let Some(loss) = shifts
                .iter()
                .find(|shift| shift.direction != Direction::Gains)
            {
                let why = format!(
                    "{} is {what}, and would lose access to {}",
                    loss.name, loss.place_name
                );
                return Some(Hold::Refused(why));
            }
        }
        None
    }

    /// Without those who are administrators only for a time, and those whom the identity provider
    /// has been asked to remove. It may never make the promotions that it was asked for, so they do
    /// not count.
    fn lasting_admins(&self, account: &Account, now: Timestamp) -> usize {
        let mut account = Cow::Borrowed(account);
        for ((holder, scope), tenure) in &self.tenures {
            if *scope == Scope::Account
                && tenure.is_covered(&account, account.role_of(holder, scope))
            {
                account
                    .to_mut()
                    .set_role(holder, scope, tenure.standing.clone());
            }
        }
        for request in &self.open_requests {
            if request.may_remove_admin(&account) && request.gains(&account, now).is_empty() {
                request.project(account.to_mut(), now);
            }
        }
        self.protections.working_admins(&account)
    }

    fn too_few_admins(&self, before: &Account, after: &Account, now: Timestamp) -> Option<Hold> {
        let least = match self.minimum {
            AdminMinimum::Kept => self.protections.min_admins,
            AdminMinimum::Waived => 1,
        };
        let left = self.lasting_admins(after, now);
        if left >= least || left >= self.lasting_admins(before, now) {
            return None;
        }
        let mut why = format!(
            "it would leave {}",
            text::count(left, "working administrator")
        );
        if left < self.protections.working_admins(after) {
            why += " once the identity provider has done what earlier runs asked, and \
             temporary roles have ended";
        }
        Some(Hold::TooFewAdmins(format!(
            "{why}, and the minimum is {least}"
        )))
    }
}
