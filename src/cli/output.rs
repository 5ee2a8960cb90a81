//! One answer in three formats. Rows are JSON objects; a table or CSV shows the chosen fields as
//! text.

use std::collections::HashSet;
use std::io::IsTerminal;
use std::path::PathBuf;

use comfy_table::{CellAlignment, ColumnConstraint, ContentArrangement, Table, presets};
use itertools::Itertools;
use serde::Serialize;
use serde_json::{Map, Value, json};

use super::terminal;
use crate::account::Account;
use crate::document::escape;
use crate::error::{Exit, Result};
use crate::text;

/// How many rows of a table are looked at to tell whether a column holds prose.
const SAMPLED_ROWS: usize = 200;

#[derive(Clone, Copy, Debug, Default, PartialEq, clap::ValueEnum)]
pub enum Format {
    #[default]
    Table,
    Json,
    Csv,
}

#[derive(Clone)]
pub struct Answer {
    /// False if something could not be read or done, which the exit code then says too.
    pub complete: bool,
    pub warnings: Vec<String>,
    /// The fields of a row that CSV and the table show. JSON shows them all.
    columns: Vec<&'static str>,
    /// Those of the columns that the table leaves out.
    csv_only: &'static [&'static str],
    rows: Vec<Value>,
    /// Other columns and rows for the table, where people want less than a script.
    summary: Option<(Vec<&'static str>, Vec<Value>)>,
    /// More top-level fields for JSON.
    extra: Map<String, Value>,
    /// Lines before a table.
    headline: Vec<String>,
    /// Lines after a table.
    footer: Vec<String>,
}

impl Answer {
    pub fn new(columns: &[&'static str], rows: impl IntoIterator<Item = Value>) -> Self {
        Self {
            complete: true,
            warnings: Vec::new(),
            columns: columns.to_vec(),
            csv_only: &[],
            rows: rows.into_iter().collect(),
            summary: None,
            extra: Map::new(),
            headline: Vec::new(),
            footer: Vec::new(),
        }
    }

    /// The files that a command wrote.
    pub fn files<'a>(paths: impl IntoIterator<Item = &'a PathBuf>) -> Self {
        let row = |path: &PathBuf| json!({"written": path.to_string_lossy()});
        Self::new(&["written"], paths.into_iter().map(row))
    }

    /// Takes on the limits of the account that it was worked out from.
    pub fn about(mut self, account: &Account) -> Self {
        self.complete &= account.is_complete() && !account.is_continued;
        self.warn(account.warnings())
    }

    /// What a table shows in place of the rows.
    pub fn summarised(
        self,
        columns: &[&'static str],
        rows: impl IntoIterator<Item = Value>,
    ) -> Self {
        Self {
            summary: Some((columns.to_vec(), rows.into_iter().collect())),
            ..self
        }
    }

    pub fn not_in_table(self, csv_only: &'static [&'static str]) -> Self {
        Self { csv_only, ..self }
    }

    pub fn warn(mut self, warnings: impl IntoIterator<Item = String>) -> Self {
        for warning in warnings {
            if !self.warnings.contains(&warning) {
                self.warnings.push(warning);
            }
        }
        self
    }

    /// Adds a top-level field, which only JSON shows.
    pub fn with(mut self, field: &str, value: impl Serialize) -> Self {
        self.extra.insert(field.to_owned(), json!(value));
        self
    }

    /// Adds a line before the rows, which only a table shows.
    pub fn headline(mut self, line: impl Into<String>) -> Self {
        self.headline.push(line.into());
        self
    }

    /// Adds lines after the rows, which only a table shows.
    pub fn footer(mut self, lines: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.footer.extend(lines.into_iter().map(Into::into));
        self
    }

    /// Only what an `earlier` answer to the same question lacked.
    pub fn beyond(mut self, earlier: &Self) -> Self {
        let shown: HashSet<_> = earlier.rows.iter().collect();
        self.rows.retain(|row| !shown.contains(row));
        self.warnings
            .retain(|line| !earlier.warnings.contains(line));
        self.footer.retain(|line| !earlier.footer.contains(line));
        if self.rows.is_empty() {
            self.headline.clear();
        }
        self
    }

