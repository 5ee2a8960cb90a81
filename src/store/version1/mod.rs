//! Reading plans, journals and staged fixes of format version 1. They have no
//! operations, and hold some things only as words, which are taken apart here and nowhere else.

mod operations;

use serde::Deserialize;

use super::Run;
use super::entry::{Confirmation, JournalEntry};
use crate::account::{Direction, Holder, Level, Object, Power, Scope, Shift};
use crate::checks::{Check, FindingKey};
use crate::plan::{Cause, Change, FixedWrites, Leaver, Operation, Plan, Premise, Staged, Task};

pub fn upgrade_plan(plan: &mut Plan) {
    plan.adopt_strays();
    let mut diff = std::mem::take(&mut plan.access_diff);
    for shift in diff
        .iter_mut()
        .filter(|shift| shift.direction != Direction::Loses)
    {
        shift.gained = powers_after(shift, plan);
    }
    diff.extend(
        plan.tasks
            .iter()
            .filter_map(|task| requested_gain(task.request()?)),
    );
    plan.access_diff = diff;
}

/// All that a line of the access diff says someone has afterwards.
fn powers_after(shift: &Shift, plan: &Plan) -> Vec<Power> {
    match (&shift.who, &shift.place) {
        (Object::Key(_), Object::Account) => {
            let changes = plan.changes.iter().map(|planned| &planned.change);
            changes
                .filter(|change| change.subject() == shift.who)
                .filter_map(key_rules)
                .collect()
        }
        (_, Object::Account) => {
            let roles = shift
                .after
                .split(", ")
                .map(|role| Power::AccountRole(role.into()));
            roles.chain([Power::SignIn]).collect()
        }
        (_, Object::Team(_)) => vec![Power::ManageTeam],
        _ => shift
            .after
            .split(" + ")
            .filter_map(level_or_custom_role)
            .collect(),
    }
}

fn key_rules(change: &Change) -> Option<Power> {
    let (Change::CreateKey { rules, .. } | Change::SetKeyRules { to: rules, .. }) = change else {
        return None;
    };
    Some(Power::KeyRules(rules.clone()))
}

fn level_or_custom_role(words: &str) -> Option<Power> {
    if let Some(role) = words.strip_prefix("custom role ") {
        return Some(Power::CustomRole(role.into()));
    }
    serde_json::from_value::<Level>(words.into())
        .ok()
        .map(Power::Level)
}

/// Its diff left out what is asked of the identity provider, and its tasks showed it instead. An
/// invitation and an account role are gains that such a task spelt out.
fn requested_gain(request: &Change) -> Option<Shift> {
    let (before, after, power) = if let Change::InviteUser { .. } = request {
        ("no user".into(), "no account role".into(), Power::SignIn)
    } else if let Change::Role {
        holder: Holder::User(_),
        scope: Scope::Account,
        from,
        to: Some(role),
    } = request
    {
        let before = from
            .as_ref()
            .map_or("no account role".into(), ToString::to_string);
        (before, role.to_string(), Power::AccountRole(role.clone()))
    } else {
        return None;
    };
    let Object::User(user) = request.subject() else {
        return None;
    };
    Some(Shift {
        name: user.to_string(),
        who: Object::User(user),
        direction: Direction::Changes,
        place: Object::Account,
        place_name: "the account".into(),
        before,
        after,
        gained: vec![power],
        had: Default::default(),
        has: Default::default(),
        lake: None,
        by_identity_provider: true,
    })
}

/// `run` is the entry's run so far.
pub fn upgrade_entry(entry: &mut JournalEntry, run: Option<&mut Run>) {
    match (entry, run) {
        (JournalEntry::Begun(plan), _) => upgrade_plan(plan),
        (JournalEntry::Confirmed(confirmation), Some(run)) => {
            upgrade_confirmation(confirmation, run);
        }
        (JournalEntry::TaskAdded(task), _) => task.settle_kind(),
        _ => {}
    }
}

/// Attempts added up, and every task applied whatever was skipped.
fn upgrade_confirmation(confirmation: &mut Confirmation, run: &mut Run) {
    confirmation.changes.extend(&run.confirmation.changes);
    confirmation.writes.clone_from(&confirmation.changes);
    confirmation.operations = run.plan.operation_ids();
    for planned in &run.plan.changes {
        confirmation
            .operations
            .retain(|id| !planned.operations.contains(id));
    }
    for planned in confirmation
        .changes
        .iter()
        .filter_map(|id| run.plan.change(*id))
    {
        confirmation.operations.extend(&planned.operations);
    }
    for state in &mut run.tasks {
        state.is_wanted = true;
    }
}

/// What was staged: the writes themselves.
#[derive(Deserialize)]
pub struct Proposal {
    title: String,
    why: String,
    /// `CHECK SUBJECT`, or `access-review` and a grant.
    answers: Option<String>,
    changes: Vec<Change>,
    premises: Vec<Premise>,
    tasks: Vec<Task>,
    leaver: Option<Leaver>,
}

impl Proposal {
    pub fn upgrade(self) -> Staged {
        let cause = self.cause();
        let why = if self.why.is_empty() {
            self.title.clone()
        } else {
            self.why.clone()
        };
        let operation = match &self.leaver {
            Some(leaver) => Operation::Offboard {
                user: leaver.user.id.clone(),
                removal: leaver.removal,
            },
            None => Operation::Writes(self.writes()),
        };
        Staged {
            operation,
            title: self.title,
            why,
            cause,
            premises: self.premises,
        }
    }

    fn writes(&self) -> FixedWrites {
        let mut writes = FixedWrites {
            title: self.title.clone(),
            tasks: self.tasks.clone(),
            ..FixedWrites::default()
        };
        for task in &mut writes.tasks {
            task.settle_kind();
        }
        for change in &self.changes {
            // A fix repeated any team that it needed.
            let sets_up_team = matches!(
                change,
                Change::CreateTeam { .. }
                    | Change::Role {
                        holder: Holder::Team(_),
                        from: None,
                        ..
                    }
            );
            if sets_up_team && self.answers.is_some() {
                writes.team_setup.push(change.clone());
            } else {
                writes.changes.push(change.clone());
            }
        }
        writes
    }

    fn cause(&self) -> Option<Cause> {
        let (check, subject) = self.answers.as_ref()?.split_once(' ')?;
        if let Ok(check) = check.parse::<Check>() {
            let object = self.object_of_finding(check);
            return Some(Cause::Finding(FindingKey {
                check,
                object,
                subject: subject.into(),
            }));
        }
        let Change::Role { holder, scope, .. } = self.changes.first()? else {
            return None;
        };
        Some(Cause::Ruling(holder.clone(), scope.clone()))
    }

    /// A fix ends with a change to what its finding is about, unless that is the account.
    fn object_of_finding(&self, check: Check) -> Object {
        let retirement = self.tasks.iter().find_map(Task::retired_key);
        if let Some(key) = retirement {
            return Object::Key(key.clone());
        }
        let subject = self.changes.last().map(Change::subject);
        let is_new = self
            .changes
            .last()
            .is_some_and(|change| change.creates().is_some());
        match subject {
            Some(subject) if check != Check::TooFewAdmins && !is_new => subject,
            _ => Object::Account,
        }
    }
}
