//! The rows of an XLSX workbook. Only cells that hold something are kept, however far apart.

use std::io::{Read, Seek};
use std::path::Path;
use std::vec;

use calamine::{Data, DataRef, Reader, SheetVisible, Xlsx, XlsxError};
use csv::ByteRecord;

use super::{HEADER_WITHIN_ROWS, IsHeader};
use crate::error::Result;
use crate::files::cannot_read;

const LARGEST_WORKBOOK: u64 = 64 << 20;
/// After so many empty columns, a cell in the header's row is no part of the table.
const WIDEST_GAP: usize = 50;
/// Stands in such a cell, so that no reader takes it for a blank.
pub const BARE_FORMULA: &str = "=(a formula with no stored value)";

struct Row {
    /// As the spreadsheet shows it, from 1.
    number: u64,
    /// Each after its column, from left to right.
    cells: Vec<(usize, String)>,
}

impl Row {
    fn width(&self) -> usize {
        let mut width = 0;
        for (column, _) in &self.cells {
            if *column > width + WIDEST_GAP {
                break;
            }
            width = column + 1;
        }
        width
    }

    /// What lies further to the right is a note beside the table.
    fn first_cells(&self, width: usize) -> Vec<String> {
        let mut texts = vec![String::new(); width];
        for (column, text) in self.cells.iter().filter(|(column, _)| *column < width) {
            texts[*column].clone_from(text);
        }
        texts
    }
}

pub struct Sheet {
    rows: vec::IntoIter<Row>,
    /// The header's.
    width: usize,
    /// The number of the row last read.
    pub row_number: u64,
    pub tabs: Tabs,
}

/// The tabs of a workbook that have the header.
#[derive(Clone, Debug, Default)]
pub struct Tabs {
    pub visible: Vec<String>,
    pub hidden: Vec<String>,
}

fn cell_text(cell: Data) -> String {
    match cell {
        Data::DateTime(time) => {
            let (year, month, day, hour, minute, second, _) = time.to_ymd_hms_milli();
            format!("{year:04}-{month:02}-{day:02} {hour:02}:{minute:02}:{second:02}")
        }
        other => other.to_string().trim().to_owned(),
    }
}

fn filled_rows<R: Read + Seek>(workbook: &mut Xlsx<R>, name: &str) -> Result<Vec<Row>, XlsxError> {
    let mut reader = match workbook.worksheet_cells_reader(name) {
        Err(XlsxError::NotAWorksheet(_)) => return Ok(Vec::new()),
        other => other?,
    };
    let mut rows: Vec<Row> = Vec::new();
    while let Some(cell) = reader.next_cell_with_formula()? {
        let (line, column) = cell.pos;
        let number = u64::from(line) + 1;
        let text = match cell.value {
            DataRef::Empty if cell.formula.is_some() => BARE_FORMULA.to_owned(),
            value => cell_text(value.into()),
        };
        match rows.last_mut() {
            _ if text.is_empty() => {}
            Some(row) if row.number == number => row.cells.push((column as usize, text)),
            _ => rows.push(Row {
                number,
                cells: vec![(column as usize, text)],
            }),
        }
    }
    Ok(rows)
}

impl Sheet {
    /// From the header on. `tab` counts, from 0, among the visible tabs that have the header.
    pub fn open(path: &Path, is_header: IsHeader, tab: usize) -> Result<Option<Self>> {
        if let Ok(metadata) = path.metadata()
            && metadata.len() > LARGEST_WORKBOOK
        {
            let error = cannot_read(path, "the workbook is larger than 64 MiB");
            return Err(error.hint("Save it as CSV."));
        }
        let unreadable = |error| cannot_read(path, error);
        let mut workbook: Xlsx<_> = calamine::open_workbook(path).map_err(unreadable)?;
        let mut tabs = Tabs::default();
        let mut wanted = None;
        for sheet in workbook.sheets_metadata().to_vec() {
            let mut rows = filled_rows(&mut workbook, &sheet.name).map_err(unreadable)?;
            let mut first_rows = rows.iter().take(HEADER_WITHIN_ROWS);
            let Some(header) = first_rows.position(|row| is_header(&row.first_cells(row.width())))
            else {
                continue;
            };
            if sheet.visible != SheetVisible::Visible {
                tabs.hidden.push(sheet.name);
                continue;
            }
            if tabs.visible.len() == tab {
                wanted = Some(rows.split_off(header));
            }
            tabs.visible.push(sheet.name);
        }
        if let ([], [hidden, ..]) = (&tabs.visible[..], &tabs.hidden[..]) {
            let error = cannot_read(
                path,
                format!("the only table is on the hidden tab \"{hidden}\""),
            );
            return Err(error.hint("If it is current, unhide it."));
        }
        Ok(wanted.map(|rows| Self {
            width: rows[0].width(),
            rows: rows.into_iter(),
            row_number: 0,
            tabs,
        }))
    }

    /// Reads the next row into `row`. False at the end.
    pub fn read_row(&mut self, row: &mut ByteRecord) -> bool {
        let Some(next) = self.rows.next() else {
            return false;
        };
        self.row_number = next.number;
        *row = next.first_cells(self.width).into();
        true
    }
}
