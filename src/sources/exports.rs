//! A file or a folder of exports, and which of the Platform Connector's tables each file is.
//! Headers decide, not names.

use std::{
    fs::DirEntry,
    io::{BufRead, BufReader, Read},
    path::{Path, PathBuf},
};

use itertools::Itertools;

use super::{
    table::{Table, open_text},
    values::DayOrder,
};
use crate::{
    error::{Error, Result},
    store::files::cannot_read,
    text,
};

const MOST_FILES: usize = 10_000;
const MOST_LEVELS: usize = 8;

#[derive(Clone, Debug)]
pub struct Exports {
    /// A file or a folder.
    pub path: PathBuf,
    /// What the person said about dates such as 03/04/2026.
    pub dates: Option<DayOrder>,
}

/// Which of the Platform Connector's tables a file holds.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Content {
    /// `incremental_mar`.
    Mar,
    /// `usage_cost`.
    Bill,
    Credits,
    Log,
    Audit,
    Connections,
    Users,
}

pub enum Export {
    Table(Content, Box<Table>),
    /// The JSON lines of a log service.
    Lines(PathBuf),
    Unknown(PathBuf),
}

impl Content {
    /// One telling column is enough, so that a file that lacks another gets an error that names it.
    fn of(headers: &[String]) -> Option<Self> {
        let columns = headers
            .iter()
            .map(|header| text::squash(header))
            .filter(|column| !column.is_empty())
            .collect_vec();
        if columns.len() < 2 {
            return None;
        }
        let has = |name: &str| columns.iter().any(|column| column == name);
        if has("incrementalrows") || has("measureddate") {
            return Some(Self::Mar);
        }
        if has("creditsconsumed") {
            return Some(Self::Credits);
        }
        if has("measuredmonth") {
            return Some(Self::Bill);
        }
        if has("messageevent") || has("messagedata") {
            return Some(Self::Log);
        }
        if has("capturedat") || has("primaryresourcetype") {
            return Some(Self::Audit);
        }
        let has_id = has("connectionid") || has("connectorid") || has("id");
        if has_id && (has("connectionname") || has("connectorname")) {
            return Some(Self::Connections);
        }
        if has("id") && has("email") {
            return Some(Self::Users);
        }
        None
    }
}

fn starts_like_json(path: &Path) -> Result<bool> {
    let mut reader = BufReader::new(open_text(path)?.take(4096));
    let start = reader
        .fill_buf()
        .map_err(|error| cannot_read(path, error))?;
    Ok(start.trim_ascii().starts_with(b"{"))
}

fn identify(path: PathBuf) -> Result<Export> {
    if let Some(table) = Table::open(&path, &|row| Content::of(row).is_some())? {
        return Ok(match Content::of(&table.headers) {
            Some(content) => Export::Table(content, Box::new(table)),
            None => Export::Unknown(path),
        });
    }
    if starts_like_json(&path)? {
        return Ok(Export::Lines(path));
    }
    Ok(Export::Unknown(path))
}

/// Unloads put markers that start with a dot or an underscore beside their parts.
fn is_marker(entry: &DirEntry) -> bool {
    let name = entry.file_name();
    name.to_string_lossy().starts_with(['.', '_', '~'])
}

/// Unloads put their parts into folders, so those are searched too.
fn collect_files(folder: &Path, depth: usize, files: &mut Vec<PathBuf>) -> Result<()> {
    let entries: Vec<DirEntry> = folder
        .read_dir()
        .and_then(Iterator::collect)
        .map_err(|error| cannot_read(folder, error))?;
    let paths = entries
        .iter()
        .filter(|entry| !is_marker(entry))
        .map(DirEntry::path)
        .sorted();
    for path in paths {
        if files.len() >= MOST_FILES || depth > MOST_LEVELS {
            return Err(cannot_read(
                folder,
                "it has more than 10,000 files or 8 levels",
            ));
        }
        if path.is_dir() {
            collect_files(&path, depth + 1, files)?;
        } else if path.is_file() {
            files.push(path);
        }
    }
    Ok(())
}

impl Exports {
    /// Each file in turn, so that one is open at a time.
    pub fn files(&self) -> Result<impl ExactSizeIterator<Item = Result<Export>>> {
        let mut paths = Vec::new();
        if self.path.is_dir() {
            collect_files(&self.path, 0, &mut paths)?;
        } else {
            paths.push(self.path.clone());
        }
        Ok(paths.into_iter().map(identify))
    }

    pub fn describe(&self) -> String {
        let name = self.path.file_name().unwrap_or(self.path.as_os_str());
        format!("the export {}", name.display())
    }

    /// The error for when no file has `what`.
    pub fn lacks(&self, what: &str) -> Error {
        Error::input(format!("{}: found no {what}", self.path.display()))
    }
}

pub fn unknown_file_warning(path: &Path) -> String {
    format!(
        "{} was not read: it has no header of a table that fivekeep knows",
        path.display()
    )
}
