//! The auditor's report: one outline, written as a self-contained HTML page or as Markdown.

mod access;
mod changes;
mod cost;
mod overview;
mod records;
mod reviews;
mod temporary;

use jiff::Timestamp;
use jiff::civil::Date;
use serde_json::json;

use crate::access_review::AccessReview;
use crate::account::Difference;
use crate::document::{Section, render};
use crate::error::Result;
use crate::facts::Facts;
use crate::store::Run;
use crate::text;

const MADE_WITH: &str = concat!(
    "fivekeep ",
    env!("CARGO_PKG_VERSION"),
    ", which is not a Fivetran product"
);

/// All that a report is made from. The period bounds runs, reviews and cost; access is as it is
/// now.
pub struct AuditReport<'a> {
    pub facts: Facts<'a>,
    /// The first day of the period.
    pub since: Date,
    /// Its last day.
    pub until: Date,
    pub policy_name: String,
    pub runs: &'a [Run],
    pub reviews: &'a [AccessReview],
    /// Since a baseline, if one was given.
    pub differences: Option<Vec<Difference>>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Medium {
    Html,
    Markdown,
}

impl AuditReport<'_> {
    pub fn covers(&self, time: Timestamp) -> bool {
        (self.since..=self.until).contains(&text::day(time))
    }

    pub fn render(&self, medium: Medium) -> Result<String> {
        let account = self.facts.account;
        let context = json!({
            "account": text::clean(&account.name),
            "partial": account.why_partial(),
            "about": self.about(),
            "sections": self.sections(),
        });
        match medium {
            Medium::Html => render!("report.html", context),
            Medium::Markdown => render!("report.md", context),
        }
    }

    /// The labelled lines under the title.
    fn about(&self) -> [(&'static str, String); 6] {
        let account = self.facts.account;
        [
            ("Account", format!("{} ({})", account.name, account.id)),
            ("Period", format!("{} to {}", self.since, self.until)),
            ("Access as of", text::moment(account.read_at)),
            ("Read as", account.caller_name()),
            ("Policy", self.policy_name.clone()),
            ("Made with", MADE_WITH.into()),
        ]
    }

    /// The outline, without the sections that have nothing in them.
    fn sections(&self) -> Vec<Section> {
        let facts = self.facts;
        let findings = facts.findings();
        let section = |title, blocks| Section { title, blocks };
        let mut sections = vec![
            section("Summary", overview::summary(facts, &findings)),
            section("What could not be read", overview::limits(facts, &findings)),
            section("Administrators", access::administrators(facts)),
            section("Access matrix", access::matrix(facts)),
            section("Temporary access", temporary::grants(self)),
            section("System keys", access::keys(facts)),
            section("Managed data lakes", access::lakes(facts)),
            section(
                "Findings and exceptions",
                records::findings(facts, &findings),
            ),
            section("Approvals", records::approvals(facts)),
            section("Access reviews", reviews::reviews(self)),
            section("Attestations", records::attestations(facts)),
            section("Cost", cost::cost(self)),
            section("Changes made with fivekeep", changes::runs(self)),
            section("Changes since the baseline", changes::since_baseline(self)),
        ];
        sections.retain(|section| !section.blocks.is_empty());
        sections
    }
}
