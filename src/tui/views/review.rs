//! The review: each change, the access diff, and then the run and its report.

use itertools::Itertools;

use super::{common, harden};
use crate::{
    account::{Holder, Object},
    app::{Card, Report},
    error::Exit,
    plan::{Change, Hold, PlannedChange},
    text,
    tui::{
        content::{Line, Listing, Piece, Row, Sheet, Target, Tone, dim, link, plain, toned},
        reviewing::{Phase, Reviewing, Stand},
        state::State,
    },
};

fn status(reviewing: &Reviewing, stand: &Stand) -> Piece {
    match stand {
        Stand::Undecided => toned("?", Tone::Strong),
        Stand::Confirmed if matches!(reviewing.phase, Phase::Done(_)) => toned("left", Tone::Warn),
        Stand::Confirmed => toned("confirmed", Tone::Good),
        Stand::Skipped => dim("skipped"),
        Stand::Dropped => dim("dropped"),
        Stand::Held(Hold::Refused(_) | Hold::TooFewAdmins(_)) => toned("refused", Tone::Bad),
        Stand::Held(_) => toned("held back", Tone::Warn),
        Stand::AlreadySo => dim("already so"),
        Stand::Earlier => dim("done"),
        Stand::Working => toned("writing…", Tone::Staged),
        Stand::Finished(outcome) => toned(
            outcome.word(),
            if outcome.why().is_none() {
                Tone::Good
            } else {
                Tone::Bad
            },
        ),
    }
}

pub fn listing(state: &State) -> Listing {
    let Some(reviewing) = &state.reviewing else {
        return Listing::default();
    };
    let review = &reviewing.review;
    let overview = match &reviewing.phase {
        Phase::Deciding => match reviewing.with_stand(Stand::Undecided).count() {
            0 => "The whole plan and its access diff".to_owned(),
            n => format!("The whole plan and its access diff; {n} to decide"),
        },
        Phase::Applying(_) => {
            format!(
                "Applying: {} of {}",
                reviewing.outcomes.len(),
                reviewing.rehearsal.verdicts.len()
            )
        }
        Phase::Done(_) => "The report".into(),
    };
    let changes = review.plan.changes.iter().map(|item| {
        let sentence = toned(
            review.sentence(item),
            if item.change.loss().is_some() {
                Tone::Bad
            } else {
                Tone::Plain
            },
        );
        Row::new(
            Target::Change(item.id),
            [
                dim(item.id.to_string()).ranked(-i64::from(item.id)),
                status(reviewing, &reviewing.stand(item.id)),
                sentence,
            ],
        )
    });
    let rows = [Row::new(
        Target::Overview,
        [plain(""), plain(""), toned(overview, Tone::Strong)],
    )]
    .into_iter()
    .chain(changes);
    Listing {
        flexible: 2,
        ..Listing::new(&["#", "decision ", "change"], rows)
    }
}

/// What must be on the screen for a change to be confirmed.
pub fn stakes(sheet: &mut Sheet, card: &Card) {
    sheet.push(toned(&card.sentence, Tone::Strong));
    card.loss
        .iter()
        .for_each(|loss| sheet.push(toned(format!("This cannot be undone: {loss}."), Tone::Bad)));
    card.stops
        .iter()
        .for_each(|stops| sheet.push(toned(format!("This stops data: {stops}."), Tone::Warn)));
}

pub fn fill(sheet: &mut Sheet, state: &State, row: &Target) {
    let Some(reviewing) = &state.reviewing else {
        return;
    };
    match (row, &reviewing.phase) {
        (Target::Change(id), _) => reviewing
            .review
            .plan
            .item(*id)
            .iter()
            .for_each(|item| change(sheet, reviewing, item)),
        (_, Phase::Done(found)) => report(sheet, state, reviewing, found),
        _ => overview(sheet, reviewing),
    }
}

fn change(sheet: &mut Sheet, reviewing: &Reviewing, item: &PlannedChange) {
    let (review, card) = (&reviewing.review, reviewing.review.card(item));
    sheet.titled(format!(
        "Change {} of {}",
        item.id,
        review.plan.changes.len()
    ));
    stakes(sheet, &card);
    match reviewing.stand(item.id) {
        Stand::Held(hold @ Hold::TooFewAdmins(_)) => sheet.push(toned(
            format!("It is {hold}. Press w for the ways round it."),
            Tone::Bad,
        )),
        Stand::Held(hold) => sheet.push(toned(format!("Held back: {hold}."), Tone::Bad)),
        Stand::Finished(outcome) => outcome
            .why()
            .iter()
            .for_each(|why| sheet.push(toned(format!("{}: {why}.", outcome.word()), Tone::Bad))),
        _ => {}
    }
    let needs = (!item.needs.is_empty()).then(|| {
        format!(
            "{} {}",
            if item.needs.len() == 1 {
                "change"
            } else {
                "changes"
            },
            text::list(&item.needs)
        )
    });
    sheet.fields([
        ("why", Some(item.why.clone())),
        ("request", Some(card.request)),
        ("undo", card.loss.is_none().then(|| "can be undone".into())),
        ("only after", needs),
    ]);

    let account = &review.loaded.account;
    let concerns = |who: &Object| match (&item.change, who) {
        (
            Change::Role {
                holder: Holder::Team(team),
                ..
            },
            Object::User(id),
        ) => {
            let joins = |item: &PlannedChange| {
                item.change.mentions() == [who.clone(), Object::Team(team.clone())]
            };
            account
                .users
                .get(id)
                .is_some_and(|user| user.teams().any(|(id, _)| id == team))
                || review.plan.changes.iter().any(joins)
        }
        (change, _) => change.subject() == *who,
    };
    let theirs = reviewing
        .rehearsal
        .diff
        .iter()
        .filter(|shift| concerns(&shift.who))
        .cloned()
        .collect_vec();
    if theirs.is_empty() && matches!(item.change, Change::Role { .. }) {
        sheet.push(toned(
            "Over the whole plan, the access of those concerned does not change.",
            Tone::Good,
        ));
    }
    sheet.section("Their access, over the whole plan", common::shifts(&theirs));
}

