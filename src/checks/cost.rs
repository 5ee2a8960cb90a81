//! Where the money goes.

use crate::cost::Extent;
use std::collections::BTreeSet;

use itertools::Itertools;

use super::{Finding, Probe};
use crate::{
    account::Object,
    cost::{self, Cents, ConnectionCost, Figures, Ledger, Statement, Stream},
    policy::Exact,
    text,
};

/// Judges each connection of a statement that is still in the account.
fn each(
    probe: &Probe,
    statement: Option<Statement>,
    judge: impl Fn(&Statement, &ConnectionCost, &crate::account::Connection) -> Option<String>,
) -> Vec<Finding> {
    let (Some(statement), live) = (statement, Stream::index(probe.account)) else {
        return Vec::new();
    };
    let findings = statement.connections().filter_map(|line| {
        let connection = live
            .get(&line.stream)
            .filter(|connection| !connection.paused)?;
        Some(probe.found(
            Object::Connection(connection.id.clone()),
            judge(&statement, line, connection)?,
        ))
    });
    findings.collect()
}

fn latest(ledger: &Ledger) -> Option<Statement> {
    ledger.statement(cost::Month::of(ledger.usage.span?.1))
}

pub fn dominant(probe: &Probe, ledger: &Ledger) -> Vec<Finding> {
    // Of two connections, one always has half.
    let crowded = |statement: &Statement| {
        statement
            .connections()
            .filter(|line| line.figures.usd > Cents(0))
            .count()
            > 2
    };
    each(
        probe,
        ledger.reference().filter(crowded),
        |statement, line, _| {
            let share = line.figures.usd.percent_of(statement.figures.usd)?;
            (share >= probe.policy.thresholds.dominant_percent.into()).then(|| {
                format!(
                    "cost {} in {}, {share}% of the whole account",
                    line.figures.usd,
                    statement.period()
                )
            })
        },
    )
}

pub fn jumped(probe: &Probe, ledger: &Ledger) -> Vec<Finding> {
    let limits = &probe.policy.thresholds;
    let comparable = latest(ledger).filter(|statement| statement.figures.before.is_some());
    if comparable.is_none() {
        return vec![probe.unchecked("there is no earlier month to compare with")];
    }
    each(probe, comparable, |statement, line, _| {
        let (before, paid) = (line.figures.before?, line.figures.mar.paid);
        let more = ledger.curve.net(paid) - ledger.curve.net(before);
        let steep = line
            .figures
            .trend()
            .is_none_or(|percent| percent >= limits.jump_percent.into());
        (steep && more >= Cents::rounded(limits.jump_usd.0)).then(|| {
            let (paid, before) = (text::thousands(paid), text::thousands(before));
            format!(
                "{paid} paid MAR in {}, against {before} a month earlier: about {more} more",
                statement.period()
            )
        })
    })
}

pub fn duplicated(probe: &Probe, ledger: &Ledger) -> Vec<Finding> {
    let Some(measured) = ledger
        .usage
        .reference_month()
        .and_then(|month| ledger.usage.months.get(&month))
    else {
        return Vec::new();
    };
    let running = probe
        .account
        .connections
        .values()
        .filter(|connection| !connection.paused && !connection.is_platform());
    let paying = running.filter_map(|connection| {
        let meter = measured.meters.get(&Stream::of(connection))?;
        let tables: BTreeSet<_> = meter
            .tables
            .iter()
            .filter(|(_, mar)| mar.paid > 0)
            .map(|(table, _)| table.name.to_lowercase())
            .collect();
        // A sandbox has its source's tables and none of its data.
        let environment = probe
            .policy
            .label(probe.account, &connection.destination)
            .environment();
        let is_sandbox = crate::policy::Environment::guess(&connection.name).is_some_and(|guess| {
            Some(guess) >= environment && guess > crate::policy::Environment::Prod
        });
        (!tables.is_empty() && !is_sandbox).then(|| {
            (
                &connection.service,
                (meter.total().paid, connection, tables),
            )
        })
    });
    let mut findings = Vec::new();
    for mut same_source in paying.into_group_map().into_values() {
        same_source.sort_by_key(|(paid, connection, _)| (std::cmp::Reverse(*paid), &connection.id));
        for (at, (paid, connection, tables)) in same_source.iter().enumerate() {
            let overlaps = |other: &BTreeSet<String>| {
                tables.intersection(other).count() * 5 >= tables.len() * 4
            };
            let twin = same_source[..at].iter().find(|(_, other, theirs)| {
                other.destination != connection.destination && overlaps(theirs)
            });
            findings.extend(twin.map(|(_, other, theirs)| {
                let (shared, other) = (
                    text::list(tables.intersection(theirs)),
                    Stream::of(other).name(probe.account),
                );
                let message = format!(
                    "syncs {shared} from {}, as {other} does; this copy costs about {} a month",
                    connection.service,
                    ledger.curve.net(*paid)
                );
                probe.found(Object::Connection(connection.id.clone()), message)
            }));
        }
    }
    findings
}

pub fn unowned(probe: &Probe, ledger: &Ledger) -> Vec<Finding> {
    each(probe, ledger.reference(), |statement, line, connection| {
        let dear = line.figures.usd >= Cents::rounded(probe.policy.thresholds.expensive_usd.0);
        (dear && cost::recorded_owner(probe.account, probe.policy, connection).is_none()).then(
            || {
                format!(
                    "cost {} in {} and has no recorded owner; created by {}",
                    line.figures.usd,
                    statement.period(),
                    probe.account.creator(connection)
                )
            },
        )
    })
}

pub fn over_budget(probe: &Probe, ledger: &Ledger) -> Vec<Finding> {
    let Probe {
        account, policy, ..
    } = *probe;
    let statements = ledger
        .reference()
        .into_iter()
        .chain(latest(ledger))
        .collect_vec();
    let judge = |object: Object,
                 budget: Option<Exact>,
                 figures: &dyn Fn(&Statement) -> Option<Figures>| {
        let budget = Cents::rounded(budget?.0);
        let mut months = statements
            .iter()
            .rev()
            .filter_map(|statement| Some((statement, figures(statement)?)));
        if let Some((statement, figures)) = months.clone().find(|(_, figures)| figures.usd > budget)
        {
            let message = format!(
                "{} ({}) in {}, against a budget of {budget}",
                figures.usd,
                figures.basis(Extent::WholeDestinations),
                statement.period()
            );
            return Some(probe.found(object, message));
        }
        let (statement, end) = months.find_map(|(statement, figures)| {
            Some((statement, figures.month_end.filter(|end| *end > budget)?))
        })?;
        Some(
            probe
                .found(
                    object,
                    format!(
                        "on course for about {end} in {}, against a budget of {budget}",
                        statement.month.name()
                    ),
                )
                .informs_if(true),
        )
    };
    let destinations = account.destinations.values().filter_map(|destination| {
        let figures = |statement: &Statement| {
            statement
                .destination(&destination.id)
                .map(|line| line.figures)
        };
        judge(
            Object::Destination(destination.id.clone()),
            policy.destination(destination)?.budget,
            &figures,
        )
    });
    judge(Object::Account, policy.cost.budget, &|statement| {
        Some(statement.figures)
    })
    .into_iter()
    .chain(destinations)
    .collect()
}
