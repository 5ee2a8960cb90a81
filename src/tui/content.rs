//! What a page holds, as data: a listing of rows and a sheet of lines. Views make these and `draw`
//! shows them.

use std::collections::BTreeSet;
use std::iter;

use compact_str::CompactString;
use unicode_width::UnicodeWidthStr;

use super::progress::PassPosition;
use crate::access_review::Access;
use crate::account::{DestinationId, Holder, Level, Object, Scope, UserId};
use crate::checks::{CauseKey, FindingKey, Severity, Step};
use crate::cost::{Stream, TableName};
use crate::hardening::Section;
use crate::hardening::sso::Stage;
use crate::plan::OperationId;
use crate::text;

/// What a row or a line stands for. Selections and marks hold these, never positions.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Target {
    Object(Object),
    /// One direct role or membership.
    Grant(Holder, Scope),
    /// Every path from a person to a destination.
    Access(UserId, DestinationId),
    /// A page's first row.
    Overview,
    Section(Section),
    Finish,
    Finding(FindingKey),
    /// The findings with a common cause.
    Cause(CauseKey),
    /// People who reach a place in the same way, by the first of them.
    People(UserId),
    /// A row of a step's table, with all its findings.
    Decision(Step, FindingKey),
    /// A destination in the design of the teams.
    TeamsOf(DestinationId),
    /// A direct role there that is too rare for a team.
    OddRole(UserId, DestinationId),
    /// The operations that are folded together with this one.
    Operations(OperationId),
    /// A heading in a list, by its place there. The cursor passes over it.
    Heading(usize),
    Operation(OperationId),
    Run(u32),
    /// By its id.
    Task(String),
    /// What a destination costs.
    Spend(DestinationId),
    Stream(Stream),
    /// By its place in the month's explanation.
    CostCause(usize),
    Table(Stream, TableName),
    /// By its place in the timeline.
    Event(usize),
    Job(String),
    Sso,
    Milestone(Stage),
    /// A destination, or the account, in the access review.
    Place(Object),
    /// A way into that place.
    WayIn(Access),
    /// By address.
    Reviewer(String),
}

impl Target {
    /// The row of the Harden tab at which the pass stands.
    pub fn of_pass(position: PassPosition) -> Self {
        match position {
            PassPosition::At(step) => Self::Section(Section::Step(step)),
            PassPosition::Finish => Self::Finish,
        }
    }
}

impl<T: Into<Object>> From<T> for Target {
    fn from(object: T) -> Self {
        Self::Object(object.into())
    }
}

/// The meaning of some text. Each is paired with a word or a sign, so none relies on colour.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Tone {
    #[default]
    Plain,
    Dim,
    Strong,
    Heading,
    Good,
    Warn,
    Bad,
    Staged,
}

impl From<Level> for Tone {
    fn from(level: Level) -> Self {
        match level {
            Level::Unknown => Self::Warn,
            Level::Manage => Self::Strong,
            Level::Edit | Level::Create => Self::Plain,
            Level::View | Level::Connections => Self::Dim,
        }
    }
}

impl From<Severity> for Tone {
    fn from(severity: Severity) -> Self {
        match severity {
            Severity::High => Self::Bad,
            Severity::Medium => Self::Warn,
            Severity::Low => Self::Plain,
            Severity::Info => Self::Dim,
        }
    }
}

/// A run of text. It is cleaned when it is made, so nothing later needs to be.
#[derive(Clone, Debug, Default)]
pub struct Piece {
    /// Most are short, and then take no allocation.
    pub text: CompactString,
    pub tone: Tone,
    /// Boxed, since a long list has a hundred thousand pieces and few links.
    pub link: Option<Box<Target>>,
    /// What a cell sorts by, if not its text.
    pub rank: Option<i64>,
}

pub fn plain(text: impl Into<CompactString>) -> Piece {
    let mut text = text.into();
    if text::has_unsafe(&text) {
        text = text::clean(&text).into();
    }
    Piece {
        text,
        ..Piece::default()
    }
}

pub fn dim(text: impl Into<CompactString>) -> Piece {
    toned(text, Tone::Dim)
}

