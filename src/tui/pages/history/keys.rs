//! Undoing and resuming runs, and closing manual tasks.

use crate::app::{OpenTask, open_tasks};
use crate::plan::Proof;
use crate::store::Run;
use crate::text;
use crate::tui::actions::blocked::cannot_read;
use crate::tui::binding::{Binding, Blocked};
use crate::tui::content::Target;
use crate::tui::jobs::{Job, JobContext, JobKind, Reading};
use crate::tui::page::Page;
use crate::tui::pages::review::opening;
use crate::tui::prompt::{Choice, Dialog, Field, Form, typed};
use crate::tui::state::State;

const HERE: &[Page] = &[Page::History];

pub static KEYS: &[Binding] = &[
    Binding::at_once(&["u"], "Plan the undo of this run", undo)
        .in_footer("undo")
        .on(HERE)
        .unless(cannot_undo),
    Binding::at_once(&["R"], "Resume this unfinished run", resume)
        .in_footer("resume")
        .on(HERE)
        .unless(cannot_resume),
    Binding::at_once(&["d"], "Close this task on your word", ask_to_close_task)
        .in_footer("done")
        .on(HERE)
        .unless(cannot_close),
];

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
        opening::undo(state, run.number);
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
        opening::resume(state, run.plan.clone());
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
    let resume = Choice::of(opening::resume, run.plan.clone());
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
    let mut form = Form::new("Close the task", &intro);
    let note = form.add(Field::new("Note").hint("optional"), typed::text);
    state.open(form.on_submit(move |state, values| {
        if let Some(why) = cannot_read(state) {
            return Err(why.into());
        }
        close_task(state, id.clone(), note.get(values)?);
        Ok(())
    }));
}

fn close_task(state: &mut State, id: String, note: String) {
    let done = format!("Task {id} is closed.");
    let work = |JobContext { session, .. }| async move {
        let mut loaded = session.load().await?;
        session.close_task(&mut loaded, &id, &note).await?;
        Reading::of(&session, loaded)
    };
    let since = state.workspace.revision();
    state.start(Job::new(JobKind::Read, work, move |state, reading| {
        state.take_reading(reading, since);
        state.say(done);
    }));
}
