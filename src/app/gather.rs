//! The one place where the facts are gathered. What is on the disk is always there. What costs a
//! request or has to be named is added by the methods here.

use std::path::PathBuf;
use std::sync::Arc;

use jiff::Timestamp;

use super::exposures::lake_losses;
use super::{AccessOrWhyNot, Freshness, Session, read_access_file};
use crate::access_file::AccessFile;
use crate::access_review::AccessReview;
use crate::access_review::storage::AccessReviews;
use crate::account::{Account, Caller, Installations};
use crate::activity::Uses;
use crate::cost::Usage;
use crate::error::Result;
use crate::facts::{Census, Facts, Inputs};
use crate::folder::AccountFolder;
use crate::log::OrLog;
use crate::policy::Policy;
use crate::roster::Roster;
use crate::store::census;
use crate::store::journal::History;
use crate::text;

/// All that the account's folder and this machine hold about an account.
#[derive(Clone, Debug, Default)]
pub struct Memory {
    pub folder: AccountFolder,
    pub policy: Arc<Policy>,
    pub history: Arc<History>,
    /// Oldest first.
    pub reviews: Arc<[AccessReview]>,
    pub access_path: Option<PathBuf>,
    pub access: AccessOrWhyNot,
    pub census: Option<Arc<Census>>,
}

/// An account with all that is known about it.
#[derive(Clone, Debug, Default)]
pub struct Loaded {
    pub account: Arc<Account>,
    pub policy: Arc<Policy>,
    pub folder: AccountFolder,
    pub access_path: Option<PathBuf>,
    history: Arc<History>,
    reviews: Arc<[AccessReview]>,
    inputs: Arc<Inputs>,
}

impl Loaded {
    pub fn new(account: Arc<Account>, memory: Memory) -> Self {
        let mut loaded = Self {
            account,
            ..Self::default()
        };
        loaded.set_memory(memory);
        loaded
    }

    pub fn facts(&self) -> Facts<'_> {
        self.facts_at(Timestamp::now())
    }

    pub fn facts_at(&self, now: Timestamp) -> Facts<'_> {
        Facts::new(&self.account, &self.policy, &self.inputs, now)
    }

    pub fn history(&self) -> &Arc<History> {
        &self.history
    }

    /// Oldest first.
    pub fn access_reviews(&self) -> &Arc<[AccessReview]> {
        &self.reviews
    }

    pub fn inputs(&self) -> &Inputs {
        &self.inputs
    }

    fn inputs_mut(&mut self) -> &mut Inputs {
        Arc::make_mut(&mut self.inputs)
    }

    pub fn set_memory(&mut self, memory: Memory) {
        self.folder = memory.folder;
        self.policy = memory.policy;
        self.inputs_mut().census = memory.census;
        self.set_access(memory.access_path, memory.access);
        self.set_records(memory.history, memory.reviews);
    }

    pub fn set_records(&mut self, history: Arc<History>, reviews: Arc<[AccessReview]>) {
        let now = self.facts().now;
        let inputs = self.inputs_mut();
        inputs.offboardings = history.offboardings();
        inputs.revocations =
            history.revocations(reviews.iter().flat_map(AccessReview::revocations).collect());
        inputs.recorded = history.recorded_changes();
        inputs.past_terms = history.past_terms();
        inputs.requested_roles = history.requested_roles(now);
        inputs.lake_losses = lake_losses(&history.runs);
        self.history = history;
        self.reviews = reviews;
    }

    pub fn set_access(&mut self, path: Option<PathBuf>, file: AccessOrWhyNot) {
        self.access_path = path;
        self.inputs_mut().access = file;
    }

    /// In place of the account's own, for one command.
    pub fn use_access_file(&mut self, path: PathBuf, file: AccessFile) {
        self.set_access(Some(path), Some(Ok(Arc::new(file))));
    }

    pub fn set_usage(&mut self, usage: Option<Result<Arc<Usage>, String>>) {
        self.inputs_mut().usage = usage;
    }

    pub fn set_uses(&mut self, uses: Option<Arc<Uses>>) {
        self.inputs_mut().uses = uses;
    }

    pub fn set_roster(&mut self, roster: Arc<Roster>) {
        let today = self.facts().today();
        self.inputs_mut().set_roster(roster, today);
    }

    /// The directory no longer vouches for anyone, though whom it showed gone stay gone. A roster
    /// from a file stays.
    pub fn set_directory_failure(&mut self, why: String) {
        let inputs = self.inputs_mut();
        inputs.roster.take_if(|roster| roster.is_directory);
        inputs.directory_failure = Some(why);
    }

    /// Whom the rosters of another reading showed gone.
    pub fn adopt_leavers_of(&mut self, other: &Self) {
        let inputs = self.inputs_mut();
        inputs.gone_by_roster = other.inputs.gone_by_roster.clone();
        inputs.gone_by_directory = other.inputs.gone_by_directory.clone();
    }

    pub fn set_baseline(&mut self, baseline: Arc<Account>) {
        self.inputs_mut().baseline = Some(baseline);
    }

    pub fn set_installations(&mut self, installations: Installations) {
        self.inputs_mut().installations = installations;
    }
}

