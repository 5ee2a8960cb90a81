//! The access diff of one system key.

use itertools::Itertools;

use super::places::{Collector, Movement, Side};
use super::shift::{Direction, Holding, Power, Shift};
use crate::account::{Account, Key, Object, Permit, Rule};

/// The shifts of one key, which may be absent on either side.
pub fn key_diff(
    before: &Account,
    old: Option<&Key>,
    after: &Account,
    new: Option<&Key>,
) -> Vec<Shift> {
    let Some(key) = new.or(old) else {
        return Vec::new();
    };
    let had = old.map(Key::rules).unwrap_or_default();
    let has = new.map(Key::rules).unwrap_or_default();
    if old.is_some() && new.is_some() && Rule::same(had, has) {
        return Vec::new();
    }
    let mut collector = Collector {
        before,
        after,
        who: Object::Key(key.id.clone()),
        name: &key.name,
        shifts: Vec::new(),
    };

    // Rules on users, teams and the like show nowhere per destination, so they are compared too.
    let direction = Direction::of(&rules_beyond(has, had), &rules_beyond(had, has));
    let direction = direction.unwrap_or(Direction::Changes);
    let mut gained = Vec::new();
    if new.is_some() && direction != Direction::Loses {
        gained.push(Power::KeyRules(has.to_vec()));
    }
    let movement = Movement { direction, gained };
    collector.push(
        movement,
        Object::Account,
        side(before, old),
        side(after, new),
    );

    for id in before
        .destinations
        .keys()
        .merge(after.destinations.keys())
        .dedup()
    {
        let old_reach = old.and_then(|key| before.key_reach(key, id));
        let new_reach = new.and_then(|key| after.key_reach(key, id));
        collector.destination(id, old_reach.as_ref(), new_reach.as_ref());
    }
    collector.shifts
}

fn side(account: &Account, key: Option<&Key>) -> Side {
    match key {
        None => Side::new(Holding::Absent, "no key"),
        Some(key) if key.is_quarantined() => Side::none(),
        Some(key) => Side::something(
            key.rules()
                .iter()
                .map(|rule| rule.describe(account))
                .join(", "),
        ),
    }
}

fn covers(wide: &Rule, rule: &Rule) -> bool {
    let is_inside = !rule.is_general()
        && rule.ids.is_subset(&wide.ids)
        && rule.destinations.is_subset(&wide.destinations);
    wide.resource == rule.resource && wide.permit >= rule.permit && (wide.is_general() || is_inside)
}

/// The rules by which `rules` allow more than `others`: their own that nothing there covers, and
/// the bars there that they lack.
fn rules_beyond<'a>(rules: &'a [Rule], others: &'a [Rule]) -> Vec<&'a Rule> {
    let allowing = || rules.iter().filter(|rule| rule.permit != Permit::None);
    let uncovered = allowing().filter(|rule| !others.iter().any(|wide| covers(wide, rule)));
    // A NONE rule carves something out of a wider one, so to lack it is to have more.
    let lifted_bars = others.iter().filter(|bar| {
        bar.permit == Permit::None
            && !bar.is_general()
            && !rules.contains(bar)
            && allowing().any(|rule| rule.resource == bar.resource && rule.is_general())
    });
    uncovered.chain(lifted_bars).collect()
}
