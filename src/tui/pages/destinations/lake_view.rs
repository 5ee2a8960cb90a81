//! The part of a destination's detail that only a data lake has.

use itertools::Itertools;

use crate::account::{Account, Destination, Source, WritePower};
use crate::tui::content::{Line, Sheet, Tone, dim, link, toned};
use crate::tui::scene::Scene;
use crate::tui::views::common;
use crate::tui::views::common::PrincipalKind;

type Field = (&'static str, Option<String>);

pub fn fill(sheet: &mut Sheet, scene: Scene, lake: &Destination) {
    let account = scene.account();
    sheet.heading(if lake.is_managed_lake() {
        "Managed data lake"
    } else {
        "Legacy data lake, with no catalog and no write credentials"
    });
    common::warn_if_missing(sheet, account, Source::Settings);
    if !lake.is_managed_lake() {
        sheet.fields(settings(lake));
        return;
    }
    sheet.fields(settings(lake).into_iter().chain(register(scene, lake)));
    writers(sheet, account, lake);
    sheet.push(dim(
        "A copy keeps working after its holder has left. K tests credentials, or \
         records who has them.",
    ));
}

fn settings(lake: &Destination) -> [Field; 4] {
    let settings = lake.lake.clone().unwrap_or_default();
    let storage = [settings.store, settings.path].iter().flatten().join(" ");
    [
        ("storage", Some(storage)),
        ("catalog", settings.endpoint),
        ("also in", Some(settings.extra_catalogs.join(", "))),
        ("retention", settings.retention),
    ]
}

/// What the policy records about the lake's write credentials.
fn register(scene: Scene, lake: &Destination) -> [Field; 3] {
    let note = scene.policy().lake(lake).cloned().unwrap_or_default();
    let engines = match note.write_engines {
        Some(engines) if engines.is_empty() => Some("no engine".into()),
        Some(engines) => Some(engines.join(", ")),
        None => None,
    };
    let regenerated = note.regenerated.map(|day| day.to_string());
    let or_not_recorded = |value: Option<String>| value.or(Some("not recorded".into()));
    [
        ("credentials' owner", or_not_recorded(note.owner)),
        ("held by", or_not_recorded(engines)),
        ("regenerated", or_not_recorded(regenerated)),
    ]
}

fn writers(sheet: &mut Sheet, account: &Account, lake: &Destination) {
    let writers = account.lake_writers(&lake.id);
    let lines = writers.into_iter().map(|(who, power, reach)| {
        let tone = match power {
            WritePower::Yes => Tone::Plain,
            _ => Tone::Warn,
        };
        let name = link(who.name(), who.object());
        let paths = common::paths(account, &reach.paths, PrincipalKind::of(&who));
        Line::row([toned(power.to_string(), tone), name], paths)
    });
    sheet.section("Who can obtain its write credentials", lines);
}
