//! The hardening pass from a script, on three kinds of account.

use crate::{
    harness::{SMALL, Stage},
    oracle,
};

fn open(stage: &Stage, check: &str) -> usize {
    stage
        .json("check")
        .rows()
        .iter()
        .filter(|row| row["check"] == check && row["status"] == "open")
        .count()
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
        "direct-grant",
        "analyst-edits-prod",
        "platform-connector-off",
        "team-spans-destinations",
    ] {
        assert_eq!(open(&stage, check), 0, "{check}");
    }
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
    assert_eq!(
        oracle::access(&world)[&("maya@acme.example".into(), "finance_prod".into())],
        1
    );
    // Keys are never touched by default, nor is a dormant person who holds one.
    assert!(
        !stage
            .writes()
            .iter()
            .any(|write| write.contains("system-keys"))
            && world.find("users", "u_lee").is_some()
    );
}

#[test]
fn a_missing_platform_connector_is_created_once() {
    let stage = Stage::small();
    stage
        .run("plan --step 6 -o plan.json")
        .exits(0)
        .says("Create an account-level Platform Connector");
    stage.apply().exits(0);
    assert_eq!(
        (open(&stage, "platform-connector-off"), stage.writes()),
        (0, vec!["POST /v1/connections".into()])
    );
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
    assert!(
        stage
            .writes()
            .contains(&"DELETE /v1/users/u_gone/groups/g_prod".into())
    );
    let request = stage.read("accounts/small/records/run-1-identity-provider.md");
    assert!(
        request.contains("Delete user gone@s.example") && request.contains("Create team prod-edit"),
        "{request}"
    );
    // Ann keeps her direct role until its replacement exists.
    assert_eq!(
        oracle::access(&stage.world())[&("ann@s.example".into(), "prod".into())],
        3
    );

    {
        let world = &mut stage.sandbox.state().world;
        world.delete("users", "u_gone");
        world.push(
            "teams",
            serde_json::json!({"id": "t_new", "name": "prod-edit", "role": ""}),
        );
        world.push(
            "teams/t_new/users",
            serde_json::json!({"user_id": "u_ann", "role": "Team Member"}),
        );
    }
    stage
        .run("tasks")
        .exits(0)
        .never_says("Delete user")
        .never_says("Create team");
    stage.run("plan -o plan.json").exits(0);
    stage.apply().exits(0);
    assert_eq!(open(&stage, "direct-grant"), 0);
    assert_eq!(
        oracle::access(&stage.world())[&("ann@s.example".into(), "prod".into())],
        3
    );
}

#[test]
fn without_teams_the_pass_uses_direct_roles() {
    let extra = "[users]\ncy = { role = \"Owner\", login = 5 }\ndi = { role = \"Owner\", login = 9, on = { dev = \"View Destination\" } }";
    let stage = Stage::new(&SMALL.replace("[users]", extra)).refusing("teams", 403);
    stage
        .run("plan -o plan.json")
        .exits(0)
        .never_says("Create team");
    stage.apply().exits(0);
    let access = oracle::access(&stage.world());
    assert_eq!(access[&("di@s.example".into(), "dev".into())], 4);
    assert!(!access.contains_key(&("di@s.example".into(), "prod".into())));
    stage.run("check").says("not available on this plan");
    assert_eq!(stage.json("plan -o again.json").rows().len(), 0);
}

#[test]
fn an_exception_stays_visible_and_is_left_out_of_the_plan() {
    let exception = "[[exceptions]]\ncheck = 'dormant-user'\nsubject = 'gone@s.example'\nreason = 'on leave'\nexpires = 2999-01-01";
    let stage = Stage::small().policy(exception);
    assert_eq!(
        stage.json("check").row("check", "dormant-user")["status"],
        "excepted"
    );
    assert_eq!(stage.json("plan --step 1 -o plan.json").rows().len(), 0);
}
