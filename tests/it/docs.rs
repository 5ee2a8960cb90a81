//! Keeps the manual true.

use std::{
    fmt::Write,
    path::{Path, PathBuf},
};

use fivekeep::testing::{Headless, grammar};

use crate::harness::Stage;

fn project(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

fn read(path: &str) -> String {
    std::fs::read_to_string(project(path)).unwrap()
}

fn is_current(page: &str, text: &str) {
    if std::env::var_os("UPDATE_DOCS").is_some() {
        std::fs::write(project(page), text).unwrap();
    }
    assert!(
        read(page) == text,
        "{page} is out of date: run UPDATE_DOCS=1 cargo test docs::"
    );
}

fn describe(command: &clap::Command, name: &str, page: &mut String) {
    write!(page, "\n### {name}\n\n{}.\n", command.get_about().unwrap()).unwrap();
    let is_root = !name.contains(' ');
    let arguments: Vec<_> = command
        .get_arguments()
        .filter(|arg| arg.is_global_set() == is_root && arg.get_id() != "help")
        .collect();
    if !arguments.is_empty() {
        page.push_str("\n| Argument | Meaning |\n|---|---|\n");
    }
    for argument in arguments {
        let values = argument
            .get_possible_values()
            .iter()
            .map(|value| format!("`{}`", value.get_name()))
            .collect::<Vec<_>>()
            .join(", ");
        let shown = argument.get_action().takes_values()
            && !argument.is_hide_possible_values_set()
            && !values.is_empty();
        let default = argument
            .get_default_values()
            .first()
            .filter(|_| argument.get_action().takes_values());
        let parts = [
            argument.get_help().map(ToString::to_string),
            shown.then(|| format!("One of {values}")),
            default.map(|value| format!("Default: `{}`", value.display())),
        ];
        let short = argument
            .get_short()
            .map(|short| format!("`-{short}`, "))
            .unwrap_or_default();
        writeln!(
            page,
            "| {short}`{argument}` | {} |",
            parts.into_iter().flatten().collect::<Vec<_>>().join(". ")
        )
        .unwrap();
    }
    for inner in command
        .get_subcommands()
        .filter(|inner| inner.get_name() != "help")
    {
        describe(inner, &format!("{name} {}", inner.get_name()), page);
    }
}

#[test]
fn the_reference_has_every_command_and_key() {
    let mut page = format!(
        "# Reference\n\nA test makes this page from the program.\n\n## Keys\n{}\n## Commands\n",
        Headless::key_reference()
    );
    let mut grammar = grammar();
    grammar.build();
    describe(&grammar, "fivekeep", &mut page);
    is_current("docs/reference.md", &page);
}

#[test]
fn the_page_of_checks_says_what_explain_says() {
    let stage = Stage::small().without_key();
    let mut page =
        "# Checks\n\nA test makes this page from `fivekeep explain`. The limits are set in the [policy](policy.md).\n"
            .to_owned();
    for row in stage.json("explain").exits(0).rows() {
        write!(
            page,
            "\n## {}",
            stage
                .run(&format!("explain {}", row["check"]))
                .exits(0)
                .stdout
        )
        .unwrap();
    }
    is_current("docs/checks.md", &page);
}

#[test]
fn the_example_policy_is_valid() {
    let page = read("docs/policy.md");
    let stage = Stage::demo().policy(page.split("```").nth(1).unwrap().trim_start_matches("toml"));
    assert_eq!(
        stage.json("list keys").exits(0).row("name", "airflow_prod")["system"],
        "Airflow"
    );
}

#[test]
fn completions_and_the_man_page_know_the_commands() {
    let stage = Stage::small().without_key();
    for command in [
        "completions bash",
        "completions zsh",
        "completions fish",
        "man",
    ] {
        stage.run(command).exits(0).says("offboard");
    }
    stage.run("man -o pages").exits(0);
    assert!(
        stage
            .read("pages/fivekeep-offboard.1")
            .contains("keep\\-user")
    );
}
