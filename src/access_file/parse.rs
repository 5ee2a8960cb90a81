//! From the file's text to its entries, with the line of every name and of every mistake.

use std::ops::Range;

use itertools::Itertools;
use toml_edit::{Document, Item, TableLike};

use super::VERSION;
use crate::account::Tier;
use crate::error::{Error, Result};
use crate::text;

const FILE_KEYS: &[&str] = &["version", "account", "exclusive", "teams", "users"];
const USER_KEYS: &[&str] = &["account_role", "destinations", "connections"];
/// In the order in which an entry is written.
pub(super) const TEAM_KEYS: &[&str] = &[
    "description",
    "previously",
    "managers",
    "members",
    "account_role",
    "destinations",
    "connections",
];

/// The tables of roles, by the kind of place that each is for.
pub(super) const PLACE_KEYS: [(Tier, &str); 2] = [
    (Tier::Destination, "destinations"),
    (Tier::Connection, "connections"),
];

#[derive(Debug, Clone, Default, PartialEq)]
pub struct AccessFile {
    pub(super) account: Option<Word>,
    pub(super) exclusive: bool,
    pub(super) teams: Vec<FileEntry>,
    pub(super) users: Vec<FileEntry>,
    /// Unknown keys and values of the wrong kind. They are reported along with unknown names.
    pub(super) mistakes: Vec<Mistake>,
}

/// A name as it is written.
#[derive(Debug, Clone, Default, PartialEq)]
pub(super) struct Word {
    pub text: String,
    pub line: usize,
}

/// A team or a user. `None` is a key that is absent.
#[derive(Debug, Clone, Default, PartialEq)]
pub(super) struct FileEntry {
    pub name: Word,
    pub description: Option<Word>,
    pub previously: Option<Word>,
    pub managers: Option<Vec<Word>>,
    pub members: Option<Vec<Word>>,
    pub account_role: Option<Word>,
    /// Places with their roles, for each of `PLACE_KEYS` that is present.
    pub places: Vec<(Tier, Vec<(Word, Word)>)>,
}

#[derive(Debug, Clone, PartialEq)]
pub(super) struct Mistake {
    pub line: usize,
    pub what: String,
}

impl Mistake {
    /// An error that lists them all, if there are any.
    pub fn refuse_any(mistakes: &[Self]) -> Result<()> {
        let in_order = mistakes.iter().sorted_by_key(|mistake| mistake.line);
        let lines = in_order
            .map(|mistake| format!("line {}: {}", mistake.line, mistake.what))
            .collect_vec();
        match lines.as_slice() {
            [] => Ok(()),
            [only] => Err(Error::input(only)),
            _ => Err(Error::input(text::count(lines.len(), "mistake")).with_details(lines)),
        }
    }
}

impl AccessFile {
    /// Fails only if it is not TOML, or is of a later version.
    pub fn parse(source: &str) -> Result<Self> {
        let mut parser = Parser {
            line_ends: source.bytes().positions(|byte| byte == b'\n').collect(),
            mistakes: Vec::new(),
        };
        let document = Document::parse(source).map_err(|error| {
            Error::input(format!(
                "line {}: {}",
                parser.line(error.span()),
                error.message().trim()
            ))
        })?;
        let root = document.as_table();
        match root.get("version").and_then(Item::as_integer) {
            Some(version @ 1..) => Error::unless_readable(version.unsigned_abs(), VERSION)?,
            _ => parser.note(None, "an access file begins with `version = 1`"),
        }
        parser.check_keys(root, FILE_KEYS);
        Ok(Self {
            account: parser.word(root, "account"),
            exclusive: parser.flag(root, "exclusive"),
            teams: parser.entries(root, "teams", TEAM_KEYS),
            users: parser.entries(root, "users", USER_KEYS),
            mistakes: parser.mistakes,
        })
    }
}

type Span = Option<Range<usize>>;

struct Parser {
    /// The offset of each newline.
    line_ends: Vec<usize>,
    mistakes: Vec<Mistake>,
}

fn span_of(table: &dyn TableLike, key: &str) -> Span {
    table.key(key)?.span()
}

impl Parser {
    fn line(&self, span: Span) -> usize {
        let offset = span.map_or(0, |span| span.start);
        self.line_ends.partition_point(|end| *end < offset) + 1
    }

    fn note(&mut self, span: Span, what: impl Into<String>) {
        self.mistakes.push(Mistake {
            line: self.line(span),
            what: what.into(),
        });
    }

    fn at(&self, span: Span, text: &str) -> Word {
        Word {
            text: text.to_owned(),
            line: self.line(span),
        }
    }

    fn check_keys(&mut self, table: &dyn TableLike, known: &[&str]) {
        for (key, _) in table.iter().filter(|(key, _)| !known.contains(key)) {
            let advice = text::did_you_mean(key, known.iter().copied());
            let advice = advice.unwrap_or_else(|| format!("Use {}.", known.join(", ")));
            self.note(
                span_of(table, key),
                format!("there is no key \"{key}\" here. {advice}"),
            );
        }
    }

    /// The value of a key, if it is there and `convert` takes it.
    fn value<'a, T>(
        &mut self,
        table: &'a dyn TableLike,
        key: &str,
        kind: &str,
        convert: impl Fn(&'a Item) -> Option<T>,
    ) -> Option<T> {
        let value = convert(table.get(key)?);
        if value.is_none() {
            self.note(span_of(table, key), format!("\"{key}\" must be {kind}"));
        }
        value
    }

    fn flag(&mut self, table: &dyn TableLike, key: &str) -> bool {
        self.value(table, key, "true or false", Item::as_bool) == Some(true)
    }

    fn word(&mut self, table: &dyn TableLike, key: &str) -> Option<Word> {
        let text = self.value(table, key, "text in quotes", Item::as_str)?;
        Some(self.at(span_of(table, key), text))
    }

    fn words(&mut self, table: &dyn TableLike, key: &str) -> Option<Vec<Word>> {
        let mut words = Vec::new();
        for value in self.value(table, key, "a list of addresses", Item::as_array)? {
            match value.as_str() {
                Some(text) => words.push(self.at(value.span(), text)),
                None => self.note(value.span(), "an address must be in quotes"),
            }
        }
        Some(words)
    }

    fn roles(&mut self, table: &dyn TableLike, key: &str) -> Option<Vec<(Word, Word)>> {
        let kind = "a table, as in { finance_prod = \"View Destination\" }";
        let places = self.value(table, key, kind, Item::as_table_like)?;
        let mut roles = Vec::new();
        for (place, _) in places.iter() {
            if let Some(role) = self.word(places, place) {
                roles.push((self.at(span_of(places, place), place), role));
            }
        }
        Some(roles)
    }

    fn entries(&mut self, root: &dyn TableLike, key: &str, known: &[&str]) -> Vec<FileEntry> {
        let Some(section) = self.value(root, key, "a table", Item::as_table_like) else {
            return Vec::new();
        };
        let mut entries = Vec::new();
        for (name, _) in section.iter() {
            let Some(table) = self.value(section, name, "a table", Item::as_table_like) else {
                continue;
            };
            self.check_keys(table, known);
            let places = PLACE_KEYS
                .iter()
                .filter_map(|(tier, key)| Some((*tier, self.roles(table, key)?)));
            entries.push(FileEntry {
                places: places.collect(),
                name: self.at(span_of(section, name), name),
                description: self.word(table, "description"),
                previously: self.word(table, "previously"),
                managers: self.words(table, "managers"),
                members: self.words(table, "members"),
                account_role: self.word(table, "account_role"),
            });
        }
        entries
    }
}
