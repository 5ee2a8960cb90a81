//! The account's folder: how it is found from anywhere, and how `init` makes it.

use crate::harness::steps::Steps;
use crate::harness::{Look, Stage, When, fields};

const PROTECTED: &str = "break_glass = ['boss@s.example']\n[thresholds]\nmin_admins = 1\n";
const DELETE_BOSS: &str = "offboard boss@s.example --yes --allow-irreversible --allow-few-admins x";
const GRANT: &str = "grant bob@s.example edit dev --for 1h --yes";

/// With the policy in a repository of its own, and none above it.
fn with_a_repository() -> Stage {
    let stage = Stage::small().without_policy();
    stage.write("repo/.git/HEAD", "");
    stage.write("repo/fivekeep.toml", PROTECTED);
    stage
}

#[test]
fn the_policy_holds_in_a_subfolder_and_afterwards_anywhere() {
    let stage = with_a_repository();
    for folder in ["repo/deep/down", "elsewhere"] {
        stage
            .run_in(folder, DELETE_BOSS)
            .exits(2)
            .says("break-glass");
    }
    stage.run_in("elsewhere", GRANT).exits(0);
    assert!(!stage.path("elsewhere/fivekeep.toml").exists());
    assert!(stage.read("repo/fivekeep.toml").contains("[temporary."));
}

#[test]
fn the_search_ends_at_the_repository_and_passes_over_another_accounts_policy() {
    let stage = with_a_repository().policy("not a policy");
    stage.write("repo/staging/fivekeep.toml", "account = 'other'");
    stage
        .run_in("repo/staging", DELETE_BOSS)
        .exits(2)
        .says("break-glass");
}

#[test]
fn with_no_policy_none_is_made_here_and_the_jobs_work_all_the_same() {
    let stage = Stage::small().without_policy();
    stage
        .run("expire --yes")
        .exits(2)
        .says("no policy was found");
    stage.run_in("a", GRANT).exits(0).never_says("To commit");
    stage
        .run_in("a", "offboard ann@s.example --keep-user --yes")
        .exits(0);
    assert_eq!(stage.path("a").read_dir().unwrap().count(), 0);
    stage.run_in("b", "who dev").says(" left");
    stage.run_in("b", "undo --yes").exits(0);
    stage.run_in("b", "expire --yes").exits(0);
}

#[test]
fn two_policies_that_compete_stop_every_write_until_one_is_chosen() {
    let stage = with_a_repository();
    stage.run_in("elsewhere", GRANT).exits(0);
    stage
        .run_in("repo", DELETE_BOSS)
        .exits(2)
        .says("repo/fivekeep.toml")
        .says("folder/fivekeep.toml holds the temporary grant");
    stage.run_in("repo", "who prod").exits(0);
    assert_eq!(stage.writes().len(), 1);

    let create = "team create a --yes";
    stage
        .run_in("repo", &format!("--policy fivekeep.toml {create}"))
        .exits(0);
    stage.run_in("repo", "team create b --yes").exits(2);

    stage.run_in("repo", "init").exits(0);
    let policy = stage.read("repo/fivekeep.toml");
    assert!(
        policy.contains("[temporary.") && policy.contains("boss@"),
        "{policy}"
    );
    stage.run_in("repo", "team create b --yes").exits(0);
    stage
        .run_in("elsewhere", DELETE_BOSS)
        .exits(2)
        .says("break-glass");
    stage.run_in("elsewhere", "history").says("Grant bob@");
}

#[test]
fn a_stray_policy_does_not_take_the_place_of_one_that_protects_someone() {
    let stage = with_a_repository();
    stage.run_in("repo", "who prod").exits(0);
    stage.write("stray/fivekeep.toml", "");
    for _ in 0..2 {
        stage
            .run_in("stray", DELETE_BOSS)
            .exits(2)
            .says("protects the break-glass user boss@");
    }
    stage
        .run_in("elsewhere", DELETE_BOSS)
        .exits(2)
        .says("is a break-glass user");
}

#[test]
fn init_moves_in_the_policy_the_access_file_and_the_records() {
    let stage = Stage::small().without_policy();
    stage.run("export -o who.toml").exits(0);
    stage
        .run("offboard ann@s.example --keep-user --yes")
        .exits(0);
    stage.run("write rules").exits(0);
    stage.run("init team").exits(0);
    assert!(
        stage
            .read("team/fivekeep.toml")
            .contains("[left.\"ann@s.example\"]")
    );
    assert_eq!(stage.read("team/access.toml"), stage.read("who.toml"));
    assert!(stage.path("team/fivetran-rules.md").exists());
    assert!(!stage.path("accounts/small/folder/fivekeep.toml").exists());

    let colleague = stage.another_machine();
    crate::harness::copy_folder(&stage.path("team"), &colleague.path(""));
    assert_eq!(
        fields(&colleague.json("history"), "title"),
        ["Offboard ann@s.example"]
    );

    stage.write("other/fivekeep.toml", "account = 'other'");
    stage
        .run("init other")
        .exits(2)
        .says("policy of account other");
}

