//! Planning the undo of a run from its journal.

use std::collections::BTreeSet;

use super::planning::Planned;
use super::review::Note;
use super::{Review, Session, Unfinished, verify};
use crate::account::{Holder, Need, Object};
use crate::error::{Error, Result};
use crate::facts::{Facts, RevocationKind};
use crate::plan::undo::{DeletedUsers, Reversal, Written};
use crate::plan::{Change, ChangeStatus, LeftOut, Plan, PolicyEdit, Task};
use crate::store::journal::History;
use crate::store::{Observed, Run};

impl Session {
    /// The inverse of a run as a new plan, by default of this machine's latest that is in force.
    /// Its notes say what cannot come back.
    pub async fn review_undo(
        &self,
        name: Option<&str>,
        deleted_users: DeletedUsers,
        unfinished: Unfinished,
    ) -> Result<Review> {
        self.client()?;
        let history = self.history(&self.identify().await?.id)?;
        let run = find(&history, name)?;
        let reinvites = deleted_users == DeletedUsers::Reinvite && deletes_a_user(run);
        // A run that was undone without invitations can still be given those.
        if let Some(undo) = run.undone_by.and_then(|undo| history.run(undo))
            && (!reinvites || invites(&undo.plan))
        {
            return Err(Error::input(format!(
                "run {} was already undone by run {}",
                run.number, undo.number
            )));
        }

        let mut others = Vec::new();
        for undo in history.runs.iter().rev() {
            if undo.plan.undoes != Some(run.number) || !undo.can_be_resumed() {
                continue;
            }
            let means_the_same =
                invites(&undo.plan) == reinvites && !run.has_sent_since(undo.plan.made_at);
            if unfinished == Unfinished::Resume && means_the_same {
                return self.review(undo.plan.clone()).await;
            }
            others.push(Note::UnfinishedRun {
                number: undo.number,
                title: undo.plan.title.clone(),
            });
        }

        let mut loaded = self.read_for_planning().await?;
        self.deepen(&mut loaded, &needs_to_undo(&history, run))
            .await?;
        let mut review = self
            .plan_on(loaded, |facts| {
                Ok(reverse(&history, run, deleted_users, facts))
            })
            .await?;
        review.notes.extend(others);
        Ok(review)
    }
}

fn find<'a>(history: &'a History, name: Option<&str>) -> Result<&'a Run> {
    let is_undoable = |run: &&Run| {
        let wrote = run.written().next().is_some()
            || run.in_doubt().next().is_some()
            || !run.progress.policy_edited.is_empty();
        wrote && run.is_own && run.undone_by.is_none() && run.plan.undoes.is_none()
    };
    let run = match name {
        Some(name) => history.find_named(name),
        None => history
            .runs
            .iter()
            .rfind(is_undoable)
            .ok_or_else(|| Error::input("there is no run to undo on this machine")),
    };
    run.map_err(|error| error.hint("`fivekeep history` lists the runs of this account."))
}

fn deletes_a_user(run: &Run) -> bool {
    let sent = run
        .written()
        .map(|(_, intent)| intent)
        .chain(run.in_doubt());
    sent.filter_map(|intent| intent.change.deletes())
        .any(|object| matches!(object, Object::User(_)))
}

fn invites(plan: &Plan) -> bool {
    let written = plan.changes.iter().map(|planned| &planned.change);
    let changes = written.chain(plan.tasks.iter().filter_map(Task::request));
    changes
        .filter_map(Change::creates)
        .any(|object| matches!(object, Object::User(_)))
}

