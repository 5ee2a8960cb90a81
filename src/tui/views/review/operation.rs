//! One operation of the review: what is at stake, whose access it changes, and its writes.

use std::collections::BTreeSet;

use super::status;
use crate::{
    account::{Holder, Object, Scope},
    app::{Decisions, OperationState, Review},
    plan::{Change, Hold, OperationId, PlannedChange},
    text,
    tui::{
        content::{Line, Sheet, Tone, dim, plain, toned},
        reviewing::Reviewing,
        views::common,
    },
};

/// What must be on the screen for an operation to be confirmed.
pub fn stakes(sheet: &mut Sheet, decisions: &Decisions, id: OperationId) {
    let review = decisions.review();
    let Some(planned) = review.plan.operation(id) else {
        return;
    };
    sheet.push(toned(review.title(planned), Tone::Strong));
    for write in decisions.ready_writes(id) {
        let card = review.card(&write.change);
        if let Some(loss) = card.loss {
            sheet.push(toned(format!("This cannot be undone: {loss}."), Tone::Bad));
        }
        if let Some(stops) = card.stops {
            sheet.push(toned(format!("This stops data: {stops}."), Tone::Warn));
        }
    }
}

pub fn fill(sheet: &mut Sheet, reviewing: &Reviewing, id: OperationId) {
    let decisions = &reviewing.decisions;
    let review = decisions.review();
    let operations = &review.plan.operations;
    let Some(position) = operations.iter().position(|planned| planned.id == id) else {
        return;
    };
    let planned = &operations[position];
    sheet.titled(format!(
        "Operation {} of {}",
        position + 1,
        operations.len()
    ));
    stakes(sheet, decisions, id);
    match decisions.state(id) {
        OperationState::Held(hold @ Hold::TooFewAdmins(_)) => {
            sheet.push(toned(
                format!("It is {hold}. Press w for the ways round it."),
                Tone::Bad,
            ));
        }
        OperationState::Held(hold) => sheet.push(toned(format!("Held back: {hold}."), Tone::Bad)),
        OperationState::Dropped => {
            sheet.push(toned("It needs something that you skipped.", Tone::Warn));
        }
        _ => {}
    }
    let tied = planned
        .tied_to
        .iter()
        .filter_map(|id| review.plan.operation(*id));
    sheet.fields([
        ("why", Some(planned.why.clone())),
        (
            "only with",
            Some(text::list(tied.map(|other| &other.title))),
        ),
    ]);

    access(sheet, decisions, id);
    sheet.section(
        "Its changes, confirmed or skipped together",
        review
            .changes_of(id)
            .map(|write| change_line(reviewing, write)),
    );
    let (requests, tasks): (Vec<_>, Vec<_>) = review
        .tasks_of(id)
        .map(|(_, task)| task)
        .partition(|task| task.request().is_some());
    sheet.bullets(
        "Asked of the identity provider",
        requests.iter().map(|task| &task.what),
    );
    sheet.bullets("Manual tasks", tasks.iter().map(|task| &task.what));
    sheet.bullets(
        "Once it is made",
        planned.policy_edits.iter().map(ToString::to_string),
    );
}

fn change_line(reviewing: &Reviewing, planned: &PlannedChange) -> Line {
    let card = reviewing.decisions.review().card(&planned.change);
    let (status, why) = status::of_change(reviewing, planned);
    let mut below = Vec::from_iter(why.map(|why| vec![toned(why, Tone::Bad)]));
    below.push(vec![dim(card.request)]);
    let number = dim(planned.id.to_string()).ranked(0);
    Line {
        below,
        ..Line::new([number, status], [plain(card.sentence)])
    }
}

fn access(sheet: &mut Sheet, decisions: &Decisions, id: OperationId) {
    let concerned = concerned(decisions.review(), id);
    if concerned.is_empty() {
        return;
    }
    let mut theirs = decisions.diff().to_vec();
    theirs.retain(|shift| concerned.contains(&shift.who));
    let goes_ahead = matches!(
        decisions.state(id),
        OperationState::Undecided | OperationState::Confirmed
    );
    if theirs.is_empty() && goes_ahead {
        sheet.push(toned(
            "Over the whole plan, the access of those concerned does not change.",
            Tone::Good,
        ));
    }
    sheet.section("Their access, over the whole plan", common::shifts(&theirs));
}

/// The people and keys that it changes, and the members of the teams whose roles it changes.
fn concerned(review: &Review, id: OperationId) -> BTreeSet<Object> {
    let writes = review.changes_of(id).map(|planned| &planned.change);
    let requests = review.tasks_of(id).filter_map(|(_, task)| task.request());
    let mut concerned = BTreeSet::new();
    for change in writes.chain(requests) {
        let subject = change.subject();
        if let Object::User(_) | Object::Key(_) = subject {
            concerned.insert(subject);
        } else if let Change::Role {
            holder: Holder::Team(team),
            ..
        } = change
        {
            let members = review.loaded.account.members(team);
            concerned.extend(members.map(|(user, _)| Object::User(user.id.clone())));
            if review.changes_of(id).count() == 1 {
                concerned.extend(joiners(review, &Scope::Team(team.clone())));
            }
        }
    }
    concerned
}

/// Those who join a team anywhere in the plan.
fn joiners(review: &Review, team: &Scope) -> Vec<Object> {
    let changes = review.plan.changes.iter().map(|planned| &planned.change);
    changes
        .filter(|change| matches!(change, Change::Role { scope, .. } if scope == team))
        .map(Change::subject)
        .collect()
}
