//! Teams and people against destinations, as many columns at a time as the screen holds.

use itertools::Itertools;
use unicode_width::UnicodeWidthStr;

use crate::{
    account::{Destination, Holder, Level, Object, Source},
    tui::{
        content::{Listing, Piece, Row, dim, plain, toned},
        state::State,
    },
};

/// The frame and the column of names.
const MARGIN: usize = 30;

/// The destinations on the screen.
pub fn columns(state: &State) -> Vec<&Destination> {
    let mut room = usize::from(state.size.width).saturating_sub(MARGIN);
    let all = state
        .account()
        .destinations
        .values()
        .sorted_by_key(|destination| &destination.name)
        .skip(state.matrix_column);
    let fits = |(at, destination): &(usize, &Destination)| {
        let width = destination.name.width().clamp(7, 32) + 2;
        let fits = *at == 0 || width <= room;
        room = room.saturating_sub(width);
        fits
    };
    all.enumerate()
        .take_while(fits)
        .map(|(_, destination)| destination)
        .collect()
}

pub fn banner(state: &State) -> Vec<Piece> {
    let (first, all) = (state.matrix_column, state.account().destinations.len());
    let shown = format!(
        "Destinations {} to {} of {all}",
        (first + 1).min(all),
        first + columns(state).len()
    );
    vec![dim(format!(
        "{shown} · some: only some connections · +: more on some"
    ))]
}

pub fn listing(state: &State) -> Listing {
    let (account, columns) = (state.account(), columns(state));
    let holders = account.holders().sorted_by_cached_key(|(holder, _)| {
        (
            matches!(holder, Holder::User(_)),
            account.holder_name(holder).to_lowercase(),
        )
    });
    let rows = holders.map(|(holder, grants)| {
        let cell = |destination: &&Destination| match account.reach(grants, &destination.id) {
            None => dim("·"),
            Some(reach) if reach.level() == Level::Connections => toned("some", reach.level()),
            Some(reach) => toned(
                format!(
                    "{}{}",
                    reach.level(),
                    if reach.connections.is_empty() {
                        ""
                    } else {
                        "+"
                    }
                ),
                reach.level(),
            ),
        };
        Row::new(
            Object::from(&holder),
            [plain(account.holder_name(&holder))]
                .into_iter()
                .chain(columns.iter().map(cell)),
        )
    });
    let names = ["who"]
        .into_iter()
        .chain(columns.iter().map(|destination| destination.name.as_str()))
        .collect_vec();
    Listing::new(&names, rows).when_empty(super::common::emptiness(
        state,
        Source::Users,
        "This key can see no users.",
    ))
}
