//! The keys as the manual lists them.

use std::cmp::Reverse;

use itertools::Itertools;

use super::bindings::BINDINGS;

/// A table for each set of pages.
pub fn markdown() -> String {
    let mut groups = BINDINGS
        .iter()
        .map(|binding| binding.pages)
        .unique()
        .collect_vec();
    groups.sort_by_key(|pages| (!pages.is_empty(), Reverse(pages.len())));
    let mut text = String::new();
    for pages in groups {
        let title = if pages.is_empty() {
            "Everywhere".into()
        } else {
            pages.iter().join(", ")
        };
        text += &format!("\n### {title}\n\n| Key | Action | What it does |\n|---|---|---|\n");
        for binding in BINDINGS.iter().filter(|binding| binding.pages == pages) {
            text += &format!(
                "| `{}` | {} | {} |\n",
                binding.keys.join("` `"),
                binding.name(),
                binding.help
            );
        }
    }
    text
}
