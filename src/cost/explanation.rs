//! The change in dollars from one month to the next, split into causes that add up to it.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;

use super::changes::likely_cause;
use super::statement::DestinationCost;
use super::{Cause, CauseKind, Cents, Ledger, Meter, Month, Statement, Stream, TableName};
use crate::account::DestinationId;

/// A table whose rows move by less is one of the crowd, and shares a cause with its like.
const NOTABLE_PERCENT: u64 = 25;

#[derive(Clone, Debug)]
pub struct Explanation {
    pub month: Month,
    /// How many days of each month are compared, if this one is under way.
    pub days_so_far: Option<usize>,
    /// What the month before cost, over those days.
    pub before: Cents,
    pub change: Cents,
    /// The largest first, up or down.
    pub causes: Vec<Cause>,
}

impl Explanation {
    /// "Dec 2026 is up $590 on Nov 2026, over days 1 to 19".
    pub fn headline(&self) -> String {
        let movement = match self.change.0 {
            0 => "level with".into(),
            1.. => format!("up {} on", self.change.whole()),
            _ => format!("down {} on", (Cents(0) - self.change).whole()),
        };
        let days = self
            .days_so_far
            .map(|days| format!(", over days 1 to {days}"))
            .unwrap_or_default();
        format!(
            "{} is {movement} {}{days}",
            self.month.name(),
            self.month.back(1).name()
        )
    }

    /// By destination and connection. `None` for the connection is the whole destination.
    pub fn changes(&self) -> BTreeMap<(&DestinationId, Option<&str>), Cents> {
        let mut changes = BTreeMap::new();
        for cause in &self.causes {
            for connection in [None, cause.connection.as_deref()].into_iter().dedup() {
                let sum = changes.entry((&cause.destination, connection)).or_default();
                *sum = *sum + cause.change;
            }
        }
        changes
    }

    pub fn largest_rise_in(&self, stream: &Stream) -> Option<&Cause> {
        self.causes
            .iter()
            .find(|cause| cause.change > Cents(0) && cause.stream().as_ref() == Some(stream))
    }
}

/// Two months, over equal days.
struct Comparison<'a> {
    ledger: &'a Ledger<'a>,
    month: Month,
    days: usize,
}

/// How a destination's dollars stand to the curve: a bill against its list price, or one to one.
#[derive(Clone, Copy)]
struct Rate {
    dollars: i128,
    on_curve: i128,
}

impl Rate {
    fn of(line: &DestinationCost, ledger: &Ledger) -> Option<Self> {
        let on_curve: Cents = line
            .connections
            .iter()
            .map(|line| ledger.curve.net(line.figures.mar.paid))
            .sum();
        (on_curve > Cents(0)).then_some(Self {
            dollars: line.figures.usd.0,
            on_curve: on_curve.0,
        })
    }

    fn apply(self, on_curve: Cents) -> Cents {
        on_curve.scaled(self.dollars, self.on_curve)
    }
}

/// Paid rows that came or went in one table, for one reason.
struct Movement {
    kind: CauseKind,
    table: TableName,
    before: u64,
    now: u64,
}

impl Movement {
    fn is_notable(&self) -> bool {
        let is_gradual = matches!(self.kind, CauseKind::MoreRows | CauseKind::FewerRows);
        self.kind == CauseKind::NewTable
            || (is_gradual && self.now.abs_diff(self.before) >= self.before / 100 * NOTABLE_PERCENT)
    }
}

