//! What a command asks for. It becomes operations only once the account has been read.

use std::collections::BTreeSet;

use crate::account::{Account, Need, Typed};
use crate::error::{Error, Result};
use crate::facts::Facts;
use crate::plan::{Operation, Requested, Staged};
use crate::store::{History, Run};

type Resolve<'a> = dyn Fn(Facts) -> Result<Requested> + 'a;

pub struct Request<'a> {
    /// For the history. Nothing is recognised by it.
    pub(super) title: String,
    resolve: Box<Resolve<'a>>,
    needs: BTreeSet<Need>,
    /// The people and teams whose roles must be read, as they were typed.
    names: Vec<String>,
    /// The addresses that must not be taken for a namesake's.
    exact_addresses: Vec<String>,
}

impl<'a> Request<'a> {
    pub fn new(
        title: impl Into<String>,
        resolve: impl Fn(Facts) -> Result<Requested> + 'a,
    ) -> Self {
        Self {
            title: title.into(),
            resolve: Box::new(resolve),
            needs: BTreeSet::new(),
            names: Vec::new(),
            exact_addresses: Vec::new(),
        }
    }

    /// For a request that is a single operation.
    pub fn one(
        title: impl Into<String>,
        operation: impl Fn(&Account) -> Result<Operation> + 'a,
    ) -> Self {
        Self::new(title, move |facts| {
            Ok(Requested::of([Staged::new(
                operation(facts.account)?,
                facts,
            )]))
        })
    }

    /// What must be read to know which operations it means. They have needs of their own.
    pub fn needing(mut self, needs: impl IntoIterator<Item = Need>) -> Self {
        self.needs.extend(needs);
        self
    }

    /// All that these people or teams hold must be read too.
    pub fn about<'b>(mut self, names: impl IntoIterator<Item = &'b String>) -> Self {
        self.names.extend(names.into_iter().cloned());
        self
    }

    pub fn with_exact_addresses<'b>(
        mut self,
        addresses: impl IntoIterator<Item = &'b String>,
    ) -> Self {
        self.exact_addresses.extend(addresses.into_iter().cloned());
        self
    }

    pub(super) fn is_about_everything(&self) -> bool {
        self.needs.contains(&Need::Everything)
    }

    pub(super) fn needs(&self, account: &Account) -> BTreeSet<Need> {
        let mut needs = self.needs.clone();
        for name in &self.names {
            let user = account.find_user(name, Typed::Whole).ok();
            needs.extend(user.map(|user| Need::Person(user.id.clone())));
            needs.extend(
                account
                    .find_team(name)
                    .ok()
                    .map(|team| Need::Team(team.id.clone())),
            );
        }
        needs
    }

    pub(super) fn resolve(&self, facts: Facts) -> Result<Requested> {
        (self.resolve)(facts)
    }

    /// An address in another letter case is normally the same person's. It is not if that spelling
    /// belonged to someone else, whom an earlier run deleted.
    pub(super) fn ensure_means_no_namesake(
        &self,
        account: &Account,
        history: &History,
    ) -> Result<()> {
        for name in self.exact_addresses.iter().map(|name| name.trim()) {
            let Some(found) = account
                .user_by_email(name)
                .filter(|user| user.email != name)
            else {
                continue;
            };
            let mut leavers = history.runs.iter().flat_map(Run::leavers);
            if leavers.any(|leaver| leaver.namesakes.contains(&found.id)) {
                let message = format!(
                    "no user is exactly \"{name}\", and {} is not the one who was offboarded",
                    found.email
                );
                return Err(Error::input(message).hint(
                    "Nothing was written. If you mean them, type the address as it is there.",
                ));
            }
        }
        Ok(())
    }
}
