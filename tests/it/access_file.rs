//! The access file: exporting it, following it, and keeping it in step.

use serde_json::json;

use crate::harness::steps::*;
use crate::harness::{Look, Out, SMALL, Stage, fields};
use crate::oracle;

const PLAN: &str = "plan --access access.toml -o plan.json";

fn exported(stage: Stage) -> Stage {
    stage.run("export -o access.toml").exits(0);
    stage
}

#[track_caller]
fn edit(stage: &Stage, old: &str, new: &str) {
    let text = stage.read("access.toml");
    assert!(text.contains(old), "no {old:?} in:\n{text}");
    stage.write("access.toml", text.replacen(old, new, 1));
}

fn plan(stage: &Stage, flags: &str) -> Out {
    stage.json(&format!("{PLAN} {flags}"))
}

#[track_caller]
fn planned(stage: &Stage, flags: &str) -> Vec<String> {
    fields(&plan(stage, flags).exits(0), "change")
}

#[test]
fn an_export_reads_as_a_person_would_write_it() {
    insta::assert_snapshot!(exported(Stage::small()).read("access.toml"));
}

#[test]
fn an_export_plans_nothing() {
    let with_twins = Stage::new(&SMALL.replace("login = 3", "is = ['invited']"));
    with_twins.edit_world(|world| {
        world.find_mut("teams", "t_old").unwrap()["name"] = json!("readers");
        world.find_mut("groups", "g_dev").unwrap()["name"] = json!("prod");
        world.find_mut("users", "u_gone").unwrap()["email"] = json!("Ann@s.example");
    });
    for stage in [with_twins, Stage::demo()] {
        let stage = exported(stage);
        assert_eq!(planned(&stage, ""), [""; 0]);
        stage.run("check --only access-differs").exits(0);
    }
}

#[test]
fn exporting_again_keeps_the_comments() {
    let stage = exported(Stage::small());
    edit(
        &stage,
        "[teams.readers]",
        "# Ask Bo first.\n[teams.readers]",
    );
    edit(
        &stage,
        r#"["bob@s.example", "gone@s.example"]"#,
        "[\n  'bob@s.example', # since May\n  'gone@s.example',\n]",
    );
    stage.run("team add readers ann@s.example --yes").exits(0);
    let text = exported(stage).read("access.toml");
    assert!(text.contains("# Ask Bo first.\n[teams.readers]"), "{text}");
    assert!(
        text.contains("\"ann@s.example\",\n    \"bob@s.example\", # since May\n"),
        "{text}"
    );
}

#[test]
fn nothing_comes_of_a_partial_read() {
    let stage = exported(Stage::small()).refusing("teams/*/users", 403);
    let before = stage.read("access.toml");
    stage.run("export -o access.toml").exits(3);
    plan(&stage, "").exits(3);
    assert_eq!(stage.read("access.toml"), before);
    assert!(!stage.path("plan.json").exists());
}

#[test]
fn a_team_is_renamed_and_not_made_again() {
    let stage = exported(Stage::small());
    let start = oracle::picture(&stage.world());
    edit(
        &stage,
        "[teams.readers]",
        "[teams.viewers]\npreviously = 'readers'",
    );
    plan(&stage, "").exits(0);
    stage.apply().exits(0);
    assert_eq!(stage.writes(), ["PATCH /v1/teams/t_readers"]);
    assert_eq!(planned(&stage, ""), [""; 0]);
    stage.run("undo --yes").exits(0);
    assert_eq!(oracle::picture(&stage.world()), start);
}

#[test]
fn access_that_moves_is_never_lost_on_the_way() {
    let stage = exported(Stage::small());
    let before = oracle::access(&stage.world());
    edit(
        &stage,
        "destinations = { prod = \"Edit Destination\" }\n",
        "",
    );
    let team = "[teams.a]\nmembers = ['ann@s.example']\ndestinations.prod = 'edit'\n";
    stage.write("access.toml", stage.read("access.toml") + team);
    let recording = stage.record_writes();
    plan(&stage, "").exits(0);
    stage.apply().exits(0);
    let moments = recording.take();
    assert_eq!(moments.len(), 4);
    for moment in moments {
        assert_eq!(oracle::access(&moment.world), before);
    }
}

#[test]
fn taking_from_many_needs_a_flag_and_add_only_takes_nothing() {
    let stage = Stage::demo();
    let file = "version = 1\nexclusive = true\n[users.'lee@agency.example']\naccount_role = \
     'Account Reviewer'";
    stage.write("access.toml", file);
    plan(&stage, "").exits(2).says("--allow-many");
    assert!(!stage.path("plan.json").exists());
    assert_eq!(planned(&stage, "--add-only").len(), 1);
    assert!(planned(&stage, "--allow-many").len() > 50);
}

