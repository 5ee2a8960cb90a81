//! A read that the quota cut short, kept so that the next attempt goes on from it. It is never an
//! answer by itself, and losing it costs only requests.

use std::collections::BTreeSet;
use std::path::PathBuf;

use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};

use super::Session;
use crate::account::{Account, Need, Source};
use crate::files;
use crate::fivetran::Client;
use crate::log::OrLog;
use crate::store::cache;

const KEPT_FOR: SignedDuration = SignedDuration::from_hours(24);
/// Without one of these, lists would look as if they had been read, and were empty.
const OUTLINE: [Source; 5] = [
    Source::Identity,
    Source::Users,
    Source::Teams,
    Source::Destinations,
    Source::Connections,
];

/// When a read may take lists from the kept one. It then proves no absence, and its answer is
/// called partial.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Reuse {
    /// For whatever decides a write.
    Never,
    IfItDoesNotFit,
    /// For a saved plan, each of whose writes is judged on a read of its own.
    ToLeaveRoomForWrites,
}

#[derive(Serialize, Deserialize)]
struct KeptRead {
    account: Account,
}

impl Session {
    fn kept_read_file(&self) -> PathBuf {
        self.home.cache(&self.name, "unfinished-read")
    }

    fn kept_read(&self) -> Option<KeptRead> {
        let owner = self.client.as_ref()?.fingerprint();
        let kept: KeptRead = cache::read(&self.kept_read_file(), Some(&owner))?;
        let age = Timestamp::now().duration_since(kept.account.read_at);
        (SignedDuration::ZERO..KEPT_FOR)
            .contains(&age)
            .then_some(kept)
    }

    pub(super) fn go_on_from_kept_read(
        &self,
        account: &mut Account,
        needs: &BTreeSet<Need>,
        reuse: Reuse,
    ) {
        let wanted = match reuse {
            Reuse::Never => return,
            Reuse::IfItDoesNotFit => account.requests_for(needs),
            Reuse::ToLeaveRoomForWrites => 2 * account.requests_for(needs),
        };
        let quota = self.client.as_ref().and_then(Client::quota);
        if quota.is_some_and(|quota| quota.spare() < wanted as u64)
            && let Some(kept) = self.kept_read()
        {
            let read_at = account.read_at;
            account.fill_from(&kept.account);
            account.is_continued |= account.read_at < read_at;
        }
    }

    /// Adds to what was kept before.
    pub(super) fn keep_read(&self, account: &Account) {
        let Some(client) = &self.client else { return };
        if !OUTLINE.into_iter().all(|source| account.has(source)) {
            return;
        }
        let mut kept = KeptRead {
            account: account.clone(),
        };
        kept.account.gaps.clear();
        if let Some(earlier) = self.kept_read() {
            kept.account.fill_from(&earlier.account);
        }
        cache::write(&self.kept_read_file(), &client.fingerprint(), &kept)
            .or_log("the kept read was not updated");
    }

    /// What is kept must not bring back the account as it was before a run.
    pub(super) fn update_kept_read(&self, after_run: &Account) {
        if self.kept_read().is_some() {
            self.keep_read(after_run);
        }
    }

    pub(super) fn drop_kept_read(&self) {
        files::remove(&self.kept_read_file()).or_log("the kept read was not updated");
    }
}
