//! Taking, altering or declining the fix for a finding, on whichever page it shows.

use std::collections::HashSet;

use itertools::Itertools;
use jiff::ToSpan;

use super::{designer, questions, view};
use crate::account::Object;
use crate::checks::{Check, Finding, Status};
use crate::error::Result;
use crate::hardening::{Action, Advice, Remedy, Section, StepRow, StepTable};
use crate::plan::Staged;
use crate::policy::{Day, Edit, Exception};
use crate::text;
use crate::tui::actions::blocked::cannot_stage;
use crate::tui::actions::{access_file, navigate};
use crate::tui::binding::Blocked;
use crate::tui::content::Target;
use crate::tui::prompt::{Choice, Field, Form, MenuItem, Picker, typed};
use crate::tui::state::State;

/// How long a declined finding stays so, unless another date is typed.
const USUAL_EXCEPTION_DAYS: i64 = 90;
const MESSAGES_SHOWN: usize = 4;

/// The findings that the line under the cursor stands for.
fn current(state: &State) -> Vec<&Advice> {
    let analysis = state.workspace.analysis();
    let left = &analysis.outlook().left;
    // A list of what is left has findings that only staging brings about.
    let lists_what_is_left = !matches!(state.screen.selected(), Some(Target::Section(_)));
    let among = |check: Check, is_meant: &dyn Fn(&Finding) -> bool| {
        let is_meant = |advice: &&Advice| is_meant(&advice.finding);
        let found = left.iter().filter(is_meant).collect_vec();
        if lists_what_is_left && !found.is_empty() {
            return found;
        }
        analysis
            .advice(Section::of(check))
            .iter()
            .filter(is_meant)
            .collect()
    };
    match state.screen.subject() {
        Some(Target::Finding(key)) => among(key.check, &|finding| {
            finding.check == key.check && finding.key() == *key
        }),
        Some(Target::Cause(key)) => among(key.check, &|finding| key.covers(finding)),
        Some(Target::Decision(..)) => current_row(state)
            .map(|(table, row)| table.advice_of(row).collect())
            .unwrap_or_default(),
        _ => Vec::new(),
    }
}

pub fn current_row(state: &State) -> Option<(&StepTable, &StepRow)> {
    let Target::Decision(step, key) = state.screen.subject()? else {
        return None;
    };
    let table = state.workspace.analysis().step(*step)?;
    Some((table, table.rows.iter().find(|row| row.key == *key)?))
}

/// Staging in a step changes only what later steps find, so its own keys need not wait.
pub fn is_advice_behind(state: &State) -> bool {
    match state.screen.selected() {
        Some(Target::Section(section)) => !state.workspace.is_advice_current(*section),
        _ => !state.workspace.is_analysed(),
    }
}

pub fn no_finding(state: &State) -> Blocked {
    let is_on_one = matches!(
        state.screen.subject(),
        Some(Target::Finding(_) | Target::Cause(_) | Target::Decision(..))
    );
    (!is_on_one).then_some("put the cursor on a finding")
}

pub fn cannot_toggle(state: &State) -> Blocked {
    no_finding(state)
        .filter(|_| !designer::is_under_cursor(state))
        .or_else(|| cannot_stage(state))
}

/// What is staged in answer to the line under the cursor.
fn staged_fixes(state: &State) -> Vec<Staged> {
    let keys: HashSet<_> = current(state)
        .iter()
        .map(|advice| advice.finding.key())
        .collect();
    let is_fix = |staged: &&Staged| match state.screen.subject() {
        Some(Target::Decision(step, row)) => view::fixes_of(*step, row, staged),
        _ => staged.finding().is_some_and(|key| keys.contains(key)),
    };
    state
        .workspace
        .staged()
        .operations
        .iter()
        .filter(is_fix)
        .cloned()
        .collect()
}

