//! Why the bill moved, what to switch off, and the contract.

use std::ops::RangeInclusive;

use crate::harness::{Look, SMALL, Stage, fields};
use crate::mock::{Mock, reply};

/// Rows on each of these days of a month of 2026. `table` is `destination/connection/table`.
fn daily(table: &str, month: u8, days: RangeInclusive<u8>, kind: &str, rows: u64) -> String {
    let names = table.replace('/', ",");
    days.map(|day| format!("g_{names},2026-{month:02}-{day:02},{kind},{rows}\n"))
        .collect()
}

fn with_usage(stage: Stage, rows: &[String]) -> Stage {
    let header =
        "destination_id,connection_name,table_name,measured_date,free_type,incremental_rows";
    stage.write("data/mar.csv", format!("{header}\n{}", rows.concat()));
    stage.run("warehouse --exports data").exits(0);
    stage
}

/// April against March, with one cause of each kind.
fn spring() -> Stage {
    let stage = Stage::small();
    let log = [
        "time_stamp,connection_id,message_event,message_data",
        concat!(
            r#"2026-04-09 10:00:00,c_prod_crm,change_schema_config,"#,
            r#""{""actor"":""u_ann"",""properties"":{""ENABLED"":[{""tables"":[""task""]}]}}""#
        ),
        r#"2026-04-10 09:00:00,c_prod_crm,edit_connector,"{""actor"":""u_bob""}""#,
        r#"2026-04-19 09:00:00,c_prod_shop,pause_connector,"{""actor"":""u_bob""}""#,
    ];
    stage.write("data/log.csv", log.join("\n"));
    with_usage(
        stage,
        &[
            daily("prod/crm/account", 3, 1..=30, "PAID", 1_000),
            daily("prod/crm/account", 4, 1..=30, "PAID", 1_000),
            daily("prod/crm/task", 4, 11..=30, "PAID", 40_000),
            daily("prod/shop/orders", 3, 1..=30, "PAID", 10_000),
            daily("prod/shop/orders", 4, 1..=20, "PAID", 10_000),
            daily("prod/shop/orders", 4, 21..=30, "PAID", 30_000),
            daily("dev/mail/message", 3, 1..=10, "CONNECTOR_TRIAL", 10_000),
            daily("dev/mail/message", 4, 1..=10, "PAID", 10_000),
            daily("dev/old/thing", 3, 1..=1, "PAID", 20_000),
            daily("dev/fresh/thing", 4, 5..=5, "PAID", 10_000),
        ],
    )
}

#[test]
fn each_cause_has_its_dollars_its_day_and_the_change_before_it() {
    let out = spring().json("cost --explain").exits(0);
    assert_eq!(
        fields(&out, "connection kind change_usd began"),
        [
            "crm new-table 396.00 2026-04-11",
            "shop more-rows 99.00 2026-04-21",
            "mail free-became-paid 54.50 2026-04-01",
            "old removed-connection -14.90 2026-04-01",
            "fresh new-connection 9.95 2026-04-05",
        ]
    );
    assert_eq!(out.json()["change_usd"], "544.55");
    assert_eq!(
        out.rows()[0]["likely_cause"],
        "ann@s.example switched it on, 9 April"
    );
    assert!(
        out.rows()[1]["likely_cause"].is_null(),
        "a pause raises nothing"
    );
}

#[test]
fn a_month_under_way_is_held_against_equal_days_and_a_rise_may_begin_earlier() {
    let stage = with_usage(
        Stage::small(),
        &[
            daily("prod/crm/account", 2, 1..=28, "PAID", 1_000),
            daily("prod/crm/account", 3, 1..=21, "PAID", 1_000),
            daily("prod/crm/account", 3, 22..=31, "PAID", 5_000),
            daily("prod/crm/account", 4, 1..=10, "PAID", 5_000),
        ],
    );
    let out = stage.json("cost --explain").exits(0);
    assert_eq!(
        fields(&out, "change_usd paid_mar_before began"),
        ["19.80 10000 2026-03-22"]
    );
    stage
        .run("cost --explain --month 2026-02")
        .exits(2)
        .says("2026-01");
}

