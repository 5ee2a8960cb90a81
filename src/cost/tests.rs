//! Prices against Fivetran's published examples, and statements against their own parts.

use itertools::Itertools;
use jiff::civil::Date;
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use rust_decimal::Decimal;

use super::usage::{Kind, TableMeter};
use super::*;
use crate::policy::{Contract, Policy, Pricing};

/// Paid rows: day, `destination/connection/table`, count.
pub fn usage(rows: &[(&str, &str, u64)]) -> Usage {
    let mut usage = Usage::default();
    for (date, path, count) in rows {
        let day: Date = date.parse().unwrap();
        let (destination, connection, table_name) = path.split('/').collect_tuple().unwrap();
        let stream = Stream {
            destination: destination.into(),
            connection: connection.into(),
        };
        let table = TableName {
            schema: connection.into(),
            name: table_name.into(),
        };
        usage.saw(day);
        let mut rows = TableMeter::default();
        rows.add(day, Kind::Paid, *count);
        usage
            .meter(Month::of(day), stream)
            .add(table, Box::new(rows));
    }
    usage
}

fn standard() -> Curve {
    Curve::new(&Contract::default(), None)
}

fn ledger(usage: &Usage) -> Ledger<'_> {
    Ledger {
        usage,
        curve: standard(),
    }
}

fn month(text: &str) -> Month {
    text.parse().unwrap()
}

/// The standard list price of connections with these paid rows.
fn list_price(connections: &[u64]) -> String {
    let total: Cents = connections.iter().map(|rows| standard().list(*rows)).sum();
    total.to_string()
}

/// The prices of a policy with this `[cost]` table.
fn curve(cost_table: &str) -> Curve {
    let policy = Policy::parse(&format!("[cost]\n{cost_table}")).unwrap();
    Curve::new(&policy.cost, None)
}

#[test]
fn the_published_examples_match_to_the_cent() {
    assert_eq!(list_price(&[34_479]), "$22.06");
    assert_eq!(list_price(&[88_240]), "$48.67");
    assert_eq!(list_price(&[400_000]), "$203.00");
    assert_eq!(list_price(&[0]), "$0.00");
    assert_eq!(list_price(&[34_479, 88_240, 21_993, 847_574]), "$511.15");
    assert_eq!(list_price(&[2_000_000]), "$670.00");
    assert_eq!(list_price(&[2_000_000, 2_000_000]), "$1,340.00");
    assert_eq!(list_price(&[4_000_000]), "$1,010.00");

    let business_critical = Curve::new(&Contract::default(), Some(Pricing::BusinessCritical));
    assert_eq!(business_critical.list(2_000_000).plain(), "1429.34");
}

#[test]
fn the_policy_sets_plan_discount_and_table() {
    assert_eq!(curve("plan = 'enterprise'").net(1_000_000), Cents(66_667));

    let discounted = curve("discount_percent = 12.5");
    assert_eq!(discounted.list(2_000_000), Cents(67_000));
    assert_eq!(discounted.net(2_000_000), Cents(58_625));

    let own_table = curve("base = 0\nbands = [[0, 100], [1000000, '0.10']]");
    assert_eq!(own_table.net(3_000_000), Cents(10_020));

    let refusal = Policy::parse("[cost]\nbands = [[5, 1]]").unwrap_err();
    assert!(refusal.message.starts_with("line 2: the bands"));
}

#[test]
fn a_bill_is_split_by_list_cost_and_a_table_saves_less_than_its_share() {
    let mut usage = usage(&[
        ("2026-01-01", "d/big/a", 5_000_000),
        ("2026-01-01", "d/big/b", 5_000_000),
        ("2026-01-31", "d/small/a", 100_000),
    ]);
    usage.add_billed(month("2026-01"), "d".into(), 1000.into());
    usage.add_billed(month("2026-01"), "idle".into(), 7.into());
    let ledger = ledger(&usage);
    let statement = ledger.statement(month("2026-01")).unwrap();
    let list_and_share = statement
        .connections()
        .map(|line| [line.figures.list.plain(), line.figures.usd.plain()])
        .collect_vec();
    assert_eq!(
        list_and_share,
        [["1358.00", "961.42"], ["54.50", "38.58"], ["0.00", "7.00"]]
    );
    assert_eq!(statement.figures.basis(Extent::WholeDestinations), "billed");

    let big = statement.connections().next().unwrap();
    let table = &ledger.tables(statement.month, big)[0];
    assert_eq!(table.figures.list, Cents(67_900));
    // $290 of the connection's $1,358 at list prices, and so that part of its $961.42.
    assert_eq!(table.saving, Cents(20_531));
}