fn overview(sheet: &mut Sheet, reviewing: &Reviewing) {
    let (review, plan) = (&reviewing.review, &reviewing.review.plan);
    sheet.titled(review.resumes.map_or(plan.title.clone(), |run| {
        format!("Resuming run {run}: {}", plan.title)
    }));
    let advice = match (reviewing.order(), &reviewing.phase) {
        (_, Phase::Applying(_)) => {
            "Each change is re-checked, written and read back. Esc stops between writes."
        }
        _ if plan.is_empty() && plan.undoes.is_none() => {
            "There is nothing to change. Esc goes back."
        }
        (None, _) => "Move down and press y or n on each change, or a for all the safe ones.",
        (Some(order), _) if order.changes.is_empty() && !plan.changes.is_empty() => {
            "Nothing is confirmed. Esc goes back, and U unstages."
        }
        (Some(_), _) => "Every change is decided. Press A to apply, or esc to go back.",
    };
    sheet.push(toned(advice, Tone::Strong));
    let objection = reviewing
        .review
        .objection_to_request(reviewing.signing.waiver.is_some());
    objection.iter().for_each(|hold| {
        sheet.push(toned(
            format!(
                "Name a successor first. The request to the identity provider would be {hold}."
            ),
            Tone::Bad,
        ))
    });
    let signing = &reviewing.signing;
    sheet.fields([
        ("policy", Some(review.policy_name.clone())),
        ("approver", signing.approver.clone()),
        ("ticket", signing.ticket.clone()),
        ("minimum waived", signing.waiver.clone()),
    ]);
    let holds = reviewing
        .rehearsal
        .holds()
        .filter(|(_, hold)| !matches!(hold, Hold::Needs(_)));
    sheet.section(
        "Held back",
        holds.map(|(id, hold)| {
            Line::new(
                [link(id.to_string(), Target::Change(id))],
                [toned(hold.to_string(), Tone::Bad)],
            )
        }),
    );
    sheet.bullets(
        "Left out, as the account has changed",
        review.outdated.iter().map(|(_, why)| why),
    );
    sheet.bullets("Note", &review.notes);

    sheet.heading("Access diff");
    if reviewing.rehearsal.diff.is_empty() {
        sheet.push(toned("Nobody's access changes.", Tone::Good));
    }
    sheet.table(common::shifts(&reviewing.rehearsal.diff));
    sheet.bullets(
        "Manual tasks, kept under History (H)",
        plan.tasks.iter().map(|task| &task.what),
    );
    sheet.bullets("Waiting for the identity provider", &plan.waiting);
    plan.leavers
        .iter()
        .for_each(|leaver| common::leaver(sheet, leaver));
}

fn report(sheet: &mut Sheet, state: &State, reviewing: &Reviewing, report: &Report) {
    sheet.titled(format!(
        "Run {}: {}",
        report.run, reviewing.review.plan.title
    ));
    sheet.push(toned(
        report.summary(),
        if report.exit() == Exit::Done {
            Tone::Good
        } else {
            Tone::Warn
        },
    ));
    sheet.push(dim(if report.stopped.is_some() {
        "Esc goes back. Under History (H), R resumes the run and u undoes it."
    } else if reviewing
        .review
        .plan
        .changes
        .iter()
        .any(|item| item.change.loss().is_some())
    {
        "Esc goes back. Under History (H), u shows what of this run can be undone."
    } else {
        "Esc goes back. Under History (H), u undoes the run."
    }));
    let trouble = report.outcomes.iter().filter_map(|(id, outcome)| {
        Some((*id, outcome.as_ref()?.word(), outcome.as_ref()?.why()?))
    });
    sheet.section(
        "Needs attention",
        trouble.map(|(id, word, why)| {
            Line::new(
                [
                    link(id.to_string(), Target::Change(id)),
                    toned(word, Tone::Bad),
                ],
                [plain(why)],
            )
        }),
    );
    sheet.bullets("Differences from the review", &report.differences);
    let request = report.idp_request.iter().map(|path| path.to_string_lossy());
    sheet.bullets(
        "Hand this to the identity provider's administrator",
        request,
    );
    let departures = report.departures.iter().map(|departure| {
        let status = toned(
            departure.status(),
            if departure.remaining.is_empty() {
                Tone::Good
            } else {
                Tone::Bad
            },
        );
        Line {
            below: vec![vec![dim(departure.record.to_string_lossy())]],
            ..Line::new([dim("·")], [status])
        }
    });
    sheet.section("Offboarded, with a record each", departures);
    if reviewing.of_pass {
        harden::before_and_after(
            sheet,
            state,
            state.facts(),
            "Open findings: before the pass → now",
        );
    }
    sheet.bullets(
        "Manual tasks, kept under History (H)",
        report.tasks.iter().map(|open| &open.task.what),
    );
}
