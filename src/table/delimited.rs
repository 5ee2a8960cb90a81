//! The rows of a text file, whichever delimiter it has.

use std::cell::Cell;
use std::io::{
    Read, {self},
};
use std::path::Path;
use std::rc::Rc;

use csv::{ByteRecord, ReaderBuilder, Terminator};
use itertools::Itertools;

use super::file::open_text;
use super::{HEADER_WITHIN_ROWS, IsHeader, trimmed_cells};
use crate::error::Result;
use crate::files::cannot_read;

pub const LONGEST_ROW: usize = 16 << 20;
const HEADER_WITHIN_BYTES: u64 = 256 << 10;
/// Of two that give the header as many columns, the later one wins.
const DELIMITERS: [u8; 4] = [b'|', b'\t', b';', b','];

/// Fails once one row has taken too much, as after a quote that is never closed.
struct RowLimit {
    text: Box<dyn Read>,
    /// The bytes read since the current row began.
    row_length: Rc<Cell<usize>>,
}

impl Read for RowLimit {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.row_length.get() > LONGEST_ROW {
            return Err(io::Error::other(
                "a row is longer than 16 MiB; is a quote left open?",
            ));
        }
        let length = self.text.read(buffer)?;
        self.row_length.set(self.row_length.get() + length);
        Ok(length)
    }
}

/// The header as one delimiter finds it.
struct Header {
    delimiter: u8,
    rows_above: usize,
    columns: usize,
}

/// Spark writes a quote inside a quoted cell as `\"`, where CSV has `""`.
fn escapes_as_spark_does(head: &[u8]) -> bool {
    head.windows(5)
        .any(|bytes| bytes.starts_with(br#""{\""#) && bytes[4] != b'"')
}

/// `head` is the start of the file, which shows how its lines end.
fn csv_reader<R: Read>(text: R, delimiter: u8, head: &[u8]) -> csv::Reader<R> {
    // With one terminator the reader's line count is exact. A CR before it is trimmed with the
    // cell.
    let line_end = if head.contains(&b'\n') { b'\n' } else { b'\r' };
    ReaderBuilder::new()
        .delimiter(delimiter)
        .terminator(Terminator::Any(line_end))
        .has_headers(false)
        .flexible(true)
        .escape(escapes_as_spark_does(head).then_some(b'\\'))
        .buffer_capacity(128 << 10)
        .from_reader(text)
}

fn find_header(head: &[u8], delimiter: u8, is_header: IsHeader) -> Option<Header> {
    let (rows_above, header) = csv_reader(head, delimiter, head)
        .into_byte_records()
        .map_while(Result::ok)
        .take(HEADER_WITHIN_ROWS)
        .map(|row| trimmed_cells(&row))
        .find_position(|row| is_header(row))?;
    Some(Header {
        delimiter,
        rows_above,
        columns: header.len(),
    })
}

pub struct Delimited {
    pub delimiter: u8,
    reader: csv::Reader<RowLimit>,
    /// Shared with the [`RowLimit`] inside the reader.
    row_length: Rc<Cell<usize>>,
}

impl Delimited {
    /// The rows from the header on, split by the delimiter that gives it the most columns.
    pub fn open(path: &Path, is_header: IsHeader) -> Result<Option<Self>> {
        let mut rest = open_text(path)?;
        let mut head = Vec::new();
        rest.by_ref()
            .take(HEADER_WITHIN_BYTES)
            .read_to_end(&mut head)
            .map_err(|error| cannot_read(path, error))?;
        let widest = DELIMITERS
            .into_iter()
            .filter_map(|delimiter| find_header(&head, delimiter, is_header))
            .max_by_key(|header| header.columns);
        let Some(header) = widest else {
            return Ok(None);
        };

        let row_length = Rc::new(Cell::new(0));
        let text = RowLimit {
            text: Box::new(io::Cursor::new(head.clone()).chain(rest)),
            row_length: row_length.clone(),
        };
        let mut reader = csv_reader(text, header.delimiter, &head);
        for title in reader.byte_records().take(header.rows_above) {
            title.map_err(|error| cannot_read(path, error))?;
        }
        Ok(Some(Self {
            delimiter: header.delimiter,
            reader,
            row_length,
        }))
    }

    /// Reads the next row into `row`. False at the end.
    pub fn read_row(&mut self, row: &mut ByteRecord) -> Result<bool, String> {
        self.row_length.set(0);
        let line = self.reader.position().line();
        self.reader
            .read_byte_record(row)
            .map_err(|error| format!("from line {line}: {error}"))
    }

    /// The line on which `row`, the one last read, starts.
    pub fn line_of(&self, row: &ByteRecord) -> u64 {
        // A row's own position is before any blank lines that the reader skipped, so the line is
        // also counted back from where the row ended.
        let earliest = row
            .position()
            .map_or(1, |start| start.line().max(start.record() + 1));
        let breaks_inside = row.as_slice().iter().filter(|byte| **byte == b'\n').count();
        let next_line = self.reader.position().line();
        earliest.max(next_line.saturating_sub(1 + breaks_inside as u64))
    }
}
