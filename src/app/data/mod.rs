//! Usage and activity, from wherever the profile keeps the Platform Connector's tables.

mod activity;
mod source;

use std::sync::Arc;

pub use activity::LatestChange;
use jiff::{SignedDuration, Timestamp};
use serde::Serialize;
use serde::de::DeserializeOwned;
pub(super) use source::find_secret;

use super::Session;
use crate::account::Account;
use crate::cost::{Month, Usage};
use crate::error::{Error, Result};
use crate::log::OrLog;
use crate::secret;
use crate::store::cache;
use crate::warehouse::{Location, Warehouse};

pub const SECRET_VARIABLE: &str = "FIVEKEEP_WAREHOUSE_SECRET";
pub const NO_SOURCE: &str = "Fivetran's API has no usage or logs; its Platform Connector writes \
    them to your warehouse. Connect with `fivekeep warehouse`, or export them \
    (`fivekeep cost --sql` prints the queries) and give --from.";
/// The Platform Connector syncs once a day.
const RECENT: SignedDuration = SignedDuration::from_hours(12);

/// When a warehouse may be woken, which costs its owner money. Files are always read afresh.
#[derive(Clone, Copy, Debug, PartialEq, PartialOrd)]
pub enum Freshness {
    /// Never.
    Cached,
    /// If the cache has no recent answer.
    Recent,
    /// Always.
    Fresh,
}

/// What a warehouse is asked for. The last answer of each kind is cached.
#[derive(Clone, Copy)]
enum Dataset {
    Usage,
    Activity,
    Uses,
}

impl Dataset {
    const ALL: [Self; 3] = [Self::Usage, Self::Activity, Self::Uses];

    fn cache_name(self) -> &'static str {
        match self {
            Self::Usage => "usage",
            Self::Activity => "activity",
            Self::Uses => "uses",
        }
    }
}

/// A question to a warehouse, as the cache tells one from another.
struct Question<'a> {
    location: &'a Location,
    dataset: Dataset,
    /// The period in words, or empty where the answer does not depend on one.
    period: String,
}

impl Question<'_> {
    fn cache_key(&self) -> String {
        secret::digest(format!("{:?} {}", self.location, self.period))
    }
}

/// Runs slow file work where it holds nothing else up.
pub async fn run_blocking<T: Send + 'static>(
    work: impl FnOnce() -> Result<T> + Send + 'static,
) -> Result<T> {
    tokio::task::spawn_blocking(work)
        .await
        .map_err(Error::unfinished)?
}

impl Session {
    /// What the cache has for this question, if that will do, or else the warehouse's answer.
    async fn cached_query<T: Serialize + DeserializeOwned>(
        &self,
        question: Question<'_>,
        freshness: Freshness,
        query: impl AsyncFnOnce(Warehouse) -> Result<T>,
    ) -> Result<Option<T>> {
        let path = self.home.cache(&self.name, question.dataset.cache_name());
        let key = question.cache_key();
        let cached = cache::read::<(Timestamp, T)>(&path, Some(&key));
        if self.options.offline || freshness == Freshness::Cached {
            return Ok(cached.map(|(_, answer)| answer));
        }
        if freshness == Freshness::Recent
            && let Some((read_at, answer)) = cached
            && Timestamp::now().duration_since(read_at) < RECENT
        {
            return Ok(Some(answer));
        }

        let warehouse = self.connect_warehouse(question.location).await?;
        let answer = query(warehouse).await?;
        // The cache is a convenience: a full disk must not cost the answer.
        cache::write(&path, &key, &(Timestamp::now(), &answer))
            .or_log("the warehouse's answer was not cached");
        Ok(Some(answer))
    }

    /// `None` if there is no source, or nothing cached where only that would do. `earliest` is a
    /// month that is needed.
    pub async fn usage(
        &self,
        freshness: Freshness,
        earliest: Option<Month>,
    ) -> Result<Option<Usage>> {
        if let Some(location) = &self.profile.warehouse {
            let question = Question {
                location,
                dataset: Dataset::Usage,
                period: String::new(),
            };
            let query = async move |warehouse: Warehouse| warehouse.usage(earliest).await;
            return self.cached_query(question, freshness, query).await;
        }
        let Some(exports) = self.exports() else {
            return Ok(None);
        };
        run_blocking(move || exports.usage()).await.map(Some)
    }

    /// Reads the usage afresh, and says in words what it covers.
    pub async fn usage_coverage(&self) -> Result<String> {
        let usage = self.usage(Freshness::Fresh, None).await?;
        Ok(usage.map(|usage| usage.coverage()).unwrap_or_default())
    }

    /// The usage, for those to whom a failure is an unknown and not the end.
    pub(super) async fn usage_or_why_not(
        &self,
        freshness: Freshness,
    ) -> Option<Result<Usage, String>> {
        let usage = self.usage(freshness, None).await;
        usage
            .map_err(|error| error.full().trim_end_matches('.').to_owned())
            .transpose()
    }

    /// With the changes in the log that may account for it.
    pub async fn usage_for_checks(
        &self,
        account: &Account,
        freshness: Freshness,
    ) -> Option<Result<Arc<Usage>, String>> {
        let mut usage = self.usage_or_why_not(freshness).await?;
        if let Ok(usage) = &mut usage {
            usage.changes = self.connection_changes(account, None, freshness).await;
        }
        Some(usage.map(Arc::new))
    }
}
