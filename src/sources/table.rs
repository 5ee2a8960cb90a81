//! The one reader of tabular files: CSV and TSV, gzipped or not, and XLSX. It finds the header under any title rows,
//! then streams the rows.

use std::{
    cell::{Cell, OnceCell},
    fs::File,
    io::{self, BufRead, BufReader, Read},
    path::{Path, PathBuf},
    rc::Rc,
};

use calamine::{Data, Reader};
use csv::{ByteRecord, ReaderBuilder, Terminator};
use encoding_rs_io::DecodeReaderBytesBuilder;
use itertools::Itertools;
use jiff::{Timestamp, civil::Date};
use rust_decimal::Decimal;

use super::values::{self, DayOrder, Written};
use crate::{
    error::{Error, Result},
    store::files::cannot_read,
    text,
};

/// The header must be within this many bytes and rows of the start.
const HEAD: (u64, usize) = (256 << 10, 60);
pub const LONGEST_ROW: usize = 16 << 20;
const LARGEST_WORKBOOK: u64 = 64 << 20;

/// A file's text as a stream.
pub fn open_text(path: &Path) -> Result<Box<dyn Read>> {
    let mut file = BufReader::new(File::open(path).map_err(|error| cannot_read(path, error))?);
    let is_gzip = file
        .fill_buf()
        .map_err(|error| cannot_read(path, error))?
        .starts_with(&[0x1f, 0x8b]);
    let bytes: Box<dyn Read> = if is_gzip {
        Box::new(flate2::bufread::MultiGzDecoder::new(file))
    } else {
        Box::new(file)
    };
    Ok(Box::new(
        DecodeReaderBytesBuilder::new()
            .utf8_passthru(true)
            .strip_bom(true)
            .build(bytes),
    ))
}

/// Fails once one row has taken too much, as after a quote that is never closed.
struct Bounded(Box<dyn Read>, Rc<Cell<usize>>);

impl Read for Bounded {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.1.get() > LONGEST_ROW {
            return Err(io::Error::other(
                "a row is longer than 16 MiB; is a quote left open?",
            ));
        }
        self.0
            .read(buffer)
            .inspect(|length| self.1.set(self.1.get() + length))
    }
}

enum Rows {
    Text(Box<csv::Reader<Bounded>>, Rc<Cell<usize>>),
    /// Each with its number in the sheet.
    Sheet(std::vec::IntoIter<(u64, Vec<String>)>, u64),
}

pub struct Table {
    path: PathBuf,
    pub headers: Vec<String>,
    rows: Rows,
    record: ByteRecord,
    /// Semicolons mark a spreadsheet that writes decimal commas.
    continental: bool,
    day_order: OnceCell<Option<DayOrder>>,
    /// The rows given so far.
    pub count: u64,
    ended_short: Option<u64>,
    pub warnings: Vec<String>,
}

fn strings(record: &ByteRecord) -> Vec<String> {
    record
        .iter()
        .map(|cell| String::from_utf8_lossy(cell).trim().to_owned())
        .collect()
}

/// The first sheet that has the header, from the header on.
fn sheet(path: &Path, is_header: &dyn Fn(&[String]) -> bool) -> Result<Option<Rows>> {
    if path
        .metadata()
        .is_ok_and(|found| found.len() > LARGEST_WORKBOOK)
    {
        return Err(cannot_read(path, "the workbook is larger than 64 MiB").hint("Save it as CSV."));
    }
    let mut book: calamine::Xlsx<_> =
        calamine::open_workbook(path).map_err(|error| cannot_read(path, error))?;
    let text = |cell: &Data| match cell {
        Data::DateTime(time) => {
            let (year, month, day, hour, minute, second, _) = time.to_ymd_hms_milli();
            format!("{year:04}-{month:02}-{day:02} {hour:02}:{minute:02}:{second:02}")
        }
        other => other.to_string().trim().to_owned(),
    };
    for name in book.sheet_names() {
        let range = book
            .worksheet_range(&name)
            .map_err(|error| cannot_read(path, error))?;
        let numbers = u64::from(range.start().unwrap_or_default().0) + 1..;
        let rows = numbers
            .zip(range.rows().map(|row| row.iter().map(text).collect_vec()))
            .collect_vec();
        if let Some(at) = rows.iter().take(HEAD.1).position(|(_, row)| is_header(row)) {
            return Ok(Some(Rows::Sheet(
                rows.into_iter().skip(at).collect_vec().into_iter(),
                0,
            )));
        }
    }
    Ok(None)
}

