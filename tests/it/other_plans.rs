//! Accounts whose Fivetran answers otherwise than the usual one.

use crate::harness::{Moment, SMALL, Stage, When};
use crate::oracle;

#[test]
fn the_audit_key_believes_an_administrators_baseline_that_there_are_no_teams() {
    let stage = Stage::small().refusing("teams", 403);
    stage.run("snapshot baseline").exits(0);
    let stage = stage.using_key("audit");
    stage
        .run("check --only drift-admin --baseline baseline")
        .exits(0);
    stage.run("diff baseline").exits(0);
    stage.run("check").exits(3);
}

fn needing_a_role() -> Stage {
    let stage = Stage::small_and_active().habits(|habits| habits.teams_need_a_role = true);
    stage.run("plan --step 4 -o plan.json").exits(0);
    stage
}

#[track_caller]
fn no_team_has_both_a_role_and_a_member(moments: &[Moment]) {
    assert!(!moments.is_empty());
    for Moment { world, .. } in moments {
        for team in world
            .list("teams")
            .iter()
            .filter(|team| team["role"] == "Account Reviewer")
        {
            let members = format!("teams/{}/users", team["id"].as_str().unwrap());
            assert!(world.list(&members).is_empty());
        }
    }
}

#[test]
fn a_team_that_must_be_created_with_a_role_loses_it_before_anyone_joins() {
    let usual = Stage::small_and_active();
    usual.run("plan --step 4 -o plan.json").exits(0);
    usual.apply().exits(0);

    let stage = needing_a_role();
    let recording = stage.record_writes();
    stage.apply().exits(0);
    no_team_has_both_a_role_and_a_member(&recording.take());
    assert_eq!(
        oracle::picture(&stage.world()),
        oracle::picture(&usual.world())
    );
}

#[test]
fn nobody_joins_a_team_whose_role_could_not_be_taken_away() {
    let stage = needing_a_role().refusing("teams/*/role", 403);
    let recording = stage.record_writes();
    stage.apply().exits(3).says("may still hold");
    no_team_has_both_a_role_and_a_member(&recording.take());
}

#[test]
fn a_run_that_was_killed_between_the_two_takes_the_role_away_when_it_resumes() {
    let stage = needing_a_role();
    let before = oracle::access(&stage.world());
    let recording = stage.record_writes();
    stage.kill_at(2, When::AfterEffect);
    stage.apply();
    no_team_has_both_a_role_and_a_member(&recording.take());
    assert!(
        stage
            .world()
            .list("teams")
            .iter()
            .all(|team| team["role"] != "Account Reviewer")
    );
    assert_eq!(oracle::access(&stage.world()), before);
}

#[test]
fn a_service_account_is_never_invited_as_a_person() {
    let stage = Stage::new(&SMALL.replace("login = 3", "is = ['service']"));
    stage
        .run("offboard bob@s.example --yes --allow-irreversible")
        .exits(0);
    stage
        .run("undo --reinvite --yes --allow-irreversible")
        .exits(3)
        .says("service account");
    assert_eq!(stage.writes(), ["DELETE /v1/users/u_bob"]);
}
