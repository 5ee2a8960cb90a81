//! Step 4's keys: deciding about the odd ones out, and naming the new teams.

use std::collections::BTreeMap;
use std::mem::discriminant;

use itertools::Itertools;

use super::view::teams::{self, Choices};
use crate::account::{Object, Scope};
use crate::checks::{Check, Step};
use crate::hardening::{DesignedTeam, DirectRole, TeamDesign, keeping, moving};
use crate::plan::{Operation, RoleFate};
use crate::policy::{Edit, Setting};
use crate::text;
use crate::tui::actions::blocked::cannot_stage;
use crate::tui::content::Target;
use crate::tui::prompt::{Choice, Dialog, Field, Form, MenuItem, Picker, typed};
use crate::tui::state::State;

type Picks = Vec<(DirectRole, RoleFate)>;

fn design(state: &State) -> Option<&TeamDesign> {
    Some(&state.workspace.analysis().step(Step::Teams)?.design)
}

pub fn is_under_cursor(state: &State) -> bool {
    matches!(
        state.screen.subject(),
        Some(Target::TeamsOf(_) | Target::OddRole(..))
    )
}

/// An odd one out, or all the direct roles on a destination.
fn roles_under_cursor(state: &State) -> Vec<&DirectRole> {
    let is_meant = |role: &&DirectRole| match state.screen.subject() {
        Some(Target::TeamsOf(id)) => role.destination == *id,
        Some(Target::OddRole(user, id)) => role.user == *user && role.destination == *id,
        _ => false,
    };
    design(state)
        .into_iter()
        .flat_map(|design| &design.roles)
        .filter(is_meant)
        .collect()
}

fn proposals<'a>(state: &State, roles: impl IntoIterator<Item = &'a DirectRole>) -> Picks {
    let choices = Choices::of(state.workspace.staged());
    let undecided = roles
        .into_iter()
        .filter(|role| choices.fate(role).is_none());
    undecided
        .map(|role| (role.clone(), role.proposal().fate.clone()))
        .collect()
}

/// Takes what is proposed. On an odd one out that is decided, it takes the next choice.
pub fn next_choice(state: &mut State) {
    let roles = roles_under_cursor(state);
    let mut picks = proposals(state, roles.clone());
    if picks.is_empty()
        && let [role] = roles[..]
    {
        let chosen = Choices::of(state.workspace.staged()).fate(role);
        let mut onward = role
            .placings
            .iter()
            .skip_while(|placing| Some(&placing.fate) != chosen.as_ref());
        picks.push((
            role.clone(),
            onward.nth(1).unwrap_or(role.proposal()).fate.clone(),
        ));
    }
    if picks.is_empty() {
        return state.say("Nothing is left to decide here.");
    }
    decide(state, picks);
}

/// For one odd role, or for all those of a destination at once.
pub fn offer_choices(state: &mut State) {
    let mut roles = roles_under_cursor(state);
    roles.retain(|role| role.is_odd);
    let Some(first) = roles.first() else {
        return state
            .say("There is no odd one out here. Space takes the teams, and e renames them.");
    };
    let account = state.account();
    let mut entries = Vec::new();
    let kinds = roles
        .iter()
        .flat_map(|role| &role.placings)
        .unique_by(|placing| discriminant(&placing.fate));
    for kind in kinds {
        let pick = |role: &&DirectRole| {
            let alike = role
                .placings
                .iter()
                .find(|placing| discriminant(&placing.fate) == discriminant(&kind.fate))?;
            Some(((*role).clone(), alike.fate.clone()))
        };
        let label = match kind.fate {
            _ if roles.len() == 1 => &kind.words,
            RoleFate::Lower(_) => "Each joins the nearest lower team, if there is one",
            RoleFate::Lose => "Each loses the role",
            RoleFate::Drop => "Each drops it, if another role gives them as much",
            RoleFate::Stay => "Each keeps it, as a dated exception",
            RoleFate::Move => "Each gets a team for it",
        };
        entries.push(MenuItem::new(
            label,
            Choice::of(decide, roles.iter().filter_map(pick).collect()),
        ));
    }
    let people = text::list(
        roles
            .iter()
            .map(|role| account.short_name(&Object::User(role.user.clone()))),
    );
    let title = format!(
        "{people} on {}",
        account.destination_name(&first.destination)
    );
    state.open(Picker::new(title, entries));
}