impl Ledger<'_> {
    /// `None` unless both months have rows.
    pub fn explain(&self, month: Month) -> Option<Explanation> {
        self.explain_between(&self.statement(month.back(1))?, &self.statement(month)?)
    }

    /// For two statements of months that follow one another.
    pub fn explain_between(&self, earlier: &Statement, later: &Statement) -> Option<Explanation> {
        let month = later.month;
        let has_rows = |month| {
            self.usage
                .months
                .get(&month)
                .is_some_and(|usage| usage.has_rows())
        };
        if earlier.month != month.back(1) || !has_rows(month) || !has_rows(earlier.month) {
            return None;
        }
        let comparison = Comparison {
            ledger: self,
            month,
            days: later.days_so_far.unwrap_or(Meter::DAYS),
        };
        let all = earlier.destinations.iter().chain(&later.destinations);
        let mut causes = Vec::new();
        for id in all.map(|line| &line.id).unique() {
            causes.extend(comparison.of_destination(
                id,
                earlier.destination(id),
                later.destination(id),
            ));
        }
        causes.retain(|cause| cause.change != Cents(0));
        for cause in &mut causes {
            cause.began = self.onset(cause, month);
            cause.likely = likely_cause(self.usage.changes.as_deref().unwrap_or_default(), cause);
        }
        causes.sort_by_key(|cause| Reverse(cause.change.0.abs()));
        let change = causes.iter().map(|cause| cause.change).sum();
        Some(Explanation {
            month,
            days_so_far: later.days_so_far,
            before: later.figures.usd - change,
            change,
            causes,
        })
    }
}

