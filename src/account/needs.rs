//! What a question or an operation needs to know, and which lists tell that.

use std::collections::{BTreeSet, HashSet};

use super::{
    Account, DestinationId, Gap, Holder, Level, List, Scope, Source, TeamId, User, UserId,
};

/// How many possible managers are asked about at a time. The first one found ends the search.
const MANAGERS_AT_A_TIME: usize = 4;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Need {
    Everything,
    /// Who the administrators are, which the guards count.
    Administrators,
    /// All that someone holds, directly and through teams.
    Person(UserId),
    /// A team's roles, and who is in it.
    Team(TeamId),
    /// That, and all that each of its members holds.
    TeamAndMembers(TeamId),
    EveryTeam,
    LakeSettings,
    /// Everyone who reaches a destination, but for direct roles on single connections.
    WhoReaches(DestinationId),
    /// Whether anyone manages a destination, apart from administrators and these people.
    AnotherManager(DestinationId, BTreeSet<UserId>),
}

impl Need {
    /// All that a user or a team holds.
    pub fn of(holder: &Holder) -> Self {
        match holder {
            Holder::User(id) => Self::Person(id.clone()),
            Holder::Team(id) => Self::Team(id.clone()),
        }
    }
}

impl Account {
    /// The lists to read next. They may call for further ones; the needs are met when there are
    /// none.
    pub fn lists_for(&self, needs: &BTreeSet<Need>) -> BTreeSet<List> {
        let mut lists = BTreeSet::new();
        // Fivetran lists a team's members, and not a user's teams.
        let is_about_people =
            |need: &Need| matches!(need, Need::Person(_) | Need::TeamAndMembers(_));
        if needs.iter().any(is_about_people) {
            lists.extend(self.teams.keys().cloned().map(List::Members));
        }
        for need in needs {
            lists.extend(self.lists_for_one(need));
        }
        lists.retain(|list| self.is_worth_reading(list));
        lists
    }

    /// About how many requests it takes to meet them.
    pub fn requests_for(&self, needs: &BTreeSet<Need>) -> usize {
        if !needs.contains(&Need::Everything) {
            return self.lists_for(needs).len();
        }
        let is_left_out = |list: &&List| match list {
            List::Candidates(_) => !self.asks_destinations(),
            // Up to one in three is taken to hold a direct role, and is counted below.
            List::DestinationRoles(Holder::User(_)) => self.asks_destinations(),
            _ => false,
        };
        let left_out = self.unread.lists.iter().filter(is_left_out).count();
        let direct_holders = if self.asks_destinations() {
            left_out / 3
        } else {
            0
        };
        self.unread.lists.len() - left_out + direct_holders
    }

    /// A destination's user list saves asking each user, which pays if destinations are few.
    fn asks_destinations(&self) -> bool {
        !self.destinations.is_empty() && self.destinations.len() * 3 < self.users.len()
    }

    fn is_worth_reading(&self, list: &List) -> bool {
        let has_nobody_to_list = matches!(list, List::Members(_)) && !self.has(Source::Users);
        self.is_unread(list) && self.contains(&list.owner()) && !has_nobody_to_list
    }

    fn lists_for_one(&self, need: &Need) -> Vec<List> {
        match need {
            Need::Everything => self.lists_of_everything(),
            Need::Administrators => {
                let teams = self.teams.keys().filter(|team| self.is_admin_team(team));
                teams.cloned().map(List::Members).collect()
            }
            Need::Person(id) => self.users.get(id).map(lists_of_person).unwrap_or_default(),
            Need::Team(id) => lists_of_team(id),
            Need::TeamAndMembers(id) => {
                let theirs = self.members(id).flat_map(|(user, _)| lists_of_person(user));
                theirs.chain(lists_of_team(id)).collect()
            }
            Need::EveryTeam => self.teams.keys().flat_map(lists_of_team).collect(),
            Need::LakeSettings => {
                let lakes = self.managed_lakes();
                lakes.map(|lake| List::Settings(lake.id.clone())).collect()
            }
            Need::WhoReaches(id) => self.lists_of_reach(id),
            Need::AnotherManager(id, besides) => self.lists_of_managers(id, besides),
        }
    }

