//! Taking in a reviewer's sheet.

use itertools::Itertools;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::record::{AccessReview, Decision, Row, Ruling};
use crate::error::{Error, Result};
use crate::text;

/// A sheet as it came back.
pub struct ReturnedSheet {
    pub file_name: String,
    pub sha256: String,
    pub rows: Vec<ReturnedRow>,
}

/// Its cells, as text.
#[derive(Default)]
pub struct ReturnedRow {
    pub line: u64,
    pub reviewer: String,
    pub id: String,
    pub who: String,
    pub place: String,
    pub role: String,
    pub through: String,
    pub decision: String,
    pub reason: String,
}

/// What the review keeps about a sheet.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ReturnedFile {
    pub name: String,
    pub sha256: String,
    pub reviewer: String,
    pub imported_by: String,
    pub imported_at: Timestamp,
    pub decided: usize,
}

/// Whether a sheet may take back its reviewer's earlier revocations. An old copy must not.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Correction {
    Allowed,
    Refused,
}

/// What importing one sheet comes to.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Import {
    pub file: ReturnedFile,
    correction: Correction,
    /// For each decided row: its position, the ruling and the reason.
    rulings: Vec<(usize, Ruling, String)>,
}

/// Without what a spreadsheet, or the guard against formulas, adds to a cell.
fn comparable(cell: &str) -> String {
    let cleaned = text::clean(cell);
    cleaned
        .trim()
        .trim_start_matches('\'')
        .split_whitespace()
        .join(" ")
        .to_lowercase()
}

impl ReturnedRow {
    fn ensure_unaltered(&self, row: &Row) -> Result<(), String> {
        let cells = [
            ("who", &self.who, row.who.as_str()),
            ("place", &self.place, &row.place),
            ("role", &self.role, row.access.role.as_str()),
            ("through", &self.through, &row.through),
        ];
        for (column, returned, sent) in cells {
            if comparable(returned) != comparable(sent) {
                return Err(format!(
                    "row {} was altered: its {column} is \"{returned}\", and was \"{sent}\"",
                    self.id
                ));
            }
        }
        Ok(())
    }

    fn reviewer_among<'a>(&self, reviewers: &'a [String]) -> Result<&'a String, String> {
        if let [only] = reviewers
            && self.reviewer.is_empty()
        {
            return Ok(only);
        }
        let named = comparable(&self.reviewer);
        let found = reviewers
            .iter()
            .find(|reviewer| comparable(reviewer) == named);
        found.ok_or_else(|| {
            format!(
                "row {} was not sent to the reviewer \"{}\"",
                self.id, self.reviewer
            )
        })
    }

    fn ruling(&self) -> Result<Option<Ruling>, String> {
        let word = comparable(&self.decision);
        match word.trim_end_matches(['.', '!']) {
            _ if word.is_empty() => Ok(None),
            "keep" | "kept" | "ok" | "okay" | "yes" | "y" | "approve" | "approved" | "retain" => {
                Ok(Some(Ruling::Keep))
            }
            "revoke" | "revoked" | "remove" | "removed" | "no" | "n" | "delete" | "deny" => {
                Ok(Some(Ruling::Revoke))
            }
            _ => Err(format!(
                "row {} has the decision \"{}\": write keep or revoke",
                self.id, self.decision
            )),
        }
    }
}

/// A returned row that is in order.
struct Answer<'a> {
    position: usize,
    reviewer: String,
    ruling: Option<Ruling>,
    reason: &'a str,
}

