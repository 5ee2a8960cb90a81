//! Remedies for findings about one person.

use itertools::Itertools;

use super::remedy::{Action, Question, Remedy};
use super::shelter::shelter;
use super::{jobs, prod};
use crate::account::{Caller, Object, User, destination_grants};
use crate::checks::Check;
use crate::facts::Facts;
use crate::plan::{Operation, Premise, Proof, Removal, Task, TaskKind, moves};
use crate::text;

pub fn remedies(facts: Facts, check: Check, user: &User) -> Vec<Remedy> {
    let person = Person { facts, user };
    let has_teams = facts.policy.has_teams(facts.account);
    let id = user.id.clone();
    match check {
        Check::DormantUser | Check::StaleInvitation | Check::SuspendedUser => person.away(),
        Check::TooManyAdmins => vec![person.demotion()],
        Check::BreakGlassUnfit => vec![
            Remedy::ask("Change who the break-glass users are", Question::Setup),
            Remedy::stage(Operation::promote(facts.account, &id), facts),
        ],
        Check::KeyPersonal | Check::AdminPersonalKey => vec![
            person.ask_about_key(),
            Remedy::ask("Create a system key to use instead", Question::NewKey),
        ],
        Check::TerraformKeyMissing => {
            vec![Remedy::ask(
                "Create a system key to use instead",
                Question::NewKey,
            )]
        }
        Check::LeaverHasAccess | Check::RosterLeft => person.left(),
        Check::RosterUnknown => person.offboarding(Some("Find out who it is first.")),
        Check::EndDate => person.past_end_date(),
        Check::JobExceeded => person.beyond_job(),
        Check::SpenderUnapproved => vec![Remedy::ask(
            "Say who may create connections",
            Question::Rules,
        )],
        Check::ManagerAppointsAdmins => {
            vec![
                Remedy::stage(Operation::MakePlainMember { user: id }, facts)
                    .unless(person.shelter()),
            ]
        }
        Check::DirectGrant if has_teams => Vec::from_iter(person.move_into_teams()),
        Check::DirectConnectionGrant if has_teams && !facts.is_away(user) => {
            vec![Remedy::stage(
                Operation::MoveConnectionRolesIntoTeam { user: id },
                facts,
            )]
        }
        Check::AccountRoleEditsProd => Vec::from_iter(prod::account_reviewer(facts, user)),
        Check::AnalystEditsProd => Vec::from_iter(prod::view_prod_only(facts, user)),
        _ => Vec::new(),
    }
}

struct Person<'a> {
    facts: Facts<'a>,
    user: &'a User,
}

