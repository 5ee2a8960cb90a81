//! Who could let someone into a destination.

use itertools::Itertools;
use serde::Serialize;

use crate::account::{DestinationId, Level, Object, Rule, Scope, TEAM_MANAGER, TeamId, User};
use crate::facts::Facts;
use crate::text;

const AS_ADMINISTRATOR: &str = "administrator";
const UNKNOWN: &str = "unknown: a custom role";

#[derive(Serialize)]
pub struct Granter {
    kind: &'static str,
    name: String,
    how: String,
}

/// The administrators first.
pub fn could_grant(facts: Facts, destination: &DestinationId) -> Vec<Granter> {
    let account = facts.account;
    let mut granters = Vec::new();
    for user in account.users.values().filter(|user| !user.suspended) {
        granters.extend(how_they_could(facts, user, destination).map(|how| Granter {
            kind: "user",
            name: user.email.clone(),
            how,
        }));
    }
    for key in account
        .keys
        .values()
        .filter(|key| !key.is_expired(facts.now))
    {
        if key.rules().iter().any(Rule::appoints) {
            granters.push(Granter {
                kind: "key",
                name: key.name.clone(),
                how: "manages users or teams".into(),
            });
        }
    }
    granters.sort_by_cached_key(|granter| (granter.how != AS_ADMINISTRATOR, granter.name.clone()));
    granters
}

fn how_they_could(facts: Facts, user: &User, destination: &DestinationId) -> Option<String> {
    let account = facts.account;
    if account.is_admin(user) {
        return Some(AS_ADMINISTRATOR.into());
    }
    let reach = account.reach(&user.grants, destination)?;
    if reach.known == Some(Level::Manage) {
        return Some("manages the destination".into());
    }
    let manages = |team: &TeamId| {
        user.grants
            .get(&Scope::Team(team.clone()))
            .is_some_and(|role| account.roles.is(role, TEAM_MANAGER))
    };
    let teams = reach
        .paths
        .iter()
        .filter_map(|path| path.team.clone())
        .unique()
        .filter(manages);
    match text::list(teams.map(|team| account.name_of(&Object::Team(team)))) {
        teams if teams.is_empty() => (!reach.custom.is_empty()).then(|| UNKNOWN.into()),
        teams => Some(format!("manages team {teams}")),
    }
}

/// "Can let others in: 3 administrators; priya (manages team finance-eng)."
pub fn granters_in_words(granters: &[Granter]) -> String {
    let (admins, others): (Vec<_>, Vec<_>) = granters
        .iter()
        .partition(|granter| granter.how == AS_ADMINISTRATOR);
    let mut parts = vec![text::count(admins.len(), "administrator")];
    let by_how = others.into_iter().into_group_map_by(|granter| &granter.how);
    for (how, alike) in by_how.into_iter().sorted_by_key(|(how, _)| *how) {
        parts.push(format!(
            "{} ({how})",
            text::list(alike.iter().map(|granter| &granter.name))
        ));
    }
    format!("Can let others in: {}.", parts.join("; "))
}
