//! `doctor`: whether the setup works, and how this account's API behaves.

use serde_json::json;

use super::connect::Context;
use super::output::Answer;
use super::terminal;
use crate::app::Diagnosis;
use crate::error::{Exit, Result};
use crate::fivetran;

#[derive(clap::Args)]
pub struct Args {
    /// Report how this account's API behaves where fivekeep only assumes. Reads only; holds no
    /// name, id or secret
    #[arg(long)]
    report: bool,
}

pub async fn run(context: &mut Context, args: Args) -> Result<Exit> {
    if args.report {
        report_on_api(context).await
    } else {
        diagnose(context).await
    }
}

async fn diagnose(context: &mut Context) -> Result<Exit> {
    // Loading comes first, since it finds the credentials that the setup then names.
    let loaded = context.load().await;
    let session = &context.session;
    let mut diagnoses = session.diagnose_setup();
    let exit = match loaded {
        Ok(loaded) => {
            diagnoses.extend(session.diagnose_account(&loaded));
            diagnoses.push(session.diagnose_data().await);
            diagnoses.extend(session.diagnose_directory(&loaded.account).await);
            if diagnoses.iter().any(Diagnosis::has_failed) {
                Exit::Unfinished
            } else {
                Exit::Done
            }
        }
        Err(error) => {
            diagnoses.push(Diagnosis::failed("account", error.full()));
            terminal::note(format!("error: {}", error.message));
            error.exit
        }
    };

    let rows = diagnoses.iter().map(|diagnosis| json!(diagnosis));
    let mut answer = Answer::new(&["item", "status", "detail"], rows);
    answer.complete = exit == Exit::Done;
    answer.print(context.format)?;
    Ok(exit)
}

async fn report_on_api(context: &mut Context) -> Result<Exit> {
    let loaded = context.load().await?;
    let survey = fivetran::survey(context.session.client()?, &loaded.account).await;
    let rows = survey
        .into_iter()
        .map(|(question, answer)| json!({"question": question, "answer": answer}));
    Answer::new(&["question", "answer"], rows).print(context.format)
}