impl Comparison<'_> {
    fn price_before(&self, stream: &Stream) -> Cents {
        let meter = self.ledger.meter(self.month.back(1), stream);
        self.ledger
            .curve
            .net(meter.map_or(0, |meter| meter.through(self.days)))
    }

    /// A bill has no days. It is cut to size only to be held against another bill.
    fn cost_before(&self, earlier: &DestinationCost, later: Option<&DestinationCost>) -> Cents {
        if self.days == Meter::DAYS {
            return earlier.figures.usd;
        }
        let on_curve = earlier
            .connections
            .iter()
            .map(|line| self.price_before(&line.stream))
            .sum();
        match Rate::of(earlier, self.ledger) {
            Some(rate) if later.is_some_and(|line| line.figures.billed.is_some()) => {
                rate.apply(on_curve)
            }
            _ => on_curve,
        }
    }

    /// Rows are priced as in the later month. What that leaves over is a change of price.
    fn of_destination(
        &self,
        id: &DestinationId,
        earlier: Option<&DestinationCost>,
        later: Option<&DestinationCost>,
    ) -> Vec<Cause> {
        let lines = || {
            earlier
                .iter()
                .chain(&later)
                .flat_map(|line| &line.connections)
        };
        let streams: BTreeSet<_> = lines().map(|line| &line.stream).collect();
        let before = earlier
            .map(|line| self.cost_before(line, later))
            .unwrap_or_default();
        let rate = later
            .and_then(|line| Rate::of(line, self.ledger))
            .unwrap_or_else(|| {
                let on_curve: Cents = streams.iter().map(|stream| self.price_before(stream)).sum();
                Rate {
                    dollars: before.0,
                    on_curve: on_curve.0,
                }
            });
        let mut causes = Vec::new();
        for stream in streams {
            causes.extend(self.of_connection(stream, rate));
        }
        let change = later.map(|line| line.figures.usd).unwrap_or_default() - before;
        let left_over = change - causes.iter().map(|cause| cause.change).sum();
        let is_rounding = left_over.0.unsigned_abs() <= 2 * causes.len() as u128;
        match causes.iter_mut().max_by_key(|cause| cause.change.0.abs()) {
            Some(largest) if is_rounding => largest.change = largest.change + left_over,
            _ => causes.push(Cause {
                change: left_over,
                ..blank(CauseKind::Price, id, None)
            }),
        }
        causes
    }

    /// Rises are priced first, as if nothing had fallen, and falls from there.
    fn of_connection(&self, stream: &Stream, rate: Rate) -> Vec<Cause> {
        let groups = self
            .movements(stream)
            .into_iter()
            .into_group_map_by(|movement| {
                (
                    movement.kind,
                    movement.is_notable().then(|| movement.table.clone()),
                )
            });
        let mut causes = Vec::new();
        for ((kind, _), movements) in groups.into_iter().sorted_by(|(a, _), (b, _)| a.cmp(b)) {
            causes.push(Cause {
                rows_before: movements
                    .iter()
                    .map(|movement| movement.before)
                    .fold(0, u64::saturating_add),
                rows: movements
                    .iter()
                    .map(|movement| movement.now)
                    .fold(0, u64::saturating_add),
                tables: movements
                    .into_iter()
                    .map(|movement| movement.table)
                    .collect(),
                ..blank(kind, &stream.destination, Some(&stream.connection))
            });
        }
        let (mut rises, mut falls): (Vec<_>, Vec<_>) = causes
            .into_iter()
            .partition(|cause| cause.rows > cause.rows_before);
        let earlier = self.ledger.meter(self.month.back(1), stream);
        let start = earlier.map_or(0, |meter| meter.through(self.days));
        let peak = start.saturating_add(rows_moved(&rises));
        let price = |rows| rate.apply(self.ledger.curve.net(rows));
        share_out(price(peak) - price(start), &mut rises);
        share_out(
            price(peak.saturating_sub(rows_moved(&falls))) - price(peak),
            &mut falls,
        );
        rises.append(&mut falls);
        rises
    }

    fn movements(&self, stream: &Stream) -> Vec<Movement> {
        let [now, earlier, long_before] =
            [0, 1, 2].map(|back| self.ledger.meter(self.month.back(back), stream));
        let paid_and_free = |meter: Option<&Meter>, name: &TableName| {
            let table = meter.and_then(|meter| meter.tables.get(name));
            table.map_or((0, 0), |table| {
                (table.paid.through(self.days), table.free.through(self.days))
            })
        };
        let names: BTreeSet<_> = now
            .iter()
            .chain(&earlier)
            .flat_map(|meter| meter.tables.keys())
            .collect();
        let is_new = |name: &TableName| {
            paid_and_free(earlier, name) == (0, 0)
                && long_before.is_none_or(|meter| !meter.tables.contains_key(name))
        };
        let is_new_connection = long_before.is_none() && names.iter().all(|name| is_new(name));
        let has_stopped = names.iter().all(|name| paid_and_free(now, name) == (0, 0));

        let mut movements = Vec::new();
        for name in names {
            let (paid_before, free_before) = paid_and_free(earlier, name);
            let (paid, free) = paid_and_free(now, name);
            let table = now.and_then(|meter| meter.tables.get(name));
            let trial_has_ended = paid_before == 0
                && free_before > 0
                && table.is_some_and(|table| table.is_free_only_until_paid());
            let no_longer_free = if trial_has_ended {
                paid
            } else {
                free_before.saturating_sub(free)
            };
            let became_paid = no_longer_free.min(paid.saturating_sub(paid_before));
            let kind = if has_stopped {
                CauseKind::RemovedConnection
            } else if is_new_connection {
                CauseKind::NewConnection
            } else if is_new(name) {
                CauseKind::NewTable
            } else if paid < paid_before {
                CauseKind::FewerRows
            } else {
                CauseKind::MoreRows
            };
            let between = paid_before + became_paid;
            for (kind, before, now) in [
                (CauseKind::FreeBecamePaid, paid_before, between),
                (kind, between, paid),
            ] {
                if before != now {
                    movements.push(Movement {
                        kind,
                        table: name.clone(),
                        before,
                        now,
                    });
                }
            }
        }
        movements
    }
}

fn blank(kind: CauseKind, destination: &DestinationId, connection: Option<&str>) -> Cause {
    Cause {
        kind,
        change: Cents(0),
        destination: destination.clone(),
        connection: connection.map(String::from),
        tables: Vec::new(),
        rows_before: 0,
        rows: 0,
        began: None,
        likely: None,
    }
}

fn rows_moved(causes: &[Cause]) -> u64 {
    causes
        .iter()
        .map(|cause| cause.rows.abs_diff(cause.rows_before))
        .fold(0, u64::saturating_add)
}

fn share_out(dollars: Cents, causes: &mut [Cause]) {
    let weights = causes
        .iter()
        .map(|cause| u128::from(cause.rows.abs_diff(cause.rows_before)))
        .collect_vec();
    for (cause, share) in causes.iter_mut().zip(dollars.split(&weights)) {
        cause.change = share;
    }
}
