//! The console, driven by keys: press, wait for idle, look.

use crossterm::event::Event;
use fivekeep::testing::{Headless, Mishap, Mode};
use itertools::Itertools;
use jiff::civil::Date;

use crate::harness::steps::{DESTINATIONS_TAB, KEYS_TAB, ROLES_TAB, Steps, TEAMS_TAB, USERS_TAB};
use crate::harness::{Look, Stage, When, click};
use crate::oracle;

/// A screen without what depends on the day or on the number of requests.
fn steady(console: &mut Headless) -> String {
    const MASK: &str = "YYYY-MM-DD";
    let mut body = console.screen().lines().skip(1).join("\n");
    for start in 0..body.len() {
        let span = start..start + MASK.len();
        let text = body.get(span.clone()).unwrap_or_default();
        if text.parse::<Date>().is_ok() {
            body.replace_range(span, MASK);
        }
    }
    body
}

#[test]
fn each_tab_at_80_by_24() {
    let stage = Stage::demo();
    let mut console = stage.console();
    console.shows("Acme Data").shows("as dana@acme.example");
    for (name, tab, filter) in [
        ("home", "0", "admin"),
        ("destinations", DESTINATIONS_TAB, "finance_p"),
        ("users", USERS_TAB, "lee@"),
        ("teams", TEAMS_TAB, "finance-eng"),
        ("roles", ROLES_TAB, "administrator"),
        ("keys", KEYS_TAB, "temp"),
    ] {
        console.press(tab).filter(filter);
        insta::assert_snapshot!(name, steady(&mut console));
    }
}

#[test]
fn names_are_links_and_esc_returns() {
    let stage = Stage::small();
    let mut console = stage.console();
    console.go_to("readers").shows("2 members");
    console.press("enter"); // Follow the team's destination.
    console.shows("4 people and 2 keys can change it");
    console.back().shows("2 members");
    console.press("j enter"); // Follow its first member.
    console
        .shows("bob@s.example · Bob Team")
        .shows("team readers: View Destination");

    console.press(USERS_TAB).filter("ann");
    console.press("y"); // Copy.
    assert_eq!(console.clipboard.as_deref(), Some("ann@s.example"));

    console
        .press("?")
        .write("offb")
        .shows("Offboard this person");
    console.back().press("q");
    assert!(console.has_quit);
}

#[test]
fn the_mouse_selects_and_pasted_text_presses_nothing() {
    let stage = Stage::small();
    let mut console = stage.console();
    console.shows("2 Users").send(click(25, 1)); // The Users tab.
    console.send(click(4, 5)).shows("Bob Team");
    // As keys, this would offboard Bob, apply that and quit.
    console
        .send(Event::Paste("odpaAy\nq".into()))
        .shows("Pasted text is not taken as keys")
        .lacks("staged");
    assert!(!console.has_quit);
}

#[test]
fn the_cached_account_shows_before_any_reply_and_cannot_be_staged_on() {
    let stage = Stage::small();
    stage.console().lacks("cached"); // Fills the cache.
    stage.strike_read(0, Mishap::RateLimit(600));
    let mut console = stage.open(Mode::ReadWrite, (80, 24));
    console
        .shows("cached")
        .shows("5 users")
        .key(DESTINATIONS_TAB)
        .shows("can change it");
    console.key("a"); // Grant a role, without waiting for the read.
    console.until(|screen| screen.contains("wait until the account has been read"));
    console.shows("wait until the account has been read");
}

#[test]
fn a_pause_counts_down_and_can_be_given_up() {
    let stage = Stage::small();
    stage.strike_read(0, Mishap::RateLimit(600));
    let mut console = stage.open(Mode::ReadWrite, (80, 24));
    console
        .until(|screen| screen.contains("asks for a pause"))
        .shows("Esc gives up")
        .press("esc")
        .shows("stopped on request");
}

#[test]
fn changes_are_staged_reviewed_confirmed_and_only_then_written() {
    let stage = Stage::small();
    let mut console = stage.console();
    console.create_team("dev-edit");
    console.press("a"); // Grant it a role.
    console
        .answer("dev destination")
        .answer("Edit Destination")
        .answer("Directly");
    console.add_member("bob");
    console
        .go_to("ann@")
        .press("c")
        .answer("View Dest")
        .answer("Directly"); // Change her role.
    console.go_to("spare").press("D"); // Delete the key.
    console.shows("5 staged");

    console.review().shows("+ bob@s.example none → edit on dev");
    let top_of_review = steady(&mut console).lines().take(9).join("\n");
    insta::assert_snapshot!(top_of_review);
    console
        .ask_to_apply()
        .shows("confirm or skip every operation first");
    console.confirm_reversible().shows("Delete key spare");
    console.press("y"); // Confirming a deletion takes the key's name.
    console.answer("yes").shows("That is not the name");
    console.back().skip_change();
    assert_eq!(stage.writes(), [""; 0]);

    console.apply().shows("(4 changes) done");
    let access = oracle::access(&stage.world());
    assert_eq!(access[&("bob@s.example".into(), "dev".into())], 3);
    assert_eq!(access[&("ann@s.example".into(), "prod".into())], 1);
    assert!(stage.world().find("system-keys", "k_spare").is_some());

    console.back().history().shows("run 1");
    console.press("u"); // Undo it.
    console.confirm_and_apply().shows("(4 changes) done");
    assert_eq!(
        oracle::picture(&stage.world()),
        oracle::picture(&Stage::small().world())
    );
}

