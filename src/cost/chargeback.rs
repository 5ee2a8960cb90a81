//! Whose cost it is.

use std::collections::BTreeMap;

use itertools::Itertools;

use super::{Figures, Statement};
use crate::account::{Account, Connection, DestinationId, Level, Role, Scope};
use crate::policy::Policy;

/// What a chargeback is grouped by.
#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    strum::Display,
    strum::EnumString,
    strum::VariantNames,
    strum::EnumIter,
)]
#[strum(serialize_all = "kebab-case")]
pub enum Payer {
    Destination,
    Domain,
    CostCentre,
}

/// A month's cost by payer. What the policy gives to nobody is a line of its own, so the total
/// is kept.
pub fn chargeback(
    statement: &Statement,
    account: &Account,
    policy: &Policy,
    by: Payer,
) -> BTreeMap<String, Figures> {
    let mut totals: BTreeMap<String, Figures> = BTreeMap::new();
    for line in &statement.destinations {
        let payer = payer_name(account, policy, &line.id, by).unwrap_or("(unassigned)");
        let total = totals.entry(payer.to_owned()).or_default();
        *total = [*total, line.figures].into_iter().sum();
    }
    totals
}

fn payer_name<'a>(
    account: &'a Account,
    policy: &'a Policy,
    id: &'a DestinationId,
    by: Payer,
) -> Option<&'a str> {
    // The destination may have been deleted since, so its note is looked up by name and id alone.
    let name = account.destination_name(id);
    let notes = &policy.destinations;
    let note = notes.get(name).or(notes.get(id.as_str()));
    match by {
        Payer::Destination => Some(name),
        Payer::Domain => note?.domain.as_deref(),
        Payer::CostCentre => note?.cost_centre.as_deref(),
    }
}

/// The owner that the policy names for a connection or, failing that, for its destination.
pub fn recorded_owner<'a>(
    account: &Account,
    policy: &'a Policy,
    connection: &Connection,
) -> Option<&'a str> {
    if let Some(note) = policy.connection(account, connection)
        && let Some(owner) = &note.owner
    {
        return Some(owner);
    }
    let destination = account.destinations.get(&connection.destination)?;
    policy.destination(destination)?.owner.as_deref()
}

/// The recorded owner or else the teams that can change it, those on the connection itself first.
pub fn owner(account: &Account, policy: &Policy, connection: &Connection) -> Option<String> {
    if let Some(owner) = recorded_owner(account, policy, connection) {
        return Some(owner.to_owned());
    }
    let own_scope = Scope::Connection(connection.id.clone());
    let destination_scope = Scope::Destination(connection.destination.clone());
    editing_teams(account, &own_scope).or_else(|| editing_teams(account, &destination_scope))
}

/// "team finance, team growth": those that hold a role to edit or manage at exactly this scope.
fn editing_teams(account: &Account, scope: &Scope) -> Option<String> {
    let can_edit =
        |role: &Role| matches!(account.roles.level(role), Some(Level::Edit | Level::Manage));
    let teams = account
        .teams
        .values()
        .filter(|team| team.grants.get(scope).is_some_and(can_edit))
        .map(|team| format!("team {}", team.name))
        .sorted()
        .collect_vec();
    if teams.is_empty() {
        return None;
    }
    Some(teams.join(", "))
}
