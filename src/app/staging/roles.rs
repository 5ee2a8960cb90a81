//! Granting and revoking a role, for good or for a time.

use itertools::Itertools;

use crate::account::{Account, Holder, Path, Role, Scope, Team, Tier};
use crate::error::{Error, Result};
use crate::facts::{Facts, Seat};
use crate::plan::{Lifetime, Operation, PlanBuilder, Requested, Staged};
use crate::policy::TemporaryGrant;
use crate::text;

pub const NO_EXPIRY: &str = "Fivetran has no expiry, so this lasts until something ends it: \
 `fivekeep expire`, or the hourly job from `fivekeep init --github`. An open console offers to \
 end it.";

/// A role for good, or for a term.
pub fn grant(
    facts: Facts,
    seat: Seat,
    role: Role,
    term: Option<Lifetime>,
    reason: Option<&str>,
) -> Result<Requested> {
    let (holder, scope) = seat;
    let advice = advice_on_grant(facts, &holder, &scope, &role, term);
    let reason = reason.map(str::trim).filter(|reason| !reason.is_empty());
    let operation = match term {
        None => Operation::set_role(facts.account, holder, scope, Some(role)),
        Some(term) => Operation::GrantFor {
            holder,
            scope,
            role,
            term,
            reason: reason.unwrap_or("none given").to_owned(),
        },
    };
    let staged = Staged::new(operation, facts).because(reason.unwrap_or("Granted by hand"));
    PlanBuilder::new(facts).add(&staged).map_err(Error::input)?;
    Ok(Requested::of([staged]).with_cautions(advice))
}

/// Takes only the holder's own role, and says which ways in remain.
pub fn revocation(facts: Facts, seat: Seat) -> Requested {
    let account = facts.account;
    let (holder, scope) = seat;
    let who = account.holder_name(&holder);
    let place = account.scope_name(&scope);
    let mut cautions = Vec::new();
    if account.role_of(&holder, &scope).is_none() {
        cautions.push(format!("{who} has no role of their own on {place}."));
    }
    let remaining = remaining_paths(account, &holder, &scope);
    if !remaining.is_empty() {
        let mut paths = remaining.iter().map(|path| account.describe_path(path));
        cautions.push(format!(
            "{who} still reaches {place}: {}.",
            paths.join("; ")
        ));
    }
    let operation = Operation::set_role(account, holder, scope, None);
    Requested::of([Staged::new(operation, facts)]).with_cautions(cautions)
}

fn advice_on_grant(
    facts: Facts,
    holder: &Holder,
    scope: &Scope,
    role: &Role,
    term: Option<Lifetime>,
) -> Option<String> {
    if let Some(term) = term {
        let running = facts.policy.temporary_grant(facts.account, holder, scope);
        if let Some(running) = running
            && matches!(term, Lifetime::For(_))
            && facts.account.roles.same(Some(&running.role), Some(role))
            && term.end(facts.now).is_ok_and(|end| end < running.until)
        {
            let end = text::moment(running.until);
            return Some(format!(
                "It already runs until {end}, and only --until shortens that."
            ));
        }
        return Some(NO_EXPIRY.into());
    }
    if let Some(running) = facts.policy.temporary_grant(facts.account, holder, scope)
        && !facts.account.roles.includes(role, &running.role)
    {
        let end = text::moment(running.until);
        return Some(format!(
            "Their temporary {} runs on until {end}, and this role follows it.",
            running.role
        ));
    }
    let Holder::User(_) = holder else { return None };
    let team = shell_words::quote(&fitting_teams(facts, scope, role).first()?.name).into_owned();
    let who = facts.account.holder_name(holder);
    Some(format!(
        "Team {team} gives exactly this, and is easier to review than a direct role: \
         `fivekeep team add {team} {who}`."
    ))
}

/// The teams that hold this role, for good, and nothing else.
pub fn fitting_teams<'a>(facts: Facts<'a>, scope: &Scope, role: &Role) -> Vec<&'a Team> {
    let account = facts.account;
    let fits = |team: &&Team| {
        team.grants.len() == 1
            && account.roles.same(team.grants.get(scope), Some(role))
            && facts
                .time_left(&Holder::Team(team.id.clone()), scope)
                .is_none()
    };
    account
        .teams
        .values()
        .filter(fits)
        .sorted_by_key(|team| &team.name)
        .collect()
}

/// The ways into a place that stay open once someone's own role there is gone.
pub fn remaining_paths(account: &Account, holder: &Holder, scope: &Scope) -> Vec<Path> {
    let mut grants = account.grants(holder).cloned().unwrap_or_default();
    grants.remove(scope);
    let Some(destination) = account.destination_of(scope) else {
        return account
            .paths(&grants)
            .filter(|path| path.scope == *scope)
            .collect();
    };
    let mut paths = account
        .reach(&grants, destination)
        .unwrap_or_default()
        .paths;
    if let Scope::Connection(_) = scope {
        paths.retain(|path| path.scope == *scope || path.scope.tier() != Tier::Connection);
    }
    paths
}

/// For each seat with a term that is over, also where its role is no longer held.
pub fn endings_due(facts: Facts) -> Vec<Staged> {
    let terms = facts.policy.temporary.values();
    let due = terms
        .filter(|grant| grant.until <= facts.now)
        .unique_by(|grant| (&grant.holder, &grant.scope));
    due.map(|grant| ending(facts, grant)).collect()
}

pub fn ending(facts: Facts, grant: &TemporaryGrant) -> Staged {
    let operation = Operation::EndGrant {
        holder: grant.holder.clone(),
        scope: grant.scope.clone(),
        early: grant.until > facts.now,
    };
    Staged::new(operation, facts).because(format!(
        "It was given until {}: {}",
        text::moment(grant.until),
        grant.reason
    ))
}
