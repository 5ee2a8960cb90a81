//! Plans as files.

use std::path::Path;

use itertools::Itertools;

use super::files;
use crate::{
    error::{Error, Result},
    plan::Plan,
};

pub fn write(path: &Path, plan: &Plan) -> Result<()> {
    // `plan -o fivekeep.toml` is an easy slip, and the file would be gone.
    if path.is_file() && files::read(path)?.is_some_and(|text| !text.trim().is_empty()) {
        read(path).map_err(|error| {
            error.hint("Only a plan is ever overwritten with a plan. Choose another name.")
        })?;
    }
    files::write_json(path, Plan::VERSION, plan)
}

pub fn read(path: &Path) -> Result<Plan> {
    let text =
        files::read(path)?.ok_or_else(|| files::cannot_read(path, "there is no such file"))?;
    let plan: Plan = files::parse_json(&text, Plan::VERSION).map_err(|error| {
        error.about(format!(
            "{} is not a plan that can be applied",
            path.display()
        ))
    })?;
    match plan.changes.iter().map(|item| item.id).duplicates().next() {
        Some(id) => Err(Error::input(format!(
            "{}: two changes have the id {id}",
            path.display()
        ))),
        None => Ok(plan),
    }
}
