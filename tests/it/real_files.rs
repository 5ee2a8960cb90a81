//! Files in the layouts that people really bring.

use itertools::Itertools;
use serde_json::json;

use crate::harness::{Look, Out, Stage, fields, fixture, fixture_path};

fn case(name: &str) -> String {
    fixture(&format!("cases/{name}"))
}

#[test]
fn every_systems_roster_has_one_leaver_and_nobody_in_doubt() {
    let stage = Stage::demo();
    let files = fixture_path("cases/rosters")
        .read_dir()
        .unwrap()
        .map(|entry| entry.unwrap().file_name())
        .collect_vec();
    assert_eq!(files.len(), 8);
    for name in files {
        let out = stage
            .json(&format!(
                "roster {}",
                case(&format!("rosters/{}", name.display()))
            ))
            .exits(1);
        let mut standings = fields(&out, "email status");
        standings.retain(|line| !line.ends_with(" ok"));
        assert_eq!(standings, ["lee@agency.example left"], "{name:?}");
    }
}

const UNCLEAR: &str = "Email,Status,Last day
me@s.example,Active,1900-01-01
boss@s.example,,9999-12-31
ann@s.example,Fort,
bob@s.example,Active,TBD
gone@s.example,Fort,-
";

#[test]
fn what_is_not_understood_is_never_still_here() {
    let stage = Stage::small();
    stage.write("people.csv", UNCLEAR);
    let out = stage.json("roster people.csv").exits(1);
    assert_eq!(
        fields(&out, "status"),
        ["unknown", "unknown", "unknown", "unknown", "ok"]
    );
    let warnings = out.json()["warnings"].to_string();
    assert_eq!(warnings.matches("Fort").count(), 1);
    assert!(warnings.contains("whether 2 people left") && warnings.contains("Status is empty"));
    stage
        .run("check --roster people.csv --only roster-left")
        .says("may have left");

    stage.write("people.csv", UNCLEAR.replace("Status,Last day", "Lage,Bis"));
    stage.run("roster people.csv").exits(1).says("5 unknown");
    stage
        .run("roster people.csv --all-here")
        .exits(0)
        .says("5 ok");
}

#[test]
fn the_console_maps_a_status_and_the_layout_is_remembered() {
    let stage = Stage::small();
    stage.write("people.csv", UNCLEAR);
    let mut console = stage.console();
    console
        .press("2 i")
        .answer(stage.path("people.csv").to_str().unwrap())
        .press("enter enter enter");
    console
        .shows("cannot tell whether 2 people left")
        .press("c")
        .shows("Not understood: Status: Fort");
    console
        .press("enter enter enter")
        .answer("Fort")
        .press("enter enter")
        .shows("2 left");

    stage.write(
        "next-month.csv",
        UNCLEAR.replace("ann@s.example,Fort", "ann@s.example,Active"),
    );
    stage.run("roster next-month.csv").says("1 left");
}

#[test]
fn a_workbook_may_have_notes_and_a_cell_at_its_far_end() {
    let stage = Stage::small();
    let mut workbook = rust_xlsxwriter::Workbook::new();
    let sheet = workbook.add_worksheet();
    sheet.write_row(0, 0, ["Email", "Status"]).unwrap();
    for (line, name) in (1..).zip(["me", "boss", "ann", "bob", "gone"]) {
        let status = if name == "gone" {
            "Terminated"
        } else {
            "Active"
        };
        sheet
            .write_row(line, 0, [&format!("{name}@s.example"), status])
            .unwrap();
    }
    sheet.write(5, 3, "left in May").unwrap();
    sheet.write(1_048_575, 16_383, "x").unwrap();
    workbook.save(stage.path("people.xlsx")).unwrap();
    stage
        .run("roster people.xlsx")
        .exits(1)
        .says("1 left, 4 ok");

    stage.write(
        "saved.csv",
        "Email,Status,,\nme@s.example,Active,,\ngone@s.example,Left,,in May\n",
    );
    assert_eq!(
        stage
            .json("roster saved.csv")
            .row("email", "gone@s.example")["status"],
        "left"
    );
}

