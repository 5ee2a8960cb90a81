//! Granting, changing and revoking roles by hand. What the cursor does not tell is asked for.

use itertools::Itertools;

use super::blocked::cannot_stage;
use super::selection::{everyone, marked, selected};
use super::temporary;
use crate::account::{Account, DestinationId, Holder, Object, Role, Scope, Tier, UserId};
use crate::app::{fitting_teams, remaining_paths};
use crate::facts::{Facts, Seat};
use crate::plan::Change;
use crate::tui::binding::Blocked;
use crate::tui::content::Target;
use crate::tui::pages::teams;
use crate::tui::prompt::{Choice, MenuItem, Picker};
use crate::tui::state::State;
use crate::{app, text};

fn as_holder(object: &Object) -> Option<Holder> {
    match object {
        Object::User(id) => Some(Holder::User(id.clone())),
        Object::Team(id) => Some(Holder::Team(id.clone())),
        _ => None,
    }
}

/// A grant, as far as it is known. What is missing is asked for next.
#[derive(Clone, Default)]
struct GrantSoFar {
    holders: Vec<Holder>,
    scope: Option<Scope>,
    role: Option<Role>,
}

fn grant_directly(state: &mut State, holders: &[Holder], scope: &Scope, role: &Role) {
    let facts = state.projected();
    let mut operations = Vec::new();
    for holder in holders {
        let is_so_already = facts
            .account
            .roles
            .same(facts.account.role_of(holder, scope), Some(role))
            && facts.time_left(holder, scope).is_none();
        if is_so_already {
            continue;
        }
        match app::grant(
            facts,
            (holder.clone(), scope.clone()),
            role.clone(),
            None,
            None,
        ) {
            Ok(requested) => operations.extend(requested.draft.operations),
            Err(error) => return state.warn(error.message),
        }
    }
    state.stage_unless_so(operations);
}

pub fn cannot_grant(state: &State) -> Blocked {
    let is_unfit = matches!(selected(state), None | Some(Object::Key(_)));
    cannot_stage(state)
        .or(is_unfit.then_some("select a destination, person, team, connection or role"))
}

pub fn grant(state: &mut State) {
    let mut so_far = GrantSoFar::default();
    match selected(state).cloned() {
        None => return,
        Some(Object::Destination(id)) => so_far.scope = Some(Scope::Destination(id)),
        Some(Object::Connection(id)) => so_far.scope = Some(Scope::Connection(id)),
        Some(Object::Role(role)) => so_far.role = Some(role),
        Some(row) => {
            so_far.holders = marked(state).filter_map(as_holder).collect();
            if so_far.holders.is_empty() {
                so_far.holders.extend(as_holder(&row));
            }
        }
    }
    go_on(state, so_far);
}

/// Asks for the first thing that is missing, or stages the grant.
fn go_on(state: &mut State, so_far: GrantSoFar) {
    let account = state.projected().account;
    let picker = match (&so_far.scope, &so_far.role) {
        _ if so_far.holders.is_empty() => holder_picker(account, &so_far),
        (None, _) => scope_picker(account, &so_far),
        (Some(scope), None) => role_picker(account, scope, &so_far),
        (Some(scope), Some(role)) => way_picker(state.projected(), &so_far.holders, scope, role),
    };
    state.open(picker);
}

fn holder_picker(account: &Account, so_far: &GrantSoFar) -> Picker {
    let choice = |holder| {
        Choice::of(
            go_on,
            GrantSoFar {
                holders: vec![holder],
                ..so_far.clone()
            },
        )
    };
    let mut entries = Vec::new();
    for team in account.teams.values().sorted_by_key(|team| &team.name) {
        entries.push(MenuItem::new(&team.name, choice(Holder::Team(team.id.clone()))).note("team"));
    }
    for user in everyone(account) {
        entries.push(MenuItem::person(
            user,
            choice(Holder::User(user.id.clone())),
        ));
    }
    let title = match &so_far.scope {
        Some(scope) => format!("Grant a role on {} to whom?", account.scope_name(scope)),
        None => "Grant it to whom?".into(),
    };
    Picker::new(title, entries)
}

