//! Remedies for people who can change prod and should not. A team's role is fixed before its
//! members.

use std::collections::BTreeSet;

use itertools::Itertools;

use super::remedy::{Action, Remedy};
use super::shelter::shelter;
use crate::account::{
    Caller, DestinationId, Holder, Level, Object, Role, Roles, Scope, Team, TeamId, Tier, User,
    stand_in,
};
use crate::checks::{Allowance, Check, editing_account_paths, unused_roles};
use crate::facts::Facts;
use crate::hardening::design::{SMALLEST_TEAM, keeping};
use crate::plan::{Change, FixedWrites, Operation, Staged, moves};
use crate::policy::{ANALYST, Environment, Label};
use crate::text;

/// Account Analyst becomes Account Reviewer, wherever it is held.
pub fn account_reviewer(facts: Facts, user: &User) -> Option<Remedy> {
    let mut lowerings = Vec::new();
    for path in editing_account_paths(facts, user) {
        let holder = path
            .team
            .map_or(Holder::User(user.id.clone()), Holder::Team);
        let object = Object::from(&holder);
        let fits_their_job = |role: &_| {
            matches!(holder, Holder::Team(_))
                || Allowance::of(facts, user).is_none_or(|allowed| allowed.permits(role))
        };
        let reviewer = Roles::giving(Tier::Account, Level::View).filter(fits_their_job);
        let lower = Operation::set_role(facts.account, holder, Scope::Account, reviewer);
        let staged = Staged::new(lower, facts).because("The account role can change prod");
        lowerings.push(staged.for_check(Check::AccountRoleEditsProd, object, facts));
    }
    let remedy = Remedy {
        verb: "lower",
        ..Remedy::of_all(lowerings)?
    };
    Some(match shelter(facts, user) {
        Some(objection) => remedy.with_caution(objection),
        None => remedy
            .proposed()
            .with_caution("They can then change only where they hold another role."),
    })
}

pub fn view_prod_only(facts: Facts, user: &User) -> Option<Remedy> {
    let account = facts.account;
    let teams = account.teams_of(user);
    let lowered = teams
        .filter(|team| can_be_lowered(facts, team))
        .collect_vec();
    let mut lowerings = Vec::new();
    let mut direct_roles = Vec::new();
    let mut without_them = user.clone();
    for team in &lowered {
        without_them.grants.remove(&Scope::Team(team.id.clone()));
        let lower = Operation::TeamViewsProdOnly {
            team: team.id.clone(),
        };
        let staged = Staged::new(lower, facts).because("All of its members are analysts");
        lowerings.push(staged.for_check(
            Check::AnalystEditsProd,
            Object::Team(team.id.clone()),
            facts,
        ));
    }
    if lowered.is_empty() || !prod_that_they_change(facts, &without_them).is_empty() {
        let lower = Operation::ViewProdOnly {
            user: user.id.clone(),
            stays_in: lowered
                .iter()
                .map(|team| team.id.clone())
                .collect::<BTreeSet<_>>(),
            no_new_teams: fellow_analysts(facts, user, &lowered) < SMALLEST_TEAM,
        };
        direct_roles = direct_roles_given(facts, &lower);
        lowerings.push(Staged::new(lower, facts));
    }
    let is_guess = prod_that_they_change(facts, user).contains(&Label::Guessed(Environment::Prod));
    let unconfirmed = is_guess.then_some("Confirm first that these destinations are prod.");
    let kept =
        is_kept_directly(facts, user).then_some("Their direct role was kept as an exception.");
    let demotes = account
        .is_admin(user)
        .then_some("They are an administrator, and would stop being one.");
    let mut remedy = Remedy::of_all(lowerings)?;
    direct_roles.retain(|(id, role)| !facts.keeps_directly(user, id, role));
    if !direct_roles.is_empty() && facts.policy.has_teams(account) {
        let kept = direct_roles.iter().map(|(id, role)| (id, role));
        remedy
            .also
            .push(Action::Decide(vec![keeping(facts, &user.id, kept)]));
    }
    Some(remedy.unless(shelter(facts, user).or(demotes).or(unconfirmed).or(kept)))
}

