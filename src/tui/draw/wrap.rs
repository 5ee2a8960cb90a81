//! Fitting styled text to a width, by terminal cells.

use std::{iter, mem};

use unicode_width::{UnicodeWidthChar, UnicodeWidthStr};

use crate::tui::content::{Line, Piece, Sheet, plain};

/// Longer text goes under its columns, if they leave it less room than this.
const LEAST_TEXT_WIDTH: usize = 24;

/// What happens to a table's row that is too long. Other lines always wrap.
#[derive(Clone, Copy, PartialEq)]
pub enum LongRows {
    Wrap,
    Clip,
}

/// The longest start of `text` that fits.
fn fitting(text: &str, width: usize) -> &str {
    let mut used = 0;
    for (offset, character) in text.char_indices() {
        used += character.width().unwrap_or_default();
        if used > width {
            return &text[..offset];
        }
    }
    text
}

/// The text, ending in an ellipsis if it does not fit.
pub fn clip(text: &str, width: usize) -> String {
    if text.width() <= width {
        return text.to_owned();
    }
    let start = fitting(text, width.saturating_sub(1));
    let ellipsis = fitting("…", width);
    format!("{start}{ellipsis}")
}

/// Pieces on one row, ending in an ellipsis if they do not fit.
pub fn clipped<'a>(pieces: impl Iterator<Item = &'a Piece>, width: usize) -> Vec<Piece> {
    let mut row = Vec::new();
    let mut room = width;
    let mut pieces = pieces.peekable();
    while let Some(piece) = pieces.next() {
        let kept_for_ellipsis = usize::from(pieces.peek().is_some());
        if piece.width() + kept_for_ellipsis > room {
            // The spaces force an ellipsis on a piece that would just fit.
            row.push(Piece {
                text: clip(&format!("{}  ", piece.text), room).into(),
                ..piece.clone()
            });
            break;
        }
        room -= piece.width();
        row.push(piece.clone());
    }
    row
}

/// Splits off what of a word fits on a row of its own, and at least one character.
fn split_word(word: &str, width: usize) -> (&str, &str) {
    if word.trim_end().width() <= width {
        return (word, "");
    }
    let first_character = word.chars().next().map_or(0, char::len_utf8);
    word.split_at(fitting(word, width).len().max(first_character))
}

/// Breaks between words, and inside one only if it is longer than a row.
fn flow(pieces: &[Piece], width: usize) -> Vec<Vec<Piece>> {
    let mut rows = Vec::new();
    let mut row = Vec::new();
    let mut used = 0;
    for piece in pieces {
        for mut word in piece.text.split_inclusive(' ') {
            while !word.is_empty() {
                if used > 0 && used + word.trim_end().width() > width {
                    rows.push(mem::take(&mut row));
                    used = 0;
                }
                let (start, rest) = split_word(word, width);
                used += start.width().max(1);
                row.push(Piece {
                    text: start.into(),
                    tone: piece.tone,
                    link: piece.link.clone(),
                    rank: None,
                });
                word = rest;
            }
        }
    }
    rows.push(row);
    rows
}

/// The screen rows of one line. Text hangs beside the columns, or goes under them where that
/// leaves it no room.
pub fn rows(line: &Line, width: u16, long_rows: LongRows) -> Vec<Vec<Piece>> {
    let width = usize::from(width).max(1);
    if line.tabular && long_rows == LongRows::Clip {
        return vec![clipped(line.columns.iter().chain(&line.text), width)];
    }
    let columns_width: usize = line.columns.iter().map(Piece::width).sum();
    let text_width: usize = line.text.iter().map(Piece::width).sum();
    let needed = text_width.clamp(1, LEAST_TEXT_WIDTH);
    let fits_beside = columns_width == 0 || columns_width + needed <= width;

    let mut rows = Vec::new();
    let mut indent = columns_width;
    if !fits_beside {
        rows = flow(&line.columns, width);
        indent = 2.min(width - 1);
    }
    for text in iter::once(&line.text).chain(&line.below) {
        for row in flow(text, width - indent) {
            let lead = if rows.is_empty() {
                line.columns.clone()
            } else {
                vec![plain(" ".repeat(indent))]
            };
            rows.push([lead, row].concat());
        }
    }
    rows
}

/// The screen rows of one run of text.
pub fn paragraph(text: Piece, width: u16) -> Vec<Vec<Piece>> {
    rows(&Line::new([], [text]), width, LongRows::Wrap)
}

/// The screen rows of a whole sheet, with nothing cut short.
pub fn sheet_rows(sheet: &Sheet, width: u16) -> impl Iterator<Item = Vec<Piece>> {
    let lines = sheet.lines.iter();
    lines.flat_map(move |line| rows(line, width, LongRows::Wrap))
}

pub fn height(sheet: &Sheet, width: u16) -> usize {
    sheet_rows(sheet, width).count()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn shown(line: &Line, width: u16, long_rows: LongRows) -> Vec<String> {
        let mut shown = Vec::new();
        for row in rows(line, width, long_rows) {
            let text: String = row.iter().map(|piece| piece.text.as_str()).collect();
            shown.push(text.trim_end().to_owned());
        }
        shown
    }

    #[test]
    fn text_hangs_beside_its_columns_or_is_cut_short() {
        let line = Line::row(
            [plain("edit  ")],
            [plain("a path that is longer than the pane is wide")],
        );
        assert_eq!(
            shown(&line, 32, LongRows::Wrap),
            ["edit  a path that is longer than", "      the pane is wide"]
        );
        assert_eq!(shown(&line, 16, LongRows::Clip), ["edit  a path th…"]);
    }

    #[test]
    fn wide_and_combining_characters_take_their_true_room() {
        assert_eq!(clip("数据仓库", 5), "数据…");
        assert_eq!(
            clip("e\u{301}e\u{301}e\u{301}", 3),
            "e\u{301}e\u{301}e\u{301}"
        );
        assert_eq!(
            shown(&Line::new([], [plain("数据仓库")]), 5, LongRows::Wrap),
            ["数据", "仓库"]
        );
    }
}
