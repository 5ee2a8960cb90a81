//! The whole access picture as files made for git: an unchanged account gives the same bytes.

use std::{
    collections::BTreeMap,
    path::{Path, PathBuf},
};

use itertools::Itertools;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::{
    account::{Account, Caller, Gap, KeyId, Principal, Source, UserId},
    error::{Error, Result},
    store::files,
    text,
};

const VERSION: u32 = 1;
const ACCOUNT: &str = "account.json";
const LOGINS: &str = "logins.json";

/// What changes by use alone.
#[derive(Default, Serialize, Deserialize)]
struct Logins {
    users: BTreeMap<UserId, Option<Timestamp>>,
    keys: BTreeMap<KeyId, Option<Timestamp>>,
}

#[derive(Serialize, Deserialize)]
struct Stored {
    account: Account,
}

/// Takes out all that depends on when, how or by whom the account was read.
fn settled(account: &Account) -> (Account, Logins) {
    let (read_at, caller, presumed_grantless) = (Timestamp::UNIX_EPOCH, Caller::Unknown, [].into());
    let mut account = Account {
        read_at,
        caller,
        presumed_grantless,
        roles: account.roles.sorted(),
        ..account.clone()
    };
    let users = account
        .users
        .values_mut()
        .map(|user| (user.id.clone(), user.logged_in_at.take()))
        .collect();
    let keys = account
        .keys
        .values_mut()
        .map(|key| (key.id.clone(), key.last_used_at.take()))
        .collect();
    account
        .keys
        .values_mut()
        .flat_map(|key| &mut key.rules)
        .for_each(|rules| rules.sort());
    for connection in account.connections.values_mut() {
        (connection.succeeded_at, connection.broken) = (None, false);
        connection
            .schema
            .iter_mut()
            .for_each(|schema| schema.tables.clear());
    }
    account
        .destinations
        .values_mut()
        .flat_map(|destination| &mut destination.lake)
        .for_each(|lake| lake.endpoint = None);
    account
        .gaps
        .values_mut()
        .for_each(|gap| *gap = Gap::Failed("that failed when the snapshot was taken".into()));
    account.webhooks.sort_by(|a, b| a.id.cmp(&b.id));
    account
        .log_services
        .sort_by(|a, b| a.destination.cmp(&b.destination));
    (account, Logins { users, keys })
}

/// A line for each way into each destination, which reads well in a pull request.
fn access(account: &Account) -> String {
    let destinations = account
        .destinations
        .values()
        .sorted_by_key(|destination| (&destination.name, &destination.id));
    let lines = destinations.flat_map(|destination| {
        let who = account
            .who(&destination.id, None)
            .into_iter()
            .sorted_by_key(|(who, _)| (who.name(), who.object()));
        who.map(move |(who, reach)| {
            let (kind, paths) = (
                if matches!(who, Principal::Key(_)) {
                    "key "
                } else {
                    ""
                },
                reach
                    .paths
                    .iter()
                    .map(|path| account.describe_path(path))
                    .join(", "),
            );
            format!(
                "{}  {kind}{}  {}  ({paths})",
                destination.name,
                who.name(),
                reach.summary()
            )
        })
    });
    let unread = account
        .gaps
        .keys()
        .map(|source| format!("# Not read: {source}"));
    let head = format!(
        "# Who reaches each destination of {} ({}). Made from {ACCOUNT}.",
        account.name, account.id
    );
    [head]
        .into_iter()
        .chain(unread)
        .chain(lines)
        .map(|line| format!("{}\n", text::clean(&line)))
        .collect()
}

fn find(folder: &Path) -> Result<Option<Account>> {
    Ok(files::read_json::<Stored>(&folder.join(ACCOUNT), VERSION)?.map(|stored| stored.account))
}

pub fn read(folder: &Path) -> Result<Account> {
    let missing = || {
        Error::input(format!("there is no snapshot in {}", folder.display()))
            .hint("Take one with `fivekeep snapshot DIR`.")
    };
    let mut account = find(folder)?.ok_or_else(missing)?;
    let logins: Logins = files::read_json(&folder.join(LOGINS), VERSION)?.unwrap_or_default();
    account
        .users
        .values_mut()
        .for_each(|user| user.logged_in_at = logins.users.get(&user.id).copied().flatten());
    account
        .keys
        .values_mut()
        .for_each(|key| key.last_used_at = logins.keys.get(&key.id).copied().flatten());
    Ok(account)
}

/// Two readings can be compared only if they are of one account.
pub fn ensure_same(folder: &Path, snapshot: &Account, other: &Account) -> Result<()> {
    if other.teams_refused && !snapshot.teams.is_empty() && snapshot.id == other.id {
        let error = Error::unfinished(format!(
            "{} has teams, and Fivetran now refuses to list them",
            folder.display()
        ));
        return Err(error.hint("If the plan no longer has teams, take a snapshot in a new folder."));
    }
    if [snapshot, other]
        .iter()
        .any(|account| account.id.as_str().is_empty())
        || snapshot.id == other.id
    {
        return Ok(());
    }
    Err(Error::input(format!(
        "{} is a snapshot of {} ({}), and not of {} ({})",
        folder.display(),
        snapshot.name,
        snapshot.id,
        other.name,
        other.id
    )))
}

/// Never replaces a snapshot with one that knows less.
pub fn write(folder: &Path, account: &Account) -> Result<Vec<PathBuf>> {
    let untouched = format!("Nothing in {} was changed.", folder.display());
    if let Some(why) = account.why_partial() {
        return Err(
            Error::unfinished(format!("the account was not read whole: {why}")).hint(untouched),
        );
    }
    if let Some(old) = find(folder).map_err(|error| error.hint(&untouched))? {
        ensure_same(folder, &old, account)?;
        let mut lost = account.gaps.keys().filter(|source| {
            old.has(**source) && (**source != Source::Schemas || old.has_schemas())
        });
        if let Some(why) = lost.next().and_then(|source| account.missing(*source)) {
            return Err(
                Error::unfinished(format!("the snapshot that is there knows more: {why}")).hint(
                    format!("{untouched} Use a key that can read it, or another folder."),
                ),
            );
        }
        if old.has_schemas() && !account.has_schemas() && !account.connections.is_empty() {
            return Err(
                Error::input("the snapshot that is there has schema policies")
                    .hint(format!("{untouched} Add --schemas.")),
            );
        }
    }
    let (account, logins) = settled(account);
    let [text, times, whole] = ["access.txt", LOGINS, ACCOUNT].map(|name| folder.join(name));
    files::write(&text, access(&account))?;
    files::write_json(&times, VERSION, &logins)?;
    files::write_json(&whole, VERSION, &Stored { account })?;
    Ok(vec![whole, text, times])
}