/// Takes what is proposed, or takes it back. Where nothing is proposed, it asks.
pub fn toggle(state: &mut State) {
    if designer::is_under_cursor(state) {
        return designer::next_choice(state);
    }
    let staged = staged_fixes(state);
    if !staged.is_empty() {
        state.workspace.unstage_each(&staged);
        return state.say("Unstaged.");
    }
    let advice = current(state);
    let proposals = advice
        .iter()
        .filter_map(|advice| advice.proposal())
        .cloned()
        .collect_vec();
    if !proposals.is_empty() {
        return take_all(state, proposals);
    }
    if let Some(demotion) = current_row(state).and_then(|(_, row)| row.demotion.as_ref()) {
        return match demotion.staged.clone() {
            Ok(staged) => state.stage(vec![staged]),
            Err(what) => state.warn(format!("That is {what}, who stays an administrator.")),
        };
    }
    match advice.first() {
        Some(&first) => ask_about(state, &first.clone()),
        None => options(state),
    }
}

/// Asks its question, if its first remedy is one that explains itself. Otherwise offers the
/// choices.
pub fn ask_about(state: &mut State, advice: &Advice) {
    match advice.remedies.first() {
        Some(remedy) if remedy.is_plain_question() => take(state, &advice.finding, remedy.clone()),
        _ => state.open(choices(&[advice], Vec::new())),
    }
}

pub fn take_all(state: &mut State, remedies: Vec<Remedy>) {
    let mut operations = Vec::new();
    let mut edits = Vec::new();
    let mut accepted = Vec::new();
    for action in remedies.iter().flat_map(Remedy::actions) {
        match action.clone() {
            Action::Stage(staged) => operations.push(*staged),
            Action::Decide(more) => edits.extend(more),
            Action::Accept(mismatch) => accepted.push(*mismatch),
            Action::Ask(_) => {}
        }
    }
    // The members of one team share its fix.
    let mut causes = HashSet::new();
    operations.retain(|staged| staged.cause.is_none() || causes.insert(staged.cause.clone()));
    state.stage(operations);
    if !accepted.is_empty() {
        access_file::accept(state, accepted);
    }
    if !edits.is_empty() {
        state.decide(edits);
    }
}

pub fn options(state: &mut State) {
    let advice = current(state);
    if !advice.is_empty() {
        return state.open(choices(&advice, staged_fixes(state)));
    }
    match current_row(state) {
        Some((_, row)) => navigate::follow(state, &row.key.object.clone().into()),
        None => state.warn("What is staged already deals with that."),
    }
}

/// All that can be done about one subject's findings. `advice` is not empty.
fn choices(advice: &[&Advice], staged: Vec<Staged>) -> Picker {
    let finding = &advice[0].finding;
    let about = finding.check.about();
    let mut entries = Vec::new();
    for staged in &staged {
        entries.push(MenuItem::new(
            format!("Unstage: {}", staged.title),
            Choice::unstage(vec![staged.clone()]),
        ));
    }
    let mut cautions = Vec::new();
    for Advice { finding, remedies } in advice {
        for remedy in remedies {
            cautions.extend(remedy.caution.as_deref());
            if staged.iter().any(|staged| staged.title == remedy.label) {
                continue;
            }
            let choice = Choice::of(
                |state, (finding, remedy)| take(state, &finding, remedy),
                (finding.clone(), remedy.clone()),
            );
            entries.push(MenuItem::new(&remedy.label, choice));
        }
    }
    let guidance = if entries.is_empty() {
        about.fix.clone()
    } else {
        cautions.iter().unique().join(" ")
    };
    let findings = advice
        .iter()
        .map(|advice| advice.finding.clone())
        .collect_vec();
    let found = findings
        .iter()
        .map(|finding| &finding.message)
        .unique()
        .take(MESSAGES_SHOWN)
        .join("; ");
    let label = if are_declined(&findings) {
        "Reopen it"
    } else {
        "Decline, with a reason and a date"
    };
    entries.push(MenuItem::new(label, Choice::of(decline, findings)));
    // A hasty Enter must not act on what is only suspected.
    let changes_nothing = |advice: &&Advice| {
        advice
            .remedies
            .first()
            .is_none_or(|first| first.staged().is_none())
    };
    let is_suspicion = finding.status == Status::Unknown && !advice.iter().all(changes_nothing);
    let position = if is_suspicion { 0 } else { entries.len() };
    entries.insert(position, MenuItem::new("Leave it for now", Choice::go_on()));
    if finding.object != Object::Account {
        entries.push(MenuItem::new(
            format!("Go to {}", finding.subject),
            Choice::of(navigate::go_to, finding.object.clone().into()),
        ));
    }
    let entries = entries.into_iter().unique_by(|entry| entry.label.clone());
    let intro = format!("{}.\n{}\n{guidance}", text::capitalised(&found), about.why);
    Picker::new(format!("{}: {}", finding.subject, about.title), entries).intro(intro)
}

