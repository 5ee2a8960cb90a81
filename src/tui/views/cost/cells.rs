//! Figures as cells that sort by their value.

use crate::{
    cost::{Cents, Figures},
    text,
    tui::content::{Piece, Tone, dim, plain, toned},
};

/// A rise of this many percent stands out.
const STEEP_RISE: i64 = 25;

pub fn dollars(amount: Cents) -> Piece {
    plain(amount.to_string()).ranked(amount.count())
}

pub fn row_count(count: u64) -> Piece {
    plain(text::thousands(count)).ranked(i64::try_from(count).unwrap_or(i64::MAX))
}

pub fn share(part: &Figures, whole: &Figures) -> Piece {
    let text = match part.usd.percent_of(whole.usd) {
        Some(percent) => format!("{percent}%"),
        None => String::new(),
    };
    dim(text).ranked(part.usd.count())
}

pub fn trend(figures: &Figures) -> Piece {
    let percent = figures
        .trend()
        .and_then(|percent| i64::try_from(percent).ok())
        .unwrap_or_default();
    let tone = if percent >= STEEP_RISE {
        Tone::Warn
    } else {
        Tone::Dim
    };
    toned(figures.trend_text(), tone).ranked(percent)
}
