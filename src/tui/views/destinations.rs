//! The Destinations tab.

use itertools::Itertools;

use super::{common, connections};
use crate::{
    account::{DestinationId, Object, Source},
    text,
    tui::{
        content::{Line, Listing, Row, Sheet, dim, link, number, plain},
        state::State,
    },
};

pub fn listing(state: &State) -> Listing {
    let (account, census) = (state.account(), state.access_counts());
    let rows = account.destinations.values().map(|destination| {
        let (object, count) = (
            Object::Destination(destination.id.clone()),
            census.get(&destination.id).copied().unwrap_or_default(),
        );
        // A count from half an account must not pass for the whole.
        let people = |n| {
            if account.is_complete() {
                number(n)
            } else {
                plain(format!("{n}+")).ranked(n as i64)
            }
        };
        let label = dim(state
            .loaded
            .policy
            .label(account, &destination.id)
            .to_string());
        let cells = [
            plain(&destination.name),
            common::flags(state, &object),
            people(count.people),
            label,
            people(count.changers),
            number(count.connections),
            dim(destination.service_name()),
        ];
        Row::new(object, cells)
    });
    let none = "This account has no destination yet. Create one in Fivetran, then press r.";
    Listing::new(
        &[
            "name",
            "!",
            "people",
            "env",
            "can change",
            "connections",
            "type",
        ],
        rows,
    )
    .by_name()
    .when_empty(common::emptiness(state, Source::Destinations, none))
}

pub fn fill(sheet: &mut Sheet, state: &State, id: &DestinationId) {
    let (account, policy) = (state.account(), &state.loaded.policy);
    let Some(destination) = account.destinations.get(id) else {
        return;
    };
    let inside = account
        .connections_in(id)
        .sorted_by_key(|connection| &connection.name)
        .collect_vec();
    let title = [
        destination.name.clone(),
        destination.service_name().into(),
        policy.label(account, id).to_string(),
        text::count(inside.len(), "connection"),
    ];
    sheet.titled(title.iter().filter(|part| !part.is_empty()).join(" · "));

    common::who(sheet, state, id, None);
    if destination.lake_kind().is_some() {
        super::lakes::fill(sheet, state, destination);
    }
    let line = |connection: &&crate::account::Connection| {
        let approval = policy
            .connection(account, connection)
            .and_then(|note| note.approval())
            .map(|approval| dim(format!(" · {approval}")));
        let name = link(&connection.name, Object::Connection(connection.id.clone()));
        Line::row(
            [name, connections::health(connection, state)],
            [dim("by "), connections::creator(account, connection)]
                .into_iter()
                .chain(approval),
        )
    };
    sheet.section("Connections, and who created them", inside.iter().map(line));
    common::findings(sheet, state, &Object::Destination(id.clone()));

    let note = policy.destination(destination).cloned().unwrap_or_default();
    sheet.heading("About");
    let radius = state
        .access_counts()
        .get(id)
        .map(|census| Line::new([dim("blast radius")], [plain(census.blast_radius())]));
    let cost = super::cost::usual(state, id, None).map(|cost| Line::new([dim("cost")], [cost]));
    sheet.table(radius.into_iter().chain(cost).chain([Line::new(
        [dim("layout")],
        [plain(policy.layout(account).to_string())],
    )]));
    sheet.fields([
        ("id", Some(id.to_string())),
        ("database", destination.database()),
        ("approval", note.approval()),
        ("domain", note.domain),
        ("cost centre", note.cost_centre),
    ]);
}
