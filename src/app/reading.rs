//! Reading as much of the account as a question needs.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::kept_read::Reuse;
use super::planning::ensure_complete;
use super::{Loaded, Session};
use crate::account::{Account, AccountId, ConnectionId, Gap, Need, Source};
use crate::error::Result;
use crate::facts::Census;
use crate::fivetran::{
    Client, Failure, Part, {self},
};
use crate::log::OrLog;
use crate::store::census;

/// A stop also ends the client's waits, so work may finish with gaps that only the stop made.
async fn unless_stopped<T>(client: &Client, work: impl Future<Output = T>) -> Result<T> {
    match client.stop.run_until_cancelled(work).await {
        Some(outcome) if !client.stop.is_cancelled() => Ok(outcome),
        _ => Err(Failure::Stopped.into()),
    }
}

impl Session {
    /// The whole account afresh or, offline, from the cache.
    pub async fn load(&self) -> Result<Loaded> {
        if self.options.offline {
            return self.load_outline().await;
        }
        self.read_whole(|_| {}).await
    }

    /// The outline afresh or, offline, the whole account from the cache.
    pub async fn load_outline(&self) -> Result<Loaded> {
        if self.options.offline {
            return self.gather(self.cached_or_refuse()?);
        }
        let mut loaded = self.read_outline(|_| {}).await?;
        let account = Arc::make_mut(&mut loaded.account);
        let needs = [Need::Administrators].into();
        self.read_lists(account, &needs, Reuse::Never, |_| {})
            .await?;
        self.keep_census(account);
        Ok(loaded)
    }

    fn keep_census(&self, account: &Account) {
        if let Some(census) = Census::of(account) {
            census::keep_here(&self.home, &account.id, &census)
                .or_log("the administrator's reading was not kept");
        }
    }

    /// `show` gets the account each time it has grown.
    pub async fn read_whole(&self, show: impl Fn(&Account)) -> Result<Loaded> {
        let mut loaded = self.read_outline(&show).await?;
        self.read_the_rest(&mut loaded, show).await?;
        Ok(loaded)
    }

    /// Makes a narrow reading whole.
    pub async fn read_the_rest(&self, loaded: &mut Loaded, show: impl Fn(&Account)) -> Result<()> {
        let account = Arc::make_mut(&mut loaded.account);
        self.read_lists(
            account,
            &[Need::Everything].into(),
            Reuse::IfItDoesNotFit,
            show,
        )
        .await?;
        self.keep_census(account);
        if account.is_complete() {
            self.drop_kept_read();
            account.close_reading();
            self.remember(account);
        }
        Ok(())
    }

    async fn read_outline(&self, show: impl Fn(&Account)) -> Result<Loaded> {
        let client = self.client()?;
        // Which policy it is depends on the account. One that cannot be read is reported below.
        let policys_word = |id: &AccountId| self.folder(id).ok()?.read_policy().ok()?.teams;
        let has_teams =
            |id: &AccountId| policys_word(id).or(self.baseline_has_no_teams.then_some(false));
        let outline = fivetran::outline(client, has_teams, show);
        let mut account = unless_stopped(client, outline).await??;
        if account.teams_refused
            && policys_word(&account.id).is_none()
            && self
                .cached()
                .is_some_and(|earlier| !earlier.teams.is_empty())
        {
            let why = "Fivetran refuses to list them, and listed some before (if the plan no \
                       longer has teams, set teams = false in the policy)";
            account.teams_refused = false;
            account.gaps.insert(Source::Teams, Gap::Failed(why.into()));
        }
        self.gather(account)
    }

    /// Reads what a question needs. What cannot be read becomes a gap, for the answer to own up to.
    pub async fn look_up(&self, loaded: &mut Loaded, need: Need) -> Result<()> {
        if !self.options.offline {
            let account = Arc::make_mut(&mut loaded.account);
            self.read_lists(account, &[need].into(), Reuse::IfItDoesNotFit, |_| {})
                .await?;
        }
        Ok(())
    }

    /// Reads what a plan needs, so a failure to read who holds what is an error. False if all of it
    /// had been read.
    pub async fn deepen(&self, loaded: &mut Loaded, needs: &BTreeSet<Need>) -> Result<bool> {
        self.deepen_reusing(loaded, needs, Reuse::Never).await
    }

    pub(super) async fn deepen_reusing(
        &self,
        loaded: &mut Loaded,
        needs: &BTreeSet<Need>,
        reuse: Reuse,
    ) -> Result<bool> {
        let lists = loaded.account.lists_for(needs);
        let has_failed_before = |source: Source| !loaded.account.has(source);
        if lists.iter().all(|list| has_failed_before(list.source())) {
            return Ok(false);
        }
        let account = Arc::make_mut(&mut loaded.account);
        self.read_lists(account, needs, reuse, |_| {}).await?;
        ensure_complete(account)?;
        Ok(true)
    }

    /// A failure leaves a gap.
    async fn read_lists(
        &self,
        account: &mut Account,
        needs: &BTreeSet<Need>,
        reuse: Reuse,
        show: impl Fn(&Account),
    ) -> Result<()> {
        let client = self.client()?;
        self.go_on_from_kept_read(account, needs, reuse);
        let read = fivetran::read_lists(client, account, needs, show);
        let failure = unless_stopped(client, read).await?.err();
        if failure.is_some_and(|failure| failure.is_for_lack_of_quota()) {
            self.keep_read(account);
        }
        Ok(())
    }

    /// Brings the cache up to date with what a run has left.
    pub(super) fn remember_run(&self, account: &Account) {
        let mut filled = account.clone();
        if let Some(earlier) = self.cached() {
            filled.fill_from(&earlier);
        }
        self.remember(&filled);
    }

    /// The whole account again after a narrow read: the rest is as in `earlier`, and whatever is
    /// new since is read. `None` if that cannot be done.
    pub async fn widen(&self, narrow: &Account, earlier: &Account) -> Option<Arc<Account>> {
        if !earlier.is_whole() {
            return None;
        }
        let mut account = narrow.clone();
        account.fill_from(earlier);
        let everything = [Need::Everything].into();
        let client = self.client().ok()?;
        fivetran::read_lists(client, &mut account, &everything, |_| {})
            .await
            .ok()?;
        account.close_reading();
        account.is_whole().then(|| Arc::new(account))
    }

    /// Reads the schemas of some connections, at a large request each. A failure becomes a gap.
    pub async fn read_schemas(
        &self,
        loaded: &mut Loaded,
        connections: Vec<ConnectionId>,
    ) -> Result<()> {
        let client = self.client()?;
        let account = Arc::make_mut(&mut loaded.account);
        account.gaps.remove(&Source::Schemas);
        let parts = connections.into_iter().map(Part::Schema);
        if let Err(failure) = fivetran::refresh(client, account, parts).await {
            account
                .gaps
                .insert(Source::Schemas, Gap::Failed(failure.to_string()));
        }
        Ok(())
    }
}