impl Person<'_> {
    fn is_caller(&self) -> bool {
        self.facts.account.caller == Caller::User(self.user.id.clone())
    }

    fn shelter(&self) -> Option<&'static str> {
        shelter(self.facts, self.user)
    }

    fn offboarding(&self, objection: Option<&str>) -> Vec<Remedy> {
        let user = self.user;
        let offboard = |removal| {
            Remedy::stage(
                Operation::Offboard {
                    user: user.id.clone(),
                    removal,
                },
                self.facts,
            )
        };
        let mut delete = offboard(Removal::Delete);
        if user.has_api_key.is_none() && !user.invited {
            delete = delete.with_caution(
                "Fivetran does not say whether they hold an API key. If they do, whatever uses it \
                 will stop.",
            );
        }
        let mut remedies = vec![delete.unless(self.shelter().or(objection))];
        if !user.grants.is_empty() {
            remedies.push(offboard(Removal::KeepUser));
        }
        remedies
    }

    /// Deleting them would delete their API key for good, so its holder loses their access instead.
    fn left(&self) -> Vec<Remedy> {
        if self.user.has_api_key != Some(true) {
            return self.offboarding(None);
        }
        let mut remedies = self.offboarding(Some("Their API key is deleted with them."));
        remedies.insert(0, self.ask_about_key());
        if !self.user.grants.is_empty()
            && let Some(cut_off) = remedies.pop()
        {
            let caution = "Their API key loses its access too. This can be undone.";
            remedies.insert(0, cut_off.with_caution(caution).unless(self.shelter()));
        }
        remedies
    }

    /// They are removed for being away, and must not have come back by then.
    fn away(&self) -> Vec<Remedy> {
        let user = self.user;
        let objection = (user.has_api_key == Some(true)).then_some(
            "They hold an API key, and using it does not count as a login. Find out what uses it \
             first.",
        );
        let mut remedies = self.offboarding(objection);
        for remedy in &mut remedies {
            if let Action::Stage(staged) = &mut remedy.action {
                staged.premises.push(Premise::StillAway {
                    user: user.id.clone(),
                    logged_in_at: user.logged_in_at,
                    invited: user.invited,
                    suspended: user.suspended,
                });
            }
        }
        if user.has_api_key == Some(true) {
            remedies.insert(0, self.ask_about_key());
        }
        remedies
    }

    fn ask_about_key(&self) -> Remedy {
        let user = Object::User(self.user.id.clone());
        Remedy::ask("Say what uses their API key", Question::KeyUse(user))
    }

    /// `None` for someone who is away, and none of whose roles a team already covers.
    fn move_into_teams(&self) -> Option<Remedy> {
        let Self { facts, user } = *self;
        let account = facts.account;
        let cover = |(id, role)| moves::covering_team(account, user, id, role);
        let covering: Vec<_> = destination_grants(&user.grants).map(cover).collect();
        if facts.is_away(user) && covering.iter().all(Option::is_none) {
            return None;
        }
        let mut remedy = Remedy::stage(Operation::move_into_teams(&user.id), facts);
        if covering.iter().all(Option::is_some) {
            let teams = text::list(covering.iter().flatten().map(|team| &team.name).unique());
            remedy = remedy.labelled(format!("Drop it: team {teams} gives it already"));
            remedy.verb = "drop";
        }
        let own = self
            .is_caller()
            .then_some("Fivetran may refuse to let you change your own roles.");
        Some(remedy.unless(own))
    }

    fn demotion(&self) -> Remedy {
        let mut remedy = Remedy::stage(
            Operation::Demote {
                user: self.user.id.clone(),
                keeps: Some(moves::usually_kept(self.facts, self.user)),
            },
            self.facts,
        );
        if self.user.has_api_key == Some(true) {
            remedy = remedy.with_caution("Their API key loses it too.");
        }
        if let Some(left) = self.facts.has_left(self.user) {
            let who = &self.user.email;
            remedy = remedy.with_caution(&format!("{who} {left}, and should be offboarded."));
        }
        remedy.unless(self.shelter())
    }

    fn past_end_date(&self) -> Vec<Remedy> {
        let note = self.facts.policy.people.get(&self.user.email);
        let mut remedies = Vec::new();
        if note.is_some_and(|note| note.end_date.is_some()) {
            remedies = self.left();
        }
        remedies.push(Remedy::ask(
            "Record their job and last day",
            Question::Job(self.user.id.clone()),
        ));
        remedies
    }

    fn beyond_job(&self) -> Vec<Remedy> {
        let id = &self.user.id;
        let mut remedies = Vec::new();
        if let Some(lower) = jobs::lower_to_job(self.facts, self.user) {
            remedies.push(lower.unless(self.shelter()));
        }
        remedies.push(Remedy::ask(
            "Give them another job",
            Question::Job(id.clone()),
        ));
        remedies
    }
}

/// For someone whose personal API key is, or may be, in use by `system`.
pub fn personal_key_task(user: &User, system: Option<&str>, owner: Option<&str>) -> Operation {
    let email = &user.email;
    let what = match system {
        Some(system) => format!("Give {system} a system key in place of the API key of {email}"),
        None => format!("Ask {email} what uses their API key, and give that a system key"),
    };
    let mut how = "Create one on the Keys tab. Then the personal key is deleted in their \
        profile, or with their user."
        .to_owned();
    if let Some(owner) = owner {
        how += &format!(" The system's owner is {owner}.");
    }
    let task = Task::new(TaskKind::RemovePersonalKey(user.id.clone()), what, how);
    Operation::AddTask {
        task: Box::new(task.proven_by(Proof::NoPersonalKey(user.id.clone()))),
    }
}
