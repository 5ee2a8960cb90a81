//! What must come before what, so that at no moment of a run does anyone have less than both before and after it
//! (make before break), or more than either.

use std::collections::{BTreeSet, HashMap};

use itertools::Itertools;

use super::{Change, Premise};
use crate::account::{
    ADMINISTRATOR, Account, DestinationId, Holder, Object, Role, Scope, TEAM_MANAGER, TeamId, User,
    UserId,
};

/// One change's place in the order. `index` and `needs` are positions in the list that was arranged.
pub struct Slot {
    pub index: usize,
    pub needs: BTreeSet<usize>,
    pub premises: Vec<Premise>,
}

/// The default order, before dependencies have their say.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Phase {
    Create,
    RaiseTeam,
    RaiseUser,
    Other,
    Lower,
    Delete,
}

/// The destinations on which a change bears. `None` is all of them.
type Footprint<'a> = Option<BTreeSet<&'a DestinationId>>;

struct Sides<'a> {
    before: &'a Account,
    after: &'a Account,
    rosters_before: HashMap<&'a TeamId, Vec<&'a User>>,
    rosters_after: HashMap<&'a TeamId, Vec<&'a User>>,
}

impl<'a> Sides<'a> {
    fn phase(&self, change: &Change) -> Phase {
        let roles = &self.before.roles;
        let rank = |role: &Option<Role>| {
            role.as_ref()
                .map(|role| (roles.level(role), roles.is(role, TEAM_MANAGER)))
        };
        match change {
            _ if change.creates().is_some() => Phase::Create,
            Change::Role { from, to, .. } if rank(to) <= rank(from) => Phase::Lower,
            Change::Role {
                holder: Holder::Team(_),
                ..
            } => Phase::RaiseTeam,
            Change::Role { .. } => Phase::RaiseUser,
            Change::DeleteUser { .. } | Change::DeleteTeam { .. } | Change::DeleteKey { .. } => {
                Phase::Delete
            }
            _ => Phase::Other,
        }
    }

    fn team_grants(&self, team: &TeamId) -> impl Iterator<Item = (&'a Scope, &'a Role)> + use<'a> {
        [self.before.teams.get(team), self.after.teams.get(team)]
            .into_iter()
            .flatten()
            .flat_map(|team| &team.grants)
    }

    fn footprint(&self, scope: &'a Scope) -> Footprint<'a> {
        let scopes = if let Scope::Team(team) = scope {
            self.team_grants(team).map(|(scope, _)| scope).collect()
        } else {
            vec![scope]
        };
        (!scopes.contains(&&Scope::Account)).then(|| {
            scopes
                .into_iter()
                .filter_map(|scope| self.before.destination_of(scope))
                .collect()
        })
    }

    fn appoints(&self, change: &Change) -> bool {
        match change {
            Change::Role {
                scope: Scope::Team(team),
                from: None,
                ..
            } => self.after.is_admin_team(team),
            Change::Role { to: Some(role), .. } => self.after.roles.is(role, ADMINISTRATOR),
            _ => false,
        }
    }

    /// What a person must still hold for `gift` to be a replacement of the role of `holder` on `scope`.
    fn replaced(&self, gift: &Change, holder: &Holder, scope: &Scope) -> Vec<Premise> {
        let Change::Role {
            holder: person @ Holder::User(_),
            ..
        } = gift
        else {
            return Vec::new();
        };
        let membership = if let Holder::Team(team) = holder {
            Some((person, Scope::Team(team.clone())))
        } else {
            None
        };
        let held = [(holder, scope.clone())]
            .into_iter()
            .chain(membership)
            .filter_map(|(holder, scope)| {
                Some(Premise::StillHolds {
                    role: self.before.role_of(holder, &scope)?.clone(),
                    holder: holder.clone(),
                    scope,
                })
            });
        held.collect()
    }

    fn premises(&self, change: &Change) -> Vec<Premise> {
        match change {
            Change::Role {
                scope: Scope::Team(team),
                to: Some(_),
                ..
            } if self.phase(change) == Phase::RaiseUser => {
                let at_most = self
                    .team_grants(team)
                    .map(|(scope, role)| (scope.clone(), role.clone()))
                    .unique()
                    .collect();
                vec![Premise::TeamHolds {
                    team: team.clone(),
                    at_most,
                }]
            }
            Change::Role {
                holder: holder @ Holder::Team(team),
                ..
            } => {
                let members = people(holder, &self.rosters_before)
                    .into_iter()
                    .chain(people(holder, &self.rosters_after));
                vec![Premise::TeamMembers {
                    team: team.clone(),
                    at_most: members.cloned().collect(),
                }]
            }
            _ => Vec::new(),
        }
    }
}

fn people<'a>(holder: &'a Holder, rosters: &HashMap<&TeamId, Vec<&'a User>>) -> Vec<&'a UserId> {
    match holder {
        Holder::User(id) => vec![id],
        Holder::Team(id) => rosters
            .get(id)
            .into_iter()
            .flatten()
            .map(|user| &user.id)
            .collect(),
    }
}