fn scope_picker(account: &Account, so_far: &GrantSoFar) -> Picker {
    let mut scopes = account
        .destinations
        .keys()
        .cloned()
        .map(Scope::Destination)
        .collect_vec();
    scopes.push(Scope::Account);
    if so_far
        .holders
        .iter()
        .all(|holder| matches!(holder, Holder::User(_)))
    {
        scopes.extend(account.teams.keys().cloned().map(Scope::Team));
    }
    scopes.extend(account.connections.keys().cloned().map(Scope::Connection));
    if let Some(role) = &so_far.role {
        let mut tiers = vec![
            Tier::Account,
            Tier::Destination,
            Tier::Connection,
            Tier::Team,
        ];
        tiers.retain(|tier| account.roles.at(*tier).contains(role));
        scopes.retain(|scope| tiers.contains(&scope.tier()));
    }
    let entry = |scope: Scope| {
        let choice = Choice::of(
            go_on,
            GrantSoFar {
                scope: Some(scope.clone()),
                ..so_far.clone()
            },
        );
        MenuItem::new(account.scope_name(&scope), choice).note(scope.tier())
    };
    let names = text::list(
        so_far
            .holders
            .iter()
            .map(|holder| account.holder_name(holder)),
    );
    Picker::new(
        format!("Grant {names} a role where?"),
        scopes.into_iter().map(entry),
    )
}

fn role_picker(account: &Account, scope: &Scope, so_far: &GrantSoFar) -> Picker {
    // The least comes first, so that a hasty Enter gives little.
    let mut roles = account.roles.at(scope.tier());
    roles.reverse();
    roles.sort_by_key(|role| {
        (
            account.roles.standard(role).is_none(),
            account.roles.level(role),
        )
    });
    let entry = |role: Role| {
        let choice = Choice::of(
            go_on,
            GrantSoFar {
                role: Some(role.clone()),
                ..so_far.clone()
            },
        );
        MenuItem::new(&role, choice).note(account.roles.allows(&role))
    };
    let title = format!("Which role on {}?", account.scope_name(scope));
    Picker {
        spells_out: true,
        ..Picker::new(title, roles.into_iter().map(entry))
    }
}

/// A team that fits comes first. It is no way to change a role that someone holds.
fn way_picker(facts: Facts, holders: &[Holder], scope: &Scope, role: &Role) -> Picker {
    let account = facts.account;
    let newcomer = |holder: &Holder| match holder {
        Holder::User(id) if account.role_of(holder, scope).is_none() => Some(id.clone()),
        _ => None,
    };
    let finish_with = |finish: fn(&mut State, &[Holder], &Scope, &Role)| {
        let holders = holders.to_vec();
        let scope = scope.clone();
        let role = role.clone();
        Choice::new(move |state| finish(state, &holders, &scope, &role))
    };
    let mut entries = Vec::new();
    if let Some(users) = holders.iter().map(newcomer).collect::<Option<Vec<_>>>() {
        for team in fitting_teams(facts, scope, role) {
            let join = teams::keys::joining(users.clone(), Some(team.id.clone()));
            entries.push(
                MenuItem::new(format!("Through team {}", team.name), join)
                    .note("it gives exactly this"),
            );
        }
    }
    entries.push(MenuItem::new("Directly", finish_with(grant_directly)));
    entries.push(
        MenuItem::new("For a time", finish_with(temporary::ask_for_term)).note("such as 4h or 7d"),
    );
    Picker::new(
        format!("{role} on {}: how?", account.scope_name(scope)),
        entries,
    )
}

/// Each grant that makes up someone's way into a destination.
fn grants_behind(
    account: &Account,
    id: &UserId,
    destination: &DestinationId,
) -> Vec<(Holder, Scope)> {
    let reach = account
        .users
        .get(id)
        .and_then(|user| account.reach(&user.grants, destination));
    let mut grants = Vec::new();
    for path in reach.map(|reach| reach.paths).unwrap_or_default() {
        grants.extend(path.grants(id));
    }
    grants.into_iter().unique().collect()
}

