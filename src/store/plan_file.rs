//! Plans as files.

use std::path::Path;

use itertools::Itertools;

use super::version1;
use crate::error::{Error, Result};
use crate::files;
use crate::plan::Plan;

const VERSION: u32 = 3;

pub fn write(path: &Path, plan: &Plan) -> Result<()> {
    // `plan -o fivekeep.toml` is an easy slip, and the file would be gone.
    if path.is_file() && files::read(path)?.is_some_and(|text| !text.trim().is_empty()) {
        let hint = "Only a plan is ever overwritten with a plan. Choose another name.";
        read(path).map_err(|error| error.hint(hint))?;
    }
    files::write_json(path, VERSION, plan)
}

pub fn read(path: &Path) -> Result<Plan> {
    let Some(text) = files::read(path)? else {
        return Err(files::cannot_read(path, "there is no such file"));
    };
    let plan = parse(&text).map_err(|error| {
        error.about(format!(
            "{} is not a plan that can be applied",
            path.display()
        ))
    })?;
    if let Some(id) = plan
        .changes
        .iter()
        .map(|planned| planned.id)
        .duplicates()
        .next()
    {
        return Err(Error::input(format!("two changes have the id {id}")).about(path.display()));
    }
    if let Some(id) = plan
        .operations
        .iter()
        .map(|planned| planned.id)
        .duplicates()
        .next()
    {
        return Err(Error::input(format!("two operations have the id {id}")).about(path.display()));
    }
    Ok(plan)
}

fn parse(text: &str) -> Result<Plan> {
    let mut plan: Plan = files::parse_json(text, VERSION)?;
    if files::version_of(text)? == 1 {
        version1::upgrade_plan(&mut plan);
    } else {
        plan.adopt_strays();
    }
    Ok(plan)
}
