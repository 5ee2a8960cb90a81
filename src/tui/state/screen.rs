//! Where the user is: the page, each page's cursor, the detail beside it, and the way back.

use std::cell::{Cell, RefCell};
use std::collections::HashMap;

use itertools::Itertools;
use ratatui::layout::Rect;
use tui_input::Input;

use crate::tui::content::{Line, Sheet, Target};
use crate::tui::page::{Focus, Hit, Page};
use crate::tui::pane::Pane;

/// A place to come back to.
#[derive(Debug)]
pub struct Bookmark {
    /// The focus that the visit from here began with.
    pub led_to: Focus,
    pub page: Page,
    pub row: Option<Target>,
    pub focus: Focus,
    pub line: usize,
    pub sheet_filter: Input,
}

/// What a sheet is made for.
#[derive(Debug, PartialEq)]
pub struct SheetKey {
    pub page: Page,
    pub row: Option<Target>,
    pub has_focus: bool,
    pub filter: String,
}

#[derive(Debug)]
pub struct Screen {
    page: Page,
    pub focus: Focus,
    /// Keys go into the filter of the pane that has the focus.
    pub is_typing: bool,
    /// Of every page that has been shown, so always of the current one.
    panes: HashMap<Page, Pane>,
    /// The detail of the selected row.
    pub sheet: Sheet,
    sheet_key: Option<SheetKey>,
    /// Cleared when the detail loses the focus.
    pub sheet_filter: Input,
    /// The sheet's cursor.
    pub line: usize,
    /// The sheet's first line on the screen. Drawing moves it to keep the cursor in view.
    pub sheet_top: Cell<usize>,
    /// The way back, latest last.
    pub trail: Vec<Bookmark>,
    /// A row to select as soon as the analysis that adds it has arrived.
    pub awaited_row: Option<Target>,
    /// Where the last frame drew what can be clicked.
    pub hits: RefCell<Vec<(Rect, Hit)>>,
}

impl Default for Screen {
    fn default() -> Self {
        Self {
            page: Page::Home,
            focus: Focus::List,
            panes: HashMap::from([(Page::Home, Pane::default())]),
            sheet: Sheet::default(),
            sheet_key: None,
            is_typing: false,
            sheet_filter: Input::default(),
            line: 0,
            sheet_top: Cell::new(0),
            trail: Vec::new(),
            awaited_row: None,
            hits: RefCell::default(),
        }
    }
}

impl Screen {
    pub fn page(&self) -> Page {
        self.page
    }

    pub fn turn_to(&mut self, page: Page, focus: Focus) {
        self.panes.entry(page).or_default();
        self.page = page;
        self.is_typing = false;
        self.sheet_filter.reset();
        self.focus = focus;
    }

    pub fn pane(&self) -> &Pane {
        &self.panes[&self.page]
    }

    pub fn pane_mut(&mut self) -> &mut Pane {
        self.panes.entry(self.page).or_default()
    }

    /// The filter of the pane that has the focus.
    pub fn filter(&self) -> &Input {
        match self.focus {
            Focus::List => &self.pane().filter,
            Focus::Detail => &self.sheet_filter,
        }
    }

    pub fn filter_mut(&mut self) -> &mut Input {
        match self.focus {
            Focus::List => &mut self.pane_mut().filter,
            Focus::Detail => &mut self.sheet_filter,
        }
    }

    pub fn selected(&self) -> Option<&Target> {
        self.pane().selected()
    }

    /// The line under the cursor, when the detail has the focus.
    pub fn current_line(&self) -> Option<&Line> {
        if self.focus != Focus::Detail {
            return None;
        }
        self.sheet.lines.get(self.line)
    }

    /// What a key acts on: the line under the cursor if it stands for something, else the selected
    /// row.
    pub fn subject(&self) -> Option<&Target> {
        let Some(line) = self.current_line() else {
            return self.selected();
        };
        let first_link = line.links().next().map(|(_, target)| target);
        line.subject.as_ref().or(first_link).or(self.selected())
    }

    pub fn bookmark(&self, led_to: Focus) -> Bookmark {
        Bookmark {
            led_to,
            page: self.page,
            row: self.selected().cloned(),
            focus: self.focus,
            line: self.line,
            sheet_filter: self.sheet_filter.clone(),
        }
    }

    /// Has every page rebuilt when it is next shown.
    pub fn outdate(&mut self) {
        for (page, pane) in &mut self.panes {
            pane.current = false;
            if *page != self.page {
                pane.drop_rows();
            }
        }
    }

    /// Forgets a page's selection and filter.
    pub fn reset(&mut self, page: Page) {
        self.panes.insert(page, Pane::default());
    }

    pub fn wanted_sheet(&self) -> SheetKey {
        SheetKey {
            page: self.page,
            row: self.selected().cloned(),
            has_focus: self.focus == Focus::Detail,
            filter: self.sheet_filter.value().to_owned(),
        }
    }

    pub fn has_sheet(&self, key: &SheetKey) -> bool {
        self.sheet_key.as_ref() == Some(key)
    }

    /// For the same row, the cursor stays with what it was on.
    pub fn set_sheet(&mut self, sheet: Sheet, key: SheetKey) {
        let is_same_row = self.sheet_key.as_ref().is_some_and(|old| {
            old.page == key.page && old.row == key.row && old.filter == key.filter
        });
        if is_same_row {
            let subject = self
                .sheet
                .lines
                .get(self.line)
                .and_then(|line| line.subject.as_ref());
            let same_subject = sheet
                .lines
                .iter()
                .positions(|line| subject.is_some() && line.subject.as_ref() == subject);
            let nearest = same_subject.min_by_key(|position| position.abs_diff(self.line));
            self.line = nearest
                .unwrap_or(self.line)
                .min(sheet.lines.len().saturating_sub(1));
        } else {
            self.line = sheet
                .lines
                .iter()
                .position(Line::is_actionable)
                .unwrap_or_default();
            self.sheet_top.set(0);
        }
        self.sheet = sheet;
        self.sheet_key = Some(key);
    }
}
