//! People as another system lists them, held against the account.

mod columns;
mod compare;

pub use columns::{Columns, Layout, Presence};
pub use compare::{Comparison, Standing};
use jiff::civil::Date;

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

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Roster {
    /// The file's name.
    pub origin: String,
    pub entries: Vec<Entry>,
    /// It lists the members of one group, and says nothing about anyone else.
    pub only_group: Option<String>,
    pub warnings: Vec<String>,
}

/// The address in a cell, however it is dressed: `Name <a@b>`, `mailto:`, or a guest's `a_b#EXT#@tenant`.
pub fn address(cell: &str) -> Option<String> {
    let cell = cell.to_lowercase();
    let bare = cell
        .rsplit('<')
        .next()?
        .trim_end_matches('>')
        .trim()
        .trim_start_matches("mailto:");
    let address = match bare.split_once("#ext#@") {
        Some((guest, _)) => guest
            .rsplit_once('_')
            .map(|(name, domain)| format!("{name}@{domain}"))?,
        None => bare.to_owned(),
    };
    let (name, domain) = address.split_once('@')?;
    (!name.is_empty()
        && !domain.is_empty()
        && !domain.contains('@')
        && !address.contains(char::is_whitespace))
    .then_some(address)
}
