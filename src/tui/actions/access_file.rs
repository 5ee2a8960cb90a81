//! The access file: exporting it, choosing it, and settling all its differences one way or the
//! other.

use std::path::PathBuf;

use crate::access_file::Mismatch;
use crate::app::{Session, read_access_file};
use crate::checks::Check;
use crate::text;
use crate::tui::jobs::typed_path;
use crate::tui::prompt::{Choice, Field, Form, MenuItem, Picker, typed};
use crate::tui::state::State;

const WHAT_IT_IS: &str = "An access file says who should hold what. Keep it in git, and every \
     difference from it is a finding.";

pub fn menu(state: &mut State) {
    let Some(path) = state.workspace.access_path().map(PathBuf::from) else {
        return ask_for_path(state);
    };
    let left = state.workspace.analysis().outlook().left.iter();
    let differing: Vec<_> = left
        .filter(|advice| advice.finding.check == Check::AccessDiffers && advice.finding.counts())
        .collect();
    let differences = text::count(differing.len(), "difference");
    let mut entries = Vec::new();
    if !differing.is_empty() {
        let put_back = differing
            .iter()
            .filter_map(|advice| advice.proposal()?.staged().cloned());
        entries.push(
            MenuItem::new("Put the account back", Choice::stage(put_back.collect()))
                .note("staged for review"),
        );
        let mismatches = differing
            .iter()
            .filter_map(|advice| advice.finding.mismatch.as_deref().cloned());
        entries.push(MenuItem::new(
            "Accept them into the file",
            Choice::of(accept, mismatches.collect()),
        ));
    }
    entries.push(
        MenuItem::new(
            "Export the whole account to it",
            Choice::of(export, path.clone()),
        )
        .note("its comments stay"),
    );
    // The one in the account's folder is the whole team's.
    if path != state.workspace.loaded().folder.access_file() {
        entries.push(MenuItem::new("Use another file", Choice::new(ask_for_path)));
        entries.push(MenuItem::new("Stop using it", Choice::new(forget)));
    }
    let intro = format!("{}\n{differences} from the account.", path.display());
    state.open(Picker::new("The access file", entries).intro(intro));
}

pub fn ask_for_path(state: &mut State) {
    let intro = format!(
        "{WHAT_IT_IS}\nA new file is written beside the policy. One that is there is used as it is."
    );
    let mut form = Form::new("The access file", &intro);
    let path = form.add(
        Field::new("File").value(Some("access.toml")),
        typed::required("Name a file."),
    );
    state.open(form.on_submit(move |state, values| {
        adopt(state, typed_path(&path.get(values)?));
        Ok(())
    }));
}

/// Has the profile remember it, and exports it if it is not there.
fn adopt(state: &mut State, path: PathBuf) {
    let adopt = move |session: &Session, state: &State| {
        let folder = session.folder(&state.account().id)?;
        let path = folder.path().join(path);
        if path.exists() {
            read_access_file(&path)?;
        } else {
            session.export_access(state.facts(), &path)?;
        }
        if path != folder.access_file() {
            session.remember_access_file(Some(&path))?;
        }
        Ok(format!("The access file is {}", path.display()))
    };
    state.touch_files(adopt, State::say);
}

fn export(state: &mut State, path: PathBuf) {
    state.save_file(|session, state| session.export_access(state.facts(), &path).map(|()| path));
}

/// A finding may be about what is staged, so what is accepted is named as it will be then.
pub fn accept(state: &mut State, mismatches: Vec<Mismatch>) {
    state.touch_files(
        move |session, state| session.accept_into_access_file(state.projected(), &mismatches),
        |state, path| state.say(format!("Updated {}", path.display())),
    );
}

fn forget(state: &mut State) {
    state.touch_files(
        |session, _| session.remember_access_file(None),
        |state, ()| state.say("The profile has no access file now."),
    );
}
