//! The Harden tab's keys. Those for a finding work on Home too.

use super::setup::AfterSetup;
use super::{demotion, designer, findings, interview, pass, questions, setup};
use crate::checks::Step;
use crate::hardening::Section;
use crate::tui::actions::blocked::cannot_stage;
use crate::tui::actions::open::enter;
use crate::tui::binding::{Binding, Blocked};
use crate::tui::content::Target;
use crate::tui::page::{Focus, Page};
use crate::tui::state::State;

const FINDINGS: &[Page] = &[Page::Home, Page::Harden];
const HERE: &[Page] = &[Page::Harden];

pub static KEYS: &[Binding] = &[
    Binding::new(
        &["enter"],
        "Begin the pass, or show what can be done about this finding",
        open_row,
    )
    .in_footer("options")
    .on(HERE)
    .waits_if(findings::is_advice_behind),
    Binding::new(
        &["space"],
        "Take the fix for this row, or take it back",
        findings::toggle,
    )
    .in_footer("fix")
    .on(FINDINGS)
    .unless(findings::cannot_toggle)
    .waits_if(findings::is_advice_behind),
    Binding::new(
        &["a"],
        "Take what this step proposes, and answer its questions",
        interview::begin,
    )
    .in_footer("accept all")
    .on(HERE)
    .unless(interview::cannot_begin)
    .waits_if(|_| false),
    Binding::new(
        &["d"],
        "Decline this finding with a reason and a date, or reopen it",
        findings::decline_current,
    )
    .in_footer("decline")
    .on(FINDINGS)
    .unless(findings::no_finding)
    .waits_if(findings::is_advice_behind),
    Binding::new(
        &["e"],
        "Change what an administrator keeps, the new teams' names, or who the analysts are",
        change,
    )
    .in_footer("change")
    .on(HERE)
    .unless(nothing_to_change)
    .waits_if(findings::is_advice_behind),
    Binding::new(&["n"], "Finish this step and go to the next", pass::next)
        .in_footer("next")
        .on(HERE)
        .unless(pass::not_on_a_step),
];

fn nothing_to_change(state: &State) -> Blocked {
    match pass::selected_step(state) {
        Some(Step::Admins | Step::Teams | Step::Environments) => cannot_stage(state),
        _ => Some("this belongs to steps 2, 4 and 5"),
    }
}

fn change(state: &mut State) {
    match pass::selected_step(state) {
        Some(Step::Admins) => demotion::choose(state),
        Some(Step::Teams) => designer::ask_for_names(state),
        _ => questions::analysts(state),
    }
}

/// Here Enter also begins the pass, and moves it to the selected step.
fn open_row(state: &mut State) {
    let row = state.screen.selected().cloned();
    if let Some(Target::Section(Section::MoreChecks) | Target::Sso | Target::Finish) = row {
        return enter(state);
    }
    let has_begun = pass::has_begun(state);
    if !has_begun && !state.workspace.is_fresh() {
        return state.warn(cannot_stage(state).unwrap_or_default());
    }
    if !has_begun && !setup::is_answered(state) {
        return setup::ask(state, AfterSetup::BeginPass);
    }
    match row {
        Some(Target::Overview) if has_begun => {
            setup::ask(state, AfterSetup::Stay);
        }
        Some(Target::Overview) => pass::begin(state),
        Some(Target::Section(Section::Step(step))) if state.screen.focus == Focus::List => {
            pass::go_to(state, step);
        }
        _ if designer::is_under_cursor(state) => designer::offer_choices(state),
        _ => enter(state),
    }
}
