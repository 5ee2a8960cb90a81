//! Connections that ought to sync, and do not.

use super::Severity;
use super::problem::Problem;
use crate::account::Health;
use crate::facts::Facts;
use crate::text;

pub fn broken(facts: Facts) -> Vec<Problem> {
    let Facts {
        account, policy, ..
    } = facts;
    // An old reading says nothing about the syncs since.
    let read_at = account.clock_lead.to_fivetran(account.read_at);
    let mut problems = Vec::new();
    for connection in account.connections.values() {
        let trouble = match connection.health(read_at) {
            Health::Syncing | Health::Pending | Health::Paused => continue,
            // `platform-connector-off` is about that one.
            _ if connection.account_level == Some(true) => continue,
            Health::Broken => "it is broken",
            Health::Incomplete => "its setup was never finished",
            Health::Stale => "it is not syncing",
        };
        let message = match connection.succeeded_at {
            Some(_) => {
                let last_sync = text::days_ago(connection.succeeded_at, facts.now);
                format!("{trouble}; last sync {last_sync}")
            }
            None => format!("{trouble}, and it has never synced"),
        };
        let problem = Problem::connection(connection, message);
        let is_prod = policy.label(account, &connection.destination).is_prod();
        // One that never worked leaves no table stale.
        if is_prod && !connection.incomplete {
            problems.push(problem.rated(Severity::High));
        } else {
            problems.push(problem);
        }
    }
    problems
}
