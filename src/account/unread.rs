//! The lists that a reading has left out. An account's outline (its users, teams, destinations,
//! connections and keys) takes a few requests; who holds what takes some for each of them.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use serde::{Deserialize, Serialize};

use super::{Account, DestinationId, Holder, Object, Role, Scope, Source, TeamId, Tier, UserId};

/// Something that is read for one user, team or destination.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum List {
    DestinationRoles(Holder),
    ConnectionRoles(Holder),
    Members(TeamId),
    /// Who may hold a direct role on a destination.
    Candidates(DestinationId),
    Settings(DestinationId),
}

impl List {
    pub fn roles_of(holder: Holder) -> [Self; 2] {
        [
            Self::DestinationRoles(holder.clone()),
            Self::ConnectionRoles(holder),
        ]
    }

    pub(super) fn owner(&self) -> Object {
        match self {
            Self::DestinationRoles(holder) | Self::ConnectionRoles(holder) => holder.into(),
            Self::Members(team) => Object::Team(team.clone()),
            Self::Candidates(id) | Self::Settings(id) => Object::Destination(id.clone()),
        }
    }

    pub fn source(&self) -> Source {
        match self {
            Self::DestinationRoles(_) | Self::Candidates(_) => Source::DestinationGrants,
            Self::ConnectionRoles(_) => Source::ConnectionGrants,
            Self::Members(_) => Source::Members,
            Self::Settings(_) => Source::Settings,
        }
    }
}

/// A user whom a destination lists, with the role that it gives. `None` if it could not be asked.
pub type Candidate = (UserId, Option<Role>);

/// Empty for an account that was read whole. In any other, an unread list looks like an empty one,
/// so it may only answer the question for which it was read.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Unread {
    pub lists: BTreeSet<List>,
    /// What the destinations' user lists have said so far.
    pub candidates: BTreeMap<DestinationId, Vec<Candidate>>,
    /// Users who were added after some of those lists were read.
    pub newcomers: BTreeSet<UserId>,
}

impl Unread {
    pub fn is_empty(&self) -> bool {
        self.lists.is_empty()
    }
}

impl Account {
    /// Whether it can answer any question, and may be cached or shown as the account.
    pub fn is_whole(&self) -> bool {
        self.is_complete() && self.unread.is_empty()
    }

    pub fn is_unread(&self, list: &List) -> bool {
        if let List::DestinationRoles(Holder::User(id)) = list
            && self.presumed_grantless.contains(id)
        {
            return true;
        }
        self.unread.lists.contains(list)
    }

    /// For something that has just been created, and so holds nothing.
    pub fn mark_read(&mut self, object: &Object) {
        self.unread.lists.retain(|list| list.owner() != *object);
    }

    /// Takes the lists that it lacks from an earlier reading, and is then as old as that one.
    pub fn fill_from(&mut self, earlier: &Self) {
        if self.id != earlier.id {
            return;
        }
        // A team that had someone who is not listed now must say itself whether they are gone.
        let missing = earlier
            .users
            .values()
            .filter(|user| !self.users.contains_key(&user.id));
        let in_doubt: HashSet<_> = missing
            .flat_map(|user| user.teams())
            .map(|(id, _)| id)
            .collect();
        let can_be_taken = |list: &List| {
            let is_in_doubt = matches!(list, List::Members(team) if in_doubt.contains(team));
            earlier.contains(&list.owner()) && !earlier.unread.lists.contains(list) && !is_in_doubt
        };
        let taken: Vec<_> = self.unread.lists.extract_if(.., can_be_taken).collect();
        if taken.is_empty() {
            return;
        }

        let members = earlier.members_by_team();
        for list in taken {
            match list {
                List::DestinationRoles(holder) => {
                    self.copy_roles(earlier, &holder, Tier::Destination);
                    if let Holder::User(id) = holder
                        && earlier.presumed_grantless.contains(&id)
                    {
                        self.presumed_grantless.insert(id);
                    }
                }
                List::ConnectionRoles(holder) => {
                    self.copy_roles(earlier, &holder, Tier::Connection);
                }
                List::Members(team) => {
                    for member in members.get(&team).into_iter().flatten() {
                        let holder = Holder::User(member.id.clone());
                        self.copy_role(earlier, &holder, &Scope::Team(team.clone()));
                    }
                }
                List::Candidates(id) => {
                    let listed = earlier.unread.candidates.get(&id).cloned();
                    self.unread
                        .candidates
                        .insert(id, listed.unwrap_or_default());
                }
                List::Settings(id) => self.copy_settings(earlier, &id),
            }
        }
        let added = self
            .users
            .keys()
            .filter(|id| !earlier.users.contains_key(id));
        self.unread
            .newcomers
            .extend(added.chain(&earlier.unread.newcomers).cloned());
        self.read_at = self.read_at.min(earlier.read_at);
    }

    fn copy_roles(&mut self, earlier: &Self, holder: &Holder, tier: Tier) {
        let scopes = earlier.grants(holder).into_iter().flat_map(BTreeMap::keys);
        for scope in scopes.filter(|scope| scope.tier() == tier) {
            if self.contains(&scope.into()) || !earlier.contains(&scope.into()) {
                self.copy_role(earlier, holder, scope);
            }
        }
    }

    fn copy_role(&mut self, earlier: &Self, holder: &Holder, scope: &Scope) {
        if let Some(role) = earlier.role_of(holder, scope)
            && let Some(grants) = self.grants_mut(holder)
        {
            grants.insert(scope.clone(), role.clone());
        }
    }

    fn copy_settings(&mut self, earlier: &Self, id: &DestinationId) {
        if let Some(known) = earlier.destinations.get(id)
            && let Some(destination) = self.destinations.get_mut(id)
        {
            destination.site = known.site.clone();
            destination.lake = known.lake.clone();
        }
        if let Some(gap) = earlier.gaps.get(&Source::Settings) {
            self.gaps.insert(Source::Settings, gap.clone());
        }
    }

    /// Ends a reading of everything. Whoever is still unread was listed by no destination.
    pub fn close_reading(&mut self) {
        for list in std::mem::take(&mut self.unread).lists {
            if let List::DestinationRoles(Holder::User(id)) = list
                && self.users.contains_key(&id)
            {
                self.presumed_grantless.insert(id);
            }
        }
        self.users.gather();
        self.teams.gather();
        self.connections.gather();
    }
}
