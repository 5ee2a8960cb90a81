//! Whether anyone could tell afterwards who changed what.

use super::{Finding, Probe};
use crate::{
    account::{Health, Object},
    text,
};

/// The attestations that saving the two files of step 6 records.
pub const CHANGE_REVIEW: &str = "change-review";
pub const SCHEDULED_CHECK: &str = "scheduled-check";

pub fn platform_connector(probe: &Probe) -> Vec<Finding> {
    let connectors: Vec<_> = probe
        .account
        .platform_connectors()
        .map(|connection| (connection, connection.health(probe.now)))
        .collect();
    if connectors
        .iter()
        .any(|(_, health)| matches!(health, Health::Syncing | Health::Pending))
    {
        return Vec::new();
    }
    let finding = match connectors
        .iter()
        .min_by_key(|(connection, _)| (connection.broken, !connection.paused))
    {
        None => probe.found(
            Object::Account,
            "no Platform Connector covers the whole account",
        ),
        Some((connection, health)) => {
            let last = connection
                .succeeded_at
                .map_or("it has never synced".into(), |then| {
                    format!("its last sync was {} days ago", text::days(then, probe.now))
                });
            probe.found(
                Object::Connection(connection.id.clone()),
                format!("the account-level Platform Connector is {health}; {last}"),
            )
        }
    };
    vec![finding]
}

pub fn log_export(probe: &Probe) -> Vec<Finding> {
    let account = probe.account;
    let covered = |id| {
        account
            .log_services
            .iter()
            .any(|log| log.enabled && log.destination.as_ref().is_none_or(|only| only == id))
    };
    let bare: Vec<_> = account
        .destinations
        .values()
        .filter(|destination| !covered(&destination.id))
        .map(|destination| &destination.name)
        .collect();
    let finding = match bare.len() {
        0 => return Vec::new(),
        // Teams and log export come with the same plans.
        _ if !probe.policy.has_teams(account) => probe
            .found(Object::Account, "log export is not available on this plan")
            .informs_if(true),
        n if n == account.destinations.len() => {
            probe.found(Object::Account, "no log service is connected")
        }
        _ => probe.found(
            Object::Account,
            format!("no log service covers {}", text::list(bare)),
        ),
    };
    vec![finding]
}

pub fn unsaved(probe: &Probe, attestation: &str, message: &str) -> Vec<Finding> {
    Vec::from_iter(
        (!probe.policy.attestations.contains_key(attestation))
            .then(|| probe.found(Object::Account, message)),
    )
}
