//! With no option given, nothing hits the wrong target, leaks, or is lost or dropped.

use serde_json::json;

use crate::harness::{SMALL, Stage, fields};
use crate::mock::{Mock, reply};

#[test]
#[cfg(unix)]
fn a_named_profiles_own_key_goes_before_the_environment() {
    use fivekeep::testing::{KEY, SECRET};

    let staging = Stage::small().without_key();
    staging.write("key", format!("{KEY}:{SECRET}"));
    staging
        .run("--profile staging login --command 'cat key'")
        .exits(0);
    let other = Stage::small();
    let mut shell = staging.with_env("FIVETRAN_API_KEY", "key_audit");
    shell = shell.with_env("FIVETRAN_API_SECRET", "secret_of_audit");
    shell = shell.with_env("FIVETRAN_API_URL", &other.sandbox.url);
    let offboard = "offboard bob@s.example --yes --allow-irreversible";
    shell
        .run(&format!("--profile stagng {offboard}"))
        .exits(2)
        .says("there is no profile stagng");
    shell.run(&format!("--profile staging {offboard}")).exits(0);
    assert_eq!(shell.writes(), ["DELETE /v1/users/u_bob"]);
    assert_eq!(other.writes(), [""; 0]);
}

#[test]
fn a_misspelt_break_glass_address_protects_every_administrator() {
    let story = SMALL.replace(
        "[users]\n",
        "[users]\nsafe = { role = 'Account Administrator', login = 300 }\n",
    );
    let stage = Stage::new(&story).policy("break_glass = ['save@s.example']");
    stage
        .run("offboard safe@s.example --yes --allow-irreversible")
        .exits(2)
        .says("break_glass");
    stage.run("revoke safe@s.example account --yes").exits(2);
    stage
        .run("plan -o plan.json")
        .says("save@s.example matches no user");
    stage.apply();
    assert_eq!(
        stage.world().find("users", "u_safe").unwrap()["role"],
        "Account Administrator"
    );
}

#[test]
fn what_holds_account_wide_is_one_row_for_an_administrator() {
    let stage = Stage::small().policy("destinations.dev.owner = 'olga@s.example'");
    let sheets = stage.json("review start sheets").exits(0);
    let sheet = |reviewer| stage.read(sheets.row("reviewer", reviewer)["file"].as_str().unwrap());
    let owners = sheet("olga@s.example");
    assert!(owners.contains("ann@s.example"));
    assert!(
        !owners.contains("boss@s.example") && !owners.contains("spare"),
        "{owners}"
    );
    assert_eq!(sheet("me@s.example").matches("boss@s.example").count(), 1);
}

#[test]
fn leaving_a_team_for_one_place_costs_no_other() {
    let both = "on = { prod = \"View Destination\", dev = \"Edit Destination\" }";
    let stage = Stage::new(&SMALL.replace("on = { prod = \"View Destination\" }", both));
    stage.review_revoking("bob@s.example", "dev");
    stage
        .run("review close --yes")
        .exits(0)
        .says("keeps view on prod");
    let access = stage.json("access bob@s.example").exits(0);
    assert_eq!(fields(&access, "destination level"), ["prod view"]);
}

#[test]
fn a_review_stays_open_until_its_revocations_are_confirmed() {
    let stage = Stage::small();
    stage.review_revoking("bob@s.example", "prod");
    stage
        .run("review close")
        .exits(2)
        .says("Nothing was written");
    assert_eq!(stage.json("review status").json()["state"], "open");
    stage.run("review close --yes").exits(0);
    assert_eq!(stage.json("review status").json()["state"], "complete");
}

#[test]
fn pausing_a_database_says_what_it_does_to_the_source_and_leaves_a_task() {
    let stage = Stage::small();
    stage.edit_world(|world| {
        let connections = world.lists.get_mut("connections").unwrap();
        let mail = connections
            .iter_mut()
            .find(|connection| connection["schema"] == "mail");
        mail.unwrap()["service"] = json!("postgres_rds");
    });
    stage
        .run("pause dev/mail --yes")
        .exits(0)
        .says("disk can fill");
    stage.run("tasks").says("the database behind");
    Stage::small()
        .run("pause dev/mail --yes")
        .exits(0)
        .never_says("disk");
}

#[test]
#[cfg(unix)]
fn a_secret_that_its_command_does_not_take_is_never_printed_into_a_log() {
    let stage = Stage::small();
    let create = "key create ci --preset audit --yes --to-command";
    stage
        .run(&format!("{create} no-such-program"))
        .exits(2)
        .says("no such program");
    assert_eq!(stage.writes(), [""; 0]);

    let out = stage
        .run(&format!("{create} false"))
        .exits(3)
        .says("Rotate the key ci again");
    let world = stage.world();
    let secret = world.list("system-keys").last().unwrap()["secret"]
        .as_str()
        .unwrap();
    out.never_says(secret);
    assert!(!stage.all_files().contains(secret));
}

