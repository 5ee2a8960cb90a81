//! Changes to the policy's text that leave its comments and layout alone.

use std::mem;

use toml_edit::{Array, ArrayOfTables, DocumentMut, Item, Table, TableLike, Value};

use super::{Day, Exception, Policy, VERSION};
use crate::account::AccountId;
use crate::error::{Error, Result};
use crate::text;

/// The new value of one key.
#[derive(Clone, Debug, PartialEq)]
pub enum Setting {
    Text(String),
    Flag(bool),
    List(Vec<String>),
    Day(Day),
    /// Removes the key.
    Unset,
}

impl Setting {
    /// What was typed into a field, where nothing means "remove it".
    pub fn typed(text: &str) -> Self {
        if text.trim().is_empty() {
            Self::Unset
        } else {
            Self::Text(text.trim().to_owned())
        }
    }

    fn value(&self) -> Option<Value> {
        match self {
            Self::Text(text) => Some(text.into()),
            Self::Flag(flag) => Some((*flag).into()),
            Self::List(items) => Some(items.iter().collect::<Array>().into()),
            Self::Day(day) => day.to_string().parse().ok(),
            Self::Unset => None,
        }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub enum Edit {
    /// Sets the key at a path of table names.
    Set(Vec<String>, Setting),
    /// Adds an exception, replacing any for the same finding.
    Except(Exception),
    /// Removes the exceptions for a finding: all of them, or the one for exactly these roles.
    Unexcept {
        check: String,
        subject: String,
        roles: Option<Vec<String>>,
    },
}

impl Edit {
    /// The word that the account's plan has no teams.
    pub fn no_teams() -> Self {
        Self::set(&["teams"], Setting::Flag(false))
    }

    pub fn set(path: &[&str], setting: Setting) -> Self {
        Self::Set(path.iter().map(ToString::to_string).collect(), setting)
    }

    pub fn attest(what: &str, by: &str, date: Day, note: &str) -> Vec<Self> {
        let field = |name, setting| Self::set(&["attestations", what, name], setting);
        vec![
            field("by", Setting::typed(by)),
            field("date", Setting::Day(date)),
            field("note", Setting::typed(note)),
        ]
    }

    pub(super) fn apply(&self, document: &mut DocumentMut) -> Result<()> {
        match self {
            Self::Set(path, setting) => set_path(document.as_table_mut(), path, setting),
            Self::Except(exception) => {
                let list = exceptions(document)?;
                remove_exception(
                    list,
                    &exception.check,
                    &exception.subject,
                    Some(&exception.roles),
                );
                list.push(exception_table(exception));
            }
            Self::Unexcept {
                check,
                subject,
                roles,
            } => {
                remove_exception(exceptions(document)?, check, subject, roles.as_deref());
            }
        }
        Ok(())
    }
}

const PREFACE: &str = "# The rules and decisions of one Fivetran account, for fivekeep. \
                       It holds no secret: keep it in git.\n";

/// The policy's text after some edits, which is checked to be a valid policy.
pub fn edited(source: &str, account: &AccountId, edits: &[Edit]) -> Result<(String, Policy)> {
    let mut document = open(source, account)?;
    for edit in edits {
        edit.apply(&mut document)?;
    }
    let text = text::with_line_endings_of(source, document.to_string());
    let policy = Policy::parse(&text)?;
    Ok((text, policy))
}

/// A valid policy's text, ready to be edited, with its version and its account filled in.
fn open(source: &str, account: &AccountId) -> Result<DocumentMut> {
    Policy::parse(source)?;
    let text = if source.trim().is_empty() {
        format!("{PREFACE}version = {VERSION}\n")
    } else {
        source.to_owned()
    };
    let mut document: DocumentMut = text.parse().map_err(Error::input)?;
    document
        .entry("version")
        .or_insert(i64::from(VERSION).into());
    if !account.as_str().is_empty() {
        document.entry("account").or_insert(account.as_str().into());
    }
    Ok(document)
}

/// Sets a key inside nested tables, and makes the tables that a new value needs.
fn set_path(table: &mut dyn TableLike, path: &[String], setting: &Setting) {
    let Some((name, rest)) = path.split_first() else {
        return;
    };
    let key = spelling_in(table, name);
    if rest.is_empty() {
        set_key(table, &key, setting);
        return;
    }
    if let Some(item) = table.get_mut(&key) {
        if let Some(inner) = item.as_table_like_mut() {
            set_path(inner, rest, setting);
        }
    } else if setting.value().is_some() {
        let mut inner = Table::new();
        inner.set_implicit(true);
        set_path(&mut inner, rest, setting);
        table.insert(&key, inner.into());
    }
}

/// A name in the letter case that the table already has it in, if it has it.
pub(super) fn spelling_in(table: &dyn TableLike, name: &str) -> String {
    let mut keys = table.iter().map(|(key, _)| key);
    let existing = keys.find(|key| key.eq_ignore_ascii_case(name));
    existing.unwrap_or(name).to_owned()
}

fn set_key(table: &mut dyn TableLike, key: &str, setting: &Setting) {
    let Some(mut value) = setting.value() else {
        table.remove(key);
        return;
    };
    let Some(item) = table.get_mut(key) else {
        table.insert(key, value.into());
        return;
    };
    // The decor holds the comment after the old value.
    if let Some(old) = item.as_value() {
        *value.decor_mut() = old.decor().clone();
    }
    *item = value.into();
}

/// The `[[exceptions]]` tables. An inline list is turned into those first.
fn exceptions(document: &mut DocumentMut) -> Result<&mut ArrayOfTables> {
    let item = document.entry("exceptions").or_insert(Item::None);
    if !item.is_array_of_tables() {
        let tables = mem::take(item).into_array_of_tables().unwrap_or_default();
        *item = Item::ArrayOfTables(tables);
    }
    item.as_array_of_tables_mut()
        .ok_or_else(|| Error::input("`exceptions` is not a list of tables"))
}

fn exception_table(exception: &Exception) -> Table {
    let by = exception.by.as_deref().unwrap_or_default();
    let mut table = Table::new();
    set_key(&mut table, "check", &Setting::typed(&exception.check));
    set_key(&mut table, "subject", &Setting::typed(&exception.subject));
    if !exception.roles.is_empty() {
        set_key(&mut table, "roles", &Setting::List(exception.roles.clone()));
    }
    set_key(&mut table, "reason", &Setting::typed(&exception.reason));
    set_key(&mut table, "expires", &Setting::Day(exception.expires));
    set_key(&mut table, "by", &Setting::typed(by));
    table
}

fn remove_exception(
    list: &mut ArrayOfTables,
    check: &str,
    subject: &str,
    roles: Option<&[String]>,
) {
    let has_the_roles = |table: &Table| {
        let listed = table
            .get("roles")
            .and_then(Item::as_array)
            .into_iter()
            .flatten();
        roles.is_none_or(|roles| listed.filter_map(|role| role.as_str()).eq(roles))
    };
    list.retain(|table| {
        !(has_text(table, "check", check)
            && has_text(table, "subject", subject)
            && has_the_roles(table))
    });
}

fn has_text(table: &Table, key: &str, wanted: &str) -> bool {
    let text = table.get(key).and_then(Item::as_str);
    text.is_some_and(|text| text.eq_ignore_ascii_case(wanted))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn except(reason: &str) -> Edit {
        Edit::Except(Exception {
            check: "dormant-user".into(),
            subject: "a@t.example".into(),
            roles: Vec::new(),
            reason: reason.into(),
            expires: "2027-01-01".parse().unwrap(),
            by: None,
        })
    }

    fn set_job(address: &str, job: &str) -> Edit {
        Edit::set(&["people", address, "job"], Setting::typed(job))
    }

    #[test]
    fn an_exception_for_other_roles_leaves_the_earlier_one_as_it_is() {
        let keep = |role: &str, reason: &str| {
            Edit::Except(Exception {
                check: "direct-grant".into(),
                subject: "a@t.example".into(),
                roles: vec![role.into()],
                reason: reason.into(),
                expires: "2027-01-01".parse().unwrap(),
                by: None,
            })
        };
        let edits = [
            keep("on prod", "first"),
            keep("on dev", "second"),
            keep("on dev", "third"),
        ];
        let (_, policy) = edited("", &"t".into(), &edits).unwrap();
        let reasons: Vec<_> = policy.exceptions.iter().map(|it| &it.reason).collect();
        assert_eq!(reasons, ["first", "third"]);
    }

    #[test]
    fn comments_survive_and_names_match_in_any_case() {
        let before = r#"# ours
version = 1
scim = false # until March

# the agency
[people."Lee@t.example"]
job = "analyst"
"#;
        let after = r#"# ours
version = 1
scim = true # until March
account = "acct"

# the agency
[people."Lee@t.example"]
job = "contractor"
"#;
        let edits = [
            Edit::set(&["scim"], Setting::Flag(true)),
            set_job("lee@t.example", "contractor"),
        ];
        let (text, _) = edited(before, &"acct".into(), &edits).unwrap();
        assert_eq!(text, after);
    }

    #[test]
    fn an_exception_replaces_its_predecessor_and_text_stays_text() {
        let hostile = "leave\"\nscim = true";
        let edits = [except("old"), except(hostile)];
        let (_, policy) = edited("exceptions = []", &"acct".into(), &edits).unwrap();
        assert_eq!(policy.exceptions.len(), 1);
        assert_eq!(policy.exceptions[0].reason, hostile);
        assert_eq!(policy.scim, None);
    }

    #[test]
    fn an_edit_that_would_break_the_policy_is_refused() {
        let edits = [set_job("a@t.example", "wizard")];
        assert!(edited("", &"acct".into(), &edits).is_err());
    }
}
