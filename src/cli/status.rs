//! `status`: what the console's Home shows.

use itertools::Itertools;
use serde_json::{Value, json};

use super::args::one_of;
use super::connect::Context;
use super::output::Answer;
use crate::app::{CostGlance, Freshness, LatestChange, open_tasks};
use crate::checks::{CommonCause, Finding, Severity, Status, by_cause};
use crate::error::{Exit, Result};
use crate::facts::Facts;
use crate::hardening::Outlook;
use crate::log::OrLog;
use crate::{app, text};

const CHANGES_IN_A_TABLE: usize = 5;

#[derive(clap::Args)]
pub struct Args {
    /// Exit with 1 if something of this severity or worse needs attention
    #[arg(long, value_name = "SEVERITY", value_parser = one_of::<Severity>())]
    fail_on: Option<Severity>,
}

pub async fn run(context: &mut Context, args: Args) -> Result<Exit> {
    let mut loaded = context.load().await?;
    let session = &context.session;
    // Another fivekeep may hold the journal, and then writes them itself.
    session
        .restore_records(&loaded.account)
        .or_log("missing records were not written");
    session.add_usage(&mut loaded, Freshness::Cached).await;
    session.add_directory(&mut loaded).await;
    let account = &loaded.account;
    let facts = loaded.facts();
    let inputs = facts.inputs;
    let history = loaded.history();
    let changes = session.latest_changes(account.clone()).await?;

    let open = open_tasks(&history.runs);
    let outlook = Outlook::of(facts, &open.iter().map(|open| &open.task).collect_vec());
    let causes = by_cause(outlook.findings_left());
    let rows = causes.iter().map(|cause| row(facts, &outlook, cause));

    let due = app::due(facts, history, loaded.access_reviews());
    let statements = facts
        .ledger()
        .map(|ledger| ledger.statements())
        .unwrap_or_default();
    let mut footer = vec![format!("Account: {}.", app::figures(account).join(", "))];
    if let Some(cost) = CostGlance::of(&statements) {
        footer.push(format!("Cost: {}.", cost.lines.join("; ")));
    }
    footer.push(format!(
        "Due: {}.",
        due.iter().map(|due| &due.what).join("; ")
    ));
    footer.extend(latest(facts, &changes));

    let mut answer =
        Answer::new(&["severity", "summary", "fix"], rows).warn(inputs.directory_failure.clone());
    answer.complete = inputs.directory_failure.is_none();
    let exit = answer
        .about(account)
        .headline(format!("{}. {}", account.name, outlook.verdict()))
        .with("due", due)
        .with("latest_changes", changes)
        .footer(footer)
        .print(context.format)?;
    let fails = |finding: &Finding| {
        finding.status == Status::Open
            && args.fail_on.is_some_and(|least| finding.severity >= least)
    };
    if exit == Exit::Done && outlook.findings_left().any(fails) {
        return Ok(Exit::Findings);
    }
    Ok(exit)
}

fn row(facts: Facts, outlook: &Outlook, cause: &CommonCause) -> Value {
    let subjects = cause.findings.iter().map(|finding| &finding.subject);
    json!({
        "severity": cause.key.severity(),
        "summary": cause.summary(facts.account),
        "fix": outlook.fix_for(cause),
        "check": cause.key.check,
        "status": cause.key.status,
        "subjects": subjects.collect_vec(),
    })
}

fn latest(facts: Facts, changes: &[LatestChange]) -> Vec<String> {
    let mut lines = Vec::new();
    for LatestChange { time, what } in changes.iter().take(CHANGES_IN_A_TABLE) {
        if lines.is_empty() {
            lines.push("Latest changes:".to_owned());
        }
        lines.push(format!("  {} ago: {what}", text::age(*time, facts.now)));
    }
    lines
}
