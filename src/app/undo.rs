//! Planning the undo of a run from its journal.

use crate::{
    account::{Holder, Object},
    plan::ChangeStatus,
};
use std::collections::BTreeSet;

use super::{Review, Session, verify};
use crate::{
    checks::Facts,
    error::{Error, Result},
    plan::{
        Change,
        undo::{Written, reverse},
    },
    store::{Observed, Run, journal::History},
};

fn choose(history: &History, number: Option<u32>, reinvite: bool) -> Result<&Run> {
    let wrote = |run: &Run| run.written().next().is_some() || run.in_doubt().next().is_some();
    let run = match number {
        Some(number) => history
            .run(number)
            .ok_or_else(|| Error::input(format!("there is no run {number}"))),
        None => history
            .runs
            .iter()
            .rfind(|run| run.undone_by.is_none() && run.plan.undoes.is_none() && wrote(run))
            .ok_or_else(|| Error::input("there is no run to undo")),
    };
    let run =
        run.map_err(|error| error.hint("`fivekeep history` lists the runs of this account."))?;
    // An undo that has itself been undone leaves the run in force again.
    let invites = |undo: &Run| {
        undo.plan
            .changes
            .iter()
            .any(|item| matches!(item.change, Change::InviteUser { .. }))
    };
    let deleted = run
        .written()
        .any(|(_, intent)| matches!(intent.change, Change::DeleteUser { .. }));
    match run
        .undone_by
        .filter(|undo| !(reinvite && deleted) || history.run(*undo).is_some_and(invites))
    {
        Some(undo) => Err(Error::input(format!(
            "run {} was already undone by run {undo}",
            run.number
        ))),
        None => Ok(run),
    }
}

/// The run's writes in order, those in doubt included if they show, under the ids that things have now.
fn writes(history: &History, run: &Run, facts: Facts) -> Vec<Written> {
    let doubtful: BTreeSet<_> = run
        .in_doubt()
        .filter(|intent| verify::landed(intent, facts.account, facts.now).is_some())
        .map(|intent| intent.item)
        .collect();
    let made = run
        .intents
        .iter()
        .map(|(_, intent)| intent)
        .filter(|intent| {
            doubtful.contains(&intent.item) || run.progress.settled.contains(&intent.item)
        });
    let ours = made.filter(|intent| {
        doubtful.contains(&intent.item)
            || run
                .outcome(intent.item)
                .is_some_and(|outcome| outcome.is_written())
    });
    let written = ours.map(|intent| {
        let mut ids = run.progress.ids.clone();
        ids.learn(
            &intent.change,
            intent
                .change
                .existing(facts.account)
                .filter(|_| doubtful.contains(&intent.item)),
        );
        // Undoing a later run may have brought a deleted team or user back under a new id.
        let later = history
            .runs
            .iter()
            .filter(|later| later.number > run.number && later.plan.undoes.is_some());
        let change = later.fold(ids.resolve(&intent.change), |change, later| {
            later.progress.ids.resolve(&change)
        });
        let deleted = match (&change, &intent.before) {
            (Change::DeleteUser { .. }, Observed::User(user)) => Some(user.clone()),
            _ => None,
        };
        Written {
            change,
            summary: intent.summary.clone(),
            deleted,
        }
    });
    written.collect()
}

/// A run's writes, and apart from them those whose undoing would give a role back to someone who has since been
/// offboarded, or has lost the role that replaced it.
fn still_reversible(history: &History, run: &Run, facts: Facts) -> (Vec<Written>, Vec<Written>) {
    let (writes, standing) = (writes(history, run, facts), |change: &Change| {
        change.status(facts.account, facts.now)
    });
    let later = history
        .runs
        .iter()
        .filter(|later| later.number > run.number && later.undone_by.is_none());
    let leavers = later
        .flat_map(Run::leavers)
        .map(|leaver| Object::User(leaver.user.id.clone()));
    let given = writes.iter().map(|write| &write.change).filter(|change| {
        matches!(
            change,
            Change::Role {
                holder: Holder::User(_),
                from: None,
                ..
            }
        )
    });
    let overtaken: BTreeSet<_> = given
        .filter(|change| standing(change) != ChangeStatus::Done)
        .map(Change::subject)
        .chain(leavers)
        .collect();
    writes.into_iter().partition(|Written { change, .. }| {
        let gives_back = matches!(change, Change::Role { from: Some(_), .. })
            && change
                .inverse()
                .is_some_and(|inverse| standing(&inverse) == ChangeStatus::Pending);
        !(gives_back && overtaken.contains(&change.subject()))
    })
}

impl Session {
    /// The inverse of a run as a new plan. Its notes say what cannot come back.
    pub async fn plan_undo(&self, number: Option<u32>, reinvite: bool) -> Result<Review> {
        self.client()?;
        let history = self.history(&self.identify().await?.id)?;
        let run = choose(&history, number, reinvite)?;
        if let Some(begun) = history
            .runs
            .iter()
            .rfind(|undo| undo.plan.undoes == Some(run.number) && undo.is_interrupted())
        {
            return self.review(begun.plan.clone()).await;
        }
        let planner = |facts: Facts| {
            let reversal = reverse(
                run.number,
                &still_reversible(&history, run, facts).0,
                reinvite,
            );
            Ok((
                reversal.draft,
                reversal
                    .lost
                    .iter()
                    .map(|lost| format!("Cannot be undone. {lost}."))
                    .collect(),
            ))
        };
        let mut review = self
            .propose(
                &format!("Undo run {}: {}", run.number, run.plan.title),
                run.plan.users(),
                planner,
            )
            .await?;
        let (_, overtaken) = still_reversible(&history, run, review.loaded.facts());
        let why = |write: Written| {
            (
                usize::MAX,
                format!(
                    "undo \"{}\": their access has been taken away or changed since",
                    write.summary
                ),
            )
        };
        review.outdated.extend(overtaken.into_iter().map(why));
        // A run of which nothing can come back is not undone by an empty plan.
        review.plan.undoes =
            Some(run.number).filter(|_| !review.plan.is_empty() || review.notes.is_empty());
        Ok(review)
    }
}
