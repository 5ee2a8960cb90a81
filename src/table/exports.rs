//! A file or a folder of exports, and which of the Platform Connector's tables each file is.
//! Headers decide, not names.

use std::fs::DirEntry;
use std::path::{Path, PathBuf};

use itertools::Itertools;

use super::file::Rereadable;
use super::values::DayOrder;
use super::{Table, is_workbook};
use crate::error::{Error, Result};
use crate::files::cannot_read;
use crate::text;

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

/// Whether a file that is no table is a log service's export.
type LogTest = fn(&Path) -> Result<bool>;

pub enum Export {
    Table(Content, Box<Table>),
    /// A log service's export.
    ServiceLog(PathBuf),
    /// Another of the Platform Connector's tables, or anything else.
    Unknown(PathBuf),
    /// In a folder, one file that cannot be opened does not stop the rest.
    Unreadable(Error),
}

impl Content {
    /// It takes a telling column and a second one: the tables about the warehouse's own columns
    /// have each of these names in their rows. A file that lacks a third gets an error that names
    /// it.
    fn of(headers: &[String]) -> Option<Self> {
        let columns = headers
            .iter()
            .map(|header| text::squash(header))
            .collect_vec();
        let has = |names: &[&str]| {
            columns
                .iter()
                .any(|column| names.contains(&column.as_str()))
        };
        let has_destination = has(&["destinationid", "groupid"]);
        let has_connection_name = has(&["connectionname", "connectorname"]);
        // `transformation_runs` has a `measured_date` and a `free_type` too.
        let is_mar = if has(&["incrementalrows"]) {
            has_destination || has(&["measureddate", "freetype"])
        } else {
            has(&["measureddate"]) && has_connection_name
        };
        if is_mar {
            return Some(Self::Mar);
        }
        if has(&["measuredmonth"]) && has(&["creditsconsumed"]) {
            return Some(Self::Credits);
        }
        if has(&["measuredmonth"]) && (has_destination || has(&["amount"])) {
            return Some(Self::Bill);
        }
        if has(&["messageevent", "messagedata"])
            && has(&["timestamp", "connectionid", "connectorid"])
        {
            return Some(Self::Log);
        }
        if has(&["capturedat", "primaryresourcetype"]) && has(&["action", "userid"]) {
            return Some(Self::Audit);
        }
        // A log service's events name their connection too.
        if has(&["connectionid", "connectorid", "id"]) && has_connection_name && !has(&["event"]) {
            return Some(Self::Connections);
        }
        (has(&["id"]) && has(&["email"])).then_some(Self::Users)
    }
}

/// A workbook may hold a table on each of its tabs.
fn identify(path: PathBuf, is_service_log: LogTest) -> Result<Vec<Export>> {
    let tables = Table::open_all(&path, &|row| Content::of(row).is_some())?;
    if !tables.is_empty() {
        let export = |table: Table| match Content::of(&table.headers) {
            Some(content) => Export::Table(content, Box::new(table)),
            None => Export::Unknown(path.clone()),
        };
        return Ok(tables.into_iter().map(export).collect());
    }
    if is_service_log(&path)? {
        return Ok(vec![Export::ServiceLog(path)]);
    }
    Ok(vec![Export::Unknown(path)])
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
    pub fn files(&self, is_service_log: LogTest) -> Result<impl Iterator<Item = Result<Export>>> {
        let is_folder = self.path.is_dir();
        let source = Rereadable::of(&self.path)?;
        let mut paths = Vec::new();
        if is_folder {
            collect_files(&self.path, 0, &mut paths)?;
        } else {
            paths.push(source.path.clone());
        }
        Ok(paths.into_iter().flat_map(move |path| {
            // A pipe's copy must last as long as its reading.
            let _source = &source;
            match identify(path, is_service_log) {
                Ok(exports) => exports.into_iter().map(Ok).collect(),
                Err(error) if is_folder => vec![Ok(Export::Unreadable(error))],
                Err(error) => vec![Err(error)],
            }
        }))
    }

    /// Several files, or a workbook, whose tabs may each be a table.
    pub fn has_several_parts(&self) -> Result<bool> {
        let mut paths = Vec::new();
        if self.path.is_dir() {
            collect_files(&self.path, 0, &mut paths)?;
        } else {
            paths.push(self.path.clone());
        }
        Ok(paths.len() > 1 || paths.iter().any(|path| is_workbook(path)))
    }

    pub fn is_pipe(&self) -> bool {
        !self.path.is_dir() && !self.path.is_file()
    }

    pub fn describe(&self) -> String {
        let name = self.path.file_name().unwrap_or(self.path.as_os_str());
        format!("the export {}", name.display())
    }

    /// The error for when no file has `what`.
    pub fn lacks(&self, what: &str, skipped: Skipped) -> Error {
        Error::input(format!("{}: found no {what}", self.path.display()))
            .with_details(skipped.unreadable)
    }
}

/// The files that were not read.
#[derive(Default)]
pub struct Skipped {
    unknown: Vec<String>,
    unreadable: Vec<String>,
}

impl Skipped {
    /// A table that the other reader takes is not skipped.
    pub fn note(&mut self, file: Export) {
        match file {
            Export::Unknown(path) => self.unknown.push(path.display().to_string()),
            Export::Unreadable(error) => self.unreadable.push(error.full()),
            Export::Table(..) | Export::ServiceLog(_) => {}
        }
    }

    pub fn warnings(mut self) -> Vec<String> {
        if !self.unknown.is_empty() {
            let verb = if self.unknown.len() == 1 {
                "was"
            } else {
                "were"
            };
            self.unreadable.push(format!(
                "{} {verb} not read, having no header of a table that fivekeep uses",
                self.unknown.join(", ")
            ));
        }
        self.unreadable
    }
}
