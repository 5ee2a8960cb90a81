//! From an access file to the plan that makes the account match it.

use std::collections::{BTreeSet, HashSet};
use std::path::PathBuf;

use super::since::Since;
use super::{ensure_fit_for_planning, read_access_file};
use crate::access_file::{AccessFile, Context, Declaration, Mismatch};
use crate::account::{Account, Direction, Holder, Object, Scope, Shift, Team, TeamId, stand_in};
use crate::app::review::Note;
use crate::app::{Review, Session};
use crate::error::{Error, Result};
use crate::facts::{Facts, RevocationKind};
use crate::plan::{Draft, Operation, Staged};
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
    /// The file before the change that is being applied. What this change does not account for is
    /// held back.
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
        let mut loaded = self.read_whole(|_| {}).await?;
        ensure_fit_for_planning(loaded.facts())?;
        self.add_directory(&mut loaded).await;
        let name = path.file_name().unwrap_or_default();
        let title = format!("Follow {}", name.display());
        let compile = |facts: Facts| {
            let planned = follow_access_file(facts, &file, earlier.as_ref(), request.removals);
            let (draft, notes) = planned.map_err(|error| error.about(path.display()))?;
            let mut compiled = draft.compile(facts, &title);
            // Without the earlier file, nothing tells a new decision from a file that a review's
            // revocations never reached.
            compiled.plan.allow_reversals(facts, |revocation| {
                earlier.is_some() || revocation.kind == RevocationKind::Run
            });
            Ok((compiled, notes))
        };
        let mut review = self.plan_on(loaded, compile).await?;
        if let Some(note) = takes_from_many(&review.plan.access_diff, &review.loaded.account) {
            if request.removals != Removals::Unlimited {
                let hint = "No plan was saved. If that is meant, add --allow-many. --add-only \
                     removes nothing.";
                return Err(Error::input(note).hint(hint));
            }
            review.notes.push(note);
        }
        self.remember_first_access_file(&review.plan.account, path)?;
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
    let since = earlier.map(|earlier| Since::of(facts, earlier, file));
    let mut notes = Vec::new();
    let mismatches = facts.for_access_file(|context| {
        // Someone who has been deleted since the earlier file named them is not this change's
        // mistake.
        let was_deleted = |address: &str| {
            since
                .as_ref()
                .is_some_and(|since| since.named_stranger(address))
        };
        let has_left = |id: Option<&_>, address: &str| {
            (context.has_left)(id, address) || (id.is_none() && was_deleted(address))
        };
        let context = Context {
            has_left: &has_left,
            ..context
        };
        let declaration = file.resolve(context)?;
        let mut mismatches = declaration.mismatches(context);
        mismatches.extend(standing_mismatches(facts, &declaration));
        Ok::<_, Error>(mismatches)
    })?;
    // Titles name the teams that are yet to be created.
    let mut names = account.clone();
    let mut draft = Draft::default();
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
            let new_team = Team {
                id: id.clone(),
                name: team.name.clone(),
                ..Team::default()
            };
            names.teams.insert(id, new_team);
            notes.extend(may_be_a_renaming(account, &team.name));
        }
        let staged = Staged::new(operation, facts.with(&names)).because("The access file says so");
        if removals == Removals::None && mismatch.may_take(account) {
            removals_left_out += 1;
        } else if since
            .as_ref()
            .is_some_and(|since| !since.accounts_for(account, mismatch))
        {
            notes.push(Note::Caution(format!(
                "Held back, as this change to the file does not account for it: {}.",
                staged.title
            )));
        } else {
            draft.operations.push(staged);
        }
    }
    if removals != Removals::None {
        let departures = leavers_in_the_way(facts, &draft);
        draft.operations.extend(departures);
    }
    if removals_left_out > 0 {
        notes.push(Note::Caution(format!(
            "--add-only left out {}.",
            text::count(removals_left_out, "removal")
        )));
    }
    Ok((draft, notes))
}

/// Where the file changes a standing role that lies under a term. Only the policy has to follow.
fn standing_mismatches(facts: Facts, declaration: &Declaration) -> Vec<Mismatch> {
    let account = facts.account;
    let mut mismatches = Vec::new();
    for ((holder, scope), tenure) in facts.recorded_tenures() {
        let held = account.role_of(&holder, &scope);
        if tenure.is_covered(account, held)
            && let Some(declared) = declaration.standing(facts.policy, account, &holder, &scope)
            && account.roles.covers(held, declared)
            && !account.roles.same(tenure.standing.as_ref(), declared)
        {
            mismatches.push(Mismatch::Role {
                declared: declared.cloned(),
                holder,
                scope,
                held: tenure.standing,
            });
        }
    }
    mismatches
}

/// A leaver who is still in a team would hold back its new role for everyone, so they go first.
fn leavers_in_the_way(facts: Facts, draft: &Draft) -> Vec<Staged> {
    let account = facts.account;
    let mut departures = Vec::new();
    if facts.policy.uses_scim() {
        return departures;
    }
    let rising = draft
        .operations
        .iter()
        .filter_map(|staged| match &staged.operation {
            Operation::SetRole {
                holder: Holder::Team(team),
                from,
                to: Some(to),
                ..
            } => {
                let is_held = from
                    .as_ref()
                    .is_some_and(|from| account.roles.includes(from, to));
                (!is_held).then_some(team)
            }
            _ => None,
        });
    for team in rising.collect::<BTreeSet<_>>() {
        for (member, _) in account.members(team) {
            if let Some(why) = facts.has_left(member) {
                let holder = Holder::User(member.id.clone());
                let removal = Operation::set_role(account, holder, Scope::Team(team.clone()), None);
                departures
                    .push(Staged::new(removal, facts).because(format!("{} {why}", member.email)));
            }
        }
    }
    departures
}

fn may_be_a_renaming(account: &Account, name: &str) -> Option<Note> {
    let advice = text::did_you_mean(name, account.teams.values().map(|team| team.name.as_str()))?;
    Some(Note::Caution(format!(
        "Team {name} is new. {advice} To rename a team, give its old name as `previously`."
    )))
}
