//! `doctor`.

use serde_json::json;

use super::{Context, output::Answer};
use crate::{
    app::Diagnosis,
    error::{Exit, Result},
};

#[derive(clap::Args)]
pub struct Args {
    /// Report how this account's API behaves where fivekeep only assumes. Reads only; holds no name, id or secret
    #[arg(long)]
    report: bool,
}

pub async fn run(context: &mut Context, args: Args) -> Result<Exit> {
    if args.report {
        let loaded = context.load().await?;
        let seen = crate::fivetran::survey(context.session.client()?, &loaded.account).await;
        let rows = seen
            .into_iter()
            .map(|(question, answer)| json!({"question": question, "answer": answer}));
        return Answer::new(&["question", "answer"], rows).print(context.format);
    }
    let loaded = context.load().await;
    let mut found = context.session.diagnose_setup();
    let exit = match loaded {
        Ok(loaded) => {
            found.extend(context.session.diagnose_account(&loaded));
            found.push(context.session.diagnose_data().await);
            if found.iter().any(|diagnosis| diagnosis.status == "failed") {
                Exit::Unfinished
            } else {
                Exit::Done
            }
        }
        Err(error) => {
            found.push(Diagnosis::new("account", "failed", error.full()));
            super::terminal::note(format!("error: {}", error.message));
            error.exit
        }
    };
    let mut answer = Answer::new(
        &["item", "status", "detail"],
        found.iter().map(|diagnosis| json!(diagnosis)),
    );
    answer.complete = exit == Exit::Done;
    answer.print(context.format).map(|_| exit)
}
