//! The top row: the account, the mode, and how fresh the data is.

use ratatui::Frame;
use ratatui::layout::Rect;
use ratatui::text::Line;

use super::theme::Theme;
use super::wrap;
use crate::text;
use crate::tui::bindings::BINDINGS;
use crate::tui::content::{Piece, Tone, dim, plain, toned};
use crate::tui::jobs::JobKind;
use crate::tui::state::State;

const LONGEST_NAME: usize = 28;

/// How much a part of the header is needed. When room is short, the first of these go first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Priority {
    Caller,
    FreshAge,
    Profile,
    NotAdmin,
    Quota,
    Mode,
    CachedAge,
    WorkInHand,
    Partial,
    AccountName,
}

type Part = (Priority, Piece);

pub fn draw(frame: &mut Frame, area: Rect, state: &State, theme: Theme) {
    let mut parts = parts(state);
    while width(&parts) > usize::from(area.width) {
        let Some(least_needed) = (0..parts.len()).min_by_key(|index| parts[*index].0) else {
            break;
        };
        parts.remove(least_needed);
    }
    let mut line = Line::from(theme.text(" fivekeep  ", Tone::Heading));
    for (index, (_, piece)) in parts.iter().enumerate() {
        if index > 0 {
            line.push_span(theme.text(" · ", Tone::Dim));
        }
        line.push_span(theme.span(piece));
    }
    frame.render_widget(line, area);
}

/// The whole row's width: the program's name, and each part with its separator.
fn width(parts: &[Part]) -> usize {
    let separated: usize = parts.iter().map(|(_, piece)| piece.width() + 3).sum();
    "fivekeep".len() + separated
}

fn parts(state: &State) -> Vec<Part> {
    let account = state.account();
    let is_read = !account.users.is_empty();
    let mut parts = Vec::new();
    if is_read {
        parts.push((
            Priority::AccountName,
            toned(wrap::clip(&account.name, LONGEST_NAME), Tone::Strong),
        ));
    }
    if let [profile, _, ..] = &state.setup.profiles[..] {
        parts.push((Priority::Profile, plain(format!("profile {profile}"))));
    }
    let modes = [
        (state.setup.demo, "demo"),
        (state.setup.read_only, "read-only"),
        (state.setup.offline, "offline"),
    ];
    for (is_on, name) in modes {
        if is_on {
            parts.push((Priority::Mode, toned(name, Tone::Good)));
        }
    }
    if is_read {
        let caller = format!("as {}", account.caller_name());
        parts.push((Priority::Caller, dim(caller)));
        if account.is_complete() && !account.caller_is_admin() {
            let warning = toned("not an admin: lists may be filtered", Tone::Warn);
            parts.push((Priority::NotAdmin, warning));
        }
        parts.push(age(state));
    }
    if let Some(progress) = progress(state) {
        parts.push((Priority::WorkInHand, progress));
    }
    if is_read && !account.is_complete() {
        parts.push((Priority::Partial, toned("partial", Tone::Bad)));
    }
    if let Some(quota) = state.work.traffic.quota.filter(|quota| quota.is_short()) {
        let tone = match quota.spare() {
            0 => Tone::Bad,
            _ => Tone::Warn,
        };
        let remaining = format!("{} API requests left", text::thousands(quota.remaining));
        parts.push((Priority::Quota, toned(remaining, tone)));
    }
    let operations = state.workspace.staged_count();
    if operations > 0 {
        let staged = match state.setup.keymap.key_of(&BINDINGS, "review") {
            Some(key) => format!("{operations} staged, {key} to review"),
            None => format!("{operations} staged"),
        };
        parts.push((Priority::WorkInHand, toned(staged, Tone::Staged)));
    }
    parts
}

fn age(state: &State) -> Part {
    let read_at = state.account().read_at;
    let age = text::age(read_at, state.now);
    if !state.workspace.is_fresh() {
        let warning = toned(format!("cached, {age} old"), Tone::Warn);
        return (Priority::CachedAge, warning);
    }
    if state.workspace.up_to_date_for(state.now).is_some() {
        return (Priority::FreshAge, dim("up to date"));
    }
    (
        Priority::FreshAge,
        dim(read_at.strftime("updated at %H:%M UTC").to_string()),
    )
}

/// The reading or writing that is going on, if any.
fn progress(state: &State) -> Option<Piece> {
    let done = state.work.traffic.done;
    let total = state.work.traffic.total;
    match state.work.job() {
        Some(JobKind::Load) if done < total => {
            Some(toned(format!("reading {done}/{total}"), Tone::Warn))
        }
        Some(JobKind::Reconsider) => Some(toned("checking", Tone::Warn)),
        Some(JobKind::Apply) => Some(toned("writing", Tone::Staged)),
        None if !state.typeahead.0.is_empty() => Some(toned("checking", Tone::Warn)),
        None if !state.work.is_fetching_any() => None,
        _ => Some(toned("reading", Tone::Warn)),
    }
}
