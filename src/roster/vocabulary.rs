//! The headers and statuses in `assets/roster.toml`.

use std::sync::LazyLock;

use serde::Deserialize;

use crate::{asset, text};

/// Only their letters and digits, in lower case.
#[derive(Deserialize)]
#[serde(from = "Vec<String>")]
pub struct Words(Vec<String>);

impl From<Vec<String>> for Words {
    fn from(words: Vec<String>) -> Self {
        Self(words.iter().map(|word| text::squash(word)).collect())
    }
}

impl Words {
    pub fn iter(&self) -> impl Iterator<Item = &str> {
        self.0.iter().map(String::as_str)
    }

    pub fn has(&self, word: &str) -> bool {
        self.0.contains(&text::squash(word))
    }

    /// Whether one of them is any part of the text.
    pub fn occur_in(&self, text: &str) -> bool {
        let squashed = text::squash(text);
        self.iter().any(|word| squashed.contains(word))
    }
}

#[derive(Deserialize)]
pub struct Headers {
    pub address: Words,
    pub foreign: Words,
    pub status: Words,
    pub yes_means_gone: Words,
    pub yes_means_here: Words,
    pub end_date: Words,
    pub status_date: Words,
    pub unrelated: Words,
    pub leaving: Words,
    pub job: Words,
    pub group: Words,
    pub kind: Words,
    pub neutral: Words,
}

#[derive(Deserialize)]
pub struct Values {
    pub yes: Words,
    pub no: Words,
    pub gone_words: Words,
    pub gone: Words,
    pub here: Words,
    pub hedges: Words,
    pub no_date: Words,
}

#[derive(Deserialize)]
pub struct Vocabulary {
    pub headers: Headers,
    pub values: Values,
}

pub static VOCABULARY: LazyLock<Vocabulary> =
    LazyLock::new(|| asset::table(include_str!("../../assets/roster.toml"), "roster"));
