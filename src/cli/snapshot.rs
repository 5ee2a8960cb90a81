//! `snapshot` and `diff`.

use std::path::PathBuf;
use std::sync::Arc;

use serde_json::json;

use super::connect::Context;
use super::output::Answer;
use super::terminal;
use crate::account::{Account, differences};
use crate::app::{Loaded, Session};
use crate::error::{Error, Exit, Result};
use crate::evidence::snapshot;
use crate::facts::{Facts, Unproven};
use crate::text;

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

/// The snapshot that a command's `--baseline` names.
pub struct Baseline {
    pub folder: PathBuf,
    pub account: Arc<Account>,
}

impl Baseline {
    pub fn read_if_given(session: &mut Session, folder: Option<PathBuf>) -> Result<Option<Self>> {
        let Some(folder) = folder else {
            return Ok(None);
        };
        let account = Arc::new(snapshot::read(&folder)?);
        session.baseline_has_no_teams = account.teams_refused;
        Ok(Some(Self { folder, account }))
    }

    /// Refuses a snapshot of another account, and a reading that may hide its teams.
    pub fn ensure_of(&self, facts: Facts) -> Result<()> {
        let account = facts.account;
        if facts.needs_word_on_teams() && !self.account.teams.is_empty() {
            return Err(Unproven::TeamsRefused.refusal("the baseline has teams"));
        }
        snapshot::ensure_same(&self.folder, &self.account, account)
    }
}

pub async fn take(context: &mut Context, args: Args) -> Result<Exit> {
    let mut loaded = context.load_for_proof().await?;
    if args.schemas {
        read_every_schema(&context.session, &mut loaded).await?;
    }
    let account = &loaded.account;
    let paths = snapshot::take(&args.folder, loaded.facts())?;
    let folder = args.folder.display();
    terminal::note(format!("Saved {} in {folder}.", account.name));
    Answer::files(&paths).about(account).print(context.format)
}

pub async fn diff(context: &mut Context, args: DiffArgs) -> Result<Exit> {
    let before = snapshot::read(&args.before)?;
    context.session.baseline_has_no_teams = before.teams_refused;
    let after = read_later_side(context, &args, &before).await?;

    let differences = differences(&before, &after);
    let rows = differences.iter().map(|difference| json!(difference));
    let total = match differences.len() {
        0 => "No differences.".into(),
        n => format!("{}.", text::count(n, "difference")),
    };
    let mut answer = Answer::new(&["kind", "subject", "change"], rows).footer([total]);
    // A snapshot does not say who took it, so only a live reading can warn about its key.
    if args.after.is_none() {
        answer = answer.about(&after);
    }
    let exit = answer
        .warn(not_compared(&args, &before, &after))
        .print(context.format)?;
    if differences.is_empty() {
        return Ok(exit);
    }
    Ok(exit.max(Exit::Findings))
}

async fn read_later_side(
    context: &mut Context,
    args: &DiffArgs,
    before: &Account,
) -> Result<Arc<Account>> {
    if let Some(folder) = &args.after {
        let after = snapshot::read(folder)?;
        snapshot::ensure_same(&args.before, before, &after)?;
        if after.teams_refused && !before.teams.is_empty() {
            let folder = folder.display();
            return Err(Error::unfinished(format!(
                "{folder} was taken while Fivetran refused to list the teams"
            )));
        }
        return Ok(Arc::new(after));
    }
    let mut loaded = context.load().await?;
    snapshot::ensure_same(&args.before, before, &loaded.account)?;
    // What could not be read would look as if it had been taken away.
    if let Err(why) = loaded.facts().vet_losses_since(before) {
        return Err(Error::unfinished(format!(
            "cannot compare with half an account: {why}"
        )));
    }
    if args.schemas {
        read_every_schema(&context.session, &mut loaded).await?;
    }
    Ok(loaded.account)
}

async fn read_every_schema(session: &Session, loaded: &mut Loaded) -> Result<()> {
    let connections = loaded.account.connections.keys().cloned().collect();
    session.read_schemas(loaded, connections).await
}

/// A warning for each thing that a snapshot lacks. A live reading warns of its own gaps.
fn not_compared(args: &DiffArgs, before: &Account, after: &Account) -> Vec<String> {
    let mut warnings = Vec::new();
    if args.after.is_some() {
        for source in after.gaps.keys() {
            warnings.push(format!("{source} were not compared"));
        }
    }
    let folder = args.before.display();
    for source in before.gaps.keys() {
        if after.has(*source) {
            warnings.push(format!("{source} were not compared: {folder} lacks them"));
        }
    }
    if before.has_schemas() != after.has_schemas() {
        warnings.push("schema change policies were not compared: both sides need --schemas".into());
    }
    warnings
}
