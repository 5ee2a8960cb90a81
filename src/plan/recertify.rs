//! The quarterly access review: every grant, place by place, to be kept or revoked and then signed
//! off.

use std::{
    cmp::Reverse,
    collections::{BTreeMap, HashMap},
};

use itertools::Itertools;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::{Cause, Change, Operation, Staged};
use crate::{
    account::{Account, Grants, Holder, Object, Role, Scope, User},
    checks::Facts,
};

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Grant {
    pub holder: Holder,
    pub scope: Scope,
    /// Under its current name.
    pub role: Role,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, strum::Display)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Ruling {
    Keep,
    Revoke,
}

/// It carries the names, since a revoked grant and its holder may be gone by the sign-off.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Decision {
    pub grant: Grant,
    /// The holder's name.
    pub who: String,
    pub place: String,
    pub ruling: Ruling,
}

/// A finished review.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct SignOff {
    pub reviewer: String,
    pub signed_at: Timestamp,
    pub note: Option<String>,
    pub decisions: Vec<Decision>,
}

/// How a grant stands against the last review.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, strum::Display)]
pub enum News {
    #[strum(to_string = "not revoked")]
    NotRevoked,
    #[strum(to_string = "new")]
    New,
    #[strum(to_string = "other role")]
    OtherRole,
    #[strum(to_string = "")]
    None,
}

/// The account, or one destination, with every grant that leads into it.
#[derive(Debug)]
pub struct Place {
    pub object: Object,
    /// What has changed comes first.
    pub grants: Vec<(News, Grant)>,
}

impl Place {
    pub fn changed(&self) -> usize {
        self.grants
            .iter()
            .filter(|(news, _)| *news != News::None)
            .count()
    }
}

impl Grant {
    pub fn decided(&self, account: &Account, ruling: Ruling) -> Decision {
        Decision {
            grant: self.clone(),
            who: account.holder_name(&self.holder),
            place: account.scope_name(&self.scope),
            ruling,
        }
    }

    pub fn cause(&self) -> Cause {
        Cause::Ruling(self.holder.clone(), self.scope.clone())
    }

    /// The change that revokes it.
    pub fn removal(&self, account: &Account) -> Change {
        Change::role(account, self.holder.clone(), self.scope.clone(), None)
    }

    pub fn revocation(&self, facts: Facts) -> Staged {
        let Self { holder, scope, .. } = self.clone();
        let revoke = Operation::set_role(facts.account, holder, scope, None);
        Staged {
            cause: Some(self.cause()),
            ..Staged::new(revoke, facts).because("Revoked in the access review")
        }
    }
}

impl SignOff {
    pub fn revoked(&self) -> impl Iterator<Item = &Decision> {
        self.decisions
            .iter()
            .filter(|decision| decision.ruling == Ruling::Revoke)
    }
}

/// The places with most changes first. A team's members are listed wherever the team holds a role.
pub fn places(account: &Account, last: Option<&SignOff>) -> Vec<Place> {
    let mut earlier = HashMap::new();
    for decision in last.iter().flat_map(|last| &last.decisions) {
        earlier.insert((&decision.grant.holder, &decision.grant.scope), decision);
    }
    let news = |grant: &Grant| match earlier.get(&(&grant.holder, &grant.scope)) {
        None if last.is_some() => News::New,
        Some(decision) if decision.grant.role != grant.role => News::OtherRole,
        Some(decision) if decision.ruling == Ruling::Revoke => News::NotRevoked,
        _ => News::None,
    };
    let mut places = Vec::new();
    for (object, grants) in grants_by_place(account) {
        let mut grants = grants
            .into_iter()
            .map(|grant| (news(&grant), grant))
            .collect_vec();
        grants.sort_by_key(|(news, _)| *news);
        places.push(Place { object, grants });
    }
    places.sort_by_cached_key(|place| {
        let is_destination = place.object != Object::Account;
        (
            Reverse(place.changed()),
            is_destination,
            account.name_of(&place.object),
        )
    });
    places
}

fn grants_by_place(account: &Account) -> BTreeMap<Object, Vec<Grant>> {
    let members = account.members_by_team();
    let mut places: BTreeMap<Object, Vec<Grant>> = BTreeMap::new();
    for (holder, grants) in account
        .holders()
        .sorted_by_cached_key(|(holder, _)| account.holder_name(holder))
    {
        let memberships = match &holder {
            Holder::Team(team) => {
                let members = members.get(team).map(Vec::as_slice).unwrap_or_default();
                memberships(account, &Scope::Team(team.clone()), members)
            }
            Holder::User(_) => Vec::new(),
        };
        for (place, own) in own_grants(account, &holder, grants) {
            let listed = places.entry(place).or_default();
            listed.extend(own);
            listed.extend_from_slice(&memberships);
        }
    }
    places
}

fn grant(account: &Account, holder: Holder, scope: &Scope, role: &Role) -> Grant {
    Grant {
        holder,
        scope: scope.clone(),
        role: account.roles.name(role).into(),
    }
}

/// A holder's direct roles, by place.
fn own_grants(account: &Account, holder: &Holder, grants: &Grants) -> BTreeMap<Object, Vec<Grant>> {
    let mut places: BTreeMap<Object, Vec<Grant>> = BTreeMap::new();
    for (scope, role) in grants {
        if let Scope::Team(_) = scope {
            continue;
        }
        let place = account
            .destination_of(scope)
            .cloned()
            .map_or(Object::Account, Object::Destination);
        places
            .entry(place)
            .or_default()
            .push(grant(account, holder.clone(), scope, role));
    }
    places
}

fn memberships(account: &Account, team: &Scope, members: &[&User]) -> Vec<Grant> {
    let mut grants = Vec::new();
    for user in members.iter().sorted_by_key(|user| &user.email) {
        if let Some(role) = user.grants.get(team) {
            grants.push(grant(account, Holder::User(user.id.clone()), team, role));
        }
    }
    grants
}
