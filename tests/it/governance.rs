//! The roster, the access review, jobs, the matrix and the single sign-on checklist.

use serde_json::json;

use crate::harness::steps::Steps;
use crate::harness::{Look, SMALL, Stage, fields, fixture, fixture_path};

const ROSTER: &str = include_str!("../fixtures/roster.csv");
const STANDINGS: [&str; 6] = [
    "gone@s.example left",
    "bob@s.example not-in-roster",
    "zoe@s.example not-in-fivetran",
    "ann@s.example ok",
    "boss@s.example ok",
    "me@s.example ok",
];

fn standings(stage: &Stage, arguments: &str) -> Vec<String> {
    let out = stage.json(&format!("roster {arguments}")).exits(1);
    fields(&out, "email status")
}

/// The people of `ROSTER` in another layout. `row` has `{name}` and `{status}` to fill in.
fn roster_as(header: &str, row: &str, [active, left]: [&str; 2]) -> String {
    let mut text = format!("{header}\n");
    for name in ["me", "boss", "ann", "gone", "zoe"] {
        let status = if name == "gone" { left } else { active };
        text += &row.replace("{name}", name).replace("{status}", status);
        text.push('\n');
    }
    text
}

#[test]
fn every_layout_of_a_roster_gives_the_same_standings() {
    let stage = Stage::small();
    let untidy_rows = ROSTER
        .replace(',', " ; ")
        .replace("@s.example", "@S.Example")
        .replace('\n', "\r\n;;;;;\r\n");
    let spreadsheet = format!("\u{feff}People, March\n\n{untidy_rows}");
    let tabs = ROSTER.replace(',', "\t");
    let okta = roster_as(
        "User Id,Status,Login,Primary email,Manager email",
        "1,{status},{name}@s.example,{name}@s.example,bob@s.example",
        ["ACTIVE", "DEPROVISIONED"],
    );
    let entra = roster_as(
        "userPrincipalName,mail,accountEnabled,userType",
        "{name}_s.example#EXT#@tenant.example,,{status},Guest",
        ["True", "False"],
    );
    let google = roster_as(
        "First Name [Required],Email Address [Required],Status [READ ONLY],Recovery Email",
        "A,{name}@s.example,{status},bob@s.example",
        ["Active", "Suspended"],
    );
    for layout in [ROSTER, &spreadsheet, &tabs, &okta, &entra, &google] {
        stage.write("people.csv", layout);
        assert_eq!(standings(&stage, "people.csv"), STANDINGS, "{layout}");
    }
    assert_eq!(standings(&stage, &fixture("roster.xlsx")), STANDINGS);
}

#[test]
fn an_unclear_roster_names_its_columns_and_a_flag_settles_it() {
    let stage = Stage::small();
    let german = ROSTER
        .replace("Work Email", "Kontakt")
        .replace("Terminated", "Ausgeschieden")
        .replace("2025-12-31", "");
    stage.write("people.csv", german);
    stage
        .run("roster people.csv")
        .exits(2)
        .says("--email-column");
    stage
        .run("roster people.csv --email-column kontakt")
        .says("Ausgeschieden")
        .says("--left");
    let settled = "people.csv --email-column kontakt --left ausgeschieden";
    assert_eq!(standings(&stage, settled), STANDINGS);
}

#[test]
fn the_wrong_file_proposes_nothing() {
    let stage = Stage::small();
    stage.write(
        "other.csv",
        "email,status,job\nme@s.example,active,analyst\nzed@z.example,left,\n",
    );
    stage
        .run("roster other.csv")
        .exits(1)
        .says("wrong file")
        .never_says("offboard");
    stage.run("roster other.csv --fill-policy").exits(2);
    assert!(stage.read("fivekeep.toml").is_empty());

    let findings = stage.json("check --roster other.csv --only roster-left");
    assert_eq!(fields(&findings, "status"), ["unknown"]);

    stage
        .console()
        .press("2 i")
        .answer(stage.path("other.csv").to_str().unwrap())
        .press("enter enter enter")
        .shows("wrong file")
        .lacks("mark the leavers");
}

