//! The auditor's report: one outline, written as a self-contained HTML page or as Markdown.

mod access;
mod records;

use jiff::{Timestamp, civil::Date};
use serde::Serialize;

use super::template::render;
use crate::{
    account::Difference, checks::Facts, error::Result, plan::recertify::SignOff, store::Run, text,
};

/// All that a report is made from. The period bounds runs, reviews and cost; access is as it is now.
pub struct AuditReport<'a> {
    pub facts: Facts<'a>,
    pub since: Date,
    pub until: Date,
    pub policy_name: String,
    pub runs: &'a [Run],
    pub reviews: &'a [SignOff],
    /// Since a baseline, if one was given.
    pub differences: Option<Vec<Difference>>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Medium {
    Html,
    Markdown,
}

#[derive(Serialize)]
struct Section {
    title: &'static str,
    blocks: Vec<Block>,
}

#[derive(Serialize)]
#[serde(rename_all = "lowercase")]
enum Block {
    Text(String),
    Heading(String),
    Table {
        class: &'static str,
        head: Vec<String>,
        rows: Vec<Vec<String>>,
    },
    Chart(Vec<Bar>),
}

#[derive(Serialize)]
struct Bar {
    label: String,
    value: String,
    percent: i128,
    estimated: bool,
}

/// A table, or a sentence if it has no rows.
fn table<const N: usize>(
    head: [&str; N],
    rows: impl IntoIterator<Item = [String; N]>,
    none: &str,
) -> Block {
    let rows: Vec<_> = rows.into_iter().map(Vec::from).collect();
    if rows.is_empty() {
        Block::Text(none.into())
    } else {
        Block::Table {
            class: "list",
            head: head.map(String::from).into(),
            rows,
        }
    }
}

fn shown(value: Option<impl ToString>) -> String {
    value.map_or("not recorded".into(), |value| value.to_string())
}

impl AuditReport<'_> {
    fn covers(&self, time: Timestamp) -> bool {
        (self.since..=self.until).contains(&text::day(time))
    }

    pub fn render(&self, medium: Medium) -> Result<String> {
        let (account, findings) = (self.facts.account, self.facts.findings());
        let sections = [
            ("Summary", access::summary(self, &findings)),
            ("What could not be read", access::limits(self, &findings)),
            ("Administrators", access::administrators(self.facts)),
            ("Access matrix", access::matrix(self.facts)),
            ("System keys", access::keys(self.facts)),
            ("Managed data lakes", access::lakes(self.facts)),
            (
                "Findings and exceptions",
                records::findings(self.facts, &findings),
            ),
            ("Approvals", records::approvals(self.facts)),
            ("Access reviews", records::reviews(self)),
            ("Attestations", records::attestations(self.facts)),
            ("Cost", records::cost(self)),
            ("Changes made with fivekeep", records::runs(self)),
            ("Changes since the baseline", records::differences(self)),
        ];
        let sections: Vec<_> = sections
            .into_iter()
            .filter(|(_, blocks)| !blocks.is_empty())
            .map(|(title, blocks)| Section { title, blocks })
            .collect();
        let about = [
            ("Account", format!("{} ({})", account.name, account.id)),
            ("Period", format!("{} to {}", self.since, self.until)),
            ("Access as of", text::moment(account.read_at)),
            ("Read as", account.caller_name()),
            ("Policy", self.policy_name.clone()),
            (
                "Made with",
                concat!(
                    "fivekeep ",
                    env!("CARGO_PKG_VERSION"),
                    ", which is not a Fivetran product"
                )
                .into(),
            ),
        ];
        let (name, partial) = (text::clean(&account.name), account.why_partial());
        match medium {
            Medium::Html => {
                render!("report.html", {"account": name, "partial": partial, "about": about, "sections": sections})
            }
            Medium::Markdown => {
                render!("report.md", {"account": name, "partial": partial, "about": about, "sections": sections})
            }
        }
    }
}
