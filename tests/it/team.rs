//! Two administrators and a CI job with one memory: what one decides, the others do not undo.

use serde_json::json;

use crate::harness::{Stage, When, fields};
use crate::oracle;

const OFFBOARD_ANN: &str = "offboard ann@s.example --keep-user --yes";
const PLAN: &str = "plan --access access.toml -o plan.json";
const MERGE: &str = "plan --access access.toml --since before.toml -o plan.json";

fn exported() -> Stage {
    let stage = Stage::small();
    stage.run("export -o access.toml").exits(0);
    stage
}

#[track_caller]
fn edit_access(stage: &Stage, old: &str, new: &str) {
    let text = stage.read("access.toml");
    assert!(text.contains(old), "no {old:?} in:\n{text}");
    stage.write("before.toml", &text);
    stage.write("access.toml", text.replacen(old, new, 1));
}

fn power(stage: &Stage, name: &str, destination: &str) -> u8 {
    let place = (format!("{name}@s.example"), destination.to_owned());
    oracle::access(&stage.world())
        .get(&place)
        .copied()
        .unwrap_or(0)
}

#[test]
fn everyone_knows_every_run_by_one_id_and_a_number_that_stays() {
    let first = Stage::small();
    let second = first.cloned();
    first.run(OFFBOARD_ANN).exits(0);
    second.run("team create a --yes").exits(0);
    second.pull(&first);
    first.pull_records(&second);
    second.run("team create b --yes").exits(0);

    let here = fields(&first.json("history"), "id by");
    assert_eq!(fields(&second.json("history"), "id by")[..2], here);
    assert_eq!(
        fields(&second.json("history"), "run own title"),
        [
            "2 false Offboard ann@s.example",
            "1 true Create team a",
            "3 true Create team b"
        ]
    );
    second.run("activity").says("ann@s.example");
    second.run("report -o report.md").exits(0);
    assert!(
        second
            .read("report.md")
            .contains("ann@s.example was offboarded")
    );
}

#[test]
fn any_machine_closes_a_task_or_undoes_a_run_and_only_its_own_resumes_it() {
    let first = Stage::small();
    first
        .run("offboard gone@s.example --keep-user --yes")
        .exits(0);
    let second = first.cloned();
    let open = fields(&second.json("tasks"), "id");
    second.run(&format!("tasks --done {}", open[0])).exits(0);
    first.pull(&second);
    assert_eq!(fields(&first.json("tasks"), "id"), open[1..]);

    second.run("undo --yes").exits(2).says("no run to undo");
    let id = &fields(&first.json("history"), "id")[0];
    second
        .run(&format!("undo {id} --yes"))
        .exits(0)
        .says("anyone who can commit");
    first.pull(&second);
    assert_eq!(
        fields(&first.json("history"), "status undoes"),
        ["undone null", "done 1"]
    );
    first.run("check --only leaver-has-access").exits(0);

    first
        .run("offboard ann@s.example --keep-user -o plan.json")
        .exits(0);
    first.kill_at(1, When::BeforeEffect);
    first.run("history").exits(0);
    second.pull(&first);
    second.write("plan.json", first.read("plan.json"));
    second.apply().exits(2).says("on another machine");
    first.apply().exits(0);
}

#[test]
fn a_leaver_gets_nothing_from_a_stale_file_an_old_plan_or_an_undo_elsewhere() {
    let first = exported();
    let second = first.cloned();
    second
        .run("revoke ann@s.example prod --no-update-access-file --yes")
        .exits(0);
    second
        .run("grant ann@s.example view dev -o old.json")
        .exits(0);
    let stale = second.read("access.toml");
    first.run(OFFBOARD_ANN).exits(0);
    assert!(!first.read("access.toml").contains("ann@"));

    // The policy alone is enough, and so are the records alone.
    let by_policy = first.another_machine().policy(&first.read("fivekeep.toml"));
    second.pull_records(&first);
    for machine in [&by_policy, &second] {
        machine.write("access.toml", &stale);
        assert!(
            machine
                .json(PLAN)
                .exits(0)
                .says("has left")
                .rows()
                .is_empty()
        );
    }
    for line in ["apply old.json --yes", "undo 1 --yes"] {
        second
            .run(line)
            .exits(3)
            .says("was offboarded")
            .says("onboard them again");
    }
    assert_eq!(
        (power(&first, "ann", "prod"), power(&first, "ann", "dev")),
        (0, 0)
    );
}