#[test]
fn a_run_names_the_files_to_commit() {
    let stage = Stage::small();
    stage.run("export -o access.toml").exits(0);
    stage
        .run("offboard ann@s.example --keep-user --yes")
        .says("To commit: access.toml fivekeep-records fivekeep.toml");
}

#[test]
fn writers_of_one_policy_lose_nothing() {
    let stage = Stage::small();
    let policy = stage.path("fivekeep.toml");
    let machines = [(); 4].map(|()| stage.another_machine());
    let grants = [
        "ann edit dev",
        "bob edit dev",
        "gone edit dev",
        "boss edit prod",
    ];
    let start = |(machine, grant): (&Stage, &str)| {
        let grant = grant.replacen(' ', "@s.example ", 1);
        machine.spawn(&format!("--policy {policy:?} grant {grant} --for 1h --yes"))
    };
    let running: Vec<_> = machines.iter().zip(grants).map(start).collect();
    for child in running {
        assert!(child.wait_with_output().unwrap().status.success());
    }
    assert_eq!(stage.read("fivekeep.toml").matches("until =").count(), 4);
}

#[test]
fn a_missing_record_is_written_again_and_holds_nothing_of_this_machine() {
    let stage = Stage::small();
    stage.kill_command_at(
        "offboard ann@s.example --keep-user --yes",
        1,
        When::BeforeEffect,
    );
    assert!(stage.records("runs").is_empty());
    stage.run("history").exits(0);
    stage
        .cloned()
        .run("grant ann@s.example view dev --yes")
        .exits(2)
        .says("was offboarded");

    stage.run("export -o access.toml").exits(0);
    stage.write("access.toml", stage.read("access.toml") + "[teams.new]\n");
    let access_file = stage.path("access.toml");
    stage
        .run(&format!("plan --access {access_file:?} -o plan.json"))
        .exits(0);
    stage.apply().exits(0);
    let sink = "--to-command 'sort -o vault-of-mine'";
    stage
        .run(&format!(
            "key create ci --preset audit {sink} --yes --allow-irreversible"
        ))
        .exits(0);
    std::fs::remove_dir_all(stage.path("fivekeep-records")).unwrap();
    stage.run("history").exits(0);
    stage.run("history").exits(0);
    assert_eq!(stage.records("runs").len(), 3);

    let clone = stage.cloned();
    let text = clone.all_files();
    let secret = stage.read("vault-of-mine");
    for private in [
        "vault-of-mine",
        stage.folder.path().to_str().unwrap(),
        secret.trim(),
    ] {
        assert!(!text.contains(private), "{private}");
    }
    assert_eq!(clone.json("history").rows().len(), 3);
}

#[test]
fn a_record_from_a_newer_version_is_refused() {
    let stage = Stage::small();
    stage.write("fivekeep-records/small/runs/new.json", r#"{"version": 99}"#);
    stage
        .run("history")
        .exits(2)
        .says("new.json")
        .says("Upgrade fivekeep");
}

#[test]
fn a_second_console_keeps_what_the_first_has_staged() {
    let stage = Stage::small();
    let mut first = stage.console();
    let mut second = stage.console();
    first.create_team("one");
    second.create_team("two");
    first.create_team("three");
    let mut third = stage.console();
    third.press("U");
    for name in ["one", "two", "three"] {
        third.shows(&format!("Create team {name}"));
    }
}

#[test]
fn the_pass_saves_its_documents_with_the_run_and_not_before() {
    let stage =
        Stage::small().policy("scim = false\nteams = true\nbreak_glass = ['boss@s.example']");
    let before = stage.read("fivekeep.toml");
    let mut console = stage.console();
    console.begin_pass();
    for _ in 1..6 {
        console.next_step();
    }
    console.shows("Step 6").accept_fixes();
    while console.screen().contains("esc cancel") {
        console.back();
    }
    assert!(!stage.path("fivetran-change-review.sql").exists());
    assert_eq!(stage.read("fivekeep.toml"), before);
    console.review().confirm_and_apply();
    assert!(stage.path("fivetran-change-review.sql").exists());
    stage.run("check --only change-review-missing").exits(0);
}
