//! The access review: each place's grants, to keep or revoke, and the sign-off.

use std::collections::HashMap;

use super::common;
use crate::{
    account::{Object, Scope},
    plan::recertify::{Grant, News, Place, Ruling},
    text,
    tui::{
        content::{Line, Listing, Row, Sheet, Target, Tone, dim, link, number, plain, toned},
        state::State,
    },
};

pub fn rulings(state: &State) -> HashMap<&Grant, Ruling> {
    state
        .progress
        .decisions
        .iter()
        .map(|decision| (&decision.grant, decision.ruling))
        .collect()
}

/// How many grants have no ruling yet. A membership that gives access in several places counts once.
pub fn undecided(state: &State) -> usize {
    let rulings = rulings(state);
    let all = state
        .places_to_review()
        .iter()
        .flat_map(|place| &place.grants)
        .map(|(_, grant)| grant);
    all.filter(|grant| !rulings.contains_key(grant))
        .collect::<std::collections::HashSet<_>>()
        .len()
}

fn name(state: &State, place: &Object) -> String {
    if *place == Object::Account {
        "the whole account".into()
    } else {
        state.account().name_of(place)
    }
}

pub fn listing(state: &State) -> Listing {
    let rulings = rulings(state);
    let row = |place: &Place| {
        let left = place
            .grants
            .iter()
            .filter(|(_, grant)| !rulings.contains_key(grant))
            .count();
        let left = if left == 0 {
            toned("done", Tone::Good).ranked(0)
        } else {
            number(left)
        };
        Row::new(
            Target::Place(place.object.clone()),
            [
                plain(name(state, &place.object)),
                left,
                number(place.changed()),
                number(place.grants.len()),
            ],
        )
    };
    let rows = state
        .places_to_review()
        .iter()
        .map(row)
        .chain([Row::new(Target::Finish, [toned("Sign off", Tone::Strong)])]);
    Listing::new(&["place", "to do", "changed", "grants"], rows)
}

pub fn fill(sheet: &mut Sheet, state: &State, row: &Target) {
    let (account, rulings) = (state.account(), rulings(state));
    common::warnings(
        sheet,
        account.why_partial().map(|why| format!("Partial: {why}.")),
    );
    let last = state
        .reviews
        .last()
        .map(|last| format!("{} by {}", text::day(last.signed_at), last.reviewer));
    let Some(place) = state
        .places_to_review()
        .iter()
        .find(|place| *row == Target::Place(place.object.clone()))
    else {
        sheet.titled("Sign off");
        let count = |wanted| {
            Some(
                rulings
                    .values()
                    .filter(|ruling| **ruling == wanted)
                    .count()
                    .to_string(),
            )
        };
        sheet.fields([
            ("kept", count(Ruling::Keep)),
            ("revoked", count(Ruling::Revoke)),
            ("to do", Some(undecided(state).to_string())),
            ("last review", last.or(Some("none".into()))),
        ]);
        sheet.gap();
        sheet.text("Once every grant is decided, A records your name, the date and each decision. Revocations are only staged: p reviews and applies them.");
        return;
    };
    sheet.titled(format!(
        "{} · {}",
        name(state, &place.object),
        last.map_or("first review".into(), |last| format!(
            "last reviewed {last}"
        ))
    ));
    sheet.table(place.grants.iter().map(|(news, grant)| {
        let ruling = match rulings.get(grant) {
            Some(Ruling::Keep) => toned("keep", Tone::Good),
            Some(Ruling::Revoke) => toned("revoke", Tone::Bad),
            None => dim("[    ]"),
        };
        let what = match &grant.scope {
            Scope::Team(_) => vec![dim("in team "), common::named(account, &grant.scope)],
            Scope::Connection(_) => {
                vec![
                    common::role(account, &grant.role),
                    dim(" on "),
                    common::named(account, &grant.scope),
                ]
            }
            _ => vec![common::role(account, &grant.role)],
        };
        let worries = state
            .findings(&Object::from(&grant.holder))
            .iter()
            .filter(|finding| finding.counts())
            .map(|finding| finding.check.id());
        let worries = Some(text::list(itertools::Itertools::unique(worries)))
            .filter(|worries| !worries.is_empty())
            .map(|worries| toned(format!(" · {worries}"), Tone::Warn));
        let news = (*news != News::None).then(|| toned(format!("{news} · "), Tone::Staged));
        Line::row(
            [
                ruling,
                link(account.holder_name(&grant.holder), &grant.holder),
            ],
            news.into_iter().chain(what).chain(worries),
        )
        .about(Target::Grant(grant.holder.clone(), grant.scope.clone()))
    }));
}
