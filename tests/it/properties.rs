//! Seeded properties of plans on random accounts, judged by the sandbox's own state.

use itertools::Itertools;
use proptest::collection::vec;
use proptest::option;
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;
use serde_json::json;

use crate::harness::Stage;
use crate::oracle;

pub fn seeded(cases: u32) -> ProptestConfig {
    ProptestConfig {
        cases,
        rng_seed: RngSeed::Fixed(5),
        failure_persistence: None,
        max_shrink_iters: 40,
        ..ProptestConfig::default()
    }
}

const PEOPLE: usize = 5;
const DESTINATIONS: usize = 3;
const ACCOUNT_ROLES: &[&str] = &[
    "Owner",
    "Account Administrator",
    "Account Analyst",
    "Read Only",
];
const DESTINATION_ROLES: &[&str] = &[
    "Manage Destination",
    "Destination Analyst",
    "Create Connection",
    "View Destination",
];

const STORY_START: &str = "
id = 'r'
name = 'R'
domain = 'r.example'
caller = 'me'
users.me = { role = 'Owner', login = 0 }
users.boss = { role = 'Owner', login = 0 }
";

pub const POLICY: &str = "
destinations.d0.environment = 'prod'
people.'p0@r.example'.job = 'analyst'
people.'p4@r.example'.job = 'analyst'
";

/// The fields of a user or a team.
fn holder() -> impl Strategy<Value = String> {
    let on_account = option::weighted(0.4, select(ACCOUNT_ROLES));
    let on_destinations = vec(option::of(select(DESTINATION_ROLES)), DESTINATIONS);
    (on_account, on_destinations).prop_map(|(on_account, on_destinations)| {
        let numbered = on_destinations.into_iter().enumerate();
        let grants = numbered
            .filter_map(|(number, role)| Some(format!("d{number} = '{}'", role?)))
            .join(", ");
        match on_account {
            Some(role) => format!("role = '{role}', on = {{ {grants} }}"),
            None => format!("on = {{ {grants} }}"),
        }
    })
}

fn team() -> impl Strategy<Value = String> {
    (holder(), vec(any::<bool>(), PEOPLE)).prop_map(|(fields, is_member)| {
        let numbers = is_member.into_iter().positions(|is_member| is_member);
        let members = numbers.map(|number| format!("'p{number}'")).join(", ");
        format!("members = [{members}], {fields}")
    })
}

/// Two administrators, the people p0 to p4, up to two teams, and the destinations d0 to d2.
pub fn story() -> impl Strategy<Value = String> {
    (vec(holder(), PEOPLE), vec(team(), 0..3)).prop_map(|(users, teams)| {
        let mut story = STORY_START.to_owned();
        for (number, fields) in users.iter().enumerate() {
            story += &format!("users.p{number} = {{ login = {number}, {fields} }}\n");
        }
        for (number, fields) in teams.iter().enumerate() {
            story += &format!("teams.t{number} = {{ {fields} }}\n");
        }
        for number in 0..DESTINATIONS {
            story += &format!("destinations.d{number}.service = 'snowflake'\n");
            story += &format!("destinations.d{number}.connections.crm.by = 'p{number}'\n");
        }
        story
    })
}

proptest! {
    #![proptest_config(seeded(12))]

    #[test]
    fn step_4_changes_nobodys_access_at_any_moment(story in story()) {
        move_roles_into_teams(&story);
    }

    #[test]
    fn one_accounts_export_gives_another_the_same_access(from in story(), to in story()) {
        follow_the_export(&from, &to);
    }

    #[test]
    fn the_diff_that_is_shown_is_what_happens_and_undo_takes_it_back(story in story()) {
        apply_the_pass_and_undo_it(&story);
    }
}

fn follow_the_export(from: &str, to: &str) {
    let model = Stage::new(from);
    model.run("export -o access.toml").exits(0);
    let stage = Stage::new(to);
    stage.write("access.toml", model.read("access.toml"));
    let plan = "plan --access access.toml --allow-many -o plan.json";
    stage.run(plan).exits(0);
    stage.apply().exits(0);
    assert_eq!(
        oracle::access(&stage.world()),
        oracle::access(&model.world())
    );
    assert_eq!(stage.json(plan).rows().len(), 0);
}

fn move_roles_into_teams(story: &str) {
    let stage = Stage::new(story);
    let before = oracle::access(&stage.world());
    let recording = stage.record_writes();

    let plan = stage.json("plan --step 4 -o plan.json").exits(0).json();
    assert_eq!(plan["access_diff"], json!([]));
    stage.apply().exits(0);

    let moments = recording.take();
    assert_eq!(moments.len(), stage.writes().len());
    for moment in moments {
        assert_eq!(oracle::access(&moment.world), before);
    }
    stage.run("check").never_says("direct-grant");
}

fn apply_the_pass_and_undo_it(story: &str) {
    let stage = Stage::new(story).policy(POLICY);
    let start = oracle::picture(&stage.world());
    let mut expected = oracle::access(&stage.world());

    let plan = stage.json("plan -o plan.json").exits(0).json();
    expected.extend(oracle::promised(&plan["access_diff"]));
    expected.retain(|_, power| *power > 0);
    stage.run("apply plan.json --yes").exits(0);
    assert_eq!(oracle::access(&stage.world()), expected);
    assert_eq!(stage.json("plan -o again.json").rows().len(), 0);

    stage.run("undo --yes").exits(0);
    assert_eq!(oracle::picture(&stage.world()), start);
}
