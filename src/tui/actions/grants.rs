//! Staging by hand: roles, memberships, teams and deletions. What the cursor does not tell is asked for.

use itertools::Itertools;

use super::{cannot_stage, chosen, entry, keys, offboard, people, selected, users};
use crate::{
    account::{Account, Holder, Object, Role, Scope, TEAM_MEMBER, TeamId, Tier, UserId},
    plan::{self, Change, ChangeStatus, Proposal, moves},
    text,
    tui::{
        bindings::Blocked,
        content::Target,
        overlay::{Form, Picker, field},
        state::{Page, State},
    },
};

fn holder(object: &Object) -> Option<Holder> {
    match object {
        Object::User(id) => Some(Holder::User(id.clone())),
        Object::Team(id) => Some(Holder::Team(id.clone())),
        _ => None,
    }
}

fn set(state: &mut State, holders: &[Holder], scope: &Scope, to: Option<&Role>) {
    let account = state.projected().account;
    let proposals = holders
        .iter()
        .map(|holder| moves::set_role(account, holder.clone(), scope.clone(), to.cloned()));
    let effective = proposals
        .filter(|proposal| {
            proposal
                .changes
                .iter()
                .all(|change| change.status(account, state.now) == ChangeStatus::Pending)
        })
        .collect_vec();
    if effective.is_empty() {
        state.warn("That is already so, or staged to be.")
    } else {
        state.stage(effective)
    }
}

pub fn cannot_grant(state: &State) -> Blocked {
    cannot_stage(state).or_else(|| {
        matches!(selected(state), None | Some(Object::Key(_)))
            .then_some("select a destination, person, team, connection or role")
    })
}

pub fn grant(state: &mut State) {
    let Some(row) = selected(state).cloned() else {
        return;
    };
    let marked = state
        .pane()
        .marks
        .iter()
        .filter_map(|target| {
            if let Target::Object(object) = target {
                holder(object)
            } else {
                None
            }
        })
        .collect_vec();
    match row {
        Object::Destination(id) => ask_holder(state, Some(Scope::Destination(id)), None),
        Object::Connection(id) => ask_holder(state, Some(Scope::Connection(id)), None),
        Object::Role(role) => ask_holder(state, None, Some(role)),
        _ => ask_scope(
            state,
            if marked.is_empty() {
                holder(&row).into_iter().collect()
            } else {
                marked
            },
            None,
        ),
    }
}

fn ask_holder(state: &mut State, scope: Option<Scope>, role: Option<Role>) {
    let account = state.projected().account;
    let teams = account
        .teams
        .values()
        .sorted_by_key(|team| &team.name)
        .map(|team| {
            (
                team.name.clone(),
                "team".to_owned(),
                Holder::Team(team.id.clone()),
            )
        });
    let persons = people(account.users.values())
        .into_iter()
        .map(|(email, name, id)| (email, name, Holder::User(id)));
    let title = scope.as_ref().map_or("Grant it to whom?".into(), |scope| {
        format!("Grant a role on {} to whom?", account.scope_name(scope))
    });
    let picker = Picker::one(
        title,
        teams.chain(persons).collect_vec(),
        move |state, holder| match scope.clone() {
            Some(scope) => ask_role(state, vec![holder], scope),
            None => ask_scope(state, vec![holder], role.clone()),
        },
    );
    state.open(picker);
}

fn ask_scope(state: &mut State, holders: Vec<Holder>, role: Option<Role>) {
    let account = state.projected().account;
    let all_users = holders
        .iter()
        .all(|holder| matches!(holder, Holder::User(_)));
    let scopes = itertools::chain!(
        account.destinations.keys().cloned().map(Scope::Destination),
        [Scope::Account],
        account
            .teams
            .keys()
            .filter(|_| all_users)
            .cloned()
            .map(Scope::Team),
        account.connections.keys().cloned().map(Scope::Connection),
    );
    let tiers = [
        Tier::Account,
        Tier::Destination,
        Tier::Connection,
        Tier::Team,
    ]
    .map(|tier| {
        role.as_ref()
            .is_none_or(|role| account.roles.at(tier).contains(role))
            .then_some(tier)
    });
    let entries = scopes
        .filter(|scope| tiers.contains(&Some(scope.tier())))
        .map(|scope| (account.scope_name(&scope), scope.tier().to_string(), scope));
    let title = format!(
        "Grant {} a role where?",
        text::list(holders.iter().map(|holder| account.holder_name(holder)))
    );
    let picker = Picker::one(
        title,
        entries.collect_vec(),
        move |state, scope| match &role {
            Some(role) => set(state, &holders, &scope, Some(role)),
            None => ask_role(state, holders.clone(), scope),
        },
    );
    state.open(picker);
}

