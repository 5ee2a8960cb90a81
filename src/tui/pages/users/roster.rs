//! Comparing the users with a roster or the directory.

use std::path::PathBuf;

use itertools::Itertools;

use crate::account::{Object, UserId};
use crate::app::run_blocking;
use crate::error::{Error, Result};
use crate::roster::{Comparison, FileReading, Layout, NOT_UNDERSTOOD, Roster, Standing};
use crate::table::values::DayOrder;
use crate::text;
use crate::tui::actions::blocked::in_review;
use crate::tui::actions::setup;
use crate::tui::binding::Blocked;
use crate::tui::content::{Line, Sheet, Target, Tone, dim, number, plain, toned};
use crate::tui::jobs::{Job, JobContext, JobKind, typed_path};
use crate::tui::page::{Focus, Page};
use crate::tui::prompt::{Choice, Dialog, Field, Form, typed};
use crate::tui::state::State;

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
        "CSV, TSV or XLSX; empty to set up a directory"
    };
    let column = |label| Field::new(label).hint("its header, if it is not found");
    let intro = "An HR sheet, or an export of users from Okta, Entra or Google.";
    let mut form = Form::new("Compare with a roster", intro);
    let file = form.add(Field::new("File").hint(file_hint), typed::optional);
    let email = form.add(column("Address column"), typed::optional);
    let status = form.add(column("Status column"), typed::optional);
    let dates = form.add(Field::day_order(), typed::day_order);
    state.open(form.on_submit(move |state, values| {
        let dates = dates.get(values)?;
        let layout = Layout {
            email: email.get(values)?,
            status: status.get(values)?,
            ..Layout::default()
        };
        match file.get(values)? {
            Some(file) => read_file(state, typed_path(&file), layout, dates),
            None if state.setup.has_directory => read_directory(state, Showing::Open),
            None => setup::directory::ask(state),
        }
        Ok(())
    }));
}

fn read_file(state: &mut State, path: PathBuf, layout: Layout, dates: Option<DayOrder>) {
    let work = move |JobContext { session, .. }| {
        run_blocking(move || {
            let roster = session.read_roster(&path, &layout, dates)?;
            if let Some(reading) = &roster.file {
                session.remember_layout(reading)?;
            }
            Ok(roster)
        })
    };
    state.start(Job::new(
        JobKind::Beside("roster"),
        work,
        |state, roster| {
            state.workspace.set_roster(roster);
            present(state);
        },
    ));
}

/// Whether a comparison is opened once it is read, or only feeds the findings.
#[derive(Clone, Copy, PartialEq)]
enum Showing {
    Open,
    Quiet,
}

pub fn read_directory_quietly(state: &mut State) {
    if state.setup.has_directory && state.account().is_complete() {
        read_directory(state, Showing::Quiet);
    }
}

/// That may settle tasks, so the files are read again.
fn read_directory(state: &mut State, showing: Showing) {
    let work = |JobContext {
                    session, loaded, ..
                }| async move {
        let roster = session.read_directory(&loaded.account).await;
        Ok((roster, session.recall(&loaded.account)?))
    };
    let since = state.workspace.revision();
    state.start(Job::new(
        JobKind::Beside("directory"),
        work,
        move |state, (roster, files)| {
            state.merge(files, since);
            directory_arrived(state, roster, showing);
        },
    ));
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
    let mut form = Form::new("What the file means", &intro);
    let email = form.add(column("Address column", email), typed::optional);
    let status_hint = "as found; none, if all in it are still here";
    let status = form.add(
        column("Status column", &status).hint(status_hint),
        typed::optional,
    );
    let end_date = form.add(column("Last day column", end_date), typed::optional);
    let left = form.add(statuses("Mean gone", left), typed::names);
    let here = form.add(statuses("Mean still here", here), typed::names);
    let dates = form.add(Field::day_order(), typed::day_order);
    let path = reading.path.clone();
    state.open(form.on_submit(move |state, values| {
        let status = status.get(values)?;
        let all_here = status
            .as_ref()
            .is_some_and(|status| status.eq_ignore_ascii_case(NO_COLUMN));
        let layout = Layout {
            email: email.get(values)?,
            status: status.filter(|_| !all_here),
            end_date: end_date.get(values)?,
            left: left.get(values)?,
            here: here.get(values)?,
            all_here,
            ..Layout::default()
        };
        read_file(state, path.clone(), layout, dates.get(values)?);
        Ok(())
    }));
}

fn describe_reading(sheet: &mut Sheet, reading: &FileReading) {
    sheet.bullets("Columns", &reading.columns);
    let statuses = reading
        .statuses
        .iter()
        .map(|((words, meaning), rows)| Line::new([number(*rows), plain(words)], [dim(*meaning)]));
    sheet.section("Statuses", statuses);
}

fn directory_arrived(state: &mut State, result: Result<Roster, Error>, showing: Showing) {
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
        dialog = dialog.button("c", "map columns", Choice::new(ask_for_mapping));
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
        dialog = dialog.button("m", "mark the leavers", Choice::of(mark_leavers, leavers));
    }
    let (edits, _) = comparison.for_policy(facts.policy);
    if !edits.is_empty() {
        dialog = dialog.button("f", "fill in jobs and dates", Choice::decide(edits));
    }
    state.open(dialog);
}

fn mark_leavers(state: &mut State, users: Vec<UserId>) {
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
