//! The access file: exporting it, choosing it, and settling all its differences one way or the
//! other.

use std::path::PathBuf;

use crate::checks::Check;
use crate::text;
use crate::tui::effect::{AccessFileEffect, FileEffect};
use crate::tui::prompt::{Choice, Entry, Field, Form, FormKind, Picker, Values};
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
            Entry::new("Put the account back", Choice::Stage(put_back.collect()))
                .note("staged for review"),
        );
        let mismatches = differing
            .iter()
            .filter_map(|advice| advice.finding.mismatch.as_deref().cloned());
        entries.push(Entry::new(
            "Accept them into the file",
            Choice::AccessFile(AccessFileEffect::Accept(mismatches.collect())),
        ));
    }
    entries.push(
        Entry::new(
            "Export the whole account to it",
            Choice::AccessFile(AccessFileEffect::Export(path.clone())),
        )
        .note("its comments stay"),
    );
    // The one in the account's folder is the whole team's.
    if path != state.workspace.loaded().folder.access_file() {
        entries.push(Entry::new("Use another file", Choice::AskForAccessFile));
        entries.push(Entry::new(
            "Stop using it",
            Choice::AccessFile(AccessFileEffect::Forget),
        ));
    }
    let intro = format!("{}\n{differences} from the account.", path.display());
    state.open(Picker::new("The access file", entries).intro(intro));
}

pub fn ask_for_path(state: &mut State) {
    let fields = [Field::new("File").value(Some("access.toml"))];
    let intro = format!(
        "{WHAT_IT_IS}\nA new file is written beside the policy. One that is there is used as it is."
    );
    state.open(Form::new(FormKind::AccessFile, "The access file", fields).intro(&intro));
}

pub fn submit_path(state: &mut State, values: &Values) -> Result<(), String> {
    let [path] = values.get();
    if path.is_empty() {
        return Err("Name a file.".into());
    }
    state.ask_for(FileEffect::AccessFile(AccessFileEffect::Adopt(path.into())));
    Ok(())
}
