//! Fitting styled text to a width, by terminal cells.

use unicode_width::{UnicodeWidthChar, UnicodeWidthStr};

use crate::tui::content::{Line, Piece, Sheet, plain};

/// The longest start of `text` that fits.
fn fitting(text: &str, width: usize) -> &str {
    let mut used = 0;
    let end = text.char_indices().find(|(_, c)| {
        used += c.width().unwrap_or_default();
        used > width
    });
    &text[..end.map_or(text.len(), |(at, _)| at)]
}

pub fn clip(text: &str, width: usize) -> String {
    if text.width() <= width {
        text.to_owned()
    } else {
        format!(
            "{}{}",
            fitting(text, width.saturating_sub(1)),
            fitting("…", width)
        )
    }
}

/// Pieces on one row, ending in an ellipsis if they do not fit.
pub fn clipped<'a>(pieces: impl Iterator<Item = &'a Piece>, width: usize) -> Vec<Piece> {
    let (mut row, mut room, mut pieces) = (Vec::new(), width, pieces.peekable());
    while let Some(piece) = pieces.next() {
        if piece.width() + usize::from(pieces.peek().is_some()) > room {
            row.push(Piece {
                text: clip(&format!("{}  ", piece.text), room),
                ..piece.clone()
            });
            break;
        }
        room -= piece.width();
        row.push(piece.clone());
    }
    row
}

/// Breaks between words, and inside one only if it is longer than a row.
fn flow(pieces: &[Piece], width: usize) -> Vec<Vec<Piece>> {
    let (mut rows, mut row, mut used) = (Vec::new(), Vec::new(), 0);
    for (piece, mut word) in pieces.iter().flat_map(|piece| {
        piece
            .text
            .split_inclusive(' ')
            .map(move |word| (piece, word))
    }) {
        while !word.is_empty() {
            if used > 0 && used + word.trim_end().width() > width {
                rows.push(std::mem::take(&mut row));
                used = 0;
            }
            let first = word.chars().next().map_or(0, char::len_utf8);
            let taken = if word.trim_end().width() > width {
                fitting(word, width).len().max(first)
            } else {
                word.len()
            };
            used += word[..taken].width().max(1);
            row.push(Piece {
                text: word[..taken].to_owned(),
                tone: piece.tone,
                link: piece.link.clone(),
                rank: None,
            });
            word = &word[taken..];
        }
    }
    rows.push(row);
    rows
}

/// The screen rows of one line. Text hangs beside the columns, or goes under them where that leaves it no room.
pub fn rows(line: &Line, width: u16, expanded: bool) -> Vec<Vec<Piece>> {
    let width = usize::from(width).max(1);
    if line.tabular && !expanded {
        return vec![clipped(line.columns.iter().chain(&line.text), width)];
    }
    let columns: usize = line.columns.iter().map(Piece::width).sum();
    let beside = columns == 0
        || width.saturating_sub(columns)
            >= 24.min(line.text.iter().map(Piece::width).sum::<usize>().max(1));
    let indent = if beside { columns } else { 2.min(width - 1) };
    let mut rows = if beside {
        Vec::new()
    } else {
        flow(&line.columns, width)
    };
    for row in [&line.text]
        .into_iter()
        .chain(&line.below)
        .flat_map(|text| flow(text, width - indent))
    {
        let lead = if rows.is_empty() {
            line.columns.clone()
        } else {
            vec![plain(" ".repeat(indent))]
        };
        rows.push([lead, row].concat());
    }
    rows
}

pub fn height(sheet: &Sheet, width: u16) -> usize {
    sheet
        .lines
        .iter()
        .map(|line| rows(line, width, true).len())
        .sum()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn shown(line: &Line, width: u16, expanded: bool) -> Vec<String> {
        rows(line, width, expanded)
            .iter()
            .map(|row| {
                row.iter()
                    .map(|piece| piece.text.as_str())
                    .collect::<String>()
                    .trim_end()
                    .to_owned()
            })
            .collect()
    }

    #[test]
    fn text_hangs_beside_its_columns_or_is_cut_short() {
        let line = Line::row(
            [plain("edit  ")],
            [plain("a path that is longer than the pane is wide")],
        );
        assert_eq!(
            shown(&line, 32, true),
            ["edit  a path that is longer than", "      the pane is wide"]
        );
        assert_eq!(shown(&line, 16, false), ["edit  a path th…"]);
    }

    #[test]
    fn wide_and_combining_characters_take_their_true_room() {
        assert_eq!(clip("数据仓库", 5), "数据…");
        assert_eq!(
            clip("e\u{301}e\u{301}e\u{301}", 3),
            "e\u{301}e\u{301}e\u{301}"
        );
        assert_eq!(
            shown(&Line::new([], [plain("数据仓库")]), 5, true),
            ["数据", "仓库"]
        );
    }
}
