//! From staged to applied: opening the review, confirming each change, and following the run.

use itertools::Itertools;
use secrecy::ExposeSecret;

use super::{cannot_read, cannot_stage, entry, harden};
use crate::{
    account::Direction,
    app::{NewSecret, Report, Review, Update},
    error::Error,
    plan::{ChangeId, Hold},
    store::journal::History,
    text,
    tui::{
        bindings::Blocked,
        content::{Sheet, Target, Tone, toned},
        draw,
        overlay::{Dialog, Form, Picker, TOO_SMALL, field},
        reviewing::{Phase, Reviewing, Stand},
        state::{Effect, Focus, Job, Page, State},
        views,
    },
};

pub fn in_review(state: &State) -> Blocked {
    (state.page == Page::Review).then_some("press esc to leave the review first")
}

pub fn nothing_staged(state: &State) -> Blocked {
    state
        .progress
        .staged
        .proposals
        .is_empty()
        .then_some("nothing is staged")
}

pub fn cannot_open(state: &State) -> Blocked {
    in_review(state)
        .or(nothing_staged(state))
        .or(cannot_read(state))
        .or(cannot_stage(state))
}

pub fn open(state: &mut State) {
    state.start(Job::Review(state.progress.staged.clone()));
}

pub fn offer_to_resume(state: &mut State) {
    let Some(run) = state
        .history
        .runs
        .iter()
        .rfind(|run| run.is_interrupted())
        .filter(|_| !state.setup.read_only)
    else {
        return;
    };
    let (made, left) = (run.progress.settled.len(), run.left().len());
    let text = format!(
        "Run {} ({}) stopped with {} made and {left} left.\nYou will see what is left before anything is written.",
        run.number,
        run.plan.title,
        text::count(made, "change")
    );
    let plan = Box::new(run.plan.clone());
    state.open(
        Dialog::new("An unfinished run", &text).choice("r", "resume it", move |state| {
            state.start(Job::Resume(plan.clone()))
        }),
    );
}

pub fn begin(state: &mut State, review: Review, job: &Job) {
    state.loaded = review.loaded.clone();
    state.recompute();
    let of_draft = matches!(job, Job::Review(_));
    let of_pass = of_draft
        && state.progress.step.is_some()
        && state
            .progress
            .staged
            .proposals
            .iter()
            .any(|proposal| proposal.step.is_some());
    if let Job::Review(draft) = job {
        let outdated = review
            .outdated
            .iter()
            .filter_map(|(position, _)| draft.proposals.get(*position))
            .collect_vec();
        let pointless = review.plan.is_empty() && review.plan.leavers.is_empty();
        state.unstage(|_, proposal| {
            outdated.contains(&proposal) || (pointless && draft.proposals.contains(proposal))
        });
    }
    let mut reviewing = Reviewing::new(review, of_draft, of_pass);
    // What was confirmed or skipped before the interruption stands.
    if let Some(run) = reviewing
        .review
        .resumes
        .and_then(|number| state.history.run(number))
    {
        reviewing
            .signing
            .waiver
            .clone_from(&run.confirmation.waiver);
        reviewing.skip(&run.plan.ids() - &run.confirmation.changes);
        reviewing.confirm(run.confirmation.changes.clone());
    }
    state.reviewing = Some(reviewing);
    state.overlays.clear();
    state.reset(Page::Review);
    if state.page == Page::Review {
        state.arrive(Page::Review, None, Focus::List)
    } else {
        state.visit(Page::Review, None, Focus::List)
    }
}

pub fn leave(state: &mut State) {
    // A new review that is still being read must not open after this one has been left.
    if state.job.take().is_some() {
        state.effects.push(Effect::Stop);
    }
    state.reviewing = None;
    if !state.back() {
        state.show(Page::Destinations);
    }
}

fn deciding(state: &State) -> Option<&Reviewing> {
    state
        .reviewing
        .as_ref()
        .filter(|reviewing| matches!(reviewing.phase, Phase::Deciding) && state.job.is_none())
}

pub fn not_deciding(state: &State) -> Blocked {
    deciding(state).is_none().then_some("the review is over")
}

fn selected(state: &State) -> Option<ChangeId> {
    if let Some(Target::Change(id)) = state.pane().selected() {
        Some(*id)
    } else {
        None
    }
}

pub fn cannot_decide(state: &State) -> Blocked {
    let Some(reviewing) = deciding(state) else {
        return not_deciding(state);
    };
    match selected(state).map(|id| reviewing.stand(id)) {
        None => Some("move down to a change"),
        Some(Stand::Undecided | Stand::Confirmed | Stand::Skipped) => None,
        Some(Stand::Dropped) => Some("it needs a change that you skipped"),
        Some(Stand::Held(_)) => Some("it is held back"),
        Some(_) => Some("it is already made"),
    }
}

