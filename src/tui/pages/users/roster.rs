//! Comparing the users with a roster, and holding people to their jobs.

use std::path::PathBuf;

use itertools::Itertools;

use crate::account::{Object, UserId};
use crate::checks::Check;
use crate::error::{Error, Result};
use crate::plan::Staged;
use crate::roster::{Comparison, FileReading, Layout, NOT_UNDERSTOOD, Roster, Standing};
use crate::text;
use crate::tui::actions::blocked::{cannot_stage, in_review};
use crate::tui::actions::{day_order, day_order_field, names, optional};
use crate::tui::binding::Blocked;
use crate::tui::content::{Line, Sheet, Target, Tone, dim, number, plain, toned};
use crate::tui::page::{Focus, Page};
use crate::tui::prompt::{Choice, Dialog, Field, Form, FormKind, Values};
use crate::tui::state::State;
use crate::tui::work::{Fetch, Showing};

const NO_COLUMN: &str = "none";

pub fn partly_read(state: &State) -> Blocked {
    state
        .account()
        .why_partial()
        .map(|_| "the account has not been read in full")
}

pub fn ask_for_file(state: &mut State) {
    let file_hint = if state.setup.has_directory {
        "CSV, TSV or XLSX; empty for the directory"
    } else {
        "CSV, TSV or XLSX"
    };
    let column = |label| Field::new(label).hint("its header, if it is not found");
    let fields = [
        Field::new("File").hint(file_hint),
        column("Address column"),
        column("Status column"),
        day_order_field(),
    ];
    let intro = "An HR sheet, or an export of users from Okta, Entra or Google.";
    state.open(Form::new(FormKind::Roster, "Compare with a roster", fields).intro(intro));
}

pub fn submit_file(state: &mut State, values: &Values) -> Result<(), String> {
    let [file, email, status, dates] = values.get();
    let dates = day_order(dates)?;
    if file.is_empty() && state.setup.has_directory {
        state.fetch(Fetch::Directory(Showing::Open));
        return Ok(());
    }
    if file.is_empty() {
        return Err("Name a file.".into());
    }
    let layout = Layout {
        email: optional(email),
        status: optional(status),
        ..Layout::default()
    };
    state.fetch(Fetch::Roster(file.into(), Box::new(layout), dates));
    Ok(())
}

/// Shows what the file has, and asks what it means.
pub fn ask_for_mapping(state: &mut State) {
    let Some(reading) = state
        .workspace
        .inputs()
        .roster
        .as_ref()
        .and_then(|roster| roster.file.as_ref())
    else {
        return;
    };
    let Layout {
        email,
        status,
        end_date,
        left,
        here,
        all_here,
        ..
    } = &reading.layout;
    let column =
        |label, header: &Option<String>| Field::new(label).hint("as found").value(header.as_ref());
    let statuses = |label, words: &[String]| {
        Field::new(label)
            .hint("statuses, with commas")
            .value(Some(words.join(", ")))
    };
    let status = if *all_here {
        Some(NO_COLUMN.to_owned())
    } else {
        status.clone()
    };
    let fields = [
        column("Address column", email),
        column("Status column", &status).hint("as found; none, if all in it are still here"),
        column("Last day column", end_date),
        statuses("Mean gone", left),
        statuses("Mean still here", here),
        day_order_field(),
    ];
    let unclear = reading
        .statuses
        .keys()
        .filter(|(_, meaning)| *meaning == NOT_UNDERSTOOD)
        .map(|(words, _)| words);
    let mut intro = format!("The columns are {}.", reading.headers.join(", "));
    let unclear = text::list(unclear);
    if !unclear.is_empty() {
        intro += &format!("\nNot understood: {unclear}.");
    }
    intro += "\nYour answers are remembered for files with these columns.";
    state.open(
        Form::new(
            FormKind::RosterMapping(reading.path.clone()),
            "What the file means",
            fields,
        )
        .intro(&intro),
    );
}

pub fn submit_mapping(state: &mut State, path: PathBuf, values: &Values) -> Result<(), String> {
    let [email, status, end_date, left, here, dates] = values.get();
    let all_here = status.eq_ignore_ascii_case(NO_COLUMN);
    let layout = Layout {
        email: optional(email),
        status: optional(status).filter(|_| !all_here),
        end_date: optional(end_date),
        left: names(left),
        here: names(here),
        all_here,
        ..Layout::default()
    };
    state.fetch(Fetch::Roster(path, Box::new(layout), day_order(dates)?));
    Ok(())
}

