//! Posting each finding to a webhook once, and remembering which have been posted.

use std::collections::BTreeSet;

use itertools::Itertools;
use reqwest::Url;
use serde::{Deserialize, Serialize};

use crate::{
    app::Session,
    checks::{Facts, Finding, Input, Status},
    error::Result,
    export::notify,
    store::{credentials, files},
};

const VERSION: u32 = 1;

/// A check's id, and a digest that tells one of its findings from the others.
type Identity = (String, String);

/// Most messages count days, and so differ daily. Those of drift say what is new.
fn identity(finding: &Finding) -> Identity {
    let is_drift = finding.check.about().asks == Some(Input::Baseline);
    let detail = if is_drift { &finding.message } else { "" };
    let digest = credentials::digest(format!("{} {detail}", finding.subject));
    (finding.check.to_string(), digest)
}

/// `posted.json`: the findings that have been posted and are still open.
#[derive(Default, Serialize, Deserialize)]
struct Posted {
    findings: BTreeSet<Identity>,
}

impl Posted {
    /// Forgets what is no longer open. A check that could not be made in full keeps its entries.
    fn forget_fixed(&mut self, all: &[Finding]) {
        let with_status = |status| all.iter().filter(move |finding| finding.status == status);
        let open: BTreeSet<_> = with_status(Status::Open).map(identity).collect();
        let unsure_checks: BTreeSet<_> = with_status(Status::Unknown)
            .map(|finding| finding.check.id())
            .collect();
        self.findings.retain(|entry| {
            let (check, _) = entry;
            open.contains(entry) || unsure_checks.contains(check.as_str())
        });
    }
}

impl Session {
    /// Posts the `wanted` findings that have not been posted yet, and gives how many those were.
    /// One that was fixed is forgotten, so that it is news if it comes back.
    pub async fn notify(
        &self,
        webhook: &Url,
        facts: Facts<'_>,
        all: &[Finding],
        wanted: &[&Finding],
    ) -> Result<usize> {
        let path = self.home.account(&facts.account.id).join("posted.json");
        let mut posted: Posted = files::read_json(&path, VERSION)?.unwrap_or_default();
        let new = wanted
            .iter()
            .copied()
            .filter(|finding| !posted.findings.contains(&identity(finding)))
            .collect_vec();
        if !new.is_empty() {
            notify::post(webhook, &facts.account.name, &new).await?;
        }
        posted.forget_fixed(all);
        posted.findings.extend(new.iter().copied().map(identity));
        files::write_json(&path, VERSION, &posted)?;
        Ok(new.len())
    }
}
