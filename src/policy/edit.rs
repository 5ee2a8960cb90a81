//! Changes to the policy's text that leave its comments and layout alone.

use toml_edit::{Array, ArrayOfTables, DocumentMut, Item, Table, TableLike, Value};

use super::{Day, Exception, Policy, VERSION};
use crate::{
    account::AccountId,
    error::{Error, Result},
};

#[derive(Clone, Debug, PartialEq)]
pub enum Setting {
    Text(String),
    Flag(bool),
    List(Vec<String>),
    Day(Day),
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
    Set(Vec<String>, Setting),
    /// Adds an exception, replacing any for the same finding.
    Except(Exception),
    Unexcept {
        check: String,
        subject: String,
    },
}

impl Edit {
    pub fn set(path: &[&str], setting: Setting) -> Self {
        Self::Set(path.iter().map(ToString::to_string).collect(), setting)
    }

    pub fn attest(what: &str, by: &str, date: Day, note: &str) -> Vec<Self> {
        let fields = [
            ("by", Setting::typed(by)),
            ("date", Setting::Day(date)),
            ("note", Setting::typed(note)),
        ];
        fields
            .into_iter()
            .map(|(field, setting)| Self::set(&["attestations", what, field], setting))
            .collect()
    }
}

const PREFACE: &str = "# The rules and decisions of one Fivetran account, for fivekeep. It holds no secret: keep it in git.\n";

/// The policy's text after some edits, which is checked to be a valid policy.
pub fn edited(source: &str, account: &AccountId, edits: &[Edit]) -> Result<(String, Policy)> {
    Policy::parse(source)?;
    let start = if source.trim().is_empty() {
        format!("{PREFACE}version = {VERSION}\n")
    } else {
        source.to_owned()
    };
    let mut document: DocumentMut = start.parse().map_err(Error::input)?;
    document
        .entry("version")
        .or_insert(i64::from(VERSION).into());
    if !account.as_str().is_empty() {
        document.entry("account").or_insert(account.as_str().into());
    }
    for edit in edits {
        match edit {
            Edit::Set(path, setting) => set(document.as_table_mut(), path, setting),
            Edit::Unexcept { check, subject } => {
                remove_exception(exceptions(&mut document)?, check, subject)
            }
            Edit::Except(Exception {
                check,
                subject,
                reason,
                expires,
                by,
            }) => {
                let mut table = Table::new();
                let by = Setting::typed(by.as_deref().unwrap_or_default());
                let fields = [
                    ("check", Setting::typed(check)),
                    ("subject", Setting::typed(subject)),
                    ("reason", Setting::typed(reason)),
                ];
                for (field, setting) in fields
                    .into_iter()
                    .chain([("expires", Setting::Day(*expires)), ("by", by)])
                {
                    set(&mut table, &[field.to_owned()], &setting);
                }
                let list = exceptions(&mut document)?;
                remove_exception(list, check, subject);
                list.push(table);
            }
        }
    }
    let text = document.to_string();
    let text = if source.contains("\r\n") {
        text.replace("\r\n", "\n").replace('\n', "\r\n")
    } else {
        text
    };
    let policy = Policy::parse(&text)?;
    Ok((text, policy))
}

fn set(table: &mut dyn TableLike, path: &[String], setting: &Setting) {
    let Some((name, rest)) = path.split_first() else {
        return;
    };
    let key = table
        .iter()
        .map(|(key, _)| key)
        .find(|key| key.eq_ignore_ascii_case(name))
        .unwrap_or(name)
        .to_owned();
    match (setting.value(), table.get_mut(&key)) {
        (None, None) => {}
        (_, Some(item)) if !rest.is_empty() => {
            if let Some(inner) = item.as_table_like_mut() {
                set(inner, rest, setting);
            }
        }
        (None, Some(_)) => drop(table.remove(&key)),
        (Some(mut value), Some(item)) => {
            if let Some(old) = item.as_value() {
                *value.decor_mut() = old.decor().clone();
            }
            *item = value.into();
        }
        (Some(value), None) if rest.is_empty() => drop(table.insert(&key, value.into())),
        (Some(_), None) => {
            let mut inner = Table::new();
            inner.set_implicit(true);
            set(&mut inner, rest, setting);
            table.insert(&key, inner.into());
        }
    }
}

fn exceptions(document: &mut DocumentMut) -> Result<&mut ArrayOfTables> {
    let item = document.entry("exceptions").or_insert(Item::None);
    if !item.is_array_of_tables() {
        *item = Item::ArrayOfTables(
            std::mem::take(item)
                .into_array_of_tables()
                .unwrap_or_default(),
        );
    }
    item.as_array_of_tables_mut()
        .ok_or_else(|| Error::input("`exceptions` is not a list of tables"))
}

fn remove_exception(list: &mut ArrayOfTables, check: &str, subject: &str) {
    let is = |table: &Table, field, wanted| {
        table
            .get(field)
            .and_then(Item::as_str)
            .is_some_and(|text| text.eq_ignore_ascii_case(wanted))
    };
    list.retain(|table| !(is(table, "check", check) && is(table, "subject", subject)));
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn comments_survive_and_names_match_in_any_case() {
        let source = "# ours\nversion = 1\nscim = false # until March\n\n# the agency\n[people.\"Lee@t.example\"]\njob = \"analyst\"\n";
        let edits = [
            Edit::set(&["scim"], Setting::Flag(true)),
            Edit::set(
                &["people", "lee@t.example", "job"],
                Setting::typed("contractor"),
            ),
        ];
        let (text, _) = edited(source, &"acct".into(), &edits).unwrap();
        assert_eq!(
            text,
            "# ours\nversion = 1\nscim = true # until March\naccount = \"acct\"\n\n# the agency\n[people.\"Lee@t.example\"]\njob = \"contractor\"\n"
        );
    }

    #[test]
    fn an_exception_replaces_its_predecessor_and_text_stays_text() {
        let exception = |reason: &str| {
            let (check, subject) = ("dormant-user".into(), "a@t.example".into());
            Edit::Except(Exception {
                check,
                subject,
                reason: reason.into(),
                expires: "2027-01-01".parse().unwrap(),
                by: None,
            })
        };
        let hostile = "leave\"\nscim = true";
        let (_, policy) = edited(
            "exceptions = []",
            &"acct".into(),
            &[exception("old"), exception(hostile)],
        )
        .unwrap();
        assert_eq!(
            policy
                .exceptions
                .iter()
                .map(|exception| exception.reason.as_str())
                .collect::<Vec<_>>(),
            [hostile]
        );
        assert_eq!(policy.scim, None);
    }

    #[test]
    fn an_edit_that_would_break_the_policy_is_refused() {
        assert!(
            edited(
                "",
                &"acct".into(),
                &[Edit::set(
                    &["people", "a@t.example", "job"],
                    Setting::typed("wizard")
                )]
            )
            .is_err()
        );
    }
}
