//! The part of a destination's detail that only a data lake has.

use super::common;
use crate::{
    account::{Destination, Principal, Source, WritePower},
    tui::{
        content::{Line, Sheet, Tone, dim, link, toned},
        state::State,
    },
};

pub fn fill(sheet: &mut Sheet, state: &State, lake: &Destination) {
    let (account, settings) = (state.account(), lake.lake.clone().unwrap_or_default());
    let note = state.loaded.policy.lake(lake).cloned().unwrap_or_default();
    sheet.heading(if lake.is_managed_lake() {
        "Managed data lake"
    } else {
        "Legacy data lake, with no catalog and no write credentials"
    });
    common::warnings(
        sheet,
        account
            .missing(Source::Settings)
            .map(|why| format!("Unknown: {why}.")),
    );
    let recorded = |value: Option<String>| {
        value
            .or(Some("not recorded".into()))
            .filter(|_| lake.is_managed_lake())
    };
    sheet.fields([
        (
            "storage",
            Some(itertools::join(
                settings.store.iter().chain(&settings.path),
                " ",
            )),
        ),
        ("catalog", settings.endpoint),
        ("also in", Some(settings.extra_catalogs.join(", "))),
        ("retention", settings.retention),
        ("write pair's owner", recorded(note.owner)),
        (
            "held by",
            recorded(note.write_engines.map(|engines| {
                if engines.is_empty() {
                    "no engine".into()
                } else {
                    engines.join(", ")
                }
            })),
        ),
        (
            "regenerated",
            recorded(note.regenerated.map(|day| day.to_string())),
        ),
    ]);
    if lake.is_managed_lake() {
        let writers = account
            .lake_writers(&lake.id)
            .into_iter()
            .map(|(who, power, reach)| {
                let power = toned(
                    power.to_string(),
                    if power == WritePower::Yes {
                        Tone::Bad
                    } else {
                        Tone::Warn
                    },
                );
                Line::row(
                    [power, link(who.name(), who.object())],
                    common::paths(account, &reach.paths, matches!(who, Principal::Key(_))),
                )
            });
        sheet.section("Who can obtain its write credentials", writers);
        sheet.push(dim("A copy keeps working after its holder has left. K tries a pair, or edits the register."));
    }
}
