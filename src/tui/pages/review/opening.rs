//! Opening a review of what is staged, of an unfinished run or of an undo, and leaving it.

use super::reviewing::{Phase, Reviewing};
use crate::app::{Decisions, Unfinished};
use crate::error::Result;
use crate::facts::TEAMS_QUESTION;
use crate::plan::undo::DeletedUsers;
use crate::plan::{Draft, Plan, Staged};
use crate::policy::Edit;
use crate::text;
use crate::tui::actions::blocked::{cannot_read, cannot_stage, in_review, nothing_staged};
use crate::tui::binding::Blocked;
use crate::tui::content::Target;
use crate::tui::effect::Effect;
use crate::tui::jobs::{Job, JobContext, JobKind, Refreshed};
use crate::tui::page::{Focus, Page};
use crate::tui::prompt::{Choice, Dialog};
use crate::tui::state::State;
use crate::tui::workspace::Revision;

pub fn cannot_open(state: &State) -> Blocked {
    in_review(state)
        .or(nothing_staged(state))
        .or(cannot_read(state))
        .or(cannot_stage(state))
}

pub fn stage_and_open(state: &mut State, operations: Vec<Staged>) {
    state.stage(operations);
    open(state);
}

/// What a job that opens a review comes back with.
pub struct Reviewed {
    pub decisions: Decisions,
    pub refreshed: Refreshed,
}

impl Reviewed {
    async fn of(context: &JobContext, decisions: Decisions) -> Result<Self> {
        let refreshed = context.refreshed(&decisions.review().loaded).await?;
        Ok(Self {
            decisions,
            refreshed,
        })
    }

    /// Gives the workspace what was read. `None` if the policy has changed since the job began, so
    /// that the review must be asked for again.
    fn take(self, state: &mut State, since: Revision) -> Option<Decisions> {
        let is_policy_newer = state.workspace.has_policy_changed(since);
        if let Some(account) = self.refreshed.account {
            state.workspace.set_fresh_account(account);
        }
        state.merge(self.refreshed.files, since);
        (!is_policy_newer).then_some(self.decisions)
    }
}

/// A review of something that has been changed or unstaged since is dropped, and asked for again.
/// What was staged besides stays staged.
pub fn open(state: &mut State) {
    if let Some(why) = nothing_staged(state)
        .or(cannot_read(state))
        .or(cannot_stage(state))
    {
        return state.warn(why);
    }
    let draft = state.workspace.staged().clone();
    let to_review = draft.clone();
    let work = |context: JobContext| async move {
        let review = context
            .session
            .review_draft(&to_review, &context.loaded)
            .await?;
        Reviewed::of(&context, Decisions::new(review)).await
    };
    let since = state.workspace.revision();
    state.start(Job::new(JobKind::Load, work, move |state, reviewed| {
        let is_still_staged = state
            .workspace
            .staged()
            .operations
            .starts_with(&draft.operations);
        let Some(decisions) = reviewed.take(state, since).filter(|_| is_still_staged) else {
            return open(state);
        };
        let draft = without_dead_ends(state, draft, &decisions);
        show(state, decisions, Some(draft));
    }));
}

pub fn resume(state: &mut State, plan: Plan) {
    let to_review = plan.clone();
    let work = |context: JobContext| async move {
        let review = context.session.review(to_review).await?;
        Reviewed::of(&context, Decisions::resumed(review)).await
    };
    let since = state.workspace.revision();
    state.start(Job::new(
        JobKind::Load,
        work,
        move |state, reviewed| match reviewed.take(state, since) {
            Some(decisions) => show(state, decisions, None),
            None => resume(state, plan),
        },
    ));
}

pub fn undo(state: &mut State, run: u32) {
    let work = move |context: JobContext| async move {
        let number = run.to_string();
        let review =
            context
                .session
                .review_undo(Some(&number), DeletedUsers::Reinvite, Unfinished::Resume);
        Reviewed::of(&context, Decisions::resumed(review.await?)).await
    };
    let since = state.workspace.revision();
    state.start(Job::new(
        JobKind::Load,
        work,
        move |state, reviewed| match reviewed.take(state, since) {
            Some(decisions) => show(state, decisions, None),
            None => undo(state, run),
        },
    ));
}

fn show(state: &mut State, decisions: Decisions, draft: Option<Draft>) {
    let review = decisions.review();
    if !review.plan.leavers.is_empty() && review.loaded.facts().needs_word_on_teams() {
        let dialog = Dialog::new("Does your plan have teams?", TEAMS_QUESTION);
        state.open(dialog.button("n", "it has none", Choice::decide(vec![Edit::no_teams()])));
    }
    state.views.review = Some(Reviewing::new(decisions, draft));
    // They were typed at another page.
    state.typeahead.0.clear();
    state
        .views
        .unfolded
        .retain(|target| !matches!(target, Target::Operations(_)));
    state.screen.reset(Page::Review);
    if state.screen.page() == Page::Review {
        state.arrive(Page::Review, None, Focus::List);
    } else {
        state.visit(Page::Review, None, Focus::List);
    }
}

/// Unstages what can no longer be done, or all of it if it comes to nothing. Gives the rest.
fn without_dead_ends(state: &mut State, mut draft: Draft, decisions: &Decisions) -> Draft {
    let review = decisions.review();
    let staged_since = state.workspace.staged().operations.len() - draft.operations.len();
    if staged_since > 0 {
        let count = text::count(staged_since, "operation");
        state.warn(format!("Not in this review, and still staged: {count}."));
    }
    let mut dead_ends = Vec::new();
    for position in review
        .left_out
        .iter()
        .rev()
        .filter_map(|left_out| left_out.position)
    {
        dead_ends.push(draft.operations.remove(position));
    }
    if review.has_nothing_to_do() {
        dead_ends.append(&mut draft.operations);
    }
    state.workspace.unstage_each(&dead_ends);
    draft
}

pub fn leave(state: &mut State) {
    // A new review that is still being read must not open after this one has been left.
    if state.work.abandon() {
        state.ask_for(Effect::Stop);
    }
    state.views.review = None;
    if !state.back() {
        state.show(Page::Home);
    }
}

/// What is decided in a review would be lost. Once its run has ended, nothing is.
pub fn is_unfinished(state: &State) -> Blocked {
    let has_ended = state
        .views
        .review
        .as_ref()
        .is_some_and(|reviewing| matches!(reviewing.phase, Phase::Done(_)));
    in_review(state).filter(|_| !has_ended)
}
