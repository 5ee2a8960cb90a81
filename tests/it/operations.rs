//! A run does what was asked for and confirmed, and nothing else.

use fivekeep::testing::{Mishap, World};
use itertools::Itertools;
use serde_json::json;

use crate::harness::steps::*;
use crate::harness::{Look, Out, SMALL, Stage, When, fields};
use crate::oracle;

const CONSENT: &str = "--yes --allow-irreversible";

/// The small account, with more users in its table of them.
fn small_with_users(users: &str) -> Stage {
    Stage::new(&SMALL.replace("[users]\n", &format!("[users]\n{users}\n")))
}

fn power(stage: &Stage, user: &str, destination: &str) -> u8 {
    let place = (format!("{user}@s.example"), destination.to_owned());
    oracle::access(&stage.world()).remove(&place).unwrap_or(0)
}

fn exists(stage: &Stage, user: &str) -> bool {
    stage.world().find("users", user).is_some()
}

fn key_named(stage: &Stage, name: &str) -> serde_json::Value {
    let world = stage.world();
    let keys = world.list("system-keys").iter();
    let mut named = keys
        .filter(|key| key["name"] == name)
        .cloned()
        .collect_vec();
    assert_eq!(named.len(), 1, "keys named {name}");
    named.remove(0)
}

#[test]
fn a_corrected_offboarding_does_not_resume_the_wrong_one() {
    // An administrator's removal is written alone, so the kill finds nothing else on its way.
    let users = (2..=9).map(|number| format!("p{number} = {{ login = 1 }}"));
    let users = users.chain(["p1 = { login = 1, role = 'Owner' }".into()]);
    let stage = small_with_users(&users.collect_vec().join("\n"));
    let first_seven = (1..=7)
        .map(|number| format!("p{number}@s.example"))
        .join(" ");
    let offboard = |eighth: &str| format!("offboard {first_seven} {eighth}@s.example {CONSENT}");

    stage.kill_command_at(&offboard("p9"), 0, When::BeforeEffect);
    let out = stage.run(&offboard("p8")).exits(0);

    out.says("Run 1 (")
        .says("is unfinished")
        .never_says("This continues");
    assert!(exists(&stage, "u_p9"));
    assert!(!exists(&stage, "u_p8"));
}

#[test]
fn the_same_people_in_another_order_and_spelling_resume() {
    let stage = Stage::small();
    let first = format!("offboard gone@s.example bob@s.example {CONSENT}");
    stage.kill_command_at(&first, 0, When::AfterEffect);
    stage
        .run(&format!("offboard BOB@s.example u_gone {CONSENT}"))
        .exits(0)
        .says("This continues run 1");
    assert_eq!(stage.writes().len(), 2);
}

#[cfg(unix)]
#[test]
fn a_key_is_created_with_the_arguments_of_the_command_that_is_running() {
    let stage = Stage::small();
    stage.strike_write(0, Mishap::Drop, When::BeforeEffect);
    stage
        .run("key create ci --preset terraform --yes")
        .exits(3)
        .says("in doubt");

    stage
        .run("key create ci --preset audit --to-command 'tee secret.txt' --yes")
        .exits(0)
        .says("is unfinished")
        .never_says("shown this once");

    assert!(!key_named(&stage, "ci").to_string().contains("MANAGE"));
    assert!(!stage.read("secret.txt").is_empty());
}

#[test]
fn a_key_is_narrowed_with_the_arguments_of_the_command_that_is_running() {
    let stage = Stage::small();
    let narrow = |to: &str| format!("key narrow spare --preset orchestrator --destination {to} -y");
    stage.kill_command_at(&narrow("prod"), 0, When::BeforeEffect);

    stage.run(&narrow("dev")).exits(0).says("is unfinished");

    let rules = key_named(&stage, "spare")["permissions"].to_string();
    assert!(
        rules.contains("g_dev") && !rules.contains("g_prod"),
        "{rules}"
    );
}

