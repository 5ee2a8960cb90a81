//! Whether a roster's cells say that someone is still here.

use std::ops::Range;

use jiff::civil::Date;

use super::Layout;
use super::vocabulary::VOCABULARY;
use crate::text;

/// Systems write 1900, 1970 or 9999 for "none".
const REAL_YEARS: Range<i16> = 1971..2900;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Presence {
    Here,
    Gone,
}

impl Presence {
    pub(super) fn of_phrase(status: &str) -> Option<Self> {
        let values = &VOCABULARY.values;
        if values.here.has(status) {
            return Some(Self::Here);
        }
        if values.gone.has(status) || values.gone_words.has(status) {
            return Some(Self::Gone);
        }
        let words: Vec<_> = status.split(|c: char| !c.is_alphanumeric()).collect();
        if words.iter().any(|word| values.hedges.has(word)) {
            return None;
        }
        let is_active = words[0].eq_ignore_ascii_case("active");
        let is_gone = words.iter().any(|word| values.gone_words.has(word));
        match (is_active, is_gone) {
            (true, false) => Some(Self::Here),
            (false, true) => Some(Self::Gone),
            _ => None,
        }
    }

    fn opposite(self) -> Self {
        match self {
            Self::Here => Self::Gone,
            Self::Gone => Self::Here,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct StatusColumn {
    pub position: usize,
    /// What a yes in this column means, if its header tells.
    yes_means: Option<Presence>,
    /// It holds only yes or no, so that T is true and not terminated.
    is_flag: bool,
}

impl StatusColumn {
    pub(super) fn new(position: usize, header: &str) -> Self {
        let headers = &VOCABULARY.headers;
        let yes_means = if headers.yes_means_gone.occur_in(header) {
            Some(Presence::Gone)
        } else {
            headers
                .yes_means_here
                .occur_in(header)
                .then_some(Presence::Here)
        };
        Self {
            position,
            yes_means,
            is_flag: yes_means.is_some() && !header.contains("status"),
        }
    }

    /// Such a column is often filled in only for those who have gone.
    pub fn marks_leavers(self) -> bool {
        self.is_flag && self.yes_means == Some(Presence::Gone)
    }

    fn truth(self, cell: &str) -> Option<bool> {
        let values = &VOCABULARY.values;
        // pandas writes a column of flags that has blanks as 1.0 and 0.0.
        let cell = cell.trim_end_matches(".0").trim_end_matches(",0");
        let is_letter = |letter| self.is_flag && cell.eq_ignore_ascii_case(letter);
        if values.yes.has(cell) || is_letter("t") {
            return Some(true);
        }
        (values.no.has(cell) || is_letter("f")).then_some(false)
    }

    /// What a cell means, if that is known. What the person has said of it comes first.
    pub fn presence(self, cell: &str, layout: &Layout) -> Option<Presence> {
        let left = layout.left.iter().map(|status| (status, Presence::Gone));
        let mut said = left.chain(layout.here.iter().map(|status| (status, Presence::Here)));
        let Some(truth) = self.truth(cell) else {
            let by_word = said.find(|(status, _)| text::squash(status) == text::squash(cell));
            return by_word
                .map(|(_, presence)| presence)
                .or_else(|| Presence::of_phrase(cell));
        };
        // What was said of one spelling of yes or no holds for all, and outweighs the header.
        let yes_by_word = said.find_map(|(status, presence)| {
            Some(if self.truth(status)? {
                presence
            } else {
                presence.opposite()
            })
        });
        let yes_means = yes_by_word.or(self.yes_means)?;
        Some(if truth {
            yes_means
        } else {
            yes_means.opposite()
        })
    }
}

/// For a cell in a column of last days: empty, a dash, 0000-00-00, or a word for "none".
pub fn stands_for_no_date(cell: &str) -> bool {
    text::squash(cell).chars().all(|c| c == '0') || VOCABULARY.values.no_date.has(cell)
}

pub fn is_placeholder(day: Date) -> bool {
    !REAL_YEARS.contains(&day.year())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn presence(header: &str, cell: &str) -> Option<Presence> {
        StatusColumn::new(0, header).presence(cell, &Layout::default())
    }

    #[test]
    fn a_phrase_is_understood_only_if_it_is_plain() {
        for gone in [
            "Terminated for Cause",
            "Voluntarily Terminated",
            "NOT_ACTIVE",
            "T",
        ] {
            assert_eq!(presence("status", gone), Some(Presence::Gone), "{gone}");
        }
        for here in ["Active - Paid Leave", "LOCKED_OUT", "Future Start"] {
            assert_eq!(presence("status", here), Some(Presence::Here), "{here}");
        }
        for unclear in [
            "Not terminated",
            "To be terminated",
            "Active / Suspended",
            "7",
            "Garden",
        ] {
            assert_eq!(presence("status", unclear), None, "{unclear}");
        }
        assert_eq!(presence("active", "t"), Some(Presence::Here));
    }
}
