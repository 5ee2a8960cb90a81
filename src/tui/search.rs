//! Fuzzy matching for filters and pickers.

use std::cmp::Reverse;

use fuzzy_matcher::{FuzzyMatcher, skim::SkimMatcherV2};

/// Scoring is the slow part, and nobody reads this far down.
const SCORED: usize = 400;

fn is_subsequence(word: &str, text: &str) -> bool {
    word.chars()
        .try_fold(text, |rest, wanted| {
            rest.split_once(wanted).map(|(_, rest)| rest)
        })
        .is_some()
}

/// The positions of the lower-case `texts` that match every word of `query`, best first. While any text holds the
/// words as they are typed, looser matches are left out.
pub fn rank(query: &str, texts: &[String]) -> Vec<usize> {
    let query = query.to_lowercase();
    let words: Vec<_> = query.split_whitespace().collect();
    let Some(first) = words.first() else {
        return (0..texts.len()).collect();
    };
    let matching = |test: fn(&str, &str) -> bool| -> Vec<usize> {
        (0..texts.len())
            .filter(|at| words.iter().all(|word| test(word, &texts[*at])))
            .collect()
    };
    let mut found = Some(matching(|word, text| text.contains(word)))
        .filter(|found| !found.is_empty())
        .unwrap_or_else(|| matching(is_subsequence));

    found.sort_by_cached_key(|at| texts[*at].find(first).unwrap_or(usize::MAX));
    let (matcher, best) = (
        SkimMatcherV2::default().respect_case(),
        found.len().min(SCORED),
    );
    found[..best].sort_by_cached_key(|at| {
        Reverse(
            words
                .iter()
                .filter_map(|word| matcher.fuzzy_match(&texts[*at], word))
                .sum::<i64>(),
        )
    });
    found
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
