//! Fuzzy matching for filters and pickers.

use std::cmp::Reverse;

use fuzzy_matcher::{FuzzyMatcher, skim::SkimMatcherV2};
use itertools::Itertools;

/// Scoring is the slow part, and nobody reads this far down.
const SCORED: usize = 400;

/// The positions of the lower-case `texts` that match every word of `query`, best first. While any
/// text holds the words as they are typed, looser matches are left out.
pub fn rank(query: &str, texts: &[String]) -> Vec<usize> {
    let query = query.to_lowercase();
    let words: Vec<_> = query.split_whitespace().collect();
    let Some(first_word) = words.first() else {
        return (0..texts.len()).collect();
    };
    let mut matches = matching(texts, &words, |text, word| text.contains(word));
    if matches.is_empty() {
        matches = matching(texts, &words, has_letters_in_order);
    }

    // A cheap order first, which decides what is worth scoring.
    matches.sort_by_cached_key(|position| texts[*position].find(first_word).unwrap_or(usize::MAX));
    let matcher = SkimMatcherV2::default().respect_case();
    let scored = matches.len().min(SCORED);
    matches[..scored]
        .sort_by_cached_key(|position| Reverse(score(&matcher, &texts[*position], &words)));
    matches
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
}