pub fn toned(text: impl Into<CompactString>, tone: impl Into<Tone>) -> Piece {
    Piece {
        tone: tone.into(),
        ..plain(text)
    }
}

pub fn link(text: impl Into<CompactString>, target: impl Into<Target>) -> Piece {
    Piece {
        link: Some(Box::new(target.into())),
        ..plain(text)
    }
}

/// The sign of something that Enter opens or closes.
pub fn fold_sign(target: &Target, unfolded: &BTreeSet<Target>) -> &'static str {
    if unfolded.contains(target) {
        "▾"
    } else {
        "▸"
    }
}

pub fn number(n: usize) -> Piece {
    plain(text::thousands(n as u64)).ranked(n as i64)
}

impl Piece {
    pub fn ranked(self, rank: i64) -> Self {
        Self {
            rank: Some(rank),
            ..self
        }
    }

    pub fn width(&self) -> usize {
        // Cleaning has left no control character.
        if self.text.is_ascii() {
            return self.text.len();
        }
        self.text.width()
    }

    /// Makes it a cell of a column this wide, with the gap to the next.
    fn pad(&mut self, width: usize) {
        let gap = match width {
            0 => return,
            1 => " ",
            _ => "  ",
        };
        let padding = iter::repeat_n(' ', width.saturating_sub(self.width()));
        match self.rank {
            Some(_) => self.text = padding.chain(self.text.chars()).collect(),
            None => self.text.extend(padding),
        }
        self.text.push_str(gap);
    }
}

/// Columns that are lined up with those of the lines around them, then text that wraps.
#[derive(Clone, Debug, Default)]
pub struct Line {
    pub columns: Vec<Piece>,
    pub text: Vec<Piece>,
    /// More text, on rows of their own under `text`.
    pub below: Vec<Vec<Piece>>,
    /// What keys act on while the cursor is here.
    pub subject: Option<Target>,
    /// Cut short rather than wrapped, until the cursor is on it.
    pub tabular: bool,
}

impl Line {
    pub fn new(
        columns: impl IntoIterator<Item = Piece>,
        text: impl IntoIterator<Item = Piece>,
    ) -> Self {
        Self {
            columns: columns.into_iter().collect(),
            text: text.into_iter().collect(),
            ..Self::default()
        }
    }

    /// A row of a table.
    pub fn row(
        columns: impl IntoIterator<Item = Piece>,
        text: impl IntoIterator<Item = Piece>,
    ) -> Self {
        Self {
            tabular: true,
            ..Self::new(columns, text)
        }
    }

    pub fn about(self, subject: impl Into<Target>) -> Self {
        Self {
            subject: Some(subject.into()),
            ..self
        }
    }

    pub fn pieces(&self) -> impl Iterator<Item = &Piece> {
        self.columns
            .iter()
            .chain(&self.text)
            .chain(self.below.iter().flatten())
    }

    pub fn links(&self) -> impl Iterator<Item = (&str, &Target)> {
        self.pieces()
            .filter_map(|piece| Some((piece.text.trim(), piece.link.as_deref()?)))
    }

    pub fn is_blank(&self) -> bool {
        self.pieces().all(|piece| piece.text.is_empty())
    }

    pub fn is_actionable(&self) -> bool {
        self.subject.is_some() || self.links().next().is_some()
    }
}

#[derive(Clone, Debug, Default)]
pub struct Sheet {
    pub title: String,
    pub lines: Vec<Line>,
    /// Nobody can scroll it yet, so long tables need not be built whole.
    pub preview: bool,
    /// Nothing is folded, so that the filter sees every line.
    pub is_filtered: bool,
}

impl Sheet {
    const PREVIEW_ROWS: usize = 120;

    /// No column is padded to more.
    const WIDEST_COLUMN: usize = 40;

    pub fn with_text(title: impl AsRef<str>, text: &str) -> Self {
        let mut sheet = Self::default();
        sheet.titled(title);
        for line in text.lines() {
            sheet.text(line);
        }
        sheet
    }

    pub fn titled(&mut self, title: impl AsRef<str>) {
        self.title = text::clean(title.as_ref()).into_owned();
    }

    pub fn push(&mut self, piece: Piece) {
        self.lines.push(Line::new([], [piece]));
    }

