//! The one reader of tabular files: CSV, TSV and JSON, gzipped or not, and XLSX. It finds the
//! header under any title rows, then streams the rows.

mod cells;
mod delimited;
mod exports;
mod file;
pub mod json;
mod platform;
mod sheet;
pub mod values;

use std::cell::OnceCell;
use std::fmt::Display;
use std::path::{Path, PathBuf};

use csv::ByteRecord;
use delimited::Delimited;
pub use exports::{Content, Export, Exports, Skipped};
pub use file::Rereadable;
use itertools::Itertools;
use json::JsonTable;
pub use platform::{
    CONNECTION_ID_COLUMNS, CREDITS_WARNING, DESTINATION_COLUMNS, NAME_COLUMNS, NAMELESS,
};
pub use sheet::BARE_FORMULA;
use sheet::{Sheet, Tabs};
use values::{DayOrder, DecimalMark, excerpt};
pub use values::{WrittenTime, non_empty};

use crate::error::{Error, Result};
use crate::files::cannot_read;
use crate::text;

const HEADER_WITHIN_ROWS: usize = 60;
const MOST_WARNINGS: usize = 10;
/// The numbers of rows at which web consoles, and a spreadsheet, stop.
const DOWNLOAD_LIMITS: [u64; 14] = [
    100, 500, 1_000, 2_000, 5_000, 10_000, 16_000, 20_000, 50_000, 64_000, 100_000, 500_000,
    1_000_000, 1_048_575,
];

/// Tells the header from the title rows above it.
type IsHeader<'a> = &'a dyn Fn(&[String]) -> bool;

pub fn is_workbook(path: &Path) -> bool {
    let extension = path.extension().unwrap_or_default();
    extension.eq_ignore_ascii_case("xlsx")
}

enum Source {
    Delimited(Box<Delimited>),
    Sheet(Sheet),
    Json(JsonTable),
}

impl Source {
    fn open(path: &Path, is_header: IsHeader, tab: usize) -> Result<Option<Self>> {
        if is_workbook(path) {
            return Ok(Sheet::open(path, is_header, tab)?.map(Self::Sheet));
        }
        if let Some(records) = json::records(path)? {
            return Ok(JsonTable::open(path, records, is_header)?.map(Self::Json));
        }
        let file = Delimited::open(path, is_header)?;
        Ok(file.map(Box::new).map(Self::Delimited))
    }

    /// Semicolons mark a spreadsheet that writes decimal commas.
    fn decimal_mark(&self) -> DecimalMark {
        match self {
            Self::Delimited(file) if file.delimiter == b';' => DecimalMark::Comma,
            Self::Delimited(_) | Self::Sheet(_) | Self::Json(_) => DecimalMark::Point,
        }
    }
}

pub struct Table {
    path: PathBuf,
    /// Among the visible tabs that have the header.
    tab: usize,
    pub headers: Vec<String>,
    /// With the empty cells after the last name, under which a spreadsheet puts notes.
    header_cells: usize,
    source: Source,
    /// The current row, which at first is the header.
    row: ByteRecord,
    decimal_mark: DecimalMark,
    /// What the file's own dates show, once one of them has raised the question.
    day_order: OnceCell<Option<DayOrder>>,
    rows_read: u64,
    /// The line of the latest row, if it has fewer cells than the header.
    short_line: Option<u64>,
    warnings: Vec<String>,
}

fn trimmed_cells(row: &ByteRecord) -> Vec<String> {
    row.iter()
        .map(|cell| String::from_utf8_lossy(cell).trim().to_owned())
        .collect()
}

fn is_blank(cell: &[u8]) -> bool {
    cell.trim_ascii().is_empty()
}

/// The line under a header, such as `-----+-----`.
fn is_drawn_rule(row: &[u8]) -> bool {
    row.windows(3).any(|bytes| bytes == b"-+-")
        && row.trim_ascii().iter().all(|byte| b"-+".contains(byte))
}

