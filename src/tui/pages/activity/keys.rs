//! Filtering the timeline, and jumping to it.

use super::view::TIMELINE_JOB;
use crate::account::{Account, Object};
use crate::activity::{Filter, Timeline};
use crate::app::Freshness;
use crate::policy::Day;
use crate::tui::actions::blocked::in_review;
use crate::tui::actions::chosen;
use crate::tui::binding::{Binding, Blocked};
use crate::tui::content::Target;
use crate::tui::jobs::{Job, JobContext};
use crate::tui::page::{Focus, Page};
use crate::tui::prompt::{Field, Form, typed};
use crate::tui::state::State;

const HERE: &[Page] = &[Page::Activity];

pub static KEYS: &[Binding] = &[
    Binding::at_once(
        &["F"],
        "Filter by time, actor, connection, destination or event",
        ask_for_filter,
    )
    .in_footer("show only")
    .on(HERE),
    Binding::at_once(&["x"], "Clear that filter", |state| {
        set_filter(state, Filter::default());
    })
    .in_footer("show all")
    .on(HERE)
    .unless(unfiltered),
    Binding::at_once(&["r"], "Read the logs again", |state| {
        read_timeline(state, Freshness::Fresh);
    })
    .on(HERE)
    .named("read-again"),
];

fn set_filter(state: &mut State, filter: Filter) {
    let view = &mut state.views.activity;
    if view.filter != filter {
        view.filter = filter;
        view.timeline = None;
    }
    state.screen.reset(Page::Activity);
    state.screen.focus = Focus::List;
}

pub fn unfiltered(state: &State) -> Blocked {
    (state.views.activity.filter == Filter::default()).then_some("no filter is set")
}

fn read_timeline(state: &mut State, freshness: Freshness) {
    let filter = state.views.activity.filter.clone();
    let work = move |context: JobContext| async move {
        context
            .session
            .timeline(context.loaded.account, filter, freshness)
            .await
    };
    let show = |state: &mut State, timeline: Timeline| {
        let view = &mut state.views.activity;
        view.events = timeline.events(&view.filter);
        view.timeline = Some(Ok(timeline));
    };
    state.start(
        Job::new(TIMELINE_JOB, work, show).on_failure(|state, error| {
            state.views.activity.events.clear();
            state.views.activity.timeline = Some(Err(error));
        }),
    );
}

/// Asks again when the filter has changed, or the account has been read anew.
pub fn keep_current(state: &mut State) {
    let wanted = Some((state.views.activity.filter.clone(), state.account().read_at));
    if state.work.job().is_none() && state.views.activity.asked_for != wanted {
        state.views.activity.asked_for = wanted;
        read_timeline(state, Freshness::Recent);
    }
}

fn ask_for_filter(state: &mut State) {
    let filter = state.views.activity.filter.clone();
    let day = |label| Field::new(label).hint("YYYY-MM-DD, in UTC");
    let name = |label| Field::new(label).hint("any part of the name");
    let mut form = Form::new("Show only", "");
    let since = form.add(day("Since").value(filter.since), typed::day);
    let until = form.add(day("Until").value(filter.until), typed::day);
    let actor = form.add(name("Actor").value(filter.actor), typed::optional);
    let connection = form.add(name("Connection").value(filter.connection), typed::optional);
    let destination = form.add(
        name("Destination").value(filter.destination),
        typed::optional,
    );
    let event = form.add(name("Event").value(filter.event), typed::optional);
    state.open(form.on_submit(move |state, values| {
        let filter = Filter {
            since: since.get(values)?.map(|Day(day)| day),
            until: until.get(values)?.map(|Day(day)| day),
            actor: actor.get(values)?,
            connection: connection.get(values)?,
            destination: destination.get(values)?,
            event: event.get(values)?,
        };
        set_filter(state, filter);
        Ok(())
    }));
}

fn filter_on(account: &Account, object: &Object) -> Option<Filter> {
    let mut filter = Filter::default();
    match object {
        Object::User(_) | Object::Key(_) => filter.actor = Some(account.name_of(object)),
        Object::Destination(_) => filter.destination = Some(account.name_of(object)),
        Object::Connection(id) => {
            let connection = account.connections.get(id)?;
            filter.connection = Some(connection.name.clone());
            filter.destination = Some(account.destination_name(&connection.destination).into());
        }
        Object::Account | Object::Team(_) | Object::Role(_) | Object::Webhook(_) => return None,
    }
    Some(filter)
}

fn filter_on_subject(state: &State) -> Option<Filter> {
    let account = state.account();
    match state.screen.subject()? {
        Target::Spend(id) => filter_on(account, &Object::Destination(id.clone())),
        Target::Stream(stream) | Target::Table(stream, _) => Some(Filter {
            connection: Some(stream.connection.clone()),
            ..filter_on(account, &Object::Destination(stream.destination.clone()))?
        }),
        _ => chosen(state, |object| filter_on(account, object))
            .into_iter()
            .next(),
    }
}

pub fn nothing_to_trace(state: &State) -> Blocked {
    let nothing = || {
        filter_on_subject(state)
            .is_none()
            .then_some("select a person, key, connection or destination")
    };
    in_review(state).or_else(nothing)
}

pub fn trace(state: &mut State) {
    let Some(filter) = filter_on_subject(state) else {
        return;
    };
    if state.screen.page() != Page::Activity {
        state.visit(Page::Activity, None, Focus::List);
    }
    set_filter(state, filter);
}
