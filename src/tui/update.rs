//! The state machine: an event in, effects out.

use super::fetch::{self, Fetched};
use crate::plan::recertify::SignOff;
use std::{path::PathBuf, sync::Arc, time::Duration};

use crossterm::event::{
    self as input, KeyEvent, KeyEventKind, MouseButton, MouseEvent, MouseEventKind,
};
use jiff::Timestamp;
use ratatui::layout::{Position, Size};
use tui_input::backend::crossterm::EventHandler;

use super::{
    actions::{navigate, offboard, review},
    bindings,
    overlay::{Dialog, Overlay, paste_into},
    pane::step,
    state::{Effect, Focus, Hit, Job, Page, State},
};
use crate::{
    account::Account,
    app::{Loaded, Report, Review, Update},
    error::{Error, Result},
    fivetran::Traffic,
    policy::Policy,
    store::{Progress, journal::History},
    text,
};

/// An account with what this machine keeps about it.
pub struct Bundle {
    pub loaded: Loaded,
    pub history: History,
    pub progress: Progress,
    pub reviews: Vec<SignOff>,
}

/// What a job comes back with.
pub enum Finished {
    Loaded(Box<Bundle>),
    Reviewed(Box<Review>),
    Applied(Box<Report>, History),
}

pub enum Event {
    Input(input::Event),
    Tick,
    Traffic(Traffic),
    /// The account from the cache.
    Cached(Box<Bundle>),
    /// The account so far, during the load with this ticket.
    Partial(u64, Box<Account>),
    Applying(Update),
    Finished(u64, Result<Finished>),
    Decided(Box<Policy>, Vec<PathBuf>),
    Saved(PathBuf),
    Fetched(u64, Result<Fetched>),
    Signed(SignOff, Box<Policy>, Vec<PathBuf>),
    Failed(Error),
}

/// After this long without a key, the pass's clock takes it that nobody is there.
const AWAY_SECONDS: i64 = 10 * 60;

pub fn update(state: &mut State, event: Event, now: Timestamp) -> Vec<Effect> {
    if clock_runs(state) {
        state.progress.seconds_spent += (now.as_second() - state.now.as_second())
            .clamp(0, 120)
            .unsigned_abs();
    }
    state.now = now;
    match event {
        Event::Input(event) => on_input(state, event),
        Event::Tick => {}
        Event::Traffic(traffic) => state.traffic = traffic,
        Event::Cached(bundle) => take(state, *bundle),
        // A whole account, even an old one, is worth more than part of a new one.
        Event::Partial(ticket, account) if ticket == state.ticket && !is_whole(state.account()) => {
            state.loaded.account = Arc::new(*account);
            state.recompute();
        }
        Event::Applying(update) => review::progressed(state, update),
        Event::Finished(ticket, result) if ticket == state.ticket => finished(state, result),
        Event::Partial(..) | Event::Finished(..) => {}
        Event::Decided(policy, saved) => {
            let teams_answered = state.loaded.policy.teams != policy.teams;
            state.loaded.policy = Arc::new(*policy);
            state.recompute();
            let names = text::list(saved.iter().map(|path| path.display()));
            state.say(if saved.is_empty() {
                "Recorded in the policy file.".into()
            } else {
                format!("Saved {names}")
            });
            if teams_answered
                && !state.account().is_complete()
                && state.job.is_none()
                && !state.setup.offline
            {
                state.start(Job::Load);
            }
        }
        Event::Fetched(ticket, result) => fetch::arrived(state, ticket, result),
        Event::Signed(review, policy, saved) => {
            state.reviews.push(review);
            state.progress.decisions.clear();
            state.effects.push(Effect::SaveProgress);
            let effects = update(state, Event::Decided(policy, saved.clone()), now);
            if state.page == Page::Recertify && !state.back() {
                state.show(Page::Destinations);
            }
            let next = if state.staging.plan.is_some() {
                " Press p to apply what is staged."
            } else {
                ""
            };
            state.open(Dialog::new(
                "The review is signed off",
                &format!(
                    "Its record is {}.{next}",
                    text::list(saved.iter().map(|path| path.display()))
                ),
            ));
            return effects;
        }
        Event::Saved(path) => state.say(format!("Saved {}", path.display())),
        Event::Failed(error) => state.open(Dialog::error("That did not work", &error)),
    }
    fetch::catch_up(state);
    state.settle();
    std::mem::take(&mut state.effects)
}

fn is_whole(account: &Account) -> bool {
    account.is_complete() && !account.users.is_empty()
}

fn clock_runs(state: &State) -> bool {
    let attended = state.now.as_second() - state.last_input.as_second() < AWAY_SECONDS;
    state.page == Page::Harden && state.progress.step.is_some() && attended
}

/// When the screen next changes by itself. While idle that is never.
pub fn next_tick(state: &State) -> Option<Duration> {
    let waiting = state.job.is_some()
        && state
            .traffic
            .waiting_until
            .is_some_and(|until| until > state.now);
    if waiting {
        Some(Duration::from_secs(1))
    } else {
        clock_runs(state).then(|| Duration::from_secs(60 - state.progress.seconds_spent % 60))
    }
}

fn take(
    state: &mut State,
    Bundle {
        loaded,
        history,
        progress,
        reviews,
    }: Bundle,
) {
    // What is in memory is newer than the file, unless this is the first sight of this account.
    if state.progress == Progress::default() || state.account().id != loaded.account.id {
        state.progress = progress;
    }
    (state.loaded, state.history, state.reviews) = (loaded, history, reviews);
    state.recompute();
}

