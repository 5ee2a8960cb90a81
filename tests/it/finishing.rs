//! Jobs that are finished on the screen, and lookups that take any name.

use fivekeep::testing::{Headless, KEY, Mishap, Mode, SECRET};

use crate::harness::steps::*;
use crate::harness::{Look, Stage, When, fields};

#[test]
fn home_leads_to_the_pass_and_one_key_lists_the_actions() {
    let stage = Stage::small();
    let mut console = stage.console();
    console
        .shows("Start the hardening pass. It settles")
        .lacks("Latest changes")
        .lacks("╭ Cost");
    console.shows("enter open . actions / filter : go to ? help q quit");
    console
        .go_to("ann@")
        .press(".")
        .shows("o Offboard this person")
        .lacks("Switch to another");
    console.answer("Offboard").shows("leaves behind").back();
    console
        .press("0 g enter")
        .shows("Who are the break-glass users?");
}

#[test]
fn keys_can_be_remapped_and_a_clash_is_refused() {
    let stage = Stage::small();
    stage.write(
        "profiles.toml",
        "[keys]\noffboard = ['O']\ndelete = []\nactions = [',']",
    );
    let mut console = stage.console();
    console.shows(", actions").go_to("ann@").press("o D");
    assert!(!console.has_prompt());
    console
        .press(",")
        .shows("O Offboard")
        .lacks("Delete this user")
        .back();
    console.press("O").shows("leaves behind");

    for (keys, complaint) in [
        ("offboard = ['x']", "with both offboard and revoke"),
        ("offboard = ['3']", "a tab"),
        ("offboard = ['hyper-x']", "no key"),
        ("ofboard = ['O']", "no action"),
    ] {
        stage.write("profiles.toml", format!("[keys]\n{keys}"));
        let opened = Headless::open(
            stage.folder.path(),
            &stage.sandbox.url,
            (KEY, SECRET),
            Mode::ReadWrite,
            (80, 24),
        );
        let error = opened.err().unwrap().to_string();
        assert!(error.contains(complaint), "{error}");
    }
}

#[test]
fn a_run_shows_its_progress_and_its_record_is_one_key_away() {
    let stage = Stage::small();
    let mut console = stage.console();
    console
        .offboard("ann@")
        .choose_removal_of_access()
        .review()
        .confirm_reversible();
    console
        .ask_to_apply()
        .key("y")
        .until(|screen| screen.contains("1 of 2 changes"));
    console.shows("1 of 2 changes · q stops the run").idle();
    console.press("v").shows("ann@s.example").press("y");
    let record = console.clipboard.take().unwrap();
    assert!(
        record.starts_with("# ") && record.contains("ann@s.example"),
        "{record}"
    );
    console.back().history().press("v y");
    assert_eq!(console.clipboard, Some(record));
}

#[test]
fn a_refused_change_to_a_team_offers_the_scim_setting() {
    let stage = Stage::small().habits(|habits| habits.scim = true);
    let mut console = stage.console();
    console
        .create_team("new")
        .review()
        .confirm_and_apply()
        .shows("Is SCIM on?")
        .press("s");
    assert!(stage.read("fivekeep.toml").contains("scim = true"));
}

#[test]
fn a_failed_run_is_done_once_a_later_one_has_made_its_changes() {
    let stage = Stage::small();
    stage.strike_write(0, Mishap::Refusal, When::BeforeEffect);
    stage.run("revoke ann@s.example prod --yes").exits(3);
    assert_eq!(fields(&stage.json("history"), "status"), ["unfinished"]);
    stage
        .run("offboard ann@s.example --keep-user --yes")
        .exits(0);
    assert_eq!(fields(&stage.json("history"), "status"), ["done", "done"]);
}

#[test]
fn the_warehouse_and_the_directory_are_set_up_from_where_they_are_missed() {
    let stage = Stage::small();
    let mut console = stage.console();
    console
        .press("6")
        .shows("press I")
        .press("I")
        .answer("postgres")
        .shows("Connect to PostgreSQL");
    console
        .back()
        .go_to("Set up the directory")
        .answer("okta")
        .accept_default();
    console
        .shows("Connect to")
        .answer("okta.example")
        .press("enter enter enter enter enter");
    console.shows("no credential was given");
}

#[test]
fn lookups_take_any_name() {
    let stage = Stage::demo();
    stage
        .run("who coupa")
        .exits(0)
        .says("can change finance_prod/coupa");
    stage
        .run("who maya")
        .exits(0)
        .says("maya@acme.example reaches");
    stage
        .run("access marketing_prod")
        .exits(0)
        .says("can change marketing_prod");
    let team = stage.json("access finance-eng").exits(0);
    assert_eq!(
        fields(&team, "destination level"),
        ["finance_dev manage", "finance_prod edit"]
    );
    assert_eq!(
        stage.json("access terraform").exits(0).json()["key"]["name"],
        "terraform"
    );
    stage
        .run("who fivetran_metadata")
        .exits(2)
        .says("the connection finance_dev/fivetran_metadata");
    stage
        .console()
        .press(KEYS_TAB)
        .filter("ci-bot")
        .shows("service user's key");
}

#[test]
fn status_fails_only_when_asked_to() {
    let stage = Stage::small();
    stage.run("status").exits(0);
    stage.run("status --fail-on high").exits(1);
}
