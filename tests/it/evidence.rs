//! Snapshots, drift, notifications, the report and the Terraform baseline.

use std::process::Command;

use serde_json::{Value, json};

use crate::harness::{Out, Stage, fields, fixture};
use crate::mock::{Mock, reply};

const HOSTILE: &str = "<script>x</script> | ${var.x} %{if} \"q\" \\ [a](b) <!channel>\n\u{1b}[2J";

/// Sets one field of one item in the sandbox, as if someone had used the dashboard.
fn set(stage: &Stage, list: &str, id: &str, field: &str, value: &str) {
    stage.sandbox.state().world.find_mut(list, id).unwrap()[field] = json!(value);
}

fn add_connection_to_dev(stage: &Stage, name: &str, creator: &str) {
    let connection = json!({
        "id": name,
        "group_id": "g_dev",
        "service": "jira",
        "schema": name,
        "connected_by": creator,
    });
    stage.sandbox.state().world.push("connections", connection);
}

fn edit_key_rules(stage: &Stage, key: &str, edit: impl FnOnce(&mut Vec<Value>)) {
    let world = &mut stage.sandbox.state().world;
    let rules = &mut world.find_mut("system-keys", key).unwrap()["permissions"];
    edit(rules.as_array_mut().unwrap());
}

/// One change of every kind that the drift checks look for.
fn loosen(stage: &Stage) {
    set(stage, "users", "u_ann", "role", "Account Administrator");
    edit_key_rules(stage, "k_audit", |rules| {
        rules[1]["access_level"] = json!("MANAGE");
    });
    add_connection_to_dev(stage, "by_hand", "u_bob");
    add_connection_to_dev(stage, "by_code", "k_airflow");
    let world = &mut stage.sandbox.state().world;
    world.push(
        "teams/t_old/groups",
        json!({"id": "g_dev", "role": "Edit Destination"}),
    );
    world.push(
        "teams/t_old/users",
        json!({"user_id": "u_bob", "role": "Team Member"}),
    );
    world.push(
        "users/u_gone/groups",
        json!({"id": "g_dev", "role": "View Destination"}),
    );
    world.schemas.get_mut("c_prod_crm").unwrap()["schema_change_handling"] = json!("ALLOW_ALL");
}

#[test]
fn an_unchanged_account_gives_the_same_bytes_whoever_logs_in() {
    let stage = Stage::small();
    stage.run("snapshot a").exits(0);
    let time = "2026-01-01T00:00:00Z";
    set(&stage, "users", "u_bob", "logged_in_at", time);
    set(&stage, "system-keys", "k_spare", "last_used_at", time);
    set(&stage, "connections", "c_prod_crm", "succeeded_at", time);
    for list in stage.sandbox.state().world.lists.values_mut() {
        list.reverse();
    }
    stage.run("snapshot b").exits(0);
    for file in ["account.json", "access.txt"] {
        assert_eq!(
            stage.read(&format!("a/{file}")),
            stage.read(&format!("b/{file}"))
        );
    }
    assert_ne!(stage.read("a/logins.json"), stage.read("b/logins.json"));
    assert_eq!(stage.run("diff a").exits(0).stderr, "");
    let without_key = stage.without_key().run("diff a b");
    assert_eq!(without_key.exits(0).says("No differences").stderr, "");
}

#[test]
fn a_poorer_read_never_replaces_a_snapshot() {
    let stage = Stage::small();
    stage.run("snapshot a").exits(0);
    let whole = stage.read("a/account.json");
    let stage = stage.refusing("teams/t_readers/users", 403);
    stage.run("snapshot a").exits(3);
    assert!(!stage.json("diff a").exits(3).stdout.contains("lost"));
    stage.run("terraform -o tf").exits(3);
    assert_eq!(stage.read("a/account.json"), whole);
    assert!(!stage.path("tf").exists());
    stage.run("diff nowhere").exits(2).says("nowhere");
}

