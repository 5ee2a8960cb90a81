//! What must come before what, so that at no moment of a run does anyone have less than both
//! before and after it (make before break), or more than either.

mod transition;
mod walk;

use std::collections::{BTreeSet, HashMap};
use std::mem;

use itertools::Itertools;

use self::transition::{Footprint, Phase, Transition};
use self::walk::Walk;
use super::{Change, Premise};
use crate::account::{Account, Holder, Object, Scope, TeamId, UserId};

/// One change's place in the order.
pub struct Slot {
    /// Its position in the list that was arranged.
    pub index: usize,
    /// The positions, in that same list, of the changes that must be made first.
    pub needs: BTreeSet<usize>,
    pub premises: Vec<Premise>,
}

/// Orders the changes that turn `before` into `after`. `inherited` has, for each, the premises of
/// the operations that ask for it.
pub fn arrange(
    changes: &[&Change],
    inherited: &[Vec<Premise>],
    before: &Account,
    after: &Account,
) -> Vec<Slot> {
    let transition = Transition::new(before, after);
    let mut graph = Graph::new(changes, &transition);
    graph.create_before_using();
    graph.make_before_break();
    graph.appoint_before_removing_admins();
    graph.empty_teams_before_deleting();
    graph.bring_about_premises(inherited);
    // Last, because it gives way to all of the above.
    graph.avoid_temporary_access();
    graph.into_slots()
}

/// The changes, and which of them needs which. A change is known by its index in `changes`.
struct Graph<'a> {
    changes: &'a [&'a Change],
    transition: &'a Transition<'a>,
    phases: Vec<Phase>,
    /// For each object, the changes that name it.
    mentions: HashMap<Object, Vec<usize>>,
    /// For each change, those that must be made first.
    needs: Vec<BTreeSet<usize>>,
    /// For each change, what it rests on.
    premises: Vec<Vec<Premise>>,
}

/// A change that gives someone more.
struct Raise<'a> {
    index: usize,
    footprint: Footprint<'a>,
}

