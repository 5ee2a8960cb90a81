//! The access review: each place's ways in, to keep or revoke, and the sign-off.

use std::collections::HashMap;

use itertools::Itertools;

use super::owners_view;
use crate::access_review::{Access, News, Phase, Place, Ruling, last_closed};
use crate::account::{Object, Scope};
use crate::text;
use crate::tui::content::{
    Line, Listing, Row, Sheet, Target, Tone, dim, link, number, plain, toned,
};
use crate::tui::scene::Scene;
use crate::tui::views::common;

const HOW_TO_SIGN_OFF: &str = "Once every row is decided, A records your name, the date and each \
    decision. Revocations are only staged: p reviews and applies them.";

pub fn rulings(scene: Scene<'_>) -> HashMap<&Access, Ruling> {
    let rows = scene.workspace.progress().decisions.iter();
    rows.filter_map(|row| Some((&row.access, row.ruling()?)))
        .collect()
}

/// How many rows have no ruling yet.
pub fn undecided(scene: Scene) -> usize {
    let rulings = rulings(scene);
    scene
        .analysis()
        .places_to_review()
        .iter()
        .map(|place| undecided_in(place, &rulings))
        .sum()
}

fn undecided_in(place: &Place, rulings: &HashMap<&Access, Ruling>) -> usize {
    place
        .accesses
        .iter()
        .filter(|(_, access)| !rulings.contains_key(access))
        .count()
}

fn place_name(scene: Scene, place: &Place) -> String {
    match &place.object {
        Object::Account => "the whole account".into(),
        object => scene.account().name_of(object),
    }
}

pub fn listing(scene: Scene) -> Listing {
    let latest = scene.workspace.access_reviews().last();
    if let Some(open) = latest.filter(|review| review.phase() == Phase::Open) {
        return owners_view::listing(open);
    }
    let rulings = rulings(scene);
    let mut rows = Vec::new();
    if let Some(review) = latest.filter(|review| review.phase() == Phase::AwaitingRemovals) {
        rows.push(Row::new(
            Target::Overview,
            [
                toned("Last review's removals", Tone::Warn),
                number(review.awaiting_removal().count()),
            ],
        ));
    }

    for place in scene.analysis().places_to_review() {
        let to_do = match undecided_in(place, &rulings) {
            0 => toned("done", Tone::Good).ranked(0),
            left => number(left),
        };
        let cells = [
            plain(place_name(scene, place)),
            to_do,
            number(place.changed()),
            number(place.accesses.len()),
        ];
        rows.push(Row::new(Target::Place(place.object.clone()), cells));
    }
    rows.push(Row::new(Target::Finish, [toned("Sign off", Tone::Strong)]));
    Listing::new(&["place", "to do", "changed", "rows"], rows)
}

pub fn fill(sheet: &mut Sheet, scene: Scene, row: &Target) {
    common::warn_if_partial(sheet, scene.account());
    if matches!(row, Target::Overview | Target::Reviewer(_)) {
        return owners_view::fill(sheet, scene, row);
    }
    let mut places = scene.analysis().places_to_review().iter();
    match places.find(|place| *row == Target::Place(place.object.clone())) {
        Some(place) => fill_place(sheet, scene, place),
        None => fill_sign_off(sheet, scene),
    }
}

/// When the last review was signed, and by whom.
fn last_review(scene: Scene) -> Option<String> {
    let closing = last_closed(scene.workspace.access_reviews())?
        .closing
        .as_ref()?;
    Some(format!("{} by {}", text::day(closing.at), closing.by))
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
    let accesses = place.accesses.iter();
    sheet.table(
        accesses
            .map(|(news, access)| access_line(scene, access, *news, rulings.get(access).copied())),
    );
}

fn access_line(scene: Scene, access: &Access, news: News, ruling: Option<Ruling>) -> Line {
    let account = scene.account();
    let who = link(account.name_of(&access.who), access.who.clone());
    let mut text = Vec::new();
    if news != News::None {
        text.push(toned(format!("{news} · "), Tone::Staged));
    }
    text.push(plain(access.role.as_str()));
    if let Scope::Connection(_) = access.place {
        text.extend([dim(" on "), common::named(account, &access.place)]);
    }
    text.push(dim(format!(" · {}", access.through_in_words(account))));
    let checks = failed_checks(scene, &access.who);
    if !checks.is_empty() {
        text.push(toned(format!(" · {checks}"), Tone::Warn));
    }
    Line::row([owners_view::ruling_cell(ruling), who], text).about(Target::WayIn(access.clone()))
}

/// The open findings on a person or a key, by their titles.
fn failed_checks(scene: Scene, who: &Object) -> String {
    let findings = scene.findings(who).iter();
    let open = findings.filter(|finding| finding.counts());
    open.map(|finding| &finding.check.about().title)
        .unique()
        .join(" · ")
}