/// Applies `plan.json`, whose first write is sent before `meanwhile` happens.
fn apply_and_after_first_write(
    stage: &Stage,
    meanwhile: impl FnOnce(&mut World) + Send + 'static,
) -> Out {
    let mut meanwhile = Some(meanwhile);
    stage.sandbox.state().watcher = Some(Box::new(move |world, _| {
        if let Some(edit) = meanwhile.take() {
            edit(world);
        }
    }));
    stage.apply()
}

#[test]
fn what_the_review_showed_as_already_so_is_never_written() {
    let stage = Stage::small();
    stage
        .run("offboard bob@s.example --keep-user -o plan.json")
        .exits(0);
    stage.add_to_plan(json!([
        {"kind": "delete-key", "key": "k_spare", "name": "spare"},
        {
            "kind": "role",
            "holder": {"user": "u_ann"},
            "scope": "destination:g_prod",
            "from": "Edit Destination",
        },
    ]));
    let key = key_named(&stage, "spare");
    stage.edit_world(|world| {
        world.remove("system-keys", "k_spare");
        world.remove("users/u_ann/groups", "g_prod");
    });

    apply_and_after_first_write(&stage, |world| {
        world.push("system-keys", key);
        let grant = json!({"id": "g_prod", "role": "Edit Destination"});
        world.push("users/u_ann/groups", grant);
    })
    .says("[already so]");

    assert_eq!(stage.writes(), ["DELETE /v1/teams/t_readers/users/u_bob"]);
    assert_eq!(power(&stage, "ann", "prod"), 3);
}

/// Run 1 takes the administrator role from Cy.
fn after_a_demotion() -> Stage {
    let stage =
        small_with_users("cy = { role = 'Owner', login = 1, on = { dev = 'View Destination' } }");
    let mut console = stage.console();
    console.go_to("cy@").press("x").accept_default().review();
    console.confirm_and_apply().shows("(1 change) done");
    assert!(!stage.world().is_admin("u_cy"));
    stage
}

#[test]
fn a_saved_undo_gives_nothing_to_someone_who_was_offboarded_since() {
    let stage = after_a_demotion();
    stage.run("undo 1 -o plan.json").exits(0);
    stage
        .run("offboard cy@s.example --keep-user --yes")
        .exits(0);

    stage.apply().exits(3).says("offboarded");

    assert!(!stage.world().is_admin("u_cy"));
}

#[test]
fn an_undo_that_was_cut_off_gives_nothing_to_someone_who_was_offboarded_since() {
    let stage = after_a_demotion();
    stage.kill_command_at("undo 1 --yes", 0, When::BeforeEffect);
    stage
        .run("offboard cy@s.example --keep-user --yes")
        .exits(0);

    stage.run("undo 1 --yes").exits(3).says("offboarded");

    assert!(!stage.world().is_admin("u_cy"));
}

#[test]
fn a_gain_that_the_saved_diff_lacks_holds_its_operation_back() {
    // Gil manages prod anyway, so giving the team its role back shows no gain for him.
    let stage = Stage::small();
    let mut console = stage.console();
    console.go_to("readers").press("x"); // Revoke its one role.
    console
        .review()
        .confirm_and_apply()
        .shows("(1 change) done");
    stage.run("undo 1 -o plan.json").exits(0);
    stage.edit_world(|world| world.remove("users/u_gone/groups", "g_prod"));

    stage
        .apply()
        .exits(3)
        .says("access diff does not show (gone@s.example on prod: none → view)");

    assert_eq!(power(&stage, "gone", "prod"), 0);
    assert_eq!(stage.writes().len(), 1);
}

fn under_scim(policy: &str) -> Stage {
    small_with_users("cy = { role = 'Owner', login = 1 }")
        .habits(|habits| habits.scim = true)
        .policy(&format!("scim = true\n{policy}"))
}

#[test]
fn the_identity_provider_is_not_asked_to_demote_the_break_glass_user() {
    let stage = under_scim("break_glass = ['cy@s.example']");
    let mut console = stage.console();
    console.go_to("cy@").press("x").accept_default().review();
    console.shows("break-glass");
    console.ask_to_apply().shows("nothing is confirmed");
    assert!(!stage.all_files().contains("\"begun\""));
    assert_eq!(stage.json("tasks").rows().len(), 0);
}

