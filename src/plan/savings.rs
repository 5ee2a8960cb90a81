//! Operations on connections: stopping data in order to save money, and the Platform Connector
//! that shows where it goes.

use itertools::Itertools;

use super::proposal::Proposal;
use super::{Change, Operation, Staged, Task, TaskKind, free_name};
use crate::account::{Account, Connection, DestinationId, Object, Table, stand_in};
use crate::cost::{Cents, Stream, TableName};
use crate::facts::Facts;

/// What a saving would have come to, and in which month.
pub struct Saving {
    pub amount: Cents,
    pub period: String,
}

impl Saving {
    fn stage(&self, operation: Operation, facts: Facts) -> Staged {
        let Self { amount, period } = self;
        Staged::new(operation, facts)
            .because(format!("It would have saved about {amount} in {period}"))
    }
}

pub fn pause(facts: Facts, connection: &Connection, saving: &Saving) -> Staged {
    let operation = Operation::SetPaused {
        connection: connection.id.clone(),
        paused: true,
    };
    saving.stage(operation, facts)
}

/// A pause of a database's connection leaves a task.
pub(super) fn pausing(account: &Account, change: Change) -> Proposal {
    let mut tasks = Vec::new();
    if let Object::Connection(id) = change.subject()
        && change.holds_source_log(account)
        && account
            .connections
            .get(&id)
            .is_some_and(|connection| !connection.paused)
    {
        let name = account.name_of(&change.subject());
        tasks.push(Task::new(
            TaskKind::WatchSourceLog(id),
            format!("Tell the owner of the database behind {name} that it is paused"),
            "If the connection reads the database's log, the source keeps that log and \
             its disk can fill. They should watch the disk, or drop the replication slot, after \
             which resuming means a full re-sync.",
        ));
    }
    Proposal {
        tasks,
        ..Proposal::of([change])
    }
}

/// Usage names a table as the warehouse does, and a write as the source does, so the connection's
/// schema must have been read.
pub fn exclude(
    facts: Facts,
    connection: &Connection,
    landed: &TableName,
    saving: &Saving,
) -> Result<Staged, String> {
    let lands_there = |table: &&Table| {
        let (schema, name) = &table.lands_in;
        name.eq_ignore_ascii_case(&landed.name)
            && (landed.schema.is_empty() || schema.eq_ignore_ascii_case(&landed.schema))
    };
    let tables = connection.schema.iter().flat_map(|schema| &schema.tables);
    let TableName { schema, name } = landed;
    let place = Stream::of(connection).name(facts.account);
    match tables.filter(lands_there).collect_vec().as_slice() {
        [] => Err(format!(
            "The schema of {place} has no table that lands as {schema}.{name}. It may be a child \
             of another table."
        )),
        [_, _, ..] => Err(format!(
            "Several tables of {place} land as {name}. Exclude the right one in Fivetran."
        )),
        [table] if !table.enabled => Err(format!("{name} is already excluded.")),
        [table] if table.fixed => Err(format!("Fivetran does not let {name} be excluded.")),
        [table] => {
            let operation = Operation::ExcludeTable {
                connection: connection.id.clone(),
                schema: table.schema.clone(),
                table: table.name.clone(),
            };
            Ok(saving.stage(operation, facts))
        }
    }
}

pub(super) fn platform_connector(account: &Account, destination: &DestinationId) -> Change {
    let numbered = |n| match n {
        1 => "fivetran_account_metadata".to_owned(),
        _ => format!("fivetran_account_metadata_{n}"),
    };
    let is_taken = |name: &str| {
        account
            .connections_in(destination)
            .any(|connection| connection.name == name)
    };
    let schema = free_name(numbered, is_taken);
    Change::CreatePlatformConnector {
        connection: stand_in(&schema),
        destination: destination.clone(),
        schema,
    }
}
