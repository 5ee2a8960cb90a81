//! The Keys tab.

use itertools::Itertools;

use crate::account::{Account, Key, KeyId, Object, Rule, Source, User};
use crate::text;
use crate::tui::actions::everyone;
use crate::tui::content::{Line, Listing, Row, Sheet, Tone, dim, plain, toned};
use crate::tui::scene::Scene;
use crate::tui::views::common;
use crate::tui::views::common::PrincipalKind;

pub fn listing(scene: Scene) -> Listing {
    let existing = &scene.account().keys;
    let projected = scene.projected().account.keys.values();
    let staged = projected.filter(|key| !existing.contains_key(&key.id));
    let system_keys = existing
        .values()
        .chain(staged)
        .sorted_by_key(|key| key.name.to_lowercase());
    let holders = everyone(scene.account())
        .into_iter()
        .filter(|user| user.has_api_key == Some(true));
    let rows = system_keys
        .map(|key| row(scene, key))
        .chain(holders.map(|user| personal_row(scene, user)));
    let none = "There are no system keys. Press n to create one.";
    Listing::new(&["name", "findings", "system", "used", "expires"], rows)
        .when_empty(common::why_empty(scene, Source::Keys, none))
}

/// Fivetran says who has one, and nothing of its use.
fn personal_row(scene: Scene, user: &User) -> Row {
    let object = Object::User(user.id.clone());
    let kind = if scene.policy().is_service(user) {
        "service user's key"
    } else {
        "personal key"
    };
    let cells = [
        plain(scene.account().short_name(&object)),
        common::findings_cell(scene, &object),
        dim(kind),
        dim("").ranked(0),
        dim(""),
    ];
    Row::new(object, cells)
}

fn row(scene: Scene, key: &Key) -> Row {
    let object = Object::Key(key.id.clone());
    let note = scene.policy().key(key);
    let system = match note.and_then(|note| note.system.as_ref()) {
        Some(system) => plain(system),
        None => toned("unknown", Tone::Warn),
    };
    let idle_days = match key.last_used_at {
        Some(then) => text::days(then, scene.facts().now),
        None => i64::MAX,
    };
    let cells = [
        plain(&key.name),
        common::findings_cell(scene, &object),
        system,
        dim(key.last_use(scene.facts().now)).ranked(idle_days),
        dim(key.expiry()),
    ];
    Row::new(object, cells)
}

pub fn fill(sheet: &mut Sheet, scene: Scene, id: &KeyId) {
    let account = scene.account();
    let existing = account.keys.get(id);
    let Some(key) = existing.or(scene.projected().account.keys.get(id)) else {
        return;
    };
    let mut title = vec![key.name.as_str()];
    title.extend(key.marks(scene.facts().now));
    sheet.titled(title.join(" · "));

    about(sheet, scene, key);
    common::findings(sheet, scene, &Object::Key(id.clone()));
    let rules = key.rules();
    let permissions = rules.iter().map(|rule| permission_line(account, rule));
    sheet.section("Permissions", permissions);
    destinations_reached(sheet, account, key);
}

fn about(sheet: &mut Sheet, scene: Scene, key: &Key) {
    let note = scene.policy().key(key).cloned().unwrap_or_default();
    let system = note.system.or(Some("unknown; press e to name it".into()));
    let created = key.created_at.map(|then| text::day(then).to_string());
    sheet.fields([
        ("system", system),
        ("owner", note.owner),
        ("stored in", note.stored_in),
        ("created", created),
        ("last used", Some(key.last_use(scene.facts().now))),
        ("expires", Some(key.expiry())),
    ]);
}

fn permission_line(account: &Account, rule: &Rule) -> Line {
    let tone = if rule.appoints() || rule.manages_all() {
        Tone::Bad
    } else {
        Tone::Plain
    };
    Line::new([], [toned(rule.describe(account), tone)])
}

fn destinations_reached(sheet: &mut Sheet, account: &Account, key: &Key) {
    let reaches = account.key_reaches(key);
    let count = text::count(reaches.len(), "destination");
    sheet.heading(format!("Reaches {count}"));
    sheet.table(reaches.into_iter().map(|(id, reach)| {
        let name = common::named(account, Object::Destination(id));
        common::reach_line(account, &reach, name, PrincipalKind::Key)
    }));
}