fn ask_role(state: &mut State, holders: Vec<Holder>, scope: Scope) {
    let account = state.projected().account;
    // The least comes first, so that a hasty Enter gives little.
    let roles = account
        .roles
        .at(scope.tier())
        .into_iter()
        .rev()
        .sorted_by_key(|role| {
            (
                account.roles.standard(role).is_none(),
                account.roles.level(role),
            )
        });
    let entries = roles
        .map(|role| {
            (
                role.to_string(),
                account.roles.allows(&role).to_owned(),
                role,
            )
        })
        .collect_vec();
    let title = format!("Which role on {}?", account.scope_name(&scope));
    state.open(Picker::one(title, entries, move |state, role| {
        set(state, &holders, &scope, Some(&role))
    }));
}

/// The grants under the cursor: one, or each that makes up someone's way into a destination.
fn under_cursor(state: &State) -> Vec<(Holder, Scope)> {
    let account = state.account();
    let own = |holder: Holder| {
        account
            .grants(&holder)
            .into_iter()
            .flatten()
            .map(|(scope, _)| (holder.clone(), scope.clone()))
            .collect_vec()
    };
    match state.subject() {
        Some(Target::Grant(holder, scope)) => vec![(holder.clone(), scope.clone())],
        Some(Target::Access(id, destination)) => {
            let paths = account
                .users
                .get(id)
                .and_then(|user| account.reach(&user.grants, destination))
                .map(|reach| reach.paths)
                .unwrap_or_default();
            let user = Holder::User(id.clone());
            let links = paths.into_iter().flat_map(|path| match path.team {
                None => vec![(user.clone(), path.scope)],
                Some(team) => vec![
                    (user.clone(), Scope::Team(team.clone())),
                    (Holder::Team(team), path.scope),
                ],
            });
            links.unique().collect()
        }
        Some(Target::Object(object)) => holder(object).map(own).unwrap_or_default(),
        _ => Vec::new(),
    }
}

pub fn no_grant(state: &State) -> Blocked {
    cannot_stage(state).or_else(|| {
        under_cursor(state).is_empty().then_some(
            "put the cursor on a role or on someone who holds one; enter opens the detail",
        )
    })
}

/// Runs `then` on the grant under the cursor, asking which if the line does not show exactly one.
fn with_grant(
    state: &mut State,
    title: &str,
    words: fn(&Account, &Holder, &Scope) -> String,
    then: fn(&mut State, Holder, Scope),
) {
    let (account, mut grants) = (state.account(), under_cursor(state));
    if grants.len() == 1 && !matches!(state.subject(), Some(Target::Object(_))) {
        return grants
            .pop()
            .into_iter()
            .for_each(|(holder, scope)| then(state, holder, scope));
    }
    let reach = |holder: &Holder| {
        if let Holder::Team(team) = holder {
            format!(
                "affects {}",
                text::count(account.members(team).count(), "member")
            )
        } else {
            String::new()
        }
    };
    let entries = grants
        .into_iter()
        .map(|(holder, scope)| {
            (
                words(account, &holder, &scope),
                reach(&holder),
                (holder, scope),
            )
        })
        .collect_vec();
    state.open(Picker::one(
        title,
        entries,
        move |state, (holder, scope)| then(state, holder, scope),
    ));
}

pub fn revoke(state: &mut State) {
    let words = |account: &Account, holder: &Holder, scope: &Scope| {
        Change::role(account, holder.clone(), scope.clone(), None).describe(account)
    };
    with_grant(state, "Revoke which?", words, |state, holder, scope| {
        set(state, &[holder], &scope, None)
    });
}

pub fn change(state: &mut State) {
    let words = |account: &Account, holder: &Holder, scope: &Scope| {
        let role = account
            .role_of(holder, scope)
            .map(|role| account.roles.name(role))
            .unwrap_or_default();
        format!(
            "{}: {role} on {}",
            account.holder_name(holder),
            account.scope_name(scope)
        )
    };
    with_grant(state, "Change which?", words, |state, holder, scope| {
        ask_role(state, vec![holder], scope)
    });
}

pub fn no_teams(state: &State) -> Blocked {
    cannot_stage(state).or_else(|| {
        (!state.loaded.policy.has_teams(state.account()))
            .then_some("teams are not available on this plan")
    })
}

fn join(state: &mut State, users: &[UserId], team: TeamId) {
    let scope = Scope::Team(team);
    // Someone who already manages the team is not lowered by being added to it.
    let new = users
        .iter()
        .cloned()
        .map(Holder::User)
        .filter(|user| state.projected().account.role_of(user, &scope).is_none())
        .collect_vec();
    set(state, &new, &scope, Some(&TEAM_MEMBER.into()));
}

