//! `roster`, and the flags with which any command reads one.

use std::{
    path::{Path, PathBuf},
    sync::Arc,
};

use itertools::Itertools;
use serde_json::json;

use super::{args::Dates, connect::Context, output::Answer};
use crate::{
    error::{Error, Exit, Result},
    roster::{Layout, Roster, Standing},
    sources::read_roster,
    text,
};

#[derive(clap::Args)]
pub struct Args {
    /// An HR sheet, or an export from Okta, Entra or Google: CSV, TSV or XLSX
    file: PathBuf,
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
    /// The file lists the members of this one group: compare it with the team of that name
    #[arg(long, value_name = "NAME")]
    group: Option<String>,
    #[command(flatten)]
    dates: Dates,
}

impl Reading {
    pub fn read(self, file: &Path) -> Result<Arc<Roster>> {
        let layout = Layout {
            email: self.email_column,
            status: self.status_column,
            end_date: self.end_date_column,
            job: self.job_column,
            group: self.group_column,
            left: self.left,
            only_group: self.group,
        };
        read_roster(file, &layout, self.dates.dates).map(Arc::new)
    }
}

pub async fn run(context: &mut Context, args: Args) -> Result<Exit> {
    let roster = args.reading.read(&args.file)?;
    let loaded = context.load().await?;
    let found = roster.compare(
        &loaded.account,
        &loaded.policy,
        text::day(loaded.facts().now),
    );
    let mut footer = vec![found.summary()];
    footer.extend(
        found
            .groups
            .iter()
            .filter_map(|group| Some(format!("{}: {}", group.name, group.difference()?))),
    );
    let differs = footer.len() > 1
        || found.doubt.is_some()
        || found
            .people
            .iter()
            .any(|person| person.standing < Standing::NotInFivetran && !person.exempt);
    if args.fill_policy {
        if let Some(doubt) = &found.doubt {
            return Err(Error::input(doubt).hint("The policy was left as it is."));
        }
        let (edits, strange) = found.for_policy(&loaded.policy);
        if !edits.is_empty() {
            context.session.decide(&loaded.account.id, &edits)?;
        }
        footer.push(format!(
            "Wrote {} to {}.",
            text::count(edits.len(), "setting"),
            context.session.policy_file.path.display()
        ));
        footer.extend((!strange.is_empty()).then(|| {
            format!(
                "Left out, as the baseline has no such job: {}.",
                text::list(strange)
            )
        }));
    }
    let leavers = found
        .users(Standing::Left)
        .map(|(user, _)| shell_words::quote(&user.email))
        .join(" ");
    footer.extend(
        (!leavers.is_empty() && found.doubt.is_none())
            .then(|| format!("Next: {} offboard {leavers}", context.program())),
    );
    let rows = found.people.iter().map(|person| {
        json!({
            "email": person.email, "status": person.standing, "note": person.note, "exempt": person.exempt,
            "job": person.entry.and_then(|entry| entry.job.as_ref()), "end_date": person.entry.and_then(|entry| entry.end_date),
        })
    });
    let groups = found.groups.iter().map(|group| {
        json!({"name": group.name, "has_team": group.team.is_some(), "has_group": group.has_group, "only_in_group": group.only_in_group, "only_in_team": group.only_in_team})
    });
    let exit = Answer::new(&["email", "status", "note"], rows)
        .about(&loaded.account)
        .warn(roster.warnings.iter().chain(&found.doubt).cloned())
        .with("groups", groups.collect_vec())
        .footer(footer)
        .print(context.format)?;
    Ok(exit.max(if differs { Exit::Findings } else { Exit::Done }))
}
