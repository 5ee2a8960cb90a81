//! The Keys tab.

use itertools::Itertools;

use super::common;
use crate::{
    account::{KeyId, Object, Source},
    text,
    tui::{
        content::{Line, Listing, Row, Sheet, Tone, dim, plain, toned},
        state::State,
    },
};

pub fn listing(state: &State) -> Listing {
    let account = state.account();
    let staged = state
        .staging
        .projected
        .keys
        .values()
        .filter(|key| !account.keys.contains_key(&key.id));
    let rows = account.keys.values().chain(staged).map(|key| {
        let object = Object::Key(key.id.clone());
        let system = state
            .loaded
            .policy
            .key(key)
            .and_then(|note| note.system.clone())
            .map_or(toned("unknown", Tone::Warn), plain);
        let used = dim(key.last_use(state.now)).ranked(
            key.last_used_at
                .map_or(i64::MAX, |then| text::days(then, state.now)),
        );
        Row::new(
            object.clone(),
            [
                plain(&key.name),
                common::flags(state, &object),
                system,
                used,
                dim(key.expiry()),
            ],
        )
    });
    let none = "There are no system keys. Press n to create one.";
    Listing::new(&["name", "!", "system", "used", "expires"], rows)
        .by_name()
        .when_empty(common::emptiness(state, Source::Keys, none))
}

pub fn fill(sheet: &mut Sheet, state: &State, id: &KeyId) {
    let account = state.account();
    let Some(key) = account
        .keys
        .get(id)
        .or(state.staging.projected.keys.get(id))
    else {
        return;
    };
    sheet.titled(
        [key.name.as_str()]
            .into_iter()
            .chain(key.marks(state.now))
            .join(" · "),
    );
    let note = state.loaded.policy.key(key).cloned().unwrap_or_default();
    sheet.fields([
        (
            "system",
            note.system.or(Some("unknown; press e to name it".into())),
        ),
        ("owner", note.owner),
        ("stored in", note.stored_in),
        (
            "created",
            key.created_at.map(|then| text::day(then).to_string()),
        ),
        ("last used", Some(key.last_use(state.now))),
        ("expires", Some(key.expiry())),
    ]);
    common::findings(sheet, state, &Object::Key(id.clone()));
    let rule = |rule: &crate::account::Rule| {
        Line::new(
            [],
            [toned(
                rule.describe(account),
                if rule.appoints() || rule.manages_all() {
                    Tone::Bad
                } else {
                    Tone::Plain
                },
            )],
        )
    };
    sheet.section("Permissions", key.rules().iter().map(rule));
    let reaches = account.key_reaches(key);
    sheet.heading(format!(
        "Reaches {}",
        text::count(reaches.len(), "destination")
    ));
    sheet.table(reaches.into_iter().map(|(id, reach)| {
        common::reach_line(
            account,
            &reach,
            common::named(account, Object::Destination(id)),
            Vec::new(),
            true,
        )
    }));
}