#[test]
fn the_month_end_allows_for_front_loading_and_the_trend_compares_equal_days() {
    let usage = usage(&[
        ("2026-01-01", "d/c/t", 800_000),
        ("2026-01-20", "d/c/t", 200_000),
        ("2026-02-01", "d/c/t", 1_500_000),
        ("2026-02-07", "d/c/t", 100_000),
    ]);
    let ledger = ledger(&usage);
    let february = ledger.statement(month("2026-02")).unwrap();
    // A straight line would give 6.4 million.
    assert_eq!(february.figures.month_end, Some(standard().net(2_000_000)));
    assert_eq!(february.figures.trend(), Some(100));

    let january = ledger.reference().unwrap();
    assert_eq!(january.month, month("2026-01"));
    assert_eq!(january.figures.month_end, None);
    assert_eq!(january.figures.trend(), None);
}

#[test]
fn a_missing_month_is_not_zero() {
    let usage = usage(&[("2026-01-01", "d/c/t", 1), ("2026-03-05", "d/c/t", 1)]);
    let ledger = ledger(&usage);
    assert!(ledger.statement(month("2026-02")).is_none());
    let march = ledger.statement(month("2026-03")).unwrap();
    assert_eq!(march.figures.before, None);
    assert!(usage.caveats()[0].contains("no data for 2026-02"));
}

/// A `destination/connection/table` out of a few, and its paid rows.
fn any_table() -> impl Strategy<Value = (String, u64)> {
    let paid = prop_oneof![Just(0), 0..3_000_000_000u64];
    (0..2, 0..4, 0..4, paid).prop_map(|(destination, connection, table, paid)| {
        (format!("d{destination}/c{connection}/t{table}"), paid)
    })
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: RngSeed::Fixed(4),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn parts_sum_to_their_totals(tables in vec(any_table(), 1..30), bill in -1000..10_000_000i64) {
        let rows = tables
            .iter()
            .map(|(path, paid)| ("2026-01-01", path.as_str(), *paid))
            .collect_vec();
        let mut usage = usage(&rows);
        usage.add_billed(month("2026-01"), "d0".into(), Decimal::new(bill, 2));
        let ledger = ledger(&usage);
        let statement = ledger.statement(month("2026-01")).unwrap();

        let sum_of_tables: Figures = statement
            .connections()
            .flat_map(|line| ledger.tables(statement.month, line))
            .map(|line| line.figures)
            .sum();
        let all_paid: u64 = tables.iter().map(|(_, paid)| paid).sum();
        prop_assert_eq!(sum_of_tables, statement.figures);
        prop_assert_eq!(sum_of_tables.billed, Some(Cents(bill.into())));
        prop_assert_eq!(sum_of_tables.mar.paid, all_paid);
    }
}

#[test]
fn short_amounts_are_rounded() {
    let short = [94_049, 99_950, 487_298, 999_000, 3_749_999, 123_456_789]
        .map(|cents| Cents(cents).short());
    assert_eq!(short, ["$940", "$1.0k", "$4.9k", "$10k", "$37k", "$1.2M"]);
    assert_eq!(
        [Cents(44_550), Cents(-1_249), Cents(49)].map(Cents::as_change),
        ["+$446", "-$12", "$0"]
    );
    assert_eq!(
        [840, 999_999, 239_149_000].map(crate::text::compact),
        ["840", "1.0M", "239.1M"]
    );
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: RngSeed::Fixed(4),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn causes_add_up_to_the_change(
        january in vec(any_table(), 1..20),
        february in vec(any_table(), 1..20),
        bills in vec(proptest::option::of(0..10_000_000i64), 2),
    ) {
        explain_two_months([&january, &february], &bills);
    }
}

fn explain_two_months(tables: [&[(String, u64)]; 2], bills: &[Option<i64>]) {
    let days = ["2026-01-01", "2026-02-28"];
    let mut rows = Vec::new();
    for (day, tables) in days.into_iter().zip(tables) {
        rows.extend(
            tables
                .iter()
                .map(|(path, paid)| (day, path.as_str(), *paid)),
        );
    }
    let mut usage = usage(&rows);
    let months = [month("2026-01"), month("2026-02")];
    for (month, bill) in months.into_iter().zip(bills) {
        if let Some(cents) = bill {
            usage.add_billed(month, "d0".into(), Decimal::new(*cents, 2));
        }
    }
    let ledger = ledger(&usage);
    let [before, after] = months.map(|month| ledger.statement(month).unwrap().figures.usd);
    let causes = ledger.explain(months[1]).unwrap().causes;
    assert_eq!(
        causes.iter().map(|cause| cause.change).sum::<Cents>(),
        after - before
    );
    let has_bill = bills.iter().any(Option::is_some);
    assert!(has_bill || causes.iter().all(|cause| cause.kind != CauseKind::Price));
}

#[test]
fn a_day_of_over_four_billion_rows_is_added_up_and_stored_whole() {
    let day = jiff::civil::date(2026, 3, 2);
    let mut table = TableMeter::default();
    for _ in 0..3 {
        table.add(day, Kind::Paid, 4_000_000_000);
    }
    assert_eq!(table.paid.on(day), 12_000_000_000);
    let stored = serde_json::to_string(&table).unwrap();
    assert!(stored.contains("[0,12000000000,0,"), "{stored}");
    assert_eq!(serde_json::from_str::<TableMeter>(&stored).unwrap(), table);
}