fn finished(state: &mut State, result: Result<Finished>) {
    let Some(job) = state.job.take() else { return };
    match (result, job) {
        (Ok(Finished::Loaded(bundle)), job) => {
            let first = !std::mem::replace(&mut state.fresh, true);
            state.trouble = None;
            take(state, *bundle);
            match job {
                Job::Deepen(users) => offboard::present(state, &users),
                Job::Exclude(stream, table) => {
                    super::actions::cost::exclude(state, &stream, &table)
                }
                Job::CloseTask { id, .. } => state.say(format!("Task {id} is closed.")),
                _ if first => review::offer_to_resume(state),
                _ => state.say("Read afresh."),
            }
        }
        (Ok(Finished::Reviewed(found)), job) => review::begin(state, *found, &job),
        (Ok(Finished::Applied(report, history)), _) => review::ended(state, *report, history),
        (Err(error), Job::Load) => {
            let dialog = Dialog::error("The account could not be read", &error).choice(
                "r",
                "try again",
                |state| state.start(Job::Load),
            );
            state.open(dialog);
            state.trouble = Some(error);
            state.outdate();
        }
        (Err(error), Job::Apply(..)) => review::failed(state, &error),
        (Err(error), _) => state.open(Dialog::error("That did not work", &error)),
    }
}

fn on_input(state: &mut State, event: input::Event) {
    match event {
        input::Event::Resize(width, height) => {
            state.size = Size::new(width, height);
            state.outdate();
        }
        input::Event::Key(key) if key.kind != KeyEventKind::Release => {
            (state.last_input, state.toast) = (state.now, None);
            on_key(state, key);
        }
        input::Event::Paste(text) => match state.overlays.last_mut() {
            Some(overlay) => overlay.paste(&text),
            None if state.focus == Focus::Filter => {
                paste_into(&mut state.pane_mut().filter, &text);
                refilter(state);
            }
            None => state.warn("Pasted text is not taken as keys. Press / or : first."),
        },
        input::Event::Mouse(mouse) => on_mouse(state, mouse),
        _ => {}
    }
}

fn refilter(state: &mut State) {
    let pane = state.pane_mut();
    pane.cursor = 0;
    pane.arrange(None);
}

fn on_key(state: &mut State, key: KeyEvent) {
    let name = bindings::key_name(key);
    if name == "ctrl-z" {
        return bindings::dispatch(state, &name);
    }
    if let Some(overlay) = state.overlays.pop() {
        let below = state.overlays.len();
        if let Some(still_open) = overlay.press(state, key) {
            state.overlays.insert(below, still_open);
        }
        return;
    }
    match (state.focus, name.as_str()) {
        (Focus::Filter, "enter") => state.focus = Focus::List,
        (Focus::Filter, "esc" | "ctrl-c") => {
            state.focus = Focus::List;
            navigate::clear_filter(state);
        }
        (Focus::Filter, "down" | "ctrl-n") => navigate::scroll(state, 1),
        (Focus::Filter, "up" | "ctrl-p") => navigate::scroll(state, -1),
        (Focus::Filter, _) => {
            if state
                .pane_mut()
                .filter
                .handle_event(&input::Event::Key(key))
                .is_some_and(|changed| changed.value)
            {
                refilter(state);
            }
        }
        _ => bindings::dispatch(state, &name),
    }
}

fn on_mouse(state: &mut State, mouse: MouseEvent) {
    let under = state
        .hits
        .borrow()
        .iter()
        .rev()
        .find(|(area, _)| area.contains(Position::new(mouse.column, mouse.row)))
        .map(|(_, hit)| *hit);
    let by = match mouse.kind {
        MouseEventKind::ScrollDown => 1,
        MouseEventKind::ScrollUp => -1,
        MouseEventKind::Down(MouseButton::Left) => 0,
        _ => return,
    };
    state.last_input = state.now;
    let pinned = bindings::pinned(state).is_some();
    match (state.overlays.last_mut(), under) {
        (Some(Overlay::Picker(picker)), Some(Hit::Option(at))) if by == 0 => {
            picker.cursor = step(at, 0, picker.visible.len())
        }
        (Some(overlay), _) => overlay.scroll(by),
        (None, Some(hit)) if by != 0 => {
            state.focus = if matches!(hit, Hit::Line(_) | Hit::Detail) {
                Focus::Detail
            } else {
                Focus::List
            };
            state.settle();
            navigate::scroll(state, by);
        }
        (None, Some(Hit::Tab(page))) if !pinned => navigate::tab(state, page),
        (None, Some(Hit::Column(column))) => {
            let reversed = state.pane().sort == Some((column, false));
            state.pane_mut().sort_by(Some((column, reversed)));
        }
        (None, Some(Hit::Row(at))) => {
            let pane = state.pane_mut();
            pane.cursor = step(at, 0, pane.visible.len());
            state.focus = Focus::List;
        }
        // A second click on a line follows it.
        (None, Some(Hit::Line(at))) if state.focus == Focus::Detail && state.line == at => {
            bindings::dispatch(state, "enter")
        }
        (None, Some(Hit::Line(at))) => {
            state.focus = Focus::Detail;
            state.settle();
            state.line = step(at, 0, state.sheet.lines.len());
        }
        (None, _) => {}
    }
}
