//! Posting each finding to a webhook once, and remembering which have been posted.

use std::collections::BTreeSet;

use itertools::Itertools;
use reqwest::Url;
use serde::{Deserialize, Serialize};
use strum::IntoEnumIterator;

use super::notify;
use crate::app::Session;
use crate::checks::{Check, Finding, Status};
use crate::error::Result;
use crate::facts::Facts;
use crate::{files, secret};

/// Version 1 has the same shape, and knows a drift finding by its message.
const VERSION: u32 = 2;

/// A check's id, and a digest that tells one of its findings from the others.
type Identity = (String, String);

/// Drift is known by what changed, so that a further change is news. Anything else is known by its
/// subject alone.
fn identity(finding: &Finding) -> Identity {
    let digest = match &finding.fingerprint {
        Some(fingerprint) => secret::digest(fingerprint),
        None => secret::digest(format!("{} ", finding.subject)),
    };
    (finding.check.to_string(), digest)
}

/// What version 1 stored for a drift finding. A digest cannot be converted without its finding, so
/// such an entry can outlive the file's upgrade.
fn version_1_identity(finding: &Finding) -> Identity {
    let digest = secret::digest(format!("{} {}", finding.subject, finding.message));
    (finding.check.to_string(), digest)
}

/// `posted.json`: the findings that have been posted and are still open.
#[derive(Default, Serialize, Deserialize)]
struct Posted {
    findings: BTreeSet<Identity>,
}

impl Posted {
    fn contains(&self, finding: &Finding) -> bool {
        self.findings.contains(&identity(finding))
    }

    /// Replaces the entries that version 1 made for any of these findings.
    fn upgrade(&mut self, all: &[Finding]) {
        for finding in all {
            if self.findings.remove(&version_1_identity(finding)) {
                self.findings.insert(identity(finding));
            }
        }
    }

    /// Forgets what is no longer open. A check that was not run, or could not be made in full,
    /// keeps its entries.
    fn forget_fixed(&mut self, all: &[Finding], not_run: &[Check]) {
        let with_status = |status| all.iter().filter(move |finding| finding.status == status);
        let open: BTreeSet<_> = with_status(Status::Open).map(identity).collect();
        let unsure_checks: BTreeSet<_> = with_status(Status::Unknown)
            .map(|finding| finding.check.id())
            .chain(not_run.iter().map(|check| check.id()))
            .collect();
        self.findings.retain(|entry| {
            let (check, _) = entry;
            open.contains(entry) || unsure_checks.contains(check.as_str())
        });
    }
}

