//! The design's rules for the pass, held on generated companies and through the console.

use std::collections::BTreeSet;

use fivekeep::testing::{Company, CompanyKind, Headless};
use serde_json::Value;

use crate::harness::steps::*;
use crate::harness::{Look, Stage, fields};
use crate::oracle;

fn company(seed: u64, size: usize, kind: CompanyKind) -> (Stage, Vec<String>) {
    let company = Company::generate(seed, size, kind).unwrap();
    (
        Stage::new(&company.story).policy(&company.policy),
        company.leavers,
    )
}

/// Takes what each question offers first. Gives how many there were.
fn answer_all(console: &mut Headless) -> usize {
    let mut titles: Vec<String> = Vec::new();
    for _ in 0..400 {
        if !console.has_prompt() {
            titles.dedup();
            return titles.len();
        }
        let screen = console.screen();
        let title = screen.lines().rfind(|line| line.contains('╭')).unwrap();
        titles.push(
            title
                .rsplit('╭')
                .next()
                .unwrap()
                .split('─')
                .next()
                .unwrap()
                .into(),
        );
        if screen.contains("y stage this") {
            console.press("y");
        } else if screen.contains("Record their job and last day") && screen.contains("Leave it") {
            console.answer("Leave it");
        } else {
            console.accept_default();
        }
    }
    panic!("the questions never end:\n{}", console.screen());
}

/// Accepts every step. Gives how many decisions that took.
fn go_through(console: &mut Headless) -> usize {
    let mut decisions = 0;
    for _ in 0..7 {
        decisions += 1 + answer_all(console.accept_fixes());
        console.next_step();
    }
    decisions
}

/// Each as "severity check subject".
fn open_findings(stage: &Stage) -> BTreeSet<String> {
    let all = fields(&stage.json("check"), "status severity check subject");
    let open = all
        .iter()
        .filter_map(|finding| finding.strip_prefix("open "));
    open.filter(|finding| !finding.starts_with("info"))
        .map(String::from)
        .collect()
}

fn without_severity(finding: &str) -> &str {
    finding.split_once(' ').unwrap().1
}

struct Passed {
    stage: Stage,
    decisions: usize,
    left: BTreeSet<String>,
}

fn pass(seed: u64, size: usize, kind: CompanyKind) -> Passed {
    let case = format!("seed {seed}, {size} people, {kind:?}");
    let (stage, leavers) = company(seed, size, kind);
    let access_before = oracle::access(&stage.world());
    let mut console = stage.console();
    let mut decisions = answer_all(console.begin_pass());
    decisions += go_through(&mut console);
    // By now the policy has the answers, such as who the analysts are.
    let before = open_findings(&stage);
    console
        .review()
        .shows("nobody gains access")
        .confirm_and_apply();
    console.shows("exactly as the review showed");

    for ((who, place), level) in oracle::access(&stage.world()) {
        assert!(!leavers.contains(&who), "{case}: {who} has left");
        assert!(
            Some(&level) <= access_before.get(&(who.clone(), place)),
            "{case}: {who} gains"
        );
    }
    let left = open_findings(&stage);
    let earlier: BTreeSet<_> = before
        .iter()
        .map(|finding| without_severity(finding))
        .collect();
    for finding in left.iter().map(|finding| without_severity(finding)) {
        // What someone leaves behind comes to light when they go. A demotion leaves their key.
        let is_left_behind =
            finding.starts_with("creator-gone") || finding.starts_with("key-personal");
        assert!(
            is_left_behind || earlier.contains(finding),
            "{case}: created {finding}"
        );
        assert!(!finding.starts_with("empty-team"), "{case}: {finding}");
    }
    assert_eq!(stage.json("plan -o again.json").rows().len(), 0, "{case}");
    let mut second = stage.console();
    second.press(HARDEN_TAB).filter("People").press("enter");
    for _ in 0..5 {
        second
            .lacks("delete?")
            .lacks("lower?")
            .lacks("demote?")
            .lacks("move?")
            .next_step();
    }
    Passed {
        stage,
        decisions,
        left,
    }
}

#[test]
fn the_rules_hold_on_small_companies() {
    for (seed, size) in [(1, 5), (2, 12), (3, 30), (4, 45), (5, 60)] {
        pass(seed, size, CompanyKind::Teams);
    }
}

#[test]
fn the_rules_hold_without_teams() {
    for (seed, size) in [(6, 8), (7, 50)] {
        pass(seed, size, CompanyKind::NoTeams);
    }
}

#[test]
fn a_company_of_150_ends_with_few_teams_writes_and_decisions() {
    let Passed {
        stage,
        decisions,
        left,
    } = pass(1, 150, CompanyKind::Teams);
    let writes = stage.writes().len();
    let teams = stage.json("list teams");
    let figures = format!(
        "{} teams, {writes} writes, {decisions} decisions",
        teams.rows().len()
    );
    println!("{figures}: {:?} {left:#?}", fields(&teams, "name size"));
    assert!(
        teams.rows().len() <= 16 && writes <= 150 && decisions <= 30,
        "{figures}"
    );
    assert!(
        !left.iter().any(|finding| finding.starts_with("high")),
        "{left:#?}"
    );
    let is_tiny =
        |team: &&Value| team["size"].as_u64() < Some(3) && team["name"] != "Platform Admins";
    assert_eq!(teams.rows().iter().find(is_tiny), None);
    // The analysts are lowered as a team, and the new teams are named like the old.
    assert!(teams.row("name", "Analysts")["size"].as_u64() > Some(25));
    assert!(
        fields(&teams, "name")
            .iter()
            .all(|name| name.starts_with(char::is_uppercase))
    );
}

#[test]
fn with_scim_nobody_gains_and_the_end_says_who_owes_what() {
    let (stage, _) = company(8, 60, CompanyKind::Scim);
    let before = oracle::access(&stage.world());
    let mut console = stage.console();
    console.begin_pass().press("enter enter").answer("yes");
    go_through(&mut console);
    console
        .shows("for the identity provider's administrator")
        .review()
        .confirm_and_apply();
    for (seat, level) in oracle::access(&stage.world()) {
        assert!(Some(&level) <= before.get(&seat), "{seat:?}");
    }
}

#[test]
fn a_script_creates_no_team_below_its_minimum_and_leaves_no_role_with_an_emptied_one() {
    let (stage, leavers) = company(9, 100, CompanyKind::Teams);
    let old = fields(&stage.json("list teams"), "name");
    stage.run("plan --min-team 3 -o plan.json").exits(0);
    stage.apply().exits(0);
    let teams = stage.json("list teams");
    assert!(teams.rows().len() > old.len());
    for team in teams.rows() {
        let is_new = !old.iter().any(|name| team["name"] == name.as_str());
        assert!(!is_new || team["size"].as_u64() >= Some(3), "{team}");
        assert!(
            team["size"] != 0 || (team["role"].is_null() && team["grants"][0].is_null()),
            "{team}"
        );
    }
    assert!(
        open_findings(&stage)
            .iter()
            .any(|finding| finding.contains("direct-grant"))
    );
    assert!(
        oracle::access(&stage.world())
            .keys()
            .all(|(who, _)| !leavers.contains(who))
    );
    assert_eq!(
        stage.json("plan --min-team 3 -o again.json").rows().len(),
        0
    );
}

#[test]
fn a_company_of_1000_can_be_planned() {
    let (stage, _) = company(10, 1000, CompanyKind::Teams);
    stage
        .run("plan --min-team 3 -o plan.json")
        .exits(0)
        .says("nobody gains access");
}
