//! The command line's grammar. Each command's own arguments are in its file.

use std::path::PathBuf;
use std::str::FromStr;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::{Args, Parser, Subcommand};

use super::output::Format;
use super::{
    access_file, access_review, activity, apply, check, cost, directory, doctor, expire, grant,
    history, init, key, lake, list, login, manual, offboard, onboard, pause, plan, report, roster,
    snapshot, sso, status, team, warehouse, who,
};
use crate::table::values::DayOrder;

const EXITS: &str = "With no command, fivekeep opens the console. Try it with: fivekeep --demo

Exit codes: 0 done; 1 findings or differences; 2 wrong use or bad input; 3 could not finish, or \
the answer is incomplete.";

/// An unofficial terminal console for Fivetran account administrators
#[derive(Parser)]
#[command(name = "fivekeep", version, after_help = EXITS, max_term_width = 100)]
pub struct Cli {
    #[command(flatten)]
    pub globals: Globals,
    #[command(subcommand)]
    pub command: Option<Command>,
}

#[derive(Args, Clone)]
#[command(next_help_heading = "Global options")]
pub struct Globals {
    /// Use the built-in, fictional account. Changes to it are kept until --demo-reset
    #[arg(long, global = true)]
    pub demo: bool,
    /// Put the demo account back as it began, then go on as with --demo
    #[arg(long, global = true)]
    pub demo_reset: bool,
    /// The profile to use [default: the first one that logged in]
    #[arg(long, global = true, value_name = "NAME")]
    pub profile: Option<String>,
    /// The policy file [default: the nearest fivekeep.toml, else the one last used for the account]
    #[arg(long, global = true, value_name = "FILE")]
    pub policy: Option<PathBuf>,
    /// Make every write to Fivetran impossible
    #[arg(long, global = true)]
    pub read_only: bool,
    /// Answer from the cache, with no request
    #[arg(long, global = true)]
    pub offline: bool,
    /// How to print results
    #[arg(long, global = true, value_enum, default_value_t)]
    pub format: Format,
    /// Leave the mouse to the terminal, for selecting text
    #[arg(long, global = true)]
    pub no_mouse: bool,
}

#[derive(Subcommand)]
pub enum Command {
    /// Verify an API key and store it in the keyring
    Login(login::Args),
    /// Remove a profile's key and its cache
    Logout,
    /// Make a folder the account's, to keep its policy and records in git
    Init(init::Args),
    /// Show which credentials are in use, what they can read, and the quota left
    Doctor(doctor::Args),
    /// Show what needs attention, and what is due
    Status(status::Args),
    /// Show everyone and every key that reaches a destination
    Who(who::WhoArgs),
    /// Show everything that a person, team or key reaches
    Access(who::AccessArgs),
    /// List users, teams, destinations, connections, roles or keys
    List(list::Args),
    /// Run every check and report the findings
    Check(check::Args),
    /// Give a check's reason and fix, or list the checks
    Explain(check::ExplainArgs),
    /// Save a plan: the hardening pass's defaults, or what an access file asks for
    Plan(plan::Args),
    /// Write who holds what as a short file, to keep in git
    Export(access_file::ExportArgs),
    /// Save a scheduled job, a workflow, or a document of the hardening pass
    Write(plan::WriteArgs),
    /// Invite someone, with the access of a colleague, some teams or a job
    Onboard(onboard::Args),
    /// Give someone new access in place of their old
    Move(onboard::MoveArgs),
    /// Give a person or a team a role, for good or for a time
    Grant(grant::Args),
    /// Take away someone's own role in a place, and name the paths that remain
    Revoke(grant::RevokeArgs),
    /// End the temporary grants that are due
    Expire(expire::Args),
    /// Create or delete a team, or add and remove its members
    #[command(subcommand)]
    Team(team::Command),
    /// Pause a connection
    Pause(pause::Args),
    /// Resume a paused connection
    Resume(pause::Args),
    /// Delete a webhook
    #[command(subcommand)]
    Webhook(pause::WebhookCommand),
    /// Remove people, and leave a record of it
    Offboard(offboard::Args),
    /// Create, narrow, quarantine, replace, rotate or delete a system key
    #[command(subcommand)]
    Key(key::Command),
    /// Review and apply a plan. Run again, it resumes
    Apply(apply::Args),
    /// Take back a run, with the same review and guards
    Undo(apply::UndoArgs),
    /// List the runs in the journal, or the writes of one
    History(history::Args),
    /// List the open manual tasks, or close one
    Tasks(history::TaskArgs),
    /// Compare the account with an HR sheet, an export or the directory
    Roster(roster::Args),
    /// Set up reading people and groups from Okta, Entra ID or Google Workspace
    Directory(directory::Args),
    /// Have the owners review who has access
    #[command(subcommand)]
    Review(access_review::Command),
    /// Show the checklist for single sign-on and SCIM, or attest a stage of it
    Sso(sso::Args),
    /// Show MAR and dollars by destination, connection or table
    Cost(cost::Args),
    /// Show who changed what, and when
    Activity(activity::Args),
    /// Set up where cost and activity come from
    Warehouse(warehouse::Args),
    /// Save the whole access picture as text made for git
    Snapshot(snapshot::Args),
    /// Compare two snapshots, or one with the account
    Diff(snapshot::DiffArgs),
    /// Write a report for an auditor
    Report(report::Args),
    /// Write the groups and teams for Terraform
    Terraform(report::TerraformArgs),
    /// List the data lakes, or try a pair of credentials against one
    #[command(subcommand)]
    Lake(lake::Command),
    /// Print shell completions
    Completions(manual::CompletionArgs),
    /// Print the man page
    Man(manual::ManArgs),
}

#[derive(Args)]
pub struct Dates {
    /// How to read a date such as 03/04/2026, where the file does not settle it
    #[arg(long, value_name = "ORDER", value_parser = one_of::<DayOrder>())]
    pub dates: Option<DayOrder>,
}

/// Parses one of the domain's enums, so that the domain need not know clap.
pub fn one_of<T>() -> impl TypedValueParser<Value = T>
where
    T: strum::VariantNames + FromStr<Err = strum::ParseError> + Clone + Send + Sync + 'static,
{
    PossibleValuesParser::new(T::VARIANTS).try_map(|name| name.parse())
}
