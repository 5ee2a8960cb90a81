//! The report's sections on who has access now.

use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;

use crate::account::{Account, Destination, DestinationId, Holder, Level, Reach, Scope, Source};
use crate::document::{Block, TableClass, or_not_recorded, table, table_or};
use crate::facts::Facts;

/// As many destinations as fit across a printed page.
const DESTINATIONS_PER_TABLE: usize = 8;

pub fn administrators(facts: Facts) -> Vec<Block> {
    let account = facts.account;
    let mut rows = Vec::new();
    for user in account.admins().sorted_by_key(|user| &user.email) {
        let paths = account
            .account_paths(user)
            .map(|path| account.describe_path(&path))
            .join(", ");
        let mut marks = user.marks();
        if facts.policy.is_break_glass(user) {
            marks.push("break-glass");
        }
        if facts
            .time_left(&Holder::User(user.id.clone()), &Scope::Account)
            .is_some()
        {
            marks.push("temporary");
        }
        rows.push([
            user.email.clone(),
            user.full_name(),
            paths,
            user.last_login(facts.now),
            marks.join(", "),
        ]);
    }
    let head = ["Address", "Name", "Through", "Last login", "Notes"];
    vec![table_or(head, rows, "No administrator was read.")]
}

/// A team, a person or a key, and where it gets in.
struct MatrixRow {
    name: String,
    reaches: BTreeMap<DestinationId, Reach>,
}

pub fn matrix(facts: Facts) -> Vec<Block> {
    let account = facts.account;
    let everyone = matrix_rows(facts);
    let destinations = account
        .destinations
        .values()
        .sorted_by_key(|destination| &destination.name)
        .collect_vec();

    let mut blocks = vec![matrix_legend()];
    for columns in destinations.chunks(DESTINATIONS_PER_TABLE) {
        blocks.push(matrix_table(&everyone, columns));
    }
    let outsiders = everyone
        .iter()
        .filter(|row| row.reaches.is_empty())
        .map(|row| &row.name)
        .join(", ");
    if !outsiders.is_empty() && account.is_complete() {
        blocks.push(Block::Text(format!(
            "These reach no destination: {outsiders}."
        )));
    }
    blocks
}

fn matrix_rows(facts: Facts) -> Vec<MatrixRow> {
    let account = facts.account;
    let temporary: BTreeSet<_> = facts
        .policy
        .temporary_grants(account)
        .into_iter()
        .map(|grant| &grant.holder)
        .collect();
    let mut rows = Vec::new();
    for team in account.teams.values().sorted_by_key(|team| &team.name) {
        rows.push(MatrixRow {
            name: format!("team {}", team.name),
            reaches: account.reaches(&team.grants),
        });
    }
    for user in account.users.values().sorted_by_key(|user| &user.email) {
        let mut marks = user.marks();
        if temporary.contains(&Holder::User(user.id.clone())) {
            marks.push("has temporary access");
        }
        let name = if marks.is_empty() {
            user.email.clone()
        } else {
            format!("{} ({})", user.email, marks.join(", "))
        };
        let reaches = account.reaches(&user.grants);
        rows.push(MatrixRow { name, reaches });
    }
    for key in account.keys.values().sorted_by_key(|key| &key.name) {
        rows.push(MatrixRow {
            name: format!("key {}", key.name),
            reaches: account.key_reaches(key),
        });
    }
    rows
}

fn matrix_legend() -> Block {
    Block::Text(format!(
        "The highest level by any path. \
         {}: everything, including members. \
         {}: create, change and delete any connection. \
         {}: view, and add connections. \
         {}: read only. \
         {}: roles on single connections. \
         {}: a custom role.",
        Level::Manage,
        Level::Edit,
        Level::Create,
        Level::View,
        Level::Connections,
        Level::Unknown
    ))
}

/// Leaves out those who reach none of these destinations.
fn matrix_table(everyone: &[MatrixRow], columns: &[&Destination]) -> Block {
    let mut head = vec!["Who".to_owned()];
    head.extend(columns.iter().map(|destination| destination.name.clone()));

    let mut rows = Vec::new();
    for MatrixRow { name, reaches } in everyone {
        let cells = columns
            .iter()
            .map(|destination| reaches.get(&destination.id));
        if cells.clone().all(|reach| reach.is_none()) {
            continue;
        }
        let mut row = vec![name.clone()];
        row.extend(cells.map(|reach| reach.map(Reach::summary).unwrap_or_default()));
        rows.push(row);
    }
    Block::Table {
        class: TableClass::Matrix,
        head,
        rows,
    }
}

pub fn keys(facts: Facts) -> Vec<Block> {
    let account = facts.account;
    let mut rows = Vec::new();
    for key in account.keys.values().sorted_by_key(|key| &key.name) {
        let note = facts.policy.key(key).cloned().unwrap_or_default();
        let rules = key.rules().iter().map(|rule| rule.describe(account));
        let marks = key.marks(facts.now).into_iter().map(String::from);
        rows.push([
            key.name.clone(),
            or_not_recorded(note.system),
            or_not_recorded(note.owner),
            rules.chain(marks).join("; "),
            key.last_use(facts.now),
            key.expiry(),
        ]);
    }
    let if_none = match account.missing(Source::Keys) {
        Some(why) => format!("Unknown: {why}."),
        None => "There are no system keys.".into(),
    };
    let head = [
        "Key",
        "System",
        "Owner",
        "Permissions",
        "Last used",
        "Expires",
    ];
    vec![table_or(head, rows, &if_none)]
}

pub fn lakes(facts: Facts) -> Vec<Block> {
    let mut rows = Vec::new();
    for lake in facts.account.managed_lakes() {
        let note = facts.policy.lake(lake).cloned().unwrap_or_default();
        let engines = note.write_engines.map(|engines| engines.join(", "));
        rows.push([
            lake.name.clone(),
            or_not_recorded(note.owner),
            or_not_recorded(engines),
            or_not_recorded(note.regenerated),
            lake_writers(facts.account, &lake.id),
        ]);
    }
    if rows.is_empty() {
        return Vec::new();
    }
    let head = [
        "Lake",
        "Owner",
        "Engines",
        "Regenerated",
        "Can obtain the write credentials",
    ];
    vec![table(head, rows)]
}

/// "yes: ann, bob; cannot tell: cy".
fn lake_writers(account: &Account, lake: &DestinationId) -> String {
    let mut names_by_power: BTreeMap<_, Vec<&str>> = BTreeMap::new();
    for (who, power, _) in account.lake_writers(lake) {
        names_by_power.entry(power).or_default().push(who.name());
    }
    names_by_power
        .iter()
        .rev()
        .map(|(power, names)| format!("{power}: {}", names.join(", ")))
        .join("; ")
}
