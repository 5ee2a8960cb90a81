//! Step 4's design of the teams: where each direct role can go, and the teams that would result.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use itertools::Itertools;
use jiff::ToSpan;

use super::answers::likely_analysts;
use super::remedies::shelter;
use crate::account::{
    Account, Caller, DestinationId, Grants, Holder, Level, Object, Role, Roles, Scope, TeamId,
    Tier, User, UserId, destination_grants,
};
use crate::checks::{Check, unused_roles};
use crate::facts::{Facts, LastUse};
use crate::plan::moves::{TeamFinder, covering_team, name_for};
use crate::plan::{Operation, RoleFate, Staged};
use crate::policy::{Day, Edit, Exception};

/// The console proposes a team for at least this many people.
pub const SMALLEST_TEAM: usize = 3;
const DAYS_KEPT: i64 = 90;

#[derive(Debug, Default)]
pub struct TeamDesign {
    /// Those that there are, and one for each direct role that none of them fits.
    pub teams: Vec<DesignedTeam>,
    /// By person. People who are away have none here, since no team is to hide them.
    pub roles: Vec<DirectRole>,
}

#[derive(Debug)]
pub struct DesignedTeam {
    pub name: String,
    /// For a team that would be new: the name under which the policy keeps another.
    pub new_as: Option<String>,
    pub holds: Grants,
    /// Before anyone joins.
    pub members: usize,
}

#[derive(Clone, Debug)]
pub struct DirectRole {
    pub user: UserId,
    pub destination: DestinationId,
    pub role: Role,
    /// The proposal comes first.
    pub placings: Vec<Placing>,
    /// No team gives it, and too few people hold it for a new one.
    pub is_odd: bool,
    /// A dated exception covers it.
    pub is_kept: bool,
    pub last_use: Option<LastUse>,
}

/// One thing that can become of a direct role.
#[derive(Clone, Debug)]
pub struct Placing {
    pub fate: RoleFate,
    /// The position of the team that they would join.
    pub team: Option<usize>,
    pub words: String,
}

#[derive(Clone, Copy, PartialEq)]
enum Lowering {
    Proposed,
    Never,
}

type Seat = (DestinationId, Role);

struct Designer<'a> {
    facts: Facts<'a>,
    today: &'a Account,
    finder: TeamFinder<'a>,
    analysts: BTreeSet<&'a UserId>,
    design: TeamDesign,
    positions: HashMap<&'a TeamId, usize>,
    /// How many people need a team for each role.
    cohorts: HashMap<Seat, usize>,
    smallest_team: usize,
}

impl TeamDesign {
    /// `today` is the account as it is, and `facts` has it as the earlier steps leave it.
    pub fn of(today: &Account, facts: Facts) -> Self {
        Self::design(today, facts, SMALLEST_TEAM, Lowering::Proposed)
    }

    /// A script lowers nobody here, so a team must be big enough without those who could be.
    pub fn for_script(today: &Account, facts: Facts, smallest_team: usize) -> Self {
        Self::design(today, facts, smallest_team, Lowering::Never)
    }

    fn design(today: &Account, facts: Facts, smallest_team: usize, lowering: Lowering) -> Self {
        let account = facts.account;
        if !facts.policy.has_teams(account) || account.is_small() {
            return Self::default();
        }
        let mut designer = Designer {
            facts,
            today,
            finder: TeamFinder::new(facts),
            analysts: likely_analysts(facts),
            design: Self::default(),
            positions: HashMap::new(),
            cohorts: HashMap::new(),
            smallest_team,
        };
        designer.list_teams();
        let people = account.users.values().filter(|user| {
            destination_grants(&user.grants).next().is_some() && !facts.is_away(user)
        });
        let mut unplaced = Vec::new();
        for user in people {
            for seat in designer.place_in_existing_teams(user) {
                if let Some(wanted) = designer.team_wanted(user, &seat, lowering) {
                    *designer.cohorts.entry(wanted).or_default() += 1;
                }
                unplaced.push((user, seat));
            }
        }
        for (user, seat) in unplaced {
            designer.place(user, &seat);
        }
        designer.design.roles.sort_by(|a, b| a.user.cmp(&b.user));
        designer.design
    }

