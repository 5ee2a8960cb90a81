//! People as another system lists them, held against the account.

mod address;
mod columns;
mod compare;
mod groups;
pub mod read;
mod status;
mod vocabulary;

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

pub use columns::Layout;
pub use compare::{Comparison, Standing};
use jiff::civil::Date;
use serde::{Deserialize, Serialize};

use crate::text;

/// What a roster says about whether someone is still here.
#[derive(Clone, Debug, Default, PartialEq)]
pub enum Status {
    /// It has no status for anyone.
    #[default]
    Unstated,
    Here,
    /// With the words that say so.
    Gone(String),
    /// With the cause, which is the same for everyone whom it concerns.
    Unclear(String),
}

/// One row of an HR sheet or an export, or one person in a directory.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct RosterRow {
    /// In lower case, the likeliest first. Any of them may be the one in Fivetran.
    pub addresses: Vec<String>,
    /// These count only if nobody has the address as their own: a leaver's is often passed on.
    pub aliases: Vec<String>,
    pub status: Status,
    pub status_since: Option<Date>,
    pub end_date: Option<Date>,
    pub job: Option<String>,
    pub groups: Vec<String>,
    /// Whether the identity provider lets them into Fivetran, if that was read.
    pub is_assigned: Option<bool>,
}

impl RosterRow {
    /// Why they count as having left. The last day itself is still a working day.
    pub fn departure(&self, today: Date) -> Option<String> {
        let ago = |day: Date| match day.duration_until(today).as_hours() / 24 {
            ..=0 => "today".into(),
            days => format!("{} ago", text::count(days as usize, "day")),
        };
        if let Some(last_day) = self.end_date.filter(|last_day| *last_day < today) {
            let mut why = format!("last day {last_day}, {}", ago(last_day));
            if self.status == Status::Here {
                why += ", though the status says otherwise: check for a rehire";
            }
            return Some(why);
        }
        let Status::Gone(words) = &self.status else {
            return None;
        };
        Some(match self.status_since {
            Some(day) => format!("{words}, {}", ago(day)),
            None => words.clone(),
        })
    }

    fn has_left(&self, today: Date) -> bool {
        self.departure(today).is_some()
    }
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Roster {
    /// The file's name, or the identity provider's.
    pub origin: String,
    pub is_directory: bool,
    pub file: Option<FileReading>,
    /// Groups that are known to exist, with members or without.
    pub groups: Vec<String>,
    pub entries: Vec<RosterRow>,
    /// It lists the members of one group, and says nothing about anyone else.
    pub only_group: Option<String>,
    pub warnings: Vec<String>,
}

impl Roster {
    /// "60 people, 3 of them gone".
    pub fn headcount(&self) -> String {
        let gone = self
            .entries
            .iter()
            .filter(|entry| matches!(entry.status, Status::Gone(_)));
        format!(
            "{}, {} of them gone",
            text::count(self.entries.len(), "person"),
            gone.count()
        )
    }
}

pub const NOT_UNDERSTOOD: &str = "not understood";

/// How a file was read, for someone who wants to correct that.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct FileReading {
    pub path: PathBuf,
    pub headers: Vec<String>,
    /// What was said about the file, now or when its layout was last seen.
    pub layout: Layout,
    /// "address: Work Email", and so on for each kind of column.
    pub columns: Vec<String>,
    /// Each status with what it was taken for, and how many rows have it.
    pub statuses: BTreeMap<(String, &'static str), usize>,
}

/// What someone has said about files with these headers.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct KnownLayout {
    pub headers: Vec<String>,
    pub layout: Layout,
}

impl KnownLayout {
    pub fn fits(&self, row: &[String]) -> bool {
        let names = |cells: &[String]| -> BTreeSet<_> {
            cells
                .iter()
                .map(|cell| text::squash(cell))
                .filter(|name| !name.is_empty())
                .collect()
        };
        names(row) == names(&self.headers)
    }
}
