//! One page's place: its rows, filter, order, selection and marks.

use std::cell::{Cell, OnceCell};
use std::cmp::Reverse;
use std::collections::BTreeSet;

use itertools::Itertools;
use tui_input::Input;

use super::content::{Listing, Piece, Row, Target};
use super::search;

#[derive(Debug, Default)]
pub struct Pane {
    pub listing: Listing,
    /// Whether `listing` reflects the current state.
    pub current: bool,
    /// The widest cell of each column.
    pub widths: Vec<usize>,
    /// Each row's text in lower case, for the filter to search. It is made on first use.
    haystack: OnceCell<Vec<String>>,
    /// For each row, its place by the sorted column. Equal rows share one. It is made on first use.
    places: OnceCell<Vec<usize>>,
    /// Positions in `listing`, filtered and sorted.
    pub visible: Vec<usize>,
    /// A position in `visible`.
    pub cursor: usize,
    /// What was selected when the rows were dropped.
    left_on: Option<Target>,
    pub filter: Input,
    /// A column, and whether it is reversed.
    pub sort: Option<(usize, bool)>,
    /// The rows marked for a bulk action, also those that the filter hides.
    pub marks: BTreeSet<Target>,
    /// The first row on screen. Drawing moves it to keep the cursor in view.
    pub top: Cell<usize>,
}

impl Pane {
    pub fn row(&self) -> Option<&Row> {
        let position = self.visible.get(self.cursor)?;
        self.listing.rows.get(*position)
    }

    pub fn selected(&self) -> Option<&Target> {
        self.row().map(|row| &row.id)
    }

    /// How many of the marked rows the filter hides.
    pub fn hidden_marks(&self) -> usize {
        if self.marks.is_empty() {
            return 0;
        }
        let shown = self
            .visible
            .iter()
            .filter(|row| self.marks.contains(&self.listing.rows[**row].id));
        self.marks.len().saturating_sub(shown.count())
    }

    /// Takes new rows. The selection follows its row, and marks go with theirs.
    pub fn fill(&mut self, listing: Listing) {
        let selected = self.selected().cloned().or(self.left_on.take());
        self.widths = (0..listing.columns.len())
            .map(|column| widest_cell(&listing, column))
            .collect();
        self.haystack.take();
        self.places.take();
        self.marks = listing
            .rows
            .iter()
            .map(|row| &row.id)
            .filter(|id| self.marks.contains(id))
            .cloned()
            .collect();
        self.listing = listing;
        self.current = true;
        self.arrange(selected.as_ref());
    }

    /// For an outdated pane that is out of sight. The rows of a large account take megabytes.
    pub fn drop_rows(&mut self) {
        self.left_on = self.selected().cloned().or(self.left_on.take());
        self.listing = Listing::default();
        self.visible.clear();
        self.haystack.take();
        self.places.take();
    }

    /// Applies the filter and the order, and puts the cursor on `keep` if that is still there.
    pub fn arrange(&mut self, keep: Option<&Target>) {
        self.visible = self.matching_rows();
        if let Some((column, reversed)) = self.sort {
            let places = self.places.get_or_init(|| places_by(&self.listing, column));
            self.visible.sort_by_key(|position| places[*position]);
            if reversed {
                self.visible.reverse();
            }
        }
        let kept = keep.and_then(|target| self.position(target));
        let last = self.visible.len().saturating_sub(1);
        self.cursor = kept.unwrap_or(self.cursor).min(last);
    }

    fn matching_rows(&self) -> Vec<usize> {
        let rows = &self.listing.rows;
        if self.filter.value().is_empty() {
            return (0..rows.len()).collect();
        }
        let texts = || rows.iter().map(searchable_text).collect();
        search::rank(self.filter.value(), self.haystack.get_or_init(texts))
    }

    fn position(&self, target: &Target) -> Option<usize> {
        self.visible
            .iter()
            .position(|row| self.listing.rows[*row].id == *target)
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
        if self.sort.map(|(column, _)| column) != sort.map(|(column, _)| column) {
            self.places.take();
        }
        self.sort = sort;
        self.arrange(selected.as_ref());
    }
}

/// Numbers start with the largest, text with A.
fn places_by(listing: &Listing, column: usize) -> Vec<usize> {
    let key = |row: &Row| {
        let cell = row.cells.get(column)?;
        Some((Reverse(cell.rank), cell.text.as_str().to_lowercase()))
    };
    let keys = listing.rows.iter().map(key).collect_vec();
    let in_order = (0..keys.len())
        .sorted_by_key(|row| &keys[*row])
        .collect_vec();
    let mut places = vec![0; keys.len()];
    for (place, equals) in in_order.chunk_by(|a, b| keys[*a] == keys[*b]).enumerate() {
        for row in equals {
            places[*row] = place;
        }
    }
    places
}

fn widest_cell(listing: &Listing, column: usize) -> usize {
    let rows = listing
        .rows
        .iter()
        .filter(|row| !matches!(row.id, Target::Heading(_)));
    let cells = rows.filter_map(|row| row.cells.get(column));
    cells.map(Piece::width).max().unwrap_or_default()
}

fn searchable_text(row: &Row) -> String {
    let cells = row.cells.iter().map(|cell| cell.text.as_str());
    cells.collect_vec().join(" ").to_lowercase()
}

/// `position` moved by `by`, within a list of `length`.
pub fn step(position: usize, by: isize, length: usize) -> usize {
    let last = length.saturating_sub(1);
    position.saturating_add_signed(by).min(last)
}
