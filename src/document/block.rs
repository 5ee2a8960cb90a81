//! The parts that a section of the report is made of, as the templates read them.

use serde::Serialize;

#[derive(Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Block {
    Text(String),
    Heading(String),
    Table {
        class: TableClass,
        head: Vec<String>,
        rows: Vec<Vec<String>>,
    },
    Chart(Vec<Bar>),
}

/// A table's CSS class.
#[derive(Serialize)]
#[serde(rename_all = "lowercase")]
pub enum TableClass {
    List,
    Matrix,
}

#[derive(Serialize)]
pub struct Bar {
    pub label: String,
    pub value: String,
    /// Its length, against the longest bar's.
    pub percent: i128,
    /// The value is not simply what was billed.
    pub estimated: bool,
}

pub fn table<const N: usize>(head: [&str; N], rows: Vec<[String; N]>) -> Block {
    Block::Table {
        class: TableClass::List,
        head: head.map(String::from).into(),
        rows: rows.into_iter().map(Vec::from).collect(),
    }
}

/// A table, or the sentence `if_empty` if it has no rows.
pub fn table_or<const N: usize>(head: [&str; N], rows: Vec<[String; N]>, if_empty: &str) -> Block {
    if rows.is_empty() {
        return Block::Text(if_empty.into());
    }
    table(head, rows)
}

pub fn or_not_recorded(value: Option<impl ToString>) -> String {
    value.map_or("not recorded".into(), |value| value.to_string())
}

#[derive(Serialize)]
pub struct Section {
    pub title: &'static str,
    pub blocks: Vec<Block>,
}
