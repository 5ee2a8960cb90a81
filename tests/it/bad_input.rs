//! Mistakes get one clear message and the contract's exit code, and hostile names stay text.

use fivekeep::testing::{Mishap, SECRET};

use crate::harness::{Look, Out, Stage};

#[test]
fn a_wrong_key_is_bad_input() {
    let stage = Stage::small().with_env("FIVETRAN_API_SECRET", "wrong_secret");
    stage
        .run("who prod")
        .exits(2)
        .says("does not accept this API key")
        .never_says("wrong_secret");
    Stage::small()
        .without_key()
        .run("who prod")
        .exits(2)
        .says("fivekeep login")
        .says("--demo");
}

#[test]
fn an_unknown_or_ambiguous_name_lists_the_near_matches() {
    let stage = Stage::demo();
    stage
        .run("who finance")
        .exits(2)
        .says("finance_dev")
        .says("finance_prod");
    stage
        .run("who finanse_prod")
        .exits(2)
        .says("Did you mean finance_prod");
    stage
        .run("offboard lee --yes")
        .exits(2)
        .says("Did you mean lee@agency.example");
}

#[test]
fn a_broken_policy_names_its_line() {
    Stage::small()
        .policy("version = 1\n\nscim = maybe\n")
        .run("check")
        .exits(2)
        .says("fivekeep.toml: line 3");
    Stage::small()
        .policy("account = \"other\"")
        .run("--policy fivekeep.toml check")
        .exits(2)
        .says("policy of account other");
    Stage::small()
        .run("--policy nowhere.toml check")
        .exits(2)
        .says("no policy file at nowhere.toml");
}

#[test]
fn an_api_out_of_reach_is_unfinished() {
    let stage = Stage::small()
        .habits(|habits| habits.latency_ms = 60_000)
        .with_env("FIVEKEEP_TIMEOUT", "0.1");
    stage
        .run("who prod")
        .exits(3)
        .says("out of reach")
        .says("--offline");
    let stage = Stage::small();
    stage.strike_read(0, Mishap::RateLimit(3_000));
    stage
        .run("who prod")
        .exits(3)
        .says("quota is used up until");
}

#[test]
fn files_from_a_newer_release_are_refused_untouched() {
    let files = [
        ("fivekeep.toml", "version = 9\n", "check"),
        ("profiles.toml", "version = 9\n", "check"),
        ("plan.json", "{\"version\": 9}", "apply plan.json"),
        (
            "accounts/small/journal.jsonl",
            "{\"version\": 9}\n",
            "offboard gone@s.example --keep-user --yes",
        ),
    ];
    for (name, text, command) in files {
        let stage = Stage::small();
        stage.write(name, text);
        stage.run(command).exits(2).says("format version 9");
        assert_eq!(stage.read(name), text);
        assert_eq!(stage.writes(), [""; 0]);
    }
}

#[test]
fn a_plan_never_overwrites_another_kind_of_file() {
    let stage = Stage::small().policy("version = 1\n");
    stage
        .run("plan -o fivekeep.toml")
        .exits(2)
        .says("Only a plan is ever overwritten");
    assert_eq!(stage.read("fivekeep.toml"), "version = 1\n");
}

#[test]
fn names_cannot_steer_a_terminal_or_a_spreadsheet() {
    let stage = Stage::small();
    let hostile = "=cmd|\u{1b}]0;x\u{7}\u{9b}2J@s.example";
    {
        let world = &mut stage.sandbox.state().world;
        world.find_mut("users", "u_ann").unwrap()["email"] = hostile.into();
    }
    for command in [
        "who prod",
        "--format json who prod",
        "--format csv list users",
        "check",
        "plan -o plan.json",
        "access nobody",
    ] {
        stage
            .run(command)
            .never_says("\u{1b}")
            .never_says("\u{9b}")
            .never_says("\u{7}");
    }
    stage.run("--format csv list users").says("\n'=cmd|");
    stage
        .console()
        .press("2")
        .shows("=cmd|\u{fffd}]0;x")
        .lacks("\u{1b}");
}

#[test]
fn no_secret_reaches_a_file() {
    let stage = Stage::demo();
    stage
        .run("key rotate monitoring --yes --allow-irreversible")
        .exits(0)
        .says("newsecret_");
    stage
        .run("offboard lee@agency.example -o plan.json")
        .exits(0);
    stage.apply().exits(0);
    let files = stage.all_files();
    assert!(files.contains("hooks.agency.example"));
    for secret in [SECRET, "newsecret_", "secret_of_", "T0K3N"] {
        assert!(!files.contains(secret), "{secret}");
    }
}

#[test]
fn a_closed_pipe_ends_quietly() {
    let stage = Stage::demo();
    let mut child = stage.spawn("--format json list users");
    drop(child.stdout.take());
    let output = child.wait_with_output().unwrap();
    Out::from(output).exits(0).never_says("error");
}
