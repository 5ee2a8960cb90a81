//! One page's place: its rows, filter, order, selection and marks.

use std::{cell::Cell, collections::BTreeSet};

use itertools::Itertools;
use tui_input::Input;

use super::{
    content::{Listing, Row, Target},
    search,
};

#[derive(Default)]
pub struct Pane {
    pub listing: Listing,
    /// Whether `listing` reflects the current state.
    pub current: bool,
    /// The widest cell of each column.
    pub widths: Vec<usize>,
    haystack: Vec<String>,
    /// Positions in `listing`, filtered and sorted.
    pub visible: Vec<usize>,
    pub cursor: usize,
    pub filter: Input,
    /// A column, and whether it is reversed.
    pub sort: Option<(usize, bool)>,
    pub marks: BTreeSet<Target>,
    /// The first row on screen. Drawing moves it to keep the cursor in view.
    pub top: Cell<usize>,
}

impl Pane {
    pub fn row(&self) -> Option<&Row> {
        self.visible
            .get(self.cursor)
            .and_then(|at| self.listing.rows.get(*at))
    }

    pub fn selected(&self) -> Option<&Target> {
        self.row().map(|row| &row.id)
    }

    /// Takes new rows. The selection follows its row, and marks go with theirs.
    pub fn fill(&mut self, listing: Listing) {
        let selected = self.selected().cloned();
        let width = |column: usize| {
            listing
                .rows
                .iter()
                .filter_map(|row| row.cells.get(column))
                .map(|cell| cell.width())
                .max()
                .unwrap_or_default()
        };
        self.widths = (0..listing.columns.len()).map(width).collect();
        self.haystack = listing
            .rows
            .iter()
            .map(|row| {
                row.cells
                    .iter()
                    .map(|cell| &cell.text)
                    .join(" ")
                    .to_lowercase()
            })
            .collect();
        self.marks = listing
            .rows
            .iter()
            .map(|row| &row.id)
            .filter(|id| self.marks.contains(id))
            .cloned()
            .collect();
        (self.listing, self.current) = (listing, true);
        self.arrange(selected.as_ref());
    }

    /// Applies the filter and the order, and puts the cursor on `keep` if that is still there.
    pub fn arrange(&mut self, keep: Option<&Target>) {
        self.visible = search::rank(self.filter.value(), &self.haystack);
        if let Some((column, reversed)) = self.sort {
            // Numbers start with the largest, text with A.
            self.visible.sort_by_cached_key(|at| {
                self.listing.rows[*at]
                    .cells
                    .get(column)
                    .map(|cell| (std::cmp::Reverse(cell.rank), cell.text.to_lowercase()))
            });
            if reversed {
                self.visible.reverse();
            }
        }
        self.cursor = keep
            .and_then(|target| self.position(target))
            .unwrap_or(self.cursor)
            .min(self.visible.len().saturating_sub(1));
    }

    fn position(&self, target: &Target) -> Option<usize> {
        self.visible
            .iter()
            .position(|at| self.listing.rows[*at].id == *target)
    }

    /// Moves to a row, lifting the filter if that hides it.
    pub fn select(&mut self, target: &Target) {
        match self.position(target) {
            Some(position) => self.cursor = position,
            None => {
                self.filter.reset();
                self.arrange(Some(target));
            }
        }
    }

    pub fn sort_by(&mut self, sort: Option<(usize, bool)>) {
        let selected = self.selected().cloned();
        self.sort = sort;
        self.arrange(selected.as_ref());
    }
}

/// `at` moved by `by`, within a list of `length`.
pub fn step(at: usize, by: isize, length: usize) -> usize {
    at.saturating_add_signed(by).min(length.saturating_sub(1))
}
