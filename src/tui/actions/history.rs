//! Undoing and resuming runs, and closing manual tasks.

use super::cannot_read;
use crate::{
    app::{OpenTask, open_tasks},
    plan::Proof,
    store::Run,
    tui::{
        bindings::Blocked,
        content::Target,
        overlay::{Form, field},
        state::{Job, State},
    },
};

fn run(state: &State) -> Option<&Run> {
    if let Some(Target::Run(number)) = state.pane().selected() {
        state.history.run(*number)
    } else {
        None
    }
}

fn task(state: &State) -> Option<OpenTask> {
    let Some(Target::Task(id)) = state.subject() else {
        return None;
    };
    open_tasks(&state.history.runs)
        .into_iter()
        .find(|open| open.id == *id)
}

pub fn cannot_undo(state: &State) -> Blocked {
    match run(state) {
        None => Some("select a run"),
        Some(run) if run.undone_by.is_some() => Some("it is already undone"),
        Some(run) if run.intents.is_empty() => Some("it wrote nothing"),
        Some(_) => cannot_read(state),
    }
}

pub fn undo(state: &mut State) {
    if let Some(number) = run(state).map(|run| run.number) {
        state.start(Job::Undo(number));
    }
}

pub fn cannot_resume(state: &State) -> Blocked {
    (!run(state).is_some_and(Run::is_interrupted))
        .then_some("select an unfinished run")
        .or(cannot_read(state))
}

pub fn resume(state: &mut State) {
    if let Some(plan) = run(state).map(|run| run.plan.clone()) {
        state.start(Job::Resume(Box::new(plan)));
    }
}

pub fn cannot_close(state: &State) -> Blocked {
    match task(state) {
        None => Some("select a task"),
        Some(open) if open.task.proof != Proof::Word => {
            Some("it closes by itself once Fivetran shows it done; r reads again")
        }
        Some(_) => cannot_read(state),
    }
}

pub fn close_task(state: &mut State) {
    let Some(OpenTask { id, task, .. }) = task(state) else {
        return;
    };
    let intro = format!(
        "{}.\nThe journal will keep your word for it, with the date.",
        task.what
    );
    state.open(Form::new(
        "Close the task",
        &intro,
        [field("Note", "", "optional")],
        move |state, [note]| {
            state.start(Job::CloseTask {
                id: id.clone(),
                note: note.to_owned(),
            });
            Ok(())
        },
    ));
}
