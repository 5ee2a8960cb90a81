//! Teams and people against destinations, as many columns at a time as the screen holds.

use itertools::Itertools;
use unicode_width::UnicodeWidthStr;

use crate::account::{Destination, Grants, Level, Object, Reach, Source};
use crate::tui::content::{Listing, Piece, Row, Target, dim, plain, toned};
use crate::tui::scene::Scene;
use crate::tui::views::common;

/// The frame and the column of names.
const MARGIN: usize = 30;

/// The destinations on the screen. The first is shown even if it does not fit.
pub fn columns<'a>(scene: Scene<'a>, view: &MatrixView) -> Vec<&'a Destination> {
    let destinations = scene.account().destinations.values();
    let by_name = destinations.sorted_by_cached_key(|destination| destination.name.to_lowercase());
    let mut room = usize::from(scene.size.width).saturating_sub(MARGIN);
    let mut shown = Vec::new();
    for destination in by_name.skip(view.first_column) {
        let width = destination.name.width().clamp(7, 32) + 2;
        if width > room && !shown.is_empty() {
            break;
        }
        room = room.saturating_sub(width);
        shown.push(destination);
    }
    shown
}

pub fn banner(scene: Scene, view: &MatrixView) -> Vec<Piece> {
    let all = scene.account().destinations.len();
    let first = (view.first_column + 1).min(all);
    let last = view.first_column + columns(scene, view).len();
    vec![dim(format!(
        "Destinations {first} to {last} of {all} · some: only some connections · +: more on some"
    ))]
}

pub fn listing(scene: Scene, view: &MatrixView) -> Listing {
    let account = scene.account();
    let destinations = columns(scene, view);
    let row = |object: Object, name: &str, grants: &Grants| {
        let (by_destination, elsewhere) = account.spread(grants);
        let cells = destinations.iter().map(|destination| {
            let reach = by_destination.get(&destination.id).or(elsewhere.as_ref());
            cell(reach.map(|reach| scene.facts().as_declared(reach.clone())))
        });
        Row::new(object, [plain(name)].into_iter().chain(cells))
    };
    let mut rows = Vec::new();
    for team in account.teams.values() {
        let name = format!("team {}", team.name);
        rows.push(row(Object::Team(team.id.clone()), &name, &team.grants));
    }
    for user in account.users.values() {
        let name = account.short_address(&user.email);
        rows.push(row(Object::User(user.id.clone()), name, &user.grants));
    }
    rows.sort_by_cached_key(|row| {
        let is_user = matches!(row.id, Target::Object(Object::User(_)));
        (is_user, row.cells[0].text.as_str().to_lowercase())
    });
    let mut names = vec!["who"];
    names.extend(
        destinations
            .iter()
            .map(|destination| destination.name.as_str()),
    );
    let none = "This key can see no users.";
    Listing::new(&names, rows).when_empty(common::why_empty(scene, Source::Users, none))
}

fn cell(reach: Option<Reach>) -> Piece {
    let Some(reach) = reach else {
        return dim("·");
    };
    let level = reach.level();
    if level == Level::Connections {
        toned("some", level)
    } else if reach.connections.is_empty() {
        toned(level.to_string(), level)
    } else {
        toned(format!("{level}+"), level)
    }
}

#[derive(Debug, Default)]
pub struct MatrixView {
    /// The position of the first destination on the screen.
    pub first_column: usize,
}
