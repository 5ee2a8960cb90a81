//! Tones as styles. Only the terminal's own colours are used, so light and dark backgrounds both work.

use ratatui::{
    style::{Color, Modifier, Style},
    text::Span,
    widgets::{Block, BorderType},
};

use crate::{
    text,
    tui::content::{Piece, Tone},
};

#[derive(Clone, Copy)]
pub struct Theme {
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
        // Under NO_COLOR crossterm would turn a colour into a reset, which also erases reverse video.
        Style {
            fg: colour.filter(|_| self.colour),
            ..Style::new().add_modifier(modifier)
        }
    }

    pub fn span(self, piece: &Piece) -> Span<'static> {
        Span::styled(piece.text.clone(), self.style(piece.tone))
    }

    pub fn text(self, text: impl AsRef<str>, tone: Tone) -> Span<'static> {
        Span::styled(text::clean(text.as_ref()).into_owned(), self.style(tone))
    }

    /// One even bar, whatever the colours under it.
    pub fn selection(self) -> Style {
        Style {
            fg: self.colour.then_some(Color::Reset),
            ..Style::new().reversed().not_dim()
        }
    }

    pub fn frame(self, title: &str, focused: bool, width: u16) -> Block<'static> {
        let title = if title.is_empty() {
            String::new()
        } else {
            format!(
                " {} ",
                super::wrap::clip(title, usize::from(width).saturating_sub(4))
            )
        };
        let border = if focused {
            self.style(Tone::Heading).not_bold()
        } else {
            self.style(Tone::Dim)
        };
        let title = self
            .text(title, if focused { Tone::Heading } else { Tone::Strong })
            .patch_style(Style::new().not_dim());
        Block::bordered()
            .border_type(BorderType::Rounded)
            .border_style(border)
            .title(title)
    }
}