/// Changes the review, then moves to the next undecided change, or to the overview.
fn decide(state: &mut State, change: impl FnOnce(&mut Reviewing)) {
    let here = selected(state);
    let Some(reviewing) = &mut state.reviewing else {
        return;
    };
    change(reviewing);
    let undecided = reviewing.with_stand(Stand::Undecided).collect_vec();
    let next = undecided
        .iter()
        .find(|id| Some(**id) > here)
        .or(undecided.first())
        .map_or(Target::Overview, |id| Target::Change(*id));
    state.outdate();
    state.arrive(Page::Review, Some(&next), Focus::List);
}

pub fn confirm(state: &mut State) {
    let Some((reviewing, id)) = deciding(state).zip(selected(state)) else {
        return;
    };
    let Some(card) = reviewing
        .review
        .plan
        .item(id)
        .map(|item| reviewing.review.card(item))
    else {
        return;
    };
    let mut sheet = Sheet::default();
    views::stakes(&mut sheet, &card);
    let Some(name) = card.name_to_type else {
        return if draw::detail_fits(state, &sheet) {
            decide(state, |reviewing| reviewing.confirm([id]))
        } else {
            state.warn(TOO_SMALL)
        };
    };
    sheet.gap();
    sheet.text(format!("Type {name} to confirm."));
    let mut form = Form::new("", "", [field("Name", "", "")], move |state, [typed]| {
        if !typed.eq_ignore_ascii_case(&text::clean(&name)) {
            return Err("That is not the name.".into());
        }
        decide(state, |reviewing| reviewing.confirm([id]));
        Ok(())
    });
    (form.sheet, form.confirms) = (
        Sheet {
            title: "Confirm".into(),
            ..sheet
        },
        true,
    );
    state.open(form);
}

pub fn skip(state: &mut State) {
    let id = selected(state);
    decide(state, |reviewing| reviewing.skip(id));
}

fn in_group(reviewing: &Reviewing) -> impl Iterator<Item = ChangeId> {
    let review = &reviewing.review;
    reviewing.with_stand(Stand::Undecided).filter(|id| {
        review
            .plan
            .item(*id)
            .is_some_and(|item| review.name_to_type(item).is_none())
    })
}

pub fn cannot_confirm_all(state: &State) -> Blocked {
    not_deciding(state).or_else(|| {
        deciding(state)
            .and_then(|reviewing| in_group(reviewing).next())
            .is_none()
            .then_some(
                "no reversible change is left to confirm as a group; move to a change and press y",
            )
    })
}

pub fn confirm_all(state: &mut State) {
    let ids = deciding(state)
        .map(|reviewing| in_group(reviewing).collect_vec())
        .unwrap_or_default();
    let said = format!(
        "Confirmed {}. Nothing is written until you press A.",
        text::count(ids.len(), "reversible change")
    );
    let mut sheet = Sheet::default();
    sheet.text(&said);
    if !draw::detail_fits(state, &sheet) {
        return state.warn(TOO_SMALL);
    }
    decide(state, |reviewing| reviewing.confirm(ids));
    state.say(said);
}

pub fn enough_admins(state: &State) -> Blocked {
    let short = deciding(state).is_some_and(|reviewing| {
        reviewing
            .rehearsal
            .holds()
            .any(|(_, hold)| matches!(hold, Hold::TooFewAdmins(_)))
    });
    (!short).then_some("enough administrators remain")
}

pub fn too_few_admins(state: &mut State) {
    let promote: fn(&mut State) = |state| {
        harden::successor(state, |state, proposal| {
            state.stage([proposal]);
            open(state);
        });
    };
    let waive: fn(&mut State) = |state| {
        let intro = "One administrator must still remain. The reason goes into the journal.";
        state.open(Form::new(
            "Go below the minimum",
            intro,
            [field("Reason", "", "")],
            |state, [reason]| {
                let reason = Some(reason.to_owned())
                    .filter(|reason| !reason.is_empty())
                    .ok_or("Give a reason.")?;
                decide(state, |reviewing| {
                    reviewing.signing.waiver = Some(reason);
                    reviewing.rehearse();
                });
                Ok(())
            },
        ));
    };
    let can_add = deciding(state).is_some_and(|reviewing| reviewing.of_draft);
    let options = can_add
        .then(|| entry("Promote a successor in this plan", promote))
        .into_iter()
        .chain([entry("Go below the minimum, with a reason", waive)]);
    state.open(Picker::one(
        "Too few administrators would remain",
        options,
        |state, action| action(state),
    ));
}

pub fn sign(state: &mut State) {
    let Some(signing) = deciding(state).map(|reviewing| reviewing.signing.clone()) else {
        return;
    };
    let fields = [
        field("Approver", signing.approver.unwrap_or_default(), ""),
        field("Ticket", signing.ticket.unwrap_or_default(), ""),
    ];
    state.open(Form::new(
        "For the journal",
        "",
        fields,
        |state, answers| {
            let [approver, ticket] =
                answers.map(|answer| (!answer.is_empty()).then(|| answer.to_owned()));
            state.reviewing.iter_mut().take(1).for_each(|reviewing| {
                (reviewing.signing.approver, reviewing.signing.ticket) =
                    (approver.clone(), ticket.clone())
            });
            state.outdate();
            Ok(())
        },
    ));
}

