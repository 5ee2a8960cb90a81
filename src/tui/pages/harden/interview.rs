//! Accepting a step of the pass: take what it proposes, then ask what only a person knows. Each
//! round waits for the analysis, so that it sees what the earlier ones have done.

use std::cmp::Reverse;
use std::collections::HashSet;

use itertools::Itertools;

use super::view::Interview;
use super::{findings, pass, questions, view};
use crate::checks::Step;
use crate::error::Result;
use crate::hardening::{Advice, Fate, Section, TeamFate, TeamOutlook};
use crate::policy::{Edit, Setting};
use crate::tui::actions::blocked::cannot_stage;
use crate::tui::binding::Blocked;
use crate::tui::content::Sheet;
use crate::tui::page::Page;
use crate::tui::prompt::{Choice, Dialog, Field, Form, typed};
use crate::tui::state::State;

pub fn cannot_begin(state: &State) -> Blocked {
    pass::not_on_a_step(state).or_else(|| cannot_stage(state))
}

pub fn begin(state: &mut State) {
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
            Step::Teams => show_layout(state),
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
    };
    let due = analysis
        .advice(Section::Step(interview.step))
        .iter()
        .filter(is_due)
        .collect_vec();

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

    let askable = due.iter().filter(|advice| !advice.remedies.is_empty());
    let Some(&worst) = askable
        .clone()
        .min_by_key(|advice| Reverse(advice.finding.severity))
    else {
        return false;
    };
    let asks_the_same = |advice: &&&Advice| {
        advice.finding.object == worst.finding.object
            && advice.remedies[0].verb == worst.remedies[0].verb
    };
    interview.handled.extend(
        askable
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

fn teams_of_step(state: &State) -> &[TeamOutlook] {
    state
        .workspace
        .analysis()
        .step(Step::Teams)
        .map_or(&[], |table| &table.teams)
}

fn show_layout(state: &mut State) {
    let teams = teams_of_step(state);
    let count = |fate| teams.iter().filter(|team| team.fate == fate).count();
    if count(TeamFate::Unchanged) == teams.len() {
        return;
    }
    let before = teams.len() - count(TeamFate::New);
    let after = teams.len() - count(TeamFate::Deleted);
    let mut sheet = Sheet::default();
    sheet.titled(format!("The teams afterwards: {after}, from {before}"));
    sheet.table(view::team_layout(teams));
    let mut dialog = Dialog::of(sheet).button("y", "stage this", Choice::go_on());
    if count(TeamFate::New) > 0 {
        dialog = dialog.button("e", "edit the new names", Choice::new(ask_for_team_names));
    }
    state.open(dialog);
}

fn ask_for_team_names(state: &mut State) {
    let mut form = Form::new("Names of the new teams", "");
    let mut slots = Vec::new();
    let mut usual_names = Vec::new();
    for team in teams_of_step(state)
        .iter()
        .filter(|team| team.fate == TeamFate::New)
    {
        slots.push(form.add(Field::new(&team.holds).value(Some(&team.name)), typed::text));
        usual_names.push(team.usual_name.clone());
    }
    state.open(form.on_submit(move |state, values| {
        let names: Vec<_> = slots.iter().map(|slot| slot.get(values)).try_collect()?;
        name_teams(state, &usual_names, &names)
    }));
}

fn name_teams(state: &mut State, usual_names: &[String], names: &[String]) -> Result<(), String> {
    if names.iter().any(String::is_empty)
        || !names.iter().map(|name| name.to_lowercase()).all_unique()
    {
        return Err("Each team needs a name of its own.".into());
    }
    if let Some(taken) = names
        .iter()
        .find(|name| state.account().team_named(name).is_some())
    {
        return Err(format!("There is already a team named {taken}."));
    }
    let mut edits = Vec::new();
    for (usual, name) in usual_names.iter().zip(names) {
        let setting = if name == usual {
            Setting::Unset
        } else {
            Setting::typed(name)
        };
        edits.push(Edit::set(&["team_names", usual], setting));
    }
    state.decide(edits);
    // The layout is shown again, under the new names.
    if let Some(interview) = &mut state.views.interview {
        interview.has_opened = false;
    }
    Ok(())
}