impl AccessReview {
    fn answer<'a>(&self, returned: &'a ReturnedRow) -> Result<Answer<'a>, String> {
        let id = comparable(&returned.id);
        let number = id
            .strip_prefix(&format!("{}-", self.id))
            .and_then(|number| number.parse::<usize>().ok());
        let Some(position) = number
            .and_then(|number| number.checked_sub(1))
            .filter(|position| *position < self.rows.len())
        else {
            return Err(format!("this review has no row \"{}\"", returned.id));
        };
        let row = &self.rows[position];
        returned.ensure_unaltered(row)?;
        Ok(Answer {
            position,
            reviewer: returned.reviewer_among(&row.reviewers)?.clone(),
            ruling: returned.ruling()?,
            reason: &returned.reason,
        })
    }

    fn answers<'a>(&self, sheet: &'a ReturnedSheet) -> Result<Vec<Answer<'a>>> {
        if !sheet
            .rows
            .iter()
            .any(|row| comparable(&row.id).starts_with(&self.id))
        {
            return Err(Error::input(format!(
                "it is a sheet of another review: the open one is {}",
                self.id
            )));
        }
        let mut answers = Vec::new();
        let mut faults = Vec::new();
        for returned in &sheet.rows {
            match self.answer(returned) {
                Ok(answer) => answers.push(answer),
                Err(why) => faults.push(format!("line {}: {why}", returned.line)),
            }
        }
        if !faults.is_empty() {
            return Err(Error::input(format!(
                "{} cannot be taken",
                text::count(faults.len(), "row")
            ))
            .with_details(faults));
        }
        Ok(answers)
    }

    /// Reads all of a sheet or none of it.
    pub fn read_sheet(
        &self,
        sheet: &ReturnedSheet,
        correction: Correction,
        imported_by: &str,
        now: Timestamp,
    ) -> Result<Import> {
        let answers = self.answers(sheet)?;
        let mut reviewers = answers.iter().map(|answer| answer.reviewer.clone());
        let Ok(reviewer) = reviewers.all_equal_value() else {
            return Err(Error::input(
                "it has the rows of several reviewers, and a sheet speaks for one",
            ));
        };
        let ruling =
            |answer: &Answer| Some((answer.position, answer.ruling?, answer.reason.into()));
        let rulings = answers.iter().filter_map(ruling).collect_vec();
        let file = ReturnedFile {
            name: sheet.file_name.clone(),
            sha256: sheet.sha256.clone(),
            reviewer,
            imported_by: imported_by.into(),
            imported_at: now,
            decided: rulings.len(),
        };
        Ok(Import {
            file,
            correction,
            rulings,
        })
    }

    /// Gives warnings.
    pub fn take(&mut self, import: &Import) -> Vec<String> {
        let reviewer = &import.file.reviewer;
        if import.correction == Correction::Allowed {
            for (position, ..) in &import.rulings {
                if let Some(row) = self.rows.get_mut(*position) {
                    row.decisions.retain(|earlier| earlier.by != *reviewer);
                }
            }
        }
        let mut warnings = Vec::new();
        for (position, ruling, reason) in &import.rulings {
            let Some(row) = self.rows.get_mut(*position) else {
                continue;
            };
            if *ruling == Ruling::Keep && row.is_revoked() {
                warnings.push(format!(
                    "{} stays revoked, since one revocation wins over a keep",
                    row.describe()
                ));
            }
            let is_the_same =
                |earlier: &Decision| earlier.by == *reviewer && earlier.ruling == *ruling;
            if !row.decisions.iter().any(is_the_same) {
                row.decisions.push(Decision {
                    ruling: *ruling,
                    by: reviewer.clone(),
                    at: import.file.imported_at,
                    reason: reason.clone(),
                });
            }
        }
        if !self
            .returned
            .iter()
            .any(|earlier| earlier.sha256 == import.file.sha256)
        {
            self.returned.push(import.file.clone());
        }
        warnings
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ordinary_words_are_decisions() {
        let ruling = |word: &str| {
            ReturnedRow {
                decision: word.into(),
                ..ReturnedRow::default()
            }
            .ruling()
        };
        for word in ["OK", "Yes", "keep."] {
            assert_eq!(ruling(word), Ok(Some(Ruling::Keep)), "{word}");
        }
        for word in ["Remove", "no"] {
            assert_eq!(ruling(word), Ok(Some(Ruling::Revoke)), "{word}");
        }
        assert!(ruling("x").is_err());
    }
}
