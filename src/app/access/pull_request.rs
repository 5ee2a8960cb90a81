//! A plan as a comment on a pull request.
//!
//! All text from the account is inside code fences, behind a sign, so that it can neither link,
//! mention anyone nor close its fence.

use crate::error::Error;
use crate::text;

/// By this the workflow finds its comment again.
const MARKER: &str = "<!-- fivekeep -->";
/// GitHub takes 65,536 characters, and there are five sections.
const LONGEST_SECTION: usize = 12_000;

#[derive(Default)]
pub struct Comment {
    /// It holds no name.
    pub headline: String,
    pub warnings: Vec<String>,
    /// Each line has its sign already.
    pub access: Vec<String>,
    /// The findings that the plan would create, and those that it would close.
    pub created: Vec<String>,
    pub closed: Vec<String>,
    pub changes: Vec<String>,
}

impl Comment {
    pub fn of_failure(error: &Error) -> Self {
        let lines = [&error.message]
            .into_iter()
            .chain(&error.details)
            .chain(&error.hint);
        Self {
            headline: "This cannot be planned.".into(),
            warnings: lines.cloned().collect(),
            ..Self::default()
        }
    }

    pub fn render(&self) -> String {
        [
            format!("{MARKER}\n### Fivetran access\n\n{}\n", self.headline),
            section("Needs attention", "! ", &self.warnings),
            section("Who gains and loses what", "", &self.access),
            section("Findings that this creates", "! ", &self.created),
            section("Findings that this closes", "* ", &self.closed),
            section("Changes, in order", "* ", &self.changes),
        ]
        .concat()
    }
}

fn section(title: &str, sign: &str, lines: &[String]) -> String {
    if lines.is_empty() {
        return String::new();
    }
    let mut body = String::new();
    for (position, line) in lines.iter().enumerate() {
        if body.len() + line.len() > LONGEST_SECTION {
            body += &format!("and {} more, in the job's log\n", lines.len() - position);
            break;
        }
        body += &format!("{sign}{}\n", text::clean(line));
    }
    format!("\n**{title}**\n\n```diff\n{body}```\n")
}