/// The most analysts that leave any one of their teams together.
fn fellow_analysts(facts: Facts, user: &User, lowered: &[&Team]) -> usize {
    let account = facts.account;
    let teams = account.teams_of(user);
    let left = teams.filter(|team| {
        !lowered.contains(team) && !moves::team_views_prod_only(facts, team).is_empty()
    });
    let is_analyst = |(member, _): &(&User, _)| facts.policy.job_of(member) == Some(ANALYST);
    left.map(|team| account.members(&team.id).filter(is_analyst).count())
        .max()
        .unwrap_or_default()
}

fn direct_roles_given(facts: Facts, operation: &Operation) -> Vec<(DestinationId, Role)> {
    let mut given = Vec::new();
    for change in operation.propose(facts, facts).unwrap_or_default().changes {
        if let Change::Role {
            holder: Holder::User(_),
            scope: Scope::Destination(id),
            to: Some(role),
            ..
        } = change
        {
            given.push((id, role));
        }
    }
    given
}

/// Never taken by a script, nor in place of a choice of step 4.
pub fn view_where_unused(facts: Facts, object: &Object) -> Option<Remedy> {
    let account = facts.account;
    let holder = match object {
        Object::User(id) => Holder::User(id.clone()),
        Object::Team(id) => Holder::Team(id.clone()),
        _ => return None,
    };
    let unused = unused_roles(facts, &holder);
    let viewer = Roles::giving(Tier::Destination, Level::View);
    let lower = |id: &&DestinationId| {
        Change::role(
            account,
            holder.clone(),
            Scope::Destination((*id).clone()),
            viewer.clone(),
        )
    };
    let places = text::list(unused.iter().map(|id| account.destination_name(id)));
    let writes = FixedWrites {
        title: format!("Let {} only view {places}", account.holder_name(&holder)),
        changes: unused.iter().map(lower).collect(),
        ..FixedWrites::default()
    };
    let remedy = Remedy {
        verb: "lower",
        ..Remedy::stage(Operation::Writes(writes), facts)
    };
    let is_you = matches!(&holder, Holder::User(id) if account.caller == Caller::User(id.clone()));
    let kept = match &holder {
        Holder::User(id) => facts.kept_roles(account.users.get(id)?),
        Holder::Team(_) => Vec::new(),
    };
    if is_you || kept.iter().any(|(id, _)| unused.contains(id)) {
        return Some(remedy.with_caution("This role is your own, or was kept as an exception."));
    }
    Some(remedy.proposed())
}

/// Whether it can change prod, and lowering it would cost nobody but analysts anything.
fn can_be_lowered(facts: Facts, team: &Team) -> bool {
    let account = facts.account;
    let is_analyst =
        |user: &User| facts.policy.job_of(user) == Some(ANALYST) && shelter(facts, user).is_none();
    // A team that the plan creates is simply not joined.
    team.id != stand_in::<TeamId>(&team.name)
        && !account.is_admin_team(&team.id)
        && !moves::team_views_prod_only(facts, team).is_empty()
        && account
            .members(&team.id)
            .all(|(user, _)| is_analyst(user) || facts.has_left(user).is_some())
}

fn prod_that_they_change(facts: Facts, user: &User) -> Vec<Label> {
    let changed = facts
        .reaches(user)
        .into_iter()
        .filter(|(_, reach)| reach.can_change());
    let labels = changed.map(|(id, _)| facts.policy.label(facts.account, &id));
    labels.filter(|label| label.is_prod()).collect()
}

fn is_kept_directly(facts: Facts, user: &User) -> bool {
    let account = facts.account;
    facts.kept_roles(user).into_iter().any(|(id, role)| {
        let can_change = account
            .roles
            .level(role)
            .is_some_and(Level::is_known_to_change);
        can_change && facts.policy.label(account, id).is_prod()
    })
}