#[test]
fn groups_are_compared_with_teams_and_jobs_fill_the_policy() {
    let stage = Stage::small();
    let file = fixture("roster.csv");
    let comparison = stage.json(&format!("roster {file}")).json();
    let groups = comparison["groups"].as_array().unwrap();
    let readers = groups
        .iter()
        .find(|group| group["name"] == "readers")
        .unwrap();
    assert_eq!(readers["only_in_group"][0], "ann@s.example");
    assert_eq!(readers["only_in_team"][0], "bob@s.example");

    let check = format!("check --roster {file} --only roster-left,roster-unknown");
    let roster_findings = stage.json(&check).exits(1);
    assert_eq!(
        fields(&roster_findings, "subject"),
        ["gone@s.example", "bob@s.example"]
    );

    stage.run(&format!("roster {file} --fill-policy")).exits(1);
    assert!(stage.read("fivekeep.toml").contains("2099-03-31"));
    let job_findings = stage.json("check --only job-exceeded,end-date");
    assert_eq!(
        fields(&job_findings, "check subject"),
        [
            "end-date gone@s.example",
            "job-exceeded ann@s.example",
            "job-exceeded gone@s.example"
        ]
    );
}

#[test]
fn leavers_are_marked_and_offboarded_together() {
    let stage = Stage::small();
    let bob_left_too = format!("{ROSTER}Bob Team,bob@s.example,Left,,,\n");
    stage.write("people.csv", bob_left_too);
    let mut console = stage.console();

    // Import the roster on the Users tab, with the columns as they were guessed.
    console
        .press("2 i")
        .answer(stage.path("people.csv").to_str().unwrap())
        .press("enter enter enter")
        .shows("Have left");

    // Mark the leavers, offboard them and apply.
    console
        .press("m")
        .shows("2 marked")
        .press("o")
        .choose_removal_of_access()
        .review()
        .confirm_and_apply();
    for leaver in ["bob", "gone"] {
        let access = stage.json(&format!("access {leaver}@s.example"));
        assert!(access.rows().is_empty());
    }

    // Import another, and fill the policy from it.
    console
        .press("esc 2 i")
        .answer(fixture_path("roster.csv").to_str().unwrap())
        .press("enter enter enter f");
    assert!(stage.read("fivekeep.toml").contains("contractor"));
}

#[test]
fn a_team_that_gives_every_member_too_much_is_lowered_and_keeps_its_members() {
    let story = SMALL
        .replace("prod = \"View Destination\"", "prod = \"Edit Destination\"")
        .replace("login = 200", "login = 20");
    let analyst = |name| format!("[people.'{name}@s.example']\njob = 'analyst'\n");
    let lower_to_jobs = |policy: String| {
        let stage = Stage::new(&story).policy(&policy);
        stage.console().press("4 b p").confirm_and_apply();
        stage.run("check --only job-exceeded").exits(0);
        let world = stage.world();
        let role = world.find("teams/t_readers/groups", "g_prod").unwrap();
        (
            role["role"].clone(),
            world.list("teams/t_readers/users").len(),
        )
    };
    let (role, members) = lower_to_jobs(analyst("bob") + &analyst("gone"));
    assert_eq!(role, "View Destination");
    assert_eq!(members, 2);

    // The member who has no job would lose by that.
    let (role, members) = lower_to_jobs(analyst("bob"));
    assert_eq!(role, "Edit Destination");
    assert_eq!(members, 1);
}

