//! What could be switched off, and what that would save in a usual month.

use std::cmp::Reverse;
use std::collections::HashMap;

use itertools::Itertools;

use super::duplicates::duplicates;
use crate::account::{Account, Connection, Creator, PAUSE_HOLDS_THE_LOG};
use crate::cost::{
    Cause, CauseKind, Cents, ConnectionCost, Ledger, Statement, Stream, TableCost, TableName,
    {self},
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
    fn excluding(account: &Account, stream: &Stream, cost: &TableCost, reason: String) -> Self {
        let place = account.destination_name(&stream.destination);
        Self {
            stream: stream.clone(),
            table: Some(cost.table.clone()),
            saving: cost.saving,
            reasons: vec![reason],
            stale: format!("{} in {place}", cost.table.name),
            instead: None,
        }
    }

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
    /// About connections of which nothing is known but that nobody owns them. They save nothing.
    pub questions: Vec<String>,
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
        let mut questions = Vec::new();
        for line in statement
            .connections()
            .filter(|line| line.saving > Cents(0))
        {
            let connection = live.get(&line.stream).copied();
            if connection.map_or(!live.is_empty(), |connection| connection.paused) {
                continue;
            }
            let candidate =
                survey.candidate(connection, line, &ledger.tables(statement.month, line));
            if candidate
                .as_ref()
                .is_none_or(|candidate| candidate.table.is_some())
            {
                questions
                    .extend(connection.and_then(|connection| survey.question(connection, line)));
            }
            candidates.extend(candidate);
        }
        for table in self.new_tables(ledger) {
            if live
                .get(&table.stream)
                .map_or(!live.is_empty(), |connection| connection.paused)
            {
                continue;
            }
            match candidates
                .iter_mut()
                .find(|listed| listed.stream == table.stream)
            {
                None => candidates.push(table),
                Some(listed) if listed.saving < table.saving => *listed = table,
                Some(listed) if listed.table.is_none() => listed.instead = Some(Box::new(table)),
                Some(_) => {}
            }
        }
        candidates.sort_by_key(|candidate| Reverse(candidate.saving));
        Some(Savings {
            period: statement.period(),
            candidates,
            questions,
        })
    }

    /// The tables that began to cost something in the latest month, which may be under way.
    fn new_tables(self, ledger: &Ledger) -> Vec<Candidate> {
        let Some(latest) = ledger.statements().pop() else {
            return Vec::new();
        };
        let causes = ledger
            .explain(latest.month)
            .into_iter()
            .flat_map(|why| why.causes);
        let candidate = |cause: Cause| {
            let stream = cause.stream()?;
            let name = cause.table()?;
            let tables = ledger.tables(latest.month, latest.connection(&stream)?);
            let cost = tables.iter().find(|cost| cost.table == *name)?;
            let reason = format!(
                "{}; the amount is for {}",
                cause.sentence(),
                latest.period()
            );
            (cost.saving > Cents(0))
                .then(|| Candidate::excluding(self.account, &stream, cost, reason))
        };
        causes
            .filter(|cause| cause.kind == CauseKind::NewTable)
            .filter_map(candidate)
            .collect()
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

    fn candidate(
        &self,
        connection: Option<&Connection>,
        line: &ConnectionCost,
        tables: &[TableCost],
    ) -> Option<Candidate> {
        let account = self.facts.account;
        let paid = tables
            .iter()
            .filter(|cost| cost.figures.mar.paid > 0)
            .collect_vec();
        let exclusion = paid.first().filter(|_| paid.len() > 1).and_then(|top| {
            let percent =
                u128::from(top.figures.mar.paid) * 100 / u128::from(line.figures.mar.paid);
            let reason = format!("this one table has {percent}% of its paid rows");
            (percent >= DOMINANT_PERCENT)
                .then(|| Candidate::excluding(account, &line.stream, top, reason))
        });
        let Some(connection) = connection else {
            return exclusion;
        };
        let mut reasons = self.reasons_to_pause(connection, line);
        if reasons.is_empty() {
            return exclusion;
        }
        if connection.may_hold_source_log() {
            reasons.push(format!("but {PAUSE_HOLDS_THE_LOG}"));
        }
        let names = text::list(tables.iter().map(|cost| &cost.table.name));
        Some(Candidate {
            stream: line.stream.clone(),
            table: None,
            saving: line.saving,
            reasons,
            stale: format!(
                "{names} in {}",
                account.destination_name(&line.stream.destination)
            ),
            instead: exclusion.map(Box::new),
        })
    }

    /// A missing owner says nothing about whether a connection is needed.
    fn question(&self, connection: &Connection, line: &ConnectionCost) -> Option<String> {
        let Facts {
            account, policy, ..
        } = self.facts;
        if cost::recorded_owner(account, policy, connection).is_some() {
            return None;
        }
        let is_expensive = line.figures.usd >= Cents::rounded(policy.thresholds.expensive_usd.0);
        let name = line.stream.name(account);
        let question = format!("Who owns {name}, at {} a month?", line.figures.usd.whole());
        match cost::owner(account, policy, connection) {
            None => Some(question),
            Some(likely) => is_expensive.then(|| format!("{question} Ask {likely}.")),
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
        }
        reasons
    }
}
