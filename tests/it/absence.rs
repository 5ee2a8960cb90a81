//! Nothing is taken to be gone because a list left it out, or because of a 404 for something else.

use jiff::{SignedDuration, Timestamp};
use serde_json::{Value, json};

use crate::harness::{SMALL, Stage, fields};

/// Deletes a user just after each of the first `times` readings of the first page of users.
fn delete_between_pages(stage: &Stage, times: usize) {
    let mut deletions = 0;
    stage.sandbox.state().read_watcher = Some(Box::new(move |world, request| {
        let is_first_page = request.path == "/v1/users" && !request.query.contains_key("cursor");
        if is_first_page && deletions < times {
            world.delete("users", &format!("u_a{deletions}"));
            deletions += 1;
        }
    }));
}

/// Its users come in pages of two, and the first few hold nothing.
fn paged(extras: usize) -> Stage {
    let users: String = (0..extras)
        .map(|number| format!("a{number} = {{ login = 1 }}\n"))
        .collect();
    let stage = Stage::new(&SMALL.replace("[users]\n", &format!("[users]\n{users}")));
    stage.edit_world(|world| {
        let users = world.lists.get_mut("users").unwrap();
        users.sort_by_key(|user| user["id"].to_string());
    });
    stage.habits(|habits| habits.page_size = 2)
}

fn people_who_reach(stage: &Stage, destination: &str) -> Vec<String> {
    let mut rows = fields(
        &stage.json(&format!("who {destination}")).exits(0),
        "kind name level",
    );
    rows.retain(|row| row.starts_with("user"));
    rows
}

#[test]
fn a_user_deleted_between_two_pages_hides_nobody() {
    // Each number of extras puts someone else at the top of the second page.
    for extras in 1..=4 {
        let expected = people_who_reach(&paged(extras), "prod");
        let stage = paged(extras);
        delete_between_pages(&stage, 1);
        assert_eq!(people_who_reach(&stage, "prod"), expected, "{extras}");
        assert_eq!(stage.json("list users").rows().len(), 4 + extras);
    }
}

#[test]
fn a_list_that_never_holds_still_is_not_called_complete() {
    let stage = paged(9);
    delete_between_pages(&stage, 9);
    let out = stage.json("who prod").exits(3).says("keeps changing");
    assert_eq!(out.json()["complete"], false);
}

#[test]
fn someone_whom_only_a_destination_lists_is_asked_for_by_id() {
    let stage =
        paged(4).habits(|habits| habits.unlisted_users = vec!["u_boss".into(), "u_ann".into()]);
    assert_eq!(
        people_who_reach(&stage, "prod"),
        people_who_reach(&paged(4), "prod")
    );
}

#[test]
fn a_leaver_whom_the_list_leaves_out_is_not_verified() {
    let stage = Stage::small()
        .habits(|habits| habits.scim = true)
        .policy("scim = true");
    stage.run("offboard ann@s.example --yes").exits(3);

    let stage = stage.habits(|habits| habits.unlisted_users = vec!["u_ann".into()]);
    stage
        .run("tasks")
        .exits(3)
        .says("ann@s.example still has access");
    assert!(!stage.all_files().contains("Removal verified"));

    stage.edit_world(|world| world.delete("users", "u_ann"));
    stage.run("tasks").exits(0);
    assert!(stage.all_files().contains("Removal verified"));
}

#[test]
fn a_404_for_a_connection_does_not_erase_the_team() {
    let stage = Stage::small()
        .refusing("teams/t_readers/connections", 404)
        .habits(|habits| habits.refusal_code = Some("NotFound_Connection".into()));
    let out = stage.json("who prod").exits(3);
    assert_eq!(out.row("name", "bob@s.example")["level"], "view");
    assert_eq!(out.json()["complete"], false);
}

#[test]
fn the_estimate_of_a_run_counts_pages() {
    let offboard = "offboard boss@s.example --successor bob@s.example --yes --allow-irreversible";
    let requests = |stage: &Stage| stage.sandbox.state().seen.len();
    let planning = paged(15);
    planning
        .run("offboard boss@s.example --successor bob@s.example -o plan.json")
        .exits(0);
    let whole = paged(15);
    whole.run(offboard).exits(0);

    // One request short of what the run takes, once the tenth for pipelines is set aside.
    let spare = requests(&whole) as u64 - 1;
    assert!(spare > requests(&planning) as u64);
    let short = paged(15).habits(|habits| {
        habits.quota = 10_000;
        habits.quota_used = 9_000 - spare;
    });
    short.run(offboard).exits(3).says("can be spared");
    assert_eq!(short.writes(), [""; 0]);
}

#[test]
fn a_creation_that_was_accepted_and_never_shows_is_sent_again_only_after_ten_minutes() {
    let create = "key create ci --preset audit --yes";
    let stage = Stage::small();
    stage.sandbox.state().watcher = Some(Box::new(|world, _| {
        world.lists.get_mut("system-keys").unwrap().pop();
    }));
    stage.run(create).exits(3).says("in doubt");
    stage.sandbox.state().watcher = None;
    stage.run(create).exits(3);
    assert_eq!(stage.writes().len(), 1);

    let journal = format!("accounts/{}/journal.jsonl", stage.world().id);
    let long_ago = Timestamp::now() - SignedDuration::from_mins(11);
    let mut aged = String::new();
    for line in stage.read(&journal).lines() {
        let mut record: Value = serde_json::from_str(line).unwrap();
        record["at"] = json!(long_ago);
        aged += &format!("{record}\n");
    }
    stage.write(&journal, aged);
    std::fs::remove_dir_all(stage.path("fivekeep-records")).unwrap();
    stage.run(create).exits(0);
    assert_eq!(stage.writes().len(), 2);
}
