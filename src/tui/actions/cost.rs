//! The Cost tab's keys: months, files, chargeback, and staging a saving.

use strum::IntoEnumIterator;

use super::{cannot_read, cannot_stage, entry};
use crate::{
    account::{Connection, Source},
    cost::{ConnectionCost, Payer, Statement, Stream, TableName},
    plan::savings,
    sources::DayOrder,
    tui::{
        bindings::Blocked,
        content::Target,
        fetch::Fetch,
        overlay::{Field, Form, Picker, field},
        pane::step,
        state::{Effect, Job, State},
    },
};

pub fn no_usage(state: &State) -> Blocked {
    state
        .statements()
        .is_empty()
        .then_some("there is no usage yet")
}

pub fn turn(state: &mut State, by: isize) {
    let all = state.statements();
    let at = all
        .iter()
        .rposition(|statement| {
            state
                .sources
                .month
                .is_none_or(|month| month == statement.month)
        })
        .unwrap_or_default();
    state.sources.month = all
        .get(step(at, by, all.len()))
        .map(|statement| statement.month);
    state.outdate();
}

pub fn dates_field() -> Field {
    field(
        "Dates",
        "",
        "day-first or month-first, if 03/04 could be either",
    )
}

pub fn day_order(typed: &str) -> Result<Option<DayOrder>, String> {
    (!typed.is_empty())
        .then(|| {
            typed
                .parse()
                .map_err(|_| "Dates are day-first or month-first.".into())
        })
        .transpose()
}

pub fn import(state: &mut State) {
    let intro = "Exports of the Platform Connector's tables, as CSV or TSV, gzipped or not, or a log service's JSON lines.";
    state.open(Form::new(
        "Read exported files",
        intro,
        [field("Path", "", "a file or a folder"), dates_field()],
        |state, [path, dates]| {
            let dates = day_order(dates)?;
            (!path.is_empty())
                .then(|| state.fetch(Fetch::Exports(path.into(), dates)))
                .ok_or("Name a file or a folder.".into())
        },
    ));
}

pub fn chargeback(state: &mut State) {
    let Some(statement) = state.statement(state.sources.month).cloned() else {
        return;
    };
    let title = format!("Save the chargeback for {} as CSV, by", statement.period());
    let payers = Payer::iter().map(|payer| entry(payer.to_string().replace('-', " "), payer));
    state.open(Picker::one(title, payers, move |state, payer| {
        state
            .effects
            .push(Effect::SaveChargeback(Box::new(statement.clone()), payer))
    }));
}

/// The table under the cursor, or else the selected connection.
fn chosen(state: &State) -> Option<(&Stream, Option<&TableName>)> {
    match (state.subject(), state.pane().selected()) {
        (Some(Target::Table(stream, table)), _) => Some((stream, Some(table))),
        (Some(Target::Stream(stream)), _) | (_, Some(Target::Stream(stream))) => {
            Some((stream, None))
        }
        _ => None,
    }
}

fn connection<'a>(state: &'a State, stream: &Stream) -> Option<&'a Connection> {
    state
        .account()
        .connections_in(&stream.destination)
        .find(|connection| connection.name == stream.connection)
}

/// A month under way would understate a saving, so a whole one is taken where there is one.
fn basis<'a>(state: &'a State, stream: &Stream) -> Option<(&'a Statement, &'a ConnectionCost)> {
    [state.usual_month(), state.statement(state.sources.month)]
        .into_iter()
        .flatten()
        .find_map(|statement| Some((statement, statement.connection(stream)?)))
}

pub fn cannot_save(state: &State) -> Blocked {
    match chosen(state).map(|(stream, table)| (connection(state, stream), table)) {
        None => Some("select a connection or a table"),
        Some((None, _)) => Some("that connection is not in the account now"),
        Some((Some(connection), None)) if connection.paused => Some("it is paused already"),
        Some((_, table)) => cannot_stage(state).or(table.and_then(|_| cannot_read(state))),
    }
}

pub fn save(state: &mut State) {
    let Some((stream, table)) = chosen(state) else {
        return;
    };
    if let Some(table) = table {
        return state.start(Job::Exclude(stream.clone(), table.clone()));
    }
    let pause = connection(state, stream).zip(basis(state, stream));
    let pause = pause.map(|(connection, (statement, line))| {
        savings::pause(
            state.account(),
            connection,
            line.saving,
            &statement.period(),
        )
    });
    state.stage(pause);
}

/// Once the connection's tables have been read.
pub fn exclude(state: &mut State, stream: &Stream, table: &TableName) {
    let (Some(connection), Some((statement, line)), Some(ledger)) = (
        connection(state, stream),
        basis(state, stream),
        state.facts().ledger(),
    ) else {
        return;
    };
    let saving = ledger
        .tables(statement.month, line)
        .iter()
        .find(|found| found.table == *table)
        .map(|found| found.saving)
        .unwrap_or_default();
    let unread = state
        .account()
        .missing(Source::Schemas)
        .filter(|_| connection.schema.is_none());
    match unread.map_or_else(
        || {
            savings::exclude(
                state.account(),
                connection,
                table,
                saving,
                &statement.period(),
            )
        },
        Err,
    ) {
        Ok(proposal) => state.stage([proposal]),
        Err(why) => state.warn(why),
    }
}