pub fn arrange(changes: &[&Change], before: &Account, after: &Account) -> Vec<Slot> {
    let sides = Sides {
        before,
        after,
        rosters_before: before.members_by_team(),
        rosters_after: after.members_by_team(),
    };
    let phases = changes
        .iter()
        .map(|change| sides.phase(change))
        .collect_vec();
    let raises = |index: usize| matches!(phases[index], Phase::RaiseTeam | Phase::RaiseUser);

    let mut mentions: HashMap<Object, Vec<usize>> = HashMap::new();
    let mut gifts: HashMap<&UserId, Vec<(usize, Footprint)>> = HashMap::new();
    for (index, change) in changes.iter().enumerate() {
        change
            .mentions()
            .into_iter()
            .for_each(|object| mentions.entry(object).or_default().push(index));
        if let (Change::Role { holder, scope, .. }, true) = (change, raises(index)) {
            let footprint = sides.footprint(scope);
            people(holder, &sides.rosters_after)
                .into_iter()
                .for_each(|user| {
                    gifts
                        .entry(user)
                        .or_default()
                        .push((index, footprint.clone()))
                });
        }
    }
    let mentioning = |object: Object| mentions.get(&object).into_iter().flatten().copied();
    let creators: HashMap<Object, usize> = changes
        .iter()
        .enumerate()
        .filter_map(|(index, change)| Some((change.creates()?, index)))
        .collect();
    let appointments = (0..changes.len())
        .filter(|index| sides.appoints(changes[*index]))
        .collect_vec();

    let mut needs = vec![BTreeSet::new(); changes.len()];
    let mut replaced: HashMap<usize, Vec<Premise>> = HashMap::new();
    for (index, change) in changes.iter().enumerate() {
        needs[index].extend(
            change
                .mentions()
                .iter()
                .filter_map(|object| creators.get(object)),
        );
        if let (Change::Role { holder, scope, .. }, Phase::Lower) = (change, phases[index]) {
            let own = sides.footprint(scope);
            let overlaps = |other: &Footprint| {
                own.as_ref()
                    .zip(other.as_ref())
                    .is_none_or(|(own, other)| !own.is_disjoint(other))
            };
            let theirs = people(holder, &sides.rosters_before)
                .into_iter()
                .filter_map(|user| gifts.get(user))
                .flatten();
            for (gift, _) in theirs.filter(|(_, footprint)| overlaps(footprint)) {
                needs[index].insert(*gift);
                replaced.entry(*gift).or_default().extend(sides.replaced(
                    changes[*gift],
                    holder,
                    scope,
                ));
            }
        }
        if !raises(index) && change.may_remove_admin(before) {
            needs[index].extend(&appointments);
        }
        if let Change::DeleteTeam { team, .. } = change {
            let members = sides
                .rosters_before
                .get(team)
                .into_iter()
                .flatten()
                .flat_map(|user| mentioning(Object::User(user.id.clone())));
            needs[index].extend(
                mentioning(change.subject())
                    .chain(members.filter(|other| phases[*other] == Phase::Delete)),
            );
        }
        needs[index].remove(&index);
    }

    // Nobody should get, even for a moment, what a team is about to lose or what it gains once they have left.
    // Where that would go round in a circle, make before break wins.
    for (index, change) in changes
        .iter()
        .enumerate()
        .filter(|(index, _)| raises(*index))
    {
        let first = match change {
            Change::Role {
                holder: Holder::Team(team),
                ..
            } => {
                let leaving = sides
                    .rosters_before
                    .get(team)
                    .into_iter()
                    .flatten()
                    .flat_map(|user| mentioning(Object::User(user.id.clone())));
                let leaves = |other: &usize| match changes[*other] {
                    Change::Role {
                        scope: Scope::Team(left),
                        to: None,
                        ..
                    } => left == team,
                    other => matches!(other, Change::DeleteUser { .. }),
                };
                leaving.filter(leaves).collect_vec()
            }
            Change::Role {
                scope: Scope::Team(team),
                from: None,
                ..
            } => {
                let team = Object::Team(team.clone());
                mentioning(team.clone())
                    .filter(|other| {
                        phases[*other] == Phase::Lower && changes[*other].subject() == team
                    })
                    .collect_vec()
            }
            _ => Vec::new(),
        };
        for other in first {
            let mut behind = Walk::new(changes.len());
            behind.visit(other, &needs);
            if !behind.seen[index] {
                needs[index].insert(other);
            }
        }
    }

    let mut walk = Walk::new(changes.len());
    (0..changes.len())
        .sorted_by_key(|index| phases[*index])
        .for_each(|index| walk.visit(index, &needs));
    walk.order
        .into_iter()
        .map(|index| Slot {
            index,
            needs: std::mem::take(&mut needs[index]),
            premises: [
                sides.premises(changes[index]),
                replaced.remove(&index).unwrap_or_default(),
            ]
            .concat(),
        })
        .collect()
}

/// A depth-first walk that lists each change after all that it needs.
struct Walk {
    seen: Vec<bool>,
    order: Vec<usize>,
}

impl Walk {
    fn new(size: usize) -> Self {
        Self {
            seen: vec![false; size],
            order: Vec::new(),
        }
    }

    fn visit(&mut self, index: usize, needs: &[BTreeSet<usize>]) {
        if !std::mem::replace(&mut self.seen[index], true) {
            needs[index]
                .iter()
                .for_each(|need| self.visit(*need, needs));
            self.order.push(index);
        }
    }
}
