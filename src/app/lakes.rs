//! Trying a pair against a lake's catalog, and what that proves about its rotation.

use crate::sources::catalog::Vending;
use crate::store::sightings::Acceptance;
use jiff::Timestamp;
use std::collections::BTreeSet;

use super::{Loaded, Session};
use crate::{
    account::{Account, Destination, DestinationId, LakeKind, Source},
    checks::LakeLoss,
    error::{Error, Exit, Result},
    plan::{Exposure, LakeSecret},
    policy::{Day, Edit, Setting},
    sources::catalog::{Admission, Catalog, Survey},
    store::{
        Run,
        credentials::Credentials,
        journal::{Entry, Journal},
        sightings::Trial,
    },
    text,
};

/// What to try in the demo, which has no dashboard to copy a pair from.
pub const DEMO_PAIR: &str = "The demo's write pair is demo-writer and demo-lake-secret.";

/// The open tasks about lake secrets: the run, the task's position in it, and since when it applies.
fn exposures(runs: &[Run]) -> impl Iterator<Item = (u32, usize, &Exposure, Timestamp)> {
    runs.iter().flat_map(|run| {
        run.live_tasks()
            .filter(|(_, state)| state.closed.is_none())
            .filter_map(move |(at, state)| {
                let removed = state
                    .task
                    .after
                    .iter()
                    .filter_map(|item| Some(run.outcomes.get(item)?.0))
                    .max();
                // Where the identity provider removes someone, that is known only once it has been read back.
                let verified = run
                    .leavers()
                    .filter(|leaver| state.task.concerns(&leaver.user))
                    .filter_map(|leaver| run.verified.get(&leaver.user.id).copied())
                    .max();
                Some((
                    run.number,
                    at,
                    state.task.exposure.as_ref()?,
                    removed.max(verified).unwrap_or(run.began_at),
                ))
            })
    })
}

pub fn lake_losses(runs: &[Run]) -> Vec<LakeLoss> {
    let open =
        exposures(runs).filter(|(_, _, exposure, _)| exposure.secret == LakeSecret::WritePair);
    open.map(|(_, _, exposure, since)| LakeLoss {
        lake: exposure.lake.clone(),
        people: exposure.people.clone(),
        day: text::day(since),
    })
    .collect()
}

/// The catalog of a lake, at the endpoint that the API gives.
pub fn catalog_of(account: &Account, destination: &Destination) -> Result<Catalog> {
    let (name, settings) = (
        &destination.name,
        destination.lake.clone().unwrap_or_default(),
    );
    match (
        destination.lake_kind(),
        settings.endpoint.zip(settings.catalog),
    ) {
        (None, _) => Err(Error::input(format!("{name} is not a data lake"))
            .hint("`fivekeep lake list` shows the lakes.")),
        (Some(LakeKind::Legacy), _) => Err(Error::input(format!(
            "{name} is a legacy lake, which has no catalog and no write credentials"
        ))),
        (_, Some((endpoint, catalog))) => Catalog::new(&endpoint, &catalog),
        (_, None) => {
            let why = account
                .missing(Source::Settings)
                .unwrap_or("Fivetran's API does not give it".into());
            Err(Error::unfinished(format!(
                "the catalog endpoint of {name} is not known: {why}"
            ))
            .hint("Give --endpoint and --catalog, from the lake's Catalog integration page."))
        }
    }
}

/// What trying a pair came to. It holds no secret.
#[derive(Clone, Debug)]
pub struct LakeVerdict {
    pub host: String,
    pub admission: Admission,
    pub survey: Option<Survey>,
    /// `shown`, `likely` or `not determined`.
    pub write_ability: &'static str,
    /// The same pair was accepted then, and is refused now.
    pub rotated_since: Option<Timestamp>,
    pub closed_tasks: Vec<String>,
    /// What it means, in sentences.
    pub remarks: Vec<String>,
}