/// Posts the `wanted` findings that have not been posted yet, and gives how many those were.
/// One that was fixed is forgotten, so that it is news if it comes back.
pub async fn post_new_findings(
    session: &Session,
    webhook: &Url,
    facts: Facts<'_>,
    all: &[Finding],
    wanted: &[&Finding],
) -> Result<usize> {
    let path = session.home.account(&facts.account.id).join("posted.json");
    let mut posted: Posted = files::read_json(&path, VERSION)?.unwrap_or_default();
    posted.upgrade(all);
    let new = wanted
        .iter()
        .copied()
        .filter(|finding| !posted.contains(finding))
        .collect_vec();
    let not_run = Check::iter().filter(|check| facts.lacks(*check).is_some());
    posted.forget_fixed(all, &not_run.collect_vec());
    for batch in new.chunks(notify::MAX_FINDINGS) {
        notify::post(webhook, &facts.account.name, batch).await?;
        posted.findings.extend(batch.iter().copied().map(identity));
        files::write_json(&path, VERSION, &posted)?;
    }
    files::write_json(&path, VERSION, &posted)?;
    Ok(new.len())
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use super::*;
    use crate::account::{ADMINISTRATOR, Account, Permit, Rule, Schema, sample};
    use crate::checks::Input;
    use crate::facts::Inputs;
    use crate::policy::Policy;

    /// What version 1 wrote for the drift in `loosened()`. The digests are of its messages: to
    /// reword one of those, keep the old words for `version_1_identity`.
    const VERSION_1: &str = r#"{
        "version": 1,
        "findings": [
            ["drift-admin", "5ca641ef6f29720ad48efbcd60983e53"],
            ["drift-connection", "abc64d01e09b649b4ef8446ff439a8f3"],
            ["drift-direct-grant", "ae278ec85db1ee9d0ca8f6c123d26844"],
            ["drift-key", "88884ac1a941b106153cba5081234b60"],
            ["drift-schema", "193329872bc58221f0e7d6df28b3e971"]
        ]
    }"#;

    fn with_schema_policy(on_change: &str) -> Account {
        let mut account = sample::account();
        account.add_connection("feed", "prod").schema = Some(Schema {
            on_change: Some(on_change.into()),
            tables: Vec::new(),
        });
        account
    }

    /// An account with one drift of each kind.
    fn loosened() -> Account {
        let mut account = with_schema_policy("ALLOW_ALL");
        account.add_user("ann", &[("destination:dev", "View Destination")]);
        account.add_user("eve", &[("account", ADMINISTRATOR)]);
        account.add_connection("new", "dev").created_by = Some("ann".into());
        account.add_key("ci", vec![Rule::new("USER", Permit::Read)]);
        account
    }

    fn drift(account: &Account) -> Vec<Finding> {
        let policy = Policy::default();
        let inputs = Inputs {
            baseline: Some(Arc::new(with_schema_policy("BLOCK_ALL"))),
            ..Inputs::default()
        };
        let facts = Facts {
            inputs: &inputs,
            ..Facts::bare(account, &policy, sample::now())
        };
        let mut findings = facts.findings();
        findings.retain(|finding| finding.check.about().asks == Some(Input::Baseline));
        assert_eq!(findings.len(), 5);
        findings
    }

    fn already_posted(findings: &[Finding]) -> Posted {
        Posted {
            findings: findings.iter().map(identity).collect(),
        }
    }

    fn unposted(posted: &Posted, findings: &[Finding]) -> Vec<Check> {
        let new = findings.iter().filter(|finding| !posted.contains(finding));
        new.map(|finding| finding.check).collect()
    }

    #[test]
    fn drift_that_is_reworded_or_renamed_is_not_news() {
        let mut account = loosened();
        let posted = already_posted(&drift(&account));

        account.destinations.get_mut(&"dev".into()).unwrap().name = "sandbox".into();
        let mut findings = drift(&account);
        for finding in &mut findings {
            finding.message = "in other words".into();
        }
        assert_eq!(unposted(&posted, &findings), []);
    }

    #[test]
    fn further_drift_of_the_same_subject_is_news() {
        let mut account = loosened();
        let posted = already_posted(&drift(&account));

        account.add_user("ann", &[("destination:dev", "Edit Destination")]);
        account.add_key("ci", vec![Rule::new("USER", Permit::Manage)]);
        assert_eq!(
            unposted(&posted, &drift(&account)),
            [Check::DriftDirectGrant, Check::DriftKey]
        );
    }

    #[test]
    fn a_check_that_was_not_run_forgets_nothing() {
        let findings = drift(&loosened());
        let mut posted = already_posted(&findings);
        posted.forget_fixed(&[], &[Check::DriftKey]);
        let forgotten = unposted(&posted, &findings);
        assert_eq!(forgotten.len(), 4);
        assert!(!forgotten.contains(&Check::DriftKey));
    }

    #[test]
    fn drift_that_version_1_posted_stays_posted_under_its_fingerprint() {
        let findings = drift(&loosened());
        let mut posted: Posted = files::parse_json(VERSION_1, VERSION).unwrap();
        posted.upgrade(&findings);
        posted.forget_fixed(&findings, &[]);
        assert_eq!(posted.findings, already_posted(&findings).findings);
    }
}