fn ask_team(state: &mut State, users: Vec<UserId>) {
    let account = state.projected().account;
    let holds = |team: &crate::account::Team| {
        text::list(team.grants.iter().map(|(scope, role)| {
            format!(
                "{} on {}",
                account.roles.name(role),
                account.scope_name(scope)
            )
        }))
    };
    let teams = account
        .teams
        .values()
        .sorted_by_key(|team| &team.name)
        .map(|team| (team.name.clone(), holds(team), team.id.clone()))
        .collect_vec();
    let title = format!(
        "Add {} to which team?",
        text::list(super::emails(account, &users))
    );
    state.open(Picker::one(title, teams, move |state, team| {
        join(state, &users, team)
    }));
}

pub fn add_to_team(state: &mut State) {
    let everyone = people(state.projected().account.users.values());
    match (selected(state).cloned(), users(state)) {
        (Some(Object::Team(team)), _) => {
            let title = format!(
                "Add whom to team {}?",
                state
                    .projected()
                    .account
                    .name_of(&Object::Team(team.clone()))
            );
            state.open(Picker::one(title, everyone, move |state, user| {
                join(state, &[user], team.clone())
            }));
        }
        (_, users) if users.is_empty() => state.open(Picker::one(
            "Add whom to a team?",
            everyone,
            |state, user| ask_team(state, vec![user]),
        )),
        (_, users) => ask_team(state, users),
    }
}

pub fn create(state: &mut State) {
    match state.page {
        Page::Teams => new_team(state),
        Page::Keys => keys::create(state),
        _ => {
            let kinds = [
                entry("A team", new_team as fn(&mut State)),
                entry("A system key", keys::create),
            ];
            state.open(Picker::one("Create what?", kinds, |state, create| {
                create(state)
            }));
        }
    }
}

fn new_team(state: &mut State) {
    if let Some(why) = no_teams(state) {
        return state.warn(why);
    }
    let fields = [
        field("Name", "", "such as finance-prod-edit"),
        field("Description", "", "optional"),
    ];
    state.open(Form::new(
        "New team",
        "It starts empty. Then give it a role with a, and members with t.",
        fields,
        |state, [name, description]| {
            if name.is_empty() || state.projected().account.team_named(name).is_some() {
                return Err("Give it a name that no team has.".into());
            }
            let team = TeamId::from(format!("new:{name}"));
            let change = Change::CreateTeam {
                team: team.clone(),
                name: name.into(),
                description: description.into(),
            };
            state.stage([Proposal::new(format!("Create team {name}"), vec![change])
                .because("Staged by hand")]);
            state.arrive(
                Page::Teams,
                Some(&Object::Team(team).into()),
                crate::tui::state::Focus::List,
            );
            Ok(())
        },
    ));
}

fn deletable(state: &State) -> Vec<Object> {
    chosen(state, |object| {
        matches!(object, Object::User(_) | Object::Team(_) | Object::Key(_)).then(|| object.clone())
    })
}

pub fn cannot_delete(state: &State) -> Blocked {
    cannot_stage(state).or(deletable(state)
        .is_empty()
        .then_some("select a user, a team or a key"))
}

/// Deleting a user is an offboarding, so that it too leaves its tasks and its record.
pub fn delete(state: &mut State) {
    let account = state.projected().account;
    if deletable(state)
        .iter()
        .any(|object| matches!(object, Object::User(_)))
    {
        return offboard::begin(state);
    }
    let proposals = deletable(state)
        .into_iter()
        .filter_map(|object| match object {
            Object::Team(id) => account
                .teams
                .get(&id)
                .map(|team| moves::delete_team(account, team)),
            Object::Key(id) => account.keys.get(&id).map(plan::keys::delete),
            _ => None,
        });
    let proposals = proposals.collect_vec();
    if proposals.is_empty() {
        state.warn("Its deletion is already staged.")
    } else {
        state.stage(proposals)
    }
}

pub fn unstage(state: &mut State) {
    let here = chosen(state, |object| Some(object.clone()));
    let concerns = |proposal: &Proposal| {
        proposal
            .changes
            .iter()
            .flat_map(Change::mentions)
            .any(|object| here.contains(&object))
    };
    let staged = state
        .progress
        .staged
        .proposals
        .iter()
        .enumerate()
        .rev()
        .sorted_by_key(|(_, proposal)| !concerns(proposal));
    let entries = staged.map(|(position, proposal)| {
        (
            proposal.title.clone(),
            proposal
                .step
                .map(|step| format!("step {step}"))
                .unwrap_or_default(),
            Some(position),
        )
    });
    let entries = entries.chain([entry("Everything", None)]).collect_vec();
    state.open(Picker::one("Unstage", entries, |state, chosen| {
        let gone = state.unstage(|position, _| chosen.is_none_or(|chosen| chosen == position));
        state.say(format!("Unstaged {}.", text::count(gone, "proposal")));
    }));
}
