//! One step as a table of decisions: a row for each person, key or place, whatever it has.

use std::cmp::Reverse;
use std::collections::HashMap;

use itertools::Itertools;

use super::layout::TeamOutlook;
use super::{Advice, Section, advise, layout};
use crate::account::{ADMINISTRATOR, Account, Object, Path, User};
use crate::checks::{Check, FindingKey, Step};
use crate::error::Result;
use crate::facts::Facts;
use crate::plan::{AdminMinimum, Cause, Guards, Operation, Protections, Staged, moves};

#[derive(Debug)]
pub struct StepTable {
    pub step: Step,
    /// By check, in the order in which their fixes are to be staged.
    pub advice: Vec<Advice>,
    pub rows: Vec<StepRow>,
    /// For step 4.
    pub teams: Vec<TeamOutlook>,
}

#[derive(Debug)]
pub struct StepRow {
    /// That of its first finding. An administrator without one has the key that it would have.
    pub key: FindingKey,
    pub name: String,
    /// Positions in the table's advice.
    pub advice: Vec<usize>,
    /// What is known about it, for the columns between its name and its outcome.
    pub cells: Vec<String>,
    /// For an administrator.
    pub demotion: Option<Demotion>,
}

#[derive(Debug)]
pub struct Demotion {
    /// Or else why they must stay.
    pub staged: Result<Staged, &'static str>,
    /// What they would keep, in words.
    pub leaves: String,
}

impl StepTable {
    /// `today` is the account as it is, and `facts` has it as the earlier steps leave it.
    pub fn of(step: Step, today: &Account, facts: Facts) -> Self {
        let advice = advise(facts, Section::Step(step));
        let mut rows = rows_by_subject(facts.account, &advice);
        let mut teams = Vec::new();
        match step {
            Step::Admins => add_administrators(facts, &mut rows),
            Step::Teams => teams = layout::outlook(today, facts, &advice),
            _ => {}
        }
        Self {
            step,
            advice,
            rows,
            teams,
        }
    }

    pub fn advice_of<'a>(&'a self, row: &'a StepRow) -> impl Iterator<Item = &'a Advice> {
        row.advice.iter().map(|position| &self.advice[*position])
    }
}

/// Findings about the account as a whole have nothing in common, and get a row each.
fn rows_by_subject(account: &Account, advice: &[Advice]) -> Vec<StepRow> {
    let mut rows: Vec<StepRow> = Vec::new();
    let mut positions: HashMap<&Object, usize> = HashMap::new();
    let worst_first = advice
        .iter()
        .enumerate()
        .sorted_by_key(|(_, advice)| Reverse(advice.finding.severity));
    for (position, Advice { finding, .. }) in worst_first {
        if let Some(row) = positions.get(&finding.object) {
            rows[*row].advice.push(position);
            continue;
        }
        if finding.object != Object::Account {
            positions.insert(&finding.object, rows.len());
        }
        rows.push(StepRow {
            key: finding.key(),
            name: finding.short_subject(account),
            advice: vec![position],
            cells: Vec::new(),
            demotion: None,
        });
    }
    rows
}

/// Every administrator gets a row, those who must stay first and then the most recently active.
fn add_administrators(facts: Facts, rows: &mut Vec<StepRow>) {
    let account = facts.account;
    let guards = Guards::new(account, Protections::of(facts.policy), AdminMinimum::Kept);
    let admins = account.admins().sorted_by_key(|user| {
        (
            guards.protects(&user.id).is_none(),
            Reverse(user.logged_in_at),
            &user.email,
        )
    });
    for user in admins {
        let object = Object::User(user.id.clone());
        let flagged = rows.extract_if(.., |row| row.key.object == object).next();
        let key = FindingKey {
            check: Check::TooManyAdmins,
            object,
            subject: user.email.clone(),
        };
        let demote = Staged {
            cause: Some(Cause::Finding(key.clone())),
            ..Staged::new(
                Operation::Demote {
                    user: user.id.clone(),
                },
                facts,
            )
        };
        let demotion = Demotion {
            staged: guards
                .protects(&user.id)
                .map_or(Ok(demote.because("Chosen in step 2")), Err),
            leaves: moves::kept_after_demotion(account, &user.id),
        };
        rows.push(StepRow {
            name: account.short_name(&key.object),
            key,
            advice: flagged.map(|row| row.advice).unwrap_or_default(),
            cells: vec![user.last_login(facts.now), appointments(account, user)],
            demotion: Some(demotion),
        });
    }
}

/// "direct", or the teams through which they are an administrator.
fn appointments(account: &Account, user: &User) -> String {
    let paths = account
        .account_paths(user)
        .filter(|path| account.roles.is(&path.role, ADMINISTRATOR));
    let origin = |path: Path| match path.team {
        Some(_) => account.origin_of(&path),
        None => "direct".into(),
    };
    paths.map(origin).join(", ")
}
