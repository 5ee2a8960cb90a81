//! `lake check`: finds the catalog and the pair to try, and prints what came of it.

use itertools::Itertools;
use jiff::Timestamp;
use secrecy::ExposeSecret;
use serde_json::json;

use crate::account::{Account, Destination, DestinationId};
use crate::app::Loaded;
use crate::cli::connect::Context;
use crate::cli::output::Answer;
use crate::cli::terminal;
use crate::error::{Error, Exit, Result};
use crate::lakes::catalog::{Catalog, Vending};
use crate::lakes::{DEMO_PAIR, LakeVerdict, catalog_of};
use crate::plan::LakeSecret;
use crate::secret::Credentials;
use crate::store::credentials;
use crate::{lakes, text};

const ID_VARIABLE: &str = "FIVEKEEP_LAKE_CLIENT_ID";
const SECRET_VARIABLE: &str = "FIVEKEEP_LAKE_CLIENT_SECRET";

#[derive(clap::Args)]
pub struct Args {
    /// The lake [default: the only one]
    lake: Option<String>,
    /// The client id [default: FIVEKEEP_LAKE_CLIENT_ID, else what comes before a colon in the
    /// input]
    #[arg(long, value_name = "ID")]
    client_id: Option<String>,
    /// The catalog's address [default: the lake's]
    #[arg(long, value_name = "URL", requires = "catalog")]
    endpoint: Option<String>,
    /// The catalog's name
    #[arg(long, value_name = "NAME", requires = "endpoint")]
    catalog: Option<String>,
    /// Send the secret to this host, though it is not Fivetran's
    #[arg(long, value_name = "HOST")]
    trust_host: Option<String>,
    /// Which of the lake's pairs it is, where Fivetran does not say
    #[arg(long, value_enum)]
    pair: Option<Pair>,
    /// Also ask for storage credentials, and show their prefix and time left
    #[arg(long)]
    vend: bool,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Pair {
    Write,
    Read,
}

impl From<Pair> for LakeSecret {
    fn from(pair: Pair) -> Self {
        match pair {
            Pair::Write => Self::WritePair,
            Pair::Read => Self::ReadPair,
        }
    }
}

impl Args {
    /// The catalog that `--endpoint` and `--catalog` name.
    fn given_catalog(&self) -> Result<Option<Catalog>> {
        match (&self.endpoint, &self.catalog) {
            (Some(endpoint), Some(name)) => Catalog::new(endpoint, name).map(Some),
            _ => Ok(None),
        }
    }

    fn vending(&self) -> Vending {
        if self.vend {
            Vending::Ask
        } else {
            Vending::Skip
        }
    }
}

pub async fn run(context: &mut Context, args: Args) -> Result<Exit> {
    if context.session.options.offline {
        return Err(Error::input(
            "`lake check` asks the catalog, which --offline rules out",
        ));
    }
    let verdict = match args.given_catalog()? {
        // A catalog alone needs no account, and so no API key.
        Some(catalog) if args.lake.is_none() => try_pair(context, &args, None, catalog).await?,
        given_catalog => {
            let loaded = context.load().await?;
            let lake = choose_lake(&loaded.account, args.lake.as_deref())?;
            let catalog = match given_catalog {
                Some(catalog) => catalog,
                None => catalog_of(&loaded.account, lake)?,
            };
            try_pair(context, &args, Some((&loaded, &lake.id)), catalog).await?
        }
    };
    answer(&verdict).print(context.format)?;
    Ok(verdict.exit())
}

/// The lake of this name or, without a name, the only managed one.
fn choose_lake<'a>(account: &'a Account, name: Option<&str>) -> Result<&'a Destination> {
    if let Some(name) = name {
        return account.find_destination(name);
    }
    match account.managed_lakes().collect_vec().as_slice() {
        [] => Err(Error::input("the account has no managed lake")),
        [only] => Ok(only),
        several => {
            let names = text::list(several.iter().map(|lake| &lake.name));
            Err(Error::input(format!("name the lake: {names}")))
        }
    }
}

async fn try_pair(
    context: &Context,
    args: &Args,
    lake: Option<(&Loaded, &DestinationId)>,
    catalog: Catalog,
) -> Result<LakeVerdict> {
    let session = &context.session;
    if !lakes::trusts(session, &catalog) {
        confirm_host(catalog.host(), args.trust_host.as_deref())?;
    }
    if session.options.demo {
        terminal::note(DEMO_PAIR);
    }
    let pair = read_pair(args.client_id.clone())?;
    let stated = args.pair.map(LakeSecret::from);
    lakes::check(session, lake, catalog, &pair, stated, args.vending()).await
}

/// A secret goes to a host that is not Fivetran's only by `--trust-host`, or after a yes.
fn confirm_host(host: &str, trusted_host: Option<&str>) -> Result<()> {
    if trusted_host.is_some_and(|trusted| trusted.eq_ignore_ascii_case(host)) {
        return Ok(());
    }
    let question = format!("{host} is not Fivetran's. Send the secret there? [y/N]: ");
    if terminal::is_interactive() && terminal::ask(&question)?.eq_ignore_ascii_case("y") {
        return Ok(());
    }
    let message = format!("{host} is not Fivetran's, so the secret was not sent");
    Err(Error::input(message).hint(format!("To send it there, add --trust-host {host}")))
}

/// The secret is from the environment, else a prompt, else standard input.
fn read_pair(client_id: Option<String>) -> Result<Credentials> {
    let mut id = client_id.or_else(|| variable(ID_VARIABLE));
    let secret = if let Some(secret) = variable(SECRET_VARIABLE) {
        secret
    } else if terminal::is_interactive() {
        if id.is_none() {
            id = Some(terminal::ask("Client id: ")?);
        }
        terminal::ask_masked("Client secret: ")?
    } else {
        terminal::read_piped()?
    };

    let pair = match id.as_deref().map(str::trim) {
        None => Credentials::parse(&secret),
        Some(id) if id.is_empty() || secret.trim().is_empty() => None,
        Some(id) => Some(Credentials::new(id, secret.trim())),
    };
    pair.ok_or_else(|| {
        Error::input("both a client id and a secret are needed").hint(format!(
            "Pipe id:secret to this command, or set {ID_VARIABLE} and {SECRET_VARIABLE}."
        ))
    })
}

fn variable(name: &str) -> Option<String> {
    credentials::variable(name).map(|value| value.expose_secret().to_owned())
}

fn answer(verdict: &LakeVerdict) -> Answer {
    let rows = verdict
        .steps(Timestamp::now())
        .into_iter()
        .map(|(step, result)| json!({"step": step, "result": result}));
    let mut answer = Answer::new(&["step", "result"], rows)
        .with("result", verdict.result())
        .with("write_ability", verdict.write_ability)
        .with("rotation_verified", verdict.rotated_since.is_some())
        .with("closed_tasks", &verdict.closed_tasks)
        .with("remarks", &verdict.remarks)
        .footer(&verdict.remarks);
    answer.complete = verdict.exit() != Exit::Unfinished;
    answer
}
