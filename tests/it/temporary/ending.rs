//! Each way in which "for an hour" could become "for good".

use fivekeep::testing::Mishap;
use serde_json::{Value, json};

use super::{let_it_run_out, let_them_run_out, terms};
use crate::harness::{Stage, When, eventually, fields};
use crate::oracle::{self, LEVELS};

const ADMINISTRATOR: &str = "grant bob@s.example 'Account Administrator' account --for 1h --yes";

#[track_caller]
fn run(stage: &Stage, line: &str) {
    stage
        .run(&format!("{line} --yes --allow-irreversible"))
        .exits(0);
}

fn level(stage: &Stage, name: &str, destination: &str) -> &'static str {
    let place = (format!("{name}@s.example"), destination.to_owned());
    LEVELS[usize::from(
        oracle::access(&stage.world())
            .get(&place)
            .copied()
            .unwrap_or(0),
    )]
}

#[track_caller]
fn expire_all(stage: &Stage) {
    let_it_run_out(stage);
    run(stage, "expire");
    assert_eq!(terms(stage).len(), 0);
}

#[test]
fn a_second_term_whose_write_fails_does_not_hide_the_first() {
    let stage = Stage::small();
    run(&stage, "grant bob@s.example edit dev --for 1h");
    stage.strike_write(0, Mishap::Refusal, When::BeforeEffect);
    stage
        .run("grant bob@s.example manage dev --for 1h --yes")
        .exits(3);
    expire_all(&stage);
    assert_eq!(level(&stage, "bob", "dev"), "none");
}

#[test]
fn a_short_high_term_gives_way_to_a_long_low_one() {
    let stage = Stage::small();
    run(&stage, "grant bob@s.example edit dev --for 7d");
    run(&stage, "grant bob@s.example manage dev --for 1m");
    let_them_run_out(&stage, 5);
    run(&stage, "expire");
    assert_eq!(level(&stage, "bob", "dev"), "edit");
    expire_all(&stage);
    assert_eq!(level(&stage, "bob", "dev"), "none");
}

#[test]
fn two_laptops_that_grant_before_pulling_leave_no_lasting_role() {
    for first_ends_alone in [false, true] {
        let origin = Stage::small();
        let first = origin.cloned();
        let second = origin.cloned();
        run(&first, "grant bob@s.example edit dev --for 1h");
        run(&second, "grant bob@s.example manage dev --for 4h");
        if first_ends_alone {
            expire_all(&first);
        }
        first.sync(&origin);
        second.sync(&origin);
        expire_all(&second);
        assert_eq!(level(&origin, "bob", "dev"), "none");
    }
}

#[test]
fn an_undo_does_not_bring_a_temporary_administrator_back_for_good() {
    let as_a_team = "grant readers 'Account Administrator' account --for 1h --yes";
    for (grant, removal, undo) in [
        (
            ADMINISTRATOR,
            "offboard bob@s.example --keep-user",
            "undo 2",
        ),
        (ADMINISTRATOR, "offboard bob@s.example", "undo 2 --reinvite"),
        (as_a_team, "team delete readers", "undo 2"),
    ] {
        for expires_first in [false, true] {
            let stage = Stage::small();
            stage.run(grant).exits(0);
            run(&stage, removal);
            if expires_first {
                expire_all(&stage);
            }
            run(&stage, undo);
            expire_all(&stage);
            assert_eq!(
                (level(&stage, "bob", "prod"), level(&stage, "bob", "dev")),
                ("view", "none"),
                "{removal}"
            );
        }
    }
}

#[test]
fn undoing_make_it_permanent_brings_the_end_back() {
    let stage = Stage::small();
    run(&stage, "grant bob@s.example edit dev --for 1h");
    run(&stage, "grant bob@s.example edit dev");
    assert_eq!(terms(&stage).len(), 0);
    run(&stage, "undo");
    assert_eq!(level(&stage, "bob", "dev"), "edit");
    expire_all(&stage);
    assert_eq!(level(&stage, "bob", "dev"), "none");
}

#[test]
fn a_move_or_a_merge_changes_the_standing_role_under_a_term() {
    for is_a_move in [true, false] {
        let stage = Stage::small();
        stage.run("export -o access.toml").exits(0);
        run(&stage, "grant ann@s.example manage prod --for 1h");
        if is_a_move {
            run(&stage, "move ann@s.example --team old");
        } else {
            let role = "destinations = { prod = \"Edit Destination\" }\n";
            stage.write("access.toml", stage.read("access.toml").replace(role, ""));
            stage.run("plan --access access.toml -o plan.json").exits(0);
            stage.apply().exits(0);
        }
        assert_eq!(level(&stage, "ann", "prod"), "manage");
        expire_all(&stage);
        assert_eq!(level(&stage, "ann", "prod"), "none");
        stage.run("check --only access-differs").exits(0);
    }
}

