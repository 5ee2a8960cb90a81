//! Step 4's designer: each destination with the teams that it will have, and its odd ones out.

use std::collections::{BTreeMap, HashMap};

use itertools::Itertools;

use crate::account::{Account, DestinationId, Object, Role, Scope, UserId};
use crate::checks::Step;
use crate::facts::LastUse;
use crate::hardening::{DirectRole, Placing, TeamDesign};
use crate::plan::{Draft, Operation, RoleFate};
use crate::text;
use crate::tui::content::{Line, Piece, Sheet, Target, Tone, dim, plain, toned};
use crate::tui::scene::Scene;

/// What has been decided about the direct roles so far.
pub struct Choices<'a>(HashMap<&'a UserId, &'a BTreeMap<DestinationId, RoleFate>>);

impl<'a> Choices<'a> {
    pub fn of(draft: &'a Draft) -> Self {
        let mut fates_by_user = HashMap::new();
        for staged in draft
            .operations
            .iter()
            .filter(|staged| staged.step() == Some(Step::Teams))
        {
            if let Operation::MoveRolesIntoTeams { user, fates } = &staged.operation {
                fates_by_user.insert(user, fates);
            }
        }
        Self(fates_by_user)
    }

    /// `None` while it is undecided. A role stays for good only under an exception.
    pub fn fate(&self, role: &DirectRole) -> Option<RoleFate> {
        let staged = self
            .0
            .get(&role.user)
            .map(|fates| fates.get(&role.destination).unwrap_or(&RoleFate::Move));
        match staged {
            None | Some(RoleFate::Stay) => role.is_kept.then_some(RoleFate::Stay),
            Some(fate) => Some(fate.clone()),
        }
    }

    /// What was chosen, or else the proposal.
    pub fn placing<'r>(&self, role: &'r DirectRole) -> Option<&'r Placing> {
        match self.fate(role) {
            Some(fate) => role.placings.iter().find(|placing| placing.fate == fate),
            None => Some(role.proposal()),
        }
    }
}

/// Empty teams are proposed for deletion, and so not counted.
pub fn headline(scene: Scene, design: &TeamDesign) -> String {
    let choices = Choices::of(scene.workspace.staged());
    let sizes = design.sizes(|role| choices.placing(role));
    let after = sizes.iter().filter(|size| **size > 0).count();
    let open = design
        .roles
        .iter()
        .filter(|role| role.is_odd && choices.fate(role).is_none());
    format!(
        "Teams: {} now, {after} afterwards · odd roles to decide: {}",
        scene.account().teams.len(),
        open.count()
    )
}

pub fn fill(sheet: &mut Sheet, scene: Scene, design: &TeamDesign) {
    if design.roles.is_empty() {
        return;
    }
    let account = scene.account();
    let choices = Choices::of(scene.workspace.staged());
    let sizes = design.sizes(|role| choices.placing(role));
    let mut roles = design
        .roles
        .iter()
        .into_group_map_by(|role| &role.destination);
    sheet.push(toned(headline(scene, design), Tone::Strong));
    let mut lines = vec![Line::row(
        [dim("destination")],
        [dim("its teams afterwards (+ is new), and the odd ones out")],
    )];
    for destination in account
        .destinations
        .values()
        .sorted_by_key(|destination| destination.name.to_lowercase())
    {
        let id = &destination.id;
        let name = toned(&destination.name, Tone::Strong);
        lines.push(
            Line::new([name], teams_of(account, design, &sizes, id))
                .about(Target::TeamsOf(id.clone())),
        );
        for role in roles
            .remove(id)
            .into_iter()
            .flatten()
            .filter(|role| role.is_odd)
        {
            lines.push(odd_line(account, role, &choices));
        }
    }
    sheet.table(lines);
}

fn level_word(account: &Account, role: &Role) -> String {
    let level = account.roles.standard(role).and_then(|role| role.level);
    level.map_or(role.to_string(), |level| level.to_string())
}

/// "view: Analysts 32 · edit: + events-edit 6".
fn teams_of(
    account: &Account,
    design: &TeamDesign,
    sizes: &[usize],
    id: &DestinationId,
) -> Vec<Piece> {
    let scope = Scope::Destination(id.clone());
    let teams = design
        .teams
        .iter()
        .zip(sizes)
        .filter(|(_, size)| **size > 0);
    let holding = teams.filter_map(|(team, size)| Some((team.holds.get(&scope)?, team, size)));
    let mut pieces = Vec::new();
    for (role, team, size) in holding.sorted_by_key(|(role, ..)| account.roles.level(role)) {
        if !pieces.is_empty() {
            pieces.push(dim(" · "));
        }
        pieces.push(dim(format!("{}: ", level_word(account, role))));
        pieces.push(match team.new_as {
            Some(_) => toned(format!("+ {} {size}", team.name), Tone::Staged),
            None => plain(format!("{} {size}", team.name)),
        });
    }
    if pieces.is_empty() {
        pieces.push(dim("no team"));
    }
    pieces
}

fn odd_line(account: &Account, role: &DirectRole, choices: &Choices) -> Line {
    let who = account.short_name(&Object::User(role.user.clone()));
    let words = choices.placing(role).map_or("", |placing| &placing.words);
    let choice = match choices.fate(role) {
        Some(_) => toned(format!("✓ {words}"), Tone::Staged),
        None => toned(format!("{words}?"), Tone::Warn),
    };
    let known_use = role
        .last_use
        .as_ref()
        .filter(|it| !matches!(it, LastUse::Unknown(..)));
    let used = known_use.map(|it| format!(", {it}")).unwrap_or_default();
    let holds = dim(format!(
        "holds {}{used} → ",
        level_word(account, &role.role)
    ));
    Line::new([plain(format!("  {who}"))], [holds, choice])
        .about(Target::OddRole(role.user.clone(), role.destination.clone()))
}

/// What accepting the rest comes to.
pub fn summary(scene: Scene, design: &TeamDesign) -> Sheet {
    let account = scene.account();
    let choices = Choices::of(scene.workspace.staged());
    let sizes = design.sizes(|role| choices.placing(role));
    let mut sheet = Sheet::default();
    sheet.titled(headline(scene, design));
    let new = design
        .teams
        .iter()
        .zip(sizes)
        .filter(|(team, size)| team.new_as.is_some() && *size > 0);
    sheet.section(
        "New teams",
        new.map(|(team, size)| {
            Line::row(
                [plain(&team.name), plain(text::count(size, "person"))],
                [dim(account.describe_grants(&team.holds))],
            )
        }),
    );
    let odd = design.roles.iter().filter(|role| role.is_odd);
    let placed = odd.filter_map(|role| Some((role, choices.placing(role)?)));
    let (losing, others): (Vec<_>, Vec<_>) =
        placed.partition(|(_, placing)| placing.fate.is_loss());
    let line = |(role, placing): (&DirectRole, &Placing)| {
        let who = account.short_name(&Object::User(role.user.clone()));
        let held = format!(
            "{} on {}",
            level_word(account, &role.role),
            account.destination_name(&role.destination)
        );
        Line::new([plain(who), dim(held)], [plain(&placing.words)])
    };
    sheet.section("They lose something", losing.into_iter().map(line));
    sheet.section("They lose nothing", others.into_iter().map(line));
    sheet
}