#[test]
fn the_access_diff_covers_what_is_asked_of_the_identity_provider() {
    let stage = under_scim("");
    let mut console = stage.console();
    console.go_to("cy@").press("x").accept_default().review();
    console
        .lacks("Nobody's access changes")
        .shows("manage → none on dev, prod")
        .shows("once the identity provider acts");
    console
        .confirm_reversible()
        .ask_to_apply()
        .shows("Nobody's access changes.")
        .shows("Once the identity provider acts: nobody gains access, 1 person loses some");
}

#[test]
fn a_break_glass_entry_must_be_one_address() {
    for entry in ["boss@s.example, me@s.example", "Bo Boss <boss@s.example>"] {
        let stage = Stage::small().policy(&format!("break_glass = ['{entry}']"));
        stage
            .run(&format!("offboard gone@s.example {CONSENT}"))
            .exits(2)
            .says(entry);
        assert_eq!(stage.writes(), [""; 0]);
    }
}

#[test]
fn the_review_warns_of_a_break_glass_address_that_is_nobodys() {
    let stage = Stage::small().policy("break_glass = ['bos@s.example']");
    let warning = "bos@s.example matches no user";
    stage
        .run("offboard bob@s.example --keep-user --yes")
        .says(warning);
    let mut console = stage.console();
    console.create_team("dev-edit").review().shows(warning);
}

#[test]
fn what_is_staged_while_the_review_loads_outlasts_the_run() {
    let stage = Stage::small();
    let mut console = stage.console();
    console.create_team("first");
    console.key("p"); // The review does not arrive until the console is left to idle.
    console.key("n").write("second").key("enter").key("enter");

    console.idle().shows("still staged: 1 operation");
    console.confirm_and_apply().shows("(1 change) done");

    console.back().shows("1 staged");
    stage.console().review().shows("Create team second");
}

#[test]
fn a_policy_edit_during_a_reload_stands() {
    let stage = Stage::small();
    let mut console = stage.console();
    console.go_to("spare");
    stage.strike_read(0, Mishap::RateLimit(1));
    console
        .key("r")
        .until(|screen| screen.contains("asks for a pause"));

    console.key("e").write("Old Loader");
    // Through the form's three fields, while the read is still waiting.
    console.key("enter").key("enter").key("enter");
    assert!(stage.read("fivekeep.toml").contains("Old Loader"));

    console.idle().shows("Old Loader");
}

#[test]
fn offboarding_all_managers_together_raises_the_task_once() {
    let stage = small_with_users("cy = { login = 1, on = { prod = 'Manage Destination' } }");
    stage
        .run(&format!("offboard gone@s.example cy@s.example {CONSENT}"))
        .exits(0);
    let mut tasks = fields(&stage.json("tasks"), "what");
    tasks.retain(|task| task == "Name a new manager for prod");
    assert_eq!(tasks.len(), 1);
}

const KEY_NOTES: &str = "[keys.airflow]\nsystem = 'Airflow'\n";

#[test]
fn replacing_a_key_at_the_command_line_copies_its_notes() {
    let stage = Stage::small().policy(KEY_NOTES);
    stage.run("key replace airflow -o plan.json").exits(0);
    assert_eq!(stage.read("fivekeep.toml"), KEY_NOTES);
    stage.apply().exits(0);
    let successor = stage.json("list keys").row("name", "airflow_v2");
    assert_eq!(successor["system"], "Airflow");
}

#[test]
fn replacing_a_key_in_the_console_copies_its_notes_once_it_is_applied() {
    let stage = Stage::small().policy(KEY_NOTES);
    let mut console = stage.console();
    console.go_to("airflow").press("m").answer("Replace");
    while console.screen().contains("esc cancel") {
        console.accept_default();
    }
    console.review().shows("airflow_v2");
    assert_eq!(stage.read("fivekeep.toml"), KEY_NOTES);

    console.confirm_and_apply();
    let successor = stage.json("list keys").row("name", "airflow_v2");
    assert_eq!(successor["system"], "Airflow");
}