fn describe_reading(sheet: &mut Sheet, reading: &FileReading) {
    sheet.bullets("Columns", &reading.columns);
    let statuses = reading
        .statuses
        .iter()
        .map(|((words, meaning), rows)| Line::new([number(*rows), plain(words)], [dim(*meaning)]));
    sheet.section("Statuses", statuses);
}

pub fn directory_arrived(state: &mut State, result: Result<Roster, Error>, showing: Showing) {
    let has_file = state
        .workspace
        .inputs()
        .roster
        .as_ref()
        .is_some_and(|roster| !roster.is_directory);
    match (result, showing) {
        (Ok(_), Showing::Quiet) if has_file => {}
        (Ok(roster), Showing::Quiet) => state.workspace.set_roster(roster),
        (Ok(roster), Showing::Open) => {
            state.workspace.set_roster(roster);
            present(state);
        }
        (Err(error), Showing::Quiet) => {
            state.warn(&error.message);
            state.workspace.set_directory_failure(error.message);
        }
        (Err(error), Showing::Open) => state.show_error(&error, None),
    }
}

fn list_differences(sheet: &mut Sheet, comparison: &Comparison) {
    let people = |standing| {
        let people = comparison
            .people
            .iter()
            .filter(move |person| person.standing == standing);
        people.map(|person| Line::new([plain(person.email)], [dim(&person.note)]))
    };
    let mut groups = Vec::new();
    for group in &comparison.groups {
        if let Some(difference) = group.difference() {
            groups.push(Line::new([plain(&group.name)], [dim(difference)]));
        }
    }
    sheet.section("Have left", people(Standing::Left));
    sheet.section("Cannot be told", people(Standing::Unknown));
    if comparison.doubt.is_none() {
        sheet.section("Not in the roster", people(Standing::NotInRoster));
        sheet.section("Groups and teams", groups);
    }
}

pub fn present(state: &mut State) {
    let facts = state.facts();
    let (Some(comparison), Some(roster)) = (facts.comparison(), &facts.inputs.roster) else {
        return;
    };
    let mut dialog = Dialog::new(&roster.origin, &comparison.summary());
    let causes = comparison.unknown_causes();
    for warning in causes
        .iter()
        .chain(&roster.warnings)
        .chain(&comparison.doubt)
    {
        dialog.sheet.push(toned(warning, Tone::Warn));
    }
    list_differences(&mut dialog.sheet, &comparison);
    if let Some(reading) = &roster.file {
        describe_reading(&mut dialog.sheet, reading);
        dialog = dialog.button("c", "map columns", Choice::MapRoster);
    }
    if !roster.is_directory && comparison.doubt.is_none() {
        let absent = comparison
            .people
            .iter()
            .filter(|person| person.standing == Standing::NotInFivetran);
        dialog
            .sheet
            .bullets("Not in Fivetran", absent.map(|person| person.email));
    }
    let leavers = comparison
        .users(Standing::Left)
        .map(|(user, _)| user.id.clone())
        .collect_vec();
    if !leavers.is_empty() {
        dialog = dialog.button("m", "mark the leavers", Choice::MarkLeavers(leavers));
    }
    let (edits, _) = comparison.for_policy(facts.policy);
    if !edits.is_empty() {
        dialog = dialog.button("f", "fill in jobs and dates", Choice::Decide(edits));
    }
    state.open(dialog);
}

pub fn mark_leavers(state: &mut State, users: &[UserId]) {
    if let Some(why) = in_review(state) {
        return state.warn(why);
    }
    let rows = users
        .iter()
        .map(|id| Target::Object(Object::User(id.clone())))
        .collect_vec();
    state.arrive(Page::Users, rows.first(), Focus::List);
    state.say(format!(
        "Marked {}. Press o to offboard them.",
        text::count(rows.len(), "leaver")
    ));
    state.screen.pane_mut().marks = rows.into_iter().collect();
}

fn fixes_for_jobs(state: &State) -> impl Iterator<Item = &Staged> {
    let left = state.workspace.analysis().outlook().left.iter();
    let exceeding = left.filter(|advice| advice.finding.check == Check::JobExceeded);
    exceeding.filter_map(|advice| advice.default_remedy()?.staged())
}

pub fn nobody_exceeds(state: &State) -> Blocked {
    let nobody = || {
        fixes_for_jobs(state)
            .next()
            .is_none()
            .then_some("nobody is left who exceeds their job")
    };
    cannot_stage(state).or_else(nobody)
}

pub fn hold_to_jobs(state: &mut State) {
    state.stage(fixes_for_jobs(state).cloned().collect());
}
