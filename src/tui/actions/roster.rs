//! Comparing the users with a roster, and holding people to their jobs.

use itertools::Itertools;

use super::{cannot_stage, cost};
use crate::{
    account::Object,
    checks::Check,
    plan::{Remedy, pass::Advice},
    roster::{Layout, Standing},
    text,
    tui::{
        bindings::Blocked,
        content::{Line, Sheet, Target, Tone, dim, plain, toned},
        fetch::Fetch,
        overlay::{Dialog, Form, field},
        state::{Effect, Focus, Page, State},
    },
};

pub fn import(state: &mut State) {
    let column = |label| field(label, "", "its header, if it is not found");
    let fields = [
        field("File", "", "CSV, TSV or XLSX"),
        column("Address column"),
        column("Status column"),
        cost::dates_field(),
    ];
    let intro = "An HR sheet, or an export of users from Okta, Entra or Google.";
    state.open(Form::new(
        "Compare with a roster",
        intro,
        fields,
        |state, [file, email, status, dates]| {
            let [email, status] =
                [email, status].map(|header| (!header.is_empty()).then(|| header.to_owned()));
            let fetch = Fetch::Roster(
                file.into(),
                Layout {
                    email,
                    status,
                    ..Layout::default()
                },
                cost::day_order(dates)?,
            );
            (!file.is_empty())
                .then(|| state.fetch(fetch))
                .ok_or("Name a file.".into())
        },
    ));
}

pub fn present(state: &mut State) {
    let (Some(found), Some(roster)) = (state.facts().comparison(), &state.inputs.roster) else {
        return;
    };
    let mut sheet = Sheet::default();
    sheet.titled(&roster.origin);
    sheet.text(found.summary());
    roster
        .warnings
        .iter()
        .chain(&found.doubt)
        .for_each(|warning| sheet.push(toned(warning, Tone::Warn)));
    if found.doubt.is_some() {
        return state.open(Dialog::of(sheet));
    }
    let groups = found
        .groups
        .iter()
        .filter_map(|group| Some(Line::new([plain(&group.name)], [dim(group.difference()?)])))
        .collect_vec();
    let people = |standing| {
        found
            .people
            .iter()
            .filter(move |person| person.standing == standing)
            .map(|person| Line::new([plain(person.email)], [dim(&person.note)]))
    };
    sheet.section("Have left", people(Standing::Left));
    sheet.section("Not in the roster", people(Standing::NotInRoster));
    sheet.section("Groups and teams", groups);
    sheet.section("Not in Fivetran", people(Standing::NotInFivetran));
    let leavers = found
        .users(Standing::Left)
        .map(|(user, _)| Target::from(Object::User(user.id.clone())))
        .collect_vec();
    let (edits, _) = found.for_policy(&state.loaded.policy);
    let mut dialog = Dialog::of(sheet);
    if !leavers.is_empty() {
        dialog = dialog.choice("m", "mark the leavers", move |state| {
            state.arrive(Page::Users, leavers.first(), Focus::List);
            state.pane_mut().marks = leavers.iter().cloned().collect();
            state.say(format!(
                "Marked {}. Press o to offboard them.",
                text::count(leavers.len(), "leaver")
            ));
        });
    }
    if !edits.is_empty() {
        dialog = dialog.choice("f", "fill in jobs and end dates", move |state| {
            state.effects.push(Effect::Decide(edits.clone()))
        });
    }
    state.open(dialog);
}

fn excesses(state: &State) -> impl Iterator<Item = &Advice> {
    state.advice(0).iter().filter(|advice| {
        advice.finding.check == Check::JobExceeded
            && state.staged_for(&advice.finding.key()).is_none()
    })
}

pub fn nobody_exceeds(state: &State) -> Blocked {
    cannot_stage(state).or_else(|| {
        excesses(state)
            .find_map(Advice::default_remedy)
            .is_none()
            .then_some("nobody is left who exceeds their job")
    })
}

pub fn hold_to_jobs(state: &mut State) {
    let fixes = excesses(state)
        .filter_map(Advice::default_remedy)
        .filter_map(Remedy::proposal)
        .cloned()
        .collect_vec();
    state.stage(fixes);
}