#[test]
fn a_team_that_loses_an_account_role_keeps_what_its_members_jobs_allow() {
    let story = SMALL.replace(
        "old = {}",
        "old = { role = 'Account Analyst', members = ['bob'] }",
    );
    let stage = Stage::new(&story).policy("[people.'bob@s.example']\njob = 'analyst'");
    stage.console().press("4 b p").confirm_and_apply();
    let access = stage.json("access bob@s.example");
    assert_eq!(
        fields(&access, "destination level"),
        ["dev view", "prod view"]
    );
    assert_eq!(stage.world().list("teams/t_old/users").len(), 1);
    stage.run("check --only job-exceeded").exits(0);
}

#[test]
fn enter_does_not_offboard_someone_whose_status_is_not_understood() {
    let stage = Stage::small_and_active();
    stage.write(
        "people.csv",
        "Email,Status\nbob@s.example,Sabbatical?\nann@s.example,Active\n",
    );
    let mut console = stage.console();
    console
        .press("2 i")
        .answer(stage.path("people.csv").to_str().unwrap())
        .press("enter enter enter esc");
    console
        .begin_pass()
        .press("enter enter enter")
        .accept_fixes();
    console
        .shows("Offboard and delete bob@")
        .accept_default()
        .lacks("staged");
}

#[test]
fn a_kept_role_excepts_and_approves_no_other() {
    let stage = Stage::small().policy(
        "[[exceptions]]\ncheck = 'direct-grant'\nsubject = 'gone@s.example'\n\
         roles = ['Manage Destination on prod']\nreason = 'its owner'\nexpires = 2999-01-01",
    );
    let open = || {
        let findings = stage.json("check --only direct-grant,spender-unapproved");
        let mut theirs = fields(&findings, "status subject message");
        theirs.retain(|finding| finding.starts_with("open gone@"));
        theirs
    };
    assert_eq!(open(), [""; 0]);

    let grant = serde_json::json!({"id": "g_dev", "role": "Edit Destination"});
    stage.edit_world(|world| world.push("users/u_gone/groups", grant));
    let findings = open().join("\n");
    assert!(findings.contains("directly holds Edit Destination on dev"));
    assert!(
        findings.contains("can create connections in dev,"),
        "{findings}"
    );
}

#[test]
fn jobs_are_given_to_many_and_the_excess_is_taken_away() {
    let stage = Stage::small();
    let mut console = stage.console();

    // Mark two users and give both a job, which the Roles tab then lists.
    console.press("2 space space e").answer("analyst");
    console
        .press("4 /")
        .answer("job analyst")
        .shows("Held by 2 people");

    // Bring them down to what the job allows.
    console.press("b p").confirm_and_apply();
    let access = stage.json("access ann@s.example");
    assert_eq!(fields(&access, "level"), ["connections", "view"]);
    stage.run("check --only job-exceeded").exits(0);

    // Open the matrix.
    console
        .press("esc X")
        .shows("who dev prod")
        .shows("team readers · view")
        .shows("boss manage manage");
}

#[test]
fn a_review_is_resumed_signed_and_the_next_begins_with_what_changed() {
    let stage = Stage::small();

    // Begin the review, have one revocation refused and another staged, and quit.
    stage
        .console()
        .press("Q enter j x")
        .shows("refused")
        .lacks("staged")
        .press("a")
        .shows("dev · first review")
        .press("x")
        .shows("1 staged")
        .press("q");

    // Come back to it, decide the rest and sign it off.
    let mut console = stage.console();
    console.press("Q G A").shows("not decided yet");
    console.press("g j").shows("revoke");
    console
        .press("a a A enter")
        .answer("AUD-7")
        .shows("signed off")
        .press("esc");
    assert!(
        stage.writes().is_empty(),
        "signing writes nothing to Fivetran"
    );
    assert!(
        stage.read("fivekeep.toml").is_empty(),
        "it is attested only once the access is gone"
    );

    stage.run("report -o report.md").exits(0);
    let report = stage.read("report.md");
    assert!(report.contains("AUD-7"));
    assert!(report.contains("dev/mail"));

    // Someone gives bob a role before the next review.
    let grant = json!({"id": "g_prod", "role": "Edit Destination"});
    stage
        .sandbox
        .state()
        .world
        .push("users/u_bob/groups", grant);
    console
        .press("r Q g")
        .shows("still held")
        .press("j")
        .shows("not revoked")
        .press("j enter")
        .shows("bob@s.example new · Edit Destination");
}

