//! Removing people, and the guards against removing the wrong ones.

use crate::harness::Stage;
use crate::oracle;

#[test]
fn the_contractor_goes_and_a_record_stays() {
    let stage = Stage::demo();
    stage
        .run("offboard LEE@agency.example --yes")
        .exits(2)
        .says("--allow-irreversible");
    stage
        .run("offboard LEE@agency.example --yes --allow-irreversible --ticket SEC-7")
        .exits(0)
        .says("has no access, verified by reading back");
    assert_eq!(stage.writes(), ["DELETE /v1/users/u_lee"]);
    let record = stage.read("accounts/acme_demo/records/run-1-offboarding-1-lee-agency-example.md");
    let expected = [
        "personal API key",
        "finance_prod/coupa",
        "hooks.agency.example",
        "team agency",
        "identity provider",
        "SEC-7",
        "Edit Destination on finance_prod",
        "erified",
    ];
    for part in expected {
        assert!(record.contains(part), "no {part} in {record}");
    }

    let tasks = stage.json("tasks").rows();
    let task = tasks.iter().find(|row| row["closes"] == "by-word").unwrap();
    stage
        .run(&format!("tasks --done {}", task["id"]))
        .exits(0)
        .never_says(task["what"].as_str().unwrap());
}

#[test]
fn an_administrator_leaves_system_keys_to_rotate() {
    Stage::demo()
        .run("offboard grace@acme.example -o plan.json")
        .exits(0)
        .says("could have seen")
        .says("temp_key_2");
}

#[test]
fn keeping_the_user_removes_all_access_and_can_be_undone() {
    let without_teams = Stage::small()
        .refusing("teams", 400)
        .policy("teams = false");
    for stage in [Stage::small(), without_teams] {
        let before = oracle::picture(&stage.world());
        stage
            .run("offboard ann@s.example --keep-user --yes")
            .exits(0);
        let after = oracle::picture(&stage.world());
        let about_ann = after.iter().filter(|line| line.contains("ann@"));
        assert_eq!(about_ann.count(), 1, "only the user is left");
        stage.run("undo --yes").exits(0);
        assert_eq!(oracle::picture(&stage.world()), before);
    }
}

#[test]
fn with_scim_a_leaver_still_has_access_until_a_read_back_shows_none() {
    let stage = Stage::small()
        .habits(|habits| habits.scim = true)
        .policy("scim = true");
    stage
        .run("offboard gone@s.example --yes")
        .exits(3)
        .says("still has access");
    stage.run("tasks").exits(3).says("still has access");
    let task = stage
        .json("tasks")
        .row("what", "Delete user gone@s.example");
    stage
        .run(&format!("tasks --done {}", task["id"]))
        .exits(2)
        .says("closes by itself");
    stage.sandbox.state().world.delete("users", "u_gone");
    stage.run("tasks").exits(0).never_says("still has access");
}

#[test]
fn the_caller_a_break_glass_user_and_the_minimum_are_guarded() {
    let offboard = |stage: &Stage, rest: &str| {
        stage.run(&format!("offboard --yes --allow-irreversible {rest}"))
    };
    let stage = Stage::small();
    offboard(&stage, "me@s.example")
        .exits(2)
        .says("whose key fivekeep is using");
    offboard(&stage, "boss@s.example")
        .exits(2)
        .says("the minimum is 2")
        .says("--successor");
    assert_eq!(stage.writes(), [""; 0]);
    offboard(&stage, "boss@s.example --successor bob@s.example").exits(0);
    assert_eq!(
        stage.writes(),
        ["PATCH /v1/users/u_bob", "DELETE /v1/users/u_boss"]
    );
    offboard(&stage, "bob@s.example --allow-few-admins 'closing down'").exits(0);
    assert_eq!(stage.json("history").rows()[1]["waiver"], "closing down");

    let stage = Stage::small().policy("break_glass = ['boss@s.example']");
    offboard(&stage, "boss@s.example --allow-few-admins why")
        .exits(2)
        .says("a break-glass user");
}

#[test]
fn nothing_is_written_read_only_or_on_half_an_account() {
    let stage = Stage::small();
    stage
        .run("--read-only offboard gone@s.example -o plan.json")
        .exits(0);
    stage
        .run("--read-only apply plan.json --yes --allow-irreversible")
        .exits(2)
        .says("--read-only");
    let stage = stage.refusing("teams/*/users", 403);
    stage
        .apply()
        .exits(3)
        .says("cannot plan on half an account");
    assert_eq!(stage.writes(), [""; 0]);
}

fn set_address(stage: &Stage, user: &str, address: &str) {
    stage.edit_world(|world| world.find_mut("users", user).unwrap()["email"] = address.into());
}

#[test]
fn a_very_long_address_gets_its_record() {
    for letter in ["a", "é"] {
        let stage = Stage::small();
        let address = format!("{}@s.example", letter.repeat(240));
        set_address(&stage, "u_gone", &address);
        let out = stage
            .json("offboard u_gone --yes --allow-irreversible")
            .exits(0)
            .json();
        let record = out["offboardings"][0]["record"].as_str().unwrap();
        assert!(stage.read(record).contains("Removal verified"));
    }
}

#[test]
fn two_addresses_that_differ_only_in_case_are_two_people() {
    let stage = Stage::small();
    set_address(&stage, "u_gone", "Bob@s.example");
    stage.write(
        "hr.csv",
        "email\nbob@s.example\nann@s.example\nme@s.example\nboss@s.example\n",
    );
    assert_eq!(stage.json("roster hr.csv").rows().len(), 5);
    let offboard =
        |address: &str| stage.run(&format!("offboard {address} --yes --allow-irreversible"));
    offboard("BOB@s.example").exits(2).says("matches 2 users");

    offboard("Bob@s.example").exits(0).says("has no access");
    // A script that runs again must not take the other one.
    offboard("Bob@s.example")
        .exits(2)
        .says("is not the one who was offboarded");
    assert_eq!(stage.writes(), ["DELETE /v1/users/u_gone"]);

    let before = stage.json("access bob@s.example").rows();
    stage.run("undo 1 --reinvite --yes --allow-irreversible");
    assert_eq!(stage.json("access bob@s.example").rows(), before);
}
