//! The rows of an XLSX workbook.

use std::{path::Path, vec};

use calamine::{Data, Range, Reader, Xlsx};
use csv::ByteRecord;

use super::{HEADER_WITHIN_ROWS, IsHeader};
use crate::{error::Result, store::files::cannot_read};

const LARGEST_WORKBOOK: u64 = 64 << 20;

struct Row {
    /// As the spreadsheet shows it, from 1.
    number: u64,
    cells: Vec<String>,
}

pub struct Sheet {
    rows: vec::IntoIter<Row>,
    /// The number of the row last read.
    pub row_number: u64,
}

fn cell_text(cell: &Data) -> String {
    match cell {
        Data::DateTime(time) => {
            let (year, month, day, hour, minute, second, _) = time.to_ymd_hms_milli();
            format!("{year:04}-{month:02}-{day:02} {hour:02}:{minute:02}:{second:02}")
        }
        other => other.to_string().trim().to_owned(),
    }
}

fn numbered_rows(range: &Range<Data>) -> Vec<Row> {
    let (empty_rows_above, _) = range.start().unwrap_or_default();
    let numbers = u64::from(empty_rows_above) + 1..;
    numbers
        .zip(range.rows())
        .map(|(number, cells)| Row {
            number,
            cells: cells.iter().map(cell_text).collect(),
        })
        .collect()
}

impl Sheet {
    /// The first sheet that has the header, from the header on.
    pub fn open(path: &Path, is_header: IsHeader) -> Result<Option<Self>> {
        if let Ok(metadata) = path.metadata()
            && metadata.len() > LARGEST_WORKBOOK
        {
            let error = cannot_read(path, "the workbook is larger than 64 MiB");
            return Err(error.hint("Save it as CSV."));
        }
        let unreadable = |error| cannot_read(path, error);
        let mut workbook: Xlsx<_> = calamine::open_workbook(path).map_err(unreadable)?;
        for name in workbook.sheet_names() {
            let range = workbook.worksheet_range(&name).map_err(unreadable)?;
            let mut rows = numbered_rows(&range);
            let mut first_rows = rows.iter().take(HEADER_WITHIN_ROWS);
            if let Some(header) = first_rows.position(|row| is_header(&row.cells)) {
                return Ok(Some(Self {
                    rows: rows.split_off(header).into_iter(),
                    row_number: 0,
                }));
            }
        }
        Ok(None)
    }

    /// Reads the next row into `row`. False at the end.
    pub fn read_row(&mut self, row: &mut ByteRecord) -> bool {
        let Some(next) = self.rows.next() else {
            return false;
        };
        self.row_number = next.number;
        *row = next.cells.into();
        true
    }
}