fn reverse(history: &History, run: &Run, deleted_users: DeletedUsers, facts: Facts) -> Planned {
    let mut writes = writes(history, run, facts);
    let overtaken = overtaken(&writes, facts);
    let gives_back_to_overtaken = |write: &mut Written| {
        overtaken.contains(&write.change.subject()) && undo_gives_a_role_back(&write.change, facts)
    };
    let left_alone: Vec<_> = writes.extract_if(.., gives_back_to_overtaken).collect();

    let reversal = Reversal {
        run: run.number,
        plan: &run.plan,
        writes: &writes,
        policy_edited: &run.progress.policy_edited,
        leavers: run.leavers().collect(),
        deleted_users,
    };
    let mut compiled = reversal.compile(facts);
    for write in left_alone {
        compiled.left_out.push(LeftOut {
            position: None,
            title: format!("undo \"{}\"", write.summary),
            why: "their access has been taken away or changed since".into(),
        });
    }

    let later: BTreeSet<_> = history
        .runs_after(run)
        .iter()
        .map(|run| &run.id.0)
        .collect();
    compiled
        .plan
        .allow_reversals(facts, |revocation| match revocation.kind {
            RevocationKind::Run => !later.contains(&revocation.id),
            RevocationKind::AccessReview => revocation.at <= run.began_at,
        });

    let mut notes = Vec::new();
    if !run.is_own {
        notes.push(Note::Caution(format!(
            "Run {} is known from a record in the account's folder, which anyone who can commit \
             can write. It says that {} made it. Check what this undo gives.",
            run.number, run.by
        )));
    }
    for write in &writes {
        if let Some(loss) = write.change.loss() {
            notes.push(Note::CannotBeUndone {
                write: write.summary.clone(),
                loss,
            });
        }
    }
    // A run of which nothing can come back is not undone by an empty plan.
    if !compiled.plan.is_empty() || notes.is_empty() {
        compiled.plan.undoes = Some(run.number);
        compiled.plan.undoes_id = Some(run.id.clone());
    }
    if deleted_users == DeletedUsers::StayGone
        && writes
            .iter()
            .flat_map(|write| &write.deleted)
            .any(|user| !user.service_account)
    {
        notes.push(Note::CanReinvite);
    }
    (compiled, notes)
}

/// Undoing a later run may have brought a deleted team or user back under a new id.
fn with_present_ids(history: &History, run: &Run, mut change: Change) -> Change {
    for later in history.runs_after(run) {
        if later.plan.undoes.is_some() {
            change = later.progress.ids.resolve(&change);
        }
    }
    change
}

fn needs_to_undo(history: &History, run: &Run) -> BTreeSet<Need> {
    let mut needs = BTreeSet::new();
    for (_, intent) in &run.intents {
        let change = run.progress.ids.resolve(&intent.change);
        needs.extend(with_present_ids(history, run, change).needs());
    }
    let edits = run
        .plan
        .operations
        .iter()
        .flat_map(|planned| &planned.policy_edits);
    needs.extend(
        edits
            .filter_map(PolicyEdit::term)
            .map(|term| Need::of(&term.holder)),
    );
    needs
}

/// The run's writes in order, under the ids that things have now.
fn writes(history: &History, run: &Run, facts: Facts) -> Vec<Written> {
    let mut writes = Vec::new();
    for (intent, change) in verify::landed_writes(run, history, facts.account, facts.now) {
        let change = with_present_ids(history, run, change);
        let deleted = match &intent.before {
            Observed::User(user) if change.deletes().is_some() => Some(user.clone()),
            _ => None,
        };
        let planned = run.plan.change(intent.item);
        writes.push(Written {
            change,
            summary: intent.summary.clone(),
            at: run.sent_at(intent.item).unwrap_or(run.began_at),
            operations: planned
                .map(|planned| planned.operations.clone())
                .unwrap_or_default(),
            deleted,
        });
    }
    writes
}

/// The people who have since lost a role that the run gave them.
fn overtaken(writes: &[Written], facts: Facts) -> BTreeSet<Object> {
    let standing = facts.standing_account();
    let mut people = BTreeSet::new();
    for Written { change, .. } in writes {
        let is_grant = matches!(
            change,
            Change::Role {
                holder: Holder::User(_),
                from: None,
                ..
            }
        );
        if is_grant
            && change.status(&standing, facts.now) != ChangeStatus::Done
            && change.status(facts.account, facts.now) != ChangeStatus::Done
        {
            people.insert(change.subject());
        }
    }
    people
}

fn undo_gives_a_role_back(change: &Change, facts: Facts) -> bool {
    let is_pending =
        |inverse: Change| inverse.status(facts.account, facts.now) == ChangeStatus::Pending;
    matches!(change, Change::Role { from: Some(_), .. }) && change.inverse().is_some_and(is_pending)
}
