//! A file or a folder of exports, and which of the Platform Connector's tables each file is. Headers decide, not names.

use std::{
    io::{BufRead, BufReader, Read},
    path::{Path, PathBuf},
};

use itertools::Itertools;

use super::{
    DayOrder,
    table::{Table, open_text},
};
use crate::{
    error::{Error, Result},
    store::files::cannot_read,
    text,
};

const MOST_FILES: usize = 10_000;

#[derive(Clone, Debug)]
pub struct Exports {
    pub path: PathBuf,
    pub dates: Option<DayOrder>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Content {
    Mar,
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
        let headers = headers
            .iter()
            .map(|header| text::squash(header))
            .filter(|header| !header.is_empty())
            .collect_vec();
        let has = |names: &[&str]| {
            names
                .iter()
                .any(|name| headers.iter().any(|header| header == name))
        };
        Some(match () {
            () if headers.len() < 2 => return None,
            () if has(&["incrementalrows", "measureddate"]) => Self::Mar,
            () if has(&["creditsconsumed"]) => Self::Credits,
            () if has(&["measuredmonth"]) => Self::Bill,
            () if has(&["messageevent", "messagedata"]) => Self::Log,
            () if has(&["capturedat", "primaryresourcetype"]) => Self::Audit,
            () if has(&["connectionid", "connectorid", "id"])
                && has(&["connectionname", "connectorname"]) =>
            {
                Self::Connections
            }
            () if has(&["id"]) && has(&["email"]) => Self::Users,
            () => return None,
        })
    }
}

fn identify(path: PathBuf) -> Result<Export> {
    if let Some(table) = Table::open(&path, &|row| Content::of(row).is_some())? {
        return Ok(
            Content::of(&table.headers).map_or(Export::Unknown(path), |content| {
                Export::Table(content, Box::new(table))
            }),
        );
    }
    let start = BufReader::new(open_text(&path)?.take(4096))
        .fill_buf()
        .map_err(|error| cannot_read(&path, error))?
        .trim_ascii()
        .first()
        .copied();
    Ok(if start == Some(b'{') {
        Export::Lines(path)
    } else {
        Export::Unknown(path)
    })
}

/// Unloads put their parts into folders, beside markers that start with a dot or an underscore.
fn walk(folder: &Path, depth: usize, found: &mut Vec<PathBuf>) -> Result<()> {
    let entries: Vec<_> = folder
        .read_dir()
        .and_then(Iterator::collect)
        .map_err(|error| cannot_read(folder, error))?;
    let visible = entries.iter().filter(|entry| {
        !entry
            .file_name()
            .to_string_lossy()
            .starts_with(['.', '_', '~'])
    });
    for path in visible.map(std::fs::DirEntry::path).sorted() {
        match path.is_dir() {
            _ if found.len() >= MOST_FILES || depth > 8 => {
                return Err(cannot_read(
                    folder,
                    "it has more than 10,000 files or 8 levels",
                ));
            }
            true => walk(&path, depth + 1, found)?,
            false => found.extend(path.is_file().then_some(path)),
        }
    }
    Ok(())
}

impl Exports {
    /// Each file in turn, so that one is open at a time.
    pub fn files(&self) -> Result<impl ExactSizeIterator<Item = Result<Export>>> {
        let mut paths = Vec::new();
        if self.path.is_dir() {
            walk(&self.path, 0, &mut paths)?
        } else {
            paths.push(self.path.clone())
        }
        Ok(paths.into_iter().map(identify))
    }

    pub fn describe(&self) -> String {
        format!(
            "the export {}",
            self.path
                .file_name()
                .unwrap_or(self.path.as_os_str())
                .display()
        )
    }

    pub fn none_has(&self, what: &str) -> Error {
        Error::input(format!("{}: found no {what}", self.path.display()))
    }
}

pub fn unread(path: &Path) -> String {
    format!(
        "{} was not read: it has no header of a table that fivekeep knows",
        path.display()
    )
}
