//! A review from its start to the proof of its last removal.

use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::access::{Access, Through};
use super::news::News;
use super::sheets::ReturnedFile;
use crate::account::{Account, Need, Object};
use crate::error::{Error, Result};
use crate::facts::{Facts, Proven, Revocation, RevocationKind};
use crate::text;

/// The later outweighs the earlier.
#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Serialize,
    Deserialize,
    strum::Display,
    strum::EnumString,
)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase", ascii_case_insensitive)]
pub enum Ruling {
    Keep,
    Revoke,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Decision {
    pub ruling: Ruling,
    /// Empty in a review by one person, until they sign it.
    pub by: String,
    /// For a sheet, when it was imported.
    pub at: Timestamp,
    pub reason: String,
}

/// One way in, with its names as they were: it and its holder may be gone by the end.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Row {
    pub access: Access,
    pub who: String,
    pub place: String,
    /// Empty in a row from format version 1.
    pub through: String,
    /// For a key, its last use.
    pub last_login: String,
    /// For a key, the system that uses it.
    pub job: String,
    pub news: News,
    pub suggestion: String,
    /// Addresses in lower case. Any one of them can decide it.
    pub reviewers: Vec<String>,
    pub decisions: Vec<Decision>,
    /// When a read first showed the revoked access gone.
    pub gone_at: Option<Timestamp>,
}

impl Row {
    pub fn new(access: Access, who: String, place: String) -> Self {
        Self {
            access,
            who,
            place,
            through: String::new(),
            last_login: String::new(),
            job: String::new(),
            news: News::None,
            suggestion: String::new(),
            reviewers: Vec::new(),
            decisions: Vec::new(),
            gone_at: None,
        }
    }

    pub fn describing(facts: Facts, access: Access) -> Self {
        let Facts {
            account,
            policy,
            now,
            ..
        } = facts;
        let mut row = Self::new(
            access.clone(),
            account.name_of(&access.who),
            access.place_name(account),
        );
        row.through = access.through_in_words(account);
        if let Object::User(id) = &access.who
            && let Some(user) = account.users.get(id)
        {
            row.last_login = user.last_login(now);
            row.job = policy.job_of(user).unwrap_or_default().into();
        }
        if let Object::Key(id) = &access.who
            && let Some(key) = account.keys.get(id)
        {
            row.last_login = key.last_use(now);
            row.job = policy
                .key(key)
                .and_then(|note| note.system.clone())
                .unwrap_or_default();
        }
        row
    }

    /// With one person's ruling, which they have yet to sign.
    pub fn ruled(mut self, ruling: Ruling, at: Timestamp) -> Self {
        self.decisions = vec![Decision {
            ruling,
            by: String::new(),
            at,
            reason: String::new(),
        }];
        self
    }

    pub(super) fn is_of_version_1(&self) -> bool {
        self.through.is_empty()
    }

    /// One revocation wins over any number of keeps.
    pub fn ruling(&self) -> Option<Ruling> {
        self.decisions.iter().map(|decision| decision.ruling).max()
    }

    pub fn is_revoked(&self) -> bool {
        self.ruling() == Some(Ruling::Revoke)
    }

    pub fn awaits_removal(&self) -> bool {
        self.is_revoked() && self.gone_at.is_none()
    }

    /// "ann@acme.example: Edit Destination on prod (team growth)".
    pub fn describe(&self) -> String {
        let mut words = format!("{}: {} on {}", self.who, self.access.role, self.place);
        if !self.through.is_empty() {
            words += &format!(" ({})", self.through);
        }
        words
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct AccessReview {
    /// Short, and part of every row's id.
    pub id: String,
    pub started_by: String,
    pub started_at: Timestamp,
    /// What the reading that gave the rows may have left out.
    pub limits: Vec<String>,
    /// The population. No row is added or removed after the start.
    pub rows: Vec<Row>,
    pub returned: Vec<ReturnedFile>,
    pub closing: Option<Closing>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Closing {
    pub by: String,
    pub at: Timestamp,
    pub note: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, strum::Display)]
#[serde(rename_all = "kebab-case")]
pub enum Phase {
    #[strum(to_string = "open")]
    Open,
    #[strum(to_string = "closed, and waiting for removals")]
    AwaitingRemovals,
    #[strum(to_string = "complete")]
    Complete,
}

/// What closing does about rows that nobody has decided. It never keeps them.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum UndecidedRows {
    Refuse,
    RecordAsUnreviewed,
}

/// One reviewer's share.
#[derive(Clone, Copy, Debug, Default)]
pub struct Workload {
    pub rows: usize,
    /// Those that nobody has decided.
    pub owed: usize,
}

impl AccessReview {
    pub fn start(facts: Facts, rows: Vec<Row>, now: Timestamp) -> Self {
        Self {
            id: Self::id_for(now),
            started_by: facts.account.caller_name(),
            started_at: now,
            limits: facts.account.warnings(),
            rows,
            returned: Vec::new(),
            closing: None,
        }
    }

    /// It begins with a letter, so that no spreadsheet takes it for a number or a date.
    pub fn id_for(started_at: Timestamp) -> String {
        format!("r{:x}", started_at.as_millisecond())
    }

    /// A review that one person has decided alone, and now signs.
    pub fn signed(mut self, closing: Closing) -> Self {
        for decision in self.rows.iter_mut().flat_map(|row| &mut row.decisions) {
            decision.by.clone_from(&closing.by);
        }
        self.closing = Some(closing);
        self
    }

