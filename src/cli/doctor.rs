//! `doctor`.

use serde_json::json;

use super::{Context, output::Answer};
use crate::{
    app::Diagnosis,
    error::{Exit, Result},
};

pub async fn run(context: &mut Context) -> Result<Exit> {
    let loaded = context.load().await;
    let mut found = context.session.diagnose_setup();
    let exit = match loaded {
        Ok(loaded) => {
            found.extend(context.session.diagnose_account(&loaded));
            if found.iter().any(|diagnosis| diagnosis.status == "failed") { Exit::Unfinished } else { Exit::Done }
        }
        Err(error) => {
            found.push(Diagnosis::new("account", "failed", error.full()));
            super::terminal::note(format!("error: {}", error.message));
            error.exit
        }
    };
    let mut answer = Answer::new(&["item", "status", "detail"], found.iter().map(|diagnosis| json!(diagnosis)));
    answer.complete = exit == Exit::Done;
    answer.print(context.format).map(|_| exit)
}
