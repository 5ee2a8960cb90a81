//! Gathering the decisions on a review, from flags or at the terminal.

use clap::builder::NonEmptyStringValueParser;

use super::preview;
use super::terminal::{
    ask, note, {self},
};
use crate::account::condense;
use crate::app::{AccessFileUpdate, Approval, Decisions, OperationState, Review};
use crate::error::{Error, Result};
use crate::plan::{Hold, OperationId};
use crate::text;

#[derive(clap::Args, Clone)]
pub struct Consent {
    /// Confirm every operation without asking
    #[arg(long, short)]
    yes: bool,
    /// Allow changes that cannot be undone. Without it, any command but `onboard` refuses them
    #[arg(long)]
    pub allow_irreversible: bool,
    /// Go below the minimum of administrators, as long as one remains. The reason is journalled
    #[arg(long, value_name = "REASON", value_parser = NonEmptyStringValueParser::new())]
    allow_few_admins: Option<String>,
    /// Who approved this run, for the journal
    #[arg(long, value_name = "NAME")]
    approver: Option<String>,
    /// The ticket of this run, for the journal
    #[arg(long, value_name = "ID")]
    ticket: Option<String>,
    /// Write what the run changes into the access file too. This is the default
    #[arg(long, overrides_with = "no_update_access_file")]
    update_access_file: bool,
    /// Leave the access file as it is, so that its next plan takes these changes back
    #[arg(long, overrides_with = "update_access_file")]
    no_update_access_file: bool,
}

impl Consent {
    /// The review with nothing decided, and with what the flags say for the journal.
    pub fn decisions(&self, review: Review) -> Decisions {
        let mut decisions = Decisions::new(review);
        decisions.approval = Approval {
            approver: self.approver.clone(),
            ticket: self.ticket.clone(),
        };
        if self.no_update_access_file {
            decisions.access_file = AccessFileUpdate::LeaveAlone;
        }
        if let Some(reason) = &self.allow_few_admins {
            decisions.waive_minimum(reason.clone());
        }
        decisions
    }

    pub fn ensure_confirmable(&self) -> Result<()> {
        if self.yes || terminal::is_interactive() {
            return Ok(());
        }
        Err(
            Error::input("there is no terminal on which to confirm these changes")
                .hint("Nothing was written. Add --yes to confirm them all."),
        )
    }

    fn ensure_allows(&self, decisions: &Decisions, operations: &[OperationId]) -> Result<()> {
        let mut irreversible = decisions.writes_of(operations);
        irreversible.retain(|planned| planned.change.loss().is_some());
        if irreversible.is_empty() || self.allow_irreversible {
            return Ok(());
        }
        let count = text::count(irreversible.len(), "change");
        let sentences = irreversible
            .iter()
            .map(|planned| decisions.review().sentence(&planned.change));
        Err(Error::input(format!(
            "{count} cannot be undone: {}",
            text::list(sentences)
        ))
        .hint("Nothing was written. Add --allow-irreversible to go ahead."))
    }
}

/// A plan that was made a moment ago and runs into a guard is refused whole.
pub fn ensure_unguarded(decisions: &Decisions) -> Result<()> {
    let review = decisions.review();
    for (id, hold) in decisions.objections() {
        let Some(planned) = review.plan.operation(id).filter(|_| hold.is_refusal()) else {
            continue;
        };
        let hint = match hold {
            Hold::TooFewAdmins(_) => {
                "Nothing was written. Promote someone in the same plan with --successor USER, or \
                 give --allow-few-admins REASON."
            }
            _ => "Nothing was written.",
        };
        return Err(Error::input(format!("{}: {hold}", review.title(planned))).hint(hint));
    }
    Ok(())
}

