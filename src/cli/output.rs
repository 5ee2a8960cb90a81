//! One answer in three formats. Rows are JSON objects; a table or CSV shows the chosen fields as text.

use std::io::IsTerminal;

use comfy_table::{ContentArrangement, Table, presets};
use itertools::Itertools;
use serde_json::{Map, Value, json};

use super::terminal;
use crate::{
    account::Account,
    error::{Exit, Result},
    export, text,
};

#[derive(Clone, Copy, Debug, Default, PartialEq, clap::ValueEnum)]
pub enum Format {
    #[default]
    Table,
    Json,
    Csv,
}

pub struct Answer {
    pub complete: bool,
    pub warnings: Vec<String>,
    columns: Vec<&'static str>,
    rows: Vec<Value>,
    /// More top-level fields for JSON.
    extra: Map<String, Value>,
    /// Lines after a table.
    footer: Vec<String>,
    /// Columns for CSV alone.
    unshown: &'static [&'static str],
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

impl Answer {
    pub fn new(columns: &[&'static str], rows: impl IntoIterator<Item = Value>) -> Self {
        Self {
            complete: true,
            warnings: Vec::new(),
            columns: columns.to_vec(),
            rows: rows.into_iter().collect(),
            extra: Map::new(),
            footer: Vec::new(),
            unshown: &[],
        }
    }

    /// Takes on the limits of the account that it was worked out from.
    pub fn about(mut self, account: &Account) -> Self {
        self.complete &= account.is_complete();
        self.warn(account.warnings())
    }

    pub fn not_in_table(self, unshown: &'static [&'static str]) -> Self {
        Self { unshown, ..self }
    }

    /// The files that a command wrote.
    pub fn files<'a>(paths: impl IntoIterator<Item = &'a std::path::PathBuf>) -> Self {
        Self::new(
            &["written"],
            paths
                .into_iter()
                .map(|path| json!({"written": path.to_string_lossy()})),
        )
    }

    pub fn warn(mut self, warnings: impl IntoIterator<Item = String>) -> Self {
        self.warnings.extend(warnings);
        self
    }

    pub fn with(mut self, field: &str, value: impl serde::Serialize) -> Self {
        self.extra.insert(field.to_owned(), json!(value));
        self
    }

    pub fn footer(mut self, lines: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.footer.extend(lines.into_iter().map(Into::into));
        self
    }

    /// Gives `Unfinished` for an incomplete answer, and otherwise `Done`.
    pub fn print(mut self, format: Format) -> Result<Exit> {
        self.columns
            .retain(|column| format != Format::Table || !self.unshown.contains(column));
        self.warnings
            .iter()
            .for_each(|warning| terminal::note(format!("warning: {warning}")));
        if !self.complete {
            terminal::note("warning: this answer is partial");
        }
        let text = match format {
            Format::Json => {
                let head = [
                    ("complete", json!(self.complete)),
                    ("warnings", json!(self.warnings)),
                    ("rows", Value::Array(self.rows)),
                ];
                export::json(
                    &head
                        .into_iter()
                        .map(|(name, value)| (name.to_owned(), value))
                        .chain(self.extra)
                        .collect::<Map<_, _>>(),
                ) + "\n"
            }
            Format::Csv => {
                let header = self.columns.iter().map(ToString::to_string).collect_vec();
                export::csv([header].into_iter().chain(self.rows.iter().map(|row| {
                    self.columns
                        .iter()
                        .map(|column| cell(&row[*column]))
                        .collect()
                })))?
            }
            Format::Table => {
                let mut table = Table::new();
                table.load_style(presets::NOTHING).set_header(
                    self.columns
                        .iter()
                        .map(|column| column.replace('_', " ").to_uppercase()),
                );
                let shown = |value: &Value| {
                    value
                        .as_u64()
                        .map_or_else(|| text::clean(&cell(value)).into_owned(), text::thousands)
                };
                table.add_rows(
                    self.rows
                        .iter()
                        .map(|row| self.columns.iter().map(|column| shown(&row[*column]))),
                );
                for (column, name) in table.column_iter_mut().zip(&self.columns) {
                    column.set_padding((0, 2));
                    if name.ends_with("_mar") || name.ends_with("usd") {
                        column.set_cell_alignment(comfy_table::CellAlignment::Right);
                    }
                    // Names and numbers stay whole; only prose and lists wrap.
                    if self
                        .rows
                        .iter()
                        .take(200)
                        .all(|row| !cell(&row[*name]).contains(' '))
                    {
                        column.set_constraint(comfy_table::ColumnConstraint::ContentWidth);
                    }
                }
                if std::io::stdout().is_terminal() {
                    table.set_content_arrangement(ContentArrangement::Dynamic);
                }
                let table = (!self.rows.is_empty()).then(|| table.trim_fmt());
                let footer = self
                    .footer
                    .iter()
                    .map(|line| text::clean(line).into_owned());
                let gap = (table.is_some() && !self.footer.is_empty()).then(String::new);
                table
                    .into_iter()
                    .chain(gap)
                    .chain(footer)
                    .map(|line| line + "\n")
                    .collect()
            }
        };
        terminal::print(&text)?;
        Ok(if self.complete {
            Exit::Done
        } else {
            Exit::Unfinished
        })
    }
}
