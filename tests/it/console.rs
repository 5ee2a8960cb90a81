//! The console, driven by keys: press, wait for idle, look.

use crate::harness::When;
use crossterm::event::{Event, KeyModifiers, MouseButton, MouseEvent, MouseEventKind};
use fivekeep::testing::Mode;
use fivekeep::testing::{Headless, Mishap};

use crate::{
    harness::{Look, Stage},
    oracle,
};

/// A screen without what depends on the day or on the number of requests.
pub fn steady(console: &mut Headless) -> String {
    let screen = console.screen();
    let body = screen.lines().skip(1).collect::<Vec<_>>().join("\n");
    let mut chars: Vec<char> = body.chars().collect();
    for at in 0..chars.len().saturating_sub(9) {
        if chars[at..at + 10]
            .iter()
            .collect::<String>()
            .parse::<jiff::civil::Date>()
            .is_ok()
        {
            chars.splice(at..at + 10, "YYYY-MM-DD".chars());
        }
    }
    chars.into_iter().collect()
}

#[test]
fn each_tab_at_80_by_24() {
    let stage = Stage::demo();
    let mut console = stage.console();
    console.shows("Acme Data").shows("as dana@acme.example");
    for (name, keys, filter) in [
        ("destinations", "1", "finance_p"),
        ("users", "2", "lee@"),
        ("teams", "3", "finance-eng"),
        ("roles", "4", "administrator"),
        ("keys", "5", "temp"),
    ] {
        console.press(keys).press("/").answer(filter);
        insta::assert_snapshot!(name, steady(&mut console));
    }
}

#[test]
fn names_are_links_and_esc_returns() {
    let stage = Stage::small();
    let mut console = stage.console();
    console
        .go_to("readers")
        .shows("2 members")
        .press("enter")
        .shows("Who can reach it: 5 people, 3 keys");
    console
        .press("esc")
        .shows("2 members")
        .press("j enter")
        .shows("bob@s.example · Bob Team")
        .shows("team readers: View Destination");
    console.press("2 / ").answer("ann").press("y");
    assert_eq!(console.clipboard.as_deref(), Some("ann@s.example"));
    console
        .press("?")
        .write("offb")
        .shows("Offboard this person")
        .press("esc q");
    assert!(console.has_quit);
}

#[test]
fn the_mouse_selects_and_pasted_text_presses_nothing() {
    let stage = Stage::small();
    let mut console = stage.console();
    let click = |column, row| {
        Event::Mouse(MouseEvent {
            kind: MouseEventKind::Down(MouseButton::Left),
            column,
            row,
            modifiers: KeyModifiers::NONE,
        })
    };
    console
        .send(click(20, 1))
        .send(click(4, 5))
        .shows("Bob Team");
    console
        .send(Event::Paste("odpaAy\nq".into()))
        .shows("Pasted text is not taken as keys")
        .lacks("staged");
    assert!(!console.has_quit);
}

#[test]
fn the_cached_account_shows_before_any_reply_and_cannot_be_staged_on() {
    let stage = Stage::small();
    stage.console();
    let mut console = stage.open(Mode::ReadWrite, (80, 24));
    console
        .shows("cached")
        .shows("Who can reach it")
        .key("a")
        .shows("wait until the account has been read");
    console.idle().lacks("cached");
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
    console
        .press("3 n")
        .answer("dev-edit")
        .answer("")
        .press("a")
        .answer("dev destination")
        .answer("Edit Destination");
    console
        .press("t")
        .answer("bob")
        .go_to("ann@")
        .press("c")
        .answer("View Dest");
    console
        .go_to("spare")
        .press("D")
        .shows("5 staged")
        .press("p")
        .shows("+ bob@s.example none → edit on dev");
    insta::assert_snapshot!(
        steady(&mut console)
            .replace(stage.folder.path().to_str().unwrap(), "")
            .lines()
            .take(9)
            .collect::<Vec<_>>()
            .join("\n")
    );
    console
        .press("A")
        .shows("confirm or skip every change first");
    console
        .press("a")
        .shows("Delete key spare")
        .press("y")
        .answer("yes")
        .shows("That is not the name")
        .press("esc n");
    assert_eq!(stage.writes(), [""; 0]);
    console.press("A y").shows("4 changes done");

    let access = oracle::access(&stage.world());
    assert_eq!(
        (
            access[&("bob@s.example".into(), "dev".into())],
            access[&("ann@s.example".into(), "prod".into())]
        ),
        (3, 1)
    );
    assert!(stage.world().find("system-keys", "k_spare").is_some());
    console
        .press("esc H")
        .shows("run 1")
        .press("u")
        .confirm_and_apply()
        .shows("4 changes done");
    assert_eq!(
        oracle::picture(&stage.world()),
        oracle::picture(&Stage::small().world())
    );
}

#[test]
fn skipping_a_change_drops_those_that_need_it() {
    let stage = Stage::small();
    let mut console = stage.console();
    console
        .press("3 n")
        .answer("dev-edit")
        .answer("")
        .press("t")
        .answer("bob")
        .press("p j n")
        .shows("dropped");
    console.press("A").shows("nothing is confirmed");
}