#[test]
fn a_role_that_the_file_has_since_given_for_good_is_not_ended_again() {
    let laptop = Stage::small();
    laptop.run("export -o access.toml").exits(0);
    run(&laptop, "grant bob@s.example edit dev --for 1h");
    let_it_run_out(&laptop);
    run(&laptop.cloned(), "expire");

    let entry = "[users.'bob@s.example']\ndestinations.dev = 'edit'\n";
    laptop.write("access.toml", laptop.read("access.toml") + entry);
    let job = laptop.cloned();
    job.run("plan --access access.toml -o plan.json").exits(0);
    job.apply().exits(0);
    laptop.run("check --only grant-overdue").exits(0);
    run(&laptop.cloned(), "expire");
    assert_eq!(level(&laptop, "bob", "dev"), "edit");
}

#[test]
fn a_term_is_not_forgotten_when_its_team_cannot_be_read() {
    let stage = Stage::small();
    run(&stage, "grant readers edit dev --for 1h");
    let_it_run_out(&stage);
    let job = stage.cloned().refusing("teams", 403);
    job.run("expire --yes").exits(3);
    assert_eq!(terms(&job).len(), 1);
}

#[test]
fn a_role_is_understood_however_it_is_typed_and_never_forgotten_if_it_is_not() {
    for (typed, exit, left) in [
        ("edit", 0, "none"),
        ("Edit\u{a0}Destination", 0, "none"),
        (" edit destination", 0, "none"),
        ("Destination Analyst", 0, "none"),
        ("Editor", 3, "edit"),
    ] {
        let stage = Stage::small();
        run(&stage, "grant bob@s.example edit dev --for 1h");
        let_it_run_out(&stage);
        let policy = stage.read("fivekeep.toml");
        stage.write(
            "fivekeep.toml",
            policy.replace(
                "role = \"Edit Destination\"",
                &format!("role = \"{typed}\""),
            ),
        );
        stage.run("check --only grant-overdue").exits(1);
        stage.run("expire --yes").exits(exit);
        assert_eq!(level(&stage, "bob", "dev"), left, "{typed}");
        assert_eq!(terms(&stage).len(), usize::from(exit != 0));
    }
}

#[test]
fn under_scim_the_record_stays_until_a_read_shows_the_role_gone() {
    let stage = Stage::small()
        .habits(|habits| habits.scim = true)
        .policy("scim = true\n");
    let set_role = |role: Value| {
        stage.edit_world(|world| world.find_mut("users", "u_bob").unwrap()["role"] = role);
    };
    stage.run(ADMINISTRATOR).exits(0);
    let_it_run_out(&stage);
    run(&stage, "expire");
    assert_eq!(terms(&stage).len(), 1);

    set_role(json!("Account Administrator"));
    for _ in 0..2 {
        stage.run("expire --yes").exits(3).says("overdue");
    }
    assert_eq!(
        (terms(&stage).len(), stage.json("history").rows().len()),
        (1, 2)
    );
    set_role(Value::Null);
    expire_all(&stage);
}

#[test]
fn no_guard_stands_in_the_way_of_an_end() {
    let stage =
        Stage::small().policy("break_glass = ['bob@s.example']\nthresholds.min_admins = 3\n");
    stage.run(ADMINISTRATOR).exits(0);
    run(&stage, "grant bob@s.example edit dev --for 1h");
    expire_all(&stage);
    assert_eq!(level(&stage, "bob", "dev"), "none");
}

#[test]
fn a_temporary_administrator_does_not_count_towards_the_minimum() {
    let stage = Stage::small();
    stage.run(ADMINISTRATOR).exits(0);
    stage
        .run("offboard boss@s.example --keep-user --yes")
        .exits(2)
        .says("minimum");
}

#[test]
fn a_term_that_could_not_be_ended_by_lowering_is_refused() {
    let stage = Stage::small();
    run(&stage, "grant bob@s.example 'Account Billing' account");
    stage
        .run("grant bob@s.example 'Account Reviewer' account --for 1h --yes")
        .exits(2)
        .says("could not be ended");
}

