//! Slow work as the driver runs it: each job and fetch is one or two calls into `app`.

use std::path::PathBuf;

use super::effect::{AccessFileEffect, ReviewEffect};
use super::event::{Aftermath, Event, Fetched, Finished, Reading, ReviewNews};
use super::progress::Progress;
use super::work::{Fetch, Job, LakeTrial, Reconsideration, Ticket};
use super::workspace::{Exports, Remembered};
use crate::access_review::hand_out;
use crate::account::{Account, Need};
use crate::activity::Filter;
use crate::app::{
    Decisions, Freshness, IfQuotaShort, Loaded, Session, Unfinished, read_access_file, run_blocking,
};
use crate::cost::Stream;
use crate::error::{Error, Result};
use crate::facts::Facts;
use crate::lakes::catalog_of;
use crate::plan::undo::DeletedUsers;

/// Adds what this machine keeps about the account.
pub fn reading(session: &Session, loaded: Loaded) -> Result<Box<Reading>> {
    let id = &loaded.account.id;
    let (progress, damaged) = Progress::read(&session.home, id)?;
    Ok(Box::new(Reading {
        remembered: Remembered { progress, damaged },
        files: session.recall(&loaded.account)?,
        account: loaded.account,
    }))
}

/// A finding may be about what is staged, so what is accepted is named as `projected` has it.
pub fn change_access_file(
    session: &Session,
    effect: AccessFileEffect,
    facts: Facts,
    projected: Facts,
) -> Result<Event> {
    let news = match effect {
        AccessFileEffect::Adopt(path) => {
            let path = session
                .folder(&facts.account.id)?
                .path()
                .join(expanded(path));
            if path.exists() {
                read_access_file(&path)?;
            } else {
                session.export_access(facts, &path)?;
            }
            if path != session.folder(&facts.account.id)?.access_file() {
                session.remember_access_file(Some(&path))?;
            }
            format!("The access file is {}", path.display())
        }
        AccessFileEffect::Export(path) => {
            session.export_access(facts, &path)?;
            format!("Saved {}", path.display())
        }
        AccessFileEffect::Accept(mismatches) => format!(
            "Updated {}",
            session
                .accept_into_access_file(projected, &mismatches)?
                .display()
        ),
        AccessFileEffect::Forget => {
            session.remember_access_file(None)?;
            "The profile has no access file now.".into()
        }
    };
    Ok(Event::AccessFile(session.recall(facts.account)?, news))
}

pub fn change_access_review(
    session: &Session,
    effect: ReviewEffect,
    facts: Facts,
) -> Result<Event> {
    let account = facts.account;
    let beside = session.folder(&account.id)?;
    let place = |path| beside.path().join(expanded(path));
    let news = match effect {
        ReviewEffect::HandOut(folder) => {
            let folder = place(folder);
            let handouts = match session.open_access_review(account) {
                Ok(open) => hand_out(&open, account, &folder)?,
                Err(_) => session.start_access_review(facts, &folder)?.1,
            };
            ReviewNews::HandedOut(folder, handouts.len())
        }
        ReviewEffect::Import(path, correction) => {
            let (_, warnings) = session.import_sheets(account, &[place(path)], correction)?;
            ReviewNews::Imported(warnings)
        }
        ReviewEffect::Close(silence) => {
            session.close_access_review(account, silence)?;
            ReviewNews::Closed
        }
        ReviewEffect::SignOff(rows, closing) => {
            ReviewNews::Signed(session.sign_off(facts, rows, closing)?)
        }
    };
    Ok(Event::AccessReview(session.recall(account)?, news))
}

/// `loaded` is what the workspace has.
pub async fn run(
    session: &Session,
    job: Job,
    mut loaded: Loaded,
    ticket: Ticket,
    tell: &(impl Fn(Event) + Sync),
) -> Result<Finished> {
    let shown = loaded.account.clone();
    let reviewed = async |decisions: Decisions| {
        let fresh = &decisions.review().loaded;
        let aftermath = aftermath(session, fresh, &shown).await?;
        Ok(Finished::Reviewed(Box::new(decisions), aftermath))
    };
    match job {
        Job::Load => {
            let show =
                |so_far: &Account| tell(Event::Partial(ticket, so_far.while_loading().into()));
            loaded = session.read_whole(show).await?;
            // Another fivekeep may hold the journal. Its tasks can wait for the next read.
            session.restore_records(&loaded.account).ok();
            session.follow_up(&mut loaded).await.ok();
            session.verify_removals(&mut loaded).await.ok();
        }
        Job::Deepen(users) => {
            let needs = users.into_iter().map(Need::Person).collect();
            session.deepen(&mut loaded, &needs).await?;
        }
        Job::Exclude(stream, _) => {
            let connection = Stream::index(&loaded.account)
                .get(&stream)
                .map(|connection| connection.id.clone());
            session
                .read_schemas(&mut loaded, Vec::from_iter(connection))
                .await?;
        }
        Job::CloseTask { id, note } => {
            loaded = session.load().await?;
            session.close_task(&mut loaded, &id, &note).await?;
        }
        Job::Review(draft) => {
            return reviewed(Decisions::new(session.review_draft(&draft, &loaded).await?)).await;
        }
        Job::Resume(plan) => {
            return reviewed(Decisions::resumed(session.review(*plan).await?)).await;
        }
        Job::Undo(run) => {
            let review = session
                .review_undo(
                    Some(&run.to_string()),
                    DeletedUsers::Reinvite,
                    Unfinished::Resume,
                )
                .await?;
            return reviewed(Decisions::resumed(review)).await;
        }
        Job::Reconsider(mut decisions, ids, reconsideration) => {
            let rehearse = move || {
                match reconsideration {
                    Reconsideration::Skip => decisions.skip(&ids),
                    Reconsideration::Reopen => decisions.reopen(&ids),
                }
                Ok(Finished::Reconsidered(decisions))
            };
            return run_blocking(rehearse).await;
        }
        Job::Apply(decisions, if_short) => {
            return apply(session, &decisions, if_short, &shown, tell).await;
        }
    }
    Ok(Finished::Read(reading(session, loaded)?))
}

