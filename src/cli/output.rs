//! One answer in three formats. Rows are JSON objects; a table or CSV shows the chosen fields as text.

use std::io::IsTerminal;

use comfy_table::{ContentArrangement, Table, presets};
use itertools::Itertools;
use serde_json::{Map, Value, json};

use super::terminal;
use crate::{
    account::Account,
    error::{Error, Exit, Result},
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
        }
    }

    /// Takes on the limits of the account that it was worked out from.
    pub fn about(mut self, account: &Account) -> Self {
        self.complete &= account.is_complete();
        self.warn(account.warnings())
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
    pub fn print(self, format: Format) -> Result<Exit> {
        self.warnings.iter().for_each(|warning| terminal::note(format!("warning: {warning}")));
        if !self.complete {
            terminal::note("warning: this answer is partial");
        }
        let cells = |row: &Value, escape: fn(&str) -> String| {
            self.columns.iter().map(|column| escape(&cell(&row[*column]))).collect_vec()
        };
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
                let mut csv = csv::Writer::from_writer(Vec::new());
                csv.write_record(&self.columns).map_err(Error::unfinished)?;
                self.rows
                    .iter()
                    .try_for_each(|row| csv.write_record(cells(row, export::csv_cell)))
                    .map_err(Error::unfinished)?;
                String::from_utf8_lossy(&csv.into_inner().map_err(Error::unfinished)?).into_owned()
            }
            Format::Table => {
                let mut table = Table::new();
                table
                    .load_style(presets::NOTHING)
                    .set_header(self.columns.iter().map(|column| column.replace('_', " ").to_uppercase()));
                table.add_rows(self.rows.iter().map(|row| cells(row, |text| text::clean(text).into_owned())));
                for (column, name) in table.column_iter_mut().zip(&self.columns) {
                    column.set_padding((0, 2));
                    // Names and numbers stay whole; only prose and lists wrap.
                    if self.rows.iter().take(200).all(|row| !cell(&row[*name]).contains(' ')) {
                        column.set_constraint(comfy_table::ColumnConstraint::ContentWidth);
                    }
                }
                if std::io::stdout().is_terminal() {
                    table.set_content_arrangement(ContentArrangement::Dynamic);
                }
                let table = (!self.rows.is_empty()).then(|| table.trim_fmt());
                let footer = self.footer.iter().map(|line| text::clean(line).into_owned());
                let gap = (table.is_some() && !self.footer.is_empty()).then(String::new);
                table.into_iter().chain(gap).chain(footer).map(|line| line + "\n").collect()
            }
        };
        terminal::print(&text)?;
        Ok(if self.complete { Exit::Done } else { Exit::Unfinished })
    }
}
