//! The texts of the short documents: the rules, the query, and those of an offboarding.

use itertools::Itertools;
use jiff::Timestamp;
use serde_json::{Value, json};

use crate::account::{Object, User};
use crate::document::render;
use crate::error::Result;
use crate::facts::Facts;
use crate::plan::{Leaver, Remaining, Removal};
use crate::store::{Run, TaskState};
use crate::text;
use crate::warehouse::Location;

/// The query that shows who changed what in the last 30 days.
pub fn change_review(location: &Location) -> Result<String> {
    let dialect = location.kind;
    render!("change-review.sql", {
        "dialect": dialect,
        "log": location.table("log"),
        "user": location.table("user"),
        "payload": dialect.json_as_text("l.message_data"),
        "since": dialect.days_ago(30),
    })
}

/// The policy in prose, for the people who work in the account.
pub fn rules(facts: Facts) -> Result<String> {
    let Facts {
        account, policy, ..
    } = facts;
    let today = text::day(facts.now);
    let mut exceptions = Vec::new();
    for exception in &policy.exceptions {
        if exception.expires.0 >= today {
            exceptions.push(format!(
                "{} ({}), until {}: {}",
                exception.subject, exception.check, exception.expires, exception.reason
            ));
        }
    }
    render!("rules.md", {
        "account": account.name,
        "today": today,
        "exceptions": exceptions,
        "connections": any_of(&policy.rules.create_connections),
        "destinations": any_of(&policy.rules.create_destinations),
        "approvers": any_of(&policy.rules.approvers),
        "min_admins": policy.thresholds.min_admins,
        "max_admins": policy.thresholds.max_admins,
        "dormant_days": policy.thresholds.dormant_days,
        "break_glass": policy.break_glass.join(" or "),
        "teams": policy.has_teams(account),
    })
}

fn any_of(names: &[String]) -> String {
    if names.is_empty() {
        return "(not decided)".into();
    }
    names.join(" or ")
}

/// `remaining` is what the read at `checked` showed them to hold still.
pub fn offboarding(
    run: &Run,
    leaver: &Leaver,
    remaining: &Remaining,
    checked: Timestamp,
) -> Result<String> {
    let user = &leaver.user;
    // An earlier read-back no longer counts once access has come back.
    let verified_at = if remaining.is_nothing() {
        run.verified.get(&user.id).copied()
    } else {
        None
    };
    let method = if leaver.removal == Removal::Delete {
        "the user is deleted"
    } else {
        "every role and team is removed, and the user is kept"
    };
    render!("offboarding.md", {
        "email": user.email,
        "name": user.full_name(),
        "id": user.id,
        "last_login": user.logged_in_at.map_or("never".into(), text::moment),
        "verified": verified_at.map(text::moment),
        "checked": text::moment(checked),
        "remaining": remaining.lines(),
    "is_in_doubt": remaining.held.is_empty(),
        "account": format!("{} ({})", run.plan.account_name, run.plan.account),
        "method": method,
        "run": run.id,
        "began": text::moment(run.began_at),
        "by": run.by,
        "approver": run.confirmation.approver,
        "ticket": run.confirmation.ticket,
        "waiver": run.confirmation.waiver,
        "holds": leaver.holds,
        "leaves": leaver.leaves,
        "changes": changes_to(user, run),
        "tasks": tasks_about(user, run),
    })
}

/// A line for each of the run's changes to a user, with how it went.
fn changes_to(user: &User, run: &Run) -> Vec<String> {
    let subject = Object::User(user.id.clone());
    let mut lines = Vec::new();
    for item in &run.plan.changes {
        if item.change.subject() != subject {
            continue;
        }
        let Some((time, outcome)) = run.outcomes.get(&item.id) else {
            lines.push(format!("{}: not made", item.summary));
            continue;
        };
        let moment = text::moment(*time);
        let mut line = format!("{}: {} at {moment}", item.summary, outcome.word());
        if let Some(why) = outcome.why() {
            line += &format!(" ({why})");
        }
        lines.push(line);
    }
    lines
}

fn tasks_about(user: &User, run: &Run) -> Vec<Value> {
    let mut tasks = Vec::new();
    for (_, TaskState { task, closed, .. }) in run.live_tasks() {
        if !task.concerns(user) {
            continue;
        }
        let closing = closed
            .as_ref()
            .map(|(time, grounds)| format!("Closed at {}: {grounds}.", text::moment(*time)));
        tasks.push(json!({"what": task.what, "how": task.how, "closed": closing}));
    }
    tasks
}

/// Everything that a run leaves to the identity provider, or `None` if that is nothing.
pub fn idp_request(run: &Run) -> Result<Option<String>> {
    let tasks = run
        .live_tasks()
        .filter(|(_, state)| state.task.for_idp && state.closed.is_none())
        .map(|(_, state)| &state.task)
        .collect_vec();
    if tasks.is_empty() {
        return Ok(None);
    }
    let request = render!("idp-request.md", {
        "account": run.plan.account_name,
        "by": run.by,
        "today": text::day(run.began_at),
        "tasks": tasks,
        "waiting": run.plan.waiting,
    })?;
    Ok(Some(request))
}
