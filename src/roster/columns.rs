//! Finding a roster's columns by their headers.

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::address::address;
use super::status::StatusColumn;
use super::vocabulary::{VOCABULARY, Words};
use crate::error::{Error, Result};
use crate::text;

/// What the person has said about the file.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Layout {
    /// This and the next four are headers, for columns that are not to be guessed.
    pub email: Option<String>,
    pub status: Option<String>,
    pub end_date: Option<String>,
    pub job: Option<String>,
    pub group: Option<String>,
    /// More statuses that mean someone has left.
    pub left: Vec<String>,
    /// More that mean they are still here.
    pub here: Vec<String>,
    /// The file has no status, and lists only people who are here.
    pub all_here: bool,
    /// The file lists the members of this one group.
    pub only_group: Option<String>,
}

/// Positions in a row.
#[derive(Clone, Debug, PartialEq)]
pub struct Columns {
    /// The likeliest first.
    pub addresses: Vec<usize>,
    pub statuses: Vec<StatusColumn>,
    pub end_dates: Vec<usize>,
    /// Some column is not known, and might be the one that says who has left.
    pub has_unknown: bool,
    /// Those of them whose values are watched for a sign of that.
    pub unplaced: Vec<usize>,
    /// The day from which a row's status holds, in a file with a row for each change.
    pub status_date: Option<usize>,
    pub job: Option<usize>,
    pub group: Option<usize>,
    /// Tells users from groups and service principals.
    pub kind: Option<usize>,
}

/// A header's letters and digits, without Google's `[Required]` and Okta's `user.`.
fn plain(header: &str) -> String {
    let before_remark = header.split(['[', '(']).next().unwrap_or_default();
    let lower = before_remark.to_lowercase();
    let name = lower
        .trim()
        .trim_start_matches("user.")
        .trim_start_matches("profile.");
    text::squash(name)
}

fn is_foreign(header: &str) -> bool {
    VOCABULARY.headers.foreign.occur_in(header)
}

fn mentions_mail(header: &str) -> bool {
    plain(header).contains("mail")
}

/// Whether a cell could head the person's addresses, and is not an address or a sentence.
fn suggests_address(header: &str) -> bool {
    mentions_mail(header)
        && !header.contains('@')
        && !is_foreign(header)
        && header.split_whitespace().count() <= 3
}

/// The columns with the header that the person gave.
fn columns_named(headers: &[String], name: &str) -> Vec<usize> {
    let wanted = text::squash(name);
    headers
        .iter()
        .positions(|header| text::squash(header) == wanted)
        .collect()
}

/// The columns with one of these well-known headers, in the order of `known`.
fn columns_known(headers: &[String], known: &Words) -> Vec<usize> {
    let plain_headers = headers.iter().map(|header| plain(header)).collect_vec();
    let mut columns = Vec::new();
    for name in known.iter() {
        columns.extend(plain_headers.iter().positions(|header| header == name));
    }
    columns
}

/// The columns with the `chosen` header, which must exist, or else those with a `known` one.
fn candidates(headers: &[String], chosen: Option<&str>, known: &Words) -> Result<Vec<usize>> {
    let Some(name) = chosen else {
        return Ok(columns_known(headers, known));
    };
    let columns = columns_named(headers, name);
    if columns.is_empty() {
        return Err(Error::input(format!("there is no column \"{name}\""))
            .hint(format!("The columns are: {}.", headers.join(", "))));
    }
    Ok(columns)
}

fn guess_address_columns(headers: &[String]) -> Vec<usize> {
    let mut known = columns_known(headers, &VOCABULARY.headers.address);
    known.retain(|column| !is_foreign(&headers[*column]));
    if known.iter().any(|column| mentions_mail(&headers[*column])) {
        return known;
    }
    let guesses = headers
        .iter()
        .positions(|header| suggests_address(header))
        .collect_vec();
    if guesses.len() > 1 && !known.is_empty() {
        return known;
    }
    // "Username" beside "Corporate e-mail" may be no address at all, so the guess comes first.
    [guesses, known].concat()
}