impl<'a> Graph<'a> {
    fn new(changes: &'a [&'a Change], transition: &'a Transition<'a>) -> Self {
        let mut mentions: HashMap<Object, Vec<usize>> = HashMap::new();
        for (index, change) in changes.iter().enumerate() {
            for object in change.mentions() {
                mentions.entry(object).or_default().push(index);
            }
        }
        let phases = changes.iter().map(|change| transition.phase(change));
        let premises = changes.iter().map(|change| transition.premises(change));
        Self {
            changes,
            transition,
            phases: phases.collect(),
            mentions,
            needs: vec![BTreeSet::new(); changes.len()],
            premises: premises.collect(),
        }
    }

    /// Makes the change at `index` wait for the one at `first`. No change waits for itself.
    fn add_need(&mut self, index: usize, first: usize) {
        if first != index {
            self.needs[index].insert(first);
        }
    }

    /// A change waits for the creation of whatever it names.
    fn create_before_using(&mut self) {
        let mut creators = HashMap::new();
        for (index, change) in self.changes.iter().enumerate() {
            if let Some(object) = change.creates() {
                creators.insert(object, index);
            }
        }
        for (index, change) in self.changes.iter().enumerate() {
            for object in change.mentions() {
                if let Some(&creator) = creators.get(&object) {
                    self.add_need(index, creator);
                }
            }
        }
    }

    /// Lowering a role waits for whatever raises the same people in the same destinations. Each
    /// such raise replaces the role, and so rests on its still being held.
    fn make_before_break(&mut self) {
        let transition = self.transition;
        let raises_by_user = self.raises_by_user();
        for (index, change) in self.changes.iter().enumerate() {
            let Change::Role { holder, scope, .. } = change else {
                continue;
            };
            if self.phases[index] != Phase::Lower {
                continue;
            }
            let footprint = transition.footprint(scope);
            let replacements = transition
                .people_before(holder)
                .into_iter()
                .filter_map(|user| raises_by_user.get(user))
                .flatten()
                .filter(|raise| raise.footprint.overlaps(&footprint));
            for raise in replacements {
                self.add_need(index, raise.index);
                let still_held = transition.still_held(self.changes[raise.index], holder, scope);
                self.premises[raise.index].extend(still_held);
            }
        }
    }

    /// The changes that give each person more, directly or through a team.
    fn raises_by_user(&self) -> HashMap<&'a UserId, Vec<Raise<'a>>> {
        let mut raises: HashMap<&UserId, Vec<Raise>> = HashMap::new();
        for (index, change) in self.changes.iter().enumerate() {
            let Change::Role { holder, scope, .. } = change else {
                continue;
            };
            if !self.phases[index].raises() {
                continue;
            }
            let footprint = self.transition.footprint(scope);
            for user in self.transition.people_after(holder) {
                let footprint = footprint.clone();
                raises
                    .entry(user)
                    .or_default()
                    .push(Raise { index, footprint });
            }
        }
        raises
    }

    /// Whatever may remove an administrator waits for every appointment of one.
    fn appoint_before_removing_admins(&mut self) {
        let appointments = self
            .changes
            .iter()
            .positions(|change| self.transition.appoints_admin(change))
            .collect_vec();
        for (index, change) in self.changes.iter().enumerate() {
            if self.phases[index].raises() || !change.may_remove_admin(self.transition.before) {
                continue;
            }
            for &appointment in &appointments {
                self.add_need(index, appointment);
            }
        }
    }

    /// Deleting a team waits for all that names it, and for the deletion of any of its members.
    fn empty_teams_before_deleting(&mut self) {
        for (index, change) in self.changes.iter().enumerate() {
            let Change::DeleteTeam { team, .. } = change else {
                continue;
            };
            for other in self.changes_naming(&change.subject()) {
                self.add_need(index, other);
            }
            for other in self.changes_naming_members(team) {
                if self.phases[other] == Phase::Delete {
                    self.add_need(index, other);
                }
            }
        }
    }

    /// An operation that was chosen because a team would be empty waits until the members have
    /// left.
    fn bring_about_premises(&mut self, inherited: &[Vec<Premise>]) {
        for (index, premises) in inherited.iter().enumerate() {
            for premise in premises {
                let Premise::TeamMembers { team, at_most } = premise else {
                    continue;
                };
                for departure in self.departures_from(team) {
                    let member = self.changes[departure].subject();
                    let is_expected = matches!(member, Object::User(id) if at_most.contains(&id));
                    if !is_expected && !self.waits_for(departure, index) {
                        self.add_need(index, departure);
                    }
                }
            }
        }
    }

    /// Nobody should get, even for a moment, what a team is about to lose or what it gains once
    /// they have left. Where that would go round in a circle, make before break wins.
    fn avoid_temporary_access(&mut self) {
        for (index, change) in self.changes.iter().enumerate() {
            if !self.phases[index].raises() {
                continue;
            }
            for first in self.best_made_before(change) {
                if !self.waits_for(first, index) {
                    self.add_need(index, first);
                }
            }
        }
    }

    /// The changes without which `raise` would give someone access that they are not to keep.
    fn best_made_before(&self, raise: &Change) -> Vec<usize> {
        let Change::Role {
            holder,
            scope,
            from,
            ..
        } = raise
        else {
            return Vec::new();
        };
        if let Holder::Team(team) = holder {
            return self.departures_from(team);
        }
        if let Scope::Team(team) = scope
            && from.is_none()
        {
            return self.losses_of(team);
        }
        Vec::new()
    }

    /// The changes that take a member out of a team.
    fn departures_from(&self, team: &TeamId) -> Vec<usize> {
        let mut indexes = self.changes_naming_members(team);
        indexes.retain(|&index| takes_user_out_of(team, self.changes[index]));
        indexes
    }

    /// The changes that lower a team's own roles.
    fn losses_of(&self, team: &TeamId) -> Vec<usize> {
        let subject = Object::Team(team.clone());
        let mut indexes = self.changes_naming(&subject);
        indexes.retain(|&index| {
            self.phases[index] == Phase::Lower && self.changes[index].subject() == subject
        });
        indexes
    }

    fn changes_naming(&self, object: &Object) -> Vec<usize> {
        self.mentions.get(object).cloned().unwrap_or_default()
    }

    /// The changes that name someone who is in the team before the run.
    fn changes_naming_members(&self, team: &TeamId) -> Vec<usize> {
        self.transition
            .members_before(team)
            .flat_map(|user| self.changes_naming(&Object::User(user.clone())))
            .collect()
    }

    /// Whether the change at `index` is the one at `other`, or needs it however indirectly.
    fn waits_for(&self, index: usize, other: usize) -> bool {
        let mut walk = Walk::new(&self.needs);
        walk.visit(index);
        walk.has_visited(other)
    }

    /// Goes phase by phase, and pulls forward whatever a change needs. Within a phase, changes in
    /// one place are neighbours, so that they can share a read.
    fn into_slots(mut self) -> Vec<Slot> {
        let mut walk = Walk::new(&self.needs);
        let rank = |index: &usize| match self.changes[*index] {
            Change::Role { scope, .. } => (self.phases[*index], Some(scope)),
            _ => (self.phases[*index], None),
        };
        for index in (0..self.changes.len()).sorted_by_key(rank) {
            walk.visit(index);
        }
        let order = walk.into_order();
        order
            .into_iter()
            .map(|index| Slot {
                index,
                needs: mem::take(&mut self.needs[index]),
                premises: mem::take(&mut self.premises[index]),
            })
            .collect()
    }
}

/// Whether the user whom `change` names is no longer in `team` after it.
fn takes_user_out_of(team: &TeamId, change: &Change) -> bool {
    let leaves =
        matches!(change, Change::Role { scope: Scope::Team(left), to: None, .. } if left == team);
    leaves || matches!(change, Change::DeleteUser { .. })
}
