//! Home, `status`, and finding one's way about the console.

use fivekeep::testing::{KEY, SECRET};

use crate::harness::steps::{Steps, USERS_TAB};
use crate::harness::{Look, SMALL, Stage, fields};

#[test]
fn home_leads_with_the_worst_and_its_fix_is_one_key_away() {
    let stage = Stage::demo();
    let mut console = stage.console();
    console
        .shows("6 more administrators than are needed")
        .shows("Key monitoring expires");
    console.shows("q quit C connections");

    console.filter("more administrators").press("space");
    console.shows("6 staged").lacks("6 more administrators");
    assert_eq!(stage.writes(), [""; 0]);
}

#[test]
fn status_has_what_home_has_and_a_broken_connection_on_prod_is_high() {
    let stage = Stage::demo();
    let status = stage.json("status").exits(0);
    let severities = fields(&status, "severity status");
    let open: Vec<_> = severities
        .iter()
        .filter(|row| row.ends_with("open"))
        .collect();
    assert_eq!(open[0], "high open");
    assert_eq!(open[open.len() - 1], "low open");
    assert_eq!(status.row("check", "connection-broken")["severity"], "high");
    assert_eq!(status.row("check", "too-many-admins")["fix"], "demote 6");
    assert_eq!(status.json()["due"][0]["kind"], "grant");
    assert_eq!(status.json()["due"][1]["kind"], "key");
}

#[test]
fn home_lists_what_a_run_changed() {
    let stage = Stage::small();
    stage
        .run("offboard bob@s.example --keep-user --yes")
        .exits(0);
    stage
        .console()
        .shows("Remove bob@s.example from team readers")
        .shows("manual task");
}

#[test]
fn a_lookup_folds_the_ordinary_and_the_filter_looks_inside_folds() {
    let stage = Stage::demo();
    let mut console = stage.console();
    console
        .go_to("finance_prod")
        .shows("▸ 9 administrators")
        .lacks("grace");
    console.shows("lee@agency.example direct ! no login for 212 days");

    console
        .filter("grace")
        .shows("grace")
        .lacks("lee@agency.example");
    console.back().shows("lee@agency.example");
    console
        .press("enter")
        .shows("▾ 9 administrators")
        .shows("grace");
    stage
        .run("who finance_prod/stripe")
        .exits(0)
        .says("can change finance_prod/stripe");
}

#[test]
fn the_policy_can_say_what_a_custom_role_amounts_to() {
    let story = SMALL.replace(
        "[users]",
        "[custom_roles]\nAuditor = 'DESTINATION'\n[users]\nkim \
         = { login = 1, on = { prod = 'Auditor' } }",
    );
    let stage = Stage::new(&story);
    assert_eq!(
        stage.json("who prod").row("name", "kim@s.example")["level"],
        "unknown"
    );

    stage
        .console()
        .go_to("Auditor")
        .press("e")
        .answer("view")
        .shows("amounts to view");
    let kim = stage.json("who prod").row("name", "kim@s.example");
    assert_eq!(kim["level"], "view");
    assert_eq!(kim["declared"], true);
}

#[test]
fn an_action_on_marked_rows_says_that_the_filter_hides_some() {
    let stage = Stage::small();
    let mut console = stage.console();
    console.press(USERS_TAB).press("space space").filter("bob");
    console.shows("2 marked, 1 of them hidden");
    console
        .press("t")
        .shows("This includes 1 marked row that the filter hides");
}

#[test]
fn a_form_keeps_its_input_when_its_work_fails() {
    let stage = Stage::small();
    let mut console = stage.console();
    console
        .press(USERS_TAB)
        .press("i")
        .answer("no-such-roster.csv");
    console
        .press("enter enter enter")
        .shows("cannot read")
        .shows("File no-such-roster.csv");
}

#[test]
#[cfg(unix)]
fn staged_work_stays_with_its_own_profile() {
    let stage = Stage::small();
    let other = Stage::demo();
    let profiles = format!(
        "version = 1\n[profiles.acme]\ncommand = 'echo {KEY}:{SECRET}'\napi_url = \
         '{}'\npolicy = '{}'\n",
        other.sandbox.url,
        other.path("fivekeep.toml").display()
    );
    stage.write("profiles.toml", profiles);
    let mut console = stage.console();
    console.create_team("dev-edit").shows("1 staged");

    console
        .press("P")
        .answer("acme")
        .shows("Acme Data")
        .lacks("staged");
    console
        .press("P")
        .answer("default")
        .shows("Small Co")
        .shows("1 staged");
}

#[test]
fn a_user_who_held_nothing_and_is_deleted_is_a_difference() {
    let story = SMALL.replace(
        "[users]",
        "[users]\nidle = { login = 1, is = ['suspended'] }",
    );
    let stage = Stage::new(&story);
    stage.run("snapshot before").exits(0);
    stage
        .run("offboard idle@s.example --yes --allow-irreversible")
        .exits(0);
    stage
        .run("diff before")
        .exits(1)
        .says("idle@s.example")
        .says("was deleted");
}

#[test]
fn the_help_lists_every_command_under_a_job() {
    let stage = Stage::small();
    let help = stage.run("--help").exits(0).says("Look up access:");
    for command in fivekeep::testing::grammar().get_subcommands() {
        assert!(
            help.stdout
                .contains(&format!("\n  {} ", command.get_name())),
            "{}",
            command.get_name()
        );
    }
}