fn cost(stage: &Stage, path: &str) -> Out {
    stage.json(&format!("cost --from {path}"))
}

#[test]
fn usage_is_read_from_json_and_from_among_other_tables() {
    let stage = Stage::small().without_key();
    for (name, expected) in [
        ("with-another-table", "400000 203.00"),
        ("csv-and-json", "2000000 670.00"),
        ("mar.json", "1600000 602.00"),
    ] {
        let out = cost(&stage, &case(&format!("usage/{name}"))).exits(0);
        assert_eq!(fields(&out, "paid_mar list_usd"), [expected], "{name}");
    }
    cost(&stage, &case("usage/with-another-table")).says("transformation_runs.csv was not read");
    cost(&stage, &case("usage/mar.parquet"))
        .exits(2)
        .says("Parquet")
        .says("CSV");

    // An array, in which a record leaves out what is null.
    let row = |name_column: &str| {
        json!({
            "destination_id": "d",
            name_column: "ads",
            "measured_date": "2026-11-01",
            "free_type": "PAID",
            "incremental_rows": 1_000,
        })
    };
    let mut rows = vec![row("connection_name"); 99];
    rows.push(row("connector_name"));
    stage.write("all/mar.json", serde_json::to_string_pretty(&rows).unwrap());
    stage.write(
        "all/destination_column.csv",
        "id,name,type\n1,incremental_rows,Long\n2,measured_month,String\n",
    );
    stage.write(
        "all/usage_cost.csv",
        "measured_month,destination_id,amount\n2026-11,d,50\n2026-11,e,1.4210854715202004e-14\n",
    );
    stage.write("all/part.parquet", "PAR1");
    let out = cost(&stage, "all")
        .exits(0)
        .says("part.parquet: it is Parquet");
    assert_eq!(
        fields(&out, "connection paid_mar usd")[0],
        "ads 100000 50.00"
    );
}

#[track_caller]
fn changes(stage: &Stage, arguments: &str) -> Vec<String> {
    fields(
        &stage.json(&format!("activity --from {arguments}")).exits(0),
        "event actor",
    )
}

#[test]
fn fivetrans_event_is_found_in_every_envelope() {
    let stage = Stage::small().without_key();
    let pause = ["pause_connector ann@corp.example"];
    for name in [
        "cloudwatch-cli.json",
        "cloudwatch-s3.log",
        "splunk.json",
        "datadog.json",
        "gcloud-read.json",
        "log-table.json",
        "spark-long.csv",
        "spark-short.csv",
    ] {
        assert_eq!(
            changes(
                &stage,
                &format!("{} --actor ann", case(&format!("logs/{name}")))
            ),
            pause,
            "{name}"
        );
    }
    let old_names = format!("{} --connection old_ads", case("logs/old-field-names.json"));
    assert_eq!(
        changes(&stage, &old_names),
        ["delete_connector ann@corp.example"]
    );

    let azure = r#"event_s,created_t [UTC],connector_name_s,data_actor_s
pause_connector,"11/23/2026, 8:00:00.000 AM",ads,ann@corp.example
"#;
    stage.write("azure.csv", azure);
    assert_eq!(changes(&stage, "azure.csv --connection ads"), pause);
    if cfg!(unix) {
        let lines = std::fs::read_to_string(fixture_path("cases/logs/datadog.json")).unwrap();
        stage
            .pipe("activity --from /dev/stdin", &lines)
            .exits(0)
            .says("1 change");
    }
}

#[test]
fn backslash_escapes_are_named_with_the_way_out() {
    for name in ["snowflake-unload.csv", "psql-copy.tsv"] {
        let command = format!("activity --from {}", case(&format!("logs/{name}")));
        Stage::small()
            .run(&command)
            .exits(2)
            .says("line 2")
            .says("backslash escapes")
            .says("standard CSV");
    }
}

#[test]
fn json_that_is_broken_is_called_that() {
    let stage = Stage::small();
    stage.write("export.json", "{\"incremental_rows\": 5,}\n");
    for command in ["cost", "activity"] {
        stage
            .run(&format!("{command} --from export.json"))
            .exits(2)
            .says("line 1: it is not a whole JSON object");
    }
}

