//! Every connection, on a page that links lead to.

use super::common;
use crate::{
    account::{Account, Connection, ConnectionId, Creator, Health, Object, Source},
    text,
    tui::{
        content::{Line, Listing, Piece, Row, Sheet, Tone, dim, link, plain, toned},
        state::State,
    },
};

pub fn health(connection: &Connection, state: &State) -> Piece {
    let health = connection.health(state.now);
    toned(
        health.to_string(),
        if matches!(health, Health::Syncing | Health::Pending) {
            Tone::Dim
        } else {
            Tone::Warn
        },
    )
}

pub fn creator(account: &Account, connection: &Connection) -> Piece {
    match account.creator(connection) {
        Creator::User(user) => link(&user.email, Object::User(user.id.clone())),
        found @ Creator::Key(key) => link(found.to_string(), Object::Key(key.id.clone())),
        found @ Creator::Gone(_) => toned(found.to_string(), Tone::Warn),
        found => dim(found.to_string()),
    }
}

pub fn listing(state: &State) -> Listing {
    let account = state.account();
    let rows = account.connections.values().map(|connection| {
        let object = Object::Connection(connection.id.clone());
        let cells = [
            plain(account.name_of(&object)),
            common::flags(state, &object),
            health(connection, state),
            creator(account, connection),
            dim(&connection.service),
        ];
        Row::new(object, cells)
    });
    Listing::new(&["name", "!", "state", "creator", "service"], rows)
        .by_name()
        .when_empty(common::emptiness(
            state,
            Source::Connections,
            "This account has no connection yet.",
        ))
}

pub fn fill(sheet: &mut Sheet, state: &State, id: &ConnectionId) {
    let account = state.account();
    let Some(connection) = account.connections.get(id) else {
        return;
    };
    sheet.titled(format!(
        "{} · {} · {}",
        connection.name,
        connection.service,
        connection.health(state.now)
    ));
    let created = connection
        .created_at
        .map(|then| dim(format!(" on {}", text::day(then))));
    let approval = state
        .loaded
        .policy
        .connection(account, connection)
        .and_then(|note| note.approval());
    sheet.table(
        [
            Line::new(
                [dim("destination")],
                [common::named(
                    account,
                    Object::Destination(connection.destination.clone()),
                )],
            ),
            Line::new(
                [dim("created by")],
                [creator(account, connection)].into_iter().chain(created),
            ),
            Line::new(
                [dim("last sync")],
                [plain(
                    connection.succeeded_at.map_or("never".into(), |then| {
                        format!("{} ago", text::age(then, state.now))
                    }),
                )],
            ),
            Line::new(
                [dim("approval")],
                [approval.map_or(dim("none recorded; e records one"), plain)],
            ),
        ]
        .into_iter()
        .chain(
            super::cost::usual(state, &connection.destination, Some(connection))
                .map(|cost| Line::new([dim("cost")], [cost])),
        ),
    );
    common::findings(sheet, state, &Object::Connection(id.clone()));
    common::who(sheet, state, &connection.destination, Some(connection));
}
