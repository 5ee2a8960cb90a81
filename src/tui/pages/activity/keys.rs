//! Filtering the timeline, and jumping to it.

use crate::account::{Account, Object};
use crate::activity::Filter;
use crate::app::Freshness;
use crate::policy::Day;
use crate::tui::actions::blocked::in_review;
use crate::tui::actions::chosen;
use crate::tui::actions::fields::optional;
use crate::tui::binding::Blocked;
use crate::tui::content::Target;
use crate::tui::page::{Focus, Page};
use crate::tui::prompt::{Field, Form, FormKind, Values};
use crate::tui::state::State;
use crate::tui::work::Fetch;

pub fn set_filter(state: &mut State, filter: Filter) {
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

pub fn read_again(state: &mut State) {
    state.fetch(Fetch::Timeline(
        state.views.activity.filter.clone(),
        Freshness::Fresh,
    ));
}

pub fn ask_for_filter(state: &mut State) {
    let filter = state.views.activity.filter.clone();
    let day = |label| Field::new(label).hint("YYYY-MM-DD, in UTC");
    let name = |label| Field::new(label).hint("any part of the name");
    let fields = [
        day("Since").value(filter.since),
        day("Until").value(filter.until),
        name("Actor").value(filter.actor),
        name("Connection").value(filter.connection),
        name("Destination").value(filter.destination),
        name("Event").value(filter.event),
    ];
    state.open(Form::new(FormKind::ActivityFilter, "Show only", fields));
}

pub fn submit_filter(state: &mut State, values: &Values) -> Result<(), String> {
    let [since, until, actor, connection, destination, event] = values.get();
    let day = |typed: &str| {
        optional(typed)
            .map(|typed| typed.parse().map(|Day(day)| day))
            .transpose()
    };
    let filter = Filter {
        since: day(since)?,
        until: day(until)?,
        actor: optional(actor),
        connection: optional(connection),
        destination: optional(destination),
        event: optional(event),
    };
    set_filter(state, filter);
    Ok(())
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