    pub fn text(&mut self, text: impl Into<CompactString>) {
        self.push(plain(text));
    }

    pub fn gap(&mut self) {
        if self.lines.last().is_some_and(|line| !line.is_blank()) {
            self.lines.push(Line::default());
        }
    }

    pub fn heading(&mut self, text: impl Into<CompactString>) {
        self.gap();
        self.push(toned(text, Tone::Heading));
    }

    /// Lines whose columns are padded to a common width. Numbers are set to the right.
    pub fn table(&mut self, lines: impl IntoIterator<Item = Line>) {
        let most = if self.preview {
            Self::PREVIEW_ROWS
        } else {
            usize::MAX
        };
        let mut lines: Vec<Line> = lines.into_iter().take(most).collect();
        let mut widths: Vec<usize> = Vec::new();
        for line in &lines {
            widths.resize(widths.len().max(line.columns.len()), 0);
            for (width, piece) in widths.iter_mut().zip(&line.columns) {
                *width = piece.width().min(Self::WIDEST_COLUMN).max(*width);
            }
        }
        for line in &mut lines {
            for (piece, width) in line.columns.iter_mut().zip(&widths) {
                piece.pad(*width);
            }
        }
        self.lines.extend(lines);
    }

    /// A heading and its table, or nothing if there are no lines.
    pub fn section(
        &mut self,
        heading: impl Into<CompactString>,
        lines: impl IntoIterator<Item = Line>,
    ) {
        let mut lines = lines.into_iter().peekable();
        if lines.peek().is_some() {
            self.heading(heading);
            self.table(lines);
        }
    }

    pub fn bullets(
        &mut self,
        heading: impl Into<CompactString>,
        items: impl IntoIterator<Item = impl Into<CompactString>>,
    ) {
        self.section(
            heading,
            items
                .into_iter()
                .map(|item| Line::new([dim("·")], [plain(item)])),
        );
    }

    /// Labelled values. Those without a value are left out.
    pub fn fields<'a>(&mut self, fields: impl IntoIterator<Item = (&'a str, Option<String>)>) {
        self.table(fields.into_iter().filter_map(|(label, value)| {
            Some(Line::new(
                [dim(label)],
                [plain(value.filter(|value| !value.is_empty())?)],
            ))
        }));
    }
}

#[derive(Clone, Debug)]
pub struct Row {
    pub id: Target,
    pub cells: Vec<Piece>,
}

impl Row {
    pub fn new(id: impl Into<Target>, cells: impl IntoIterator<Item = Piece>) -> Self {
        Self {
            id: id.into(),
            cells: cells.into_iter().collect(),
        }
    }
}

#[derive(Clone, Debug, Default)]
pub struct Listing {
    /// In order of importance: a narrow pane drops them from the right.
    pub columns: Vec<String>,
    /// The column that gives way when room is short.
    pub flexible: usize,
    pub rows: Vec<Row>,
    /// Follows the page's name in the title.
    pub headline: String,
    /// What to say when there are no rows.
    pub when_empty: String,
    /// Shown under the list: a row of them, and then the last alone.
    pub panels: Vec<Sheet>,
}

impl Listing {
    pub fn new(columns: &[&str], rows: impl IntoIterator<Item = Row>) -> Self {
        Self {
            columns: columns
                .iter()
                .map(|name| text::clean(name).into_owned())
                .collect(),
            rows: rows.into_iter().collect(),
            ..Self::default()
        }
    }

    pub fn by_name(mut self) -> Self {
        self.rows.sort_by_cached_key(|row| {
            row.cells
                .first()
                .map(|cell| cell.text.as_str().to_lowercase())
        });
        self
    }

    pub fn without_empty_columns(mut self) -> Self {
        for column in (1..self.columns.len()).rev() {
            let is_empty = |row: &Row| {
                row.cells
                    .get(column)
                    .is_some_and(|cell| cell.text.is_empty())
            };
            if self.rows.iter().all(is_empty) {
                self.columns.remove(column);
                for row in &mut self.rows {
                    row.cells.remove(column);
                }
            }
        }
        self
    }

    pub fn when_empty(self, text: impl Into<String>) -> Self {
        Self {
            when_empty: text.into(),
            ..self
        }
    }
}
