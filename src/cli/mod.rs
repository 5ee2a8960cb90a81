//! The commands. A file for each; `args` is the grammar, and `output` the three formats.

mod access_file;
mod access_review;
mod activity;
mod apply;
mod args;
mod check;
mod confirm;
mod connect;
mod cost;
mod directory;
mod doctor;
mod execute;
mod expire;
mod grant;
mod help;
mod history;
mod init;
mod key;
mod lake;
mod list;
mod login;
mod manual;
mod offboard;
mod onboard;
mod output;
mod pause;
mod plan;
mod preview;
mod report;
mod roster;
mod snapshot;
mod sso;
mod status;
mod team;
mod terminal;
mod warehouse;
mod who;

use std::process::ExitCode;

use args::{Cli, Command};
use clap::{CommandFactory, FromArgMatches};
use connect::Context;

use crate::error::{Exit, Result};
use crate::log::without_commands;

/// Runs the command line and gives the exit code of the contract.
pub fn run() -> std::io::Result<ExitCode> {
    let matches = grammar().get_matches();
    let parsed = Cli::from_arg_matches(&matches);
    let Cli { globals, command } = parsed.unwrap_or_else(|error| error.exit());
    let runtime = tokio::runtime::Builder::new_multi_thread()
        .worker_threads(2)
        .enable_all()
        .build()?;
    let outcome = runtime.block_on(async {
        let mut context = Context::new(globals)?;
        let name = matches.subcommand_name().unwrap_or("console");
        tracing::info!("fivekeep {} {name}", env!("CARGO_PKG_VERSION"));
        let outcome = dispatch(&mut context, command).await;
        if let Some(line) = context.to_commit(&context.session.written.take()) {
            terminal::note(line);
        }
        outcome
    });
    runtime.shutdown_background();
    let exit = outcome.unwrap_or_else(|error| {
        tracing::error!("{}", without_commands(&error.message));
        terminal::note(format!("error: {}", error.message));
        for line in &error.details {
            terminal::note(format!("  {line}"));
        }
        if let Some(hint) = &error.hint {
            terminal::note(hint);
        }
        error.exit
    });
    Ok(ExitCode::from(exit as u8))
}

async fn dispatch(context: &mut Context, command: Option<Command>) -> Result<Exit> {
    let Some(command) = command else {
        return context.console().await;
    };
    match command {
        Command::Login(args) => login::login(context, args).await,
        Command::Init(args) => init::run(context, args).await,
        Command::Logout => login::logout(context),
        Command::Doctor(args) => doctor::run(context, args).await,
        Command::Status(args) => status::run(context, args).await,
        Command::Who(args) => who::who(context, args).await,
        Command::Access(args) => who::access(context, args).await,
        Command::List(args) => list::run(context, args).await,
        Command::Check(args) => check::run(context, args).await,
        Command::Plan(args) => plan::run(context, args).await,
        Command::Export(args) => access_file::export(context, args).await,
        Command::Write(args) => plan::write(context, args).await,
        Command::Onboard(args) => onboard::run(context, args).await,
        Command::Move(args) => onboard::relocate(context, args).await,
        Command::Grant(args) => grant::run(context, args).await,
        Command::Revoke(args) => grant::revoke(context, args).await,
        Command::Expire(args) => expire::run(context, args).await,
        Command::Team(command) => team::run(context, command).await,
        Command::Pause(args) => pause::pause(context, args).await,
        Command::Resume(args) => pause::resume(context, args).await,
        Command::Webhook(command) => pause::webhook(context, command).await,
        Command::Offboard(args) => offboard::run(context, args).await,
        Command::Key(command) => key::run(context, command).await,
        Command::Apply(args) => apply::run(context, args).await,
        Command::Undo(args) => apply::undo(context, args).await,
        Command::History(args) => history::runs(context, args).await,
        Command::Tasks(args) => history::tasks(context, args).await,
        Command::Explain(args) => check::explain(context, args),
        Command::Roster(args) => roster::run(context, args).await,
        Command::Sso(args) => sso::run(context, args).await,
        Command::Directory(args) => directory::run(context, args).await,
        Command::Review(command) => access_review::run(context, command).await,
        Command::Cost(args) => cost::run(context, args).await,
        Command::Activity(args) => activity::run(context, args).await,
        Command::Warehouse(args) => warehouse::run(context, args).await,
        Command::Snapshot(args) => snapshot::take(context, args).await,
        Command::Diff(args) => snapshot::diff(context, args).await,
        Command::Report(args) => report::report(context, args).await,
        Command::Terraform(args) => report::terraform(context, args).await,
        Command::Lake(command) => lake::run(context, command).await,
        Command::Completions(args) => manual::completions(args),
        Command::Man(args) => manual::man(args),
    }
}

pub fn grammar() -> clap::Command {
    help::grouped_by_job(Cli::command())
}
