//! Review and confirmation at the command line.

use std::collections::BTreeSet;

use super::terminal::{self, ask, note};
use crate::{
    account::{Shift, condense},
    app::{Order, Review},
    error::{Error, Result},
    plan::{ChangeId, Hold, PlannedChange, Verdict},
    text,
};

#[derive(clap::Args, Clone)]
pub struct Consent {
    /// Confirm every change without asking
    #[arg(long, short)]
    pub yes: bool,
    /// Allow changes that cannot be undone. Without it, a plan that has any is refused whole
    #[arg(long)]
    pub allow_irreversible: bool,
    /// Go below the minimum of administrators, as long as one remains. The reason is journalled
    #[arg(long, value_name = "REASON", value_parser = clap::builder::NonEmptyStringValueParser::new())]
    pub allow_few_admins: Option<String>,
    /// Who approved this run, for the journal
    #[arg(long, value_name = "NAME")]
    approver: Option<String>,
    /// The ticket of this run, for the journal
    #[arg(long, value_name = "ID")]
    ticket: Option<String>,
}

/// What was left out of a plan, and anything else to know about it.
pub fn remarks(review: &Review) -> Vec<String> {
    review
        .outdated
        .iter()
        .map(|(_, why)| format!("left out, as the account has changed. {why}"))
        .chain(review.notes.iter().cloned())
        .collect()
}

/// What applying leads to, in sections that each end with an empty line.
pub fn consequences(review: &Review, diff: &[Shift]) -> Vec<String> {
    let plan = &review.plan;
    let mut lines = Vec::new();
    let mut section = |title: String, items: Vec<String>| {
        if !items.is_empty() {
            lines.extend(
                [title]
                    .into_iter()
                    .chain(items.iter().map(|item| format!("  {item}")))
                    .chain([String::new()]),
            );
        }
    };
    for leaver in &plan.leavers {
        section(
            format!("{} holds:", leaver.user.email),
            leaver.holds.clone(),
        );
        section(
            format!("{} leaves behind:", leaver.user.email),
            leaver.leaves.clone(),
        );
    }
    let unchanged = (diff.is_empty() && !plan.changes.is_empty())
        .then(|| "Nobody's access changes.".to_owned());
    section(
        "Access diff:".into(),
        condense(diff)
            .iter()
            .map(ToString::to_string)
            .chain(unchanged)
            .collect(),
    );
    section(
        "Manual tasks:".into(),
        plan.tasks
            .iter()
            .map(|task| format!("{}. {}", task.what, task.how))
            .collect(),
    );
    section(
        "Waiting for the identity provider; plan again afterwards:".into(),
        plan.waiting.clone(),
    );
    lines
}

/// A plan that was made a moment ago and runs into a guard is refused whole.
pub fn ensure_unguarded(review: &Review, consent: &Consent) -> Result<()> {
    let rehearsal = review.rehearse(&review.plan.ids(), consent.allow_few_admins.is_some());
    let refused = rehearsal
        .holds()
        .find(|(_, hold)| matches!(hold, Hold::Refused(_) | Hold::TooFewAdmins(_)));
    let refused =
        refused.and_then(|(id, hold)| Some((review.sentence(review.plan.item(id)?), hold.clone())));
    let asked = || {
        Some((
            "The request to the identity provider".into(),
            review.objection_to_request(consent.allow_few_admins.is_some())?,
        ))
    };
    let Some((what, hold)) = refused.or_else(asked) else {
        return Ok(());
    };
    Err(Error::input(format!("{what}: {hold}")).hint(match hold {
Hold::TooFewAdmins(_) => "Nothing was written. Promote someone in the same plan with --successor USER, or give --allow-few-admins REASON.",
        _ => "Nothing was written.",
    }))
}