/// The rows from the header on, split by the delimiter that gives it the most columns.
fn delimited(path: &Path, is_header: &dyn Fn(&[String]) -> bool) -> Result<Option<(Rows, u8)>> {
    let (mut rest, mut head) = (open_text(path)?, Vec::new());
    rest.by_ref()
        .take(HEAD.0)
        .read_to_end(&mut head)
        .map_err(|error| cannot_read(path, error))?;
    // With one terminator the reader's line count is exact. A CR before it is trimmed with the cell.
    let terminator = Terminator::Any(if head.contains(&b'\n') { b'\n' } else { b'\r' });
    let builder = |delimiter| {
        let mut builder = ReaderBuilder::new();
        builder
            .delimiter(delimiter)
            .terminator(terminator)
            .has_headers(false)
            .flexible(true)
            .buffer_capacity(128 << 10);
        builder
    };
    let found = [b'|', b'\t', b';', b',']
        .into_iter()
        .filter_map(|delimiter| {
            let rows = builder(delimiter)
                .from_reader(head.as_slice())
                .into_byte_records()
                .map_while(Result::ok);
            let (at, row) = rows
                .take(HEAD.1)
                .map(|row| strings(&row))
                .find_position(|row| is_header(row))?;
            Some((row.len(), at, delimiter))
        });
    let Some((_, titles, delimiter)) = found.max_by_key(|(columns, ..)| *columns) else {
        return Ok(None);
    };
    let taken = Rc::new(Cell::new(0));
    let mut reader = builder(delimiter).from_reader(Bounded(
        Box::new(io::Cursor::new(head).chain(rest)),
        taken.clone(),
    ));
    reader
        .byte_records()
        .take(titles)
        .try_for_each(|row| row.map(drop))
        .map_err(|error| cannot_read(path, error))?;
    Ok(Some((Rows::Text(Box::new(reader), taken), delimiter)))
}

