//! The short documents of the pass and of offboarding.

use crate::cost::Extent;
use std::path::Path;

use itertools::Itertools;
use jiff::Timestamp;
use serde::Serialize;
use serde_json::json;

use super::template::render;
use crate::{
    account::Object,
    checks::{Facts, Step},
    cost::{self, Figures, Payer, Statement},
    error::Result,
    plan::{Leaver, Removal, recertify::SignOff},
    store::{Location, Run},
    text,
};

pub const WORKFLOW: &str = include_str!("../../assets/templates/scheduled-check.yml");

pub fn change_review(location: &Location) -> Result<String> {
    let dialect = location.kind;
    render!("change-review.sql", {
        "dialect": dialect, "log": location.table("log"), "user": location.table("user"),
        "payload": dialect.as_text("l.message_data"), "since": dialect.days_ago(30),
    })
}

pub fn cron(program: &Path, profile: &str, policy: &Path) -> Result<String> {
    let text =
        |path: Option<&std::ffi::OsStr>| path.unwrap_or_default().to_string_lossy().into_owned();
    let folder = text(policy.parent().map(Path::as_os_str));
    render!("scheduled-check.cron", {"folder": folder, "program": text(Some(program.as_os_str())), "profile": profile, "policy": text(policy.file_name())})
}

pub fn rules(
    Facts {
        account,
        policy,
        now,
        ..
    }: Facts,
) -> Result<String> {
    let names = |names: &[String]| {
        if names.is_empty() {
            "(not decided)".into()
        } else {
            names.join(" or ")
        }
    };
    let in_force = policy
        .exceptions
        .iter()
        .filter(|exception| exception.expires.0 >= text::day(now));
    let exceptions = in_force
        .map(|found| {
            format!(
                "{} ({}), until {}: {}",
                found.subject, found.check, found.expires, found.reason
            )
        })
        .collect_vec();
    let limits = &policy.thresholds;
    render!("rules.md", {
        "account": account.name, "today": text::day(now), "exceptions": exceptions,
        "connections": names(&policy.rules.create_connections), "destinations": names(&policy.rules.create_destinations), "approvers": names(&policy.rules.approvers),
        "min_admins": limits.min_admins, "max_admins": limits.max_admins, "dormant_days": limits.dormant_days,
        "break_glass": policy.break_glass.join(" or "), "teams": policy.has_teams(account),
    })
}

/// `remaining` is what the read at `checked` showed them to hold still.
pub fn offboarding(
    run: &Run,
    leaver: &Leaver,
    remaining: &[String],
    checked: Timestamp,
) -> Result<String> {
    let user = &leaver.user;
    let theirs = run
        .plan
        .changes
        .iter()
        .filter(|item| item.change.subject() == Object::User(user.id.clone()));
    let changes = theirs.map(|item| match run.outcomes.get(&item.id) {
        Some((at, outcome)) => format!(
            "{}: {} at {}{}",
            item.summary,
            outcome.word(),
            text::moment(*at),
            outcome
                .why()
                .map(|why| format!(" ({why})"))
                .unwrap_or_default()
        ),
        None => format!("{}: not made", item.summary),
    });
    let tasks = run
        .live_tasks()
        .filter(|(_, state)| state.task.concerns(user))
        .map(|(_, state)| {
            let closed = state
                .closed
                .as_ref()
                .map(|(at, grounds)| format!("Closed at {}: {grounds}.", text::moment(*at)));
            json!({"what": state.task.what, "how": state.task.how, "closed": closed})
        });
    render!("offboarding.md", {
        "email": user.email, "name": user.full_name(), "id": user.id, "last_login": user.logged_in_at.map_or("never".into(), text::moment),
        "verified": run.verified.get(&user.id).copied().filter(|_| remaining.is_empty()).map(text::moment),
        "checked": text::moment(checked), "remaining": remaining,
        "account": format!("{} ({})", run.plan.account_name, run.plan.account),
        "method": if leaver.removal == Removal::Delete { "the user is deleted" } else { "every role and team is removed, and the user is kept" },
        "run": run.number, "began": text::moment(run.began_at), "by": run.by,
        "approver": run.confirmation.approver, "ticket": run.confirmation.ticket, "waiver": run.confirmation.waiver,
        "holds": leaver.holds, "leaves": leaver.leaves, "changes": changes.collect_vec(), "tasks": tasks.collect_vec(),
    })
}

/// Everything that a run leaves to the identity provider, or `None` if that is nothing.
pub fn idp_request(run: &Run) -> Result<Option<String>> {
    let open = run
        .live_tasks()
        .map(|(_, state)| state)
        .filter(|state| state.task.for_idp && state.closed.is_none());
    let tasks = open.map(|state| &state.task).collect_vec();
    if tasks.is_empty() {
        return Ok(None);
    }
    render!("idp-request.md", {"account": run.plan.account_name, "by": run.by, "today": text::day(run.began_at), "tasks": tasks, "waiting": run.plan.waiting}).map(Some)
}

/// One check's open findings before and after the pass.
#[derive(Debug, Serialize)]
pub struct Tally {
    pub step: Step,
    pub title: &'static str,
    pub before: usize,
    pub after: usize,
}

pub fn pass_report(
    Facts { account, now, .. }: Facts,
    minutes: u64,
    rows: &[Tally],
) -> Result<String> {
    render!("pass.md", {"account": account.name, "now": text::moment(now), "minutes": minutes, "by": account.caller_name(), "rows": rows})
}

pub fn access_review(account: &str, review: &SignOff) -> Result<String> {
    render!("access-review.md", {"account": account, "signed": text::moment(review.signed_at), "revoked": review.revoked().count(), "review": review})
}

/// The columns of a chargeback, and a row for each payer in each month.
pub fn chargeback(
    facts: Facts,
    statements: &[Statement],
    by: Payer,
) -> ([&'static str; 7], Vec<[String; 7]>) {
    let rows = statements.iter().flat_map(|statement| {
        cost::chargeback(statement, facts.account, facts.policy, by)
            .into_iter()
            .map(move |(payer, figures)| {
                let Figures { mar, list, usd, .. } = figures;
                [
                    statement.month.to_string(),
                    payer,
                    mar.paid.to_string(),
                    mar.free.to_string(),
                    list.plain(),
                    usd.plain(),
                    figures.basis(Extent::WholeDestinations).into(),
                ]
            })
    });
    let payer = match by {
        Payer::Destination => "destination",
        Payer::Domain => "domain",
        Payer::CostCentre => "cost_centre",
    };
    (
        [
            "month", payer, "paid_mar", "free_mar", "list_usd", "usd", "basis",
        ],
        rows.collect(),
    )
}
