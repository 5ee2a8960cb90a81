//! Undoing and resuming runs, and closing manual tasks.

use crate::app::{OpenTask, open_tasks};
use crate::plan::Proof;
use crate::store::Run;
use crate::text;
use crate::tui::actions::blocked::cannot_read;
use crate::tui::binding::Blocked;
use crate::tui::content::Target;
use crate::tui::prompt::{Choice, Dialog, Field, Form, FormKind, Values};
use crate::tui::state::State;
use crate::tui::work::Job;

fn selected_run(state: &State) -> Option<&Run> {
    let Target::Run(number) = state.screen.selected()? else {
        return None;
    };
    state.workspace.history().run(*number)
}

fn selected_task(state: &State) -> Option<OpenTask> {
    let Target::Task(id) = state.screen.subject()? else {
        return None;
    };
    open_tasks(&state.workspace.history().runs)
        .into_iter()
        .find(|open| open.id == *id)
}

pub fn cannot_undo(state: &State) -> Blocked {
    match selected_run(state) {
        None => Some("select a run"),
        Some(run) if run.undone_by.is_some() => Some("it is already undone"),
        Some(run) if run.intents.is_empty() && run.progress.policy_edited.is_empty() => {
            Some("it wrote nothing")
        }
        Some(_) => cannot_read(state),
    }
}

pub fn undo(state: &mut State) {
    if let Some(run) = selected_run(state) {
        state.start(Job::Undo(run.number));
    }
}

pub fn cannot_resume(state: &State) -> Blocked {
    if !selected_run(state).is_some_and(Run::can_be_resumed) {
        return Some("select an unfinished run that this machine began");
    }
    cannot_read(state)
}

pub fn resume(state: &mut State) {
    if let Some(run) = selected_run(state) {
        state.start(Job::Resume(Box::new(run.plan.clone())));
    }
}

pub fn offer_to_resume(state: &mut State) {
    if state.setup.read_only {
        return;
    }
    let Some(run) = state
        .workspace
        .history()
        .runs
        .iter()
        .rfind(|run| run.can_be_resumed())
    else {
        return;
    };
    let text = format!(
        "Run {} ({}) stopped with {} made and {} left.\nYou will see what is left before anything \
         is written, and can skip it to close the run.",
        run.number,
        run.plan.title,
        text::count(run.progress.settled.len(), "change"),
        run.left().len(),
    );
    let resume = Choice::Start(Job::Resume(Box::new(run.plan.clone())));
    state.open(Dialog::new("An unfinished run", &text).button("r", "resume it", resume));
}

pub fn cannot_close(state: &State) -> Blocked {
    match selected_task(state) {
        None => Some("select a task"),
        Some(open) if open.task.proof != Proof::Word => {
            Some("it closes by itself once Fivetran shows it done; r reads again")
        }
        Some(_) => cannot_read(state),
    }
}

pub fn ask_to_close_task(state: &mut State) {
    let Some(OpenTask { id, task, .. }) = selected_task(state) else {
        return;
    };
    let intro = format!(
        "{}.\nThe journal will keep your word for it, with the date.",
        task.what
    );
    let fields = [Field::new("Note").hint("optional")];
    state.open(Form::new(FormKind::CloseTask(id), "Close the task", fields).intro(&intro));
}

pub fn submit_closing(state: &mut State, id: String, values: &Values) -> Result<(), String> {
    if let Some(why) = cannot_read(state) {
        return Err(why.into());
    }
    let [note] = values.get();
    state.start(Job::CloseTask {
        id,
        note: note.to_owned(),
    });
    Ok(())
}
