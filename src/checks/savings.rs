//! What could be switched off, and what that would save in a usual month.

use std::cmp::Reverse;
use std::collections::HashMap;

use itertools::Itertools;

use super::duplicates::duplicates;
use crate::account::{Connection, Creator};
use crate::cost::{
    Cents, ConnectionCost, Ledger, Statement, Stream, TableName, {self},
};
use crate::facts::Facts;
use crate::text;

pub const USE_IS_UNKNOWN: &str =
    "fivekeep cannot see whether a table is used. Ask before you switch one off.";
/// One table with this share of a connection's paid rows dominates it.
const DOMINANT_PERCENT: u128 = 70;

/// A connection to pause, or a table to exclude.
#[derive(Clone, Debug)]
pub struct Candidate {
    pub stream: Stream,
    pub table: Option<TableName>,
    pub saving: Cents,
    pub reasons: Vec<String>,
    /// What would stop being updated, in words.
    pub stale: String,
    /// A smaller step, whose saving is a part of this one's.
    pub instead: Option<Box<Candidate>>,
}

impl Candidate {
    /// "pause it", or "exclude table events".
    pub fn action(&self) -> String {
        match &self.table {
            Some(table) => format!("exclude table {}", table.name),
            None => "pause it".into(),
        }
    }

    /// With any smaller step.
    pub fn why(&self) -> String {
        let mut why = self.reasons.join("; ");
        if let Some(smaller) = &self.instead {
            why += &format!(
                ". Or {}, for {} of that: {}",
                smaller.action(),
                smaller.saving.whole(),
                smaller.why()
            );
        }
        why
    }
}

#[derive(Clone, Debug)]
pub struct Savings {
    /// The month that the amounts are of.
    pub period: String,
    /// The largest first. No two are of one connection, so they add up.
    pub candidates: Vec<Candidate>,
}

impl Savings {
    pub fn total(&self) -> Cents {
        self.candidates
            .iter()
            .map(|candidate| candidate.saving)
            .sum()
    }

    pub fn headline(&self) -> String {
        if self.candidates.is_empty() {
            return format!("Nothing stands out in {}", self.period);
        }
        format!(
            "Up to {} a month, going by {}",
            self.total().whole(),
            self.period
        )
    }
}

/// What is known about all connections, for judging each.
struct Survey<'a> {
    facts: Facts<'a>,
    /// Why each copy is one.
    copies: HashMap<Stream, String>,
    /// The most paid rows that a prod connection of each service has, with its name.
    largest_in_prod: HashMap<&'a str, (u64, String)>,
}

impl<'a> Facts<'a> {
    /// Without an account, only tables can be judged.
    pub fn savings(self, ledger: &Ledger) -> Option<Savings> {
        let statement = ledger.reference()?;
        let live = Stream::index(self.account);
        let survey = Survey::new(self, ledger, &statement, &live);
        let mut candidates = Vec::new();
        for line in statement
            .connections()
            .filter(|line| line.saving > Cents(0))
        {
            let connection = live.get(&line.stream).copied();
            if connection.map_or(!live.is_empty(), |connection| connection.paused) {
                continue;
            }
            let tables = ledger.tables(statement.month, line);
            let paid = tables
                .iter()
                .filter(|cost| cost.figures.mar.paid > 0)
                .collect_vec();
            let place = self.account.destination_name(&line.stream.destination);
            let exclusion = paid.first().filter(|_| paid.len() > 1).and_then(|top| {
                let percent =
                    u128::from(top.figures.mar.paid) * 100 / u128::from(line.figures.mar.paid);
                (percent >= DOMINANT_PERCENT).then(|| Candidate {
                    stream: line.stream.clone(),
                    table: Some(top.table.clone()),
                    saving: top.saving,
                    reasons: vec![format!("this one table has {percent}% of its paid rows")],
                    stale: format!("{} in {place}", top.table.name),
                    instead: None,
                })
            });
            let reasons = connection
                .map(|connection| survey.reasons_to_pause(connection, line))
                .unwrap_or_default();
            if reasons.is_empty() {
                candidates.extend(exclusion);
                continue;
            }
            candidates.push(Candidate {
                stream: line.stream.clone(),
                table: None,
                saving: line.saving,
                reasons,
                stale: format!(
                    "{} in {place}",
                    text::list(tables.iter().map(|cost| &cost.table.name))
                ),
                instead: exclusion.map(Box::new),
            });
        }
        candidates.sort_by_key(|candidate| Reverse(candidate.saving));
        Some(Savings {
            period: statement.period(),
            candidates,
        })
    }
}

impl<'a> Survey<'a> {
    fn new(
        facts: Facts<'a>,
        ledger: &Ledger,
        statement: &Statement,
        live: &HashMap<Stream, &'a Connection>,
    ) -> Self {
        let mut largest_in_prod = HashMap::new();
        for line in statement
            .connections()
            .sorted_by_key(|line| line.figures.mar.paid)
        {
            if let Some(connection) = live.get(&line.stream)
                && facts
                    .policy
                    .label(facts.account, &connection.destination)
                    .is_prod()
            {
                largest_in_prod.insert(
                    connection.service.as_str(),
                    (line.figures.mar.paid, line.stream.name(facts.account)),
                );
            }
        }
        let copies = duplicates(facts, ledger)
            .into_iter()
            .map(|copy| (Stream::of(copy.connection), copy.description));
        Self {
            facts,
            copies: copies.collect(),
            largest_in_prod,
        }
    }

    fn reasons_to_pause(&self, connection: &Connection, line: &ConnectionCost) -> Vec<String> {
        let Facts {
            account, policy, ..
        } = self.facts;
        let mut reasons = Vec::from_iter(self.copies.get(&line.stream).cloned());
        let is_expensive = line.figures.usd >= Cents::rounded(policy.thresholds.expensive_usd.0);

        let label = policy.label(account, &connection.destination);
        if let Some(environment) = label.environment().filter(|_| label.is_non_prod()) {
            let rows = line.figures.mar.paid;
            let volume = format!(
                "{environment} at production volume: {} rows",
                text::compact(rows)
            );
            match self.largest_in_prod.get(connection.service.as_str()) {
                Some((in_prod, name)) if rows >= in_prod / 2 => reasons.push(format!(
                    "{volume}, against {} in {name}",
                    text::compact(*in_prod)
                )),
                _ if is_expensive => reasons.push(volume),
                _ => {}
            }
        }

        // A recorded owner vouches for it, whoever created it.
        if cost::recorded_owner(account, policy, connection).is_some() {
            return reasons;
        }
        let creator = account.creator(connection);
        let has_left = match &creator {
            Creator::User(user) => user.suspended || self.facts.has_left(user).is_some(),
            other => matches!(other, Creator::Gone(_)),
        };
        if has_left {
            reasons.push(format!("no owner, and its creator, {creator}, has left"));
        } else {
            match cost::owner(account, policy, connection) {
                None => reasons.push("no owner".into()),
                Some(likely) if is_expensive => {
                    reasons.push(format!("no owner on record; ask {likely}"));
                }
                Some(_) => {}
            }
        }
        reasons
    }
}
