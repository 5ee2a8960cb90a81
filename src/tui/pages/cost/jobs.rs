//! Reading the usage, from the profile's source or from files.

use std::sync::Arc;

use super::view::USAGE_JOB;
use crate::activity::Filter;
use crate::app::Freshness;
use crate::cost::Usage;
use crate::error::{Error, Result};
use crate::tui::jobs::{Job, JobContext, JobKind, typed_path};
use crate::tui::prompt::{Field, Form, typed};
use crate::tui::state::State;
use crate::tui::workspace::Exports;

/// An error is a source that is set up and could not be read.
type UsageOrWhyNot = Option<Result<Arc<Usage>, String>>;

pub fn read_usage(state: &mut State, freshness: Freshness) {
    state.start(Job::new(
        USAGE_JOB,
        move |context| async move {
            Ok(context
                .session
                .usage_for_checks(&context.loaded.account, freshness)
                .await)
        },
        move |state, usage| {
            state.workspace.set_usage(usage);
            read_uses(state, freshness);
        },
    ));
}

/// It places the log's rows by the account's connections, so it follows each reading of those.
pub fn read_uses(state: &mut State, freshness: Freshness) {
    if state.workspace.has_data_source && !state.account().connections.is_empty() {
        let work = move |context: JobContext| async move {
            Ok(context.session.uses(&context.loaded, freshness).await)
        };
        state.start(Job::new(
            JobKind::Beside("last use"),
            work,
            |state, uses| state.workspace.set_uses(uses),
        ));
    }
}

/// Asks once, when the tab is first shown.
pub fn keep_current(state: &mut State) {
    if !state.views.cost.has_asked && !state.work.is_doing(USAGE_JOB) {
        state.views.cost.has_asked = true;
        read_usage(state, Freshness::Recent);
    }
}

pub fn ask_for_exports(state: &mut State) {
    let intro = "Exports of the Platform Connector's tables, as CSV, TSV or JSON, or a \
                 log service's export.";
    let mut form = Form::new("Read exported files", intro);
    let path = form.add(
        Field::new("Path").hint("a file or a folder"),
        typed::required("Name a file or a folder."),
    );
    let dates = form.add(Field::day_order(), typed::day_order);
    state.open(form.on_submit(move |state, values| {
        let exports = Exports {
            dates: dates.get(values)?,
            path: typed_path(&path.get(values)?),
        };
        let work = |context| try_exports(context, exports);
        state.start(Job::new(JobKind::Beside("exports"), work, use_exports));
        Ok(())
    }));
}

/// Keeps the files as the profile's source, if they can be read.
async fn try_exports(context: JobContext, exports: Exports) -> Result<(Exports, UsageOrWhyNot)> {
    let JobContext {
        mut session,
        loaded,
        ..
    } = context;
    session.use_exports(Some(&exports.path), exports.dates);
    let usage = session
        .usage_for_checks(&loaded.account, Freshness::Fresh)
        .await;
    // Files with only a log in them are a source too, for the Activity tab.
    if let Some(Err(why)) = &usage {
        let timeline = session.timeline(loaded.account, Filter::default(), Freshness::Fresh);
        timeline.await.map_err(|_| Error::input(why))?;
    }
    session.keep_exports(&exports.path)?;
    Ok((exports, usage))
}

fn use_exports(state: &mut State, (exports, usage): (Exports, UsageOrWhyNot)) {
    state.views.activity.asked_for = None;
    state.views.cost.month = None;
    state.say(format!("Reading from {}.", exports.path.display()));
    state.workspace.has_data_source = true;
    state.workspace.exports = Some(exports);
    read_uses(state, Freshness::Fresh);
    state.workspace.set_usage(usage);
}
