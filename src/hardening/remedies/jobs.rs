//! The remedy for someone who holds more than their job allows. A team's role is fixed before its
//! members.

use itertools::Itertools;

use super::remedy::Remedy;
use super::shelter::shelter;
use crate::account::{Object, Scope, User};
use crate::checks::{Allowance, Check};
use crate::facts::Facts;
use crate::plan::moves::team_within_jobs;
use crate::plan::{Operation, Staged};

/// `None` for someone with no job.
pub fn lower_to_job(facts: Facts, user: &User) -> Option<Remedy> {
    let account = facts.account;
    let mut lowerings = Vec::new();
    // The user, without the teams that will fit their job.
    let mut rest = user.clone();
    for team in account.teams_of(user) {
        let for_them = team_within_jobs(facts, team, [user]);
        if for_them.is_empty() || account.is_admin_team(&team.id) {
            continue;
        }
        let members = account
            .members(&team.id)
            .map(|(user, _)| user)
            .collect_vec();
        let for_all = team_within_jobs(facts, team, members.iter().copied());
        if for_all.is_empty() || members.iter().any(|user| shelter(facts, user).is_some()) {
            continue;
        }
        if for_all == for_them {
            rest.grants.remove(&Scope::Team(team.id.clone()));
        }
        let lower = Operation::LowerTeamToJobs {
            team: team.id.clone(),
        };
        let staged = Staged::new(lower, facts).because("No member's job allows what it gives");
        lowerings.push(staged.for_check(Check::JobExceeded, Object::Team(team.id.clone()), facts));
    }
    if Allowance::of(facts, &rest)?.is_exceeded() || lowerings.is_empty() {
        let lower = Operation::LowerToJob {
            user: user.id.clone(),
        };
        lowerings.push(Staged::new(lower, facts));
    }
    Remedy::of_all(lowerings)
}
