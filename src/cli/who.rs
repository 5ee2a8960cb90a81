//! `who` and `access`: the same question from its two ends.

use std::io::{self, IsTerminal};

use itertools::Itertools;
use jiff::Timestamp;
use serde_json::{Value, json};

use super::connect::Context;
use super::output::{Answer, Format};
use crate::account::{
    Account, Connection, Destination, DestinationId, Holder, Need, Object, Path, Principal, Reach,
    Scope, Typed, User, UserId,
};
use crate::app::{Loaded, Lookup, could_grant, granters_in_words};
use crate::error::{Error, Exit, Result};
use crate::facts::{Facts, LastUse};
use crate::text;

const WAREHOUSE_CAVEAT: &str =
    "This is access in Fivetran. Grants inside the warehouse are not covered.";

const ACCESS_COLUMNS: [&str; 4] = ["destination", "level", "paths", "notes"];

const QUICK_CAVEAT: &str = "--quick left out direct roles on single connections";

const STILL_TO_COME: &str = "Still to come: direct roles on single connections.";

#[derive(clap::Args)]
pub struct WhoArgs {
    /// A destination or a connection, by id, name or an unambiguous part of the name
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
    /// A person, a team or a key, by id, name or an unambiguous part of the name
    name: String,
}

/// Each command looks first among the kinds that it is meant for, and then answers for any other.
fn find(account: &Account, query: &str, own_kind: Result<Object>) -> Result<Object> {
    own_kind.or_else(|error| match account.find_place(query, Typed::Whole) {
        Ok(place) => Ok(object_of(place)),
        Err(_) => account.find_anything(query)?.ok_or(error),
    })
}

fn object_of((destination, connection): (&Destination, Option<&Connection>)) -> Object {
    match connection {
        Some(connection) => Object::Connection(connection.id.clone()),
        None => Object::Destination(destination.id.clone()),
    }
}

pub async fn who(context: &mut Context, args: WhoArgs) -> Result<Exit> {
    // A person need not wait for the slow part. A script gets one whole answer.
    let is_watched = context.format == Format::Table && io::stdout().is_terminal();
    let mut loaded = if args.quick || is_watched {
        context.load_outline().await?
    } else {
        context.load().await?
    };
    let account = &loaded.account;
    let place = account
        .find_place(&args.destination, Typed::Part)
        .map(object_of);
    let mut object = find(account, &args.destination, place)?;
    let (Some(destination), _) = place_of(account, &object) else {
        return answer_access(context, loaded, &object).await;
    };
    let id = destination.id.clone();
    if let Some(name) = &args.connection {
        object = Object::Connection(account.find_connection(&id, name)?.id.clone());
    }
    if args.quick || is_watched {
        context
            .session
            .look_up(&mut loaded, Need::WhoReaches(id))
            .await?;
    }
    context.session.add_known_uses(&mut loaded).await;
    let answer = who_reaches(&loaded, &object)?;
    // The cache has them, so offline nothing is left out.
    if context.session.options.offline || !(args.quick || is_watched) {
        return answer.print(context.format);
    }
    if args.quick {
        return answer
            .warn([QUICK_CAVEAT.to_owned()])
            .with("quick", true)
            .print(context.format);
    }
    answer_in_two_parts(context, loaded, &object, answer).await
}

/// Prints the quick answer, and then what the roles on single connections add to it.
async fn answer_in_two_parts(
    context: &Context,
    mut loaded: Loaded,
    place: &Object,
    quick: Answer,
) -> Result<Exit> {
    quick
        .clone()
        .footer(["", STILL_TO_COME])
        .print(context.format)?;
    context.session.read_the_rest(&mut loaded, |_| {}).await?;
    context.session.add_known_uses(&mut loaded).await;
    let news = who_reaches(&loaded, place)?.beyond(&quick);
    let verdict = match (news.has_rows(), news.complete) {
        (true, _) => "These rows are new, or replace the one above with the same name.",
        (false, true) => "They add nobody.",
        (false, false) => "Those that could be read add nobody.",
    };
    news.footer([verdict]).print(context.format)
}

fn place_of<'a>(
    account: &'a Account,
    object: &Object,
) -> (Option<&'a Destination>, Option<&'a Connection>) {
    match object {
        Object::Destination(id) => (account.destinations.get(id), None),
        Object::Connection(id) => {
            let connection = account.connections.get(id);
            (
                connection.and_then(|connection| account.destinations.get(&connection.destination)),
                connection,
            )
        }
        _ => (None, None),
    }
}

fn who_reaches(loaded: &Loaded, object: &Object) -> Result<Answer> {
    let account = &loaded.account;
    let (Some(destination), connection) = place_of(account, object) else {
        return Err(Error::input(format!(
            "the destination of {} is not listed",
            account.name_of(object)
        )));
    };
    let place = match connection {
        Some(connection) => account.name_of(&Object::Connection(connection.id.clone())),
        None => destination.name.clone(),
    };

    let lookup = Lookup::of(loaded.facts(), &destination.id, connection);
    let rows = lookup
        .entries
        .iter()
        .map(|(who, reach)| principal_row(loaded.facts(), *who, &destination.id, reach));
    let granters = could_grant(loaded.facts(), &destination.id);
    let subject = json!({"id": destination.id, "name": destination.name});
    let answer = Answer::new(&["kind", "name", "level", "paths", "notes"], rows)
        .about(account)
        .with("destination", subject)
        .with("quick", false)
        .with("could_grant", &granters)
        .headline(lookup.answer(&place))
        .footer([&granters_in_words(&granters), WAREHOUSE_CAVEAT]);
    Ok(answer)
}

