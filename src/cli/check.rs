//! `check` and `explain`.

use std::{cmp::Reverse, path::PathBuf, sync::Arc};

use itertools::Itertools;
use secrecy::ExposeSecret;
use serde_json::json;

use super::{
    args::one_of,
    connect::Context,
    output::{Answer, Format},
    roster::Reading,
    terminal,
};
use crate::{
    app::Freshness,
    checks::{Check, CheckInputs, Facts, Severity, Status},
    error::{Error, Exit, Result},
    export::snapshot,
    http,
    store::credentials,
    text,
};

const WEBHOOK_VARIABLE: &str = "FIVEKEEP_WEBHOOK_URL";

#[derive(clap::Args)]
pub struct Args {
    /// Exit with 1 if a finding this severe, or worse, is open
    #[arg(long, value_name = "SEVERITY", default_value = "low", value_parser = one_of::<Severity>())]
    fail_on: Severity,
    /// Run only these checks, separated by commas
    #[arg(long, value_name = "CHECK", value_delimiter = ',', value_parser = one_of::<Check>(), hide_possible_values = true)]
    only: Vec<Check>,
    /// Also report drift from this snapshot
    #[arg(long, value_name = "DIR")]
    baseline: Option<PathBuf>,
    /// Also compare schema change policies with the baseline's, at one request per connection
    #[arg(long, requires = "baseline")]
    schemas: bool,
    /// Post failing findings, once each, to the Slack-compatible webhook in FIVEKEEP_WEBHOOK_URL
    #[arg(long)]
    notify: bool,
    /// Also compare the account with this roster
    #[arg(long, value_name = "FILE")]
    roster: Option<PathBuf>,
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
    let unset = || {
        Error::input(format!(
            "--notify needs the webhook's address in {WEBHOOK_VARIABLE}"
        ))
    };
    let webhook = args
        .notify
        .then(|| {
            http::secure_url(
                credentials::variable(WEBHOOK_VARIABLE)
                    .ok_or_else(unset)?
                    .expose_secret(),
                WEBHOOK_VARIABLE,
            )
        })
        .transpose()?;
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
    let mut loaded = context.load().await?;
    if let Some((folder, baseline)) = args.baseline.zip(baseline.as_ref()) {
        snapshot::ensure_same(&folder, baseline, &loaded.account)?;
        if args.schemas {
            let known = loaded.account.connections.keys().filter(|id| {
                baseline
                    .connections
                    .get(id)
                    .is_some_and(|was| was.schema.is_some())
            });
            let known = known.cloned().collect_vec();
            if !baseline.has_schemas() {
                return Err(Error::input(format!(
                    "{} has no schema policies to compare with",
                    folder.display()
                ))
                .hint("Take the snapshot with --schemas."));
            }
            context.session.read_schemas(&mut loaded, known).await?;
        }
    }
    let inputs = CheckInputs {
        roster,
        baseline,
        ..context
            .session
            .check_inputs(&loaded.account, Freshness::Recent)
            .await?
    };
    let facts = Facts {
        inputs: &inputs,
        ..loaded.facts()
    };
    let lacking = |check: &Check| Some((*check, facts.lacks(*check)?));
    if let Some((check, input)) = args.only.iter().find_map(lacking) {
        return Err(Error::input(format!("{check} runs only with {input}")));
    }
    let all = facts.findings();
    let chosen = all
        .iter()
        .filter(|finding| args.only.is_empty() || args.only.contains(&finding.check));
    let findings = chosen
        .sorted_by_key(|finding| (finding.status, Reverse(finding.severity)))
        .collect_vec();
    let failing = findings
        .iter()
        .copied()
        .filter(|finding| finding.status == Status::Open && finding.severity >= args.fail_on)
        .collect_vec();
    let rows = findings.iter().map(|finding| {
        let excepted = finding.exception.as_ref().map(|exception| format!(" (excepted until {}: {})", exception.expires, exception.reason));
        json!({
            "check": finding.check, "subject": finding.subject, "severity": finding.severity, "status": finding.status,
            "message": format!("{}{}", finding.message, excepted.unwrap_or_default()), "step": finding.check.about().step,
        })
    });
    let counts = findings
        .iter()
        .counts_by(|finding| finding.status)
        .into_iter()
        .sorted()
        .map(|(status, n)| format!("{n} {status}"))
        .join(", ");
    let total = match findings.is_empty() {
        true => "No findings.".into(),
        false => format!(
            "Findings: {counts}. `fivekeep explain CHECK` gives the reason and the fix. Policy: {}.",
            context.session.policy_file.describe()
        ),
    };
    let absent = text::list(
        Check::all()
            .filter(|_| args.only.is_empty())
            .filter_map(|check| facts.lacks(check))
            .unique(),
    );
    let exit = Answer::new(&["severity", "status", "check", "subject", "message"], rows)
        .about(&loaded.account)
        .warn(
            inputs
                .roster
                .iter()
                .flat_map(|roster| roster.warnings.clone()),
        )
        .with(
            "not_run",
            Check::all()
                .filter_map(|check| Some(lacking(&check)?.0))
                .collect_vec(),
        )
        .footer([total])
        .footer((!absent.is_empty()).then(|| format!("Not run: the checks that need {absent}.")))
        .print(context.format)?;
    if let Some(webhook) = webhook {
        let posted = context
            .session
            .notify(&webhook, facts, &all, &failing)
            .await?;
        terminal::note(format!("Posted {}.", text::count(posted, "new finding")));
    }
    Ok(exit.max(if failing.is_empty() {
        Exit::Done
    } else {
        Exit::Findings
    }))
}

pub fn explain(context: &Context, args: ExplainArgs) -> Result<Exit> {
    if let (Some(check), Format::Table) = (args.check, context.format) {
        let lines = [format!("{check}: {}", check.about().title)]
            .into_iter()
            .chain(check.explanation());
        return terminal::print(&format!("{}\n", lines.format("\n\n"))).map(|()| Exit::Done);
    }
    let rows = Check::all().filter(|check| args.check.is_none_or(|wanted| wanted == *check)).map(|check| {
        let about = check.about();
        let needs = about.asks.map(|input| input.to_string());
        json!({"check": check, "severity": about.severity, "step": about.step, "title": about.title, "why": about.why, "fix": about.fix, "needs": needs})
    });
    Answer::new(&["check", "severity", "step", "title", "why", "fix"], rows)
        .not_in_table(&["why", "fix"])
        .print(context.format)
}
