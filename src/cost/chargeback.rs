//! Whose cost it is.

use std::collections::{BTreeMap, HashMap};

use itertools::Itertools;

use super::{Figures, Statement, Stream};
use crate::{
    account::{Account, Connection, Level, Scope},
    policy::Policy,
};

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

/// A month's cost by payer. What the policy gives to nobody is a line of its own, so the total is kept.
pub fn chargeback(
    statement: &Statement,
    account: &Account,
    policy: &Policy,
    by: Payer,
) -> BTreeMap<String, Figures> {
    let lines = statement.destinations.iter().map(|line| {
        let name = account.destination_name(&line.id);
        let note = policy
            .destinations
            .get(name)
            .or(policy.destinations.get(line.id.as_str()));
        let payer = match by {
            Payer::Destination => Some(name.to_owned()),
            Payer::Domain => note.and_then(|note| note.domain.clone()),
            Payer::CostCentre => note.and_then(|note| note.cost_centre.clone()),
        };
        (payer.unwrap_or("(unassigned)".into()), line.figures)
    });
    lines
        .into_group_map()
        .into_iter()
        .map(|(payer, parts)| (payer, parts.into_iter().sum()))
        .collect()
}

/// The owner that the policy names for a connection or, failing that, for its destination.
pub fn recorded_owner<'a>(
    account: &Account,
    policy: &'a Policy,
    connection: &Connection,
) -> Option<&'a str> {
    let of_destination = || {
        policy
            .destination(account.destinations.get(&connection.destination)?)?
            .owner
            .as_deref()
    };
    policy
        .connection(account, connection)
        .and_then(|note| note.owner.as_deref())
        .or_else(of_destination)
}

/// The recorded owner or else the teams that can change it, those on the connection itself first.
pub fn owner(account: &Account, policy: &Policy, connection: &Connection) -> Option<String> {
    let teams_on = |scope: Scope| {
        let changes = |role| matches!(account.roles.level(role), Some(Level::Edit | Level::Manage));
        let teams = account
            .teams
            .values()
            .filter(|team| team.grants.get(&scope).is_some_and(changes));
        Some(
            teams
                .map(|team| format!("team {}", team.name))
                .sorted()
                .join(", "),
        )
        .filter(|teams| !teams.is_empty())
    };
    let recorded = recorded_owner(account, policy, connection).map(String::from);
    recorded
        .or_else(|| teams_on(Scope::Connection(connection.id.clone())))
        .or_else(|| teams_on(Scope::Destination(connection.destination.clone())))
}

impl Stream {
    /// The account's connections, under the names that usage gives them.
    pub fn index(account: &Account) -> HashMap<Self, &Connection> {
        account
            .connections
            .values()
            .map(|connection| (Self::of(connection), connection))
            .collect()
    }
}
