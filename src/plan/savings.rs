//! Proposals that stop data in order to save money.

use super::{Change, Proposal};
use crate::{
    account::{Account, Connection},
    cost::{Cents, Stream, TableName},
};

fn because(saving: Cents, period: &str) -> String {
    format!("It would have saved about {saving} in {period}")
}

pub fn pause(account: &Account, connection: &Connection, saving: Cents, period: &str) -> Proposal {
    let change = Change::SetPaused {
        connection: connection.id.clone(),
        paused: true,
    };
    Proposal::new(change.describe(account), vec![change]).because(because(saving, period))
}

/// Usage names a table as the warehouse does, and a write as the source does, so the connection's schema must
/// have been read.
pub fn exclude(
    account: &Account,
    connection: &Connection,
    landed: &TableName,
    saving: Cents,
    period: &str,
) -> Result<Proposal, String> {
    let tables = || {
        connection
            .schema
            .iter()
            .flat_map(|schema| &schema.tables)
            .filter(|table| table.lands_in.1.eq_ignore_ascii_case(&landed.name))
    };
    let exact: Vec<_> = tables()
        .filter(|table| {
            landed.schema.is_empty() || table.lands_in.0.eq_ignore_ascii_case(&landed.schema)
        })
        .collect();
    let (name, place) = (&landed.name, Stream::of(connection).name(account));
    match exact.as_slice() {
        [] => Err(format!(
            "The schema of {place} has no table that lands as {}.{name}. It may be a child of another table.",
            landed.schema
        )),
        [_, _, ..] => Err(format!(
            "Several tables of {place} land as {name}. Exclude the right one in Fivetran."
        )),
        [table] if !table.enabled => Err(format!("{name} is already excluded.")),
        [table] if table.fixed => Err(format!("Fivetran does not let {name} be excluded.")),
        [table] => {
            let change = Change::SetTable {
                connection: connection.id.clone(),
                schema: table.schema.clone(),
                table: table.name.clone(),
                enabled: false,
            };
            Ok(Proposal::new(change.describe(account), vec![change])
                .because(because(saving, period)))
        }
    }
}