/// Whether these columns can all be the person's own: at most one is a guess, and no two are alike.
fn are_distinct_addresses(headers: &[String], columns: &[usize]) -> bool {
    let names = columns
        .iter()
        .map(|column| plain(&headers[*column]))
        .collect_vec();
    let guesses = names
        .iter()
        .filter(|name| !VOCABULARY.headers.address.has(name));
    guesses.count() <= 1 && names.iter().all_unique()
}

impl Layout {
    fn address_columns(&self, headers: &[String]) -> Vec<usize> {
        match &self.email {
            Some(name) => columns_named(headers, name),
            None => guess_address_columns(headers),
        }
    }

    /// Whether this row is the header, rather than a title above it.
    pub fn is_header(&self, row: &[String]) -> bool {
        !self.address_columns(row).is_empty() && row.iter().all(|cell| address(cell).is_none())
    }

    pub fn columns(&self, headers: &[String]) -> Result<Columns> {
        let addresses = self.address_columns(headers);
        if !are_distinct_addresses(headers, &addresses) {
            let quoted = addresses
                .iter()
                .map(|column| format!("\"{}\"", headers[*column]));
            let message = format!(
                "the columns {} could each be the person's address",
                text::list(quoted)
            );
            return Err(Error::input(message).hint("Name the right one with --email-column."));
        }
        let known = &VOCABULARY.headers;
        let statuses = candidates(headers, self.status.as_deref(), &known.status)?;
        // Of several columns for one of these, the likeliest is taken.
        let jobs = candidates(headers, self.job.as_deref(), &known.job)?;
        let groups = candidates(headers, self.group.as_deref(), &known.group)?;
        let kinds = columns_known(headers, &known.kind);
        let harmless = [
            &addresses,
            &jobs,
            &groups,
            &kinds,
            &columns_known(headers, &known.neutral),
        ]
        .into_iter()
        .flatten()
        .copied()
        .collect_vec();
        let end_dates = candidates(headers, self.end_date.as_deref(), &known.end_date)?;
        let status_date = columns_known(headers, &known.status_date).first().copied();
        let placed = [&harmless[..], &statuses, &end_dates, status_date.as_slice()].concat();
        // Whoever has said how to read the file has looked at its columns.
        let is_explained = self.all_here || (self.status.is_some() && self.end_date.is_some());
        let is_unplaced = |column: &usize| {
            let header = &headers[*column];
            !is_explained
                && !placed.contains(column)
                && !is_foreign(header)
                && !known.unrelated.occur_in(header)
        };
        Ok(Columns {
            unplaced: (0..headers.len()).filter(is_unplaced).collect(),
            status_date,
            statuses: statuses
                .into_iter()
                .map(|column| StatusColumn::new(column, &plain(&headers[column])))
                .collect(),
            end_dates,
            has_unknown: (0..headers.len()).any(|column| !harmless.contains(&column)),
            addresses,
            job: jobs.first().copied(),
            group: groups.first().copied(),
            kind: kinds.first().copied(),
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn columns(header: &str) -> Result<Columns> {
        let headers = header.split(',').map(String::from).collect_vec();
        Layout::default().columns(&headers)
    }

    #[test]
    fn only_the_persons_own_address_is_taken() {
        let addresses = |header| columns(header).unwrap().addresses;
        assert_eq!(
            addresses("Manager Email,Recovery Email,Email Address [Required]"),
            [2]
        );
        assert_eq!(addresses("Group Email [Required],Member Email"), [1]);
        assert_eq!(addresses("userPrincipalName,mailNickname,mail"), [2, 0]);
        assert_eq!(addresses("manager.email,user.login,user.secondEmail"), [1]);
        assert_eq!(addresses("Email (manager),Corporate e-mail"), [1]);
    }

    #[test]
    fn an_ambiguous_header_names_the_columns() {
        let two_addresses = columns("Email 1,Email 2").unwrap_err();
        assert!(
            two_addresses
                .message
                .contains("\"Email 1\" and \"Email 2\"")
        );
    }
}
