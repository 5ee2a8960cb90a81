//! Tables of access: who reaches what, and by which paths.

use super::names::{named, role};
use crate::account::{Account, Holder, Object, Path, Principal, Reach, Scope};
use crate::facts::Facts;
use crate::tui::content::{Line, Piece, Sheet, Target, Tone, dim, link, plain, toned};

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

/// "partly" for someone who can change only some connections, whatever they can view.
pub fn level_cell(reach: &Reach) -> Piece {
    if reach.is_partial() {
        return plain("partly");
    }
    toned(reach.level().to_string(), reach.level())
}

/// A line of an access table: the level, a name, what the level does not say, and the paths.
pub fn reach_line(account: &Account, reach: &Reach, name: Piece, kind: PrincipalKind) -> Line {
    let mut text = Vec::new();
    for qualifier in reach.qualifiers() {
        text.push(plain(format!("{qualifier} · ")));
    }
    text.extend(paths(account, &reach.paths, kind));
    Line::new([level_cell(reach), name], text)
}

/// The roles that a user or a team holds directly.
pub fn grants(sheet: &mut Sheet, facts: Facts, heading: &str, holder: &Holder) {
    let account = facts.account;
    let Some(grants) = account.grants(holder) else {
        return;
    };
    let lines = grants.iter().map(|(scope, held)| {
        let columns = [dim(scope.tier().to_string()), named(account, scope)];
        let target = Target::Grant(holder.clone(), scope.clone());
        let time_left = facts
            .time_left(holder, scope)
            .map(|left| toned(format!(" · {left}"), Tone::Staged));
        Line::row(columns, [role(account, held)].into_iter().chain(time_left)).about(target)
    });
    sheet.section(heading, lines);
}