#[test]
fn a_diff_speaks_of_access_and_drift_names_each_loosening() {
    let stage = Stage::small().policy("terraform = ['airflow']");
    stage.run("snapshot a --schemas").exits(0);
    let drift = "check --baseline a --schemas \
        --only drift-connection,drift-direct-grant,drift-admin,drift-key,drift-schema";
    assert!(stage.json(drift).exits(0).rows().is_empty());
    loosen(&stage);
    stage
        .run("diff a")
        .exits(1)
        .says("gained edit on dev through team old");
    let mut findings = fields(&stage.json(drift).exits(1), "check subject");
    findings.sort();
    assert_eq!(
        findings,
        [
            "drift-admin ann@s.example",
            "drift-connection dev/by_hand",
            "drift-direct-grant gone@s.example",
            "drift-key audit",
            "drift-schema prod/crm"
        ]
    );
    stage.sandbox.state().seen.clear();
    let without_schemas = stage.json("check --baseline a").exits(1).json();
    let not_run = without_schemas["not_run"].as_array().unwrap();
    assert!(not_run.contains(&json!("drift-schema")));
    let requests = &stage.sandbox.state().seen;
    assert!(!requests.iter().any(|seen| seen.path.ends_with("schemas")));
}

#[test]
fn a_read_only_key_checks_drift_and_says_that_keys_were_not_checked() {
    let stage = Stage::small();
    stage.run("snapshot a").exits(0);
    let stage = stage.using_key("audit");
    let out = stage
        .json("--read-only check --baseline a --only drift-admin,drift-key")
        .exits(0);
    assert_eq!(fields(&out, "check status"), ["drift-key unknown"]);
    assert_eq!(out.json()["complete"], true);
}

#[test]
fn a_finding_is_posted_once_and_again_only_if_the_post_failed() {
    let mut statuses = [500; 4].into_iter();
    let hook = Mock::new(move |_| reply(statuses.next().unwrap_or(200), json!("ok")));
    let url = format!("{}/services/S3CRET", hook.url);
    let stage = Stage::small().with_env("FIVEKEEP_WEBHOOK_URL", &url);
    set(&stage, "teams", "t_old", "name", HOSTILE);
    let check = || {
        stage
            .run("check --only empty-team --notify")
            .never_says("S3CRET")
    };
    check().exits(3).says("500");
    check().exits(1).says("Posted 1 new finding");
    check().exits(1).says("Posted 0");
    let posts = hook.seen();
    assert_eq!(posts.len(), 5);
    let text = posts[4].body["text"].as_str().unwrap();
    assert!(text.contains("&lt;!channel&gt;"), "{text}");
    assert!(!text.contains('<'), "{text}");
    assert!(!stage.all_files().contains("S3CRET"));
}

#[test]
fn the_report_holds_the_period_and_what_could_not_be_read_and_its_evidence_sums_up() {
    let stage = Stage::small().refusing("webhooks", 403);
    stage.run("snapshot before").exits(0);
    stage
        .run(&format!("warehouse --exports {}", fixture("platform")))
        .exits(0);
    stage
        .run("offboard gone@s.example --keep-user --yes --ticket HR-9")
        .exits(0);
    stage
        .run("report -o r.html --since 2026-01-01 --baseline before --evidence proof")
        .exits(0);
    let page = stage.read("r.html");
    for text in [
        "HR-9",
        "gone@s.example",
        "airflow",
        "class=\"chart\"",
        "$248.68",
        "webhooks",
        "dormant-user",
    ] {
        assert!(page.contains(text), "{text}");
    }
    assert!(
        !page.contains("src=") && !page.contains("<link"),
        "it is self-contained"
    );
    let sums = stage.read("proof/SHA256SUMS");
    for name in [
        "snapshot/account.json",
        "baseline/account.json",
        "journal",
        "records/",
        "r.html",
    ] {
        assert!(sums.contains(name), "no {name} in {sums}");
    }
    stage
        .run("report -o old.md --since 2020-01-01 --until 2020-12-31")
        .exits(0);
    assert!(!stage.read("old.md").contains("HR-9"));
    stage.run("report -o r.pdf").exits(2);
}

/// The demo account, in which it and a team, a destination and a key have a hostile name.
fn hostile() -> Stage {
    let stage = Stage::demo();
    set(&stage, "teams", "t_agency", "name", HOSTILE);
    set(&stage, "groups", "g_finance_dev", "name", HOSTILE);
    set(&stage, "system-keys", "k_terraform", "name", HOSTILE);
    stage.sandbox.state().world.name = HOSTILE.into();
    stage
}

