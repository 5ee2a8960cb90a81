//! Reshaping access: moving it into teams that each stand for one destination and role, and trimming it.

use std::collections::{BTreeSet, HashMap, HashSet};

use itertools::Itertools;

use super::{Change, Proposal, free_name};
use crate::{
    account::{
        ADMINISTRATOR, Account, DestinationId, Holder, Level, Path, Role, Roles, Scope,
        TEAM_MEMBER, Team, TeamId, Tier, User, destination_grants,
    },
    checks::Facts,
    text,
};

/// What a team holds, with roles under their current names.
type Purpose = Vec<(Scope, Role)>;

/// Finds or invents the team for each purpose. One is shared by all proposals of a step, so that they agree.
pub struct Mover<'a> {
    account: &'a Account,
    has_teams: bool,
    /// The team for each purpose, with the changes that bring it about.
    teams: HashMap<Purpose, (TeamId, Vec<Change>)>,
    taken: HashSet<String>,
}

impl<'a> Mover<'a> {
    pub fn new(facts: Facts<'a>) -> Self {
        let account = facts.account;
        let purpose = |team: &Team| {
            team.grants
                .iter()
                .map(|(scope, role)| (scope.clone(), account.roles.name(role).into()))
                .collect_vec()
        };
        let mut mover = Self {
            account,
            has_teams: facts.policy.has_teams(account),
            teams: HashMap::new(),
            taken: HashSet::new(),
        };
        for team in account.teams.values() {
            let purpose = purpose(team);
            if !mover.teams.contains_key(&purpose) || team.name == mover.name_for(&purpose) {
                mover.teams.insert(purpose, (team.id.clone(), Vec::new()));
            }
            mover.taken.insert(team.name.to_lowercase());
        }
        mover
    }

    /// `finance-prod-edit`, or `finance-prod-netsuite-manage` for a team on connections.
    fn name_for(&self, purpose: &Purpose) -> String {
        let Some((scope, role)) = purpose.first() else {
            return String::new();
        };
        let level = self
            .account
            .roles
            .standard(role)
            .and_then(|role| role.level)
            .map_or(role.to_string(), |level| level.to_string());
        let more = if purpose.len() > 1 {
            format!("and {} more", purpose.len() - 1)
        } else {
            String::new()
        };
        text::slug(&format!(
            "{} {more} {level}",
            self.account.scope_name(scope)
        ))
    }