    /// Users' roles on connections are the most numerous and matter least, so they come last.
    fn lists_of_everything(&self) -> Vec<List> {
        let asks_destinations = self.asks_destinations();
        let listed = self
            .unread
            .candidates
            .values()
            .flatten()
            .map(|(user, _)| user);
        let may_hold_one: HashSet<_> = listed.chain(&self.unread.newcomers).collect();

        let mut first = Vec::new();
        let mut last = Vec::new();
        for list in self
            .unread
            .lists
            .iter()
            .filter(|list| self.is_worth_reading(list))
        {
            match list {
                List::Candidates(_) if !asks_destinations => {}
                List::DestinationRoles(Holder::User(id))
                    if asks_destinations && !may_hold_one.contains(id) => {}
                List::ConnectionRoles(Holder::User(_)) => last.push(list.clone()),
                _ => first.push(list.clone()),
            }
        }
        if first.is_empty() { last } else { first }
    }

    fn lists_of_reach(&self, destination: &DestinationId) -> Vec<List> {
        let mut lists = vec![List::Candidates(destination.clone())];
        for team in self.teams.values() {
            lists.extend(List::roles_of(Holder::Team(team.id.clone())));
            if self.reach(&team.grants, destination).is_some() {
                lists.push(List::Members(team.id.clone()));
            }
        }
        for (user, _) in self
            .unread
            .candidates
            .get(destination)
            .into_iter()
            .flatten()
        {
            lists.push(List::DestinationRoles(Holder::User(user.clone())));
        }
        lists
    }

    fn lists_of_managers(&self, id: &DestinationId, besides: &BTreeSet<UserId>) -> Vec<List> {
        let scope = Scope::Destination(id.clone());
        let would_count = |user: &&User| !user.suspended && !besides.contains(&user.id);
        let manages = |user: &User| {
            let mut paths = self.paths(&user.grants);
            paths.any(|path| {
                path.scope == scope && self.roles.level(&path.role) == Some(Level::Manage)
            })
        };
        if self.users.values().filter(would_count).any(manages) {
            return Vec::new();
        }

        let teams = self.teams.keys().cloned().map(Holder::Team);
        let mut lists: Vec<_> = teams.map(List::DestinationRoles).collect();
        lists.push(List::Candidates(id.clone()));
        let listed = self.unread.candidates.get(id).into_iter().flatten();
        let may_manage = listed.filter(|(_, role)| {
            role.as_ref()
                .is_none_or(|role| self.roles.level(role) == Some(Level::Manage))
        });
        let users = may_manage.filter_map(|(user, _)| self.users.get(user));
        let theirs = users
            .filter(would_count)
            .map(|user| List::DestinationRoles(Holder::User(user.id.clone())));
        lists.extend(
            theirs
                .filter(|list| self.is_unread(list))
                .take(MANAGERS_AT_A_TIME),
        );
        lists
    }

    /// A copy to show while everything is being read, with a gap for what has not come yet.
    pub fn while_loading(&self) -> Self {
        let mut account = self.clone();
        let pending = self.lists_of_everything();
        for source in pending
            .iter()
            .map(List::source)
            .chain([Source::ConnectionGrants])
        {
            account.gaps.entry(source).or_insert(Gap::Loading);
        }
        account
    }
}

fn lists_of_person(user: &User) -> Vec<List> {
    let teams = user.teams().map(|(team, _)| Holder::Team(team.clone()));
    let holders = teams.chain([Holder::User(user.id.clone())]);
    holders.flat_map(List::roles_of).collect()
}

fn lists_of_team(id: &TeamId) -> Vec<List> {
    let mut lists = Vec::from(List::roles_of(Holder::Team(id.clone())));
    lists.push(List::Members(id.clone()));
    lists
}
