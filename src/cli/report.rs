//! `report` and `terraform`: the account, written out for an auditor or for Terraform.

use std::{path::PathBuf, sync::Arc};

use jiff::{Timestamp, ToSpan, civil::Date};

use super::{connect::Context, output::Answer, roster::Reading, terminal};
use crate::{
    account::differences,
    app::Freshness,
    checks::{CheckInputs, Facts},
    error::{Error, Exit, Result},
    export::{
        report::{AuditReport, Medium},
        snapshot, terraform,
    },
    store::{files, reviews},
    text,
};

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
    let medium = match args
        .output
        .extension()
        .unwrap_or_default()
        .to_string_lossy()
        .to_lowercase()
        .as_str()
    {
        "html" | "htm" => Medium::Html,
        "md" | "markdown" => Medium::Markdown,
        _ => {
            return Err(Error::input(format!(
                "{} must end in .html or .md",
                args.output.display()
            ))
            .hint("For a PDF, print the HTML page."));
        }
    };
    let until = args.until.unwrap_or_else(|| text::day(Timestamp::now()));
    let since = args
        .since
        .unwrap_or(until.saturating_sub(1.year()).saturating_add(1.day()));
    if until < since {
        return Err(Error::input(format!(
            "the period ends on {until}, before it begins on {since}"
        )));
    }
    let roster = args
        .roster
        .map(|file| args.reading.read(&file))
        .transpose()?;
    let baseline = args
        .baseline
        .as_deref()
        .map(snapshot::read)
        .transpose()?
        .map(Arc::new);
    let loaded = context.load().await?;
    let (session, account) = (&context.session, &loaded.account);
    args.baseline
        .iter()
        .zip(&baseline)
        .try_for_each(|(folder, baseline)| snapshot::ensure_same(folder, baseline, account))?;
    let inputs = CheckInputs {
        roster,
        baseline,
        ..session.check_inputs(account, Freshness::Recent).await?
    };
    let facts = Facts {
        inputs: &inputs,
        ..loaded.facts()
    };
    let audit = AuditReport {
        facts,
        since,
        until,
        policy_name: session
            .policy_file
            .path
            .file_name()
            .filter(|_| session.policy_file.path.exists())
            .map_or("none".into(), |name| name.to_string_lossy().into()),
        runs: &session.history(&account.id)?.runs,
        reviews: &reviews::read(&session.home, &account.id)?,
        differences: inputs
            .baseline
            .as_ref()
            .filter(|_| account.is_complete())
            .map(|baseline| differences(baseline, account)),
    };
    files::write(&args.output, audit.render(medium)?)?;
    let sums = args
        .evidence
        .map(|folder| session.save_evidence(&folder, facts, &args.output))
        .transpose()?;
    Answer::files([&args.output].into_iter().chain(&sums))
        .about(account)
        .print(context.format)
}

pub async fn terraform(context: &mut Context, args: TerraformArgs) -> Result<Exit> {
    let loaded = context.load().await?;
    // Terraform takes a membership list for the whole truth, and would revoke what is missing from it.
    if let Some(why) = loaded.account.why_partial() {
        return Err(
            Error::unfinished(format!("cannot describe half an account: {why}"))
                .hint("Nothing was written."),
        );
    }
    let written =
        terraform::files(loaded.facts())?.map(|(name, text)| (args.output.join(name), text));
    written
        .iter()
        .try_for_each(|(path, text)| files::write(path, text))?;
    terminal::note(
        "This has not been planned against a live account. Read what `terraform plan` proposes before you apply it.",
    );
    Answer::files(written.iter().map(|(path, _)| path))
        .about(&loaded.account)
        .print(context.format)
}
