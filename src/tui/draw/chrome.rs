//! What surrounds the panes: the header, the tabs, the pass's gauge, the status line and the footer.

use crate::tui::state::Page;
use ratatui::{
    Frame,
    layout::Rect,
    text::{Line, Span},
    widgets::{Clear, LineGauge},
};
use unicode_width::UnicodeWidthStr;

use super::{Theme, wrap};
use crate::{
    text,
    tui::{
        bindings,
        content::{self, Piece, Tone, dim, plain, toned},
        state::{Focus, Hit, Job, State, TABS},
        views,
    },
};

pub fn header(frame: &mut Frame, area: Rect, state: &State, theme: Theme) {
    let (account, traffic) = (state.account(), state.traffic);
    let known = !account.users.is_empty();
    let freshness = match &state.job {
        Some(Job::Load | Job::Review(_) | Job::Resume(_) | Job::Undo(_))
            if traffic.done < traffic.total =>
        {
            Some(toned(
                format!("reading {}/{}", traffic.done, traffic.total),
                Tone::Warn,
            ))
        }
        Some(Job::Apply(..)) => Some(toned("writing", Tone::Staged)),
        Some(_) => Some(toned("reading", Tone::Warn)),
        None => (!state.sources.pending.is_empty()).then(|| toned("reading", Tone::Warn)),
    };
    let age = match text::age(account.read_at, state.now) {
        age if !state.fresh => toned(format!("cached, {age} old"), Tone::Warn),
        _ if state.now.duration_since(account.read_at).as_secs() < 60 => dim("just read"),
        age => dim(format!("{age} old")),
    };
    let staged = state.staging.plan.as_ref().map(|plan| {
        toned(
            format!("{} staged", plan.changes.len() + plan.tasks.len()),
            Tone::Staged,
        )
    });
    let mode = [
        (state.setup.demo, "demo"),
        (state.setup.read_only, "read-only"),
        (state.setup.offline, "offline"),
    ];
    let filtered = known && account.is_complete() && !account.caller_is_admin();
    // With how much each is needed: when room is short, the least needed go first.
    let mut parts: Vec<(u8, Piece)> = itertools::chain!(
        known.then(|| (5, plain(&account.name))),
        mode.iter()
            .filter(|(on, _)| *on)
            .map(|(_, word)| (6, toned(*word, Tone::Good))),
        known.then(|| (2, dim(format!("as {}", account.caller_name())))),
        filtered.then(|| (4, toned("not an admin: lists may be filtered", Tone::Warn))),
        known.then_some((if state.fresh { 3 } else { 7 }, age)),
        freshness.map(|piece| (8, piece)),
        (known && !account.is_complete()).then(|| (9, toned("partial", Tone::Bad))),
        traffic.quota.map(|quota| (
            1,
            toned(
                format!("quota {}", text::thousands(quota.remaining)),
                if quota.spare() == 0 {
                    Tone::Bad
                } else {
                    Tone::Dim
                }
            )
        )),
        staged.map(|piece| (8, piece)),
    )
    .collect();
    while parts
        .iter()
        .map(|(_, piece)| piece.width() + 3)
        .sum::<usize>()
        + 8
        > usize::from(area.width)
    {
        let Some(least) = (0..parts.len()).min_by_key(|at| parts[*at].0) else {
            break;
        };
        parts.remove(least);
    }
    let parts = itertools::intersperse(
        parts.iter().map(|(_, piece)| theme.span(piece)),
        theme.text(" · ", Tone::Dim),
    );
    frame.render_widget(
        Line::from_iter(
            [theme.text(" fivekeep  ", Tone::Heading)]
                .into_iter()
                .chain(parts),
        ),
        area,
    );
}

pub fn tabs(frame: &mut Frame, area: Rect, state: &State, theme: Theme) {
    let full: usize = TABS
        .iter()
        .map(|(_, page)| page.to_string().len() + 4)
        .sum();
    let mut x = area.x;
    for (digit, page) in TABS {
        let current = *page == state.page;
        let name = if current || full <= usize::from(area.width) + 1 {
            format!(" {page} ")
        } else {
            " ".into()
        };
        let line = Line::from(vec![
            theme.text(format!(" {digit}"), Tone::Dim),
            Span::raw(name),
        ]);
        let tab = Rect {
            x,
            width: line.width() as u16,
            ..area
        }
        .intersection(area);
        frame.render_widget(line, tab);
        if current {
            frame.buffer_mut().set_style(tab, theme.selection().bold());
        }
        state.hits.borrow_mut().push((tab, Hit::Tab(*page)));
        x = tab.right();
    }
}