async fn apply(
    session: &Session,
    decisions: &Decisions,
    if_short: IfQuotaShort,
    shown: &Account,
    tell: &(impl Fn(Event) + Sync),
) -> Result<Finished> {
    if if_short == IfQuotaShort::Refuse
        && let Some(shortfall) = session.shortfall(decisions)?
    {
        return Ok(Finished::ShortOfQuota(shortfall));
    }
    let show = |update| {
        tell(Event::Applying(update));
        Ok(())
    };
    let report = session.apply(decisions, if_short, show).await?;
    let mut after = report.loaded.clone();
    // A removal that cannot be proven now is tried again at the next read.
    session.verify_removals(&mut after).await.ok();
    let aftermath = aftermath(session, &after, shown).await?;
    Ok(Finished::Applied(Box::new(report), aftermath))
}

/// `fresh` is a narrow reading, and `shown` the account that the workspace has.
async fn aftermath(session: &Session, fresh: &Loaded, shown: &Account) -> Result<Aftermath> {
    Ok(Aftermath {
        account: session.widen(&fresh.account, shown).await,
        files: session.recall(&fresh.account)?,
    })
}

pub async fn fetch(session: Session, fetch: Fetch, loaded: Loaded) -> Result<Fetched> {
    match fetch {
        Fetch::Usage(freshness) => Ok(Fetched::Usage(
            session.usage_for_checks(&loaded.account, freshness).await,
        )),
        Fetch::LatestChanges => Ok(Fetched::LatestChanges(
            session.latest_changes(loaded.account).await?,
        )),
        Fetch::Timeline(filter, freshness) => {
            let timeline = session.timeline(loaded.account, filter, freshness).await?;
            Ok(Fetched::Timeline(Box::new(timeline)))
        }
        Fetch::Roster(path, layout, dates) => {
            let roster = run_blocking(move || {
                let roster = session.read_roster(&expanded(path), &layout, dates)?;
                if let Some(reading) = &roster.file {
                    session.remember_layout(reading)?;
                }
                Ok(roster)
            })
            .await?;
            Ok(Fetched::Roster(Box::new(roster)))
        }
        Fetch::Directory(showing) => {
            let roster = session.read_directory(&loaded.account).await;
            Ok(Fetched::Directory(
                roster.map(Box::new),
                session.recall(&loaded.account)?,
                showing,
            ))
        }
        Fetch::Exports(exports) => try_exports(session, exports, loaded).await,
        Fetch::Lake(trial) => try_pair(&session, trial, &loaded).await,
    }
}

async fn try_exports(
    mut session: Session,
    mut exports: Exports,
    loaded: Loaded,
) -> Result<Fetched> {
    exports.path = expanded(exports.path);
    session.use_exports(Some(&exports.path), exports.dates);
    let usage = session
        .usage_for_checks(&loaded.account, Freshness::Fresh)
        .await;
    // Files with only a log in them are a source too, for the Activity tab.
    if let Some(Err(why)) = &usage {
        let timeline = session.timeline(loaded.account, Filter::default(), Freshness::Fresh);
        timeline.await.map_err(|_| Error::input(why))?;
    }
    session.keep_exports(&exports.path)?;
    Ok(Fetched::Exports(exports, usage))
}

async fn try_pair(session: &Session, trial: LakeTrial, loaded: &Loaded) -> Result<Fetched> {
    let account = &loaded.account;
    let catalog = catalog_of(account, account.find_destination(trial.lake.as_str())?)?;
    if !session.trusts(&catalog) && trial.trusted.as_deref() != Some(catalog.host()) {
        return Ok(Fetched::UntrustedHost(catalog.host().into(), trial));
    }
    let lake = Some((loaded, &trial.lake));
    let verdict = session
        .check_lake(lake, catalog, &trial.pair, trial.stated, trial.vend)
        .await?;
    Ok(Fetched::Lake(Box::new(verdict), session.recall(account)?))
}

/// No shell has seen a path that was typed into a form.
fn expanded(path: PathBuf) -> PathBuf {
    match (path.strip_prefix("~"), std::env::home_dir()) {
        (Ok(rest), Some(home)) => home.join(rest),
        _ => path,
    }
}