#[test]
fn skipping_a_change_drops_those_that_need_it() {
    let stage = Stage::small();
    let mut console = stage.console();
    console.create_team("dev-edit").add_member("bob").review();
    console.press("j"); // Down to the team's creation.
    console.skip_change().shows("dropped");
    console.ask_to_apply().shows("nothing is confirmed");
}

#[test]
fn the_guards_and_read_only_hold() {
    let stage = Stage::small();
    let mut console = stage.console();
    console
        .offboard("me@s")
        .shows("cannot be offboarded")
        .back();
    console.offboard("boss@").choose_deletion();
    console.review().shows("the minimum is 2");
    console.press("w").accept_default().answer("bob"); // Promote a successor.
    console.confirm_and_apply();
    assert_eq!(
        stage.writes(),
        ["PATCH /v1/users/u_bob", "DELETE /v1/users/u_boss"]
    );

    let mut console = stage.open(Mode::ReadOnly, (80, 24));
    console.idle().offboard("gone@").choose_removal_of_access();
    console.review().confirm_reversible();
    console.ask_to_apply().shows("not with --read-only");
    assert_eq!(stage.writes().len(), 2);
}

#[test]
fn a_confirmation_that_does_not_fit_cannot_be_accepted() {
    let stage = Stage::small();
    let mut console = stage.console();
    console.offboard("gone@").choose_removal_of_access();
    console.review().confirm_reversible().ask_to_apply();
    console.send(Event::Resize(24, 7)).press("y");
    assert_eq!(stage.writes(), [""; 0]);
    console
        .send(Event::Resize(80, 24))
        .press("y")
        .shows("(2 changes) done");
}

#[test]
fn one_key_offboards_the_contractor() {
    let stage = Stage::demo();
    let mut console = stage.console();
    console.offboard("lee@");
    insta::assert_snapshot!(steady(&mut console));
    console.choose_deletion().review().confirm_and_apply();
    console.shows("lee@agency.example has no access, verified by reading back");

    console.back().history();
    console.press("j"); // Down to a manual task.
    console
        .press("d")
        .answer("done by phone")
        .shows("is closed");
}

#[test]
fn an_unfinished_run_is_offered_at_the_start() {
    let stage = Stage::small_and_active();
    stage.run("plan --step 4 -o plan.json").exits(0);
    stage.kill_at(2, When::AfterEffect);
    let mut console = stage.console();
    console.shows("An unfinished run");
    console.press("r"); // Resume it.
    console.apply().shows("(8 changes) done");
    assert_eq!(stage.writes().len(), 8);
}

#[test]
fn a_new_secret_stays_on_screen_until_it_is_stored() {
    let stage = Stage::small();
    let mut console = stage.console();
    console.go_to("airflow").press("m").answer("rotate");
    console.accept_default(); // The expiry.
    console.accept_default(); // Show the secret on the screen.
    console.review().confirm_and_apply();

    // None of the usual ways out closes the dialog.
    console.press("esc enter q").shows("key_airflow:newsecret_");
    console.press("S"); // "I have stored it".
    console.lacks("newsecret_");
    assert!(!stage.all_files().contains("newsecret_"));
}

#[test]
fn a_damaged_progress_file_is_set_aside_and_a_newer_one_is_not() {
    let stage = Stage::small();
    let file = "accounts/small/progress.json";
    stage.console().create_team("dev-edit");
    let half = stage.read(file)[..40].to_owned();
    stage.write(file, &half);

    let mut console = stage.console();
    console.shows("A damaged file was set aside").back();
    console.create_team("again").shows("1 staged");
    assert_eq!(stage.read(&format!("{file}.damaged-1")), half);

    let stage = Stage::small();
    stage.write(file, r#"{"version": 9}"#);
    stage.console().shows("format version 9");
    assert_eq!(stage.read(file), r#"{"version": 9}"#);
}

#[test]
fn esc_goes_from_a_side_pages_detail_to_its_list_and_then_back() {
    let stage = Stage::small();
    let mut console = stage.console();
    console.press("1 C enter esc").shows("╭ Connections");
    console.press("esc").shows("╭ Destinations");
}
