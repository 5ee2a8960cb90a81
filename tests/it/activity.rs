//! `activity` on exported files, and the Activity tab.

use serde_json::json;

use crate::harness::{Look, Out, Stage, fields, fixture, fixture_path, gzip};

/// The time, event, actor and connection of each change in `fixtures/platform`.
pub const CHANGES: [&str; 4] = [
    "2026-02-17T08:00:00Z edit_user me@s.example null",
    "2026-02-16T11:00:00Z delete_connector former@s.example old, gone",
    "2026-02-15T10:00:00Z edit_connector boss@s.example shop",
    "2026-02-14T09:15:00Z pause_connector ann@s.example crm",
];

fn activity_in_fixture(stage: &Stage, filter: &str) -> Out {
    stage.json(&format!("activity --from {} {filter}", fixture("platform")))
}

#[test]
fn changes_are_named_with_old_and_new_values_and_noise_is_left_out() {
    let out = activity_in_fixture(&Stage::small(), "").exits(0);
    assert_eq!(fields(&out, "time event actor connection"), CHANGES);
    out.says("host: a → b")
        .says("Account Reviewer → Account Administrator")
        .says("2026-02-01 00:30 to 2026-02-20 23:59")
        .never_says("hunter2");
}

#[test]
fn each_filter_narrows_it() {
    let stage = Stage::small();
    for (filter, event) in [
        ("--since 2026-02-14 --until 2026-02-14", "pause_connector"),
        ("--actor ANN", "pause_connector"),
        ("--connection shop", "edit_connector"),
        ("--destination dev", "delete_connector"),
        ("--event user", "edit_user"),
    ] {
        let out = activity_in_fixture(&stage, filter);
        assert_eq!(fields(&out, "event"), [event], "{filter}");
    }

    let after_the_log = activity_in_fixture(&stage, "--since 2026-03-01").exits(0);
    assert!(after_the_log.rows().is_empty());
    let warnings = after_the_log.json()["warnings"].as_array().unwrap().len();
    assert!(warnings > 0, "no data is not no changes");
}

#[test]
fn a_log_services_lines_are_read_without_a_key_and_a_broken_one_is_reported() {
    let stage = Stage::small().without_key();
    let whole = json!({
        "event": "pause_connector",
        "created": "2026-02-14T09:15:00.120Z",
        "connection_id": "c_1",
        "connection_name": "crm",
        "data": {"actor": "ann@s.example"},
    });
    let cut_off = r#"{"event":"sync_end","crea"#;
    stage.write("log.jsonl.gz", gzip(format!("{whole}\n\n{cut_off}\n")));

    let out = stage
        .json("activity --from log.jsonl.gz")
        .exits(0)
        .says("log.jsonl.gz, line 3");
    assert_eq!(
        fields(&out, "event actor connection"),
        ["pause_connector ann@s.example crm"]
    );
}

#[test]
fn fivekeeps_own_writes_join_the_timeline() {
    let stage = Stage::small();
    stage
        .run("offboard bob@s.example --keep-user --yes")
        .exits(0);
    let out = stage.json("activity").exits(0);
    assert_eq!(fields(&out, "actor source"), ["me@s.example journal"]);
    out.says("Remove bob@s.example from team readers")
        .says("only fivekeep's own changes");
}

#[test]
fn the_tab_filters_and_is_reached_from_a_person_or_a_connection() {
    let stage = Stage::small();
    let mut console = stage.console();
    console.press("7").shows("Only fivekeep's own journal");

    // Import the exports, and leave the order of dates as it is.
    let exports = fixture_path("platform");
    console
        .press("i")
        .answer(exports.to_str().unwrap())
        .press("enter");
    console
        .shows("log covers 2026-02-01")
        .shows("delete_connector")
        .lacks("sync_end");

    // Filter to one day, with any actor, connection, destination and event. Then clear the filter.
    console.press("F").answer("2026-02-15").answer("2026-02-15");
    console.press("enter enter enter enter");
    console.shows("a → b").lacks("pause_connector");
    console.press("x").shows("pause_connector");

    // Find a user, open their log, and go back to them.
    console.press("2 /").answer("ann@").press("L");
    console.shows("pause_connector").lacks("edit_connector");
    console.press("esc").shows("Reaches");

    // Find a connection, and open its log.
    console.press("C /").answer("shop").press("L");
    console.shows("edit_connector").lacks("pause_connector");
}

#[test]
fn a_grant_is_not_merged_into_a_nearby_event_and_no_kind_of_secret_shows() {
    let stage = Stage::small();
    let payload = json!({
        "actor": "u_me",
        "properties": {
            "account_key": "S1",
            "pat": "S1",
            "uri": "db://bob:S1@db.example",
            "headers": [{"value": "S1"}],
            "path": "kept",
        },
    });
    let escaped = payload.to_string().replace('"', "\"\"");
    let log = format!(
        "time_stamp,connection_id,message_event,message_data\n\
         2026-03-01 10:00:00,c1,edit_connector,\"{escaped}\"\n"
    );
    let audit = "captured_at,user_id,action,primary_resource_type,primary_resource_id,\
                 secondary_resource_type,secondary_resource_id\n\
                 2026-01-01 10:00:00,u_me,EDIT,TEAM,t_old,,\n\
                 2026-03-01 10:00:03,u_me,EDIT,USER,u_bob,CONNECTION,c1\n";
    stage.write("in/log.csv", log);
    stage.write("in/audit.csv", audit);

    let out = stage
        .json("activity --from in --since 2026-02-01")
        .says("path: kept")
        .says("log runs from 2026-03-01")
        .never_says("S1");
    assert_eq!(fields(&out, "event"), ["edit_user", "edit_connector"]);
}
