//! People as another system lists them, held against the account.

mod address;
mod columns;
mod compare;
mod groups;
mod status;

use jiff::civil::Date;

pub use self::{
    address::address,
    columns::{Columns, Layout},
    compare::{Comparison, Standing},
    status::{Presence, StatusColumn},
};

/// One row of an HR sheet or of an identity provider's export.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Entry {
    /// In lower case, the likeliest first. Any of them may be the one in Fivetran.
    pub addresses: Vec<String>,
    /// The status, if it says that they are gone.
    pub gone: Option<String>,
    /// The file has a status for them, which does not say that they have gone.
    pub is_active: bool,
    pub end_date: Option<Date>,
    pub job: Option<String>,
    pub groups: Vec<String>,
}

impl Entry {
    /// Why they count as having left. The last day itself is still a working day.
    fn departure(&self, today: Date) -> Option<String> {
        let Some(last_day) = self.end_date.filter(|last_day| *last_day < today) else {
            return self.gone.clone();
        };
        let mut why = format!("last day {last_day}");
        if self.is_active {
            why += ", though the status says otherwise: check for a rehire";
        }
        Some(why)
    }

    fn has_left(&self, today: Date) -> bool {
        self.departure(today).is_some()
    }
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Roster {
    /// The file's name.
    pub origin: String,
    pub entries: Vec<Entry>,
    /// It lists the members of one group, and says nothing about anyone else.
    pub only_group: Option<String>,
    pub warnings: Vec<String>,
}
