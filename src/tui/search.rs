//! Fuzzy matching for filters and pickers.

use std::cmp::Reverse;

use fuzzy_matcher::FuzzyMatcher;
use fuzzy_matcher::skim::SkimMatcherV2;
use itertools::Itertools;

use crate::tui::content::{Line, Sheet};

pub const NO_MATCH: &str = "Nothing matches. Esc clears the filter.";

/// Scoring is the slow part, and nobody reads this far down.
const SCORED: usize = 400;

/// The positions of the lower-case `texts` that match every word of `query`, best first. While any
/// text holds the words as they are typed, abbreviations are left out.
pub fn rank(query: &str, texts: &[String]) -> Vec<usize> {
    let query = query.to_lowercase();
    let words: Vec<_> = query.split_whitespace().collect();
    let Some(first_word) = words.first() else {
        return (0..texts.len()).collect();
    };
    let mut matches = matching(texts, &words, |text, word| text.contains(word));
    // A longer name that holds `prd/salesforce` must not hide `prod/salesforce`.
    let is_loose =
        |position: &usize| closeness(&texts[*position], query.trim()) == Closeness::Elsewhere;
    if matches.is_empty() || (first_word.contains('/') && matches.iter().all(is_loose)) {
        matches = matching(texts, &words, |text, word| {
            text.contains(word) || has_abbreviation(text, word)
        });
    }

    // A cheap order first, which decides what is worth scoring.
    matches.sort_by_cached_key(|position| texts[*position].find(first_word).unwrap_or(usize::MAX));
    let matcher = SkimMatcherV2::default().respect_case();
    let scored = matches.len().min(SCORED);
    matches[..scored].sort_by_cached_key(|position| {
        let text = &texts[*position];
        (
            closeness(text, query.trim()),
            Reverse(score(&matcher, text, &words)),
        )
    });
    matches
}

/// Leaves the lines of a sheet that match, in their order.
pub fn filter_sheet(sheet: &mut Sheet, query: &str) {
    let text = |line: &Line| {
        line.pieces()
            .map(|piece| &piece.text)
            .join(" ")
            .to_lowercase()
    };
    let texts = sheet.lines.iter().map(text).collect_vec();
    let matches = rank(query, &texts).into_iter().sorted();
    sheet.lines = matches
        .map(|position| sheet.lines[position].clone())
        .collect();
    if sheet.lines.is_empty() {
        sheet.text(NO_MATCH);
    }
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Closeness {
    Exact,
    Prefix,
    /// What follows the slash is the whole name of the connection.
    SameConnection,
    Elsewhere,
}

/// A text begins with its name, which a space ends.
fn closeness(text: &str, query: &str) -> Closeness {
    let name = text.split_whitespace().next().unwrap_or_default();
    let connection = query.rfind('/').map(|slash| &query[slash..]);
    match text.trim_start().strip_prefix(query) {
        Some(rest) if rest.is_empty() || rest.starts_with(' ') => Closeness::Exact,
        Some(_) => Closeness::Prefix,
        None if connection.is_some_and(|connection| name.ends_with(connection)) => {
            Closeness::SameConnection
        }
        None => Closeness::Elsewhere,
    }
}

/// `fnprd` for `finance_prod`: from the start of a word, within one name, and not far apart.
fn has_abbreviation(text: &str, word: &str) -> bool {
    let Some(initial) = word.chars().next() else {
        return false;
    };
    text.match_indices(initial).any(|(start, _)| {
        let starts_a_word = !text[..start].ends_with(char::is_alphanumeric);
        let name = text[start..].split(' ').next().unwrap_or_default();
        starts_a_word
            && has_letters_in_order(&name[..name.floor_char_boundary(word.len() * 3)], word)
    })
}

/// The positions of the texts that have every word, as `has` judges it.
fn matching(texts: &[String], words: &[&str], has: fn(&str, &str) -> bool) -> Vec<usize> {
    let has_all = |text: &String| words.iter().all(|word| has(text, word));
    texts.iter().positions(has_all).collect()
}

fn has_letters_in_order(text: &str, word: &str) -> bool {
    let mut rest = text;
    for letter in word.chars() {
        let Some((_, after)) = rest.split_once(letter) else {
            return false;
        };
        rest = after;
    }
    true
}

fn score(matcher: &SkimMatcherV2, text: &str, words: &[&str]) -> i64 {
    words
        .iter()
        .filter_map(|word| matcher.fuzzy_match(text, word))
        .sum()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn exact_words_beat_loose_ones_and_loose_ones_still_match() {
        let texts = ["marketing_prod", "finance_prod", "finance_dev", "fabian"].map(String::from);
        assert_eq!(rank("FIN", &texts), [1, 2]);
        assert_eq!(rank("prod fin", &texts), [1]);
        assert_eq!(rank("fnprd", &texts), [1]);
        assert_eq!(rank("", &texts), [0, 1, 2, 3]);
        assert_eq!(rank("zz", &texts), [0; 0]);
    }

    #[test]
    fn a_connection_with_the_whole_name_beats_a_longer_one() {
        let texts = [
            "mktg_prd/salesforce_test connection",
            "finance_prod/salesforce connection",
        ]
        .map(String::from);
        assert_eq!(rank("prd/salesforce", &texts), [1, 0]);
    }

    #[test]
    fn a_whole_name_comes_first_and_scattered_letters_are_no_match() {
        let texts = [
            "finance_dev/netsuite_sandbox connection",
            "pre-finance team",
            "finance-eng team",
            "finance team",
        ]
        .map(String::from);
        assert_eq!(rank("finance", &texts), [3, 0, 2, 1]);
        assert_eq!(rank("invite", &texts), [0; 0]);
    }
}
