//! Tones as styles. Only the terminal's own colours are used, so light and dark backgrounds both
//! work.

use ratatui::style::{Color, Modifier, Style};
use ratatui::text::{Line, Span};
use ratatui::widgets::{Block, BorderType};

use super::wrap;
use crate::text;
use crate::tui::content::{Piece, Tone};

#[derive(Clone, Copy)]
pub enum Border {
    Focused,
    Unfocused,
}

#[derive(Clone, Copy)]
pub struct Theme {
    /// Without it, only bold, dim and reverse video are used.
    pub colour: bool,
}

impl Theme {
    pub fn style(self, tone: Tone) -> Style {
        let (colour, modifier) = match tone {
            Tone::Plain => (None, Modifier::empty()),
            Tone::Dim => (None, Modifier::DIM),
            Tone::Strong => (None, Modifier::BOLD),
            Tone::Heading => (Some(Color::Blue), Modifier::BOLD),
            Tone::Good => (Some(Color::Green), Modifier::empty()),
            Tone::Warn => (Some(Color::Yellow), Modifier::empty()),
            Tone::Bad => (Some(Color::Red), Modifier::empty()),
            Tone::Staged => (Some(Color::Magenta), Modifier::empty()),
        };
        // Under NO_COLOR crossterm would turn a colour into a reset, which also erases reverse
        // video.
        Style {
            fg: if self.colour { colour } else { None },
            ..Style::new().add_modifier(modifier)
        }
    }

    pub fn span(self, piece: &Piece) -> Span<'static> {
        Span::styled(piece.text.clone(), self.style(piece.tone))
    }

    pub fn text(self, text: impl AsRef<str>, tone: Tone) -> Span<'static> {
        Span::styled(text::clean(text.as_ref()).into_owned(), self.style(tone))
    }

    pub fn line(self, pieces: &[Piece]) -> Line<'static> {
        pieces.iter().map(|piece| self.span(piece)).collect()
    }

    pub fn lines(self, rows: &[Vec<Piece>]) -> Vec<Line<'static>> {
        rows.iter().map(|row| self.line(row)).collect()
    }

    /// A row of keys, each with what it does.
    pub fn hints(
        self,
        hints: impl IntoIterator<Item = (impl AsRef<str>, impl AsRef<str>)>,
    ) -> Line<'static> {
        let mut line = Line::default();
        for (key, label) in hints {
            line.push_span(self.text(format!(" {}", key.as_ref()), Tone::Heading));
            line.push_span(self.text(format!(" {} ", label.as_ref()), Tone::Plain));
        }
        line
    }

    /// One even bar, whatever the colours under it.
    pub fn selection(self) -> Style {
        Style {
            fg: self.colour.then_some(Color::Reset),
            ..Style::new().reversed().not_dim()
        }
    }

    pub fn frame(self, title: &str, border: Border, width: u16) -> Block<'static> {
        let (border_style, title_tone) = match border {
            Border::Focused => (self.style(Tone::Heading).not_bold(), Tone::Heading),
            Border::Unfocused => (self.style(Tone::Dim), Tone::Strong),
        };
        let padded = if title.is_empty() {
            String::new()
        } else {
            let room = usize::from(width).saturating_sub(4);
            format!(" {} ", wrap::clip(title, room))
        };
        let title = self.text(padded, title_tone);
        Block::bordered()
            .border_type(BorderType::Rounded)
            .border_style(border_style)
            .title(title.patch_style(Style::new().not_dim()))
    }

    /// With a counter or a hint at the right of the upper border, where no message covers it.
    pub fn frame_with_note(
        self,
        title: &str,
        note: &str,
        border: Border,
        width: u16,
    ) -> Block<'static> {
        if note.is_empty() {
            return self.frame(title, border, width);
        }
        let note = Line::from(format!(" {note} ")).right_aligned();
        let room = width.saturating_sub(note.width() as u16);
        self.frame(title, border, room).title_top(note)
    }
}
