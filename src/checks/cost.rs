//! Where the money goes.

use std::{
    cmp::Reverse,
    collections::{BTreeMap, BTreeSet},
};

use itertools::Itertools;

use super::{Facts, problem::Problem};
use crate::{
    account::{Account, Connection, Object},
    cost::{Cents, Extent, Figures, Ledger, Meter, Month, Statement, Stream, recorded_owner},
    policy::{Environment, Exact},
    text,
};

/// A connection is a duplicate if another one syncs this share of its paid tables.
const DUPLICATE_PERCENT: usize = 80;

/// The connections of a statement that are still in the account and not paused.
fn running<'a>(account: &'a Account, statement: &Statement) -> Vec<(&'a Connection, Figures)> {
    let connections = Stream::index(account);
    let mut running = Vec::new();
    for line in statement.connections() {
        if let Some(&connection) = connections.get(&line.stream)
            && !connection.paused
        {
            running.push((connection, line.figures));
        }
    }
    running
}

fn latest_statement(ledger: &Ledger) -> Option<Statement> {
    let (_, last_day) = ledger.usage.span?;
    ledger.statement(Month::of(last_day))
}

pub fn dominant(facts: Facts, ledger: &Ledger) -> Vec<Problem> {
    let Some(statement) = ledger.reference() else {
        return Vec::new();
    };
    // Of two connections, one always has half.
    let paying = statement
        .connections()
        .filter(|line| line.figures.usd > Cents(0));
    if paying.count() <= 2 {
        return Vec::new();
    }
    let period = statement.period();
    let mut problems = Vec::new();
    for (connection, Figures { usd, .. }) in running(facts.account, &statement) {
        if let Some(share) = usd.percent_of(statement.figures.usd)
            && share >= facts.policy.thresholds.dominant_percent.into()
        {
            let message = format!("cost {usd} in {period}, {share}% of the whole account");
            problems.push(Problem::connection(connection, message));
        }
    }
    problems
}

pub fn jumped(facts: Facts, ledger: &Ledger) -> Vec<Problem> {
    let limits = &facts.policy.thresholds;
    let comparable = latest_statement(ledger).filter(|latest| latest.figures.before.is_some());
    let Some(statement) = comparable else {
        return vec![Problem::not_checked(
            "there is no earlier month to compare with",
        )];
    };
    let mut problems = Vec::new();
    for (connection, figures) in running(facts.account, &statement) {
        let Some(paid_before) = figures.before else {
            continue;
        };
        let increase = ledger.curve.net(figures.mar.paid) - ledger.curve.net(paid_before);
        // A rise from nothing has no percentage, and is as steep as can be.
        let is_steep = figures
            .trend()
            .is_none_or(|percent| percent >= limits.jump_percent.into());
        if is_steep && increase >= Cents::rounded(limits.jump_usd.0) {
            let message = format!(
                "{} paid MAR in {}, against {} a month earlier: about {increase} more",
                text::thousands(figures.mar.paid),
                statement.period(),
                text::thousands(paid_before)
            );
            problems.push(Problem::connection(connection, message));
        }
    }
    problems
}

/// The paid part of one connection's month.
struct PaidSync<'a> {
    connection: &'a Connection,
    rows: u64,
    /// The tables with any paid rows, in lower case.
    tables: BTreeSet<String>,
}

impl<'a> PaidSync<'a> {
    fn new(connection: &'a Connection, meter: &Meter) -> Self {
        let tables = meter
            .tables
            .iter()
            .filter(|(_, mar)| mar.paid > 0)
            .map(|(table, _)| table.name.to_lowercase())
            .collect();
        Self {
            connection,
            rows: meter.total().paid,
            tables,
        }
    }

    fn duplicates(&self, other: &Self) -> bool {
        let shared = self.tables.intersection(&other.tables).count();
        self.connection.destination != other.connection.destination
            && shared * 100 >= self.tables.len() * DUPLICATE_PERCENT
    }
}