/// False if the person confirms nothing.
pub fn gather(decisions: &mut Decisions, consent: &Consent) -> Result<bool> {
    let undecided = decisions.undecided();
    consent.ensure_allows(decisions, &undecided)?;
    let edits_the_policy = decisions
        .going_ahead()
        .any(|planned| !planned.policy_edits.is_empty());
    let has_writes = edits_the_policy || !decisions.writes_of(&undecided).is_empty();
    // Manual tasks alone need no flag in a script: a person carries them out.
    if consent.yes || undecided.is_empty() || (!has_writes && !terminal::is_interactive()) {
        decisions.confirm_everything();
        return Ok(true);
    }
    consent.ensure_confirmable()?;

    while let Some(ids) = next_to_decide(decisions) {
        if !ask_about(decisions, &ids)? {
            return Ok(false);
        }
    }
    let confirmed = decisions.in_state(&OperationState::Confirmed);
    // Skipping one operation can free another that was held back.
    consent.ensure_allows(decisions, &confirmed)?;
    if !decisions.in_state(&OperationState::Skipped).is_empty() {
        show_what_remains(decisions);
    }
    if confirmed.is_empty() {
        return Ok(false);
    }
    let operations = text::count(confirmed.len(), "operation");
    let changes = text::count(decisions.writes_of(&confirmed).len(), "change");
    let account = &decisions.review().loaded.account.name;
    let answer = ask(&format!(
        "Apply {operations} ({changes}) to {account}? [y/N] "
    ))?;
    Ok(answer.eq_ignore_ascii_case("y"))
}

fn show_what_remains(decisions: &Decisions) {
    let review = decisions.review();
    let title = |id| {
        review
            .plan
            .operation(id)
            .map(|planned| review.title(planned))
            .unwrap_or_default()
    };
    for id in decisions.in_state(&OperationState::Dropped) {
        note(format!(
            "{}: skipped, as it needs something that you skipped",
            title(id)
        ));
    }
    note("Without what you skipped, the access diff is:");
    for shift in condense(decisions.diff()) {
        note(format!("  {shift}"));
    }
    for (id, hold) in decisions.objections() {
        note(format!("{} is held back: {hold}", title(id)));
    }
}

fn describe(decisions: &Decisions, id: OperationId) {
    let review = decisions.review();
    let Some(planned) = review.plan.operation(id) else {
        return;
    };
    preview::show_operation(decisions, planned);
    note(format!("      Why: {}", planned.why));
    for write in decisions.ready_writes(id) {
        if let Some(loss) = write.change.loss() {
            note(format!("      This cannot be undone: {loss}."));
        }
    }
}

/// The first undecided operation or, if it cannot be undone, all that are folded with it.
fn next_to_decide(decisions: &Decisions) -> Option<Vec<OperationId>> {
    let groups = decisions.review().groups.iter();
    let mut ids = groups
        .map(|group| decisions.undecided_among(&group.ids))
        .find(|ids| !ids.is_empty())?;
    if decisions.names_at_stake(&ids).is_empty() {
        ids.truncate(1);
    }
    Some(ids)
}

/// Has the person confirm or skip some operations. False if they quit.
fn ask_about(decisions: &mut Decisions, ids: &[OperationId]) -> Result<bool> {
    if let [only] = ids {
        describe(decisions, *only);
    } else {
        note(format!(
            "      This cannot be undone for {}.",
            decisions.names_at_stake(ids).join(", ")
        ));
        let phrase = decisions.names_to_type(ids).concat();
        let answer = ask(&format!(
            "   Type {phrase} to confirm them all, or press Enter to take each alone: "
        ))?;
        if decisions.confirm(ids, &[&answer]).is_err() {
            for id in ids {
                ask_about(decisions, &[*id])?;
            }
        }
        return Ok(true);
    }
    if !decisions.names_to_type(ids).is_empty() {
        ask_for_names(decisions, ids)?;
        return Ok(true);
    }
    loop {
        let answer = ask("   y confirm, n skip, a confirm all that can be undone, q quit: ")?;
        match answer.to_lowercase().as_str() {
            "y" => decisions.confirm(ids, &[])?,
            "n" => decisions.skip(ids),
            "a" => {
                decisions.confirm_reversible();
            }
            "q" => return Ok(false),
            _ => continue,
        }
        return Ok(true);
    }
}

fn ask_for_names(decisions: &mut Decisions, ids: &[OperationId]) -> Result<()> {
    loop {
        let mut typed = Vec::new();
        for name in decisions.names_to_type(ids) {
            let answer = ask(&format!(
                "   Type {name} to confirm, or press Enter to skip: "
            ))?;
            if answer.is_empty() {
                decisions.skip(ids);
                return Ok(());
            }
            typed.push(answer);
        }
        let typed: Vec<_> = typed.iter().map(String::as_str).collect();
        match decisions.confirm(ids, &typed) {
            Ok(()) => return Ok(()),
            Err(error) => note(format!("   {error}")),
        }
    }
}
