//! The Teams tab.

use itertools::Itertools;

use super::common;
use crate::{
    account::{Holder, Object, Scope, Source, TeamId},
    text,
    tui::{
        content::{Line, Listing, Row, Sheet, Target, Tone, dim, number, plain, toned},
        state::State,
    },
};

pub fn listing(state: &State) -> Listing {
    let (account, rosters) = (state.account(), state.account().members_by_team());
    // A team that is only staged is listed too, so that it can be given roles and members.
    let staged = state
        .staging
        .projected
        .teams
        .values()
        .filter(|team| !account.teams.contains_key(&team.id));
    let rows = account.teams.values().chain(staged).map(|team| {
        let object = Object::Team(team.id.clone());
        let holds = text::list(team.grants.iter().map(|(scope, role)| {
            format!(
                "{} on {}",
                account
                    .roles
                    .level(role)
                    .map_or(role.to_string(), |level| level.to_string()),
                account.scope_name(scope)
            )
        }));
        Row::new(
            object.clone(),
            [
                plain(&team.name),
                common::flags(state, &object),
                number(rosters.get(&team.id).map_or(0, Vec::len)),
                dim(holds),
            ],
        )
    });
    let none = if state.loaded.policy.has_teams(account) {
        "There are no teams. Press n to create one, or let step 4 of Harden propose them."
    } else {
        "Teams are not available on this plan."
    };
    Listing::new(&["name", "!", "members", "holds"], rows)
        .by_name()
        .when_empty(common::emptiness(state, Source::Teams, none))
}

pub fn fill(sheet: &mut Sheet, state: &State, id: &TeamId) {
    let account = state.account();
    let Some(team) = account
        .teams
        .get(id)
        .or(state.staging.projected.teams.get(id))
    else {
        return;
    };
    sheet.titled(
        [&team.name, &team.description]
            .iter()
            .filter(|part| !part.is_empty())
            .join(" · "),
    );
    common::grants(sheet, account, "Holds", &Holder::Team(id.clone()));
    if account.is_complete()
        && account
            .teams
            .get(id)
            .is_none_or(|team| team.grants.is_empty())
    {
        sheet.push(dim("It holds no role. Press a to grant one."));
    }
    let members = account
        .members(id)
        .sorted_by_key(|(user, role)| (*role, &user.email))
        .collect_vec();
    sheet.heading(text::count(members.len(), "member"));
    sheet.table(members.iter().map(|(user, role)| {
        let marks = user
            .marks()
            .into_iter()
            .map(|mark| toned(format!(" · {mark}"), Tone::Warn));
        let line = Line::row(
            [common::named(account, Object::User(user.id.clone()))],
            [common::role(account, role)].into_iter().chain(marks),
        );
        line.about(Target::Grant(
            Holder::User(user.id.clone()),
            Scope::Team(id.clone()),
        ))
    }));
    common::findings(sheet, state, &Object::Team(id.clone()));
}