    pub fn has_rows(&self) -> bool {
        !self.rows.is_empty()
    }

    /// Gives `Unfinished` for an incomplete answer, and otherwise `Done`.
    pub fn print(self, format: Format) -> Result<Exit> {
        for warning in &self.warnings {
            terminal::note(format!("warning: {warning}"));
        }
        let mut exit = Exit::Done;
        if !self.complete {
            terminal::note("warning: this answer is partial");
            exit = Exit::Unfinished;
        }
        let text = match format {
            Format::Json => self.into_json(),
            Format::Csv => self.to_csv()?,
            Format::Table => self.into_table_and_footer(),
        };
        terminal::print(&text)?;
        Ok(exit)
    }

    fn into_json(self) -> String {
        let mut fields = Map::new();
        fields.insert("complete".into(), json!(self.complete));
        fields.insert("warnings".into(), json!(self.warnings));
        fields.insert("rows".into(), Value::Array(self.rows));
        fields.extend(self.extra);
        escape::json(&fields) + "\n"
    }

    fn to_csv(&self) -> Result<String> {
        let header = self.columns.iter().map(ToString::to_string).collect_vec();
        let records = self.rows.iter().map(|row| {
            let cells = self.columns.iter().map(|column| cell(&row[*column]));
            cells.collect_vec()
        });
        escape::csv([header].into_iter().chain(records))
    }

    fn into_table_and_footer(mut self) -> String {
        if let Some((columns, rows)) = self.summary.take() {
            self.columns = columns;
            self.rows = rows;
        }
        let mut output = String::new();
        for line in &self.headline {
            output += &format!("{}\n\n", text::clean(line));
        }
        if !self.rows.is_empty() {
            output += &(self.to_table().trim_fmt() + "\n");
            if !self.footer.is_empty() {
                output.push('\n');
            }
        }
        for line in &self.footer {
            output.push_str(&text::clean(line));
            output.push('\n');
        }
        output
    }

    fn to_table(&self) -> Table {
        let mut names = self.columns.clone();
        names.retain(|name| !self.csv_only.contains(name));

        let mut table = Table::new();
        table.load_style(presets::NOTHING);
        table.set_header(names.iter().map(|name| heading(name)));
        for row in &self.rows {
            table.add_row(names.iter().map(|name| table_cell(&row[*name])));
        }
        for (column, name) in table.column_iter_mut().zip(names) {
            column.set_padding((0, 2));
            if name.ends_with("_mar") || name.ends_with("usd") {
                column.set_cell_alignment(CellAlignment::Right);
            }
            // Names and numbers stay whole; only prose and lists wrap.
            if !self.holds_prose(name) {
                column.set_constraint(ColumnConstraint::ContentWidth);
            }
        }
        if std::io::stdout().is_terminal() {
            table.set_content_arrangement(ContentArrangement::Dynamic);
        }
        table
    }

    fn holds_prose(&self, column: &str) -> bool {
        let mut sample = self.rows.iter().take(SAMPLED_ROWS);
        sample.any(|row| cell(&row[column]).contains(' '))
    }
}

fn heading(column: &str) -> String {
    column.replace('_', " ").to_uppercase()
}

/// A value as one cell. An object shows its `text`.
fn cell(value: &Value) -> String {
    match value {
        Value::Null => String::new(),
        Value::String(text) => text.clone(),
        Value::Array(items) => items.iter().map(cell).join("; "),
        Value::Object(_) => cell(&value["text"]),
        other => other.to_string(),
    }
}

/// A cell for a person to read: safe for a terminal, and with separators in a large number.
fn table_cell(value: &Value) -> String {
    match value.as_u64() {
        Some(number) => text::thousands(number),
        None => text::clean(&cell(value)).into_owned(),
    }
}