#[test]
fn without_exclusive_an_absent_key_is_left_alone_and_an_empty_one_means_nobody() {
    let stage = Stage::small();
    stage.write("access.toml", "version = 1\n[teams.readers]\n");
    assert_eq!(planned(&stage, ""), [""; 0]);
    stage.write(
        "access.toml",
        "version = 1\n[teams.readers]\nmembers = []\n",
    );
    assert_eq!(planned(&stage, "").len(), 2);
}

#[test]
fn every_mistake_is_named_with_its_line_and_a_near_match() {
    let stage = Stage::small();
    let lines = [
        "version = 1",
        "[teams.readers]",
        "members = ['bop@s.example']",
        "manager = []",
        "destinations = { prood = 'view', dev = 'View Destinaton' }",
    ];
    stage.write("access.toml", lines.join("\n"));
    stage
        .run(PLAN)
        .exits(2)
        .says("4 mistakes")
        .says("line 3: there is no user \"bop@s.example\". Did you mean bob@s.example")
        .says("line 4: there is no key \"manager\" here. Did you mean managers")
        .says("line 5: there is no destination \"prood\". Did you mean prod")
        .says("Did you mean View Destination");
    stage.run("check --access access.toml").exits(2);
    stage.write("access.toml", "version = 2");
    stage
        .run("export -o access.toml")
        .exits(2)
        .says("format version 2");
}

#[test]
fn a_leaver_in_the_file_gets_nothing_back() {
    for manner in ["--keep-user", "--allow-irreversible"] {
        let stage = exported(Stage::small());
        let offboard = format!("offboard bob@s.example {manner} --yes --no-update-access-file");
        stage.run(&offboard).exits(0);
        assert!(plan(&stage, "").exits(0).says("has left").rows().is_empty());
    }
    let stage = exported(Stage::small());
    stage
        .run("offboard bob@s.example --keep-user --yes --update-access-file")
        .exits(0);
    assert!(!stage.read("access.toml").contains("bob@"));
}

#[test]
fn under_scim_only_grants_are_managed() {
    let stage = exported(
        Stage::small()
            .habits(|habits| habits.scim = true)
            .policy("scim = true"),
    );
    assert!(!stage.read("access.toml").contains("members"));
    edit(
        &stage,
        "prod = \"View Destination\"",
        "dev = \"View Destination\"",
    );
    plan(&stage, "").exits(0);
    stage.apply().exits(0);
    assert_eq!(
        stage.writes(),
        [
            "POST /v1/teams/t_readers/groups",
            "DELETE /v1/teams/t_readers/groups/g_prod"
        ]
    );
}

#[test]
fn a_temporary_grant_is_neither_exported_nor_revoked() {
    let stage = exported(Stage::small());
    let before = stage.read("access.toml");
    stage
        .run("grant ann@s.example manage prod --for 4h --reason incident --yes")
        .exits(0);
    assert_eq!(planned(&stage, ""), [""; 0]);
    assert_eq!(exported(stage).read("access.toml"), before);
}

#[test]
fn the_comment_needs_only_the_audit_key_and_keeps_names_as_text() {
    let stage = exported(Stage::small()).using_key("audit");
    let entry = "[teams.\"@all ```\\n[x](y)\"]\nmembers = ['bob@s.example', \
     'ann@s.example']\naccount_role = \
     'Account Administrator'\n";
    stage.write("access.toml", stage.read("access.toml") + entry);
    plan(&stage, "--summary summary.md").exits(0);
    let summary = stage.read("summary.md");
    assert!(summary.contains("+ bob@s.example"), "{summary}");
    assert!(summary.contains("Findings that this creates"), "{summary}");
    let outside_fences: String = summary.split("\n```").step_by(2).collect();
    assert!(!outside_fences.contains('@'), "{summary}");
    assert!(stage.writes().is_empty());
}

#[test]
fn the_console_puts_a_difference_back_or_accepts_it() {
    let stage = Stage::small();
    stage.console().press("W").accept_default();
    let start = oracle::picture(&stage.world());
    stage.edit_world(|world| world.remove("teams/t_readers/users", "u_bob"));
    let mut console = stage.console();
    console
        .press("W")
        .shows("1 difference")
        .answer("Put the account back");
    console.review().confirm_and_apply();
    assert_eq!(oracle::picture(&stage.world()), start);

    stage.edit_world(|world| world.remove("teams/t_readers/users", "u_bob"));
    stage
        .console()
        .press("W")
        .answer("Accept them")
        .press("W")
        .shows("0 differences");
    assert!(!stage.read("access.toml").contains("bob@"));
}

#[test]
fn a_change_in_the_console_updates_the_file() {
    let stage = exported(Stage::small());
    let mut console = stage.console();
    console
        .offboard("bob@")
        .choose_removal_of_access()
        .review()
        .confirm_and_apply();
    console.shows("To commit");
    assert!(!stage.read("access.toml").contains("bob@"));
}