impl LakeVerdict {
    pub fn result(&self) -> &'static str {
        match self.admission {
            Admission::Accepted => "accepted",
            Admission::Refused => "refused",
            Admission::Unclear(_) => "unclear",
        }
    }

    pub fn exit(&self) -> Exit {
        match &self.admission {
            Admission::Accepted
                if self
                    .survey
                    .as_ref()
                    .is_some_and(|survey| survey.trouble.is_none()) =>
            {
                Exit::Done
            }
            Admission::Refused if self.rotated_since.is_some() => Exit::Done,
            Admission::Refused => Exit::Findings,
            _ => Exit::Unfinished,
        }
    }

    /// Each step with what came of it.
    pub fn steps(&self, now: Timestamp) -> Vec<(&'static str, String)> {
        let why = if let Admission::Unclear(why) = &self.admission {
            format!(": {why}")
        } else {
            String::new()
        };
        let mut steps = vec![("token", format!("{} by {}{why}", self.result(), self.host))];
        if let Some(survey) = &self.survey {
            let more = if survey.cut_short { "at least " } else { "" };
            steps.push((
                "walk",
                format!(
                    "{more}{} and {}",
                    text::count(survey.namespaces, "namespace"),
                    text::count(survey.tables, "table")
                ),
            ));
            steps.extend(
                survey
                    .loaded
                    .iter()
                    .map(|table| ("table", format!("{table} was loaded"))),
            );
            steps.extend(survey.trouble.iter().map(|why| ("trouble", why.clone())));
            steps.extend(survey.vended.iter().map(|vended| {
                let left = vended.expires_at.map_or("no expiry given".into(), |end| {
                    if end > now {
                        format!("{} left", text::age(now, end))
                    } else {
                        "expired".into()
                    }
                });
                (
                    "storage",
                    format!(
                        "{} credentials for {}; {left}",
                        vended.store,
                        vended.prefix.as_deref().unwrap_or("an unstated prefix")
                    ),
                )
            }));
            steps.push(("write ability", self.write_ability.into()));
        }
        steps
    }
}

impl Session {
    /// Whether a secret may go to this catalog without asking: it is Fivetran's, or the demo's own.
    pub fn trusts(&self, catalog: &Catalog) -> bool {
        let own = |client: &crate::fivetran::Client| catalog.is_beside(client.base().as_ref());
        catalog.is_fivetrans() || (self.options.demo && self.client.as_ref().is_some_and(own))
    }

    /// With a lake, an acceptance is remembered, and a refusal after one is proof of rotation.
    pub async fn check_lake(
        &self,
        lake: Option<(&Loaded, &DestinationId)>,
        mut catalog: Catalog,
        pair: &Credentials,
        stated: Option<LakeSecret>,
        vend: Vending,
    ) -> Result<LakeVerdict> {
        let admission = catalog.log_in(pair).await;
        let (accepted, now) = (admission == Admission::Accepted, Timestamp::now());
        let survey = if accepted {
            Some(catalog.survey(vend).await)
        } else {
            None
        };
        let reader = lake.and_then(|(loaded, id)| {
            loaded
                .account
                .destinations
                .get(id)?
                .lake
                .as_ref()?
                .reader_id
                .as_deref()
        });
        let secret = reader
            .map(|id| {
                if id == pair.parts().0 {
                    LakeSecret::ReadPair
                } else {
                    LakeSecret::WritePair
                }
            })
            .or(stated);
        let signed = survey
            .iter()
            .flat_map(|survey| &survey.vended)
            .filter_map(|vended| vended.can_write)
            .max();
        let write_ability = match signed {
            Some(true) => "shown",
            None if accepted && reader.is_some() && secret == Some(LakeSecret::WritePair) => {
                "likely"
            }
            _ => "not determined",
        };
        let (host, rotated_since, closed_tasks, remarks) =
            (catalog.host().to_owned(), None, Vec::new(), Vec::new());
        let mut verdict = LakeVerdict {
            host,
            admission,
            survey,
            write_ability,
            rotated_since,
            closed_tasks,
            remarks,
        };
        if vend == Vending::Ask
            && verdict
                .survey
                .as_ref()
                .is_some_and(|survey| survey.vended.is_empty())
        {
            verdict
                .remarks
                .push("The catalog vended no storage credentials.".into());
        }
        let trial = lake.map(|(loaded, lake)| {
            (
                loaded,
                Trial {
                    lake,
                    host: catalog.host(),
                    pair,
                },
            )
        });
        let remark = match (&verdict.admission, trial) {
            (Admission::Unclear(_), _) => "This proves nothing about the pair, either way.".into(),
            (_, None) => "Name the lake to have this count towards a proof of rotation.".into(),
            (Admission::Accepted, Some((loaded, trial))) => {
                let (account, runs) = (&loaded.account, self.history(&loaded.account.id)?.runs);
let open = exposures(&runs).filter(|(_, _, found, _)| found.lake == *trial.lake && Some(found.secret) == secret);
let exposed_to = open.flat_map(|(.., exposure, _)| still_exposed(account, &runs, exposure)).cloned().collect();
trial.accepted(&self.home, &account.id, Acceptance { accepted_at: now, secret, exposed_to })?;
match secret {
    Some(secret) => format!("These are taken for the {secret}. A salted hash is kept: regenerate them, then try this same pair again to prove that it is dead."),
    None => "Fivetran does not say which of the lake's pairs this is. To prove a rotation, say so (--pair) and check it again.".into(),
} }
(Admission::Refused, Some((loaded, trial))) => match trial.last_accepted(&self.home, &loaded.account.id)? {
                None => "A typing error is refused just like a revoked secret, and this pair was never seen accepted, so no rotation is proved.".into(),
                Some(Acceptance { secret: None, .. }) => "It was accepted once, but nobody said which of the lake's pairs it is, so no task is closed.".into(),
Some(Acceptance { secret: Some(secret), accepted_at, exposed_to }) => { self.settle_rotation(loaded, trial.lake, secret, (accepted_at, &exposed_to), &mut verdict)?;
                    "Tokens and storage credentials that were issued before the rotation live on until they expire.".into()
                }
            },
        };
        verdict.remarks.push(remark);
        Ok(verdict)
    }

