//! `who` and `access`: the same question from its two ends.

use itertools::Itertools;
use jiff::Timestamp;
use serde_json::{Value, json};

use super::connect::Context;
use super::output::Answer;
use crate::account::{Account, Need, Object, Path, Principal, Reach, Scope, Typed, User};
use crate::app::Lookup;
use crate::error::{Exit, Result};
use crate::facts::Facts;
use crate::text;

const WAREHOUSE_CAVEAT: &str =
    "This is access in Fivetran. Grants inside the warehouse are not covered.";

const QUICK_CAVEAT: &str = "--quick left out direct roles on single connections";

#[derive(clap::Args)]
pub struct WhoArgs {
    /// A destination or destination/connection, by id, name or an unambiguous part of the name
    #[arg(value_name = "PLACE")]
    destination: String,
    /// Only those who reach this connection in it
    #[arg(long, value_name = "NAME")]
    connection: Option<String>,
    /// Leave out direct roles on single connections, which take a request for every user
    #[arg(long)]
    quick: bool,
}

#[derive(clap::Args)]
pub struct AccessArgs {
    /// An id, an address, or an unambiguous part of one
    user: String,
}

pub async fn who(context: &mut Context, args: WhoArgs) -> Result<Exit> {
    let loaded = if args.quick {
        let mut loaded = context.load_outline().await?;
        let (destination, _) = loaded.account.find_place(&args.destination, Typed::Part)?;
        let id = destination.id.clone();
        context
            .session
            .look_up(&mut loaded, Need::WhoReaches(id))
            .await?;
        loaded
    } else {
        context.load().await?
    };
    // The cache has them, so offline nothing is left out.
    let is_quick = args.quick && !context.session.options.offline;
    let account = &loaded.account;
    let (destination, mut connection) = account.find_place(&args.destination, Typed::Part)?;
    if let Some(name) = &args.connection {
        connection = Some(account.find_connection(&destination.id, name)?);
    }
    let place = match connection {
        Some(connection) => account.name_of(&Object::Connection(connection.id.clone())),
        None => destination.name.clone(),
    };

    let lookup = Lookup::of(loaded.facts(), &destination.id, connection);
    let rows = lookup
        .entries
        .iter()
        .map(|(who, reach)| principal_row(loaded.facts(), *who, reach));
    let subject = json!({"id": destination.id, "name": destination.name});
    Answer::new(&["kind", "name", "level", "paths", "notes"], rows)
        .about(account)
        .warn(is_quick.then(|| QUICK_CAVEAT.to_owned()))
        .with("destination", subject)
        .with("quick", is_quick)
        .headline(lookup.answer(&place))
        .footer([WAREHOUSE_CAVEAT])
        .print(context.format)
}

fn principal_row(facts: Facts, who: Principal, reach: &Reach) -> Value {
    let Facts { account, now, .. } = facts;
    match who {
        Principal::User(user) => {
            let row = json!({"kind": "user", "name": user.email, "id": user.id});
            let times_left = facts.times_left(&user.id, reach);
            let mut marks = user.marks();
            marks.extend(times_left.iter().map(String::as_str));
            with_reach(row, account, reach, &marks)
        }
        Principal::Key(key) => {
            let row = json!({"kind": "key", "name": key.name, "id": key.id});
            with_reach(row, account, reach, &key.marks(now))
        }
    }
}

pub async fn access(context: &mut Context, args: AccessArgs) -> Result<Exit> {
    let mut loaded = context.load_outline().await?;
    let id = loaded
        .account
        .find_user(&args.user, Typed::Part)?
        .id
        .clone();
    context
        .session
        .look_up(&mut loaded, Need::Person(id.clone()))
        .await?;
    let account = &loaded.account;
    let user = account.find_user(id.as_str(), Typed::Whole)?;

    let reaches = loaded.facts().reaches(user);
    let by_name = reaches
        .iter()
        .sorted_by_key(|(id, _)| account.destination_name(id));
    let rows = by_name.map(|(id, reach)| {
        let row = json!({"destination": account.destination_name(id), "destination_id": id});
        let times_left = loaded.facts().times_left(&user.id, reach);
        with_reach(
            row,
            account,
            reach,
            &times_left.iter().map(String::as_str).collect_vec(),
        )
    });
    let roles = account
        .account_paths(user)
        .map(|path| account.describe_path(&path))
        .collect_vec();
    let teams = user
        .teams()
        .map(|(id, _)| account.name_of(&Object::Team(id.clone())))
        .collect_vec();

    let summary = user_summary(account, user, reaches.len(), loaded.facts().now);
    let memberships = format!(
        "Account role: {}. Teams: {}.",
        list_or_none(account, &roles),
        list_or_none(account, &teams)
    );
    let subject = json!({
        "id": user.id,
        "email": user.email,
        "account_roles": roles,
        "teams": teams,
        "notes": user.marks(),
    });
    Answer::new(&["destination", "level", "paths", "notes"], rows)
        .about(account)
        .with("user", subject)
        .headline(summary)
        .footer([&memberships, WAREHOUSE_CAVEAT])
        .print(context.format)
}

fn user_summary(account: &Account, user: &User, destinations: usize, now: Timestamp) -> String {
    let at_least = if account.is_complete() {
        ""
    } else {
        "at least "
    };
    let marks: String = user
        .marks()
        .iter()
        .map(|mark| format!(", {mark}"))
        .collect();
    format!(
        "{} reaches {at_least}{}; last login {}{marks}.",
        user.email,
        text::count(destinations, "destination"),
        user.last_login(now)
    )
}

/// An empty list means none only if the whole account could be read.
fn list_or_none(account: &Account, names: &[String]) -> String {
    if !names.is_empty() {
        names.join(", ")
    } else if account.is_complete() {
        "none".into()
    } else {
        "unknown".into()
    }
}

/// Adds the fields that describe a reach to a row. `marks` end its notes.
fn with_reach(mut row: Value, account: &Account, reach: &Reach, marks: &[&str]) -> Value {
    let paths = reach.paths.iter().map(|path| path_fields(account, path));
    let connections = reach.connections.iter().map(|(id, level)| {
        let name = account.scope_name(&Scope::Connection(id.clone()));
        json!({"connection": name, "level": level})
    });
    let mut notes = reach.qualifiers();
    notes.extend(marks.iter().map(ToString::to_string));

    row["level"] = json!(reach.level());
    row["declared"] = json!(reach.is_declared);
    row["paths"] = paths.collect();
    row["connections"] = connections.collect();
    row["notes"] = json!(notes);
    row
}

fn path_fields(account: &Account, path: &Path) -> Value {
    let team = path.team.clone().map(Object::Team);
    json!({
        "role": account.roles.name(&path.role),
        "scope": path.scope.tier(),
        "team": team.map(|team| account.name_of(&team)),
        "on": account.name_of(&Object::from(&path.scope)),
        "text": account.describe_path(path),
    })
}
