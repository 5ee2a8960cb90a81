//! What a run of the binary left, and assertions on it.

use std::process::Output;

use fivekeep::testing::SECRET;
use itertools::Itertools;
use serde_json::Value;

#[derive(Debug)]
pub struct Out {
    /// -1 if a signal ended the process.
    pub code: i32,
    pub stdout: String,
    pub stderr: String,
}

impl From<Output> for Out {
    /// No run may panic or print the API secret, whatever else its test asserts.
    fn from(output: Output) -> Self {
        let text = |bytes| String::from_utf8(bytes).unwrap();
        let out = Self {
            code: output.status.code().unwrap_or(-1),
            stdout: text(output.stdout),
            stderr: text(output.stderr),
        };
        assert!(!out.stderr.contains("panicked"), "{}", out.all());
        out.never_says(SECRET)
    }
}

impl Out {
    pub fn all(&self) -> String {
        format!("{}\n{}", self.stdout, self.stderr)
    }

    #[track_caller]
    pub fn exits(self, code: i32) -> Self {
        assert_eq!(self.code, code, "{}", self.all());
        self
    }

    #[track_caller]
    pub fn says(self, text: &str) -> Self {
        assert!(self.all().contains(text), "no {text:?} in:\n{}", self.all());
        self
    }

    #[track_caller]
    pub fn never_says(self, text: &str) -> Self {
        assert!(!self.all().contains(text), "{text:?} in:\n{}", self.all());
        self
    }

    #[track_caller]
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap_or_else(|error| panic!("{error}: {}", self.all()))
    }

    #[track_caller]
    pub fn rows(&self) -> Vec<Value> {
        self.json()["rows"].as_array().unwrap().clone()
    }

    /// The one row whose `field` is `value`.
    #[track_caller]
    pub fn row(&self, field: &str, value: &str) -> Value {
        let mut rows: Vec<_> = self
            .rows()
            .into_iter()
            .filter(|row| row[field] == value)
            .collect();
        assert_eq!(
            rows.len(),
            1,
            "rows with {field} = {value} in {}",
            self.stdout
        );
        rows.remove(0)
    }
}

/// Some fields of each row, joined by spaces.
pub fn fields(out: &Out, names: &str) -> Vec<String> {
    let line = |row: &Value| names.split(' ').map(|name| unquoted(&row[name])).join(" ");
    out.rows().iter().map(line).collect()
}

fn unquoted(value: &Value) -> String {
    match value {
        Value::String(text) => text.clone(),
        other => other.to_string(),
    }
}