#[test]
fn names_stay_text_in_every_file() {
    let stage = hostile();
    for command in [
        "report -o r.html",
        "report -o r.md",
        "terraform -o tf",
        "snapshot s",
    ] {
        stage.run(command).exits(0);
    }
    for file in ["r.html", "r.md", "tf/fivekeep_baseline.tf", "s/access.txt"] {
        assert!(!stage.read(file).contains('\u{1b}'), "{file}");
    }

    let html = stage.read("r.html");
    assert!(html.contains("&lt;script&gt;"));
    assert!(!html.contains("<script"));

    let markdown = stage.read("r.md");
    for markup in ["<script>", "[a](b)", "> | $"] {
        assert!(!markdown.contains(markup), "{markup}");
    }

    let hcl = stage.read("tf/fivekeep_baseline.tf");
    assert!(hcl.contains(r#"$${var.x} %%{if} \"q\" \\"#), "{hcl}");
    assert!(!hcl.contains(" ${var"), "{hcl}");
}

#[test]
fn terraform_has_only_what_it_can_import_and_protects_groups() {
    let stage = Stage::small();
    stage
        .run("terraform -o tf")
        .exits(0)
        .says("not been planned");
    let baseline = stage.read("tf/fivekeep_baseline.tf");
    assert_eq!(
        baseline.matches("\nresource ").count(),
        baseline.matches("\nimport {").count()
    );
    assert!(!baseline.contains("_membership") && baseline.contains("access.toml"));
    assert_eq!(baseline.matches("prevent_destroy = true").count(), 2);
}

#[test]
#[ignore = "needs tofu and actionlint on the PATH"]
fn tools_accept_the_generated_files() {
    let stage = hostile();
    stage.run("terraform -o tf").exits(0);
    for document in ["scheduled-check", "scheduled-expiry", "access-workflow"] {
        stage.run(&format!("write {document}")).exits(0);
    }
    let run_tool = |program: &str, arguments: &[&str]| {
        let mut command = Command::new(program);
        command.args(arguments).current_dir(stage.path(""));
        Out::from(command.output().unwrap())
    };
    run_tool("tofu", &["fmt", "-check", "-diff", "tf"]).exits(0);
    for job in ["check", "expiry", "access"] {
        // GitHub has had a concurrency group's `queue` since May 2026, and actionlint 1.7.12 is
        // older.
        let workflow = format!("fivetran-{job}.yml");
        run_tool(
            "actionlint",
            &["-ignore", "unexpected key \"queue\"", &workflow],
        )
        .exits(0);
    }
}

#[test]
fn teams_that_were_there_are_not_taken_for_a_plan_without_teams() {
    let stage = Stage::small();
    stage.run("snapshot a").exits(0);
    let stage = stage.refusing("teams", 403);
    stage
        .run("offboard bob@s.example --keep-user --yes")
        .exits(3)
        .never_says("has no access");
    std::fs::remove_dir_all(stage.path("cache")).unwrap();
    for command in ["snapshot a", "diff a", "check --baseline a"] {
        stage
            .run(command)
            .exits(3)
            .says("refused to list the teams");
    }
}

#[test]
fn drift_is_not_invented_or_silently_left_unchecked() {
    let stage = Stage::small().policy("terraform = ['airflow']");
    stage.run("snapshot a --schemas").exits(0);
    let barred = json!({
        "resource_type": "CONNECTOR",
        "access_level": "NONE",
        "resource_filter": {"group_ids": ["g_prod"]},
    });
    edit_key_rules(&stage, "k_spare", |rules| rules.push(barred));
    stage.run("check --baseline a --only drift-key").exits(0);
    stage
        .run("check --baseline a --only drift-schema")
        .exits(2)
        .says("--schemas");
    stage
        .run("diff a")
        .says("schema change policies were not compared");
    add_connection_to_dev(&stage, "by_code", "k_airflow");
    add_connection_to_dev(&stage, "by_whom", "k_newer");
    let out = stage
        .using_key("audit")
        .json("check --baseline a --only drift-connection")
        .exits(0);
    assert_eq!(fields(&out, "subject status"), ["dev/by_whom unknown"]);
}