impl Table {
    /// `None` if no row near the start is a header.
    pub fn open(path: &Path, is_header: &dyn Fn(&[String]) -> bool) -> Result<Option<Self>> {
        let found = match path
            .extension()
            .is_some_and(|extension| extension.eq_ignore_ascii_case("xlsx"))
        {
            true => sheet(path, is_header)?.map(|rows| (rows, b',')),
            false => delimited(path, is_header)?,
        };
        let Some((rows, delimiter)) = found else {
            return Ok(None);
        };
        let (headers, record, day_order, count, ended_short, warnings) = Default::default();
        let continental = delimiter == b';';
        let mut table = Self {
            path: path.into(),
            headers,
            rows,
            record,
            continental,
            day_order,
            count,
            ended_short,
            warnings,
        };
        table.advance()?;
        table.headers = strings(&table.record);
        while table.headers.pop_if(|last| last.is_empty()).is_some() {}
        Ok(Some(table))
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    /// The column with the first of these names that there is, in any case and spacing.
    pub fn column(&self, names: &[&str]) -> Result<Option<usize>> {
        let named = |name: &&str| {
            self.headers
                .iter()
                .positions(|header| text::squash(header) == text::squash(name))
                .collect_vec()
        };
        match names
            .iter()
            .map(named)
            .find(|found| !found.is_empty())
            .as_deref()
        {
            Some([first, _, ..]) => Err(self.error(format!(
                "there are two columns named {}",
                self.headers[*first]
            ))),
            found => Ok(found.and_then(<[_]>::first).copied()),
        }
    }

    pub fn require(&self, names: &[&str]) -> Result<usize> {
        let missing = || {
            self.error(format!("there is no column {}", names.join(" or ")))
                .hint(format!("The columns are: {}.", self.headers.join(", ")))
        };
        self.column(names)?.ok_or_else(missing)
    }

    fn advance(&mut self) -> Result<bool> {
        match &mut self.rows {
            Rows::Text(reader, taken) => {
                taken.set(0);
                let line = reader.position().line();
                reader
                    .read_byte_record(&mut self.record)
                    .map_err(|error| cannot_read(&self.path, format!("from line {line}: {error}")))
            }
            Rows::Sheet(rows, line) => Ok(rows
                .next()
                .map(|(number, row)| (*line, self.record) = (number, row.into()))
                .is_some()),
        }
    }

    /// Moves to the next row that has anything in it. False at the end.
    pub fn next_row(&mut self) -> Result<bool> {
        while self.advance()? {
            let filled = |cell: &[u8]| !cell.trim_ascii().is_empty();
            let is_heading = |(cell, header): (&[u8], &String)| {
                cell.trim_ascii().eq_ignore_ascii_case(header.as_bytes())
            };
            let (width, length) = (self.headers.len(), self.record.len());
            // Joined exports repeat their header.
            if !self.record.iter().any(filled)
                || self.record.iter().zip(&self.headers).all(is_heading)
            {
                continue;
            }
            if length > width && self.record.iter().skip(width).any(filled) {
                return Err(self
                    .error(format!(
                        "the row has {length} cells, and the header has {width}"
                    ))
                    .hint("A cell that holds the delimiter must be in quotes."));
            }
            self.ended_short = (length < width).then(|| self.line());
            self.count += 1;
            return Ok(true);
        }
        let short = self.ended_short.take().map(|line| {
            format!(
                "{}: line {line} is the last and is short, so the file may be cut off",
                self.path.display()
            )
        });
        self.warnings.extend(short);
        Ok(false)
    }

    /// A row with one cell of prose, such as "(120 rows)" or a note under the data, is passed over with a warning.
    pub fn passes_over_remark(&mut self) -> bool {
        let mut filled = self
            .record
            .iter()
            .map(<[u8]>::trim_ascii)
            .enumerate()
            .filter(|(_, cell)| !cell.is_empty());
        let remark = match (filled.next(), filled.next()) {
            (Some((0, cell)), None) if cell.contains(&b' ') && !cell[0].is_ascii_digit() => {
                String::from_utf8_lossy(cell).into_owned()
            }
            _ => return false,
        };
        self.warn(format!(
            "\"{}\" is no row of data, and was passed over",
            values::excerpt(&remark)
        ));
        self.ended_short = None;
        true
    }

    /// The line on which the current row starts.
    pub fn line(&self) -> u64 {
        match (&self.rows, self.record.position()) {
            (Rows::Sheet(_, line), _) => *line,
            (Rows::Text(reader, _), start) => {
                // The reader's own start is before any blank lines that it skipped.
                let inside = self
                    .record
                    .as_slice()
                    .iter()
                    .filter(|byte| **byte == b'\n')
                    .count() as u64;
                let earliest = start.map_or(1, |start| start.line().max(start.record() + 1));
                earliest.max(reader.position().line().saturating_sub(1 + inside))
            }
        }
    }

    pub fn error(&self, cause: impl std::fmt::Display) -> Error {
        Error::input(format!(
            "{}, line {}: {cause}",
            self.path.display(),
            self.line()
        ))
    }

    pub fn warn(&mut self, cause: impl std::fmt::Display) {
        match self.warnings.len() {
            ..10 => self.warnings.push(self.error(cause).message),
            10 => self
                .warnings
                .push(self.error("more of the same from here on").message),
            _ => {}
        }
    }

    /// A cell without its padding. Every spelling of null, and a missing column, is empty.
    pub fn bytes(&self, column: impl Into<Option<usize>>) -> &[u8] {
        match column
            .into()
            .and_then(|at| self.record.get(at))
            .unwrap_or_default()
            .trim_ascii()
        {
            b"\\N" | b"\\\\N" | b"null" | b"NULL" => b"",
            cell => cell,
        }
    }

    pub fn text(&self, column: impl Into<Option<usize>>) -> Result<&str> {
        let text = std::str::from_utf8(self.bytes(column)).map(str::trim);
        text.map_err(|_| {
            self.error("the text is not UTF-8")
                .hint("Save the file as CSV UTF-8.")
        })
    }

    /// Reads a cell that must not be empty. `read` says what is wrong with it, to follow the value.
    pub fn value<T>(
        &self,
        column: usize,
        read: impl FnOnce(&str) -> Result<T, &'static str>,
    ) -> Result<T> {
        let (header, cell) = (&self.headers[column], self.text(column)?);
        if cell.is_empty() {
            return Err(self.error(format!("{header} is empty")));
        }
        read(cell)
            .map_err(|why| self.error(format!("{header} \"{}\" {why}", values::excerpt(cell))))
    }

    pub fn whole_number(&self, column: usize) -> Result<u64> {
        let digits = self.bytes(column);
        if (1..=15).contains(&digits.len()) && digits.iter().all(u8::is_ascii_digit) {
            return Ok(digits
                .iter()
                .fold(0, |number, digit| number * 10 + u64::from(digit - b'0')));
        }
        self.value(column, |cell| values::whole_number(cell, self.continental))
    }

    pub fn money(&self, column: usize) -> Result<Decimal> {
        self.value(column, |cell| values::money(cell, self.continental))
    }

    /// Looks through the whole column for a date such as 25/03 that can only be read one way.
    fn find_day_order(&self, column: usize) -> Option<DayOrder> {
        let mut again = Self::open(&self.path, &|row| row.starts_with(&self.headers)).ok()??;
        while again.next_row().ok()? {
            if let Some(order) = DayOrder::shown_by(again.text(column).ok()?) {
                return Some(order);
            }
        }
        None
    }

    /// `order` is what the person said about dates such as 03/04/2026.
    fn written(&self, column: usize, order: Option<DayOrder>) -> Result<Written> {
        self.value(column, |cell| {
            Written::parse(cell, || {
                order.or_else(|| *self.day_order.get_or_init(|| self.find_day_order(column)))
            })
        })
    }

    pub fn day(&self, column: usize, order: Option<DayOrder>) -> Result<Date> {
        self.written(column, order).map(Written::day)
    }

    pub fn time(&self, column: usize, order: Option<DayOrder>) -> Result<Timestamp> {
        self.written(column, order).map(Written::instant)
    }

    /// The warnings of a table that was read to its end.
    pub fn finish(self) -> Vec<String> {
        // The limits of web consoles, and of a spreadsheet.
        let round = [
            100, 500, 1_000, 2_000, 5_000, 10_000, 16_000, 20_000, 50_000, 64_000, 100_000,
            500_000, 1_000_000, 1_048_575,
        ];
        let cut = round.contains(&self.count).then(|| {
            format!(
                "{} has exactly {} rows; if a download limit cut it short, the rest is missing",
                self.path.display(),
                text::thousands(self.count)
            )
        });
        self.warnings.into_iter().chain(cut).collect()
    }
}