fn principal_row(
    facts: Facts,
    who: Principal,
    destination: &DestinationId,
    reach: &Reach,
) -> Value {
    let Facts { account, now, .. } = facts;
    match who {
        Principal::User(user) => {
            let row = json!({"kind": "user", "name": user.email, "id": user.id});
            let times_left = facts.times_left(&user.id, reach);
            let mut marks = user.marks();
            marks.extend(times_left.iter().map(String::as_str));
            with_use(
                with_reach(row, account, reach, &marks),
                facts.use_of_reach(user, destination, reach),
            )
        }
        Principal::Key(key) => {
            let row = json!({"kind": "key", "name": key.name, "id": key.id});
            with_reach(row, account, reach, &key.marks(now))
        }
    }
}

pub async fn access(context: &mut Context, args: AccessArgs) -> Result<Exit> {
    let loaded = context.load_outline().await?;
    let account = &loaded.account;
    let user = account
        .find_user(&args.name, Typed::Part)
        .map(|user| Object::User(user.id.clone()));
    let object = find(account, &args.name, user)?;
    if let Object::Destination(_) | Object::Connection(_) = object {
        let mut whole = context.load().await?;
        context.session.add_known_uses(&mut whole).await;
        return who_reaches(&whole, &object)?.print(context.format);
    }
    answer_access(context, loaded, &object).await
}

/// For a team or a key. A person has an answer of their own.
async fn answer_access(context: &Context, mut loaded: Loaded, object: &Object) -> Result<Exit> {
    context.session.add_known_uses(&mut loaded).await;
    match object {
        Object::User(id) => return answer_for_person(context, loaded, id).await,
        Object::Team(id) => {
            context
                .session
                .look_up(&mut loaded, Need::TeamAndMembers(id.clone()))
                .await?;
        }
        _ => {}
    }
    let facts = loaded.facts();
    let account = facts.account;
    let name = account.name_of(object);
    let (kind, subject, reaches) = match object {
        Object::Team(id) => {
            let members = account
                .members(id)
                .map(|(user, _)| &user.email)
                .sorted()
                .collect_vec();
            let reaches = account
                .teams
                .get(id)
                .map(|team| account.reaches(&team.grants));
            (
                "team",
                json!({"id": id, "name": name, "members": members}),
                reaches,
            )
        }
        Object::Key(id) => {
            let reaches = account.keys.get(id).map(|key| account.key_reaches(key));
            ("key", json!({"id": id, "name": name}), reaches)
        }
        _ => return Err(Error::input(format!("{name} is no person, team or key"))),
    };
    let reaches = reaches.unwrap_or_default();
    let at_least = at_least(account);
    let headline = format!(
        "The {kind} {name} reaches {at_least}{}.",
        text::count(reaches.len(), "destination")
    );
    let by_name = reaches
        .into_iter()
        .sorted_by_key(|(id, _)| account.destination_name(id).to_owned());
    let rows = by_name.map(|(id, reach)| {
        let last_use = match object {
            Object::Team(team) => facts.use_of_role(&Holder::Team(team.clone()), &id),
            _ => None,
        };
        with_use(
            with_reach(
                destination_row(account, &id),
                account,
                &facts.as_declared(reach),
                &[],
            ),
            last_use,
        )
    });
    Answer::new(&ACCESS_COLUMNS, rows)
        .about(account)
        .with(kind, subject)
        .headline(headline)
        .footer([WAREHOUSE_CAVEAT])
        .print(context.format)
}

fn at_least(account: &Account) -> &'static str {
    if account.is_complete() {
        ""
    } else {
        "at least "
    }
}

fn destination_row(account: &Account, id: &DestinationId) -> Value {
    json!({"destination": account.destination_name(id), "destination_id": id})
}

async fn answer_for_person(context: &Context, mut loaded: Loaded, id: &UserId) -> Result<Exit> {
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
        let row = destination_row(account, id);
        let times_left = loaded.facts().times_left(&user.id, reach);
        let marks = times_left.iter().map(String::as_str).collect_vec();
        with_use(
            with_reach(row, account, reach, &marks),
            loaded.facts().use_of_reach(user, id, reach),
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
    Answer::new(&ACCESS_COLUMNS, rows)
        .about(account)
        .with("user", subject)
        .headline(summary)
        .footer([&memberships, WAREHOUSE_CAVEAT])
        .print(context.format)
}

fn user_summary(account: &Account, user: &User, destinations: usize, now: Timestamp) -> String {
    let at_least = at_least(account);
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

/// Without a log, a row says nothing of use.
fn with_use(mut row: Value, last_use: Option<LastUse>) -> Value {
    let Some(last_use) = last_use else {
        return row;
    };
    if let Some(notes) = row["notes"].as_array_mut() {
        notes.push(last_use.to_string().into());
    }
    row["use"] = match last_use {
        LastUse::Used(changes) => {
            json!({"status": "used", "last": changes.last, "changes": changes.count})
        }
        LastUse::Unused(days) => json!({"status": "unused", "days": days}),
        LastUse::Unknown(why, from) => json!({"status": "unknown", "why": why, "known_from": from}),
    };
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
