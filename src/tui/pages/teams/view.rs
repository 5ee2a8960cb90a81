//! The Teams tab.

use itertools::Itertools;

use crate::account::{Account, Holder, Object, Role, Scope, Source, TeamId, User};
use crate::text;
use crate::tui::content::{Line, Listing, Row, Sheet, Target, dim, number, plain};
use crate::tui::scene::Scene;
use crate::tui::views::common;

pub fn listing(scene: Scene) -> Listing {
    let account = scene.account();
    let members = account.members_by_team();
    // A team that is only staged is listed too, so that it can be given roles and members.
    let projected = scene.projected().account.teams.values();
    let staged = projected.filter(|team| !account.teams.contains_key(&team.id));

    let mut rows = Vec::new();
    for team in account.teams.values().chain(staged) {
        let object = Object::Team(team.id.clone());
        let cells = [
            plain(&team.name),
            common::findings_cell(scene, &object),
            number(members.get(&team.id).map_or(0, Vec::len)),
            dim(account.describe_grants(&team.grants)),
        ];
        rows.push(Row::new(object, cells));
    }
    let none = if scene.policy().has_teams(account) {
        "There are no teams. Press n to create one, or let step 4 of Harden propose them."
    } else {
        "Teams are not available on this plan."
    };
    let listing = Listing::new(&["name", "findings", "members", "holds"], rows)
        .by_name()
        .when_empty(common::why_empty(scene, Source::Teams, none));
    Listing {
        flexible: 3,
        ..listing
    }
}

pub fn fill(sheet: &mut Sheet, scene: Scene, id: &TeamId) {
    let account = scene.account();
    let existing = account.teams.get(id);
    let Some(team) = existing.or(scene.projected().account.teams.get(id)) else {
        return;
    };
    sheet.titled(common::title(&[&team.name, &team.description]));
    common::grants(sheet, scene.facts(), "Holds", &Holder::Team(id.clone()));
    if account.is_complete() && existing.is_none_or(|team| team.grants.is_empty()) {
        sheet.push(dim("It holds no role. Press a to grant one."));
    }
    let members = account
        .members(id)
        .sorted_by_key(|(user, role)| (*role, &user.email));
    sheet.heading(text::count(members.len(), "member"));
    sheet.table(members.map(|(user, role)| member_line(account, id, user, role)));
    common::findings(sheet, scene, &Object::Team(id.clone()));
}

fn member_line(account: &Account, team: &TeamId, user: &User, role: &Role) -> Line {
    let name = common::named(account, Object::User(user.id.clone()));
    let mut text = vec![common::role(account, role)];
    text.extend(common::marks(user.marks()));
    let membership = Target::Grant(Holder::User(user.id.clone()), Scope::Team(team.clone()));
    Line::row([name], text).about(membership)
}
