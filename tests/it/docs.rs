//! Keeps the manual true.

use std::fmt::Write;
use std::path::{Path, PathBuf};

use clap::{Arg, Command};
use fivekeep::testing::{Headless, grammar};
use itertools::Itertools;

use crate::harness::Stage;

fn project(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

fn read(path: &str) -> String {
    std::fs::read_to_string(project(path)).unwrap()
}

fn assert_current(page: &str, text: &str) {
    if std::env::var_os("UPDATE_DOCS").is_some() {
        std::fs::write(project(page), text).unwrap();
    }
    assert!(
        read(page) == text,
        "{page} is out of date: run UPDATE_DOCS=1 cargo test docs::"
    );
}

fn argument_row(argument: &Arg) -> String {
    let mut meaning = Vec::new();
    let help = argument.get_help();
    meaning.push(
        help.unwrap_or_else(|| panic!("{argument} is not described"))
            .to_string(),
    );
    if argument.is_required_set() && !argument.is_positional() {
        meaning.push("Required".into());
    }
    if argument.get_action().takes_values() {
        let values = argument.get_possible_values();
        if !values.is_empty() && !argument.is_hide_possible_values_set() {
            let mut names = values.iter().map(|value| format!("`{}`", value.get_name()));
            meaning.push(format!("One of {}", names.join(", ")));
        }
        if let Some(default) = argument.get_default_values().first() {
            meaning.push(format!("Default: `{}`", default.display()));
        }
    }
    let spelling = match argument.get_short() {
        Some(short) => format!("`-{short}`, `{argument}`"),
        None => format!("`{argument}`"),
    };
    format!("| {spelling} | {} |\n", meaning.join(". "))
}

/// Adds a section for the command, and one for each command below it.
fn describe(command: &Command, name: &str, shared: &[String], page: &mut String) {
    write!(page, "\n### {name}\n\n{}.\n", command.get_about().unwrap()).unwrap();
    // Global arguments are listed once, at the root.
    let is_root = !name.contains(' ');
    let arguments = command
        .get_arguments()
        .filter(|arg| arg.is_global_set() == is_root && arg.get_id() != "help");
    let (common, own): (Vec<_>, Vec<_>) =
        arguments.partition(|arg| shared.contains(&argument_row(arg)));
    if !common.is_empty() {
        let flags = common
            .iter()
            .map(|arg| format!("`--{}`", arg.get_long().unwrap()))
            .join(", ");
        write!(
            page,
            "\nIt takes these [shared flags](#shared-flags): {flags}.\n"
        )
        .unwrap();
    }
    let rows: String = own.into_iter().map(argument_row).collect();
    if !rows.is_empty() {
        page.push_str("\n| Argument | Meaning |\n|---|---|\n");
        page.push_str(&rows);
    }
    for inner in command.get_subcommands() {
        if inner.get_name() != "help" {
            describe(inner, &format!("{name} {}", inner.get_name()), shared, page);
        }
    }
}

fn flag_rows(command: &Command) -> Vec<String> {
    let is_own_flag =
        |arg: &&Arg| arg.get_long().is_some_and(|long| long != "help") && !arg.is_global_set();
    let own = command
        .get_arguments()
        .filter(is_own_flag)
        .map(argument_row);
    own.chain(command.get_subcommands().flat_map(flag_rows))
        .collect()
}

#[test]
fn the_reference_has_every_command_and_key() {
    let mut page = format!(
        "# Reference\n\nA test makes this page from the program.\n\n## Keys\n{}",
        Headless::key_reference()
    );
    let mut grammar = grammar();
    grammar.build();
    let rows = flag_rows(&grammar);
    let counts = rows.iter().counts();
    let shared = rows
        .iter()
        .unique()
        .filter(|row| counts[row] > 3)
        .cloned()
        .collect_vec();
    page += "\n## Shared flags\n\n| Flag | Meaning |\n|---|---|\n";
    page += &shared.concat();
    page += "\n## Commands\n";
    describe(&grammar, "fivekeep", &shared, &mut page);
    assert_current("docs/reference.md", &page);
}

#[test]
fn the_page_of_checks_says_what_explain_says() {
    let stage = Stage::small().without_key();
    let mut page = String::from(
        "# Checks\n\nA test makes this page from `fivekeep explain`. \
         The limits are set in the [policy](policy.md).\n",
    );
    for row in stage.json("explain").exits(0).rows() {
        let explanation = stage.run(&format!("explain {}", row["check"])).exits(0);
        write!(page, "\n## {}", explanation.stdout).unwrap();
    }
    assert_current("docs/checks.md", &page);
}

#[test]
fn the_example_policy_is_valid() {
    let page = read("docs/policy.md");
    let first_block = page.split("```").nth(1).unwrap();
    let stage = Stage::demo().policy(first_block.trim_start_matches("toml"));
    let key = stage.json("list keys").exits(0).row("name", "airflow_prod");
    assert_eq!(key["system"], "Airflow");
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
    let page = stage.read("pages/fivekeep-offboard.1");
    assert!(page.contains("keep\\-user"));
}
