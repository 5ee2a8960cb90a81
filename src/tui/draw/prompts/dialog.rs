//! A dialog: a sheet that scrolls, and the keys that answer it.

use ratatui::Frame;
use ratatui::text::Span;

use super::popup::Popup;
use crate::tui::draw::theme::Theme;
use crate::tui::draw::{fit, wrap};
use crate::tui::prompt::Dialog;

pub fn draw(frame: &mut Frame, dialog: &Dialog, theme: Theme) {
    let room = fit::room(frame.area().as_size());
    let rows: Vec<_> = wrap::sheet_rows(&dialog.shown(), room.width).collect();
    let hidden = rows.len().saturating_sub(room.height.into());
    let top = dialog.scroll.get().min(hidden);
    dialog.scroll.set(top);

    let mut hints = theme.hints(keys(dialog));
    if top < hidden {
        hints.spans.insert(0, Span::raw(" ↓ "));
    }
    let popup = Popup {
        title: &dialog.sheet.title,
        lines: theme.lines(&rows[top..]),
        height: rows.len(),
        hints,
    };
    popup.draw(frame, theme);
}

fn keys(dialog: &Dialog) -> Vec<(&str, &str)> {
    let mut keys = Vec::new();
    for button in &dialog.buttons {
        keys.push((button.key, button.label.as_str()));
    }
    if dialog.can_be_dismissed() {
        let label = if keys.is_empty() { "close" } else { "cancel" };
        keys.push(("esc", label));
    }
    keys
}