/// Shows the review and gathers the confirmations. `None` if the person confirms nothing.
pub fn confirm(review: &Review, consent: Consent) -> Result<Option<Order>> {
    let waived = consent.allow_few_admins.is_some();
    let mut chosen = review.plan.ids();
    let rehearsal = review.rehearse(&chosen, waived);
    let ready: Vec<_> = review
        .pending()
        .filter(|item| rehearsal.is_ready(item.id))
        .collect();

    let account = &review.loaded.account;
    note(format!(
        "{} for {}, as {}. Policy: {}",
        review.plan.title,
        account.name,
        account.caller_name(),
        review.policy_name
    ));
    if let Some(run) = review.resumes {
        note(format!(
            "This continues run {run}, which has made {} of {}.",
            review.progress.settled.len(),
            text::count(review.plan.changes.len(), "change")
        ));
    }
    note("");
    for item in review.pending() {
        let card = review.card(item);
        let remark = match (rehearsal.verdicts.get(&item.id), card.loss, card.stops) {
            (Some(Verdict::Held(hold)), ..) => format!("  [held back: {hold}]"),
            (Some(Verdict::AlreadySo), ..) => "  [already so]".into(),
            (_, Some(_), _) => "  [cannot be undone]".into(),
            (.., stops) => stops
                .map(|stops| format!("  [{stops}]"))
                .unwrap_or_default(),
        };
        note(format!("{:>4}. {}{remark}", item.id, card.sentence));
    }
    note("");
    consequences(review, &rehearsal.diff).iter().for_each(note);

    let irreversible: Vec<_> = ready
        .iter()
        .filter(|item| item.change.loss().is_some())
        .map(|item| review.sentence(item))
        .collect();
    if !irreversible.is_empty() && !consent.allow_irreversible {
        let message = format!(
            "{} cannot be undone: {}",
            text::count(irreversible.len(), "change"),
            text::list(irreversible)
        );
        return Err(Error::input(message)
            .hint("Nothing was written. Add --allow-irreversible to go ahead."));
    }
    if !consent.yes && !ready.is_empty() {
        if !terminal::is_interactive() {
            return Err(
                Error::input("there is no terminal on which to confirm these changes")
                    .hint("Nothing was written. Add --yes to confirm them all."),
            );
        }
        let Some(dropped) = ask_each(review, &ready)? else {
            return Ok(None);
        };
        chosen.retain(|id| !dropped.contains(id));
        let rehearsal = review.rehearse(&chosen, waived);
        if !dropped.is_empty() {
            note("Without what you skipped, the access diff is:");
            condense(&rehearsal.diff)
                .iter()
                .for_each(|shift| note(format!("  {shift}")));
            rehearsal
                .holds()
                .for_each(|(id, hold)| note(format!("Change {id} is held back: {hold}")));
        }
        let count = chosen.iter().filter(|id| rehearsal.is_ready(**id)).count();
        if count == 0
            || !ask(&format!(
                "Apply {} to {}? [y/N] ",
                text::count(count, "change"),
                account.name
            ))?
            .eq_ignore_ascii_case("y")
        {
            return Ok(None);
        }
    }
    Ok(Some(Order {
        changes: chosen,
        approver: consent.approver,
        ticket: consent.ticket,
        waiver: consent.allow_few_admins,
    }))
}

/// The changes that are skipped, with those that depend on them. `None` if the person quits.
fn ask_each(review: &Review, ready: &[&PlannedChange]) -> Result<Option<BTreeSet<ChangeId>>> {
    let (mut dropped, mut all_reversible) = (BTreeSet::new(), false);
    for item in ready {
        let card = review.card(item);
        if dropped.contains(&item.id) {
            note(format!(
                "{}. {}: skipped, as it needs a change that you skipped",
                item.id, card.sentence
            ));
            continue;
        }
        if all_reversible && card.name_to_type.is_none() {
            continue;
        }
        note(format!("{}. {}", item.id, card.sentence));
        [
            Some(item.why.as_str()),
            Some(&card.request),
            card.loss,
            card.stops.as_deref(),
        ]
        .iter()
        .flatten()
        .for_each(|line| note(format!("   {line}")));
        let confirmed = loop {
            match &card.name_to_type {
                Some(name) => match ask(&format!(
                    "   Type {name} to confirm, or press Enter to skip: "
                ))? {
                    typed if typed.is_empty() || typed.eq_ignore_ascii_case(name) => {
                        break !typed.is_empty();
                    }
                    _ => note("   That is not the name."),
                },
                None => {
                    match ask("   y confirm, n skip, a confirm all that can be undone, q quit: ")?
                        .to_lowercase()
                        .as_str()
                    {
                        "q" => return Ok(None),
                        answer @ ("y" | "n" | "a") => {
                            all_reversible = answer == "a";
                            break answer != "n";
                        }
                        _ => {}
                    }
                }
            }
        };
        if !confirmed {
            dropped.insert(item.id);
            dropped = review.plan.with_dependants(&dropped);
        }
    }
    Ok(Some(dropped))
}
