//! A job's requests follow its question and not the size of the account, and its answer is the one
//! that the whole account gives.

use serde_json::json;

use crate::harness::steps::Steps;
use crate::harness::{Look, Stage, fields};
use crate::story::AccountSize;

const TEAMS: usize = 20;

pub fn account_of(users: usize) -> Stage {
    let size = AccountSize {
        users,
        teams: TEAMS,
        destinations: 15,
        connections: 60,
    };
    Stage::new(&size.story(0))
}

/// The users whose own lists are among these paths.
fn users_asked_about(paths: &[String]) -> Vec<&str> {
    let below_users = paths
        .iter()
        .filter_map(|path| path.strip_prefix("/v1/users/"));
    let mut users: Vec<_> = below_users
        .filter_map(|rest| Some(rest.split_once('/')?.0))
        .collect();
    users.sort_unstable();
    users.dedup();
    users
}

#[test]
fn one_person_costs_three_requests_a_team_and_a_few_more() {
    let stage = account_of(3_000);
    for line in [
        "access u14@b.example",
        "offboard u14@b.example --keep-user --yes",
        "offboard u19@b.example --yes --allow-irreversible",
        "offboard u5@b.example --yes --allow-irreversible",
        "undo 1 --yes",
    ] {
        let paths = stage.requests_of(|| drop(stage.run(line).exits(0)));
        assert!(paths.len() <= 3 * TEAMS + 60, "{line}: {}", paths.len());
        assert_eq!(users_asked_about(&paths).len(), 1, "{line}");
    }
}

#[test]
fn the_search_for_another_manager_stops_at_the_first() {
    let stage = account_of(300);
    let make_manager = |user: usize| {
        let grant = json!({"id": "g_d0_prod", "role": "Manage Destination"});
        stage.edit_world(|world| {
            world
                .lists
                .insert(format!("users/u_u{user}/groups"), vec![grant]);
        });
    };
    let offboard = || stage.run("offboard u20@b.example -o plan.json").exits(0);
    make_manager(20);
    offboard();
    assert!(
        stage
            .read("plan.json")
            .contains("Name a new manager for d0_prod")
    );

    for user in 100..200 {
        make_manager(user);
    }
    let paths = stage.requests_of(|| drop(offboard()));
    assert!(!stage.read("plan.json").contains("Name a new manager"));
    assert_eq!(users_asked_about(&paths).len(), 5);
}

#[test]
fn a_narrow_answer_is_that_of_the_whole_account() {
    let stage = Stage::demo();
    for email in fields(&stage.json("list users").exits(0), "email") {
        let narrow = stage.json(&format!("access {email}")).json();
        let whole = stage.json(&format!("--offline access {email}")).json();
        assert_eq!(narrow["rows"], whole["rows"], "{email}");
        assert_eq!(narrow["user"], whole["user"], "{email}");
    }
}

#[test]
fn who_quick_asks_only_about_those_with_a_path_and_says_what_it_left_out() {
    let stage = account_of(200);
    let whole = stage.json("who d3_dev").exits(0);
    let paths = stage.requests_of(|| {
        let quick = stage.json("who d3_dev --quick").exits(0);
        assert_eq!(quick.rows(), whole.rows());
        assert_eq!(quick.json()["quick"], true);
        quick.says("left out direct roles on single connections");
    });
    let with_a_path = fields(&whole, "id");
    let asked_about = users_asked_about(&paths);
    assert!(!asked_about.is_empty());
    assert!(
        asked_about
            .iter()
            .all(|id| with_a_path.iter().any(|listed| listed == id))
    );
}

#[test]
fn a_narrow_read_is_not_cached_and_a_run_keeps_the_cache_whole() {
    let stage = account_of(100);
    stage.run("access u14@b.example").exits(0);
    stage.run("who d0_prod --quick").exits(0);
    stage
        .run("offboard u14@b.example --keep-user --yes")
        .exits(0);
    stage
        .run("--offline who d0_prod")
        .exits(3)
        .says("nothing is cached");

    stage.run("list users").exits(0);
    stage
        .run("offboard u19@b.example --keep-user --yes")
        .exits(0);
    for destination in ["d3_dev", "d4_prod"] {
        let cached = stage.json(&format!("--offline who {destination}")).exits(0);
        assert_eq!(
            cached.rows(),
            stage.json(&format!("who {destination}")).rows()
        );
    }
}

#[test]
fn the_review_reads_what_is_staged_and_the_console_keeps_the_whole_account() {
    let stage = account_of(200);
    let mut console = stage.console();
    let before = console.go_to("d0_prod").screen();
    console.offboard("u19@b.example").choose_removal_of_access();
    let paths = stage.requests_of(|| {
        console.review();
    });
    assert_eq!(users_asked_about(&paths), ["u_u19"]);
    assert!(paths.len() <= TEAMS + 24, "{paths:?}");

    console.confirm_and_apply().back();
    let headcount = |screen: &str| {
        screen
            .lines()
            .find(|line| line.contains(" people"))
            .map(str::to_owned)
    };
    assert!(headcount(&before).is_some());
    assert_eq!(
        headcount(&console.go_to("d0_prod").screen()),
        headcount(&before)
    );
}

#[test]
fn a_plan_on_a_narrow_read_is_the_plan_on_the_whole_account() {
    let stage = Stage::demo();
    // Only a review reads these.
    stage.edit_world(|world| {
        world.lists.remove("proxy");
    });
    let emails = fields(&stage.json("list users").exits(0), "email");
    let mut console = stage.console();
    for email in emails
        .iter()
        .filter(|email| !email.starts_with("dana") && !email.starts_with("break"))
    {
        console.offboard(email).choose_deletion().review();
        let [staged, reviewed] = console.staged_and_reviewed();
        assert!(staged.contains(email.as_str()));
        assert_eq!(staged, reviewed);
        console.back().press("U").answer("Everything");
    }

    console.begin_pass();
    for _ in 0..5 {
        console.accept_fixes().review();
        let [staged, reviewed] = console.staged_and_reviewed();
        assert_eq!(staged, reviewed);
        console.back().next_step();
    }
}

#[test]
fn a_large_plan_takes_at_most_six_requests_a_change() {
    let stage = account_of(600);
    stage.run("plan -o plan.json").exits(0);
    let review = stage.requests_of(|| drop(stage.run("apply plan.json").exits(2)));
    let paths = stage.requests_of(|| drop(stage.apply().exits(0)));
    let changes = stage.writes().len();
    let run = paths.len() - review.len();
    assert!(changes > 200);
    assert!(run <= 6 * changes, "{run} for {changes}");
}

#[test]
fn an_inventory_saves_requests_even_if_destinations_list_the_members_of_teams() {
    let stage = account_of(200).habits(|habits| habits.lists_team_members = true);
    // A third are in a team. With more, the destinations' lists rule out too few.
    stage.edit_world(|world| {
        for team in 0..TEAMS {
            let members = world
                .lists
                .get_mut(&format!("teams/t_t{team}/users"))
                .unwrap();
            let number = |id: &str| id["u_u".len()..].parse::<usize>().unwrap();
            members.retain(|member| number(member["user_id"].as_str().unwrap()) % 200 >= 135);
        }
    });
    let paths = stage.requests_of(|| drop(stage.run("list users").exits(0)));
    let one_by_one = 7 + 2 * 200 + 3 * TEAMS;
    assert!(paths.len() * 100 <= 85 * one_by_one, "{}", paths.len());
}
