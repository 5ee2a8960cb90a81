//! Seeded properties of plans on random accounts, judged by the sandbox's own state.

use itertools::Itertools;
use proptest::{collection::vec, option, prelude::*, sample::select, test_runner::RngSeed};

use crate::{harness::Stage, oracle};

pub fn seeded(cases: u32) -> ProptestConfig {
    ProptestConfig {
        cases,
        rng_seed: RngSeed::Fixed(5),
        failure_persistence: None,
        max_shrink_iters: 40,
        ..ProptestConfig::default()
    }
}

/// The fields of a user or a team.
fn holder() -> impl Strategy<Value = String> {
    let account = option::weighted(
        0.4,
        select(
            &[
                "Owner",
                "Account Administrator",
                "Account Analyst",
                "Read Only",
            ][..],
        ),
    );
    let role = option::of(select(
        &[
            "Manage Destination",
            "Destination Analyst",
            "Create Connection",
            "View Destination",
        ][..],
    ));
    (account, vec(role, 3)).prop_map(|(account, roles)| {
        let on = roles
            .iter()
            .enumerate()
            .filter_map(|(at, role)| Some(format!("d{at} = '{}'", (*role)?)))
            .join(", ");
        format!(
            "{}on = {{ {on} }}",
            account
                .map(|role| format!("role = '{role}', "))
                .unwrap_or_default()
        )
    })
}

fn story() -> impl Strategy<Value = String> {
    (vec(holder(), 5), vec((holder(), vec(any::<bool>(), 5)), 0..3)).prop_map(|(users, teams)| {
        let users = users.iter().enumerate().map(|(at, fields)| format!("p{at} = {{ login = {at}, {fields} }}")).join("\n");
        let team = |(at, (fields, members)): (usize, &(String, Vec<bool>))| {
            format!("t{at} = {{ members = [{}], {fields} }}", members.iter().positions(|is| *is).map(|at| format!("'p{at}'")).join(", "))
        };
        let places = (0..3).map(|at| format!("d{at} = {{ service = 'snowflake', connections = {{ crm = {{ by = 'p{at}' }} }} }}")).join("\n");
        format!(
            "id = 'r'\nname = 'R'\ndomain = 'r.example'\ncaller = 'me'\n[users]\nme = {{ role = 'Owner', login = 0 }}\nboss = {{ role = 'Owner', login = 0 }}\n{users}\n[teams]\n{}\n[destinations]\n{places}",
            teams.iter().enumerate().map(team).join("\n")
        )
    })
}

const POLICY: &str = "destinations.d0.environment = 'prod'\npeople = { 'p0@r.example'.job = 'analyst', 'p4@r.example'.job = 'analyst' }";

proptest! {
    #![proptest_config(seeded(12))]

    #[test]
    fn step_4_changes_nobodys_access_at_any_moment(story in story()) {
        let stage = Stage::new(&story);
        let before = oracle::access(&stage.world());
        stage.sandbox.state().watcher = Some(Box::new(move |world, _| assert_eq!(oracle::access(world), before)));
        prop_assert_eq!(&stage.json("plan --step 4 -o plan.json").exits(0).json()["access_diff"], &serde_json::json!([]));
        stage.apply().exits(0);
        stage.run("check").never_says("direct-grant");
    }

    #[test]
    fn the_diff_that_is_shown_is_what_happens_and_undo_takes_it_back(story in story()) {
        let stage = Stage::new(&story).policy(POLICY);
        let (start, mut expected) = (oracle::picture(&stage.world()), oracle::access(&stage.world()));
        let plan = stage.json("plan -o plan.json").exits(0).json();
        for shift in plan["access_diff"].as_array().unwrap().iter().filter(|shift| shift["place"]["destination"].is_string()) {
            let place = (shift["name"].as_str().unwrap().into(), shift["place_name"].as_str().unwrap().into());
            expected.insert(place, oracle::LEVELS.iter().position(|level| shift["after"] == *level).unwrap() as u8);
        }
        expected.retain(|_, power| *power > 0);
        stage.run("apply plan.json --yes").exits(0);
        prop_assert_eq!(oracle::access(&stage.world()), expected);
        prop_assert_eq!(stage.json("plan -o again.json").rows().len(), 0);
        stage.run("undo --yes").exits(0);
        prop_assert_eq!(oracle::picture(&stage.world()), start);
    }
}
