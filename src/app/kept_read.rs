//! A read that the quota cut short, kept so that the next attempt goes on from it. It is never an
//! answer by itself, and losing it costs only requests.

use std::collections::BTreeSet;
use std::path::PathBuf;

use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};

use super::Session;
use crate::account::{Account, Need, Source};
use crate::fivetran::Client;
use crate::store::{cache, files};

const KEPT_FOR: SignedDuration = SignedDuration::from_hours(24);
/// A read of everything is gone on from for this long even if a new one would fit.
const RECENT: SignedDuration = SignedDuration::from_hours(2);
/// Without one of these, lists would look as if they had been read, and were empty.
const OUTLINE: [Source; 5] = [
    Source::Identity,
    Source::Users,
    Source::Teams,
    Source::Destinations,
    Source::Connections,
];

/// How much a read was after.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(super) enum Extent {
    Narrow,
    Everything,
}

impl Extent {
    pub fn of(needs: &BTreeSet<Need>) -> Self {
        if needs.contains(&Need::Everything) {
            Self::Everything
        } else {
            Self::Narrow
        }
    }
}

#[derive(Serialize, Deserialize)]
struct KeptRead {
    extent: Extent,
    account: Account,
}

impl KeptRead {
    fn is_younger_than(&self, age: SignedDuration) -> bool {
        (SignedDuration::ZERO..age).contains(&Timestamp::now().duration_since(self.account.read_at))
    }
}

impl Session {
    fn kept_read_file(&self) -> PathBuf {
        self.home.cache(&self.name, "unfinished-read")
    }

    fn kept_read(&self) -> Option<KeptRead> {
        let owner = self.client.as_ref()?.fingerprint();
        let kept: KeptRead = cache::read(&self.kept_read_file(), Some(&owner))?;
        kept.is_younger_than(KEPT_FOR).then_some(kept)
    }

    /// What is old will do only if reading it anew would take most of the quota, or if this is the
    /// next attempt at a read of everything.
    pub(super) fn go_on_from_kept_read(&self, account: &mut Account, needs: &BTreeSet<Need>) {
        let extent = Extent::of(needs);
        let requests = match extent {
            Extent::Everything => account.unread.lists.len(),
            Extent::Narrow => account.lists_for(needs).len(),
        };
        let quota = self.client.as_ref().and_then(Client::quota);
        let is_costly = quota.is_some_and(|quota| quota.spare() < 2 * requests as u64);
        if extent == Extent::Narrow && !is_costly {
            return;
        }
        let Some(kept) = self.kept_read() else { return };
        if is_costly || (kept.extent == Extent::Everything && kept.is_younger_than(RECENT)) {
            let read_at = account.read_at;
            account.fill_from(&kept.account);
            account.is_continued |= account.read_at < read_at;
        }
    }

    /// Adds to what was kept before.
    pub(super) fn keep_read(&self, account: &Account, extent: Extent) {
        let Some(client) = &self.client else { return };
        if !OUTLINE.into_iter().all(|source| account.has(source)) {
            return;
        }
        let mut kept = KeptRead {
            extent,
            account: account.clone(),
        };
        kept.account.gaps.clear();
        if let Some(earlier) = self.kept_read() {
            kept.extent = extent.max(earlier.extent);
            kept.account.fill_from(&earlier.account);
        }
        cache::write(&self.kept_read_file(), &client.fingerprint(), &kept).ok();
    }

    /// What is kept must not bring back the account as it was before a run.
    pub(super) fn update_kept_read(&self, after_run: &Account) {
        if let Some(kept) = self.kept_read() {
            self.keep_read(after_run, kept.extent);
        }
    }

    pub(super) fn drop_kept_read(&self) {
        files::remove(&self.kept_read_file()).ok();
    }
}
