//! `check`.

use std::cmp::Reverse;

use itertools::Itertools;
use serde_json::json;

use super::{Context, args::one_of, output::Answer};
use crate::{
    checks::{Severity, Status},
    error::{Exit, Result},
};

#[derive(clap::Args)]
pub struct Args {
    /// Exit with 1 if an open finding is at least this severe
    #[arg(long, value_name = "SEVERITY", default_value = "low", value_parser = one_of::<Severity>())]
    fail_on: Severity,
}

pub async fn run(context: &mut Context, args: Args) -> Result<Exit> {
    let loaded = context.load().await?;
    let mut findings = loaded.facts().findings();
    findings.sort_by_key(|finding| (finding.status, Reverse(finding.severity)));
    let failing = findings.iter().any(|finding| finding.status == Status::Open && finding.severity >= args.fail_on);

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
    let total = if findings.is_empty() {
        "No findings.".into()
    } else {
        format!("Findings: {counts}. Policy: {}.", context.session.policy_file.describe())
    };
    let exit = Answer::new(&["severity", "status", "check", "subject", "message"], rows)
        .about(&loaded.account)
        .footer([total])
        .print(context.format)?;
    Ok(exit.max(if failing { Exit::Findings } else { Exit::Done }))
}
