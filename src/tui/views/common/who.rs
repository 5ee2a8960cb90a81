//! Who reaches a destination: a sentence, then a list that folds the ordinary.

use std::cmp::Reverse;
use std::collections::HashMap;

use itertools::Itertools;

use super::access::level_cell;
use super::names::named;
use super::notices::warn_if_missing;
use crate::account::{
    Account, Connection, DestinationId, Holder, Object, Path, Principal, Reach, Scope, Source,
    TeamId,
};
use crate::app::{Lookup, could_grant, granters_in_words, risks};
use crate::facts::{Facts, LastUse};
use crate::tui::content::{Line, Piece, Sheet, Target, Tone, dim, fold_sign, link, plain, toned};
use crate::tui::scene::Scene;

/// What the people who share a line have in common.
#[derive(Clone, PartialEq, Eq, Hash)]
enum Fold {
    Administrators,
    /// With what the team gives them, in words.
    Team(TeamId, String),
}

struct Reacher<'a> {
    who: Principal<'a>,
    reach: Reach,
    risks: Vec<String>,
}

/// Everyone who reaches a destination, or `only` one of its connections.
pub fn who_reaches(
    sheet: &mut Sheet,
    scene: Scene,
    destination: &DestinationId,
    only: Option<&Connection>,
) {
    let account = scene.account();
    let lookup = Lookup::of(scene.facts(), destination, only);
    sheet.gap();
    sheet.push(toned(lookup.answer("it"), Tone::Strong));

    let mut lines = vec![Line::row(
        ["level", "who", "through"].map(dim),
        [dim("notes")],
    )];
    for (fold, entries) in folded(scene, lookup, destination) {
        let (
            Some(fold),
            [
                Reacher {
                    who: Principal::User(first),
                    ..
                },
                _,
                ..,
            ],
        ) = (fold, &entries[..])
        else {
            lines.push(own_line(scene, &entries[0], destination, ""));
            continue;
        };
        let target = Target::People(first.id.clone());
        let mut line = folded_line(scene, &fold, &entries, &target);
        if let Fold::Team(team, _) = fold
            && let Some(note) =
                use_note(scene.facts().use_of_role(&Holder::Team(team), destination))
        {
            line.text
                .extend((!line.text.is_empty()).then(|| dim(" · ")));
            line.text.push(note);
        }
        lines.push(line);
        if sheet.is_filtered || scene.unfolded.contains(&target) {
            lines.extend(
                entries
                    .iter()
                    .map(|entry| own_line(scene, entry, destination, "  ")),
            );
        }
    }
    sheet.table(lines);
    warn_if_missing(sheet, account, Source::Keys);
    if !sheet.preview {
        sheet.push(dim(granters_in_words(&could_grant(
            scene.facts(),
            destination,
        ))));
    }
}

/// In the lookup's order, except that within a level the folds come first.
fn folded<'a>(
    scene: Scene<'a>,
    lookup: Lookup<'a>,
    destination: &DestinationId,
) -> Vec<(Option<Fold>, Vec<Reacher<'a>>)> {
    let mut groups: Vec<(Option<Fold>, Vec<Reacher>)> = Vec::new();
    let mut positions = HashMap::new();
    for (who, reach) in lookup.entries {
        let risks = risks(
            scene.facts(),
            scene.findings(&who.object()),
            destination,
            &reach,
        );
        let entry = Reacher { who, reach, risks };
        let fold = fold_of(scene.facts(), &entry);
        let position = match &fold {
            Some(fold) => *positions.entry(fold.clone()).or_insert(groups.len()),
            None => groups.len(),
        };
        match groups.get_mut(position) {
            Some((_, entries)) => entries.push(entry),
            None => groups.push((fold, vec![entry])),
        }
    }
    groups.sort_by_key(|(_, entries)| {
        let reach = &entries[0].reach;
        (
            !reach.can_change(),
            Reverse(reach.level()),
            entries.len() == 1,
        )
    });
    groups
}

/// `None` for a key, for a direct role, and for anyone who is a risk.
fn fold_of(facts: Facts, entry: &Reacher) -> Option<Fold> {
    let Principal::User(user) = entry.who else {
        return None;
    };
    let has_temporary_role = user.grants.keys().any(|scope| {
        facts
            .time_left(&Holder::User(user.id.clone()), scope)
            .is_some()
    });
    if !entry.risks.is_empty() || has_temporary_role {
        return None;
    }
    if facts.account.is_admin(user) {
        return Some(Fold::Administrators);
    }
    let team = entry.reach.paths.first()?.team.clone()?;
    let has_direct_role = entry.reach.paths.iter().any(|path| path.team.is_none());
    (!has_direct_role).then(|| Fold::Team(team, entry.reach.summary()))
}