    pub fn roles_of(&self, user: &UserId) -> &[DirectRole] {
        let start = self.roles.partition_point(|role| role.user < *user);
        let end = self.roles.partition_point(|role| role.user <= *user);
        &self.roles[start..end]
    }

    /// How many members each team has once every role is placed so.
    pub fn sizes<'a>(
        &'a self,
        placing: impl Fn(&'a DirectRole) -> Option<&'a Placing>,
    ) -> Vec<usize> {
        let mut sizes = self.teams.iter().map(|team| team.members).collect_vec();
        let joins = self
            .roles
            .iter()
            .filter_map(|role| Some((placing(role)?.team?, &role.user)));
        for (team, _) in joins.unique() {
            sizes[team] += 1;
        }
        sizes
    }
}

impl DirectRole {
    pub fn proposal(&self) -> &Placing {
        &self.placings[0]
    }

    /// Until someone decides, an odd role stays and any other moves into its team.
    pub fn undecided_fate(&self) -> RoleFate {
        if self.is_odd {
            RoleFate::Stay
        } else {
            RoleFate::Move
        }
    }

    pub fn seat(&self) -> (&DestinationId, &Role) {
        (&self.destination, &self.role)
    }
}

impl<'a> Designer<'a> {
    fn list_teams(&mut self) {
        let account = self.facts.account;
        let members = account.members_by_team();
        for team in account.teams.values() {
            self.positions.insert(&team.id, self.design.teams.len());
            self.design.teams.push(DesignedTeam {
                name: team.name.clone(),
                new_as: None,
                holds: team.grants.clone(),
                members: members.get(&team.id).map_or(0, Vec::len),
            });
        }
    }

    /// Those that a team of theirs gives already, and those that one team holds together. Gives the
    /// rest.
    fn place_in_existing_teams(&mut self, user: &'a User) -> Vec<Seat> {
        let account = self.facts.account;
        let mut rest = Grants::new();
        for (id, role) in destination_grants(&user.grants) {
            let seat = (id.clone(), Role::from(account.roles.name(role)));
            match covering_team(account, user, id, role) {
                Some(team) if shelter(self.facts, user).is_none() => {
                    let words = format!("drop it: {} gives it", team.name);
                    self.add(
                        user,
                        &seat,
                        vec![Placing {
                            fate: RoleFate::Move,
                            team: None,
                            words,
                        }],
                    );
                }
                _ => {
                    rest.insert(Scope::Destination(seat.0), seat.1);
                }
            }
        }
        while let Some(team) = self
            .finder
            .holding_several_of(&rest)
            .filter(|_| shelter(self.facts, user).is_none())
        {
            for (id, role) in destination_grants(&team.grants) {
                rest.remove(&Scope::Destination(id.clone()));
                let placing = self.joining(self.positions[&team.id]);
                self.add(user, &(id.clone(), role.clone()), vec![placing]);
            }
        }
        destination_grants(&rest)
            .map(|(id, role)| (id.clone(), role.clone()))
            .collect()
    }

    /// As an analyst on prod, or because they have changed nothing there.
    fn should_only_view(&self, user: &User, id: &DestinationId) -> bool {
        let facts = self.facts;
        (self.analysts.contains(&user.id) && facts.policy.label(facts.account, id).is_prod())
            || unused_roles(facts, &Holder::User(user.id.clone())).contains(&id)
    }

    /// Whoever should only view is put in no team that does more, and you may not change your own
    /// roles.
    fn must_be_asked(&self, user: &User, (id, role): &Seat) -> bool {
        let account = self.facts.account;
        let can_change = account.roles.level(role) > Some(Level::View);
        (can_change && self.should_only_view(user, id))
            || account.caller == Caller::User(user.id.clone())
    }