/// Each person has one operation, which is staged anew with all that is decided about them.
fn decide(state: &mut State, picks: Picks) {
    if let Some(why) = cannot_stage(state) {
        return state.warn(why);
    }
    let Some(design) = design(state) else {
        return;
    };
    let facts = state.facts();
    let choices = Choices::of(state.workspace.staged());
    let by_user = picks
        .into_iter()
        .into_group_map_by(|(role, _)| role.user.clone());
    let mut operations = Vec::new();
    let mut edits = Vec::new();
    for (user, picks) in by_user.iter().sorted_by_key(|(user, _)| *user) {
        let mut fates = BTreeMap::new();
        for role in design.roles_of(user) {
            fates.insert(
                role.destination.clone(),
                choices.fate(role).unwrap_or(role.undecided_fate()),
            );
        }
        fates.extend(
            picks
                .iter()
                .map(|(role, fate)| (role.destination.clone(), fate.clone())),
        );
        let is_kept = picks.iter().any(|(role, _)| role.is_kept);
        let newly_kept = picks
            .iter()
            .filter(|(role, fate)| *fate == RoleFate::Stay && !role.is_kept)
            .map(|(role, _)| role.seat())
            .collect_vec();
        if !newly_kept.is_empty() {
            edits.push(keeping(facts, user, newly_kept));
        } else if is_kept && !fates.values().contains(&RoleFate::Stay) {
            edits.push(Edit::Unexcept {
                roles: None,
                check: Check::DirectGrant.to_string(),
                subject: facts.account.name_of(&Object::User(user.clone())),
            });
        }
        operations.extend(moving(facts, user, fates));
    }
    state.workspace.unstage(|staged| match &staged.operation {
        Operation::MoveRolesIntoTeams { user, .. } => by_user.contains_key(user),
        _ => false,
    });
    state.workspace.work_on(Step::Teams);
    state.stage(operations);
    if !edits.is_empty() {
        state.decide(edits);
    }
}

/// Shows what the proposals come to, losses included, before they are staged.
pub fn offer_the_rest(state: &mut State) {
    let Some(design) = design(state) else {
        return;
    };
    let picks = proposals(state, &design.roles);
    if !picks.is_empty() {
        let dialog = Dialog::of(teams::summary(state.scene(), design));
        state.open(dialog.button("y", "stage this", Choice::of(decide, picks)));
    }
}

/// Those of the destination under the cursor, or else all of them.
pub fn ask_for_names(state: &mut State) {
    let Some(design) = design(state) else {
        return;
    };
    let choices = Choices::of(state.workspace.staged());
    let sizes = design.sizes(|role| choices.placing(role));
    let place = match state.screen.subject() {
        Some(Target::TeamsOf(id) | Target::OddRole(_, id)) => Some(Scope::Destination(id.clone())),
        _ => None,
    };
    let is_there = |team: &DesignedTeam| place.iter().any(|place| team.holds.contains_key(place));
    let mut new = design
        .teams
        .iter()
        .zip(&sizes)
        .filter(|(team, size)| team.new_as.is_some() && **size > 0);
    let has_any_there = new.any(|(team, _)| is_there(team));
    let is_meant = |team: &DesignedTeam| is_there(team) || !has_any_there;
    let mut form = Form::new("Names of the new teams", "");
    let mut slots = Vec::new();
    let mut taken = state
        .account()
        .teams
        .values()
        .map(|team| team.name.to_lowercase())
        .collect_vec();
    for (team, size) in design.teams.iter().zip(sizes) {
        match &team.new_as {
            Some(usual) if size > 0 && is_meant(team) => {
                let field = Field::new(&state.account().describe_grants(&team.holds))
                    .value(Some(&team.name));
                slots.push((usual.clone(), form.add(field, typed::text)));
            }
            _ => taken.push(team.name.to_lowercase()),
        }
    }
    if slots.is_empty() {
        return state.warn("There is no new team here to name.");
    }
    state.open(form.on_submit(move |state, values| {
        let mut taken = taken.clone();
        let mut edits = Vec::new();
        for (usual, slot) in &slots {
            let name = slot.get(values)?;
            if name.is_empty() || taken.contains(&name.to_lowercase()) {
                return Err("Each team needs a name of its own.".into());
            }
            taken.push(name.to_lowercase());
            edits.push(Edit::set(&["team_names", usual], Setting::typed(&name)));
        }
        state.decide(edits);
        Ok(())
    }));
}