    pub fn row_id(&self, position: usize) -> String {
        format!("{}-{}", self.id, position + 1)
    }

    pub fn phase(&self) -> Phase {
        if self.closing.is_none() {
            Phase::Open
        } else if self.rows.iter().any(Row::awaits_removal) {
            Phase::AwaitingRemovals
        } else {
            Phase::Complete
        }
    }

    pub fn count(&self, ruling: Option<Ruling>) -> usize {
        self.rows
            .iter()
            .filter(|row| row.ruling() == ruling)
            .count()
    }

    /// "80 rows: 70 kept, 2 revoked, 8 undecided".
    pub fn tally(&self) -> String {
        let rest = if self.closing.is_some() {
            "unreviewed"
        } else {
            "undecided"
        };
        format!(
            "{}: {} kept, {} revoked, {} {rest}",
            text::count(self.rows.len(), "row"),
            self.count(Some(Ruling::Keep)),
            self.count(Some(Ruling::Revoke)),
            self.count(None)
        )
    }

    /// By the reviewer's address.
    pub fn workloads(&self) -> BTreeMap<&str, Workload> {
        let mut workloads: BTreeMap<&str, Workload> = BTreeMap::new();
        for row in &self.rows {
            for reviewer in &row.reviewers {
                let workload = workloads.entry(reviewer).or_default();
                workload.rows += 1;
                workload.owed += usize::from(row.ruling().is_none());
            }
        }
        workloads
    }

    /// A warning, if some rows could go to nobody but their own subject.
    pub fn without_reviewer(&self) -> Option<String> {
        let orphans = self
            .rows
            .iter()
            .filter(|row| row.reviewers.is_empty() && row.ruling().is_none());
        let count = orphans.count();
        (count > 0).then(|| {
            format!(
                "there is no reviewer for {}, as nobody reviews their own \
                 access and there is no other administrator",
                text::count(count, "row")
            )
        })
    }

    pub fn ensure_can_close(&self, undecided_rows: UndecidedRows) -> Result<()> {
        let undecided = self.count(None);
        if undecided > 0 && undecided_rows == UndecidedRows::Refuse {
            let workloads = self
                .workloads()
                .into_iter()
                .filter(|(_, workload)| workload.owed > 0);
            let owed =
                workloads.map(|(reviewer, workload)| format!("{reviewer} owes {}", workload.owed));
            let message = format!(
                "{} of the review's {} rows are undecided",
                undecided,
                self.rows.len()
            );
            let error =
                Error::input(message).with_details(owed.chain(self.without_reviewer()).collect());
            return Err(error.hint(
                "Import the missing sheets, or record those rows as not \
                 reviewed with --unreviewed.",
            ));
        }
        Ok(())
    }

    pub fn awaiting_removal(&self) -> impl Iterator<Item = &Row> {
        self.rows.iter().filter(|row| row.awaits_removal())
    }

    /// What must be read to tell whether the revoked rows are gone.
    pub fn needs_for_proof(&self, account: &Account) -> BTreeSet<Need> {
        let need = |row: &Row| match &row.access.who {
            Object::User(id) => {
                let user = account
                    .users
                    .get(id)
                    .or_else(|| account.user_by_email(&row.who))?;
                Some(Need::Person(user.id.clone()))
            }
            Object::Team(id) => Some(Need::Team(id.clone())),
            _ => None,
        };
        self.awaiting_removal().filter_map(need).collect()
    }

    /// Who lost access where, once the review is closed.
    pub fn revocations(&self) -> Vec<(Object, Object, Revocation)> {
        let Some(closing) = &self.closing else {
            return Vec::new();
        };
        let revocation = Revocation {
            id: self.id.clone(),
            kind: RevocationKind::AccessReview,
            by: closing.by.clone(),
            at: closing.at,
        };
        let revoked = self.rows.iter().filter(|row| row.is_revoked());
        revoked
            .map(|row| {
                (
                    row.access.who.clone(),
                    (&row.access.place).into(),
                    revocation.clone(),
                )
            })
            .collect()
    }

    /// How a revoked row's subject still gets in: by the same way, or by one that no reviewer saw.
    pub fn way_left(&self, row: &Row, facts: Facts) -> Option<String> {
        if row.access.is_held(facts.account) {
            return Some("still held".into());
        }
        if row.access.through == Through::Itself || row.is_of_version_1() {
            return None;
        }
        let was_listed = |access: &Access| {
            self.rows
                .iter()
                .any(|listed| listed.access.is_same_way_as(access))
        };
        let mut now = row.access.alike_now(facts, &row.who).into_iter();
        let new = now.find(|access| !was_listed(access))?;
        Some(format!(
            "now held another way: {} ({})",
            new.role,
            new.through_in_words(facts.account)
        ))
    }

    /// The positions of the revoked rows that this reading proves gone.
    pub fn proven_gone(&self, proven: Proven) -> Vec<usize> {
        let facts = proven.facts();
        let read_at = facts.account.read_at;
        let is_proven = |row: &Row| {
            let is_later = row.decisions.iter().all(|decision| decision.at < read_at);
            row.awaits_removal() && is_later && self.way_left(row, facts).is_none()
        };
        self.rows.iter().positions(is_proven).collect()
    }

    pub fn mark_gone(&mut self, positions: &[usize], read_at: Timestamp) {
        for position in positions {
            if let Some(row) = self.rows.get_mut(*position) {
                row.gone_at.get_or_insert(read_at);
            }
        }
    }
}