#[test]
fn a_rise_for_a_time_hides_no_finding_about_the_standing_role() {
    let stage = Stage::small()
        .policy("people.'ann@s.example'.job = 'analyst'\ndestinations.prod.environment = 'prod'\n");
    let findings = || {
        fields(
            &stage.json("check --only analyst-edits-prod,direct-grant"),
            "subject message",
        )
    };
    let before = findings();
    run(&stage, "grant ann@s.example manage prod --for 30d");
    assert_eq!(findings(), before);
}

#[test]
fn an_older_expire_plan_leaves_a_newer_term_alone() {
    for meanwhile in [
        &["grant bob@s.example edit dev --for 2h"][..],
        &["grant bob@s.example edit dev"],
        &["expire", "grant bob@s.example edit dev --for 2h"],
    ] {
        let stage = Stage::small();
        run(&stage, "grant bob@s.example edit dev --for 1h");
        let_it_run_out(&stage);
        stage.run("expire -o plan.json").exits(0);
        for line in meanwhile {
            run(&stage, line);
        }
        let policy = stage.read("fivekeep.toml");
        stage.apply().exits(3).says("since this was planned");
        assert_eq!(
            (level(&stage, "bob", "dev"), stage.read("fivekeep.toml")),
            ("edit", policy)
        );
    }
}

#[test]
fn an_undo_keeps_what_was_typed_into_the_policy_since() {
    let stage = Stage::small();
    run(&stage, "move bob@s.example --team old --job analyst");
    stage.write(
        "fivekeep.toml",
        stage.read("fivekeep.toml") + "end_date = 2999-01-01\n",
    );
    run(&stage, "undo");
    let policy = stage.read("fivekeep.toml");
    assert!(
        policy.contains("end_date") && !policy.contains("analyst"),
        "{policy}"
    );
}

#[test]
fn a_policy_edit_needs_a_confirmation_even_where_the_write_is_so_already() {
    let stage = Stage::small();
    stage
        .run("grant bob@s.example edit dev --for 1h -o plan.json")
        .exits(0);
    let grant = json!({"id": "g_dev", "role": "Edit Destination"});
    stage.edit_world(|world| world.push("users/u_bob/groups", grant));
    stage.run("apply plan.json").exits(2).says("--yes");
    assert_eq!(stage.read("fivekeep.toml"), "");
}

#[test]
fn waiting_goes_on_through_a_held_lock_and_a_failing_api() {
    let stage = Stage::small();
    run(&stage, "grant bob@s.example edit dev --for 1h");
    let_it_run_out(&stage);
    let lock = std::fs::File::create(stage.path("accounts/small/lock")).unwrap();
    lock.lock().unwrap();
    let stage = stage.refusing("users/*/groups", 403);
    let log = std::fs::File::create(stage.path("log")).unwrap();
    let mut waiting = stage
        .command("expire --wait --yes")
        .stderr(log)
        .spawn()
        .unwrap();

    eventually(|| {
        stage
            .read("log")
            .contains("overdue, and not yet ended: bob@s.example on dev")
    });
    stage.edit_world(|world| world.habits.refuse.clear());
    eventually(|| stage.read("log").contains("another fivekeep"));
    assert!(!stage.read("log").contains("No temporary grant is left"));
    drop(lock);
    assert!(waiting.wait().unwrap().success());
    assert_eq!(level(&stage, "bob", "dev"), "none");
}

#[test]
fn the_report_has_each_term_with_its_reason_and_its_real_end() {
    let stage = Stage::small();
    run(
        &stage,
        "grant bob@s.example edit dev --for 1h --reason INC-1",
    );
    expire_all(&stage);
    run(
        &stage,
        "grant ann@s.example manage prod --for 4h --reason INC-2",
    );
    stage
        .cloned()
        .run(&format!("report -o {:?}", stage.path("report.md")))
        .exits(0);
    let report = stage.read("report.md");
    let row = |reason: &str| report.lines().find(|line| line.contains(reason)).unwrap();
    assert!(row("INC-1").contains("ended at"), "{}", row("INC-1"));
    assert!(row("INC-2").contains("still held, "), "{}", row("INC-2"));
}

#[test]
fn an_entry_that_version_0_2_wrote_still_ends() {
    let stage = Stage::small().policy(
        "[temporary.'ann@s.example on prod']\nholder = 'user:u_ann'\nscope = 'destination:g_prod'\n\
         role = 'Edit Destination'\nbefore = 'View Destination'\nuntil = '2020-01-01T00:00:00Z'\n\
         reason = 'a fix'",
    );
    run(&stage, "expire");
    assert_eq!(
        (level(&stage, "ann", "prod"), terms(&stage).len()),
        ("view", 0)
    );
}
