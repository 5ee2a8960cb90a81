//! Tables of access: who reaches what, and by which paths.

use super::{
    names::{marks, named, role},
    notices::warn_if_missing,
};
use crate::{
    account::{
        Account, Connection, DestinationId, Holder, Object, Path, Principal, Reach, Scope, Source,
        User,
    },
    text,
    tui::{
        content::{Line, Piece, Sheet, Target, Tone, dim, link, plain, toned},
        scene::Scene,
    },
};

/// Whose paths are shown. The paths of a key are permissions, so they link to no role.
#[derive(Clone, Copy, PartialEq)]
pub enum PrincipalKind {
    Person,
    Key,
}

impl PrincipalKind {
    pub fn of(who: &Principal) -> Self {
        match who {
            Principal::User(_) => Self::Person,
            Principal::Key(_) => Self::Key,
        }
    }
}

pub fn paths(account: &Account, paths: &[Path], kind: PrincipalKind) -> Vec<Piece> {
    let mut pieces = Vec::new();
    for path in paths {
        if !pieces.is_empty() {
            pieces.push(dim(", "));
        }
        match kind {
            PrincipalKind::Person => pieces.extend(role_and_origin(account, path)),
            PrincipalKind::Key => pieces.push(plain(path.role.as_str())),
        }
        if let Scope::Connection(id) = &path.scope
            && let Some(connection) = account.connections.get(id)
        {
            let object = Object::Connection(connection.id.clone());
            pieces.extend([dim(" on "), link(&connection.name, object)]);
        }
    }
    pieces
}

fn role_and_origin(account: &Account, path: &Path) -> Vec<Piece> {
    let role = role(account, &path.role);
    match &path.team {
        Some(id) => {
            let team = named(account, Object::Team(id.clone()));
            vec![dim("team "), team, dim(": "), role]
        }
        None if path.scope == Scope::Account => vec![role],
        None => vec![dim("direct: "), role],
    }
}

/// A line of an access table: the level, a name, what the level does not say, and the paths.
pub fn reach_line(account: &Account, reach: &Reach, name: Piece, kind: PrincipalKind) -> Line {
    let mut text = Vec::new();
    for qualifier in reach.qualifiers() {
        text.push(toned(format!("{qualifier} · "), Tone::Warn));
    }
    text.extend(paths(account, &reach.paths, kind));
    let level = reach.level();
    Line::row([toned(level.to_string(), level), name], text)
}

/// Everyone who reaches a destination, or `only` one of its connections.
pub fn who_reaches(
    sheet: &mut Sheet,
    scene: Scene,
    destination: &DestinationId,
    only: Option<&Connection>,
) {
    let account = scene.account();
    let principals = account.who(destination, only);
    let key_count = principals
        .iter()
        .filter(|(who, _)| matches!(who, Principal::Key(_)))
        .count();
    let people = text::count(principals.len() - key_count, "person");
    let keys = if account.has(Source::Keys) {
        text::count(key_count, "key")
    } else {
        "keys unknown".into()
    };
    sheet.heading(format!("Who can reach it: {people}, {keys}"));
    let lines = principals
        .iter()
        .map(|(who, reach)| principal_line(scene, who, reach, destination));
    sheet.table(lines);
    warn_if_missing(sheet, account, Source::Keys);
    sheet.push(dim(
        "This is access in Fivetran. Grants inside the warehouse are not covered.",
    ));
}

fn principal_line(
    scene: Scene,
    who: &Principal,
    reach: &Reach,
    destination: &DestinationId,
) -> Line {
    let account = scene.account();
    match who {
        Principal::User(user) => {
            let name = link(&user.email, who.object());
            let mut line = reach_line(account, reach, name, PrincipalKind::Person);
            line.text.extend(marks(user.marks()));
            if let Some(days) = dormant_days(scene, user) {
                let mark = format!(" · no login for {days} d");
                line.text.push(toned(mark, Tone::Warn));
            }
            line.about(Target::Access(user.id.clone(), destination.clone()))
        }
        Principal::Key(key) => {
            let name = link(format!("key {}", key.name), who.object());
            let mut line = reach_line(account, reach, name, PrincipalKind::Key);
            line.text.extend(marks(key.marks(scene.facts().now)));
            line
        }
    }
}

/// The days since a person logged in, if the policy calls that dormant.
fn dormant_days(scene: Scene, user: &User) -> Option<i64> {
    let policy = scene.policy();
    let days = user.idle_days(scene.facts().now)?;
    if days < policy.thresholds.dormant_days.into() || policy.is_service(user) || user.invited {
        return None;
    }
    Some(days)
}

/// The roles that a user or a team holds directly.
pub fn grants(sheet: &mut Sheet, account: &Account, heading: &str, holder: &Holder) {
    let Some(grants) = account.grants(holder) else {
        return;
    };
    let lines = grants.iter().map(|(scope, held)| {
        let columns = [dim(scope.tier().to_string()), named(account, scope)];
        let target = Target::Grant(holder.clone(), scope.clone());
        Line::row(columns, [role(account, held)]).about(target)
    });
    sheet.section(heading, lines);
}