fn folded_line(scene: Scene, fold: &Fold, entries: &[Reacher], target: &Target) -> Line {
    let sign = fold_sign(target, scene.unfolded);
    let count = entries.len();
    let (who, through) = match fold {
        Fold::Administrators => (
            plain(format!("{sign} {count} administrators")),
            "account role",
        ),
        Fold::Team(id, _) => {
            let team = Object::Team(id.clone());
            (
                link(
                    format!("{sign} {} ({count})", scene.account().name_of(&team)),
                    team,
                ),
                "team",
            )
        }
    };
    let reach = &entries[0].reach;
    let mut notes = reach.qualifiers().into_iter().map(dim).collect_vec();
    if let Principal::User(user) = entries[0].who {
        notes.extend(
            scene
                .facts()
                .times_left(&user.id, reach)
                .into_iter()
                .map(dim),
        );
    }
    let states = entries
        .iter()
        .flat_map(|entry| states(scene, entry.who))
        .counts();
    for (state, count) in states.into_iter().sorted() {
        notes.push(dim(format!("{count} {state}")));
    }
    Line::new([level_cell(reach), who, dim(through)], separated(notes)).about(target.clone())
}

fn own_line(scene: Scene, entry: &Reacher, destination: &DestinationId, indent: &str) -> Line {
    let account = scene.account();
    let Reacher { who, reach, risks } = entry;
    let mut notes = Vec::new();
    if !risks.is_empty() {
        notes.push(toned(format!("! {}", risks.join(", ")), Tone::Warn));
    }
    if let Principal::User(user) = who {
        notes.extend(use_note(scene.facts().use_of_reach(
            user,
            destination,
            reach,
        )));
        notes.extend(
            scene
                .facts()
                .times_left(&user.id, reach)
                .into_iter()
                .map(|left| toned(left, Tone::Staged)),
        );
    }
    notes.extend(
        states(scene, *who)
            .into_iter()
            .chain(reach.qualifiers())
            .map(dim),
    );

    let mut ways = reach
        .paths
        .iter()
        .map(|path| way(account, *who, path))
        .unique_by(|way| way.text.clone());
    let through = ways.next().unwrap_or_default();
    notes.extend(ways.map(|way| Piece {
        text: format!("also {}", way.text).into(),
        ..way
    }));
    notes.extend(reach.custom.iter().map(|role| dim(role.as_str())));

    let name = account.short_name(&who.object());
    let (name, subject) = match who {
        Principal::User(user) => (name, Target::Access(user.id.clone(), destination.clone())),
        Principal::Key(_) => (format!("key {name}"), who.object().into()),
    };
    let name = link(format!("{indent}{name}"), who.object());
    Line::new([level_cell(reach), name, through], separated(notes)).about(subject)
}

/// "direct", "account role", a team's name, or how far a key's permission goes.
fn way(account: &Account, who: Principal, path: &Path) -> Piece {
    match (who, &path.team, &path.scope) {
        (Principal::Key(_), _, Scope::Account) => dim("all destinations"),
        (Principal::Key(_), _, _) => dim("permission here"),
        (Principal::User(_), Some(team), _) => named(account, Object::Team(team.clone())),
        (Principal::User(_), None, _) => dim(account.origin_of(path)),
    }
}

fn use_note(last_use: Option<LastUse>) -> Option<Piece> {
    Some(match last_use? {
        unused @ LastUse::Unused(_) => toned(format!("! {unused}"), Tone::Warn),
        other => dim(other.to_string()),
    })
}

/// What keeps someone from using the access just now.
fn states(scene: Scene, who: Principal) -> Vec<String> {
    let states = match who {
        Principal::User(user) => {
            [(user.suspended, "suspended"), (user.invited, "invited")].to_vec()
        }
        Principal::Key(key) => [(key.is_expired(scene.facts().now), "expired")].to_vec(),
    };
    states
        .into_iter()
        .filter(|(holds, _)| *holds)
        .map(|(_, state)| state.to_owned())
        .collect()
}

fn separated(notes: Vec<Piece>) -> Vec<Piece> {
    Itertools::intersperse(notes.into_iter(), dim(" · ")).collect()
}
