//! The roster, the access review, jobs, the matrix and the single sign-on checklist.

use crate::harness::{Look, Stage, fields, fixture, fixture_path};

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
    fields(
        &stage.json(&format!("roster {arguments}")).exits(1),
        "email status",
    )
}

#[test]
fn every_layout_of_a_roster_gives_the_same_standings() {
    let stage = Stage::small();
    let people = [
        ("me", true),
        ("boss", true),
        ("ann", true),
        ("gone", false),
        ("zoe", true),
    ];
    let file = |header: &str, row: fn(&str, bool) -> String| {
        people
            .iter()
            .fold(format!("{header}\n"), |text, (name, here)| {
                text + &row(name, *here) + "\n"
            })
    };
    let layouts = [
        ROSTER.to_owned(),
        format!(
            "\u{feff}People, March\n\n{}",
            ROSTER
                .replace(',', " ; ")
                .replace("@s.example", "@S.Example")
                .replace('\n', "\r\n;;;;;\r\n")
        ),
        ROSTER.replace(',', "\t"),
        file(
            "User Id,Status,Login,Primary email,Manager email",
            |name, here| {
                format!(
                    "1,{},{name}@s.example,{name}@s.example,bob@s.example",
                    if here { "ACTIVE" } else { "DEPROVISIONED" }
                )
            },
        ),
        file(
            "userPrincipalName,mail,accountEnabled,userType",
            |name, here| {
                format!(
                    "{name}_s.example#EXT#@tenant.example,,{},Guest",
                    if here { "True" } else { "False" }
                )
            },
        ),
        file(
            "First Name [Required],Email Address [Required],Status [READ ONLY],Recovery Email",
            |name, here| {
                format!(
                    "A,{name}@s.example,{},bob@s.example",
                    if here { "Active" } else { "Suspended" }
                )
            },
        ),
    ];
    for layout in layouts {
        stage.write("people.csv", &layout);
        assert_eq!(standings(&stage, "people.csv"), STANDINGS, "{layout}");
    }
    assert_eq!(standings(&stage, &fixture("roster.xlsx")), STANDINGS);
}

#[test]
fn an_unclear_roster_names_its_columns_and_a_flag_settles_it() {
    let stage = Stage::small();
    stage.write(
        "people.csv",
        ROSTER
            .replace("Work Email", "Kontakt")
            .replace("Terminated", "Ausgeschieden")
            .replace("2025-12-31", ""),
    );
    stage
        .run("roster people.csv")
        .exits(2)
        .says("--email-column");
    stage
        .run("roster people.csv --email-column kontakt")
        .says("Ausgeschieden")
        .says("--left");
    assert_eq!(
        standings(
            &stage,
            "people.csv --email-column kontakt --left ausgeschieden"
        ),
        STANDINGS
    );
}