#[test]
fn a_policy_file_that_cannot_be_edited_leaves_a_task() {
    let stage = Stage::small().policy(KEY_NOTES);
    stage.run("key replace airflow -o plan.json").exits(0);
    let policy = stage.path("fivekeep.toml");
    apply_and_after_first_write(&stage, |_| std::fs::write(policy, "not toml").unwrap())
        .exits(0)
        .says("Edit the policy file");
    assert_eq!(stage.read("fivekeep.toml"), "not toml");
}

#[test]
fn requests_that_are_still_open_count_against_the_minimum() {
    let stage = under_scim("");
    stage.run("offboard cy@s.example --yes").exits(3);
    stage
        .run("offboard boss@s.example --yes")
        .exits(2)
        .says("1 working administrator once the identity provider has done");
    // To ask for the same again takes nobody further away.
    stage.run("offboard cy@s.example --yes").exits(3);
}

#[test]
fn a_resumed_run_withdraws_a_request_that_the_guards_now_refuse() {
    let stage = under_scim("");
    stage
        .run("offboard cy@s.example gone@s.example -o plan.json")
        .exits(0);
    stage.kill_at(0, When::BeforeEffect);
    let stage = stage.policy("scim = true\nbreak_glass = ['cy@s.example']");

    stage.apply().exits(3).says("break-glass");

    let tasks = fields(&stage.json("tasks"), "what");
    assert!(tasks.contains(&"Delete user gone@s.example".into()));
    assert!(!tasks.concat().contains("cy@s.example"), "{tasks:?}");
}

#[test]
fn an_undo_of_half_a_run_leaves_the_rest_to_be_undone() {
    let stage = Stage::small();
    let start = oracle::picture(&stage.world());
    let offboard = "offboard ann@s.example --keep-user --yes";
    stage.kill_command_at(offboard, 1, When::BeforeEffect);
    stage.run("undo 1 -o plan.json").exits(0);
    stage.run(offboard).exits(0);
    stage.apply().exits(0);

    stage.run("undo 1 --yes").exits(0);

    assert_eq!(oracle::picture(&stage.world()), start);
}

#[test]
fn an_offboarding_that_is_put_back_in_force_counts_from_then() {
    let stage = Stage::small();
    stage
        .run("offboard bob@s.example --keep-user --yes")
        .exits(0);
    stage.run("undo 1 --yes").exits(0);
    stage
        .run("offboard boss@s.example --successor bob@s.example -o plan.json")
        .exits(0);
    stage.run("undo 2 --yes").exits(0);

    stage.apply().exits(3).says("was offboarded");
    assert!(!stage.world().is_admin("u_bob"));

    stage.run("undo 3 --yes").exits(0);
    assert_eq!(power(&stage, "bob", "prod"), 1);
}

#[test]
fn a_run_that_a_later_one_has_overtaken_is_not_resumed() {
    let stage = Stage::small();
    let quarantine = "key quarantine spare --yes";
    stage.kill_command_at(quarantine, 0, When::AfterEffect);
    stage
        .run("key narrow spare --preset terraform --yes")
        .exits(0);

    stage.run(quarantine).exits(0).says("is unfinished");

    stage.run("who prod").never_says("spare");
}

#[test]
fn an_offboarding_takes_a_role_whose_own_revocation_was_skipped() {
    let stage = Stage::small();
    let mut console = stage.console();
    console
        .go_to("ann@")
        .press("x")
        .shows("Staged: Revoke Edit Destination");
    console.press("o").choose_removal_of_access().review();

    console.press("j").skip_change().press("y").apply();

    console.shows("ann@s.example has no access");
    assert_eq!(power(&stage, "ann", "prod"), 0);
}

#[test]
fn two_edits_of_one_role_keep_their_own_words_and_make_one_write() {
    let stage = Stage::small();
    let mut console = stage.console();
    console
        .go_to("ann@")
        .press("c")
        .answer("Manage Dest")
        .answer("Directly");
    console
        .press("c")
        .answer("View Dest")
        .answer("Directly")
        .review();
    console
        .shows("from Edit Destination to Manage Dest")
        .shows("from Manage Destination to View Dest");
    console.confirm_and_apply().shows("(1 change) done");
    assert_eq!(power(&stage, "ann", "prod"), 1);
}
