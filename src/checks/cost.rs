//! Where the money goes.

use itertools::Itertools;

use super::duplicates::{Duplicate, duplicates};
use super::problem::Problem;
use crate::account::{Account, Connection, Object};
use crate::cost::{Cents, Extent, Figures, Ledger, Month, Statement, Stream, recorded_owner};
use crate::facts::Facts;
use crate::policy::Exact;
use crate::text;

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
    // It is worked out only if something has jumped.
    let mut explanation = None;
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
            let mut message = format!(
                "{} paid MAR in {}, against {} a month earlier: about {increase} more",
                text::thousands(figures.mar.paid),
                statement.period(),
                text::thousands(paid_before)
            );
            let explanation = explanation.get_or_insert_with(|| ledger.explain(statement.month));
            if let Some(cause) = explanation
                .as_ref()
                .and_then(|explanation| explanation.largest_rise_in(&Stream::of(connection)))
            {
                message += &format!(". The largest part: {}", cause.sentence());
            }
            problems.push(Problem::connection(connection, message));
        }
    }
    problems
}

pub fn duplicated(facts: Facts, ledger: &Ledger) -> Vec<Problem> {
    let problem = |copy: Duplicate| {
        let message = format!(
            "{}; this copy costs about {} a month",
            copy.description,
            ledger.curve.net(copy.rows)
        );
        Problem::connection(copy.connection, message)
    };
    duplicates(facts, ledger).into_iter().map(problem).collect()
}

pub fn commitment_runs_out(facts: Facts, ledger: &Ledger) -> Vec<Problem> {
    let current = facts
        .policy
        .cost
        .commitment
        .filter(|commitment| facts.today() <= commitment.end.0);
    match current.and_then(|commitment| ledger.commitment_use(commitment, &ledger.statements())) {
        Some(used) if used.runs_out_early() => vec![Problem::account(used.sentence())],
        Some(used) if !used.missing_months.is_empty() => {
            vec![Problem::account(used.sentence()).unknown()]
        }
        _ => Vec::new(),
    }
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