pub fn take(state: &mut State, finding: &Finding, remedy: Remedy) {
    if let Some(why) = cannot_stage(state) {
        state.warn(why);
        return;
    }
    match remedy.action {
        Action::Ask(question) => questions::ask(state, question, finding),
        Action::Stage(_) | Action::Decide(_) | Action::Accept(_) => take_all(state, vec![remedy]),
    }
}

pub fn decline_current(state: &mut State) {
    let findings = current(state)
        .iter()
        .map(|advice| advice.finding.clone())
        .collect();
    decline(state, findings);
}

fn are_declined(findings: &[Finding]) -> bool {
    findings
        .iter()
        .all(|finding| finding.status == Status::Excepted)
}

/// Or reopens them, if they are all declined.
pub fn decline(state: &mut State, mut findings: Vec<Finding>) {
    if findings.is_empty() {
        return state.warn("There is no finding to decline.");
    }
    if are_declined(&findings) {
        let reopen = |finding: Finding| Edit::Unexcept {
            roles: None,
            check: finding.check.to_string(),
            subject: finding.subject,
        };
        return state.decide(findings.into_iter().map(reopen).collect());
    }
    findings.retain(|finding| finding.status != Status::Excepted);
    let until = text::day(state.now).saturating_add(USUAL_EXCEPTION_DAYS.days());
    let title = format!(
        "Decline for {}",
        text::list(findings.iter().map(|finding| &finding.subject).unique())
    );
    let titles = findings
        .iter()
        .map(|finding| &finding.check.about().title)
        .unique()
        .join(". ");
    let intro = format!("{titles}.\nIt stays visible as declined, and opens again after the date.");
    let mut form = Form::new(title, &intro);
    let reason = form.add(
        Field::new("Reason").hint("why it is acceptable"),
        typed::text,
    );
    let until = form.add(Field::day("Until").value(Some(until)), str::parse::<Day>);
    state.open(form.on_submit(move |state, values| {
        except(state, &findings, &reason.get(values)?, until.get(values)?)
    }));
}

fn except(
    state: &mut State,
    findings: &[Finding],
    reason: &str,
    expires: Day,
) -> Result<(), String> {
    if reason.is_empty() || expires.0 < text::day(state.now) {
        return Err("An exception needs a reason, and a date that has not passed.".into());
    }
    let keys: HashSet<_> = findings.iter().map(Finding::key).collect();
    state
        .workspace
        .unstage(|staged| staged.finding().is_some_and(|key| keys.contains(key)));
    for step in findings
        .iter()
        .filter_map(|finding| finding.check.about().step)
    {
        state.workspace.work_on(step);
    }
    let except = |finding: &Finding| {
        Edit::Except(Exception {
            check: finding.check.to_string(),
            subject: finding.subject.clone(),
            roles: state.facts().roles_behind(finding),
            reason: reason.into(),
            expires,
            by: Some(state.account().caller_name()),
        })
    };
    let edits = findings.iter().map(except).collect();
    state.decide(edits);
    Ok(())
}
