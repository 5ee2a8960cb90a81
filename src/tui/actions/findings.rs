//! Taking, altering or declining the fix for a finding, on whichever page it shows.

use std::collections::HashSet;

use itertools::Itertools;
use jiff::ToSpan;

use super::{blocked::cannot_stage, fields::day_field, pass, questions};
use crate::{
    account::Object,
    checks::{Finding, FindingKey, Status},
    plan::{
        Action, Cause, Remedy, Staged,
        pass::{Advice, Section},
    },
    policy::{Day, Edit, Exception},
    text,
    tui::{
        binding::Blocked,
        content::Target,
        effect::FileEffect,
        prompt::{Choice, Entry, Field, Form, FormKind, Picker, Values},
        state::State,
    },
};

/// How long a declined finding stays so, unless another date is typed.
const USUAL_EXCEPTION_DAYS: i64 = 90;

fn key_under_cursor(state: &State) -> Option<&FindingKey> {
    match &state.screen.current_line()?.subject {
        Some(Target::Finding(key)) => Some(key),
        _ => None,
    }
}

fn current(state: &State) -> Option<Advice> {
    let key = key_under_cursor(state)?;
    let advice = state.workspace.analysis().advice(Section::of(key.check));
    advice
        .iter()
        .find(|advice| advice.finding.key() == *key)
        .cloned()
}

/// Staging in a step changes only what later steps find, so its own keys need not wait.
pub fn is_advice_behind(state: &State) -> bool {
    match state.screen.selected() {
        Some(Target::Section(section)) => !state.workspace.is_advice_current(*section),
        _ => !state.workspace.is_analysed(),
    }
}

pub fn no_finding(state: &State) -> Blocked {
    key_under_cursor(state)
        .is_none()
        .then_some("put the cursor on a finding")
}

pub fn cannot_toggle(state: &State) -> Blocked {
    no_finding(state).or_else(|| cannot_stage(state))
}

/// Gives how many operations went.
fn unstage_fix(state: &mut State, finding: &Finding) -> usize {
    let key = finding.key();
    state
        .workspace
        .unstage(|staged| staged.finding() == Some(&key))
}

pub fn toggle(state: &mut State) {
    let Some(Advice { finding, remedies }) = current(state) else {
        return;
    };
    if unstage_fix(state, &finding) > 0 {
        state.say("Unstaged.");
        return;
    }
    match remedies.into_iter().next() {
        Some(remedy) if remedy.by_default => take(state, &finding, remedy),
        _ => options(state),
    }
}

/// The default remedies of a section's findings that nothing staged answers.
pub fn open_defaults(state: &State, section: Section) -> impl Iterator<Item = (&Finding, &Remedy)> {
    let answered: HashSet<_> = state
        .workspace
        .staged()
        .operations
        .iter()
        .filter_map(Staged::finding)
        .collect();
    let advice = state.workspace.analysis().advice(section).iter();
    let open = advice.filter(move |advice| !answered.contains(&advice.finding.key()));
    open.filter_map(|advice| Some((&advice.finding, advice.default_remedy()?)))
}

pub fn nothing_to_accept(state: &State) -> Blocked {
    if let Some(why) = pass::not_on_a_step(state).or_else(|| cannot_stage(state)) {
        return Some(why);
    }
    let mut defaults = open_defaults(state, Section::Step(pass::selected_step(state)?));
    defaults
        .next()
        .is_none()
        .then_some("this step proposes nothing more by default")
}

pub fn accept_all(state: &mut State) {
    let Some(step) = pass::selected_step(state) else {
        return;
    };
    let mut operations = Vec::new();
    let mut edits = Vec::new();
    let mut documents = Vec::new();
    for (_, remedy) in open_defaults(state, Section::Step(step)) {
        match remedy.action.clone() {
            Action::Stage(staged) => operations.push(*staged),
            Action::Decide(more) => edits.extend(more),
            Action::Save(document) => documents.push(document),
            Action::Ask(_) => {}
        }
    }
    state.stage(operations);
    if !edits.is_empty() {
        state.decide(edits);
    }
    for document in documents {
        state.ask_for(FileEffect::Save(document));
    }
}

pub fn options(state: &mut State) {
    let Some(Advice { finding, remedies }) = current(state) else {
        state.warn("What is staged already deals with that.");
        return;
    };
    let about = finding.check.about();
    let guidance = if remedies.is_empty() {
        about.fix.clone()
    } else {
        remedies
            .iter()
            .filter_map(|remedy| remedy.caution.as_deref())
            .unique()
            .join(" ")
    };
    let intro = format!("{}.\n{}\n{guidance}", finding.message, about.why);

    let mut entries = Vec::new();
    if let Some(staged) = state.workspace.staged_for(&Cause::Finding(finding.key())) {
        entries.push(Entry::new(
            format!("Unstage: {}", staged.title),
            Choice::Unstage(vec![staged.clone()]),
        ));
    }
    for remedy in remedies {
        let label = remedy.label.clone();
        entries.push(Entry::new(
            label,
            Choice::TakeRemedy(Box::new(finding.clone()), Box::new(remedy)),
        ));
    }
    let decline = match finding.status {
        Status::Excepted => "Reopen it",
        Status::Open | Status::Unknown => "Decline, with a reason and a date",
    };
    entries.push(Entry::new(
        decline,
        Choice::Decline(Box::new(finding.clone())),
    ));
    if finding.object != Object::Account {
        entries.push(Entry::new(
            format!("Go to {}", finding.subject),
            Choice::Follow(finding.object.clone().into()),
        ));
    }
    state.open(Picker::new(format!("{}: {}", finding.subject, about.title), entries).intro(intro));
}

pub fn take(state: &mut State, finding: &Finding, remedy: Remedy) {
    if let Some(why) = cannot_stage(state) {
        state.warn(why);
        return;
    }
    match remedy.action {
        Action::Stage(staged) => state.stage(vec![*staged]),
        Action::Decide(edits) => state.decide(edits),
        Action::Save(document) => state.ask_for(FileEffect::Save(document)),
        Action::Ask(question) => questions::ask(state, question, finding),
    }
}

pub fn decline_current(state: &mut State) {
    if let Some(advice) = current(state) {
        decline(state, advice.finding);
    }
}

/// Or reopens it, if it is declined.
pub fn decline(state: &mut State, finding: Finding) {
    let check = finding.check.to_string();
    let subject = finding.subject.clone();
    if finding.status == Status::Excepted {
        state.decide(vec![Edit::Unexcept { check, subject }]);
        return;
    }
    let until = text::day(state.now).saturating_add(USUAL_EXCEPTION_DAYS.days());
    let fields = [
        Field::new("Reason").hint("why it is acceptable"),
        day_field("Until").value(Some(until)),
    ];
    let form = Form::new(
        FormKind::Decline(Box::new(finding)),
        format!("Decline {check} for {subject}"),
        fields,
    );
    state.open(form.intro("It stays visible as excepted, and opens again after the date."));
}

pub fn submit_exception(
    state: &mut State,
    finding: &Finding,
    values: &Values,
) -> Result<(), String> {
    let [reason, until] = values.get();
    let expires: Day = until.parse()?;
    if reason.is_empty() || expires.0 < text::day(state.now) {
        return Err("An exception needs a reason, and a date that has not passed.".into());
    }
    unstage_fix(state, finding);
    let exception = Exception {
        check: finding.check.to_string(),
        subject: finding.subject.clone(),
        reason: reason.into(),
        expires,
        by: Some(state.account().caller_name()),
    };
    state.decide(vec![Edit::Except(exception)]);
    Ok(())
}
