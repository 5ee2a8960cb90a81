//! The records of a JSON file, one to a line or in an array, and a table made of them.

use std::io::{
    BufRead, BufReader, Read, {self},
};
use std::path::Path;

use csv::ByteRecord;
use itertools::Itertools;
use serde_json::Value;

use super::delimited::LONGEST_ROW;
use super::file::open_text;
use super::{HEADER_WITHIN_ROWS, IsHeader};
use crate::error::Result;
use crate::files::cannot_read;

const HEAD_BYTES: u64 = 64 << 10;
/// Anything but JSON lines is held in memory whole.
const LARGEST_DOCUMENT: u64 = 512 << 20;

pub struct Record {
    /// Its line or, in an array, its place there. From 1.
    pub number: u64,
    /// Or what is wrong with its line.
    pub value: Result<Value, String>,
}

pub type Records = Box<dyn Iterator<Item = Result<Record>>>;

/// The object on a line, after the time that CloudWatch puts before it.
pub fn object_on(line: &str) -> Option<&str> {
    let (before, _) = line.split_once('{')?;
    let is_a_time = before
        .trim()
        .chars()
        .all(|c| c.is_ascii_digit() || "-:.+TZ ".contains(c));
    is_a_time.then(|| &line[before.len()..])
}

/// `None` if the file is not JSON.
pub fn records(path: &Path) -> Result<Option<Records>> {
    let mut text = open_text(path)?;
    let mut head = Vec::new();
    text.by_ref()
        .take(HEAD_BYTES)
        .read_to_end(&mut head)
        .map_err(|error| cannot_read(path, error))?;
    let start = String::from_utf8_lossy(&head).trim_start().to_owned();
    let reader = BufReader::new(io::Cursor::new(head).chain(text));

    let first_line = start.lines().next().unwrap_or_default().trim_end();
    let is_array = start
        .strip_prefix('[')
        .is_some_and(|rest| rest.trim_start().starts_with(['{', ']']));
    let goes_on = first_line.ends_with(['{', '[']) || !start.contains('\n');
    if is_array || (start.starts_with('{') && goes_on) {
        return document(path, reader).map(Some);
    }
    Ok(object_on(first_line).map(|_| lines(path, reader)))
}

fn document(path: &Path, reader: impl Read) -> Result<Records> {
    let mut items = Vec::new();
    for value in serde_json::Deserializer::from_reader(reader.take(LARGEST_DOCUMENT)).into_iter() {
        let broken = |error| {
            cannot_read(path, error)
                .hint("It must be whole, and within 512 MiB. JSON lines may be any size.")
        };
        match value.map_err(broken)? {
            Value::Array(inner) => items.extend(inner),
            other => items.push(other),
        }
    }
    Ok(Box::new((1..).zip(items).map(|(number, value)| {
        Ok(Record {
            number,
            value: Ok(value),
        })
    })))
}

fn lines(path: &Path, mut reader: impl BufRead + 'static) -> Records {
    let path = path.to_owned();
    let mut number = 0;
    let mut next = move || loop {
        let mut line = Vec::new();
        number += 1;
        let read = reader
            .by_ref()
            .take(LONGEST_ROW as u64)
            .read_until(b'\n', &mut line);
        match read.map_err(|error| cannot_read(&path, error))? {
            0 => return Ok(None),
            LONGEST_ROW => {
                return Err(cannot_read(
                    &path,
                    format!("line {number} is longer than 16 MiB"),
                ));
            }
            _ if line.trim_ascii().is_empty() => continue,
            _ => {}
        }
        let text = String::from_utf8_lossy(&line);
        let value = object_on(&text).and_then(|json| serde_json::from_str(json).ok());
        return Ok(Some(Record {
            number,
            value: value.ok_or("it is not a whole JSON object".into()),
        }));
    };
    Box::new(std::iter::from_fn(move || next().transpose()))
}

/// Every name that any of the records has.
fn names_in(records: impl Iterator<Item = Result<Record>>) -> Result<Vec<String>> {
    let mut names = Vec::new();
    for record in records {
        let Ok(Value::Object(fields)) = record?.value else {
            continue;
        };
        let new = fields
            .into_iter()
            .map(|(name, _)| name)
            .filter(|name| !names.contains(name))
            .collect_vec();
        names.extend(new);
    }
    Ok(names)
}

pub struct JsonTable {
    headers: Vec<String>,
    has_given_headers: bool,
    records: Records,
    /// The number of the record last read.
    pub row_number: u64,
}

impl JsonTable {
    /// A record may leave out its nulls, so the columns are known only once all have been seen.
    pub fn open(path: &Path, mut first_pass: Records, is_header: IsHeader) -> Result<Option<Self>> {
        let mut headers = names_in(first_pass.by_ref().take(HEADER_WITHIN_ROWS))?;
        if !is_header(&headers) {
            return Ok(None);
        }
        headers.extend(names_in(first_pass)?);
        let headers = headers.into_iter().unique().collect();
        Ok(records(path)?.map(|records| Self {
            headers,
            has_given_headers: false,
            records,
            row_number: 1,
        }))
    }

    /// Reads the next row into `row`. False at the end.
    pub fn read_row(&mut self, row: &mut ByteRecord) -> Result<bool, String> {
        if !std::mem::replace(&mut self.has_given_headers, true) {
            *row = self.headers.clone().into();
            return Ok(true);
        }
        let Some(record) = self
            .records
            .next()
            .transpose()
            .map_err(|error| error.message)?
        else {
            return Ok(false);
        };
        self.row_number = record.number;
        let value = record
            .value
            .map_err(|why| format!("line {}: {why}", record.number))?;
        row.clear();
        for header in &self.headers {
            match &value[header] {
                Value::String(text) => row.push_field(text.as_bytes()),
                other => row.push_field(other.to_string().as_bytes()),
            }
        }
        Ok(true)
    }
}
