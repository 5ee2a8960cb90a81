//! `lake list`: each lake's settings, and who can obtain its write credentials.

use itertools::Itertools;
use serde::Serialize;
use serde_json::{Value, json};

use crate::account::{Account, Destination, WritePower};
use crate::app::Loaded;
use crate::cli::connect::Context;
use crate::cli::output::Answer;
use crate::error::{Exit, Result};
use crate::policy::Policy;

const COLUMNS: &[&str] = &[
    "name",
    "kind",
    "storage",
    "endpoint",
    "extra_catalogs",
    "retention",
    "regenerated",
];

/// Someone who can, or might, obtain a lake's write credentials.
#[derive(Serialize)]
struct Writer<'a> {
    name: &'a str,
    can_obtain: WritePower,
    /// The grants that give them that, in words.
    paths: Vec<String>,
}

pub async fn run(context: &mut Context) -> Result<Exit> {
    let Loaded {
        account, policy, ..
    } = context.load().await?;
    let lakes = account
        .destinations
        .values()
        .filter(|destination| destination.lake_kind().is_some())
        .sorted_by_key(|lake| (!lake.is_managed_lake(), &lake.name));

    let mut rows = Vec::new();
    let mut footer = Vec::new();
    for lake in lakes {
        let name = &lake.name;
        if lake.is_managed_lake() {
            let writers = writers(&account, lake);
            rows.push(row(&policy, lake, &writers));
            footer.push(format!("Who can obtain the write credentials of {name}:"));
            footer.extend(writer_lines(&writers));
        } else {
            rows.push(row(&policy, lake, &[]));
            footer.push(format!(
                "{name} is a legacy lake: it has no catalog and no write credentials."
            ));
        }
    }
    if rows.is_empty() {
        footer.push("No destination is known to be a data lake.".into());
    }
    Answer::new(COLUMNS, rows)
        .footer(footer)
        .about(&account)
        .print(context.format)
}

fn writers<'a>(account: &'a Account, lake: &Destination) -> Vec<Writer<'a>> {
    let mut writers = Vec::new();
    for (who, can_obtain, reach) in account.lake_writers(&lake.id) {
        let paths = reach.paths.iter().map(|path| account.describe_path(path));
        writers.push(Writer {
            name: who.name(),
            can_obtain,
            paths: paths.collect(),
        });
    }
    writers
}

fn writer_lines(writers: &[Writer]) -> Vec<String> {
    let name_widths = writers.iter().map(|writer| writer.name.chars().count());
    let width = name_widths.max().unwrap_or_default();
    let line = |writer: &Writer| {
        let can_obtain = writer.can_obtain.to_string();
        let paths = writer.paths.join("; ");
        format!("  {can_obtain:11}  {:width$}  {paths}", writer.name)
    };
    writers.iter().map(line).collect()
}

fn row(policy: &Policy, lake: &Destination, writers: &[Writer]) -> Value {
    let settings = lake.lake.clone().unwrap_or_default();
    let note = policy.lake(lake).cloned().unwrap_or_default();
    let certain_writers = writers
        .iter()
        .filter(|writer| writer.can_obtain == WritePower::Yes);
    json!({
        "id": lake.id,
        "name": lake.name,
        "kind": lake.lake_kind(),
        "storage": settings.store,
        "path": settings.path,
        "endpoint": settings.endpoint,
        "catalog": settings.catalog,
        "extra_catalogs": settings.extra_catalogs,
        "retention": settings.retention,
        "owner": note.owner,
        "write_engines": note.write_engines,
        "regenerated": note.regenerated.map(|day| day.0),
        "can_obtain": certain_writers.count(),
        "writers": writers,
    })
}