    /// A team of the right name that holds nothing yet, as an identity provider pushes it, and whose members
    /// would gain nothing by the role.
    fn waiting_team(&self, name: &str, purpose: &Purpose) -> Option<&'a Team> {
        let account = self.account;
        let team = account
            .team_named(name)
            .filter(|team| team.grants.is_empty())?;
        let has =
            |user: &User, (scope, role): &(Scope, Role)| match (scope, account.roles.level(role)) {
                (Scope::Destination(id), level) if level != Some(Level::Unknown) => account
                    .reach(&user.grants, id)
                    .is_some_and(|reach| reach.known >= level),
                _ => account.paths(&user.grants).any(|path| {
                    path.scope == *scope && account.roles.same(Some(&path.role), Some(role))
                }),
            };
        let claimed = self
            .teams
            .iter()
            .any(|(other, (id, _))| !other.is_empty() && *id == team.id);
        (!claimed
            && account
                .members(&team.id)
                .all(|(user, _)| purpose.iter().all(|grant| has(user, grant))))
        .then_some(team)
    }

    fn team_for(&mut self, purpose: Purpose) -> (TeamId, Vec<Change>) {
        if let Some(found) = self.teams.get(&purpose) {
            return found.clone();
        }
        let stem = self.name_for(&purpose);
        let nth = |n| {
            if n == 1 {
                stem.clone()
            } else {
                format!("{stem}-{n}")
            }
        };
        let name = free_name(nth, |name| {
            self.taken.contains(name) && self.waiting_team(name, &purpose).is_none()
        });
        let (team, mut changes) = match self.waiting_team(&name, &purpose) {
            Some(team) => (team.id.clone(), Vec::new()),
            None => {
                let team = TeamId::from(format!(
                    "new:{}",
                    purpose
                        .iter()
                        .map(|(scope, role)| format!("{}={role}", String::from(scope.clone())))
                        .join(",")
                ));
                let holds =
                    text::list(purpose.iter().map(|(scope, role)| {
                        format!("{role} on {}", self.account.scope_name(scope))
                    }));
                (
                    team.clone(),
                    vec![Change::CreateTeam {
                        team,
                        name: name.clone(),
                        description: format!("{holds}, and nothing else"),
                    }],
                )
            }
        };
        let grant = |(scope, role): &(Scope, Role)| Change::Role {
            holder: Holder::Team(team.clone()),
            scope: scope.clone(),
            from: None,
            to: Some(role.clone()),
        };
        changes.extend(purpose.iter().map(grant));
        self.taken.insert(name);
        self.teams.insert(purpose, (team.clone(), changes.clone()));
        (team, changes)
    }

    fn join(&mut self, user: &User, purpose: Purpose) -> Vec<Change> {
        let (team, mut changes) = self.team_for(purpose);
        if !user.grants.contains_key(&Scope::Team(team.clone())) {
            changes.push(Change::Role {
                holder: Holder::User(user.id.clone()),
                scope: Scope::Team(team),
                from: None,
                to: Some(TEAM_MEMBER.into()),
            });
        }
        changes
    }

    /// Gives someone a destination role through its team or, on a plan without teams, directly.
    fn give(&mut self, user: &User, destination: &DestinationId, role: &Role) -> Vec<Change> {
        let (scope, role) = (
            Scope::Destination(destination.clone()),
            Role::from(self.account.roles.name(role)),
        );
        if self.has_teams {
            self.join(user, vec![(scope, role)])
        } else {
            vec![self.set(user, scope, Some(role))]
        }
    }

    fn set(&self, user: &User, scope: Scope, to: Option<Role>) -> Change {
        Change::role(self.account, Holder::User(user.id.clone()), scope, to)
    }

    /// Whether a single-purpose team already gives them at least this role.
    fn covered(&self, user: &User, destination: &DestinationId, role: &Role) -> bool {
        let roles = &self.account.roles;
        let covers = |held: &Role| match (roles.level(held), roles.level(role)) {
            (Some(Level::Unknown), _) | (_, Some(Level::Unknown)) => {
                roles.same(Some(held), Some(role))
            }
            (held, wanted) => held >= wanted,
        };
        let mut teams = user
            .teams()
            .filter_map(|(id, _)| self.account.teams.get(id))
            .filter(|team| team.grants.len() == 1);
        teams.any(|team| {
            team.grants
                .get(&Scope::Destination(destination.clone()))
                .is_some_and(covers)
        })
    }

    /// Replaces someone's direct destination roles with team memberships that give the same.
    pub fn roles_to_teams(&mut self, user: &User) -> Proposal {
        let (mut changes, mut revokes) = (Vec::new(), Vec::new());
        for (destination, role) in destination_grants(&user.grants) {
            if !self.covered(user, destination, role) {
                changes.extend(self.give(user, destination, role));
            }
            revokes.push(self.set(user, Scope::Destination(destination.clone()), None));
        }
        Proposal::new(
            format!("Move the direct roles of {} into teams", user.email),
            [changes, revokes].concat(),
        )
    }

    /// Replaces someone's direct connection roles with a team on exactly those connections.
    pub fn connections_into_team(&mut self, user: &User) -> Proposal {
        let held = user
            .grants
            .iter()
            .filter(|(scope, _)| scope.tier() == Tier::Connection);
        let purpose = held
            .map(|(scope, role)| (scope.clone(), self.account.roles.name(role).into()))
            .collect_vec();
        let revokes = purpose
            .iter()
            .map(|(scope, _)| self.set(user, scope.clone(), None))
            .collect_vec();
        Proposal::new(
            format!("Move the connection roles of {} into a team", user.email),
            [self.join(user, purpose), revokes].concat(),
        )
    }

    /// Gives a team's members a team for each of its destination roles, then takes those roles from it.
    pub fn split(&mut self, team: &Team, members: &[&User]) -> Proposal {
        let (mut changes, mut revokes) = (Vec::new(), Vec::new());
        for (destination, role) in destination_grants(&team.grants) {
            for user in members {
                if !self.covered(user, destination, role) {
                    let new = self.give(user, destination, role);
                    let fresh = new
                        .into_iter()
                        .filter(|change| {
                            matches!(change.subject(), crate::account::Object::User(_))
                                || !changes.contains(change)
                        })
                        .collect_vec();
                    changes.extend(fresh);
                }
            }
            revokes.push(Change::role(
                self.account,
                Holder::Team(team.id.clone()),
                Scope::Destination(destination.clone()),
                None,
            ));
        }
        Proposal::new(
            format!("Split team {} by destination", team.name),
            [changes, revokes].concat(),
        )
    }

    /// Takes the administrator role away, leaving Manage Destination where they hold a grant or made a connection.
    pub fn demote(&mut self, user: &User) -> Proposal {
        let account = self.account;
        let granted = account
            .paths(&user.grants)
            .filter_map(|path| account.destination_of(&path.scope).cloned());
        let created = account
            .connections
            .values()
            .filter(|connection| connection.created_by.as_ref() == Some(&user.id));
        let theirs: BTreeSet<_> = granted
            .chain(created.map(|connection| connection.destination.clone()))
            .collect();
        let changes = self.reshape(
            user,
            |path| account.roles.is(&path.role, ADMINISTRATOR),
            |id, _| theirs.contains(id).then_some(Level::Manage),
            None,
        );
        let places = text::list(
            theirs
                .iter()
                .map(|id| account.destination_name(id))
                .sorted(),
        );
        let leaving = if theirs.is_empty() {
            "they work in no destination".into()
        } else {
            format!("they keep manage on {places}")
        };
        Proposal::new(format!("Demote {}; {leaving}", user.email), changes)
    }

    /// Lowers someone to `most(destination)` wherever they exceed it, and keeps what they have elsewhere. They
    /// leave any team that gives too much: a shared team is never lowered. An account role that fails
    /// `may_keep`, or exceeds a limit, is removed.
    pub fn limit(
        &mut self,
        user: &User,
        most: impl Fn(&DestinationId) -> Option<Level>,
        may_keep: impl Fn(&Role) -> bool,
    ) -> Vec<Change> {
        let account = self.account;
        let exceeds = |path: &Path| {
            let level = account.roles.level(&path.role);
            match (&path.scope, account.destination_of(&path.scope)) {
                (Scope::Account, _) => {
                    !may_keep(&path.role) || account.destinations.keys().any(|id| level > most(id))
                }
                (Scope::Connection(_), Some(id)) => {
                    most(id) < Some(Level::Edit) && level > most(id).map(|_| Level::View)
                }
                (_, id) => id.is_some_and(|id| level > most(id)),
            }
        };
        let reviewer = Roles::giving(Tier::Account, Level::View).filter(|role| {
            may_keep(role) && account.destinations.keys().all(|id| most(id).is_some())
        });
        self.reshape(user, exceeds, |id, had| had.min(most(id)), reviewer)
    }

    /// Cuts the paths that `unwanted` picks, then makes up any destination that falls below `keep`, which is told
    /// the level that they had. A direct account role that is cut becomes `fallback`, if it gave at least that.
    fn reshape(
        &mut self,
        user: &User,
        unwanted: impl Fn(&Path) -> bool,
        keep: impl Fn(&DestinationId, Option<Level>) -> Option<Level>,
        fallback: Option<Role>,
    ) -> Vec<Change> {
        let account = self.account;
        let cut: BTreeSet<Scope> = account
            .paths(&user.grants)
            .filter(unwanted)
            .map(|path| path.team.map_or(path.scope, Scope::Team))
            .collect();
        let gave_view = user
            .grants
            .get(&Scope::Account)
            .and_then(|role| account.roles.standard(role))
            .is_some_and(|role| role.level.is_some());
        let fallback = fallback.filter(|_| gave_view && cut.contains(&Scope::Account));
        let mut left = User {
            grants: user
                .grants
                .iter()
                .filter(|(scope, _)| !cut.contains(scope))
                .map(|(scope, role)| (scope.clone(), role.clone()))
                .collect(),
            ..user.clone()
        };
        left.grants
            .extend(fallback.clone().map(|role| (Scope::Account, role)));

        let remaining = account.reaches(&left.grants);
        let mut changes = Vec::new();
        for (id, reach) in account.reaches(&user.grants) {
            let wanted = keep(&id, reach.known)
                .filter(|wanted| Some(*wanted) > remaining.get(&id).and_then(|reach| reach.known));
            changes.extend(
                wanted
                    .and_then(|level| Roles::giving(Tier::Destination, level))
                    .map(|role| self.give(&left, &id, &role))
                    .unwrap_or_default(),
            );
        }
        for scope in cut {
            let regranted = changes.iter().any(|change| matches!(change, Change::Role { holder: Holder::User(_), scope: given, .. } if *given == scope));
            let to = match &scope {
                Scope::Account => fallback.clone(),
                // Someone who could change only this connection can still see it.
                Scope::Connection(_) => account.destination_of(&scope).and_then(|id| {
                    let sees_anyway = keep(id, account.reach(&user.grants, id)?.known).is_some();
                    (!sees_anyway && keep(id, Some(Level::View)).is_some())
                        .then(|| Roles::giving(Tier::Connection, Level::View))?
                }),
                _ => None,
            };
            changes.extend((!regranted).then(|| self.set(user, scope, to)));
        }
        changes
    }
}

/// Empties a team and deletes it.
pub fn delete_team(account: &Account, team: &Team) -> Proposal {
    let revokes = team
        .grants
        .keys()
        .map(|scope| Change::role(account, Holder::Team(team.id.clone()), scope.clone(), None));
    let leaves = account.members(&team.id).map(|(user, _)| {
        Change::role(
            account,
            Holder::User(user.id.clone()),
            Scope::Team(team.id.clone()),
            None,
        )
    });
    let delete = Change::DeleteTeam {
        team: team.id.clone(),
        name: team.name.clone(),
        description: team.description.clone(),
    };
    Proposal::new(
        format!("Delete team {}", team.name),
        revokes.chain(leaves).chain([delete]).collect(),
    )
}

/// Grants, changes or revokes one role.
pub fn set_role(account: &Account, holder: Holder, scope: Scope, to: Option<Role>) -> Proposal {
    let change = Change::role(account, holder, scope, to);
    Proposal::new(change.describe(account), vec![change]).because("Staged by hand")
}

pub fn promote(account: &Account, user: &User) -> Proposal {
    set_role(
        account,
        Holder::User(user.id.clone()),
        Scope::Account,
        Some(ADMINISTRATOR.into()),
    )
    .because("The account needs another administrator")
}
