//! `check` and `explain`.

use std::cmp::Reverse;
use std::path::PathBuf;
use std::sync::Arc;

use itertools::Itertools;
use reqwest::Url;
use secrecy::ExposeSecret;
use serde_json::{Value, json};

use super::args::one_of;
use super::connect::Context;
use super::output::{Answer, Format};
use super::roster::Reading;
use super::snapshot::Baseline;
use super::terminal;
use crate::app::{Freshness, Loaded, Session, read_access_file};
use crate::checks::{Check, CommonCause, Finding, Severity, Status, by_cause};
use crate::error::{Error, Exit, Result};
use crate::facts::Facts;
use crate::store::credentials;
use crate::{evidence, http, text};

const WEBHOOK_VARIABLE: &str = "FIVEKEEP_WEBHOOK_URL";

#[derive(clap::Args)]
pub struct Args {
    /// Exit with 1 if a finding this severe, or worse, is open
    #[arg(
        long,
        value_name = "SEVERITY",
        default_value = "low",
        value_parser = one_of::<Severity>()
    )]
    fail_on: Severity,
    /// Run only these checks, separated by commas
    #[arg(
        long,
        value_name = "CHECK",
        value_delimiter = ',',
        value_parser = one_of::<Check>(),
        hide_possible_values = true
    )]
    only: Vec<Check>,
    /// Print a line for each finding, instead of grouping them by cause. --only does this too
    #[arg(long)]
    all: bool,
    /// Post failing findings, once each, to the Slack-compatible webhook in FIVEKEEP_WEBHOOK_URL
    #[arg(long)]
    notify: bool,
    #[command(flatten)]
    sources: Sources,
}

/// What the account is compared with.
#[derive(clap::Args)]
struct Sources {
    /// Also report drift from this snapshot
    #[arg(long, value_name = "DIR")]
    baseline: Option<PathBuf>,
    /// Also compare schema change policies with the baseline's, at one request per connection
    #[arg(long, requires = "baseline")]
    schemas: bool,
    /// Also compare the account with this access file [default: the account's]
    #[arg(long, value_name = "FILE")]
    access: Option<PathBuf>,
    /// Also compare the account with this roster
    #[arg(long, value_name = "FILE")]
    roster: Option<PathBuf>,
    /// Also compare the account with the profile's directory
    #[arg(long, conflicts_with = "roster")]
    directory: bool,
    #[command(flatten)]
    reading: Reading,
}

#[derive(clap::Args)]
pub struct ExplainArgs {
    /// A check's id [default: list them all]
    #[arg(value_parser = one_of::<Check>(), hide_possible_values = true)]
    check: Option<Check>,
}

pub async fn run(context: &mut Context, args: Args) -> Result<Exit> {
    let webhook = args.notify.then(webhook_url).transpose()?;
    let loaded = gather(context, args.sources).await?;
    let session = &context.session;
    let facts = loaded.facts();
    for check in &args.only {
        if let Some(input) = facts.lacks(*check) {
            return Err(Error::input(format!("{check} runs only with {input}")));
        }
    }

    let all = facts.findings();
    let shown = all
        .iter()
        .filter(|finding| args.only.is_empty() || args.only.contains(&finding.check))
        .sorted_by_key(|finding| (finding.status, Reverse(finding.severity)))
        .collect_vec();
    let failing = shown
        .iter()
        .copied()
        .filter(|finding| finding.status == Status::Open && finding.severity >= args.fail_on)
        .collect_vec();

    let mut footer = vec![total_line(&loaded, &shown)];
    if args.only.is_empty() {
        footer.extend(not_run_line(facts));
    }
    let mut answer = answer(facts, &shown).footer(footer);
    if !args.all && args.only.is_empty() {
        let causes = by_cause(shown.iter().copied());
        let rows = causes.iter().map(|cause| cause_row(facts, cause));
        answer = answer.summarised(&["severity", "status", "check", "finding"], rows);
    }
    let exit = answer.print(context.format)?;
    if let Some(webhook) = webhook {
        let posted = evidence::post_new_findings(session, &webhook, facts, &all, &failing).await?;
        terminal::note(format!("Posted {}.", text::count(posted, "new finding")));
    }
    if failing.is_empty() {
        return Ok(exit);
    }
    Ok(exit.max(Exit::Findings))
}