#[test]
fn the_sign_on_checklist_holds_its_order_and_checks_what_it_can() {
    let stage = Stage::small();

    // SAML comes first, and is attested in the console.
    stage.run("sso --done scim").exits(2).says("SAML");
    stage
        .console()
        .press("8 G enter enter")
        .answer("IT-1")
        .shows("attested on");

    // The test user must be no administrator.
    stage
        .run("sso --done test-user --test-user boss@s.example")
        .exits(2)
        .says("administrator");
    stage
        .run("sso --done test-user --test-user bob@s.example")
        .exits(0);

    // The groups must match the teams.
    let mismatched = fixture("roster.csv");
    stage
        .run(&format!("sso --done groups --roster {mismatched}"))
        .exits(2)
        .says("readers");
    stage.write(
        "groups.csv",
        "email,groups\n\
         me@s.example,\n\
         boss@s.example,\n\
         ann@s.example,\n\
         bob@s.example,readers\n\
         gone@s.example,readers\n",
    );
    stage.sandbox.state().world.delete("teams", "t_old");
    stage.run("sso --done groups --roster groups.csv").exits(0);

    stage.run("sso --done scim").exits(0);
    assert!(stage.read("fivekeep.toml").contains("scim = true"));

    // Requiring single sign-on needs a way back in.
    stage
        .run("sso --done sso-only")
        .exits(2)
        .says("break-glass");
    let policy = stage.read("fivekeep.toml");
    let with_break_glass = format!("break_glass = ['boss@s.example']\n{policy}");
    stage.write("fivekeep.toml", with_break_glass);
    let checklist = stage
        .json("sso --done sso-only --note 'in the runbook'")
        .exits(0);
    assert_eq!(fields(&checklist, "status"), ["done"; 5]);
}

#[test]
fn an_approval_is_recorded_shown_and_missed() {
    let shop_added_today = SMALL.replace(r#"by = "boss""#, r#"by = "boss", added = 0"#);
    let stage = Stage::new(&shop_added_today).policy("adopted = 2020-01-01");
    let unapproved = || fields(&stage.json("check --only approval-missing"), "subject");
    assert!(unapproved().contains(&"prod/shop".into()));

    // Find the connection, and give its owner, approver, ticket and date.
    stage
        .console()
        .press("C /")
        .answer("shop")
        .press("e")
        .answer("bob")
        .answer("boss")
        .answer("T-1")
        .press("enter")
        .shows("T-1");
    assert!(!unapproved().contains(&"prod/shop".into()));
    stage.run("list connections").says("T-1");
}

#[test]
fn a_yes_or_no_column_is_read_by_its_header_or_not_at_all() {
    let stage = Stage::small();
    let roster_with = |header| roster_as(header, "{name}@s.example,{status}", ["No", "Yes"]);

    stage.write("people.csv", roster_with("Email,Now Terminated?"));
    stage
        .run("roster people.csv")
        .says("no known column for status");
    let by_header = "people.csv --status-column 'Now Terminated?'";
    assert_eq!(standings(&stage, by_header), STANDINGS);

    stage.write("people.csv", roster_with("Email,Weg"));
    stage
        .run("roster people.csv --status-column weg")
        .says("give it with --left");
    let by_flag = "people.csv --status-column weg --left yes";
    assert_eq!(standings(&stage, by_flag), STANDINGS);

    stage.write("people.csv", ROSTER.replace("Terminated", "Active"));
    stage.run("roster people.csv").says("check for a rehire");
}
