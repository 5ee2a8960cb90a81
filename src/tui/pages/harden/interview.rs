//! Accepting a step of the pass: take what it proposes, then ask what only a person knows. Each
//! round waits for the analysis, so that it sees what the earlier ones have done.

use std::cmp::Reverse;
use std::collections::HashSet;

use itertools::Itertools;

use super::view::Interview;
use super::{designer, findings, pass, questions};
use crate::checks::{Check, Step};
use crate::hardening::{Advice, Fate, Section};
use crate::tui::actions::blocked::cannot_stage;
use crate::tui::binding::Blocked;
use crate::tui::page::Page;
use crate::tui::state::State;

pub fn cannot_begin(state: &State) -> Blocked {
    pass::not_on_a_step(state).or_else(|| cannot_stage(state))
}

pub fn begin(state: &mut State) {
    if let Some(step) = pass::selected_step(state) {
        state.workspace.work_on(step);
    }
    state.views.interview = pass::selected_step(state).map(|step| Interview {
        step,
        has_opened: false,
        handled: HashSet::new(),
    });
}

/// Whether it has more to do before the next key may act on the page.
pub fn is_under_way(state: &State) -> bool {
    state.views.interview.is_some() && state.prompts.is_empty()
}

pub fn go_on(state: &mut State) {
    while is_under_way(state) && state.workspace.is_analysed() && !state.has_file_effects() {
        let Some(mut interview) = state.views.interview.take() else {
            return;
        };
        let is_still_there = state.screen.page() == Page::Harden && cannot_stage(state).is_none();
        if is_still_there && take_turn(state, &mut interview) {
            state.views.interview = Some(interview);
        } else if is_still_there {
            conclude(state, interview.step);
        }
    }
}

/// False if nothing is left to take or to ask.
fn take_turn(state: &mut State, interview: &mut Interview) -> bool {
    if !std::mem::replace(&mut interview.has_opened, true) {
        match interview.step {
            Step::Teams => designer::offer_the_rest(state),
            Step::Environments if !state.account().is_small() => questions::analysts(state),
            _ => {}
        }
        return true;
    }
    let analysis = state.workspace.analysis();
    let is_due = |advice: &&Advice| {
        let finding = &advice.finding;
        analysis.outlook().fate(finding) == Fate::Left
            && !interview.handled.contains(&finding.key())
            && !advice.remedies.is_empty()
    };
    let mut due = analysis
        .advice(Section::Step(interview.step))
        .iter()
        .filter(is_due)
        .collect_vec();

    // Which destinations are prod decides what else is due.
    let is_unlabelled = |advice: &&Advice| advice.finding.check == Check::DestinationUnlabelled;
    if due.iter().any(is_unlabelled) {
        due.retain(is_unlabelled);
    }

    // One check at a time: an empty team that someone joins is not to be deleted.
    let proposed = due
        .iter()
        .filter(|advice| advice.proposal().is_some())
        .collect_vec();
    if let Some(check) = proposed.first().map(|advice| advice.finding.check) {
        let alike = proposed
            .iter()
            .filter(|advice| advice.finding.check == check);
        interview
            .handled
            .extend(alike.clone().map(|advice| advice.finding.key()));
        let remedies = alike
            .filter_map(|advice| advice.proposal())
            .cloned()
            .collect();
        findings::take_all(state, remedies);
        return true;
    }

    let Some(&worst) = due
        .iter()
        .min_by_key(|advice| Reverse(advice.finding.severity))
    else {
        return false;
    };
    let asks_the_same = |advice: &&&Advice| {
        advice.finding.object == worst.finding.object
            && advice.remedies[0].verb == worst.remedies[0].verb
    };
    interview.handled.extend(
        due.iter()
            .filter(asks_the_same)
            .map(|advice| advice.finding.key()),
    );
    findings::ask_about(state, &worst.clone());
    true
}

fn conclude(state: &mut State, step: Step) {
    let outlook = state.workspace.analysis().outlook();
    match outlook
        .remainder(|section| section == Section::Step(step))
        .open
    {
        0 => state.say("Nothing is left open in this step. Press n for the next."),
        open => state.warn(format!(
            "Still open here: {open}. Enter shows the choices; d declines."
        )),
    }
}
