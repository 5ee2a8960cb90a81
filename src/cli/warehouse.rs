//! `warehouse`: where a profile finds the Platform Connector's tables.

use std::path::PathBuf;

use secrecy::SecretString;

use super::{args::one_of, connect::Context, login, terminal};
use crate::{
    app::{Freshness, SECRET_VARIABLE},
    error::{Error, Exit, Result},
    store::{Dialect, Location, keyring},
};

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
    let name = context.session.name.clone();
    let said = if args.forget {
        context
            .session
            .forget_warehouse()
            .map(|()| format!("The profile {name} has no warehouse now."))?
    } else if let Some(path) = &args.exports {
        context.session.use_exports(Some(path), None);
        let found = context
            .session
            .usage(Freshness::Fresh, None)
            .await?
            .map(|usage| usage.coverage())
            .unwrap_or_default();
        context.session.forget_warehouse()?;
        context.session.keep_exports(path)?;
        format!("{found}. The profile {name} now reads these files.")
    } else {
        let (location, secret) = settings(context, args).await?;
        let described = location.describe();
        format!(
            "{described}: {}. The profile {name} now uses it.",
            context.session.keep_warehouse(location, secret).await?
        )
    };
    terminal::say(said).map(|()| Exit::Done)
}

/// Flags come first, then answers at the terminal, then what the profile or the Platform connection says.
async fn settings(context: &mut Context, args: Args) -> Result<(Location, SecretString)> {
    let (loaded, _) = context.load_if_possible().await?;
    let connector = Location::connector(&loaded.account);
    let guessed = connector
        .and_then(|(_, destination)| Dialect::of(destination))
        .map(|_| Location::guess(&loaded.account));
    let known = [context.session.profile.warehouse.clone(), guessed]
        .into_iter()
        .flatten()
        .find(|known| args.kind.is_none_or(|kind| kind == known.kind));
    let unknown = || {
        Error::input("there is no Platform Connector in a supported warehouse to go by")
            .hint("Name the kind, as in: fivekeep warehouse snowflake")
    };
    let kind = known
        .as_ref()
        .map(|known| known.kind)
        .or(args.kind)
        .ok_or_else(unknown)?;
    let mut location = known.unwrap_or(Location {
        kind,
        schema: Location::guess(&loaded.account).schema,
        ..Location::default()
    });
    let (asked, credential): (&[_], _) = match kind {
        Dialect::Snowflake => (
            &["host", "database", "compute", "role"],
            "Programmatic access token",
        ),
        Dialect::BigQuery => (&["database", "region"], "Access token"),
        Dialect::Databricks => (&["host", "database", "compute"], "Personal access token"),
        Dialect::Postgres | Dialect::Redshift => (&["host", "database", "user"], "Password"),
    };
    let mut schema = Some(location.schema.clone());
    for (name, flag, value) in [
        ("host", args.host, &mut location.host),
        ("database", args.database, &mut location.database),
        ("schema", args.schema, &mut schema),
        ("user", args.user, &mut location.user),
        ("compute", args.compute, &mut location.compute),
        ("role", args.role, &mut location.role),
        ("region", args.region, &mut location.region),
    ] {
        let ask = flag.is_none()
            && terminal::is_interactive()
            && (name == "schema" || asked.contains(&name));
        let answer = ask
            .then(|| {
                terminal::ask(&format!(
                    "{kind} {name} [{}]: ",
                    value.as_deref().unwrap_or_default()
                ))
            })
            .transpose()?;
        *value = flag
            .or(answer)
            .filter(|given| !given.is_empty())
            .or(value.take());
    }
    location.schema = schema.unwrap_or_default();
    (
        location.oauth,
        location.max_gib,
        location.command,
        location.keyring,
    ) = (
        args.oauth,
        args.max_gib.or(location.max_gib),
        args.command,
        false,
    );
    if let Some(secret) = context.session.warehouse_secret(&location).await? {
        return Ok((location, secret));
    }
    keyring::probe()
        .map_err(|error| error.hint(format!("Give --command, or set {SECRET_VARIABLE}.")))?;
    let secret = if terminal::is_interactive() {
        terminal::ask_masked(&format!("{credential}: "))?
    } else {
        login::standard_input()?
    };
    Ok((
        Location {
            keyring: true,
            ..location
        },
        secret.trim().into(),
    ))
}