pub fn cannot_apply(state: &State) -> Blocked {
    let Some(reviewing) = deciding(state) else {
        return not_deciding(state);
    };
    let (review, plan) = (&reviewing.review, &reviewing.review.plan);
    let has_work = reviewing.with_stand(Stand::Confirmed).next().is_some()
        || review.resumes.is_some()
        || (plan.changes.is_empty() && (!plan.tasks.is_empty() || plan.undoes.is_some()));
    match reviewing.order() {
        _ if state.setup.read_only => Some("not with --read-only"),
        None => Some("confirm or skip every change first"),
        Some(_) => (!has_work).then_some("nothing is confirmed"),
    }
}

pub fn apply(state: &mut State) {
    let Some((reviewing, order)) =
        deciding(state).and_then(|reviewing| Some((reviewing, reviewing.order()?)))
    else {
        return;
    };
    let review = reviewing.review.clone();
    let confirmed = reviewing.with_stand(Stand::Confirmed).collect_vec();
    let irreversible = confirmed
        .iter()
        .filter_map(|id| review.plan.item(*id))
        .filter(|item| item.change.loss().is_some())
        .count();
    let count = |direction| {
        reviewing
            .rehearsal
            .diff
            .iter()
            .filter(|shift| shift.direction == direction)
            .map(|shift| &shift.who)
            .unique()
            .count()
    };
    let text = format!(
        "Write {} to {}, as {}?\nPeople and keys: {} gain access, {} lose access, {} change.",
        text::count(confirmed.len(), "change"),
        state.account().name,
        state.account().caller_name(),
        count(Direction::Gains),
        count(Direction::Loses),
        count(Direction::Changes),
    );
    let mut dialog = Dialog::new("Apply", &text).choice("y", "apply", move |state| {
        state
            .reviewing
            .iter_mut()
            .for_each(|reviewing| reviewing.phase = Phase::Applying(None));
        state.start(Job::Apply(review.clone(), order.clone()));
        state.outdate();
    });
    if irreversible > 0 {
        dialog.sheet.push(toned(
            format!("{} cannot be undone.", text::count(irreversible, "change")),
            Tone::Bad,
        ));
    }
    dialog.confirms = true;
    state.open(dialog);
}

/// Once the run has begun, the journal holds the plan, so the staging area lets go of it.
fn hand_over(state: &mut State) {
    if state
        .reviewing
        .as_mut()
        .is_some_and(|reviewing| std::mem::take(&mut reviewing.of_draft))
    {
        state.unstage(|_, _| true);
    }
}

pub fn progressed(state: &mut State, update: Update) {
    hand_over(state);
    let Some(reviewing) = &mut state.reviewing else {
        return;
    };
    match update {
        Update::Working(id) => {
            reviewing.phase = Phase::Applying(Some(id));
            state.outdate();
            state.arrive(Page::Review, Some(&Target::Change(id)), Focus::List);
        }
        Update::Finished(id, outcome) => {
            reviewing.outcomes.insert(id, outcome);
            state.outdate();
        }
        Update::Secret(secret) => show_secret(state, secret),
    }
}

fn show_secret(state: &mut State, secret: NewSecret) {
    let mut dialog = Dialog::new(format!("The new key:secret of {}", secret.key_name), "");
    secret
        .trouble
        .iter()
        .for_each(|why| dialog.sheet.push(toned(why, Tone::Bad)));
    dialog
        .sheet
        .text("Store it now. It is shown this once, and fivekeep keeps no copy.");
    dialog.sheet.gap();
    dialog.sheet.push(toned(
        secret.credentials.pair().expose_secret(),
        Tone::Strong,
    ));
    dialog.insists = true;
    let copy = move |state: &mut State| {
        state.effects.push(Effect::Copy(
            secret.credentials.pair().expose_secret().to_owned(),
        ));
        state.say("Copied, if your terminal allows it. Paste it somewhere before you close this.");
        show_secret(state, secret.clone());
    };
    state.open(
        dialog
            .choice("c", "copy", copy)
            .choice("S", "I have stored it", |_| {}),
    );
}

pub fn ended(state: &mut State, report: Report, history: History) {
    hand_over(state);
    (state.loaded, state.history) = (report.loaded.clone(), history);
    if let Some(reviewing) = &mut state.reviewing {
        state
            .effects
            .extend(reviewing.of_pass.then_some(Effect::SavePassReport));
        reviewing.phase = Phase::Done(Box::new(report));
    }
    state.recompute();
    state.arrive(Page::Review, Some(&Target::Overview), Focus::List);
}

/// The run could not start, or could not be journalled.
pub fn failed(state: &mut State, error: &Error) {
    match &mut state.reviewing {
        Some(reviewing) if matches!(reviewing.phase, Phase::Applying(None)) => {
            reviewing.phase = Phase::Deciding
        }
        _ => {
            leave(state);
            state.start(Job::Load);
        }
    }
    state.outdate();
    state.open(Dialog::error("The run could not go on", error));
}