#[test]
fn a_record_alone_does_not_bring_a_leaver_back() {
    let first = Stage::small();
    first.run(OFFBOARD_ANN).exits(0);
    let second = first.cloned();
    first.run("undo --yes").exits(0);
    second.pull_records(&first);
    second
        .run("grant ann@s.example view dev --yes")
        .exits(2)
        .says("was offboarded");
}

#[test]
fn onboarding_brings_a_leaver_back_until_they_are_offboarded_again() {
    for removal in ["--keep-user", "--allow-irreversible"] {
        let stage = Stage::small().policy("people.'ann@s.example'.end_date = 2020-01-01");
        let offboard = format!("offboard ann@s.example {removal} --yes");
        let onboard = "onboard ann@s.example --name 'Ann Direct' --team readers";
        stage.run(&offboard).exits(0);
        stage.run(&format!("{onboard} -o old.json")).exits(0);
        stage
            .run(&format!("{onboard} --yes"))
            .exits(0)
            .says("off the list of leavers");
        stage
            .cloned()
            .run("grant ann@s.example view dev --yes")
            .exits(0);

        stage.run(&offboard).exits(0);
        stage
            .run("apply old.json --yes --allow-irreversible")
            .exits(3);
        assert_eq!(power(&stage, "ann", "prod"), 0);
    }
}

#[test]
fn a_leaver_with_access_again_is_a_high_finding() {
    let stage = Stage::small();
    stage.run(OFFBOARD_ANN).exits(0);
    stage.run("check --only leaver-has-access").exits(0);
    let membership = json!({"user_id": "u_ann", "role": "Team Member"});
    stage.edit_world(|world| world.push("teams/t_readers/users", membership));
    let findings = stage
        .cloned()
        .json("check --only leaver-has-access")
        .exits(1);
    assert_eq!(
        fields(&findings, "subject severity"),
        ["ann@s.example high"]
    );
}

#[test]
fn a_teams_new_role_does_not_reach_a_member_whose_last_day_has_passed() {
    let stage = exported().policy("people.'gone@s.example'.end_date = 2020-01-01");
    stage
        .run("grant readers edit dev --yes")
        .exits(2)
        .says("it would reach gone@s.example");

    // In the access file, the leaver stops nobody else's change.
    edit_access(
        &stage,
        "{ prod = \"View Destination\" }",
        "{ prod = 'view', dev = 'edit' }",
    );
    stage.run(MERGE).exits(0);
    stage.apply().exits(0);
    assert_eq!(
        (power(&stage, "bob", "dev"), power(&stage, "gone", "dev")),
        (3, 0)
    );
}

#[test]
fn a_deleted_person_in_the_file_stops_nobody_elses_change() {
    let stage = exported();
    stage.edit_world(|world| world.delete("users", "u_gone"));
    edit_access(&stage, "members = [", "members = ['ann@s.example', ");
    let changes = fields(&stage.json(MERGE).exits(0), "change");
    assert_eq!(changes, ["Add ann@s.example to team readers"]);
}

