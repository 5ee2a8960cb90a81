//! The hardening pass from a script, on three kinds of account.

use serde_json::json;

use crate::harness::{SMALL, Stage};
use crate::oracle;

fn open_findings(stage: &Stage, check: &str) -> usize {
    stage
        .json("check")
        .rows()
        .iter()
        .filter(|row| row["check"] == check && row["status"] == "open")
        .count()
}

/// A user's level on a destination, from 1 for view to 4 for manage.
fn level(stage: &Stage, email: &str, destination: &str) -> Option<u8> {
    let access = oracle::access(&stage.world());
    access.get(&(email.into(), destination.into())).copied()
}

#[test]
fn after_the_pass_a_second_plan_is_empty() {
    let stage = Stage::demo();
    let check = stage.json("check").exits(1);
    assert_eq!(
        check.row("check", "analyst-edits-prod")["subject"],
        "maya@acme.example"
    );
    stage.run("plan -o plan.json").exits(0);
    stage
        .run("apply plan.json --yes")
        .exits(2)
        .says("--allow-irreversible");
    stage
        .run("apply plan.json --allow-irreversible")
        .exits(2)
        .says("--yes");
    assert_eq!(stage.writes(), [""; 0]);

    stage
        .apply()
        .exits(0)
        .says("access is exactly as the review showed");
    assert_eq!(stage.json("plan -o again.json").exits(0).rows().len(), 0);
    for check in [
        "too-many-admins",
        "analyst-edits-prod",
        "platform-connector-off",
        "team-holds-nothing",
    ] {
        assert_eq!(open_findings(&stage, check), 0, "{check}");
    }
    // Only the contractor's are left, whom no team should hide.
    assert_eq!(open_findings(&stage, "direct-grant"), 1);
    let world = stage.world();
    let admins = world
        .list("users")
        .iter()
        .map(|user| user["id"].as_str().unwrap())
        .filter(|id| world.is_admin(id));
    assert_eq!(
        admins.collect::<Vec<_>>(),
        ["u_breakglass", "u_dana", "u_omar"]
    );
    assert_eq!(level(&stage, "maya@acme.example", "finance_prod"), Some(1));
    // Keys are never touched by default, nor is a dormant person who holds one.
    let writes = stage.writes();
    assert!(!writes.iter().any(|write| write.contains("system-keys")));
    assert!(world.find("users", "u_lee").is_some());
}

#[test]
fn a_missing_platform_connector_is_created_once() {
    let stage = Stage::small();
    stage
        .run("plan --step 6 -o plan.json")
        .exits(0)
        .says("Create an account-level Platform Connector");
    stage.apply().exits(0);
    assert_eq!(open_findings(&stage, "platform-connector-off"), 0);
    assert_eq!(stage.writes(), ["POST /v1/connections"]);
}

#[test]
fn with_scim_the_identity_provider_gets_a_request_and_roles_are_still_set() {
    let stage = Stage::small()
        .habits(|habits| habits.scim = true)
        .policy("scim = true");
    stage
        .run("plan -o plan.json")
        .exits(0)
        .says("Waiting for the identity provider");
    stage
        .apply()
        .exits(3)
        .says("gone@s.example still has access");
    let revocation = "DELETE /v1/users/u_gone/groups/g_prod".to_owned();
    assert!(stage.writes().contains(&revocation));
    let request = stage.read("accounts/small/records/run-1-identity-provider.md");
    assert!(request.contains("Delete user gone@s.example"), "{request}");
    assert!(request.contains("Create team prod-edit"), "{request}");
    // Ann keeps her direct role until its replacement exists.
    assert_eq!(level(&stage, "ann@s.example", "prod"), Some(3));

    // The identity provider does what it was asked.
    {
        let world = &mut stage.sandbox.state().world;
        world.delete("users", "u_gone");
        world.push(
            "teams",
            json!({"id": "t_new", "name": "prod-edit", "role": ""}),
        );
        world.push(
            "teams/t_new/users",
            json!({"user_id": "u_ann", "role": "Team Member"}),
        );
    }
    stage
        .run("tasks")
        .exits(0)
        .never_says("Delete user")
        .never_says("Create team");
    stage.run("plan -o plan.json").exits(0);
    stage.apply().exits(0);
    assert_eq!(open_findings(&stage, "direct-grant"), 0);
    assert_eq!(level(&stage, "ann@s.example", "prod"), Some(3));
}

#[test]
fn without_teams_the_pass_uses_direct_roles() {
    let more_admins = r#"[users]
cy = { role = "Owner", login = 5 }
di = { role = "Owner", login = 9, on = { dev = "View Destination" } }"#;
    let stage = Stage::new(&SMALL.replace("[users]", more_admins)).refusing("teams", 403);
    stage
        .run("plan -o plan.json")
        .exits(0)
        .never_says("Create team");
    stage.apply().exits(0);
    assert_eq!(level(&stage, "di@s.example", "dev"), Some(1));
    assert_eq!(level(&stage, "di@s.example", "prod"), Some(1));
    stage.run("check").says("not available on this plan");
    assert_eq!(stage.json("plan -o again.json").rows().len(), 0);
}

#[test]
fn an_exception_stays_visible_and_is_left_out_of_the_plan() {
    let exception = "
        [[exceptions]]
        check = 'dormant-user'
        subject = 'gone@s.example'
        reason = 'on leave'
        expires = 2999-01-01";
    let stage = Stage::small().policy(exception);
    assert_eq!(
        stage.json("check").row("check", "dormant-user")["status"],
        "excepted"
    );
    assert_eq!(stage.json("plan --step 1 -o plan.json").rows().len(), 0);
}

#[test]
fn a_script_leaves_teams_tidier() {
    let stage = Stage::demo();
    stage.run("plan -o plan.json").exits(0);
    stage.apply().exits(0);
    let teams = stage.json("list teams");
    assert_eq!(
        teams.row("name", "finance-eng")["grants"]
            .as_array()
            .unwrap()
            .len(),
        2
    );
    assert_eq!(teams.row("name", "platform-admin")["role"], json!(null));
    let users = stage.json("list users");
    assert_eq!(
        users.row("email", "lee@agency.example")["teams"],
        json!(["agency"])
    );
    assert_eq!(
        users.row("email", "bea@acme.example")["teams"],
        json!(["finance-eng"])
    );
}

#[test]
fn a_platform_connector_that_was_never_set_up_does_not_count() {
    let stage = Stage::demo();
    stage.edit_world(|world| {
        let connector = world
            .find_mut("connections", "c_finance_prod_fivetran_metadata")
            .unwrap();
        connector["paused"] = json!(false);
        connector["succeeded_at"] = connector["created_at"].clone();
        connector["status"]["setup_state"] = json!("incomplete");
    });
    stage
        .run("check --only platform-connector-off")
        .exits(1)
        .says("is incomplete");
}

#[test]
fn a_new_platform_connector_goes_where_it_can_be_queried() {
    let stage = Stage::small();
    stage.edit_world(|world| {
        world.find_mut("destinations", "g_prod").unwrap()["service"] = json!("managed_data_lake");
        world.find_mut("destinations", "g_dev").unwrap()["service"] = json!("snowflake");
    });
    stage
        .run("plan --step 6 -o plan.json")
        .exits(0)
        .says("Platform Connector in dev");
}
