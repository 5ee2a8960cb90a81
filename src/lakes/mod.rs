//! Trying a pair against a lake's catalog, and what that proves about its rotation.

pub mod catalog;
mod rotation;
pub mod sightings;
mod verdict;

use catalog::{Admission, Catalog, Vending};
use jiff::Timestamp;
use sightings::Trial;
pub use verdict::LakeVerdict;
use verdict::WriteAbility;

use crate::account::{Account, Destination, DestinationId, LakeKind, Source};
use crate::app::{Loaded, Session};
use crate::error::{Error, Result};
use crate::plan::LakeSecret;
use crate::secret::Credentials;

/// What to try in the demo, which has no dashboard to copy a pair from.
pub const DEMO_PAIR: &str = "The demo's write credentials are demo-writer and demo-lake-secret.";

/// The catalog of a lake, at the endpoint that the API gives.
pub fn catalog_of(account: &Account, destination: &Destination) -> Result<Catalog> {
    let name = &destination.name;
    let Some(kind) = destination.lake_kind() else {
        return Err(Error::input(format!("{name} is not a data lake"))
            .hint("`fivekeep lake list` shows the lakes."));
    };
    if kind == LakeKind::Legacy {
        return Err(Error::input(format!(
            "{name} is a legacy lake, which has no catalog and no write credentials"
        )));
    }
    if let Some(settings) = &destination.lake
        && let Some(endpoint) = &settings.endpoint
        && let Some(catalog) = &settings.catalog
    {
        return Catalog::new(endpoint, catalog);
    }
    let why = account
        .missing(Source::Settings)
        .unwrap_or("Fivetran's API does not give it".into());
    let message = format!("the catalog endpoint of {name} is not known: {why}");
    Err(Error::unfinished(message)
        .hint("Give --endpoint and --catalog, from the lake's Catalog integration page."))
}

/// Which of a lake's pairs this is, if Fivetran gives the client id of the read-only one.
fn identify_pair(
    account: &Account,
    lake: &DestinationId,
    pair: &Credentials,
) -> Option<LakeSecret> {
    let settings = account.destinations.get(lake)?.lake.as_ref()?;
    let reader_id = settings.reader_id.as_deref()?;
    let (client_id, _) = pair.parts();
    if client_id == reader_id {
        Some(LakeSecret::ReadPair)
    } else {
        Some(LakeSecret::WritePair)
    }
}

/// Whether a secret may go to this catalog without asking: it is Fivetran's, or the demo's own.
pub fn trusts(session: &Session, catalog: &Catalog) -> bool {
    if catalog.is_fivetrans() {
        return true;
    }
    let Some(client) = &session.client else {
        return false;
    };
    session.options.demo && catalog.is_beside(client.base().as_ref())
}

/// With a lake, an acceptance is remembered, and a refusal after one is proof of rotation.
/// `stated` is which pair the person says it is, and counts only where Fivetran does not say.
pub async fn check(
    session: &Session,
    lake: Option<(&Loaded, &DestinationId)>,
    mut catalog: Catalog,
    pair: &Credentials,
    stated: Option<LakeSecret>,
    vend: Vending,
) -> Result<LakeVerdict> {
    let admission = catalog.log_in(pair).await;
    let answered_at = Timestamp::now();
    let identified = lake.and_then(|(loaded, id)| identify_pair(&loaded.account, id, pair));
    let mut verdict = LakeVerdict::new(catalog.host(), admission);

    if verdict.admission == Admission::Accepted {
        let survey = catalog.survey(vend).await;
        if vend == Vending::Ask && survey.vended.is_empty() {
            verdict.remark("The catalog vended no storage credentials.");
        }
        verdict.write_ability = WriteAbility::judge(&survey, identified);
        verdict.survey = Some(survey);
    }
    if let Admission::Unclear(_) = verdict.admission {
        verdict.remark("This proves nothing about the pair, either way.");
        return Ok(verdict);
    }
    let Some((loaded, lake)) = lake else {
        verdict.remark("Name the lake to have this count towards a proof of rotation.");
        return Ok(verdict);
    };

    let trial = Trial {
        lake,
        host: catalog.host(),
        pair,
    };
    if verdict.admission == Admission::Accepted {
        let secret = identified.or(stated);
        rotation::remember_acceptance(session, &loaded.account, &trial, secret, answered_at)?;
        verdict.remark(how_to_prove_rotation(secret));
    } else {
        rotation::weigh_refusal(session, loaded, &trial, &mut verdict)?;
    }
    Ok(verdict)
}

fn how_to_prove_rotation(secret: Option<LakeSecret>) -> String {
    match secret {
        Some(secret) => format!(
            "These are taken for the {secret}. A salted hash is kept: regenerate them, then try \
             this same pair again to prove that it is dead."
        ),
        None => "Fivetran does not say which of the lake's pairs this is. To prove a rotation, \
                 say so (--pair) and check it again."
            .into(),
    }
}