#[test]
fn a_reviews_revocation_stays_and_is_known_everywhere() {
    let first = exported();
    first
        .run("grant bob@s.example 'Account Administrator' account -o old.json")
        .exits(0);
    first
        .run("grant bob@s.example 'Account Administrator' account --yes")
        .exits(0);
    let second = first.cloned();
    let stale = first.read("access.toml");
    first.review_revoking("bob@s.example", "account");
    first.run("review close --yes").exits(0);

    second.pull(&first);
    assert!(second.json(PLAN).exits(0).rows().is_empty());
    second.write("old.json", first.read("old.json"));
    second
        .run("apply old.json --yes")
        .exits(3)
        .says("was taken away in");
    second.write("access.toml", stale);
    second
        .run(PLAN)
        .says("the access review that me@s.example closed");
    second.apply().exits(3);
    assert_eq!(power(&first, "bob", "dev"), 0);

    second.run("report -o report.md").exits(0);
    assert!(
        !second
            .read("report.md")
            .contains("No access review was held")
    );
    second
        .run("grant bob@s.example 'Account Administrator' account --yes")
        .exits(0)
        .says("This gives back access that was taken away in the access review");
}

#[test]
fn sheets_that_are_imported_at_once_or_apart_all_count() {
    let first = Stage::small().policy("destinations.prod.owner = 'ann@s.example'");
    let sheets = fields(&first.json("review start out").exits(0), "file");
    assert!(sheets.len() > 2);
    let second = first.cloned();
    let machines = [&second].into_iter().chain(std::iter::repeat(&first));
    let mut running = Vec::new();
    for (sheet, machine) in sheets.iter().zip(machines) {
        first.fill_sheet(sheet, "", "");
        running.push(machine.spawn(&format!("review import {:?}", first.path(sheet))));
    }
    for child in running {
        assert!(child.wait_with_output().unwrap().status.success());
    }
    first.pull(&second);
    assert_eq!(first.json("review status").json()["undecided"], 0);
}

#[test]
fn every_write_keeps_the_access_file_true() {
    let stage = exported();
    for line in [
        "onboard zia@s.example --name 'Zia Ash' --team readers",
        "team create a",
        "grant a edit dev",
        "team add a bob@s.example",
        "move ann@s.example --team a",
        "team delete readers",
        "undo",
        "offboard gone@s.example",
        "undo 1",
    ] {
        stage
            .run(&format!("{line} --yes --allow-irreversible"))
            .exits(0);
        assert!(stage.json(PLAN).exits(0).rows().is_empty(), "{line}");
        stage.run("check --only access-differs").exits(0);
    }
    let before = stage.read("access.toml");
    stage
        .run("team remove a bob@s.example --yes --no-update-access-file")
        .exits(0);
    assert_eq!(stage.read("access.toml"), before);
    stage
        .run(PLAN)
        .says("This gives back access that was taken away in run");
}

#[test]
fn an_access_file_that_cannot_be_updated_is_no_success() {
    let stage = exported();
    edit_access(&stage, "members", "membrs");
    stage
        .run("revoke ann@s.example prod --yes")
        .exits(3)
        .says("the access file was not updated");
}

#[test]
fn a_merge_about_someone_else_leaves_a_newcomer_alone() {
    let laptop = exported();
    let job = laptop.cloned();
    laptop
        .run("onboard zia@s.example --name 'Zia Ash' --team readers --yes")
        .exits(0);
    edit_access(&job, "members = [", "members = ['ann@s.example', ");
    let out = job.json(MERGE).exits(0).says("Held back");
    assert_eq!(
        fields(&out, "change"),
        ["Add ann@s.example to team readers"]
    );
}

#[test]
fn a_merge_puts_nobody_back_by_demoting_them_or_by_renaming_their_team() {
    let stage = exported();
    edit_access(
        &stage,
        "members = [\"bob@s.example\", ",
        "managers = ['bob@s.example']\nmembers = [",
    );
    stage.edit_world(|world| world.remove("teams/t_readers/users", "u_bob"));
    edit_access(
        &stage,
        "managers = ['bob@s.example']\nmembers = [",
        "members = ['bob@s.example', ",
    );
    assert!(stage.json(MERGE).exits(0).rows().is_empty());

    edit_access(
        &stage,
        "[teams.readers]",
        "[teams.viewers]\npreviously = 'readers'",
    );
    for _ in 0..2 {
        stage.run(MERGE).exits(0);
        stage.apply().exits(0);
    }
    assert_eq!(stage.writes(), ["PATCH /v1/teams/t_readers"]);
}
