//! The quarterly access review: every grant, place by place, to be kept or revoked and then signed off.

use std::collections::{BTreeMap, HashMap};

use itertools::Itertools;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::{Proposal, moves};
use crate::account::{Account, Holder, Object, Role, Scope};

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

    /// What the proposal that revokes it answers.
    pub fn key(&self) -> String {
        format!("access-review {:?} {:?}", self.holder, self.scope)
    }

    pub fn revocation(&self, account: &Account) -> Proposal {
        let proposal = moves::set_role(account, self.holder.clone(), self.scope.clone(), None);
        Proposal {
            answers: Some(self.key()),
            ..proposal.because("Revoked in the access review")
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
    let earlier: HashMap<_, _> = last
        .iter()
        .flat_map(|last| &last.decisions)
        .map(|found| ((&found.grant.holder, &found.grant.scope), found))
        .collect();
    let grant = |holder: Holder, scope: &Scope, role: &Role| {
        let grant = Grant {
            holder,
            scope: scope.clone(),
            role: account.roles.name(role).into(),
        };
        let news = match earlier.get(&(&grant.holder, scope)) {
            None if last.is_some() => News::New,
            Some(decision) if decision.grant.role != grant.role => News::OtherRole,
            Some(decision) if decision.ruling == Ruling::Revoke => News::NotRevoked,
            _ => News::None,
        };
        (news, grant)
    };
    let (rosters, mut places) = (account.members_by_team(), BTreeMap::<Object, Vec<_>>::new());
    for (holder, grants) in account
        .holders()
        .sorted_by_cached_key(|(holder, _)| account.holder_name(holder))
    {
        let place = |scope: &Scope| {
            account
                .destination_of(scope)
                .cloned()
                .map_or(Object::Account, Object::Destination)
        };
        let own = grants
            .iter()
            .filter(|(scope, _)| !matches!(scope, Scope::Team(_)));
        for (object, held) in own.into_group_map_by(|(scope, _)| place(scope)) {
            let listed = places.entry(object).or_default();
            listed.extend(
                held.into_iter()
                    .map(|(scope, role)| grant(holder.clone(), scope, role)),
            );
            if let Holder::Team(team) = &holder {
                let (scope, members) = (
                    Scope::Team(team.clone()),
                    rosters
                        .get(team)
                        .into_iter()
                        .flatten()
                        .sorted_by_key(|user| &user.email),
                );
                listed.extend(members.filter_map(|user| {
                    Some(grant(
                        Holder::User(user.id.clone()),
                        &scope,
                        user.grants.get(&scope)?,
                    ))
                }));
            }
        }
    }
    let places = places.into_iter().map(|(object, grants)| Place {
        object,
        grants: grants
            .into_iter()
            .sorted_by_key(|(news, _)| *news)
            .collect(),
    });
    places
        .sorted_by_cached_key(|place| {
            (
                std::cmp::Reverse(place.changed()),
                place.object != Object::Account,
                account.name_of(&place.object),
            )
        })
        .collect()
}
