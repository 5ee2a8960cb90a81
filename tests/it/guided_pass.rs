//! The hardening pass in the console, as a new administrator takes it.

use fivekeep::testing::Headless;

use crate::harness::steps::*;
use crate::harness::{Look, Stage, fields};
use crate::oracle;

/// A console that counts its key presses. Typed text is not counted.
struct Counted {
    console: Headless,
    presses: usize,
}

impl Counted {
    fn press(&mut self, keys: &str) -> &mut Self {
        self.presses += keys.split(' ').count();
        self.console.press(keys);
        self
    }

    #[track_caller]
    fn shows(&mut self, text: &str) -> &mut Self {
        self.console.shows(text);
        self
    }

    fn answer(&mut self, text: &str) -> &mut Self {
        self.console.write(text);
        self.accept_default()
    }

    fn accept_default(&mut self) -> &mut Self {
        self.press("enter")
    }

    fn accept_next_step(&mut self) -> &mut Self {
        self.press("n a")
    }

    /// Leaves the system and its owner empty, and takes what is offered first.
    fn nobody_knows(&mut self) -> &mut Self {
        self.press("enter enter enter")
    }
}

fn go_through_the_demo(pass: &mut Counted) {
    pass.press(HARDEN_TAB).press("enter");
    pass.shows("[x] breakglass@acme.example").accept_default();
    pass.shows("Which users are services?").accept_default();
    pass.shows("Is SCIM on?").accept_default();

    pass.press("a")
        .shows("What uses the API key of lee@agency.example?")
        .nobody_knows();
    pass.accept_next_step()
        .shows("With these choices there will be 3");
    for name in [
        "dana",
        "breakglass",
        "omar",
        "ines",
        "priya",
        "kenji",
        "tomas",
        "marek",
        "grace",
    ] {
        pass.shows(name);
    }

    pass.accept_next_step()
        .shows("What uses the key temp_key_2?")
        .nobody_knows();
    pass.shows("What uses the key tomas_test?").nobody_knows();
    pass.shows("What uses the key terraform?")
        .accept_default()
        .accept_default();
    pass.shows("only reading users and teams").accept_default();
    pass.shows("the API key of tomas@")
        .answer("a notebook")
        .answer("tomas")
        .accept_default();
    pass.shows("A key that never expires").answer("Decline");
    pass.answer("rotated by hand each quarter").accept_default();

    pass.accept_next_step()
        .shows("They lose something")
        .press("y");
    pass.shows("Keep it for a year").accept_default();
    pass.accept_next_step()
        .shows("Who are the analysts?")
        .accept_default();
    pass.shows("events_lake").answer("prod");
    pass.shows("Let xin@acme.example only view prod")
        .accept_default();
    pass.accept_next_step();
    pass.accept_next_step()
        .shows("Who may…")
        .press("enter enter enter");
    pass.press("n").shows("Nothing is open in the seven steps");
}

fn open_findings(stage: &Stage, names: &str) -> Vec<String> {
    let check = stage.json("check");
    let is_open = fields(&check, "status")
        .into_iter()
        .map(|status| status == "open");
    let all = fields(&check, names).into_iter();
    all.zip(is_open)
        .filter_map(|(finding, is_open)| is_open.then_some(finding))
        .collect()
}

#[test]
fn the_demo_ends_clean_within_eighty_keys() {
    let stage = Stage::demo();
    let before = open_findings(&stage, "check subject");
    let mut pass = Counted {
        console: stage.console(),
        presses: 0,
    };
    go_through_the_demo(&mut pass);
    assert_eq!(stage.writes(), [""; 0]);

    pass.press("p").shows("nobody gains access").press("a");
    pass.press("y")
        .shows("newhire@acme.example")
        .answer("delete 4");
    pass.press("A y").shows("exactly as the review showed");
    assert!(pass.presses <= 80, "{}", pass.presses);

    let waiting_on_a_task = [
        "dormant-user lee@agency.example",
        "shared-environment marketing_prod",
    ];
    for finding in open_findings(&stage, "severity step check subject") {
        let [severity, step, finding] = finding.splitn(3, ' ').collect::<Vec<_>>()[..] else {
            panic!("{finding}");
        };
        let is_serious = ["high", "medium"].contains(&severity) && step != "null";
        assert!(
            !is_serious || waiting_on_a_task.contains(&finding),
            "{finding}"
        );

        // Whoever is demoted keeps the personal key that was reported before.
        let earlier = finding.replace("key-personal tomas@", "admin-personal-key tomas@");
        // What a removal leaves behind is a finding until its task is done.
        let left_behind = [
            "lake-exposed events_lake",
            "creator-gone product_dev/app_db_staging",
        ];
        let is_expected = severity == "info" || left_behind.contains(&finding);
        assert!(
            is_expected || before.contains(&earlier),
            "the pass created {finding}"
        );
    }
    stage
        .run("tasks")
        .says("Delete the quarantined key temp_key_2")
        .says("API key of lee@");

    let teams = stage.json("list teams");
    assert!(teams.rows().len() <= 14, "{:?}", fields(&teams, "name"));
    assert!(
        teams
            .rows()
            .iter()
            .all(|team| team["size"] != 0 && team["grants"][0].is_object())
    );
    assert!(!teams.stdout.contains("lee@"));
    assert!(stage.read("fivetran-rules.md").contains("platform-lead"));
    assert!(stage.read("fivetran-change-review.sql").contains("DATEADD"));
    assert!(
        stage
            .read("fivekeep.toml")
            .contains("# The demo account's policy")
    );
}