#[test]
fn a_generated_file_is_replaced_only_while_nobody_has_edited_it() {
    for (command, name) in [
        ("write rules", "fivetran-rules.md"),
        ("write scheduled-check", "fivetran-check.yml"),
        ("write change-review", "fivetran-change-review.sql"),
    ] {
        let stage = Stage::small();
        stage.run(command).exits(0);
        stage.write(name, stage.read(name).replace('\n', "\r\n"));
        stage.edit_world(|world| world.name = "Renamed Co".into());
        stage.run(command).exits(0);
        for edited in [
            format!("Ours.\n{}", stage.read(name)),
            stage.read(name) + "Ours.\n",
        ] {
            stage.write(name, &edited);
            stage.run(command).exits(3).says("has been edited");
            assert_eq!(stage.read(name), edited);
            assert!(!stage.read(&format!("{name}.new")).contains("Ours."));
        }
    }
}

#[test]
fn a_list_of_terminations_counts() {
    let stage = Stage::small();
    stage.write("gone.csv", "email,status\nbob@s.example,Terminated\n");
    let out = stage
        .json("check --roster gone.csv --only roster-left,roster-unknown")
        .exits(1);
    let mut open = fields(&out, "status check subject");
    open.retain(|row| row.starts_with("open"));
    assert_eq!(open, ["open roster-left bob@s.example"]);
}

#[test]
fn every_finding_that_is_marked_as_posted_was_posted() {
    let users: String = (0..60)
        .map(|number| format!("idle{number} = {{ login = 400 }}\n"))
        .collect();
    let chat = Mock::new(|_| reply(200, json!({})));
    let stage = Stage::new(&SMALL.replace("[users]\n", &format!("[users]\n{users}")));
    let stage = stage.with_env("FIVEKEEP_WEBHOOK_URL", &chat.url);
    stage
        .run("check --only dormant-user --notify")
        .exits(1)
        .says("Posted 61");
    let posted: String = chat
        .seen()
        .iter()
        .map(|seen| seen.body.to_string())
        .collect();
    assert_eq!(posted.matches("dormant-user").count(), 61);
}

#[test]
fn an_old_event_is_found_beneath_more_than_the_most_that_are_shown() {
    let stage = Stage::small();
    let mut log = "id,time_stamp,connection_id,event,message_event,message_data\n".to_owned();
    log += "0,2026-01-01 00:00:00,c,INFO,delete_connector,\"{\"\"actor\"\":\"\"ann\"\"}\"\n";
    for number in 0..100_001 {
        log += &format!("{number},2026-02-01 00:00:00,c{number},INFO,pause_connector,{{}}\n");
    }
    stage.write("log.csv", log);
    let out = stage
        .json("activity --from log.csv --event delete")
        .exits(0);
    assert_eq!(fields(&out, "event"), ["delete_connector"]);
}

#[test]
fn drift_is_any_gain_that_no_record_and_no_access_file_accounts_for() {
    let stage = Stage::small();
    stage.run("snapshot baseline").exits(0);
    let drift = || {
        let only = "--only drift-team,drift-direct-grant,drift-admin,drift-key";
        fields(
            &stage.json(&format!("check --baseline baseline {only}")),
            "check subject",
        )
    };
    stage
        .run("grant bob@s.example 'Account Administrator' account --yes")
        .exits(0);
    stage.run("grant old edit dev --yes").exits(0);
    stage.run("key create ci --preset audit --yes").exits(0);
    assert_eq!(drift(), [""; 0]);

    stage.edit_world(|world| {
        world.find_mut("teams/t_readers/groups", "g_prod").unwrap()["role"] =
            json!("Manage Destination");
        world.find_mut("users/u_ann/groups", "g_prod").unwrap()["role"] =
            json!("Manage Destination");
    });
    assert_eq!(
        drift(),
        ["drift-direct-grant ann@s.example", "drift-team readers"]
    );
    stage.write(
        "access.toml",
        "version = 1\nusers.'ann@s.example'.destinations.prod = 'manage'\n",
    );
    assert_eq!(drift(), ["drift-team readers"]);
}

#[test]
fn a_missing_owner_is_a_question_and_a_new_table_is_a_saving() {
    let out = Stage::small().json("--demo cost --savings").exits(0);
    assert!(!fields(&out, "connection action").contains(&"braze pause it".to_owned()));
    assert!(
        out.json()["questions"]
            .to_string()
            .contains("Who owns marketing_prod/braze")
    );
    assert_eq!(out.row("connection", "app_db")["table"], "sessions");
}
