use proptest::{collection::vec, prelude::*, test_runner::RngSeed};

use super::*;
use crate::policy::{Contract, Policy, Pricing};

/// Paid rows: day, `destination/connection/table`, count.
pub fn usage(rows: &[(&str, &str, u64)]) -> Usage {
    let mut usage = Usage::default();
    for (day, path, count) in rows {
        let (day, path): (jiff::civil::Date, Vec<_>) =
            (day.parse().unwrap(), path.split('/').collect());
        usage.saw(day);
        let meter = usage.meter(
            Month::of(day),
            Stream {
                destination: path[0].into(),
                connection: path[1].into(),
            },
        );
        meter.days[day.day() as usize - 1] += count;
        *meter
            .tables
            .entry(TableName {
                schema: path[1].into(),
                name: path[2].into(),
            })
            .or_default() += Mar::new(Kind::Paid, *count);
    }
    usage
}

fn standard() -> Curve {
    Curve::new(&Contract::default(), None)
}

fn month(text: &str) -> Month {
    text.parse().unwrap()
}

#[test]
fn the_published_examples_match_to_the_cent() {
    let price = |rows: &[u64]| {
        rows.iter()
            .map(|rows| standard().list(*rows))
            .sum::<Cents>()
            .to_string()
    };
    assert_eq!(
        [
            price(&[34_479]),
            price(&[88_240]),
            price(&[400_000]),
            price(&[0])
        ],
        ["$22.06", "$48.67", "$203.00", "$0.00"]
    );
    assert_eq!(price(&[34_479, 88_240, 21_993, 847_574]), "$511.15");
    assert_eq!(
        [
            price(&[2_000_000]),
            price(&[2_000_000; 2]),
            price(&[4_000_000])
        ],
        ["$670.00", "$1,340.00", "$1,010.00"]
    );
    assert_eq!(
        Curve::new(&Contract::default(), Some(Pricing::BusinessCritical))
            .list(2_000_000)
            .plain(),
        "1429.34"
    );
}

#[test]
fn the_policy_sets_plan_discount_and_table() {
    let curve = |text: &str| {
        Curve::new(
            &Policy::parse(&format!("[cost]\n{text}")).unwrap().cost,
            None,
        )
    };
    assert_eq!(curve("plan = 'enterprise'").net(1_000_000), Cents(66_667));
    let discounted = curve("discount_percent = 12.5");
    assert_eq!(
        (discounted.list(2_000_000), discounted.net(2_000_000)),
        (Cents(67_000), Cents(58_625))
    );
    assert_eq!(
        curve("base = 0\nbands = [[0, 100], [1000000, '0.10']]").net(3_000_000),
        Cents(10_020)
    );
    assert!(
        Policy::parse("[cost]\nbands = [[5, 1]]")
            .unwrap_err()
            .message
            .starts_with("line 2: the bands")
    );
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
    let ledger = Ledger {
        usage: &usage,
        curve: standard(),
    };
    let statement = ledger.statement(month("2026-01")).unwrap();
    let lines: Vec<_> = statement
        .connections()
        .map(|line| (line.figures.list.plain(), line.figures.usd.plain()))
        .collect();
    assert_eq!(
        format!("{lines:?}"),
        r#"[("1358.00", "961.42"), ("54.50", "38.58"), ("0.00", "7.00")]"#
    );
    assert_eq!(statement.figures.basis(Extent::WholeDestinations), "billed");
    let table = &ledger.tables(statement.month, statement.connections().next().unwrap())[0];
    // $290 of the connection's $1,358 at list prices, and so that part of its $961.42.
    assert_eq!(
        (table.figures.list, table.saving),
        (Cents(67_900), Cents(20_531))
    );
}

#[test]
fn the_month_end_allows_for_front_loading_and_the_trend_compares_equal_days() {
    let usage = usage(&[
        ("2026-01-01", "d/c/t", 800_000),
        ("2026-01-20", "d/c/t", 200_000),
        ("2026-02-01", "d/c/t", 1_500_000),
        ("2026-02-07", "d/c/t", 100_000),
    ]);
    let ledger = Ledger {
        usage: &usage,
        curve: standard(),
    };
    let figures = ledger.statement(month("2026-02")).unwrap().figures;
    // A straight line would give 6.4 million.
    assert_eq!(
        (figures.month_end, figures.trend()),
        (Some(standard().net(2_000_000)), Some(100))
    );
    let january = ledger.reference().unwrap();
    assert_eq!(
        (
            january.month,
            january.figures.month_end,
            january.figures.trend()
        ),
        (month("2026-01"), None, None)
    );
}

#[test]
fn a_missing_month_is_not_zero() {
    let usage = usage(&[("2026-01-01", "d/c/t", 1), ("2026-03-05", "d/c/t", 1)]);
    let ledger = Ledger {
        usage: &usage,
        curve: standard(),
    };
    assert!(ledger.statement(month("2026-02")).is_none());
    assert_eq!(
        ledger.statement(month("2026-03")).unwrap().figures.before,
        None
    );
    assert!(usage.caveats()[0].contains("no data for 2026-02"));
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(4), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn parts_sum_to_their_totals(rows in vec((0..2, 0..4, 0..4, prop_oneof![Just(0), 0..3_000_000_000u64]), 1..30), bill in -1000..10_000_000i64) {
        let paths: Vec<_> = rows.iter().map(|(d, c, t, _)| format!("d{d}/c{c}/t{t}")).collect();
        let mut usage = usage(&paths.iter().zip(&rows).map(|(path, row)| ("2026-01-01", path.as_str(), row.3)).collect::<Vec<_>>());
        usage.add_billed(month("2026-01"), "d0".into(), rust_decimal::Decimal::new(bill, 2));
        let ledger = Ledger { usage: &usage, curve: standard() };
        let statement = ledger.statement(month("2026-01")).unwrap();
        let tables: Figures = statement.connections().flat_map(|line| ledger.tables(statement.month, line)).map(|line| line.figures).sum();
        prop_assert_eq!(tables, statement.figures);
        prop_assert_eq!(tables.billed, Some(Cents(bill.into())));
        prop_assert_eq!(tables.mar.paid, rows.iter().map(|row| row.3).sum::<u64>());
    }
}
