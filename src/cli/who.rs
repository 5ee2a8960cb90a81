//! `who` and `access`: the same question from its two ends.

use serde_json::{Value, json};

use super::{Context, output::Answer};
use crate::{
    account::{Account, Object, Path, Principal, Reach, Scope, Typed},
    error::{Exit, Result},
    text,
};

const LIMIT: &str = "This is access in Fivetran. Grants inside the warehouse are not covered.";

#[derive(clap::Args)]
pub struct WhoArgs {
    /// Its id, its name, or an unambiguous part of its name
    destination: String,
    /// Only those who reach this connection in it
    #[arg(long, value_name = "NAME")]
    connection: Option<String>,
}

#[derive(clap::Args)]
pub struct AccessArgs {
    /// An id, an address, or an unambiguous part of one
    user: String,
}

fn path(account: &Account, path: &Path) -> Value {
    json!({
        "role": account.roles.name(&path.role),
        "scope": path.scope.tier(),
        "team": path.team.clone().map(|team| account.name_of(&Object::Team(team))),
        "on": account.name_of(&(&path.scope).into()),
        "text": account.describe_path(path),
    })
}

/// Adds the fields that describe a reach to a row.
fn with_reach(mut row: Value, account: &Account, reach: &Reach, marks: Vec<&str>) -> Value {
    let above = reach
        .connections
        .iter()
        .map(|(id, level)| json!({"connection": account.scope_name(&Scope::Connection(id.clone())), "level": level}));
    row["level"] = json!(reach.level());
    row["paths"] = reach
        .paths
        .iter()
        .map(|found| path(account, found))
        .collect();
    row["connections"] = above.collect();
    row["notes"] = reach.summary().split("; ").skip(1).chain(marks).collect();
    row
}

pub async fn who(context: &mut Context, args: WhoArgs) -> Result<Exit> {
    let loaded = context.load().await?;
    let (account, now) = (&loaded.account, loaded.facts().now);
    let destination = account.find_destination(&args.destination)?;
    let connection = args
        .connection
        .map(|name| account.find_connection(&destination.id, &name))
        .transpose()?;
    let found = account.who(&destination.id, connection);
    let rows = found.iter().map(|(who, reach)| match who {
        Principal::User(user) => with_reach(
            json!({"kind": "user", "name": user.email, "id": user.id}),
            account,
            reach,
            user.marks(),
        ),
        Principal::Key(key) => with_reach(
            json!({"kind": "key", "name": key.name, "id": key.id}),
            account,
            reach,
            key.marks(now),
        ),
    });
    let keys = found
        .iter()
        .filter(|(who, _)| matches!(who, Principal::Key(_)))
        .count();
    let keys_found = if account.has(crate::account::Source::Keys) {
        text::count(keys, "key")
    } else {
        "an unknown number of keys".into()
    };
    let total = format!(
        "{}{} and {keys_found} reach {}.",
        if account.is_complete() {
            ""
        } else {
            "At least "
        },
        text::count(found.len() - keys, "person"),
        destination.name
    );
    let answer = Answer::new(&["kind", "name", "level", "paths", "notes"], rows).about(account);
    answer
        .with(
            "destination",
            json!({"id": destination.id, "name": destination.name}),
        )
        .footer([total, LIMIT.into()])
        .print(context.format)
}

pub async fn access(context: &mut Context, args: AccessArgs) -> Result<Exit> {
    let mut loaded = context.load().await?;
    let id = loaded
        .account
        .find_user(&args.user, Typed::Part)?
        .id
        .clone();
    if !context.session.options.offline && loaded.account.is_complete() {
        context
            .session
            .deepen(&mut loaded, &[id.clone()].into())
            .await?;
    }
    let account = &loaded.account;
    let user = account.find_user(id.as_str(), Typed::Whole)?;
    let mut reaches = Vec::from_iter(account.reaches(&user.grants));
    reaches.sort_by_key(|(id, _)| account.destination_name(id).to_owned());
    let rows = reaches.iter().map(|(id, reach)| {
        with_reach(
            json!({"destination": account.destination_name(id), "destination_id": id}),
            account,
            reach,
            Vec::new(),
        )
    });

    let roles: Vec<_> = account
        .account_paths(user)
        .map(|path| account.describe_path(&path))
        .collect();
    let teams: Vec<_> = user
        .teams()
        .map(|(id, _)| account.name_of(&Object::Team(id.clone())))
        .collect();
    let or_none = |names: &[String]| match (names.is_empty(), account.is_complete()) {
        (true, true) => "none".into(),
        (true, false) => "unknown".into(),
        (false, _) => names.join(", "),
    };
    let marks: String = user
        .marks()
        .iter()
        .map(|mark| format!(", {mark}"))
        .collect();
    let reach = format!(
        "{} reaches {}{}; last login {}{marks}.",
        user.email,
        if account.is_complete() {
            ""
        } else {
            "at least "
        },
        text::count(reaches.len(), "destination"),
        user.last_login(loaded.facts().now)
    );
    let footer = [
        reach,
        format!(
            "Account role: {}. Teams: {}.",
            or_none(&roles),
            or_none(&teams)
        ),
        LIMIT.into(),
    ];
    let about = json!({"id": user.id, "email": user.email, "account_roles": roles, "teams": teams, "notes": user.marks()});
    Answer::new(&["destination", "level", "paths", "notes"], rows)
        .about(account)
        .with("user", about)
        .footer(footer)
        .print(context.format)
}
