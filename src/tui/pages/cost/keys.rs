//! The Cost tab's keys: months, files, chargeback, and staging a saving.

use strum::IntoEnumIterator;

use super::jobs;
use super::view::CostQuestion;
use crate::account::{Connection, Source};
use crate::app::Freshness;
use crate::cost::{ConnectionCost, Payer, Statement, Stream, TableName};
use crate::evidence::chargeback;
use crate::plan::savings;
use crate::plan::savings::Saving;
use crate::tui::actions::blocked::{cannot_read, cannot_stage};
use crate::tui::binding::{Binding, Blocked};
use crate::tui::content::Target;
use crate::tui::jobs::{Job, JobContext, JobKind, Reading};
use crate::tui::page::{Focus, Page};
use crate::tui::pane::step;
use crate::tui::prompt::{Choice, MenuItem, Picker};
use crate::tui::state::State;

const HERE: &[Page] = &[Page::Cost];

pub static KEYS: &[Binding] = &[
    Binding::at_once(
        &["v"],
        "The next view: why it moved, what to switch off, or by destination",
        next_view,
    )
    .in_footer("view")
    .on(HERE),
    Binding::new(&["["], "The month before", |state| turn(state, -1))
        .in_footer("earlier")
        .on(HERE)
        .unless(no_usage),
    Binding::new(&["]"], "The month after", |state| turn(state, 1))
        .in_footer("later")
        .on(HERE)
        .unless(no_usage),
    Binding::new(
        &["x"],
        "Stage pausing this connection, or excluding this table",
        switch_off,
    )
    .in_footer("switch off")
    .on(HERE)
    .unless(cannot_switch_off),
    Binding::new(&["w"], "Save the month's chargeback as CSV", ask_for_payer)
        .in_footer("chargeback")
        .on(HERE)
        .unless(no_usage),
    Binding::at_once(&["r"], "Read the usage again", |state| {
        jobs::read_usage(state, Freshness::Fresh);
    })
    .on(HERE)
    .named("read-again"),
];

fn shown_month(state: &State) -> Option<&Statement> {
    state.scene().statement(state.views.cost.month)
}

pub fn no_usage(state: &State) -> Blocked {
    state
        .workspace
        .analysis()
        .statements()
        .is_empty()
        .then_some("there is no usage yet")
}

pub fn turn(state: &mut State, by: isize) {
    let all = state.workspace.analysis().statements();
    let shown = shown_month(state).map(|statement| statement.month);
    let position = all
        .iter()
        .position(|statement| Some(statement.month) == shown);
    let next = step(position.unwrap_or_default(), by, all.len());
    state.views.cost.month = all.get(next).map(|statement| statement.month);
    state.screen.outdate();
}

pub fn next_view(state: &mut State) {
    let view = &mut state.views.cost;
    let mut following = CostQuestion::iter().skip_while(|question| *question != view.question);
    view.question = following.nth(1).unwrap_or_default();
    state.screen.reset(Page::Cost);
    state.screen.focus = Focus::List;
}

fn ask_for_payer(state: &mut State) {
    let Some(statement) = shown_month(state) else {
        return;
    };
    let title = format!("Save the chargeback for {} as CSV, by", statement.period());
    let entry = |payer: Payer| {
        MenuItem::new(
            payer.to_string().replace('-', " "),
            Choice::of(save_chargeback, (statement.clone(), payer)),
        )
    };
    state.open(Picker::new(title, Payer::iter().map(entry)));
}

fn save_chargeback(state: &mut State, (statement, payer): (Statement, Payer)) {
    state.save_file(move |session, state| {
        chargeback::save(session, state.facts(), &statement, payer)
    });
}

/// The table under the cursor, or else the selected connection.
fn chosen(state: &State) -> Option<(Stream, Option<TableName>)> {
    let mut targets = state
        .screen
        .subject()
        .into_iter()
        .chain(state.screen.selected());
    targets.find_map(|target| match target {
        Target::Table(stream, table) => Some((stream.clone(), Some(table.clone()))),
        Target::Stream(stream) => Some((stream.clone(), None)),
        Target::CostCause(position) => {
            let explanation = state
                .workspace
                .analysis()
                .costs()
                .explanation(shown_month(state)?.month)?;
            let cause = explanation.causes.get(*position)?;
            Some((cause.stream()?, cause.table().cloned()))
        }
        _ => None,
    })
}

fn connection<'a>(state: &'a State, stream: &Stream) -> Option<&'a Connection> {
    let mut connections = state.account().connections_in(&stream.destination);
    connections.find(|connection| connection.name == stream.connection)
}

/// A month under way would understate a saving, so a whole one is taken where there is one.
fn basis<'a>(state: &'a State, stream: &Stream) -> Option<(&'a Statement, &'a ConnectionCost)> {
    let mut months = [state.scene().usual_month(), shown_month(state)]
        .into_iter()
        .flatten();
    months.find_map(|statement| Some((statement, statement.connection(stream)?)))
}

pub fn cannot_switch_off(state: &State) -> Blocked {
    let Some((stream, table)) = chosen(state) else {
        return Some("select a connection or a table");
    };
    let Some(connection) = connection(state, &stream) else {
        return Some("that connection is not in the account now");
    };
    match table {
        Some(_) => cannot_stage(state).or(cannot_read(state)),
        None if connection.paused => Some("it is paused already"),
        None => cannot_stage(state),
    }
}

pub fn switch_off(state: &mut State) {
    let Some((stream, table)) = chosen(state) else {
        return;
    };
    if let Some(table) = table {
        return read_tables_and_exclude(state, stream, table);
    }
    let (Some(connection), Some((statement, line))) =
        (connection(state, &stream), basis(state, &stream))
    else {
        return;
    };
    let saving = Saving {
        amount: line.saving,
        period: statement.period(),
    };
    state.stage(vec![savings::pause(state.facts(), connection, &saving)]);
}

fn read_tables_and_exclude(state: &mut State, stream: Stream, table: TableName) {
    let ids = Vec::from_iter(connection(state, &stream).map(|connection| connection.id.clone()));
    let work = |mut context: JobContext| async move {
        context
            .session
            .read_schemas(&mut context.loaded, ids)
            .await?;
        Reading::of(&context.session, context.loaded)
    };
    let since = state.workspace.revision();
    state.start(Job::new(JobKind::Read, work, move |state, reading| {
        state.take_reading(reading, since);
        exclude(state, &stream, &table);
    }));
}

fn exclude(state: &mut State, stream: &Stream, table: &TableName) {
    let (Some(connection), Some((statement, line))) =
        (connection(state, stream), basis(state, stream))
    else {
        return;
    };
    if connection.schema.is_none()
        && let Some(why) = state.account().missing(Source::Schemas)
    {
        state.warn(why);
        return;
    }
    let Some(ledger) = state.facts().ledger() else {
        return;
    };
    let tables = ledger.tables(statement.month, line);
    let cost = tables.iter().find(|cost| cost.table == *table);
    let saving = Saving {
        amount: cost.map(|cost| cost.saving).unwrap_or_default(),
        period: statement.period(),
    };
    match savings::exclude(state.facts(), connection, table, &saving) {
        Ok(exclusion) => state.stage(vec![exclusion]),
        Err(why) => state.warn(why),
    }
}
