//! Whether anyone could tell afterwards who changed what.

use super::problem::Problem;
use crate::account::{Account, Connection, DestinationId, Health};
use crate::facts::Facts;
use crate::text;

/// The attestations that saving the two files of step 6 records.
pub const CHANGE_REVIEW: &str = "change-review";
pub const SCHEDULED_CHECK: &str = "scheduled-check";

pub fn platform_connector(facts: Facts) -> Vec<Problem> {
    let Facts { account, now, .. } = facts;
    let works =
        |connector: &Connection| matches!(connector.health(now), Health::Syncing | Health::Pending);
    if account.platform_connectors().any(works) {
        return Vec::new();
    }
    let easiest_to_fix = account
        .platform_connectors()
        .min_by_key(|connector| (connector.broken || connector.incomplete, !connector.paused));
    let Some(connector) = easiest_to_fix else {
        return vec![Problem::account(
            "no Platform Connector covers the whole account",
        )];
    };
    let health = connector.health(now);
    let last_sync = match connector.succeeded_at {
        Some(then) => format!("its last sync was {} days ago", text::days(then, now)),
        None => "it has never synced".into(),
    };
    let message = format!("the account-level Platform Connector is {health}; {last_sync}");
    vec![Problem::connection(connector, message)]
}

pub fn log_export(facts: Facts) -> Vec<Problem> {
    let account = facts.account;
    let uncovered: Vec<_> = account
        .destinations
        .values()
        .filter(|destination| !exports_logs(account, &destination.id))
        .map(|destination| &destination.name)
        .collect();
    if uncovered.is_empty() {
        return Vec::new();
    }
    // Teams and log export come with the same plans.
    if !facts.policy.has_teams(account) {
        return vec![Problem::account("log export is not available on this plan").info()];
    }
    if uncovered.len() == account.destinations.len() {
        return vec![Problem::account("no log service is connected")];
    }
    let message = format!("no log service covers {}", text::list(uncovered));
    vec![Problem::account(message)]
}

fn exports_logs(account: &Account, id: &DestinationId) -> bool {
    let mut enabled = account.log_services.iter().filter(|log| log.enabled);
    enabled.any(|log| log.destination.as_ref().is_none_or(|only| only == id))
}

pub fn change_review(facts: Facts) -> Vec<Problem> {
    if facts.policy.attestations.contains_key(CHANGE_REVIEW) {
        return Vec::new();
    }
    vec![Problem::account("no change-review query has been saved")]
}

pub fn scheduled_check(facts: Facts) -> Vec<Problem> {
    if facts.policy.attestations.contains_key(SCHEDULED_CHECK) {
        return Vec::new();
    }
    vec![Problem::account("no scheduled check has been saved")]
}