    /// Closes the tasks for which the secret was still the current one after the access had gone.
    fn settle_rotation(
        &self,
        loaded: &Loaded,
        lake: &DestinationId,
        secret: LakeSecret,
        (accepted, exposed_to): (Timestamp, &BTreeSet<String>),
        verdict: &mut LakeVerdict,
    ) -> Result<()> {
        let account = &loaded.account;
        let grounds = format!(
            "verified: {} accepted the old secret at {} and refused it at {}",
            verdict.host,
            text::moment(accepted),
            text::moment(Timestamp::now())
        );
        verdict.rotated_since = Some(accepted);
        verdict
            .remarks
            .push(format!("The rotation of the {secret} is {grounds}."));
        let mut journal = Journal::open(&self.home, &account.id, account.caller_name())?;
        let runs = journal.history.runs.clone();
        for (run, task, exposure, since) in exposures(&runs)
            .filter(|(_, _, found, _)| found.lake == *lake && found.secret == secret)
        {
            let objection = match still_exposed(account, &runs, exposure).next() {
Some(address) => Some(format!("{address} can still obtain the new secret")),
                None if accepted < since || exposure.people.iter().any(|address| exposed_to.contains(address)) => Some("the old secret was last seen accepted before the access was removed, so the new one may have been copied too".into()),
                None => account.why_partial(),
            };
            match objection {
                Some(why) => verdict
                    .remarks
                    .push(format!("Task {run}.{} stays open: {why}.", task + 1)),
                None => {
                    journal.append(
                        run,
                        Entry::TaskClosed {
                            task,
                            grounds: grounds.clone(),
                        },
                    )?;
                    verdict.closed_tasks.push(format!("{run}.{}", task + 1));
                    verdict
                        .remarks
                        .push(format!("Task {run}.{} is closed as verified.", task + 1));
                }
            }
        }
        // It happened at some time since the acceptance, and the register must not make it younger than it is.
        self.date_regeneration(loaded, lake, secret, Day(text::day(accepted)))
    }

    pub(super) fn date_regeneration(
        &self,
        loaded: &Loaded,
        lake: &DestinationId,
        secret: LakeSecret,
        day: Day,
    ) -> Result<()> {
        let (Some(destination), Some(field)) =
            (loaded.account.destinations.get(lake), secret.dated_by())
        else {
            return Ok(());
        };
        let known = loaded.policy.lake(destination).and_then(|note| {
            if secret == LakeSecret::ReadPair {
                note.read_regenerated
            } else {
                note.regenerated
            }
        });
        if known < Some(day) {
            let name = loaded
                .policy
                .lakes
                .get(lake.as_str())
                .map_or(destination.name.as_str(), |_| lake.as_str());
            self.decide(
                &loaded.account.id,
                &[Edit::set(&["lakes", name, field], Setting::Day(day))],
            )?;
        }
        Ok(())
    }
}

/// Leavers whose removal no read-back has shown yet.
pub(super) fn is_still_leaving(runs: &[Run], address: &str) -> bool {
    let mut live = runs.iter().filter(|run| run.undone_by.is_none());
    live.any(|run| {
        run.leavers().any(|leaver| {
            leaver.user.email == address && !run.verified.contains_key(&leaver.user.id)
        })
    })
}

/// Those of an exposure's people who could copy a new secret too.
pub(super) fn still_exposed<'a>(
    account: &'a Account,
    runs: &'a [Run],
    exposure: &'a Exposure,
) -> impl Iterator<Item = &'a String> {
    exposure.people.iter().filter(|address| {
        let user = account
            .user_by_email(address)
            .filter(|user| !user.suspended);
        user.and_then(|user| account.reach(&user.grants, &exposure.lake))
            .is_some_and(|reach| {
                exposure.secret == LakeSecret::ReadPair
                    || reach.level() == crate::account::Level::Manage
                    || is_still_leaving(runs, address)
            })
    })
}
