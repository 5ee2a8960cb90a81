//! `warehouse`: where a profile finds the Platform Connector's tables.

use std::path::{Path, PathBuf};

use secrecy::SecretString;

use super::args::one_of;
use super::connect::Context;
use super::terminal;
use crate::account::Account;
use crate::app::{SECRET_VARIABLE, Session};
use crate::error::{Error, Exit, Result};
use crate::store::keyring;
use crate::warehouse::{Dialect, Location};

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
    /// Postgres and Redshift: the user to connect as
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

/// A part of a warehouse's location that may be asked for at the terminal.
#[derive(Clone, Copy, PartialEq, strum::Display)]
#[strum(serialize_all = "lowercase")]
enum Field {
    Host,
    Database,
    Schema,
    User,
    Compute,
    Role,
    Region,
}

impl Field {
    fn applies_to(self, kind: Dialect) -> bool {
        match self {
            Self::Database | Self::Schema => true,
            Self::Host => kind != Dialect::BigQuery,
            Self::User => matches!(kind, Dialect::Postgres | Dialect::Redshift),
            Self::Compute => matches!(kind, Dialect::Snowflake | Dialect::Databricks),
            Self::Role => kind == Dialect::Snowflake,
            Self::Region => kind == Dialect::BigQuery,
        }
    }

    /// The flag, else the answer at the terminal. If that is missing or empty, what was known.
    fn choose(
        self,
        kind: Dialect,
        flag: Option<String>,
        known: Option<String>,
    ) -> Result<Option<String>> {
        let given = match flag {
            Some(flag) => flag,
            None if terminal::is_interactive() && self.applies_to(kind) => {
                let default = known.as_deref().unwrap_or_default();
                terminal::ask(&format!("{kind} {self} [{default}]: "))?
            }
            None => return Ok(known),
        };
        Ok(if given.is_empty() { known } else { Some(given) })
    }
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
    let known = known_location(session, &loaded.account, args.kind)?;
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

/// What the profile says, or else the Platform connection, if that is of the kind asked for.
fn known_location(session: &Session, account: &Account, kind: Option<Dialect>) -> Result<Location> {
    let is_wanted = |location: &Location| kind.is_none_or(|kind| kind == location.kind);
    if let Some(location) = &session.profile.warehouse
        && is_wanted(location)
    {
        return Ok(location.clone());
    }
    let guess = Location::guess(account);
    if let Some((_, destination)) = Location::connector(account)
        && Dialect::of(destination).is_some()
        && is_wanted(&guess)
    {
        return Ok(guess);
    }
    let Some(kind) = kind else {
        let message = "there is no Platform Connector in a supported warehouse to go by";
        let hint = "Name the kind, as in: fivekeep warehouse snowflake";
        return Err(Error::input(message).hint(hint));
    };
    Ok(Location {
        kind,
        schema: guess.schema,
        ..Location::default()
    })
}

/// Flags come first, then answers at the terminal, then what was known.
fn complete_location(known: Location, args: Args) -> Result<Location> {
    let kind = known.kind;
    // The questions are asked in the order of these fields.
    Ok(Location {
        kind,
        host: Field::Host.choose(kind, args.host, known.host)?,
        database: Field::Database.choose(kind, args.database, known.database)?,
        schema: Field::Schema
            .choose(kind, args.schema, Some(known.schema))?
            .unwrap_or_default(),
        user: Field::User.choose(kind, args.user, known.user)?,
        compute: Field::Compute.choose(kind, args.compute, known.compute)?,
        role: Field::Role.choose(kind, args.role, known.role)?,
        region: Field::Region.choose(kind, args.region, known.region)?,
        ca: args
            .ca
            .map(std::path::absolute)
            .transpose()
            .map_err(Error::input)?
            .or(known.ca),
        oauth: args.oauth,
        max_gib: args.max_gib.or(known.max_gib),
        command: args.command,
        keyring: false,
    })
}

/// Nobody is asked for a credential until it is known that there is somewhere to keep it.
fn secret_for_keyring(kind: Dialect) -> Result<SecretString> {
    keyring::probe()
        .map_err(|error| error.hint(format!("Give --command, or set {SECRET_VARIABLE}.")))?;
    let prompt = match kind {
        Dialect::Snowflake => "Programmatic access token: ",
        Dialect::BigQuery => "Access token: ",
        Dialect::Databricks => "Personal access token: ",
        Dialect::Postgres | Dialect::Redshift => "Password: ",
    };
    let secret = if terminal::is_interactive() {
        terminal::ask_masked(prompt)?
    } else {
        terminal::read_piped()?
    };
    Ok(secret.trim().into())
}