fn under_cursor(state: &State) -> Vec<(Holder, Scope)> {
    let account = state.account();
    match state.screen.subject() {
        Some(Target::Grant(holder, scope)) => vec![(holder.clone(), scope.clone())],
        Some(Target::Access(user, destination)) => grants_behind(account, user, destination),
        Some(Target::Object(object)) => {
            let Some(holder) = as_holder(object) else {
                return Vec::new();
            };
            let scopes = account
                .grants(&holder)
                .into_iter()
                .flat_map(|grants| grants.keys());
            scopes
                .map(|scope| (holder.clone(), scope.clone()))
                .collect()
        }
        _ => Vec::new(),
    }
}

pub fn no_grant(state: &State) -> Blocked {
    let why = "put the cursor on a role or on someone who holds one; enter opens the detail";
    cannot_stage(state).or_else(|| under_cursor(state).is_empty().then_some(why))
}

/// The grant under the cursor, if the line shows exactly one.
fn sole_grant(state: &State) -> Option<(Holder, Scope)> {
    if let Some(Target::Object(_)) = state.screen.subject() {
        return None;
    }
    under_cursor(state).into_iter().exactly_one().ok()
}

fn whom_it_affects(account: &Account, holder: &Holder) -> String {
    match holder {
        Holder::Team(team) => format!(
            "affects {}",
            text::count(account.members(team).count(), "member")
        ),
        Holder::User(_) => String::new(),
    }
}

pub fn revoke(state: &mut State) {
    if let Some(seat) = sole_grant(state) {
        return revoke_one(state, seat);
    }
    let account = state.account();
    let mut entries = Vec::new();
    for (holder, scope) in under_cursor(state) {
        let label = Change::role(account, holder.clone(), scope.clone(), None).describe(account);
        let note = whom_it_affects(account, &holder);
        entries.push(MenuItem::new(label, Choice::of(revoke_one, (holder, scope))).note(note));
    }
    state.open(Picker::new("Revoke which?", entries));
}

/// Then offers to close each path that still leads there.
fn revoke_one(state: &mut State, seat: Seat) {
    let (holder, scope) = &seat;
    let facts = state.projected();
    let account = facts.account;
    let remaining = remaining_paths(account, holder, scope);
    let mut closings = Vec::new();
    for path in &remaining {
        let own_role = path.team.clone().map_or(path.scope.clone(), Scope::Team);
        closings.extend(
            app::revocation(facts, (holder.clone(), own_role))
                .draft
                .operations,
        );
    }
    closings.dedup();

    let mut entries = vec![MenuItem::new("Leave that", Choice::Close)];
    entries.extend(
        closings
            .iter()
            .map(|staged| MenuItem::new(&staged.title, Choice::stage(vec![staged.clone()]))),
    );
    if closings.len() > 1 {
        entries.push(MenuItem::new("Close them all", Choice::stage(closings)));
    }
    let title = format!(
        "{} still reaches {}",
        account.holder_name(holder),
        account.scope_name(scope)
    );
    let paths = text::list(remaining.iter().map(|path| account.describe_path(path)));
    let picker = Picker::new(title, entries).intro(format!(
        "By {paths}. Closing a path also takes whatever else it gives."
    ));

    let mut operations = Vec::new();
    if account.role_of(holder, scope).is_some() {
        operations = app::revocation(facts, seat).draft.operations;
    }
    state.stage_unless_so(operations);
    if !remaining.is_empty() {
        state.open(picker);
    }
}

pub fn change(state: &mut State) {
    let without_role = |holder, scope| GrantSoFar {
        holders: vec![holder],
        scope: Some(scope),
        role: None,
    };
    if let Some((holder, scope)) = sole_grant(state) {
        go_on(state, without_role(holder, scope));
        return;
    }
    let account = state.account();
    let mut entries = Vec::new();
    for (holder, scope) in under_cursor(state) {
        let role = account
            .role_of(&holder, &scope)
            .map_or("", |role| account.roles.name(role));
        let label = format!(
            "{}: {role} on {}",
            account.holder_name(&holder),
            account.scope_name(&scope)
        );
        let note = whom_it_affects(account, &holder);
        entries
            .push(MenuItem::new(label, Choice::of(go_on, without_role(holder, scope))).note(note));
    }
    state.open(Picker::new("Change which?", entries));
}
