//! From an access file to the plan that makes the account match it.

use std::collections::HashSet;
use std::path::PathBuf;

use super::{ensure_read_whole, read_access_file};
use crate::access_file::{AccessFile, Mismatch};
use crate::account::{Account, Direction, Object, Shift, Team, TeamId, stand_in};
use crate::app::review::Note;
use crate::app::{Review, Session};
use crate::error::{Error, Result};
use crate::facts::{Facts, Inputs};
use crate::plan::{Draft, Operation, Staged};
use crate::roster::Leavers;
use crate::text;

/// So few people may always lose access, however small the account.
const A_FEW: usize = 5;

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Removals {
    None,
    /// From a few people, or from up to a quarter of them.
    Limited,
    Unlimited,
}

pub struct AccessRequest {
    pub path: PathBuf,
    pub removals: Removals,
    /// The file before the change that is being applied. A gain that it had too is held back.
    pub since: Option<PathBuf>,
}

/// A warning, if more than a few people and more than a quarter of them lose something.
pub fn takes_from_many(diff: &[Shift], account: &Account) -> Option<Note> {
    let loses = |shift: &&Shift| {
        shift.direction != Direction::Gains && matches!(shift.who, Object::User(_))
    };
    let losers = diff
        .iter()
        .filter(loses)
        .map(|shift| &shift.who)
        .collect::<HashSet<_>>()
        .len();
    let users = account.users.len();
    (losers > A_FEW && losers * 4 > users).then_some(Note::TakesFromMany { losers, users })
}

impl Session {
    pub async fn review_access(&self, request: &AccessRequest) -> Result<Review> {
        let path = &request.path;
        let file = read_access_file(path)?;
        let earlier = request.since.as_deref().map(read_access_file).transpose()?;
        let loaded = self.read_whole(|_| {}).await?;
        ensure_read_whole(&loaded.account)?;
        let inputs = Inputs {
            offboarded: self.history(&loaded.account.id)?.offboarded(),
            ..Inputs::default()
        };
        let title = format!("Follow {}", path.display());
        let compile = |facts: Facts| {
            let facts = Facts {
                inputs: &inputs,
                ..facts
            };
            let planned = follow_access_file(facts, &file, earlier.as_ref(), request.removals);
            let (draft, notes) = planned.map_err(|error| error.about(path.display()))?;
            Ok((draft.compile(facts, &title), notes))
        };
        let mut review = self.plan_on(loaded, Leavers::NONE, compile).await?;
        if let Some(note) = takes_from_many(&review.plan.access_diff, &review.loaded.account) {
            if request.removals != Removals::Unlimited {
                let hint = "No plan was saved. If that is meant, add --allow-many. --add-only \
                     removes nothing.";
                return Err(Error::input(note).hint(hint));
            }
            review.notes.push(note);
        }
        self.remember_first_access_file(path)?;
        Ok(review)
    }
}

/// The operations that follow the file, and what is left undone.
pub fn follow_access_file(
    facts: Facts,
    file: &AccessFile,
    earlier: Option<&AccessFile>,
    removals: Removals,
) -> Result<(Draft, Vec<Note>)> {
    let account = facts.account;
    let mismatches = facts.mismatches(file)?;
    let earlier =
        earlier.map(|file| facts.for_access_file(|context| file.resolve_what_is_known(context)));
    let was_declared = |mismatch: &Mismatch| match (mismatch, &earlier) {
        (
            Mismatch::Role {
                holder,
                scope,
                declared,
                ..
            },
            Some(earlier),
        ) => account
            .roles
            .same(earlier.role(holder, scope), declared.as_ref()),
        _ => false,
    };
    // Titles name the teams that are yet to be created.
    let mut names = account.clone();
    let mut draft = Draft::default();
    let mut notes = Vec::new();
    let mut removals_left_out = 0;
    for mismatch in &mismatches {
        let Some(operation) = Operation::following(mismatch) else {
            notes.push(Note::Caution(format!(
                "{} {}. Take them out.",
                mismatch.subject(account),
                mismatch.describe(account)
            )));
            continue;
        };
        if let Mismatch::MissingTeam(team) = mismatch {
            let id: TeamId = stand_in(&team.name);
            names.teams.insert(
                id.clone(),
                Team {
                    id,
                    name: team.name.clone(),
                    ..Team::default()
                },
            );
            notes.extend(may_be_a_renaming(account, &team.name));
        }
        let staged = Staged::new(operation, facts.with(&names)).because("The access file says so");
        if removals == Removals::None && mismatch.may_take(account) {
            removals_left_out += 1;
        } else if mismatch.may_give(account) && was_declared(mismatch) {
            notes.push(Note::Caution(format!(
                "Held back, as this change to the file does not account for it: {}.",
                staged.title
            )));
        } else {
            draft.operations.push(staged);
        }
    }
    if removals_left_out > 0 {
        notes.push(Note::Caution(format!(
            "--add-only left out {}.",
            text::count(removals_left_out, "removal")
        )));
    }
    Ok((draft, notes))
}

fn may_be_a_renaming(account: &Account, name: &str) -> Option<Note> {
    let advice = text::did_you_mean(name, account.teams.values().map(|team| team.name.as_str()))?;
    Some(Note::Caution(format!(
        "Team {name} is new. {advice} To rename a team, give its old name as `previously`."
    )))
}