#[test]
fn the_wrong_file_proposes_nothing() {
    let stage = Stage::small();
    stage.write(
        "other.csv",
        "email,status,job\nme@s.example,left,analyst\nboss@s.example,left,\nann@s.example,left,\nbob@s.example,left,\n",
    );
    stage
        .run("roster other.csv")
        .exits(1)
        .says("wrong file")
        .never_says("offboard");
    stage.run("roster other.csv --fill-policy").exits(2);
    assert!(!stage.path("fivekeep.toml").exists());
    assert_eq!(
        fields(
            &stage.json("check --roster other.csv --only roster-left"),
            "status"
        ),
        ["unknown"]
    );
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
    let (stage, file) = (Stage::small(), fixture("roster.csv"));
    let out = stage.json(&format!("roster {file}"));
    let readers = out.json()["groups"]
        .as_array()
        .unwrap()
        .iter()
        .find(|group| group["name"] == "readers")
        .cloned()
        .unwrap();
    assert_eq!(
        (&readers["only_in_group"][0], &readers["only_in_team"][0]),
        (&"ann@s.example".into(), &"bob@s.example".into())
    );
    assert_eq!(
        fields(
            &stage
                .json(&format!(
                    "check --roster {file} --only roster-left,roster-unknown"
                ))
                .exits(1),
            "subject"
        ),
        ["gone@s.example", "bob@s.example"]
    );
    stage.run(&format!("roster {file} --fill-policy")).exits(1);
    assert!(stage.read("fivekeep.toml").contains("2099-03-31"));
    assert_eq!(
        fields(
            &stage.json("check --only job-exceeded,end-date"),
            "check subject"
        ),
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
    stage.write(
        "people.csv",
        format!("{ROSTER}Bob Team,bob@s.example,Left,,,\n"),
    );
    let mut console = stage.console();
    console
        .press("2 i")
        .answer(stage.path("people.csv").to_str().unwrap())
        .press("enter enter enter")
        .shows("Have left");
    console
        .press("m")
        .shows("2 marked")
        .press("o r p")
        .confirm_and_apply();
    for leaver in ["bob", "gone"] {
        assert!(
            stage
                .json(&format!("access {leaver}@s.example"))
                .rows()
                .is_empty()
        );
    }
    console
        .press("esc 2 i")
        .answer(fixture_path("roster.csv").to_str().unwrap())
        .press("enter enter enter f");
    assert!(stage.read("fivekeep.toml").contains("contractor"));
}

#[test]
fn jobs_are_given_to_many_and_the_excess_is_taken_away() {
    let stage = Stage::small();
    let mut console = stage.console();
    console
        .press("2 space space e")
        .answer("analyst")
        .press("4 /")
        .answer("job analyst")
        .shows("Held by 2 people");
    console.press("b p").confirm_and_apply();
    assert_eq!(
        fields(&stage.json("access ann@s.example"), "level"),
        ["connections", "view"]
    );
    stage.run("check --only job-exceeded").exits(0);
    console
        .press("esc X")
        .shows("who dev prod")
        .shows("team readers · view")
        .shows("boss@s.example manage manage");
}

#[test]
fn a_review_is_resumed_signed_and_the_next_begins_with_what_changed() {
    let stage = Stage::small();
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
    let mut console = stage.console();
    console
        .press("Q G A")
        .shows("not decided yet")
        .press("g j")
        .shows("revoke")
        .press("j a A enter")
        .answer("AUD-7")
        .shows("signed off")
        .press("esc");
    assert!(
        stage.writes().is_empty(),
        "signing writes nothing to Fivetran"
    );
    assert!(stage.read("fivekeep.toml").contains("access-review"));
    stage.run("report -o report.md").exits(0);
    assert!(
        ["AUD-7", "dev/mail"]
            .iter()
            .all(|text| stage.read("report.md").contains(text))
    );

    stage.sandbox.state().world.push(
        "users/u_bob/groups",
        serde_json::json!({"id": "g_prod", "role": "Edit Destination"}),
    );
    console
        .press("r Q g")
        .shows("not revoked")
        .press("j enter")
        .shows("bob@s.example new · Edit Destination");
}

#[test]
fn the_sign_on_checklist_holds_its_order_and_checks_what_it_can() {
    let stage = Stage::small();
    stage.run("sso --done scim").exits(2).says("SAML");
    stage
        .console()
        .press("8 G enter enter")
        .answer("IT-1")
        .shows("attested on");
    stage
        .run("sso --done test-user --test-user boss@s.example")
        .exits(2)
        .says("administrator");
    stage
        .run("sso --done test-user --test-user bob@s.example")
        .exits(0);
    stage
        .run(&format!(
            "sso --done groups --roster {}",
            fixture("roster.csv")
        ))
        .exits(2)
        .says("readers");
    stage.write(
        "groups.csv",
        "email,groups\nme@s.example,\nboss@s.example,\nann@s.example,\nbob@s.example,readers\ngone@s.example,readers\n",
    );
    stage.sandbox.state().world.delete("teams", "t_old");
    stage.run("sso --done groups --roster groups.csv").exits(0);
    stage.run("sso --done scim").exits(0);
    assert!(stage.read("fivekeep.toml").contains("scim = true"));
    stage
        .run("sso --done sso-only")
        .exits(2)
        .says("break-glass");
    stage.write(
        "fivekeep.toml",
        format!(
            "break_glass = ['boss@s.example']\n{}",
            stage.read("fivekeep.toml")
        ),
    );
    assert_eq!(
        fields(
            &stage
                .json("sso --done sso-only --note 'in the runbook'")
                .exits(0),
            "status"
        ),
        ["done"; 5]
    );
}

#[test]
fn an_approval_is_recorded_shown_and_missed() {
    let stage =
        Stage::new(&crate::harness::SMALL.replace("by = \"boss\"", "by = \"boss\", added = 0"))
            .policy("adopted = 2020-01-01");
    let missing = || fields(&stage.json("check --only approval-missing"), "subject");
    assert!(missing().contains(&"prod/shop".into()));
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
    assert!(!missing().contains(&"prod/shop".into()));
    stage.run("list connections").says("T-1");
}

#[test]
fn a_yes_or_no_column_is_read_by_its_header_or_not_at_all() {
    let stage = Stage::small();
    let write = |header: &str| {
        stage.write("people.csv", format!("Email,{header}\ngone@s.example,Yes\nme@s.example,No\nboss@s.example,No\nann@s.example,No\nzoe@s.example,No\n"))
    };
    write("Now Terminated?");
    stage
        .run("roster people.csv")
        .says("no known column for status");
    assert_eq!(
        standings(&stage, "people.csv --status-column 'Now Terminated?'"),
        STANDINGS
    );
    write("Weg");
    stage
        .run("roster people.csv --status-column weg")
        .says("give it with --left");
    assert_eq!(
        standings(&stage, "people.csv --status-column weg --left yes"),
        STANDINGS
    );
    stage.write("people.csv", ROSTER.replace("Terminated", "Active"));
    stage.run("roster people.csv").says("check for a rehire");
}
