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
        scene::Scene,
    },
};

const HOW_TO_SIGN_OFF: &str = "Once every grant is decided, A records your name, the date and each \
    decision. Revocations are only staged: p reviews and applies them.";

pub fn rulings(scene: Scene<'_>) -> HashMap<&Grant, Ruling> {
    let decisions = scene.workspace.progress().decisions.iter();
    decisions
        .map(|decision| (&decision.grant, decision.ruling))
        .collect()
}

/// How many grants have no ruling yet. A membership that gives access in several places counts
/// once.
pub fn undecided(scene: Scene) -> usize {
    let rulings = rulings(scene);
    let places = scene.analysis().places_to_review().iter();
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

fn place_name(scene: Scene, place: &Place) -> String {
    match &place.object {
        Object::Account => "the whole account".into(),
        object => scene.account().name_of(object),
    }
}

pub fn listing(scene: Scene) -> Listing {
    let rulings = rulings(scene);
    let mut rows = Vec::new();
    for place in scene.analysis().places_to_review() {
        let to_do = match undecided_in(place, &rulings).count() {
            0 => toned("done", Tone::Good).ranked(0),
            left => number(left),
        };
        let cells = [
            plain(place_name(scene, place)),
            to_do,
            number(place.changed()),
            number(place.grants.len()),
        ];
        rows.push(Row::new(Target::Place(place.object.clone()), cells));
    }
    rows.push(Row::new(Target::Finish, [toned("Sign off", Tone::Strong)]));
    Listing::new(&["place", "to do", "changed", "grants"], rows)
}

pub fn fill(sheet: &mut Sheet, scene: Scene, row: &Target) {
    common::warn_if_partial(sheet, scene.account());
    let mut places = scene.analysis().places_to_review().iter();
    match places.find(|place| *row == Target::Place(place.object.clone())) {
        Some(place) => fill_place(sheet, scene, place),
        None => fill_sign_off(sheet, scene),
    }
}

/// When the last review was signed, and by whom.
fn last_review(scene: Scene) -> Option<String> {
    let last = scene.workspace.last_sign_off()?;
    Some(format!(
        "{} by {}",
        text::day(last.signed_at),
        last.reviewer
    ))
}

fn fill_sign_off(sheet: &mut Sheet, scene: Scene) {
    let rulings = rulings(scene);
    let count = |wanted| rulings.values().filter(|ruling| **ruling == wanted).count();
    sheet.titled("Sign off");
    sheet.fields([
        ("kept", Some(count(Ruling::Keep).to_string())),
        ("revoked", Some(count(Ruling::Revoke).to_string())),
        ("to do", Some(undecided(scene).to_string())),
        ("last review", last_review(scene).or(Some("none".into()))),
    ]);
    sheet.gap();
    sheet.text(HOW_TO_SIGN_OFF);
}

fn fill_place(sheet: &mut Sheet, scene: Scene, place: &Place) {
    let name = place_name(scene, place);
    sheet.titled(match last_review(scene) {
        Some(last) => format!("{name} · last reviewed {last}"),
        None => format!("{name} · first review"),
    });
    let rulings = rulings(scene);
    let grants = place.grants.iter();
    sheet.table(grants.map(|(news, grant)| grant_line(scene, grant, news, rulings.get(grant))));
}

fn grant_line(scene: Scene, grant: &Grant, news: &News, ruling: Option<&Ruling>) -> Line {
    let account = scene.account();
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
    let checks = failed_checks(scene, &grant.holder);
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

/// The open findings on a holder, by their titles.
fn failed_checks(scene: Scene, holder: &Holder) -> String {
    let findings = scene.findings(&Object::from(holder)).iter();
    let open = findings.filter(|finding| finding.counts());
    open.map(|finding| &finding.check.about().title)
        .unique()
        .join(" · ")
}
