//! The whole access picture as files made for git: an unchanged account gives the same bytes.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use itertools::Itertools;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::account::{Account, Caller, Gap, KeyId, Principal, Source, Unread, UserId};
use crate::error::{Error, Result};
use crate::facts::Facts;
use crate::{files, text};

const VERSION: u32 = 1;
const ACCOUNT_FILE: &str = "account.json";
const LOGINS_FILE: &str = "logins.json";
const ACCESS_FILE: &str = "access.txt";

/// What changes by use alone.
#[derive(Default, Serialize, Deserialize)]
struct Logins {
    users: BTreeMap<UserId, Option<Timestamp>>,
    keys: BTreeMap<KeyId, Option<Timestamp>>,
}

impl Logins {
    fn take_from(account: &mut Account) -> Self {
        let mut logins = Self::default();
        for user in account.users.those_mut(|_| true) {
            logins
                .users
                .insert(user.id.clone(), user.logged_in_at.take());
        }
        for key in account.keys.values_mut() {
            logins.keys.insert(key.id.clone(), key.last_used_at.take());
        }
        logins
    }

    fn restore_to(&self, account: &mut Account) {
        for user in account.users.those_mut(|_| true) {
            user.logged_in_at = self.users.get(&user.id).copied().flatten();
        }
        for key in account.keys.values_mut() {
            key.last_used_at = self.keys.get(&key.id).copied().flatten();
        }
    }
}

#[derive(Serialize, Deserialize)]
struct AccountFile {
    account: Account,
}

/// Takes out all that depends on when, how or by whom the account was read.
fn normalise(account: &mut Account) {
    account.read_at = Timestamp::UNIX_EPOCH;
    account.caller = Caller::Unknown;
    account.presumed_grantless.clear();
    account.granted_at = Default::default();
    account.unread = Unread::default();
    for connection in account.connections.those_mut(|_| true) {
        connection.succeeded_at = None;
        connection.broken = false;
        connection.incomplete = false;
        if let Some(schema) = &mut connection.schema {
            schema.tables.clear();
        }
    }
    for destination in account.destinations.values_mut() {
        if let Some(lake) = &mut destination.lake {
            lake.endpoint = None;
        }
    }
    for gap in account.gaps.values_mut() {
        *gap = Gap::Failed("that failed when the snapshot was taken".into());
    }

    // The API lists these in no fixed order.
    account.roles = account.roles.sorted();
    account.webhooks.sort_by(|a, b| a.id.cmp(&b.id));
    account
        .log_services
        .sort_by(|a, b| a.destination.cmp(&b.destination));
    for key in account.keys.values_mut() {
        if let Some(rules) = &mut key.rules {
            rules.sort();
        }
    }
}

/// A line for each way into each destination, which reads well in a pull request.
fn access_text(account: &Account) -> String {
    let mut lines = vec![format!(
        "# Who reaches each destination of {} ({}). Made from {ACCOUNT_FILE}.",
        account.name, account.id
    )];
    for source in account.gaps.keys() {
        lines.push(format!("# Not read: {source}"));
    }
    let destinations = account
        .destinations
        .values()
        .sorted_by_key(|destination| (&destination.name, &destination.id));
    for destination in destinations {
        let mut everyone = account.who(&destination.id, None);
        everyone.sort_by_key(|(who, _)| (who.name(), who.object()));
        for (who, reach) in everyone {
            let name = match who {
                Principal::User(user) => user.email.clone(),
                Principal::Key(key) => format!("key {}", key.name),
            };
            let level = reach.summary();
            let paths = reach
                .paths
                .iter()
                .map(|path| account.describe_path(path))
                .join(", ");
            lines.push(format!("{}  {name}  {level}  ({paths})", destination.name));
        }
    }
    lines
        .iter()
        .map(|line| format!("{}\n", text::clean(line)))
        .collect()
}

/// The account without its logins, or `None` if the folder has no snapshot.
fn read_account(folder: &Path) -> Result<Option<Account>> {
    let file: Option<AccountFile> = files::read_json(&folder.join(ACCOUNT_FILE), VERSION)?;
    Ok(file.map(|file| file.account))
}

pub fn read(folder: &Path) -> Result<Account> {
    let Some(mut account) = read_account(folder)? else {
        let error = Error::input(format!("there is no snapshot in {}", folder.display()));
        return Err(error.hint("Take one with `fivekeep snapshot DIR`."));
    };
    let logins: Logins = files::read_json(&folder.join(LOGINS_FILE), VERSION)?.unwrap_or_default();
    logins.restore_to(&mut account);
    Ok(account)
}

/// Two readings can be compared only if they are of one account.
pub fn ensure_same(folder: &Path, snapshot: &Account, other: &Account) -> Result<()> {
    let folder = folder.display();
    let is_same = snapshot.id == other.id;
    let cannot_tell = snapshot.id.as_str().is_empty() || other.id.as_str().is_empty();
    if is_same || cannot_tell {
        return Ok(());
    }
    Err(Error::input(format!(
        "{folder} is a snapshot of {} ({}), and not of {} ({})",
        snapshot.name, snapshot.id, other.name, other.id
    )))
}

/// Never replaces a snapshot with one that knows less. Returns the files that it wrote.
pub fn take(folder: &Path, facts: Facts) -> Result<Vec<PathBuf>> {
    ensure_nothing_is_lost(folder, facts)?;
    write(folder, facts.account)
}

/// For a copy of a snapshot.
pub fn write(folder: &Path, account: &Account) -> Result<Vec<PathBuf>> {
    let mut account = account.clone();
    let logins = Logins::take_from(&mut account);
    normalise(&mut account);

    let access_path = folder.join(ACCESS_FILE);
    let logins_path = folder.join(LOGINS_FILE);
    let account_path = folder.join(ACCOUNT_FILE);
    files::write(&access_path, access_text(&account))?;
    files::write_json(&logins_path, VERSION, &logins)?;
    files::write_json(&account_path, VERSION, &AccountFile { account })?;
    Ok(vec![account_path, access_path, logins_path])
}

fn ensure_nothing_is_lost(folder: &Path, facts: Facts) -> Result<()> {
    let account = facts.account;
    let untouched = format!("Nothing in {} was changed.", folder.display());
    if let Some(why) = account.why_partial() {
        let error = Error::unfinished(format!("the account was not read whole: {why}"));
        return Err(error.hint(untouched));
    }
    let Some(old) = read_account(folder).map_err(|error| error.hint(&untouched))? else {
        return Ok(());
    };
    ensure_same(folder, &old, account)?;
    let unproven = facts.vet_losses_since(&old);
    unproven.map_err(|why| {
        why.refusal("the snapshot that is there has more")
            .hint(&untouched)
    })?;
    for &source in account.gaps.keys() {
        let was_read = old.has(source) && (source != Source::Schemas || old.has_schemas());
        if was_read && let Some(why) = account.missing(source) {
            let error = Error::unfinished(format!("the snapshot that is there knows more: {why}"));
            let hint = format!("{untouched} Use a key that can read it, or another folder.");
            return Err(error.hint(hint));
        }
    }
    if old.has_schemas() && !account.has_schemas() && !account.connections.is_empty() {
        let error = Error::input("the snapshot that is there has schema policies");
        return Err(error.hint(format!("{untouched} Add --schemas.")));
    }
    Ok(())
}