impl Table {
    /// `None` if no row near the start is a header.
    pub fn open(path: &Path, is_header: IsHeader) -> Result<Option<Self>> {
        Self::open_tab(path, is_header, 0)
    }

    /// A table for each visible tab of a workbook that has the header. Any other file is one table.
    pub fn open_all(path: &Path, is_header: IsHeader) -> Result<Vec<Self>> {
        let Some(first) = Self::open(path, is_header)? else {
            return Ok(Vec::new());
        };
        let count = first.tabs().map_or(1, |tabs| tabs.visible.len());
        let mut tables = vec![first];
        for tab in 1..count {
            tables.extend(Self::open_tab(path, is_header, tab)?);
        }
        Ok(tables)
    }

    fn tabs(&self) -> Option<&Tabs> {
        match &self.source {
            Source::Sheet(sheet) => Some(&sheet.tabs),
            Source::Delimited(_) | Source::Json(_) => None,
        }
    }

    /// Its name, in a workbook where several tabs have the header.
    pub fn tab_name(&self) -> Option<&String> {
        self.sheet_name()
            .filter(|_| self.tabs().is_some_and(|tabs| tabs.visible.len() > 1))
    }

    pub fn sheet_name(&self) -> Option<&String> {
        self.tabs()?.visible.get(self.tab)
    }

