//! The access review: each place's grants, to keep or revoke, and the sign-off.

use std::collections::HashMap;

use itertools::Itertools;

use super::common;
use crate::{
    account::{Account, Holder, Object, Scope},
    plan::recertify::{Grant, News, Place, Ruling},
    text,
    tui::{
        content::{
            Line, Listing, Piece, Row, Sheet, Target, Tone, dim, link, number, plain, toned,
        },
        state::State,
    },
};

const HOW_TO_SIGN_OFF: &str = "Once every grant is decided, A records your name, the date and each \
    decision. Revocations are only staged: p reviews and applies them.";

pub fn rulings(state: &State) -> HashMap<&Grant, Ruling> {
    let decisions = state.progress.decisions.iter();
    decisions
        .map(|decision| (&decision.grant, decision.ruling))
        .collect()
}

/// How many grants have no ruling yet. A membership that gives access in several places counts
/// once.
pub fn undecided(state: &State) -> usize {
    let rulings = rulings(state);
    let places = state.places_to_review().iter();
    places
        .flat_map(|place| undecided_in(place, &rulings))
        .unique()
        .count()
}

fn undecided_in<'a>(
    place: &'a Place,
    rulings: &HashMap<&Grant, Ruling>,
) -> impl Iterator<Item = &'a Grant> {
    let grants = place.grants.iter().map(|(_, grant)| grant);
    grants.filter(|grant| !rulings.contains_key(grant))
}

fn place_name(state: &State, place: &Place) -> String {
    match &place.object {
        Object::Account => "the whole account".into(),
        object => state.account().name_of(object),
    }
}

pub fn listing(state: &State) -> Listing {
    let rulings = rulings(state);
    let mut rows = Vec::new();
    for place in state.places_to_review() {
        let to_do = match undecided_in(place, &rulings).count() {
            0 => toned("done", Tone::Good).ranked(0),
            left => number(left),
        };
        let cells = [
            plain(place_name(state, place)),
            to_do,
            number(place.changed()),
            number(place.grants.len()),
        ];
        rows.push(Row::new(Target::Place(place.object.clone()), cells));
    }
    rows.push(Row::new(Target::Finish, [toned("Sign off", Tone::Strong)]));
    Listing::new(&["place", "to do", "changed", "grants"], rows)
}

pub fn fill(sheet: &mut Sheet, state: &State, row: &Target) {
    common::warn_if_partial(sheet, state.account());
    let mut places = state.places_to_review().iter();
    match places.find(|place| *row == Target::Place(place.object.clone())) {
        Some(place) => fill_place(sheet, state, place),
        None => fill_sign_off(sheet, state),
    }
}

/// When the last review was signed, and by whom.
fn last_review(state: &State) -> Option<String> {
    let last = state.reviews.last()?;
    Some(format!(
        "{} by {}",
        text::day(last.signed_at),
        last.reviewer
    ))
}

fn fill_sign_off(sheet: &mut Sheet, state: &State) {
    let rulings = rulings(state);
    let count = |wanted| rulings.values().filter(|ruling| **ruling == wanted).count();
    sheet.titled("Sign off");
    sheet.fields([
        ("kept", Some(count(Ruling::Keep).to_string())),
        ("revoked", Some(count(Ruling::Revoke).to_string())),
        ("to do", Some(undecided(state).to_string())),
        ("last review", last_review(state).or(Some("none".into()))),
    ]);
    sheet.gap();
    sheet.text(HOW_TO_SIGN_OFF);
}

fn fill_place(sheet: &mut Sheet, state: &State, place: &Place) {
    let name = place_name(state, place);
    sheet.titled(match last_review(state) {
        Some(last) => format!("{name} · last reviewed {last}"),
        None => format!("{name} · first review"),
    });
    let rulings = rulings(state);
    let grants = place.grants.iter();
    sheet.table(grants.map(|(news, grant)| grant_line(state, grant, news, rulings.get(grant))));
}

fn grant_line(state: &State, grant: &Grant, news: &News, ruling: Option<&Ruling>) -> Line {
    let account = state.account();
    let decision = match ruling {
        Some(Ruling::Keep) => toned("keep", Tone::Good),
        Some(Ruling::Revoke) => toned("revoke", Tone::Bad),
        None => dim("[    ]"),
    };
    let holder = link(account.holder_name(&grant.holder), &grant.holder);

    let mut text = Vec::new();
    if *news != News::None {
        text.push(toned(format!("{news} · "), Tone::Staged));
    }
    text.extend(what_is_granted(account, grant));
    let checks = failed_checks(state, &grant.holder);
    if !checks.is_empty() {
        text.push(toned(format!(" · {checks}"), Tone::Warn));
    }
    let target = Target::Grant(grant.holder.clone(), grant.scope.clone());
    Line::row([decision, holder], text).about(target)
}

fn what_is_granted(account: &Account, grant: &Grant) -> Vec<Piece> {
    let role = common::role(account, &grant.role);
    match &grant.scope {
        Scope::Team(_) => vec![dim("in team "), common::named(account, &grant.scope)],
        Scope::Connection(_) => vec![role, dim(" on "), common::named(account, &grant.scope)],
        Scope::Account | Scope::Destination(_) => vec![role],
    }
}

/// The ids of the checks that have an open finding on a holder, as a list in words.
fn failed_checks(state: &State, holder: &Holder) -> String {
    let findings = state.findings(&Object::from(holder)).iter();
    let open = findings.filter(|finding| finding.counts());
    text::list(open.map(|finding| finding.check.id()).unique())
}
