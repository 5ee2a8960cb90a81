//! What the pass does when there is nobody to ask.

use std::cell::LazyCell;
use std::collections::{BTreeSet, HashSet};

use itertools::Itertools;

use super::design::{DirectRole, TeamDesign, moving};
use super::remedies::Action;
use super::{Advice, Section, findings_and_remedies};
use crate::account::{Account, Holder, Object, Scope};
use crate::checks::{Check, Finding, Step};
use crate::facts::Facts;
use crate::plan::{Cause, Leaver, Operation, PlanBuilder, Premise, Requested, Staged};

struct Script<'a> {
    builder: PlanBuilder<'a>,
    requested: Requested,
    /// Of what is staged so far.
    causes: HashSet<Cause>,
    smallest_team: usize,
    design: TeamDesign,
}

/// Each of the steps sees the account as the ones before it leave it. No team is created for fewer
/// people than `smallest_team`.
pub fn defaults(facts: Facts, steps: &[Step], smallest_team: usize) -> Requested {
    let mut script = Script {
        builder: PlanBuilder::new(facts),
        requested: Requested::default(),
        causes: HashSet::new(),
        smallest_team,
        design: TeamDesign::default(),
    };
    for step in Step::all().filter(|step| steps.contains(step)) {
        let projected = script.builder.projected();
        if step == Step::Teams && smallest_team > 1 {
            script.design = TeamDesign::for_script(
                facts.account,
                projected.with(&projected.standing_account()),
                smallest_team,
            );
        }
        for advice in findings_and_remedies(projected, Section::Step(step)) {
            script.take_default(&advice);
        }
    }
    script.strip_empty_teams(facts.account, steps);
    script.requested
}

impl Script<'_> {
    fn take_default(&mut self, advice: &Advice) {
        let Finding { subject, check, .. } = &advice.finding;
        if !advice.finding.counts() {
            return;
        }
        let Some(remedy) = advice.default_remedy() else {
            let is_offboarded =
                |leaver: &Leaver| advice.finding.object == Object::User(leaver.user.id.clone());
            if self.builder.leavers().iter().any(is_offboarded) {
                return;
            }
            let mut remedies = advice
                .remedies
                .iter()
                .filter(|remedy| !remedy.is_proposed());
            if let Some(caution) = remedies.find_map(|remedy| remedy.caution.as_ref()) {
                self.requested
                    .cautions
                    .push(format!("{subject} ({check}) is left as it is: {caution}"));
            }
            return;
        };
        if let Some(caution) = &remedy.caution {
            self.requested
                .cautions
                .push(format!("{subject} ({check}): {caution}"));
        }
        for action in remedy.actions() {
            if let Action::Stage(staged) = action
                && let Some(staged) = self.with_teams_of_the_right_size(staged.as_ref().clone())
            {
                self.add(staged);
            }
        }
    }

    fn add(&mut self, staged: Staged) {
        let draft = &mut self.requested.draft;
        // The members of one team share its fix.
        let is_for_a_team = matches!(staged.operation, Operation::TeamViewsProdOnly { .. });
        let is_staged = is_for_a_team && draft.operations.contains(&staged);
        if is_staged || self.builder.add(&staged).is_err() {
            return;
        }
        // Looking for what it replaces takes a pass over thousands of operations.
        let is_new = staged
            .cause
            .clone()
            .is_none_or(|cause| self.causes.insert(cause));
        if is_new && staged.leaver().is_none() {
            draft.insert(staged);
        } else {
            draft.add(staged);
        }
    }

    /// `None` if nothing is left of it.
    fn with_teams_of_the_right_size(&self, mut staged: Staged) -> Option<Staged> {
        let any_size_will_do = self.smallest_team <= 1;
        match &mut staged.operation {
            Operation::Demote { keeps, .. } if any_size_will_do => *keeps = None,
            Operation::ViewProdOnly { no_new_teams, .. } => *no_new_teams = !any_size_will_do,
            Operation::MoveRolesIntoTeams { user, .. }
                if self.design.roles_of(user).iter().any(|role| role.is_odd) =>
            {
                let fate = |role: &DirectRole| (role.destination.clone(), role.undecided_fate());
                return moving(
                    self.builder.projected(),
                    user,
                    self.design.roles_of(user).iter().map(fate).collect(),
                );
            }
            _ => {}
        }
        Some(staged)
    }

    /// A script deletes no team. It takes the roles of one that it has emptied, and the account
    /// role of any empty team of administrators.
    fn strip_empty_teams(&mut self, today: &Account, steps: &[Step]) {
        let facts = self.builder.projected();
        let account = facts.account;
        let tidies_admins = steps.contains(&Step::Admins) || steps.contains(&Step::Teams);
        let had_members = LazyCell::new(|| today.members_by_team());
        let mut revocations = Vec::new();
        for finding in facts
            .check(Check::EmptyTeam)
            .iter()
            .filter(|finding| finding.counts())
        {
            let Object::Team(id) = &finding.object else {
                continue;
            };
            let is_to_go = |scope: &&Scope| {
                had_members.contains_key(id)
                    || (tidies_admins && **scope == Scope::Account && account.is_admin_team(id))
            };
            let holder = Holder::Team(id.clone());
            let held = account
                .grants(&holder)
                .into_iter()
                .flat_map(|grants| grants.keys());
            for scope in held.filter(is_to_go).collect_vec() {
                let revoke = Operation::set_role(account, holder.clone(), scope.clone(), None);
                let mut staged = Staged::new(revoke, facts).answering(finding);
                staged.premises.push(Premise::TeamMembers {
                    team: id.clone(),
                    at_most: BTreeSet::new(),
                });
                revocations.push(staged);
            }
        }
        for staged in revocations {
            if self.builder.add(&staged).is_ok() {
                // These share their cause, and none is to replace another.
                self.requested.draft.operations.push(staged);
            }
        }
    }
}