    fn open_tab(path: &Path, is_header: IsHeader, tab: usize) -> Result<Option<Self>> {
        let Some(source) = Source::open(path, is_header, tab)? else {
            return Ok(None);
        };
        let mut table = Self {
            path: path.into(),
            tab,
            headers: Vec::new(),
            header_cells: 0,
            decimal_mark: source.decimal_mark(),
            source,
            row: ByteRecord::new(),
            day_order: OnceCell::new(),
            rows_read: 0,
            short_line: None,
            warnings: Vec::new(),
        };
        table.read_row()?;
        table.headers = trimmed_cells(&table.row);
        table.header_cells = table.headers.len();
        while table.headers.last().is_some_and(String::is_empty) {
            table.headers.pop();
        }
        Ok(Some(table))
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    /// The column with the first of these names that there is, in any case and spacing.
    pub fn column(&self, names: &[&str]) -> Result<Option<usize>> {
        for name in names {
            let wanted = text::squash(name);
            let headers = self.headers.iter();
            let mut columns = headers.positions(|header| text::squash(header) == wanted);
            let Some(column) = columns.next() else {
                continue;
            };
            if columns.next().is_some() {
                let header = &self.headers[column];
                return Err(self.error(format!("there are two columns named {header}")));
            }
            return Ok(Some(column));
        }
        Ok(None)
    }

    pub fn require(&self, names: &[&str]) -> Result<usize> {
        self.column(names)?.ok_or_else(|| {
            self.error(format!("there is no column {}", names.join(" or ")))
                .hint(format!("The columns are: {}.", self.headers.join(", ")))
        })
    }

    fn read_row(&mut self) -> Result<bool> {
        match &mut self.source {
            Source::Delimited(file) => file
                .read_row(&mut self.row)
                .map_err(|why| cannot_read(&self.path, why)),
            Source::Json(file) => file
                .read_row(&mut self.row)
                .map_err(|why| cannot_read(&self.path, why)),
            Source::Sheet(sheet) => Ok(sheet.read_row(&mut self.row)),
        }
    }

    /// Joined exports repeat their header.
    fn repeats_header(&self) -> bool {
        self.row
            .iter()
            .zip(&self.headers)
            .all(|(cell, header)| cell.trim_ascii().eq_ignore_ascii_case(header.as_bytes()))
    }

    /// Moves to the next row that has anything in it. False at the end.
    pub fn next_row(&mut self) -> Result<bool> {
        while self.read_row()? {
            if self.row.iter().all(is_blank) || self.repeats_header() {
                continue;
            }
            if self.rows_read == 0 && is_drawn_rule(self.row.as_slice()) {
                let error = self.error("this is a table drawn for reading, as psql prints one");
                return Err(error.hint("Export it as CSV: in psql, with --csv or \\copy."));
            }
            let width = self.headers.len();
            let cells = self.row.len();
            if cells > self.header_cells && !self.row.iter().skip(width).all(is_blank) {
                if self.row.iter().any(|cell| cell.ends_with(b"\\")) {
                    return Err(self.backslash_escapes());
                }
                return Err(self
                    .error(format!(
                        "the row has {cells} cells, and the header has {width}"
                    ))
                    .hint("A cell that holds the delimiter must be in quotes."));
            }
            self.short_line = (cells < width).then(|| self.line());
            self.rows_read += 1;
            return Ok(true);
        }
        if let Some(line) = self.short_line.take() {
            self.warnings.push(format!(
                "{}: line {line} is the last and is short, so the file may be cut off",
                self.path.display()
            ));
        }
        Ok(false)
    }

    /// The current row's text, if it is one cell of prose such as "(120 rows)" or a note under the
    /// data.
    fn remark(&self) -> Option<String> {
        let mut cells = self.row.iter();
        let first = cells.next()?.trim_ascii();
        let is_remark = cells.all(is_blank) && first.contains(&b' ') && !first[0].is_ascii_digit();
        is_remark.then(|| String::from_utf8_lossy(first).into_owned())
    }

    /// Whether the current row is a remark, which then gets a warning and is not to be read.
    pub fn passes_over_remark(&mut self) -> bool {
        let Some(remark) = self.remark() else {
            return false;
        };
        self.warn(format!(
            "\"{}\" is no row of data, and was passed over",
            excerpt(&remark)
        ));
        self.short_line = None;
        true
    }

    /// The line on which the current row starts.
    pub fn line(&self) -> u64 {
        match &self.source {
            Source::Delimited(file) => file.line_of(&self.row),
            Source::Json(file) => file.row_number,
            Source::Sheet(sheet) => sheet.row_number,
        }
    }

    /// The file and the current line, to start a message with.
    pub fn place(&self) -> String {
        let tab = self
            .tab_name()
            .map(|name| format!(", tab {name}"))
            .unwrap_or_default();
        format!("{}{tab}, line {}", self.path.display(), self.line())
    }

    pub fn error(&self, cause: impl Display) -> Error {
        Error::input(cause).about(self.place())
    }

    pub fn backslash_escapes(&self) -> Error {
        self.error("the file has backslash escapes, where CSV has quotes")
            .hint(
                "Export it as standard CSV: with CSV HEADER in psql, \
             FIELD_OPTIONALLY_ENCLOSED_BY='\"' in Snowflake, or the option escape='\"' in Spark.",
            )
    }

    pub fn warn(&mut self, cause: impl Display) {
        let warning = match self.warnings.len() {
            ..MOST_WARNINGS => format!("{}: {cause}", self.place()),
            MOST_WARNINGS => format!("{}: more of the same from here on", self.place()),
            _ => return,
        };
        self.warnings.push(warning);
    }

    /// The warnings of a table that was read to its end.
    pub fn finish(mut self) -> Vec<String> {
        let hidden = self
            .tabs()
            .filter(|_| self.tab == 0)
            .map(|tabs| tabs.hidden.clone());
        for name in hidden.unwrap_or_default() {
            self.warnings.push(format!(
                "{}: the hidden tab \"{name}\" was not read",
                self.path.display()
            ));
        }
        if DOWNLOAD_LIMITS.contains(&self.rows_read) {
            self.warnings.push(format!(
                "{} has exactly {} rows; if a download limit cut it short, the rest is missing",
                self.path.display(),
                text::thousands(self.rows_read)
            ));
        }
        self.warnings
    }
}
