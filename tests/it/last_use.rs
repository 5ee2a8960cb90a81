//! Access is called unused only where the log proves it.

use jiff::{SignedDuration, Timestamp};

use crate::harness::steps::*;
use crate::harness::{Look, SMALL, Stage, fields};

/// A row's age in days, its connection, and its actor if it is a change.
type LogRow = (i64, &'static str, Option<&'static str>);

fn syncs(connection: &'static str, days: std::ops::Range<i64>) -> Vec<LogRow> {
    days.map(|day| (day, connection, None)).collect()
}

fn time(days: i64) -> String {
    format!(
        "{:.0}",
        Timestamp::now() - SignedDuration::from_hours(24 * days)
    )
}

fn first_connection(stage: &Stage, destination: &str) -> String {
    let world = stage.world();
    let mut connections = world.list("connections").iter();
    let found = connections.find(|connection| connection["group_id"] == format!("g_{destination}"));
    found
        .map_or(destination, |connection| connection["id"].as_str().unwrap())
        .into()
}

/// A folder with nothing but the log. A row's connection is the first of that destination.
fn write_log(stage: &Stage, rows: &[LogRow]) {
    let mut csv = String::from("time_stamp,connection_id,message_event,message_data\n");
    let prod = first_connection(stage, "prod");
    for (days, place, actor) in rows {
        let event = actor.map_or("sync_end,{}".into(), |actor| {
            format!(r#"edit_connector,"{{""actor"":""{actor}""}}""#)
        });
        let connection = if *place == "prod" { &prod } else { *place };
        csv += &format!("{},{connection},{event}\n", time(*days));
    }
    stage.write("logs/log.csv", csv);
    let folder = serde_json::to_string(&stage.path("logs")).unwrap();
    stage.write(
        "profiles.toml",
        format!("[profiles.default]\nexports = {folder}"),
    );
}

fn use_of_ann(stage: &Stage, rows: &[LogRow]) -> serde_json::Value {
    write_log(stage, rows);
    stage.json("access ann@").row("destination", "prod")["use"].clone()
}

#[test]
fn use_is_unknown_unless_the_log_proves_it() {
    let stage = Stage::small();
    stage
        .run("who prod")
        .exits(0)
        .never_says("change in")
        .never_says("use unknown");
    let whole = syncs("prod", 0..120);
    let with = |row| [whole.clone(), vec![row]].concat();
    assert_eq!(use_of_ann(&stage, &whole)["status"], "unused");
    assert_eq!(
        use_of_ann(&stage, &with((100, "prod", Some("u_ann"))))["status"],
        "unused"
    );
    for actor in ["u_ann", "Ann@s.example"] {
        assert_eq!(
            use_of_ann(&stage, &with((30, "prod", Some(actor))))["changes"],
            1
        );
    }
    for (rows, why) in [
        (syncs("prod", 7..120), "the log is over five days old"),
        (
            syncs("elsewhere", 0..120),
            "the log has nothing from this destination",
        ),
        (
            with((3, "deleted", Some("u_ann"))),
            "some of their changes cannot be placed",
        ),
    ] {
        assert_eq!(use_of_ann(&stage, &rows)["why"], why);
    }
    assert_eq!(
        use_of_ann(&stage, &syncs("prod", 0..7))["known_from"],
        time(-84)[..10]
    );

    write_log(&stage, &with((3, "prod", Some("somebody"))));
    stage
        .run("who prod")
        .says("1 change by actors who match nobody");
    stage.edit_world(|world| {
        world.find_mut("users/u_ann/groups", "g_prod").unwrap()["created_at"] = time(10).into();
    });
    assert_eq!(use_of_ann(&stage, &whole)["why"], "the role is new");
}

#[test]
fn a_role_that_a_run_has_just_raised_is_new_whatever_date_fivetran_keeps() {
    let stage = Stage::new(&SMALL.replace("Destination Analyst", "View Destination"));
    stage.run("grant ann@s.example edit prod --yes").exits(0);
    stage.edit_world(|world| {
        world.find_mut("users/u_ann/groups", "g_prod").unwrap()["created_at"] = time(300).into();
    });
    let last_use = use_of_ann(&stage, &syncs("prod", 0..120));
    assert_eq!(last_use["why"], "the role is new");
}

/// Apart from the last five days, whose absence is taken for the log's delay.
#[test]
fn taking_out_whole_days_or_destinations_never_turns_used_into_unused() {
    let stage = Stage::small();
    for seed in 0..16 {
        let mut rng = fastrand::Rng::with_seed(seed);
        let used_on = rng.i64(6..90);
        let mut rows = syncs("prod", 0..120);
        rows.push((used_on, "prod", Some("u_ann")));
        let first = used_on - rng.i64(0..4);
        let taken = first..=first + rng.i64(0..6);
        let takes_destination = rng.u8(..5) == 0;
        rows.retain(|(day, ..)| !takes_destination && !taken.contains(day));
        rows.extend(syncs("elsewhere", 0..120));
        assert_ne!(use_of_ann(&stage, &rows)["status"], "unused", "seed {seed}");
    }
}

#[test]
fn an_unused_role_is_lowered_only_when_asked_and_never_for_a_service() {
    let stage = Stage::new(&SMALL.replace("login = 200", "login = 20"));
    write_log(&stage, &syncs("prod", 0..120));
    let subjects = || fields(&stage.json("check --only access-unused"), "subject");
    assert!(subjects().contains(&"ann@s.example".into()));
    stage
        .run("plan --step 5 -o plan.json")
        .never_says("only view");
    stage.run("review start sheets").exits(0);
    assert!(stage.all_files().contains("no change in 90 days"));

    let mut console = stage.console();
    console
        .go_to("prod")
        .shows("! no change in 90 days")
        .shows("Can let others in");
    console
        .press("0")
        .filter("A role that can")
        .press("space")
        .review()
        .confirm_and_apply();
    assert_eq!(
        stage.json("access ann@").row("destination", "prod")["level"],
        "view"
    );
    stage.run("undo --yes").exits(0);
    assert_eq!(
        stage.json("access ann@").row("destination", "prod")["level"],
        "edit"
    );
    stage.write("fivekeep.toml", "service_users = ['ann@s.example']");
    assert!(!subjects().contains(&"ann@s.example".into()));
}

#[test]
fn the_demo_shows_use_and_who_could_let_others_in() {
    let stage = Stage::small();
    let out = stage.json("--demo who finance_prod").exits(0);
    assert_eq!(out.row("name", "maya@acme.example")["use"]["changes"], 2);
    assert_eq!(
        out.row("name", "carl@acme.example")["use"]["status"],
        "unused"
    );
    assert_eq!(
        out.row("name", "grace@acme.example")["use"]["status"],
        "unknown"
    );
    let granters = stage.json("--demo who marketing_prod").json()["could_grant"].to_string();
    assert!(
        granters.contains("manages team growth-eng") && granters.contains("manages users or teams"),
        "{granters}"
    );
    stage
        .run("--demo check --only access-unused")
        .exits(1)
        .says("product-eng");
    stage
        .run("grant bob@s.example manage prod --yes")
        .exits(0)
        .says("can then let others in");
}
