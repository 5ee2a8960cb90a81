//! Pickers, forms and dialogs, in a box over the page.

use ratatui::{
    Frame,
    layout::{Constraint, Margin, Rect, Size},
    text::{Line, Span},
    widgets::Clear,
};
use unicode_width::UnicodeWidthStr;

use super::{Theme, chrome::hints, window, wrap};
use crate::tui::{
    content::{self, Piece, Sheet, Tone, dim, plain, toned},
    overlay::{Dialog, Form, Overlay, Picker},
    state::{Hit, State},
};

/// The room inside the largest box that a screen allows.
fn room(screen: Size) -> Size {
    Size::new(
        screen.width.saturating_sub(4).min(104),
        screen.height.saturating_sub(4),
    )
}

/// Whether all of a dialog or a form is visible at once.
pub fn overlay_fits(overlay: &Overlay, screen: Size) -> bool {
    let room = room(screen);
    let needed = match overlay {
        Overlay::Picker(_) => 0,
        Overlay::Form(form) => wrap::height(&form.sheet, room.width) + form.fields.len() + 2,
        Overlay::Dialog(dialog) => wrap::height(&dialog.sheet, room.width),
    };
    room.width >= 20 && needed <= usize::from(room.height)
}

fn lines(rows: impl IntoIterator<Item = Vec<Piece>>, theme: Theme) -> Vec<Line<'static>> {
    rows.into_iter()
        .map(|row| row.iter().map(|piece| theme.span(piece)).collect())
        .collect()
}

fn sheet_lines(sheet: &Sheet, width: u16, theme: Theme) -> Vec<Line<'static>> {
    lines(
        sheet
            .lines
            .iter()
            .flat_map(|line| wrap::rows(line, width, true)),
        theme,
    )
}

/// Draws the box and its lines, and gives the area inside it.
fn boxed(
    frame: &mut Frame,
    title: &str,
    content: Vec<Line>,
    height: usize,
    keys: Line<'static>,
    theme: Theme,
) -> Rect {
    let (screen, room) = (frame.area(), room(frame.area().as_size()));
    let height = room.height.min(u16::try_from(height).unwrap_or(u16::MAX));
    let area = screen.centered(
        Constraint::Length(room.width + 4),
        Constraint::Length(height + 2),
    );
    frame.buffer_mut().set_style(screen, theme.style(Tone::Dim));
    frame.render_widget(Clear, area);
    frame.render_widget(
        theme
            .frame(title, true, area.width)
            .title_bottom(keys.patch_style(ratatui::style::Style {
                fg: theme.selection().fg,
                ..Default::default()
            })),
        area,
    );
    let inner = area.inner(Margin::new(2, 1));
    content
        .into_iter()
        .zip(inner.rows())
        .for_each(|(line, area)| frame.render_widget(line, area));
    inner
}

fn place_cursor(frame: &mut Frame, inner: Rect, x: usize, y: usize) {
    if x < usize::from(inner.width) && y < usize::from(inner.height) {
        frame.set_cursor_position((inner.x + x as u16, inner.y + y as u16));
    }
}

pub fn draw(frame: &mut Frame, overlay: &Overlay, state: &State, theme: Theme) {
    match overlay {
        Overlay::Picker(found) => picker(frame, found, state, theme),
        Overlay::Form(found) => form(frame, found, theme),
        Overlay::Dialog(found) => dialog(frame, found, theme),
    }
}