impl Session {
    pub fn recall(&self, account: &Account) -> Result<Memory> {
        let folder = self.folder(&account.id)?;
        let policy = folder.read_policy()?;
        policy
            .ensure_for(account)
            .map_err(|error| error.about(folder.policy.display()))?;
        // A machine that cannot remember the folder can still answer.
        folder
            .remember(&self.home, &policy, text::day(Timestamp::now()))
            .or_log("the folder was not remembered");
        let access_path = self.access_path(&folder, &account.id);
        let access = access_path.as_deref().map(read_access_file);
        let census = match account.caller {
            Caller::Key(_) => census::latest(&self.home, &account.id, &folder)?,
            Caller::User(_) | Caller::Unknown => None,
        };
        Ok(Memory {
            census: census.map(Arc::new),
            policy: Arc::new(policy),
            history: self.history(&account.id)?,
            reviews: AccessReviews::of(&self.home, &account.id, folder.clone())
                .read()?
                .into(),
            access: access.map(|file| file.map(Arc::new).map_err(|error| error.message)),
            access_path,
            folder,
        })
    }

    /// Puts an administrator's reading into the account's folder, if that has none like it.
    pub(super) fn share_census(&self, account: &Account) -> Result<()> {
        match Census::of(account) {
            Some(census) => census::share(&self.folder_to_write(&account.id)?, &census),
            None => Ok(()),
        }
    }

    pub fn gather(&self, account: Account) -> Result<Loaded> {
        let memory = self.recall(&account)?;
        Ok(Loaded::new(Arc::new(account), memory))
    }

    /// Reads the folder and the journal again.
    pub fn recall_into(&self, loaded: &mut Loaded) -> Result<()> {
        loaded.set_memory(self.recall(&loaded.account)?);
        Ok(())
    }

    pub async fn add_usage(&self, loaded: &mut Loaded, freshness: Freshness) {
        loaded.set_usage(self.usage_for_checks(&loaded.account, freshness).await);
        loaded.set_uses(self.uses(loaded, freshness).await);
    }

    /// For a lookup, which never wakes a warehouse.
    pub async fn add_known_uses(&self, loaded: &mut Loaded) {
        loaded.set_uses(self.uses(loaded, Freshness::Cached).await);
    }

    /// Work goes on without a directory that cannot be read, and says so.
    pub async fn add_directory(&self, loaded: &mut Loaded) {
        if !self.has_directory() {
            return;
        }
        match self.read_directory(&loaded.account).await {
            Ok(roster) => loaded.set_roster(Arc::new(roster)),
            Err(error) => loaded.set_directory_failure(error.message),
        }
    }
}