pub fn duplicated(facts: Facts, ledger: &Ledger) -> Vec<Problem> {
    let mut problems = Vec::new();
    for (service, mut syncs) in paid_syncs_by_service(facts, ledger) {
        // The larger of two is taken for the original.
        syncs.sort_by_key(|sync| (Reverse(sync.rows), &sync.connection.id));
        for (index, copy) in syncs.iter().enumerate() {
            let Some(original) = syncs[..index].iter().find(|larger| copy.duplicates(larger))
            else {
                continue;
            };
            let message = format!(
                "syncs {} from {service}, as {} does; this copy costs about {} a month",
                text::list(copy.tables.intersection(&original.tables)),
                Stream::of(original.connection).name(facts.account),
                ledger.curve.net(copy.rows)
            );
            problems.push(Problem::connection(copy.connection, message));
        }
    }
    problems
}

/// What the running connections synced in the reference month.
fn paid_syncs_by_service<'a>(
    facts: Facts<'a>,
    ledger: &Ledger,
) -> BTreeMap<&'a str, Vec<PaidSync<'a>>> {
    let mut by_service: BTreeMap<&str, Vec<PaidSync>> = BTreeMap::new();
    let Some(month) = ledger.usage.reference_month() else {
        return by_service;
    };
    for connection in facts.account.connections.values() {
        if connection.paused || connection.is_platform() || is_sandbox(facts, connection) {
            continue;
        }
        let Some(meter) = ledger.meter(month, &Stream::of(connection)) else {
            continue;
        };
        let sync = PaidSync::new(connection, meter);
        if !sync.tables.is_empty() {
            by_service
                .entry(&connection.service)
                .or_default()
                .push(sync);
        }
    }
    by_service
}

/// Whether its name puts it outside prod, and no nearer to prod than its destination is. A sandbox
/// has its source's tables and none of its data.
fn is_sandbox(facts: Facts, connection: &Connection) -> bool {
    let Some(guess) = Environment::guess(&connection.name) else {
        return false;
    };
    let label = facts.policy.label(facts.account, &connection.destination);
    guess != Environment::Prod && Some(guess) >= label.environment()
}

pub fn unowned(facts: Facts, ledger: &Ledger) -> Vec<Problem> {
    let Facts {
        account, policy, ..
    } = facts;
    let Some(statement) = ledger.reference() else {
        return Vec::new();
    };
    let expensive = Cents::rounded(policy.thresholds.expensive_usd.0);
    let mut problems = Vec::new();
    for (connection, Figures { usd, .. }) in running(account, &statement) {
        if usd >= expensive && recorded_owner(account, policy, connection).is_none() {
            let message = format!(
                "cost {usd} in {} and has no recorded owner; created by {}",
                statement.period(),
                account.creator(connection)
            );
            problems.push(Problem::connection(connection, message));
        }
    }
    problems
}

pub fn over_budget(facts: Facts, ledger: &Ledger) -> Vec<Problem> {
    let Facts {
        account, policy, ..
    } = facts;
    let newest_first = [latest_statement(ledger), ledger.reference()];
    let statements = newest_first.iter().flatten();

    let mut problems = Vec::new();
    if let Some(budget) = policy.cost.budget {
        let months = statements
            .clone()
            .map(|statement| (statement, statement.figures))
            .collect_vec();
        problems.extend(budget_problem(Object::Account, budget, &months));
    }
    for (id, destination) in &account.destinations {
        let Some(budget) = policy.destination(destination).and_then(|note| note.budget) else {
            continue;
        };
        let months = statements
            .clone()
            .filter_map(|statement| Some((statement, statement.destination(id)?.figures)))
            .collect_vec();
        problems.extend(budget_problem(
            Object::Destination(id.clone()),
            budget,
            &months,
        ));
    }
    problems
}

/// The first of these months that is over the budget or, failing that, is on course to be.
fn budget_problem(
    object: Object,
    dollars: Exact,
    months: &[(&Statement, Figures)],
) -> Option<Problem> {
    let budget = Cents::rounded(dollars.0);
    for (statement, figures) in months {
        if figures.usd > budget {
            let message = format!(
                "{} ({}) in {}, against a budget of {budget}",
                figures.usd,
                figures.basis(Extent::WholeDestinations),
                statement.period()
            );
            return Some(Problem::new(object, message));
        }
    }
    for (statement, figures) in months {
        if let Some(month_end) = figures.month_end
            && month_end > budget
        {
            let message = format!(
                "on course for about {month_end} in {}, against a budget of {budget}",
                statement.month.name()
            );
            return Some(Problem::new(object, message).info());
        }
    }
    None
}
