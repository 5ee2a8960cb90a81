//! How an account's destinations are laid out, going by their labels and names.

use itertools::Itertools;

use super::{Environment, Policy};
use crate::account::{Account, Destination, Source};

#[derive(Clone, Copy, Debug, PartialEq, strum::Display)]
pub enum Layout {
    #[strum(to_string = "one destination")]
    Single,
    #[strum(to_string = "a destination per environment")]
    PerEnvironment,
    #[strum(to_string = "a destination per domain")]
    PerDomain,
    #[strum(to_string = "a destination per domain and environment")]
    PerDomainAndEnvironment,
    #[strum(to_string = "unknown")]
    Unknown,
}

impl Policy {
    /// A destination's domain: as recorded, or else its name without the words for an environment.
    pub fn domain(&self, destination: &Destination) -> String {
        let note = self.destination(destination);
        let recorded = note.and_then(|note| note.domain.as_deref());
        let name = recorded.unwrap_or(&destination.name);
        name.split(|c: char| !c.is_alphanumeric())
            .filter(|word| !word.is_empty() && Environment::guess(word).is_none())
            .join("-")
            .to_lowercase()
    }

    pub fn layout(&self, account: &Account) -> Layout {
        if !account.has(Source::Destinations) {
            return Layout::Unknown;
        }
        if account.destinations.len() <= 1 {
            return Layout::Single;
        }
        let domains = account
            .destinations
            .values()
            .map(|destination| self.domain(destination))
            .unique()
            .count();
        let environments = account
            .destinations
            .keys()
            .filter_map(|id| self.label(account, id).environment())
            .unique()
            .count();
        if domains == 1 {
            Layout::PerEnvironment
        } else if environments <= 1 {
            Layout::PerDomain
        } else {
            Layout::PerDomainAndEnvironment
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_tell_the_layout() {
        let layout = |names: &[&str]| {
            let mut account = Account::default();
            for name in names {
                account.add_destination(name);
            }
            Policy::default().layout(&account)
        };
        assert_eq!(layout(&["warehouse"]), Layout::Single);
        assert_eq!(layout(&["dwh_prod", "DWH-dev"]), Layout::PerEnvironment);
        assert_eq!(layout(&["finance_prod", "sales"]), Layout::PerDomain);
        assert_eq!(
            layout(&["finance_prod", "finance_dev", "sales_prod"]),
            Layout::PerDomainAndEnvironment
        );
    }
}
