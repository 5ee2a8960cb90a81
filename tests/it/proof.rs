//! Nothing is called done, absent or verified on a reading that may have left something out.

use serde_json::json;

use crate::harness::{SMALL, Stage};

const KEEP_ANN: &str = "offboard ann@s.example --keep-user --yes";

/// With a system key `ci` that can do what a team's jobs do.
fn with_ci_key() -> Stage {
    let rules = [
        "ACCOUNT READ",
        "ROLES READ",
        "USER MANAGE",
        "TEAM MANAGE",
        "DESTINATION MANAGE",
        "CONNECTOR MANAGE",
    ];
    Stage::new(&format!(
        "{SMALL}ci = {{ rules = {rules:?}, added = 5, used = 0 }}\n"
    ))
}

fn add_member(world: &mut fivekeep::testing::World, team: &str, user: &str) {
    let members = world
        .lists
        .entry(format!("teams/{team}/users"))
        .or_default();
    members.push(json!({"user_id": user, "role": "Team Member"}));
}

#[test]
fn a_refused_list_of_teams_verifies_nobody_until_the_policy_says_there_are_none() {
    let stage = Stage::small().refusing("teams", 403);
    stage.run("who prod").exits(0);
    let out = stage.json(KEEP_ANN).exits(3).says("teams = false");
    assert_eq!(out.json()["offboardings"][0]["verified"], false);
    assert!(!stage.all_files().contains("Removal verified"));
    stage.run("export -o access.toml").exits(3);
    assert!(!stage.path("access.toml").exists());

    stage.write(
        "fivekeep.toml",
        format!("teams = false\n{}", stage.read("fivekeep.toml")),
    );
    stage.run("tasks").exits(0);
    assert!(stage.all_files().contains("Removal verified"));
}

#[test]
fn a_system_key_proves_absence_only_against_an_administrators_reading() {
    let laptop = with_ci_key();
    laptop
        .cloned()
        .using_key("ci")
        .run(KEEP_ANN)
        .exits(3)
        .says("may still have access");

    laptop.run("init").exits(0);
    let job = laptop.cloned().using_key("ci");
    job.run("offboard bob@s.example --keep-user --yes")
        .exits(0)
        .says("verified");
}

#[test]
fn a_key_that_sees_only_some_destinations_verifies_nobody_and_erases_nothing() {
    let stage = with_ci_key();
    stage.run("export -o access.toml").exits(0);
    stage.run("snapshot baseline").exits(0);
    let files = |stage: &Stage| {
        [
            stage.read("access.toml"),
            stage.read("baseline/account.json"),
        ]
    };
    let before = files(&stage);

    let stage = stage
        .habits(|habits| habits.hidden_from_keys = vec!["g_prod".into()])
        .using_key("ci");
    for command in [
        "export -o access.toml",
        "snapshot baseline",
        "diff baseline",
    ] {
        stage
            .run(command)
            .exits(3)
            .says("that an administrator saw");
    }
    assert_eq!(files(&stage), before);
    stage.run(KEEP_ANN).exits(3).never_says("has no access");
}

#[test]
fn a_deleted_connection_does_not_stop_a_job_whose_key_hides_nothing() {
    let laptop = with_ci_key();
    laptop.run("init").exits(0);
    laptop.edit_world(|world| {
        world
            .lists
            .get_mut("connections")
            .unwrap()
            .retain(|connection| connection["schema"] != "shop");
    });
    assert_eq!(laptop.json("list connections").rows().len(), 3);
    laptop.cloned().using_key("ci").run(KEEP_ANN).exits(0);
}

#[test]
fn a_kept_read_is_never_taken_for_a_fresh_one() {
    let stage = Stage::small();
    let whole = stage.requests_of(|| _ = stage.run("check")).len() as u64;
    let stage = stage.habits(|habits| {
        habits.quota = 1_000;
        habits.quota_used = 900 - (whole - 2);
    });
    // Which request is the one too many varies, and with it the exit code.
    stage.run("check").says("quota");

    stage.edit_world(|world| {
        world.find_mut("teams", "t_old").unwrap()["role"] = json!("Account Administrator");
        add_member(world, "t_old", "u_bob");
        let grants = world.lists.entry("users/u_bob/groups".into()).or_default();
        grants.push(json!({"id": "g_dev", "role": "Edit Destination"}));
        world.habits.quota_used = 0;
    });
    let out = stage.json("who dev").exits(0);
    assert_eq!(out.row("name", "bob@s.example")["level"], "manage");
    stage.run("revoke bob@s.example dev --yes").exits(0);
    assert_eq!(stage.writes(), ["DELETE /v1/users/u_bob/groups/g_dev"]);
}

#[test]
fn what_a_colleague_does_to_a_team_during_the_write_is_reported() {
    let stage = Stage::small();
    stage.sandbox.state().watcher = Some(Box::new(|world, _| {
        world.find_mut("teams", "t_old").unwrap()["role"] = json!("Account Administrator");
    }));
    stage
        .run("team add old bob@s.example --yes")
        .exits(1)
        .says("Account Administrator");

    let stage = Stage::small();
    stage.sandbox.state().watcher = Some(Box::new(|world, _| add_member(world, "t_old", "u_bob")));
    stage
        .run("grant old edit dev --yes")
        .exits(1)
        .says("bob@s.example on dev");
}

#[test]
fn a_large_run_stops_adding_people_to_a_team_that_has_become_an_administrator() {
    let people: Vec<_> = (0..60).map(|number| format!("p{number}")).collect();
    let users: String = people
        .iter()
        .map(|name| format!("{name} = {{ login = 1 }}\n"))
        .collect();
    let stage = Stage::new(&SMALL.replace("[users]\n", &format!("[users]\n{users}")));
    stage.sandbox.state().watcher = Some(Box::new(|world, _| {
        if world.list("teams/t_old/users").len() == 3 {
            world.find_mut("teams", "t_old").unwrap()["role"] = json!("Account Administrator");
        }
    }));
    let addresses = people.join("@s.example ") + "@s.example";
    stage
        .run(&format!("team add old {addresses} --yes"))
        .exits(3);
    assert_eq!(stage.writes().len(), 3);
}

#[test]
fn a_list_that_was_not_read_is_not_counted() {
    for route in ["users", "teams"] {
        let stage = Stage::small().policy("teams = true").refusing(route, 403);
        stage.run("status").exits(3).says("admins unknown");
    }
    let stage = Stage::small().refusing("groups", 403);
    stage
        .run("list destinations")
        .exits(3)
        .never_says("one destination");
}

#[test]
fn the_console_does_not_list_someone_who_has_access_as_offboarded() {
    let stage = Stage::small()
        .habits(|habits| habits.scim = true)
        .policy("scim = true");
    stage.run("offboard bob@s.example --yes").exits(3);
    let mut console = stage.console();
    console.press("H");
    console.idle();
    assert!(
        console.screen().contains("Not offboarded yet"),
        "{}",
        console.screen()
    );
}