    /// The role for which someone counts toward a team: theirs, or view if that is all they need.
    fn team_wanted(&self, user: &User, seat: &Seat, lowering: Lowering) -> Option<Seat> {
        if !self.must_be_asked(user, seat) {
            return Some(seat.clone());
        }
        let would_join = lowering == Lowering::Proposed
            && self.left_without(user, &seat.0).is_none()
            && self.reason_to_keep(user, seat).is_none();
        Some((
            seat.0.clone(),
            Roles::giving(Tier::Destination, Level::View)?,
        ))
        .filter(|_| would_join)
    }

    /// What someone would have in a destination without their direct role there.
    fn left_without(&self, user: &User, id: &DestinationId) -> Option<Level> {
        let account = self.facts.account;
        let mut grants = user.grants.clone();
        grants.remove(&Scope::Destination(id.clone()));
        // Step 5 lowers an account role that can edit, so they must not come to depend on it.
        if let Some(role) = grants.get_mut(&Scope::Account)
            && account.roles.level(role) == Some(Level::Edit)
            && let Some(reviewer) = Roles::giving(Tier::Account, Level::View)
        {
            *role = reviewer;
        }
        account.reach(&grants, id)?.known
    }

    fn purpose((id, role): &Seat) -> Vec<(Scope, Role)> {
        vec![(Scope::Destination(id.clone()), role.clone())]
    }

    /// A team that holds it, or one that waits for it under its name.
    fn existing(&self, seat: &Seat) -> Option<usize> {
        let purpose = Self::purpose(seat);
        let waiting = || {
            self.facts
                .account
                .team_named(&self.finder.usual_name(&purpose))
                .filter(|team| team.grants.is_empty())
        };
        Some(self.positions[&self.finder.existing(&purpose).or_else(waiting)?.id])
    }

    fn is_worth_a_team(&self, seat: &Seat) -> bool {
        self.cohorts.get(seat) >= Some(&self.smallest_team) || self.existing(seat).is_some()
    }

    /// The position of the team for a role, which is added if there is none.
    fn team_for(&mut self, seat: &Seat) -> usize {
        if let Some(position) = self.existing(seat) {
            return position;
        }
        let purpose = Self::purpose(seat);
        let holds = Grants::from_iter(purpose.clone());
        let teams = &mut self.design.teams;
        let known = teams
            .iter()
            .rposition(|team| team.new_as.is_some() && team.holds == holds);
        known.unwrap_or_else(|| {
            teams.push(DesignedTeam {
                name: self.finder.usual_name(&purpose),
                new_as: Some(name_for(self.facts.account, &purpose)),
                holds,
                members: 0,
            });
            teams.len() - 1
        })
    }

    fn joining(&self, team: usize) -> Placing {
        Placing {
            fate: RoleFate::Move,
            team: Some(team),
            words: format!("join {}", self.design.teams[team].name),
        }
    }

    fn add(&mut self, user: &User, (destination, role): &Seat, placings: Vec<Placing>) {
        self.design.roles.push(DirectRole {
            user: user.id.clone(),
            destination: destination.clone(),
            role: role.clone(),
            is_odd: placings.len() > 1,
            placings,
            last_use: self
                .facts
                .use_of_role(&Holder::User(user.id.clone()), destination),
            is_kept: self.facts.keeps_directly(user, destination, role),
        });
    }

    fn place(&mut self, user: &User, seat: &Seat) {
        let team = self.team_for(seat);
        let mut same = self.joining(team);
        let has_team = self.is_worth_a_team(seat);
        if has_team && !self.must_be_asked(user, seat) {
            return self.add(user, seat, vec![same]);
        }
        if !has_team {
            same.words = format!("a team of their own: {}", self.design.teams[team].name);
        }
        let left = self.left_without(user, &seat.0);
        let held = self.facts.account.roles.level(&seat.1);
        let (fate, words) = match left {
            Some(level) if left >= held && held != Some(Level::Unknown) => {
                (RoleFate::Drop, format!("drop it (has {level} anyway)"))
            }
            Some(level) => (RoleFate::Lose, format!("lose it (still has {level})")),
            None => (RoleFate::Lose, "lose it (no access left)".into()),
        };
        let lose = Placing {
            fate,
            team: None,
            words,
        };
        let reason = self.reason_to_keep(user, seat);
        let keep = Placing {
            fate: RoleFate::Stay,
            team: None,
            words: format!("keep for {DAYS_KEPT} days{}", reason.unwrap_or_default()),
        };
        let mut placings = Vec::from_iter(self.nearest_lower_team(user, seat, left));
        placings.push(lose);
        // Nobody is proposed to lose their only way in.
        let is_only_way = placings.len() == 1 && left.is_none();
        let position = if reason.is_some() || is_only_way {
            0
        } else {
            placings.len()
        };
        placings.insert(position, keep);
        placings.push(same);
        self.add(user, seat, placings);
    }