/// Everyone who is not `ok`, each as "address status".
fn not_ok(out: &Out) -> Vec<String> {
    let mut standings = fields(out, "email status");
    standings.retain(|line| !line.ends_with(" ok"));
    standings
}

#[test]
fn no_tab_row_or_mark_hides_a_leaver() {
    let stage = Stage::demo();
    let read = |name| {
        stage
            .json(&format!("roster {}", case(&format!("misread/{name}"))))
            .exits(1)
    };
    for name in [
        "hidden-tab.xlsx",
        "leavers-tab.xlsx",
        "status-history.csv",
        "pasted-address.csv",
        "pandas-flag.csv",
    ] {
        assert_eq!(not_ok(&read(name)), ["lee@agency.example left"], "{name}");
    }
    read("hidden-tab.xlsx").says("was not read");
    assert_eq!(
        not_ok(&read("relieving-date.csv").says("Relieving Date")),
        ["lee@agency.example unknown"]
    );
    let formulas = read("resaved-formulas.xlsx").says("a formula with no stored value");
    assert_eq!(
        formulas.row("email", "lee@agency.example")["status"],
        "unknown"
    );
}

#[test]
fn a_column_is_judged_by_its_values_and_a_history_by_its_dates() {
    let stage = Stage::small();
    let others = |rest| {
        ["me", "boss", "gone"]
            .map(|name| format!("{name}@s.example,{rest}\n"))
            .concat()
    };
    for (header, usual, rows, expected) in [
        (
            "Status,Lifecycle",
            "Full-Time,Current",
            "ann@s.example,Full-Time,Resigned\nbob@s.example,Full-Time,Current",
            "unknown",
        ),
        (
            "Status,Zeitpunkt",
            "Full-Time,",
            "ann@s.example,Full-Time,2025-08-15\nbob@s.example,Full-Time,",
            "unknown",
        ),
        (
            "Status,Relieving date",
            "Full-Time,",
            "ann@s.example,Full-Time,45884\nbob@s.example,Full-Time,",
            "unknown",
        ),
        (
            "Status,Exited",
            "Full-Time,N",
            "ann@s.example,Full-Time,Y\nbob@s.example,Full-Time,N",
            "unknown",
        ),
        (
            "Status,Effective date",
            "Active,2020-01-01",
            "ann@s.example,Terminated,2024-01-01\nann@s.example,Active,2020-01-01\n\
             bob@s.example,Terminated,2021-01-01\nbob@s.example,Active,2022-01-01\n\
             bob@s.example,Terminated,2800-01-01",
            "left",
        ),
    ] {
        stage.write(
            "people.csv",
            format!("Email,{header}\n{}{rows}\n", others(usual)),
        );
        assert_eq!(
            not_ok(&stage.json("roster people.csv")),
            [format!("ann@s.example {expected}")],
            "{header}"
        );
    }
}

#[test]
fn a_table_that_psql_drew_is_told_from_csv() {
    let stage = Stage::small();
    stage.write(
        "people.csv",
        " email | status\n-------+-------\n ann@s.example | Active\n(1 row)\n",
    );
    stage
        .run("roster people.csv")
        .exits(2)
        .says("Export it as CSV");
}

#[test]
fn usage_is_added_up_over_a_workbooks_tabs() {
    let stage = Stage::small();
    let header = "measured_date destination_id connection_name free_type incremental_rows";
    let mut workbook = rust_xlsxwriter::Workbook::new();
    for row in [
        "2026-02-01 g_prod crm PAID 100",
        "2026-02-02 g_prod crm PAID 23",
    ] {
        let tab = workbook.add_worksheet();
        tab.write_row(0, 0, header.split(' ')).unwrap();
        tab.write_row(1, 0, row.split(' ')).unwrap();
    }
    stage.write("mar.xlsx", workbook.save_to_buffer().unwrap());
    let cost = stage.json("cost --from mar.xlsx").exits(0);
    assert_eq!(cost.row("connection", "crm")["paid_mar"], 123);
}
