//! Figures as cells that sort by their value.

use crate::cost::{Cents, Figures};
use crate::text;
use crate::tui::content::{Piece, Tone, dim, plain, toned};

/// A rise of this much stands out.
const STEEP_RISE: Cents = Cents(10_000);

pub fn dollars(amount: Cents) -> Piece {
    plain(amount.whole()).ranked(amount.count())
}

pub fn row_count(count: u64) -> Piece {
    plain(text::compact(count)).ranked(i64::try_from(count).unwrap_or(i64::MAX))
}

pub fn share(part: &Figures, whole: &Figures) -> Piece {
    let text = match part.usd.percent_of(whole.usd) {
        Some(percent) => format!("{percent}%"),
        None => String::new(),
    };
    dim(text).ranked(part.usd.count())
}

/// `None` without a month to compare with.
pub fn change(amount: Option<Cents>) -> Piece {
    let Some(amount) = amount else {
        return plain("").ranked(0);
    };
    let tone = if amount >= STEEP_RISE {
        Tone::Warn
    } else {
        Tone::Plain
    };
    toned(amount.as_change(), tone).ranked(amount.count())
}
