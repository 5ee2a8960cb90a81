//! `lake list` and `lake check`.

use crate::plan::LakeSecret;
use crate::sources::catalog::Vending;
use itertools::Itertools;
use jiff::Timestamp;
use secrecy::ExposeSecret;
use serde_json::json;

use super::{connect::Context, login, output::Answer, terminal};
use crate::{
    account::{Destination, WritePower},
    app::{DEMO_PAIR, catalog_of},
    checks::Facts,
    error::{Error, Exit, Result},
    sources::catalog::Catalog,
    store::credentials::{self, Credentials},
    text,
};

const ID_VARIABLE: &str = "FIVEKEEP_LAKE_CLIENT_ID";
const SECRET_VARIABLE: &str = "FIVEKEEP_LAKE_CLIENT_SECRET";

#[derive(clap::Subcommand)]
pub enum Command {
    /// List the lakes, and who can obtain the write credentials of each
    List,
    /// Try a client id and secret against a lake's catalog, changing nothing
    ///
    /// The secret comes from FIVEKEEP_LAKE_CLIENT_SECRET, standard input or a masked prompt. Check a secret before
    /// and after regenerating it to prove that it is dead.
    Check(CheckArgs),
}

#[derive(clap::Args)]
pub struct CheckArgs {
    /// The lake [default: the only one]
    lake: Option<String>,
    /// The client id [default: FIVEKEEP_LAKE_CLIENT_ID, else what comes before a colon in the input]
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

pub async fn run(context: &mut Context, command: Command) -> Result<Exit> {
    match command {
        Command::List => {
            let loaded = context.load().await?;
            list(loaded.facts())
                .about(&loaded.account)
                .print(context.format)
        }
        Command::Check(args) => check(context, args).await,
    }
}

fn list(
    Facts {
        account, policy, ..
    }: Facts,
) -> Answer {
    let lakes = account
        .destinations
        .values()
        .filter(|destination| destination.lake_kind().is_some());
    let lakes = lakes
        .sorted_by_key(|lake| (!lake.is_managed_lake(), &lake.name))
        .collect_vec();
    let mut footer = Vec::new();
    let mut describe = |lake: &Destination| {
        let (settings, note) = (
            lake.lake.clone().unwrap_or_default(),
            policy.lake(lake).cloned().unwrap_or_default(),
        );
        let writers = account
            .lake_writers(&lake.id)
            .into_iter()
            .filter(|_| lake.is_managed_lake())
            .map(|(who, power, reach)| {
                (
                    who.name(),
                    power,
                    reach
                        .paths
                        .iter()
                        .map(|path| account.describe_path(path))
                        .collect_vec(),
                )
            });
        let writers = writers.collect_vec();
        footer.push(match lake.is_managed_lake() {
            true => format!("Who can obtain the write credentials of {}:", lake.name),
            false => format!(
                "{} is a legacy lake: it has no catalog and no write credentials.",
                lake.name
            ),
        });
        let width = writers
            .iter()
            .map(|(name, ..)| name.chars().count())
            .max()
            .unwrap_or_default();
        footer.extend(writers.iter().map(|(name, power, paths)| {
            format!(
                "  {:11}  {name:width$}  {}",
                power.to_string(),
                paths.join("; ")
            )
        }));
        json!({
            "id": lake.id, "name": lake.name, "kind": lake.lake_kind(), "storage": settings.store, "path": settings.path,
            "endpoint": settings.endpoint, "catalog": settings.catalog, "extra_catalogs": settings.extra_catalogs, "retention": settings.retention,
            "owner": note.owner, "write_engines": note.write_engines, "regenerated": note.regenerated.map(|day| day.0),
            "can_obtain": writers.iter().filter(|(_, power, _)| *power == WritePower::Yes).count(),
            "writers": writers.iter().map(|(name, power, paths)| json!({"name": name, "can_obtain": power, "paths": paths})).collect_vec(),
        })
    };
    let rows = lakes.iter().map(|lake| describe(lake)).collect_vec();
    let none = lakes
        .is_empty()
        .then_some("No destination is known to be a data lake.");
    Answer::new(
        &[
            "name",
            "kind",
            "storage",
            "endpoint",
            "extra_catalogs",
            "retention",
            "regenerated",
        ],
        rows,
    )
    .footer(footer)
    .footer(none)
}

async fn check(context: &mut Context, args: CheckArgs) -> Result<Exit> {
    if context.session.options.offline {
        return Err(Error::input(
            "`lake check` asks the catalog, which --offline rules out",
        ));
    }
    let given = args
        .endpoint
        .zip(args.catalog)
        .map(|(endpoint, name)| Catalog::new(&endpoint, &name))
        .transpose()?;
    let loaded = if given.is_some() && args.lake.is_none() {
        None
    } else {
        Some(context.load().await?)
    };
    let lake = loaded.as_ref().map(|loaded| {
        let account = &loaded.account;
        let only = || {
            account.managed_lakes().exactly_one().map_err(|lakes| {
                let names = lakes.map(|lake| &lake.name).collect_vec();
                Error::input(if names.is_empty() {
                    "the account has no managed lake".into()
                } else {
                    format!("name the lake: {}", text::list(names))
                })
            })
        };
        args.lake
            .as_ref()
            .map_or_else(only, |name| account.find_destination(name))
            .map(|lake| (loaded, lake))
    });
    let lake = lake.transpose()?;
    let catalog = match (given, lake) {
        (Some(catalog), _) => catalog,
        (None, Some((loaded, lake))) => catalog_of(&loaded.account, lake)?,
        (None, None) => {
            return Err(Error::input(
                "name a lake, or give --endpoint and --catalog",
            ));
        }
    };
    let host = catalog.host().to_owned();
    if !(context.session.trusts(&catalog)
        || args
            .trust_host
            .is_some_and(|trusted| trusted.eq_ignore_ascii_case(&host)))
    {
        let question = format!("{host} is not Fivetran's. Send the secret there? [y/N]: ");
        if !(terminal::is_interactive() && terminal::ask(&question)?.eq_ignore_ascii_case("y")) {
            return Err(Error::input(format!(
                "{host} is not Fivetran's, so the secret was not sent"
            ))
            .hint(format!("To send it there, add --trust-host {host}")));
        }
    }
    if context.session.options.demo {
        terminal::note(DEMO_PAIR);
    }
    let stated = args.pair.map(|pair| {
        if matches!(pair, Pair::Write) {
            LakeSecret::WritePair
        } else {
            LakeSecret::ReadPair
        }
    });
    let verdict = context
        .session
        .check_lake(
            lake.map(|(loaded, lake)| (loaded, &lake.id)),
            catalog,
            &pair(args.client_id)?,
            stated,
            if args.vend {
                Vending::Ask
            } else {
                Vending::Skip
            },
        )
        .await?;
    let rows = verdict
        .steps(Timestamp::now())
        .into_iter()
        .map(|(step, result)| json!({"step": step, "result": result}));
    let mut answer = Answer::new(&["step", "result"], rows)
        .with("result", verdict.result())
        .with("write_ability", verdict.write_ability);
    answer.complete = verdict.exit() != Exit::Unfinished;
    let answer = answer
        .with("rotation_verified", verdict.rotated_since.is_some())
        .with("closed_tasks", &verdict.closed_tasks)
        .with("remarks", &verdict.remarks);
    answer
        .footer(&verdict.remarks)
        .print(context.format)
        .map(|_| verdict.exit())
}

fn pair(id: Option<String>) -> Result<Credentials> {
    let variable = |name| credentials::variable(name).map(|value| value.expose_secret().to_owned());
    let mut id = id.or_else(|| variable(ID_VARIABLE));
    let secret = match variable(SECRET_VARIABLE) {
        Some(secret) => secret,
        None if terminal::is_interactive() => {
            id = Some(id.map_or_else(|| terminal::ask("Client id: "), Ok)?);
            terminal::ask_masked("Client secret: ")?
        }
        None => login::standard_input()?,
    };
    let pair = match id {
        Some(id) => Some(Credentials::new(id.trim(), secret.trim()))
            .filter(|_| !id.trim().is_empty() && !secret.trim().is_empty()),
        None => Credentials::parse(&secret),
    };
    pair.ok_or_else(|| {
        Error::input("both a client id and a secret are needed").hint(format!(
            "Pipe id:secret to this command, or set {ID_VARIABLE} and {SECRET_VARIABLE}."
        ))
    })
}