fn picker(frame: &mut Frame, picker: &Picker, state: &State, theme: Theme) {
    let room = room(frame.area().as_size());
    let (width, entries) = (usize::from(room.width), &picker.options.entries);
    let paragraphs = picker
        .intro
        .lines()
        .filter(|text| !text.is_empty())
        .flat_map(|text| wrap::rows(&content::Line::new([], [plain(text)]), room.width, true));
    let mut content = lines(
        paragraphs.take(usize::from(room.height).saturating_sub(2 + entries.len().min(5))),
        theme,
    );
    content.extend((!content.is_empty()).then(Line::default));
    let prompt = content.len();
    let typed = if picker.filter.value().is_empty() {
        theme.text("type to search", Tone::Dim)
    } else {
        theme.text(picker.filter.value(), Tone::Strong)
    };
    content.push(Line::from(vec![theme.text("> ", Tone::Heading), typed]));

    // Where notes may be cut off, the selected one is repeated whole beneath the list.
    let is_long = |(label, note): &(String, String)| label.len().max(14) + note.len() + 2 > width;
    let spare = if picker.spells_out && entries.iter().any(is_long) {
        3
    } else {
        0
    };
    let slots = entries
        .len()
        .clamp(1, 24)
        .min(usize::from(room.height).saturating_sub(content.len() + spare));
    let top = window(&picker.top, picker.cursor, picker.visible.len(), slots);
    let shown: Vec<_> = picker.visible.iter().skip(top).take(slots).collect();
    let label_width = shown
        .iter()
        .filter(|at| !entries[***at].1.is_empty())
        .map(|at| entries[**at].0.width())
        .max()
        .unwrap_or_default()
        .min(width * 2 / 3);
    for at in &shown {
        let (label, note) = &entries[**at];
        let mark = picker.marked.as_ref().map(|marked| {
            if marked.contains(at) {
                toned("[x] ", Tone::Staged)
            } else {
                dim("[ ] ")
            }
        });
        let label = plain(format!(
            "{label}{}  ",
            " ".repeat(label_width.saturating_sub(label.width()))
        ));
        content.extend(lines(
            [wrap::clipped(
                mark.iter().chain([&label, &dim(note)]),
                width,
            )],
            theme,
        ));
    }
    content.extend(
        shown
            .is_empty()
            .then(|| theme.text("Nothing matches.", Tone::Dim).into()),
    );

    if let Some((_, note)) = picker
        .visible
        .get(picker.cursor)
        .filter(|_| spare > 0)
        .map(|at| &entries[*at])
    {
        content.push(Line::default());
        content.extend(lines(
            wrap::rows(&content::Line::new([], [plain(note)]), room.width, true)
                .into_iter()
                .take(2),
            theme,
        ));
    }

    let mut keys = if picker.marked.is_some() {
        hints(
            theme,
            [("space", "mark"), ("enter", "done"), ("esc", "cancel")],
        )
    } else {
        hints(theme, [("enter", "choose"), ("esc", "cancel")])
    };
    if picker.visible.len() > slots {
        keys.push_span(theme.text(
            format!(" {} of {} ", picker.cursor + 1, picker.visible.len()),
            Tone::Dim,
        ));
    }
    let inner = boxed(
        frame,
        &picker.title,
        content,
        prompt + 1 + slots + spare,
        keys,
        theme,
    );
    for (at, area) in (top..top + shown.len()).zip(inner.rows().skip(prompt + 1)) {
        if at == picker.cursor {
            frame.buffer_mut().set_style(area, theme.selection());
            frame.render_widget(
                theme.text("▶", Tone::Strong),
                Rect {
                    x: area.x - 1,
                    width: 1,
                    ..area
                },
            );
        }
        state.hits.borrow_mut().push((area, Hit::Option(at)));
    }
    place_cursor(frame, inner, 2 + picker.filter.visual_cursor(), prompt);
}

fn form(frame: &mut Frame, form: &Form, theme: Theme) {
    let room = room(frame.area().as_size());
    let mut content = sheet_lines(&form.sheet, room.width, theme);
    content.extend((!content.is_empty()).then(Line::default));
    let (first, label_width) = (
        content.len(),
        form.fields
            .iter()
            .map(|field| field.label.width())
            .max()
            .unwrap_or_default()
            + 2,
    );
    let value_width = usize::from(room.width).saturating_sub(label_width + 1);
    let mut cursor = 0;
    for (at, field) in form.fields.iter().enumerate() {
        let scroll = if at == form.at {
            field.input.visual_scroll(value_width)
        } else {
            0
        };
        cursor = if at == form.at {
            label_width + field.input.visual_cursor().saturating_sub(scroll)
        } else {
            cursor
        };
        let mask = field
            .masked
            .then(|| "•".repeat(field.input.value().chars().count()));
        let value = mask.as_deref().unwrap_or(field.input.value());
        let visible = value
            .char_indices()
            .map(|(start, _)| start)
            .find(|start| value[..*start].width() >= scroll)
            .map_or("", |start| &value[start..]);
        let value = if value.is_empty() {
            theme.text(&field.hint, Tone::Dim)
        } else {
            theme.text(visible, Tone::Plain)
        };
        content.push(Line::from(vec![
            theme.text(
                format!("{:label_width$}", field.label),
                if at == form.at {
                    Tone::Heading
                } else {
                    Tone::Plain
                },
            ),
            value,
        ]));
    }
    content.extend(form.error.iter().flat_map(|error| {
        lines(
            wrap::rows(
                &content::Line::new([], [toned(error, Tone::Bad)]),
                room.width,
                true,
            ),
            theme,
        )
    }));
    let enter = match () {
        () if form.at + 1 < form.fields.len() => "next",
        () if form.confirms => "confirm",
        () => "done",
    };
    let height = content.len();
    let inner = boxed(
        frame,
        &form.sheet.title,
        content,
        height,
        hints(theme, [("enter", enter), ("esc", "cancel")]),
        theme,
    );
    place_cursor(frame, inner, cursor, first + form.at);
}

fn dialog(frame: &mut Frame, dialog: &Dialog, theme: Theme) {
    let room = room(frame.area().as_size());
    let content = sheet_lines(&dialog.sheet, room.width, theme);
    let (height, hidden) = (
        content.len(),
        content.len().saturating_sub(room.height.into()),
    );
    dialog.scroll.set(dialog.scroll.get().min(hidden));
    let close = (!dialog.insists).then_some((
        "esc",
        if dialog.choices.is_empty() {
            "close"
        } else {
            "cancel"
        },
    ));
    let mut keys = hints(
        theme,
        dialog
            .choices
            .iter()
            .map(|choice| (choice.key, choice.label.as_str()))
            .chain(close),
    );
    if dialog.scroll.get() < hidden {
        keys.spans.insert(0, Span::raw(" ↓ "));
    }
    boxed(
        frame,
        &dialog.sheet.title,
        content.into_iter().skip(dialog.scroll.get()).collect(),
        height,
        keys,
        theme,
    );
}