#[test]
fn the_finding_its_alert_the_report_and_the_tab_say_the_same() {
    let hook = Mock::new(|_| reply(200, "ok".into()));
    let stage = spring().with_env("FIVEKEEP_WEBHOOK_URL", &hook.url);
    let rows = stage.json("cost --explain").rows();
    let sentence = rows[0]["cause"].as_str().unwrap();
    stage
        .run("check --only cost-jump --notify")
        .exits(1)
        .says(sentence);
    assert!(
        hook.seen()[0].body["text"]
            .as_str()
            .unwrap()
            .contains(sentence)
    );
    stage
        .run("report -o report.md --since 2026-01-01 --until 2026-04-30")
        .exits(0);
    assert!(stage.read("report.md").contains(sentence));
    stage
        .console()
        .press("6")
        .shows("Apr 2026 is up $545 on Mar 2026")
        .shows("Likely cause: ann@s.example switched it on")
        .shows("██ prod")
        .shows("▓▓ dev");
}

#[test]
fn a_table_has_the_latest_month_in_round_figures_and_a_script_has_them_all() {
    let stage = spring();
    stage
        .run("cost")
        .exits(0)
        .says("830.0k")
        .says("+$396")
        .never_says("old");
    assert_eq!(stage.json("cost").rows().len(), 8);
}

fn wasteful() -> Stage {
    let story = SMALL.replace(
        "mail = {",
        "crm = { by = 'ann', tables = ['account', 'task'] }\nmail = {",
    );
    let policy = "connections.'prod/crm'.owner = 'bo'\nconnections.'prod/shop'.owner = 'bo'";
    with_usage(
        Stage::new(&story).policy(policy),
        &[
            daily("prod/crm/account", 4, 1..=30, "PAID", 10_000),
            daily("prod/crm/task", 4, 1..=30, "PAID", 90_000),
            daily("dev/crm/account", 4, 1..=30, "PAID", 5_000),
            daily("dev/crm/task", 4, 1..=30, "PAID", 60_000),
            daily("prod/shop/orders", 4, 1..=30, "PAID", 90_000),
            daily("dev/mail/message", 4, 1..=1, "PAID", 10_000),
            daily("dev/deleted/message", 4, 1..=1, "PAID", 10_000),
        ],
    )
}

#[test]
fn savings_are_on_each_connections_curve_and_none_is_counted_twice() {
    let out = wasteful()
        .json("cost --savings")
        .exits(0)
        .says("cannot see whether a table is used");
    assert_eq!(
        fields(&out, "destination connection action saving_usd"),
        [
            "prod crm exclude table task 686.50",
            "dev crm pause it 661.50",
        ]
    );
    assert_eq!(out.json()["total_usd"], "1348.00");
    let copy = &out.rows()[1];
    for reason in [
        "as prod/crm does",
        "dev at production volume",
        "Or exclude table task",
    ] {
        assert!(copy["why"].as_str().unwrap().contains(reason), "{copy}");
    }
    assert_eq!(copy["goes_stale"], "task and account in dev");
}

#[test]
fn a_saving_is_staged_from_its_row() {
    let stage = wasteful();
    let mut console = stage.console();
    console
        .press("6 v")
        .shows("Up to $1,348 a month")
        .shows("cannot see whether");
    console
        .press("x j x")
        .shows("2 staged")
        .press("p")
        .confirm_and_apply();
    let world = stage.world();
    assert_eq!(
        world.find("connections", "c_dev_crm").unwrap()["paused"],
        true
    );
    assert_eq!(
        world.schemas["c_prod_crm"]["schemas"]["crm"]["tables"]["task"]["enabled"],
        false
    );
}

#[test]
fn a_contract_that_runs_out_early_is_a_finding() {
    let usage = [daily("prod/crm/account", 4, 1..=30, "PAID", 100_000)];
    let policy = |amount, start| {
        format!("cost.commitment = {{ amount = {amount}, start = {start}, end = 2099-12-31 }}")
    };
    let stage = with_usage(Stage::small().policy(&policy(2_520, "2026-04-01")), &usage);
    let check = "check --only commitment-runs-out";
    stage
        .run(check)
        .exits(1)
        .says("$840 of the $2,520 committed is used (33%); at this pace it runs out on 2026-06-29");
    let stage = stage.policy(&policy(900_000, "2026-04-01"));
    stage.run(check).exits(0).says("No findings");
    stage.run("cost").says("it lasts until the contract ends");
    stage
        .policy(&policy(900_000, "2026-03-01"))
        .run(check)
        .says("unknown")
        .says("no data for 2026-03");
}
