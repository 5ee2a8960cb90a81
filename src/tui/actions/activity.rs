//! Filtering the timeline, and jumping to it.

use crate::{
    account::Object,
    activity::Filter,
    policy::Day,
    tui::{
        bindings::Blocked,
        content::Target,
        overlay::{Form, field},
        state::{Focus, Page, State},
    },
};

pub fn set(state: &mut State, filter: Filter) {
    if state.sources.filter != filter {
        (state.sources.filter, state.sources.timeline) = (filter, None);
    }
    state.reset(Page::Activity);
    state.focus = Focus::List;
}

pub fn unfiltered(state: &State) -> Blocked {
    (state.sources.filter == Filter::default()).then_some("no filter is set")
}

pub fn filter(state: &mut State) {
    let Filter {
        since,
        until,
        actor,
        connection,
        destination,
        event,
    } = state.sources.filter.clone();
    let day = |label, day: Option<jiff::civil::Date>| {
        field(
            label,
            day.map(|day| day.to_string()).unwrap_or_default(),
            "YYYY-MM-DD, in UTC",
        )
    };
    let part = |label, value: Option<String>| {
        field(label, value.unwrap_or_default(), "any part of the name")
    };
    let fields = [
        day("Since", since),
        day("Until", until),
        part("Actor", actor),
        part("Connection", connection),
        part("Destination", destination),
        part("Event", event),
    ];
    state.open(Form::new(
        "Show only",
        "",
        fields,
        |state, [since, until, rest @ ..]| {
            let day = |text: &str| {
                (!text.is_empty())
                    .then(|| text.parse::<Day>().map(|day| day.0))
                    .transpose()
            };
            let [actor, connection, destination, event] =
                rest.map(|text| (!text.is_empty()).then(|| text.to_owned()));
            set(
                state,
                Filter {
                    since: day(since)?,
                    until: day(until)?,
                    actor,
                    connection,
                    destination,
                    event,
                },
            );
            Ok(())
        },
    ));
}

fn about_subject(state: &State) -> Option<Filter> {
    let (account, all) = (state.account(), Filter::default());
    let of = |object: &Object| match object {
        Object::User(_) | Object::Key(_) => Some(Filter {
            actor: Some(account.name_of(object)),
            ..all.clone()
        }),
        Object::Destination(_) => Some(Filter {
            destination: Some(account.name_of(object)),
            ..all.clone()
        }),
        Object::Connection(id) => account.connections.get(id).map(|found| Filter {
            connection: Some(found.name.clone()),
            destination: Some(account.destination_name(&found.destination).into()),
            ..all.clone()
        }),
        _ => None,
    };
    match state.subject()? {
        Target::Spend(id) => of(&Object::Destination(id.clone())),
        Target::Stream(stream) | Target::Table(stream, _) => Some(Filter {
            connection: Some(stream.connection.clone()),
            ..of(&Object::Destination(stream.destination.clone()))?
        }),
        _ => super::chosen(state, of).into_iter().next(),
    }
}

pub fn nothing_to_trace(state: &State) -> Blocked {
    about_subject(state)
        .is_none()
        .then_some("select a person, key, connection or destination")
}

pub fn trace(state: &mut State) {
    let Some(filter) = about_subject(state) else {
        return;
    };
    if state.page != Page::Activity {
        state.visit(Page::Activity, None, Focus::List);
    }
    set(state, filter);
}