    fn reason_to_keep(&self, user: &User, (id, role): &Seat) -> Option<&'static str> {
        let Facts {
            account, policy, ..
        } = self.facts;
        let held_today = self.today.role_of(
            &Holder::User(user.id.clone()),
            &Scope::Destination(id.clone()),
        );
        let owns_it = || {
            let owned = policy.ownerships_of(account, &user.email);
            owned
                .iter()
                .any(|owned| owned.object == Object::Destination(id.clone()))
        };
        if !account.roles.same(held_today, Some(role)) {
            Some(", as chosen earlier")
        } else if shelter(self.facts, user).is_some() {
            Some(", as a protected user")
        } else if account.roles.level(role) == Some(Level::Unknown) {
            Some(", as a custom role")
        } else if self.facts.has_changed(user, id) == Some(true) && !self.should_only_view(user, id)
        {
            Some(", as they use it")
        } else {
            owns_it().then_some(", as its owner")
        }
    }

    /// One that gives more than `left`, which they have without the direct role.
    fn nearest_lower_team(
        &mut self,
        user: &User,
        (id, role): &Seat,
        left: Option<Level>,
    ) -> Option<Placing> {
        let held = self
            .facts
            .account
            .roles
            .level(role)
            .filter(|level| *level != Level::Unknown)?;
        let most = if self.should_only_view(user, id) {
            Level::View
        } else {
            Level::Edit
        };
        let lower = [Level::Edit, Level::Create, Level::View]
            .into_iter()
            .filter(|level| *level < held && *level <= most && Some(*level) > left)
            .filter_map(|level| Some((id.clone(), Roles::giving(Tier::Destination, level)?)))
            .find(|seat| self.is_worth_a_team(seat))?;
        let team = self.team_for(&lower);
        Some(Placing {
            fate: RoleFate::Lower(lower.1),
            team: Some(team),
            words: format!("join {} (loses {held})", self.design.teams[team].name),
        })
    }
}

/// The operation that gives one person's direct roles these fates. `None` if they all stay.
pub fn moving(
    facts: Facts,
    user: &UserId,
    mut fates: BTreeMap<DestinationId, RoleFate>,
) -> Option<Staged> {
    if fates.values().all(|fate| *fate == RoleFate::Stay) {
        return None;
    }
    fates.retain(|_, fate| *fate != RoleFate::Move);
    let operation = Operation::MoveRolesIntoTeams {
        user: user.clone(),
        fates,
    };
    let staged = Staged::new(operation, facts).because("Access is to come through teams");
    Some(staged.for_check(Check::DirectGrant, Object::User(user.clone()), facts))
}

/// The dated exception by which someone keeps these direct roles. Their other exceptions stay.
pub fn keeping<'a>(
    facts: Facts,
    user: &UserId,
    kept: impl IntoIterator<Item = (&'a DestinationId, &'a Role)>,
) -> Edit {
    let roles = kept
        .into_iter()
        .map(|(id, role)| facts.name_of_kept_role(id, role));
    Edit::Except(Exception {
        check: Check::DirectGrant.to_string(),
        subject: facts.account.name_of(&Object::User(user.clone())),
        roles: roles.sorted().collect(),
        reason: "too few people hold the role for a team".into(),
        expires: Day(facts.today().saturating_add(DAYS_KEPT.days())),
        by: Some(facts.account.caller_name()),
    })
}