pub fn banner(frame: &mut Frame, area: Rect, state: &State, theme: Theme) {
    for (piece, row) in views::banner(state).iter().zip(area.rows()) {
        frame.render_widget(
            theme.text(
                wrap::clip(&format!(" {}", piece.text), row.width.into()),
                piece.tone,
            ),
            row,
        );
    }
}

pub fn gauge(frame: &mut Frame, area: Rect, state: &State, theme: Theme) {
    let (ratio, words) = views::clock(state);
    let gauge = LineGauge::default()
        .ratio(ratio)
        .label(format!(" {words} "))
        .filled_symbol("━")
        .filled_style(theme.style(Tone::Good))
        .unfilled_style(theme.style(Tone::Dim));
    frame.render_widget(
        gauge,
        Rect {
            width: area.width.saturating_sub(1),
            ..area
        },
    );
}

pub fn hints(
    theme: Theme,
    hints: impl IntoIterator<Item = (impl AsRef<str>, impl AsRef<str>)>,
) -> Line<'static> {
    hints
        .into_iter()
        .flat_map(|(key, label)| {
            [
                theme.text(format!(" {}", key.as_ref()), Tone::Heading),
                theme.text(format!(" {} ", label.as_ref()), Tone::Plain),
            ]
        })
        .collect()
}

pub fn footer(frame: &mut Frame, area: Rect, state: &State, theme: Theme) {
    if !state.overlays.is_empty() {
        return;
    }
    if state.focus == Focus::Filter {
        return frame.render_widget(
            hints(
                theme,
                [
                    ("enter", "keep the filter"),
                    ("esc", "clear it"),
                    ("↑↓", "move"),
                ],
            ),
            area,
        );
    }
    let usable = bindings::of(state.page)
        .filter(|binding| !binding.label.is_empty() && (binding.blocked)(state).is_none());
    let mut shown: Vec<_> = usable
        .filter_map(|binding| Some((*binding.keys.first()?, binding.label)))
        .collect();
    // The way to the review and to the help stay, whatever else has to go.
    while shown
        .iter()
        .map(|(key, label)| key.width() + label.width() + 3)
        .sum::<usize>()
        > usize::from(area.width) + 1
    {
        let Some(last) = shown.iter().rposition(|(key, _)| {
            !matches!(*key, "p" | "?") && (*key, state.page) != ("n", Page::Harden)
        }) else {
            break;
        };
        shown.remove(last);
    }
    frame.render_widget(hints(theme, shown), area);
}

/// A countdown or the latest message, over the panes' lower border.
pub fn status(frame: &mut Frame, footer: Rect, state: &State, theme: Theme) {
    let wait = state
        .traffic
        .waiting_until
        .filter(|_| state.job.is_some())
        .map(|until| until.duration_since(state.now).as_secs() + 1)
        .filter(|seconds| *seconds > 0);
    let countdown = wait.map(|seconds| {
        toned(
            format!(
                "Fivetran asks for a pause: {}:{:02} left. Esc gives up.",
                seconds / 60,
                seconds % 60
            ),
            Tone::Warn,
        )
    });
    let Some(piece) = countdown.or(state.toast.clone()) else {
        return;
    };
    let rows = wrap::rows(
        &content::Line::new([], [piece]),
        footer.width.saturating_sub(4),
        true,
    );
    for (row, above) in rows.iter().take(4).rev().zip(1..) {
        let Some(y) = footer.y.checked_sub(above) else {
            break;
        };
        let line = Line::from_iter(
            [Span::raw(" ")]
                .into_iter()
                .chain(row.iter().map(|piece| theme.span(piece)))
                .chain([Span::raw(" ")]),
        );
        let area = Rect {
            x: footer.x + 1,
            y,
            width: line.width() as u16,
            height: 1,
        }
        .intersection(frame.area());
        // A long message covers the whole border, and not half of the hint at its right.
        let covered = if area.width + 20 > footer.width {
            Rect {
                width: footer.width.saturating_sub(2),
                ..area
            }
            .intersection(frame.area())
        } else {
            area
        };
        frame.render_widget(Clear, covered);
        frame.render_widget(line, area);
    }
}