/// The files come first, so that a mistake in one costs no request.
async fn gather(context: &mut Context, sources: Sources) -> Result<Loaded> {
    let roster = sources
        .reading
        .read_if_given(&context.session, sources.roster.as_deref())?;
    let baseline = Baseline::read_if_given(&mut context.session, sources.baseline)?;
    let access = sources
        .access
        .as_deref()
        .map(read_access_file)
        .transpose()?;
    let mut loaded = context.load().await?;
    let session = &context.session;
    if let Some(baseline) = &baseline {
        baseline.ensure_of(loaded.facts())?;
        if sources.schemas {
            read_comparable_schemas(session, &mut loaded, baseline).await?;
        }
    }
    session.add_usage(&mut loaded, Freshness::Recent).await;
    if let Some(roster) = roster {
        loaded.set_roster(roster);
    }
    if sources.directory {
        loaded.set_roster(Arc::new(session.read_directory(&loaded.account).await?));
    }
    if let Some(baseline) = baseline {
        loaded.set_baseline(baseline.account);
    }
    if let Some((file, path)) = access.zip(sources.access) {
        // A mistake in the file must not pass for an account that matches it.
        if loaded.account.is_complete() {
            loaded
                .facts()
                .mismatches(&file)
                .map_err(|error| error.about(path.display()))?;
        }
        loaded.use_access_file(path, file);
    }
    Ok(loaded)
}

fn webhook_url() -> Result<Url> {
    let Some(address) = credentials::variable(WEBHOOK_VARIABLE) else {
        return Err(Error::input(format!(
            "--notify needs the webhook's address in {WEBHOOK_VARIABLE}"
        )));
    };
    http::secure_url(address.expose_secret(), WEBHOOK_VARIABLE)
}

/// A schema costs a request, so only those that the baseline has are read.
async fn read_comparable_schemas(
    session: &Session,
    loaded: &mut Loaded,
    baseline: &Baseline,
) -> Result<()> {
    if !baseline.account.has_schemas() {
        let folder = baseline.folder.display();
        let message = format!("{folder} has no schema policies to compare with");
        return Err(Error::input(message).hint("Take the snapshot with --schemas."));
    }
    let mut comparable = Vec::new();
    for id in loaded.account.connections.keys() {
        let earlier = baseline.account.connections.get(id);
        if earlier.is_some_and(|connection| connection.schema.is_some()) {
            comparable.push(id.clone());
        }
    }
    session.read_schemas(loaded, comparable).await
}

fn answer(facts: Facts, findings: &[&Finding]) -> Answer {
    let rows = findings.iter().copied().map(finding_row);
    let not_run = Check::all().filter(|check| facts.lacks(*check).is_some());
    let answer = Answer::new(&["severity", "status", "check", "subject", "message"], rows)
        .about(facts.account)
        .with("not_run", not_run.collect_vec());
    match &facts.inputs.roster {
        Some(roster) => answer.warn(roster.warnings.clone()),
        None => answer,
    }
}

fn cause_row(facts: Facts, cause: &CommonCause) -> Value {
    let mut finding = cause.summary(facts.account);
    if cause.findings.len() > 1 {
        let subjects = cause
            .findings
            .iter()
            .map(|finding| finding.short_subject(facts.account));
        finding += &format!(": {}", text::list(subjects));
    }
    json!({
        "severity": cause.key.severity(),
        "status": cause.key.status,
        "check": cause.key.check,
        "finding": finding,
    })
}

fn finding_row(finding: &Finding) -> Value {
    let mut message = finding.message.clone();
    if let Some(exception) = &finding.exception {
        message += &format!(
            " (excepted until {}: {})",
            exception.expires, exception.reason
        );
    }
    json!({
        "check": finding.check,
        "subject": finding.subject,
        "severity": finding.severity,
        "status": finding.status,
        "message": message,
        "step": finding.check.about().step,
    })
}

fn total_line(loaded: &Loaded, findings: &[&Finding]) -> String {
    if findings.is_empty() {
        return "No findings.".into();
    }
    let by_status = findings.iter().counts_by(|finding| finding.status);
    let counts = by_status
        .into_iter()
        .sorted()
        .map(|(status, n)| format!("{n} {status}"))
        .join(", ");
    format!(
        "Findings: {counts}. --all lists each, and `fivekeep explain CHECK` gives the reason and \
         the fix. Policy: {}.",
        loaded.folder.describe()
    )
}

fn not_run_line(facts: Facts) -> Option<String> {
    let missing_inputs = Check::all().filter_map(|check| facts.lacks(check));
    let needs = text::list(missing_inputs.unique());
    (!needs.is_empty()).then(|| format!("Not run: the checks that need {needs}."))
}

pub fn explain(context: &Context, args: ExplainArgs) -> Result<Exit> {
    if let Some(check) = args.check
        && context.format == Format::Table
    {
        let title = &check.about().title;
        let paragraphs = check.explanation().join("\n\n");
        terminal::print(&format!("{check}: {title}\n\n{paragraphs}\n"))?;
        return Ok(Exit::Done);
    }
    let rows = match args.check {
        Some(check) => vec![check_row(check)],
        None => Check::all().map(check_row).collect(),
    };
    Answer::new(&["check", "severity", "step", "title", "why", "fix"], rows)
        .not_in_table(&["why", "fix"])
        .print(context.format)
}

fn check_row(check: Check) -> Value {
    let about = check.about();
    json!({
        "check": check,
        "severity": about.severity,
        "step": about.step,
        "title": about.title,
        "why": about.why,
        "fix": about.fix,
        "needs": about.asks.map(|input| input.to_string()),
    })
}
