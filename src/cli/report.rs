//! `report` and `terraform`: the account, written out for an auditor or for Terraform.

use std::path::{Path, PathBuf};

use jiff::civil::Date;
use jiff::{Timestamp, ToSpan};

use super::connect::Context;
use super::output::Answer;
use super::roster::Reading;
use super::snapshot::Baseline;
use super::terminal;
use crate::account::differences;
use crate::app::Freshness;
use crate::error::{Error, Exit, Result};
use crate::evidence::report::{AuditReport, Medium};
use crate::evidence::terraform;
use crate::files::generated::Generated;
use crate::{evidence, files, text};

#[derive(clap::Args)]
pub struct Args {
    /// The report: FILE.html, or FILE.md
    #[arg(short, long, value_name = "FILE")]
    output: PathBuf,
    /// The period's first day [default: a year before its last]
    #[arg(long, value_name = "DATE")]
    since: Option<Date>,
    /// The period's last day [default: today]
    #[arg(long, value_name = "DATE")]
    until: Option<Date>,
    /// A snapshot from the start of the period, to say what has changed
    #[arg(long, value_name = "DIR")]
    baseline: Option<PathBuf>,
    /// Also fill this folder with the snapshots, journal and records behind the report
    #[arg(long, value_name = "DIR")]
    evidence: Option<PathBuf>,
    /// A roster to compare the account with
    #[arg(long, value_name = "FILE")]
    roster: Option<PathBuf>,
    #[command(flatten)]
    reading: Reading,
}

#[derive(clap::Args)]
pub struct TerraformArgs {
    /// The folder for the two .tf files
    #[arg(short, long, value_name = "DIR")]
    output: PathBuf,
}

pub async fn report(context: &mut Context, args: Args) -> Result<Exit> {
    let medium = medium_of(&args.output)?;
    let (since, until) = period(&args)?;
    let roster = args
        .reading
        .read_if_given(&context.session, args.roster.as_deref())?;
    let baseline = Baseline::read_if_given(&mut context.session, args.baseline)?;
    let mut loaded = context.load().await?;
    let session = &context.session;
    session.verify_removals(&mut loaded).await?;
    if let Some(baseline) = baseline {
        baseline.ensure_of(loaded.facts())?;
        loaded.set_baseline(baseline.account);
    }
    session.add_usage(&mut loaded, Freshness::Recent).await;
    match roster {
        Some(roster) => loaded.set_roster(roster),
        None => session.add_directory(&mut loaded).await,
    }
    let account = &loaded.account;
    let facts = loaded.facts();

    let differences = match &facts.inputs.baseline {
        // What could not be read would look as if it had been taken away.
        Some(baseline) if facts.vet_losses_since(baseline).is_ok() => {
            Some(differences(baseline, account))
        }
        _ => None,
    };
    let audit = AuditReport {
        facts,
        since,
        until,
        policy_name: policy_name(&loaded.folder.policy),
        runs: &loaded.history().runs,
        reviews: loaded.access_reviews(),
        differences,
    };
    files::write(&args.output, audit.render(medium)?)?;
    let mut written = vec![args.output.clone()];
    if let Some(folder) = &args.evidence {
        let checksums = evidence::save_folder(session, folder, facts, &args.output)?;
        written.push(checksums);
    }
    Answer::files(&written).about(account).print(context.format)
}

fn medium_of(path: &Path) -> Result<Medium> {
    let extension = path.extension().unwrap_or_default().to_string_lossy();
    match extension.to_lowercase().as_str() {
        "html" | "htm" => Ok(Medium::Html),
        "md" | "markdown" => Ok(Medium::Markdown),
        _ => {
            let message = format!("{} must end in .html or .md", path.display());
            Err(Error::input(message).hint("For a PDF, print the HTML page."))
        }
    }
}

/// The first and the last day that the report covers.
fn period(args: &Args) -> Result<(Date, Date)> {
    let until = args.until.unwrap_or_else(|| text::day(Timestamp::now()));
    let a_year_before = until.saturating_sub(1.year()).saturating_add(1.day());
    let since = args.since.unwrap_or(a_year_before);
    if until < since {
        return Err(Error::input(format!(
            "the period ends on {until}, before it begins on {since}"
        )));
    }
    Ok((since, until))
}

fn policy_name(path: &Path) -> String {
    match path.file_name() {
        Some(name) if path.exists() => name.to_string_lossy().into(),
        _ => "none".into(),
    }
}

pub async fn terraform(context: &mut Context, args: TerraformArgs) -> Result<Exit> {
    let loaded = context.load().await?;
    // Terraform would destroy what a file that is written again leaves out.
    let replaces_files = !files::list(&args.output)?.is_empty();
    match loaded.facts().proven() {
        Err(why) if replaces_files || !loaded.account.is_complete() => {
            return Err(why.refusal("cannot describe half an account"));
        }
        _ => {}
    }
    let mut written = Vec::new();
    let mut edited = Vec::new();
    for (name, contents) in terraform::files(&loaded.account)? {
        let file = Generated::at(&args.output.join(name), &contents)?;
        files::write(&file.path, &file.text)?;
        edited.extend(file.warning());
        written.push(file.path);
    }
    terminal::note(
        "Memberships are left out, as the provider cannot import them: `fivekeep export` \
         keeps them in a file. This has not been planned against a live account. Read what \
        `terraform plan` proposes \
         before you apply it.",
    );
    let mut answer = Answer::files(&written);
    answer.complete = edited.is_empty();
    answer
        .warn(edited)
        .about(&loaded.account)
        .print(context.format)
}