#[test]
fn the_guards_and_read_only_hold() {
    let stage = Stage::small();
    let mut console = stage.console();
    console
        .go_to("me@s")
        .press("o")
        .shows("cannot be offboarded")
        .press("esc");
    console
        .go_to("boss@")
        .press("o d p")
        .shows("the minimum is 2")
        .press("w enter")
        .answer("bob")
        .confirm_and_apply();
    assert_eq!(
        stage.writes(),
        ["PATCH /v1/users/u_bob", "DELETE /v1/users/u_boss"]
    );

    let mut console = stage.open(Mode::ReadOnly, (80, 24));
    console
        .idle()
        .go_to("gone@")
        .press("o r p a A")
        .shows("not with --read-only");
    assert_eq!(stage.writes().len(), 2);
}

#[test]
fn a_confirmation_that_does_not_fit_cannot_be_accepted() {
    let stage = Stage::small();
    let mut console = stage.console();
    console
        .go_to("gone@")
        .press("o r p a A")
        .send(Event::Resize(24, 7))
        .press("y");
    assert_eq!(stage.writes(), [""; 0]);
    console
        .send(Event::Resize(80, 24))
        .press("y")
        .shows("2 changes done");
}

#[test]
fn the_pass_goes_from_questions_to_applied_and_survives_quitting() {
    let stage = Stage::demo();
    let mut console = stage.console();
    console
        .press("8 enter")
        .shows("Is SCIM on?")
        .press("enter enter")
        .shows("[x] breakglass@acme.example")
        .press("enter enter");
    insta::assert_snapshot!(steady(&mut console));
    console
        .press("d")
        .answer("still under contract")
        .answer("")
        .shows("declined until")
        .press("a n a n q");

    let mut console = stage.console();
    console
        .press("8")
        .shows("2 of 7 steps done")
        .shows("Step 3")
        .press("enter enter enter")
        .answer("dbt Cloud")
        .answer("")
        .answer("");
    console
        .press("n a n a a n a n enter enter enter enter enter n")
        .shows("Press p to review them");
    assert_eq!(stage.writes(), [""; 0]);
    console
        .press("p")
        .confirm_and_apply()
        .shows("exactly as the review showed");

    assert_eq!(stage.json("plan -o again.json").rows().len(), 0);
    let policy = stage.read("fivekeep.toml");
    for part in [
        "# The demo account's policy",
        "scim = false",
        "still under contract",
        "dbt Cloud",
        "[rules]",
        "[attestations.change-review]",
    ] {
        assert!(policy.contains(part), "no {part} in {policy}");
    }
    assert!(
        stage.read("fivetran-rules.md").contains("platform-lead")
            && stage.read("fivetran-change-review.sql").contains("DATEADD")
    );
}

#[test]
fn the_pass_completes_with_scim_and_without_teams() {
    let stage = Stage::small().habits(|habits| habits.scim = true);
    let mut console = stage.console();
    console
        .press("8 enter")
        .answer("yes")
        .press("enter enter enter a n n n a esc esc")
        .shows("waiting");
    console
        .press("p")
        .confirm_and_apply()
        .shows("Hand this to the identity provider");
    assert_eq!(stage.writes(), ["DELETE /v1/users/u_gone/groups/g_prod"]);

    let stage = Stage::small().refusing("teams", 403);
    let mut console = stage.console();
    console
        .press("8 enter enter enter enter enter a n n n")
        .shows("Teams are not available on this plan");
    console
        .press("p")
        .confirm_and_apply()
        .shows("exactly as the review showed");
}

#[test]
fn one_key_offboards_the_contractor() {
    let stage = Stage::demo();
    let mut console = stage.console();
    console.go_to("lee@").press("o");
    insta::assert_snapshot!(steady(&mut console));
    console
        .press("d p")
        .confirm_and_apply()
        .shows("lee@agency.example has no access, verified by reading back");
    console
        .press("esc H j d")
        .answer("done by phone")
        .shows("is closed");
}

#[test]
fn an_unfinished_run_is_offered_at_the_start() {
    let stage = Stage::small();
    stage.run("plan --step 4 -o plan.json").exits(0);
    stage.kill_at(2, When::AfterEffect);
    stage
        .console()
        .shows("An unfinished run")
        .press("r A y")
        .shows("8 changes done");
    assert_eq!(stage.writes().len(), 8);
}

#[test]
fn a_new_secret_stays_on_screen_until_it_is_stored() {
    let stage = Stage::small();
    let mut console = stage.console();
    console
        .go_to("airflow")
        .press("m")
        .answer("rotate")
        .press("enter enter p")
        .confirm_and_apply();
    console
        .press("esc enter q")
        .shows("key_airflow:newsecret_")
        .press("S")
        .lacks("newsecret_");
    assert!(!stage.all_files().contains("newsecret_"));
}
