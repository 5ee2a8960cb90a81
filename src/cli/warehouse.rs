//! `warehouse`: where a profile finds the Platform Connector's tables.

use std::path::{Path, PathBuf};

use secrecy::SecretString;

use super::args::one_of;
use super::connect::Context;
use super::terminal;
use crate::app::{SECRET_VARIABLE, Session};
use crate::error::{Error, Exit, Result};
use crate::store::keyring;
use crate::warehouse::{Dialect, Location, LocationPart};

#[derive(clap::Args)]
pub struct Args {
    /// The kind of warehouse [default: that of the Platform Connector's destination]
    #[arg(value_parser = one_of::<Dialect>())]
    kind: Option<Dialect>,
    /// The host, with a port if need be
    #[arg(long)]
    host: Option<String>,
    /// The database, BigQuery project or Databricks catalog
    #[arg(long)]
    database: Option<String>,
    /// The Platform Connector's schema or dataset
    #[arg(long)]
    schema: Option<String>,
    /// Postgres, Redshift, and Snowflake with a key pair: the user to connect as
    #[arg(long)]
    user: Option<String>,
    /// Postgres and Redshift: also trust the authorities in this PEM file, such as Amazon RDS's
    #[arg(long, value_name = "FILE")]
    ca: Option<PathBuf>,
    /// The Snowflake warehouse, or the Databricks warehouse's id or HTTP path
    #[arg(long)]
    compute: Option<String>,
    /// Snowflake: the role
    #[arg(long)]
    role: Option<String>,
    /// Snowflake: the token is OAuth's, not a programmatic access token
    #[arg(long)]
    oauth: bool,
    /// BigQuery: the dataset's location
    #[arg(long)]
    region: Option<String>,
    /// BigQuery: the most that one query may bill
    #[arg(long, value_name = "GIB")]
    max_gib: Option<u32>,
    /// Take the credential from this command at each run, and keep nothing in the keyring
    #[arg(long, value_name = "COMMAND")]
    command: Option<String>,
    /// Use exported files in this folder, and no warehouse
    #[arg(long, value_name = "PATH", conflicts_with_all = ["kind", "host", "command"])]
    exports: Option<PathBuf>,
    /// Forget the warehouse, its credential and its cached results
    #[arg(long, conflicts_with_all = ["kind", "host", "command", "exports"])]
    forget: bool,
}

pub async fn run(context: &mut Context, args: Args) -> Result<Exit> {
    let outcome = if args.forget {
        context.session.forget_warehouse()?;
        format!("The profile {} has no warehouse now.", context.session.name)
    } else if let Some(path) = &args.exports {
        set_up_exports(&context.session, path).await?
    } else {
        set_up_warehouse(context, args).await?
    };
    terminal::say(outcome)?;
    Ok(Exit::Done)
}

/// Stores nothing until the files have been read.
async fn set_up_exports(session: &Session, path: &Path) -> Result<String> {
    // On a copy, since `forget_warehouse` has to see the warehouse that the files replace.
    let mut trial = session.clone();
    trial.use_exports(Some(path), None);
    let coverage = trial.usage_coverage().await?;
    session.forget_warehouse()?;
    session.keep_exports(path)?;
    let profile = &session.name;
    Ok(format!(
        "{coverage}. The profile {profile} now reads these files."
    ))
}

async fn set_up_warehouse(context: &mut Context, args: Args) -> Result<String> {
    let (loaded, _) = context.load_if_possible().await?;
    let session = &context.session;
    let known = session.known_location(&loaded.account, args.kind)?;
    let mut location = complete_location(known, args)?;
    let secret = match session.warehouse_secret(&location).await? {
        Some(secret) => secret,
        None => {
            location.keyring = true;
            secret_for_keyring(location.kind)?
        }
    };
    let place = location.describe();
    let readable = session.keep_warehouse(location, secret).await?;
    let profile = &session.name;
    Ok(format!(
        "{place}: {readable}. The profile {profile} now uses it."
    ))
}

/// Flags come first, then answers at the terminal, then what was known.
fn complete_location(known: Location, args: Args) -> Result<Location> {
    let kind = known.kind;
    let ca = args
        .ca
        .map(std::path::absolute)
        .transpose()
        .map_err(Error::input)?;
    let mut location = Location {
        ca: ca.or(known.ca),
        oauth: args.oauth,
        max_gib: args.max_gib.or(known.max_gib),
        command: args.command,
        keyring: false,
        ..known
    };
    for (part, mut given) in [
        (LocationPart::Host, args.host),
        (LocationPart::Database, args.database),
        (LocationPart::Schema, args.schema),
        (LocationPart::User, args.user),
        (LocationPart::Compute, args.compute),
        (LocationPart::Role, args.role),
        (LocationPart::Region, args.region),
    ] {
        if given.is_none() && terminal::is_interactive() && part.applies_to(kind) {
            let default = location.part(part).map_or("", String::as_str);
            given = Some(terminal::ask(&format!("{kind} {part} [{default}]: "))?);
        }
        if let Some(given) = given.filter(|given| !given.is_empty()) {
            location.set_part(part, Some(given));
        }
    }
    Ok(location)
}

/// Nobody is asked for a credential until it is known that there is somewhere to keep it.
fn secret_for_keyring(kind: Dialect) -> Result<SecretString> {
    keyring::probe()
        .map_err(|error| error.hint(format!("Give --command, or set {SECRET_VARIABLE}.")))?;
    let secret = if terminal::is_interactive() {
        terminal::ask_masked(&format!("{}: ", kind.credential_name()))?
    } else {
        terminal::read_piped()?
    };
    Ok(secret.trim().into())
}
