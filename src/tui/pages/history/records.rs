//! Reading and copying the proof of a run: its offboarding records and the pass's report.

use itertools::Itertools;

use crate::tui::binding::Blocked;
use crate::tui::content::Target;
use crate::tui::effect::TerminalEffect;
use crate::tui::pages::review::reviewing::Phase;
use crate::tui::prompt::{Choice, Dialog, MenuItem, Picker};
use crate::tui::state::State;

/// The one that has just ended, or the selected one.
fn run_number(state: &State) -> Option<u32> {
    match (
        state
            .views
            .review
            .as_ref()
            .map(|reviewing| &reviewing.phase),
        state.screen.selected(),
    ) {
        (Some(Phase::Done(report)), _) => Some(report.run),
        (None, Some(Target::Run(number))) => Some(*number),
        _ => None,
    }
}

pub fn no_run(state: &State) -> Blocked {
    run_number(state)
        .is_none()
        .then_some("select a run that has ended")
}

pub fn open(state: &mut State) {
    state.touch_files(
        |session, state| match run_number(state)
            .and_then(|number| state.workspace.history().run(number))
        {
            Some(run) => session.records_of(state.workspace.loaded(), run),
            None => Ok(Vec::new()),
        },
        offer,
    );
}

fn offer(state: &mut State, mut records: Vec<(String, String)>) {
    if records.len() > 1 {
        let entries = records
            .into_iter()
            .map(|record| MenuItem::new(record.0.clone(), Choice::of(show, record)));
        return state.open(Picker::new("Which record?", entries));
    }
    match records.pop() {
        Some(record) => show(state, record),
        None => state.warn("This run has no document. Offboardings and the pass have one."),
    }
}

fn show(state: &mut State, (title, text): (String, String)) {
    let body = text.split_once('\n').map_or("", |(_, body)| body.trim());
    state.open(Dialog::new(title, &for_the_screen(body)).button(
        "y",
        "copy it",
        Choice::of(copy, text.clone()),
    ));
}

/// The records are Markdown, whose marks only get in the way here.
fn for_the_screen(markdown: &str) -> String {
    let has_words = |line: &&str| line.is_empty() || line.contains(char::is_alphanumeric);
    let plain = |line: &str| {
        line.trim_start_matches(['#', '|', ' '])
            .trim_end_matches(['|', ' '])
            .replace(" | ", " · ")
            .replace("**", "")
    };
    markdown.lines().filter(has_words).map(plain).join("\n")
}

fn copy(state: &mut State, text: String) {
    state.ask_for(TerminalEffect::Copy(text.into()));
    state.say("Copied, if your terminal allows it.");
}