fn begin(stage: &Stage, scim: &str) -> Headless {
    let mut console = stage.console();
    console.begin_pass();
    console.accept_default(); // The break-glass users.
    console.accept_default(); // The service users.
    console.answer(scim); // Or, where there is no team, whether the plan has any.
    console
}

#[test]
fn a_step_that_is_passed_over_is_skipped_and_that_survives_quitting() {
    let stage = Stage::demo();
    let mut console = begin(&stage, "no");
    console.press("d").answer("still under contract"); // Decline the first finding.
    console.accept_default().shows("declined until");
    console.accept_fixes().next_step();
    console.next_step().press("q");

    let mut console = stage.console();
    console
        .press(HARDEN_TAB)
        .shows("1 of 7 steps done, 1 skipped")
        .shows("skipped 6");
    console.filter("Finish").shows("The account is not clean");
    console
        .shows("9 → 9 administrators")
        .press("enter")
        .filter("needed")
        .shows("6 more administrators");
}

#[test]
fn a_new_team_can_be_given_another_name() {
    let stage = Stage::small();
    let mut console = begin(&stage, "no");
    console.accept_fixes().next_step().next_step().next_step();
    console
        .filter("ann")
        .shows("holds edit")
        .press("enter")
        .answer("own");
    console.back().shows("+ prod-edit 1").press("e");
    console
        .press("ctrl-u")
        .answer("builders")
        .shows("+ builders 1");
    console.back().review().confirm_and_apply();
    assert_eq!(
        stage.json("list teams").row("name", "builders")["members"][0],
        "ann@s.example"
    );
}

#[test]
fn the_pass_completes_with_scim() {
    let stage = Stage::small().habits(|habits| habits.scim = true);
    let mut console = begin(&stage, "yes");
    console.accept_fixes().next_step().back().shows("waiting");
    console
        .review()
        .confirm_and_apply()
        .shows("Hand this to the identity provider");
    assert_eq!(stage.writes(), ["DELETE /v1/users/u_gone/groups/g_prod"]);
}

#[test]
fn the_pass_completes_without_teams() {
    let stage = Stage::small().refusing("teams", 403);
    let mut console = begin(&stage, "no");
    console.accept_fixes().next_step().next_step().next_step();
    console.shows("Teams are not available on this plan");
    console
        .review()
        .confirm_and_apply()
        .shows("exactly as the review showed");
}

#[test]
fn answers_outlast_esc_and_a_plan_without_teams_is_not_asked_about_scim() {
    let stage = Stage::small().refusing("teams", 403);
    let mut console = stage.console();
    console.begin_pass().press("space enter").back();
    assert!(
        stage
            .read("fivekeep.toml")
            .contains("break_glass = [\"boss@s.example\"]")
    );
    console
        .press("enter")
        .shows("[x] boss@s.example")
        .press("enter enter");
    console
        .shows("Does your plan have teams?")
        .answer("no")
        .shows("Step 1 of 7");
}

#[test]
fn what_a_demoted_administrator_keeps_can_be_chosen() {
    let stage = Stage::demo();
    let mut console = begin(&stage, "no");
    console
        .next_step()
        .filter("grace")
        .shows("views everything")
        .press("e");
    console.answer("Every destination").answer("Nothing");
    console
        .answer("finance_dev")
        .answer("Create")
        .accept_default();
    console
        .shows("create on finance_dev")
        .press("enter")
        .shows("Unstage: Demote");
    assert_eq!(console.screen().matches("Demote grace").count(), 1);
    console.back().review().confirm_and_apply();
    let mut access = oracle::access(&stage.world());
    access.retain(|(who, _), _| who == "grace@acme.example");
    let only = ("grace@acme.example".to_owned(), "finance_dev".to_owned());
    assert_eq!(access, [(only, 2)].into());
}
