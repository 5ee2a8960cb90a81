//! `roster`, and the flags with which any command reads one.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use itertools::Itertools;
use serde_json::{Value, json};

use super::args::Dates;
use super::connect::Context;
use super::output::Answer;
use crate::app::{Loaded, Session};
use crate::error::{Error, Exit, Result};
use crate::roster::{Comparison, Layout, Roster, Standing};
use crate::text;

const COLUMNS: [&str; 3] = ["email", "status", "note"];

#[derive(clap::Args)]
pub struct Args {
    /// An HR sheet, or an export from Okta, Entra or Google: CSV, TSV or XLSX [default: the
    /// profile's directory]
    file: Option<PathBuf>,
    /// Copy the file's jobs and end dates into the policy
    #[arg(long)]
    fill_policy: bool,
    #[command(flatten)]
    reading: Reading,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Reading the roster")]
pub struct Reading {
    /// The header of the column of addresses
    #[arg(long, value_name = "HEADER")]
    email_column: Option<String>,
    /// The header of the column that says who has left
    #[arg(long, value_name = "HEADER")]
    status_column: Option<String>,
    /// The header of the column of last days
    #[arg(long, value_name = "HEADER")]
    end_date_column: Option<String>,
    /// The header of the column of jobs
    #[arg(long, value_name = "HEADER")]
    job_column: Option<String>,
    /// The header of the column of groups
    #[arg(long, value_name = "HEADER")]
    group_column: Option<String>,
    /// A status that means "has left", beyond the usual ones. May be repeated
    #[arg(long, value_name = "STATUS")]
    left: Vec<String>,
    /// A status that means "still here", beyond the usual ones. May be repeated
    #[arg(long, value_name = "STATUS")]
    here: Vec<String>,
    /// The file has no status, and lists only people who are still here
    #[arg(long)]
    all_here: bool,
    /// The file lists the members of this one group: compare it with the team of that name
    #[arg(long, value_name = "NAME")]
    group: Option<String>,
    #[command(flatten)]
    dates: Dates,
}

impl Reading {
    fn read(self, session: &Session, file: &Path) -> Result<Arc<Roster>> {
        let layout = Layout {
            email: self.email_column,
            status: self.status_column,
            end_date: self.end_date_column,
            job: self.job_column,
            group: self.group_column,
            left: self.left,
            here: self.here,
            all_here: self.all_here,
            only_group: self.group,
        };
        session
            .read_roster(file, &layout, self.dates.dates)
            .map(Arc::new)
    }

    pub fn read_if_given(
        self,
        session: &Session,
        file: Option<&Path>,
    ) -> Result<Option<Arc<Roster>>> {
        file.map(|file| self.read(session, file)).transpose()
    }
}

pub async fn run(context: &mut Context, args: Args) -> Result<Exit> {
    let file = args
        .reading
        .read_if_given(&context.session, args.file.as_deref())?;
    let loaded = context.load().await?;
    let roster = match file {
        Some(roster) => roster,
        None => Arc::new(context.session.read_directory(&loaded.account).await?),
    };
    let today = text::day(loaded.facts().now);
    let comparison = roster.compare(&loaded.account, &loaded.policy, today);

    let mut footer = vec![comparison.summary()];
    for group in &comparison.groups {
        if let Some(difference) = group.difference() {
            footer.push(format!("{}: {difference}", group.name));
        }
    }
    if !roster.is_directory && !comparison.unknown_causes().is_empty() {
        footer.push(
            "If a status means gone, give it with --left; if not, with --here. \
             --status-column names a column, and --all-here says that there is none."
                .into(),
        );
    }
    if args.fill_policy {
        footer.extend(fill_policy(&context.session, &loaded, &comparison)?);
    }
    let leavers = comparison
        .users(Standing::Left)
        .map(|(user, _)| shell_words::quote(&user.email))
        .join(" ");
    if !leavers.is_empty() {
        footer.push(format!("Next: {} offboard {leavers}", context.program()));
    }

    let rows = people_rows(&comparison);
    // A directory has the whole company, and most of it has nothing to do with Fivetran.
    let for_people = rows
        .iter()
        .filter(|row| !roster.is_directory || row["status"] != json!(Standing::NotInFivetran));
    let exit = Answer::new(&COLUMNS, rows.clone())
        .summarised(&COLUMNS, for_people.cloned())
        .warn(comparison.unknown_causes())
        .about(&loaded.account)
        .warn(roster.warnings.clone())
        .warn(comparison.doubt.clone())
        .with("groups", group_rows(&comparison))
        .footer(footer)
        .print(context.format)?;
    if needs_attention(&comparison) {
        return Ok(exit.max(Exit::Findings));
    }
    Ok(exit)
}

/// Someone who is in the roster and not in Fivetran is no finding.
fn needs_attention(comparison: &Comparison) -> bool {
    let mut groups = comparison.groups.iter();
    let mut people = comparison.people.iter().filter(|person| !person.exempt);
    comparison.doubt.is_some()
        || groups.any(|group| group.difference().is_some())
        || people.any(|person| {
            matches!(
                person.standing,
                Standing::Left | Standing::Unknown | Standing::NotInRoster
            )
        })
}

/// Copies jobs and end dates into the policy, and gives the lines that say so.
fn fill_policy(session: &Session, loaded: &Loaded, comparison: &Comparison) -> Result<Vec<String>> {
    let (edits, unknown_jobs) = comparison.for_policy(&loaded.policy);
    if let Some(doubt) = comparison.doubt.as_ref().filter(|_| edits.is_empty()) {
        return Err(Error::input(doubt).hint("The policy was left as it is."));
    }
    if !edits.is_empty() {
        session.decide(&loaded.account.id, &edits)?;
    }
    let settings = text::count(edits.len(), "setting");
    let path = loaded.folder.policy.display();
    let mut lines = vec![format!("Wrote {settings} to {path}.")];
    if !unknown_jobs.is_empty() {
        let jobs = text::list(unknown_jobs);
        lines.push(format!(
            "Left out, as the baseline has no such job: {jobs}."
        ));
    }
    Ok(lines)
}

fn people_rows(comparison: &Comparison) -> Vec<Value> {
    let rows = comparison.people.iter().map(|person| {
        json!({
            "email": person.email,
            "status": person.standing,
            "note": person.note,
            "exempt": person.exempt,
            "job": person.entry.and_then(|entry| entry.job.as_ref()),
            "end_date": person.entry.and_then(|entry| entry.end_date),
        })
    });
    rows.collect()
}

fn group_rows(comparison: &Comparison) -> Vec<Value> {
    let rows = comparison.groups.iter().map(|group| {
        json!({
            "name": group.name,
            "has_team": group.team.is_some(),
            "has_group": group.has_group,
            "only_in_group": group.only_in_group,
            "only_in_team": group.only_in_team,
        })
    });
    rows.collect()
}
