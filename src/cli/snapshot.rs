//! `snapshot` and `diff`.

use std::{path::PathBuf, sync::Arc};

use serde_json::json;

use super::{connect::Context, output::Answer, terminal};
use crate::{
    account::{Account, differences},
    error::{Error, Exit, Result},
    export::snapshot,
    text,
};

#[derive(clap::Args)]
pub struct Args {
    /// The folder to write, or to bring up to date
    #[arg(value_name = "DIR")]
    folder: PathBuf,
    /// Also record each connection's schema change policy, at one request per connection
    #[arg(long)]
    schemas: bool,
}

#[derive(clap::Args)]
pub struct DiffArgs {
    /// The earlier snapshot
    #[arg(value_name = "DIR")]
    before: PathBuf,
    /// The later snapshot [default: the account as it is now]
    #[arg(value_name = "DIR")]
    after: Option<PathBuf>,
    /// Also compare schema change policies with the live account's, at one request per connection
    #[arg(long, conflicts_with = "after")]
    schemas: bool,
}

async fn live(context: &mut Context, schemas: bool) -> Result<Arc<Account>> {
    let mut loaded = context.load().await?;
    if schemas {
        let all = loaded.account.connections.keys().cloned().collect();
        context.session.read_schemas(&mut loaded, all).await?;
    }
    Ok(loaded.account)
}

pub async fn take(context: &mut Context, args: Args) -> Result<Exit> {
    let account = live(context, args.schemas).await?;
    let paths = snapshot::write(&args.folder, &account)?;
    terminal::note(format!(
        "Saved {} in {}.",
        account.name,
        args.folder.display()
    ));
    Answer::files(&paths).about(&account).print(context.format)
}

pub async fn diff(context: &mut Context, args: DiffArgs) -> Result<Exit> {
    let before = snapshot::read(&args.before)?;
    let after = match &args.after {
        Some(folder) => snapshot::read(folder)?.into(),
        None => live(context, args.schemas).await?,
    };
    snapshot::ensure_same(&args.before, &before, &after)?;
    // What could not be read would look as if it had been taken away.
    if let Some(why) = after.why_partial() {
        return Err(Error::unfinished(format!(
            "cannot compare with half an account: {why}"
        )));
    }
    let found = differences(&before, &after);
    let rows = found.iter().map(|difference| json!(difference));
    let total = match found.len() {
        0 => "No differences.".into(),
        n => format!("{}.", text::count(n, "difference")),
    };
    let unread = before
        .gaps
        .keys()
        .filter(|source| after.has(**source))
        .map(|source| {
            format!(
                "{source} were not compared: {} lacks them",
                args.before.display()
            )
        });
    let mut answer = Answer::new(&["kind", "subject", "change"], rows);
    // A snapshot does not say who took it, so only a live reading can warn about its key.
    answer = if args.after.is_some() {
        answer.warn(
            after
                .gaps
                .keys()
                .map(|source| format!("{source} were not compared")),
        )
    } else {
        answer.about(&after)
    };
    let schemas = (before.has_schemas() != after.has_schemas())
        .then(|| "schema change policies were not compared: both sides need --schemas".into());
    let exit = answer
        .warn(unread)
        .warn(schemas)
        .footer([total])
        .print(context.format)?;
    Ok(exit.max(if found.is_empty() {
        Exit::Done
    } else {
        Exit::Findings
    }))
}
